"""The columns of stored rows: those that a file gave, with their load, sender and batch."""

from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from skylight_api.reading.contents import POSITIONS

SCHEMA = pa.schema([*POSITIONS, *((name, pa.int64()) for name in ("load", "sender", "batch"))])
COLUMNS = ", ".join(SCHEMA.names)
ROW_GROUP = 100_000

SENDER = "coalesce(mmsi, ('0x1' || md5(tracker)[:12])::BIGINT)"
"""SQL for a row's sender: its MMSI, or 2^48 plus 48 bits of the hash of its text id.

That is above any MMSI, and still exact as a float.
"""


def writer(path: Path) -> ParquetWriter:
    """Open a file of rows for writing. They should come in order of sender and time.

    Small pages, with an index of them, then let a query leave other vessels' rows unread.
    Coordinates hardly ever repeat, so a dictionary of them would only cost time and space. They
    hardly compress either, so they get the codec that is quickest to read.
    """
    repeating = [name for name in SCHEMA.names if name not in ("lon", "lat")]
    codecs = {name: "zstd" if name in repeating else "lz4" for name in SCHEMA.names}
    return ParquetWriter(
        path,
        SCHEMA,
        compression=codecs,
        use_dictionary=repeating,
        max_rows_per_page=2048,
        write_page_index=True,
    )
