"""Brings points and outlines into longitude and latitude, without moving any edge."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyproj
import shapely
from shapely import LinearRing, MultiPolygon, Polygon

from skylight_api.errors import BadFile, BadGeometry
from skylight_api.geometry import Floats
from skylight_api.reading.findings import shown

WGS84 = pyproj.CRS("OGC:CRS84")
STEP_METRES = 1000
"""An edge that is straight on the map is curved in degrees. This keeps it within centimetres."""
MAX_ADDED_POINTS = 10_000_000
GRID_FILE = re.compile(
    r'(?i)PARAMETERFILE|(grids|init|file)[\s+]*=(?!@null(?![^\s"]))'
    r'|"(proj|init)"\s*:|\\u00[4-7]'  # A PROJ string written as JSON, or with escaped letters.
)
PARSED_GRID_FILE = re.compile(r'PARAMETERFILE\["[^"]*","(?!@?null")')
OTHER_FILE = "The projection refers to another file. Save the boundaries in WGS 84."


def to_degrees(
    declared: str | None, shapes: Sequence[MultiPolygon]
) -> Callable[[MultiPolygon], MultiPolygon]:
    """Return the conversion to degrees, after checking that the coordinates suit the projection."""
    crs = _parse(declared)
    _check_fit(crs, np.abs(shapely.bounds(shapes)).max(axis=1))
    if crs.equals(WGS84, ignore_axis_order=True):
        return lambda shape: shape
    step = STEP_METRES / crs.axis_info[0].unit_conversion_factor if crs.is_projected else None
    if step and np.nansum(shapely.length(shapes)) / step > MAX_ADDED_POINTS:
        raise BadFile("The outlines are too long to be projected exactly. Save them in WGS 84.")
    transformer = _transformer(crs)

    def ring(drawn: LinearRing) -> Floats:
        # As a line, because GEOS would repair a polygon by dropping part of it.
        line = shapely.LineString(drawn.coords)
        x, y = shapely.get_coordinates(line.segmentize(step) if step else line).T
        degrees = np.column_stack(transformer.transform(x, y))
        if not np.isfinite(degrees).all():
            raise BadGeometry(f"The coordinates lie outside {crs.name}.")
        # Rounding, by a tenth of a millimetre, puts the map's edge on 180 exactly.
        return degrees.round(9)

    return lambda shape: MultiPolygon(
        [
            Polygon(ring(each.exterior), [ring(hole) for hole in each.interiors])
            for each in shape.geoms
        ]
    )


def points_to_degrees(declared: str | None, points: Floats) -> Floats:
    """Convert rows of x and y to longitude and latitude. One that has none becomes NaN."""
    crs = _parse(declared)
    reach = np.abs(points).max(axis=1)
    _check_fit(crs, reach[np.isfinite(reach)])
    if not crs.equals(WGS84, ignore_axis_order=True):
        points = np.column_stack(_transformer(crs).transform(*points.T)).round(9)
    return np.where(np.isfinite(points), points, np.nan)


def _transformer(crs: pyproj.CRS) -> pyproj.Transformer:
    try:
        # Files hold x before y, whatever order the projection's definition gives.
        return pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise BadFile(f"{shown(crs.name)} cannot be converted. Save the file in WGS 84.") from None


def _parse(declared: str | None) -> pyproj.CRS:
    if not declared:
        raise BadFile("The file declares no projection. Give it with --crs, as in --crs EPSG:4326.")
    if GRID_FILE.search(declared):
        raise BadFile(OTHER_FILE)
    try:
        crs = pyproj.CRS(declared).to_2d()
    except pyproj.exceptions.CRSError:
        raise BadFile(
            f"The projection {shown(declared)} is unknown. --crs takes a code such as EPSG:32617."
        ) from None
    if PARSED_GRID_FILE.search(crs.to_wkt()):  # PROJ would open it only for a conversion.
        raise BadFile(OTHER_FILE)
    if not (crs.is_projected or crs.is_geographic):
        raise BadFile(f"{shown(crs.name)} is not a map of the Earth. Save the file in WGS 84.")
    return crs


def _check_fit(crs: pyproj.CRS, reach: Floats) -> None:
    """Refuse coordinates that do not suit the projection, given the largest of each feature."""
    like_degrees = reach <= 360
    if crs.is_projected and like_degrees.all():
        raise BadFile(
            f"The coordinates look like degrees, but the projection is {shown(crs.name)}. "
            "Correct --crs, or the projection that the file declares."
        )
    if crs.is_geographic and not like_degrees.any():
        raise BadFile(
            "The coordinates are not degrees. Give their projection with --crs, "
            "or correct the one that the file declares."
        )
