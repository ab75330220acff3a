"""Reads dates and times of day, as English, Spanish and ISO 8601 write them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

_MONTH_NAMES = (
    "january enero jan ene",
    "february febrero feb",
    "march marzo mar",
    "april abril apr abr",
    "may mayo",
    "june junio jun",
    "july julio jul",
    "august agosto aug ago",
    "september septiembre setiembre sept sep",
    "october octubre oct",
    "november noviembre nov",
    "december diciembre dec dic",
)
_MONTHS = {
    name: month for month, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()
}
_ALSO_WORDS = ("may", "mar", "march", "ago")

_START = r"(?<![\w.])(?<![a-z]-)(?<!\d,)"
_END = r"(?![a-z0-9]|[.,:]\d)"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|\.?°)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNTIL = r"(?: ?[-—] ?| (?:to|through|until|and|or|al|a|y|o|hasta) (?:the |el )?)"
_DAYS = rf"(?P<days>(?:(?:{_DAY}, ){{0,9}}{_DAY},?(?= (?:and|y) ){_UNTIL}|{_DAY}{_UNTIL})?{_DAY})"

_ISO_DATE = re.compile(
    rf"{_START}{_YEAR}[-/](?P<month>0[1-9]|1[0-2])(?:[-/](?P<day>[0-3]\d))?(?:t(?=\d)|(?!\w))"
)
_NUMERIC_DATE = re.compile(
    rf"{_START}(?P<first>[0-3]?\d)(?P<mark>[/.-])(?P<second>[0-3]?\d)(?P=mark)"
    rf"(?P<year>(?:19|20)\d\d|(?<=/)\d\d){_END}"
)
_DAY_FIRST = re.compile(
    rf"{_START}(?<!\d:){_DAYS}(?: de | of |[ -]){_MONTH}(?:(?:\.?,? (?:del? )?|-){_YEAR}{_END})?"
)
# "In December 12 orders arrived" has no day.
_MONTH_FIRST = re.compile(
    rf"(?P<within>\b(?:in|during|last|en|de) )?\b{_MONTH}\.? (?:the )?{_DAYS}{_END}"
    rf"(?:,? {_YEAR}{_END})?"
)
_MONTH_ALONE = re.compile(rf"\b{_MONTH}(?:\.? (?:of |del? )?{_YEAR}{_END})?")
_TIME = re.compile(
    rf"{_START}(?<!\d:)(?P<hour>2[0-4]|[01]?\d)"
    r"(?:(?::|(?<=las \d\d)h|(?<=las \d)h)(?P<minute>[0-5]\d)"
    r"(?::[0-6]\d(?:\.\d{1,9})?(?:[+-]\d\d:?\d\d(?!:?\d))?)?"
    r"|(?= ?[ap]\.? ?m\b))"
    r"(?: ?(?P<half>[ap])\.? ?m\b|z\b|h\b|(?!:?\d))"
)
_OFFSET = re.compile(r"\b(?:utc|gmt) ?[+-] ?\d\d?(?::?\d\d)?\b")
_DATE_TO_TIME = re.compile(r"t|,? (?:at |a las? )?")
_TIME_TO_DATE = re.compile(r"(?: h)?(?: utc)?,? (?:on |del )?")
_DIGIT = re.compile(r"\d")

BLANK = "\0"
"""Stands for a character that has been read already."""


@dataclass(frozen=True)
class Moment:
    """A date or a time of day, with the parts that are written."""

    text: str
    start: int
    end: int
    year: int | None = None
    month: int | None = None
    day: int | None = None
    hour: int | None = None
    minute: int | None = None
    either_order: bool = False
    """Whether day and month may be the other way round, as in 03/04/2026."""
    dates: tuple["Moment", ...] = ()
    """Of a time, the dates that are written right beside it."""

    @property
    def has_digits(self) -> bool:
        return bool(_DIGIT.search(self.text))


def read_moments(text: str, folded: str) -> tuple[list[Moment], str]:
    """Return the dates and times in order, and `folded` with their digits blanked."""
    moments: list[Moment] = []

    def take(pattern: re.Pattern[str], read: Callable[..., Iterator[Moment]], rest: str) -> str:
        def blank(found: re.Match[str]) -> str:
            taken = list(read(text, found))
            moments.extend(taken)
            return BLANK * len(found[0]) if taken else found[0]

        return pattern.sub(blank, rest)

    rest = _OFFSET.sub(lambda found: BLANK * len(found[0]), folded)
    rest = take(_ISO_DATE, _iso_date, rest)
    rest = take(_NUMERIC_DATE, _numeric_date, rest)
    rest = take(_TIME, _time, rest)
    rest = take(_DAY_FIRST, _days, rest)
    rest = take(_MONTH_FIRST, _days, rest)
    rest = take(_MONTH_ALONE, _month, rest)
    moments.sort(key=lambda moment: moment.start)
    return [_with_dates(moments, index, folded) for index in range(len(moments))], rest


def _with_dates(moments: list[Moment], index: int, folded: str) -> Moment:
    time = moments[index]
    if not time.hour:  # Midnight belongs to either day.
        return time
    before, after = moments[max(0, index - 1) : index], moments[index + 1 : index + 2]
    dates = [date for date in before if _DATE_TO_TIME.fullmatch(folded, date.end, time.start)]
    dates += [date for date in after if _TIME_TO_DATE.fullmatch(folded, time.end, date.start)]
    return replace(time, dates=tuple(date for date in dates if date.day))


def _iso_date(text: str, found: re.Match[str]) -> Iterator[Moment]:
    start, end = found.start(), found.end("day" if found["day"] else "month")
    day = int(found["day"]) if found["day"] else None
    yield Moment(text[start:end], start, end, int(found["year"]), int(found["month"]), day)


def _numeric_date(text: str, found: re.Match[str]) -> Iterator[Moment]:
    day, month, year = int(found["first"]), int(found["second"]), int(found["year"])
    year += 2000 if year < 100 else 0
    if month > 12:
        day, month = month, day
    yield Moment(found[0], *found.span(), year, month, day, either_order=day <= 12)


def _time(text: str, found: re.Match[str]) -> Iterator[Moment]:
    start, end = found.span()
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    yield Moment(text[start:end], start, end, hour=hour % 24, minute=minute)


def _days(text: str, found: re.Match[str]) -> Iterator[Moment]:
    """Yield each day of a date, a range or a list. The outer ones take the month's text along."""
    year = int(found["year"]) if found["year"] else None
    if not _is_month(text, found) or (found.groupdict().get("within") and not year):
        return
    days = list(re.compile(_DAY).finditer(found.string, *found.span("days")))
    for day in days:
        start = min(day.start(), found.start("month")) if day is days[0] else day.start()
        end = found.end() if day is days[-1] else day.end()
        number = int("".join(_DIGIT.findall(day[0])))
        yield Moment(text[start:end], start, end, year, _MONTHS[found["month"]], number)


def _month(text: str, found: re.Match[str]) -> Iterator[Moment]:
    start, end = found.span()
    year = int(found["year"]) if found["year"] else None
    in_full = len(found["month"]) > 3 or found["month"] == "may"
    if _is_month(text, found) and (year or in_full):
        yield Moment(text[start:end], start, end, year, _MONTHS[found["month"]])


def _is_month(text: str, found: re.Match[str]) -> bool:
    """Tell the month from the word in "12 may be missing"."""
    capital = text[found.start("month")].isupper()
    return found["month"] not in _ALSO_WORDS or capital or bool(found["year"])
