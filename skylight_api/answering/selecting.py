"""Turns the names in a query into outlines, codes and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from rapidfuzz import process, utils
from shapely import MultiPolygon

from skylight_api import countries, geometry, places, records, repairs, stopping
from skylight_api.answering import typed_vessels
from skylight_api.errors import TooLarge, Unresolved
from skylight_api.geometry import Area, Outline
from skylight_api.queries import EventSearch, PresenceSearch, Query
from skylight_api.reading import findings
from skylight_api.reading.listings import is_imo
from skylight_api.regions import GIVEN, Region, for_clients
from skylight_api.scope import PUBLIC, Owner
from skylight_api.source import EARLIEST, LATEST, Entry, Selection, Source, Vessels
from skylight_api.store import watching
from skylight_api.store.link_ids import LinkIds, is_link_id
from skylight_api.store.lists import Listed, find_watchlist
from skylight_api.wording import Text, joined

MAX_JOINED_VERTICES = 3_000_000
NOT_ECHOED = {"limit", "cursor", "geometry", "simplified", "partial_names"}

CROSSES = Text(
    "The geometry crosses 180°: it reaches {}.",
    "La geometría cruza los 180°: va {}.",
    "geometry_extent",
)
WIDE = Text("The geometry reaches {}.", "La geometría va {}.", "geometry_extent")
DIRECTION = Text(
    "A box is read so that it runs anticlockwise. For the other side, reverse its corners.",
    "Un rectángulo se lee en sentido antihorario. Para el otro lado, invierta sus esquinas.",
)
PROPOSED = Text(
    "Wholly or partly only proposed, so no rules may be in force: {}.",
    "Solo propuesta, en todo o en parte; puede no haber normas en vigor: {}.",
    "proposed_site",
)
INLAND = Text(
    "Listed as on land, and not as a marine protected area: {}.",
    "Figura como terrestre, y no como área marina protegida: {}.",
    "terrestrial_site",
)
OECM = Text(
    "Listed as another kind of conserved area (OECM), and not as a protected area: {}.",
    "Figura como otra clase de área conservada (OMEC), no como área protegida: {}.",
    "oecm_site",
)
LIKE_IMO = Text(
    "{} was searched as an MMSI, but it is a valid IMO number. If it is one, search with --imo or"
    " --vessel.",
    "{} se buscó como MMSI, pero es un número OMI válido. Si lo es, búsquelo como buque (--vessel)"
    " o por número OMI (--imo).",
    "mmsi_like_imo",
)
ONLY_BY_IMO = Text(
    "{:,} of the entries on {!r} have only an IMO number. They cannot match a vessel that has sent"
    " none, as most small boats do not.",
    "Entradas que solo tienen número OMI: {:,}, en {!r}. No pueden coincidir con un buque que no"
    " lo haya enviado, como la mayoría de los barcos pequeños.",
    "listed_only_by_imo",
)
EMPTY_LIST = Text(
    "The watch list {!r} is empty.", "La lista de vigilancia {!r} está vacía.", "empty_watchlist"
)


NOT_SHARED = Text(
    "This link uses a private area or watch list that you cannot see, or that was removed. Ask its"
    " sender to save it for an organisation that you are both in.",
    "Este enlace usa un área o una lista de vigilancia privada que usted no puede ver, o que se"
    " eliminó. Pida a quien lo envió que la guarde para una organización común.",
)


@dataclass
class Understood:
    regions: list[Region]
    """The named regions, or one made from its geometry or point, with any buffer."""
    flags: frozenset[str]
    echo: dict[str, Any]
    warnings: list[Text]
    names: list[records.Name]
    owners: dict[str, Owner]
    """The owner of each region and watch list that the query names, by id."""
    drawn: MultiPolygon | None = None
    """The query's own geometry, without any buffer, for a link to carry."""
    linked: dict[str, Any] | None = None
    """The query for a link to carry, where `echo` would reveal a private name."""
    no_vessel: Text | None = None
    """Set if none of the vessels that the query names is in the data."""

    @property
    def area(self) -> Area | None:
        if not self.regions:
            return None
        _check_size(self.regions)
        return Area(*(region.geometry for region in self.regions))


def understand(query: Query, source: Source, link_ids: LinkIds) -> Understood:
    known = source.regions() if query.regions else []
    named = {text: _region(text, known, link_ids) for text in query.regions}
    codes = {text: _country(text) for text in query.flags}
    regions, flags = list(dict.fromkeys(named.values())), frozenset(codes.values())
    names = [_name("regions", text, each.id, each.name) for text, each in named.items()]
    names += [_name("flags", text, code, countries.worded(code)) for text, code in codes.items()]
    owners = {region.id: region.owner for region in regions}
    echo = query.model_dump(mode="json", exclude=NOT_ECHOED, exclude_none=True) | {
        "regions": [region.id for region in regions],
        "flags": sorted(flags),
    }
    warnings = [each for region in regions for each in _left_out(region, regions, known)]
    warnings += standing(regions)
    drawn = None
    if query.geometry is not None:
        outline = geometry.from_geojson(query.geometry)
        regions = [
            Region.drawn(
                "",
                Text("The query's geometry", "La geometría de la consulta"),
                PUBLIC,
                GIVEN,
                outline,
            )
        ]
        warnings += _how_it_was_read(outline, regions[0])
        drawn = for_clients(outline.geometry)
    if query.near and query.radius:
        regions = [Region.around(*query.near, query.radius)]
    if query.buffer:
        _check_size(regions)
        regions = [each.grown(query.buffer) for each in regions]
    echo = {name: value for name, value in echo.items() if value != []}
    return Understood(regions, flags, echo, warnings, names, owners, drawn)


def select(
    query: EventSearch | PresenceSearch,
    understood: Understood,
    source: Source,
    watchlists: Sequence[Listed],
    link_ids: LinkIds,
) -> Selection:
    """Add the vessels and the period to what was understood, and note there what was found."""
    of_events = isinstance(query, EventSearch)
    listed = _entries("watchlist", query.watchlist, watchlists, link_ids, understood)
    unlisted = _entries("not_on", query.not_on, watchlists, link_ids, understood)
    typed = typed_vessels.resolve(source, query.vessels, partial_names=query.partial_names)
    understood.names += [*typed.names, *typed_vessels.name_numbers(source, query.mmsi)]
    if typed.none_known:
        understood.no_vessel = typed.unknown
    elif typed.unknown:
        understood.warnings.append(typed.unknown)
    understood.warnings.extend(_like_imo(query.mmsi))
    return Selection(
        area=understood.area,
        start=_naive(query.start) if query.start else EARLIEST,
        end=_naive(query.end) if query.end else LATEST,
        tz=query.tz,
        vessels=Vessels(
            mmsi=_numbers(query.mmsi, listed),
            ids=frozenset(typed.ids),
            listed=listed,
            unlisted=unlisted or (),
            imo=query.imo,
            name=query.name,
            flags=understood.flags,
            types=frozenset(query.vessel_types if isinstance(query, EventSearch) else query.types),
        ),
        event_types=frozenset(query.types if of_events else ()),
        verdicts=frozenset(query.verdicts if isinstance(query, EventSearch) else ()),
    )


def _region(text: str, known: Sequence[Region], link_ids: LinkIds) -> Region:
    if not is_link_id(text):
        return places.resolve(text, known)
    for region in known:
        if link_ids.of(region.id, region.owner) == text:
            return region
    raise Unresolved(NOT_SHARED, code="not_shared", field="regions", given=text)


def _watchlist(field: str, text: str, known: Sequence[Listed], link_ids: LinkIds) -> Listed:
    if not is_link_id(text):
        return find_watchlist(field, text, known)
    for watchlist in known:
        if link_ids.of(watchlist.id, watchlist.partition.owner) == text:
            return watchlist
    raise Unresolved(NOT_SHARED, code="not_shared", field=field, given=text)


def _name(field: records.NamedField, given: str, id: str, name: str) -> records.Name:
    return records.Name(field=field, given=given, id=id, name=name, candidates=[])


def _entries(
    field: records.NamedField,
    name: str | None,
    watchlists: Sequence[Listed],
    link_ids: LinkIds,
    understood: Understood,
) -> tuple[Entry, ...] | None:
    """Return the entries of the list that a field of the query names, and note it as understood."""
    if name is None:
        return None
    watchlist = _watchlist(field, name, watchlists, link_ids)
    understood.echo[field] = watchlist.id
    vessels, title = watchlist.entries(), watchlist.content.name
    understood.names.append(_name(field, name, watchlist.id, title))
    understood.owners[watchlist.id] = watchlist.partition.owner
    if not vessels:
        understood.warnings.append(EMPTY_LIST.format(title))
    if by_imo := sum(each.mmsi is None and each.tracker is None for each in vessels):
        understood.warnings.append(ONLY_BY_IMO.format(by_imo, title))
    return tuple(map(watching.as_condition, vessels))


def _numbers(given: Sequence[str], listed: Sequence[Entry] | None) -> frozenset[int] | None:
    """Return MMSIs that include every match, if known. The live source searches by them."""
    numbers = frozenset(map(int, given)) or None
    if listed is None or any(each.mmsi is None or each.imo or each.tracker for each in listed):
        return numbers
    watched = frozenset(each.mmsi for each in listed if each.mmsi is not None)
    return numbers or watched


def _like_imo(mmsis: Sequence[str]) -> list[Text]:
    numbers = [each.lstrip("0") for each in mmsis if is_imo(each.lstrip("0"))]
    return [LIKE_IMO.format(each) for each in numbers[:3]]


def _check_size(regions: Sequence[Region]) -> None:
    vertices = sum(region.measures.vertices for region in regions)
    if len(regions) > 1 and vertices > MAX_JOINED_VERTICES:
        raise TooLarge(
            Text(
                "These regions have {:,} vertices, and one query can join {:,}. Search them"
                " separately, or group by region.",
                "Estas regiones tienen {:,} vértices, y una consulta puede unir {:,}. Búsquelas"
                " por separado o agrupe por región.",
            ).format(vertices, MAX_JOINED_VERTICES)
        )


def _how_it_was_read(outline: Outline, region: Region) -> list[Text]:
    """State the extent of a geometry that could have been read another way, and any repair."""
    west, _, east, _ = region.measures.bounds
    warnings = []
    if west > east or east - west > 180 or outline.ambiguous:
        extent = (CROSSES if west > east else WIDE).format(
            geometry.describe_extent(outline.geometry)
        )
        warnings.append(joined([extent, DIRECTION], " ") if outline.ambiguous else extent)
    if outline.repair:
        warnings.append(
            Text(
                "The geometry was repaired: {}.", "La geometría se reparó: {}.", "geometry_repaired"
            ).format(repairs.explained(outline.repair))
        )
    return warnings


def standing(regions: Sequence[Region]) -> list[Text]:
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
    candidates = [
        {"id": code, "name": countries.worded(code), "detail": code} for *_, code in similar
    ]
    raise Unresolved(
        Text("No country is called {!r}.", "Ningún país se llama {!r}.").format(text),
        code="unknown_flag",
        field="flags",
        given=text,
        candidates=candidates,
    )


def _left_out(region: Region, chosen: list[Region], known: list[Region]) -> list[Text]:
    stopping.check()
    others = [each.name for each in places.siblings(region, known) if each not in chosen]
    return (
        [
            Text("{} does not include: {}.", "{} no incluye: {}.", "zones_left_out").format(
                region.name, "; ".join(others)
            )
        ]
        if others
        else []
    )
