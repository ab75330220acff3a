"""Cuts steps at 180 degrees, at an outline and at the lines of a grid.

A step is a span with a position at each end: `lon`, `lat`, `end_lon` and `end_lat`. The vessel is
taken to move at a steady speed along a line that is straight in longitude and latitude, as an
outline's edges are, and to go the short way round.
"""

import numpy as np
from numpy.typing import NDArray

from skylight_api import columns
from skylight_api.answering.edges import EdgeIndex
from skylight_api.columns import Columns, Indices
from skylight_api.errors import TooManyResults
from skylight_api.geometry import Area, Floats, Mask
from skylight_api.wording import Text

CELL = ("cell_lon", "cell_lat")
MAX_CUTS = 1_000_000
"""For one batch of steps. An outline like a comb, or a fine grid, multiplies each step."""


def at_180(steps: Columns) -> Columns:
    """Cut the steps that cross 180 degrees, so that each lies on one side."""
    jump = steps["end_lon"] - steps["lon"]
    crosses = np.abs(jump) > 180
    if not crosses.any():
        return steps
    across = columns.take(steps, crosses)
    seam = np.copysign(180, across["lon"])
    across["end_lon"] = across["end_lon"] + 2 * seam
    moving = np.flatnonzero(across["end_lon"] != across["lon"])
    shares = (seam - across["lon"])[moving] / (across["end_lon"] - across["lon"])[moving]
    parts = _split(across, moving, shares)
    turns = 360 * np.round((parts["lon"] + parts["end_lon"]) / 720)
    for name in ("lon", "end_lon"):
        parts[name] = np.clip(parts[name] - turns, -180, 180)
    return columns.join([columns.take(steps, ~crosses), parts])


def bounds(steps: Columns) -> Columns:
    """Return the box of each step. None may cross 180 degrees."""
    return {
        "west": np.minimum(steps["lon"], steps["end_lon"]),
        "south": np.minimum(steps["lat"], steps["end_lat"]),
        "east": np.maximum(steps["lon"], steps["end_lon"]),
        "north": np.maximum(steps["lat"], steps["end_lat"]),
    }


def near(area: Area, boxes: Columns) -> Mask:
    """Mark the boxes that may meet the area, by a test that is much cheaper than the exact one."""
    marked = np.zeros(len(boxes["west"]), dtype=bool)
    on_seam = (boxes["west"] == -180) | (boxes["east"] == 180)
    for west, south, east, north in area.boxes:
        beside = ((boxes["west"] <= east) & (boxes["east"] >= west)) | on_seam
        marked |= beside & (boxes["south"] <= north) & (boxes["north"] >= south)
    return marked


def may_reach(area: Area, lon: Floats, lat: Floats, end_lon: Floats, end_lat: Floats) -> Mask:
    """Do as `near` for the lines between those points, which may cross 180 degrees."""
    marked = np.zeros(len(lon), dtype=bool)
    on_seam = (np.abs(lon) == 180) | (np.abs(end_lon) == 180) | (np.abs(end_lon - lon) > 180)
    for west, south, east, north in area.boxes:
        beside = ((lon <= east) | (end_lon <= east)) & ((lon >= west) | (end_lon >= west))
        level = ((lat <= north) | (end_lat <= north)) & ((lat >= south) | (end_lat >= south))
        marked |= (beside | on_seam) & level
    return marked


class Cutter:
    """Finds the parts of steps that lie in an area."""

    def __init__(self, area: Area) -> None:
        self.area, self._edges = area, EdgeIndex(area.geometry)

    def sort(self, boxes: Columns) -> tuple[Mask, Mask]:
        """Mark the boxes that lie wholly in the area, and those that may lie partly in it."""
        inside = np.zeros(len(boxes["west"]), dtype=bool)
        # The area may have the other side of 180 degrees.
        on_seam = (boxes["west"] == -180) | (boxes["east"] == 180)
        clear = ~self._edges.may_touch(boxes) & ~on_seam
        inside[clear] = self.area.holds(boxes["west"][clear], boxes["south"][clear])
        met = np.zeros(len(inside), dtype=bool)
        met[~clear] = self.area.meets(**columns.take(boxes, ~clear))
        inside[met] = self.area.covers(**columns.take(boxes, met))
        return inside, (met | on_seam) & ~inside

    def inside(self, steps: Columns) -> Columns:
        """Return the parts of the steps that are in the area. None may cross 180 degrees.

        Between two crossings a step is wholly inside or outside, so its middle decides. That also
        holds where it only touches a corner, or runs along an edge.
        """
        close = np.flatnonzero(self._edges.may_touch(bounds(steps)))
        rows, shares = [np.array([], np.intp)], [np.array([])]
        for row, share in self._edges.crossings(steps, close):
            rows.append(row)
            shares.append(share)
            if sum(map(len, rows)) > MAX_CUTS:
                raise TooManyResults(
                    Text(
                        "Tracks cross this outline too often. Narrow the search.",
                        "Las trayectorias cruzan este contorno demasiadas veces. Acote la"
                        " búsqueda.",
                    )
                )
        met = np.concatenate(rows)
        touching = np.bincount(met, minlength=len(steps["start"])) > 0
        parts = dict(_split(steps | {"touching": touching}, met, np.concatenate(shares)))
        # A chain of steps that meet no edge stays on one side, so its first decides for all.
        alone = parts.pop("touching")
        opens = alone | np.roll(alone, 1)
        opens[:1] = True
        for axis in ("lon", "lat"):
            opens[1:] |= parts[axis][1:] != parts[f"end_{axis}"][:-1]
        inside = self.area.holds(*(each[opens] for each in _middles(parts)))
        return columns.take(parts, inside[np.cumsum(opens) - 1])


def cell_of(lon: Floats, lat: Floats, size: float) -> Columns:
    """Return the south-western corner of the cell that holds each point."""
    lon, lat = np.where(lon == 180, -180, lon), np.minimum(lat, 90 - size / 2)
    corners = (np.round(_cell_number(each, size) * size, 9) for each in (lon, lat))
    return dict(zip(CELL, corners, strict=True))


def in_one_cell(boxes: Columns, size: float) -> Mask:
    west, south, east, north = (
        _cell_number(boxes[side], size) for side in ("west", "south", "east", "north")
    )
    return np.asarray((west == east) & (south == north))


def by_cell(steps: Columns, size: float) -> Columns:
    """Cut steps at the lines of a grid, and give each part its cell."""
    rows, shares = [], []
    for one, two in ((steps["lon"], steps["end_lon"]), (steps["lat"], steps["end_lat"])):
        first, last = _cell_number(one, size), _cell_number(two, size)
        lines = np.abs(last - first)
        if lines.sum() > MAX_CUTS:
            raise TooManyResults(
                Text(
                    "That grid is too fine. Use larger cells, or narrow the search.",
                    "Esa cuadrícula es demasiado fina. Use celdas mayores o acote la búsqueda.",
                )
            )
        row, nth = columns.fan_out(lines)
        line = (np.minimum(first, last)[row] + 1 + nth) * size
        rows.append(row)
        shares.append(np.clip((line - one[row]) / (two - one)[row], 0, 1))
    parts = _split(steps, np.concatenate(rows), np.concatenate(shares))
    return parts | cell_of(*_middles(parts), size)


def _cell_number(degrees: Floats, size: float) -> NDArray[np.int64]:
    # Without the rounding, 0.3 / 0.1 is just under 3.
    return np.floor(np.round(degrees / size, 9)).astype(np.int64)


def _middles(steps: Columns) -> tuple[Floats, Floats]:
    return (steps["lon"] + steps["end_lon"]) / 2, (steps["lat"] + steps["end_lat"]) / 2


def _split(steps: Columns, rows: Indices, shares: Floats) -> Columns:
    """Cut the steps in those rows at those shares of their length."""
    if not len(rows):
        return steps
    count = len(steps["start"])
    order = np.lexsort((shares, rows))
    after = rows[order] + 1
    rows = np.insert(np.arange(count), after, rows[order])
    since = np.insert(np.zeros(count), after, shares[order])
    until = np.append(np.where(np.diff(rows) == 0, since[1:], 1), 1)
    parts = columns.take(steps, rows)
    for first, last in (("start", "end"), ("lon", "end_lon"), ("lat", "end_lat")):
        one, two = parts[first], parts[last]
        for name, share in ((first, since), (last, until)):
            moved = share * (two - one)
            moved = np.rint(moved).astype(np.int64) if first == "start" else moved
            parts[name] = np.where(share == 1, two, one + moved)
    return parts
