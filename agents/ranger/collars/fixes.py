"""Defines a *fix*, one GPS position with its time, and the distance and time between two."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pyproj import Geod

WGS84 = Geod(ellps="WGS84")


class BadFile(Exception):
    """The file is unreadable or ambiguous. The message says how to correct it."""


@dataclass(frozen=True)
class Fix:
    time: datetime
    """In UTC."""
    lat: float
    lon: float
    line: int


def km(start: Fix, end: Fix) -> float:
    """Return the geodesic distance, which may cross the antimeridian."""
    return float(WGS84.inv(start.lon, start.lat, end.lon, end.lat)[2]) / 1000


def hours(start: Fix, end: Fix) -> float:
    return (end.time - start.time) / timedelta(hours=1)
