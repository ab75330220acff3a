"""Area visits from the local store: each stay of a vessel in an area, from entry to exit.

A visit goes on through a brief silence that begins and ends inside, since no exit was seen. It ends
at the last position before any other silence or an impossible jump, and another begins if the
track resumes inside.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns
from skylight_api.answering import cutting, routes, spans
from skylight_api.answering.routes import LONGEST_SILENCE_IN_A_VISIT, SILENCE, Routes
from skylight_api.columns import Columns
from skylight_api.detection import ongoing, rules
from skylight_api.errors import TooManyResults, Unanswerable
from skylight_api.regions import Region
from skylight_api.source import EVENTS, EVIDENCE, MAX_RESULTS, Selection, Source, Vessels
from skylight_api.wording import Text

LABEL = Text("area visit", "visita al área")
RULE = Text(
    "Area visit: a vessel's track is inside the area, with a straight line between positions. A"
    " silence of {} h or more ends a visit, unless it begins and ends inside and lasts at most {}"
    " h.",
    "Visita al área: la trayectoria de un buque está dentro del área, con una línea recta entre"
    " posiciones. Un silencio de {} h o más termina la visita, salvo que empiece y acabe dentro y"
    " dure como máximo {} h.",
    "area_visit",
).format(SILENCE // rules.HOUR, LONGEST_SILENCE_IN_A_VISIT // rules.HOUR)
NEEDS_AN_AREA = Text(
    "Area visits need an area. Give a region, a geometry or a point, or group by region.",
    "Las visitas necesitan un área. Indique una región, un área dibujada o un punto, o agrupe por"
    " región.",
)
MARGIN = SILENCE
"""How far beyond the period stays are followed at first."""
WIDENING = 16


def in_period(
    source: Source, selection: Selection, regions: Sequence[Region], cell: float | None
) -> Iterator[tuple[Region | None, Columns]]:
    """Yield the stays in each region, and then with no region those in the whole selection.

    A stay that reaches far outside the period is cut short there. With no area, the whole
    selection is all of the regions together.
    """
    if selection.area is None and not regions:
        raise Unanswerable(NEEDS_AN_AREA)
    legs = source.legs(_visitors(selection))
    during = _around(selection, _vessels_of(legs), MARGIN)
    found = Routes(source, legs, during, within=selection.area, across_silences=False, cell=cell)
    everywhere = [found.inside(selection.area) if selection.area else routes.no_stays(cell)]
    for region, stays in found.inside_each(regions):
        yield region, stays
        if selection.area is None:
            everywhere.append(stays)
    yield None, routes.join(columns.join(everywhere))


def whole(source: Source, selection: Selection) -> Columns:
    """Return the stays of the visits that meet the period, from each entry to its exit.

    The search widens only for the vessels that are still inside at its edge, so a short period
    does not read the whole history.
    """
    if selection.area is None:
        raise Unanswerable(NEEDS_AN_AREA)
    legs = source.legs(_visitors(selection))
    vessels, margin = _vessels_of(legs), MARGIN
    finished = [routes.no_stays(None)]
    while len(vessels):
        during = _around(selection, vessels, margin)
        found = Routes(source, legs, during, within=selection.area, across_silences=False)
        stays = found.inside(selection.area)
        visits = _joined(stays, routes.brief_silences(_of_visitors(legs, stays)))
        visits = columns.take(visits, spans.meeting(visits, _around(selection, vessels, 0)))
        stays = columns.take(stays, spans.meeting(stays, visits))
        at_edge = (visits["start"] <= during["start"][0]) | (visits["end"] >= during["end"][0])
        vessels, margin = np.unique(visits["vessel"][at_edge]), margin * WIDENING
        finished.append(columns.take(stays, ~np.isin(stays["vessel"], vessels)))
    return routes.join(columns.join(finished))


def as_events(source: Source, selection: Selection, stays: Columns) -> tuple[pa.Table, Columns]:
    """Describe the visits in the period as an `EVENTS` table, and return their silences too."""
    legs = _of_visitors(source.legs(_visitors(selection)), stays)
    silences = routes.brief_silences(legs)
    start, end = spans.microseconds(selection.start), spans.microseconds(selection.end)
    visits = _joined(spans.union(stays), silences)
    visits = columns.take(visits, (visits["end"] >= start) & (visits["start"] <= end))
    events = _described(source.identities(_visitors(selection)), legs, visits)
    if _visitors(selection) != selection.vessels:
        events = events.filter(pc.field("vessel_type").isin(list(selection.vessels.types)))
    return events, silences


def _visitors(selection: Selection) -> Vessels:
    """Return the vessels to follow. Like any event, a visit has the type that held at its time."""
    if "area_visit" in selection.event_types:
        return replace(selection.vessels, types=frozenset())
    return selection.vessels


def _vessels_of(legs: pa.Table) -> np.ndarray:
    vessel = legs["vessel"].to_numpy()
    return np.asarray(vessel[columns.changes(vessel)])


def _of_visitors(legs: pa.Table, stays: Columns) -> pa.Table:
    vessel, visitors = legs["vessel"].to_numpy(), np.unique(stays["vessel"])
    first = np.searchsorted(vessel, visitors)
    rows, nth = columns.fan_out(np.searchsorted(vessel, visitors, "right") - first)
    return legs.take(first[rows] + nth)


def _joined(stays: Columns, silences: Columns) -> Columns:
    """Join ordered stays into visits. The line across a silence may leave the area for a while."""
    one, two = columns.take(stays, slice(-1)), columns.take(stays, slice(1, None))
    silence = columns.latest(silences["vessel"], silences["start"], one["vessel"], one["end"])
    goes_on = (silence >= 0) & (one["vessel"] == two["vessel"])
    goes_on[goes_on] = two["start"][goes_on] <= silences["end"][silence[goes_on]]
    opens = np.append(True, ~goes_on)[: len(stays["start"])]
    return columns.reduce(stays, opens, dict.fromkeys(spans.AT_THE_END, "last"))


def _described(identities: pa.Table, legs: pa.Table, stays: Columns) -> pa.Table:
    count = len(stays["start"])
    if not count:
        return EVENTS.empty_table()
    if count > MAX_RESULTS:
        raise TooManyResults(
            Text(
                "More than {:,} visits match. Narrow the search.",
                "Coinciden más de {:,} visitas. Acote la búsqueda.",
            ).format(MAX_RESULTS)
        )
    vessels = _as_they_were(identities, stays)
    named = zip(vessels["vessel_id"].to_pylist(), stays["start"].tolist(), strict=True)
    alike = {"type": "area_visit", "label": LABEL, "rule": RULE, "chosen": True}
    alike |= dict.fromkeys(("other_chosen", "partly_outside"), False)
    known = {
        **{name: pa.repeat(value, count) for name, value in alike.items()},
        **{name: stays[name] for name in ("vessel", "start", "end")},
        **{name: stays[name].round(6) for name in ("lon", "lat", "end_lon", "end_lat")},
        **cutting.bounds(stays),
        **vessels,
        "id": [hashlib.sha256(f"visit/{id}/{at}".encode()).hexdigest()[:20] for id, at in named],
        "hours": ((stays["end"] - stays["start"]) / rules.HOUR).round(3),
        "ongoing": _ongoing(legs, stays),
        "evidence": _evidence(legs, stays),
    }
    return _filled(known, EVENTS, count)


def _around(selection: Selection, vessels: np.ndarray, margin: int) -> Columns:
    """Return the period for each vessel, with a margin on both sides."""
    return {
        "vessel": vessels,
        "start": np.full(len(vessels), spans.microseconds(selection.start) - margin),
        "end": np.full(len(vessels), spans.microseconds(selection.end) + margin),
    }


def _as_they_were(identities: pa.Table, stays: Columns) -> dict[str, pa.ChunkedArray]:
    """Return the vessel of each stay, with the details that held at its start."""
    keys, vessel = np.unique(stays["vessel"], return_inverse=True)
    vessels = identities.take(pc.index_in(keys, identities["vessel"].combine_chunks()))
    histories = vessels["history"].combine_chunks()
    history = pa.Table.from_struct_array(histories.flatten())
    owner, since = (
        histories.value_parent_indices().to_numpy(),
        columns.of(history, "start")["start"],
    )
    row = columns.latest(owner, since, vessel, stays["start"])
    row = np.where(row >= 0, row, np.searchsorted(owner, vessel))
    then = history.take(pa.array(row, mask=~np.isin(vessel, owner)))
    lasting = {name: vessels[name].take(vessel) for name in ("vessel_id", "mmsi", "flag")}
    details = {"name": then["name"], "imo": then["imo"], "vessel_type": then["type"]}
    return lasting | details | {"synthetic": vessels["synthetic"].take(vessel)}


def _ongoing(legs: pa.Table, stays: Columns) -> np.ndarray:
    """Mark the stays that reach their vessel's latest position, if that is recent."""
    every = columns.of(legs, "vessel", "end")
    latest = every["end"][np.searchsorted(every["vessel"], stays["vessel"], "right") - 1]
    return np.asarray((stays["end"] >= latest) & ongoing.is_recent(stays["end"]))


def _evidence(legs: pa.Table, stays: Columns) -> pa.ChunkedArray:
    beginnings, endings = routes.breaks(legs)
    seen = {
        "entry_seen": ~spans.meeting(stays | {"end": stays["start"]}, beginnings),
        "exit_seen": ~spans.meeting(stays | {"start": stays["end"]}, endings),
    }
    return _filled(seen, pa.schema(EVIDENCE), len(stays["start"])).to_struct_array()


def _filled(known: Mapping[str, object], schema: pa.Schema, count: int) -> pa.Table:
    """Make a table of that schema, with nulls in the columns that are not known."""
    return pa.table({e.name: known.get(e.name, pa.nulls(count, e.type)) for e in schema}).cast(
        schema
    )
