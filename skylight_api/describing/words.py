"""The titles and labels of receipts. Each label is shown beside a cited number, so it says by
itself what was counted."""

import re
from collections.abc import Mapping, Sequence

from skylight_api import countries, queries, regions
from skylight_api.answering.answers import Resource
from skylight_api.wording import Text, joined

Labels = Mapping[str, Text]
"""The label of each figure, by the name of its field in a record."""

NO_COVERAGE = Text("No coverage. {}", "Sin cobertura. {}")
PROFILE = Text("Vessel profile", "Perfil del buque")
GROUPED = Text("{} by {}", "{} por {}")
PLACED = Text("{}: {}", "{}: {}")
PRIVATE_AREA = Text("Private area “{}”", "Área privada “{}”")
UNKNOWN = Text("Unknown", "Sin determinar")
WEST, EAST = Text("{:.9g}°W", "{:.9g}°O"), Text("{:.9g}°E", "{:.9g}°E")
SOUTH, NORTH = Text("{:.9g}°S", "{:.9g}°S"), Text("{:.9g}°N", "{:.9g}°N")
DEGREES = Text("{:.9g}°", "{:.9g}°")

EVENTS = {
    "fishing": Text("Apparent fishing events", "Eventos de pesca aparente"),
    "rendezvous": Text("Rendezvous", "Encuentros"),
    "loitering": Text("Loitering events", "Eventos de merodeo"),
    "gap": Text("AIS gaps", "Interrupciones de AIS"),
    "area_visit": Text("Area visits", "Visitas al área"),
    "port_visit": Text("Port visits", "Escalas en puerto"),
    "dark_rendezvous": Text("Possible dark rendezvous", "Posibles encuentros sin AIS"),
    "speed_range": Text("Speed range events", "Eventos de rango de velocidad"),
    "detection": Text("Satellite detections", "Detecciones por satélite"),
}
ACTIVITIES = EVENTS | {
    "fishing": Text("Apparent fishing", "Pesca aparente"),
    "loitering": Text("Loitering", "Merodeo"),
}
"""What follows "hours of" and "vessels with"."""
VERDICTS = {
    "matched": Text("Detections matched to AIS", "Detecciones con coincidencia AIS"),
    "unmatched": Text("Detections not matched to AIS", "Detecciones sin coincidencia AIS"),
    "unknown": Text("Detections that AIS could not check", "Detecciones no comprobables con AIS"),
}
MATCHED_VESSELS = Text("Vessels matched to a detection", "Buques que coinciden con una detección")
JUST_EVENTS = Text("Events", "Eventos")
ALL_EVENTS = Text("Events of any type", "Eventos de cualquier tipo")
CHOSEN_EVENTS = Text("Events of the chosen types", "Eventos de los tipos elegidos")
HOURS_OF = Text("Hours of {}", "Horas de {}")
ONGOING = Text("{} still going on", "{} aún en curso")
ENDED = Text("{} that have ended", "{} que han terminado")
UNHEARD = Text("Events with no position in the area", "Eventos sin posición en el área")
UNHEARD_OR_SILENT = Text(
    "Events with no position in the area, or a long silence",
    "Eventos sin posición en el área, o con un silencio largo",
)
"""What `inferred` counts among visits."""

TYPES = {
    "fishing": Text("Fishing", "Pesquero"),
    "cargo": Text("Cargo", "Carguero"),
    "tanker": Text("Tanker", "Buque tanque"),
    "passenger": Text("Passenger", "De pasaje"),
    "tug": Text("Tug", "Remolcador"),
    "pleasure": Text("Pleasure", "De recreo"),
    "military": Text("Military", "Militar"),
    "other": Text("Other", "Otro"),
    **regions.TYPES,
}
"""The types of vessels and of regions."""

GROUPINGS = {
    "day": Text("Day", "Día"),
    "month": Text("Month", "Mes"),
    "type": Text("Type", "Tipo"),
    "flag": Text("Flag", "Bandera"),
    "vessel": Text("Vessel", "Buque"),
    "region": Text("Region", "Región"),
    "cell": Text("Grid square", "Celda"),
    "verdict": Text("Verdict", "Veredicto"),
}
GROUPS = {
    "day": Text("Days with findings", "Días con resultados"),
    "month": Text("Months with findings", "Meses con resultados"),
    "flag": Text("Known flags", "Banderas conocidas"),
    "region": Text("Regions with findings", "Regiones con resultados"),
    "cell": Text("Grid squares with findings", "Celdas con resultados"),
}

VESSELS = Text("Vessels", "Buques")
POSITIONS = Text("AIS positions", "Posiciones AIS")
SUSPECT = Text("Suspect positions", "Posiciones dudosas")
VESSEL_ID = Text("Vessel id", "Id del buque")
DAYS = {
    "days_with_data": Text("Days with data", "Días con datos"),
    "days": Text("Days in the period", "Días del periodo"),
}
_FIXED_LABELS: dict[Resource, Labels] = {
    "vessels": {
        "count": VESSELS,
        "hours": Text("Vessel-hours in the area", "Horas-buque en el área"),
    },
    "tracks": {
        "count": POSITIONS,
        "vessels": Text("Vessels heard", "Buques captados"),
        "distance_nm": Text("Distance, at least", "Distancia, como mínimo"),
        "suspect": SUSPECT,
    },
    "regions": {
        "count": Text("Regions", "Regiones"),
        "area_km2": Text("Area of the regions, added", "Superficie de las regiones, sumada"),
    },
}
UNITS = {
    **dict.fromkeys(("hours", "hours_inside", "hours_at_most"), "h"),
    **{f"{part}_hours": "h" for part in ("fishing", "meetings", "gaps", "loitering", "ports")},
    **dict.fromkeys(("lon", "lat", "cell_lon", "cell_lat"), "°"),
    **{"distance_nm": Text("nm", "mn"), "area_km2": "km²", "length_m": "m", "sog": "kn"},
}
"""By the name of a figure or a column. Most are symbols, which need no translation."""


def labels(resource: Resource, query: queries.Query) -> Labels:
    """Return the labels of the figures that this query can give, in the order of the card."""
    if not isinstance(query, queries.EventSearch):
        return _FIXED_LABELS[resource]
    match list(dict.fromkeys(query.types)):
        case ["detection"]:  # They have no hours.
            verdict, *others = set(query.verdicts) or VERDICTS
            count = EVENTS["detection"] if others else VERDICTS[verdict]
            return {"count": count, "vessels": MATCHED_VESSELS}
        case [only]:
            events, activity = EVENTS[only], ACTIVITIES[only].lower()
        case _ if isinstance(query, queries.Grouped) and "type" in query.by:
            events, activity = JUST_EVENTS, JUST_EVENTS.lower()  # Each row names its type.
        case several:
            events = CHOSEN_EVENTS if several else ALL_EVENTS
            activity = events.lower()
    return {
        "count": events,
        "ongoing": ONGOING.format(events),
        "vessels": Text("Vessels with {}", "Buques con {}").format(activity),
        "hours": HOURS_OF.format(activity),
        "hours_at_most": Text("Hours of {}, at most", "Horas de {}, como máximo").format(activity),
        "inferred": UNHEARD_OR_SILENT if "area_visit" in query.types else UNHEARD,
        "partly_outside": Text(
            "Events partly outside the area or period", "Eventos en parte fuera del área o periodo"
        ),
    }


def place(region_id: str | None, name: str) -> Text:
    """Name a region. A private one is called so, and its name is quoted.

    A sandbox can save an area under any name, which must not pass for the service's own words or
    for an official boundary.
    """
    if region_id and regions.is_private(region_id):
        return PRIVATE_AREA.format(re.sub('["“”]', "'", name))
    return countries.zone(name)


def longitude(degrees: float) -> Text:
    return _degrees(degrees, WEST, EAST)


def latitude(degrees: float) -> Text:
    return _degrees(degrees, SOUTH, NORTH)


def _degrees(value: float, negative: Text, positive: Text) -> Text:
    words = DEGREES if abs(value) in (0, 180) else negative if value < 0 else positive
    return words.format(abs(value))


def vessel_name(name: str | None) -> str | None:
    """Quote a name that starts with a digit, which could otherwise be cited as a number."""
    return f"“{name}”" if name and name.lstrip("+-.")[:1].isdigit() else name


def groupings(by: Sequence[str]) -> Text:
    first, *others = (GROUPINGS[each] for each in dict.fromkeys(by))
    return joined([first, *(each.lower() for each in others)])
