"""Answers from the local store."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, database, stopping
from skylight_api.database import Connection
from skylight_api.detection.rules import RULES
from skylight_api.errors import Unanswerable
from skylight_api.geometry import Area, Mask
from skylight_api.regions import Region
from skylight_api.source import BOUNDS, CHOSEN, EVENTS, FIXES, IDENTITIES, Basis, Selection, Vessels
from skylight_api.store import coverage, outlines, overview, scanning
from skylight_api.store.snapshots import Snapshot

ENDS = ("start", "lon", "lat", "end", "end_lon", "end_lat")
VESSELS_AT_ONCE = 2000


@dataclass
class LocalSource:
    snapshot: Snapshot
    kind: Literal["local"] = "local"
    _identities: dict[Vessels, pa.Table] = field(default_factory=dict)
    """Cached, because a query asks for the same identities several times."""
    _held: overview.Overview | None = None
    """The overview, held for the whole query in case the cache evicts it."""

    @property
    def version(self) -> str:
        return self.snapshot.version

    def regions(self) -> list[Region]:
        partitions = self.snapshot.manifests.items()
        return [region for each in partitions for region in outlines.current(*each).values()]

    def identities(self, vessels: Vessels) -> pa.Table:
        if not self.snapshot.days:
            return IDENTITIES.empty_table()
        if vessels not in self._identities:
            self._identities[vessels] = self._identify(vessels)
        return self._identities[vessels]

    def events(self, selection: Selection) -> pa.Table:
        if missing := selection.event_types - RULES.keys():
            raise Unanswerable(
                f"The local store detects {', '.join(RULES)}. Only a linked Skylight account has"
                f" {', '.join(sorted(missing))}."
            )
        if not self.snapshot.days:
            return EVENTS.empty_table()
        events = self._events_of(selection)
        start, end = events["start"].to_numpy(), events["end"].to_numpy()
        partly = (start < np.datetime64(selection.start)) | (end > np.datetime64(selection.end))
        if selection.area:
            inside, outside = self._locate(events, selection, selection.area)
            events, partly = events.filter(inside), (partly | outside)[inside]
        marked = events.append_column("partly_outside", pa.array(partly, pa.bool_()))
        marked = marked.append_column("ongoing", pa.repeat(False, len(marked)))
        return marked.select(EVENTS.names).cast(EVENTS)

    def tracks(self, selection: Selection, *, whole: bool) -> Iterator[pa.Table]:
        first, last = selection.start.date(), selection.end.date()
        days = [day for day in self.snapshot.days if first <= day <= last]
        if not days:
            return
        with database.connect() as db:
            wanted = _during(selection)
            if selection.vessels != Vessels():
                db.register("chosen", self.identities(selection.vessels))
                wanted += " AND mmsi IN (SELECT mmsi FROM chosen)"
            if selection.area and whole:
                files = scanning.parquet(self.snapshot.files(*days))
                near = f"{wanted} AND {_near(selection.area)}"
                wanted += f" AND mmsi IN (SELECT mmsi FROM {files} WHERE {near})"
            elif selection.area:
                wanted += f" AND {_near(selection.area)}"
            for table in scanning.distinct(db, self._marked(db, days, wanted)):
                yield table.select(FIXES.names).cast(FIXES)

    def basis(self, selection: Selection, *, for_events: bool) -> Basis:
        vessels, everyone = self.identities(selection.vessels), self.identities(Vessels())
        return coverage.assess(self.snapshot, selection, vessels, everyone, events=for_events)

    def warnings(self) -> list[str]:
        return []

    def _overview(self) -> overview.Overview:
        # Not a `cached_property`: in Python 3.11 all instances share its lock, so one user's
        # slow first query would hold up everyone's.
        if self._held is None:
            self._held = overview.of(self.snapshot)
        return self._held

    def _identify(self, vessels: Vessels) -> pa.Table:
        known = self._overview().vessels
        if vessels.mmsi is not None:
            known = known.filter(pc.is_in(known["mmsi"], pa.array(vessels.mmsi, pa.int32())))
        if vessels.keys is not None:
            known = known.filter(pc.is_in(known["vessel"], pa.array(vessels.keys, pa.int64())))
        if vessels != Vessels(mmsi=vessels.mmsi):
            admitted: list[bool] = []
            for batch in known.to_batches(VESSELS_AT_ONCE):
                stopping.check()
                facts = (
                    batch[n].to_pylist()
                    for n in ("mmsi", "imos", "names", "flag", "type", "vessel_id")
                )
                admitted += map(vessels.admit, *facts)
            known = known.filter(pa.array(admitted, pa.bool_()))
        return known.select(IDENTITIES.names).cast(IDENTITIES)

    def _events_of(self, selection: Selection) -> pa.Table:
        """Return the events of the selection's period, types and vessels, in any area."""
        wanted = (pc.field("end") >= selection.start) & (pc.field("start") <= selection.end)
        if selection.event_types:
            wanted &= pc.field("type").isin(list(selection.event_types))
        events = self._overview().events.filter(wanted)
        chosen = self.identities(selection.vessels)["mmsi"].combine_chunks()
        for mark, mmsi in zip(CHOSEN, ("mmsi", "other_mmsi"), strict=True):
            events = events.append_column(mark, pc.is_in(events[mmsi], chosen))
        return events.filter(pc.field("chosen") | pc.field("other_chosen"))

    def _locate(self, events: pa.Table, selection: Selection, area: Area) -> tuple[Mask, Mask]:
        """Which events have a position in the area in the period, and which have one outside."""
        bounds = columns.of(events, *BOUNDS)
        inside = area.meets(**bounds)
        near = np.flatnonzero(inside)
        doubtful = near[~area.covers(**columns.take(bounds, near))]
        outside = np.zeros(len(events), dtype=bool)
        inside[doubtful] = False
        if len(doubtful):
            with database.connect() as db:
                edge = events.take(doubtful).append_column("row", pa.array(doubtful))
                for points in self._event_points(db, edge, selection):
                    held = area.holds(points["lon"], points["lat"])
                    inside[points["row"][held & points["counts"]]] = True
                    outside[points["row"][~held]] = True
        return inside, outside

    def _event_points(
        self, db: Connection, events: pa.Table, selection: Selection
    ) -> Iterator[columns.Columns]:
        """Each event's ends and the fixes between. A gap has only ends, which always count."""
        db.register("edge", events.select(["row", "type", "mmsi", *ENDS]))
        spans = db.sql('SELECT DISTINCT start::DATE, "end"::DATE FROM edge').fetchall()
        days = [day for day in self.snapshot.days if any(a <= day <= b for a, b in spans)]
        fixes = self._marked(db, days, "mmsi IN (SELECT mmsi FROM edge)")
        points = db.sql(f"""
            SELECT row, lon, lat, type = 'gap' OR {_during(selection)} AS counts FROM (
                SELECT row, type, start AS time, lon, lat FROM edge
                UNION ALL SELECT row, type, "end", end_lon, end_lat FROM edge
                UNION ALL SELECT row, type, f.time, f.lon, f.lat FROM edge e JOIN ({fixes}) f
                    ON f.mmsi = e.mmsi AND f.time BETWEEN e.start AND e.end AND NOT f.suspect
            )""")
        for batch in points.to_arrow_reader(scanning.ROWS_AT_ONCE):
            stopping.check()
            yield columns.of(pa.table(batch))

    def _marked(self, db: Connection, days: list[date], wanted: str) -> str:
        """SQL for the positions that meet a condition, marked as suspect or synthetic."""
        suspects = self.snapshot.derived_rows(db, "suspects", days)
        synthetic = overview.synthetic_keys(self.snapshot)
        return f"""
            SELECT p.*, p.mmsi::BIGINT AS vessel, lpad(p.mmsi::VARCHAR, 9, '0') AS vessel_id,
                false AS station, s.mmsi IS NOT NULL AS suspect,
                list_contains({synthetic}::BIGINT[], p.load) AS synthetic
            FROM (
                SELECT mmsi, time, lon, lat, sog, cog, load
                FROM {scanning.parquet(self.snapshot.files(*days))} WHERE {wanted}
            ) p
            LEFT JOIN {suspects} s
                ON s.mmsi = p.mmsi AND s.time = epoch_us(p.time) AND s.lon = p.lon AND s.lat = p.lat
        """


def _during(selection: Selection) -> str:
    return f"time BETWEEN TIMESTAMP '{selection.start}' AND TIMESTAMP '{selection.end}'"


def _near(area: Area) -> str:
    """Return a cheap SQL condition that every position in the area meets, and some others."""
    boxes = [
        f"lon BETWEEN '{west!r}'::DOUBLE AND '{east!r}'::DOUBLE"
        f" AND lat BETWEEN '{south!r}'::DOUBLE AND '{north!r}'::DOUBLE"
        for west, south, east, north in area.boxes
    ]
    on_seam = any(west == -180 or east == 180 for west, _, east, _ in area.boxes)
    return f"({' OR '.join([*boxes, 'abs(lon) = 180'] if on_seam else boxes)})"
