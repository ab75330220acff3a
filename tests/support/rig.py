"""Brokers in the test's own process, on real bubblewrap sandboxes, so a test can reach inside.

The pool, the limits and the sweep have the product's defaults. A test that needs another value
asks for it, and says why.

Over a hundred tests start a rig, so it avoids two costs that none looks at: checking this machine
more than once, and letting spare sandboxes load a harness that they will never use.
"""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from unittest import mock

import httpx

from mothership import agents, server
from mothership.embedded import instance, preflight
from mothership.embedded import packages as agent_packages
from mothership.embedded.issuer import AUDIENCE, Issuer, new_key
from mothership.embedded.sandboxes import EmbeddedSandboxes
from mothership.embedded.state import State
from mothership.serving import listen
from mothership.settings import Settings
from mothership.store import Store
from tests.support import outside
from tests.support.installation import Installation
from tests.support.processes import MODEL_KEY, copy_shippy, directory_upstream
from tests.support.serving import serving
from tests.support.talking import eventually

NO_POOL = {"warmPool": {"size": 0}}
"""In a profile, for a test of how a sandbox is created. A warm one is claimed instead."""
QUICK_SWEEP = {"sweep_seconds": 0.2}
"""In a broker's settings, for a test that would otherwise wait through several sweeps."""


@cache
def shared_issuer():
    return Issuer.from_pem("https://issuer.test", new_key())


@dataclass(frozen=True)
class Broker(Installation):
    gateway_url: str | None
    stack: contextlib.AsyncExitStack

    async def stop(self):
        await self.stack.aclose()


@dataclass(frozen=True)
class Rig:
    settings: Settings
    store: Store
    sandboxes: EmbeddedSandboxes
    gateway_socket: socket.socket
    outside_url: str
    stack: contextlib.AsyncExitStack

    async def broker(self, *, gateway_on_loopback=False, **settings):
        """Start one more replica. Sandboxes reach the gateway of any that is not on loopback."""
        stack = await self.stack.enter_async_context(contextlib.AsyncExitStack())
        api = stack.enter_context(listen(0, "127.0.0.1"))
        gateway = stack.enter_context(
            listen(0, "127.0.0.1") if gateway_on_loopback else self.gateway_socket.dup()
        )
        changed = self.settings.model_copy(update=settings)
        await stack.enter_async_context(server.running(changed, self.sandboxes, api, gateway))
        gateway_url = _url(gateway) if gateway_on_loopback else None
        return Broker(_url(api), shared_issuer(), self.outside_url, gateway_url, stack)

    async def sandbox_of(self, talk):
        await talk.reaches("ready")
        return (await self.store.get(talk.id)).sandbox

    async def as_sandbox(self, broker, talk):
        """An HTTP client of the gateway, with the token of that conversation's sandbox."""
        token = (await self.sandboxes.credentials(await self.sandbox_of(talk))).sandbox_token
        client = httpx.AsyncClient(base_url=broker.gateway_url, headers={"x-api-key": token})
        return await self.stack.enter_async_context(client)

    def warm(self):
        """The names of the warm sandboxes that are ready to be claimed."""
        return _ready_in_pool(self.sandboxes)

    def alter(self, name, **fields):
        record = self.sandboxes._records[name]
        record.sandbox = replace(record.sandbox, **fields)


def _url(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def signal_sandbox(name, number):
    """Sends a signal to the bubblewrap that this process started for a sandbox, and its runtime."""
    for children in Path("/proc/self/task").glob("*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # A thread has ended.
            for pid in children.read_text().split():
                with contextlib.suppress(OSError):  # Some other child, which may have ended.
                    if name.encode() in Path(f"/proc/{pid}/environ").read_bytes():
                        os.killpg(int(pid), number)


def _ready_in_pool(sandboxes):
    return [name for name, each in sandboxes._warm.items() if each.sandbox.phase == "Ready"]


@contextlib.asynccontextmanager
async def _spares_paused(sandboxes):
    """Stops each warm sandbox from the moment that it is ready until it is claimed.

    A runtime goes on to import its model's SDK, which takes more CPU than its start.
    """
    claim, paused = sandboxes.claim, set()

    async def pause_new_ones():
        while True:
            for name in set(_ready_in_pool(sandboxes)) - paused:
                paused.add(name)
                signal_sandbox(name, signal.SIGSTOP)
            await asyncio.sleep(0.05)

    async def claim_and_resume(name, *arguments):
        claimed = await claim(name, *arguments)
        signal_sandbox(name, signal.SIGCONT)
        return claimed

    sandboxes.claim, pausing = claim_and_resume, asyncio.create_task(pause_new_ones())
    try:
        yield
    finally:
        pausing.cancel()
        await asyncio.wait([pausing])


def _once(function):
    """Calls the function the first time, and returns that result ever after."""
    results = []

    def remembering(*arguments):
        if not results:
            results.append(function(*arguments))
        return results[0]

    return remembering


SAME_FOR_EVERY_SHIPPY = [
    mock.patch.object(preflight, "try_sandbox", _once(preflight.try_sandbox)),
    mock.patch.object(agent_packages, "provide", _once(agent_packages.provide)),
]


@contextlib.asynccontextmanager
async def open_rig(folder, database_url, contents=None, packages=(), **profile):
    """`packages` are folders to put into the agent's, for `commands` in `contents` to name."""
    issuer = shared_issuer()
    async with contextlib.AsyncExitStack() as stack:
        outside_url = await stack.enter_async_context(
            serving(outside.create_app(MODEL_KEY, issuer.url, issuer.jwks()))
        )
        settings = Settings(
            oidc_issuer=issuer.url,
            oidc_audience=AUDIENCE,
            oidc_jwks_url=f"{outside_url}/issuer/jwks.json",
            database_url=database_url,
            model_url=f"{outside_url}/model",
            model_key=MODEL_KEY,
            package_index_url=f"{outside_url}/index/simple/",
        )
        profile = {"upstreams": [directory_upstream(outside_url)], **profile}
        copy = copy_shippy(folder / "agent", contents, **profile)
        for package in packages:
            shutil.copytree(package, copy / package.name)
        agent = agents.read(str(copy))
        store = await stack.enter_async_context(Store.open(database_url))
        with contextlib.ExitStack() as shortcuts:
            for patch in () if contents else SAME_FOR_EVERY_SHIPPY:
                shortcuts.enter_context(patch)
            sandboxes, gateway_socket = await stack.enter_async_context(
                instance.open_sandboxes(State(folder / "state"), agent)
            )
        if not contents:
            await stack.enter_async_context(_spares_paused(sandboxes))

        async def pool_has_started():
            return any(each.sandbox.phase != "Pending" for each in sandboxes._warm.values())

        if agent.profile.warm_pool.size:  # So the first conversation always takes the warm path.
            await eventually(pool_has_started)
        yield Rig(settings, store, sandboxes, gateway_socket, outside_url, stack)
