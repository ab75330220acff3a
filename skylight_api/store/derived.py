"""The folders that hold days' digests. Each can be made again from the rows.

A digest may rest on several owners' rows. It lies in the most private of their partitions, and
notes what it took from each, so that it can be found when one of them removes something.
"""

import contextlib
import json
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile, write_table

from skylight_api.detection import rules
from skylight_api.store.disk import DERIVED, entries, flush, locked
from skylight_api.store.manifest import Manifest, around

INPUTS = "inputs.json"
BATCHES = f"batches.{rules.VERSION}.json"
"""A digest that other rules made has no file of this name, and so is never built on."""
PARTIAL = "partial"

Batches = Mapping[tuple[date, int], int]
"""Names some rows, by the highest batch that they have of each day and load's key."""


@dataclass(frozen=True)
class Saved:
    """A digest on disk."""

    folder: Path
    partitions: frozenset[str]
    """The names of the folders of the partitions whose rows it took."""
    batches: Batches

    @property
    def tables(self) -> dict[str, pa.Table]:
        """Read it, or raise `FileNotFoundError` if it is deleted meanwhile."""
        paths = [path for path in self.folder.iterdir() if path.suffix == ".parquet"]
        tables = {path.stem: ParquetFile(path).read(use_threads=False) for path in paths}
        self.folder.stat()  # Or else some of its files may have gone before they were listed.
        return tables


def precedes(earlier: Batches, later: Batches) -> bool:
    """Whether all of the earlier rows are among the later ones."""
    return all(key in later and batch <= later[key] for key, batch in earlier.items())


@contextlib.contextmanager
def working_on(day: Path) -> Iterator[None]:
    """Lock a day's folder, so that others wait for a digest instead of making it too."""
    # Not `parents=True`, which would bring back a partition that was erased.
    day.parent.mkdir(exist_ok=True)
    day.mkdir(exist_ok=True)
    with locked(day):
        yield


def save(
    folder: Path, inputs: Mapping[str, str], batches: Batches, tables: Mapping[str, pa.Table]
) -> None:
    """Write a digest into a new folder. The caller must be `working_on` its day.

    `inputs` has `Manifest.inputs` for each partition, by the name of its folder.
    """
    partial = folder.with_name(PARTIAL)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        (partial / INPUTS).write_text(json.dumps(inputs))
        listed = [[str(day), key, batch] for (day, key), batch in batches.items()]
        (partial / BATCHES).write_text(json.dumps(listed))
        for name, table in tables.items():
            write_table(table, partial / f"{name}.parquet", **_encoding(name, table))
        flush(*partial.iterdir(), partial)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def saved_in(day: Path) -> list[Saved]:
    """List the digests in a day's folder that were made by the current rules."""
    found = []
    for folder in entries(day):
        if folder.name != PARTIAL:
            with contextlib.suppress(FileNotFoundError):
                listed = json.loads((folder / BATCHES).read_bytes())
                batches = {(date.fromisoformat(each), key): batch for each, key, batch in listed}
                found.append(Saved(folder, _partitions(folder), batches))
    return found


def prune(partition: Path, days: Collection[date], grace_seconds: float) -> None:
    """Do `prune_day` wherever those days' digests may have taken rows from a partition."""
    for holder in _holders(partition.parent, partition.name):
        for day in days:
            prune_if_there(holder / str(day), grace_seconds)


def prune_if_there(day: Path, grace_seconds: float) -> None:
    """Take the lock of a day's folder, if it exists, and do `prune_day`."""
    with contextlib.suppress(FileNotFoundError), locked(day):
        prune_day(day, grace_seconds)


def prune_day(day: Path, grace_seconds: float) -> None:
    """Delete the digests that one of the same partitions replaced at least that long ago.

    So the latest stays even when it is outdated, as the base of the next. The caller must hold the
    day's lock.
    """
    shutil.rmtree(day / PARTIAL, ignore_errors=True)
    batches = {each.folder: each.batches for each in saved_in(day)}
    folders = sorted(entries(day), key=lambda folder: folder.stat().st_mtime_ns, reverse=True)
    latest: dict[frozenset[str], Path] = {}
    for folder in folders:
        partitions = _partitions(folder)
        if partitions in latest:
            # A slow query can save its digest after that of a later state.
            own, other = batches.get(folder), batches.get(latest[partitions])
            if not (own and other and precedes(other, own)):
                _discard(folder)
        elif folder.stat().st_mtime + grace_seconds <= time.time():
            latest[partitions] = folder


def outdated(before: Manifest, after: Manifest) -> dict[date, str]:
    """Return the days whose digests a change outdates, with the inputs that they had."""
    changed = {day for day, _ in before.days.items() ^ after.days.items()}
    inputs = {day: before.inputs(day) for each in changed for day in around(each)}
    return {day: each for day, each in inputs.items() if each}


def forget(partition: Path, inputs: Mapping[date, str]) -> None:
    """Delete those days' digests that took those inputs from a partition."""
    holders = _holders(partition.parent, partition.name) if inputs else []
    days = [holder / str(day) for holder in holders for day in inputs]
    _delete(days, partition.name, lambda day, taken: taken == inputs[day])


def forget_all_but(store: Path, partition: str, current: Manifest) -> int:
    """Delete each digest that took other rows from a partition than it has now, and count them."""
    days = [day for holder in _holders(store, partition) for day in days_in(holder)]
    return _delete(days, partition, lambda day, taken: taken != current.inputs(day))


def days_in(holder: Path) -> list[Path]:
    """List the days' folders in a partition's folder of digests."""
    return list(holder.glob("????-??-??"))


def _holders(store: Path, partition: str) -> list[Path]:
    """Return the folders that may hold digests of a partition. Only a user sees their own rows."""
    return list(store.glob(f"{partition if partition.startswith('user-') else '*'}/{DERIVED}"))


def _delete(days: Iterable[Path], partition: str, unwanted: Callable[[date, str], bool]) -> int:
    count = 0
    for folder in days:
        # The lock waits for a query that is deriving the day. Most partitions do not have it.
        with contextlib.suppress(FileNotFoundError), locked(folder):
            day = date.fromisoformat(folder.name)
            shutil.rmtree(folder / PARTIAL, ignore_errors=True)
            for path in list(folder.glob(f"*/{INPUTS}")):
                inputs = json.loads(path.read_bytes())
                # Earlier formats listed files, and did not say whose. Nothing reads those digests.
                is_old = isinstance(inputs, list)
                if is_old or (partition in inputs and unwanted(day, inputs[partition])):
                    _discard(path.parent)
                    count += 1
    return count


def _discard(digest: Path) -> None:
    """Delete a digest. It is renamed first, so that a kill cannot leave half of it in place."""
    shutil.rmtree(digest.rename(digest.with_name(PARTIAL)))


def _partitions(digest: Path) -> frozenset[str]:
    return frozenset(json.loads((digest / INPUTS).read_bytes()))


def _encoding(name: str, table: pa.Table) -> dict[str, object]:
    """Choose how to write a table. Samples are many, and each differs little from the last."""
    if name != "samples":
        return {}
    whole = [each.name for each in table.schema if pa.types.is_integer(each.type)]
    differences = dict.fromkeys(whole, "DELTA_BINARY_PACKED")
    return {"column_encoding": differences, "use_dictionary": False, "compression": "zstd"}
