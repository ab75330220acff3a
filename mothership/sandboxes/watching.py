"""A local copy of one kind of Kubernetes object, kept up to date by a watch.

A watch always lags, and it can also stop without an error, for example behind a proxy that keeps
the connection open. A healthy watch is just as silent while nothing changes, so silence alone
proves nothing. The cache is therefore audited: its versions are compared with the API's.

In the operator, kopf runs the watch and calls `record`, and a stale cache fails the liveness probe.
A broker holds users' sockets and must not restart for this. It runs `follow`, which replaces a
stale watch in place.
"""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Generic, NoReturn, TypeVar

import structlog
from pydantic import ValidationError

from mothership.errors import SandboxFailed, Unavailable, describe
from mothership.sandboxes.kube_api import Json, Kind, KubeApi
from mothership.tasks import first_of, logging_failures

RETRY_SECONDS = 1.0
AUDIT_SECONDS = 30.0

T = TypeVar("T")
log = structlog.get_logger()


class WatchCache(Generic[T]):
    """The objects of one kind that match a label selector, as the watch last showed them.

    `parse` turns a manifest into what is kept, or returns None to leave the object out.
    """

    def __init__(
        self, api: KubeApi, kind: Kind, labels: str, parse: Callable[[Json], T | None]
    ) -> None:
        self.kind = kind
        self.objects: dict[str, T] = {}
        self.stale = False
        """Two audits in a row found the API ahead, and no event arrived in between."""
        self._api = api
        self._labels = labels
        self._parse = parse
        self._versions: dict[str, str] = {}
        """Includes objects that were left out, so that an audit does not take them for missed."""
        self._events = 0
        self._behind_since: int | None = None
        """The count of events when the last audit began, if that audit found the API ahead."""

    def record(self, manifest: Json, deleted: bool = False) -> None:
        """Apply one event of the watch."""
        name = manifest["metadata"]["name"]
        self._events += 1
        self.stale = False
        self._forget(name)
        if deleted:
            return
        self._versions[name] = manifest["metadata"]["resourceVersion"]
        try:
            parsed = self._parse(manifest)
        except (ValidationError, SandboxFailed) as error:
            problem = describe(error) if isinstance(error, ValidationError) else str(error)
            log.warning("object not understood", of=self.kind.plural, name=name, problem=problem)
            return
        if parsed is not None:
            self.objects[name] = parsed

    async def audit(self) -> set[str]:
        """Compare the cache with the API, drop the objects that differ, and return their names.

        A dropped object comes back with its next event. Until then, readers ask the API.
        """
        events, before = self._events, dict(self._versions)
        actual = await self._api.versions(self.kind, self._labels)
        # Events keep arriving while the API answers. An object that had one may be newer here than
        # in the answer, so it is not compared.
        untouched = {
            name for name in {*before, *actual} if self._versions.get(name) == before.get(name)
        }
        differing = {name for name in untouched if before.get(name) != actual.get(name)}
        for name in differing:
            self.objects.pop(name, None)
        # kopf never reports a deletion that happened while it was listing again. So a missed
        # deletion is applied here, and is not held against the watch.
        for name in differing - actual.keys():
            self._forget(name)
        behind = bool(differing & actual.keys())
        self.stale = behind and self._behind_since == self._events
        self._behind_since = events if behind else None
        return differing

    async def follow(self) -> NoReturn:
        """List and watch for ever, listing again whenever the watch fails or goes stale.

        While the API is unavailable, the cache keeps what it last saw.
        """
        while True:
            with logging_failures("a watch was lost", of=self.kind.plural):
                version = await self._list()
                await first_of(self._watch(version), self._audit_until_stale())
            await asyncio.sleep(RETRY_SECONDS)

    async def _list(self) -> str:
        """Load every object, and return the resourceVersion to watch from."""
        gone = set(self._versions)
        async for page in self._api.pages(self.kind, self._labels):
            for manifest in page["items"] or []:
                self.record(manifest)
                gone.discard(manifest["metadata"]["name"])
        for name in gone:
            self._forget(name)
        self.stale, self._behind_since = False, None
        return str(page["metadata"]["resourceVersion"])

    async def _watch(self, version: str) -> None:
        """Record events until the API reports an error, usually that `version` is too old."""
        while True:
            async for event in self._api.watch(self.kind, self._labels, version):
                if event["type"] == "ERROR":
                    return
                version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    self.record(event["object"], deleted=event["type"] == "DELETED")

    async def _audit_until_stale(self) -> None:
        while not self.stale:
            await asyncio.sleep(AUDIT_SECONDS)
            # A failed audit is no reason to give up a watch that may be working.
            with contextlib.suppress(Unavailable):
                await self.audit()
        log.warning("a watch is stale", of=self.kind.plural)

    def _forget(self, name: str) -> None:
        self.objects.pop(name, None)
        self._versions.pop(name, None)
