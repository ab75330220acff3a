"""One fault meets four conversations at once: starting, idle, in mid-run and closing."""

import asyncio
import contextlib
from dataclasses import dataclass

import pytest

from mothership.errors import Unavailable
from tests.cluster.installing import CANARY_PORT
from tests.cluster.pods import container_id, container_of, pods_of
from tests.cluster.providers import ClusterError, ExternalCluster, NativeCluster
from tests.cluster.sandbox import PARTS
from tests.cluster.waiting import eventually
from tests.support.guarantees import RAN_ONCE, Witness
from tests.support.saving import saved

pytestmark = [pytest.mark.cluster, pytest.mark.disrupts_release]

COUNT = "!echo ran >>count; cat count"
ADMISSION = "admissionregistration.k8s.io/v1"
API_SERVER_UNREACHABLE = """
table ip api_unreachable {{
  chain input {{
    type filter hook input priority -10
    ip saddr {{ {addresses} }} tcp dport 6443 reject with tcp reset
  }}
}}
"""


@dataclass
class Stages:
    agent: str
    idle: Witness
    running: Witness
    closing: Witness
    starting: Witness | None = None


@pytest.fixture(autouse=True)
def way_into_the_node(cluster):
    if isinstance(cluster, ExternalCluster):
        pytest.skip("the tests have no way into this cluster's nodes")


@pytest.fixture
async def stages(add_profile, converse):
    """Each test adds the conversation that is starting, and closes the one that is to close."""
    agent = add_profile(timeouts={"commandSeconds": 600})
    stages = Stages(agent, *[Witness(await converse(agent)) for _ in range(3)])
    await asyncio.gather(
        stages.idle.output("echo kept >file"), stages.running.hold(), stages.closing.hold()
    )
    await saved(stages.idle.talk)
    return stages


@pytest.fixture
def begin_starting(stages, converse):
    async def begin_starting():
        stages.starting = Witness(await converse(stages.agent))
        await stages.starting.send(COUNT)
        await stages.starting.until("RUN_STARTED")

    return begin_starting


@pytest.fixture
def begin_closing(stages, create, sandboxes, sandbox_of):
    async def begin_closing():
        """Holds a close after the database write, before the deletion. Returns its release."""
        sandbox = await sandbox_of(stages.closing.talk)
        rule = {
            "apiGroups": ["mothership.dev"],
            "apiVersions": ["*"],
            "resources": ["sessionsandboxes"],
            "resourceNames": [sandbox.name],
            "operations": ["DELETE"],
        }
        spec = {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": "false"}],
        }
        policy = create(sandboxes, ADMISSION, "ValidatingAdmissionPolicy", spec=spec)
        spec = {"policyName": policy, "validationActions": ["Deny"]}
        binding = create(sandboxes, ADMISSION, "ValidatingAdmissionPolicyBinding", spec=spec)

        def is_held():
            try:
                sandboxes("delete", sandbox.resource, "--dry-run=server")
            except ClusterError as error:
                return policy in str(error)
            return False

        await eventually(is_held)
        await stages.closing.talk.client.close(stages.closing.talk.id)
        assert sandbox.remains() == {"sessionsandbox", *PARTS}
        return lambda: sandboxes("delete", "validatingadmissionpolicybinding", binding)

    return begin_closing


@pytest.fixture
def guarantees_hold(stages, sandboxes):
    def remains(*kinds):
        return sandboxes.items(",".join(kinds), f"--selector=mothership.dev/agent={stages.agent}")

    async def guarantees_hold():
        """Checks every conversation. The interrupted close must finish without being repeated."""
        assert (await stages.closing.finish()).outcome == "sandbox_closed"
        for user in (stages.starting, stages.idle, stages.running):
            await user.verify()
            await user.talk.client.close(user.talk.id)
        await stages.closing.verify()
        await eventually(lambda: not remains("sessionsandboxes", *PARTS))

    assert len(remains("sessionsandboxes", *PARTS)) == 3 * 4
    return guarantees_hold


async def all_ready(system, *components):
    await eventually(lambda: all(container_of(p)["ready"] for p in pods_of(system, *components)))


async def have_restarted(system, pods):
    def is_back(before):
        now = container_of(system.get(f"pod/{before['metadata']['name']}"))
        return now["restartCount"] > container_of(before)["restartCount"] and now["ready"]

    await eventually(lambda: all(map(is_back, pods)))


async def nothing_was_lost(stages):
    assert (await stages.starting.finish()).results == RAN_ONCE
    assert (await stages.running.release()).results == RAN_ONCE
    assert await stages.idle.output("cat file") == "kept\n"


@pytest.mark.parametrize("component", ["broker", "operator"])
async def test_killing_every_replica_loses_nothing_at_any_stage(
    component,
    cluster,
    system,
    sandboxes,
    create,
    sandbox_of,
    stages,
    begin_starting,
    begin_closing,
    guarantees_hold,
):
    finish_closing = await begin_closing()
    # A full quota stops the start halfway: it has its policy and its Secret, and no pod.
    quota = create(sandboxes, "v1", "ResourceQuota", spec={"hard": {"pods": "0"}})
    await eventually(lambda: sandboxes.get(f"resourcequota/{quota}")["status"])
    await begin_starting()
    await (await sandbox_of(stages.starting.talk)).reaches("Pending", "QuotaExceeded")

    victims = pods_of(system, component)
    try:
        for pod in victims:
            cluster.kill_container(container_id(pod))
        sandboxes("delete", "resourcequota", quota)
        finish_closing()
    finally:
        await have_restarted(system, victims)

    for user in (stages.starting, stages.idle, stages.running, stages.closing):
        await eventually(lambda user=user: answers(user))
    await nothing_was_lost(stages)
    await guarantees_hold()


async def answers(user):
    """Says whether the API answers. A Service learns of a ready pod a moment late."""
    with contextlib.suppress(Unavailable):
        return await user.talk.client.get(user.talk.id)


async def test_killing_the_pod_ends_its_run_once_and_the_conversation_goes_on(
    cluster,
    sandboxes,
    add_policy,
    sandbox_of,
    stages,
    begin_starting,
    begin_closing,
    guarantees_hold,
):
    users = (stages.idle, stages.running, stages.closing)
    victims = [(await sandbox_of(user.talk)).pod() for user in users]
    finish_closing = await begin_closing()
    for pod in victims:
        cluster.kill_container(container_id(pod))
    finish_closing()

    # A runtime that reaches the canary keeps waiting to be isolated, so it is killed unready.
    selector = {"matchLabels": {"mothership.dev/agent": stages.agent}}
    canary = [{"ports": [{"port": CANARY_PORT}]}]
    policy = add_policy(sandboxes, podSelector=selector, policyTypes=["Egress"], egress=canary)
    await begin_starting()
    unready = await sandbox_of(stages.starting.talk)
    await eventually(lambda: unready.status().get("address"))
    cluster.kill_container(container_id(unready.pod()))
    sandboxes("delete", "networkpolicy", policy)

    for user in (stages.starting, stages.running):
        run = await user.finish()
        assert (run.outcome, run.results) == ("sandbox_failed", [])
        assert "exit code was 137" in run.last["message"]
    assert "exit code was 137" in (await stages.idle.talk.reaches("failed")).detail
    survivors = (stages.starting, stages.idle, stages.running)
    new, idle, interrupted = await asyncio.gather(
        *(user.output("grep -r ''; true") for user in survivors)
    )
    assert (new, idle) == ("", "file:kept\n")
    assert interrupted in ("", "count:ran\n")  # A long run is saved only now and then.
    await guarantees_hold()


async def test_while_the_api_server_is_unreachable_runs_go_on_and_the_rest_waits(
    cluster, system, stages, begin_starting, guarantees_hold
):
    if not isinstance(cluster, NativeCluster):
        pytest.skip("only the native node lets the tests drop packets")

    async def says_why():
        found = await stages.starting.talk.client.get(stages.starting.talk.id)
        return "Kubernetes API does not answer" in found.detail

    clients = pods_of(system, "broker", "operator")
    rules = API_SERVER_UNREACHABLE.format(
        addresses=", ".join(pod["status"]["podIP"] for pod in clients)
    )
    cluster.run("nft", "--file=-", stdin=rules).check_returncode()
    try:
        await begin_starting()
        await eventually(says_why)
        await stages.closing.talk.client.close(stages.closing.talk.id)
        assert await stages.idle.output("cat file") == "kept\n"
    finally:
        cluster.run("nft", "delete table ip api_unreachable").check_returncode()

    await nothing_was_lost(stages)
    await guarantees_hold()
    await all_ready(system, "broker", "operator")
