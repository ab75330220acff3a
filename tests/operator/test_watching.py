"""The watch cache: its audit, and how a broker and the operator each act on a stale watch."""

import asyncio
import contextlib
from unittest.mock import Mock

import pytest

from mothership.errors import Unavailable
from mothership.operator.controller import Controller
from mothership.operator.reconciler import Reconciler
from mothership.sandboxes import watching
from mothership.sandboxes.kubernetes import KubernetesSandboxes
from mothership.sandboxes.objects import BROKER, SANDBOX, SessionSandbox
from mothership.sandboxes.watching import WatchCache
from tests.operator.samples import SETTINGS, sandbox


def manifest(name, version):
    return {"metadata": {"name": name, "resourceVersion": version}}


class Api:
    """Holds one set of claimed sandboxes. Its watch delivers only what a test puts in `events`."""

    def __init__(self, *manifests):
        self.stored = list(manifests)
        self.events = asyncio.Queue()
        self.lists = self.audits = 0
        self.during_audit = lambda: None

    def _matching(self, kind, labels):
        return kind == SANDBOX and (not labels or labels.endswith(BROKER))

    async def pages(self, kind, labels):
        self.lists += self._matching(kind, labels)
        items = self.stored if self._matching(kind, labels) else None
        yield {"items": items, "metadata": {"resourceVersion": "1"}}

    async def versions(self, kind, labels):
        if not self._matching(kind, labels):
            return {}
        self.audits += 1
        found = {e["metadata"]["name"]: e["metadata"]["resourceVersion"] for e in self.stored}
        self.during_audit()
        return found

    async def watch(self, kind, labels, version):
        if not self._matching(kind, labels):
            await asyncio.Future()
        event = await self.events.get()
        if isinstance(event, Exception):
            raise event
        yield event


def cache_of(api, parse=dict):
    return WatchCache(api, SANDBOX, "", parse)


async def test_a_quiet_watch_on_a_quiet_namespace_is_healthy():
    cache = cache_of(Api(manifest("one", "1")))
    cache.record(manifest("one", "1"))
    assert [await cache.audit() for _ in range(3)] == [set()] * 3
    assert not cache.stale


async def test_a_watch_that_stays_silent_about_a_change_is_stale_until_it_speaks():
    cache = cache_of(Api(manifest("one", "1")))
    assert await cache.audit() == {"one"}
    assert not cache.stale
    assert await cache.audit() == {"one"}
    assert cache.stale
    cache.record(manifest("one", "1"))
    assert not cache.stale


async def test_a_watch_that_is_always_a_step_behind_is_healthy():
    api = Api()
    cache = cache_of(api)
    for version in "123":
        api.stored = [manifest("one", version)]
        assert await cache.audit() == {"one"}
        assert not cache.stale
        cache.record(manifest("one", version))


async def test_an_object_that_vanished_unseen_is_forgotten():
    cache = cache_of(Api())
    cache.record(manifest("one", "1"))
    assert await cache.audit() == {"one"}
    assert await cache.audit() == set()
    assert (cache.objects, cache.stale) == ({}, False)


async def test_an_object_that_appears_during_the_audit_is_kept():
    api = Api()
    cache = cache_of(api)
    api.during_audit = lambda: cache.record(manifest("one", "1"))
    assert await cache.audit() == set()
    assert list(cache.objects) == ["one"]


async def test_an_object_that_cannot_be_read_does_not_make_the_watch_stale():
    cache = cache_of(Api(manifest("one", "1")), SessionSandbox.model_validate)
    cache.record(manifest("one", "1"))
    assert await cache.audit() == set()
    assert cache.objects == {}


def stored(phase, version, name="one", **metadata):
    found = sandbox({"phase": phase}, version=version).model_dump(
        mode="json", by_alias=True, exclude_none=True
    )
    found["metadata"] |= {"name": name, **metadata}
    return found


async def test_the_operator_reconciles_what_a_silent_watch_missed_and_reports_the_watch():
    controller = Controller(Reconciler(Api(stored("Ready", "1")), SETTINGS))
    controller.queue = Mock()

    await controller.audit()
    controller.queue.add.assert_called_once_with("one")
    assert controller.stale_watches() == []
    await controller.audit()
    assert controller.stale_watches() == ["sessionsandboxes"]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0)


@contextlib.asynccontextmanager
async def brokers_view(api, monkeypatch, audit_seconds=0):
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0)
    monkeypatch.setattr(watching, "AUDIT_SECONDS", audit_seconds)
    async with KubernetesSandboxes(api).watching() as sandboxes:
        await until(lambda: api.lists)
        yield sandboxes


def phases(sandboxes):
    return {each.name: each.phase for each in sandboxes.all_seen()}


@pytest.mark.parametrize("failure", [Unavailable("Down."), ValueError(), {"type": "ERROR"}])
async def test_a_broker_whose_watch_fails_lists_again_and_goes_on(monkeypatch, failure):
    api = Api(stored("Ready", "1", "kept"), stored("Ready", "1", "lost"))
    async with brokers_view(api, monkeypatch, audit_seconds=3600) as sandboxes:
        api.stored = [stored("Ready", "1", "kept"), stored("Ready", "1", "missed")]
        api.events.put_nowait(failure)
        api.events.put_nowait({"type": "ADDED", "object": stored("Ready", "2", "new")})
        await until(lambda: sandboxes.seen("new"))
        assert set(phases(sandboxes)) == {"kept", "missed", "new"}


async def test_a_broker_whose_watch_is_silent_lists_again_and_watches_again(monkeypatch):
    api = Api(stored("Ready", "1"))
    async with brokers_view(api, monkeypatch) as sandboxes:
        assert phases(sandboxes) == {"one": "Ready"}
        api.stored = [stored("Failed", "2")]
        await until(lambda: phases(sandboxes) == {"one": "Failed"})
        assert api.lists == 2

        api.stored = []
        api.events.put_nowait({"type": "DELETED", "object": stored("Failed", "3")})
        await until(api.events.empty)


async def test_a_broker_whose_watch_lags_drops_what_is_out_of_date_and_keeps_the_watch(monkeypatch):
    api = Api(stored("Ready", "1"))
    async with brokers_view(api, monkeypatch, audit_seconds=3600) as sandboxes:
        for version, phase in [("2", "Pending"), ("3", "Ready"), ("4", "Failed")]:
            api.stored = [stored(phase, version)]
            await sandboxes._bound.audit()
            assert (sandboxes.seen("one"), sandboxes._bound.stale) == (None, False)
            api.events.put_nowait({"type": "MODIFIED", "object": api.stored[0]})
            await until(sandboxes.all_seen)
            assert phases(sandboxes) == {"one": phase}
        assert api.lists == 1


async def test_a_broker_keeps_its_watch_when_a_sandbox_is_being_deleted(monkeypatch):
    api = Api(stored("Ready", "1", deletionTimestamp="2026-01-01T00:00:00Z"))
    async with brokers_view(api, monkeypatch) as sandboxes:
        await until(lambda: api.audits > 5)
        assert (phases(sandboxes), api.lists) == ({}, 1)


async def test_a_broker_keeps_its_watch_and_its_cache_when_audits_fail(monkeypatch):
    api = Api(stored("Ready", "1"))
    api.during_audit = Mock(side_effect=Unavailable("Down."))
    async with brokers_view(api, monkeypatch) as sandboxes:
        await until(lambda: api.audits > 5)
        assert (phases(sandboxes), api.lists) == ({"one": "Ready"}, 1)
