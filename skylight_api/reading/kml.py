"""Reads the placemarks of a KML file: areas, points and timed tracks. No link is followed."""

import re
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skylight_api.geometry import Floats, polygons_in
from skylight_api.reading import markup
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, NotData
from skylight_api.reading.layers import TIME, TRACK, Feature, Layer, check_size
from skylight_api.reading.markup import text_of


def layers(file: File, options: Options) -> Iterator[Layer]:
    """Yield the placemarks as one layer, or as two if there are both areas and positions."""
    features: list[Feature] = []
    links = 0
    for element in markup.records(file, options, ("Placemark", "NetworkLink")):
        # A link stays as a feature with no geometry, so that the report counts it as left out.
        links += element.tag == "NetworkLink"
        features.append(_feature(element))
        check_size(len(features))
    if len(features) == links:
        advice = " Its network links are never followed: save what they show." if links else ""
        raise NotData(f"The KML has no placemarks.{advice}")
    timed = [each for each in features if _is_position(each)]
    others = [each for each in features if not _is_position(each)]
    for group in (timed, others) if timed and any(map(_is_area, others)) else (features,):
        yield Layer(file.name, _title(file), "KML", "OGC:CRS84", group)


def _title(file: File) -> str:
    """The file's name without its suffix. The main file of every KMZ is called doc.kml."""
    if file.in_zip and file.stem == "doc":
        return PurePosixPath(file.name).parent.stem
    return file.stem


def _is_area(feature: Feature) -> bool:
    return feature.geometry is not None and bool(polygons_in(feature.geometry))


def _is_position(feature: Feature) -> bool:
    return bool(feature.along or TIME in feature.fields) and not _is_area(feature)


def _feature(placemark: Element) -> Feature:
    fields = _fields(placemark)
    name = text_of(placemark, "name")
    if tracks := list(placemark.iter("Track")):
        return _track({TRACK: name} | fields, tracks)
    if name and not any(heading.casefold() == "name" and fields[heading] for heading in fields):
        fields["name"] = name
    if time := text_of(placemark, "TimeStamp/when") or text_of(placemark, "TimeSpan/begin"):
        fields[TIME] = time
    try:
        return Feature(fields, _geometry(placemark))
    except (ValueError, shapely.errors.ShapelyError):
        return Feature(fields, None)


def _fields(placemark: Element) -> dict[str, object]:
    untyped = {e.get("name", ""): text_of(e, "value") for e in placemark.iter("Data")}
    typed = {e.get("name", ""): (e.text or "").strip() for e in placemark.iter("SimpleData")}
    return {**untyped, **typed}


def _track(fields: dict[str, object], tracks: list[Element]) -> Feature:
    """Join the parts of a track. It has no geometry unless each position has its time."""
    points: list[tuple[float, float]] = []
    along: dict[str, list[object]] = {TIME: []}
    for track in tracks:
        times, places = track.findall("when"), track.findall("coord")
        if len(times) != len(places):
            return Feature(fields, None, {TIME: []})
        arrays = {e.get("name", ""): e.findall("value") for e in track.iter("SimpleArrayData")}
        for heading, cells in (arrays | {TIME: times}).items():
            if len(cells) == len(places):
                check_size(0, len(along) * (len(points) + len(places)))
                column = along.setdefault(heading, [])
                column += [None] * (len(points) - len(column)) + [cell.text for cell in cells]
        points += map(_track_point, places)
    for column in along.values():
        column += [None] * (len(points) - len(column))
    return Feature(fields, shapely.multipoints(points) if points else None, along)


def _track_point(coord: Element) -> tuple[float, float]:
    try:
        lon, lat, *_ = (coord.text or "").replace(",", " ").split()
        return float(lon), float(lat)
    except ValueError:
        return np.inf, np.inf  # Older GEOS drops a NaN point, which would shift the times.


def _geometry(parent: Element) -> BaseGeometry | None:
    parts: list[BaseGeometry | None] = []
    for child in parent:
        match child.tag:
            case "Point":
                parts.append(shapely.Point(_points(child)[0]))
            case "LineString":
                parts.append(shapely.LineString(_points(child)))
            case "LinearRing":
                parts.append(shapely.Polygon(_points(child)))
            case "Polygon":
                sides = ("outerBoundaryIs", "innerBoundaryIs")
                rings = (ring for side in sides for ring in child.iterfind(f"{side}/LinearRing"))
                shell, *holes = map(_points, rings)
                parts.append(shapely.Polygon(shell, holes))
            case "MultiGeometry":
                parts.append(_geometry(child))
    found = [each for each in parts if each is not None]
    return shapely.GeometryCollection(found) if len(found) > 1 else next(iter(found), None)


def _points(element: Element) -> Floats:
    """Parse "lon,lat[,height]" tuples, which white space separates, into rows of lon and lat."""
    text = re.sub(r"\s+", " ", text_of(element, "coordinates"))
    text = text.replace(" ,", ",").replace(", ", ",")
    tuples = (each[0] for each in re.finditer(r"\S+", text))
    with warnings.catch_warnings(action="ignore"):  # NumPy warns of an empty text.
        points = np.loadtxt(tuples, delimiter=",", usecols=(0, 1), ndmin=2, comments=None)
    # More commas mean decimal commas, or tuples with no space between them.
    if not len(points) or text.count(",") > 2 * len(points) or not np.isfinite(points).all():
        raise ValueError("the coordinates are not tuples of two or three numbers")
    return points
