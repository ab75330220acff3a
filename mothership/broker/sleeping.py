"""Puts idle conversations to sleep, and keeps awake those with a transfer in progress.

To *sleep*, a conversation's files are saved one last time, and its sandbox is closed if nothing has
happened meanwhile. The next message or upload starts another, into which `restoring` puts them.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from cachetools import TTLCache

from mothership import audit, metrics
from mothership.broker import file_transitions
from mothership.broker.copying import COPY_SECONDS
from mothership.broker.provisioning import Provisioner
from mothership.broker.saving import Saver
from mothership.store import Store
from mothership.store.records import Conversation, new_id
from mothership.tasks import Background, logging_outages

RENEW_SECONDS = file_transitions.TRANSFER_LEASE.total_seconds() / 3
SHORT_DOWNLOAD_SECONDS = 0.25
"""Most downloads end sooner than this, and so never write a lease."""
MAKE_ROOM_SECONDS = 30
SLOW_SECONDS = 10
LAST_SAVE_SECONDS = 20

Cause = Literal["idle", "limit", "asked", "shutdown"]


@dataclass(frozen=True)
class Sleeper:
    store: Store
    provisioner: Provisioner
    saver: Saver
    background: Background
    _slow: TTLCache[str | None, None] = field(
        default_factory=lambda: TTLCache(math.inf, COPY_SECONDS)
    )
    """The sandboxes that have lately taken too long to make room."""

    def start(self, conversation: Conversation) -> None:
        """Put an idle conversation to sleep in the background."""

        async def work() -> None:
            await self.sleep(conversation, "idle")

        self.background.start(("sleep", conversation.sandbox), work)

    async def sleep(self, seen: Conversation, cause: Cause) -> bool:
        """Save the files and close the sandbox. Return whether that was done.

        It is not if the conversation has been used since `seen`, or some file cannot be saved.
        """
        if not file_transitions.is_idle(seen, datetime.now(UTC)):
            return False
        if seen.ready_sandbox:
            sandbox = await self.provisioner.reconcile(seen)
            if sandbox is None or not await self.saver.save(seen, sandbox, thorough=True):
                return False
        asleep = await self.store.change(seen.id, file_transitions.fall_asleep, seen)
        if not asleep:
            return False
        metrics.SLEEPS.labels(seen.agent, cause).inc()
        about = {"cause": cause, "has_files": asleep.save_id is not None, **seen.log_fields}
        audit.record("conversation put to sleep", user=seen.user_id, **about)
        # Deleting a pod takes a while, and a message may be waiting for this one's place.
        self.background.start(("release", seen.sandbox), partial(self.provisioner.release, seen))
        return True

    async def make_room(self, user_id: str, besides: list[str]) -> bool:
        """Put the user's longest idle sandbox to sleep. Return whether one could be.

        One that is slow to save is passed over, and is tried last for a while.
        """
        now, rows = datetime.now(UTC), await self.store.with_sandbox(user_id)
        others = (row for row in rows if row.live_sandbox and row.id not in besides)
        idle = [row for row in others if file_transitions.may_sleep(row, now)]
        idle.sort(key=lambda row: (row.sandbox in self._slow, row.attended_at))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(MAKE_ROOM_SECONDS):
                for row in idle:
                    try:
                        async with asyncio.timeout(None if row is idle[-1] else SLOW_SECONDS):
                            if await self.sleep(row, "limit"):
                                return True
                    except TimeoutError:
                        self._slow[row.sandbox] = None
        return False

    async def save_all(self) -> None:
        """Save every sandbox, since all are about to end. Those that are idle go to sleep."""

        async def save(row: Conversation) -> None:
            with logging_outages("files were not saved", **row.log_fields):
                if not await self.sleep(row, "shutdown") and (
                    sandbox := self.provisioner.cached(row)
                ):
                    await self.saver.save(row, sandbox, thorough=True)

        with contextlib.suppress(TimeoutError), logging_outages("files were not saved"):
            async with asyncio.timeout(LAST_SAVE_SECONDS):
                await asyncio.gather(*map(save, await self.store.with_sandbox()))

    @contextlib.asynccontextmanager
    async def uploading(self, conversation_id: str, transfer: str) -> AsyncIterator[None]:
        """Renew the lease that `begin_upload` took for the length of the block, and then end it."""
        try:
            async with self._renewing(conversation_id, transfer, RENEW_SECONDS):
                yield
        finally:
            keep_for = self.saver.settings.keep_files_for
            with logging_outages("a lease was left to run out", conversation=conversation_id):
                await self.store.change(
                    conversation_id, file_transitions.end_upload, transfer, keep_for
                )

    @contextlib.asynccontextmanager
    async def downloading(self, conversation_id: str) -> AsyncIterator[None]:
        """Keep the sandbox awake for the length of the block. This does not count as use."""
        transfer, has_lease = new_id(), None
        try:
            async with self._renewing(
                conversation_id, transfer, SHORT_DOWNLOAD_SECONDS
            ) as has_lease:
                yield
        finally:
            if has_lease and has_lease.is_set():
                with logging_outages("a lease was left to run out", conversation=conversation_id):
                    await self.store.change(
                        conversation_id, file_transitions.end_download, transfer
                    )

    @contextlib.asynccontextmanager
    async def _renewing(
        self, conversation_id: str, transfer: str, first_after: float
    ) -> AsyncIterator[asyncio.Event]:
        """Write the lease now and then. The event is set once that has been tried."""
        has_written = asyncio.Event()

        async def renew() -> None:
            await asyncio.sleep(first_after)
            has_written.set()
            while True:
                with logging_outages("a lease was not renewed", conversation=conversation_id):
                    await self.store.change(
                        conversation_id, file_transitions.renew_transfer, transfer
                    )
                await asyncio.sleep(RENEW_SECONDS)

        task = asyncio.create_task(renew())
        try:
            yield has_written
        finally:
            task.cancel()
            await asyncio.wait([task])
