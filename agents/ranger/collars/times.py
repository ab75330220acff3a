"""Parses dates and times, and refuses to guess whether the day or the month comes first."""

import contextlib
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, tzinfo
from functools import cache

from .fixes import BadFile

CLEAR_DATES = ("%Y/%m/%d", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y")
DATES = {
    "dmy": (*CLEAR_DATES, "%d/%m/%Y", "%d/%m/%y"),
    "mdy": (*CLEAR_DATES, "%m/%d/%Y", "%m/%d/%y"),
}
CLOCKS = [
    clock + zone
    for clock in ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S%p", "%I:%M%p")
    for zone in ("", "%z")
]
DATE_AND_CLOCK = re.compile(r"(\w+[-/. ]\w+[-/., ]+\d+)[T ,]+(\d.*)")


def date_order(texts: Iterable[str]) -> str:
    """Return "dmy" or "mdy", whichever fits all the dates. Raise if that is ambiguous."""
    days = sorted({parts[1] for parts in map(DATE_AND_CLOCK.fullmatch, texts) if parts})
    telling = [day for day in days if _date(day, "dmy") != _date(day, "mdy")]
    orders = [order for order in DATES if all(_date(day, order) for day in telling)]
    if telling and len(orders) != 1:
        raise BadFile(
            f"Its dates, such as {telling[0]}, do not show whether the day or the month comes"
            " first. Say which, with --dates dmy or --dates mdy."
        )
    return orders[0]


def read_time(text: str, order: str, zone: tzinfo) -> datetime | None:
    """Parse a time to UTC, or return None. `zone` applies if the text names no zone."""
    parts = DATE_AND_CLOCK.fullmatch(text)
    if parts is None:
        return None
    day, clock = _date(parts[1], order), _clock(parts[2])
    if day is None or clock is None or not 1970 < day.year < 2100:
        return None
    moment = datetime.combine(day, clock, clock.tzinfo or zone)
    # A time is rejected if a daylight saving change repeats or skips it.
    return (
        moment.astimezone(UTC) if moment.utcoffset() == moment.replace(fold=1).utcoffset() else None
    )


def lacks_zone(text: str) -> bool:
    parts = DATE_AND_CLOCK.fullmatch(text)
    clock = _clock(parts[2]) if parts else None
    return clock is not None and clock.tzinfo is None


@cache
def _date(text: str, order: str) -> date | None:
    if re.fullmatch(r"\d\d-\d\d-\d\d", text):  # Either end could be the year.
        return None
    parsed = _parse(re.sub(r"[-., ]+", "/", text), DATES[order])
    return parsed.date() if parsed else None


@cache
def _clock(text: str) -> time | None:
    text = re.sub(r"(UTC|GMT)$", "Z", re.sub(r"\s", "", text.upper()))
    parsed = _parse(re.sub(r"([+-]\d\d)$", r"\1:00", text), CLOCKS)
    return parsed.timetz() if parsed else None


def _parse(text: str, formats: Iterable[str]) -> datetime | None:
    for each in formats:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, each)  # noqa: DTZ007
    return None
