"""A conversation's files outlive each way that its sandbox can end, except for closing."""

import asyncio
import random
import uuid
from dataclasses import dataclass, field

import pytest

from mothership import api
from mothership.errors import Refused
from mothership.sandboxes import is_from_pool
from tests.cluster.installing import SANDBOX_NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import choose_cluster
from tests.contract.endings import ClusterEndings, EmbeddedEndings
from tests.support import processes
from tests.support.installation import Installation
from tests.support.saving import saved
from tests.support.talking import PATIENCE_SECONDS, Talk, eventually

UPLOAD, UPLOADED = "in/año 2026.csv", random.Random(16).randbytes(300_000)
# A sandbox must start and run one short command in this time. A warm one has already started.
WARM_LIFE, COLD_LIFE = {"lifetimeSeconds": 20}, {"lifetimeSeconds": 35}

FURNISH = r"""
mkdir -p empty/too locked notes ~/.config
printf '#!/bin/sh\necho ran' >run.sh; chmod 750 run.sh
echo private >~/.config/key; chmod 600 ~/.config/key
echo fixed >locked/file; chmod 400 locked/file; chmod 500 locked
echo latin >$'caf\xe9'; touch nothing notes/{1,2,3,4}; touch -d 2020-02-02 nothing
ln -s notes/4 near; ln -s /etc/passwd far; ln -s nowhere broken; ln -s notes folder
ln run.sh twin.sh; truncate --size=3M sparse
"""
# Each sandbox appends to one file, deletes another and changes a mode.
CHANGE = "echo $RANDOM >>log; rm notes/$(wc -l <log); chmod 6$(wc -l <log)0 nothing"
DESCRIBE = r"""
export LC_ALL=C
find /workspace ~ -mindepth 1 -name .harness -prune -o -printf '%p %y %m %l\n' | sort | cat -v
find /workspace ~/.config -type f -printf '%p %Ts\n' | sort | cat -v
find /workspace ~ -name .harness -prune -o -type f -exec sha256sum {} + | sort | cat -v
"""
DIVIDER = "-----\n"


@dataclass
class Analyst:
    """Changes a conversation's files in each new sandbox, and checks them in the next."""

    talk: Talk
    where: str
    files: str = ""
    sandboxes: list[str] = field(default_factory=list)

    async def work(self, change=CHANGE, check="true"):
        """Checks that a new sandbox has the files, changes them, and waits for the save."""
        script = [self.where, DESCRIBE, f"{check}\n{change}\n", DESCRIBE]
        output = await self.talk.output("set -e\n" + f"\nprintf -- '{DIVIDER}'\n".join(script))
        sandbox, found, printed, left = output.split(DIVIDER)
        assert sandbox.strip() not in self.sandboxes[-1:]
        assert not self.files or found == self.files
        assert left != found and "output left out" not in output
        self.files = left
        self.sandboxes.append(sandbox.strip())
        assert (await saved(self.talk)).unsaved is None
        return printed

    async def loses_the_sandbox(self):
        """Waits until the open socket says so, and returns that status."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                frame = await self.talk.chat.receive()
                if isinstance(frame, api.Status) and frame.sandbox in ("closed", "failed"):
                    assert (frame.files_kept_until is None, frame.unsaved) == (False, None)
                    return frame


@pytest.fixture
def endings(installation):
    is_embedded = isinstance(installation, processes.Embedded)
    return EmbeddedEndings(installation) if is_embedded else ClusterEndings(choose_cluster())


async def test_files_come_back_after_each_ending_and_not_after_a_close(talk, endings):
    client, analyst = talk.client, Analyst(talk, endings.where)
    await client.write_file(talk.id, UPLOAD, UPLOADED)
    await analyst.work(f"{FURNISH}\npip install -q tidetable")
    use = "./run.sh; python -B -c 'import tidetable; print(tidetable.HIGH)'; ls -A /tmp"

    for ending in endings.all:
        listed = await client.files(talk.id)
        await ending(talk.id, analyst.sandboxes[-1])
        status = await analyst.loses_the_sandbox()
        assert status.sandbox == ("closed" if ending == endings.idleness else "failed")

        assert await client.files(talk.id) == listed
        assert await client.read_file(talk.id, UPLOAD) == UPLOADED
        assert (await client.get(talk.id)).sandbox == status.sandbox

        assert await analyst.work(f"{CHANGE}; touch /tmp/scratch", use) == "ran\n42\n"

    # An upload needs no run to save it, and is safe as soon as it is acknowledged.
    await client.write_file(talk.id, "last.csv", b"1,2")
    await endings.kill(talk.id, analyst.sandboxes[-1])
    await analyst.loses_the_sandbox()
    assert await client.read_file(talk.id, "last.csv") == b"1,2"

    assert (await client.close(talk.id)).files_kept_until is None

    assert await client.files(talk.id) == []
    with pytest.raises(Refused, match="no sandbox"):
        await client.read_file(talk.id, UPLOAD)
    assert await talk.output("ls -A; find ~ -name key -o -name 'tidetable*'") == ""


async def outlive_the_lifetime_limit(analyst):
    await analyst.work(FURNISH)
    await analyst.talk.begin("sleep 100")
    assert (await analyst.talk.finish()).last["type"] == "RUN_ERROR"
    assert (await analyst.talk.reaches("closed")).reason == "expired"
    await analyst.work()


@pytest.mark.cluster
async def test_files_outlive_a_pods_lifetime_and_are_restored_into_a_warm_one():
    sandboxes, agent = Kubectl(choose_cluster(), SANDBOX_NAMESPACE), f"test-{uuid.uuid4().hex[:12]}"
    profile = sandboxes.get("agentprofile/shippy")
    profile["spec"]["timeouts"] |= WARM_LIFE

    async def is_warm():
        return sandboxes.get(f"agentprofile/{agent}").get("status", {}).get("warm") == 2

    sandboxes.apply(profile | {"metadata": {"name": agent}})
    try:
        await eventually(is_warm)
        async with Installation.of_cluster().talk(agent=agent) as talk:
            analyst = Analyst(talk, ClusterEndings.where)
            await outlive_the_lifetime_limit(analyst)
    finally:
        sandboxes("delete", f"agentprofile/{agent}")
    assert [is_from_pool(name) for name in analyst.sandboxes] == [True, True]


@pytest.mark.slow
async def test_files_outlive_the_lifetime_a_restart_and_real_idleness_in_embedded_mode(tmp_path):
    agent = processes.copy_shippy(tmp_path / "brief", upstreams=[], timeouts=COLD_LIFE)
    with processes.embedded(agent=agent, home=tmp_path) as instance:
        async with instance.client("ana") as client:
            id = (await client.create("shippy")).id
            async with client.chat(id) as chat:
                analyst = Analyst(Talk(client, id, chat), EmbeddedEndings.where)
                await outlive_the_lifetime_limit(analyst)

    agent = processes.copy_shippy(tmp_path / "usual", upstreams=[])
    soon = {"MOTHERSHIP_UNATTENDED_SECONDS": "1", "MOTHERSHIP_SWEEP_SECONDS": "0.2"}
    with processes.embedded(agent=agent, home=tmp_path, variables=soon) as instance:
        async with instance.client("ana") as client, client.chat(id) as chat:
            assert await client.read_file(id, "locked/file") == b"fixed\n"
            analyst.talk = Talk(client, id, chat)
            await analyst.work()
            assert (await analyst.loses_the_sandbox()).reason == "idle"
            await analyst.work()
