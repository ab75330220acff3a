"""An index of an outline's edges, which finds where straight steps cross them."""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skylight_api import columns, stopping
from skylight_api.answering import spans
from skylight_api.columns import Columns, Indices
from skylight_api.geometry import Floats, Mask

BLOCK = 8
"""The tree has one box for this many consecutive edges."""
PAIRS_AT_ONCE = 4_000_000
BLOCKS_AT_ONCE = 25_000
MAX_SQUARES_ACROSS = 1024
SLACK = 1e-9
"""Edges and their boxes are widened by this, so that no step slips through a vertex."""


class EdgeIndex:
    """A coarse grid rules out most steps in NumPy, and a tree finds the edges near the rest."""

    def __init__(self, outline: BaseGeometry) -> None:
        rings = shapely.get_rings(shapely.get_parts(outline))
        self._points, ring = shapely.get_coordinates(rings, return_index=True)
        first, last = columns.runs(columns.changes(ring))
        of_ring, nth = spans.fan_out(-((first - last) // BLOCK))
        self._first = first[of_ring] + nth * BLOCK
        self._edges = np.minimum(last[of_ring] - self._first, BLOCK)
        ends = self._points[self._first + self._edges]
        low = np.minimum(np.minimum.reduceat(self._points, self._first), ends) - SLACK
        high = np.maximum(np.maximum.reduceat(self._points, self._first), ends) + SLACK
        self._tree = shapely.STRtree(shapely.box(*low.T, *high.T))
        edges = np.flatnonzero(ring[1:] == ring[:-1])
        self._grid = _Grid(self._points[edges], self._points[edges + 1])

    def may_touch(self, boxes: Columns) -> Mask:
        """Mark the boxes that may touch an edge. Each other one is wholly inside or outside."""
        return self._grid.marked_in(*(boxes[side] for side in ("west", "south", "east", "north")))

    def crossings(self, steps: Columns, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
        """Yield those of the rows whose steps meet an edge, and at which share of their length."""
        one = np.column_stack([steps["lon"], steps["lat"]])
        two = np.column_stack([steps["end_lon"], steps["end_lat"]])
        moving = rows[(one[rows] != two[rows]).any(axis=1)]
        size = max(PAIRS_AT_ONCE // len(self._first), 50)
        for start in range(0, len(moving), size):
            batch = moving[start : start + size]
            pairs = self._tree.query(shapely.linestrings(np.stack([one[batch], two[batch]], 1)))
            for offset in range(0, pairs.shape[1], BLOCKS_AT_ONCE):
                stopping.check()
                line, block = pairs[:, offset : offset + BLOCKS_AT_ONCE]
                pair, nth = spans.fan_out(self._edges[block])
                row, edge = batch[line][pair], self._first[block][pair] + nth
                met, share = _meet(one[row], two[row], self._points[edge], self._points[edge + 1])
                yield row[met], share


class _Grid:
    """Squares over an outline, of which those that the box of an edge reaches are marked."""

    def __init__(self, one: Floats, two: Floats) -> None:
        low, high = np.minimum(one, two) - SLACK, np.maximum(one, two) + SLACK
        self._across = min(64 + 4 * math.isqrt(len(one)), MAX_SQUARES_ACROSS)
        self._corner = low.min(axis=0)
        self._scale = self._across / (high.max(axis=0) - self._corner)
        west, south, east, north = self._squares(*low.T, *high.T)
        # Summed along both axes, these four corners fill each box in.
        corners = np.zeros((self._across + 2,) * 2, dtype=np.int32)
        for x, y, sign in (
            (west, south, 1),
            (east, south, -1),
            (west, north, -1),
            (east, north, 1),
        ):
            np.add.at(corners, (x + 1, y + 1), np.int32(sign))
        self._marked_before = _summed(_summed(corners) > 0)

    def marked_in(self, *sides: Floats) -> Mask:
        """Whether each box reaches a marked square."""
        west, south, east, north = self._squares(*sides)
        sums = self._marked_before
        return np.asarray(
            sums[east, north] - sums[west, north] - sums[east, south] + sums[west, south] > 0
        )

    def _squares(self, *sides: Floats) -> list[Indices]:
        """Return the first column and row that each box reaches, and those after its last."""
        return [
            np.clip(
                np.floor((side - self._corner[n % 2]) * self._scale[n % 2]) + n // 2,
                0,
                self._across,
            ).astype(np.intp)
            for n, side in enumerate(sides)
        ]


def _summed(squares: np.ndarray) -> np.ndarray:
    return np.asarray(squares.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32))


def _meet(one: Floats, two: Floats, corner: Floats, next_corner: Floats) -> tuple[Mask, Floats]:
    """Mark the steps that meet their edge, and give those the share of their length at which."""

    def cross(a: Floats, b: Floats) -> Floats:
        return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]

    step, edge, apart = two - one, next_corner - corner, corner - one
    turn = cross(step, edge)
    with np.errstate(divide="ignore", invalid="ignore"):  # Parallel lines meet nowhere.
        on_step, on_edge = cross(apart, edge) / turn, cross(apart, step) / turn
    met = (np.abs(on_step - 0.5) <= 0.5 + SLACK) & (np.abs(on_edge - 0.5) <= 0.5 + SLACK)
    return met, np.clip(on_step[met], 0, 1)
