"""The periodic tasks of every replica: the sweep, and the deletion of old files and transcripts.

The sweep finishes work that another replica left, puts idle conversations to sleep, records lost
sandboxes, and deletes unused ones.
"""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NoReturn

from mothership import audit, metrics
from mothership.broker import details, file_transitions
from mothership.broker.provisioning import Provisioner
from mothership.broker.relay import RunRelay
from mothership.broker.saving import Saver
from mothership.broker.sleeping import Sleeper
from mothership.sandboxes import Sandboxes
from mothership.settings import Settings
from mothership.store import Store
from mothership.store.records import Conversation
from mothership.tasks import Background, logging_failures, logging_outages

RETENTION_PAUSE_SECONDS = 3600
SWEEPS_PER_EXPIRY = 6
EXPIRED_AT_ONCE = 1000
SILENT_RESTORE_SECONDS = 10
LAST_SWEEPS = 3
"""A sandbox is saved in each of this many sweeps before it expires."""


@dataclass(frozen=True)
class Sweeper:
    store: Store
    sandboxes: Sandboxes
    provisioner: Provisioner
    relay: RunRelay
    saver: Saver
    sleeper: Sleeper
    background: Background
    settings: Settings

    async def run(self) -> NoReturn:
        metrics.LAST_SWEEP.set_to_current_time()
        while True:
            with logging_failures("the sweep failed"):
                await self._sweep()
            await asyncio.sleep(self.settings.sweep_seconds)

    async def _sweep(self) -> None:
        # This needs only the database, so runs are taken over even if the cluster is unavailable.
        for conversation in await self.store.with_sandbox():
            self._take_over(conversation)
            self._save_or_sleep(conversation)
        self.background.start("discarded files", self.store.erase.discarded_blobs)
        await self._compare_with_cluster()
        metrics.LAST_SWEEP.set_to_current_time()

    def _take_over(self, conversation: Conversation) -> None:
        """Go on with a start or a run that has made no progress, since its replica may have died.

        If that replica is only slow, doing its work twice is harmless.
        """
        quiet_seconds = (datetime.now(UTC) - conversation.updated_at).total_seconds()
        if quiet_seconds > self.settings.sweep_seconds:
            self.relay.start(conversation)
            # Taking over would begin a restore again, so one is given time to report its progress.
            if conversation.save_id is None or quiet_seconds > SILENT_RESTORE_SECONDS:
                self.provisioner.start(conversation, user=None)

    def _save_or_sleep(self, conversation: Conversation) -> None:
        now, sweep_seconds = datetime.now(UTC), self.settings.sweep_seconds
        unused_seconds = (now - conversation.attended_at).total_seconds()
        sandbox = self.provisioner.cached(conversation)
        if sandbox and (sandbox.expires_at - now).total_seconds() < LAST_SWEEPS * sweep_seconds:
            self.saver.start(conversation, sandbox, thorough=True)

        if self.saver.is_resting(conversation):
            return
        is_unattended = unused_seconds > self.settings.unattended_seconds
        is_behind = file_transitions.is_save_due(conversation) or conversation.files.unsaved
        if is_unattended and file_transitions.may_sleep(conversation, now):
            self.sleeper.start(conversation)
        elif sandbox and is_behind and unused_seconds > sweep_seconds:
            self.saver.start(conversation, sandbox)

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


async def delete_expired_files(store: Store, settings: Settings) -> NoReturn:
    """Now and then, remove the saves whose time is up."""
    while True:
        with logging_failures("expired files were not deleted"):
            for id in await store.saves.expired(datetime.now(UTC), details.CLOSED, EXPIRED_AT_ONCE):
                if emptied := await store.change(id, file_transitions.expire_files):
                    metrics.SAVES_EXPIRED.inc()
                    audit.record("files expired", user=emptied.user_id, conversation=id)
        await asyncio.sleep(SWEEPS_PER_EXPIRY * settings.sweep_seconds)


async def delete_old_transcripts(store: Store, days: int) -> NoReturn:
    """Every hour, delete the conversations that have not changed for that many days."""
    while True:
        with logging_outages("old transcripts were not deleted"):
            count = await store.erase.unchanged_since(datetime.now(UTC) - timedelta(days))
            if count:
                audit.record("transcripts expired", user=None, conversations=count, days=days)
        await asyncio.sleep(RETENTION_PAUSE_SECONDS)
