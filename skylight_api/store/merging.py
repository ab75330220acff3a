"""Writes an owner's files of rows: new ones for a load, and rewritten ones for the rest.

A load only adds files. A file is rewritten to take a load out of it, or to merge it with other
small ones.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.reading.contents import Progress
from skylight_api.store import rows, scanning
from skylight_api.store.manifest import DataFile, Load, Manifest
from skylight_api.store.partitions import Partition

POSITION = "sender, time, lon, lat"
DETAILS = ("name", "imo", "call_sign", "vessel_type", "length_m", "station")


@dataclass(frozen=True)
class Arrival:
    """The rows of one new load, as a reader left them."""

    file: Path
    days: frozenset[date]
    first: datetime | None
    """The time of its first position. It has none if it only describes vessels."""
    last: datetime | None

    @classmethod
    def of(cls, db: Connection, file: Path) -> "Arrival":
        placed = "FILTER (lon IS NOT NULL)"
        ((days, first, last),) = db.sql(
            f"SELECT list(DISTINCT time::DATE), min(time) {placed}, max(time) {placed}"
            f" FROM {scanning.parquet([file])}"
        ).fetchall()
        return cls(file, frozenset(days or ()), first, last)

    def as_stored(self, key: int) -> str:
        """Return SQL for the rows, with the columns that they are stored with."""
        return _as_stored(scanning.parquet([self.file]), key, batch=0)


@dataclass(frozen=True)
class Merger:
    """Writes files, and enters them in a draft of the manifest."""

    db: Connection
    partition: Partition
    manifest: Manifest

    def add(self, arrivals: Mapping[int, Arrival], progress: Progress) -> Counter[int]:
        """Store new loads, given by their keys, and count the positions that each is first with."""
        added: Counter[int] = Counter()
        parts = self._split_by_day(arrivals, progress)
        for index, (day, new_rows) in enumerate(sorted(parts.items())):
            progress("Storing positions", index / len(parts))
            new = {key: each for key, each in arrivals.items() if day in each.days}
            added += self._append(day, new_rows, new)
        days = {key: dict.fromkeys(sorted(each.days), 0) for key, each in arrivals.items()}
        self.manifest.change_loads(days)
        return added

    def add_batch(self, key: int, positions: pa.Table) -> None:
        """Store more rows of a feed's load, without reading any that are stored.

        A batch is numbered by the clock, in milliseconds. So the highest batch in a file that
        several feeds share still tells whether it may have anything new of one of them.
        """
        known = self.manifest.load_days.get(key, {})
        batch = max(time.time_ns() // 1_000_000, max(known.values(), default=0) + 1)
        days = positions["time"].cast(pa.date32()).unique().to_pylist()
        self.db.register("arrived", positions)
        for day in days:
            new_rows = f"{_as_stored('arrived', key, batch)} WHERE time::DATE = '{day}'"
            self._write(day, scanning.by_vessel(self.db, new_rows))
        self.manifest.change_loads({key: known | dict.fromkeys(days, batch)})

    def remove(self, keys: Collection[int]) -> None:
        """Take loads out of the manifest, and their rows out of the files."""
        for file in self._files_of(keys):
            if file.oldest < file.newest:
                self.rewrite([file], without=keys)
            else:
                self.manifest.change_files([], drop=[file])
        self.manifest.change_loads({}, drop=keys)

    def rewrite(self, files: Sequence[DataFile], without: Collection[int] = ()) -> None:
        """Replace files of one day with a single file, which leaves out the loads in `without`."""
        stored = self._stored(files)
        kept = f"FROM {stored} WHERE NOT list_contains({list(without)}::BIGINT[], load)"
        parts = (f"{kept} AND {each}" for each in self._ranges(stored, sum(e.rows for e in files)))
        assert files[0].day
        self._write(files[0].day, (t for part in parts for t in scanning.by_vessel(self.db, part)))
        self.manifest.change_files([], drop=files)

    def is_within(self, load: Load, arrival: Arrival) -> bool:
        """Whether the new rows have each position of that load, and each of its details."""
        if not (load.first and set(self.manifest.load_days[load.key]) <= arrival.days):
            return False
        old = f"FROM {self._stored(self._files_of([load.key]))} WHERE load = {load.key}"
        new = f"FROM ({arrival.as_stored(0)})"
        lost = [
            f"SELECT {POSITION} {old} AND lon IS NOT NULL EXCEPT SELECT {POSITION} {new}",
            *(
                f"SELECT sender, {each} {old} AND {each} IS NOT NULL"
                f" EXCEPT SELECT sender, {each} {new}"
                for each in DETAILS
            ),
        ]
        return not any(self.db.sql(f"SELECT 1 FROM ({each}) LIMIT 1").fetchall() for each in lost)

    def _ranges(self, stored: str, count: int) -> list[str]:
        """Return SQL conditions that cut stored rows into ranges of senders, in order.

        Files are sorted by sender, so a range is cheap to read. Sorting one at a time keeps a
        merge's memory the same whatever its size, which a feed's pod relies on.
        """
        cuts: list[int] = []
        if parts := count // scanning.ROWS_AT_ONCE:
            shares = [n / (parts + 1) for n in range(1, parts + 1)]
            query = f"SELECT approx_quantile(sender, {shares}::FLOAT[]) FROM {stored}"
            ((cuts,),) = self.db.sql(query).fetchall()
        edges = [0, *sorted(set(cuts)), np.iinfo(np.int64).max]
        return [f"sender >= {low} AND sender < {high}" for low, high in pairwise(edges)]

    def _split_by_day(self, arrivals: Mapping[int, Arrival], progress: Progress) -> dict[date, str]:
        """Return SQL for each day's new rows. The files are split, so that each is read once."""
        if sum(len(each.days) for each in arrivals.values()) == 1:  # There is nothing to split.
            return {day: each.as_stored(key) for key, each in arrivals.items() for day in each.days}
        parts: defaultdict[date, list[Path]] = defaultdict(list)
        for index, (key, arrival) in enumerate(arrivals.items()):
            progress("Sorting into days", index / len(arrivals))
            folder = self.partition.scratch / f"days-{key}"
            dated = f"SELECT *, time::DATE AS day FROM ({arrival.as_stored(key)})"
            target = scanning.literal(str(folder))
            self.db.execute(f"COPY ({dated}) TO {target} (FORMAT parquet, PARTITION_BY day)")
            for day in arrival.days:
                parts[day] += (folder / f"day={day}").iterdir()
        return {day: f"SELECT {rows.COLUMNS} FROM {scanning.parquet(parts[day])}" for day in parts}

    def _append(self, day: date, new_rows: str, arrivals: Mapping[int, Arrival]) -> Counter[int]:
        """Write a day's new rows to one file, and count each load's new positions.

        Stored positions that the new ones may repeat are sorted with them, only to be counted.
        """
        added: Counter[int] = Counter()

        def counted(table: pa.Table) -> pa.Table:
            loads = table["load"].to_numpy()
            is_new = np.isin(loads, list(arrivals))
            is_first = scanning.firsts(table) & table["lon"].is_valid().to_numpy()
            keys, counts = np.unique(loads[is_new & is_first], return_counts=True)
            added.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
            return table if is_new.all() else table.filter(is_new)

        query = f"FROM ({new_rows})"
        if stored := self._stored_beside(day, arrivals.values()):
            query += f" UNION ALL BY NAME {stored} AND sender IN (SELECT sender FROM ({new_rows}))"
        self._write(day, map(counted, scanning.by_vessel(self.db, query)))
        return added

    def _stored_beside(self, day: date, arrivals: Iterable[Arrival]) -> str | None:
        """Return SQL for the day's stored positions from the time that the new ones span, if any.

        Positions that are later than all others, as from a receiver, so need no file to be read.
        """
        times = [at for each in arrivals for at in (each.first, each.last) if at]
        if not times:
            return None
        start, end = min(times), max(times)
        keys = [
            load.key
            for load in self.manifest.loads
            if load.first and load.last and load.first <= end and load.last >= start
        ]
        files = [file for file in self.manifest.files_of(day) if file.may_hold(keys)]
        if not files:
            return None
        return (
            f"SELECT {POSITION}, sog, cog, load FROM {self._stored(files)}"
            f" WHERE time BETWEEN TIMESTAMP '{start}' AND TIMESTAMP '{end}'"
        )

    def _write(self, day: date, tables: Iterable[pa.Table]) -> None:
        """Write a new file, and enter it in the manifest unless it is empty."""
        path = self.partition.new_row_file(day)
        count, keys, batch = 0, [], 0
        with rows.writer(path) as writer:
            for table in filter(len, tables):
                writer.write_table(
                    table.select(rows.SCHEMA.names).cast(rows.SCHEMA), rows.ROW_GROUP
                )
                loads = table["load"].to_numpy()
                count += len(table)
                keys += [int(loads.min()), int(loads.max())]
                batch = max(batch, int(table["batch"].to_numpy().max()))
        if count:
            name = str(path.relative_to(self.partition.table))
            file = DataFile(name, day, path.stat().st_size, count, min(keys), max(keys), batch)
            self.manifest.change_files([file])

    def _files_of(self, keys: Collection[int]) -> list[DataFile]:
        days = {day for key in keys for day in self.manifest.load_days[key]}
        return [file for file in self.manifest.files_of(*days) if file.may_hold(keys)]

    def _stored(self, files: Iterable[DataFile]) -> str:
        return scanning.parquet(self.partition.fetch(files))


def _as_stored(source: str, key: int, batch: int) -> str:
    marks = f"{key}::BIGINT AS load, {rows.SENDER} AS sender, {batch}::BIGINT AS batch"
    return f"SELECT *, {marks} FROM {source}"
