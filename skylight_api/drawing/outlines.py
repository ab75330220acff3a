"""Draws regions: those that were searched in, and those that a search for regions found."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import shapely

from skylight_api.describing import words
from skylight_api.drawing import shapes, svg
from skylight_api.drawing.frames import Frame
from skylight_api.drawing.legends import COUNTED, Key, Layer
from skylight_api.geometry import Floats
from skylight_api.regions import Region
from skylight_api.wording import Text

COLOURS = {"eez": "#0b63b6", "mpa": "#00875f", "area": "#7a3fc4"}
BOUNDARY = "#0b63b6"
FOUND_BYTES, SEARCHED_BYTES = 90_000, 15_000
"""Each is spent twice, on the fill and on the edge. The second is for exact and coarse each."""
DOT_BYTES = 15_000
MOST_OUTLINES = 1000
SMALLEST = 4
"""Pixels. A smaller region is a dot, and its outline is not even read."""
NAMED = 3
COARSE = Text("{} (coarse outline)", "{} (contorno poco preciso)")
BOUNDARIES = Text("Boundaries", "Límites")


def boxes(regions: Sequence[Region]) -> Floats:
    """Return the regions' bounds, in two boxes where they cross 180°."""
    found = []
    for region in regions:
        west, south, east, north = region.measures.bounds
        sides = [(west, east)] if west <= east else [(west, 180), (-180, east)]
        found += [(left, south, right, north) for left, right in sides]
    return np.array(found, dtype=float).reshape(-1, 4)


def searched(frame: Frame, regions: Sequence[Region]) -> Layer:
    layer = Layer()
    for coarse in (False, True):
        some = [each for each in regions if each.coarse == coarse]
        if not some:
            continue
        names = [words.place(each.id, each.name) for each in some[: NAMED + 1]]
        names = names if len(names) <= NAMED else [COUNTED.format(BOUNDARIES, len(some))]
        dashes = (5, 4) if coarse else None
        keys = [Key(COARSE.format(e) if coarse else e, _symbol(BOUNDARY, dashes)) for e in names]
        layer += Layer(_draw(frame, some, BOUNDARY, SEARCHED_BYTES, 1.5, dashes), keys)
    return layer


def found(frame: Frame, regions: Sequence[Region]) -> Layer:
    layer, counts = Layer(), Counter(each.type for each in regions)
    for type, colour in COLOURS.items():
        if some := [each for each in regions if each.type == type]:
            name = COUNTED.format(words.TYPES[type], len(some))
            if len(regions) <= NAMED and len(some) == 1:
                name = words.place(some[0].id, some[0].name)
            name = COARSE.format(name) if all(each.coarse for each in some) else name
            drawn = _draw(frame, some, colour, FOUND_BYTES // len(counts), 1, None)
            layer += Layer(drawn, [Key(name, _symbol(colour, None))])
    return layer


def _draw(
    frame: Frame,
    regions: Sequence[Region],
    colour: str,
    budget: int,
    width: float,
    dashes: tuple[int, int] | None,
) -> str:
    west, south, east, north = np.array([each.measures.bounds for each in regions]).T
    wide = east - west + 360 * (west > east)
    sizes = np.maximum(wide * frame.across, (north - south) * frame.up)
    largest = np.argsort(-sizes)[:MOST_OUTLINES]
    outlined = largest[sizes[largest] >= SMALLEST]
    # One at a time, since a few outlines can fill the memory.
    rings = [shapes.rings(frame, [regions[each].geometry]) for each in outlined]
    kept = shapes.thinned(np.concatenate([np.empty(0, dtype=object), *rings]), budget)
    seams = frame.pixels(np.array([-180.0, 180.0]), np.zeros(2))[:, 0].tolist()
    middles = np.delete(frame.place(west + wide / 2, (south + north) / 2), outlined, axis=0)
    return "".join(
        [
            svg.path(shapes.without_seams(kept, ()), fill=colour, fill_opacity=0.09),
            svg.path(shapes.without_seams(kept, seams), width, dashes, stroke=colour),
            svg.path(_dots(middles), SMALLEST, stroke=colour),
        ]
    )


def _dots(points: Floats) -> str:
    """Write a dot for each place, or for each neighbourhood if they are too many."""
    apart = 1.0
    while True:
        _, chosen = np.unique(np.round(points / apart), axis=0, return_index=True)
        dots = shapely.points(points[chosen])
        if (steps := shapes.written(dots, DOT_BYTES)) is not None:
            return steps
        apart *= 1.5


def _symbol(colour: str, dashes: tuple[int, int] | None) -> str:
    paint = {"fill": colour, "fill_opacity": 0.12, "stroke": colour, "stroke_width": 1.5}
    dashed = "3 3" if dashes else "none"
    return svg.tag("rect", x=1, y=2, width=14, height=12, stroke_dasharray=dashed, **paint)
