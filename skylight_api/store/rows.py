"""The columns of stored rows: those that a file gave, with their load and their sender."""

import pyarrow as pa

from skylight_api.reading.contents import POSITIONS

_LATER = [pa.field("tracker", pa.string()), pa.field("station", pa.string())]
SCHEMA = pa.schema(
    [
        *POSITIONS,
        *(each for each in _LATER if each.name not in POSITIONS.names),
        ("load", pa.int64()),
        ("sender", pa.int64()),
    ]
)
COLUMNS = ", ".join(SCHEMA.names)

SENDER = "coalesce(mmsi, ('0x1' || md5(tracker)[:12])::BIGINT)"
"""SQL for a row's sender: its MMSI, or 2^48 plus 48 bits of the hash of its text id.

That is above any MMSI, and still exact as a float.
"""


def stored(rows: str, present: list[str], load: str) -> str:
    """Return SQL that gives rows the stored columns. Those that are not `present` are null."""
    absent = "".join(f", NULL AS {name}" for name in SCHEMA.names[:-2] if name not in present)
    full = f"SELECT *{absent} FROM {rows}".replace("NULL AS tracker", "NULL::TEXT AS tracker")
    given = ", ".join(SCHEMA.names[:-2])
    return f"SELECT {given}, {load}::BIGINT AS load, {SENDER} AS sender FROM ({full})"
