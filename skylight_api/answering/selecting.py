"""Turns the names in a query into outlines, codes and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from rapidfuzz import process, utils
from shapely import MultiPolygon

from skylight_api import countries, geometry, places, stopping
from skylight_api.errors import TooLarge, Unresolved
from skylight_api.geometry import Area, Outline
from skylight_api.queries import EventSearch, PresenceSearch, Query
from skylight_api.reading import findings
from skylight_api.reading.listings import is_imo
from skylight_api.regions import GIVEN, Region, for_clients
from skylight_api.scope import PUBLIC
from skylight_api.source import EARLIEST, LATEST, Entry, Selection, Source, Vessels
from skylight_api.store import watching
from skylight_api.store.lists import Listed, find_watchlist

MAX_JOINED_VERTICES = 3_000_000
NOT_ECHOED = {"limit", "cursor", "geometry", "simplified", "partial_names"}

CROSSES = "The geometry crosses 180°: it reaches {}."
WIDE = "The geometry reaches {}."
DIRECTION = " A box is read so that it runs anticlockwise. For the other side, reverse its corners."
PROPOSED = "Wholly or partly only proposed, so no rules may be in force: {}."
INLAND = "Listed as on land, and not as a marine protected area: {}."
OECM = "Listed as another kind of conserved area (OECM), and not as a protected area: {}."
LIKE_IMO = (
    "{} was searched as an MMSI, but it is a valid IMO number. If it is one, search with --imo or"
    " --vessel."
)
ONLY_BY_IMO = (
    "{:,} of the entries on {!r} have only an IMO number. They cannot match a vessel that has sent"
    " none, as most small boats do not."
)
EMPTY_LIST = "The watch list {!r} is empty."


@dataclass(frozen=True)
class Understood:
    regions: list[Region]
    """The named regions, or one made from its geometry or point, with any buffer."""
    flags: frozenset[str]
    echo: dict[str, Any]
    warnings: list[str]
    drawn: MultiPolygon | None = None
    """The query's own geometry, without any buffer, for a link to carry."""

    @property
    def area(self) -> Area | None:
        if not self.regions:
            return None
        _check_size(self.regions)
        return Area(*(region.geometry for region in self.regions))


def understand(query: Query, source: Source) -> Understood:
    known = source.regions() if query.regions else []
    regions = list(dict.fromkeys(places.resolve(text, known) for text in query.regions))
    flags = frozenset(map(_country, query.flags))
    echo = query.model_dump(
        mode="json", exclude=NOT_ECHOED, exclude_none=True
    ) | {"regions": [region.id for region in regions], "flags": sorted(flags)}
    warnings = [each for region in regions for each in _left_out(region, regions, known)]
    warnings += standing(regions)
    drawn = None
    if query.geometry is not None:
        outline = geometry.from_geojson(query.geometry)
        regions = [Region.drawn("", "The query's geometry", PUBLIC, GIVEN, outline)]
        warnings += _how_it_was_read(outline, regions[0])
        drawn = for_clients(outline.geometry)
    if query.near and query.radius:
        regions = [Region.around(*query.near, query.radius)]
    if query.buffer:
        _check_size(regions)
        regions = [each.grown(query.buffer) for each in regions]
    return Understood(regions, flags, {k: v for k, v in echo.items() if v != []}, warnings, drawn)


def select(
    query: EventSearch | PresenceSearch,
    understood: Understood,
    watchlists: Sequence[Listed],
) -> Selection:
    of_events = isinstance(query, EventSearch)
    listed = _entries("watchlist", query.watchlist, watchlists, understood)
    understood.warnings.extend(_like_imo(query.mmsi))
    return Selection(
        area=understood.area,
        start=_naive(query.start) if query.start else EARLIEST,
        end=_naive(query.end) if query.end else LATEST,
        tz=query.tz,
        vessels=Vessels(
            mmsi=_numbers(query.mmsi, listed),
            ids=frozenset(query.vessels),
            listed=listed,
            unlisted=_entries("not_on", query.not_on, watchlists, understood) or (),
            imo=query.imo,
            name=query.name,
            flags=understood.flags,
            types=frozenset(query.vessel_types if isinstance(query, EventSearch) else query.types),
        ),
        event_types=frozenset(query.types if of_events else ()),
    )


def _entries(
    field: str, name: str | None, watchlists: Sequence[Listed], understood: Understood
) -> tuple[Entry, ...] | None:
    """Return the entries of the list that a field of the query names, and note it as understood."""
    if name is None:
        return None
    watchlist = find_watchlist(name, watchlists)
    understood.echo[field] = watchlist.id
    vessels, title = watchlist.entries(), watchlist.content.name
    if not vessels:
        understood.warnings.append(EMPTY_LIST.format(title))
    if by_imo := sum(each.mmsi is None and each.tracker is None for each in vessels):
        understood.warnings.append(ONLY_BY_IMO.format(by_imo, title))
    return tuple(map(watching.as_condition, vessels))


def _numbers(given: Sequence[str], listed: Sequence[Entry] | None) -> frozenset[int] | None:
    """Return the only MMSIs that can match, if that is known. The live source searches by them."""
    numbers = frozenset(map(int, given)) or None
    if listed is None or any(each.mmsi is None or each.imo or each.tracker for each in listed):
        return numbers
    watched = frozenset(each.mmsi for each in listed if each.mmsi is not None)
    return watched & numbers if numbers else watched


def _like_imo(mmsis: Sequence[str]) -> list[str]:
    numbers = [each.lstrip("0") for each in mmsis if is_imo(each.lstrip("0"))]
    return [LIKE_IMO.format(each) for each in numbers[:3]]


def _check_size(regions: Sequence[Region]) -> None:
    vertices = sum(region.measures.vertices for region in regions)
    if len(regions) > 1 and vertices > MAX_JOINED_VERTICES:
        raise TooLarge(
            f"These regions have {vertices:,} vertices, and one query can join"
            f" {MAX_JOINED_VERTICES:,}. Search them separately, or group by region."
        )


def _how_it_was_read(outline: Outline, region: Region) -> list[str]:
    """State the extent of a geometry that could have been read another way, and any repair."""
    west, _, east, _ = region.measures.bounds
    warnings = []
    if west > east or east - west > 180 or outline.ambiguous:
        extent = (CROSSES if west > east else WIDE).format(
            geometry.describe_extent(outline.geometry)
        )
        warnings.append(extent + (DIRECTION if outline.ambiguous else ""))
    if outline.repair:
        warnings.append(f"The geometry was repaired: {outline.repair}.")
    return warnings


def standing(regions: Sequence[Region]) -> list[str]:
    """Warn of the sites of the WDPA that are not marine protected areas in force."""
    sites = [(each.name, each.protection) for each in regions if each.protection]
    names = {
        PROPOSED: [name for name, site in sites if "proposed" in (site.status or "").casefold()],
        INLAND: [name for name, site in sites if site.realm == "terrestrial"],
        OECM: [name for name, site in sites if site.site_type == "OECM"],
    }
    return [text.format(findings.listed(some, most=5)) for text, some in names.items() if some]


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
