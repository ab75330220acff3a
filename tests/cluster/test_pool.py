"""The warm pool, as operators and users see it."""

import asyncio

import pytest

from mothership.sandboxes import is_from_pool
from tests.cluster.sandbox import Sandbox
from tests.cluster.waiting import eventually

pytestmark = pytest.mark.cluster


@pytest.fixture
def pool(sandboxes):
    async def pool(agent, size, without=()):
        """Waits for `size` ready members that are not in `without`, and returns their names."""
        selector = f"--selector=mothership.dev/agent={agent},mothership.dev/created-by=pool"

        def look():
            members = sandboxes.items("sessionsandboxes", selector)
            ready = {e["metadata"]["name"] for e in members if e["status"]["phase"] == "Ready"}
            shown = sandboxes.get(f"agentprofile/{agent}").get("status", {}).get("warm")
            return len(members) == len(ready - set(without)) == shown == size and [ready]

        return (await eventually(look))[0]

    return pool


@pytest.mark.disrupts_release
async def test_it_is_on_by_default_and_a_claimed_sandbox_acts_as_its_user(
    converse, sandbox_of, pool, sandboxes
):
    members = await pool("shippy", 2)
    talk = await converse(user="ana")

    assert '"ana"' in (await talk.request("GET", "/upstreams/directory/whoami"))[1]

    sandbox = await sandbox_of(talk)
    assert sandbox.name in members
    assert sandbox.pod()["spec"]["activeDeadlineSeconds"] >= 2700 + 28_800
    assert members - {sandbox.name} < await pool("shippy", 2, without=[sandbox.name])


async def test_more_opens_than_members_over_two_brokers_share_no_sandbox(
    converse, sandbox_of, add_profile, pool
):
    agent = add_profile(warmPool={"size": 3})
    await pool(agent, 3)

    talks = await asyncio.gather(*(converse(agent) for _ in range(5)))

    hosts = [await talk.output("cat /proc/sys/kernel/hostname") for talk in talks]
    assert [host.strip() for host in hosts] == [(await sandbox_of(talk)).name for talk in talks]
    assert len(set(hosts)) == 5
    assert sum(map(is_from_pool, hosts)) >= 3


async def test_it_scales_replaces_rolls_over_and_goes_with_its_profile(
    converse, add_profile, pool, sandboxes
):
    agent = add_profile()
    sandboxes("scale", f"agentprofile/{agent}", "--replicas=2")
    lost, kept = await pool(agent, 2)

    sandboxes("delete", "pod", lost)
    before = await pool(agent, 2, without=[lost])
    assert kept in before

    sandboxes.patch(f"agentprofile/{agent}", {"spec": {"model": "other"}})
    talk = await converse(agent)
    await talk.output("true")
    assert (await talk.client.runs(talk.id))[0].origin.model == "other"
    after = await pool(agent, 2, without=before)

    sandboxes("delete", f"agentprofile/{agent}")
    for name in after:
        await Sandbox(sandboxes, name).vanishes()
    assert await talk.output("echo on") == "on\n"


async def test_a_broken_image_shows_on_the_profile(add_profile, sandboxes):
    agent = add_profile(image="localhost/Not-A-Name", warmPool={"size": 1})
    wide = ("get", f"agentprofile/{agent}", "--output=wide")
    await eventually(lambda: "ImageUnavailable" in sandboxes(*wide))
