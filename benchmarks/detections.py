"""How the time to load and to match satellite detections grows with their number."""

import sys
import tempfile
import time
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import traffic
from benchmarks.figures import HEADING, Figure
from benchmarks.maritime import ask, medians
from skylight_api.queries import EventAggregate
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.loading import Loader

VESSELS = 1000
START = datetime.fromisoformat("2024-03-01")
BESIDE_DEGREES = 0.07


def end_of(count: int) -> datetime:
    """Return the time of the image that brings the detections to that number."""
    return START + timedelta(seconds=traffic.SECONDS * (count // VESSELS - 1))


def load(positions: Path, folder: Path, count: int) -> float:
    """Load a VIIRS file with a light for each fix, and return its seconds.

    Every other light is too far from its vessel to match.
    """
    fixes = pd.read_parquet(positions, filters=[("time", "<=", end_of(count))])
    lights = {
        "Lat_DNB": (fixes["lat"] + BESIDE_DEGREES * (fixes["mmsi"] % 2)).round(5),
        "Lon_DNB": fixes["lon"],
        "Date_Mscan": fixes["time"],
        "QF_Detect": 1,
    }
    loader = Loader(Store(folder / "db"), PUBLIC)
    loader.load([positions])
    pd.DataFrame(lights).to_csv(folder / "viirs.csv", index=False)
    began = time.perf_counter()
    (report,) = loader.load([folder / "viirs.csv"])
    assert report.added == count
    return time.perf_counter() - began


def match(folder: Path, count: int) -> None:
    query = EventAggregate.model_validate({"by": ["verdict"], "to": f"{end_of(count)}Z"})
    groups = ask(folder, lambda answerer: answerer.events(query)).to_pylist()
    found = {each["verdict"]: each["count"] for each in groups}
    # A few of the other half lie near another vessel.
    assert sum(found.values()) == count and 0.5 <= found["matched"] / count < 0.52, found


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        positions, small, large = (Path(scratch, e) for e in ("ais.parquet", "small", "large"))
        traffic.write_positions(positions, VESSELS * traffic.FIXES)
        loads = load(positions, large, 1_000_000), load(positions, small, 100_000)
        many = medians(3, partial(match, large, 200_000), partial(match, large, 20_000))
        few = medians(5, partial(match, large, 2000), partial(match, small, 2000))
    figures = [
        Figure("Load: 1 million / 100,000", loads[0], loads[1], "s", 12),
        Figure("Match: 200,000 / 20,000", many[0], many[1], "s", 12),
        Figure("Match 2,000: of 1 million stored / of 100,000", few[0], few[1], "s", 1.5),
    ]
    print(HEADING, *figures, sep="\n")
    sys.exit(not all(each.met for each in figures))


if __name__ == "__main__":
    main()
