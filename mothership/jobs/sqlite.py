"""usage: python -m mothership.jobs.sqlite save DATABASE >BACKUP
       python -m mothership.jobs.sqlite restore DATABASE <BACKUP

Backs up or restores the broker's SQLite database, even while the broker runs. A plain copy of the
file would miss its write-ahead log, and would hold saved files, which a backup leaves out.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from mothership import programs
from mothership.errors import SetupError

BUSY_SECONDS = 60
# A message that was waiting for its sandbox may have run since the backup, and must not run twice.
# `store/epochs.py` prevents that, except when the backup came from the running broker.
# So such sandboxes are marked ready: the sweep finds that they do not exist, and fails their runs.
ABANDON_STARTS = "UPDATE conversations SET sandbox_state = 'ready' WHERE sandbox_state = 'starting'"
SAVED_PREFIX = "saved_"
# Tables come first, so that no trigger counts the copied rows a second time.
SCHEMA = """
    SELECT type, name, sql FROM sqlite_master
    WHERE name NOT GLOB 'sqlite_*' ORDER BY type != 'table'
"""
HAS_DATA = "SELECT EXISTS (SELECT 1 FROM conversations) OR EXISTS (SELECT 1 FROM facts)"


def save(database: Path, out: BinaryIO) -> None:
    with tempfile.NamedTemporaryFile() as copy:
        with _open(database) as source:
            _copy_without_saves(source, Path(copy.name))
        shutil.copyfileobj(copy, out)


def _copy_without_saves(source: sqlite3.Connection, path: Path) -> None:
    """Copy the database table by table, so that saved files never reach the copy."""
    source.execute("BEGIN")  # All that follows reads the database as it is at one moment.
    schema = source.execute(SCHEMA).fetchall()
    with _open(path) as target:
        target.execute("PRAGMA auto_vacuum=INCREMENTAL")  # As `store/database.py` has it.
        target.execute("BEGIN")
        for kind, name, definition in schema:
            target.execute(definition)
            if kind == "table" and not name.startswith(SAVED_PREFIX):
                rows = source.execute(f'SELECT * FROM "{name}"')
                places = ", ".join("?" * len(rows.description))
                target.executemany(f'INSERT INTO "{name}" VALUES ({places})', rows)
        target.execute("COMMIT")


def restore(database: Path, backup: BinaryIO) -> None:
    with tempfile.NamedTemporaryFile() as copy, _open(database) as target:
        if target.execute(HAS_DATA).fetchone()[0]:
            raise SetupError(f"{database} is in use. Restore into a fresh installation.")
        shutil.copyfileobj(backup, copy)
        copy.flush()
        with _open(Path(copy.name)) as source:
            _prepare(source, size=copy.tell())
            source.backup(target)


def _prepare(backup: sqlite3.Connection, size: int) -> None:
    """Check that the backup is complete, and keep its waiting messages from running again."""
    try:
        (verdict,) = backup.execute("PRAGMA integrity_check(1)").fetchone()
        if size % backup.execute("PRAGMA page_size").fetchone()[0]:
            verdict = "it is cut short"
        if verdict == "ok":
            backup.execute(ABANDON_STARTS)
            return
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    raise SetupError(f"That is not a whole backup ({verdict}). Nothing was changed.")


def _open(path: Path) -> closing[sqlite3.Connection]:
    if not path.is_file():
        raise SetupError(f"There is no database at {path}.")
    return closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None))


if __name__ == "__main__":
    programs.run_backup(save, restore, __doc__, sqlite3.Error)
