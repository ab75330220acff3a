"""Reads files of positions as a stream of whole vessels."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from skylight_api import columns, stopping
from skylight_api.database import Connection
from skylight_api.geometry import Mask

ROWS_AT_ONCE = 250_000
# Of the rows for one position, the first is the one that counts: the oldest that has a speed.
ORDER = "sender, time, lon, lat, sog IS NULL, load, sog, cog"


def parquet(paths: Iterable[Path]) -> str:
    """SQL for the rows of those files."""
    names = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{names}], hive_partitioning = false)"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def by_vessel(db: Connection, query: str) -> Iterator[pa.Table]:
    """The query's rows in order, in tables that split no sender. It holds the connection."""
    held: list[pa.RecordBatch] = []
    for batch in db.sql(f"FROM ({query}) ORDER BY {ORDER}").to_arrow_reader(ROWS_AT_ONCE):
        stopping.check()
        senders = batch["sender"].to_numpy()
        cut = int(np.searchsorted(senders, senders[-1])) if len(senders) else 0
        if cut and sum(map(len, held)) + len(batch) >= ROWS_AT_ONCE:
            yield pa.Table.from_batches([*held, batch[:cut]])
            held, batch = [], batch[cut:]
        held.append(batch)
    if sum(map(len, held)):
        yield pa.Table.from_batches(held)


def firsts(table: pa.Table) -> Mask:
    """Mark the first copy of each position.

    Each load stores its own copy, so that removing one load does not lose the position.
    """
    return columns.changes(*columns.of(table, "sender", "time", "lon", "lat").values())


def distinct(db: Connection, query: str) -> Iterator[pa.Table]:
    return (table.filter(firsts(table)) for table in by_vessel(db, query))
