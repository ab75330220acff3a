"""Keeps each day's digest in step with the day's rows.

A digest is updated from an earlier one wherever there is one. While a day grows, as it does every
few seconds under a feed, its digest is held in memory and nothing is written. It is saved once
the day has stopped growing.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from skylight_api.caching import Cache
from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.store import cleaning, derived, digests, scanning, updating
from skylight_api.store.derived import Batches
from skylight_api.store.digests import Tables
from skylight_api.store.manifest import ONE_DAY, DataFile, Manifest, around, hashed
from skylight_api.store.partitions import Partition

QUIET_SECONDS = 600
"""A day has stopped growing when its digest has not changed for this long."""
FEW_NEW_ROWS = 0.01
"""A load saves no digest while the last one that was saved lacks less than this share of rows."""
NO_BATCH = -1


@dataclass(frozen=True)
class _Held:
    batches: Batches
    tables: Tables
    since: float = field(default_factory=time.monotonic)

    @property
    def is_quiet(self) -> bool:
        return time.monotonic() - self.since >= QUIET_SECONDS


_held: Cache[_Held] = Cache(256 << 20)
"""The digests of growing days, by day and partitions."""


@dataclass(frozen=True)
class Day:
    """One day as one viewer sees it."""

    day: date
    manifests: Mapping[Partition, Manifest]
    """The partitions with rows on the day or beside it, from the most public to the most private.
    The digest is kept on the last."""

    def digest(self, db: Connection, *, may_hold: bool) -> Path | Tables:
        """Find or make the digest. Return its folder if it is saved, and otherwise its tables."""
        if self._folder.exists():
            self._release()
            return self._folder
        held = _held.get(self._key)
        if may_hold and held and held.batches == self._batches and not held.is_quiet:
            return held.tables
        with derived.working_on(self._folder.parent):
            if self._folder.exists():
                return self._folder
            held = _held.get(self._key)  # Another query may have had the lock first.
            is_current = held is not None and held.batches == self._batches
            latest = held if held and is_current else _Held(self._batches, self._compute(db))
            if held and not is_current and derived.precedes(self._batches, held.batches):
                return latest.tables  # This query has been overtaken by a later one.
            is_growing = not latest.is_quiet and (held or self._last_saved())
            if may_hold and is_growing and self._hold(latest):
                return latest.tables
            if not self._save(latest.tables, committed=self.manifests):
                return latest.tables
            self._release()
            return self._folder

    def prepare(self, db: Connection, writer: Partition) -> Path:
        """Save the digest of a writer's draft, unless little is new. Return the last one's folder.

        A few rows are not worth a whole digest on disk. The next query catches up with them.
        """
        if self._folder.exists():
            return self._folder
        with derived.working_on(self._folder.parent):
            last = self._last_saved()
            if last and self._new_count(last.batches) < FEW_NEW_ROWS * self._new_count({}):
                return last.folder
            if not self._folder.exists():
                self._save(self._compute(db), committed=self.manifests.keys() - {writer})
        return self._folder

    @cached_property
    def _inputs(self) -> dict[str, str]:
        return {p.folder.name: each.inputs(self.day) for p, each in self.manifests.items()}

    @cached_property
    def _batches(self) -> Batches:
        return _batches_around(self.day, self.manifests.values())

    @property
    def _key(self) -> tuple[date, tuple[Partition, ...]]:
        return self.day, tuple(self.manifests)

    @property
    def _home(self) -> Partition:
        return list(self.manifests)[-1]

    @cached_property
    def _folder(self) -> Path:
        return self._home.derived(self.day) / hashed([rules.VERSION, self._inputs])

    def _compute(self, db: Connection) -> Tables:
        """Update the earlier digest that lacks the fewest rows, or else start from nothing."""
        before, today, after = (self._rows(day, {}) for day in around(self.day))
        assert today
        rows = digests.DayRows(self.day, today, before, after)
        earlier: list[_Held | derived.Saved] = [*self._earlier_held(), *self._earlier_saved()]
        for base in sorted(earlier, key=lambda each: self._new_count(each.batches)):
            try:
                tables = base.tables
            except FileNotFoundError:  # It has just been deleted.
                continue
            new_rows = [sql for day in around(self.day) if (sql := self._rows(day, base.batches))]
            return updating.update(db, tables, rows, new_rows) if new_rows else tables
        return digests.make(db, rows)

    def _earlier_held(self) -> Iterator[_Held]:
        """Yield this viewer's digest in memory, and those of viewers who see only part as much."""
        partitions = tuple(self.manifests)
        for count in range(len(partitions), 0, -1):
            held = _held.get((self.day, partitions[:count]))
            if held and derived.precedes(held.batches, self._batches):
                yield held

    def _earlier_saved(self) -> Iterator[derived.Saved]:
        for partition in self.manifests:
            for each in derived.saved_in(partition.derived(self.day)):
                if each.partitions <= self._inputs.keys() and derived.precedes(
                    each.batches, self._batches
                ):
                    yield each

    def _last_saved(self) -> derived.Saved | None:
        """Find the latest of the earlier digests that were saved for just these partitions."""
        own = (each for each in self._earlier_saved() if each.partitions == self._inputs.keys())
        return min(own, key=lambda each: self._new_count(each.batches), default=None)

    def _grown(self, day: date, known: Batches) -> dict[int, int]:
        """Map each load that has more rows on a day than are known to its last known batch."""
        return {
            key: known.get((day, key), NO_BATCH)
            for (each, key), batch in self._batches.items()
            if each == day and known.get((day, key)) != batch
        }

    def _new_files(self, day: date, known: Batches) -> Iterator[tuple[Partition, DataFile]]:
        grown = self._grown(day, known).items()
        for partition, manifest in self.manifests.items():
            for file in manifest.files_of(day):
                if not known or any(file.may_hold_after(key, batch) for key, batch in grown):
                    yield partition, file

    def _new_count(self, known: Batches) -> int:
        """Count the rows in the files that may hold anything but the known batches."""
        return sum(f.rows for day in around(self.day) for _, f in self._new_files(day, known))

    def _rows(self, day: date, known: Batches) -> str | None:
        """Return SQL for a day's rows that are not in the known batches, if there are any."""
        paths = [path for each, file in self._new_files(day, known) for path in each.fetch([file])]
        if not paths:
            return None
        if not known:
            return scanning.parquet(paths)
        grown = self._grown(day, known)
        last_known = f"{list(grown.values())}[list_position({list(grown)}, load)]"
        return f"(FROM {scanning.parquet(paths)} WHERE batch > {last_known})"

    def _hold(self, latest: _Held) -> bool:
        """Keep a digest in memory, and return whether there was room."""
        size = sum(table.nbytes for table in latest.tables.values())
        _held.put(self._key, latest, size, self._home.holder)
        return _held.get(self._key) is latest

    def _release(self) -> None:
        """Free the memory of a digest that the saved one makes needless."""
        held = _held.get(self._key)
        if held and derived.precedes(held.batches, self._batches):
            _held.drop_where(lambda key, _: key == self._key)

    def _save(self, tables: Tables, committed: Collection[Partition]) -> bool:
        """Save the digest, unless the `committed` partitions have lost any of its rows.

        A removal commits first, and then takes each day's lock to delete its digests. So whichever
        gets the lock first, no digest of removed rows is left.
        """
        taken = _batches_around(self.day, (self.manifests[each] for each in committed))
        if not derived.precedes(taken, _batches_around(self.day, (p.read() for p in committed))):
            return False
        derived.save(self._folder, self._inputs, self._batches, tables)
        derived.prune_day(self._folder.parent, cleaning.GRACE_SECONDS)
        # A day that a feed has filled is saved after its last commit, so no commit cleans it up.
        # Two days' locks are only ever taken in this order.
        derived.prune_if_there(self._home.derived(self.day - ONE_DAY), cleaning.GRACE_SECONDS)
        return True


def _batches_around(day: date, manifests: Iterable[Manifest]) -> Batches:
    return {
        (each, key): batch
        for manifest in manifests
        for each in around(day)
        for key, batch in manifest.batches.get(each, {}).items()
    }
