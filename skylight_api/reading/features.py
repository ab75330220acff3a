"""Opens a file of map features with the reader for its format."""

from collections.abc import Iterator
from pathlib import Path

from skylight_api.reading import geojson, gpx, kml
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File
from skylight_api.reading.layers import Layer


def layers(file: File, kind: str, options: Options, folder: Path) -> Iterator[Layer]:
    """Yield the file's layers. `kind` is from `File.kind`, and `folder` is empty scratch space."""
    match kind:
        case "geojson":
            yield geojson.layer(file, options)
        case "kml":
            yield from kml.layers(file, options)
        case "gpx":
            yield gpx.layer(file, options)
        case _:
            from skylight_api.reading import gdal  # GDAL is slow to import, and seldom needed.

            if kind == "shapefile":
                yield gdal.shapefile(file, options, folder)
            else:
                yield from gdal.geopackage(file, options, folder)
