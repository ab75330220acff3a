"""Keeps count of the rows that were left out or changed, so that none goes unreported."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from skylight_api.errors import BadFile
from skylight_api.reading.contents import Finding

MAX_EXAMPLES = 3
MAX_VALUE_CHARACTERS = 80


class Tally:
    def __init__(self, findings: Iterable[Finding] = ()) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: defaultdict[str, list[str]] = defaultdict(list)
        for finding in findings:
            self.add(finding.reason, *finding.examples, count=finding.count)

    def add(self, reason: str, *examples: str, count: int = 1) -> None:
        self._counts[reason] += count
        kept = self._examples[reason]
        kept.extend(examples[: MAX_EXAMPLES - len(kept)])

    @property
    def total(self) -> int:
        return self._counts.total()

    def findings(self) -> list[Finding]:
        """Return the findings, the most common first."""
        return [Finding(why, n, self._examples[why]) for why, n in self._counts.most_common()]


def shown(value: object) -> str:
    """Shorten and quote a value for a message, with no control character that a terminal obeys."""
    text = "" if value is None else str(value)
    return repr(text[:MAX_VALUE_CHARACTERS] + "…" * (len(text) > MAX_VALUE_CHARACTERS))


def printable(name: str) -> str:
    return "".join(filter(str.isprintable, name))


def listed(values: Iterable[object], most: int = 30) -> str:
    names = [shown(value) for value in values]
    return ", ".join(names[:most] + ["…"] * (len(names) > most)) or "none"


def nothing_usable(unusable: list[Finding]) -> BadFile:
    if not unusable:
        return BadFile("The file has no rows.")
    causes = (f"{each.reason} ({each.count:,}, such as {each.examples[0]})." for each in unusable)
    return BadFile(" ".join(["No row is usable.", *causes]))
