"""Says where vessels were when a satellite looked, and reads only the tracks that were near.

Time is divided into slots of one `rules.LOOK`, each numbered from 1970.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from skylight_api import columns, stopping
from skylight_api.columns import Columns, Indices
from skylight_api.detection import steps
from skylight_api.detection.rules import LONGEST_STEP
from skylight_api.geometry import METRES_PER_NM, metres, wrapped
from skylight_api.satellites import neighbours, rules

METRES_PER_DEGREE = 60.1 * METRES_PER_NM
LEGS_AT_ONCE = 5000


def middle(slot: np.ndarray) -> np.ndarray:
    return np.asarray(slot * rules.LOOK + rules.LOOK // 2)


def passing(legs: pa.Table, detections: Columns) -> tuple[pa.Table, Columns]:
    """Find the vessels that may have been near a detection in its slot.

    Returns the legs to read, and each such `vessel` and `slot` once, in that order.
    """
    slot = detections["time"] // rules.LOOK
    slots, index = np.unique(slot), neighbours.tree(neighbours.located(detections, slot))
    spans = columns.of(legs)
    found = [np.zeros((0, 2), np.int64)]
    for rows, during in _in_slots(spans, slots):
        centre, radius = _around(spans, rows)
        distance, _ = index.query(neighbours.located(centre, during))
        near = distance <= radius + rules.COVERAGE_METRES
        found.append(np.column_stack([spans["vessel"][rows], during])[near])
    vessel, slot = np.unique(np.concatenate(found), axis=0).T
    # Each slot needs the legs from the last that starts before it to the first that starts after.
    first, last = (
        columns.latest(spans["vessel"], spans["start"], vessel, edge * rules.LOOK)
        for edge in (slot, slot + 1)
    )
    own_first, own_end = (np.searchsorted(spans["vessel"], vessel, e) for e in ("left", "right"))
    first, end = (
        np.maximum(first, own_first),
        np.minimum(np.maximum(last + 2, own_first + 1), own_end),
    )
    depth = np.bincount(first, minlength=len(legs) + 1) - np.bincount(end, minlength=len(legs) + 1)
    return legs.filter(np.cumsum(depth)[:-1] > 0), {"vessel": vessel, "slot": slot}


def place(fixes: Columns, vessel: np.ndarray, time: np.ndarray) -> Columns:
    """Return each vessel's `lon` and `lat` at a time, and the `age` of its nearest fix.

    It is `tracked` if that time lies in a step, from `since` to `until`, that is short enough to
    interpolate. Otherwise it is put at its nearest fix. Each vessel must have some fix.
    """
    first, end = (np.searchsorted(fixes["vessel"], vessel, side) for side in ("left", "right"))
    latest = columns.latest(fixes["vessel"], fixes["time"], vessel, time)
    one = columns.take(fixes, np.maximum(latest, first))
    two = columns.take(fixes, np.clip(latest + 1, first, end - 1))
    duration = two["time"] - one["time"]
    length = metres(one["lon"], one["lat"], two["lon"], two["lat"])
    tracked = (duration > 0) & (duration <= LONGEST_STEP) & ~steps.impossible(length, duration)
    before, after = np.abs(time - one["time"]), np.abs(two["time"] - time)
    share = np.where(tracked, before / np.maximum(duration, 1), after < before)
    return {
        "lon": wrapped(one["lon"] + share * wrapped(two["lon"] - one["lon"])),
        "lat": one["lat"] + share * (two["lat"] - one["lat"]),
        "age": np.minimum(before, after),
        "tracked": tracked,
        "since": one["time"],
        "until": two["time"],
    }


def _following(legs: Columns, rows: Indices) -> Indices:
    """Return the leg that each one's last step leads to, or itself if its track breaks off."""
    after = np.minimum(rows + 1, len(legs["vessel"]) - 1)
    goes_on = legs["vessel"][after] == legs["vessel"][rows]
    return np.where(
        goes_on & (legs["start"][after] - legs["end"][rows] <= LONGEST_STEP), after, rows
    )


def _in_slots(legs: Columns, slots: np.ndarray) -> Iterator[tuple[Indices, np.ndarray]]:
    """Pair each leg's row with each of the slots in which it may place its vessel, in batches."""
    since, until = slots[0] * rules.LOOK - LONGEST_STEP, slots[-1] * rules.LOOK + LONGEST_STEP
    rows = np.flatnonzero((legs["end"] >= since) & (legs["start"] <= until))
    end = np.maximum(legs["end"][rows] + rules.LOOSE_END, legs["start"][_following(legs, rows)])
    first = np.searchsorted(slots, (legs["start"][rows] - rules.LOOSE_END) // rules.LOOK)
    counts = np.searchsorted(slots, end // rules.LOOK, "right") - first
    rows, first, counts = (each[counts > 0] for each in (rows, first, counts))
    for start in range(0, len(rows), LEGS_AT_ONCE):
        stopping.check()
        leg, nth = columns.fan_out(counts[start : start + LEGS_AT_ONCE])
        yield rows[start + leg], slots[first[start + leg] + nth]


def _around(legs: Columns, rows: Indices) -> tuple[Columns, np.ndarray]:
    """Return a centre and a radius that hold each leg, and its step to the next."""
    west, south, east, north = (legs[side][rows] for side in ("west", "south", "east", "north"))
    centre = {"lon": (west + east) / 2, "lat": (south + north) / 2}
    after = _following(legs, rows)
    onward = metres(centre["lon"], centre["lat"], legs["lon"][after], legs["lat"][after])
    return centre, np.maximum(np.hypot(east - west, north - south) / 2 * METRES_PER_DEGREE, onward)
