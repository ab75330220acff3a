"""Works out how much a conversation may save, from the limits and from what its user has saved."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import MAX_ENTRIES, MAX_LIST_BYTES, Room
from mothership import metrics
from mothership.errors import NoRoom
from mothership.settings import Settings
from mothership.store.blobs import is_pending
from mothership.store.entries import Totals
from mothership.store.quota import ROW_BYTES
from mothership.store.records import Conversation
from mothership.store.tables import conversations, saved_blobs, saved_totals

USER_LOCK = 0x73617665


def _usage_query() -> sa.Executable:
    """Build the query that sums a user's saves and pending blobs, apart for one conversation."""
    is_theirs = conversations.c.user_id == sa.bindparam("user")
    is_own = (conversations.c.id == sa.bindparam("this")).label("is_own")
    sums = [sa.func.sum(saved_totals.c[name]) for name in Totals._fields]
    saved = sa.select(sa.false(), is_own, *sums).join_from(saved_totals, conversations)
    # A subquery, so that the database starts from the few pending blobs and not from the user.
    owner = sa.select(conversations.c.user_id).where(
        conversations.c.id == saved_blobs.c.conversation_id
    )
    is_own_blob = (saved_blobs.c.conversation_id == sa.bindparam("this")).label("is_own")
    zero = sa.literal_column("0", sa.Integer)
    pending = sa.select(sa.true(), is_own_blob, sa.func.sum(saved_blobs.c.size), zero, zero).where(
        is_pending(saved_blobs), owner.scalar_subquery() == sa.bindparam("user")
    )
    return saved.where(is_theirs).group_by("is_own").union_all(pending.group_by("is_own"))


USAGE = _usage_query()


@dataclass(frozen=True)
class Usage:
    """What a user has saved or is saving, in one conversation and in their others."""

    own: Totals
    own_pending: int
    others: int
    """Their files' sizes, and the room that their entries take, so that empty files count too."""
    others_pending: int

    @classmethod
    async def read(cls, connection: AsyncConnection, conversation: Conversation) -> "Usage":
        rows = await connection.execute(
            USAGE, {"user": conversation.user_id, "this": conversation.id}
        )
        found = {(pending, is_own): Totals(*map(int, sums)) for pending, is_own, *sums in rows}
        others = found.get((False, False), Totals())
        return cls(
            own=found.get((False, True), Totals()),
            own_pending=found.get((True, True), Totals()).size,
            others=others.size + others.list_bytes + others.entries * ROW_BYTES,
            others_pending=found.get((True, False), Totals()).size,
        )


@dataclass(frozen=True)
class SaveLimits:
    conversation_bytes: int
    user_bytes: int
    entries: int

    @classmethod
    def of(cls, settings: Settings) -> "SaveLimits":
        return cls(
            settings.saved_mebibytes_per_conversation << 20,
            settings.saved_mebibytes_per_user << 20,
            min(settings.saved_files_per_conversation, MAX_ENTRIES),
        )

    def room(self, usage: Usage) -> Room:
        """Return what the conversation's next save may hold. What it holds already always fits."""
        left = self.user_bytes - usage.others - usage.others_pending
        return Room(
            size=max(usage.own.size, min(self.conversation_bytes, left)),
            entries=max(usage.own.entries, self.entries if left > 0 else 0),
        )

    def check(self, totals: Totals, room: Room) -> None:
        """Raise `NoRoom` unless a save of that much fits."""
        if totals.size > room.size:
            raise self.refusal(room, too_many_files=False)
        if totals.entries > room.entries or totals.list_bytes > MAX_LIST_BYTES:
            raise self.refusal(room, too_many_files=True)

    def refusal(self, room: Room, *, too_many_files: bool) -> NoRoom:
        """Return the error for more files or more bytes than that room, which names the limit."""
        if too_many_files and room.entries >= self.entries:
            limit, code = "saved_files_per_conversation", "too_many_files"
            message = (
                f"A conversation can keep {self.entries:,} files and folders, whose paths may take"
                f" {MAX_LIST_BYTES >> 20} MiB. Delete some that you no longer need."
            )
        elif not too_many_files and room.size >= self.conversation_bytes:
            limit, code = "saved_mebibytes_per_conversation", "conversation_full"
            message = (
                f"A conversation can keep {self.conversation_bytes >> 20:,} MiB of files."
                " Delete some that you no longer need."
            )
        else:
            limit, code = "saved_mebibytes_per_user", "user_full"
            message = (
                f"Your conversations can keep {self.user_bytes >> 20:,} MiB of files in all."
                " Delete files, or close conversations whose files you no longer need."
            )
        metrics.REFUSALS.labels(limit).inc()
        return NoRoom(message, code=code)


async def lock_user(connection: AsyncConnection, user_id: str) -> None:
    """Make other replicas wait with this user's saves until the transaction ends."""
    if connection.dialect.name == "postgresql":
        lock = sa.func.pg_advisory_xact_lock(USER_LOCK, sa.func.hashtext(user_id))
        await connection.execute(sa.select(lock))
