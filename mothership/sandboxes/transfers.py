"""The broker's end of a save and of a restore, in the frames of `agent_runtime.save_protocol`.

All that the runtime sends is checked and bounded here. The caller sets the deadline for the whole,
and opens the connection for frames of `MAX_SAVE_FRAME_BYTES`.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from agent_runtime import protocol
from agent_runtime.save_protocol import (
    MAX_ENTRIES,
    MAX_LIST_BYTES,
    MAX_PAGE_BYTES,
    MAX_PAGE_ITEMS,
    MAX_PATH_BYTES,
    MAX_TARGET_BYTES,
    Changes,
    Content,
    Entries,
    Entry,
    Framer,
    Offer,
    Restore,
    Save,
    Saved,
    Unsaved,
    Want,
    pages,
)
from mothership import shares
from mothership.errors import FileExists, Unreachable
from mothership.sandboxes.connection import PATIENCE_SECONDS, RuntimeConnection, broken_protocol

# A page ends when it is full by count, or when the largest entry might not fit. A list of changes
# has entries and removed paths, each of which may be as long as a whole save.
_LEAST_FULL_PAGE_BYTES = MAX_PAGE_BYTES - MAX_PATH_BYTES - MAX_TARGET_BYTES
MAX_PAGES = 2 * (MAX_ENTRIES // MAX_PAGE_ITEMS + MAX_LIST_BYTES // _LEAST_FULL_PAGE_BYTES + 1)
FRAME_COST = 0.02
"""The least that a frame costs, so that tiny frames use up the user's share too."""
MOST_LAG_SECONDS = PATIENCE_SECONDS
SECONDS_PER_COST = 0.5
"""A runtime that has begun to send must keep up this pace, which is a MiB of contents a second.
Otherwise a trickle could hold a turn that others wait for, until the deadline."""

UNPACKING_SECONDS = 0.001
"""The time that a runtime on a busy node may take for each entry, while it reads no frame."""
FIRST_REPLIES: tuple[type[Offer | protocol.Done], ...] = (Offer, protocol.Done)

T = TypeVar("T")
Spend = Callable[[float], Awaitable[object]]
"""Charges work to the user, in the units of `mothership.shares`, and may make it wait."""


class ContentChanged(Exception):
    """The bytes that came do not have the offered hash. Discard them, and go on with the save."""


@dataclass(frozen=True)
class Delta:
    """How a new save differs from its base. No path appears twice."""

    entries: list[Entry]
    removed: list[bytes]
    whole: bool
    """The entries replace all of the base."""
    unsaved: Unsaved | None

    @property
    def changes_nothing(self) -> bool:
        return not (self.entries or self.removed or self.whole)


class IncomingSave:
    """One save. Call `offer`, `contents`, `delta` and `acknowledge`, in that order.

    To give it up at any point, close the connection. An upload is then discarded.
    """

    def __init__(self, runtime: RuntimeConnection, request: Save, spend: Spend) -> None:
        self._runtime, self._request, self._spend = runtime, request, spend
        self._offered: list[Content] = []
        self._frames: AsyncIterator[bytes] = runtime.receive_bytes(0)
        self._unread = memoryview(b"")
        self._left = 0
        self._spare_seconds = MOST_LAG_SECONDS

    async def offer(self) -> list[Content]:
        """Ask for the save, and return the contents that the runtime offers.

        At the end of an upload, raise `FileExists` if its path is taken and must be kept.
        """
        await self._runtime.send(self._request)
        room, size = self._request.room, 0
        for _ in range(MAX_PAGES):
            if not self._offered:  # Until then, empty pages say that it is scanning or waiting.
                self._spare_seconds = MOST_LAG_SECONDS
            page = await self._in_time(self._runtime.receive(*FIRST_REPLIES))
            await self._account_for(self._runtime.cost)
            if isinstance(page, protocol.Done):
                if page.existed and self._request.keep_existing:
                    raise FileExists("The workspace already has that file. It was not replaced.")
                raise broken_protocol("it sent a done out of turn")
            self._offered += page.contents
            size += sum(content.size for content in page.contents)
            if len(self._offered) > room.entries or size > room.size:
                raise broken_protocol("it offered more than a save has room for")
            if not page.more:
                if len({content.sha256 for content in self._offered}) < len(self._offered):
                    raise broken_protocol("it offered the same contents twice")
                return self._offered
        raise broken_protocol("its offer does not end")

    async def contents(
        self, wanted: Sequence[Content]
    ) -> AsyncIterator[tuple[Content, AsyncIterator[bytes]]]:
        """Yield each wanted content with its bytes. Iterate to the end, even if none is wanted.

        The bytes have exactly the offered size. If their hash differs, `ContentChanged` is raised
        in place of the last chunk, so whoever has read all of them can trust them.
        """
        if not self._offered:
            return
        for hashes, more in pages(content.sha256 for content in wanted):
            await self._runtime.send(Want(hashes=hashes, more=more))
        self._frames = self._runtime.receive_bytes(sum(content.size for content in wanted))
        for content in wanted:
            self._left = content.size
            yield content, self._verified(content)
            while self._left:  # The caller did not read it all.
                await self._next_chunk()

    async def delta(self) -> Delta:
        """Return the list of changes.

        The store must still check that it holds each entry's content, at the entry's size, and
        that the base and the changes together fit the room.
        """
        entries: list[Entry] = []
        removed: list[bytes] = []
        room, size, entry_bytes, removed_bytes = self._request.room, 0, 0, 0
        for _ in range(MAX_PAGES):
            page = await self._in_time(self._runtime.receive(Changes))
            await self._account_for(self._runtime.cost)
            entries += page.entries
            removed += page.removed
            size += sum(entry.size for entry in page.entries)
            entry_bytes += sum(entry.list_bytes for entry in page.entries)
            removed_bytes += sum(map(len, page.removed))
            # What is removed was in the base, which is never larger than the room.
            too_many = max(len(entries), len(removed)) > room.entries
            if too_many or size > room.size or max(entry_bytes, removed_bytes) > MAX_LIST_BYTES:
                raise broken_protocol("it listed more than a save has room for")
            if not page.more:
                paths = {*removed, *(entry.path for entry in entries)}
                if len(paths) < len(entries) + len(removed):
                    raise broken_protocol("it listed a path twice")
                return Delta(entries, removed, page.whole, page.unsaved)
        raise broken_protocol("its list of changes does not end")

    async def acknowledge(self, number: int) -> None:
        """Tell the runtime which save its files now match. After an upload, `Done` follows."""
        await self._runtime.send(Saved(number=number))

    async def _verified(self, content: Content) -> AsyncIterator[bytes]:
        digest = hashlib.sha256()
        while self._left:
            chunk = await self._next_chunk()
            digest.update(chunk)
            if not self._left and digest.hexdigest() != content.sha256:
                raise ContentChanged
            yield bytes(chunk)

    async def _next_chunk(self) -> memoryview:
        if not self._unread:
            self._unread = memoryview(await self._in_time(anext(self._frames)))
            await self._account_for(shares.cost_of_copying(len(self._unread)))
        chunk, self._unread = self._unread[: self._left], self._unread[self._left :]
        self._left -= len(chunk)
        return chunk

    async def _in_time(self, frame: Awaitable[T]) -> T:
        """Wait for the runtime. Only this waiting counts as its lag, and not the broker's own."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._spare_seconds):
                return await frame
        except TimeoutError:
            raise Unreachable("The sandbox sends its files too slowly.") from None
        finally:
            self._spare_seconds -= time.monotonic() - began

    async def _account_for(self, cost: float) -> None:
        """Credit a frame to the runtime's pace, and charge it to the user's share."""
        self._spare_seconds = min(self._spare_seconds + cost * SECONDS_PER_COST, MOST_LAG_SECONDS)
        await self._spend(max(cost, FRAME_COST))
        await asyncio.sleep(0)  # Frames that are waiting already would not let others run.


async def restore(
    runtime: RuntimeConnection,
    request: Restore,
    entries: Sequence[Entry],
    contents: AsyncIterable[bytes],
) -> None:
    """Send a save to a new sandbox, and return once its runtime has unpacked and verified it.

    `contents` has the bytes of `contents_of(entries)` in that order, cut anywhere.
    """
    runtime.patience_seconds += UNPACKING_SECONDS * len(entries)
    await runtime.send(request)
    for page, more in pages(entries, lambda entry: entry.list_bytes):
        await runtime.send(Entries.model_construct(entries=page, more=more))
    framer = Framer()
    async for chunk in contents:
        for frame in framer.add(chunk):
            await runtime.send(frame)
    for frame in framer.flush():
        await runtime.send(frame)
    await runtime.receive(protocol.Done)
