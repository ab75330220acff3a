"""Reads a layer of points or of timed tracks as a table of positions or of detections."""

from dataclasses import replace

import pyarrow as pa

from skylight_api.errors import BadFile
from skylight_api.reading import headings, imagery, tables, vertices
from skylight_api.reading.contents import Options
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import listed
from skylight_api.reading.layers import TRACK, Layer
from skylight_api.reading.tables import Table

CHOOSE_VESSEL = "Name the field of ids with --column vessel=FIELD, or the vessel with --vessel ID."


def table(layer: Layer, options: Options) -> Table:
    """Return the layer's positions, or raise `NotData` with the reason why it has none."""
    fields = layer.headings
    if headings.product(fields, options):
        return _of_detections(layer, options)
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
                f"{CHOOSE_VESSEL} For satellite detections give {imagery.SENSORS}."
            )
        notes.append(
            f"There is no MMSI, so vessels are known as {listed(ids, most=5)}. Tracks of one name"
            " are one vessel, in any file. For another id, remove this load and give --vessel ID."
        )
    columns = _identify(cells, options)
    columns = replace(columns, notes=(*columns.notes, *notes))
    if layer.format == "GPX" and cells["speed"].null_count < len(cells):
        columns = replace(columns, speed_unit="ms")
    wanted = _by_field(cells, columns)
    if _names_label_points(wanted):
        wanted = wanted.drop_columns("name")
    return tables.in_memory(layer.name, layer.format, columns, "point", wanted)


def _of_detections(layer: Layer, options: Options) -> Table:
    cells = None if any(each.along for each in layer.features) else vertices.table(layer)
    if cells is None:
        raise BadFile("Satellite detections must be points, and the layer has no readable ones.")
    columns = _identify(cells, options)
    return tables.in_memory(layer.name, layer.format, columns, "point", _by_field(cells, columns))


def _identify(cells: pa.Table, options: Options) -> headings.Columns:
    located = options.columns | {"lon": vertices.LON, "lat": vertices.LAT}
    return headings.identify(cells.column_names, replace(options, columns=located))


def _by_field(cells: pa.Table, columns: headings.Columns) -> pa.Table:
    return pa.table({field: cells.column(n) for field, n in columns.indexes.items()})


def _has_ids(fields: list[str], options: Options) -> bool:
    return "vessel" in options.columns or headings.has("mmsi", fields, options.columns)


def _names_label_points(cells: pa.Table) -> bool:
    """Whether the names are such as "Fix 1" and "Fix 2", which would read as changes of name."""
    distinct = {field: len(cells[field].unique()) for field in cells.column_names}
    vessels = max(distinct.get("mmsi", 1), distinct.get("vessel", 1))
    return distinct.get("name", 0) > max(vessels, len(cells) / 2)


def _naming_field(layer: Layer, cells: pa.Table) -> str | None:
    """Find the field that names the vessels. A name that hardly repeats labels a single point."""
    if layer.format in ("GPX", "KML") and TRACK in cells.column_names:
        return TRACK if cells[TRACK].null_count < len(cells) else None
    field = next((each for each in cells.column_names if each.casefold() == "name"), None)
    names = cells[field].drop_null() if field else []
    return field if field and 0 < len(cells[field].unique()) <= len(names) / 2 else None
