"""The plan of the demo's day boats, which fish through two small reserves near their port.

Like `plan`, it knows nothing of detection. A boat fishes due east at a steady speed, and steams out
and home to the south of the reserves. So its time inside each one follows from arithmetic.
"""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from skylight_api.demo import plan
from skylight_api.demo.plan import FIX, Ship

PORT = "Puerto Armuelles"
QUAY = (-82.847, 8.265)
FISHING_LATITUDE = 8.302
"""About a mile off the coast."""
LANE_LATITUDE = 8.28
"""Where a boat turns for home, clear of the reserves."""
NM_PER_DEGREE_EAST = 60 * math.cos(math.radians(FISHING_LATITUDE))
PASSAGE = timedelta(minutes=50)
"""From the quay to where the fishing starts, at about 8 kn."""


@dataclass(frozen=True)
class Reserve:
    name: str
    west: float
    east: float
    south: float = 8.295
    north: float = 8.315


RESERVES = (
    Reserve("Demo Cove Reserve", -82.72, -82.68),
    # A quarter of a mile wide, so that a boat often crosses it between two fixes.
    Reserve("Demo Reef Reserve", -82.654, -82.65),
)


@dataclass(frozen=True)
class Boat:
    ship: Ship
    fishing_kn: float
    weekdays: tuple[int, ...]
    """The days on which it sails. Monday is 0."""
    heard_at_rest: bool = True
    """Whether it leaves its AIS on during the other days."""


BOATS = (
    Boat(Ship(351999101, "DEMO NETTER", "fishing", 14), 3.0, (0, 1, 2, 3, 4)),
    Boat(Ship(351999102, "DEMO POTTER", "fishing", 11), 1.6, (1, 3, 4, 5, 6)),
    # It sends the MMSI of DEMO FISHER B3, which is at sea 130 miles away.
    Boat(Ship(412999013, "DEMO TROLLER", "fishing", 9), 4.0, (2,), heard_at_rest=False),
)


@dataclass(frozen=True)
class Trip:
    """A day out. The boat lies at the quay before it leaves, and after it returns."""

    boat: Boat
    start: datetime
    """When the fishing starts."""
    end: datetime
    west: float
    """The longitude at `start`."""

    @property
    def degrees_an_hour(self) -> float:
        return self.boat.fishing_kn / NM_PER_DEGREE_EAST

    @property
    def east(self) -> float:
        return self.west + self.degrees_an_hour * ((self.end - self.start) / timedelta(hours=1))

    @property
    def leaves(self) -> datetime:
        return self.start - PASSAGE

    @property
    def returns(self) -> datetime:
        """One fix south to the lane, and then home at about 8 kn."""
        hours = (self.east - QUAY[0]) * NM_PER_DEGREE_EAST / 8
        return self.end + FIX + round(timedelta(hours=hours) / FIX) * FIX

    def visit(self, reserve: Reserve) -> tuple[datetime, datetime] | None:
        """Return when the boat enters and leaves the reserve, or None if it stops short of it."""
        if self.east < reserve.west:
            return None
        entry, leaving = (
            self.start + timedelta(hours=(side - self.west) / self.degrees_an_hour)
            for side in (reserve.west, reserve.east)
        )
        return entry, leaving


def trips(day: date) -> list[Trip]:
    return [_trip(boat, day) for boat in BOATS if day.weekday() in boat.weekdays]


def _trip(boat: Boat, day: date) -> Trip:
    dice = plan.chance("trip", boat.ship.name, str(day))
    # Each boat starts well after the one before, so that they never meet at sea.
    hour = 6 + 5 * BOATS.index(boat)
    start = datetime.combine(day, time(hour)) + dice.randint(0, 6) * FIX
    west = dice.uniform(-82.745, -82.735)
    # It stops between the reserves or beyond both, with room for rounding to a whole fix.
    east = -82.667 if dice.random() < 0.35 else dice.uniform(-82.64, -82.62)
    hours = (east - west) * NM_PER_DEGREE_EAST / boat.fishing_kn
    return Trip(boat, start, start + round(timedelta(hours=hours) / FIX) * FIX, west)
