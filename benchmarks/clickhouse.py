"""Whether ClickHouse reads a store as it changes, and agrees with the API and the input on counts.

It runs the query in docs/data/store.md. Give the folder in which `chdb` is installed.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import read_table, write_table

from benchmarks import traffic
from skylight_api.answering.answers import Answerer
from skylight_api.queries import PresenceSearch
from skylight_api.reading.contents import POSITIONS
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Load, Span
from skylight_api.store.partitions import Partition
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource

DOCS = Path(__file__).parents[1] / "docs/data/store.md"
VESSELS, FEED_COMMITS = 60, 25
KEY = ["mmsi", "time", "lon", "lat"]

Counts = dict[str, tuple[int, int]]
"""Each day's positions and senders."""


def by_clickhouse(partition: Partition, packages: str) -> Counts:
    (query,) = re.findall(r"```sql\n([^`]*deltaLakeLocal[^`]*)```", DOCS.read_text())
    query = query.replace("/srv/store/public/table", str(partition.table))
    command = [sys.executable, "-S", "-m", "chdb", query, "JSONCompact"]
    rows = json.loads(subprocess.check_output(command, env={"PYTHONPATH": packages}))["data"]
    return {day: (int(positions), int(senders)) for day, positions, senders in rows}


def by_api(partition: Partition) -> Counts:
    answerer = Answerer(LocalSource(Snapshot.take([partition])), [], "")
    return counted(answerer.tracks(PresenceSearch()).rows)


def of_input(tables: list[pa.Table]) -> Counts:
    positions = pa.concat_tables(tables).filter(pc.field("lon").is_valid())
    return counted(positions.group_by(KEY).aggregate([]))


def counted(positions: pa.Table) -> Counts:
    dated = pa.table({"day": positions["time"].cast(pa.date32()), "mmsi": positions["mmsi"]})
    days = dated.group_by("day").aggregate([("mmsi", "count"), ("mmsi", "count_distinct")])
    return {str(e["day"]): (e["mmsi_count"], e["mmsi_count_distinct"]) for e in days.to_pylist()}


def fleet(folder: Path) -> pa.Table:
    """Return tracks from noon until late in the next morning, in order of time."""
    traffic.write_positions(folder / "fleet.parquet", traffic.FIXES * traffic.VESSELS_AT_ONCE)
    rows = read_table(folder / "fleet.parquet").slice(0, VESSELS * traffic.FIXES)
    later = pc.add(rows["time"], pa.scalar(12 * 3600, pa.duration("s")))
    return rows.set_column(POSITIONS.get_field_index("time"), "time", later).sort_by("time")


def changes(loader: Loader, folder: Path) -> Iterator[tuple[str, list[pa.Table]]]:
    """Change the store step by step. After each, yield its name and the input that should count."""
    rows = fleet(folder)
    tenth = len(rows) // 10

    def load(name: str, part: pa.Table) -> pa.Table:
        write_table(part, folder / name)
        loader.load([folder / name])
        return part

    def feed(part: pa.Table) -> pa.Table:
        growing: Load | None = None
        for batch in part.to_batches(len(part) // FEED_COMMITS):
            start, end = pc.min_max(batch["time"]).as_py().values()
            heard = [Span(start=start, end=end)]
            growing = loader.append(Batch("Coast", pa.table(batch), heard), growing)
        return part

    first = load("first.parquet", rows.slice(0, 3 * tenth))
    yield "A file", [first]
    second = load("second.parquet", rows.slice(2 * tenth, 4 * tenth))
    yield "A file that repeats some of it, past midnight", [first, second]
    details = {"mmsi": [351_999_999], "time": [rows["time"][-1].as_py()], "name": ["UNPLACED"]}
    feed_rows = [rows.slice(5 * tenth, 3 * tenth), pa.table(details)]
    live = feed(pa.concat_tables(feed_rows, promote_options="permissive").cast(POSITIONS))
    check_compacted(loader.partition)
    yield "A feed's commits, with repeats and compaction", [first, second, live]
    loader.remove(2)
    yield "The second file removed", [first, live]
    resumed = feed(rows.slice(7 * tenth))
    check_compacted(loader.partition)
    yield "The feed's next run, with repeats", [first, live, resumed]


def check_compacted(partition: Partition) -> None:
    """Make sure that an engine which ignored the log, or its checkpoint, would count wrongly."""
    on_disk, named = list(partition.table.glob("day=2*/*")), partition.read().all_row_files()
    assert len(named) < FEED_COMMITS <= len(on_disk)
    assert not (partition.table / "_delta_log" / f"{0:020d}.json").exists()


def main() -> None:
    agreed = True
    print(f"{'Positions after':50}{'input':>8}{'API':>8}{'ClickHouse':>12}")
    with tempfile.TemporaryDirectory() as folder:
        loader = Loader(Store(Path(folder, "store")), PUBLIC)
        for step, tables in changes(loader, Path(folder)):
            partition = loader.partition
            found = [of_input(tables), by_api(partition), by_clickhouse(partition, sys.argv[1])]
            same = found[0] == found[1] == found[2]
            totals = [sum(positions for positions, _ in each.values()) for each in found]
            verdict = "the same on each day" if same else f"DIFFERENT: {found}"
            print("{:50}{:8,}{:8,}{:12,}  {}".format(step, *totals, verdict))
            agreed &= same
    sys.exit(not agreed)


if __name__ == "__main__":
    main()
