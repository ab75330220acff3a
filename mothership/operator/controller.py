"""Decides when to reconcile a sandbox: on a watch event, in the sweep, or after an audit."""

from datetime import UTC, datetime

import structlog

from mothership.operator import eviction, findings, status
from mothership.operator.pools import Pools
from mothership.operator.reconciler import Reconciler
from mothership.operator.work_queue import WorkQueue
from mothership.sandboxes.kube_api import Json, ignoring
from mothership.sandboxes.objects import (
    POD,
    PROFILE,
    SANDBOX,
    SANDBOX_LABEL,
    SessionSandbox,
    parse_sandbox,
)
from mothership.sandboxes.watching import WatchCache

log = structlog.get_logger()


def is_settled(sandbox: SessionSandbox, pod: Json | None) -> bool:
    """Say whether a reconcile would change nothing. Skipping it saves two API reads."""
    if sandbox.metadata.deletion_timestamp or sandbox.status.phase == "Pending":
        return False
    if sandbox.status.phase == "Failed":
        return pod is None or status.has_ended(pod)
    return status.assess(sandbox, pod) == findings.READY


def is_due(sandbox: SessionSandbox, now: datetime) -> bool:
    """Say whether a pending sandbox needs a retry or a time-out, which no event announces."""
    waits_for_pod = sandbox.status.phase == "Pending" and not status.had_pod(sandbox)
    return waits_for_pod or status.is_late(sandbox, now)


def is_expired(sandbox: SessionSandbox, now: datetime) -> bool:
    return sandbox.expires_at <= now and not sandbox.metadata.deletion_timestamp


class Controller:
    def __init__(self, reconciler: Reconciler) -> None:
        self._api = reconciler.api
        self._settings = reconciler.settings
        self.queue = WorkQueue(reconciler.reconcile)
        self.sandboxes = WatchCache(self._api, SANDBOX, "", parse_sandbox)
        self.pods = WatchCache(self._api, POD, SANDBOX_LABEL, _without_spec)
        self.profiles: WatchCache[Json] = WatchCache(self._api, PROFILE, "", dict)
        self._pools = Pools(reconciler.api, reconciler.settings)

    def see_sandbox(self, manifest: Json, deleted: bool) -> None:
        name = manifest["metadata"]["name"]
        self.sandboxes.record(manifest, deleted)
        if deleted:
            self.queue.add(name)
        else:
            self._queue_unless_settled(name)

    def see_pod(self, manifest: Json, deleted: bool) -> None:
        self.pods.record(manifest, deleted)
        self._queue_unless_settled(manifest["metadata"]["name"])

    async def sweep(self) -> None:
        """Delete expired sandboxes, and queue those that need work without an event."""
        now = datetime.now(UTC)
        for sandbox in list(self.sandboxes.objects.values()):
            if is_expired(sandbox, now):
                await self._expire(sandbox)
            elif is_due(sandbox, now) or self._lacks_marks(sandbox):
                self.queue.add(sandbox.name)

    async def audit(self) -> None:
        """Catch up on whatever the watches have missed."""
        for name in await self.sandboxes.audit() | await self.pods.audit():
            self.queue.add(name)
        for name in await self.profiles.audit():
            manifest = await self._api.get(PROFILE, name)
            if manifest:
                self.profiles.record(manifest)

    async def tend_pools(self) -> None:
        sandboxes = self.sandboxes.objects.values()
        await self._pools.tend(self.profiles.objects, sandboxes, datetime.now(UTC))

    def stale_watches(self) -> list[str]:
        return [cache.kind.plural for cache in (self.sandboxes, self.pods) if cache.stale]

    def _queue_unless_settled(self, name: str) -> None:
        sandbox = self.sandboxes.objects.get(name)
        if sandbox and not is_settled(sandbox, self.pods.objects.get(name)):
            self.queue.add(name)

    def _lacks_marks(self, sandbox: SessionSandbox) -> bool:
        """Say whether the pod's eviction annotations are out of date.

        A claim makes them so. The sweep checks this rather than the claim's event, so that the
        extra API calls do not compete with the user's first message.
        """
        return eviction.lacks_marks(sandbox, self.pods.objects.get(sandbox.name), self._settings)

    async def _expire(self, sandbox: SessionSandbox) -> None:
        """Delete an expired sandbox.

        A broker may have extended it since the watch last showed it. The version check then fails
        with a conflict, and the sandbox is kept.
        """
        with ignoring("Conflict"):
            await self._api.delete(SANDBOX, sandbox.name, sandbox.metadata.resource_version)
            log.info("sandbox expired", sandbox=sandbox.name)


def _without_spec(pod: Json) -> Json:
    """Keep only the parts of a pod that are needed, since there can be thousands of pods."""
    metadata = {key: value for key, value in pod["metadata"].items() if key != "managedFields"}
    return {"metadata": metadata, "status": pod.get("status", {})}
