"""Reads the cells of a Parquet file, whatever their types."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skylight_api.errors import BadFile
from skylight_api.reading import archives, geoparquet, headings
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File
from skylight_api.reading.findings import shown
from skylight_api.reading.tables import BATCH_ROWS, Batch, Table

MAX_ROWS = 500_000_000
ALWAYS_ALLOWED_ROWS = 2_000_000
"""Beyond these, a file needs a byte for each row. Real positions take eight or more."""
MAX_CELL_BYTES = 4096
BATCH_BYTES = 32 * 2**20
ROWS_TO_MEASURE = 64
POINTS = "points"
COORDINATES = ("(longitude of the point)", "(latitude of the point)")


def table(file: File, options: Options) -> Table:
    with _opened(file) as source:
        names, rows = source.schema_arrow.names, source.metadata.num_rows
        if rows > MAX_ROWS:
            raise BadFile(f"The file has more than the limit of {MAX_ROWS:,} rows. Split it.")
        # Columns of longitude and latitude are read in place of points, but x and y may be metres.
        in_degrees = all(
            headings.has(field, [n for n in names if n.lower() not in ("x", "y")], options.columns)
            for field in ("lon", "lat")
        )
        points = None if in_degrees else geoparquet.find(source, options)
        located = dict(zip(("lon", "lat"), COORDINATES, strict=True)) if points else {}
        columns = headings.identify(
            [*names, *located.values()], replace(options, columns=options.columns | located)
        )
        wanted = {f: names[index] for f, index in columns.indexes.items() if f not in located}
        for field in wanted:
            _check_type(field, source.schema_arrow.field(columns.indexes[field]))
        if points:
            wanted[POINTS] = points.heading
        _check_expansion(file, source, set(wanted.values()))
        as_dictionaries = _text_columns(source, set(wanted.values()))
    batches = partial(_batches, file, wanted, as_dictionaries, points)
    layout = f"{columns.layout.name} {'GeoParquet' if points else 'Parquet'}"
    return Table(file.name, layout, columns, "row", lambda _: batches())


@contextlib.contextmanager
def _opened(file: File, as_dictionaries: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
    try:
        with file.path.open("rb") as stream:
            yield pq.ParquetFile(
                stream, pre_buffer=False, buffer_size=2**20, read_dictionary=as_dictionaries or None
            )
    except (pa.ArrowException, OSError) as error:
        raise BadFile(f"The Parquet file is damaged or incomplete: {error}") from None


def _check_type(field: str, column: pa.Field) -> None:
    kind = getattr(column.type, "storage_type", column.type)
    if pa.types.is_nested(kind):
        raise BadFile(
            f"The column {shown(column.name)} holds lists or records. "
            f"Name another with --column {field}=HEADING."
        )


def _chunks(source: pq.ParquetFile, wanted: set[str]) -> Iterator[pq.ColumnChunkMetaData]:
    paths = (source.schema.column(n).path for n in range(len(source.schema)))
    indexes = [n for n, path in enumerate(paths) if wanted & {path, path.rpartition(".")[0]}]
    for number in range(source.num_row_groups):
        yield from map(source.metadata.row_group(number).column, indexes)


def _check_expansion(file: File, source: pq.ParquetFile, wanted: set[str]) -> None:
    rows = sum(source.metadata.row_group(n).num_rows for n in range(source.num_row_groups))
    most_rows = max(ALWAYS_ALLOWED_ROWS, file.path.stat().st_size)
    if rows > most_rows:
        raise BadFile(
            f"The file has more than {most_rows:,} rows, which is the limit for one of its size."
        )
    most = archives.most_expanded(file)
    if sum(chunk.total_uncompressed_size for chunk in _chunks(source, wanted)) > most:
        raise BadFile(
            f"The file unpacks to more than {most / 2**20:,.0f} MiB, "
            "which is the limit for one of its size."
        )


def _text_columns(source: pq.ParquetFile, wanted: set[str]) -> list[str]:
    """Find the columns to read as dictionaries, so that a value is measured before it is repeated.

    Arrow cannot read the delta encodings so. With DELTA_BYTE_ARRAY a value can repeat the one
    before it at no cost, so such a column is measured here, a few rows at a time.
    """
    for column in map(source.schema.column, range(len(source.schema))):
        if column.path in wanted and column.physical_type == "FIXED_LEN_BYTE_ARRAY":
            _check_length(column.path, column.length)
    encodings: defaultdict[str, set[str]] = defaultdict(set)
    for chunk in _chunks(source, wanted):
        if chunk.physical_type == "BYTE_ARRAY":
            encodings[chunk.path_in_schema].update(chunk.encodings)
    for heading in (name for name, used in encodings.items() if "DELTA_BYTE_ARRAY" in used):
        for rows in source.iter_batches(ROWS_TO_MEASURE, columns=[heading], use_threads=False):
            if rows.nbytes > MAX_CELL_BYTES:
                _check_length(heading, _longest(rows[heading]))
    deltas = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
    return [name for name, used in encodings.items() if used.isdisjoint(deltas)]


def _longest(column: pa.Array) -> int:
    """The bytes in its longest cell of text. A column of numbers or times has none."""
    values = column.dictionary if pa.types.is_dictionary(column.type) else column
    try:
        return int(pc.max(pc.binary_length(values.cast(pa.large_binary()))).as_py() or 0)
    except pa.ArrowNotImplementedError:
        return 0


def _check_length(heading: str, length: int) -> int:
    if length > MAX_CELL_BYTES:
        raise BadFile(
            f"The column {shown(heading)} has a cell of {length:,} bytes, "
            f"and the limit is {MAX_CELL_BYTES:,}."
        )
    return length


def _batches(
    file: File, wanted: dict[str, str], as_dictionaries: list[str], points: geoparquet.Points | None
) -> Iterator[Batch]:
    with _opened(file, as_dictionaries) as source:
        done = 0
        for batch in source.iter_batches(BATCH_ROWS, columns=list(set(wanted.values()))):
            row_bytes = sum(_check_length(name, _longest(batch[name])) for name in wanted.values())
            step = BATCH_BYTES // max(row_bytes, 1)
            for rows in (batch.slice(start, step) for start in range(0, len(batch), step)):
                cells = {field: _plain(field, name, rows[name]) for field, name in wanted.items()}
                if points:
                    cells |= points.degrees(cells.pop(POINTS))
                places = np.arange(done, done + len(rows)) + 1
                done += len(rows)
                yield Batch(pa.table({"place": places} | cells), done / source.metadata.num_rows)


def _plain(field: str, heading: str, column: pa.Array) -> pa.Array:
    """Cast a column to a type that DuckDB converts to text without loss."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    column.validate(full=True)
    kind = column.type
    if field == POINTS:
        return column
    if field in ("mmsi", "vessel", "time") and kind in (pa.float16(), pa.float32()):
        raise BadFile(
            f"The column {shown(heading)} is of type {kind}, which has rounded away the last "
            f"digits of every {field}. Export it again as integers or text."
        )
    if pa.types.is_timestamp(kind):
        # Arrow holds zoned times in UTC.
        text = column.cast(pa.timestamp(kind.unit)).cast(pa.string())
        return pc.binary_join_element_wise(text, "Z", "") if kind.tz else text
    return column if pa.types.is_floating(kind) else column.cast(pa.string())
