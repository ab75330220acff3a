"""One command erases a user from the broker, their sandbox and the maritime API."""

import asyncio
import subprocess
import uuid

import pytest

from tests.cluster.installing import NAMESPACE, RELEASE
from tests.support.processes import MOTHERSHIP

# Erasure visits the upstreams of every profile, so no other test may add one meanwhile.
pytestmark = [pytest.mark.cluster, pytest.mark.disrupts_release]

WATCHLISTS = "/v1/agents/shippy/upstreams/skylight/v1/watchlists"


async def test_a_user_is_erased_everywhere_and_another_is_not(installation, sandboxes):
    ana, ben = (f"{name}-{uuid.uuid4().hex}" for name in ("ana", "ben"))
    command = [
        MOTHERSHIP,
        "erase",
        ana,
        "--yes",
        f"--namespace={NAMESPACE}",
        f"--release={RELEASE}",
    ]
    command.append("--skip=directory")  # The tests' own upstream is no part of the release.
    async with (
        installation.http(installation.token(ana)) as anas,
        installation.http(installation.token(ben)) as bens,
        installation.talk(ana) as talk,
    ):
        for http in (anas, bens):
            (await http.post(f"{WATCHLISTS}/add", json={"name": "Mine"})).raise_for_status()
        await talk.command("true")

        done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)

        assert done.returncode == 0, done.stderr
        assert ana not in [each["spec"].get("user") for each in sandboxes.items("sessionsandboxes")]
        assert (await anas.get("/v1/conversations")).json()["items"] == []
        kept = [len((await http.get(WATCHLISTS)).json()["items"]) for http in (anas, bens)]
        assert kept == [0, 1]
