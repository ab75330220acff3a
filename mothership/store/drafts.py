"""Makes one save: reserves room for its new contents, stores them, and commits its changes."""

import asyncio
import time
from collections.abc import AsyncIterable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Protocol

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Content, Entry
from mothership.errors import Conflict, Unavailable
from mothership.limits import Pace
from mothership.store import entries
from mothership.store.blobs import ROWS_AT_ONCE, Blobs, NewBlobs, in_groups
from mothership.store.entries import Row, Totals
from mothership.store.erasing import VISIBLE
from mothership.store.notifications import Notifications
from mothership.store.records import Change, Conversation, NotStored
from mothership.store.rows import from_row, to_update
from mothership.store.save_limits import SaveLimits, Usage, lock_user
from mothership.store.tables import conversations, saved_entries

MOST_PENDING_SAVES = 2
"""A conversation's pending blobs may take this many times its limit: a dead broker's, and ours."""

UPDATE = conversations.update().where(conversations.c.id == sa.bindparam("this"))

Transition = Callable[[Conversation, datetime, Totals], Change | None]
"""Decides whether a save may be committed, and returns the row that names it. It adds no events."""


class Delta(Protocol):
    """How a new save differs from the current one. No path appears twice."""

    @property
    def entries(self) -> Sequence[Entry]: ...

    @property
    def removed(self) -> Sequence[bytes]: ...

    @property
    def whole(self) -> bool:
        """Whether the entries replace all of the current save."""


class UnknownContent(Conflict):
    def __init__(self) -> None:
        super().__init__("A saved file names contents that the store does not hold.")


class _Declined(Exception):
    """Rolls back a commit."""


@dataclass(frozen=True)
class Draft:
    """A save in the making. Call `reserve`, `write` for each that it returns, and `commit`."""

    _conversation: Conversation
    _limits: SaveLimits
    _blobs: Blobs
    _new: NewBlobs
    _users_turn: asyncio.Lock
    """Queues the user's saves here, where waiting does not hold one of the pool's connections."""
    _long_commits: Pace
    _notifications: Notifications
    _remember: Callable[[Conversation], None]

    async def reserve(self, offered: Sequence[Content]) -> list[Content]:
        """Return the contents that the store lacks, and count them against the limits.

        Raise `NoRoom` if they do not fit.
        """
        held = await self._blobs.find(self._conversation.id, (each.sha256 for each in offered))
        lacking = [content for content in offered if content.sha256 not in held]
        if lacking:
            *others, last = in_groups(lacking)
            for group in others:
                await self._blobs.database.transact(self._new.announce, group)
            size = sum(content.size for content in lacking)
            async with self._users_turn:
                await self._blobs.database.transact(self._announce_if_room, last, size)
        return lacking

    async def write(self, content: Content, chunks: AsyncIterable[bytes]) -> None:
        """Store a reserved content. If `chunks` raises, the save may go on without that one."""
        await self._new.write(content.sha256, chunks)

    async def commit(self, delta: Delta, transition: Transition) -> Conversation | NotStored:
        """Apply the changes and the transition in one transaction, or neither.

        The transition sees the row while it is locked, so a run that changes the row many times a
        second cannot make this start again. If its row has no `save_id`, the save is deleted.
        """
        await self._new.flush()
        rows: list[Row] = []  # Made first, since on SQLite every user waits for the transaction.
        for group in in_groups(delta.entries):
            rows += [entries.to_row(self._conversation.id, entry) for entry in group]
            await asyncio.sleep(0)
        user_id, database = self._conversation.user_id, self._blobs.database
        is_long = len(rows) + len(delta.removed) > ROWS_AT_ONCE and not database.is_postgresql
        if is_long:
            await self._long_commits.spend(user_id, 0)
        async with self._users_turn:
            began = time.monotonic()
            try:
                return await database.shielded(self._commit(delta, rows, transition))
            finally:
                if is_long:
                    self._long_commits.charge(user_id, time.monotonic() - began)

    async def _announce_if_room(
        self, connection: AsyncConnection, contents: list[Content], size: int
    ) -> None:
        await lock_user(connection, self._conversation.user_id)
        usage = await Usage.read(connection, self._conversation)
        room = self._limits.room(usage)
        self._limits.check(Totals(size=size), room)
        pending = usage.own_pending + sum(content.size for content in contents)
        if pending > MOST_PENDING_SAVES * max(self._limits.conversation_bytes, room.size):
            raise Unavailable("Earlier saves of this conversation have not ended. Try again later.")
        await self._new.announce(connection, contents)

    async def _commit(
        self, delta: Delta, rows: list[Row], transition: Transition
    ) -> Conversation | NotStored:
        try:
            result, kept = await self._blobs.database.transact(self._apply, delta, rows, transition)
        except _Declined:
            return NotStored.DECLINED
        except Unavailable:
            self._notifications.wake(self._conversation.id)  # It may have succeeded anyway.
            raise
        if result:
            self._new.note_kept(kept)
            self._remember(result)
            self._notifications.deliver(result, ())
        return result

    async def _apply(
        self, connection: AsyncConnection, delta: Delta, rows: list[Row], transition: Transition
    ) -> tuple[Conversation | NotStored, set[str]]:
        """Do the commit's work. Return the new row, and the hashes of the blobs that it kept."""
        id = self._conversation.id
        this = conversations.select().where(conversations.c.id == id, VISIBLE)
        await lock_user(connection, self._conversation.user_id)
        # This weakest of locks makes a close or a deletion wait, and lets a run's events pass.
        found = await connection.execute(this.with_for_update(read=True, key_share=True))
        row = found.mappings().first()
        if row is None:
            return NotStored.DELETED, set()
        # The changes make no sense against another base, so a stale save must stop here.
        if transition(from_row(row), datetime.now(UTC), Totals(entries=1)) is None:
            raise _Declined
        usage = await Usage.read(connection, self._conversation)
        totals, kept = await self._change_entries(connection, delta, rows, usage.own)
        self._limits.check(totals, self._limits.room(replace(usage, others_pending=0)))

        found = await connection.execute(this.with_for_update(key_share=True))
        before, now = from_row(found.mappings().one()), datetime.now(UTC)
        change = transition(before, now, totals)
        if change is None:
            raise _Declined
        after = change.row_after(before, now)
        if after.save_id is None:
            await entries.forget(connection, id)
        else:
            await entries.set_totals(connection, id, totals)
        await connection.execute(UPDATE, to_update(after))
        await self._notifications.announce(connection, id)
        return after, kept

    async def _change_entries(
        self, connection: AsyncConnection, delta: Delta, rows: list[Row], totals: Totals
    ) -> tuple[Totals, set[str]]:
        id = self._conversation.id
        replaced: set[str | None] = set()
        if delta.whole:
            everything = saved_entries.delete().where(saved_entries.c.conversation_id == id)
            replaced.update(await connection.scalars(everything.returning(saved_entries.c.sha256)))
            totals = Totals()
        elif totals.entries:
            for paths in in_groups([*delta.removed, *(entry.path for entry in delta.entries)]):
                removed = await entries.remove(connection, id, paths)
                replaced.update(entry.sha256 for entry in removed)
                totals = totals.plus(removed, sign=-1)
        kept: set[str] = set()
        for group in in_groups(delta.entries):
            kept |= await self._new_blobs_of(connection, group)
            replaced.difference_update(entry.sha256 for entry in group)
            totals = totals.plus(group)
        for some_rows in in_groups(rows):
            await entries.insert(connection, some_rows)
        await self._new.keep(connection, kept)
        await entries.discard_unused_blobs(connection, id, filter(None, replaced))
        return totals, kept

    async def _new_blobs_of(self, connection: AsyncConnection, group: list[Entry]) -> set[str]:
        """Check that each entry's content is stored, and return the hashes that this save wrote."""
        named = {(entry.sha256, entry.size) for entry in group if entry.sha256}
        hashes = {sha256 for sha256, _size in named}
        written = self._new.written
        older = [sha256 for sha256 in hashes if sha256 not in written]
        held = await self._blobs.find_in(connection, self._conversation.id, older) if older else {}
        for sha256, size in named:
            blob = held.get(sha256) or written.get(sha256)
            if blob is None or blob.size != size:
                raise UnknownContent
        return hashes - held.keys()
