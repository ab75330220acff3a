"""Changes the rows that list a conversation's saved files. Each function is part of a transaction.

An entry refers to its blob by hash, and a blob is discarded with the last entry that refers to it.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Entry
from mothership.store.blobs import in_groups
from mothership.store.tables import conversations, saved_blobs, saved_entries, saved_totals

MAX_KEY_BYTES = 1000  # PostgreSQL cannot index a value as long as the longest path.
COLUMNS = [saved_entries.c[name] for name in Entry._fields]

Row = tuple[object, ...]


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


def to_row(conversation_id: str, entry: Entry) -> Row:
    """Return the values of an entry's row, in the order of the table's columns."""
    return conversation_id, key(entry.path), *entry, entry.listed() is not None


async def insert(connection: AsyncConnection, rows: list[Row]) -> None:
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


async def forget(connection: AsyncConnection, conversation_id: str) -> None:
    """Delete the conversation's save, and discard its blobs, also those that are being written."""
    for table in (saved_entries, saved_totals):
        await connection.execute(table.delete().where(table.c.conversation_id == conversation_id))
    its_blobs = saved_blobs.update().where(saved_blobs.c.conversation_id == conversation_id)
    await connection.execute(its_blobs.values(conversation_id=None))
