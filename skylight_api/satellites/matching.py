"""Gives each detection its verdict. docs/analysts/detections.md explains the rules."""

from collections.abc import Iterable, Sequence

import numpy as np

from skylight_api import columns, stopping
from skylight_api.columns import Columns, Indices
from skylight_api.detection.rules import HOUR, IMPOSSIBLE_KN
from skylight_api.errors import TooManyResults
from skylight_api.geometry import METRES_PER_NM, Floats, Mask, metres
from skylight_api.satellites import neighbours, rules, tracks

NOBODY = -1
MAX_CROWD = 10_000_000
"""The most detections times vessels that may compete with each other."""
KNOT = METRES_PER_NM / HOUR
"""In metres a microsecond."""


def judge(
    detections: Columns,
    passing: Columns,
    fixes: Iterable[Columns],
    trackers: np.ndarray,
    outages: Sequence[tuple[int, int]],
) -> Columns:
    """Return each detection's `verdict`, its `vessel`, and the `metres` and `age` of that match.

    `passing` is from `tracks.passing`, and `fixes` are its legs', in batches of whole vessels.
    `trackers` are the vessels that send no AIS, and so say nothing about its coverage. A
    detection's `witness` is a vessel that does.
    """
    count = len(detections["time"])
    found = {"vessel": np.full(count, NOBODY), "witness": np.full(count, NOBODY)}
    found |= {"metres": np.full(count, np.nan), "age": np.full(count, np.nan)}
    points = neighbours.located(detections, detections["time"] // rules.LOOK)
    batches: list[Columns] = []
    for batch in fixes:
        near = columns.take(passing, np.isin(passing["vessel"], batch["vessel"]))
        near = near | tracks.place(batch, near["vessel"], tracks.middle(near["slot"]))
        heard = near["tracked"] & ~np.isin(near["vessel"], trackers) & ~_in_outage(near, outages)
        found["witness"] = np.maximum(found["witness"], _witness(points, columns.take(near, heard)))
        batches.append(_candidates(detections, points, near, batch))
        if sum(len(each["vessel"]) for each in batches) > neighbours.MAX_PAIRS:
            raise TooManyResults(neighbours.TOO_CROWDED)
    doubted = detections["claimed"].copy()
    if batches:
        pairs = columns.join(batches)
        look = _looks(pairs, detections)
        chosen = _assign(pairs["detection"], look, pairs["gain"])
        for name in ("vessel", "metres", "age"):
            found[name][pairs["detection"][chosen]] = pairs[name][chosen]
        doubted[pairs["detection"][~np.isin(look, look[chosen])]] = True
    checked = np.where((found["witness"] != NOBODY) & ~doubted, "unmatched", "unknown")
    return found | {"verdict": np.where(found["vessel"] != NOBODY, "matched", checked)}


def _in_outage(near: Columns, outages: Sequence[tuple[int, int]]) -> Mask:
    """Mark the vessels that were not heard during an outage in their slot.

    One that was heard then has another source, which was still covering the place.
    """
    marked = np.zeros(len(near["slot"]), dtype=bool)
    order = np.argsort(near["slot"])
    edges = np.array(outages, np.int64).reshape(-1, 2)
    first = np.searchsorted(near["slot"][order], edges[:, 0] // rules.LOOK)
    counts = np.searchsorted(near["slot"][order], edges[:, 1] // rules.LOOK, "right") - first
    outage, nth = columns.fan_out(counts)
    rows, (start, end) = order[first[outage] + nth], edges[outage].T
    marked[rows[(near["since"][rows] <= start) & (near["until"][rows] >= end)]] = True
    return marked


def _witness(points: Floats, heard: Columns) -> np.ndarray:
    """Return a vessel that was heard near each detection, or `NOBODY`."""
    index = neighbours.tree(neighbours.located(heard, heard["slot"]))
    _, nearest = index.query(points, distance_upper_bound=rules.COVERAGE_METRES)
    return np.asarray(np.append(heard["vessel"], NOBODY)[nearest])


def _candidates(detections: Columns, points: Floats, near: Columns, fixes: Columns) -> Columns:
    """Pair each detection with the vessels that it may be.

    A pair's `gain` is higher the closer it is, and the better the vessel's place is known. It has
    none if the vessel could only have got there beyond the end of its track.
    """
    speed = np.where(near["tracked"], rules.DRIFT_KN, rules.LOOSE_KN) * KNOT
    reach = np.minimum(rules.MATCH_METRES + speed * near["age"], rules.FURTHEST_METRES)
    reach += IMPOSSIBLE_KN * KNOT * rules.LOOK  # It is placed in the middle of the slot.
    rows, detection = neighbours.pairs(neighbours.located(near, near["slot"]), points, reach)
    vessel, seen = near["vessel"][rows], columns.take(detections, detection)
    at = tracks.place(fixes, vessel, seen["time"])
    apart = metres(at["lon"], at["lat"], seen["lon"], seen["lat"])
    allowed = rules.MATCH_METRES + rules.DRIFT_KN * KNOT * at["age"]
    loose = (at["age"] <= rules.LOOSE_END) & (
        apart <= rules.MATCH_METRES + rules.LOOSE_KN * KNOT * at["age"]
    )
    gain = np.maximum(1 - apart / allowed, 0) * rules.MATCH_METRES / allowed
    pairs = {"detection": detection, "vessel": vessel, "metres": apart, "age": at["age"]}
    return columns.take(pairs | {"gain": gain}, np.where(at["tracked"], gain > 0, loose))


def _looks(pairs: Columns, detections: Columns) -> Indices:
    """Number each look of one sensor at one vessel. It can match one detection."""
    seen = columns.take(detections, pairs["detection"])
    sensor = np.unique(seen["sensor"], return_inverse=True)[1]
    order = np.lexsort((seen["time"], sensor, pairs["vessel"]))
    opens = columns.changes(pairs["vessel"][order], sensor[order])
    opens[1:] |= np.diff(seen["time"][order]) > rules.LOOK
    look = np.zeros(len(order), np.intp)
    look[order] = np.cumsum(opens) - 1
    return look


def _assign(detection: Indices, look: Indices, gain: Floats) -> Indices:
    """Choose the pairs with the most gain in all, so that no detection or look is in two.

    Taking the nearest first would leave a detection unmatched where a neighbour has its vessel.
    """
    from scipy.optimize import linear_sum_assignment  # SciPy is slow to import.

    rows = np.flatnonzero(gain > 0)
    if not len(rows):
        return rows
    looks_from = detection.max() + 1
    crowds = neighbours.groups(
        looks_from + look.max() + 1, detection[rows], looks_from + look[rows]
    )
    crowd = crowds[detection[rows]]
    order = np.argsort(crowd, kind="stable")
    rows, (first, last) = rows[order], columns.runs(columns.changes(crowd[order]))
    chosen = [rows[first[first == last]]]
    for start, end in zip(first[first < last], last[first < last] + 1, strict=True):
        stopping.check()
        own = rows[start:end]
        down, across = (np.unique(e[own], return_inverse=True)[1] for e in (detection, look))
        shape = (down.max() + 1, across.max() + 1)
        if shape[0] * shape[1] > MAX_CROWD:
            raise TooManyResults(neighbours.TOO_CROWDED)
        gains = np.zeros(shape)
        gains[down, across] = gain[own]
        partner = np.full(shape[0], NOBODY)
        taken, partners = linear_sum_assignment(gains, maximize=True)
        partner[taken] = partners
        chosen.append(own[partner[down] == across])
    return np.concatenate(chosen)
