"""Reads the JSON and XML that AIS services answer with: an object or element for each position."""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from skylight_api.errors import BadFile
from skylight_api.reading import attributes, geojson, headings, markup, tables
from skylight_api.reading.contents import Options
from skylight_api.reading.delimited import MAX_COLUMNS
from skylight_api.reading.files import XML_RECORDS, File
from skylight_api.reading.layers import check_size
from skylight_api.reading.tables import Table

Record = Mapping[str, object]


def of_json(file: File, options: Options) -> Table:
    """Read the list of objects. Services put a header beside it, or an object around it."""
    document = geojson.parse(file, options)
    inner = document.values() if isinstance(document, dict) else document
    members = [document, *inner] if isinstance(inner, Iterable) else []
    lists = [each for each in members if isinstance(each, list) and _are_records(each)]
    if len(lists) != 1:
        raise BadFile("The JSON is neither GeoJSON nor one list of positions. Save it as CSV.")
    return _table(file, "JSON", lists[0], options)


def of_xml(file: File, options: Options) -> Table:
    """Read the attributes of each element that stands for a position."""
    elements = markup.records(file, options, XML_RECORDS)
    return _table(file, "XML", [each.attrib for each in elements], options)


def _are_records(members: list[object]) -> bool:
    return bool(members) and all(isinstance(each, dict) for each in members)


def _table(file: File, saved_as: str, records: list[Record], options: Options) -> Table:
    names = list(dict.fromkeys(name for each in records for name in each))
    if len(names) > MAX_COLUMNS:
        raise BadFile(f"The positions have more than the limit of {MAX_COLUMNS} fields.")
    columns = headings.identify(names, options)
    check_size(0, cells=len(records) * len(columns.indexes))
    cells = {
        field: pa.array((attributes.as_text(each.get(names[n])) for each in records), pa.string())
        for field, n in columns.indexes.items()
    }
    return tables.in_memory(file.name, saved_as, columns, "record", pa.table(cells))
