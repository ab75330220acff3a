"""Answers from the local store."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, database, records, stopping
from skylight_api.database import Connection
from skylight_api.detection import legs, ongoing, rules
from skylight_api.errors import Unanswerable
from skylight_api.geometry import Area, Mask
from skylight_api.identities import cautions
from skylight_api.regions import Region
from skylight_api.source import (
    CHOSEN,
    EVENTS,
    FIXES,
    IDENTITIES,
    Basis,
    Selection,
    Vessels,
    within,
)
from skylight_api.store import coverage, digests, outlines, overview, scanning
from skylight_api.store.matches import Matches
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Text

VESSELS_AT_ONCE = 2000
FACTS = ("mmsi", "imos", "names", "flag", "type", "vessel_id", "call_signs")
"""The columns that `Vessels.admit` takes."""
ON_REQUEST = ("port_visit",)
"""The types of event that a search finds only if it names them."""


@dataclass
class LocalSource:
    snapshot: Snapshot
    kind: Literal["local"] = "local"
    _admitted: dict[Vessels, pa.Table] = field(default_factory=dict)
    """Cached, because a query asks for the same vessels several times."""
    _held: overview.Overview | None = None
    """The overview, held for the whole query in case the cache evicts it."""

    def __post_init__(self) -> None:
        self._matches = Matches(self.snapshot, weakref.proxy(self))  # No cycle keeps it alive.

    @property
    def version(self) -> str:
        return self.snapshot.version

    def regions(self) -> list[Region]:
        partitions = self.snapshot.manifests.items()
        return [region for each in partitions for region in outlines.current(*each).values()]

    def identities(self, vessels: Vessels) -> pa.Table:
        if not self.snapshot.days:
            return IDENTITIES.empty_table()
        return self._vessels(vessels).select(IDENTITIES.names).cast(IDENTITIES)

    def register(self, vessels: Vessels) -> pa.Table | None:
        return self._senders(vessels) if self.snapshot.days else None

    def periods(self, vessels: Vessels) -> pa.Table | None:
        if not (vessels.dated and self.snapshot.days):
            return None
        # Events are chosen by the type at their time, which may not be the register's.
        return self._periods(vessels, self._vessels(replace(vessels, types=frozenset())))

    def events(self, selection: Selection) -> pa.Table:
        if "detection" in selection.event_types:
            return self._with_detections(selection)
        if missing := selection.event_types - rules.RULES.keys():
            raise Unanswerable(
                Text(
                    "The local store detects {}. Only a linked Skylight account has {}.",
                    "El almacén local detecta {}. Solo una cuenta de Skylight vinculada tiene {}.",
                ).format(", ".join(rules.RULES), ", ".join(sorted(missing)))
            )
        if not self.snapshot.days:
            return EVENTS.empty_table()
        types = selection.event_types or rules.RULES.keys() - ON_REQUEST
        wanted = (pc.field("end") >= selection.start) & (pc.field("start") <= selection.end)
        events = self._overview().events.filter(wanted & pc.field("type").isin(list(types)))
        events = _as_of_now(events)
        for mark, prefix in zip(CHOSEN, ("", "other_"), strict=True):
            events = events.append_column(mark, pa.array(self._chosen(events, prefix, selection)))
        events = events.filter(pc.field("chosen") | pc.field("other_chosen"))
        start, end = events["start"].to_numpy(), events["end"].to_numpy()
        partly = (start < np.datetime64(selection.start)) | (end > np.datetime64(selection.end))
        marked = events.append_column("partly_outside", pa.array(partly, pa.bool_()))
        return marked.select(EVENTS.names).cast(EVENTS)

    def tracks(self, selection: Selection, *, whole: bool) -> Iterator[pa.Table]:
        first, last = selection.start.date(), selection.end.date()
        days = [day for day in self.snapshot.days if first <= day <= last]
        if not days:
            return
        vessels = selection.vessels
        # A station's positions come with everyone's, or by its own number or name.
        by_kind = vessels.flags or vessels.types or vessels.unlisted
        chosen = self._vessels(vessels) if by_kind else self._senders(vessels)
        periods = self._periods(vessels, chosen) if vessels.dated and not whole else None
        with database.connect() as db:
            wanted = f"lon IS NOT NULL AND {_during(selection)}"
            if vessels != Vessels():
                db.register("chosen", chosen.select(["sender"]))
                wanted += " AND sender IN (SELECT sender FROM chosen)"
            if selection.area and whole:
                near = f"{self.snapshot.rows(*days)} WHERE {wanted} AND {_near(selection.area)}"
                wanted += f" AND sender IN (SELECT sender FROM {near})"
            elif selection.area:
                wanted += f" AND {_near(selection.area)}"
            stored = f"SELECT {digests.FIX} FROM {self.snapshot.rows(*days)} WHERE {wanted}"
            synthetic = overview.synthetic_keys(self.snapshot)
            query = f"""
                SELECT *, list_contains({synthetic}::BIGINT[], load) AS synthetic
                FROM ({self._marked(db, days, stored)})
            """
            for table in scanning.distinct(db, query):
                fixes = self._with_vessels(table, chosen["vessel"])
                if periods is not None:
                    keys = columns.of(fixes, "vessel", "time")
                    fixes = fixes.filter(within(periods, keys["vessel"], keys["time"]))
                for name in ("vessel_id", "mmsi", "station"):
                    described = self._overview().register.vessels[name].take(fixes["vessel"])
                    fixes = fixes.append_column(name, described)
                if len(fixes):
                    yield fixes.select(FIXES.names).cast(FIXES)

    def legs(self, vessels: Vessels) -> pa.Table:
        if not self.snapshot.days:
            none = {name: np.zeros(0, dtype=np.int64) for name in ("vessel", "time")}
            nowhere = none | {"lon": np.zeros(0), "lat": np.zeros(0)}
            return pa.table(legs.of(nowhere, "vessel", np.zeros(0, dtype=bool)))
        found = self._overview().legs
        if vessels == Vessels():
            return found
        return found.filter(pc.is_in(found["vessel"], self._vessels(vessels)["vessel"]))

    def fixes_of(self, legs: pa.Table) -> Iterator[pa.Table]:
        if not len(legs):
            return
        senders = self._overview().register.vessels["sender"].take(legs["vessel"])
        spans = pa.table(
            {"sender": senders, **{n: legs[n].cast(pa.int64()) for n in ("start", "end")}}
        )
        numbers = np.unique(spans["start"].to_numpy() // rules.DAY).tolist()
        days = [rules.EPOCH + timedelta(days=number) for number in numbers]
        with database.connect() as db:
            db.register("spans", spans)
            # A leg lies within one day.
            db.execute(f"""
                CREATE TABLE wanted AS
                SELECT sender AS who, start // {rules.DAY} AS day, min(start) AS since,
                    max("end") AS until
                FROM spans GROUP BY ALL
            """)
            # DuckDB pushes only the join on the sender alone into the scan, to skip others' pages.
            rows = f"""
                (FROM {self.snapshot.rows(*days)} SEMI JOIN wanted ON sender = who)
                SEMI JOIN wanted ON sender = who AND epoch_us(time) // {rules.DAY} = day
                    AND epoch_us(time) BETWEEN since AND until
                WHERE lon IS NOT NULL
            """
            marked = self._marked(db, days, f"SELECT sender, time, lon, lat FROM {rows}")
            constants = "NULL::BOOL AS sog, NULL::BOOL AS cog, NULL::BOOL AS load"
            query = f"SELECT * EXCLUDE (suspect), {constants} FROM ({marked}) WHERE NOT suspect"
            for table in scanning.distinct(db, query):
                fixes = self._with_vessels(table, legs["vessel"])
                if len(fixes):
                    yield fixes.select(["vessel", "time", "lon", "lat"])

    def basis(self, selection: Selection, *, for_events: bool) -> Basis:
        if for_events and "detection" in selection.event_types:
            return self._matches.basis(selection)
        if not self.snapshot.days:
            reason = Text(
                "No AIS data has been loaded.",
                "No se ha cargado ningún dato AIS.",
                "nothing_loaded",
            )
            return Basis(
                records.Coverage(status="none", reason=reason, reason_code=reason.code),
                [],
                [reason],
            )
        vessels, everyone = self.identities(selection.vessels), self.identities(Vessels())
        namings = selection.vessels.namings
        # A vessel that another condition rules out was still heard, so nothing is an answer.
        is_ruled_out = bool(namings) and not len(vessels) and len(self.identities(namings[0])) > 0
        if is_ruled_out:
            vessels = self.identities(namings[0])
        known, chosen = self._overview(), self._senders(selection.vessels)
        holders = coverage.describe(known.holders, selection, vessels, everyone)
        basis = coverage.assess(self.snapshot, selection, everyone, holders, events=for_events)
        if is_ruled_out:
            basis.warnings.insert(0, coverage.RULED_OUT)
        basis.warnings[:0] = cautions.of(selection, chosen, known.register.vessels, known.legs)
        return basis

    def warnings(self) -> list[Text]:
        return []

    def _with_detections(self, selection: Selection) -> pa.Table:
        found = self._matches.events(selection)
        if selection.vessels != Vessels():  # Only a matched detection has a vessel.
            found = found.filter(found["vessel"].is_valid())
            found = found.filter(self._chosen(found, "", selection)) if len(found) else found
        if others := selection.event_types - {"detection"}:
            found = pa.concat_tables([found, self.events(replace(selection, event_types=others))])
        return found.sort_by([("start", "ascending"), ("id", "ascending")])

    def _overview(self) -> overview.Overview:
        # Not a `cached_property`: in Python 3.11 all instances share its lock, so one user's
        # slow first query would hold up everyone's.
        if self._held is None:
            self._held = overview.of(self.snapshot)
        return self._held

    def _vessels(self, vessels: Vessels) -> pa.Table:
        """Return the register's rows for the vessels that meet the conditions at some time."""
        admitted = self._senders(vessels)
        return admitted.filter(pc.invert(admitted["station"]))

    def _senders(self, vessels: Vessels) -> pa.Table:
        """Do as `_vessels`, but keep the stations."""
        if vessels not in self._admitted:
            self._admitted[vessels] = _admit(self._overview().register.vessels, vessels)
        return self._admitted[vessels]

    def _periods(self, vessels: Vessels, admitted: pa.Table) -> pa.Table:
        return vessels.pinned(self._overview().register.vessels).periods(admitted)

    def _chosen(self, events: pa.Table, prefix: str, selection: Selection) -> Mask:
        """Mark the events whose first, or other, vessel met the conditions during them."""
        vessels, keys = selection.vessels, events[f"{prefix}vessel"]
        admitted = self._vessels(replace(vessels, types=frozenset()) if vessels.types else vessels)
        chosen = pc.is_in(keys, admitted["vessel"])
        if vessels.types:
            kinds = pa.array(vessels.types, pa.string())
            chosen = pc.and_(chosen, pc.is_in(events[f"{prefix}vessel_type"], kinds))
        marked: Mask = chosen.to_numpy()
        if not vessels.dated:
            return marked
        start = np.maximum(events["start"].to_numpy(), np.datetime64(selection.start, "us"))
        end = np.minimum(events["end"].to_numpy(), np.datetime64(selection.end, "us"))
        times = (start.view(np.int64), end.view(np.int64))
        periods = self._periods(vessels, admitted)
        return marked & within(periods, keys.fill_null(-1).to_numpy(), *times)

    def _marked(self, db: Connection, days: list[date], fixes: str) -> str:
        """Return SQL that adds `track` and `suspect` to a query for some of those days' fixes."""
        return f"""
            SELECT p.*, {digests.TRACK} AS track, coalesce(m.suspect, false) AS suspect
            FROM ({fixes}) p
            LEFT JOIN {self.snapshot.derived_rows(db, "marks", days)} m ON {digests.SAME_FIX}
        """

    def _with_vessels(self, fixes: pa.Table, keys: pa.ChunkedArray) -> pa.Table:
        """Give fixes in order of sender and time their `vessel`, keep those of `keys`, and sort."""
        vessel = self._overview().register.vessel_of(*columns.of(fixes, "track", "time").values())
        rows = np.flatnonzero(np.isin(vessel, keys.to_numpy()))
        keyed = fixes.append_column("vessel", pa.array(vessel))
        if len(rows) == len(vessel) and np.all(vessel[1:] >= vessel[:-1]):
            return keyed
        return keyed.take(rows[np.argsort(vessel[rows], kind="stable")])


def _as_of_now(events: pa.Table) -> pa.Table:
    """Mark the events that are `ongoing`, and drop the silences that have been open too long."""
    known = columns.of(events, "start", "end", "unfinished")
    silent = known["unfinished"] & pc.equal(events["type"], "gap").to_numpy()
    going_on = silent | (known["unfinished"] & ongoing.is_recent(known["end"]))
    lapsed = silent & ~ongoing.is_recent(known["start"], rules.LONGEST_OPEN_GAP)
    marked = events.append_column("ongoing", pa.array(going_on))
    return marked.filter(~lapsed) if lapsed.any() else marked


def _admit(known: pa.Table, vessels: Vessels) -> pa.Table:
    if vessels.listed or vessels.unlisted:
        vessels = vessels.pinned(known)
    if vessels.mmsi is not None:
        known = known.filter(pc.is_in(known["mmsi"], pa.array(vessels.mmsi, pa.int32())))
    if vessels.keys is not None:
        known = known.filter(pc.is_in(known["vessel"], pa.array(vessels.keys, pa.int64())))
    for name, values in (("flag", vessels.flags), ("type", vessels.types)):
        if values:
            known = known.filter(pc.is_in(known[name], pa.array(values, pa.string())))
    if vessels == Vessels(
        mmsi=vessels.mmsi, keys=vessels.keys, flags=vessels.flags, types=vessels.types
    ):
        return known
    admitted: list[bool] = []
    for batch in known.to_batches(VESSELS_AT_ONCE):
        stopping.check()
        admitted += map(vessels.admit, *(batch[name].to_pylist() for name in FACTS))
    return known.filter(pa.array(admitted, pa.bool_()))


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
