"""Reads a feature's name, number, type and country from its fields, in each known layout."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from skylight_api import countries
from skylight_api.countries import fold
from skylight_api.reading.contents import RegionType
from skylight_api.reading.protection import NoTake, Protection, Realm
from skylight_api.reading.values import CONTROLS

Fields = Mapping[str, str]
"""A feature's non-empty fields, by the `key` of their headings."""

NAME_FIELDS = (
    "name", "geoname", "nombre", "nameen", "nameeng", "areaname", "zonename", "sitename",
    "regionname", "mpaname", "nom", "nome", "title", "label", "zone", "zona",
)  # fmt: skip
COUNTRY_FIELDS = ("iso3", "isoa3", "iso2", "isoa2", "country", "pais")
REGION_TYPES: dict[str, RegionType] = {"eez": "eez", "zee": "eez", "mpa": "mpa", "amp": "mpa"}
# Older releases of the WDPA have digits in MARINE, and newer ones have words in REALM.
REALMS: dict[str, Realm] = {
    "0": "terrestrial", "1": "coastal", "2": "marine",
    "terrestrial": "terrestrial", "coastal": "coastal", "partial": "coastal", "marine": "marine",
}  # fmt: skip
NO_TAKES: dict[str, NoTake] = {"all": "all", "part": "part", "none": "none"}
SITE_TYPES = {"pa": "PA", "1": "PA", "oecm": "OECM", "0": "OECM"}
"""From SITE_TYPE, or from the older PA_DEF."""

_EEZ = re.compile(r"\b(exclusive economic zone|eez|200 ?nm|overlapping claim|joint regime)\b")
_NOT_EEZ = re.compile(
    r"\b((12|24) ?nm|territorial sea|contiguous zone|(internal|archipelagic) waters"
    r"|continental shelf|ecs|part of)\b"
)


@dataclass(frozen=True)
class Identity:
    name: str | None
    type: RegionType
    number: str | None = None
    country: str | None = None
    territory: str | None = None
    protection: Protection | None = None

    def texts(self) -> list[str]:
        values = (
            *vars(self).values(),
            *(vars(self.protection).values() if self.protection else ()),
        )
        return [each for each in values if isinstance(each, str)]


@dataclass(frozen=True)
class Layout:
    name: str
    credit: str | None
    identify: Callable[[Fields], Identity]


def key(heading: str) -> str:
    return fold(heading).replace(" ", "")


def tidy(fields: Mapping[str, object]) -> Fields:
    return {key(heading): text for heading, value in fields.items() if (text := as_text(value))}


def layout(features: Sequence[Fields]) -> Layout:
    keys = {each for fields in features for each in fields}
    if "wdpaid" in keys or ("siteid" in keys and keys & {"desigeng", "sitepid"}):
        return WDPA
    if "mrgid" in keys:
        return MARINE_REGIONS
    if features and all(_is_numbered_eez(fields) for fields in features):
        return GFW
    return PLAIN


def as_text(value: object) -> str:
    """Convert a field to text.

    A column with missing values holds whole numbers as floats, and the missing ones as NaN.
    """
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    text = str(value).encode(errors="replace").decode() if isinstance(value, str | int) else ""
    return re.sub(CONTROLS, "", text).strip()


def _first(fields: Fields, *keys: str) -> str | None:
    return next((fields[each] for each in keys if each in fields), None)


def _country(fields: Fields, *keys: str) -> str | None:
    return next(filter(None, (countries.code(fields[k]) for k in keys if k in fields)), None)


def _is_numbered_eez(fields: Fields) -> bool:
    """Whether the fields are those of a numbered EEZ.

    The name is checked too, since `area` is a size in other providers' files.
    """
    has_no_other_fields = fields.keys() == {"type", "area", "name"}
    named_so = _EEZ.search(fold(fields.get("name", ""))) or has_no_other_fields
    return fields.get("type") == "eez" and fields.get("area", "").isdecimal() and bool(named_so)


def _marine_regions(fields: Fields) -> Identity:
    name = _first(fields, "geoname", *NAME_FIELDS, "marregion")
    words = fold(f"{fields.get('poltype', '')} {name}")
    # Waters that two states claim or share are not given to the one that is listed first.
    shared = fields.get("sovereign2") not in (None, "NA", fields.get("sovereign1"))
    country = _country(fields, "isoter1", "isosov1", "sovereign1", *COUNTRY_FIELDS)
    return Identity(
        name=name,
        type="eez" if _EEZ.search(words) and not _NOT_EEZ.search(words) else "area",
        number=fields.get("mrgid"),
        country=None if shared else country,
        territory=None if shared else fields.get("territory1"),
    )


def _wdpa(fields: Fields) -> Identity:
    """Identify a site of the WDPA.

    A park and the reserve around it often share a name, so the designation is added to it. An
    inland site, and a conserved area that is not a protected one, are not of the type `mpa`.
    """
    name, designation = _first(fields, "nameeng", *NAME_FIELDS), fields.get("desigeng")
    if name and designation and fold(designation) not in f"{fold(name)} not reported":
        name = f"{name} {designation}"
    number = _first(fields, "wdpaid", "siteid")
    protection = _protection(number or "", fields)
    is_mpa = protection.realm != "terrestrial" and protection.site_type != "OECM"
    return Identity(
        name=name,
        type="mpa" if is_mpa else "area",
        number=number,
        country=_country(fields, "iso3"),
        protection=protection if number else None,
    )


def _protection(site: str, fields: Fields) -> Protection:
    parcel = _first(fields, "wdpapid", "sitepid")
    if parcel and parcel != site and not parcel.startswith(f"{site}_"):
        parcel = f"{site}_{parcel}"
    status = fields.get("status")
    return Protection(
        site=site,
        parcel=parcel,
        status=None if fold(status or "") == "not reported" else status,
        realm=REALMS.get(fold(_first(fields, "realm", "marine") or "")),
        no_take=NO_TAKES.get(fold(fields.get("notake", ""))),
        site_type=SITE_TYPES.get(fold(_first(fields, "sitetype", "padef") or "")),
    )


def _gfw(fields: Fields) -> Identity:
    return Identity(fields.get("name"), "eez", fields["area"])


def _plain(fields: Fields) -> Identity:
    return Identity(
        name=_first(fields, *NAME_FIELDS),
        type=REGION_TYPES.get(fold(_first(fields, "type", "tipo") or ""), "area"),
        country=_country(fields, *COUNTRY_FIELDS),
        territory=_first(fields, "territory", "territorio"),
    )


MARINE_REGIONS = Layout(
    "Marine Regions", "Flanders Marine Institute (Marine Regions)", _marine_regions
)
WDPA = Layout("WDPA", "UNEP-WCMC and IUCN (Protected Planet)", _wdpa)
GFW = Layout("Global Fishing Watch", "Global Fishing Watch, after Marine Regions", _gfw)
PLAIN = Layout("plain", None, _plain)
