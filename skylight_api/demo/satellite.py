"""A made-up radar satellite, which passes over the offshore grounds every third day."""

import tempfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import write_table

from skylight_api.demo import fleet, plan
from skylight_api.reading.contents import Labels, Options
from skylight_api.store.loading import Loader

LABELS = Labels("Mothership's synthetic demo satellite", synthetic=True)
EVERY_DAYS = 3
OVERHEAD = time(11, 40)
ERROR_DEGREES = 0.001
WITHOUT_AIS_CHANCE = 0.4
BESIDE_DEGREES = 0.07
"""A boat without AIS lies this far south of a carrier, where AIS is being received."""
OUT_OF_RANGE = (-81.0, 6.0)
"""In Panama's zone, and far from every ground."""


def top_up(loader: Loader, days: Sequence[date]) -> None:
    """Load the passes of those days that are later than the last one loaded."""
    loaded = (e.last.date() for e in loader.loads() if e.credit == LABELS.credit and e.last)
    last = max(loaded, default=date.min)
    if missing := [day for day in days if day > last and day.toordinal() % EVERY_DAYS == 0]:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, f"synthetic-radar-{missing[-1]}.parquet")
            write_table(pa.Table.from_pylist([row for e in missing for row in _seen(e)]), path)
            loader.load([path], Options(sensor="sar"), LABELS)


def _seen(day: date) -> Iterator[dict[str, object]]:
    """Yield one pass: the ships that send AIS, some boats that do not, and one out of range."""
    dice, moment = plan.chance("radar", str(day)), datetime.combine(day, OVERHEAD)
    crews = {ship.name: ship for ground in plan.GROUNDS for ship in plan.crew(ground)}
    boats = [(*OUT_OF_RANGE, 24.0)]
    for fix in fleet.positions([day]).filter(pc.field("time") == moment).to_pylist():
        ship = crews.get(fix["name"])  # A day boat sends the MMSI of one of them.
        if ship:
            boats.append((fix["lon"], fix["lat"], ship.length_m))
        if ship and ship.type == "cargo" and dice.random() < WITHOUT_AIS_CHANCE:
            boats.append((fix["lon"], fix["lat"] - BESIDE_DEGREES, 21.0))
    for lon, lat, length in boats:
        yield {
            "scene_id": f"DEMO-RADAR-{day}",
            "time": f"{moment}Z",
            "lon": round(dice.gauss(lon, ERROR_DEGREES), 5),
            "lat": round(dice.gauss(lat, ERROR_DEGREES), 5),
            "length_m": round(dice.gauss(length, length / 10)),
        }
