"""Finds the column of points in a GeoParquet file, and reads it as longitudes and latitudes."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from skylight_api.errors import BadFile
from skylight_api.reading import projections
from skylight_api.reading.contents import Options
from skylight_api.reading.findings import shown

DEFAULT_CRS = "OGC:CRS84"
UNKNOWN_CRS = "srid:0"
HEADINGS = ("geometry", "geom")


@dataclass(frozen=True)
class Points:
    heading: str
    crs: str | None

    def degrees(self, column: pa.Array) -> dict[str, pa.Array]:
        """Return `lon` and `lat`, which are null where a cell is no point."""
        column = getattr(column, "storage", column)
        if pa.types.is_struct(column.type):
            x, y = (each.to_numpy(zero_copy_only=False) for each in column.flatten()[:2])
        else:
            shapes = shapely.from_wkb(column.to_numpy(zero_copy_only=False), on_invalid="ignore")
            shapes[shapely.is_empty(shapes)] = None
            x, y = shapely.get_x(shapes), shapely.get_y(shapes)
        points = np.column_stack([x, y])
        if np.isfinite(points).any():  # With no point, the projection cannot be checked.
            points = projections.points_to_degrees(self.crs, points)
        lon, lat = points.T
        return {"lon": pa.array(lon, from_pandas=True), "lat": pa.array(lat, from_pandas=True)}


def find(source: pq.ParquetFile, options: Options) -> Points | None:
    """Return the file's column of points, as WKB or as GeoArrow's x and y, if it has one."""
    schema = source.schema_arrow
    declared = _declared((source.metadata.metadata or {}).get(b"geo"), options)
    found = declared or _undeclared(source, options)
    if found is None or schema.names.count(found.heading) != 1:
        return None
    kind = schema.field(found.heading).type
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_struct(kind):
        pair = [(each.name, each.type) for each in kind][:2]
        flat = all(each.type == pa.float64() for each in kind)
        return found if flat and pair == [("x", pa.float64()), ("y", pa.float64())] else None
    return found if kind in (pa.binary(), pa.large_binary(), pa.binary_view()) else None


def _declared(metadata: bytes | None, options: Options) -> Points | None:
    if metadata is None:
        return None
    try:
        geo = json.loads(metadata)
        heading = geo["primary_column"]
        crs = geo["columns"][heading].get("crs", DEFAULT_CRS)  # Null says that it is unknown.
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadFile(f"The GeoParquet metadata is damaged: {shown(metadata)}.") from None
    if crs is None:
        return Points(heading, options.crs)
    return Points(heading, crs if isinstance(crs, str) else json.dumps(crs))


def _undeclared(source: pq.ParquetFile, options: Options) -> Points | None:
    """Find a column of Parquet's own geometry type, or else one with the usual heading."""
    assumed = options.crs or DEFAULT_CRS
    for column in map(source.schema.column, range(len(source.schema))):
        about = json.loads(column.logical_type.to_json())
        if about["Type"] in ("Geometry", "Geography"):
            crs = str(about.get("crs") or UNKNOWN_CRS)
            return Points(
                column.path, assumed if crs == UNKNOWN_CRS else crs.replace("srid:", "EPSG:")
            )
    heading = next((each for each in source.schema_arrow.names if each.lower() in HEADINGS), None)
    return Points(heading, assumed) if heading else None
