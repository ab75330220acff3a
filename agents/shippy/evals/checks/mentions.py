"""Finds the periods, areas, flags and vessels that a text names, in English or Spanish."""

import contextlib
import re
from datetime import date, timedelta
from functools import cache
from itertools import product

from babel import Locale
from babel.core import get_global

from mothership.figures import Moment

from .arguments import period_days
from .reference import Json
from .wording import plain

Days = tuple[date, date]
"""The first and the last day of a period."""

# Periods

DATE = r"@(\d{4}-\d\d-\d\d)/(\d{4}-\d\d-\d\d)@t?"
"""How `write_date` writes a day or a month."""
DATES = re.compile(
    rf"{DATE}(?: ?(?:[-\u2013\u2014]|to|through|and|al?|y(?: el)?|hasta el) ?{DATE})?"
)
RELATIVE = {
    # "Up to yesterday" gives the data's cutoff, and no period.
    "yesterday": re.compile(r"(?<!to )(?<!of )(?<!until )(?<!hasta )\b(?:yesterday|ayer)\b"),
    "last week": re.compile(r"\blast week\b(?! of)|\bsemana pasada\b"),
    "last month": re.compile(r"\blast month\b|\bmes pasado\b"),
}
CURRENT = re.compile(r"\b(?:this|est[ae]) (week|semana|month|mes)\b")
LAST_YEAR = re.compile(r"\blast year\b|\bano pasado\b")


def write_date(moment: Moment, near: date) -> str:
    """Write a day or a month in one form, and a time of day as nothing.

    A date with no year gets the year that brings it closest to `near`.
    """
    years = [moment.year] if moment.year else range(near.year - 1, near.year + 2)
    orders = [(moment.month or 0, moment.day or 1)]
    if moment.either_order:
        orders.append(orders[0][::-1])
    days = []
    for year, (month, day) in product(years, orders):
        with contextlib.suppress(ValueError):
            days.append(date(year, month, day))
    if not days:
        return ""
    closest = min(days, key=lambda each: abs(each - near))
    first, last = (closest, closest) if moment.day else period_days(f"{closest:%Y-%m}", near)
    return f"@{first}/{last}@"


def dates_in(text: str) -> list[Days]:
    """Return the days, months and ranges of a plain text whose dates `write_date` has written."""
    return [
        (date.fromisoformat(first), date.fromisoformat(last_of_range or last))
        for first, last, _, last_of_range in DATES.findall(text)
    ]


def relative_periods_in(text: str, today: date) -> list[Days]:
    """Return the periods that a plain text names with words such as "last month"."""
    found = [period_days(name, today) for name, words in RELATIVE.items() if words.search(text)]
    for unit in CURRENT.findall(text):
        if unit in ("week", "semana"):
            found.append(period_days("last week", today + timedelta(weeks=1)))
        else:
            found.append(period_days(f"{today:%Y-%m}", today))
    if LAST_YEAR.search(text):
        found.append((date(today.year - 1, 1, 1), date(today.year - 1, 12, 31)))
    return found


# Countries and areas

LANGUAGES = (Locale("en"), Locale("es"))
EEZ = " exclusive economic zone"
STEM_LETTERS = 4
"""A country's name and its adjectives share about this many: Panamá, Panamanian, panameño."""
FLAG = re.compile(r"([a-z]+(?: rican?)?)[- ]flag(?:ged)?\b|\b(?:flag of|bandera(?: de)?) ([a-z]+)")


@cache
def country_names(flag: str) -> list[str]:
    """Return the English and Spanish names of the country with that alpha-3 code."""
    codes = get_global("territory_aliases").get(flag, [])
    return [
        plain(e.territories[code]) for code in codes for e in LANGUAGES if code in e.territories
    ]


def country_pattern(flag: str) -> str:
    """Match a country's code, its names and most of its adjectives."""
    stems = [rf"{re.escape(name[:STEM_LETTERS])}\w*(?: rican?)?" for name in country_names(flag)]
    return "|".join([*stems, flag.lower()])


def flags_in(text: str) -> list[str]:
    """Return the words with which a text names flags, as in "Chinese-flagged"."""
    words = ["".join(each) for each in FLAG.findall(text)]
    return [each for each in words if each[:STEM_LETTERS] in _country_stems()]


@cache
def _country_stems() -> set[str]:
    names = (name for e in LANGUAGES for code, name in e.territories.items() if code.isalpha())
    return {plain(name)[:STEM_LETTERS] for name in names}


def area_pattern(region: Json, *, loosely: bool) -> str:
    """Match a region where a text names it as a place, and not as a flag.

    Match `loosely` for an area that the text should name. A loose match could wrongly accuse a
    text of naming another.
    """
    name = plain(region["name"])
    if EEZ not in name:
        return re.escape(re.sub(r" reserve$", "", name) if loosely else name) + r"\b"
    adjective, _, territory = (each.strip(" ()") for each in name.partition(EEZ))
    if territory:
        return re.escape(territory) + r"\b"
    names = "|".join(map(re.escape, [adjective, *country_names(region["flag"] or "")]))
    if loosely and region["flag"]:
        names += f"|{country_pattern(region['flag'])}"
    zone = r"eezs?|zees?|waters|aguas|zon[ae]s?|exclusiv[ae]"
    listed = r"(?:(?:'s)? (?:and|y) (?:de )?\w+(?: ric\w+)?)?"
    return (
        rf"(?:{names}){listed}(?:'s)? (?:{zone})\b"
        rf"|(?:in|inside|off|near|en|{zone}) (?:the |of |de )?(?:\w+(?: ric\w+)?(?:'s)? (?:and|y)"
        rf" (?:de |la de )?)?(?:{names})\b(?![- ]flag)"
    )


# Vessels

MMSI = re.compile(r"(?<![\w.,])\d{9}(?!\w|[.,]\d)")
CAPITALS = re.compile(r"\b[A-Z]{3,}(?: [A-Z][A-Z0-9]*\b)+")
ACRONYMS = {"AIS", "EEZ", "ZEE", "MMSI", "IMO", "UTC", "VMS", "CSV", "QGIS", "NOAA", "SYNTHETIC"}


def vessels_in(text: str) -> list[str]:
    """Return the MMSIs in a text, and the names that it writes in capitals, as AIS does.

    Unlike the others here, this function needs the text with its case.
    """
    names = [[word for word in e.split() if word not in ACRONYMS] for e in CAPITALS.findall(text)]
    return [*MMSI.findall(text), *(" ".join(each).lower() for each in names if len(each) > 1)]


def has(pattern: str, text: str) -> bool:
    """Say whether the pattern matches whole words of the text."""
    return bool(pattern and re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text))
