"""Stores conversations and everything that belongs to them, in SQLite or PostgreSQL.

No state that matters is kept in a broker's memory, so any replica can finish another's work.
"""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Concatenate, ParamSpec

import sqlalchemy as sa
from cachetools import LRUCache

from mothership.errors import MothershipError, TooManyRequests, Unavailable
from mothership.settings import BucketSettings
from mothership.store import epochs
from mothership.store.allowances import Allowances
from mothership.store.attachments import Attachments
from mothership.store.blobs import Blobs
from mothership.store.database import Database
from mothership.store.erasing import VISIBLE, Eraser
from mothership.store.evidence import EvidenceStore
from mothership.store.facts import Facts
from mothership.store.feedback import FeedbackStore
from mothership.store.listing import Listing
from mothership.store.notifications import Inbox, Notifications
from mothership.store.packing import Packer
from mothership.store.records import (
    Attachment,
    Change,
    Conversation,
    NotStored,
    StoredEvent,
)
from mothership.store.rows import from_row
from mothership.store.saves import Saves
from mothership.store.staging import Staging
from mothership.store.tables import attached_blobs, conversations, runs, saved_blobs
from mothership.store.traces import Traces
from mothership.store.transcripts import Transcripts
from mothership.store.writing import Write, Writer
from mothership.tasks import Background

CACHED_ROWS = 5000

P = ParamSpec("P")


# Building a statement takes longer than running it, so the most frequent are built once.
ONE = conversations.select().where(conversations.c.id == sa.bindparam("this"), VISIBLE)
COUNTS = sa.select(
    sa.func.count().label("total"),
    sa.func.count().filter(conversations.c.user_id == sa.bindparam("user")).label("theirs"),
).where(
    conversations.c.sandbox.is_not(None),
    conversations.c.sandbox_state != "failed",
    conversations.c.id.not_in(sa.bindparam("besides", expanding=True)),
)


class Store:
    def __init__(
        self, database: Database, mebibytes_per_user: int | None, bucket: BucketSettings | None
    ) -> None:
        self._database = database
        self._notifications = Notifications(database)
        quota_bytes = mebibytes_per_user and mebibytes_per_user << 20
        files, attached = _blobs(database, bucket)
        self._attachments = Attachments(attached)
        self._writer = Writer(database, self._notifications, self._attachments, quota_bytes)
        self._cached_rows: LRUCache[str, Conversation] = LRUCache(CACHED_ROWS)
        self.listing = Listing(database)
        self.transcripts = Transcripts(database)
        self.packer = Packer(database)
        self.evidence = EvidenceStore(self.transcripts)
        self.facts = Facts(database)
        self.feedback = FeedbackStore(database, quota_bytes)
        self.traces = Traces(database)
        self.allowances = Allowances(database)
        staging = Staging(database)
        self.saves = Saves(database, self._notifications, files, staging, self._remember)
        self.erase = Eraser(database, self._notifications, (files, attached), staging)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, url: str, mebibytes_per_user: int | None = None, bucket: BucketSettings | None = None
    ) -> AsyncIterator["Store"]:
        """Connect, and migrate the database.

        Without a quota, a user may store any amount. Without a bucket, the database holds files.
        """
        async with (
            contextlib.aclosing(Database(url)) as database,
            contextlib.aclosing(Background()) as background,
        ):
            await database.migrate()
            store = cls(database, mebibytes_per_user, bucket)
            await store.saves.forget_lost()
            background.start("notifications", store._notifications.listen)
            background.start("deletions", store.erase.finish_interrupted)
            yield store

    async def ping(self) -> None:
        await self._database.ping()

    # Conversations

    async def add(self, conversation: Conversation) -> Conversation | NotStored:
        result = await self._writer.add(conversation)
        if result:
            self._remember(result)
        return result

    async def get(self, conversation_id: str) -> Conversation | None:
        for row in await self._database.execute(ONE, {"this": conversation_id}):
            conversation = self._cached_rows[conversation_id] = from_row(row)
            return conversation
        self._cached_rows.pop(conversation_id, None)
        return None

    @contextlib.contextmanager
    def watch(self, conversation_id: str) -> Iterator["Watch"]:
        with self._notifications.inbox(conversation_id) as inbox:
            yield Watch(self, conversation_id, inbox)

    async def by_sandbox(self, sandbox: str) -> Conversation | None:
        return next(iter(await self._select(conversations.c.sandbox == sandbox)), None)

    async def with_sandbox(self, user_id: str | None = None) -> list[Conversation]:
        """Return the conversations that have a sandbox: that user's, or else everyone's."""
        whose = sa.true() if user_id is None else conversations.c.user_id == user_id
        return await self._select(conversations.c.sandbox.is_not(None) & whose)

    async def count_sandboxes(self, user_id: str, besides: list[str]) -> tuple[int, int]:
        """Count the live sandboxes of all users and of this user, except in these conversations."""
        (row,) = await self._database.execute(COUNTS, {"user": user_id, "besides": besides})
        return row["total"], row["theirs"]

    async def change(
        self,
        conversation_id: str,
        transition: Callable[Concatenate[Conversation, datetime, P], Change | None],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Conversation | NotStored:
        """Call a transition with the row, the time and the arguments, and store its change.

        The new row and its events are stored in one transaction, and only if the row still has the
        version that the transition saw. Otherwise the transition is called again with the new row.
        """
        # Starting from the cached row saves a read. It may be stale, which the version check
        # catches for a write. A refusal is not checked that way, so it needs the current row.
        cached = self._cached_rows.get(conversation_id)
        while True:
            before = cached or await self.get(conversation_id)
            if before is None:
                return NotStored.DELETED
            now = datetime.now(UTC)
            try:
                change = transition(before, now, *args, **kwargs)
            except MothershipError:
                if not cached:
                    raise
                change = None
            if change:
                result = await self._write(before, change, now)
                if result is not None:
                    return result
            elif not cached:
                return NotStored.DECLINED
            cached = None

    async def _write(
        self, before: Conversation, change: Change, now: datetime
    ) -> Conversation | NotStored | None:
        """Store a change. Return None if the row no longer has the version of `before`."""
        after = change.row_after(before, now)
        try:
            result = await self._writer.write(Write(before, after, change))
        except TooManyRequests:
            if change.if_full is None:
                raise
            return await self._write(before, change.if_full(), now)
        if result:
            self._remember(result)
        return result

    def _remember(self, conversation: Conversation) -> None:
        self._cached_rows[conversation.id] = conversation

    async def _select(self, condition: sa.ColumnElement[bool]) -> list[Conversation]:
        rows = await self._database.execute(conversations.select().where(condition))
        return [from_row(row) for row in rows]

    # Transcripts

    async def events(self, conversation_id: str, after: int, until: int) -> list[StoredEvent]:
        """Return the first events in that range: as many as fit a page, or else just one."""
        return await self.transcripts.page(conversation_id, after, until)

    async def attachments(self, conversation_id: str, only: str | None = None) -> list[Attachment]:
        return await self._attachments.read(conversation_id, only)

    async def attachment_ids(self, conversation_id: str) -> set[str]:
        return await self._attachments.ids(conversation_id)

    async def has_run(self, conversation_id: str, run_id: str) -> bool:
        return await self._has_run_where(conversation_id, runs.c.id == run_id)

    async def may_be_restored(self, conversation_id: str, run: int) -> bool:
        """Say whether the database may have been restored since that run was stored."""
        in_this_epoch = runs.c.epoch == epochs.current(self._database)
        return not await self._has_run_where(conversation_id, runs.c.number == run, in_this_epoch)

    async def _has_run_where(self, conversation_id: str, *tests: sa.ColumnElement[bool]) -> bool:
        query = sa.select(runs.c.number).where(runs.c.conversation_id == conversation_id, *tests)
        return bool(await self._database.execute(query))


def _blobs(database: Database, settings: BucketSettings | None) -> tuple[Blobs, Blobs]:
    """Return the blobs of saved files, and those of attachments."""
    if settings is None or settings.bucket_url is None:
        return Blobs(database, saved_blobs, None), Blobs(database, attached_blobs, None)
    from mothership.store import bucket  # Its library is large, and most brokers never need it.

    client = bucket.connect(settings.bucket_url, settings)
    return (
        Blobs(database, saved_blobs, bucket.BucketBackend(client, "files")),
        Blobs(database, attached_blobs, bucket.BucketBackend(client, "attachments")),
    )


@dataclass(frozen=True)
class Watch:
    """Watches one conversation. It reads from the database only what is not already in memory."""

    _store: Store
    _id: str
    _inbox: Inbox

    async def current(self) -> Conversation | None:
        """Return the latest known row, or None if the conversation was deleted."""
        if self._inbox.must_read:
            # Cleared before the read, so that a notification during the read is not lost.
            self._inbox.must_read, read = False, None
            try:
                read = await self._store.get(self._id)
            finally:
                self._inbox.must_read |= read is None
            if read is None:
                return None
            self._inbox.deliver(read)  # Two tasks may share the watch, so this wakes the other.
        return self._inbox.latest

    async def changed(self) -> None:
        """Wait for a change since the watch began or this last returned."""
        await self._inbox.wait()

    async def wait_while(self, condition: Callable[[Conversation], bool]) -> None:
        """Wait until the condition is false or the conversation is deleted, through any outage."""
        while True:
            with contextlib.suppress(Unavailable):
                conversation = await self.current()
                if conversation is None or not condition(conversation):
                    return
            await self.changed()

    async def page(self, after: int, until: int) -> list[StoredEvent]:
        """Return the first events in that range, from memory if this replica just stored them."""
        delivered = self._inbox.take_events(after, until)
        if delivered is not None:
            return delivered
        return await self._store.events(self._id, after, until) if after < until else []
