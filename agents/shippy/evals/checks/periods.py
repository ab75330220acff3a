"""Turns a scenario's period into two times, independently of the command under test."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

FORMS = 'yesterday, "last week", "last month", "last 30 days", 2026-03 or 2026-03-01..2026-03-15'
DAY = timedelta(days=1)


def span(period: str, zone: ZoneInfo, now: datetime) -> tuple[datetime, datetime]:
    """Return the period's first and last instants, both inclusive."""
    first, last = days(period, now.astimezone(zone).date())
    start, end = datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone)
    return start.astimezone(UTC), end.astimezone(UTC)


def days(period: str, today: date) -> tuple[date, date]:
    if period == "yesterday":
        return today - DAY, today - DAY
    if period == "last week":
        sunday = today - today.isoweekday() * DAY
        return sunday - 6 * DAY, sunday
    if period == "last month":
        return _month(today - today.day * DAY)
    if found := re.fullmatch(r"last ([1-9]\d{0,3}) days", period):
        return today - (int(found[1]) - 1) * DAY, today
    if re.fullmatch(r"\d{4}-\d\d", period):
        return _month(date.fromisoformat(f"{period}-01"))
    if found := re.fullmatch(r"(\d{4}-\d\d-\d\d)\.\.(\d{4}-\d\d-\d\d)", period):
        if found[1] > found[2]:
            raise ValueError("it ends before it starts")
        return date.fromisoformat(found[1]), date.fromisoformat(found[2])
    raise ValueError(f"write it like {FORMS}")


def _month(day: date) -> tuple[date, date]:
    return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
