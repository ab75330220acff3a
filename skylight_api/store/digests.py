"""Makes a day's digest: the small tables that vessels, events and coverage are built from.

Beside the tables of `detection.days`, a digest has three about senders:

- `identities`: each set of details that a sender gave in a load, with its `first` and `last` time,
  and the `track` of the positions that it came with, if any.
- `marks`: the fixes that are suspect, or are not in their sender's first track.
- `contexts`: for each sender with fixes, the `first_slot` and `last_slot` of the time whose fixes
  its part of the digest rests on.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.identities import stations, tracks
from skylight_api.identities.details import FIELDS, Claim
from skylight_api.store import scanning

FIX = "sender, time, lon, lat, sog, cog, load"
MARKED = ("sender", "time", "lon", "lat", "track", "suspect")
SAME_FIX = "m.sender = p.sender AND m.time = epoch_us(p.time) AND m.lon = p.lon AND m.lat = p.lat"
TRACK = f"coalesce(m.track, p.sender * {tracks.PER_SENDER})"
"""SQL for the track of a stored row `p`, which is joined on `SAME_FIX` to its mark `m`, if any."""

SLOT = rules.CONTEXT // rules.CONTEXT_FIXES
"""The context is the slots nearest to the day in which a sender was heard, `CONTEXT_FIXES` of them.

That takes in all of `rules.CONTEXT`, and that many fixes, without sorting the adjacent days.
"""

SLOT_OF_FIX = f"epoch_us(time) // {SLOT}"
NO_LIMIT = 2**62
IN_CONTEXT = f"lon IS NOT NULL AND {SLOT_OF_FIX} BETWEEN first_slot AND last_slot"
"""SQL for whether a stored row, joined to its sender's row of `contexts`, is a fix in it."""
CONTEXTS = f"""
SELECT sender, if(whole, {-NO_LIMIT}, first_slot) AS first_slot,
    if(whole, {NO_LIMIT}, last_slot) AS last_slot
FROM day_contexts LEFT JOIN (SELECT sender, true AS whole FROM tangled) USING (sender)
"""

DETAILS = """
SELECT p.sender, mmsi, tracker, station, load, name, imo, call_sign, vessel_type AS type, length_m,
    CASE WHEN p.lon IS NOT NULL THEN {track} END AS track,
    epoch_us(min(p.time)) AS first, epoch_us(max(p.time)) AS last
FROM {rows} GROUP BY ALL
"""
SENDERS = f"""
CREATE OR REPLACE TEMP TABLE day_senders AS
SELECT sender, {stations.IS_STATION} AS station, changing FROM (
    SELECT sender, max(mmsi) AS mmsi, max(station) AS station, false AS still,
        list_distinct(list(name)) AS names,
        max(imo) AS imo, max(call_sign) AS call_sign, max(type) AS type,
        coalesce(min(name) <> max(name) OR min(imo) <> max(imo), false) AS changing
    FROM day_details GROUP BY sender HAVING count(track) > 0
)
"""
CLAIMS = f"""
SELECT sender, {", ".join(FIELDS)}, min(first) AS first, max(last) AS last
FROM day_details SEMI JOIN tangled USING (sender) GROUP BY ALL
"""

Tables = dict[str, pa.Table]
"""A digest's tables, by name."""


@dataclass(frozen=True)
class DayRows:
    """SQL for the stored rows that a digest may rest on. Each can follow a FROM."""

    day: date
    today: str
    before: str | None
    """The day before, if it has rows."""
    after: str | None
    """The day after, if it has rows."""

    @property
    def midnight(self) -> int:
        return (self.day - rules.EPOCH).days * rules.DAY

    def only(self, senders: str) -> "DayRows":
        """Narrow the rows to those of the senders in a table."""
        form = f"(FROM {{}} SEMI JOIN {senders} USING (sender))".format
        before, after = (rows and form(rows) for rows in (self.before, self.after))
        return DayRows(self.day, form(self.today), before, after)


def make(db: Connection, rows: DayRows) -> Tables:
    """Return the digest's tables. They must not depend on the order of the rows."""
    from skylight_api.detection import days, meetings

    tables = of_senders(db, rows)
    pairs = meetings.close_pairs(columns.of(tables["samples"]))
    return tables | days.of_pairs(pairs, rows.midnight)


def of_senders(db: Connection, rows: DayRows) -> Tables:
    """Return the tables in which each row rests on only one sender's rows."""
    from skylight_api.detection import days  # It imports SciPy and GDAL, which take a second.

    plain = DETAILS.format(rows=f"{rows.today} p", track=f"sender * {tracks.PER_SENDER}")
    db.execute(f"CREATE OR REPLACE TEMP TABLE day_details AS {plain}")
    db.execute(SENDERS)
    reader = _Reader(db, rows)
    tables = days.of_tracks(_gathered(reader.batches()), rows.midnight)
    marks = columns.join(reader.marks)
    tables["marks"] = pa.table(columns.take(marks, days.on_day(marks["time"], rows.midnight)))
    tables["identities"] = reader.details(tables["marks"])
    tables["contexts"] = db.sql(CONTEXTS).to_arrow_table()
    return tables


@dataclass
class _Reader:
    """Reads a day's fixes in tracks. Only senders that jump or change their name take long."""

    db: Connection
    rows: DayRows
    marks: list[Columns] = field(default_factory=list)
    tangled: list[int] = field(default_factory=list)

    def batches(self) -> Iterator[Columns]:
        """Yield the fixes that are not suspect, in whole tracks, and collect the marks."""
        senders = columns.of(self.db.table("day_senders").to_arrow_table())
        no_vessels = senders["sender"][senders["station"]]
        for fixes in self._tracks(senders["sender"][senders["changing"] & ~senders["station"]]):
            marked = fixes["suspect"] | (fixes["track"] % tracks.PER_SENDER > 0)
            self.marks.append({name: fixes[name][marked] for name in MARKED})
            sound = columns.without(fixes, fixes["suspect"])
            yield sound | {"station": np.isin(sound["sender"], no_vessels)}

    def details(self, marks: pa.Table) -> pa.Table:
        """Return the day's details, without those of stray fixes, which may be another boat's."""
        if not self.tangled:
            return self.db.table("day_details").to_arrow_table()
        self.db.register("marks", marks)
        rows = f"(FROM {self.rows.today} SEMI JOIN tangled USING (sender))"
        blank = ", ".join(
            f"if(m.suspect, NULL, {name}) AS {name}"
            for name in ("name", "imo", "call_sign", "vessel_type", "length_m")
        )
        joined = f"""(
            SELECT p.* REPLACE ({blank}), {TRACK} AS own
            FROM {rows} p LEFT JOIN marks m ON {SAME_FIX}
        ) p"""
        return self.db.sql(f"""
            FROM day_details ANTI JOIN tangled USING (sender)
            UNION ALL {DETAILS.format(rows=joined, track="own")}
        """).to_arrow_table()

    def _tracks(self, changing: np.ndarray) -> Iterator[Columns]:
        query = self._with_context()
        empty = True
        for table in scanning.distinct(self.db, query):
            empty = False
            fixes, jumping = tracks.plain(columns.of(table))
            odd = np.isin(fixes["sender"], np.union1d(jumping, changing))
            self.tangled += np.unique(fixes["sender"][odd]).tolist()
            yield columns.without(fixes, odd)
        if empty:  # The day has only details, and its tables still need their columns.
            yield tracks.plain(columns.of(self.db.sql(query).to_arrow_table()))[0]
        self.db.register("tangled", pa.table({"sender": pa.array(self.tangled, pa.int64())}))
        if self.tangled:
            yield from self._untangled()

    def _untangled(self) -> Iterator[Columns]:
        """Read the tangled senders again, with names, and with both adjacent days whole.

        In the usual context, a boat that is heard often would drown out one that is not.
        """
        claims: defaultdict[int, list[Claim]] = defaultdict(list)
        for claim in self.db.sql(CLAIMS).to_arrow_table().to_pylist():
            claims[claim["sender"]].append(claim)
        days = filter(None, (self.rows.before, self.rows.today, self.rows.after))
        stored = " UNION ALL ".join(f"SELECT {FIX}, name FROM {rows}" for rows in days)
        query = f"FROM ({stored}) SEMI JOIN tangled USING (sender) WHERE lon IS NOT NULL"
        for table in scanning.by_vessel(self.db, query):
            copies, opens = columns.of(table), scanning.firsts(table)
            # Only one load's copy of a fix may have the name.
            copies["name"] = table["name"].fill_null("").to_numpy()
            fixes = columns.reduce(copies, opens, {"name": np.maximum})
            fixes["name"][fixes["name"] == ""] = None
            marked = tracks.untangled(fixes, claims)
            del marked["name"]
            yield marked

    def _with_context(self) -> str:
        """Return SQL for the day's fixes, with their senders' context from the adjacent days."""
        self.db.execute(f"""
            CREATE OR REPLACE TEMP TABLE day_contexts AS
            SELECT sender, coalesce(b.slot, {-NO_LIMIT}) AS first_slot,
                coalesce(a.slot, {NO_LIMIT}) AS last_slot
            FROM day_senders
            LEFT JOIN ({_furthest_slots(self.rows.before, "max")}) b USING (sender)
            LEFT JOIN ({_furthest_slots(self.rows.after, "min")}) a USING (sender)
        """)
        parts = [f"SELECT {FIX} FROM {self.rows.today} WHERE lon IS NOT NULL"]
        parts += [
            f"SELECT {FIX} FROM {rows} JOIN day_contexts USING (sender) WHERE {IN_CONTEXT}"
            for rows in filter(None, (self.rows.before, self.rows.after))
        ]
        return " UNION ALL ".join(parts)


def _furthest_slots(rows: str | None, nearest: str) -> str:
    """Return SQL for the `slot` at which each sender's context ends in an adjacent day's rows.

    `nearest` is "min" or "max". The slot is null for a sender that was heard in too few.
    """
    if not rows:
        return "SELECT NULL::BIGINT AS sender, NULL::BIGINT AS slot"
    return f"""
        SELECT sender, {nearest}(slot, {rules.CONTEXT_FIXES})[{rules.CONTEXT_FIXES}] AS slot
        FROM (SELECT DISTINCT sender, {SLOT_OF_FIX} AS slot FROM {rows} WHERE lon IS NOT NULL)
        GROUP BY sender
    """


def _gathered(batches: Iterator[Columns]) -> Iterator[Columns]:
    """Join each small batch to the next, since detection has a fixed cost for every batch."""
    held = next(batches)
    for batch in batches:
        if len(held["time"]) + len(batch["time"]) <= scanning.ROWS_AT_ONCE:
            held = columns.join([held, batch])
        else:
            yield held
            held = batch
    yield held
