"""The kind of station that a message's type or a description shows a sender to be."""

import re

from skylight_api.countries import fold
from skylight_api.reading.contents import Station

MESSAGES: dict[int, Station] = {4: "base_station", 9: "aircraft", 21: "aid_to_navigation"}
"""The AIS messages with a position that no vessel sends."""

# Each must match the whole text, less its spaces: a buoy tender and an aircraft carrier are ships.
WORDS: dict[Station, str] = {
    "base_station": r"(ais)?(base|coast|shore)station(report)?|estacion(base|costera)",
    "aid_to_navigation": r"(ais|virtual|physical|synthetic)?aton|aids?tonavigation(report)?"
    r"|nav(igation(al)?)?aids?|ayudaalanavegacion|lighthouse|faro",
    "aircraft": r"(sar|(standard)?searchandrescue)?(aircraft|airborne)(report)?"
    r"|(sar)?helicopter|aeronave",
    "beacon": r"(ais)?(sart|mob|epirb)|searchandrescuetransponder|manoverboard(device)?"
    r"|emergencypirb",
    "buoy": r"(ais|net|fishing)?buoys?|boya|(fishing)?gear|netmarker",
}


def station(text: str) -> Station | None:
    words = fold(text).replace(" ", "")
    return next((kind for kind, pattern in WORDS.items() if re.fullmatch(pattern, words)), None)


def sender_of(message: str) -> Station | None:
    """The station that sends a type of message, given by its number or its name."""
    if number := re.fullmatch(r"([0-9]{1,2})([.,]0+)?", message):
        return MESSAGES.get(int(number[1]))
    return station(message)
