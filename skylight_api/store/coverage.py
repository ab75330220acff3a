"""Tells a search that found nothing from one that had nothing to search.

It rests on `detection.presence`, which says when each vessel was tracked in each small cell. A
vessel is inside an area if its cell touches the area, and nearby if the next cell does. A track
that passes nearby shows that a vessel in the area would have been heard.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import cast
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, database, records
from skylight_api.columns import Columns
from skylight_api.database import Connection
from skylight_api.detection import port_list, rules
from skylight_api.geometry import METRES_PER_NM, Area, Floats, Mask
from skylight_api.identities.tracks import PER_SENDER
from skylight_api.source import BOUNDS, EARLIEST, LATEST, Basis, Selection
from skylight_api.store import judging, unheard
from skylight_api.store.outages import Outage
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Text, joined

SLACK = timedelta(hours=3)
"""Data that ends this close to the period's end covers the period."""
CELL = 1 / rules.CELLS_PER_DEGREE
QUARTER = 15 * rules.MINUTE
"""Every time zone's days start on a quarter of an hour."""
SPARSE = Text(
    "Positions were heard in only {} of the {} one-degree squares that the area touches. The rest"
    " may be empty, or out of range.",
    "Solo se captaron posiciones en {} de las {} celdas de un grado que toca el área. Las demás"
    " pueden estar vacías o fuera de alcance.",
    "sparse_coverage",
)
NOTES = {
    "fishing": rules.FISHING_ACCURACY,
    "gap": Text(
        "A vessel that has not been heard again has an ongoing gap only if a live feed last heard"
        " it, within the past 30 days. For any other, see when it was last seen.",
        "Un buque que no ha vuelto a captarse solo tiene una interrupción en curso si lo captó por"
        " última vez una fuente en directo, en los últimos 30 días. Para los demás, vea cuándo se"
        " captó por última vez.",
        "open_gaps",
    ),
}
PORT_CALLS = Text(
    "A port call is found only if the vessel was heard at a listed port or stopping by the shore."
    " One made with AIS off, out of range, between two positions or at an offshore anchorage is"
    " missed. So no port visit does not mean that a vessel called nowhere.",
    "Una escala solo se detecta si el buque se captó en un puerto conocido o detenido junto a la"
    " costa. Se pierden las hechas con el AIS apagado, fuera de alcance, entre dos posiciones o en"
    " un fondeadero mar adentro. Que no haya escalas no significa que no tocara puerto.",
    "missed_port_calls",
)
NO_PORT = Text(
    "No port of the World Port Index is in this area, and no vessel stopped by the shore.",
    "En esta área no hay ningún puerto del World Port Index, y ningún buque se detuvo junto a la"
    " costa.",
    "no_port",
)
UNLOADED = Text(
    "Some days have no data at all. A silence that they may explain is not counted as a gap, so"
    " gaps may be missing.",
    "Algunos días no tienen ningún dato. Un silencio que pueda deberse a ellos no cuenta como"
    " interrupción, así que pueden faltar interrupciones.",
    "missed_gaps",
)
NO_DATA = Text(
    "There is no AIS data for this area and period.",
    "No hay datos AIS de esta área y periodo.",
    "no_data",
)
RULED_OUT = Text(
    "The vessels asked for are in the data, but none meets the other conditions, such as a flag, a"
    " type or a list. Search without those to see what they did.",
    "Los buques solicitados están en los datos, pero ninguno cumple las demás condiciones, como una"
    " bandera, un tipo o una lista. Busque sin ellas para ver qué hicieron.",
    "ruled_out",
)
CAUTION = Text(
    "{} So an empty result does not mean that nothing happened.",
    "{} Por eso, un resultado vacío no significa que no pasara nada.",
    "no_coverage",
)
FEW_ROWS = 500_000
"""Up to this many rows of presence are read once and held. More are read for each question."""
HELD = "h.track = p.track AND p.first >= h.since AND p.first < h.until"
"""Joins presence `p` to the holder `h` of its track at the time."""
HEARD = f"""
SELECT load, since // {QUARTER} AS opening, until // {QUARTER} AS closing, min(since) AS since,
    max(until) AS until
FROM data GROUP BY ALL
"""
SQUARES = f"""
SELECT count(*) FROM (
    SELECT DISTINCT floor((x + 0.5) * {CELL}), floor((y + 0.5) * {CELL}) FROM data WHERE inside
)
"""


def assess(
    snapshot: Snapshot, selection: Selection, everyone: pa.Table, holders: pa.Table, *, events: bool
) -> Basis:
    """Say what data a selection rests on.

    `everyone` has every vessel, and `holders` comes from `describe`.
    """
    with database.connect() as db:
        db.register("holders", holders)
        return _Assessment(db, snapshot, selection, everyone, events).basis()


def describe(
    holders: pa.Table, selection: Selection, chosen: pa.Table, everyone: pa.Table
) -> pa.Table:
    """Add to `holders`, who had each track when, what the judging needs to know of each vessel."""
    vessel = holders["vessel"]
    kind = everyone["type"].take(pc.index_in(vessel, everyone["vessel"].combine_chunks()))
    is_chosen = pc.is_in(vessel, chosen["vessel"].combine_chunks())
    # One with no type may be of the type that was asked for.
    by_type = selection.vessels.types and not selection.vessels.particular
    facts = {
        "chosen": is_chosen,
        "untyped": kind.is_null(),
        "may_fish": pc.equal(kind, "fishing").fill_null(True),
        "subject": pc.or_(is_chosen, kind.is_null()) if by_type else is_chosen,
    }
    for name, column in facts.items():
        holders = holders.append_column(name, column)
    return holders


@dataclass(frozen=True)
class _Assessment:
    db: Connection
    snapshot: Snapshot
    selection: Selection
    everyone: pa.Table
    events: bool

    def basis(self) -> Basis:
        selection = self.selection
        self._make_views()
        cutoff, outages = self._cutoff(), self._outages()
        missed = unheard.warnings(outages, selection.start, selection.end)
        if selection.vessels.particular and not self._is_any_chosen_heard():
            return nothing(
                [
                    Text(
                        "No such vessel is in the AIS data for this period.",
                        "Ese buque no aparece en los datos AIS de este periodo.",
                        "vessel_not_heard",
                    )
                ],
                cutoff,
                missed,
            )
        verdict = self._verdict()
        if verdict.blind:
            return nothing(verdict.reasons, cutoff, [*missed, *verdict.warnings])
        data = columns.of(self.db.sql(HEARD).to_arrow_table())
        keys = np.unique(data["load"]).tolist()
        if not keys:
            return nothing([self._why_no_data()], cutoff, missed)
        if unheard.absent(outages, selection.start, selection.end).issuperset(keys):
            return nothing([NO_DATA], cutoff, missed)  # Tracks only pass over the period.

        first, last = np.array(
            [data["since"].min(), data["until"].max()], "datetime64[us]"
        ).tolist()
        start = first if selection.start == EARLIEST else selection.start
        end = last if selection.end == LATEST else selection.end
        days = (local_day(end, selection.tz) - local_day(start, selection.tz)).days + 1
        with_data = _days(data["opening"], data["closing"], selection.tz)
        warnings = _shortfalls(start, end, first, last)
        if len(with_data) < days:
            warnings.append(
                Text(
                    "Only {} of the period's {} days have data here.",
                    "Aquí solo hay datos de {} de los {} días del periodo.",
                    "some_days",
                ).format(len(with_data), days)
            )
        if silent := self._count_silent():
            warnings.append(
                Text(
                    "{} of the vessels asked for have no position in this period.",
                    "Buques solicitados sin ninguna posición en este periodo: {}.",
                    "vessels_not_heard",
                ).format(silent)
            )
        warnings += [*missed, *verdict.reasons, *self._blind_spots()]
        coverage = records.Coverage(
            status="partial" if warnings else "covered",
            days=days,
            days_with_data=len(with_data),
            first=first,
            last=last,
            cutoff=cutoff,
        )
        warnings += verdict.warnings
        if self.events:
            warnings += [NOTES[each] for each in self._asked or ["fishing"] if each in NOTES]
        if selection.area:
            ((squares_heard,),) = self.db.sql(SQUARES).fetchall()
            if 2 * squares_heard < (squares := selection.area.count_squares()):
                warnings.append(SPARSE.format(squares_heard, squares))
        datasets = describe_loads(self.snapshot, keys)
        return Basis(coverage, datasets, warnings, with_data)

    @property
    def _asked(self) -> list[str]:
        return sorted(self.selection.event_types)

    def _make_views(self) -> None:
        """Make three views of presence, each a part of the one before.

        `relevant` bears on the area and the vessels, `current` is also in the period, and `data`
        is what the search could use.
        """
        selection, particular = self.selection, self.selection.vessels.particular
        rows = self.snapshot.derived_rows(self.db, "presence", self.snapshot.days)
        few = False
        if selection.area:
            cells = self._cells_near(rows, selection.area)
            few = not particular and cells["rows"].sum() <= FEW_ROWS
            self.db.register("cells", pa.table(cells).drop_columns("rows"))
            rows = f"(FROM {rows} {'LEFT' if particular else ''} JOIN cells USING (x, y))"
        else:
            rows = f"(SELECT *, true AS inside FROM {rows})"
        if self.events or particular:
            rows = f"""(
                SELECT p.*, vessel, chosen, untyped, may_fish, subject
                FROM {rows} p LEFT JOIN holders h ON {HELD}
            )"""
        own = "chosen"  # One that was tracked elsewhere was not in the area, which is an answer.
        if selection.area:
            own += f" OR inside IS NOT NULL AND load IN (SELECT load FROM {rows} WHERE chosen)"
        start, end = self._period()
        self.db.execute(f"""
            CREATE {"TABLE" if few else "VIEW"} relevant AS
                FROM {rows} WHERE {own if particular else "true"};
            CREATE VIEW current AS
                SELECT *, greatest(first, {start}) AS since, least(last, {end}) AS until
                FROM relevant WHERE last >= {start} AND first <= {end};
            CREATE VIEW data AS FROM current WHERE {self._usable()}
        """)

    def _period(self) -> list[str]:
        """Return SQL for the period's two ends."""
        ends = (self.selection.start, self.selection.end)
        return [f"epoch_us(TIMESTAMP '{each}')" for each in ends]

    def _cutoff(self) -> datetime | None:
        """Return the last moment with relevant data."""
        rows = "relevant"
        if not (self.selection.area or self.selection.vessels.particular):
            rows = self.snapshot.derived_rows(self.db, "presence", self.snapshot.days)  # No join.
        ((last,),) = self.db.sql(f"SELECT make_timestamp(max(last)) FROM {rows}").fetchall()
        return cast(datetime | None, last)

    def _outages(self) -> list[Outage]:
        """Find the period's outages of the feeds that have ever heard the area or the vessels."""
        found = unheard.during(self.snapshot, self.selection.start, self.selection.end)
        if found:
            keys = {key for (key,) in self.db.sql("SELECT DISTINCT load FROM relevant").fetchall()}
            found = [each for each in found if not each.loads.isdisjoint(keys)]
        return found

    def _cells_near(self, rows: str, area: Area) -> Columns:
        """Find the cells with data that are `inside` the area, or else next to one that is."""
        boxes = " OR ".join(
            f"x BETWEEN {west - 2} AND {east + 1} AND y BETWEEN {south - 2} AND {north + 1}"
            for west, south, east, north in np.floor(np.divide(area.boxes, CELL)).astype(int)
        )
        counted = f"SELECT x, y, count(*) AS rows FROM {rows} WHERE {boxes} GROUP BY x, y"
        cells = columns.of(self.db.sql(counted).to_arrow_table())
        lon, lat = (cells["x"] + 0.5) * CELL, (cells["y"] + 0.5) * CELL
        inside = area.holds(lon, lat)  # Far quicker than a test of boxes, and it settles most.
        near = inside.copy()
        near[~inside] = _within(area, lon[~inside], lat[~inside], 1.5 * CELL)
        edge = near & ~inside
        inside[edge] = _within(area, lon[edge], lat[edge], 0.5 * CELL)
        return columns.take(cells | {"inside": inside}, near)

    def _usable(self) -> str:
        """Return SQL for whether a row of presence counts as data for this search."""
        needs = [judging.NEEDS.get(each) for each in self._asked] if self.events else []
        widest = max(
            (each.spacing if each else rules.SINGLE_FIX for each in needs), default=rules.SINGLE_FIX
        )
        usable = f"spacing <= CASE WHEN inside THEN {widest} ELSE {rules.FAR_APART - 1} END"
        if self.events:
            usable += " AND vessel IS NOT NULL"  # No rule judges a buoy or a station.
        if self.events and self._asked == ["fishing"]:
            usable += " AND NOT coalesce(inside AND subject AND untyped, false)"
        return usable

    def _verdict(self) -> judging.Verdict:
        """Judge the vessels that were in the area. With none there, nothing was missed."""
        area = self.selection.area
        if not self.events:
            return judging.Verdict()
        if area and self._asked == ["port_visit"] and not self._has_anchorage(area):
            return judging.Verdict([NO_PORT], blind=True)
        if self._asked and judging.NEEDS.keys().isdisjoint(self._asked):
            return judging.Verdict()
        marks = self.snapshot.derived_rows(self.db, "marks", self.snapshot.days)
        summary = f"""
            SELECT {judging.SUMMARY}, bool_or(jumps OR sender IS NOT NULL) AS doubted
            FROM current LEFT JOIN (
                SELECT DISTINCT sender, time // {rules.DAY} AS day FROM {marks} WHERE suspect
            ) ON sender = track // {PER_SENDER} AND day = first // {rules.DAY}
            WHERE inside AND subject GROUP BY vessel
        """
        return judging.verdict(columns.of(self.db.sql(summary).to_arrow_table()), self._asked)

    def _has_anchorage(self, area: Area) -> bool:
        stays = self.snapshot.derived_rows(self.db, "port_stays", self.snapshot.days)
        bounds = self.db.sql(f"SELECT {', '.join(BOUNDS)} FROM {stays}")
        return _has_port(area) or bool(area.meets(**columns.of(bounds.to_arrow_table())).any())

    def _blind_spots(self) -> list[Text]:
        """Say what the rules that were asked for can miss, however well vessels were tracked."""
        asked, days = self._asked if self.events else [], self.snapshot.days
        since, until = self.selection.start.date(), self.selection.end.date()
        unloaded = any(
            (after - before).days > 1 and before <= until and after >= since
            for before, after in pairwise(sorted(days))
        )
        return [PORT_CALLS] * ("port_visit" in asked) + [UNLOADED] * ("gap" in asked and unloaded)

    def _why_no_data(self) -> Text:
        is_vessel = "vessel IS NOT NULL" if self.events else "true"
        counts = f"SELECT count(*) FILTER ({is_vessel}), count(*) FROM current"
        ((nearby, senders),) = self.db.sql(counts).fetchall()
        if senders and not nearby:
            return Text(
                "The only positions for this area and period are of buoys or stations.",
                "Las únicas posiciones de esta área y periodo son de boyas o estaciones.",
                "only_stations",
            )
        if nearby:
            return Text(
                "The only positions for this period are isolated ones, which show no track here.",
                "Las únicas posiciones de este periodo están aisladas y no muestran aquí una"
                " trayectoria.",
                "only_isolated_positions",
            )
        return NO_DATA

    def _is_any_chosen_heard(self) -> bool:
        return bool(self.db.sql("SELECT 1 FROM current WHERE chosen LIMIT 1").fetchall())

    def _heard(self) -> pa.Table:
        """Return the vessels that were heard anywhere in the period, chosen or not."""
        start, end = self._period()
        rows = self.snapshot.derived_rows(self.db, "presence", self.snapshot.days)
        heard = self.db.sql(f"""
            SELECT DISTINCT vessel FROM {rows} p JOIN holders h ON {HELD}
            WHERE last >= {start} AND first <= {end}
        """).to_arrow_table()
        keys = heard["vessel"].combine_chunks()
        return self.everyone.filter(pc.is_in(self.everyone["vessel"], keys))

    def _count_silent(self) -> int:
        """Count the MMSIs, or else the entries of the watch list, that match no vessel heard.

        The other conditions play no part: a vessel of another flag is left out, but not silent.
        """
        asked = self.selection.vessels
        if len(asked.mmsi or asked.listed or ()) < 2:
            return 0  # One alone has been heard, or there would be no coverage.
        heard = self._heard()
        numbers = set(heard["mmsi"].to_pylist()) - {None}
        if asked.mmsi is not None:
            return len(asked.mmsi - numbers)
        imos = set(pc.list_flatten(heard["imos"]).to_pylist())
        ids = {each.casefold() for each in heard["vessel_id"].to_pylist()}
        return sum(
            mmsi not in numbers and imo not in imos and (tracker or "").casefold() not in ids
            for mmsi, imo, tracker in {(e.mmsi, e.imo, e.tracker) for e in asked.listed or ()}
        )


def _within(area: Area, lon: Floats, lat: Floats, degrees: float) -> Mask:
    return area.meets(lon - degrees, lat - degrees, lon + degrees, lat + degrees)


def _has_port(area: Area) -> bool:
    lon, lat = columns.of(port_list.read(), "lon", "lat").values()
    north = rules.PORT_EXIT_METRES / METRES_PER_NM / 60
    east = north / np.cos(np.radians(lat))
    return bool(area.meets(lon - east, lat - north, lon + east, lat + north).any())


def nothing(reasons: list[Text], cutoff: datetime | None, warnings: Sequence[Text] = ()) -> Basis:
    """Return the basis of a search that could not have found anything."""
    reason = joined(reasons, " ")
    coverage = records.Coverage(
        status="none", reason=reason, reason_code=reason.code, cutoff=cutoff
    )
    return Basis(coverage, [], [CAUTION.format(reason), *warnings])


def _shortfalls(start: datetime, end: datetime, first: datetime, last: datetime) -> list[Text]:
    late = Text(
        "The period's data here starts only at {:%Y-%m-%d %H:%M} UTC.",
        "Aquí, los datos del periodo no empiezan hasta el {:%Y-%m-%d %H:%M} UTC.",
        "starts_late",
    ).format(first)
    early = Text(
        "The period's data here ends at {:%Y-%m-%d %H:%M} UTC.",
        "Aquí, los datos del periodo terminan el {:%Y-%m-%d %H:%M} UTC.",
        "ends_early",
    ).format(last)
    return [late] * (first > start + SLACK) + [early] * (last < end - SLACK)


def describe_loads(snapshot: Snapshot, keys: list[int]) -> list[records.Dataset]:
    """Describe the loads as one dataset for each provider, since there can be thousands."""
    names: dict[tuple[str | None, str, bool], list[str]] = {}
    for partition, load in map(snapshot.loads.__getitem__, sorted(keys)):
        names.setdefault((load.credit, str(partition.owner), load.synthetic), []).append(load.name)
    return [
        records.Dataset(
            name=_summarise(list(dict.fromkeys(files))),
            credit=credit,
            owner=owner,
            synthetic=synthetic,
        )
        for (credit, owner, synthetic), files in names.items()
    ]


def _summarise(files: list[str]) -> str:
    return (
        ", ".join(files)
        if len(files) <= 3
        else Text("{} and {} other files", "{} y otros {} archivos").format(
            files[-1], len(files) - 1
        )
    )


def _days(opening: np.ndarray, closing: np.ndarray, tz: str) -> frozenset[date]:
    """Return the local days of the spans that open and close in those quarters of an hour."""
    # A span can be longer than a day, but not twice as long, so three moments find all its days.
    quarters = np.unique(np.concatenate([opening, closing, (opening + closing) // 2]))
    moments = pa.array(quarters * QUARTER, pa.timestamp("us", tz))
    return frozenset(pc.local_timestamp(moments).cast(pa.date32()).unique().to_pylist())


def local_day(moment: datetime, tz: str) -> date:
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(tz)).date()
