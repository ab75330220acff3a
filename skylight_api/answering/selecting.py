"""Turns the names in a query into outlines, codes and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from rapidfuzz import process, utils

from skylight_api import countries, geometry, places, stopping
from skylight_api.errors import TooLarge, Unresolved
from skylight_api.geometry import Area
from skylight_api.queries import ActivityQuery, EventSearch, PresenceSearch, Query
from skylight_api.regions import Region
from skylight_api.scope import PUBLIC
from skylight_api.source import EARLIEST, LATEST, Selection, Source, Vessels
from skylight_api.store.lists import Listed, find_watchlist

MAX_JOINED_VERTICES = 3_000_000
SHORT_WAY = "The geometry crosses 180°: an edge of more than 180° goes the short way round."


@dataclass(frozen=True)
class Understood:
    regions: list[Region]
    """The regions that the query names, or one region made from its geometry."""
    flags: frozenset[str]
    echo: dict[str, Any]
    warnings: list[str]

    @property
    def area(self) -> Area | None:
        if not self.regions:
            return None
        vertices = sum(region.measures.vertices for region in self.regions)
        if len(self.regions) > 1 and vertices > MAX_JOINED_VERTICES:
            raise TooLarge(
                f"These regions have {vertices:,} vertices, and one query can join"
                f" {MAX_JOINED_VERTICES:,}. Search them separately, or group by region."
            )
        return Area(*(region.geometry for region in self.regions))


def understand(query: Query, source: Source) -> Understood:
    known = source.regions() if query.regions else []
    regions = list(dict.fromkeys(places.resolve(text, known) for text in query.regions))
    flags = frozenset(map(_country, query.flags))
    echo = query.model_dump(
        mode="json", exclude={"limit", "cursor", "geometry"}, exclude_none=True
    ) | {"regions": [region.id for region in regions], "flags": sorted(flags)}
    warnings = [each for region in regions for each in _left_out(region, regions, known)]
    if query.geometry is not None:
        outline = geometry.from_geojson(query.geometry)
        own = Region.drawn("", "The query's geometry", PUBLIC, "Given with the query", outline)
        regions = [own]
        warnings += [SHORT_WAY] if own.measures.bounds[0] > own.measures.bounds[2] else []
        warnings += [f"The geometry was repaired: {outline.repair}."] if outline.repair else []
    return Understood(regions, flags, {k: v for k, v in echo.items() if v != []}, warnings)


def select(
    query: EventSearch | PresenceSearch,
    understood: Understood,
    watchlists: Sequence[Listed],
) -> Selection:
    of_events = isinstance(query, EventSearch)
    return Selection(
        area=understood.area,
        start=_naive(query.start) if query.start else EARLIEST,
        end=_naive(query.end) if query.end else LATEST,
        tz=query.tz,
        vessels=Vessels(
            mmsi=_listed(query, watchlists, understood.echo),
            imo=query.imo,
            name=query.name,
            flags=understood.flags,
            types=frozenset(query.vessel_types if isinstance(query, EventSearch) else query.types),
        ),
        event_types=frozenset(query.types if of_events else ()),
    )


def _listed(
    query: ActivityQuery, watchlists: Sequence[Listed], echo: dict[str, Any]
) -> frozenset[int] | None:
    given = frozenset(map(int, query.mmsi)) or None
    if query.watchlist is None:
        return given
    watchlist = find_watchlist(query.watchlist, watchlists)
    echo["watchlist"] = watchlist.id
    watched = frozenset(watchlist.content.vessels())
    return watched & given if given else watched


def _naive(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)


def _country(text: str) -> str:
    if code := countries.code(text):
        return code
    similar = process.extract(
        text, countries.all_names(), processor=utils.default_process, score_cutoff=70
    )
    candidates = [{"id": code, "name": name} for name, _, code in similar]
    raise Unresolved(f"No country is called {text!r}.", code="unknown_flag", candidates=candidates)


def _left_out(region: Region, chosen: list[Region], known: list[Region]) -> list[str]:
    stopping.check()
    others = [each.name for each in places.siblings(region, known) if each not in chosen]
    return [f"{region.name} does not include: {'; '.join(others)}."] if others else []
