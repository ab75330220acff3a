"""One command erases a user: their sandbox, shared feedback, and data in the maritime API."""

import asyncio
import subprocess
import uuid

import pytest

from tests.cluster.installing import NAMESPACE, RELEASE
from tests.cluster.pods import pods_of
from tests.cluster.waiting import eventually
from tests.support.processes import MOTHERSHIP

# Erasure visits the upstreams of every profile, so no other test may add one meanwhile.
pytestmark = [pytest.mark.cluster, pytest.mark.disrupts_release]

WATCHLISTS = "/v1/agents/shippy/upstreams/skylight/v1/watchlists"


async def mothership(*arguments):
    command = [MOTHERSHIP, *arguments, f"--namespace={NAMESPACE}", f"--release={RELEASE}"]
    done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def is_audited(system, event, user):
    logs = (system("logs", pod["metadata"]["name"]) for pod in pods_of(system, "broker"))
    return any(event in line and user in line for log in logs for line in log.splitlines())


async def test_a_user_is_erased_everywhere_and_another_is_not(installation, sandboxes, system):
    ana, ben = (f"{name}-{uuid.uuid4().hex}" for name in ("ana", "ben"))
    async with (
        installation.http(installation.token(ana)) as anas,
        installation.http(installation.token(ben)) as bens,
        installation.talk(ana) as talk,
    ):
        for http in (anas, bens):
            (await http.post(f"{WATCHLISTS}/add", json={"name": "Mine"})).raise_for_status()
        await talk.command("true")
        (conversation,) = (await anas.get("/v1/conversations")).json()["items"]
        runs = f"/v1/conversations/{conversation['id']}/runs"
        (run,) = (await anas.get(runs)).json()["items"]
        shared = {"rating": "bad", "comment": "Too short.", "share": True}
        (await anas.put(f"{runs}/{run['id']}/feedback", json=shared)).raise_for_status()
        assert f"{ana}\n  Comment:\n    | Too short." in await mothership("feedback")
        await eventually(lambda: is_audited(system, "feedback read", ana))

        # The tests' own upstream is no part of the release.
        await mothership("erase", ana, "--yes", "--skip=directory")

        assert ana not in await mothership("feedback")
        assert ana not in [each["spec"].get("user") for each in sandboxes.items("sessionsandboxes")]
        assert (await anas.get("/v1/conversations")).json()["items"] == []
        kept = [len((await http.get(WATCHLISTS)).json()["items"]) for http in (anas, bens)]
        assert kept == [0, 1]
