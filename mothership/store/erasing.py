"""Deletes stored data: one conversation, those past their retention time, or all of one user's.

SQLite has one connection and overwrites what it deletes, so deleting a large conversation at once
would hold up every user for many seconds. There the row is first marked as deleted, which hides
it, and its events and files are deleted in pieces. If the broker stops, the next one finishes that.
"""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.store import entries
from mothership.store.blobs import Blobs
from mothership.store.database import Database
from mothership.store.facts import delete_pending
from mothership.store.notifications import Notifications
from mothership.store.packs import packs
from mothership.store.staging import Staging
from mothership.store.tables import (
    allowances,
    conversations,
    events,
    facts,
    metadata,
    model_calls,
    runs,
)
from mothership.tasks import logging_outages

PIECE_BYTES = 2 * 1024 * 1024
PIECE_ROWS = 2000
PAUSE_SECONDS = 0.002  # Lets a task that waits for the connection take it.
WAIT_FOR_BLOBS_SECONDS = 5
NOT_DELETED = "discarded files were not deleted yet"
DELETED = "deleted"
VISIBLE = conversations.c.sandbox_state != DELETED
# The columns that order and measure the rows of a transcript.
TRANSCRIPT = (
    (events.c.seq, events.c.size),
    (packs.c.last_seq, sa.func.length(packs.c.data)),
    (runs.c.number, sa.func.coalesce(sa.func.length(runs.c.question), 0)),
)

# The other tables that have a user's rows, each before the tables that it refers to. Allowances
# come first, because a model call that is just ending locks that row to add its record.
BY_USER = [allowances] + [
    table
    for table in reversed(metadata.sorted_tables)
    if "user_id" in table.c and table.name not in (allowances.name, conversations.name)
]


@dataclass(frozen=True)
class Erased:
    conversations: int
    facts: int
    model_calls: int


@dataclass(frozen=True)
class Eraser:
    """Deletes rows and blobs. The gateway then refuses their sandboxes, which the sweep ends."""

    database: Database
    notifications: Notifications
    blobs: Sequence[Blobs]
    staging: Staging
    _cleaning: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def conversation(self, conversation_id: str) -> None:
        """Delete a conversation of any size. This finishes even if its caller is cancelled."""

        async def delete() -> None:
            await self._delete_in_pieces(conversation_id)
            await self.database.scrub()

        await self.database.shielded(delete())
        await self.discarded_blobs_briefly(conversation_id)

    async def discarded_blobs(self) -> None:
        """Delete the bytes of files and attachments that are no longer wanted.

        That includes what a killed broker left, so every broker calls this periodically. An outage
        is only logged, since the next call goes on.
        """
        with logging_outages(NOT_DELETED):
            await self.staging.tidy_all()
        await self._clean_up_blobs()

    async def discarded_blobs_briefly(self, conversation_id: str) -> None:
        """Do the same while that conversation's user waits. A backlog is left to the next call."""
        with contextlib.suppress(TimeoutError), logging_outages(NOT_DELETED):
            async with asyncio.timeout(WAIT_FOR_BLOBS_SECONDS):
                await self.staging.tidy(conversation_id)
                await self._clean_up_blobs()

    async def unknown_objects(self) -> int:
        """Delete and count the bucket's objects that were written after a restored backup."""
        return sum([await blobs.delete_unknown() for blobs in self.blobs])

    async def count_undeleted_blobs(self) -> int:
        return sum([await blobs.count_undeleted() for blobs in self.blobs])

    async def finish_interrupted(self) -> None:
        """Delete the conversations that an earlier broker had only marked as deleted."""
        if not self.database.is_postgresql:
            for row in await self.database.execute(sa.select(conversations.c.id).where(~VISIBLE)):
                await self._delete_in_pieces(row["id"])
                await self.database.scrub()

    async def unchanged_since(self, moment: datetime) -> int:
        """Delete the conversations with no sandbox and no change since then. Return their count."""
        row = conversations.c
        keeps_no_files = row.files_kept_until.is_(None) | (row.files_kept_until < datetime.now(UTC))
        old = sa.and_(row.updated_at < moment, row.sandbox.is_(None), keeps_no_files)
        rows = await self.database.execute(sa.select(row.id).where(old))
        # One at a time, so that no transaction blocks a broker for long.
        count = sum([await self._delete(each["id"], old) for each in rows])
        if count:
            await self.discarded_blobs()
            await self.database.scrub()
        return count

    async def sandboxes_of(self, user_id: str) -> list[str]:
        """Return the names of the sandboxes that the user's conversations have."""
        theirs = conversations.c.user_id == user_id, conversations.c.sandbox.is_not(None)
        rows = await self.database.execute(sa.select(conversations.c.sandbox).where(*theirs))
        return [row["sandbox"] for row in rows]

    async def user(self, user_id: str) -> Erased:
        """Delete everything that is stored about a user."""

        async def delete_the_rest(connection: AsyncConnection) -> dict[sa.Table, int]:
            statements = {each: each.delete().where(each.c.user_id == user_id) for each in BY_USER}
            return {
                table: (await connection.execute(statement)).rowcount
                for table, statement in statements.items()
            }

        theirs = sa.select(conversations.c.id).where(conversations.c.user_id == user_id)
        count = 0
        for row in await self.database.execute(theirs):
            count += await self._delete_in_pieces(row["id"])
        rows = await self.database.transact(delete_the_rest)
        await self.discarded_blobs()
        await self.database.scrub()
        return Erased(count, rows[facts], rows[model_calls])

    async def _clean_up_blobs(self) -> None:
        async with self._cleaning:
            for blobs in self.blobs:
                with logging_outages(NOT_DELETED):
                    await blobs.clean_up()

    async def _delete(self, conversation_id: str, *conditions: sa.ColumnElement[bool]) -> bool:
        async def work(connection: AsyncConnection) -> bool:
            this = conversations.delete().where(conversations.c.id == conversation_id, *conditions)
            if not (await connection.execute(this)).rowcount:
                return False
            await delete_pending(connection, conversation_id)
            await self.notifications.announce(connection, conversation_id)
            return True

        deleted = await self.database.transact(work)
        self.notifications.wake(conversation_id)
        return deleted

    async def _delete_in_pieces(self, conversation_id: str) -> bool:
        if not self.database.is_postgresql and await self._hide_if_large(conversation_id):
            await self.staging.tidy(conversation_id)
            for seq, size in TRANSCRIPT:
                has_more = True
                while has_more:
                    has_more = await self._delete_piece(conversation_id, seq, size)
                    await asyncio.sleep(PAUSE_SECONDS)
        return await self._delete(conversation_id)

    async def _hide_if_large(self, conversation_id: str) -> bool:
        async def work(connection: AsyncConnection) -> bool:
            has_many_files = await entries.are_many(connection, conversation_id)
            is_large = (conversations.c.stored > PIECE_BYTES) | sa.literal(has_many_files)
            hidden = await connection.execute(
                conversations.update()
                .where(conversations.c.id == conversation_id, is_large)
                .values(sandbox_state=DELETED, sandbox=None, run=None)
                .values(version=conversations.c.version + 1)
            )
            if has_many_files:
                await entries.forget(connection, conversation_id)
            return bool(hidden.rowcount)

        hidden = await self.database.transact(work)
        self.notifications.wake(conversation_id)
        return hidden

    async def _delete_piece(
        self, conversation_id: str, seq: sa.Column[int], size: sa.ColumnElement[int]
    ) -> bool:
        """Delete the first rows that are left in one table. Return whether there were any."""
        theirs = seq.table.c.conversation_id == conversation_id
        first = sa.select(seq.label("seq"), size.label("size")).where(theirs).order_by(seq)
        last, total = None, 0
        for row in await self.database.execute(first.limit(PIECE_ROWS)):
            last, total = row["seq"], total + row["size"]
            if total >= PIECE_BYTES:
                break
        if last is None:
            return False
        await self.database.execute(seq.table.delete().where(theirs, seq <= last))
        return True
