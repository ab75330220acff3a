"""Changes the rows that list a conversation's saved files. Each function is part of a transaction.

An entry refers to its blob by hash, and a blob is discarded with the last entry that refers to it.
"""

import hashlib
import secrets
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Entry
from mothership.store.blobs import ROWS_AT_ONCE, in_groups
from mothership.store.tables import conversations, saved_blobs, saved_entries, saved_totals

MAX_KEY_BYTES = 1000  # PostgreSQL cannot index a value as long as the longest path.
COLUMNS = [saved_entries.c[name] for name in Entry._fields]


class Totals(NamedTuple):
    """How much a save holds."""

    size: int = 0
    """The sum of its files' sizes. Equal contents count each time, as they do once restored."""
    entries: int = 0
    list_bytes: int = 0
    """The size of its paths and link targets."""

    def plus(self, entries: Collection[Entry], sign: int = 1) -> "Totals":
        return Totals(
            self.size + sign * sum(entry.size for entry in entries),
            self.entries + sign * len(entries),
            self.list_bytes + sign * sum(entry.list_bytes for entry in entries),
        )


def key(path: bytes) -> bytes:
    """Return the path itself, or for a long one its start and its hash."""
    if len(path) <= MAX_KEY_BYTES:
        return path
    return path[:MAX_KEY_BYTES] + hashlib.sha256(path).digest()


def select_current(conversation_id: str) -> sa.Select[*tuple[object, ...]]:
    """Select the save's entries, without those that `staging.py` has yet to commit or delete."""
    row, totals = saved_entries.c, saved_totals.c
    is_kept = totals.conversation_id == conversation_id, totals.entries > 0
    generation = sa.select(totals.generation).where(*is_kept).scalar_subquery()
    return sa.select(*COLUMNS).where(
        row.conversation_id == conversation_id,
        row.added <= generation,
        row.removed.is_(None) | (row.removed > generation),
    )


async def insert(
    connection: AsyncConnection, conversation_id: str, group: Sequence[Entry], generation: int
) -> None:
    rows = [
        (conversation_id, key(entry.path), *entry, entry.listed() is not None, generation, None)
        for entry in group
    ]
    # SQLAlchemy would take longer to convert each row than the database takes to store it.
    statement = saved_entries.insert().compile(dialect=connection.dialect)
    await connection.exec_driver_sql(str(statement), rows)


async def remove(
    connection: AsyncConnection, conversation_id: str, paths: Sequence[bytes]
) -> list[Entry]:
    """Delete and return the entries that have these paths."""
    row = saved_entries.c
    wanted = row.conversation_id == conversation_id, row.key.in_(list(map(key, paths)))
    rows = await connection.execute(saved_entries.delete().where(*wanted).returning(*COLUMNS))
    return [Entry(*each) for each in rows]


async def discard_unused_blobs(
    connection: AsyncConnection, conversation_id: str, hashes: Iterable[str]
) -> None:
    """Discard the kept blobs with these hashes that no entry refers to."""
    blob = saved_blobs.c
    is_used = sa.exists().where(
        saved_entries.c.conversation_id == conversation_id, saved_entries.c.sha256 == blob.sha256
    )
    unused = blob.conversation_id == conversation_id, blob.writable_until.is_(None), ~is_used
    for group in in_groups(hashes):
        update = saved_blobs.update().where(blob.sha256.in_(group), *unused)
        await connection.execute(update.values(conversation_id=None))


async def set_totals(connection: AsyncConnection, conversation_id: str, totals: Totals) -> None:
    update = saved_totals.update().where(saved_totals.c.conversation_id == conversation_id)
    if not (await connection.execute(update, totals._asdict())).rowcount:
        row = totals._asdict() | {"conversation_id": conversation_id}
        await connection.execute(saved_totals.insert(), row)


async def wait_for_commits(connection: AsyncConnection, conversation_id: str) -> None:
    """Lock the conversation's row against saves. Call this before any other write, and `forget`.

    A commit locks entries and then the row. The other order would deadlock with it.
    """
    this = sa.select(conversations.c.id).where(conversations.c.id == conversation_id)
    await connection.execute(this.with_for_update())


async def claim(connection: AsyncConnection, conversation_id: str) -> sa.RowMapping:
    """Give a save on SQLite a new claim, which marks it for tidying. Return its row of totals."""
    new = {"claim": 1 + secrets.randbits(62)}
    empty = Totals()._asdict() | new | {"conversation_id": conversation_id}
    upsert = sqlite.insert(saved_totals).values(empty).on_conflict_do_update(set_=new)
    return (await connection.execute(upsert.returning(saved_totals))).mappings().one()


async def are_many(connection: AsyncConnection, conversation_id: str) -> bool:
    """Say whether deleting the save in one transaction would hold up SQLite's other users."""
    if connection.dialect.name != "sqlite":
        return False
    for table in (saved_entries, saved_blobs):
        its_rows = sa.select(1).where(table.c.conversation_id == conversation_id)
        if await connection.scalar(its_rows.offset(ROWS_AT_ONCE).limit(1)):
            return True
    return False


async def forget(connection: AsyncConnection, conversation_id: str) -> None:
    """Delete the conversation's save, and discard its blobs, also those that are being written.

    A long one on SQLite is only emptied, which hides it, and `staging.py` then deletes its rows.
    """
    if await are_many(connection, conversation_id):
        await claim(connection, conversation_id)
        await set_totals(connection, conversation_id, Totals())
        return
    for table in (saved_entries, saved_totals):
        await connection.execute(table.delete().where(table.c.conversation_id == conversation_id))
    its_blobs = saved_blobs.update().where(saved_blobs.c.conversation_id == conversation_id)
    await connection.execute(its_blobs.values(conversation_id=None))
