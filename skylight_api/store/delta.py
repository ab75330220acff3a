"""The log of a Delta table: which files it names, and commits that add and remove them.

Only this module uses `deltalake`. It does so within functions, since a process that opens no
table should not pay for the library's memory and threads.
"""

import contextlib
import json
import os
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from skylight_api.errors import BadStore
from skylight_api.store import rows
from skylight_api.store.disk import flush
from skylight_api.store.manifest import DataFile

if TYPE_CHECKING:
    from deltalake import DeltaTable

LOG = "_delta_log"
RECORDS = "day=__HIVE_DEFAULT_PARTITION__"
"""The folder of the rows that have no day."""
SCHEMA = pa.schema([*rows.SCHEMA, ("record", pa.string()), ("day", pa.date32())])
PROPERTIES = {
    # The log then says nothing of any vessel, time or place beyond the day.
    "delta.dataSkippingStatsColumns": "load,batch",
    # A checkpoint keeps no history, so `shorten` leaves no trace of what was removed.
    "delta.logRetentionDuration": "interval 0 seconds",
    "delta.deletedFileRetentionDuration": "interval 0 seconds",
}
FILES_TO_MERGE = 8
FILE_FIELDS = (
    "path", "partition.day", "size_bytes", "num_records", "min.load", "max.load", "max.batch"
)  # fmt: skip
"""What the library calls the fields of a `DataFile`."""


class Overtaken(Exception):
    """Another writer committed first. Nothing was changed, and the change can be tried again."""


def new_name(day: date | None, token: str | None = None) -> str:
    """Name a new file of that day's rows or, with no day, of records."""
    folder = f"day={day}" if day else RECORDS
    return f"{folder}/{token or secrets.token_hex(12)}.parquet"


def crowded(files: Iterable[DataFile], small: int) -> list[DataFile]:
    """Choose the files to merge into one: any eight or more of a similar size.

    The sizes are under `small` rows, under 8 times and under 64 times that. Larger files are left
    alone. So few files are left, and a row is rewritten only a few times in its life.
    """
    classes: defaultdict[int, list[DataFile]] = defaultdict(list)
    for file in files:
        limits = [limit for limit in (small, 8 * small, 64 * small) if file.rows < limit]
        if limits:
            classes[limits[0]].append(file)
    return [file for each in classes.values() if len(each) >= FILES_TO_MERGE for file in each]


@dataclass(frozen=True)
class Table:
    """Where a table lies. This one is in a folder, and `BucketTable` is in a bucket."""

    folder: Path
    """Where new files are written."""

    def __str__(self) -> str:
        return str(self.folder)

    def address(self) -> tuple[str, dict[str, str]]:
        """Return a URI, and the library's options. As plain text, `c:x` would be no path."""
        return self.folder.absolute().as_uri(), {}

    def stamp(self) -> tuple[object, ...]:
        """Return a value that changes with the log, at far less cost than opening the table.

        It is empty if there is no table.
        """
        try:
            names = self.log()
            about = (self.folder / LOG / names[-1]).stat()
        except (FileNotFoundError, IndexError):
            return ()
        return hash(tuple(names)), about.st_ino, about.st_mtime_ns, about.st_size

    def log(self) -> list[str]:
        """List the commits and checkpoints, oldest first. One that is being written has a `#`."""
        try:
            names = os.listdir(self.folder / LOG)  # noqa: PTH208 - Paths would slow every query.
        except FileNotFoundError:
            return []
        return sorted(name for name in names if name[0].isdigit() and "#" not in name)

    def find_in_log(self, name: str) -> bytes | None:
        try:
            return (self.folder / LOG / name).read_bytes()
        except FileNotFoundError:
            return None

    def delete_from_log(self, names: Collection[str]) -> None:
        """Delete those entries, and what a killed writer was about to commit."""
        log = self.folder / LOG
        for path in [*(log / name for name in names), *log.glob("*#*")]:
            path.unlink()

    def open(self, file: DataFile) -> Path | pa.BufferReader:
        return self.folder / file.name

    @contextlib.contextmanager
    def committing(self, files: Collection[DataFile]) -> Iterator[None]:
        """Store new files for good, before the block commits them."""
        paths = [self.folder / file.name for file in files]
        self.folder.mkdir(exist_ok=True)
        flush(*paths, *{path.parent for path in paths}, self.folder)
        yield

    def flush_log(self, pattern: str) -> None:
        """Write entries of the log through to the disk, which the library leaves to the system."""
        flush(*(self.folder / LOG).glob(pattern), self.folder / LOG, self.folder)


def length(table: Table) -> int:
    """Count the commits that the log still holds."""
    return sum(name.endswith(".json") for name in table.log())


def create(table: Table) -> None:
    """Make an empty table, unless another writer just has."""
    from deltalake import CommitProperties, DeltaTable
    from deltalake.exceptions import DeltaError

    if table.stamp():
        return
    uri, options = table.address()
    with table.committing(()), _explained(table):
        try:
            DeltaTable.create(
                uri,
                SCHEMA,
                partition_by="day",
                configuration=PROPERTIES,
                storage_options=options,
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except (DeltaError, OSError):
            if not table.stamp():
                raise
    table.flush_log(_commit_name(0))


def read(table: Table) -> tuple[int, list[DataFile]]:
    """Return the table's latest version, and its files."""
    with _explained(table):
        opened = _open(table)
        actions = pa.RecordBatchReader.from_stream(opened.get_add_actions(flatten=True)).read_all()
    files = [DataFile(*(each[name] for name in FILE_FIELDS)) for each in actions.to_pylist()]
    return opened.version(), files


def commit(
    table: Table, version: int, add: Collection[DataFile], drop: Iterable[DataFile], *, new: bool
) -> None:
    """Add and remove files in one step, or raise `Overtaken` if `version` is not the latest.

    `new` says whether the table's contents change. They do not when files are only merged.
    """
    from deltalake import CommitProperties, PostCommitHookProperties
    from deltalake.exceptions import DeltaError
    from deltalake.transaction import AddAction, RemoveAction

    now, mark = time.time_ns() // 1_000_000, secrets.token_hex(16)
    actions: list[AddAction | RemoveAction] = [
        *(AddAction(file.name, file.size, _day(file), now, new, _stats(file)) for file in add),
        *(RemoveAction(file.name, new, now, file.size, _day(file)) for file in drop),
    ]
    with table.committing(add), _explained(table):
        opened = _open(table)
        if opened.version() != version:
            raise Overtaken
        try:
            opened.create_write_transaction(
                actions,
                "append",
                opened.schema(),
                "day",
                # The library would put a second append after the first. But the caller must look
                # again, or two loads could take one number, or pass a quota together.
                commit_properties=CommitProperties({"mark": mark}, max_commit_retries=0),
                post_commithook_properties=PostCommitHookProperties(False, False),
            )
        except (DeltaError, OSError):
            # If a bucket's answer is lost, the request is repeated, and meets its own commit.
            there = table.find_in_log(_commit_name(version + 1))
            if there is None:
                raise
            if mark.encode() not in there:
                raise Overtaken from None
    table.flush_log(_commit_name(version + 1))


def checkpoint(table: Table) -> int:
    """Write the latest version as one file, which readers start from. Return that version."""
    with _explained(table):
        opened = _open(table)
        opened.create_checkpoint()
        table.flush_log("*checkpoint*")
    return opened.version()


def shorten(table: Table) -> None:
    """Replace the log with a checkpoint and the last commit. Nobody may be writing."""
    version = checkpoint(table)
    with _explained(table):
        table.delete_from_log([name for name in table.log() if name < f"{version:020d}"])


def _open(table: Table) -> "DeltaTable":
    from deltalake import DeltaTable

    uri, options = table.address()
    return DeltaTable(uri, storage_options=options)


@contextlib.contextmanager
def _explained(table: Table) -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except (DeltaError, OSError) as error:
        # Further causes are indented, after a coloured arrow. A backtrace may follow them.
        cause = re.sub(r"\n +\S*↳\S* ", ": ", str(error)).partition("\n")[0]
        raise BadStore(f"The table {table} cannot be used: {cause}") from None


def _commit_name(version: int) -> str:
    return f"{version:020d}.json"


def _day(file: DataFile) -> dict[str, str | None]:
    return {"day": str(file.day) if file.day else None}


def _stats(file: DataFile) -> str:
    most = {"load": file.newest, "batch": file.last_batch}
    bounds = {"minValues": {"load": file.oldest, "batch": 0}, "maxValues": most}
    return json.dumps({"numRecords": file.rows, **bounds, "nullCount": {"load": 0}})
