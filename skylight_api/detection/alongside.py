"""Takes the time that a fishing vessel lies alongside a carrier or a tanker out of its fishing.

Drifting together looks like hauling gear. Two fishing vessels that are close may both be fishing,
so only a rendezvous with another kind of vessel counts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import pieces

Row = dict[str, Any]
FISHING, RENDEZVOUS = map(pieces.TYPES.index, ("fishing", "rendezvous"))


def cut_out(events: Columns, details_at: Callable[[np.ndarray, np.ndarray], pa.Table]) -> Columns:
    """Return the events with those times cut out. `details_at` gives vessels' types at moments."""
    met = columns.take(events, events["type"] == RENDEZVOUS)
    meetings: dict[int, list[Row]] = defaultdict(list)
    for own, partner in (("track", "other"), ("other", "track")):
        types = details_at(met[partner], met["start"])["type"].to_pylist()
        for row, kind in enumerate(types):
            if kind not in (None, "fishing"):
                meetings[met[own][row]].append(_row(met, row))

    stays = np.ones(len(events["type"]), dtype=bool)
    parts: list[Row] = []
    fishing = np.flatnonzero(events["type"] == FISHING)
    tracks = events["track"][fishing]
    for track, own_meetings in meetings.items():
        # Fishing is sorted by track and start, and one vessel's events do not overlap.
        rows = fishing[np.searchsorted(tracks, track) : np.searchsorted(tracks, track, "right")]
        starts, ends = events["start"][rows], events["end"][rows]
        overlapping = defaultdict(list)
        for meeting in sorted(own_meetings, key=lambda each: each["start"]):
            first = np.searchsorted(ends, meeting["start"], "right")
            for row in rows[first : np.searchsorted(starts, meeting["end"])]:
                overlapping[row].append(meeting)
        for row, found in overlapping.items():
            stays[row] = False
            parts += _around(_row(events, row), found)
    added = {name: np.array([part[name] for part in parts], events[name].dtype) for name in events}
    kept = columns.take(added, pieces.long_enough(added))
    return columns.join([columns.take(events, stays), kept])


def _row(table: Columns, row: int) -> Row:
    return {name: column[row] for name, column in table.items()}


def _around(event: Row, meetings: list[Row]) -> Iterator[Row]:
    """Yield the parts of an event that lie outside the meetings, which are sorted by start.

    The event's measurements, less those of the meetings, are shared among the parts by length.
    """
    parts, left = [], {name: float(event[name]) for name in ("held", "metres", "knot_time")}
    rest = event
    for meeting in meetings:
        if meeting["end"] <= rest["start"]:
            continue
        overlap = min(meeting["end"], event["end"]) - max(meeting["start"], rest["start"])
        for name in left:
            left[name] -= max(overlap, 0) * (meeting[name] / meeting["held"])
        parts.append(
            rest | {"end": meeting["start"], "end_lon": meeting["lon"], "end_lat": meeting["lat"]}
        )
        rest = rest | {
            "start": meeting["end"],
            "lon": meeting["end_lon"],
            "lat": meeting["end_lat"],
        }
    parts = [each for each in (*parts, rest) if each["end"] > each["start"]]
    length = sum(each["end"] - each["start"] for each in parts)
    for part in parts:
        share = (part["end"] - part["start"]) / length
        measured = {name: max(amount, 0) * share for name, amount in left.items()}
        yield part | measured | {"steps": round(event["steps"] * measured["held"] / event["held"])}
