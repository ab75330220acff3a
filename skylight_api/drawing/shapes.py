"""Turns polygons and lines into paths, with as much detail as a budget of bytes allows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from skylight_api import columns, stopping
from skylight_api.columns import Indices
from skylight_api.drawing import svg
from skylight_api.drawing.frames import Frame
from skylight_api.geometry import Floats

FINEST = 0.3
"""Pixels. Less detail than this cannot be seen."""
LEAST_BYTES_OF_A_POINT = 3
BLEED = 10
"""Pixels. A polygon is clipped so far outside the frame, where the cut does not show."""


def rings(frame: Frame, polygons: Any) -> Any:
    """Return the rings of the polygons that are in the frame, as lines in pixels."""
    west, south, east, north = frame.box
    wide, tall = BLEED / frame.across, BLEED / frame.up
    found = []
    for turn in frame.turns:
        stopping.check()
        box = (west - turn - wide, south - tall, east - turn + wide, north + tall)
        parts = shapely.get_parts(shapely.clip_by_rect(polygons, *box))
        outlines = shapely.get_rings(shapely.orient_polygons(parts))
        points, ring = shapely.get_coordinates(outlines, return_index=True)
        found.append(through(frame.pixels(points[:, 0] + turn, points[:, 1]), ring))
    return np.concatenate(found)


def through(points: Floats, line: Indices) -> Any:
    """Join points into lines by their numbers, without the detail that cannot be seen."""
    if not len(points):
        return np.empty(0, dtype=object)
    opens = columns.changes(line)
    first, last = columns.runs(opens)
    # This takes linear time, and leaves little for the slower step below.
    times = columns.changes(*np.round(points / FINEST).T).astype(np.intp)
    times[first] = 1
    times[last] = 1 + (first == last)  # A line needs two points.
    numbers = np.repeat(np.cumsum(opens) - 1, times)
    lines = shapely.linestrings(np.repeat(points, times, axis=0), indices=numbers)
    return shapely.simplify(lines, FINEST, preserve_topology=False)


def written(lines: Any, budget: int) -> str | None:
    """Write the lines as they are, if that fits in the budget."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    if len(points) * LEAST_BYTES_OF_A_POINT > budget:
        return None
    steps = svg.lines(points, line)
    return steps if len(steps) <= budget else None


def thinned(lines: Any, budget: int) -> Any:
    """Leave out ever larger details, and lines no larger than them, until the rest fit."""
    tolerance = FINEST
    while written(lines, budget) is None:
        stopping.check()
        tolerance *= 1.5
        left, top, right, bottom = shapely.bounds(lines).T
        large = lines[np.maximum(right - left, bottom - top) > tolerance]
        lines = shapely.simplify(large, tolerance, preserve_topology=False)
    return lines


def without_seams(lines: Any, seams: Sequence[float]) -> str:
    """Write the lines without their edges along those x, where an outline was only cut in two."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    opens = columns.changes(line)
    for seam in seams:
        on_it = np.abs(points[:, 0] - seam) < FINEST
        opens |= on_it & np.roll(on_it, 1)
    return svg.lines(points, np.cumsum(opens))
