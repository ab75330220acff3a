"""The log of a Delta table: which files it names, and commits that add and remove them.

Only this module uses `deltalake`. It does so within functions, since a process that opens no
table should not pay for the library's memory and threads.
"""

import contextlib
import json
import os
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from pathlib import Path

import pyarrow as pa

from skylight_api.errors import BadStore
from skylight_api.store import rows
from skylight_api.store.disk import flush
from skylight_api.store.manifest import DataFile

LOG = "_delta_log"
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
    return f"day={day or '__HIVE_DEFAULT_PARTITION__'}/{token or secrets.token_hex(12)}.parquet"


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


def stamp(table: Path) -> tuple[object, ...]:
    """Return a value that changes with the log, at far less cost than opening the table.

    It is empty if there is no table.
    """
    try:
        names = _log_files(table)
        about = (table / LOG / names[-1]).stat()
    except (FileNotFoundError, IndexError):
        return ()
    return hash(tuple(names)), about.st_ino, about.st_mtime_ns, about.st_size


def length(table: Path) -> int:
    """Count the commits that the log still holds."""
    return sum(name.endswith(".json") for name in _log_files(table))


def create(table: Path) -> None:
    """Make an empty table, unless another writer just has."""
    from deltalake import CommitProperties, DeltaTable
    from deltalake.exceptions import DeltaError

    if stamp(table):
        return
    table.mkdir(exist_ok=True)
    with _explained(table):
        try:
            DeltaTable.create(
                _uri(table),
                SCHEMA,
                partition_by="day",
                configuration=PROPERTIES,
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except DeltaError:
            if not stamp(table):
                raise
    _flush_commit(table, 0)
    flush(table)


def read(table: Path) -> tuple[int, list[DataFile]]:
    """Return the table's latest version, and its files."""
    from deltalake import DeltaTable

    with _explained(table):
        opened = DeltaTable(_uri(table))
        actions = pa.RecordBatchReader.from_stream(opened.get_add_actions(flatten=True)).read_all()
    files = [DataFile(*(each[name] for name in FILE_FIELDS)) for each in actions.to_pylist()]
    return opened.version(), files


def commit(
    table: Path, version: int, add: Collection[DataFile], drop: Iterable[DataFile], *, new: bool
) -> None:
    """Add and remove files in one step, or raise `Overtaken` if `version` is not the latest.

    `new` says whether the table's contents change. They do not when files are only merged.
    """
    from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties
    from deltalake.exceptions import CommitFailedError
    from deltalake.transaction import AddAction, RemoveAction

    paths = [table / file.name for file in add]
    flush(*paths, *{path.parent for path in paths}, table)
    now = time.time_ns() // 1_000_000
    actions: list[AddAction | RemoveAction] = [
        *(AddAction(file.name, file.size, _day(file), now, new, _stats(file)) for file in add),
        *(RemoveAction(file.name, new, now, file.size, _day(file)) for file in drop),
    ]
    with _explained(table):
        opened = DeltaTable(_uri(table))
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
                commit_properties=CommitProperties(max_commit_retries=0),
                post_commithook_properties=PostCommitHookProperties(False, False),
            )
        except CommitFailedError:
            if _commit_file(table, version + 1).exists():
                raise Overtaken from None
            raise
    _flush_commit(table, version + 1)


def shorten(table: Path) -> None:
    """Replace the log with a checkpoint and the last commit. Nobody may be writing."""
    from deltalake import DeltaTable

    with _explained(table):
        opened = DeltaTable(_uri(table))
        opened.create_checkpoint()
        flush(*(table / LOG).glob("*checkpoint*"), table / LOG)
        opened.cleanup_metadata()
    for partial in (table / LOG).glob("*#*"):  # What a killed writer was about to commit.
        partial.unlink()


@contextlib.contextmanager
def _explained(table: Path) -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except (DeltaError, OSError) as error:
        cause = str(error).partition("\n")[0]  # A backtrace may follow.
        raise BadStore(f"The table {table} cannot be used: {cause}") from None


def _uri(table: Path) -> str:
    """Return a URI. As plain text, a path such as `~` or `c:x` would be taken for another."""
    return table.absolute().as_uri()


def _log_files(table: Path) -> list[str]:
    """List the commits and checkpoints, oldest first. One that is being written has a `#`."""
    names = os.listdir(table / LOG)  # noqa: PTH208 - Every query pays for this, and paths are slow.
    return sorted(name for name in names if name[0].isdigit() and "#" not in name)


def _commit_file(table: Path, version: int) -> Path:
    return table / LOG / f"{version:020d}.json"


def _flush_commit(table: Path, version: int) -> None:
    """Write a commit through to the disk, which the library leaves to the system."""
    flush(_commit_file(table, version), table / LOG)


def _day(file: DataFile) -> dict[str, str | None]:
    return {"day": str(file.day) if file.day else None}


def _stats(file: DataFile) -> str:
    most = {"load": file.newest, "batch": file.last_batch}
    bounds = {"minValues": {"load": file.oldest, "batch": 0}, "maxValues": most}
    return json.dumps({"numRecords": file.rows, **bounds, "nullCount": {"load": 0}})
