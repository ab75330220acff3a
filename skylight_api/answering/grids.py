"""Fits a grid of events to a screen: a size of cell that suits the events, and a part of the grid.

Both bound the number of cells in an answer, however many records lie behind it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely

from skylight_api import columns, geometry
from skylight_api.answering import cutting, placing
from skylight_api.answering.placing import Placed
from skylight_api.columns import Columns
from skylight_api.geometry import Area, Box, Floats, Mask
from skylight_api.queries import DEFAULT_CELL_DEGREES, EventAggregate
from skylight_api.regions import Region
from skylight_api.source import BOUNDS, Selection, Source

ROUND_SIZES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 90)
HAIR = 1e-9
"""Degrees. A cell that only touches a box does not reach into it, whatever the rounding."""


def cell_size(source: Source, selection: Selection, query: EventAggregate) -> float | None:
    """Return the side of the query's cells, choosing one if the query gives `cells_across`."""
    if not query.cells_across or source.kind == "live":  # The live source has no grid.
        return query.cell
    spans = [_span(np.array(selection.area.boxes))] if selection.area else []
    if "area_visit" not in selection.event_types and len(boxes := _event_boxes(source, selection)):
        spans.append(_span(boxes))
    if not spans:
        return DEFAULT_CELL_DEGREES
    least = min(spans) / query.cells_across
    return next((size for size in ROUND_SIZES if size >= least), ROUND_SIZES[-1])


def find(
    source: Source,
    selection: Selection,
    regions: Sequence[Region],
    cell: float | None,
    box: Box | None,
) -> Iterator[Placed]:
    """Do as `placing.find`, and keep only the parts in cells that reach into the box, if any."""
    if not (cell and box) or source.kind == "live":
        yield from placing.find(source, selection, regions, cell)
        return
    # Tracks far from the box need not be read. A visit, though, is defined by its area's outline.
    if "area_visit" not in selection.event_types:
        selection = replace(selection, area=_around(box, 2 * cell, selection.area))
    for placed in placing.find(source, selection, regions, cell):
        parts = dict(columns.take(placed.parts, _reaching(placed.parts, cell, box)))
        found, parts["event"] = np.unique(parts["event"], return_inverse=True)
        yield Placed(placed.region, placed.events.take(found), parts)


def _event_boxes(source: Source, selection: Selection) -> Floats:
    """Return the bounds of the events that may be in the area."""
    events = columns.of(source.events(selection), "lon", "end_lon", *BOUNDS)
    if selection.area:
        events = columns.take(events, cutting.near(selection.area, events))
    boxes = np.column_stack([events[side] for side in ("west", "south", "east", "north")])
    # The bounds of an event that crosses 180 degrees go round the world. Instead, it gets a box
    # from each of its ends to that meridian.
    crosses = events["east"] - events["west"] > 180
    found = [boxes[~crosses]]
    for end in (events["lon"], np.where(np.isnan(events["end_lon"]), 180, events["end_lon"])):
        west, east = np.where(end < 0, -180, end), np.where(end < 0, end, 180)
        found.append(np.column_stack([west, events["south"], east, events["north"]])[crosses])
    return np.concatenate(found)


def _span(boxes: Floats) -> float:
    """Return the longer side, in degrees, of the narrowest box around these."""
    west, south, east, north = geometry.extent(boxes)
    return max(_width(west, east), north - south)


def _width(west: float, east: float) -> float:
    return east - west if west <= east else east + 360 - west


def _around(box: Box, margin: float, area: Area | None) -> Area:
    """Return the part of the area that lies within a margin of the box."""
    west, south, east, north = box
    near = geometry.split_at_180(
        shapely.box(
            west - margin,
            max(south - margin, -90),
            west + _width(west, east) + margin,
            min(north + margin, 90),
        )
    )
    if area is None:
        return Area(near)
    shared = geometry.polygons_in(shapely.intersection(area.geometry, near))
    return Area(shapely.MultiPolygon(shared)) if shared else area


def _reaching(parts: Columns, size: float, box: Box) -> Mask:
    """Mark the parts whose cell reaches into the box."""
    west, south, east, north = box
    if not len(parts["event"]):  # With no events, there are no columns for the cell.
        return np.zeros(0, dtype=bool)
    lon, lat = (parts[name] for name in cutting.CELL)
    past_west, before_east = lon + size > west + HAIR, lon < east - HAIR
    beside = past_west & before_east if west < east else past_west | before_east
    return np.asarray(beside & (lat + size > south + HAIR) & (lat < north - HAIR))
