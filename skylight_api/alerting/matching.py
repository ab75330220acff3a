"""Decides which of the events that a search has found are new to an alert."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from skylight_api.alerting.stored import Match
from skylight_api.answering.routes import LONGEST_SILENCE_IN_A_VISIT
from skylight_api.detection import rules
from skylight_api.source import SUFFIX

WINDOW = timedelta(days=3)
"""An event fires only if some of it lies this close to the present. That allows for late data."""
GROWTH = timedelta(days=1)
"""A match's end is stored again when its event has grown by this much, and not at each commit."""
REMEMBERED = WINDOW + GROWTH + timedelta(microseconds=LONGEST_SILENCE_IN_A_VISIT)
"""For this long after its stored end, a match's event can still be found again."""
KEPT_FOR = timedelta(days=30)
MAX_MATCHES = 1000
LONG_GAP = timedelta(microseconds=rules.LONGEST_OPEN_GAP) - 2 * GROWTH
LONG_GAP_REMEMBERED = timedelta(days=365)
"""Searches drop a gap that stays open for that long, and find it again when its vessel returns."""


@dataclass(frozen=True)
class Merged:
    matches: list[Match]
    last_number: int
    overflows: bool
    """Whether new matches were left out for lack of room."""


class Known:
    """Recognises events. An id alone does not, since a late position can move an event's start."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self._matches = matches
        self._by_id = {each.event_id: row for row, each in enumerate(matches)}
        self._by_kind: defaultdict[object, list[int]] = defaultdict(list)
        for row, each in enumerate(matches):
            self._by_kind[_kind(each)].append(row)

    def row_of(self, found: Match) -> int | None:
        if found.event_id in self._by_id:
            return self._by_id[found.event_id]
        rows = self._by_kind.get(_kind(found), ()) if found.vessels else ()
        return next((row for row in rows if _same(self._matches[row], found)), None)


def merge(old: Sequence[Match], found: Iterable[Match], last_number: int, now: datetime) -> Merged:
    """Add what is new to an alert's matches, and drop what has expired.

    Old matches make room for new ones, except those that could then fire a second time.
    """
    matches, known = list(old), Known(old)
    new = []
    for each in found:
        row = known.row_of(each)
        if row is None:
            new.append(each)
        elif each.end >= matches[row].end + GROWTH:
            matches[row] = matches[row].but(end=each.end)
    needed = sum(each.end + REMEMBERED >= now for each in matches)
    fitting = new[: max(MAX_MATCHES - needed, 0)]
    spare = [row for row, e in enumerate(matches) if e.end + REMEMBERED < now]
    gone = set(spare[: max(len(matches) + len(fitting) - MAX_MATCHES, 0)])
    for row in spare:
        if not is_shown(matches[row], now):
            matches[row] = matches[row].but(event="")
            if not _may_return(matches[row], now):
                gone.add(row)
    kept = [each for row, each in enumerate(matches) if row not in gone]
    kept += [each.but(number=number) for number, each in enumerate(fitting, last_number + 1)]
    return Merged(kept, last_number + len(fitting), len(fitting) < len(new))


def is_shown(match: Match, now: datetime) -> bool:
    return bool(match.number) and match.found_at + KEPT_FOR > now


def _may_return(match: Match, now: datetime) -> bool:
    is_long_gap = match.type == "gap" and match.end - match.start >= LONG_GAP
    return is_long_gap and match.end + LONG_GAP_REMEMBERED > now


def _kind(match: Match) -> object:
    return match.type, frozenset(each.partition(SUFFIX)[0] for each in match.vessels)


def _same(one: Match, two: Match) -> bool:
    """Whether two matches of one kind are one event. One gap can end just as the next begins."""
    # A vessel's id gains a suffix when a second one is found to use its MMSI.
    suffixed = [{each for each in match.vessels if SUFFIX in each} for match in (one, two)]
    if not (suffixed[0] <= suffixed[1] or suffixed[1] <= suffixed[0]):
        return False
    start, end = max(one.start, two.start), min(one.end, two.end)
    return start < end or (start == end and (one.start == one.end or two.start == two.end))
