"""Recognises a unit of measure, however English or Spanish writes it."""

import re
from functools import lru_cache

from mothership.figures.words import fold, is_plural, word_set
from mothership.receipts import Figure

THINGS = "things"
"""The unit of a count."""
SHARE = "share"
"""That of 0.45, where it stands for 45%."""

_KILOMETRES = r"kms?|kilomet(?:er|re|ro)s?"
_NAUTICAL_MILES = r"nmi?|mn|nautical[ -]miles?|millas? (?:nautica|marina)s?"

# The first that fits is taken, so each comes before any that it begins with.
_SPELLINGS = {
    "%": r"%|per ?cent|por ciento|pct",
    "km2": rf"km\^?[2²]|(?:square|sq\.?) (?:{_KILOMETRES})|(?:{_KILOMETRES}) cuadrados?",
    "nm2": rf"nmi?[2²]|(?:square|sq\.?) (?:{_NAUTICAL_MILES})|(?:{_NAUTICAL_MILES}) cuadradas?",
    "mi2": r"mi[2²]|(?:square|sq\.?) mi(?:les?)?|millas? cuadradas?",
    "m2": r"m[2²]|(?:square|sq\.?) met(?:er|re)s?|metros? cuadrados?",
    "ha": r"hectare(?:a?s?)",
    "km/h": rf"kph|(?:{_KILOMETRES})(?:/h| per hour| por hora)",
    "mph": r"mph|miles per hour|millas por hora",
    "kn": r"kn|kts?|knots?|nudos?",
    "km": _KILOMETRES,
    "nm": _NAUTICAL_MILES,
    "mi": r"statute miles?|millas? terrestres?",
    "miles": r"miles?|millas?",
    "m": r"m|met(?:er|re|ro)s?",
    "ft": r"ft|feet|foot|pies",
    "kg": r"kgs?|kilos?|kilogram(?:me|o)?s?",
    "t": r"t|(?:metric )?ton(?:ne)?s?|toneladas?",
    "lb": r"lbs?|libras?",
    "seconds": r"secs?|seconds|segundos",
    "minutes": r"mins?|minut[eo]s?",
    "hours": r"h|hrs?|hours?|horas?",
    "days": r"days?|dias?",
    "weeks": r"weeks?|semanas?",
    "months": r"months?|mes(?:es)?",
    "years": r"years?|anos?",
    "degrees": r"°|deg|degrees?|grados?",
}
_NAMES = list(_SPELLINGS)
_UNIT = re.compile(
    "[ -]?(?:de )?(?:"
    + "|".join(f"({spelling})" for spelling in _SPELLINGS.values())
    + r")(?:(?<=[%°])|(?![a-z0-9]))"
)
_ANGLES = word_set("lat lon lng latitude longitude bounds bbox coordinates")
_LEAVE_DOUBT = word_set(
    "min t hour day week month year share ratio fraction rate change per sq square"
)
_CALENDAR_UNITS = ("days", "weeks", "months", "years")
_EITHER_MILE = ({"miles", "nm"}, {"miles", "mi"}, {"mi2", "nm2"})


def unit_at(folded: str, position: int) -> str | None:
    """Return the usual name of the unit that is written there, if one is."""
    found = _UNIT.match(folded, position)
    return _NAMES[found.lastindex - 1] if found and found.lastindex else None


@lru_cache(maxsize=1024)
def unit_named(name: str, is_count: bool) -> str | None:
    """Return the unit that a key or a label leaves no doubt about: "nm" for `distance_nm`."""
    units: set[str | None] = set()
    for word in re.findall(r"[a-z]+[2²]?|\d+|%", fold(name)):
        if word.isdecimal() or word in _LEAVE_DOUBT:
            return None  # As in `last_7_days` and `events_per_day`.
        if unit := "degrees" if word in _ANGLES else unit_at(word, 0):
            units.add(unit)
        elif word == "count" or (is_plural(word) and not word.endswith(("ius", "ss"))):
            units.add(THINGS if is_count else None)
    return units.pop() if len(units) == 1 else None


def unit_of(figure: Figure) -> str | None:
    if figure.unit:
        return unit_at(fold(figure.unit), 0)
    return unit_named(figure.label.partition(":")[0], isinstance(figure.value, int))


def contradicts(written: str | None, known: str | None) -> bool:
    """Whether an answer's unit differs from a value's. An unknown one never does."""
    if written is None or known is None or written == known:
        return False
    if known == THINGS:
        return written not in _CALENDAR_UNITS  # What is counted may be days.
    return {written, known} not in _EITHER_MILE
