"""Tells a table of satellite detections from one of AIS positions, by its headings.

Both have times and places, and a provider's detections often have an MMSI too. Headings are given
here as keys: in lower case, with no punctuation and no units.
"""

import re
from collections.abc import Set
from dataclasses import dataclass

from skylight_api.errors import BadFile
from skylight_api.reading.contents import Options, Sensor

SENSORS = "--sensor viirs, sar or optical"
IS_AIS = "The file holds AIS positions. Load it without --sensor."

# These rank before or after a field's usual spellings.
FIRST_SPELLINGS = {
    "time": ["datemscan detecttimestamp detecttime detectiontime detectiontimestamp"],
    "lat": ["latdnb detectlat"],
    "lon": ["londnb detectlon"],
    "length_m": ["estimatedlength inferredlength lengthinferred estimatedlengthm"],
}
LAST_SPELLINGS = {
    "time": ["acquisitiontime acquired sensingtime imagetime eventtime", "starttime", "start"],
    "lat": ["startlat startpointlat"],
    "lon": ["startlon startpointlon"],
}
OWN_SPELLINGS = {
    "scene": [
        "grdproductidentifier slcproductidentifier esascenename", "sceneid", "scene", "filednb",
    ],
    "sensor": ["sensor", "satellite", "datasource"],
    "event": ["eventtype"],
    "score": ["presencescore", "inferredpresence presence", "score"],
    "quality": ["qfdetect"],
    "is_vessel": ["isvessel"],
    "infrastructure": ["likelyinfrastructure"],
    "ice": ["potentialice"],
    "correlation": ["matchedcategory detectiontype"],
}  # fmt: skip
SHARED_FIELDS = (
    "time", "lat", "lon", "mmsi", "length_m", "date", "zone", "north_south", "east_west",
)  # fmt: skip


@dataclass(frozen=True)
class Product:
    name: str
    credit: str | None = None
    sensor: Sensor | None = None
    """That of the rows which do not show their own."""
    in_utc: bool = True


VIIRS = Product("VIIRS boat detections", "Earth Observation Group, Payne Institute", "viirs")
GFW = Product("Global Fishing Watch detections", "Global Fishing Watch")
XVIEW3 = Product("xView3 detections", "xView3-SAR", "sar")
SKYLIGHT = Product("Skylight detections", "Skylight (Ai2)")
PLAIN = Product("detections", in_utc=False)

# A table is the first product of which it has all the marks.
MARKS = {
    "latdnb": VIIRS,
    "qfdetect": VIIRS,
    "presencescore": GFW,
    "matchedcategory": GFW,
    "matchingscore": GFW,
    "detectlat ssvid": GFW,
    "detectlat isvessel": XVIEW3,
    "detectid preprocessrow": SKYLIGHT,
    "eventtype detectiontype": SKYLIGHT,
    "detectlat": PLAIN,
}
HINTS = {
    "sceneid", "detectid", "detectionid", "detectiontype", "detecttime", "detecttimestamp",
    "detectiontime", "detectiontimestamp", "sensor",
    "presences", "matchings", "matchedca",  # A Shapefile cuts a heading to ten characters.
}  # fmt: skip
"""Headings that suggest detections. AIS that was gathered for an image can have them too."""

NAMED: dict[Sensor, str] = {
    "viirs": r"viirs|night ?lights?|^(svdnb|vbd)",
    "sar": r"\bsar\b|radar|sentinel ?1|^s1[a-d]\b",
    "optical": r"optical|\beo\b|sentinel ?2|landsat|^(s2[a-d]|l[co]0[89])\b",
}


def is_suggested(keys: Set[str]) -> bool:
    """Whether any heading is one that detections have."""
    return bool(_marked(keys) or keys & HINTS)


def product(keys: Set[str], options: Options, *, has_ids: bool, is_ais: bool) -> Product | None:
    """Return the product that a table is, or None if it is to be read as positions.

    A table `has_ids` if it says whose its points are, and `is_ais` if it also has their speeds
    and courses, or the layout of a provider of AIS.
    """
    marked = _marked(keys)
    if options.sensor == "ais":
        if marked:
            raise BadFile(f"The headings are those of {marked.name}, so --sensor ais is wrong.")
        return None
    if not marked and options.sensor and is_ais and not keys & HINTS:
        raise BadFile(IS_AIS)
    if not marked and not options.sensor and has_ids and keys & HINTS:
        raise BadFile(
            "The headings fit both AIS positions and satellite detections. For positions give"
            f" --sensor ais, and for detections {SENSORS}."
        )
    return marked or (PLAIN if options.sensor or keys & HINTS else None)


def sensor_in(text: str) -> Sensor | None:
    """Find the sensor that a scene's id or a satellite's name shows."""
    words = text.lower().replace("_", " ").replace("-", " ")
    return next((sensor for sensor, names in NAMED.items() if re.search(names, words)), None)


def _marked(keys: Set[str]) -> Product | None:
    return next((each for marks, each in MARKS.items() if keys >= set(marks.split())), None)
