"""Runs an alert's search, with the code that answers `events search`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

import pyarrow as pa

from skylight_api import records
from skylight_api.alerting import matching
from skylight_api.alerting.stored import Alert, Match
from skylight_api.answering import placing, selecting
from skylight_api.caching import Cache
from skylight_api.describing import event_rules
from skylight_api.errors import MothershipError
from skylight_api.geometry import Area
from skylight_api.queries import EventSearch
from skylight_api.regions import Region
from skylight_api.scope import Owner
from skylight_api.source import Selection, Source
from skylight_api.store import lists, outlines, unheard
from skylight_api.store.link_ids import LinkIds
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource
from skylight_api.wording import ENGLISH, Text

PLACE = {"regions", "geometry", "near", "radius", "buffer"}
BYTES_OF_A_VERTEX, BYTES_OF_AN_ENTRY = 100, 600

GONE = Text(
    "It cannot fire, because {!r} was removed. Restore that, or remove the alert.",
    "No puede activarse, porque se eliminó {!r}. Restáurelo o elimine la alerta.",
)
ERASED_ID = "erased"
"""Stands for all that an alert named, once its organisation has been erased."""
ERASED = Text(
    "It cannot fire, because it searched an area or a list of an organisation that was erased."
    " Remove the alert.",
    "No puede activarse, porque buscaba en un área o una lista de una organización que se borró."
    " Elimine la alerta.",
    "organisation_gone",
)
TOO_MANY = Text(
    "It matches more than {:,} events in {} days, and misses the rest. Narrow its search.",
    "Coincide con más de {:,} eventos en {} días, y pierde el resto. Acote su búsqueda.",
    "too_many_matches",
).format(matching.MAX_MATCHES, matching.REMEMBERED.days)


class CannotFire(MothershipError):
    status = 422

    def __init__(self, reason: Text) -> None:
        super().__init__(reason, code=reason.code)


@dataclass(frozen=True)
class Meaning:
    """A search with the outlines and lists that it names. Equal ones select the same events."""

    search: str
    regions: tuple[Region, ...]
    watchlists: tuple[tuple[str, str], ...]


@dataclass
class View:
    """What an alert may see, at one state of the data."""

    snapshot: Snapshot

    @cached_property
    def source(self) -> LocalSource:
        return LocalSource(self.snapshot)

    @cached_property
    def watchlists(self) -> dict[str, lists.Listed]:
        return {each.id: each for each in lists.watchlists(self.snapshot)}

    @cached_property
    def silent_feeds(self) -> list[Text]:
        return unheard.silent(self.snapshot)

    @cached_property
    def _regions(self) -> list[Mapping[str, Region]]:
        return [outlines.current(*each) for each in self.snapshot.manifests.items()]

    def region(self, id: str) -> Region | None:
        """Find a region by its id alone. A search would fall back on one with a similar name."""
        keys = (id, id.rpartition("@")[0])
        found = (each.get(key) for each in self._regions for key in keys)
        return next((each for each in found if each and each.id == id), None)

    def meaning(self, alert: Alert) -> Meaning:
        """Look up what an alert names, or raise `CannotFire` if one of those is gone."""
        regions, watchlists = [], []
        for id, name in alert.names.items():
            if id == ERASED_ID:
                raise CannotFire(ERASED)
            if listed := self.watchlists.get(id):
                watchlists.append((listed.content.mmsi, listed.content.entries))
            elif region := self.region(id):
                regions.append(region)
            else:
                code = "watchlist_gone" if id.startswith("watchlist:") else "area_gone"
                raise CannotFire(GONE.format(name).coded(code))
        return Meaning(alert.search, tuple(regions), tuple(watchlists))


class Selections:
    """Prepares searches, and keeps them for all alerts that have the same outline or conditions.

    An `Area` is not thread-safe, so each thread needs its own instance.
    """

    def __init__(self) -> None:
        self._queries: Cache[tuple[EventSearch, str, EventSearch, str]] = Cache(32 << 20)
        self._areas: Cache[Area] = Cache(128 << 20)
        self._conditions: Cache[Selection] = Cache(64 << 20)

    def of(self, meaning: Meaning, view: View, owner: Owner) -> Selection:
        place, place_key, rest, rest_key = self._parts(meaning.search, owner)
        conditions = self._select(rest, (rest_key, meaning.watchlists), view, owner)
        if place == EventSearch():
            return conditions
        return replace(
            conditions, area=self._area(place, (place_key, meaning.regions), view, owner)
        )

    def _parts(self, search: str, owner: Owner) -> tuple[EventSearch, str, EventSearch, str]:
        """Split a search into where and what, each with its JSON."""
        parts = self._queries.get(search)
        if parts is None:
            query = EventSearch.model_validate_json(search)
            place, rest = query.model_dump_json(include=PLACE), query.model_dump_json(exclude=PLACE)
            read = EventSearch.model_validate_json
            parts = (read(place), place, read(rest), rest)
            self._queries.put(search, parts, 10 * len(search), owner)
        return parts

    def _area(self, place: EventSearch, key: Hashable, view: View, owner: Owner) -> Area | None:
        area = self._areas.get(key)
        if area is None:
            area = selecting.understand(place, view.source, LinkIds()).area
            assert area
            self._areas.put(key, area, BYTES_OF_A_VERTEX * area.vertices, owner)
        return area

    def _select(self, rest: EventSearch, key: Hashable, view: View, owner: Owner) -> Selection:
        selection = self._conditions.get(key)
        if selection is None:
            understood = selecting.understand(rest, view.source, LinkIds())
            watchlists = list(view.watchlists.values())
            selection = selecting.select(rest, understood, view.source, watchlists, LinkIds())
            vessels = selection.vessels
            entries = (vessels.listed or (), vessels.unlisted, vessels.ids, vessels.mmsi or ())
            self._conditions.put(key, selection, BYTES_OF_AN_ENTRY * sum(map(len, entries)), owner)
        return selection


def window_start(now: datetime) -> datetime:
    """Return the earliest moment that counts as recent, in the store's UTC without a zone."""
    return (now - matching.WINDOW).astimezone(UTC).replace(tzinfo=None)


def recent(source: Source, selection: Selection, now: datetime) -> list[Match]:
    """Search the recent past. It returns at most twice as many matches as an alert can keep."""
    start = max(selection.start, window_start(now))
    if start > selection.end:
        return []
    rows = placing.search(source, replace(selection, start=start))
    return as_matches(rows.slice(0, 2 * matching.MAX_MATCHES), now)


def as_matches(rows: pa.Table, now: datetime) -> list[Match]:
    public = [name for name in rows.column_names if name in records.Event.model_fields]
    events = (
        records.Event.model_validate(event_rules.reword(row, ENGLISH))
        for row in rows.select(public).to_pylist()
    )
    return [
        Match(
            event_id=each.id,
            type=each.type,
            vessels=[id for id in (each.vessel_id, each.other_vessel_id) if id],
            start=each.start,
            end=each.end or each.start + timedelta(hours=each.hours or 0),
            found_at=now,
            event=each.model_dump_json(),
        )
        for each in events
    ]
