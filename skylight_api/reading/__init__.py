"""Turns the files that people have into positions and boundaries."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skylight_api.errors import BadFile
from skylight_api.reading import archives, boundaries, delimited, geojson, nmea, parquet, positions
from skylight_api.reading.contents import Boundaries, Options, Positions, Progress
from skylight_api.reading.files import File, NotData, blaming
from skylight_api.reading.findings import Tally, nothing_usable

__all__ = ["read"]


def read(
    path: Path, options: Options, scratch: Path, progress: Progress
) -> list[Positions | Boundaries]:
    """Read the whole file, or raise `BadFile`. An archive gives a result for each data file."""
    found: list[Positions | Boundaries] = []
    skipped = Tally()
    for file in archives.unpack(File(path, path.name), options, scratch, progress):
        with blaming(file.name):
            try:
                found.extend(_contents(file, options, scratch, progress))
            except NotData as error:
                if not file.in_zip:
                    raise
                skipped.add("Files in the archive were skipped", f"{file.name}: {error}")
    tables = [each for each in found if isinstance(each, Positions)]
    layers = [each for each in found if isinstance(each, Boundaries)]
    with blaming(path.name):
        if not found:
            reasons = [example for finding in skipped.findings() for example in finding.examples]
            raise BadFile(" ".join(["The archive holds no positions or boundaries.", *reasons]))
        if not tables and not any(each.boundaries for each in layers):
            raise nothing_usable([finding for each in layers for finding in each.unusable])
        found = [*tables, *boundaries.combine(path.name, layers)]
    first, *rest = found
    return [replace(first, adjusted=first.adjusted + skipped.findings()), *rest]


def _contents(
    file: File, options: Options, scratch: Path, progress: Progress
) -> Iterator[Positions | Boundaries]:
    def advance(done: float) -> None:
        progress(f"Reading {file.name}", done)

    advance(0)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    match file.kind(options):
        case "delimited":
            yield positions.read(delimited.table(file, options), options, folder, advance)
        case "parquet":
            yield positions.read(parquet.table(file, options), options, folder, advance)
        case "nmea":
            table = nmea.table(file, options, folder, lambda done: advance(0.9 * done))
            yield positions.read(table, options, folder, lambda done: advance(0.9 + done / 10))
        case "geojson":
            yield boundaries.read(geojson.layer(file, options), options, advance)
        case "shapefile" | "geopackage" as kind:
            from skylight_api.reading import gdal  # GDAL is slow to import, and seldom needed.

            if kind == "shapefile":
                yield boundaries.read(gdal.shapefile(file, options, folder), options, advance)
            else:
                for layer in gdal.geopackage(file, options, folder):
                    yield boundaries.read(layer, options, advance)
    advance(1)
