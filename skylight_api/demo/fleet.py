"""Draws the tracks that carry out the plans, and adds the noise of real receivers.

On a ground, a point is miles east + miles north * 1j. In a `Track` it is longitude + latitude * 1j.
"""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from skylight_api.demo import inshore, plan
from skylight_api.demo.plan import FIX, Activity, Doing, Ground, Ship

FIXES_A_DAY = timedelta(days=1) // FIX
FIX_HOURS = FIX / timedelta(hours=1)
SIDE_NM = plan.SIDE_DEGREES * 60
PASSAGE_KN = (7.5, 11)
KNOTS: dict[Doing, float] = {
    "fishing": 3.6,
    "slow_passage": 3.6,
    "gap": 3.0,
    "rendezvous": 0.6,
    "loitering": 0.9,
    "brief_stop": 0.4,
}
ALONGSIDE_NM = 0.04

# The noise. The first two are standard deviations.
POSITION_ERROR_DEGREES = 0.00005  # About 5 m.
SPEED_ERROR_SHARE = 0.06
MISSED_FIX_CHANCE = 0.05
BAD_FIX_CHANCE = 0.01
"""For each ship and day."""


@dataclass(frozen=True)
class Track:
    """Where a ship truly was at each fix of a day, and at the next midnight."""

    ship: Ship
    points: np.ndarray
    knots: np.ndarray
    keep: tuple[int, ...] = ()
    """The fixes at which an activity starts or ends. They are never missed."""
    silent: slice | None = None


def positions(days: Iterable[date]) -> pa.Table:
    return pa.concat_tables(_received(day, [*_offshore(day), *_inshore(day)]) for day in days)


def _received(day: date, tracks: list[Track]) -> pa.Table:
    """Return the fixes that a receiver would have of the day's tracks."""
    noise = np.random.default_rng(plan.chance("noise", str(day)).getrandbits(64))
    true = np.array([each.points for each in tracks])
    shape = (len(tracks), FIXES_A_DAY)
    lon, lat = noise.normal([true.real[:, :-1], true.imag[:, :-1]], POSITION_ERROR_DEGREES)
    knots = np.array([each.knots[:-1] for each in tracks])
    knots *= noise.normal(1, SPEED_ERROR_SHARE, shape)
    course = (90 - np.degrees(np.angle(np.diff(true)))).round(1) % 360
    heard = noise.random(shape) > MISSED_FIX_CHANCE
    for row, track in enumerate(tracks):
        heard[row, list(track.keep)] = True
        if track.silent:
            heard[row, track.silent] = False
        if noise.random() < BAD_FIX_CHANCE:
            lon[row, noise.integers(3, 24)] -= 8  # Before any activity starts.
    rows, fixes = np.nonzero(heard)
    ships = pa.Table.from_pylist([_details(each.ship) for each in tracks]).take(rows)
    varying = {
        "time": np.datetime64(day, "us") + fixes * np.timedelta64(FIX),
        "lon": lon[heard].round(5),
        "lat": lat[heard].round(5),
        "sog": knots[heard].round(1),
        "cog": course[heard],
    }
    return pa.table(dict(zip(ships.column_names, ships.columns, strict=True)) | varying)


def _details(ship: Ship) -> dict[str, object]:
    return {
        "mmsi": ship.mmsi,
        "name": ship.name,
        "vessel_type": ship.type,
        "length_m": ship.length_m,
    }


def _fix_at(moment: datetime) -> int:
    return (moment - datetime.combine(moment, time())) // FIX


def _inshore(day: date) -> Iterator[Track]:
    trips = {trip.boat: trip for trip in inshore.trips(day)}
    for number, boat in enumerate(inshore.BOATS):
        if boat not in trips and not boat.heard_at_rest:
            continue
        berth = complex(*inshore.QUAY) + number * 0.0005j
        turns = {0: berth}
        if trip := trips.get(boat):
            turns |= {
                _fix_at(trip.leaves): berth,
                _fix_at(trip.start): complex(trip.west, inshore.FISHING_LATITUDE),
                _fix_at(trip.end): complex(trip.east, inshore.FISHING_LATITUDE),
                _fix_at(trip.end) + 1: complex(trip.east, inshore.LANE_LATITUDE),
                _fix_at(trip.returns): berth,
            }
        points = np.interp(np.arange(FIXES_A_DAY + 1), list(turns), list(turns.values()))
        steps = np.diff(points, append=points[-1])
        knots = np.hypot(steps.real * inshore.NM_PER_DEGREE_EAST, steps.imag * 60) / FIX_HOURS
        if trip:
            knots[_fix_at(trip.end)] = boat.fishing_kn
        yield Track(boat.ship, points, knots, keep=tuple(turns))


def _offshore(day: date) -> Iterator[Track]:
    busy = {ship: activity for activity in plan.activities(day) for ship in activity.ships}
    for ground in plan.GROUNDS:
        for ship in plan.crew(ground):
            yield _on_ground(ship, ground, day, busy.get(ship))


def _on_ground(ship: Ship, ground: Ground, day: date, activity: Activity | None) -> Track:
    dice = plan.chance("track", ship.name, str(day))
    corner = complex(ground.west, ground.south)
    here, there = (_spot(plan.chance("night", ship.name, str(day + timedelta(n)))) for n in (0, 1))
    if activity is None:
        points, knots = _passage(here, there, FIXES_A_DAY, dice)
        return Track(ship, corner + points / 60, knots)
    first, last = _fix_at(activity.start), _fix_at(activity.end)
    work = _work(activity, last - first) + activity.ships.index(ship) * ALONGSIDE_NM
    out, out_knots = _passage(here, work[0], first, dice)
    back, back_knots = _passage(work[-1], there, FIXES_A_DAY - last, dice)
    points = np.concatenate([out[:-1], work, back[1:]])
    working = np.full(len(work), KNOTS[activity.doing])
    knots = np.concatenate([out_knots[:-1], working, back_knots[1:]])
    silent = slice(first + 1, last) if activity.doing == "gap" else None
    return Track(ship, corner + points / 60, knots, (first, last), silent)


def _spot(dice: random.Random, margin: float = 0) -> complex:
    return complex(dice.uniform(margin, SIDE_NM - margin), dice.uniform(margin, SIDE_NM - margin))


def _work(activity: Activity, fixes: int) -> np.ndarray:
    """Draw a wavering loop of a few miles, like that of a towing or drifting vessel."""
    dice = plan.chance("work", activity.ships[0].name, str(activity.start))
    step = KNOTS[activity.doing] * FIX_HOURS
    turns = [dice.uniform(0, math.tau), *(dice.gauss(0.25, 0.2) for _ in range(fixes - 1))]
    return np.asarray(
        _spot(dice, 10) + np.append(0, np.cumsum(step * np.exp(1j * np.cumsum(turns))))
    )


def _passage(
    start: complex, end: complex, fixes: int, dice: random.Random
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a search pattern that lasts for that many fixes at a steady speed, ends included."""
    hours = fixes * FIX_HOURS
    while True:
        turns = [_spot(dice) for _ in range(dice.randint(0, round(hours / 2)))]
        waypoints = [start, *turns, end]
        along = [0, *accumulate(abs(b - a) for a, b in pairwise(waypoints))]
        if PASSAGE_KN[0] <= along[-1] / hours <= PASSAGE_KN[1]:
            points = np.interp(np.linspace(0, along[-1], fixes + 1), along, waypoints)
            return points, np.full(fixes + 1, along[-1] / hours)
