"""Draws the tracks that carry out the plan. A point is miles east + miles north * 1j."""

import math
import random
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta

import numpy as np
import pyarrow as pa

from skylight_api.demo import plan
from skylight_api.demo.plan import FIX_MINUTES, Activity, Doing, Ship
from skylight_api.reading.contents import POSITIONS

FIXES_A_DAY = 24 * 60 // FIX_MINUTES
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
BAD_FIX_CHANCE = 0.01


def positions(days: Iterable[date]) -> pa.Table:
    return pa.concat_tables(table for day in days for table in _day(day))


def _day(day: date) -> Iterator[pa.Table]:
    busy = {ship: activity for activity in plan.activities(day) for ship in activity.ships}
    for ground in plan.GROUNDS:
        for ship in plan.crew(ground):
            yield _track(ship, day, busy.get(ship))


def _track(ship: Ship, day: date, activity: Activity | None) -> pa.Table:
    dice = plan.chance("track", ship.mmsi, str(day))
    midnight = datetime.combine(day, time())
    here, there = (_spot(plan.chance("night", ship.mmsi, str(day + timedelta(n)))) for n in (0, 1))
    heard = np.ones(FIXES_A_DAY, dtype=bool)
    if activity is None:
        points, knots = _passage(here, there, FIXES_A_DAY, dice)
    else:
        first, last = (
            (at - midnight) // timedelta(minutes=FIX_MINUTES)
            for at in (activity.start, activity.end)
        )
        work = _work(activity, last - first) + activity.ships.index(ship) * ALONGSIDE_NM
        out, out_knots = _passage(here, work[0], first, dice)
        back, back_knots = _passage(work[-1], there, FIXES_A_DAY - last, dice)
        points = np.concatenate([out[:-1], work, back[1:]])
        working = np.full(len(work), KNOTS[activity.doing])
        knots = np.concatenate([out_knots[:-1], working, back_knots[1:]])
        heard[first + 1 : last] = activity.doing != "gap"
    return _as_table(ship, midnight, points, knots, dice).filter(heard)


def _as_table(
    ship: Ship, midnight: datetime, points: np.ndarray, knots: np.ndarray, dice: random.Random
) -> pa.Table:
    course = (90 - np.degrees(np.angle(np.diff(points)))).round(1) % 360
    lon = ship.ground.west + points.real[:-1] / 60
    lat = ship.ground.south + points.imag[:-1] / 60
    if dice.random() < BAD_FIX_CHANCE:
        lon[dice.randrange(3, 30)] -= 8  # As real receivers do now and then, before 06:00.
    minutes = np.arange(FIXES_A_DAY) * np.timedelta64(FIX_MINUTES, "m")
    constant = {"mmsi": ship.mmsi, "name": ship.name, "vessel_type": ship.type}
    constant |= {"tracker": None, "station": None}
    constant |= {"imo": None, "call_sign": None, "length_m": 120 if ship.type == "cargo" else 32}
    varying = {"time": np.datetime64(midnight, "us") + minutes, "sog": knots[:-1].round(1)}
    varying |= {"lon": lon.round(5), "lat": lat.round(5), "cog": course}
    repeated = {name: [value] * FIXES_A_DAY for name, value in constant.items()}
    return pa.Table.from_pydict({**repeated, **varying}, POSITIONS)


def _spot(dice: random.Random, margin: float = 0) -> complex:
    return complex(*(dice.uniform(margin, SIDE_NM - margin) for _ in range(2)))


def _work(activity: Activity, fixes: int) -> np.ndarray:
    """Draw a wavering loop of a few miles, like that of a towing or drifting vessel."""
    dice = plan.chance("work", activity.ships[0].mmsi, str(activity.start))
    step = KNOTS[activity.doing] * FIX_MINUTES / 60
    turns = [dice.uniform(0, math.tau), *(dice.gauss(0.25, 0.2) for _ in range(fixes - 1))]
    return np.asarray(
        _spot(dice, 10) + np.append(0, np.cumsum(step * np.exp(1j * np.cumsum(turns))))
    )


def _passage(
    start: complex, end: complex, fixes: int, dice: random.Random
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a search pattern that lasts for that many fixes at a steady speed, ends included."""
    hours = fixes * FIX_MINUTES / 60
    while True:
        turns = [_spot(dice) for _ in range(dice.randint(0, round(hours / 2)))]
        waypoints = np.array([start, *turns, end])
        along = np.append(0, np.cumsum(np.abs(np.diff(waypoints))))
        if PASSAGE_KN[0] <= along[-1] / hours <= PASSAGE_KN[1]:
            points = np.interp(np.linspace(0, along[-1], fixes + 1), along, waypoints)
            return points, np.full(fixes + 1, along[-1] / hours)
