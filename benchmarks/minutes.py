"""What a feed's commits cost in a large store, and what a day of them does to a search."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import write_table

from benchmarks import traffic
from benchmarks.figures import Figure
from benchmarks.searching import ask, medians, search
from skylight_api import stopping
from skylight_api.queries import EventSearch
from skylight_api.scope import PUBLIC
from skylight_api.store import Store, overview
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Load, Span
from skylight_api.store.snapshots import Snapshot

STORED = 10_000_000
APPENDS = 60
"""Enough that merging files and shortening the log take their usual share."""
CATCH_UPS = 8
LARGE, IN_MINUTES, AT_ONCE = str(STORED), "day-in-minutes", "day-at-once"


@dataclass
class Fed:
    """A store that a feed adds to, with the CPU time and the bytes that this has cost."""

    folder: Path
    load: Load | None = None
    seconds: float = 0
    written: dict[Path, int] = field(default_factory=dict)
    """The size of each new file. One that is deleted later still counts."""

    @property
    def loader(self) -> Loader:
        return Loader(Store(self.folder / "db"), PUBLIC)

    def append(self, rows: pa.Table) -> None:
        moment = rows["time"][0].as_py()
        batch = Batch("coast", rows, [Span(start=moment, end=moment)])
        self.load = self.loader.append(batch, self.load)

    def append_and_catch_up(self, rows: pa.Table) -> None:
        """Also do all the detection that the next query would have to wait for."""
        self.append(rows)
        snapshot = Snapshot.take([self.loader.partition])
        stopping.Job().run(lambda: overview.of(snapshot))

    def measure(self, step: "Step", rows: pa.Table) -> None:
        before, began = self._files(), time.process_time()
        step(self, rows)
        self.seconds += time.process_time() - began
        self.written |= dict(self._files().items() - before.items())

    def _files(self) -> dict[Path, int]:
        return {path: path.stat().st_size for path in self.folder.rglob("*") if path.is_file()}


Step = Callable[[Fed, pa.Table], None]


def prepare(stores: Path) -> None:
    """Make whichever of the stores are missing. The measuring leaves them as they are."""
    makers = {LARGE: _load_large, IN_MINUTES: _feed_a_day, AT_ONCE: _load_a_day}
    for name, make in makers.items():
        if not (stores / name).exists():
            draft = stores / f"{name}.partial"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            traffic.write_zone(draft / "zone.geojson")
            Fed(draft).loader.load([draft / "zone.geojson"])
            make(draft)
            draft.rename(stores / name)


def _load_large(folder: Path) -> None:
    traffic.write_positions(folder / "positions.parquet", STORED)
    Fed(folder).loader.load([folder / "positions.parquet"])


def _load_a_day(folder: Path) -> None:
    write_table(traffic.day_of_minutes(), folder / "positions.parquet")
    Fed(folder).loader.load([folder / "positions.parquet"])


def _feed_a_day(folder: Path) -> None:
    fed, day = Fed(folder), traffic.day_of_minutes()
    for first in range(0, len(day), traffic.HEARD_IN_A_MINUTE):
        fed.append(day.slice(first, traffic.HEARD_IN_A_MINUTE))


def _copy(folder: Path, to: Path) -> Path:
    """Copy a store by links, which is safe since no file of one is ever edited."""
    shutil.copytree(folder / "db", to / "db", copy_function=os.link)
    return to


def compare_commits(stores: Path, scratch: Path, name: str, step: Step, count: int) -> list[Figure]:
    """Give the same minutes in turn to the large store, and to one that begins empty."""
    large, empty = Fed(_copy(stores / LARGE, scratch / name)), Fed(scratch / f"{name}, empty")
    minutes = traffic.minutes_after(stores / LARGE / "positions.parquet")
    first = next(minutes)
    for fed in (large, empty):  # Imports, the shoreline and a new table are paid for only once.
        step(fed, first)
    for rows in islice(minutes, count):
        for fed in (large, empty):
            fed.measure(step, rows)
    cpu = (1000 * fed.seconds / count for fed in (large, empty))
    disk = (sum(fed.written.values()) / 1000 / count for fed in (large, empty))
    return [
        Figure(f"{name}, CPU: 10 million / empty", next(cpu), next(cpu), "ms", 1.25),
        Figure(f"{name}, disk: 10 million / empty", next(disk), next(disk), "kB", 3),
    ]


def compare_searches(stores: Path, scratch: Path) -> Iterator[Figure]:
    """Compare searches once detection has caught up, as it has after any query."""
    fed, loaded = (_copy(stores / name, scratch / name) for name in (IN_MINUTES, AT_ONCE))

    def events(folder: Path) -> pa.Table:
        return ask(folder, lambda answerer: answerer.events(EventSearch(regions=["Zone"])))

    for name, find in (("positions", search), ("events", events)):
        found = find(fed)
        assert len(found) and found.equals(find(loaded)), f"The two stores' {name} differ."
        seconds, baseline = medians(9, partial(find, fed), partial(find, loaded))
        yield Figure(f"Search for {name}: 1,440 commits / one load", seconds, baseline, "s", 1.5)


def measure(stores: Path, scratch: Path) -> list[Figure]:
    return [
        *compare_commits(stores, scratch, "A minute's append", Fed.append, APPENDS),
        *compare_commits(stores, scratch, "With detection", Fed.append_and_catch_up, CATCH_UPS),
        *compare_searches(stores, scratch),
    ]
