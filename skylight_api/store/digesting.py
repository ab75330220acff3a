"""Reads a day's stored rows, and reduces them to the tables of its digest."""

from datetime import date

import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.store import scanning

VERSION = 1
"""Raise it with any change to what a digest holds."""
IDENTITY = "mmsi, name, imo, call_sign, vessel_type, length_m"


def digest(db: Connection, today: str, adjacent: str | None, day: date) -> dict[str, pa.Table]:
    """Make a day's digest from SQL for its rows, and for those of the days on either side."""
    from skylight_api.detection import days  # It imports SciPy and GDAL, which take a second.

    rows = f"FROM {today} UNION ALL FROM {adjacent}" if adjacent else f"FROM {today}"
    fixes = f"SELECT mmsi, time, lon, lat, sog, cog, load FROM ({rows}) WHERE lon IS NOT NULL"
    tables = days.digest(scanning.distinct(db, fixes), (day - rules.EPOCH).days * rules.DAY)
    tables["identities"] = db.sql(
        f"SELECT {IDENTITY}, load, max(time) AS last FROM {today} GROUP BY ALL"
    ).to_arrow_table()
    return tables
