"""Makes a day's digest: the small tables that vessels, events and coverage are built from."""

from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.store import scanning

IDENTITY = "mmsi, name, imo, call_sign, vessel_type, length_m"
FIX = "mmsi, time, lon, lat, sog, cog, load"


@dataclass(frozen=True)
class DayRows:
    """SQL for the stored rows that a digest may rest on. Each can follow a FROM."""

    day: date
    today: str
    before: str | None
    """The day before, if it has rows."""
    after: str | None
    """The day after, if it has rows."""


def make(db: Connection, rows: DayRows) -> dict[str, pa.Table]:
    """Return the digest's tables by name. They must not depend on the order of the rows."""
    from skylight_api.detection import days  # It imports SciPy and GDAL, which take a second.

    usable = "mmsi IS NOT NULL AND lon IS NOT NULL"
    fixes = f"SELECT {FIX} FROM {rows.today} WHERE {usable}"
    for adjacent, order in ((rows.before, "DESC"), (rows.after, "ASC")):
        if adjacent:
            rank = f"dense_rank() OVER (PARTITION BY mmsi ORDER BY (time, lon, lat) {order})"
            nearest = f"WHERE {usable} QUALIFY {rank} <= {rules.CONTEXT_FIXES}"
            fixes += f" UNION ALL SELECT {FIX} FROM {adjacent} {nearest}"
    midnight = (rows.day - rules.EPOCH).days * rules.DAY
    tables = days.digest(scanning.distinct(db, fixes), midnight)
    tables["identities"] = db.sql(
        f"SELECT {IDENTITY}, load, max(time) AS last FROM {rows.today} GROUP BY ALL"
    ).to_arrow_table()
    return tables
