"""What an answer must say about how its events, visits and hours were found and measured."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns
from skylight_api.answering.routes import SILENCE
from skylight_api.detection import rules

APPARENT = "Fishing is inferred from movement, so it is only apparent fishing."
INFERRED = (
    "{} that sent no position in the area, and are placed there by a straight line between two"
    " positions: {:,}. They are marked as inferred, and may have gone another way."
)
INFERRED_IN_REGIONS = (
    "Some events are placed in a region only by a straight line between two positions outside it."
    " `inferred` counts them."
)
SILENCES = f"A silence of {SILENCE // rules.HOUR} h or more is a gap, and no part of a visit."
BROKEN = (
    "Visits that begin or end where a track does, so that no entry or no exit was seen: {:,}. The"
    f" vessel may have stayed longer. {SILENCES}"
)
RESUMED = (
    "Times that a vessel was lost in the area and next heard in it: {:,}. That time is not in its"
    f" hours, and it may not have left between the two visits. {SILENCES}"
)
HALVED = (
    "So that the groups add up, each vessel has half of a rendezvous in `hours`. `hours_involved`"
    " has the whole."
)
ENDS_INSIDE = (
    "Skylight gives only an event's two ends. With both in the area, all of its time is counted as"
    " inside, so hours are an upper bound."
)
UNMEASURED = (
    "Events that Skylight does not show to start and end in the area: {:,}. Their hours inside are"
    " unknown, so `hours_inside` is null, and so is the `hours` of any group that has one."
)


def of_events(events: pa.Table, *, by_their_ends: bool) -> Iterator[str]:
    """Yield the caveats of placed events. The live source places them `by_their_ends`."""
    if "fishing" in events["type"].unique().to_pylist():
        yield APPARENT
    if inferred := _count(events, "inferred"):
        yield INFERRED.format("Events", inferred)
    if broken := len(events.filter(pc.invert(pc.and_(*_ends_seen(events))))):
        yield BROKEN.format(broken)
    if by_their_ends and pc.max(events["hours_inside"]).as_py():
        yield ENDS_INSIDE
    if unmeasured := _count(events, "unmeasured"):
        yield UNMEASURED.format(unmeasured)


def of_groups(groups: pa.Table, events: pa.Table) -> Iterator[str]:
    """Yield the caveats of an aggregate that those of its events leave out."""
    if _count(groups, "inferred") and not _count(events, "inferred"):
        yield INFERRED_IN_REGIONS
    if "hours_involved" in groups.column_names and groups["hours_involved"] != groups["hours"]:
        yield HALVED


def of_visitors(visits: pa.Table) -> Iterator[str]:
    """Yield the caveats of the vessels that made these visits, which are in order of vessel."""
    vessel, inferred = columns.of(visits, "vessel", "inferred").values()
    if unheard := len(set(vessel[inferred]) - set(vessel[~inferred])):
        yield INFERRED.format("Vessels", unheard)
    entered, left = (each.to_numpy().astype(bool) for each in _ends_seen(visits))
    if resumed := int(((vessel[1:] == vessel[:-1]) & ~left[:-1] & ~entered[1:]).sum()):
        yield RESUMED.format(resumed)


def _ends_seen(events: pa.Table) -> list[pa.ChunkedArray]:
    return [pc.struct_field(events["evidence"], name) for name in ("entry_seen", "exit_seen")]


def _count(rows: pa.Table, column: str) -> int:
    return int(pc.sum(rows[column], min_count=0).as_py())
