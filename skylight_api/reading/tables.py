"""The common form in which the CSV, Parquet and NMEA readers return cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.reading.findings import Tally
from skylight_api.reading.headings import SPELLINGS, Columns

BATCH_ROWS = 200_000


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
    """What `place` counts: "line" or "row"."""
    batches: Callable[[Tally], Iterator[Batch]]
    """Starts from the top at each call. It tallies the rows that cannot be split into cells."""


def show_cells(database: Connection, batch: Batch) -> None:
    """Register the batch as the view `cells`: each field as trimmed text, or null if empty."""
    texts = (
        f"""nullif(trimmed("{field}"::VARCHAR), '') AS "{field}" """
        if field in batch.cells.column_names
        else f'NULL::VARCHAR AS "{field}"'
        for field in SPELLINGS
    )
    database.register("batch", batch.cells)
    database.execute(
        f"CREATE OR REPLACE TEMP VIEW cells AS SELECT place, {','.join(texts)} FROM batch"
    )
