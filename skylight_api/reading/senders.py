"""Makes the rows about a sender that depend on the whole table, once all of it has been read."""

from datetime import datetime

import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.reading.contents import POSITIONS, VesselType

_SAME = "ON a.mmsi IS NOT DISTINCT FROM b.mmsi AND a.tracker IS NOT DISTINCT FROM b.tracker"
_TABLES = """
    CREATE TEMP TABLE heard (mmsi INT, tracker TEXT, time TIMESTAMP, placed BOOL, typed BOOL);
    CREATE TEMP TABLE marks (mmsi INT, tracker TEXT, time TIMESTAMP, station TEXT, declared BOOL);
"""
_HEARD = """
    INSERT INTO heard SELECT mmsi, tracker, coalesce(min(time) FILTER (lon IS NOT NULL), min(time)),
        count(lon) > 0, count(vessel_type) > 0
    FROM added GROUP BY mmsi, tracker, time::DATE
"""
_MARKS = """
    INSERT INTO marks SELECT mmsi, tracker, min(time), station, declared
    FROM added GROUP BY mmsi, tracker, time::DATE, station, declared
"""
# Receivers garble a message's type now and then, and that must not strike out a vessel.
_STATIONS = f"""
    SELECT DISTINCT mmsi, tracker, time, station FROM marks WHERE declared
    UNION SELECT a.mmsi, a.tracker, a.time, a.station
    FROM marks a ANTI JOIN (FROM heard WHERE placed) b {_SAME}
"""
_UNTYPED = f"""
    SELECT a.mmsi, a.tracker, min(a.time) AS time, $type AS vessel_type
    FROM (FROM heard WHERE placed) a ANTI JOIN (FROM heard WHERE typed) b {_SAME}
    GROUP BY a.mmsi, a.tracker, a.time::DATE
"""
_DATED = f"""
    SELECT a.* REPLACE (coalesce(b.time, $otherwise::TIMESTAMP) AS time)
    FROM added a
    LEFT JOIN (SELECT mmsi, tracker, min(time) AS time FROM heard GROUP BY ALL) b {_SAME}
"""


class Senders:
    """Remembers on which days each sender was heard, and what it was shown to be."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        connection.execute(_TABLES)

    def add_vessels(self, rows: pa.Table) -> None:
        self._connection.register("added", rows)
        self._connection.execute(_HEARD)

    def add_stations(self, rows: pa.Table) -> None:
        """Take stations' rows. `declared` says that one's type shows it, not only its message."""
        self._connection.register("added", rows)
        self._connection.execute(_MARKS)

    def stations(self) -> pa.Table:
        """Return about one row for each station and day."""
        return _filled(self._connection.sql(_STATIONS).to_arrow_table())

    def typed_as(self, kind: VesselType) -> pa.Table:
        """Return a row of details for each day of each vessel that declares no type.

        As rows of their own, they also take effect where the positions were loaded before.
        """
        return _filled(self._connection.sql(_UNTYPED, params={"type": kind}).to_arrow_table())

    def dated(self, details: pa.Table, otherwise: datetime | None) -> pa.Table:
        """Give rows that have no time that of their sender's first row, or else `otherwise`."""
        self._connection.register("added", details)
        return self._connection.sql(_DATED, params={"otherwise": otherwise}).to_arrow_table()


def _filled(rows: pa.Table) -> pa.Table:
    nothing = dict.fromkeys(POSITIONS.names, pa.nulls(len(rows)))
    return pa.table(nothing | {name: rows[name] for name in rows.column_names}).cast(POSITIONS)
