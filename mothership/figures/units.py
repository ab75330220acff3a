"""Recognises a unit of measure, however English or Spanish writes it."""

import re

from mothership.figures.words import fold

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


def unit_at(folded: str, position: int) -> str | None:
    """Return the usual name of the unit that is written there, if one is."""
    found = _UNIT.match(folded, position)
    return _NAMES[found.lastindex - 1] if found and found.lastindex else None


def contradicts(written: str | None, stated: str | None) -> bool:
    """Whether a unit from `unit_at` differs from a receipt's. An unknown one never does."""
    known = unit_at(fold(stated or ""), 0)
    if written is None or known is None:
        return False
    # A plain "miles" may mean either kind.
    return written != known and (written, known) not in (("miles", "nm"), ("mi2", "nm2"))
