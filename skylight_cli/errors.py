"""Every way in which a command fails. None of them looks like an empty result."""

import difflib
from collections.abc import Iterable, Mapping, Sequence


class Failure(Exception):
    exit_code = 1

    def __init__(
        self, code: str, message: str, candidates: Sequence[Mapping[str, str]] = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.candidates = candidates


class Transient(Failure):
    """The same request may work in a moment."""

    def __init__(self, code: str, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(code, message)
        self.wait_seconds = wait_seconds


class Usage(Failure):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__("usage", message)


# Words that mean the same, and are spelt too differently for `nearest` to see it.
SYNONYMS = {
    "search": "list find get query show",
    "aggregate": "count stats summary summarize total",
    "add": "create new",
    "remove": "delete rm",
    "restore": "undo undelete recover",
    "removed": "trash deleted",
    "list": "search show ls",
    "regions": "eez eezs mpa zones boundaries places",
    "vessels": "ships boats",
    "tracks": "positions ais",
    "alerts": "alarms notifications",
    "fired": "matches triggered inbox",
    "rendezvous": "encounter transshipment",
    "--from": "--start --since --after --start-date",
    "--to": "--end --until --before --end-date",
    "--period": "--last --days --month --date --range",
    "--region": "--eez --mpa --zone --area --aoi --place",
    "--geometry": "--bbox --polygon",
    "--flag": "--country",
    "--by": "--group-by --group",
    "--csv": "--format",
    "--out": "-o --output --file",
    "--mmsi": "--ssvid",
    "--vessel": "--id --tracker --call-sign",
    "--near": "--around --point --center",
    "--radius": "--within --distance",
    "--cell": "--grid --resolution",
    "--not-on": "--exclude --unlicensed",
    "cell": "grid",
    "profile": "info history details",
}


def nearest(word: str, known: Iterable[str]) -> str:
    spellings = {same: each for each in known for same in (*SYNONYMS.get(each, "").split(), each)}
    return spellings[difflib.get_close_matches(word.lower(), spellings, n=1, cutoff=0)[0]]


def unknown(what: str, word: str, known: Iterable[str]) -> Usage:
    known = list(known)
    return Usage(
        f"There is no {what} {word!r}. The nearest is {nearest(word, known)}."
        f" All of them: {', '.join(known)}."
    )
