"""Turns a period such as "last month" into a start and an end, whatever the machine's zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from skylight_cli.errors import Usage, nearest

Span = tuple[datetime, datetime]
"""The first and the last moment, in UTC."""

FORMS = (
    "2026-03-31, 2026-03-31T14:30 (with or without an offset), 2026-03, 2026, today, yesterday,"
    ' "this week", "last month", "last year", "last 30 days" or "last 12 hours"'
)
CALENDAR = re.compile(r"(this|last) (week|month|year)")
RECENT = re.compile(r"(?:last|past) ([1-9][0-9]{0,4}) (hour|day|week)s?")
TICK = timedelta(microseconds=1)


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        similar = nearest(name, sorted(available_timezones()))
        raise Usage(f"{name!r} is not an IANA time zone. The nearest is {similar}.") from None


def span(text: str, tz: tzinfo, now: datetime) -> Span:
    try:
        return _span(text.strip(), tz, now)
    except (ValueError, OverflowError):
        raise Usage(f"{text!r} is not a date or a period. Write it like {FORMS}.") from None


def _span(text: str, tz: tzinfo, now: datetime) -> Span:
    words = re.sub(r"[\s_-]+", " ", text.lower())
    today = now.astimezone(tz).date()
    if words in ("today", "yesterday"):
        return _whole("day", today - timedelta(days=words == "yesterday"), tz)
    if found := CALENDAR.fullmatch(words):
        which, unit = found.groups()
        day = today if which == "this" else _first_day(unit, today) - timedelta(days=1)
        return _whole(unit, day, tz)
    if found := RECENT.fullmatch(words):
        length = timedelta(**{f"{found[2]}s": int(found[1])})
        if found[2] == "hour":
            return now - length, now
        return _midnight(today - length + timedelta(days=1), tz), _whole("day", today, tz)[1]
    for unit, pattern, rest in (("year", "", "-01-01"), ("month", r"-\d\d", "-01")):
        if re.fullmatch(rf"\d{{4}}{pattern}", text):
            return _whole(unit, date.fromisoformat(text + rest), tz)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return _whole("day", date.fromisoformat(text), tz)
    moment = _moment(text, tz)
    return moment, moment


def _whole(unit: str, day: date, tz: tzinfo) -> Span:
    first = _first_day(unit, day)
    beyond = first + timedelta(days={"day": 1, "week": 7, "month": 31, "year": 366}[unit])
    return _midnight(first, tz), _midnight(_first_day(unit, beyond), tz) - TICK


def _first_day(unit: str, day: date) -> date:
    """Return the first day of the day's week, month or year. A week starts on Monday."""
    return {
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]


def _midnight(day: date, tz: tzinfo) -> datetime:
    return datetime.combine(day, time(), tz).astimezone(UTC)


def _moment(text: str, tz: tzinfo) -> datetime:
    if not re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", text):
        raise ValueError(text)
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=tz)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise Usage(f"In {tz}, the clocks change at {text}. Add the offset, such as -05:00.")
    return moment.astimezone(UTC)
