"""The partitions that one viewer sees, at one moment, and what is derived from their positions.

Events depend on all the positions that a viewer sees: an organisation's own receiver can fill a
gap in the public data. So a day is digested for each set of files that somebody sees, and the
digest is kept on the most private of their partitions, under a name that stands for those files.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from pyarrow.parquet import write_table

from skylight_api import stopping
from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.store import digests, scanning
from skylight_api.store.manifest import Load, Manifest
from skylight_api.store.partitions import INPUTS, PARTIAL, Partition, flush, locked

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Snapshot:
    manifests: Mapping[Partition, Manifest]
    """From the most public to the most private."""
    _folders: dict[date, Path] = field(default_factory=dict)
    """The derived days that have been found so far."""

    @classmethod
    def take(cls, partitions: Iterable[Partition]) -> "Snapshot":
        return cls({partition: partition.read() for partition in partitions})

    @cached_property
    def version(self) -> str:
        return _digest([rules.VERSION, *(each.revision for each in self.manifests.values())])

    @cached_property
    def loads(self) -> dict[int, tuple[Partition, Load]]:
        return {
            load.key: (partition, load)
            for partition, each in self.manifests.items()
            for load in each.loads
        }

    @cached_property
    def days(self) -> list[date]:
        return sorted({day for manifest in self.manifests.values() for day in manifest.days})

    def files(self, *chosen: date) -> list[Path]:
        return [
            partition.path(manifest.days[day])
            for partition, manifest in self.manifests.items()
            for day in chosen
            if day in manifest.days
        ]

    def rows(self, *chosen: date) -> str:
        """Return SQL, to follow a FROM, for those days' rows. At least one must have some.

        They are in no order. Each load has its own copy of a position, and a row that gives only
        a vessel's details has no `lon` and `lat`.
        """
        return scanning.parquet(self.files(*chosen))

    @cached_property
    def rows_version(self) -> str:
        """A value that changes with the rows, and not with areas or watch lists."""
        return _digest([path.name for path in self.files(*self.days)])

    def derived(self, db: Connection, day: date) -> Path:
        """The folder of that day's digest, which is made if nobody has needed it before."""
        if day not in self._folders:
            stopping.check()
            self._folders[day] = self._find_or_derive(db, day)
        return self._folders[day]

    def derived_rows(self, db: Connection, table: str, days: Iterable[date]) -> str:
        """Return SQL for the rows of one table in those days' digests."""
        return scanning.parquet(self.derived(db, day) / f"{table}.parquet" for day in days)

    def _find_or_derive(self, db: Connection, day: date) -> Path:
        around = (day - ONE_DAY, day, day + ONE_DAY)
        inputs = sorted(path.name for path in self.files(*around))
        partitions = [
            s for s, each in self.manifests.items() if not each.days.keys().isdisjoint(around)
        ]
        folder = partitions[-1].derived(day) / _digest([rules.VERSION, inputs])
        if not folder.exists():
            # Not `parents=True`, which would bring back a partition that was erased.
            folder.parent.parent.mkdir(exist_ok=True)
            folder.parent.mkdir(exist_ok=True)
            with locked(folder.parent):
                if not folder.exists():
                    try:
                        self._derive(db, day, inputs, folder)
                    finally:
                        shutil.rmtree(folder.with_name(PARTIAL), ignore_errors=True)
        return folder

    def _derive(self, db: Connection, day: date, inputs: list[str], folder: Path) -> None:
        partial = folder.with_name(PARTIAL)
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        (partial / INPUTS).write_text(json.dumps(inputs))
        before, after = (
            self.rows(each) if self.files(each) else None for each in (day - ONE_DAY, day + ONE_DAY)
        )
        tables = digests.make(db, digests.DayRows(day, self.rows(day), before, after))
        for name, table in tables.items():
            write_table(table, partial / f"{name}.parquet")
        flush(*partial.iterdir(), partial)
        partial.rename(folder)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
