"""The common form in which the readers of positions return cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api.database import Connection
from skylight_api.reading.findings import Tally
from skylight_api.reading.headings import FIELDS, Columns

BATCH_ROWS = 200_000
NUMBERS = ("lat", "lon", "sog", "cog", "length_m")


@dataclass(frozen=True)
class Batch:
    cells: pa.Table
    """A column for each field that the file has, and `place`, the number of the line or row."""
    done: float


@dataclass(frozen=True)
class Table:
    name: str
    layout: str
    columns: Columns
    place: str
    """What `place` counts: "line", "row", "point" or "record"."""
    batches: Callable[[Tally], Iterator[Batch]]
    """Starts from the top at each call. It tallies the rows that cannot be split into cells."""


def in_memory(name: str, saved_as: str, columns: Columns, place: str, cells: pa.Table) -> Table:
    """Make a table of cells that have been read whole, with a column for each field."""
    numbered = cells.append_column("place", pa.arange(1, len(cells) + 1))
    batches = [
        Batch(numbered.slice(start, BATCH_ROWS), min(1, (start + BATCH_ROWS) / len(cells)))
        for start in range(0, len(cells), BATCH_ROWS)
    ]
    return Table(name, f"{columns.layout.name} {saved_as}", columns, place, lambda _: iter(batches))


def show_cells(database: Connection, batch: Batch) -> set[str]:
    """Register the batch as the view `cells`: each field as trimmed text, or null if empty.

    Return the fields that hold nothing but plain numbers. The view also has each of them as
    `FIELD_number`, which is far quicker to read.
    """
    present = [field for field in FIELDS if field in batch.cells.column_names]
    cells = {field: _trimmed(batch.cells[field]) for field in present}
    plain = {f: n for f in NUMBERS if f in cells and (n := _numbers(cells[f])) is not None}
    numbers = {f"{field}_number": column for field, column in plain.items()}
    database.register("batch", pa.table({"place": batch.cells["place"]} | cells | numbers))
    texts = (f'"{f}"::VARCHAR AS "{f}"' if f in cells else f'NULL::TEXT AS "{f}"' for f in FIELDS)
    shown = ", ".join(["place", *texts, *numbers])
    database.execute(f"CREATE OR REPLACE TEMP VIEW cells AS SELECT {shown} FROM batch")
    return set(plain)


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_string(column.type):
        return column
    trimmed = pc.utf8_trim(column, " \t\n\xa0\ufeff")
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _numbers(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    # Through text, a 32-bit 3.1 becomes 3.1 and not 3.0999999.
    if pa.types.is_floating(column.type) and column.type != pa.float64():
        return None
    try:
        column[:100].cast(pa.float64())  # Arrow is slow to fail on a whole column.
        return column.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
