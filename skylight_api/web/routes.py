"""The kinds of query. Each can be sent in pages, exported as a file, or drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from skylight_api import queries
from skylight_api.answering.answers import Answer, Answerer, Resource
from skylight_api.queries import Model
from skylight_api.records import Event, Group, Position, Profile, Region, Vessel


@dataclass(frozen=True)
class Route:
    resource: Resource
    action: str
    query: type[queries.Query]
    record: type[Model]
    answer: Callable[[Answerer, Any], Answer]

    @property
    def path(self) -> str:
        return f"/{self.resource}/{self.action}"


ROUTES = (
    Route("events", "search", queries.EventSearch, Event, Answerer.events),
    Route("events", "aggregate", queries.EventAggregate, Group, Answerer.events),
    Route("vessels", "search", queries.PresenceSearch, Vessel, Answerer.vessels),
    Route("vessels", "aggregate", queries.PresenceAggregate, Group, Answerer.vessels),
    Route("vessels", "profile", queries.ProfileSearch, Profile, Answerer.profile),
    Route("regions", "search", queries.RegionSearch, Region, Answerer.regions),
    Route("regions", "aggregate", queries.RegionAggregate, Group, Answerer.regions),
    Route("tracks", "search", queries.PresenceSearch, Position, Answerer.tracks),
    Route("tracks", "aggregate", queries.PresenceAggregate, Group, Answerer.tracks),
)
