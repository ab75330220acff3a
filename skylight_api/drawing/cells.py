"""Draws values on a grid, in the colours of the map's effort layer."""

import itertools
from collections.abc import Iterator

import numpy as np

from skylight_api import stopping
from skylight_api.drawing import svg
from skylight_api.drawing.frames import Frame
from skylight_api.drawing.legends import Key, Layer
from skylight_api.geometry import Floats
from skylight_api.wording import Text

RAMP = ("#fbd978", "#f9a94a", "#ee7440", "#cf4153", "#93246b", "#48156b")
LADDERS = ((1, 2, 5), (1, 3), (1,))
"""Round numbers within a power of ten, from the closest together to the farthest apart."""
MOST_CELLS = 7000
"""Each takes up to 27 bytes."""
SMALLEST = 3
"""Pixels. Smaller cells could not be seen, and are joined."""
FINEST_DEGREES = 0.001
IN_A_CELL = Text("{}, in each cell of {:g}°", "{}, en cada celda de {:g}°")
HIGHEST = Text(
    "{}, in the busiest cell of {:g}° within each square",
    "{}, en la celda de {:g}° con más de cada cuadrado",
)


def of_points(frame: Frame, lon: Floats, lat: Floats, counted: Text) -> Layer:
    """Count records that are too many to draw one by one."""
    west, south = (np.floor(each / FINEST_DEGREES) * FINEST_DEGREES for each in (lon, lat))
    return of(frame, west, south, FINEST_DEGREES, np.ones(len(lon), dtype=int), counted)


def of(
    frame: Frame,
    west: Floats,
    south: Floats,
    side: float,
    values: Floats,
    measure: Text,
    *,
    adds_up: bool = True,
) -> Layer:
    """Draw cells, joined into larger ones where they are too small or too many.

    A larger cell has the sum of its values if they add up, and otherwise the highest.
    """
    across, up = (np.round(each / side).astype(np.int64) for each in (west, south))
    for joined in _round_numbers():
        stopping.check()
        if joined * side * min(frame.across, frame.up) < SMALLEST:
            continue
        keys = ((across // joined) << 32) + up // joined
        _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
        if len(first) <= MOST_CELLS:
            break
    totals = np.zeros(len(first), dtype=values.dtype)
    (np.add if adds_up else np.maximum).at(totals, cell, values)
    size = joined * side
    lon, lat = (np.asarray(each[first] // joined * size, dtype=float) for each in (across, up))
    lon = frame.nearest(lon + size / 2) - size / 2
    corners = np.hstack([frame.pixels(lon, lat + size), frame.pixels(lon + size, lat)])
    limits = breaks(totals)
    shade = np.searchsorted(limits, np.round(totals, 6), side="right")
    drawn = (
        svg.path(svg.rectangles(*corners[shade == n].T), fill=colour, shape_rendering="crispEdges")
        for n, colour in enumerate(RAMP)
    )
    is_exact = adds_up or joined == 1
    words = IN_A_CELL.format(measure, size) if is_exact else HIGHEST.format(measure, side)
    return Layer("".join(drawn), [Key(words, shades=RAMP, breaks=limits)])


def breaks(values: Floats) -> list[float]:
    """Choose round values that rise by ratio, since a few cells hold far more than most do."""
    low, high = np.quantile(values, [0.25, 0.98])
    least = 2 if values.dtype.kind == "i" else 0.01  # No count lies below 1.
    count = len(RAMP) - 1
    for ladder in LADDERS:
        rungs = [float(f"{digit}e{power}") for power in range(-2, 12) for digit in ladder]
        rungs = [each for each in rungs if each >= least]
        end = max(count, sum(each <= high for each in rungs))
        if rungs[end - count] <= max(low, least):
            break
    return rungs[end - count : end]


def _round_numbers() -> Iterator[int]:
    return (digit * 10**power for power in itertools.count() for digit in LADDERS[0])
