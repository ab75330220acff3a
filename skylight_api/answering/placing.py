"""Finds the parts of events that lie in the area and the period, and so their hours inside."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, stopping
from skylight_api.answering import area_visits, cutting, spans
from skylight_api.answering.routes import Routes
from skylight_api.columns import Columns
from skylight_api.detection import ongoing, rules
from skylight_api.errors import Unanswerable
from skylight_api.geometry import Area, Mask
from skylight_api.regions import Atlas, Region
from skylight_api.source import BOUNDS, CHOSEN, DETECTION_TYPES, Selection, Source, Vessels, within
from skylight_api.wording import Text

NO_VESSEL = -1
SIDES = ("vessel", "other_vessel")


@dataclass(frozen=True)
class Placed:
    """The events in one region, or in the whole selection if `region` is None."""

    region: Region | None
    events: pa.Table
    """`EVENTS` with `hours_inside`, `silent_hours`, `inferred`, `unmeasured` and `verdict`.

    One that is `unmeasured` has no hours. `exact_hours` is `hours_inside` before rounding.
    """
    parts: Columns
    """The spans that count, each with its `event`'s row, the marks `CHOSEN` and any cell."""


def find(
    source: Source, selection: Selection, regions: Sequence[Region] = (), cell: float | None = None
) -> Iterator[Placed]:
    """Yield the selected events, and then those in each of `regions`, in batches.

    The batch or batches for the whole selection always come, even if they are empty.
    """
    if source.kind == "live":
        yield from _by_their_ends(source, selection, regions, cell)
        return
    detected = selection.event_types - {"area_visit", "detection"}
    if detected or not selection.event_types:
        yield from _along_routes(source, replace(selection, event_types=detected), regions, cell)
    if "area_visit" in selection.event_types:
        yield from visits(source, selection, regions, cell)
    if "detection" in selection.event_types:
        yield from _at_points(source, selection, regions, cell)


def search(source: Source, selection: Selection) -> pa.Table:
    """Return the selected events, sorted by start and id. Visits have their true ends."""
    tables = []
    if source.kind == "local" and "area_visit" in selection.event_types:
        stays = area_visits.whole(source, selection)
        tables.append(
            _visits(source, selection, None, stays, source.periods(selection.vessels)).events
        )
        selection = replace(selection, event_types=selection.event_types - {"area_visit"})
    if selection.event_types or not tables:
        tables += [each.events for each in find(source, selection)]
    return pa.concat_tables(tables).sort_by([("start", "ascending"), ("id", "ascending")])


def visits(
    source: Source, selection: Selection, regions: Sequence[Region] = (), cell: float | None = None
) -> Iterator[Placed]:
    """Yield the local store's area visits. Only their parts within the period are exact.

    So if the period is long over, it is unknown whether a visit that outlasts it is `ongoing`.
    """
    listed, end = source.periods(selection.vessels), spans.microseconds(selection.end)
    for region, stays in area_visits.in_period(source, selection, regions, cell):
        placed = _visits(source, selection, region, stays, listed)
        events = placed.events
        is_cut = columns.of(events, "end")["end"] > end
        unknown = is_cut & ~ongoing.is_recent(np.array(end), area_visits.MARGIN)
        marks = pa.array(events["ongoing"].to_numpy(), pa.bool_(), mask=unknown)
        yield replace(placed, events=events.drop_columns("ongoing").append_column("ongoing", marks))


def _visits(
    source: Source,
    selection: Selection,
    region: Region | None,
    stays: Columns,
    listed: pa.Table | None,
) -> Placed:
    """Place the visits that these stays make up, and mark those with hours in a silence."""
    events, silences = area_visits.as_events(source, selection, stays)
    placed = _place(region, events, stays, selection, listed)
    rows, silence = spans.overlaps(placed.parts, silences)
    ends = (silences[name][silence] for name in ("start", "end"))
    events = placed.events
    silent = _length(spans.clip(columns.take(placed.parts, rows), *ends), len(events))
    for name, column in (
        ("silent_hours", (silent / rules.HOUR).round(3)),
        ("inferred", events["inferred"].to_numpy() | (silent > 0)),
    ):
        events = events.set_column(events.column_names.index(name), name, pa.array(column))
    return replace(placed, events=events)


def _along_routes(
    source: Source, selection: Selection, regions: Sequence[Region], cell: float | None
) -> Iterator[Placed]:
    """Place each event by the route of its first vessel from start to end, pauses included."""
    events, listed = source.events(replace(selection, area=None)), source.periods(selection.vessels)
    if not len(events) or not (selection.area or regions or cell):
        yield _place(None, events, None, selection, listed)
        return
    routes = Routes(
        source,
        source.legs(Vessels()),
        spans.union(_spans(events)),
        within=selection.area,
        across_silences=True,
        cell=cell,
    )
    stays = routes.inside(selection.area) if selection.area or cell else None
    whole = _place(None, events, stays, selection, listed)
    yield whole
    for region, stays in routes.inside_each(regions):
        yield _place(region, events, stays, selection, listed)


def _at_points(
    source: Source, selection: Selection, regions: Sequence[Region], cell: float | None
) -> Iterator[Placed]:
    """Place the local store's satellite detections, each of which is one point at one moment."""
    listed = source.periods(selection.vessels)

    def placed(region: Region | None, events: pa.Table) -> Placed:
        found = _place(region, events, None, selection, listed)
        if not cell:
            return found
        points = columns.take(columns.of(found.events, "lon", "lat"), found.parts["event"])
        return replace(found, parts=found.parts | cutting.cell_of(**points, size=cell))

    events = source.events(replace(selection, event_types=frozenset(["detection"])))
    yield placed(None, events)
    atlas, points = Atlas(regions), columns.of(events, "lon", "lat")
    for region in atlas.near(**columns.of(events, *BOUNDS)):
        yield placed(region, events.filter(atlas.area(region).holds(**points)))


def _by_their_ends(
    source: Source, selection: Selection, regions: Sequence[Region], cell: float | None
) -> Iterator[Placed]:
    """Place the live source's events, of which only the start and the end are known."""
    if cell:
        raise Unanswerable(
            Text(
                "Skylight gives only the two ends of an event, so its hours cannot be divided"
                " among cells. Search the local store instead (--source local).",
                "Skylight solo da los dos extremos de un evento, así que sus horas no se pueden"
                " repartir entre celdas. Busque en el almacén local (--source local).",
            )
        )

    def placed(region: Region | None, area: Area | None) -> Placed:
        events = source.events(replace(selection, area=area))
        listed = selection.vessels.periods(_named_in(events)) if selection.vessels.dated else None
        unmeasured = _leaves(events, area) if area else None
        return _place(region, events, None, selection, listed, unmeasured)

    whole = placed(None, selection.area)
    yield whole
    atlas = Atlas(regions)
    for region in atlas.near(**columns.of(whole.events, *BOUNDS)):
        yield placed(region, atlas.area(region))


def _place(
    region: Region | None,
    events: pa.Table,
    stays: Columns | None,
    selection: Selection,
    listed: pa.Table | None,
    unmeasured: Mask | None = None,
) -> Placed:
    """Keep the parts of the events that lie in the stays, the period and the times of listing.

    With no stays, the whole of each event is in the area.
    """
    stopping.check()
    events = events.append_column("verdict", _verdicts(events))
    if selection.verdicts:
        events = events.filter(pc.field("verdict").isin(list(selection.verdicts)))
        unmeasured = None  # An instant has no hours to miss.
    if stays is not None:
        events = events.filter(pc.is_in(events["vessel"], pa.array(np.unique(stays["vessel"]))))
    count, whole = len(events), _spans(events)
    parts = whole | {"event": np.arange(count), "heard": np.ones(count, dtype=bool)}
    if stays is not None:
        rows, stay = spans.overlaps(whole, stays)
        kept = [name for name in ("heard", *cutting.CELL) if name in stays]
        parts = columns.take(parts, rows) | {name: stays[name][stay] for name in kept}
        parts = spans.clip(parts, stays["start"][stay], stays["end"][stay])
    heard = np.bincount(parts["event"], parts["heard"], count) > 0
    parts = _in_period(parts, events, selection)
    outside = _length(parts, count) < whole["end"] - whole["start"]
    parts = _without_instants(_while_listed(parts, events, listed), count)
    unmeasured = np.zeros(count, dtype=bool) if unmeasured is None else unmeasured
    unknown = unmeasured | events["hours"].is_null().to_numpy()
    hours = _length(parts, count) / rules.HOUR
    figures = {
        "partly_outside": outside | events["partly_outside"].to_numpy(),
        "hours_inside": pa.array(hours.round(3), mask=unknown),
        "exact_hours": pa.array(hours, mask=unknown),
        "inferred": ~heard,
        "silent_hours": pa.nulls(count, pa.float64()),
        "unmeasured": unmeasured,
    }
    events = events.drop_columns("partly_outside")
    for name, column in figures.items():
        events = events.append_column(name, pa.array(column))
    found, parts["event"] = np.unique(parts["event"], return_inverse=True)
    return Placed(region, events.take(found), parts)


def _verdicts(events: pa.Table) -> pa.ChunkedArray:
    """Return each detection's verdict, and null for any other event."""
    given = pc.struct_field(events["evidence"], "detection_type")
    known = pc.index_in(given, pa.array(DETECTION_TYPES.values()))
    verdicts = pa.array(DETECTION_TYPES.keys()).take(known).fill_null("unknown")
    return pc.if_else(pc.equal(events["type"], "detection"), verdicts, None)


def _spans(events: pa.Table) -> Columns:
    """Return each event's span. A live one can have hours but no end, or neither."""
    start = columns.of(events, "start")["start"]
    lasting = np.nan_to_num(events["hours"].to_numpy()) * rules.HOUR
    end = np.where(
        events["end"].is_null().to_numpy(),
        start + lasting.astype(np.int64),
        columns.of(events, "end")["end"],
    )
    return {"vessel": events["vessel"].fill_null(NO_VESSEL).to_numpy(), "start": start, "end": end}


def _in_period(parts: Columns, events: pa.Table, selection: Selection) -> Columns:
    """Clip the parts to the period.

    A gap that begins or ends in the area is found for as long as it lasts, since nothing shows
    when the vessel left or came. Outside the period, such an end adds no time.
    """
    start, end = spans.microseconds(selection.start), spans.microseconds(selection.end)
    is_gap = pc.equal(events["type"], "gap").to_numpy()[parts["event"]]
    moved = is_gap & parts["heard"]
    nearest = {
        name: np.where(moved, parts[name].clip(start, end), parts[name])
        for name in ("start", "end")
    }
    return spans.clip(parts | nearest, start, end)


def _while_listed(parts: Columns, events: pa.Table, listed: pa.Table | None) -> Columns:
    """Mark whether each vessel is chosen during each part, and keep the parts where one is."""
    keys = [events[side].fill_null(NO_VESSEL).to_numpy() for side in SIDES]
    if listed is not None:
        periods = columns.of(listed)
        for key in keys:
            rows, period = spans.overlaps(parts | {"vessel": key[parts["event"]]}, periods)
            edges = np.append(periods["start"][period], periods["end"][period] + 1)
            parts = spans.split(parts, np.tile(rows, 2), edges)
    for mark, key in zip(CHOSEN, keys, strict=True):
        parts[mark] = events[mark].to_numpy()[parts["event"]]
        if listed is not None:
            vessel, middle = key[parts["event"]], (parts["start"] + parts["end"]) // 2
            parts[mark] &= within(listed, vessel, middle) | (vessel == NO_VESSEL)
    return columns.take(parts, parts["chosen"] | parts["other_chosen"])


def _without_instants(parts: Columns, count: int) -> Columns:
    """Drop the parts with no length, unless their event has no other.

    Otherwise an event would count in a cell or on a day that it only touches.
    """
    lasts = _length(parts, count) > 0
    return columns.take(parts, (parts["end"] > parts["start"]) | ~lasts[parts["event"]])


def _length(parts: Columns, count: int) -> np.ndarray:
    return np.bincount(parts["event"], parts["end"] - parts["start"], count)


def _named_in(events: pa.Table) -> pa.Table:
    """Return the identifiers of the vessels in these events, as `Vessels.periods` takes them."""
    named: dict[int, dict[str, object]] = {}
    for prefix in ("", "other_"):
        facts = (events[prefix + name].to_pylist() for name in ("vessel", "vessel_id", "imo"))
        for key, vessel_id, imo in zip(*facts, strict=True):
            if key is not None and (imo or key not in named):
                named[key] = {"vessel": key, "mmsi": key, "vessel_id": vessel_id, "imos": [imo]}
    names = ("vessel", "mmsi", "vessel_id", "imos")
    return pa.table({name: [each[name] for each in named.values()] for name in names})


def _leaves(events: pa.Table, area: Area) -> Mask:
    """Mark the events that last some time, and have an end that is not known to be in the area."""
    ends = columns.of(events, "lon", "lat", "end_lon", "end_lat", "hours", "ongoing")
    ends_inside = ends["ongoing"] | area.holds(ends["end_lon"], ends["end_lat"])
    return np.asarray((ends["hours"] > 0) & ~(area.holds(ends["lon"], ends["lat"]) & ends_inside))
