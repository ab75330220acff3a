"""Makes one save: reserves room for its new contents, stores them, and commits its changes."""

import asyncio
from collections.abc import AsyncIterable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Content, Entry
from mothership.errors import Conflict, Unavailable
from mothership.store import entries
from mothership.store.blobs import ROWS_AT_ONCE, Blobs, NewBlobs, in_groups
from mothership.store.entries import Totals
from mothership.store.erasing import VISIBLE
from mothership.store.notifications import Notifications
from mothership.store.records import Change, Conversation, NotStored
from mothership.store.rows import from_row, to_update
from mothership.store.save_limits import SaveLimits, Usage, lock_user
from mothership.store.staging import ClaimLost, Stage, Staging
from mothership.store.tables import conversations, saved_entries

MOST_PENDING_SAVES = 2
"""A conversation's pending blobs may take this many times its limit: a dead broker's, and ours."""

ROW = conversations.select().where(conversations.c.id == sa.bindparam("this"), VISIBLE)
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

    def __init__(self, result: NotStored = NotStored.DECLINED) -> None:
        self.result = result


class _Staged(NamedTuple):
    """A long change that is ready to be made current."""

    stage: Stage
    totals: Totals
    kept: set[str]


@dataclass(frozen=True)
class Draft:
    """A save in the making. Call `reserve`, `write` for each that it returns, and `commit`."""

    _conversation: Conversation
    _limits: SaveLimits
    _blobs: Blobs
    _new: NewBlobs
    _users_turn: asyncio.Lock
    """Queues the user's saves here, where waiting does not hold one of the pool's connections."""
    _staging: Staging
    _notifications: Notifications
    _remember: Callable[[Conversation], None]

    async def reserve(self, offered: Sequence[Content]) -> list[Content]:
        """Return the contents that the store lacks, and count them against the limits.

        Raise `NoRoom` if they do not fit.
        """
        if offered:  # A blob that only a replaced entry refers to must not count as held.
            await self._staging.tidy(self._conversation.id)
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
        """Apply the changes and the transition at once, or neither.

        The transition sees the row while it is locked, so a run that changes the row many times a
        second cannot make this start again. If its row has no `save_id`, the save is deleted.
        """
        await self._new.flush()
        database = self._blobs.database
        async with self._users_turn, self._staging.tidied(self._conversation.id) as count:
            changes = len(delta.entries) + (count if delta.whole else len(delta.removed))
            is_long = changes > ROWS_AT_ONCE and not database.is_postgresql
            try:
                staged = await self._stage(delta, transition) if is_long else None
                return await database.shielded(self._commit(delta, transition, staged))
            except _Declined as declined:
                return declined.result
            except ClaimLost:
                return NotStored.DECLINED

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
        self, delta: Delta, transition: Transition, staged: _Staged | None
    ) -> Conversation:
        try:
            after, kept = await self._blobs.database.transact(
                self._apply, delta, transition, staged
            )
        except Unavailable:
            self._notifications.wake(self._conversation.id)  # It may have succeeded anyway.
            raise
        self._new.note_kept(kept)
        self._remember(after)
        self._notifications.deliver(after, ())
        return after

    async def _apply(
        self,
        connection: AsyncConnection,
        delta: Delta,
        transition: Transition,
        staged: _Staged | None,
    ) -> tuple[Conversation, set[str]]:
        """Do the commit's work. Return the new row, and the hashes of the blobs that it kept."""
        id = self._conversation.id
        await lock_user(connection, self._conversation.user_id)
        await self._check_row(connection, transition)
        usage = await Usage.read(connection, self._conversation)
        if staged:
            stage, totals, kept = staged
            await stage.publish(connection)
        else:
            totals, kept = await self._change_entries(connection, delta, usage.own)
        self._limits.check(totals, self._limits.room(replace(usage, others_pending=0)))

        found = await connection.execute(ROW.with_for_update(key_share=True), {"this": id})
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

    async def _check_row(self, connection: AsyncConnection, transition: Transition) -> None:
        """Stop a stale save, whose changes make no sense against another base."""
        # This weakest of locks makes a close or a deletion wait, and lets a run's events pass.
        query = ROW.with_for_update(read=True, key_share=True)
        row = (await connection.execute(query, {"this": self._conversation.id})).mappings().first()
        if row is None:
            raise _Declined(NotStored.DELETED)
        if transition(from_row(row), datetime.now(UTC), Totals(entries=1)) is None:
            raise _Declined

    async def _stage(self, delta: Delta, transition: Transition) -> _Staged:
        """Make a long change in steps, between which other users are served."""

        async def add(connection: AsyncConnection, group: list[Entry]) -> set[str]:
            await self._check_row(connection, transition)
            return await self._add_entries(connection, group, stage.generation + 1)

        await self._blobs.database.query(self._check_row, transition)
        stage = await self._staging.claim(self._conversation.id)
        totals = stage.totals
        if delta.whole:
            await stage.mark_all_removed()
            totals = Totals()
        elif totals.entries:
            for paths in in_groups(_replaced_paths(delta)):
                totals = totals.plus(await stage.step(stage.mark_removed, paths), sign=-1)
        kept: set[str] = set()
        for group in in_groups(delta.entries):
            kept |= await stage.step(add, group)
            totals = totals.plus(group)
        return _Staged(stage, totals, kept)

    async def _change_entries(
        self, connection: AsyncConnection, delta: Delta, totals: Totals
    ) -> tuple[Totals, set[str]]:
        """Make the whole change in this transaction."""
        id = self._conversation.id
        replaced: set[str | None] = set()
        if delta.whole:
            everything = saved_entries.delete().where(saved_entries.c.conversation_id == id)
            replaced.update(await connection.scalars(everything.returning(saved_entries.c.sha256)))
            totals = Totals()
        elif totals.entries:
            for paths in in_groups(_replaced_paths(delta)):
                removed = await entries.remove(connection, id, paths)
                replaced.update(entry.sha256 for entry in removed)
                totals = totals.plus(removed, sign=-1)
        kept: set[str] = set()
        for group in in_groups(delta.entries):
            kept |= await self._add_entries(connection, group)
            replaced.difference_update(entry.sha256 for entry in group)
            totals = totals.plus(group)
        await entries.discard_unused_blobs(connection, id, filter(None, replaced))
        return totals, kept

    async def _add_entries(
        self, connection: AsyncConnection, group: list[Entry], generation: int = 0
    ) -> set[str]:
        """Insert entries and keep their new blobs. Return the hashes of those."""
        new = await self._new_blobs_of(connection, group)
        await entries.insert(connection, self._conversation.id, group, generation)
        await self._new.keep(connection, new)
        return new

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


def _replaced_paths(delta: Delta) -> list[bytes]:
    return [*delta.removed, *(entry.path for entry in delta.entries)]
