"""Finds pairs of slow vessels that are close at the same moments."""

import numpy as np
from scipy.spatial import KDTree

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import in_space, metres, wrapped

MOMENTS_AT_ONCE = 24
PER_DEGREE = 1e6
"""A sample's position is in whole millionths of a degree, which take little room."""


def samples(steps: Columns, midnight: int) -> Columns:
    """Where each vessel was at the day's round moments, both midnights included."""
    first = -(-np.maximum(steps["start"], midnight) // rules.SAMPLE)
    last = np.minimum(steps["end"], midnight + rules.DAY) // rules.SAMPLE
    counts = np.maximum(last - first + 1, 0)
    step = columns.take(steps, np.repeat(np.arange(len(counts)), counts))
    moment = np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    share = (moment * rules.SAMPLE - step["start"]) / (step["end"] - step["start"])
    lon = wrapped(step["lon"] + share * wrapped(step["end_lon"] - step["lon"]))
    lat = step["lat"] + share * (step["end_lat"] - step["lat"])
    sampled = {
        "track": step["track"],
        "moment": moment,
        "lon": np.rint(lon * PER_DEGREE).astype(np.int32),
        "lat": np.rint(lat * PER_DEGREE).astype(np.int32),
        "knots": step["knots"],
    }
    # A fix at a round moment ends one step and starts the next.
    return columns.take(sampled, columns.changes(sampled["track"], moment))


def changed_moments(old: Columns, new: Columns) -> np.ndarray:
    """Find the moments at which two sets of samples differ."""
    both = columns.join([old, new])
    both = columns.take(both, np.lexsort((both["moment"], both["track"])))
    first, last = columns.runs(columns.changes(*both.values()))
    return np.unique(both["moment"][first[first == last]])


def close_pairs(sampled: Columns) -> Columns:
    """Find the pairs of vessels that are close at a moment. No moment bears on another."""
    ordered = columns.take(sampled, np.argsort(sampled["moment"], kind="stable"))
    batches = np.flatnonzero(columns.changes(ordered["moment"] // MOMENTS_AT_ONCE))[1:]
    rows = np.split(np.arange(len(ordered["moment"])), batches)
    return columns.join([_close_pairs(columns.take(ordered, batch)) for batch in rows])


def steps_together(close: Columns) -> Columns:
    """Find the steps between two moments at both of which a pair of vessels is close."""
    close = columns.take(close, np.lexsort((close["moment"], close["other"], close["track"])))
    following = np.diff(close["moment"], prepend=0) == 1
    end = np.flatnonzero(following & ~columns.changes(close["track"], close["other"]))
    one, two = columns.take(close, end - 1), columns.take(close, end)
    return one | {
        "start": one["moment"] * rules.SAMPLE,
        "end": two["moment"] * rules.SAMPLE,
        "end_lon": two["lon"],
        "end_lat": two["lat"],
        "metres": metres(one["lon"], one["lat"], two["lon"], two["lat"]),
        "apart": np.minimum(one["apart"], two["apart"]),
    }


def _close_pairs(sampled: Columns) -> Columns:
    sampled = sampled | {name: sampled[name] / PER_DEGREE for name in ("lon", "lat")}
    # Time is a fourth axis, on which two different moments are too far apart to meet.
    when = sampled["moment"] % MOMENTS_AT_ONCE * (10.0 * rules.MEETING_METRES)
    points = np.column_stack([in_space(sampled["lon"], sampled["lat"]), when])
    apart, neighbours = KDTree(points, balanced_tree=False).query(
        points, k=rules.CROWD + 1, distance_upper_bound=rules.MEETING_METRES
    )
    # A crowd is an anchorage. Leaving it out also keeps the pairs from growing with its square.
    crowded = np.isfinite(apart[:, -1])
    one, rank = np.nonzero(np.isfinite(apart) & ~crowded[:, None])
    two = neighbours[one, rank]
    pair = (sampled["track"][one] < sampled["track"][two]) & ~crowded[two]
    return columns.take(sampled, one[pair]) | {
        "other": sampled["track"][two[pair]],
        "apart": apart[one, rank][pair],
    }
