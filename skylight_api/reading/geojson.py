"""Reads GeoJSON without GDAL, which would follow a link in the file to its projection."""

import json
import re
from typing import Any

import shapely
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from skylight_api.errors import BadFile
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, NotData
from skylight_api.reading.findings import shown
from skylight_api.reading.layers import TIME, Feature, Layer, check_size

MAX_BYTES = 512 * 2**20
MAX_OBJECTS = 2_500_000
LEAST_BYTES_FOR_A_VALUE = 4
ALWAYS_ALLOWED_VALUES = 4_000_000
GEOMETRIES = ("Polygon", "MultiPolygon", "Point", "MultiPoint", "LineString", "MultiLineString")


def layer(file: File, options: Options) -> Layer:
    document = _document(file, options)
    crs = _crs(document.get("crs")) or options.crs or "OGC:CRS84"
    members = _members(document)
    check_size(len(members))
    features = [_feature(each) for each in members]
    return Layer(file.name, file.stem, "GeoJSON", crs, features)


def parse(file: File, options: Options) -> Any:
    """Parse a JSON file within the limits. A geometry's coordinates become a Shapely object."""
    if file.path.stat().st_size > MAX_BYTES:
        raise BadFile(
            f"The file is over the limit of {MAX_BYTES // 2**20} MiB for JSON. "
            "Save it as a GeoPackage or, if it holds positions, as CSV."
        )
    _check_values(file)
    try:
        with file.text(options) as text:
            return json.load(text, object_hook=_compact)
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        raise BadFile(f"The file is not valid JSON: {error}.") from None


def _document(file: File, options: Options) -> dict[str, Any]:
    document = parse(file, options)
    if isinstance(document, list):
        return {"type": "FeatureCollection", "features": document}
    return document if isinstance(document, dict) else {}


def _check_values(file: File) -> None:
    """Refuse JSON that is mostly punctuation, of which each character takes many times its size."""
    objects = values = 0
    with file.path.open("rb") as stream:
        for chunk in iter(lambda: stream.read(2**20), b""):
            objects += chunk.count(b"{")
            values += chunk.count(b",") + chunk.count(b"[")
    most = max(ALWAYS_ALLOWED_VALUES, file.path.stat().st_size // LEAST_BYTES_FOR_A_VALUE)
    if objects > MAX_OBJECTS:
        raise BadFile(f"The JSON has more than the limit of {MAX_OBJECTS:,} objects. Split it.")
    if values > most:
        raise BadFile(f"The JSON has more than {most:,} values, which is the limit for its size.")


def _compact(node: dict[str, Any]) -> dict[str, Any]:
    """Replace a geometry's coordinates with a Shapely object.

    This is done during parsing, because Python lists take ten times the memory.
    """
    if node.get("type") in GEOMETRIES and "coordinates" in node:
        try:
            node["coordinates"] = shape(node)
        except (ArithmeticError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError):
            node["coordinates"] = None
    return node


def _members(document: dict[str, Any]) -> list[Any]:
    kind = document.get("type")
    if kind == "FeatureCollection" and isinstance(document.get("features"), list):
        return list(document["features"])
    if kind == "Feature":
        return [document]
    if kind in (*GEOMETRIES, "GeometryCollection"):
        return [{"geometry": document}]
    raise NotData("The JSON is not a GeoJSON FeatureCollection, Feature or geometry.")


def _feature(node: object) -> Feature:
    if not isinstance(node, dict):
        return Feature({}, None)
    fields = node.get("properties")
    fields = fields if isinstance(fields, dict) else {}
    return Feature(fields, _geometry(node.get("geometry")), _times_along(fields))


def _times_along(fields: dict[str, Any]) -> dict[str, list[object]]:
    """Find the times of a line's vertices, where converters of GPX and KML put them."""
    match fields:
        case (
            {"coordinateProperties": {"times": list(times)}}
            | {"coordTimes": list(times)}
            | {"times": list(times)}
        ):
            lines = (each if isinstance(each, list) else [each] for each in times)
            return {TIME: [time for line in lines for time in line]}
    return {}


def _geometry(node: object) -> BaseGeometry | None:
    match node:
        case {"coordinates": BaseGeometry() as geometry}:
            return geometry
        case {"type": "GeometryCollection", "geometries": list(members)}:
            parts = [part for member in members if (part := _geometry(member)) is not None]
            return shapely.GeometryCollection(parts) if len(parts) == len(members) else None
    return None


def _crs(member: object) -> str | None:
    match member:
        case None:
            return None
        case {"properties": {"name": str(name)}} | str(name):
            if re.search(r"CRS:?84$", name, re.IGNORECASE):
                return "OGC:CRS84"
            if code := re.search(r"(EPSG|ESRI)[:/][\d.]*?[:/]?(\d+)$", name, re.IGNORECASE):
                return f"{code[1].upper()}:{code[2]}"
        case {"type": "EPSG", "properties": {"code": int(number)}}:
            return f"EPSG:{number}"
    raise BadFile(
        f"The crs {shown(member)} is not an EPSG code, and links are never followed. "
        "Remove it from the file and give the projection with --crs."
    )
