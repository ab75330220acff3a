"""Reads files of positions as a stream of whole vessels."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, stopping
from skylight_api.database import Connection
from skylight_api.geometry import Mask

ROWS_AT_ONCE = 250_000


def parquet(paths: Iterable[Path]) -> str:
    """SQL for the rows of those files."""
    names = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{names}], hive_partitioning = false)"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def by_vessel(db: Connection, query: str) -> Iterator[pa.Table]:
    """The query's rows in order, in tables that split no sender. It holds the connection."""
    held: list[pa.RecordBatch] = []
    for batch in db.sql(f"FROM ({query}) ORDER BY sender, time").to_arrow_reader(ROWS_AT_ONCE):
        stopping.check()
        senders = batch["sender"].to_numpy()
        cut = int(np.searchsorted(senders, senders[-1])) if len(senders) else 0
        if cut and sum(map(len, held)) + len(batch) >= ROWS_AT_ONCE:
            yield _with_ties_sorted(pa.Table.from_batches([*held, batch[:cut]]))
            held, batch = [], batch[cut:]
        held.append(batch)
    if sum(map(len, held)):
        yield _with_ties_sorted(pa.Table.from_batches(held))


def _with_ties_sorted(table: pa.Table) -> pa.Table:
    """Order the rows that have one sender and time. Few do, so this is cheaper than a wider sort.

    Of the rows for one position, the first is the one that counts: the oldest that has a speed.
    """
    table = table.combine_chunks()
    opens = columns.changes(*columns.of(table, "sender", "time").values())
    tied = np.flatnonzero(~(opens & np.roll(opens, -1)))
    if not len(tied):
        return table
    keys = {"tie": np.cumsum(opens[tied])}
    keys |= {name: table[name].take(tied) for name in ("lon", "lat")}
    keys |= {"no_speed": table["sog"].take(tied).is_null()}
    keys |= {name: table[name].take(tied) for name in ("load", "sog", "cog")}
    order = np.arange(len(table))
    order[tied] = tied[pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])]
    return table.take(order)


def firsts(table: pa.Table) -> Mask:
    """Mark the first copy of each position.

    Each load stores its own copy, so that removing one load does not lose the position.
    """
    return columns.changes(*columns.of(table, "sender", "time", "lon", "lat").values())


def distinct(db: Connection, query: str) -> Iterator[pa.Table]:
    for table in by_vessel(db, query):
        first = firsts(table)
        yield table if first.all() else table.filter(first)
