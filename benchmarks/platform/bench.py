"""The test installation, set up as the chart's defaults would have it, and ways to use it."""

import asyncio
import contextlib
import math
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp

from benchmarks.figures import Bound, Figure
from mothership.sandboxes.kube_api import Json, KubeApi
from mothership.sandboxes.objects import PROFILE, SANDBOX
from tests.cluster import installing
from tests.cluster.kubectl import Kubectl
from tests.cluster.pods import pods_of
from tests.cluster.providers import NativeCluster, choose_cluster
from tests.support.installation import Installation

Results = AsyncIterator[Figure | Bound | str]

BASELINES = "baselines"
"""A namespace with no operator and no policy."""
QUIET_LOAD = 0.25


@dataclass(frozen=True)
class Opened:
    id: str
    headers: dict[str, str]
    seconds: float


@dataclass(frozen=True)
class Bench:
    installation: Installation
    http: aiohttp.ClientSession
    dialer: aiohttp.ClientSession
    """For WebSockets, which as in a browser never take over a connection that is already open."""
    system: Kubectl
    sandboxes: KubeApi
    baselines: KubeApi
    shippy: Json
    share: float
    stack: contextlib.AsyncExitStack
    crowd: list[tuple[str, dict[str, str]]] = field(default_factory=list)
    """The conversations on the stand-in node, each with its user's header."""

    def samples(self, count: int) -> range:
        return range(math.ceil(count * self.share))

    def pods(self, component: str) -> list[Json]:
        return pods_of(self.system, component)

    def broker_urls(self) -> list[str]:
        return [f"http://{pod['status']['podIP']}:8080" for pod in self.pods("broker")]

    async def add_profile(self, size: int, **changes: object) -> str:
        name = f"bench-{uuid.uuid4().hex[:8]}"
        spec = self.shippy | {"warmPool": {"size": size}} | changes
        await self.sandboxes.create(PROFILE, PROFILE.manifest({"name": name}, spec=spec))
        return name

    @contextlib.asynccontextmanager
    async def profile(self, size: int, **changes: object) -> AsyncIterator[str]:
        name = await self.add_profile(size, **changes)
        try:
            yield name
        finally:
            await self.sandboxes.delete(PROFILE, name)

    async def settle(self, agent: str) -> None:
        """Wait until the pool is full, and the machine has finished filling it."""

        async def is_full() -> bool:
            profile = await self.sandboxes.get(PROFILE, agent)
            labels = f"mothership.dev/agent={agent},mothership.dev/created-by=pool"
            members = await self.sandboxes.versions(SANDBOX, labels)
            size = profile["spec"]["warmPool"]["size"]
            return len(members) == size == profile.get("status", {}).get("warm")

        await until(is_full)
        await quiet()

    async def post(self, agent: str, url: str, headers: dict[str, str]) -> str:
        body = {"agent": agent}
        async with self.http.post(f"{url}/v1/conversations", json=body, headers=headers) as answer:
            return (await answer.json())["id"]

    def sign_in(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.installation.token()}"}

    @contextlib.asynccontextmanager
    async def socket(
        self, url: str, conversation: str, headers: dict[str, str], after: int = 0
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        async with self.dialer.ws_connect(f"{url}/v1/conversations/{conversation}/ws") as socket:
            token = headers["Authorization"].removeprefix("Bearer ")
            await socket.send_json({"type": "auth", "token": token, "after": after})
            yield socket

    async def open(
        self,
        agent: str,
        text: str = "!true",
        until: str = "RUN_FINISHED",
        urls: tuple[str, str] | None = None,
        headers: dict[str, str] | None = None,
    ) -> Opened:
        """Times a new user's conversation, from the POST to the event `until` of its first run.

        `urls` are those for the POST and for the socket. Without them, the Service picks each.
        """
        (url, socket_url), headers = urls or [self.installation.url] * 2, headers or self.sign_in()
        began = time.perf_counter()
        conversation = await self.post(agent, url, headers)
        async with self.socket(socket_url, conversation, headers) as socket:
            await socket.send_json({"type": "message", "id": "first", "text": text})
            async for event in events(socket):
                if event["type"] == until:
                    return Opened(conversation, headers, time.perf_counter() - began)
        raise AssertionError(f"The run had no {until}.")

    async def finish(self, opened: Opened) -> str:
        """Delete the conversation. Returns the name of the sandbox that ran its message."""
        url = f"{self.installation.url}/v1/conversations/{opened.id}"
        async with self.http.get(f"{url}/runs", headers=opened.headers) as answer:
            (run,) = (await answer.json())["items"]
        async with self.http.delete(url, headers=opened.headers):
            return run["sandbox"]


async def events(socket: aiohttp.ClientWebSocketResponse) -> AsyncIterator[Json]:
    """Yields the events up to the end of a run, which must not fail."""
    while True:
        frame = await socket.receive_json(timeout=300)
        event = frame.get("event", {})
        assert frame["type"] != "error" and event.get("type") != "RUN_ERROR", frame
        if event:
            yield event
        if event.get("type") == "RUN_FINISHED":
            return


async def until(condition: Callable[[], Awaitable[object]], pause: float = 0.5) -> None:
    async with asyncio.timeout(600):
        while not await condition():  # noqa: ASYNC110 (other processes have no event to set)
            await asyncio.sleep(pause)


async def quiet() -> None:
    """Wait for half a second in which the machine is mostly idle, but not for ever."""
    for _ in range(60):
        before = _ticks()
        await asyncio.sleep(0.5)
        user, nice, system, idle = (now - then for now, then in zip(_ticks(), before, strict=True))
        if user + nice + system <= QUIET_LOAD * (user + nice + system + idle):
            return


def _ticks() -> list[int]:
    return [int(each) for each in Path("/proc/stat").read_text().split(maxsplit=5)[1:5]]


@contextlib.asynccontextmanager
async def open_bench(share: float) -> AsyncIterator[Bench]:
    system = Kubectl(choose_cluster(), installing.NAMESPACE)
    if not isinstance(system.cluster, NativeCluster):
        raise SystemExit("The benchmark needs the native test node, whose network it joins.")
    values = installing.installed_values(system)
    # The scheduler counts what is reserved, and a burst has a hundred sandboxes on one node.
    resources = {"cpuRequest": "2m", "memory": "160Mi", "disk": "16Mi"}
    shippy = values["profiles"]["shippy"] | {"warmPool": {"size": 0}, "resources": resources}
    values |= {
        "broker": {"replicas": 2, "unattendedSeconds": 7200},
        "limits": installing.LIFTED_LIMITS,
        "operator": {},
        "profiles": {"shippy": shippy},
        "sandboxes": {"quota": {"pods": 3000, "requests.cpu": 100, "limits.memory": "4000Gi"}},
    }
    installing.install_release(system, installing.RELEASE, values)
    system.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": BASELINES}})
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=60)
    async with (
        aiohttp.ClientSession(connector=connector, raise_for_status=True) as http,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as dialer,
        KubeApi.of_kubeconfig(installing.SANDBOX_NAMESPACE) as sandboxes,
        KubeApi.of_kubeconfig(BASELINES) as baselines,
        contextlib.AsyncExitStack() as stack,
    ):
        spec = (await sandboxes.get(PROFILE, "shippy"))["spec"]
        installation = Installation.of_cluster()
        yield Bench(installation, http, dialer, system, sandboxes, baselines, spec, share, stack)
