"""Asks Skylight for a little more than a selection's events, and keeps exactly those."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api.detection.rules import RULES
from skylight_api.errors import TooManyResults, Unanswerable
from skylight_api.geometry import Area, Box
from skylight_api.live import shapes
from skylight_api.live.harvesting import NARROWEST_DEGREES, SECOND, WORLD, Window, strips
from skylight_api.live.vessels import MAX_VESSELS, keyed, numbers, vessel_type
from skylight_api.satellites import rules as satellites
from skylight_api.source import BOUNDS, CHOSEN, EVENTS, Selection, Vessels
from skylight_api.wording import Text

MAX_EVENTS = 100_000
LOOK_BACK = timedelta(days=3)
"""Skylight filters on an event's start. This finds those that reach into the period."""


@dataclass(frozen=True)
class Kind:
    """One of Skylight's types of event, in this API's terms."""

    type: str
    label: Text
    rule: Text


def _kind(type: str, label: Text, english: str, spanish: str) -> Kind:
    rule = Text("Reported by Skylight, because {}.", "Informado por Skylight, porque {}.")
    return Kind(type, label, rule.format(Text(english, spanish)).coded(f"live_{type}"))


_DETECTION = _kind(
    "detection",
    satellites.LABEL,
    "its model found a vessel in a satellite image",
    "su modelo halló un buque en una imagen de satélite",
)
KINDS = {
    "fishing_activity_history": _kind(
        "fishing",
        RULES["fishing"].label,
        "its model scored the track",
        "su modelo evaluó la trayectoria",
    ),
    "standard_rendezvous": _kind(
        "rendezvous",
        RULES["rendezvous"].label,
        "two AIS tracks stayed together",
        "dos trayectorias AIS permanecieron juntas",
    ),
    "dark_rendezvous": _kind(
        "dark_rendezvous",
        Text("possible dark rendezvous", "posible encuentro sin AIS"),
        "a model scored one track",
        "un modelo evaluó una sola trayectoria",
    ),
    "aoi_visit": _kind(
        "area_visit",
        Text("area visit", "visita al área"),
        "a vessel entered an area of interest",
        "un buque entró en un área de interés",
    ),
    "speed_range": _kind(
        "speed_range",
        Text("speed range", "rango de velocidad"),
        "a vessel kept to an area's range of speeds",
        "un buque se mantuvo en el rango de velocidad de un área",
    ),
    **dict.fromkeys(("viirs", "sar_sentinel1", "eo_sentinel2", "eo_landsat_8_9"), _DETECTION),
}
PAIRED = "standard_rendezvous"
STAYS = ("aoi_visit", "speed_range")
"""Events that last while a vessel stays in an area, and have no end until it leaves."""


def windows(
    selection: Selection, types: tuple[str, ...], start: datetime, end: datetime
) -> Iterator[Window]:
    period = (start.replace(microsecond=0), end.replace(microsecond=0) + SECOND)
    mmsi = numbers(selection.vessels)
    for box in _boxes(selection):
        if mmsi is None or len(mmsi) > MAX_VESSELS:
            yield Window(types, *period, box)
            continue
        yield from (Window(types, *period, box, each) for each in sorted(mmsi))
        if box and PAIRED in types:  # Skylight filters on an event's first vessel alone.
            yield Window((PAIRED,), *period, box)


def wanted_types(selection: Selection) -> tuple[str, ...]:
    if missing := selection.event_types - {kind.type for kind in KINDS.values()}:
        raise Unanswerable(
            Text(
                "Skylight has no {} events. They are detected in the AIS files that are loaded."
                " Search the local store instead (--source local).",
                "Skylight no tiene eventos de tipo {}. Se detectan en los archivos AIS cargados."
                " Busque en el almacén local (--source local).",
            ).format(", ".join(sorted(missing)))
        )
    chosen = selection.event_types
    return tuple(theirs for theirs, kind in KINDS.items() if kind.type in chosen or not chosen)


@dataclass
class Selector:
    """Keeps the events that meet a selection, as columns, which take far less memory."""

    selection: Selection
    now: datetime
    unplaced: int = 0
    """How many were left out because nothing shows whether they are in the area."""
    _tables: list[pa.Table] = field(default_factory=lambda: [EVENTS.empty_table()])

    def take(self, events: list[shapes.Event]) -> None:
        selection, types = self.selection, wanted_types(self.selection)
        rows = []
        for event in events:
            if event.event_type not in types:
                continue
            row = _row(event, selection.vessels, self.now)
            last = self.now if row["ongoing"] else row["end"] or row["start"]
            in_period = last >= selection.start and row["start"] <= selection.end
            if in_period and any(row[mark] for mark in CHOSEN):
                row["partly_outside"] = row["start"] < selection.start or last > selection.end
                rows.append(row)
        if selection.area:
            rows = self._inside(rows, selection.area)
        self._tables.append(pa.Table.from_pylist(rows, EVENTS))
        if sum(map(len, self._tables)) > MAX_EVENTS:
            raise TooManyResults(
                Text(
                    "Skylight has over {:,} such events. Narrow the search.",
                    "Skylight tiene más de {:,} eventos así. Acote la búsqueda.",
                ).format(MAX_EVENTS)
            )

    def table(self) -> pa.Table:
        return pa.concat_tables(self._tables).sort_by([("start", "ascending"), ("id", "ascending")])

    def _inside(self, rows: list[dict[str, Any]], area: Area) -> list[dict[str, Any]]:
        """Return the events with a known end in the area. One with an end outside is marked."""
        inside, outside = np.zeros((2, len(rows)), dtype=bool)
        for prefix in ("", "end_"):
            lon = np.array([row[f"{prefix}lon"] for row in rows], dtype=float)
            lat = np.array([row[f"{prefix}lat"] for row in rows], dtype=float)
            known = ~np.isnan(lon)
            held = area.holds(lon[known], lat[known])
            inside[known] |= held
            outside[known] |= ~held
        self.unplaced += int(np.sum(~inside & ~outside))
        for index in np.flatnonzero(outside):
            rows[index]["partly_outside"] = True
        return [rows[index] for index in np.flatnonzero(inside)]


def _boxes(selection: Selection) -> list[Box | None]:
    """Cover the area with boxes. It is not known how Skylight reads a more complex polygon."""
    if selection.area is None:
        return [None]
    pad = NARROWEST_DEGREES
    boxes: list[Box | None] = []
    for west, south, east, north in selection.area.boxes:
        west, east = max(west - pad, -180), min(east + pad, 180)
        south, north = max(south - pad, -90), min(north + pad, 90)
        boxes.extend(strips((west, south, east, north)))
    return boxes


def _admitted(one: shapes.Vessel | None, vessels: Vessels, start: datetime, end: datetime) -> bool:
    if one is None:
        return False
    kind = vessel_type(one.vessel_type)
    flags = [*one.country_code, None]
    known_as = keyed(one.mmsi)["vessel_id"]
    return any(
        vessels.admit(one.mmsi, [one.imo], [one.name], flag, kind, known_as, (), start, end)
        for flag in flags
    )


def _row(event: shapes.Event, vessels: Vessels, now: datetime) -> dict[str, Any]:
    kind = KINDS[event.event_type]
    row = {
        "id": event.event_id,
        "type": kind.type,
        "label": kind.label,
        "rule": kind.rule,
        "evidence": _evidence(event),
        "synthetic": False,
        **_times(event, now),
        **_places(event),
    }
    pair = event.vessels or shapes.Pair()
    last = now if row["ongoing"] else row["end"] or row["start"]
    for prefix, vessel in (("", pair.vessel0), ("other_", pair.vessel1)):
        admitted = _admitted(vessel, vessels, event.start.time, last)
        row[f"{prefix}chosen"] = admitted or (not prefix and vessels == Vessels())
        if vessel:
            row |= {prefix + name: value for name, value in keyed(vessel.mmsi).items()}
            row[f"{prefix}name"], row[f"{prefix}imo"] = vessel.name, vessel.imo
            row[f"{prefix}flag"] = next(iter(vessel.country_code), None)
            row[f"{prefix}vessel_type"] = vessel_type(vessel.vessel_type)
    return row


def _evidence(event: shapes.Event) -> dict[str, Any]:
    details = event.event_details or shapes.Details()
    scores = (details.score, details.fishing_score, details.osr_score)
    return {
        "source_event": event.event_type,
        "detection_type": details.detection_type,
        "estimated_length_m": details.estimated_length,
        "score": next((score for score in scores if score is not None), None),
    }


def _end(event: shapes.Event) -> shapes.Start | shapes.End:
    """Return an event's end. A detection is one instant, so it ends where it starts."""
    if KINDS[event.event_type].type == "detection" and not (event.end and event.end.time):
        return event.start
    return event.end or shapes.End()


def _times(event: shapes.Event, now: datetime) -> dict[str, Any]:
    """Return an event's start, end and length.

    A stay without an end is still going on. Any other event without one has an unknown length.
    """
    start, end = event.start.time, _end(event).time
    ongoing = end is None and event.event_type in STAYS
    if end and end < start:
        end = None
    last = max(now, start) if ongoing else end
    hours = round((last - start) / timedelta(hours=1), 3) if last else None
    return {"start": start, "end": end, "ongoing": ongoing, "hours": hours}


def _places(event: shapes.Event) -> dict[str, float | None]:
    start, end = event.start.point, _end(event).point
    lons = [point.lon for point in (start, end) if point]
    lats = [point.lat for point in (start, end) if point]
    bounds = (min(lons), min(lats), max(lons), max(lats)) if lons else WORLD
    places: dict[str, float | None] = dict(zip(BOUNDS, bounds, strict=True))
    for prefix, point in (("", start), ("end_", end)):
        places[f"{prefix}lon"] = point.lon if point else None
        places[f"{prefix}lat"] = point.lat if point else None
    return places


def warnings(events: pa.Table, unplaced: int) -> Iterator[Text]:
    """Yield what an answer must say about these events."""
    ongoing = len(events.filter(pc.field("ongoing")))
    if ongoing:
        yield Text(
            "Events that are still going on: {:,}. Skylight has not seen the vessel leave, so they"
            " have no end, and their hours are counted as if it were still there.",
            "Eventos aún en curso: {:,}. Skylight no ha visto salir al buque, así que no tienen"
            " fin y sus horas se cuentan como si siguiera allí.",
            "live_ongoing",
        ).format(ongoing)
    if events["hours"].null_count:
        yield Text(
            "Events for which Skylight gives no usable end: {:,}. They are counted, but their"
            " hours are unknown and are left out of any total.",
            "Eventos de los que Skylight no da un fin útil: {:,}. Se cuentan, pero sus horas se"
            " desconocen y no entran en ningún total.",
            "live_no_end",
        ).format(events["hours"].null_count)
    if events["lon"].null_count:
        yield Text(
            "Events for which Skylight gives no starting position: {:,}. They are counted, but are"
            " not on the map.",
            "Eventos de los que Skylight no da la posición inicial: {:,}. Se cuentan, pero no"
            " están en el mapa.",
            "live_no_start_position",
        ).format(events["lon"].null_count)
    if unplaced:
        yield Text(
            "Events near the area for which Skylight gives no position: {:,}. They are left out,"
            " so the count may be too low.",
            "Eventos cercanos al área de los que Skylight no da posición: {:,}. Se omiten, así que"
            " el recuento puede quedarse corto.",
            "live_unplaced",
        ).format(unplaced)
    kinds = pc.struct_field(events["evidence"], "detection_type").to_pylist()
    if any(kinds):
        yield Text(
            "Of the detections, {:,} matched no AIS signal (`dark`) and {:,} matched one"
            " (`ais_correlated`). Dark does not show that AIS was switched off: many vessels need"
            " not carry it.",
            "De las detecciones, {:,} no coincidieron con ninguna señal AIS y {:,} sí. Eso no"
            " demuestra que se apagara el AIS: muchos buques no están obligados a llevarlo.",
            "live_detections",
        ).format(kinds.count("dark"), kinds.count("ais_correlated"))
