"""A kubelet whose pods are only records, and runtimes for them. It runs as a process of its own.

Each pod gets an address that leads here. A run is `EVENTS` words, faster than any model speaks.
"""

import asyncio
import contextlib
import ipaddress
import json
import math
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime

from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection, serve

from agent_runtime import protocol
from agent_runtime.connection import announce_features
from agent_runtime.save_protocol import Changes, Offer
from mothership.sandboxes import secret_data
from mothership.sandboxes.kube_api import Json, KubeApi, ignoring
from mothership.sandboxes.objects import POD, SECRET
from tests.cluster.installing import SANDBOX_NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import choose_cluster

NAME = "stand-in"
NETWORK = ipaddress.IPv4Network("10.245.0.0/16")
EVENTS, EVENTS_A_SECOND = 2000, 1000
WORD = json.dumps(
    {"type": "TEXT_MESSAGE_CONTENT", "messageId": f"msg_{'0' * 32}", "delta": " word"}
)
SCRIPT = [
    WORD.replace("CONTENT", "START").replace(', "delta": " word"', ""),
    *[WORD] * EVENTS,
    WORD.replace("CONTENT", "END").replace(', "delta": " word"', ""),
]


@contextlib.asynccontextmanager
async def running() -> AsyncIterator[None]:
    command = [sys.executable, "-m", __name__]
    process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
    try:
        assert await process.stdout.readline(), "The stand-ins did not start."
        yield
    finally:
        process.terminate()
        await process.wait()


class Node:
    def __init__(self, api: KubeApi) -> None:
        self._api = api
        self._kubectl = Kubectl(choose_cluster(), "kube-node-lease")
        self._pods: dict[str, str] = {}
        self._keys: dict[str, str] = {}

    def register(self) -> None:
        subprocess.run(["ip", "route", "replace", "local", str(NETWORK), "dev", "lo"], check=True)
        label, taint = {NAME: "true"}, {"key": NAME, "effect": "NoSchedule"}
        room = {"cpu": "1000", "memory": "10Ti", "pods": "5000"}
        self._kubectl.apply(
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": NAME, "labels": label},
                "spec": {"taints": [taint]},
            },
            {
                "apiVersion": "node.k8s.io/v1",
                "kind": "RuntimeClass",
                "metadata": {"name": NAME},
                "handler": NAME,
                "scheduling": {"nodeSelector": label, "tolerations": [{"operator": "Exists"}]},
            },
        )
        ready = [{"type": "Ready", "status": "True"}]
        status = {"capacity": room, "allocatable": room, "conditions": ready}
        self._kubectl.patch(f"node/{NAME}", {"status": status}, "--subresource=status")

    async def heartbeat(self) -> None:
        lease = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": NAME},
        }
        while True:
            spec = {"renewTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"}
            await asyncio.to_thread(self._kubectl.apply, lease | {"spec": spec})
            await asyncio.sleep(20)

    async def start_pods(self) -> None:
        async for page in self._api.pages(POD, ""):
            version = page["metadata"]["resourceVersion"]
        while True:
            async for change in self._api.watch(POD, "", version):
                pod, version = change["object"], change["object"]["metadata"]["resourceVersion"]
                if change["type"] != "BOOKMARK" and pod["spec"].get("nodeName") == NAME:
                    with ignoring("NotFound"):
                        await self._start(pod)

    async def _start(self, pod: Json) -> None:
        name = pod["metadata"]["name"]
        if pod["status"]["phase"] != "Pending" or name in self._pods.values():
            return
        address = str(NETWORK[len(self._pods) + 1])
        self._pods[address] = name
        container = {"name": "runtime", "image": NAME, "imageID": NAME, "restartCount": 0}
        status = {
            "phase": "Running",
            "podIP": address,
            "conditions": [{"type": "Ready", "status": "True"}],
            "containerStatuses": [container | {"ready": True, "state": {"running": {}}}],
        }
        await self._api.set_status(POD, name, pod["metadata"]["uid"], pod["status"] | status)

    async def answer(self, link: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            await (_speak_to_relay(link) if link.request.path == "/relay" else self._link(link))

    async def _link(self, link: ServerConnection) -> None:
        if (name := self._pods[link.local_address[0]]) not in self._keys:
            secret = await self._api.get(SECRET, name)
            self._keys[name] = secret_data.parse(secret["data"]).connection_key
        challenge, nonce = json.loads(await link.recv())["nonce"], "0" * 32
        proof = protocol.prove(self._keys[name], "runtime", challenge, nonce)
        await link.send(protocol.Greeting(nonce=nonce, proof=proof, known_run=0).model_dump_json())
        await link.recv()  # The broker's proof.
        if json.loads(await link.recv())["type"] == "save":
            await _save_nothing(link)
            return
        began = time.monotonic()
        async for frame in link:
            request = json.loads(frame)
            if request.get("type") == "save":
                await _save_nothing(link)
                return
            news = await _due(began, after := request["after"])
            ending = "{}" if after + len(news) == len(SCRIPT) else "null"
            await link.send(f'{{"type":"batch","events":[{",".join(news)}],"ending":{ending}}}')


async def _save_nothing(link: ServerConnection) -> None:
    await link.send(Offer(contents=[]).model_dump_json())
    await link.send(Changes(entries=[], removed=[]).model_dump_json())
    async for _ in link:
        pass


async def _speak_to_relay(link: ServerConnection) -> None:
    """The relay asks for batches as a broker does, but need not parse them."""
    began, sent = time.monotonic(), 0
    while sent < len(SCRIPT):
        await link.send("\n".join(news := await _due(began, sent)))
        sent += len(news)
        await link.recv()


async def _due(began: float, after: int) -> list[str]:
    await asyncio.sleep(began + (after + 1) / EVENTS_A_SECOND - time.monotonic())
    return SCRIPT[after : max(after + 1, math.floor((time.monotonic() - began) * EVENTS_A_SECOND))]


async def main() -> None:
    async with KubeApi.of_kubeconfig(SANDBOX_NAMESPACE) as api:
        node = Node(api)
        node.register()
        options = {"compression": None, "ping_interval": None, "backlog": 1024}
        options["process_response"] = announce_features
        async with serve(node.answer, "0.0.0.0", protocol.RUNTIME_PORT, **options):
            print("ready", flush=True)
            await asyncio.gather(node.heartbeat(), node.start_pods())


if __name__ == "__main__":
    asyncio.run(main())
