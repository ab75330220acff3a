"""Wakes the tasks that watch a conversation when it changes, on this replica or on another.

A change made on this replica is delivered in memory once it is stored. A change made on another is
announced by PostgreSQL's NOTIFY, and the watcher then reads it from the database. A lost
notification only causes a delay, because every wait also ends after `POLL_SECONDS`. NOTIFY does
not work through a pooler, so there one query polls for changes several times a second.
"""

import asyncio
import contextlib
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence

import sqlalchemy as sa
import structlog
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.errors import Unavailable
from mothership.store.database import Database
from mothership.store.postgresql import FAILURES, WRITE_CHECK, Connector
from mothership.store.records import Conversation, StoredEvent
from mothership.tasks import wait_briefly

logger = structlog.get_logger()

CHANNEL = "mothership_conversations"
POLL_SECONDS = 5.0
POOLED_POLL_SECONDS = 0.2
VERSIONS = sa.text("SELECT id, version FROM conversations WHERE id = ANY(CAST(:ids AS text[]))")
MOST_HELD_CHARS = 256 * 1024  # At four bytes each, they fill one page.


class Inbox:
    """Holds the changes that one watcher has not read yet."""

    def __init__(self) -> None:
        self.latest: Conversation | None = None
        self.must_read = True
        self._events: list[StoredEvent] = []
        self._room = 0  # Most watchers want only the row. Events are kept after `take_events`.
        self._news = asyncio.Event()

    def deliver(self, conversation: Conversation, events: Sequence[StoredEvent] = ()) -> None:
        if self.latest is None or self.latest.version < conversation.version:
            self.latest = conversation
            self._news.set()
        self._room -= sum(len(event.json) for event in events)
        if self._room >= 0:  # A slow reader finds the rest in the database.
            self._events += events

    def announce(self) -> None:
        self.must_read = True
        self._news.set()

    def take_events(self, after: int, until: int) -> list[StoredEvent] | None:
        """Return all the events in that range, or None if any is missing."""
        wanted = [event for event in self._events if after < event.seq <= until]
        self._events = [event for event in self._events if event.seq > until]
        self._room = MOST_HELD_CHARS - sum(len(event.json) for event in self._events)
        is_whole = all(event.seq == seq for seq, event in enumerate(wanted, start=after + 1))
        return wanted if is_whole and len(wanted) == until - after else None

    async def wait(self) -> None:
        if not await wait_briefly(self._news, POLL_SECONDS):
            self.must_read = True


class Notifications:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._inboxes: defaultdict[str, set[Inbox]] = defaultdict(set)
        self._replica = secrets.token_hex(8)

    @contextlib.contextmanager
    def inbox(self, conversation_id: str) -> Iterator[Inbox]:
        inbox, others = Inbox(), self._inboxes[conversation_id]
        others.add(inbox)
        try:
            yield inbox
        finally:
            others.remove(inbox)
            if not others:
                del self._inboxes[conversation_id]

    def deliver(self, conversation: Conversation, events: Sequence[StoredEvent]) -> None:
        for inbox in self._inboxes.get(conversation.id, ()):
            inbox.deliver(conversation, events)

    def wake(self, conversation_id: str) -> None:
        """Make this replica's watchers read the row again."""
        for inbox in self._inboxes.get(conversation_id, ()):
            inbox.announce()

    def notice(self, conversation_id: str) -> str:
        return f"{self._replica} {conversation_id}"

    async def announce(self, connection: AsyncConnection, conversation_id: str) -> None:
        """Tell the other replicas, if and when this transaction commits."""
        if self._database.is_postgresql:
            notify = sa.func.pg_notify(CHANNEL, self.notice(conversation_id))
            await connection.execute(sa.select(notify))

    async def listen(self) -> None:
        """Listen for the other replicas' changes until cancelled. SQLite has no other replicas."""
        connector = self._database.connector
        while connector:
            try:
                if connector.is_pooled:
                    await self._poll_until_lost()
                else:
                    await self._listen_until_lost(connector)
            except (*FAILURES, Unavailable) as error:
                logger.warning("lost the database's notifications", error=repr(error))
            await asyncio.sleep(1)

    async def _listen_until_lost(self, connector: Connector) -> None:
        connection = await connector.connect()
        try:
            if not connector.is_pooled:
                await connection.add_listener(CHANNEL, lambda *notice: self._on_notice(notice[-1]))
            while not connector.is_pooled:
                await asyncio.sleep(POLL_SECONDS)
                await connection.execute(WRITE_CHECK)  # Only the primary gets notifications.
        finally:
            connection.terminate()

    async def _poll_until_lost(self) -> None:
        while True:
            await asyncio.sleep(POOLED_POLL_SECONDS)
            ids = list(self._inboxes)
            if not ids:
                continue
            rows = await self._database.execute(VERSIONS, {"ids": ids})
            versions = {row["id"]: row["version"] for row in rows}
            for conversation_id in ids:
                version = versions.get(conversation_id)
                for inbox in self._inboxes.get(conversation_id, ()):
                    if inbox.latest and (version is None or version > inbox.latest.version):
                        inbox.announce()

    def _on_notice(self, notice: str) -> None:
        replica, _, conversation_id = notice.partition(" ")
        if replica != self._replica:
            self.wake(conversation_id)
