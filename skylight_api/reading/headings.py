"""Decides which column holds which field, and which provider's layout a table has."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from skylight_api.countries import fold
from skylight_api.errors import BadFile
from skylight_api.reading import imagery
from skylight_api.reading.contents import Options, SpeedUnit
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import listed, shown

REQUIRED = ("mmsi", "time", "lat", "lon")
"""A text id, in `vessel`, may stand in for the MMSI."""
DETAILS = ("name", "imo", "call_sign", "vessel_type", "length_m")

# Each string is a rank of equal spellings. A lower rank counts only where no higher one is there.
SPELLINGS = {
    "mmsi": ["mmsi mmsinumber mmsino numerommsi vesselmmsi shipmmsi", "ssvid", "userid"],
    "vessel": [
        "vesselid boatid shipid idvessel idboat idembarcacion idbuque idbarco cfr veref matricula",
        "trackerid deviceid unitid assetid imei tracker device",
        "vessel boat ship embarcacion buque barco nave",
    ],
    "time": [
        "basedatetime timestamp datetime dateandtime fechahora fechayhora marcadetiempo "
        "positiontime positiontimestamp timeofposition dtpos tstamp "
        "basedateti",  # A Shapefile cuts a heading to ten characters.
        "time hora timeofday tiempo",
        "epoch epochtime unixtime unixtimestamp ts msgtime",
    ],
    "lat": ["lat latitude latitud", "y"],
    "lon": ["lon long lng longitude", "longitud", "x"],
    "sog": ["sog speedoverground", "speed velocidad speedknotsx10"],
    "cog": ["cog courseoverground", "course rumbo curso"],
    "name": [
        "vesselname vesselnam shipname nombredelbuque nombrebuque "
        "nombredelaembarcacion nombreembarcacion",
        "name nombre",
        "vessel ship buque embarcacion barco nave",
    ],
    "imo": ["imo imonumber imono omi numeroimo numeroomi"],
    "call_sign": ["callsign ircs indicativo indicativodellamada distintivodellamada"],
    "vessel_type": [
        "vesseltype vesseltyp shiptype tipodebuque tipobuque tipodeembarcacion tipodenave",
        "vesselclass shipandcargotype",
        "geartype",
        "type tipo",
        "gear arte artedepesca",
    ],
    "length_m": ["length vessellength shiplength loa eslora"],
    # The rest complete one of the fields above, or say whether the row is a vessel's.
    "date": ["date fecha"],
    "zone": ["timezone tz utcoffset zonahoraria"],
    "north_south": ["ns lathemisphere lathem latdir latitudehemisphere latitudedirection"],
    "east_west": ["ew eo lonhemisphere lonhem londir longitudehemisphere longitudedirection"],
    "to_bow": ["dimensiontobow tobow dimbow dima dimensiona"],
    "to_stern": ["dimensiontostern tostern dimstern dimb dimensionb"],
    "station": [
        "typeofmobile", "mobiletype", "stationtype", "targettype", "aisclass", "transceiverclass",
        "aistypesummary", "typename", "class",
    ],
    "message": ["messagetype", "msgtype", "messageid", "msgid"],
}  # fmt: skip
OF_DETECTIONS = imagery.OWN_SPELLINGS | {
    field: [
        *imagery.FIRST_SPELLINGS.get(field, ()),
        *SPELLINGS[field],
        *imagery.LAST_SPELLINGS.get(field, ()),
    ]
    for field in imagery.SHARED_FIELDS
}
FIELDS = list(SPELLINGS | OF_DETECTIONS)
Spellings = Mapping[str, list[str]]

# What else a table of static messages holds. Any other heading could be a coordinate's.
STATIC = re.compile(
    r"|dim.*|to(port|starboard)|draught|draft|dest(ination)?|eta.*|width|beam|breadth|flag.*"
    r"|country|source|cargo|(gross)?tonnage|gt|dwt|owner|operator|(home)?port|(year)?built|repeat.*|.*version"
)

# Only units that need no conversion: "Speed (km/h)" and "Time (local)" must stay unknown.
UNITS = {
    "utc", "gmt", "deg", "degrees", "decimal", "dd", "grados", "decimales", "wgs84",
    "kn", "kt", "kts", "knots", "nudos",
}  # fmt: skip
SPEED_UNITS: dict[SpeedUnit, str] = {
    "kmh": r"km ?(h|hr|per hour)|kph",
    "ms": r"m ?s|mps",
    "mph": r"mph",
    "tenths": r"(knots)?x ?10|tenths",
}
"""How a heading that was chosen with --column may name its unit."""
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
MARINE_TRAFFIC = Layout("MarineTraffic", "MarineTraffic")
AISHUB = Layout("AISHub", "AISHub", bounded_longitudes=True)
EXACT_EARTH = Layout("exactEarth", "exactEarth", bounded_longitudes=True)
PLAIN = Layout("plain")

# A table has the first layout of which it has all the marks.
MARKS = {
    "basedatetime": NOAA,
    "typeofmobile": DANISH,
    "ssvid": GFW,
    "dsrc speed": MARINE_TRAFFIC,
    "mmsi shipid speed course status timestamp": MARINE_TRAFFIC,
    "mmsi tstamp latitude longitude sog": AISHUB,
    "mmsi time latitude longitude sog navstat a b": AISHUB,
    "mmsi messageid time vesselname shiptype": EXACT_EARTH,
    "mmsi messageid repeatindicator millisecond": EXACT_EARTH,
}


@dataclass(frozen=True)
class Columns:
    layout: Layout
    indexes: dict[str, int]
    """From a field to its place among the headings."""
    in_utc: bool
    """Whether the time's heading says that it is in UTC."""
    speed_unit: SpeedUnit | None = None
    """The unit that the speed's heading names."""
    vessel: str | None = None
    """The id of the one vessel, if no column has it."""
    notes: tuple[str, ...] = ()
    undated: bool = False
    """Whether it is a table of vessels, with no times."""
    product: imagery.Product | None = None
    """Set if the rows are satellite detections."""


def likeness(headings: Sequence[str], chosen: Mapping[str, str]) -> int:
    """Count the required fields that a row would name if it were the header."""
    if suggest_detections(headings) and _candidates("lat", headings, chosen, OF_DETECTIONS):
        return len(REQUIRED)
    return sum(has(field, headings, chosen) for field in REQUIRED)


def suggest_detections(headings: Sequence[str]) -> bool:
    return imagery.is_suggested(_keys(headings))


def product(headings: Sequence[str], options: Options) -> imagery.Product | None:
    """Return the product of satellite detections that a table is, or None if it is none."""
    chosen = options.columns
    has_ids = bool(options.vessel) or has("mmsi", headings, chosen)
    moving = all(has(field, headings, chosen) for field in ("sog", "cog"))
    is_ais = _layout(headings) is not PLAIN or (has_ids and moving)
    return imagery.product(_keys(headings), options, has_ids=has_ids, is_ais=is_ais)


def has(field: str, headings: Sequence[str], chosen: Mapping[str, str]) -> bool:
    """Whether there is a column for the field. One of text ids counts as the MMSI's."""
    fields = ("mmsi", "vessel") if field == "mmsi" else (field,)
    return any(_candidates(each, headings, chosen) for each in fields)


def identify(headings: Sequence[str], options: Options) -> Columns:
    if found_product := product(headings, options):
        return _of_detections(headings, options, found_product)
    chosen = options.columns
    _check_chosen(headings, chosen, SPELLINGS)
    layout = _layout(headings)
    found = {field: _candidates(field, headings, chosen) for field in SPELLINGS}
    if "vessel" not in chosen and (found["mmsi"] or _mentions_mmsi(headings)):
        found["vessel"] = []
    if layout is AISHUB:
        found |= {"to_bow": _named("A", headings), "to_stern": _named("B", headings)}
    _check_found(found, headings, options)
    indexes = {field: places[0] for field, places in found.items() if places}
    notes = []
    if "vessel" in indexes and "vessel" not in chosen:
        heading = shown(headings[indexes["vessel"]])
        notes.append(f"There is no MMSI, so vessels are known by {heading}.")
    undated = "time" not in indexes
    if undated:
        notes.append("There are no times, so these details only fill what a vessel leaves blank.")
    return Columns(
        layout,
        indexes,
        in_utc=undated or _names_utc(headings[indexes["time"]]),
        speed_unit=_speed_unit(headings[indexes["sog"]]) if "sog" in indexes else None,
        vessel=options.vessel,
        notes=tuple(notes),
        undated=undated,
    )


def _of_detections(headings: Sequence[str], options: Options, product: imagery.Product) -> Columns:
    chosen = options.columns
    if options.vessel or options.vessel_type:
        raise BadFile("The file holds satellite detections, which take no --vessel or its type.")
    _check_chosen(headings, chosen, OF_DETECTIONS)
    found = {f: _candidates(f, headings, chosen, OF_DETECTIONS) for f in OF_DETECTIONS}
    needed = ("lat", "lon") if found["scene"] else ("time", "lat", "lon")
    if missing := [field for field in needed if not found[field]]:
        raise _lacking(missing, headings, unlike=len(missing) == len(needed))
    _check_rivals(found, headings)
    indexes = {field: places[0] for field, places in found.items() if places}
    as_published = product.in_utc and "time" not in chosen and options.tz == "UTC"
    in_utc = as_published or "time" not in indexes or _names_utc(headings[indexes["time"]])
    return Columns(Layout(product.name, product.credit), indexes, in_utc, product=product)


def _names_utc(heading: str) -> bool:
    """Whether a column's times are in UTC by its heading. VIIRS's `Date_Mscan` always is."""
    return fold(heading).endswith(("utc", "gmt", "mscan"))


def _check_found(found: dict[str, list[int]], headings: Sequence[str], options: Options) -> None:
    present = {field for field, places in found.items() if places}
    if options.vessel and present & {"mmsi", "vessel"}:
        raise BadFile("--vessel is for a file with no column of vessels, and this one has one.")
    if options.vessel or "vessel" in present:
        present.add("mmsi")
    needed = ("mmsi",) if _holds_only_details(found, headings) else REQUIRED
    if missing := [field for field in needed if field not in present]:
        raise _lacking(missing, headings, unlike=len(present.intersection(REQUIRED)) < 2)
    if options.speed_unit not in (None, "kn", "ignore") and "sog" not in present:
        raise BadFile(
            f"--speed-unit is given, but no column was found for sog. The headings are "
            f"{listed(headings)}. Say which with --column sog=HEADING."
        )
    _check_rivals(found, headings)


def _check_rivals(found: dict[str, list[int]], headings: Sequence[str]) -> None:
    for field, rivals in found.items():
        if len(rivals) > 1:
            raise BadFile(
                f"The columns {listed(headings[i] for i in rivals)} could each be the {field}. "
                f"Choose with --column {field}=HEADING, or rename one if they are spelt alike."
            )


def _holds_only_details(found: dict[str, list[int]], headings: Sequence[str]) -> bool:
    """Whether the table describes vessels, and has no positions to be missed."""
    known = {index for places in found.values() for index in places}
    others = (_key(each, UNITS) for index, each in enumerate(headings) if index not in known)
    return (
        bool(found["mmsi"])
        and any(found[field] for field in DETAILS)
        and not any(found[field] for field in ("lat", "lon", "sog", "cog"))
        and all(map(STATIC.fullmatch, others))
    )


def _mentions_mmsi(headings: Sequence[str]) -> bool:
    return any("mmsi" in fold(heading) for heading in headings)


def _speed_unit(heading: str) -> SpeedUnit | None:
    words = fold(heading)
    return next((u for u, names in SPEED_UNITS.items() if re.search(rf"\b({names})$", words)), None)


def _candidates(
    field: str, headings: Sequence[str], chosen: Mapping[str, str], known: Spellings = SPELLINGS
) -> list[int]:
    if field in chosen:
        return _named(chosen[field], headings)
    # A column of ids is also that of MMSIs or names, if it is headed so.
    claims = (heading for other, heading in chosen.items() if other != "vessel")
    taken = {index for heading in claims for index in _named(heading, headings)}
    units = set() if field == "zone" else UNITS | UNITS_OF.get(field, set())
    keys = [_key(heading, units) for heading in headings]
    ranks = known[field]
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


def _keys(headings: Sequence[str]) -> set[str]:
    return {_key(heading, UNITS) for heading in headings}


def _layout(headings: Sequence[str]) -> Layout:
    keys = _keys(headings)
    return next((each for marks, each in MARKS.items() if keys.issuperset(marks.split())), PLAIN)


def _check_chosen(headings: Sequence[str], chosen: Mapping[str, str], known: Spellings) -> None:
    for field, heading in chosen.items():
        if field not in known:
            raise BadFile(f"--column has no field {shown(field)}. It has {', '.join(known)}.")
        if not _named(heading, headings):
            refusal = BadFile if likeness(headings, chosen) > 1 else NotData
            raise refusal(
                f"--column {field} names {shown(heading)}, but the headings are {listed(headings)}."
            )


def _lacking(missing: list[str], headings: Sequence[str], *, unlike: bool) -> BadFile:
    flags = " ".join(f"--column {field}=HEADING" for field in missing)
    advice = {
        "mmsi": " For ids that are no MMSIs give --column vessel=HEADING, and for the track of one"
        f" vessel --vessel ID. For satellite detections give {imagery.SENSORS}.",
        "time": " Give --tz too if the times are local.",
    }
    return (NotData if unlike else BadFile)(
        f"No column was found for {', '.join(missing)}. The headings are {listed(headings)}. "
        f"Say which with {flags}.{''.join(advice.get(field, '') for field in missing)}"
    )
