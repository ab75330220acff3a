"""Keeps each conversation's save: the list of its files, and their contents.

`drafts.py` makes a save. A write that clears the row's `save_id` deletes it, in `writing.py`.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from weakref import WeakValueDictionary

import sqlalchemy as sa

from agent_runtime import protocol
from agent_runtime.save_protocol import WORKSPACE, Content, Entry, Room
from mothership.store import entries
from mothership.store.blobs import ROWS_AT_ONCE, Blobs
from mothership.store.database import Database
from mothership.store.drafts import Draft
from mothership.store.entries import select_current
from mothership.store.notifications import Notifications
from mothership.store.records import Conversation
from mothership.store.save_limits import SaveLimits, Usage
from mothership.store.staging import Staging
from mothership.store.tables import conversations, saved_entries, saved_totals


@dataclass(frozen=True)
class Saves:
    database: Database
    notifications: Notifications
    blobs: Blobs
    staging: Staging
    remember: Callable[[Conversation], None]
    """Is given each row that a commit stores."""
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def room(self, conversation: Conversation, limits: SaveLimits) -> Room:
        """Return what the conversation's next save may hold in all."""
        return limits.room(await self.database.query(Usage.read, conversation))

    @contextlib.asynccontextmanager
    async def draft(
        self, conversation: Conversation, limits: SaveLimits, seconds: float
    ) -> AsyncIterator[Draft]:
        """Start a save that may take that long. What the block does not commit is deleted."""
        turn = self._turns.setdefault(conversation.user_id, asyncio.Lock())
        async with self.blobs.writing(conversation.id, seconds) as new:
            yield Draft(
                conversation,
                limits,
                self.blobs,
                new,
                turn,
                self.staging,
                self.notifications,
                self.remember,
            )

    async def entries(self, conversation_id: str) -> list[Entry]:
        """Return all of a save's entries.

        They are read in pages, so they are whole only if the row still has the same `save_id`.
        """
        found: list[Entry] = []
        first = select_current(conversation_id).order_by(saved_entries.c.key).limit(ROWS_AT_ONCE)
        page = await self._read(first)
        while len(page) == ROWS_AT_ONCE:
            found += page
            page = await self._read(first.where(saved_entries.c.key > entries.key(page[-1].path)))
        return found + page

    def contents(self, conversation_id: str, contents: Iterable[Content]) -> AsyncIterator[bytes]:
        """Yield the bytes of these distinct contents in order, or raise `ContentMissing`."""
        return self.blobs.read(conversation_id, (content.sha256 for content in contents))

    async def entry(self, conversation_id: str, path: bytes) -> Entry | None:
        query = select_current(conversation_id).where(saved_entries.c.key == entries.key(path))
        return next(iter(await self._read(query)), None)

    async def listing(self, conversation_id: str, after: str = "") -> protocol.Listing:
        """Return one page of the workspace's regular files, as its runtime would."""
        row = saved_entries.c
        # The bytes of UTF-8 sort as its characters do.
        start = WORKSPACE + b"/" + after.encode(errors="surrogatepass")
        later = row.key >= start[: entries.MAX_KEY_BYTES], row.path > start
        query = select_current(conversation_id).where(row.listed, *later).order_by(row.path)
        found = await self._read(query.limit(protocol.FILES_PER_PAGE + 1))
        files = filter(None, (entry.listed() for entry in found[: protocol.FILES_PER_PAGE]))
        return protocol.Listing(files=list(files), more=len(found) > protocol.FILES_PER_PAGE)

    async def expired(self, now: datetime, closed_detail: str, limit: int) -> list[str]:
        """Return the ids of some conversations whose save should be deleted.

        Their time has passed, or they have that detail: a broker of the first release closed them.
        """
        row = conversations.c
        is_due = (row.files_kept_until < now) | (row.sandbox_detail == closed_detail)
        query = sa.select(row.id).where(row.files_kept_until.is_not(None), is_due)
        query = query.order_by(row.files_kept_until).limit(limit)
        return [row["id"] for row in await self.database.execute(query)]

    async def forget_lost(self) -> None:
        """Clear the rows that name a save which a restored backup does not hold."""
        is_held = sa.exists().where(saved_totals.c.conversation_id == conversations.c.id)
        await self.database.execute(
            conversations.update()
            .where(conversations.c.files_kept_until.is_not(None), ~is_held)
            .values(save_id=None, files_kept_until=None, files=None, sandbox_detail="")
            .values(version=conversations.c.version + 1)
        )

    async def _read(self, query: sa.Executable) -> list[Entry]:
        return [Entry(**row) for row in await self.database.execute(query)]
