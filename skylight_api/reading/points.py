"""Reads a layer of points or of timed tracks as a table of positions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa

from skylight_api.reading import headings, vertices
from skylight_api.reading.contents import Options
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import Tally, listed
from skylight_api.reading.layers import TRACK, Layer
from skylight_api.reading.tables import BATCH_ROWS, Batch, Table

CHOOSE_VESSEL = "Name the field of ids with --column vessel=FIELD, or the vessel with --vessel ID."


def table(layer: Layer, options: Options) -> Table:
    """Return the layer's positions, or raise `NotData` with the reason why it has none."""
    fields = list(dict.fromkeys(name for e in layer.features for name in (*e.fields, *e.along)))
    if not headings.has("time", fields, options.columns):
        raise NotData(
            f"Points are positions only if they have a time. The fields are {listed(fields)}. "
            "If one is the time, give --column time=FIELD."
        )
    cells = vertices.table(layer)
    if cells is None:
        raise NotData("A line is a track only if each of its points has a time.")
    notes = []
    if not (options.vessel or _has_ids(fields, options)):
        if field := _naming_field(layer, cells):
            options = replace(options, columns=options.columns | {"vessel": field})
            ids = cells[field].unique().drop_null()[:6].to_pylist()
        elif layer.format == "KML" and "name" not in fields:
            options, ids = replace(options, vessel=layer.title), [layer.title]
        else:
            raise NotData(
                f"The points do not say whose they are. The fields are {listed(fields)}. "
                + CHOOSE_VESSEL
            )
        notes.append(
            f"There is no MMSI, so vessels are known as {listed(ids, most=5)}. Tracks of one name"
            " are one vessel, in any file. For another id, load the file with --vessel ID."
        )
    located = options.columns | {"lon": vertices.LON, "lat": vertices.LAT}
    columns = headings.identify(cells.column_names, replace(options, columns=located))
    columns = replace(columns, notes=(*columns.notes, *notes))
    if layer.format == "GPX":
        columns = replace(columns, speed_unit="ms")
    wanted = pa.table({field: cells.column(n) for field, n in columns.indexes.items()})
    layout = f"{columns.layout.name} {layer.format}"
    return Table(layer.name, layout, columns, "point", partial(_batches, wanted))


def _has_ids(fields: list[str], options: Options) -> bool:
    return "vessel" in options.columns or headings.has("mmsi", fields, options.columns)


def _naming_field(layer: Layer, cells: pa.Table) -> str | None:
    """Find the field that names the vessels. A name that hardly repeats labels a single point."""
    if layer.format in ("GPX", "KML") and TRACK in cells.column_names:
        return TRACK if cells[TRACK].null_count < len(cells) else None
    field = next((each for each in cells.column_names if each.casefold() == "name"), None)
    names = cells[field].drop_null() if field else []
    return field if field and 0 < len(cells[field].unique()) <= len(names) / 2 else None


def _batches(cells: pa.Table, unusable: Tally) -> Iterator[Batch]:
    numbered = cells.append_column("place", pa.arange(1, len(cells) + 1))
    for start in range(0, len(cells), BATCH_ROWS):
        yield Batch(numbered.slice(start, BATCH_ROWS), min(1, (start + BATCH_ROWS) / len(cells)))
