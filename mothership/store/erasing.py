"""Deletes stored data: one conversation, those past their retention time, or all of one user's.

SQLite has one connection and overwrites what it deletes, so deleting a large conversation at once
would hold up every user for many seconds. There the row is first marked as deleted, which hides
it, and its events are then deleted in pieces. If the broker stops, the next one finishes the work.
"""

import asyncio
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.store.database import Database
from mothership.store.facts import delete_pending
from mothership.store.notifications import Notifications
from mothership.store.tables import allowances, conversations, events, facts, metadata, model_calls

PIECE_BYTES = 2 * 1024 * 1024
PIECE_EVENTS = 2000
PAUSE_SECONDS = 0.002  # Lets a task that waits for the connection take it.
DELETED = "deleted"
VISIBLE = conversations.c.sandbox_state != DELETED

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
    """Deletes rows only. The gateway then refuses their sandboxes, and the sweep deletes those."""

    database: Database
    notifications: Notifications

    async def conversation(self, conversation_id: str) -> None:
        """Delete a conversation of any size. This finishes even if its caller is cancelled."""
        await self.database.shielded(self._delete_in_pieces(conversation_id))

    async def finish_interrupted(self) -> None:
        """Delete the conversations that an earlier broker had only marked as deleted."""
        if not self.database.is_postgresql:
            for row in await self.database.execute(sa.select(conversations.c.id).where(~VISIBLE)):
                await self._delete_in_pieces(row["id"])

    async def unchanged_since(self, moment: datetime) -> int:
        """Delete the conversations with no sandbox and no change since then. Return their count."""
        old = sa.and_(conversations.c.updated_at < moment, conversations.c.sandbox.is_(None))
        count = await self._delete_all(old)
        if count:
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

        count = await self._delete_all(conversations.c.user_id == user_id)
        rows = await self.database.transact(delete_the_rest)
        await self.database.scrub()
        return Erased(count, rows[facts], rows[model_calls])

    async def _delete_all(self, condition: sa.ColumnElement[bool]) -> int:
        """Delete conversations one at a time, so that no transaction blocks a broker for long."""
        rows = await self.database.execute(sa.select(conversations.c.id).where(condition))
        return sum([await self._delete(row["id"], condition) for row in rows])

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

    async def _delete_in_pieces(self, conversation_id: str) -> None:
        if not self.database.is_postgresql and await self._hide_if_large(conversation_id):
            has_more = True
            while has_more:
                has_more = await self._delete_piece(conversation_id)
                await asyncio.sleep(PAUSE_SECONDS)
        await self._delete(conversation_id)
        await self.database.scrub()

    async def _hide_if_large(self, conversation_id: str) -> bool:
        hidden = await self.database.execute(
            conversations.update()
            .where(conversations.c.id == conversation_id, conversations.c.stored > PIECE_BYTES)
            .values(sandbox_state=DELETED, sandbox=None, run=None)
            .values(version=conversations.c.version + 1)
            .returning(conversations.c.id)
        )
        self.notifications.wake(conversation_id)
        return bool(hidden)

    async def _delete_piece(self, conversation_id: str) -> bool:
        """Delete the first events that are left. Return whether there were any."""
        theirs = events.c.conversation_id == conversation_id
        first = sa.select(events.c.seq, events.c.size).where(theirs).order_by(events.c.seq)
        last, size = None, 0
        for row in await self.database.execute(first.limit(PIECE_EVENTS)):
            last, size = row["seq"], size + row["size"]
            if size >= PIECE_BYTES:
                break
        if last is None:
            return False
        await self.database.execute(events.delete().where(theirs, events.c.seq <= last))
        return True
