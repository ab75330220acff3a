"""The periodic tasks of every replica: the sweep, and the deletion of old transcripts.

The sweep finishes work that another replica left, records lost sandboxes, and deletes unused ones.
A conversation is *attended* while it has a connected client or a run.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NoReturn

from mothership import audit, metrics
from mothership.broker import transitions
from mothership.broker.provisioning import Provisioner
from mothership.broker.relay import RunRelay
from mothership.limits import Tally
from mothership.sandboxes import Sandboxes
from mothership.settings import Settings
from mothership.store import Store
from mothership.store.records import Conversation
from mothership.tasks import logging_failures, logging_outages

RETENTION_PAUSE_SECONDS = 3600


@dataclass(frozen=True)
class Sweeper:
    store: Store
    sandboxes: Sandboxes
    provisioner: Provisioner
    relay: RunRelay
    settings: Settings
    _clients: Tally = field(default_factory=Tally)
    """The number of this replica's clients, by conversation."""

    @contextlib.asynccontextmanager
    async def attending(self, conversation: Conversation) -> AsyncIterator[None]:
        """Count a client for the length of the block, so that no replica closes the sandbox."""
        if conversation.attended_at < self._recently():
            await self._mark_attended([conversation.id])
        with self._clients.holding(conversation.id):
            yield

    async def run(self) -> NoReturn:
        metrics.LAST_SWEEP.set_to_current_time()
        while True:
            with logging_failures("the sweep failed"):
                await self._sweep()
            await asyncio.sleep(self.settings.sweep_seconds)

    async def _sweep(self) -> None:
        if self._clients:
            await self._mark_attended(list(self._clients))
        # This needs only the database, so runs are taken over even if the cluster is unavailable.
        for conversation in await self.store.with_sandbox():
            await self._close_or_take_over(conversation)
        await self._compare_with_cluster()
        metrics.LAST_SWEEP.set_to_current_time()

    async def _close_or_take_over(self, conversation: Conversation) -> None:
        now = datetime.now(UTC)
        since = now - timedelta(seconds=self.settings.unattended_seconds)
        if transitions.close_if_unattended(conversation, now, since):
            await self.store.change(conversation.id, transitions.close_if_unattended, since)
        elif now - conversation.updated_at > timedelta(seconds=self.settings.sweep_seconds):
            # Its replica may have died. If that is only slow, doing its work twice is harmless.
            self.provisioner.start(conversation, user=None)
            self.relay.start(conversation)

    async def _compare_with_cluster(self) -> None:
        """Record the sandboxes that are lost, and delete those that no row names."""
        # The order of these two reads matters. A row names its sandbox before that is bound to it,
        # so a sandbox that is listed first and is in no row afterwards has really been given up.
        sandboxes = {sandbox.name: sandbox for sandbox in self.sandboxes.all_seen()}
        for conversation in await self.store.with_sandbox():
            sandbox = sandboxes.pop(conversation.sandbox or "", None)
            if sandbox is None or sandbox.expired or sandbox.phase == "Failed":
                await self.provisioner.reconcile(conversation)
        for name in sandboxes:
            await self.provisioner.destroy(name)

    async def _mark_attended(self, ids: list[str]) -> None:
        await self.store.mark_attended(ids, unless_since=self._recently())

    def _recently(self) -> datetime:
        """Return the time after which a mark is fresh enough, so most sweeps write nothing."""
        return datetime.now(UTC) - timedelta(seconds=self.settings.unattended_seconds / 10)


async def delete_old_transcripts(store: Store, days: int) -> NoReturn:
    """Every hour, delete the conversations that have not changed for that many days."""
    while True:
        with logging_outages("old transcripts were not deleted"):
            count = await store.erase.unchanged_since(datetime.now(UTC) - timedelta(days))
            if count:
                audit.record("transcripts expired", user=None, conversations=count, days=days)
        await asyncio.sleep(RETENTION_PAUSE_SECONDS)
