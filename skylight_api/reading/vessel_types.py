"""The kind of vessel that an AIS code, a NOAA code or a description stands for."""

import re
from collections.abc import Iterable

from skylight_api.countries import fold
from skylight_api.reading.contents import VesselType

# The first kind that fits is taken. Codes over 1000 are NOAA's, from its files up to 2017.
CODES: dict[VesselType, Iterable[int]] = {
    "fishing": (30, 1001, 1002),
    "tug": (31, 32, 52, 1023, 1025),
    "military": (35, 1021),
    "pleasure": (36, 37, 1019),
    "passenger": (*range(60, 70), *range(1012, 1016)),
    "cargo": (*range(70, 80), 1003, 1004, 1016),
    "tanker": (*range(80, 90), 1017, 1024),
    "other": (*range(20, 100), *range(1005, 1023)),
}
WORDS: dict[VesselType, str] = {
    "other": r"non ?fishing|not fishing|no pesquer[oa]|patrol|research|support",
    "pleasure": r"pleasure|sailing|yacht|recreational|recreo|yate|velero|deportiv[oa]",
    "fishing": r"fishing|trawlers?|long ?liners?|longlines?|seiners?|seines?|jiggers?|gillnets?"
    r"|trollers?|pole and line|pots and traps|pesca|pesquer[oa]|arrastrero|palangrero|cerquero"
    r"|atunero|fixed gear|trawls?|gill nets?|trammel|handlines?|pots|traps|palangre|arrastre"
    r"|cerco|trasmallo|enmalle|nasas?"
    # FAO's codes for the common gears.
    r"|^(otb|otm|ott|ptb|ptm|tbb|ps|sdn|ssc|drb|hmd|fpo|gns|gnd|gtr|gtn|lls|lld|lhp|lhm|ltl)$",
    "tug": r"tug|tugboat|towing|remolcador",
    "military": r"military|militar|warship",
    "passenger": r"passengers?|ferry|cruise|pasaje|pasajeros|crucero",
    "tanker": r"tanker|bunker|lng|lpg|petrolero|tanquero|tanque|cisterna",
    "cargo": r"cargo|container|bulk|carrier|reefer|freight|carga|carguero|granelero"
    r"|portacontenedores",
}
OTHER_WORDS = (
    r"other|otros?|pilot|dredging|dredger|diving|hsc|high speed|wig|sar|search and rescue|tender"
    r"|law enforcement|anti pollution|medical|supply|seismic|not party to conflict|patrullero"
)


def vessel_type(text: str) -> VesselType | None:
    if number := re.fullmatch(r"([0-9]{1,4})([.,]0+)?", text):
        return next((kind for kind, codes in CODES.items() if int(number[1]) in codes), None)
    words = fold(text)
    for kind, pattern in WORDS.items():
        if re.search(rf"\b({pattern})\b", words):
            return kind
    return "other" if re.search(rf"\b({OTHER_WORDS})\b", words) else None
