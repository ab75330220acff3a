"""Baselines for the figures: raw writes, a bare pod, and JupyterHub's spawner."""

import asyncio
import contextlib
import json
import ssl
import time
import uuid
from base64 import b64decode
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
import yaml

from benchmarks.platform.bench import BASELINES, Bench, until
from mothership.sandboxes import UserToken, new_credentials, secret_data
from mothership.sandboxes.kube_api import Json
from mothership.sandboxes.objects import POD, SANDBOX, SECRET
from tests.cluster.providers.host import REPOSITORY

PORT = 8888
BARE = [
    "python",
    "-c",
    "import anthropic, http.server as web\n"
    f"web.HTTPServer(('', {PORT}), web.BaseHTTPRequestHandler).serve_forever()",
]
MERGE = {"Content-Type": "application/merge-patch+json"}


@dataclass(frozen=True)
class RawWrites:
    """Times a claim's two writes, sent straight to the API server on similar objects."""

    bench: Bench
    http: aiohttp.ClientSession

    async def prepare(self) -> Json:
        api, name = self.bench.baselines, f"raw-{uuid.uuid4().hex[:12]}"
        keys = secret_data.for_keys(new_credentials(name))
        await api.create(SECRET, SECRET.manifest({"name": name}, data=keys))
        made = await api.create(SANDBOX, SANDBOX.manifest({"name": name}, spec={"agent": "raw"}))
        status = {"phase": "Ready", "profile": self.bench.shippy}
        ready = await api.set_status(SANDBOX, name, made["metadata"]["uid"], status)
        token = UserToken(self.bench.installation.token(), datetime.now(UTC))
        return ready["metadata"] | {"data": secret_data.for_user_token(token)}

    async def connect(self) -> None:
        async with self.http.get("/version") as answer:
            await answer.read()

    async def seconds(self, prepared: Json) -> float:
        claim = {
            "metadata": {"resourceVersion": prepared["resourceVersion"]},
            "spec": {"user": "ana", "conversation": "one"},
        }
        began = time.perf_counter()
        for kind, body in ((SANDBOX, claim), (SECRET, {"data": prepared["data"]})):
            path = f"{kind.path(BASELINES)}/{prepared['name']}"
            async with self.http.patch(path, data=json.dumps(body), headers=MERGE) as answer:
                await answer.read()
        return time.perf_counter() - began


@contextlib.asynccontextmanager
async def raw_writes(bench: Bench) -> AsyncIterator[RawWrites]:
    config = yaml.safe_load(bench.system.cluster.kubeconfig.read_bytes())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    authority = b64decode(cluster["certificate-authority-data"]).decode()
    connector = aiohttp.TCPConnector(
        ssl=ssl.create_default_context(cadata=authority), keepalive_timeout=600
    )
    headers = {"Authorization": f"Bearer {user['token']}"}
    async with aiohttp.ClientSession(
        cluster["server"], connector=connector, headers=headers, raise_for_status=True
    ) as http:
        yield RawWrites(bench, http)


@contextlib.asynccontextmanager
async def bare_pod(
    bench: Bench, image: str, command: list[str], cpu: str | None = None, volume: bool = False
) -> AsyncIterator[Json]:
    """Yields the pod as soon as it accepts a connection."""
    name = f"bare-{uuid.uuid4().hex[:12]}"
    resources = {"limits": {"cpu": cpu}, "requests": {"cpu": "10m"}} if cpu else {}
    container = {"name": "bare", "image": image, "command": command, "resources": resources}
    spec = {
        "containers": [
            container | {"volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}] * volume}
        ],
        "volumes": [{"name": "tmp", "emptyDir": {}}] * volume,
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
    }
    pod = await bench.baselines.create(POD, POD.manifest({"name": name}, spec=spec))
    try:
        changes = bench.baselines.watch(POD, "", pod["metadata"]["resourceVersion"])
        async with contextlib.aclosing(changes):
            async for change in changes:
                pod = change["object"]
                if pod["metadata"].get("name") == name and "podIP" in pod["status"]:
                    break

        async def answers() -> bool:
            with contextlib.suppress(OSError):
                (await asyncio.open_connection(pod["status"]["podIP"], PORT))[1].close()
                return True
            return False

        await until(answers, pause=0.01)
        yield pod
    finally:
        await bench.baselines.delete(POD, name)


async def kubespawner_seconds(bench: Bench) -> float:
    process = await asyncio.create_subprocess_exec(
        REPOSITORY / ".venv/kubespawner/bin/python",
        Path(__file__).with_name("spawning.py"),
        *(BASELINES, bench.shippy["image"], str(PORT), *BARE),
        stdout=asyncio.subprocess.PIPE,
    )
    return float((await process.communicate())[0])
