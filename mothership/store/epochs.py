"""Tells whether the database may have gone back in time since a run was stored.

A restored backup, a snapshot or a promoted replica can show a run as waiting for its sandbox,
although it went on to run. The broker is not told of a restore, so each run records an
*epoch*: a value that changes with every restore. A restart changes it too, which errs on the safe
side.
"""

import secrets

import sqlalchemy as sa

from mothership.store.database import Database

# Restoring the server's files changes its start time. Loading a dump changes the table's oid.
POSTGRESQL = """concat_ws(
    ' ',
    extract(epoch FROM pg_postmaster_start_time()),
    current_database(),
    CAST(CAST('runs' AS regclass) AS oid)
)"""
# Nothing tells a copy of SQLite's file from the original, so the epoch is the broker's process.
SQLITE = secrets.token_hex(8)


def current(database: Database) -> sa.ColumnElement[str]:
    return sa.literal_column(POSTGRESQL) if database.is_postgresql else sa.literal(SQLITE)
