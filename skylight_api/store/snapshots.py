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

from skylight_api import stopping
from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.store import in_step, scanning
from skylight_api.store.digests import Tables
from skylight_api.store.manifest import Load, Manifest, hashed
from skylight_api.store.partitions import Partition

MOST_DAYS_HELD = 6
"""How many growing days may have their digests in memory. Those of earlier days are saved."""


@dataclass(frozen=True)
class Snapshot:
    manifests: Mapping[Partition, Manifest]
    """From the most public to the most private."""
    _digests: dict[date, Path | Tables] = field(default_factory=dict)
    """The digests that have been found so far: on disk, or in memory."""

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

    @property
    def is_fed(self) -> bool:
        """Whether any of the data comes from a feed."""
        return any(load.heard for _, load in self.loads.values())

    @cached_property
    def days(self) -> list[date]:
        return sorted({day for manifest in self.manifests.values() for day in manifest.days})

    def files(self, *chosen: date) -> list[Path]:
        return [
            path
            for partition, manifest in self.manifests.items()
            for path in partition.fetch(manifest.files_of(*chosen))
        ]

    def rows(self, *chosen: date) -> str:
        """Return SQL, to follow a FROM, for those days' rows. At least one must have some.

        They are in no order. Each load has its own copy of a position, and a row that gives only
        a vessel's details has no `lon` and `lat`.
        """
        return scanning.parquet(self.files(*chosen))

    def day(self, day: date) -> in_step.Day:
        return in_step.Day(day, {p: each for p, each in self.manifests.items() if each.inputs(day)})

    def derived_rows(self, db: Connection, table: str, days: Iterable[date]) -> str:
        """Return SQL for the rows of one table in those days' digests, which it makes if needed."""
        paths, parts = [], []
        for day in sorted(days, reverse=True):
            digest = self._digest(db, day)
            if isinstance(digest, Path):
                paths.append(digest / f"{table}.parquet")
            else:
                parts.append(f"{table}_{day.toordinal()}")
                db.register(parts[-1], digest[table])
        if paths:
            parts.append(scanning.parquet(reversed(paths)))
        return f"({' UNION ALL '.join(f'FROM {part}' for part in reversed(parts))})"

    def _digest(self, db: Connection, day: date) -> Path | Tables:
        if day not in self._digests:
            stopping.check()
            held = sum(isinstance(each, dict) for each in self._digests.values())
            self._digests[day] = self.day(day).digest(db, may_hold=held < MOST_DAYS_HELD)
        return self._digests[day]


def _versioned(value: object) -> str:
    """Hash a value with the version of the rules."""
    return hashed([rules.VERSION, value])
