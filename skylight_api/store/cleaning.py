"""Deletes what a partition no longer uses.

Except for `retire`, the caller must hold the partition's lock alone. Until its commit, a writer's
new files cannot be told from those that a killed writer left.
"""

import contextlib
import secrets
import shutil
import time
from datetime import date
from pathlib import Path

from skylight_api.store import delta, derived, tables
from skylight_api.store.disk import DERIVED, OUTLINES, RETIRED, SCRATCH, TABLE, entries, put
from skylight_api.store.manifest import Stored

GRACE_SECONDS = 600
"""How long a file outlives its commit, for the queries that began before."""
LONGEST_LOG = 20
"""Opening a table reads each commit since the last checkpoint."""


class Retired(Stored):
    """What one commit left unused."""

    files: list[str]
    """Paths within the table."""
    digests: dict[date, str]
    """From `derived.outdated`."""


def retire(partition: Path, retired: Retired, scratch: Path) -> None:
    """Note what `tidy` is to delete, once no query can still be reading it."""
    if retired.files or retired.digests:
        (partition / RETIRED).mkdir(exist_ok=True)
        put(partition / RETIRED / new_note(), retired.model_dump_json().encode(), scratch)


def new_note() -> str:
    return f"{int(time.time())}.{secrets.token_hex(6)}"


def is_due(note: str) -> bool:
    return int(note.partition(".")[0]) + GRACE_SECONDS <= time.time()


def tidy(partition: Path) -> None:
    """Delete what was retired long enough ago, and keep the log short."""
    for note in (partition / RETIRED).glob("[0-9]*"):
        if is_due(note.name):
            retired = Retired.model_validate_json(note.read_bytes())
            for name in retired.files:
                (partition / TABLE / name).unlink(missing_ok=True)
            derived.prune(partition, retired.digests, GRACE_SECONDS)
            note.unlink()
    table = delta.Table(partition / TABLE)
    if delta.length(table) > LONGEST_LOG:
        delta.shorten(table)


def purge(partition: Path, latest: tables.Version) -> None:
    """Delete at once every file, digest and log entry that the latest version does not need.

    The scratch folders go last. While one is left, the next writer knows to purge again.
    """
    table = partition / TABLE
    used = {table / file.name for file in latest.files}
    used |= {partition / OUTLINES / name for name in latest.manifest.outline_files()}
    for path in {*table.glob("day=*/*"), *entries(partition / OUTLINES)} - used:
        path.unlink(missing_ok=True)
    # After the files, so that a query which began earlier cannot derive a day from them again.
    derived.forget_all_but(partition.parent, partition.name, latest.manifest)
    if delta.Table(table).stamp():  # A bucket's cache has no log.
        # The last commit stays in the log, so it must be one that names no file.
        delta.commit(delta.Table(table), latest.number, (), (), new=False)
        delta.shorten(delta.Table(table))
    unused_days = [
        day
        for day in derived.days_in(partition / DERIVED)
        if not latest.manifest.inputs(date.fromisoformat(day.name))
    ]
    for folder in [*table.glob("day=*"), *unused_days]:
        with contextlib.suppress(OSError):  # Only an empty folder goes.
            folder.rmdir()
    for name in (RETIRED, SCRATCH):
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(partition / name)
