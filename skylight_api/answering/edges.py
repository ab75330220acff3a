"""An index of an outline's edges, which finds where straight steps cross them."""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skylight_api import columns, stopping
from skylight_api.columns import Columns, Indices
from skylight_api.geometry import Floats, Mask

BLOCK = 8
"""Up to this many consecutive edges, or steps, share a box, since making boxes costs the most."""
PAIRS_AT_ONCE = 4_000_000
BLOCKS_AT_ONCE = 5000
MAX_SQUARES_ACROSS = 1024
SLACK = 1e-9
"""Edges and their boxes are widened by this, so that no step slips through a vertex."""


class EdgeIndex:
    """A coarse grid rules out most steps in NumPy, and a tree finds the edges near the rest."""

    def __init__(self, outline: BaseGeometry) -> None:
        rings = shapely.get_rings(shapely.get_parts(outline))
        self._points, ring = shapely.get_coordinates(rings, return_index=True)
        edges = np.flatnonzero(ring[1:] == ring[:-1])
        one, two = self._points.take(edges, axis=0), self._points.take(edges + 1, axis=0)
        self._grid = _Grid(one, two)
        first, last = columns.runs(self._opens_a_block(one, two))
        self._first, self._edges = edges[first], last - first + 1
        self._low = np.minimum.reduceat(np.minimum(one, two), first) - SLACK
        self._high = np.maximum.reduceat(np.maximum(one, two), first) + SLACK
        self._tree = shapely.STRtree(np.asarray(shapely.box(*self._low.T, *self._high.T)))

    def may_touch(self, boxes: Columns) -> Mask:
        """Mark the boxes that may touch an edge. Each other one is wholly inside or outside."""
        return self._grid.marked_in(*(boxes[side] for side in ("west", "south", "east", "north")))

    def crossings(self, steps: Columns, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
        """Yield those of the rows whose steps meet an edge, and at which share of their length."""
        one = np.column_stack([steps["lon"][rows], steps["lat"][rows]])
        two = np.column_stack([steps["end_lon"][rows], steps["end_lat"][rows]])
        for step, block in self._blocks_near(one, two):
            pair, nth = columns.fan_out(self._edges[block])
            step, edge = step[pair], self._first[block][pair] + nth
            ends = (one.take(step, axis=0), two.take(step, axis=0))
            met, share = _meet(*ends, *(self._points.take(edge + n, axis=0) for n in (0, 1)))
            yield rows[step[met]], share

    def _blocks_near(self, one: Floats, two: Floats) -> Iterator[tuple[Indices, Indices]]:
        """Pair the steps with the blocks whose boxes meet their own, in batches."""
        low, high = np.minimum(one, two), np.maximum(one, two)
        first, last = columns.runs(self._opens_a_block(one, two))
        sides = np.hstack([np.minimum.reduceat(low, first), np.maximum.reduceat(high, first)])
        size = max(PAIRS_AT_ONCE // len(self._first), 50)
        for start in range(0, len(first), size):
            pairs = self._tree.query(shapely.box(*sides[start : start + size].T))
            for offset in range(0, pairs.shape[1], BLOCKS_AT_ONCE):
                stopping.check()
                run, block = pairs[:, offset : offset + BLOCKS_AT_ONCE]
                pair, nth = columns.fan_out(last[start + run] - first[start + run] + 1)
                step, block = first[start + run][pair] + nth, block[pair]
                met = low.take(step, axis=0) <= self._high.take(block, axis=0)
                met &= high.take(step, axis=0) >= self._low.take(block, axis=0)
                both = met[:, 0] & met[:, 1]
                yield step[both], block[both]

    def _opens_a_block(self, one: Floats, two: Floats) -> Mask:
        """Group lines that follow each other. A long one is alone, to keep the box small."""
        short = self._grid.is_short(two - one)
        apart = one[1:] != two[:-1]
        opens = np.arange(len(one)) % BLOCK == 0
        opens[1:] |= apart[:, 0] | apart[:, 1] | ~short[1:] | ~short[:-1]
        return np.asarray(opens)


class _Grid:
    """Squares over an outline, of which those that the box of an edge reaches are marked."""

    def __init__(self, one: Floats, two: Floats) -> None:
        low, high = np.minimum(one, two) - SLACK, np.maximum(one, two) + SLACK
        self._across = min(64 + 4 * math.isqrt(len(one)), MAX_SQUARES_ACROSS)
        self._corner = np.array([axis.min() for axis in low.T])
        self._scale = self._across / (np.array([axis.max() for axis in high.T]) - self._corner)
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

    def is_short(self, moves: Floats) -> Mask:
        """Mark the moves east and north that pass only a few squares."""
        squares = np.abs(moves) * self._scale
        return np.asarray(squares[:, 0] + squares[:, 1] <= BLOCK)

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
