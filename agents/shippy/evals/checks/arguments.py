"""The types of the checks' arguments.

A period is worked out here, independently of the command under test.
"""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import shapely
from pydantic import AfterValidator, Field

from mothership.evals.checks import Arguments

PERIODS = 'yesterday, "last week", "last month", "last 30 days", 2026-03 or 2026-03-01..2026-03-15'
DAY = timedelta(days=1)


def period_span(period: str, zone: ZoneInfo, now: datetime) -> tuple[datetime, datetime]:
    """Return the period's first and last instants, both inclusive."""
    first, last = period_days(period, now.astimezone(zone).date())
    start, end = datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone)
    return start.astimezone(UTC), end.astimezone(UTC)


def period_days(period: str, today: date) -> tuple[date, date]:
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
    raise ValueError(f"write it like {PERIODS}")


def _month(day: date) -> tuple[date, date]:
    return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])


def _period(text: str) -> str:
    period_days(text, date(2000, 1, 1))
    return text


Name = Annotated[str, Field(max_length=200, pattern=r"\S")]
Mmsi = Annotated[str, Field(pattern=r"^[0-9]{9}$")]
Flag = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]
Period = Annotated[str, AfterValidator(_period)]
Resource = Literal["events", "vessels", "tracks"]
EventType = Literal[
    "fishing", "rendezvous", "loitering", "gap", "area_visit", "port_visit",
    "dark_rendezvous", "speed_range", "detection",
]  # fmt: skip
DetectionVerdict = Literal["matched", "unmatched", "unknown"]
Position = tuple[Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(ge=-90, le=90)]]


def _simple(rings: list[list[Position]]) -> list[list[Position]]:
    if any(len(ring) < 4 or ring[0] != ring[-1] for ring in rings):
        raise ValueError("a ring needs four positions or more, and must end where it starts")
    if not shapely.Polygon(rings[0], rings[1:]).is_valid:
        raise ValueError("the outline crosses itself")
    return rings


class Polygon(Arguments):
    """A GeoJSON polygon. Longitude comes first."""

    type: Literal["Polygon"]
    coordinates: Annotated[list[list[Position]], Field(min_length=1), AfterValidator(_simple)]
