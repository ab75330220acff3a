"""Finds the points that are close in both space and time, without comparing all with all."""

from typing import Any

import numpy as np

from skylight_api import stopping
from skylight_api.columns import Columns, Indices
from skylight_api.errors import TooManyResults
from skylight_api.geometry import EARTH_METRES, Floats, in_space
from skylight_api.wording import Text

MAX_PAIRS = 3_000_000
POINTS_AT_ONCE = 10_000
TOO_CROWDED = Text(
    "Too many detections and vessels lie close together to match them. Narrow the search.",
    "Hay demasiadas detecciones y buques juntos para cotejarlos. Acote la búsqueda.",
)


def located(points: Columns, slot: np.ndarray) -> Floats:
    """Give points a fourth coordinate, which puts those of different time slots far apart."""
    return np.column_stack([in_space(points["lon"], points["lat"]), slot * (4 * EARTH_METRES)])


def tree(points: Floats) -> Any:
    from scipy.spatial import KDTree  # SciPy is slow to import, and few queries need it.

    return KDTree(points)


def pairs(ones: Floats, others: Floats, reach: Floats | float) -> tuple[Indices, Indices]:
    """Return the rows of each pair that is within the `reach` of its first point."""
    index, reaches = tree(others), np.broadcast_to(reach, len(ones))
    first, second, total = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)], 0
    for start in range(0, len(ones), POINTS_AT_ONCE):
        stopping.check()
        batch = slice(start, start + POINTS_AT_ONCE)
        counts = index.query_ball_point(ones[batch], reaches[batch], return_length=True)
        total += counts.sum()
        if total > MAX_PAIRS:
            raise TooManyResults(TOO_CROWDED)
        rows = start + np.flatnonzero(counts)
        first.append(np.repeat(rows, counts[counts > 0]))
        second += map(np.array, index.query_ball_point(ones[rows], reaches[rows]))
    return np.concatenate(first), np.concatenate(second)


def groups(count: int, first: Indices, second: Indices) -> Indices:
    """Number the groups of rows that pairs join, directly or through others."""
    from scipy import sparse

    links = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1], np.intp)
