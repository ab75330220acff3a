"""Turns a layer of points or of timed tracks into a table with a row for each position."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import shapely

from skylight_api.geometry import Floats, polygons_in
from skylight_api.reading import attributes, projections
from skylight_api.reading.layers import TIME, Feature, Layer, check_size

LON, LAT = "lon", "lat"
NOWHERE = np.full((1, 2), np.nan)


def table(layer: Layer) -> pa.Table | None:
    """Return the fields as text, with `LON` and `LAT` in WGS 84, or None if it has no positions.

    A feature that is neither a point nor a timed track is one row with no position.
    """
    features = layer.features
    if any(each.geometry is not None and polygons_in(each.geometry) for each in features):
        return None
    located = [_positions(each) for each in features]
    if all(each is NOWHERE for each in located):
        return None
    counts = [len(each) for each in located]
    headings = layer.headings
    check_size(len(features), sum(counts) * len(headings))
    columns, size = {}, 0
    for heading in headings:
        cells = _column(features, counts, heading)
        # A track's fields are repeated for each of its vertices.
        size += sum(map(len, filter(None, cells)))
        check_size(0, size=size)
        columns[heading] = pa.array(cells, pa.string())
    lon, lat = projections.points_to_degrees(layer.crs, np.concatenate(located)).T
    degrees = {LON: pa.array(lon, mask=np.isnan(lon)), LAT: pa.array(lat, mask=np.isnan(lat))}
    return pa.table(columns | degrees)


def _positions(feature: Feature) -> Floats:
    if feature.geometry is None:
        return NOWHERE
    points = shapely.get_coordinates(feature.geometry)
    expected = len(feature.along[TIME]) if feature.along else 1
    return points if len(points) == expected > 0 else NOWHERE


def _column(features: list[Feature], counts: list[int], heading: str) -> list[str | None]:
    cells: list[str | None] = []
    for feature, count in zip(features, counts, strict=True):
        if len(feature.along.get(heading, ())) == count:
            cells += _texts(feature.along[heading])
        else:
            cells += _texts([feature.fields.get(heading)]) * count
    return cells


def _texts(values: Iterable[object]) -> list[str | None]:
    return [attributes.as_text(each) or None for each in values]
