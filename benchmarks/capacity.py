"""What a day costs when a feed keeps hearing all of its vessels. It has no targets.

docs/operators/performance.md works out a global feed from these figures. Give the positions of a
day, as a multiple of 500,000.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import pyarrow.compute as pc
from pyarrow.parquet import read_table, write_table

from benchmarks import traffic
from benchmarks.searching import ask
from skylight_api import database, stopping
from skylight_api.queries import EventAggregate
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.digests import Tables
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Span
from skylight_api.store.snapshots import Snapshot

SIZES = (1_000_000, 5_000_000)


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(folder: Path, size: int) -> dict[str, float]:
    """Load a day without each vessel's last two positions, and then let a feed bring those."""
    whole, start = folder / "whole.parquet", folder / "start.parquet"
    traffic.write_positions(whole, size)
    *_, one, two = sorted(read_table(whole, columns=["time"])["time"].unique().to_pylist())
    write_table(read_table(whole, filters=pc.field("time") < one), start)
    loader = Loader(Store(folder / "db"), PUBLIC)
    loader.load([start])
    digest = sum(each.stat().st_size for each in loader.partition.folder.glob("derived/*/*/*"))

    def commit(at: datetime, vessels: int) -> None:
        batch = read_table(whole, filters=pc.field("time") == at)[:vessels]
        loader.append(Batch("Feed", batch, [Span(start=at, end=at)]))

    def detect() -> Tables:
        """Bring the day's digest up to date, as the first search after a commit does."""
        snapshot = Snapshot.take([loader.partition])
        with database.connect() as db:
            held = snapshot.day(snapshot.days[0]).digest(db, may_hold=True)
        assert isinstance(held, dict)
        return held

    def search() -> None:
        ask(folder, lambda answerer: answerer.events(EventAggregate(by=["type"])))

    figures, vessels = {}, size // traffic.FIXES
    for at, touched in ((one, vessels), (two, vessels // 25)):
        commit(at, touched)
        seconds = cpu_seconds(lambda: stopping.Job().run(detect))
        figures[f"Detection after a commit that touches {touched:,} (s)"] = seconds
        figures[f"The first search after detecting those {touched:,} (s)"] = cpu_seconds(search)
    return figures | {
        "The next search, with nothing new (s)": cpu_seconds(search),
        "The day's digest on disk (MB)": digest / 1e6,
        "In memory (MB)": sum(each.nbytes for each in detect().values()) / 1e6,
    }


def main() -> None:
    for size in map(int, sys.argv[1:] or SIZES):
        print(f"A day of {size:,} positions, from {size // traffic.FIXES:,} vessels")
        with tempfile.TemporaryDirectory() as folder:
            for name, value in measure(Path(folder), size).items():
                print(f"  {name:58}{value:8.2f}", flush=True)


if __name__ == "__main__":
    main()
