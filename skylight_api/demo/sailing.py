"""Keeps the made-up fleet sailing, as a feed that sends each fix when its time has come."""

import contextlib
import functools
import math
import threading
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import structlog

from skylight_api.demo import SYNTHETIC, fleet, inshore
from skylight_api.errors import BadStore
from skylight_api.reading.contents import POSITIONS
from skylight_api.source import EARLIEST
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Load, Span

logger = structlog.get_logger()

FEED = "Demo feed"
TICK = timedelta(seconds=10)

RUNNER = {"mmsi": 351999103, "name": "DEMO RUNNER", "vessel_type": "passenger", "length_m": 12}
"""A tour boat that circles on the edge of a reserve, so that an alert soon has a visit to find."""
RESERVE = inshore.RESERVES[0]
LAP = timedelta(minutes=4)
RUNNER_KN = 12


@contextlib.contextmanager
def sailing(loader: Loader) -> Iterator[None]:
    """Append the fleet's new fixes every few seconds, for the length of the block."""
    stopping = threading.Event()

    def sail() -> None:
        load = None
        while not stopping.is_set():
            try:
                load = advance(loader, datetime.now(UTC).replace(tzinfo=None), load)
            except (BadStore, OSError) as error:
                logger.warning("the demo's fleet could not be moved", error=str(error))
            stopping.wait(TICK.total_seconds())

    thread = threading.Thread(target=sail, name="demo")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def advance(loader: Loader, now: datetime, load: Load | None) -> Load | None:
    """Append the fixes from where the data ends until now, and return the load that has them."""
    loads = [each for each in loader.loads() if each.credit == SYNTHETIC.credit]
    since = max((each.heard[-1].end for each in loads if each.heard), default=None)
    # `build` loads whole days, so those need no feed.
    built = max(each.last.date() for each in loads if each.last and not each.heard)
    start = max(since or EARLIEST, datetime.combine(built + timedelta(days=1), time()))
    if now <= start:
        return load
    days = [start.date() + timedelta(days=n) for n in range((now.date() - start.date()).days + 1)]
    tables = [POSITIONS.empty_table(), *map(_fleet_on, days), _runner(now)]
    rows = pa.concat_tables(tables, promote_options="permissive").cast(POSITIONS)
    due = rows.filter((pc.field("time") >= start) & (pc.field("time") < now))
    return loader.append(Batch(FEED, due, [Span(start=since or start, end=now)], SYNTHETIC), load)


@functools.lru_cache(1)
def _fleet_on(day: date) -> pa.Table:
    return fleet.positions([day])


def _runner(now: datetime) -> pa.Table:
    """Return the runner's latest lap. It is in the reserve for the northern half of each."""
    newest = (now - EARLIEST) // TICK
    ticks = np.arange(newest - LAP // TICK, newest + 1)
    turn = math.tau * (ticks % (LAP // TICK) + 0.5) / (LAP // TICK)
    radius_nm = RUNNER_KN * (LAP / timedelta(hours=1)) / math.tau
    fixes = {
        "time": [EARLIEST + int(tick) * TICK for tick in ticks],
        "lon": (RESERVE.west + RESERVE.east) / 2
        + radius_nm * np.cos(turn) / inshore.NM_PER_DEGREE_EAST,
        "lat": RESERVE.south + radius_nm * np.sin(turn) / 60,
        "cog": -np.degrees(turn) % 360,
    }
    constants = RUNNER | {"sog": RUNNER_KN}
    return pa.table(fixes | {name: [value] * len(ticks) for name, value in constants.items()})
