"""Resolves an analyst's name for a place to exactly one region. A near miss is only suggested."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from rapidfuzz import fuzz

from skylight_api import countries, stopping
from skylight_api.countries import fold
from skylight_api.errors import Unresolved
from skylight_api.reading.protection import NO_TAKE_ZONE
from skylight_api.regions import TYPES, Region, whose
from skylight_api.scope import PUBLIC
from skylight_api.wording import Text, joined

MAX_CANDIDATES = 20
SUGGESTIONS = 5
SIMILAR = 70

SOME_SIMILAR = Text("Similar ones are listed.", "Se indican las de nombre parecido.")
NONE_SIMILAR = Text("None has a similar name.", "Ninguna tiene un nombre parecido.")
NO_BOUNDARIES = Text(
    "No boundaries have been loaded.", "No se ha cargado ningún límite.", "no_boundaries"
)

DESIGNATIONS = {
    "eez": "exclusive economic zone|zona economica exclusiva|zone economique exclusive|eez|zee",
    "mpa": "(marine )?protected area|area (marina )?protegida|mpa|amp",
    "reserve": "(marine )?reserve|reserva( marina)?",
    "park": "(national |marine )*park|parque( nacional| marino)*",
    "islands": "islands|islas",
    "island": "island|isla",
}
FILLER = {"the", "of", "s", "de", "del", "la", "el", "los", "las", "du", "des", "da", "do"}
FILLER |= {"waters", "aguas"}
# Either may be left out, but Cocos Island and the Cocos Islands lie in different oceans.
ISLANDS = frozenset({"island", "islands"})
# As Marine Regions writes them: "Ecuadorian Exclusive Economic Zone (Galapagos)".
ZONE_NAME = re.compile(r"(?P<whose>.+?) (?:Exclusive Economic Zone|EEZ)(?: \((?P<part>.+)\))?")
PART_NAME = re.compile(r"(?P<whole>.+) \((?:no-take zone|(?:no-take )?parcel .+)\)")
SHARED = ("joint regime", "overlapping claim")


@dataclass(frozen=True)
class Names:
    designations: frozenset[str]
    spellings: frozenset[str]
    states: frozenset[str] = frozenset()
    """The countries whose zone it is."""

    def admit(self, designations: frozenset[str]) -> bool:
        implied = frozenset() if ISLANDS & self.designations else ISLANDS
        return designations <= self.designations | implied


_described: WeakKeyDictionary[Region, Names] = WeakKeyDictionary()
"""A region's names go when the region does, and `Region.nbytes` counts them."""


def resolve(text: str, regions: Sequence[Region]) -> Region:
    matches = _matches(text, regions)
    if len(matches) == 1:
        return matches[0]
    if matches:
        problem = Text(
            "{!r} fits {} regions. Choose one or several, by id.",
            "{!r} coincide con {} regiones. Elija una o varias.",
        ).format(text, len(matches))
        raise _unresolved(problem, "ambiguous_region", text, matches)
    similar = suggest(text, regions)
    advice = SOME_SIMILAR if similar else NONE_SIMILAR if regions else NO_BOUNDARIES
    raise _unresolved(
        Text("No region is called {!r}. {}", "Ninguna región se llama {!r}. {}").format(
            text, advice
        ),
        "unknown_region",
        text,
        similar,
    )


def containing(text: str, regions: Sequence[Region]) -> list[Region]:
    """Find the regions with a name in which each of the given words starts a word."""
    designations, core = _parse(text)
    starts = [f" {word}" for word in core.split()]
    return [
        region
        for region in regions
        if (names := _names(region)).admit(designations)
        and any(all(start in f" {each}" for start in starts) for each in names.spellings)
    ]


def suggest(text: str, regions: Sequence[Region]) -> list[Region]:
    _, core = _parse(text)

    def likeness(region: Region) -> float:
        spellings = (each for each in _names(region).spellings if len(each) > 3)
        return max((fuzz.token_set_ratio(core, each) for each in spellings), default=0)

    scored = sorted(((likeness(each), each) for each in regions), key=lambda pair: -pair[0])
    return [region for score, region in scored[:SUGGESTIONS] if score >= SIMILAR]


def siblings(region: Region, regions: Sequence[Region]) -> list[Region]:
    """Find the other and the shared zones of a country, which its main zone may seem to include."""
    parts = ZONE_NAME.fullmatch(region.name)
    state = countries.code(parts["whose"]) if parts and not parts["part"] else None
    if state is None:
        return []
    sharing = f" {fold(countries.name(state))} "
    return [
        each
        for each in preferred(regions)
        if each.type == "eez" and each.name != region.name
        if state in _names(each).states
        or (each.folded_name.startswith(SHARED) and sharing in f" {each.folded_name} ")
    ]


def preferred(regions: Sequence[Region]) -> list[Region]:
    """Leave out the coarse outlines of places that also have a detailed one, and parcels."""
    detailed = {name for e in regions if not e.coarse for name in (e.key, e.folded_name)}
    return wholes([e for e in regions if not (e.coarse and detailed & {e.key, e.folded_name})])


def wholes(regions: Sequence[Region]) -> list[Region]:
    """Leave out each part of a protected site whose site, or no-take zone, is there too."""
    present = {(each.owner, each.key) for each in regions}
    zones = {(each.owner, each.part_of) for each in regions if _is_no_take_zone(each)}

    def is_covered(part: Region) -> bool:
        site = (part.owner, part.part_of)
        in_zone = _is_no_take(part) and not _is_no_take_zone(part)
        return site in present or (in_zone and site in zones)

    return [each for each in regions if not (each.part_of and is_covered(each))]


def states(region: Region) -> frozenset[str]:
    return _names(region).states | frozenset(filter(None, [region.country]))


def _is_no_take(region: Region) -> bool:
    return region.protection is not None and region.protection.no_take == "all"


def _is_no_take_zone(region: Region) -> bool:
    return region.part_of is not None and region.key.endswith(f"_{NO_TAKE_ZONE}")


def _matches(text: str, regions: Sequence[Region]) -> list[Region]:
    if by_id := [each for each in regions if text == each.id]:
        return by_id
    designations, core = _parse(text)
    folded = fold(text)
    in_full = [each for each in regions if designations and each.folded_name == folded]
    found = in_full or [
        each
        for each in regions
        if (_names(each).admit(designations) and core in _names(each).spellings)
        or text in (each.key, each.key.partition(":")[2])
    ]
    return preferred(found)


def _parse(text: str) -> tuple[frozenset[str], str]:
    """Split "ZEE de Panamá" into its designation, `eez`, and its name, `panama`."""
    rest, designations = fold(text), set()
    for designation, pattern in DESIGNATIONS.items():
        rest, found = re.subn(rf"\b(?:{pattern})\b", " ", rest)
        designations |= {designation} if found else set()
    return frozenset(designations), " ".join(word for word in rest.split() if word not in FILLER)


def _describe(name: str, type: str, country: str | None, territory: str | None) -> Names:
    designations, core = _parse(name)
    if type != "eez" or fold(name).startswith(SHARED):
        return Names(designations | {type}, frozenset({core or fold(name)}))
    parts = ZONE_NAME.fullmatch(name)
    whose, part = (parts["whose"], parts["part"]) if parts else (core, None)
    owners = frozenset(filter(None, [countries.code(whose), country]))
    nations = _spellings(whose).union(*map(_spellings, owners))
    pieces = _spellings(part) | _spellings(territory)
    pairs = {f"{a} {b}" for one in nations for two in pieces for a, b in ((one, two), (two, one))}
    return Names(designations | {type}, frozenset({core, *nations, *pieces, *pairs} - {""}), owners)


def _names(region: Region) -> Names:
    stopping.check()
    names = _described.get(region)
    if names is None:
        names = _describe(region.name, region.type, region.country, region.territory)
        names = _as_protected(region, names) if region.protection else names
        _described[region] = names
    return names


def _as_protected(region: Region, names: Names) -> Names:
    """Add to a site's or a parcel's names: "Isla Clara no-take" finds its no-take part."""
    parts = PART_NAME.fullmatch(region.name) if region.part_of else None
    _, core = _parse(parts["whole"] if parts else region.name)
    spellings = {core}
    if _is_no_take(region):
        for words in ("no take", "no take zone", "no take zones", "no take area"):
            spellings |= {f"{core} {words}", f"{words} {core}"}
    return Names(names.designations, names.spellings | spellings - {""})


def _spellings(place: str | None) -> set[str]:
    if place is None:
        return set()
    translations = countries.names(countries.code(place) or "")
    return {_parse(each)[1] for each in (place, *translations)} - {""}


def _unresolved(message: Text, code: str, given: str, regions: Sequence[Region]) -> Unresolved:
    candidates = [
        {"id": each.id, "name": each.name, "owner": str(each.owner), "source": each.source}
        | {"detail": _detail(each)}
        for each in regions[:MAX_CANDIDATES]
    ]
    return Unresolved(message, code=code, field="regions", given=given, candidates=candidates)


def _detail(region: Region) -> Text:
    """Say what tells a region from another of the same name."""
    size = Text("{:,.0f} km²", "{:,.0f} km²") if region.area_km2 >= 10 else Text("{} km²", "{} km²")
    origin = region.source if region.owner == PUBLIC else whose(region.owner)
    facts = [TYPES[region.type], region.country, size.format(region.area_km2), origin]
    return joined(filter(None, facts), " · ")
