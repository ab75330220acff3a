"""The partitions that one viewer sees, at one moment, and what is derived from their rows.

Events depend on all the positions that a viewer sees: an organisation's own receiver can fill a
gap in the public data. So a day is digested for each set of loads that somebody sees, and the
digest is kept on the most private of their partitions, under a name that stands for those loads.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from skylight_api import stopping
from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.store import derived, digests, scanning
from skylight_api.store.manifest import Load, Manifest, around, hashed
from skylight_api.store.partitions import Partition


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
        """A value that changes with any commit."""
        return _versioned([each.revision for each in self.manifests.values()])

    @cached_property
    def rows_version(self) -> str:
        """A value that changes with the rows, and not with areas, watch lists or compaction."""
        return _versioned(
            [list(each.days.values()) for each in self.manifests.values() if each.days]
        )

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
            partition.table / file.name
            for partition, manifest in self.manifests.items()
            for file in manifest.files_of(*chosen)
        ]

    def rows(self, *chosen: date) -> str:
        """Return SQL, to follow a FROM, for those days' rows. At least one must have some.

        They are in no order. Each load has its own copy of a position, and a row that gives only
        a vessel's details has no `lon` and `lat`.
        """
        return scanning.parquet(self.files(*chosen))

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
        taken = {partition: each.inputs(day) for partition, each in self.manifests.items()}
        partitions = [partition for partition in taken if taken[partition]]
        inputs = {partition.folder.name: taken[partition] for partition in partitions}
        folder = partitions[-1].derived(day) / _versioned(inputs)
        if not folder.exists():
            derived.make(folder, inputs, lambda: self._digest(db, day))
        return folder

    def _digest(self, db: Connection, day: date) -> dict[str, pa.Table]:
        before, _, after = (self.rows(each) if self.files(each) else None for each in around(day))
        return digests.make(db, digests.DayRows(day, self.rows(day), before, after))


def _versioned(value: object) -> str:
    """Hash a value with the version of the rules."""
    return hashed([rules.VERSION, value])
