"""Measures one animal's track: distance, gaps, still spells and home range.

A *step* joins two consecutive fixes, and a *gap* is a step that took unusually long. A *still
spell* is a period in which the collar stayed near one place.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise, takewhile
from statistics import fmean, median

from pyproj import Proj
from shapely import MultiPoint

from .fixes import Fix, hours, km

LEAST_GAP_HOURS = 6
GAP_INTERVALS = 3
LEAST_STILL_FIXES = 3
RANGE_PERCENT = 95
LEAST_RANGE_FIXES = 30

Step = tuple[Fix, Fix]
Point = tuple[float, float]


@dataclass(frozen=True)
class Rules:
    zone: tzinfo
    max_kmh: float
    gap_hours: float | None
    still_hours: float
    still_metres: float


@dataclass
class Day:
    km: float = 0
    hours: float = 0
    """The hours of the day that the track covers, not counting gaps."""


@dataclass(frozen=True)
class Measures:
    track: list[Fix]
    km: float
    days: dict[date, Day]
    gap_hours: float
    gaps: list[Step]
    still: list[list[Fix]]
    home_range_km2: float | None

    @property
    def km_a_day(self) -> float | None:
        covered = sum(day.hours for day in self.days.values())
        total = sum(day.km for day in self.days.values())
        return total / covered * 24 if round(covered, 6) >= 24 else None


def measure(track: list[Fix], rules: Rules) -> Measures:
    steps = list(pairwise(track))
    usual = median(hours(*step) for step in steps) if steps else 0
    gap_hours = rules.gap_hours or max(LEAST_GAP_HOURS, GAP_INTERVALS * usual)
    return Measures(
        track=track,
        km=sum(km(*step) for step in steps),
        days=_days([step for step in steps if hours(*step) <= gap_hours], rules.zone),
        gap_hours=gap_hours,
        gaps=[step for step in steps if hours(*step) > gap_hours],
        still=_still_spells(track, rules),
        home_range_km2=_home_range(track) if len(track) >= LEAST_RANGE_FIXES else None,
    )


def on_plane(track: list[Fix]) -> list[Point]:
    """Project fixes to km east and north of the track's middle, preserving areas."""
    # Longitudes are averaged as directions: the mean of 179 and -179 is 180.
    angles = [math.radians(fix.lon) for fix in track]
    lon = math.degrees(math.atan2(fmean(map(math.sin, angles)), fmean(map(math.cos, angles))))
    lat = fmean(fix.lat for fix in track)
    project = Proj(proj="laea", lat_0=lat, lon_0=lon, ellps="WGS84", units="km")
    east, north = project([fix.lon for fix in track], [fix.lat for fix in track])
    return list(zip(east, north, strict=True))


def _days(steps: list[Step], zone: tzinfo) -> dict[date, Day]:
    """Add up each day's distance and hours. A step over midnight is split in proportion."""
    days: dict[date, Day] = defaultdict(Day)
    for start, end in steps:
        moment, kmh = start.time, km(start, end) / hours(start, end)
        while moment < end.time:
            day = moment.astimezone(zone).date()
            midnight = datetime.combine(day + timedelta(days=1), time(), zone).astimezone(UTC)
            until = min(midnight, end.time)
            part = (until - moment) / timedelta(hours=1)
            days[day].hours += part
            days[day].km += part * kmh
            moment = until
    return dict(days)


def _still_spells(track: list[Fix], rules: Rules) -> list[list[Fix]]:
    """Find the periods in which the collar stayed near one place.

    Distance is measured from a spell's first fix, so GPS error in that fix can cut it short. A
    collar that is still not moving matters most, so the track is also searched back from its end.
    """
    spells = _spells_from_their_start(track, rules)
    if spells and spells[-1][-1] == track[-1]:
        return spells
    near = takewhile(lambda fix: km(fix, track[-1]) * 1000 <= rules.still_metres, reversed(track))
    final = list(near)[::-1]
    if _is_long(final, rules):
        return [*_spells_from_their_start(track[: -len(final)], rules), final]
    return spells


def _is_long(spell: list[Fix], rules: Rules) -> bool:
    return len(spell) >= LEAST_STILL_FIXES and hours(spell[0], spell[-1]) >= rules.still_hours


def _spells_from_their_start(track: list[Fix], rules: Rules) -> list[list[Fix]]:
    spells, first = [], 0
    while first < len(track):
        end = first + 1
        while end < len(track) and km(track[first], track[end]) * 1000 <= rules.still_metres:
            end += 1
        if _is_long(track[first:end], rules):
            spells.append(track[first:end])
            first = end
        else:
            first += 1
    return spells


def _home_range(track: list[Fix]) -> float:
    """Return the area of the minimum convex polygon of the fixes nearest to their mean."""
    points = on_plane(track)
    middle = (fmean(east for east, _ in points), fmean(north for _, north in points))
    points.sort(key=lambda point: math.dist(point, middle))
    return MultiPoint(points[: math.ceil(len(points) * RANGE_PERCENT / 100)]).convex_hull.area
