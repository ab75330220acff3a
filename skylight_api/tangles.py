"""Finds outlines that would cost far more than their size, at a cost that follows their size.

GEOS compares every two edges whose boxes overlap, makes a node wherever two cross, and tests a
point against every edge at its latitude. A few kilobytes can make each of those counts millions.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from skylight_api import stopping
from skylight_api.errors import TangledGeometry
from skylight_api.wording import Text

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

BLOCK = 8
"""Boxes are compared for this many consecutive edges at a time."""
FEW_EDGES = 32
"""An outline with at most this many edges cannot reach any limit."""
MAX_DEGREES = 50_000
"""The length of all edges. The shores of the whole world have about a third of that."""
PAIRS_AT_ONCE = 256


def most_in_line(edges: int) -> int:
    """How many edges one parallel or meridian may cross."""
    return 1000 + 4 * math.isqrt(edges)


def most_overlaps(blocks: int) -> int:
    """How many pairs of blocks may have overlapping boxes. A coast has two or three for each."""
    return 60_000 + 16 * blocks


def most_crossings(edges: int, *, is_join: bool) -> int:
    """How many crossings are allowed.

    A join may have more, since two drawings of one coast cross at nearly every edge.
    """
    return 10_000 + (edges if is_join else edges // 10)


class Edges:
    """The edges of some rings, as they lie on the map once they are split at 180 degrees."""

    def __init__(self, points: Floats, rings: Indices, outlines: Indices | None = None) -> None:
        """Takes each point's ring and, to pair only edges of different outlines, its outline."""
        first = np.flatnonzero(rings[1:] == rings[:-1])
        lon, lat = points.T
        self._x1, self._x2 = lon[first], lon[first + 1]
        if len(lon) and np.abs(lon).max() > 180:
            first = self._fold(first)
        self._y1, self._y2 = lat[first], lat[first + 1]
        self._first, self._outlines = first, outlines

    def __len__(self) -> int:
        return len(self._first)

    def refuse_crowding(self) -> None:
        """Raise if even a valid outline with these edges would be too slow to check and to use."""
        if len(self) <= FEW_EDGES:
            return
        if np.sqrt((self._x2 - self._x1) ** 2 + (self._y2 - self._y1) ** 2).sum() > MAX_DEGREES:
            raise TangledGeometry.because(
                Text(
                    "its edges are over {:,} degrees long in all",
                    "sus lados suman más de {:,} grados",
                ).format(MAX_DEGREES)
            )
        most = most_in_line(len(self))
        axes = {
            Text("meridian", "meridiano"): (self._x1, self._x2),
            Text("parallel", "paralelo"): (self._y1, self._y2),
        }
        for line, (starts, ends) in axes.items():
            if len(self) > most and _deeper_than(most, starts, ends):
                raise TangledGeometry.because(
                    Text(
                        "one {} crosses more than {:,} of its edges",
                        "un {} cruza más de {:,} de sus lados",
                    ).format(line, most)
                )
        if math.comb(len(self._blocks), 2) > most_overlaps(len(self._blocks)):
            self._overlaps()

    def count_crossings(self) -> int:
        """The pairs of edges that meet elsewhere than end to end. Raises as soon as too many do."""
        count, most = 0, most_crossings(len(self), is_join=self._outlines is not None)
        for one, other in self._candidates():
            stopping.check()
            count += self._crossings_among(one, other)
            if count > most:
                raise TangledGeometry.because(
                    Text(
                        "its edges cross each other more than {:,} times",
                        "sus lados se cruzan más de {:,} veces",
                    ).format(most)
                )
        return count

    def _fold(self, first: Indices) -> Indices:
        """Move each edge onto the map. One that crosses 180 degrees is then on both sides."""
        west_turn = np.floor((np.minimum(self._x1, self._x2) + 180) / 360)
        crosses = np.flatnonzero(np.maximum(self._x1, self._x2) - 360 * west_turn > 180)
        chosen = np.append(np.arange(len(first)), crosses)
        shift = 360 * np.append(west_turn, west_turn[crosses] + 1)
        self._x1, self._x2 = self._x1[chosen] - shift, self._x2[chosen] - shift
        return first[chosen]

    @cached_property
    def _blocks(self) -> Indices:
        """The first edge of each block. A block ends where the line is broken."""
        index = np.arange(len(self))
        broken = np.ones(len(self), dtype=bool)
        broken[1:] = (np.diff(self._first) != 1) | (np.abs(self._x1[1:] - self._x2[:-1]) > 180)
        line_start = np.maximum.accumulate(np.where(broken, index, 0))
        return np.flatnonzero((index - line_start) % BLOCK == 0)

    def _overlaps(self) -> Indices:
        """The pairs of blocks whose boxes overlap, itself included. Raises at too many."""
        west, east = _extents(self._x1, self._x2, self._blocks)
        south, north = _extents(self._y1, self._y2, self._blocks)
        corners = np.stack([west, south, east, north], 1).reshape(-1, 2, 2)
        diagonals = np.asarray(shapely.linestrings(corners))
        tree, room = shapely.STRtree(diagonals), most_overlaps(len(diagonals))
        # No step can find more than two million pairs, however many there are.
        step = max(1, min(128, 2_000_000 // len(diagonals)))
        outlines = None if self._outlines is None else self._outlines[self._first[self._blocks]]
        found = []
        for start in range(0, len(diagonals), step):
            stopping.check()
            one, other = tree.query(diagonals[start : start + step])
            one += start
            wanted = one <= other if outlines is None else outlines[one] < outlines[other]
            found.append(np.stack([one[wanted], other[wanted]], 1))
            room -= len(found[-1])
            if room < 0:
                raise TangledGeometry.because(
                    Text(
                        "too many of its edges or parts lie over or among each other",
                        "demasiados de sus lados o partes se superponen",
                    )
                )
        return np.concatenate(found)

    def _candidates(self) -> Iterator[tuple[Indices, Indices]]:
        """The pairs of edges from overlapping blocks, a few thousand at a time."""
        if not len(self):
            return
        overlaps, ends = self._overlaps(), np.append(self._blocks[1:], len(self))
        within_one, within_other = np.divmod(np.arange(BLOCK * BLOCK), BLOCK)
        for start in range(0, len(overlaps), PAIRS_AT_ONCE):
            one_block, other_block = overlaps[start : start + PAIRS_AT_ONCE].T[:, :, None]
            one = self._blocks[one_block] + within_one
            other = self._blocks[other_block] + within_other
            real = (one < ends[one_block]) & (other < ends[other_block]) & (one < other)
            yield one[real], other[real]

    def _crossings_among(self, one: Indices, other: Indices) -> int:
        ends = (self._x1, self._y1, self._x2, self._y2)
        a, b = [each[one] for each in ends], [each[other] for each in ends]
        meet = np.flatnonzero(_straddles(a, b))
        a, b = [each[meet] for each in a], [each[meet] for each in b]
        crossing = _straddles(b, a)
        for axis in (0, 1):  # Edges on one line straddle each other however far apart they are.
            crossing &= np.minimum(*a[axis::2]) <= np.maximum(*b[axis::2])
            crossing &= np.minimum(*b[axis::2]) <= np.maximum(*a[axis::2])
        for ax, ay in (a[:2], a[2:]):
            for bx, by in (b[:2], b[2:]):
                crossing &= (ax != bx) | (ay != by)
        return int(crossing.sum())


def _straddles(edges: Sequence[Floats], others: Sequence[Floats]) -> NDArray[np.bool_]:
    """Whether each of the others has no two ends on the same side of its edge's line."""
    x1, y1, x2, y2 = edges
    across, up = x2 - x1, y2 - y1
    start, end = (across * (y - y1) - up * (x - x1) for x, y in (others[:2], others[2:]))
    return np.asarray(np.sign(start) * np.sign(end) <= 0)


def _extents(starts: Floats, ends: Floats, blocks: Indices) -> tuple[Floats, Floats]:
    low, high = np.minimum(starts, ends), np.maximum(starts, ends)
    return np.minimum.reduceat(low, blocks), np.maximum.reduceat(high, blocks)


def _deeper_than(most: int, starts: Floats, ends: Floats) -> bool:
    """Whether more than that many of the intervals reach past one value."""
    low, high = np.sort(np.minimum(starts, ends)), np.sort(np.maximum(starts, ends))
    return bool((low[most:] < high[:-most]).any())
