"""Merges new positions into an owner's day files, and removes a load's positions."""

import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from pyarrow.parquet import ParquetWriter

from skylight_api.database import Connection
from skylight_api.reading.contents import POSITIONS, Progress
from skylight_api.store import scanning
from skylight_api.store.manifest import Load, Manifest
from skylight_api.store.partitions import Partition
from skylight_api.store.rows import COLUMNS, SCHEMA, stored

ROW_GROUP = 100_000
SAME = " AND ".join(f"a.{n} IS NOT DISTINCT FROM b.{n}" for n in ("sender", "time", "lon", "lat"))


@dataclass(frozen=True)
class Merger:
    db: Connection
    partition: Partition
    manifest: Manifest
    progress: Progress

    def add(self, arrivals: Mapping[int, Path], replacing: Collection[int]) -> Counter[int]:
        """Merge in a Parquet file for each load's key, and count each load's new positions."""
        added: Counter[int] = Counter()
        parts = self._split_by_day(arrivals)
        for index, (day, files) in enumerate(parts.items()):
            self.progress("Storing positions", index / len(parts))
            rows = f"SELECT {COLUMNS} FROM {scanning.parquet(files)}"
            if day in self.manifest.days:
                rows += f" UNION ALL SELECT {COLUMNS} FROM {self._stored(day)}"
            added += self._write(day, rows, replacing)
        return added

    def remove(self, load: Load) -> None:
        for day in self._days_of(load):
            if not self._write(day, f"FROM {self._stored(day)} WHERE load <> {load.key}"):
                del self.manifest.days[day]

    def is_within(self, load: Load, file: Path) -> bool:
        """Whether the file has every position of that load."""
        own = f"FROM {self._stored(*self._days_of(load))} WHERE load = {load.key}"
        others = f"ANTI JOIN ({_arriving(file, 0)}) b ON {SAME}"
        return not self.db.sql(f"SELECT 1 FROM ({own}) a {others} LIMIT 1").fetchall()

    def _days_of(self, load: Load) -> list[date]:
        if not (load.first and load.last):
            return []
        return [day for day in self.manifest.days if load.first.date() <= day <= load.last.date()]

    def _split_by_day(self, arrivals: Mapping[int, Path]) -> dict[date, list[Path]]:
        folder = self.partition.scratch / "days"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for index, (key, file) in enumerate(arrivals.items()):
            self.progress("Sorting into days", index / len(arrivals))
            rows = f"SELECT *, time::DATE AS day FROM ({_arriving(file, key)})"
            target = scanning.literal(str(folder / str(index)))
            self.db.execute(f"COPY ({rows}) TO {target} (FORMAT parquet, PARTITION_BY day)")
        parts: dict[date, list[Path]] = {}
        for path in folder.glob("*/day=*/*.parquet"):
            day = date.fromisoformat(path.parent.name.removeprefix("day="))
            parts.setdefault(day, []).append(path)
        return dict(sorted(parts.items()))

    def _stored(self, *chosen: date) -> str:
        return scanning.parquet(self.partition.path(self.manifest.days[day]) for day in chosen)

    def _write(self, day: date, rows: str, without: Collection[int] = ()) -> Counter[int]:
        """Write a day's file, and count each load's positions that no older load has.

        The loads in `without` are left out.
        """
        path = self.partition.new_file(day)
        self.manifest.days[day] = path.name
        added: Counter[int] = Counter()
        with ParquetWriter(path, SCHEMA, compression="zstd") as writer:
            for table in scanning.by_vessel(self.db, f"SELECT {COLUMNS} FROM ({rows})", "sender"):
                loads = table["load"].to_numpy()
                keys, counts = np.unique(
                    loads[scanning.firsts(table, "sender") & table["lon"].is_valid().to_numpy()],
                    return_counts=True,
                )
                added.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
                kept = table.filter(np.isin(loads, list(without), invert=True))
                writer.write_table(kept.cast(SCHEMA), ROW_GROUP)
        return added


def _arriving(file: Path, key: int) -> str:
    return stored(scanning.parquet([file]), POSITIONS.names, str(key))
