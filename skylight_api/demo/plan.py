"""What the offshore fleet does on each day. Tracks are drawn from it, and tests compare with it.

It knows nothing of detection. A day depends only on its date, so the demo can grow a day at a time.
"""

import random
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal

SEED = "mothership-demo-2"
"""It names the demo's folder too. Change it with the plan, so that the demo is built again."""
FIX = timedelta(minutes=10)

Doing = Literal["fishing", "rendezvous", "loitering", "gap", "brief_stop", "slow_passage"]
EVENTS: tuple[Doing, ...] = ("fishing", "rendezvous", "loitering", "gap")
"""The other two look a little like events, and are none."""
HOURS: dict[Doing, tuple[float, float]] = {
    "fishing": (2, 8),
    "rendezvous": (1, 3),
    "loitering": (5, 9),
    "gap": (7, 11),
    "brief_stop": (0.5, 2),
    "slow_passage": (2, 5),
}


@dataclass(frozen=True)
class Ground:
    """A square of open sea, well inside or well outside each zone."""

    zone: str | None
    west: float
    south: float
    issuers: tuple[int, ...]
    """The first three digits of each vessel's MMSI. The first vessel is a carrier."""


SIDE_DEGREES = 0.7
GROUNDS = (
    Ground("Panama", -80.3, 6.1, (352, 353, 730, 735)),
    Ground("Panama", -82.4, 5.8, (636, 354, 321, 412)),
    Ground("Panama", -80.2, 10.1, (355, 356, 730)),
    Ground("Colombia", -79.0, 4.0, (357, 730)),
    Ground("Costa Rica", -86.0, 7.6, (370, 321)),
    Ground("Galapagos", -93.4, -1.4, (371, 735, 735)),
    Ground("Galapagos", -88.8, 0.6, (576, 735, 760)),
    Ground(None, -91.0, -6.1, (372, 412, 412, 416)),
)


@dataclass(frozen=True)
class Ship:
    mmsi: int
    name: str
    type: Literal["cargo", "fishing"]
    length_m: float


@dataclass(frozen=True)
class Activity:
    doing: Doing
    ground: Ground
    ships: tuple[Ship, ...]
    start: datetime
    end: datetime


def crew(ground: Ground) -> list[Ship]:
    letter = GROUNDS.index(ground)
    ships = []
    for number, issuer in enumerate(ground.issuers):
        name = f"DEMO {'FISHER' if number else 'CARRIER'} {chr(ord('A') + letter)}{number or ''}"
        mmsi = issuer * 1_000_000 + 999_000 + 10 * letter + number
        ships.append(Ship(mmsi, name, "fishing", 32) if number else Ship(mmsi, name, "cargo", 120))
    return ships


def activities(day: date) -> list[Activity]:
    """Plan a day: at most one activity for each ship, between 06:00 and 18:00 UTC."""
    return [each for ground in GROUNDS for each in _on_ground(ground, day)]


def chance(*keys: object) -> random.Random:
    return random.Random(f"{SEED} {keys}")


def _on_ground(ground: Ground, day: date) -> list[Activity]:
    dice = chance("plan", GROUNDS.index(ground), str(day))
    carrier, *fishers = crew(ground)
    dice.shuffle(fishers)
    chosen: list[tuple[Doing, tuple[Ship, ...]]] = []
    roll = dice.random()
    if roll < 0.08:
        chosen.append(("rendezvous", (carrier, fishers.pop())))
    elif roll < 0.35:
        chosen.append((dice.choice(["loitering", "brief_stop", "slow_passage"]), (carrier,)))
    for fisher in fishers:
        roll = dice.random()
        if roll < 0.45:
            chosen.append(("gap" if roll < 0.04 else "fishing", (fisher,)))
    return [Activity(doing, ground, ships, *_times(doing, day, dice)) for doing, ships in chosen]


def _times(doing: Doing, day: date, dice: random.Random) -> tuple[datetime, datetime]:
    per_hour = timedelta(hours=1) // FIX
    fixes = dice.randint(*(round(hours * per_hour) for hours in HOURS[doing]))
    first = dice.randint(6 * per_hour, 18 * per_hour - fixes)
    start = datetime.combine(day, time()) + first * FIX
    return start, start + fixes * FIX
