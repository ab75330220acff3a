"""Turns the files that people have into positions, satellite detections and boundaries."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from skylight_api.errors import BadFile
from skylight_api.geometry import polygons_in
from skylight_api.reading import (
    archives,
    boundaries,
    delimited,
    detections,
    features,
    headings,
    imagery,
    nmea,
    parquet,
    points,
    positions,
    responses,
)
from skylight_api.reading.contents import Boundaries, Detections, Options, Positions, Progress
from skylight_api.reading.files import File, NotData, blaming
from skylight_api.reading.findings import Tally, nothing_usable
from skylight_api.reading.layers import Layer
from skylight_api.reading.tables import Table

__all__ = ["read"]

Found = Positions | Detections | Boundaries


def read(path: Path, options: Options, scratch: Path, progress: Progress) -> list[Found]:
    """Read the whole file, or raise `BadFile`. An archive gives a result for each data file."""
    found: list[Found] = []
    skipped = Tally()
    for file in archives.unpack(File(path, path.name), options, scratch, progress):
        with blaming(file.name):
            try:
                found.extend(_contents(file, options, scratch, progress))
            except NotData as error:
                if not file.in_zip:
                    raise
                what = "Sheets" if file.is_sheet else "Files in the archive"
                skipped.add(f"{what} were skipped", f"{file.name}: {error}")
            except BadFile as error:
                if not (file.is_sheet and file.in_zip):
                    raise
                raise BadFile(f"{error} To load one sheet alone, give --layer SHEET.") from None
        progress(f"Reading {file.name}", 1)
    tables = [each for each in found if not isinstance(each, Boundaries)]
    layers = [each for each in found if isinstance(each, Boundaries)]
    with blaming(path.name):
        if not found:
            reasons = [example for finding in skipped.findings() for example in finding.examples]
            raise BadFile(" ".join(["The file holds no positions or boundaries.", *reasons]))
        if not tables and not any(each.boundaries for each in layers):
            refusal = nothing_usable([finding for each in layers for finding in each.unusable])
            raise BadFile(" ".join([str(refusal), *layers[0].notes]))
        found = [*tables, *boundaries.combine(path.name, layers)]
    first, *rest = found
    return [replace(first, adjusted=first.adjusted + skipped.findings()), *rest]


def _contents(file: File, options: Options, scratch: Path, progress: Progress) -> Iterator[Found]:
    def advance(done: float) -> None:
        progress(f"Reading {file.name}", done)

    advance(0)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    match file.kind(options):
        case "delimited":
            yield _of_table(delimited.table(file, options), options, folder, advance)
        case "parquet":
            yield _of_table(parquet.table(file, options), options, folder, advance)
        case "json" | "xml" as kind:
            reader = responses.of_json if kind == "json" else responses.of_xml
            yield _of_table(reader(file, options), options, folder, advance)
        case "nmea":
            table = nmea.table(file, options, folder, lambda done: advance(0.9 * done))
            yield _of_table(table, options, folder, lambda done: advance(0.9 + done / 10))
        case kind:
            for layer in features.layers(file, kind, options, folder):
                yield _of_layer(layer, options, Path(tempfile.mkdtemp(dir=scratch)), advance)


def _of_layer(
    layer: Layer, options: Options, folder: Path, advance: Callable[[float], None]
) -> Found:
    """Read a layer as a table, or else as boundaries, which counts its points as left out."""
    if any(polygons_in(each.geometry) for each in layer.features if each.geometry is not None):
        _refuse_detections(layer, options)
        return boundaries.read(layer, options, advance)
    try:
        table = points.table(layer, options)
    except NotData as reason:
        found = boundaries.read(layer, options, advance)
        # A provider's sites that have no outline are no mistake of the user's.
        return found if found.credit or not found.rows else replace(found, notes=[str(reason)])
    return _of_table(table, options, folder, advance)


def _of_table(
    table: Table, options: Options, folder: Path, advance: Callable[[float], None]
) -> Positions | Detections:
    if table.columns.product:
        return detections.read(table, options, folder, advance)
    if options.sensor not in (None, "ais"):  # NMEA has no headings to tell it by.
        raise BadFile(imagery.IS_AIS)
    return positions.read(table, options, folder, advance)


def _refuse_detections(layer: Layer, options: Options) -> None:
    """Refuse polygons that outline detections or images, unless they are asked for as areas."""
    suggested = options.sensor not in (None, "ais") or headings.suggest_detections(layer.headings)
    if suggested and not options.region_type:
        raise BadFile(
            "The layer has polygons, and seems to be of satellite detections. Export each"
            " detection as a point or, to load the polygons as areas, give --region-type area."
        )
