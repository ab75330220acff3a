"""Answers from the user's Skylight account."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, records
from skylight_api.errors import Unanswerable
from skylight_api.live import events, vessels
from skylight_api.live.areas import Areas
from skylight_api.live.graphql import Skylight, stamp
from skylight_api.live.harvesting import Harvest
from skylight_api.reading.listings import plain_number
from skylight_api.regions import Region
from skylight_api.scope import Owner
from skylight_api.source import EARLIEST, IDENTITIES, Basis, Selection, Source, Vessels, within
from skylight_api.wording import Text

HISTORY = timedelta(days=540) - timedelta(minutes=30)  # A long query must not outrun the limit.
TRACK_MARGIN = timedelta(days=1)
EARLIER_CALLS, EARLIER_SECONDS = 300, 120
"""What may be spent on stays that began long before the period. Skylight cannot be asked for only
those that are still open, so all are read."""

EVENTS_NOTE = Text(
    "From Skylight, an event is in the area if its start or its end is. Fishing and rendezvous are"
    " found only if they began at most {} days before the period.",
    "En Skylight, un evento está en el área si lo está su inicio o su fin. La pesca y los"
    " encuentros solo se hallan si empezaron como máximo {} días antes del periodo.",
    "live_events",
).format(events.LOOK_BACK.days)
TYPES_NOTE = Text(
    "Skylight has no loitering, gaps or port visits. The local store does: --source local.",
    "Skylight no tiene merodeos, interrupciones ni escalas. El almacén local sí (--source local).",
    "live_types",
)
LISTED_NOTE = Text(
    "Skylight is asked for the MMSIs on the watch list, so a listed IMO number is not found under"
    " another MMSI.",
    "A Skylight se le piden los MMSI de la lista, así que un número OMI de la lista no se halla"
    " bajo otro MMSI.",
    "live_watchlist",
)
NO_ROUTES = Text(
    "Skylight does not give the routes of all vessels. Search the local store instead (--source"
    " local).",
    "Skylight no da las rutas de todos los buques. Busque en el almacén local (--source local).",
)
SECOND_VESSEL_NOTE = Text(
    "Without an area, Skylight finds a rendezvous only where it lists this vessel first.",
    "Sin un área, Skylight solo halla un encuentro si este buque figura en primer lugar.",
    "live_second_vessel",
)
UNREADABLE_NOTE = Text(
    "Events that Skylight gave in a form that cannot be read: at least {:,}. They are left out, so"
    " the count may be too low.",
    "Eventos que Skylight dio en un formato ilegible: al menos {:,}. Se omiten, así que el"
    " recuento puede quedarse corto.",
    "live_unreadable",
)
UNREAD_STAYS_NOTE = Text(
    "Skylight has too many earlier area visits and speed ranges to read them all. Those that began"
    " by {} and reach into the period may be missing, so the count may be too low. Narrow the"
    " area, or name the vessels.",
    "Skylight tiene demasiadas visitas y rangos de velocidad anteriores para leerlos todos. Pueden"
    " faltar los que empezaron hasta el {} y llegan al periodo, así que el recuento puede quedarse"
    " corto. Acote el área o indique los buques.",
    "live_unread_stays",
)
IDS_NOTE = Text(
    "Skylight's events name a vessel only by MMSI, IMO number and name. A call sign, a tracker's"
    " id or an id with ~ matches none of them: use the MMSI, or --source local.",
    "Los eventos de Skylight solo identifican un buque por MMSI, número OMI y nombre. Un"
    " indicativo, el id de un rastreador o un id con ~ no coincide con ninguno: use el MMSI o el"
    " almacén local (--source local).",
    "live_identifiers",
)
HISTORY_NOTE = Text(
    "Skylight reaches back 540 days.", "Skylight abarca los últimos 540 días.", "live_history"
)
TRACKS_NOTE = Text(
    "From Skylight, a track has only the ends of each stretch, and no speed or course. Counts of"
    " positions, distances and presence in an area are lower bounds.",
    "En Skylight, una trayectoria solo tiene los extremos de cada tramo, sin velocidad ni rumbo."
    " Las posiciones, las distancias y la presencia en un área son valores mínimos.",
    "live_tracks",
)


@dataclass
class LiveSource:
    skylight: Skylight
    user: Owner
    local: Source
    """Boundaries still come from the local store."""
    kind: Literal["live"] = "live"
    version: str = field(default_factory=lambda: secrets.token_hex(16))
    _now: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    _areas: Areas | None = None
    _event_notes: list[Text] | None = None
    _stays_read_from: datetime = EARLIEST
    _unreadable_events: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._fleet = vessels.Fleet(self.skylight)

    def regions(self) -> list[Region]:
        if self._areas is None:
            self._areas = Areas(self.skylight, self.user)
            self._areas.read()
        return [*self.local.regions(), *self._areas.regions.values()]

    def events(self, selection: Selection) -> pa.Table:
        selector = events.Selector(selection, self._now)
        harvest = Harvest(self.skylight, selector.take, self._unreadable_events)
        start, end = _period(selection, events.LOOK_BACK, self._now)
        harvest.gather(events.windows(selection, events.wanted_types(selection), start, end))
        self._gather_earlier_stays(harvest, selection, start)
        table = selector.table()
        if self._event_notes is None:  # Later calls are for parts of the first, a region each.
            self._event_notes = list(events.warnings(table, selector.unplaced))
        return table

    def tracks(self, selection: Selection, *, whole: bool) -> Iterator[pa.Table]:
        chosen = vessels.listed(selection.vessels)
        by_number = Vessels(mmsi=selection.vessels.mmsi)
        if selection.vessels not in (by_number, Vessels(ids=selection.vessels.ids)):
            chosen = self.identities(selection.vessels)["mmsi"].to_pylist()
        start, end = _period(selection, TRACK_MARGIN, self._now)
        during = (pc.field("time") >= selection.start) & (pc.field("time") <= selection.end)
        periods = None if whole else self.periods(selection.vessels)
        for mmsi in chosen:
            fixes = self._fleet.track(mmsi, start, end + TRACK_MARGIN).filter(during)
            if periods is not None:
                fixes = fixes.filter(within(periods, *columns.of(fixes, "vessel", "time").values()))
            yield fixes

    def legs(self, vessels: Vessels) -> pa.Table:
        raise Unanswerable(NO_ROUTES)

    def fixes_of(self, legs: pa.Table) -> Iterator[pa.Table]:
        raise Unanswerable(NO_ROUTES)

    def identities(self, conditions: Vessels) -> pa.Table:
        found = (self._fleet.identity(mmsi, conditions) for mmsi in vessels.listed(conditions))
        return pa.Table.from_pylist(list(filter(None, found)), IDENTITIES)

    def register(self, vessels: Vessels) -> pa.Table | None:
        return None

    def periods(self, conditions: Vessels) -> pa.Table | None:
        return conditions.periods(self.identities(conditions)) if conditions.dated else None

    def basis(self, selection: Selection, *, for_events: bool) -> Basis:
        by_number = vessels.numbers(selection.vessels) is not None
        by_vessel = by_number and selection.area is None
        notes = {
            EVENTS_NOTE: for_events,
            TYPES_NOTE: for_events and not selection.event_types,
            SECOND_VESSEL_NOTE: (
                for_events and by_vessel and events.PAIRED in events.wanted_types(selection)
            ),
            LISTED_NOTE: by_number and any(each.imo for each in selection.vessels.listed or ()),
            IDS_NOTE: for_events and not all(map(plain_number, selection.vessels.ids)),
            TRACKS_NOTE: not for_events,
            HISTORY_NOTE: selection.start == EARLIEST,
        }
        dataset = records.Dataset(
            name="Skylight API", credit="Skylight (Ai2)", owner=str(self.user), synthetic=False
        )
        warnings = [note for note, applies in notes.items() if applies]
        return Basis(records.Coverage(status="unknown"), [dataset], warnings)

    def warnings(self) -> list[Text]:
        found = [*(self._event_notes or []), *self._fleet.warnings()]
        if self._unreadable_events:
            found.append(UNREADABLE_NOTE.format(len(self._unreadable_events)))
        if self._stays_read_from > EARLIEST:
            found.append(UNREAD_STAYS_NOTE.format(stamp(self._stays_read_from)))
        if self._areas:
            found.extend(self._areas.warnings())
        return found

    def _gather_earlier_stays(self, harvest: Harvest, selection: Selection, end: datetime) -> None:
        """Find the stays that began before `end`, as far back as Skylight reaches."""
        types = tuple(each for each in events.wanted_types(selection) if each in events.STAYS)
        horizon = self._now - HISTORY
        if not types or end <= horizon:
            return
        windows = list(events.windows(selection, types, horizon, end))
        last_call = self.skylight.calls + len(windows) + EARLIER_CALLS

        def may_go_on() -> bool:
            return self.skylight.calls < last_call and self.skylight.seconds < EARLIER_SECONDS

        stopped_at = harvest.gather(windows, may_go_on)
        self._stays_read_from = max(self._stays_read_from, stopped_at or EARLIEST)


def _period(selection: Selection, margin: timedelta, now: datetime) -> tuple[datetime, datetime]:
    horizon = now - HISTORY
    if selection.start == EARLIEST and vessels.numbers(selection.vessels) is None:
        raise Unanswerable(
            Text(
                "Skylight needs the start of a period. Choose one (--from or --period).",
                "Skylight necesita el inicio de un periodo. Elija uno (--from o --period).",
            )
        )
    if EARLIEST < selection.start < horizon or selection.end < horizon or selection.start > now:
        raise Unanswerable(
            Text(
                "Skylight has only the last 540 days, from {:%Y-%m-%d} to now. Ask within those,"
                " or search the loaded files (--source local).",
                "Skylight solo tiene los últimos 540 días, desde el {:%Y-%m-%d} hasta hoy."
                " Consulte dentro de ellos o busque en los archivos cargados (--source local).",
            ).format(horizon + timedelta(days=1))
        )
    return max(selection.start - margin, horizon), min(selection.end, now)
