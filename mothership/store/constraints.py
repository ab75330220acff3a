"""Names the constraint that a statement violated, without reading the driver's error text.

PostgreSQL reports the name. SQLite reports only the kind of constraint, which together with the
statement's table identifies it. A test fails if the schema makes that ambiguous.
"""

import contextlib
import sqlite3
from collections.abc import Iterator

import sqlalchemy as sa

from mothership.store import tables

UNIQUE_ATTACHMENT_ID = "attachments_pkey"  # PostgreSQL's name for the primary key.
SQLITE_NAMES = {
    (tables.conversations, sqlite3.SQLITE_CONSTRAINT_UNIQUE): tables.UNIQUE_SANDBOX,
    # A trigger on `conversations` updates the user's row in `storage`, which has this check.
    (tables.conversations, sqlite3.SQLITE_CONSTRAINT_CHECK): tables.WITHIN_QUOTA,
    (tables.runs, sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY): tables.UNIQUE_RUN_ID,
    (tables.attachments, sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY): UNIQUE_ATTACHMENT_ID,
}


class Violation(Exception):
    def __init__(self, constraint: str) -> None:
        super().__init__(constraint)
        self.constraint = constraint


@contextlib.contextmanager
def named(table: sa.Table) -> Iterator[None]:
    """Raise `Violation` if a statement on this table violates a constraint that races can violate.

    Any other integrity error is a bug, and is raised as it is.
    """
    try:
        yield
    except sa.exc.IntegrityError as error:
        cause = error.driver_exception
        if isinstance(cause, sqlite3.Error):
            name = SQLITE_NAMES.get((table, cause.sqlite_errorcode))
        else:
            name = getattr(cause, "constraint_name", None)
        if name is None or name not in SQLITE_NAMES.values():
            raise
        raise Violation(name) from None
