"""The folders that hold days' digests. Each can be made again from the rows.

A digest may rest on several owners' rows. It lies in the most private of their partitions, and
notes what it took from each, so that it can be found when one of them removes something.
"""

import contextlib
import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import write_table

from skylight_api.store.disk import DERIVED, flush, locked
from skylight_api.store.manifest import Manifest, around

INPUTS = "inputs.json"
PARTIAL = "partial"


def make(
    folder: Path, inputs: Mapping[str, str], compute: Callable[[], dict[str, pa.Table]]
) -> None:
    """Write a digest into a new folder, unless another thread or process does so first.

    `inputs` has `Manifest.inputs` for each partition, by the name of its folder.
    """
    # Not `parents=True`, which would bring back a partition that was erased.
    folder.parent.parent.mkdir(exist_ok=True)
    folder.parent.mkdir(exist_ok=True)
    with locked(folder.parent):
        if folder.exists():
            return
        partial = folder.with_name(PARTIAL)
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            (partial / INPUTS).write_text(json.dumps(inputs))
            for name, table in compute().items():
                write_table(table, partial / f"{name}.parquet")
            flush(*partial.iterdir(), partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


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
                    # It is renamed first, so that a kill cannot leave half a digest in place.
                    shutil.rmtree(path.parent.rename(folder / PARTIAL))
                    count += 1
    return count
