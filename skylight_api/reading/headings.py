"""Decides which column holds which field, and which provider's layout a table has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from skylight_api.countries import fold
from skylight_api.errors import BadFile
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import listed, shown

REQUIRED = ("mmsi", "time", "lat", "lon")

# Each string is a rank of equal spellings. A lower rank counts only where no higher one is there.
SPELLINGS = {
    "mmsi": ["mmsi mmsinumber mmsino numerommsi vesselmmsi shipmmsi", "ssvid", "userid"],
    "time": [
        "basedatetime timestamp datetime dateandtime fechahora fechayhora marcadetiempo "
        "positiontime positiontimestamp timeofposition dtpos",
        "time hora timeofday tiempo",
        "epoch epochtime unixtime unixtimestamp ts msgtime",
    ],
    "lat": ["lat latitude latitud", "y"],
    "lon": ["lon long lng longitude", "longitud", "x"],
    "sog": ["sog speedoverground", "speed velocidad"],
    "cog": ["cog courseoverground", "course rumbo curso"],
    "name": [
        "vesselname shipname nombredelbuque nombrebuque nombredelaembarcacion nombreembarcacion",
        "name nombre",
        "vessel ship buque embarcacion barco nave",
    ],
    "imo": ["imo imonumber imono omi numeroimo numeroomi"],
    "call_sign": ["callsign ircs indicativo indicativodellamada distintivodellamada"],
    "vessel_type": [
        "vesseltype shiptype tipodebuque tipobuque tipodeembarcacion tipodenave",
        "vesselclass shipandcargotype",
        "geartype",
        "type tipo",
    ],
    "length_m": ["length vessellength shiplength loa eslora"],
    # The rest complete one of the fields above, or say whether the row is a vessel's.
    "date": ["date fecha"],
    "zone": ["timezone tz utcoffset zonahoraria"],
    "north_south": ["ns lathemisphere lathem latdir latitudehemisphere latitudedirection"],
    "east_west": ["ew eo lonhemisphere lonhem londir longitudehemisphere longitudedirection"],
    "station": ["typeofmobile"],
}

# Only units that need no conversion: "Speed (km/h)" and "Time (local)" must stay unknown.
UNITS = {
    "utc", "gmt", "deg", "degrees", "decimal", "dd", "grados", "decimales", "wgs84",
    "kn", "kt", "kts", "knots", "nudos",
}  # fmt: skip
UNITS_OF = {"length_m": {"m", "metres", "meters", "metros"}, "time": {"s", "ms"}}


@dataclass(frozen=True)
class Layout:
    name: str
    credit: str | None = None
    date_order: Literal["dmy"] | None = None
    bounded_longitudes: bool = False
    """Whether a longitude past 180 is always a corrupt fix, however many there are."""


NOAA = Layout("NOAA", "NOAA MarineCadastre")
DANISH = Layout("Danish", "Danish Maritime Authority", "dmy", bounded_longitudes=True)
GFW = Layout("Global Fishing Watch", "Global Fishing Watch")
PLAIN = Layout("plain")


@dataclass(frozen=True)
class Columns:
    layout: Layout
    indexes: dict[str, int]
    """From a field to its place among the headings."""
    in_utc: bool
    """Whether the time's heading says that it is in UTC."""


def likeness(headings: Sequence[str], chosen: Mapping[str, str]) -> int:
    """Count the required fields that a row would name if it were the header."""
    return sum(bool(_candidates(field, headings, chosen)) for field in REQUIRED)


def identify(headings: Sequence[str], chosen: Mapping[str, str]) -> Columns:
    _check_chosen(headings, chosen)
    found = {field: _candidates(field, headings, chosen) for field in SPELLINGS}
    if missing := [field for field in REQUIRED if not found[field]]:
        raise _lacking(missing, headings)
    for field, rivals in found.items():
        if len(rivals) > 1:
            raise BadFile(
                f"The columns {listed(headings[i] for i in rivals)} could each be the {field}. "
                f"Choose with --column {field}=HEADING, or rename one if they are spelt alike."
            )
    indexes = {field: places[0] for field, places in found.items() if places}
    in_utc = fold(headings[indexes["time"]]).endswith(("utc", "gmt"))
    return Columns(_layout(headings), indexes, in_utc)


def _candidates(field: str, headings: Sequence[str], chosen: Mapping[str, str]) -> list[int]:
    if field in chosen:
        return _named(chosen[field], headings)
    taken = {index for heading in chosen.values() for index in _named(heading, headings)}
    units = set() if field == "zone" else UNITS | UNITS_OF.get(field, set())
    keys = [_key(heading, units) for heading in headings]
    ranks = SPELLINGS[field]
    # A column of dates may hold the time of day as well, unless another column seems to.
    if field == "time" and not {"time", "hour", "hora"} & set(fold(" ".join(headings)).split()):
        ranks = ranks + SPELLINGS["date"]
    for rank in ranks:
        spellings = rank.split()
        if found := [i for i, key in enumerate(keys) if key in spellings and i not in taken]:
            return found
    return []


def _named(wanted: str, headings: Sequence[str]) -> list[int]:
    exact = [i for i, heading in enumerate(headings) if heading.strip() == wanted.strip()]
    return exact or [i for i, heading in enumerate(headings) if fold(heading) == fold(wanted)]


def _key(heading: str, units: set[str]) -> str:
    key = "".join(word for word in fold(heading).split() if word not in units)
    return key.removesuffix("utc")


def _layout(headings: Sequence[str]) -> Layout:
    keys = {_key(heading, UNITS) for heading in headings}
    marks = {"basedatetime": NOAA, "typeofmobile": DANISH, "ssvid": GFW}
    return next((layout for mark, layout in marks.items() if mark in keys), PLAIN)


def _check_chosen(headings: Sequence[str], chosen: Mapping[str, str]) -> None:
    for field, heading in chosen.items():
        if field not in SPELLINGS:
            raise BadFile(f"--column has no field {shown(field)}. It has {', '.join(SPELLINGS)}.")
        if not _named(heading, headings):
            refusal = BadFile if likeness(headings, chosen) > 1 else NotData
            raise refusal(
                f"--column {field} names {shown(heading)}, but the headings are {listed(headings)}."
            )


def _lacking(missing: list[str], headings: Sequence[str]) -> BadFile:
    flags = " ".join(f"--column {field}=HEADING" for field in missing)
    zone = " Give --tz too if the times are local." if "time" in missing else ""
    refusal = NotData if len(missing) > 2 else BadFile
    return refusal(
        f"No column was found for {', '.join(missing)}. The headings are {listed(headings)}. "
        f"Say which with {flags}.{zone}"
    )
