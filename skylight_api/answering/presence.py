"""Where vessels were: positions, their totals for each day, cell and region, and who was there."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, database
from skylight_api.answering import cutting, spans
from skylight_api.answering.gathering import gather, in_region
from skylight_api.answering.placing import Placed
from skylight_api.columns import Columns, Indices
from skylight_api.detection import rules, steps
from skylight_api.errors import TooManyResults
from skylight_api.geometry import Area, Floats, Mask
from skylight_api.regions import Atlas, Region
from skylight_api.source import FIXES, MAX_RESULTS, TIME, VESSEL, Selection, Source, within
from skylight_api.wording import Text

TOTALS = pa.schema(
    [
        *VESSEL,
        *[("day", pa.date32()), ("first", TIME), ("positions", pa.int64())],
        *[(name, pa.float64()) for name in (*cutting.CELL, "metres")],
        *[(name, pa.bool_()) for name in ("suspect", "station", "synthetic")],
    ]
)
ADDING: dict[str, np.ufunc | str] = {
    **dict.fromkeys(("positions", "metres"), np.add),
    "synthetic": np.logical_or,
}
CUTTERS_KEPT = 2
"""The selection's and one region's. Each holds its whole outline."""
LAST_PLACE = ("end_lon", "end_lat")
LAST_FIXES = FIXES.append(pa.field("first_seen", TIME))
HEARD = """
SELECT i.* EXCLUDE (synthetic), h.first_seen, h.time AS last_seen, h.lon, h.lat, h.synthetic
FROM heard h JOIN identities i USING (vessel) ORDER BY i.vessel_id
"""
# Of a vessel that sent no position in the area, a visit's ends stand for first and last seen.
VISITING = """
WITH visiting AS (
    SELECT vessel, count(*) AS visits, round(fsum(hours), 3) AS hours_inside,
        min(since) AS since, max(until) AS until, arg_max_null(lon, until) AS lon,
        arg_max_null(lat, until) AS lat
    FROM (
        SELECT e.vessel, fsum(p."end" - p.start) / $hour AS hours,
            make_timestamp(min(p.start)) AS since, make_timestamp(max(p."end")) AS until,
            CASE WHEN until = e."end" THEN e.end_lon END AS lon,
            CASE WHEN until = e."end" THEN e.end_lat END AS lat
        FROM parts p JOIN events e USING (event) GROUP BY event, e.vessel, e."end", end_lon, end_lat
    )
    GROUP BY vessel
)
SELECT i.* EXCLUDE (synthetic), v.visits, v.hours_inside, h.vessel IS NULL AS inferred,
    coalesce(h.first_seen, v.since) AS first_seen, coalesce(h.time, v.until) AS last_seen,
    coalesce(h.lon, v.lon) AS lon, coalesce(h.lat, v.lat) AS lat,
    coalesce(h.synthetic, i.synthetic) AS synthetic
FROM identities i LEFT JOIN heard h ON h.vessel = i.vessel
LEFT JOIN visiting v ON v.vessel = i.vessel
WHERE h.vessel IS NOT NULL OR v.vessel IS NOT NULL ORDER BY i.vessel_id
"""


def positions(source: Source, selection: Selection) -> pa.Table:
    found, count = [FIXES.empty_table()], 0
    for table in _in_area(source, selection):
        found.append(table)
        count += len(table)
        if count > MAX_RESULTS:
            raise TooManyResults(
                Text(
                    "More than {:,} positions match. Narrow the search, or aggregate.",
                    "Coinciden más de {:,} posiciones. Acote la búsqueda o pida un total.",
                ).format(MAX_RESULTS)
            )
    return pa.concat_tables(found)


def last_fixes(source: Source, selection: Selection) -> pa.Table:
    """Return each vessel's last fix that is not suspect, with the time of its first."""
    return gather(LAST_FIXES.empty_table(), map(_last_fixes, _in_area(source, selection)))


def heard(source: Source, selection: Selection) -> pa.Table:
    """Return `vessel`, `first_seen`, `time`, `lon`, `lat` and `synthetic` of `last_fixes`.

    With no area, legs give these, and only those at the period's edges are read. Legs do not show
    which fixes are synthetic, or fall between dates of listing.
    """
    chosen = selection.vessels
    if source.kind == "live" or selection.area or chosen.dated:
        return last_fixes(source, selection)
    if pc.any(source.identities(chosen)["synthetic"]).as_py():
        return last_fixes(source, selection)
    start, end = spans.microseconds(selection.start), spans.microseconds(selection.end)
    legs = source.legs(chosen).filter((pc.field("end") >= start) & (pc.field("start") <= end))
    whole = (pc.field("start") >= start) & (pc.field("end") <= end)
    found = [_outermost(columns.of(legs.filter(whole), "vessel", "start", "end", *LAST_PLACE))]
    for table in source.fixes_of(legs.filter(~whole)):
        vessel, time, lon, lat = columns.of(table, "vessel", "time", "lon", "lat").values()
        fixes = {"vessel": vessel, "start": time, "end": time, "end_lon": lon, "end_lat": lat}
        found.append(_outermost(spans.clip(fixes, start, end)))
    ends = _outermost(columns.join(found))
    times = [pa.array(ends[name], TIME) for name in ("start", "end")]
    real = np.zeros(len(ends["vessel"]), dtype=bool)
    return pa.table(
        [ends["vessel"], *times, ends["end_lon"], ends["end_lat"], real],
        ["vessel", "first_seen", "time", "lon", "lat", "synthetic"],
    )


def vessels(source: Source, selection: Selection, visits: Placed | None) -> pa.Table:
    """Return the vessels that sent a position in the area and the period, or made those visits."""
    tables = {"heard": heard(source, selection), "identities": source.identities(selection.vessels)}
    query, parameters = HEARD, {}
    if visits:
        numbers = pa.array(np.arange(len(visits.events)))
        tables["events"] = visits.events.append_column("event", numbers)
        tables["parts"] = pa.table(visits.parts)
        query, parameters = VISITING, {"hour": rules.HOUR}
    with database.connect() as db:
        for name, table in tables.items():
            db.register(name, table)
        return db.sql(query, params=parameters).to_arrow_table()


def totals(
    source: Source, selection: Selection, regions: Sequence[Region] = (), cell: float | None = None
) -> pa.Table:
    """Total the positions for each vessel and day, and each cell of that size.

    Rows with no region cover the whole selection. Each of `regions` has rows of its own too.
    """
    return gather(in_region(TOTALS.empty_table(), None), _totals(source, selection, regions, cell))


def _in_area(source: Source, selection: Selection) -> Iterator[pa.Table]:
    for table in source.tracks(selection, whole=False):
        yield table.filter(_inside(selection.area, columns.of(table, "lon", "lat")))


def _outermost(legs: Columns) -> Columns:
    """Reduce each vessel's legs to its first start, and its last end with the place."""
    ordered = columns.take(legs, np.lexsort((legs["end"], legs["vessel"])))
    ways: dict[str, np.ufunc | str] = dict.fromkeys(("end", *LAST_PLACE), "last")
    return columns.reduce(ordered, columns.changes(ordered["vessel"]), ways | {"start": np.minimum})


def _last_fixes(table: pa.Table) -> pa.Table:
    marks = columns.of(table, "vessel", "suspect", "station", "synthetic")
    rows = np.flatnonzero(~marks["suspect"] & ~marks["station"])
    first, last = columns.runs(columns.changes(marks["vessel"][rows]))
    synthetic = pa.array(np.logical_or.reduceat(marks["synthetic"][rows], first))
    found = table.take(rows[last]).append_column("first_seen", table["time"].take(rows[first]))
    return found.set_column(FIXES.names.index("synthetic"), "synthetic", synthetic)


def _totals(
    source: Source, selection: Selection, regions: Sequence[Region], cell: float | None
) -> Iterator[pa.Table]:
    atlas, listed = Atlas(regions), source.periods(selection.vessels)
    cutter = lru_cache(CUTTERS_KEPT)(cutting.Cutter)
    for table in source.tracks(selection, whole=True):
        fixes = _prepare(table, selection.tz)
        fixes |= cutting.cell_of(fixes["lon"], fixes["lat"], cell) if cell else {}
        counting = np.ones(len(table), dtype=bool)
        if listed is not None:
            counting = within(listed, fixes["vessel"], fixes["time"])
            fixes["metres"] *= counting & np.roll(counting, 1)
        corners = (
            np.unique(np.floor(fixes["lon"]) + 1j * np.floor(fixes["lat"]))
            if regions
            else np.array([])
        )
        near = atlas.near(corners.real, corners.imag, corners.real + 1, corners.imag + 1)
        for region in [None, *near]:
            area = atlas.area(region) if region else selection.area
            inside = _inside(area, fixes)
            crossing = np.flatnonzero((inside != np.roll(inside, 1)) & (fixes["metres"] > 0))
            metres = fixes["metres"] * np.roll(inside, 1)
            if area and len(crossing):
                # The part inside of a step across the edge goes to the step's fix that is inside.
                shares = _shares_inside(cutter(area), fixes, crossing)
                owner = np.where(inside[crossing], crossing, crossing - 1)
                np.add.at(metres, owner, shares * fixes["metres"][crossing])
            yield in_region(_total(table, fixes | {"metres": metres}, inside & counting), region)


def _shares_inside(cutter: cutting.Cutter, fixes: Columns, rows: Indices) -> Floats:
    """Return the share that is inside of each step that arrives at those rows."""
    moves = {
        "step": np.arange(len(rows)),
        "start": np.zeros(len(rows), dtype=np.int64),
        "end": np.full(len(rows), rules.HOUR),  # Any duration gives the same shares.
        **{axis: fixes[axis][rows - 1] for axis in ("lon", "lat")},
        **{f"end_{axis}": fixes[axis][rows] for axis in ("lon", "lat")},
    }
    parts = cutter.inside(cutting.at_180(moves))
    return np.bincount(parts["step"], parts["end"] - parts["start"], len(rows)) / rules.HOUR


def _inside(area: Area | None, fixes: Columns) -> Mask:
    return area.holds(fixes["lon"], fixes["lat"]) if area else np.ones(len(fixes["lon"]), bool)


def _prepare(table: pa.Table, tz: str) -> Columns:
    """Add each fix's row, its local day, and its distance from the fix before.

    Suspect fixes are sorted last, so that no distance is measured through them.
    """
    local = pc.local_timestamp(table["time"].cast(pa.timestamp("us", tz)))
    fixes = columns.of(table, "vessel", "time", "lon", "lat", "suspect", "station", "synthetic")
    fixes |= {"day": local.cast(pa.date32()).to_numpy(), "row": np.arange(len(table))}
    fixes = columns.take(fixes, np.argsort(fixes["suspect"], kind="stable"))
    length, impossible = steps.arriving(fixes | {"track": fixes["vessel"]})
    unseen = np.diff(fixes["time"], prepend=0) > rules.LONGEST_DISTANCE_STEP
    no_step = impossible | unseen | fixes["suspect"] | fixes["station"]
    return fixes | {"metres": np.where(no_step, 0, length)}


def _total(table: pa.Table, fixes: Columns, inside: Mask) -> pa.Table:
    rows = np.flatnonzero(inside)
    kept = columns.take(fixes, rows)
    kept["positions"] = np.ones(len(rows), dtype=np.int64)
    keys = [kept[name] for name in ("vessel", "day", "suspect", *cutting.CELL) if name in kept]
    summed = columns.reduce(kept, columns.changes(*keys), ADDING)
    named = {name: table[name].take(summed["row"]) for name in ("vessel_id", "mmsi")}
    no_cell = dict.fromkeys(cutting.CELL, pa.nulls(len(summed["row"])))
    every = no_cell | summed | named | {"first": summed["time"]}
    return pa.table({name: every[name] for name in TOTALS.names}).cast(TOTALS)
