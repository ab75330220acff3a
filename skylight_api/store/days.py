"""Writes an owner's file of positions for one UTC day."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from skylight_api import columns
from skylight_api.database import Connection
from skylight_api.detection.rules import CONTEXT_FIXES
from skylight_api.geometry import Mask
from skylight_api.reading.contents import POSITIONS
from skylight_api.store import scanning

SCHEMA = POSITIONS.append(pa.field("load", pa.int64())).append(pa.field("edge", pa.bool_()))
STORED = ", ".join(SCHEMA.names[:-1])
ROW_GROUP = 100_000


def write(db: Connection, query: str, path: Path, without: Collection[int] = ()) -> Counter[int]:
    """Write a day's file, and count each load's positions that no older load has.

    The loads in `without` are left out.
    """
    added: Counter[int] = Counter()
    with ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        for table in scanning.by_vessel(db, f"SELECT {STORED} FROM ({query})"):
            loads = table["load"].to_numpy()
            keys, counts = np.unique(loads[scanning.firsts(table)], return_counts=True)
            added.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
            kept = table.filter(np.isin(loads, list(without), invert=True))
            marked = kept.append_column("edge", pa.array(_edges(kept)))
            writer.write_table(marked.cast(SCHEMA), ROW_GROUP)
    return added


def _edges(table: pa.Table) -> Mask:
    """Each vessel's first and last few positions, which detection reads for the adjacent days."""
    first = scanning.firsts(table)
    rank = np.cumsum(first)
    opening, closing = columns.runs(columns.changes(table["mmsi"].to_numpy()))
    sizes = closing - opening + 1
    inward = np.minimum(
        rank - np.repeat(rank[opening], sizes), np.repeat(rank[closing], sizes) - rank
    )
    return np.asarray(first & (inward < CONTEXT_FIXES))
