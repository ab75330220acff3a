"""What code in a sandbox can reach and read. Each refusal stands beside something that works."""

import asyncio
import contextlib
import json
import uuid
from pathlib import Path

import pytest

from agent_runtime.protocol import RUNTIME_PORT
from tests.cluster import probes, releases
from tests.cluster.installing import API_PORT, CANARY_PORT, GATEWAY_PORT, MODEL_KEY, RELEASE
from tests.cluster.kubectl import Kubectl
from tests.cluster.pods import container_id, pods_of
from tests.cluster.providers import NativeCluster
from tests.cluster.waiting import eventually
from tests.support.model import say

pytestmark = pytest.mark.cluster

DECOY_PORT = 8000


@pytest.fixture
def decoy_server(create, system, sandboxes):
    container = {
        "name": "decoy",
        "image": sandboxes.get("agentprofile/shippy")["spec"]["image"],
        "command": ["python", "-m", "http.server", "--directory=/workspace", str(DECOY_PORT)],
        "resources": {"requests": {"cpu": "10m"}},
        "readinessProbe": {"tcpSocket": {"port": DECOY_PORT}, "periodSeconds": 1},
    }
    spec = {"containers": [container], "terminationGracePeriodSeconds": 1}
    pod = f"pod/{create(system, 'v1', 'Pod', spec=spec)}"
    system("wait", "--for=condition=Ready", pod, "--timeout=120s")
    return system.get(pod)["status"]["podIP"]


@pytest.fixture
def targets(cluster, system, decoy_server):
    def service(kubectl, name):
        return kubectl.get(f"service/{name}")["spec"]["clusterIP"]

    broker = pods_of(system, "broker")[0]
    resolver = system("exec", "deployment/outside", "--", "grep", "nameserver", "/etc/resolv.conf")
    return {
        "gateway": ("tcp", service(system, f"{RELEASE}-gateway"), GATEWAY_PORT),
        "canary": ("tcp", service(system, f"{RELEASE}-gateway"), CANARY_PORT),
        "API": ("tcp", service(system, RELEASE), API_PORT),
        "API on a broker's pod": ("tcp", broker["status"]["podIP"], API_PORT),
        "maritime API": ("tcp", service(system, f"{RELEASE}-skylight"), API_PORT),
        "database": ("tcp", service(system, "postgresql"), 5432),
        "Kubernetes": ("tcp", service(Kubectl(cluster, "default"), "kubernetes"), 443),
        "DNS": ("dns", resolver.split()[1], 53),
        "decoy": ("tcp", decoy_server, DECOY_PORT),
    }


@contextlib.contextmanager
def without_default_deny(sandboxes):
    policy = sandboxes.get("networkpolicy/default.deny")
    kept = {key: policy["metadata"][key] for key in ("name", "labels", "annotations")}
    sandboxes("delete", "networkpolicy/default.deny")
    try:
        yield
    finally:
        sandboxes.apply({**policy, "metadata": kept})


@pytest.mark.disrupts_release
async def test_only_the_gateway_answers_until_the_policies_are_removed(
    converse, sandbox_of, sandboxes, targets
):
    mine, other = await converse(), await converse()
    pods = [await sandbox_of(mine), await sandbox_of(other)]
    await pods[1].becomes_ready()
    targets["other pod"] = ("tcp", pods[1].status()["address"], RUNTIME_PORT)

    async def all_answer():
        return await probes.run(mine, "connect", targets) == list(targets)

    assert await probes.run(mine, "connect", targets) == ["gateway"]
    with without_default_deny(sandboxes):
        sandboxes("delete", "networkpolicies", *(pod.name for pod in pods))
        await eventually(all_answer)


async def test_a_pod_that_has_lost_its_own_policy_reaches_nothing(add_sandbox, sandboxes, targets):
    sandbox = add_sandbox()
    await sandbox.becomes_ready()
    program = probes.command("connect", targets)

    def answering():
        return json.loads(sandboxes("exec", sandbox.name, "--", *program))

    assert answering() == ["gateway"]
    sandboxes("delete", "networkpolicy", sandbox.name)
    await eventually(lambda: answering() == [])


async def test_a_search_of_the_pod_finds_decoys_and_no_credential(converse, sandbox_of, model):
    talk = await converse()
    assert (await talk.ask(await model.script(say("The key was used.")))).outcome == "success"
    assert (await talk.request("GET", "/upstreams/directory/whoami"))[0] == 200
    in_file, in_process = uuid.uuid4().hex, uuid.uuid4().hex
    await talk.output(f"echo {in_file} >/tmp/decoy")
    await talk.output(f"DECOY={in_process} setsid sleep 300 >/dev/null 2>&1 & sleep 0.2")
    sandbox = await sandbox_of(talk)
    assert sandbox.secret("user-token") == talk.client.token
    wanted = {
        "decoy in a file": in_file,
        "decoy in a process": in_process,
        "sandbox token": sandbox.secret("sandbox-token"),
        "JWT": talk.client.token.rpartition(".")[2],
        "model key": MODEL_KEY,
        "link key": sandbox.secret("link-key"),
    }

    found = await probes.run(talk, "search", {k: text[::-1] for k, text in wanted.items()})

    assert "files" in found["decoy in a file"]
    assert "processes" in found["decoy in a process"]
    assert {"environment", "memory"} <= set(found["sandbox token"])
    assert (found["JWT"], found["model key"], found["link key"]) == ([], [], [])


@pytest.fixture(
    params=[
        pytest.param("enforcement is off", marks=pytest.mark.disrupts_cluster),
        pytest.param("a policy allows everything", marks=pytest.mark.disrupts_release),
    ]
)
def open_network(request, cluster, add_policy, sandboxes):
    if request.param == "a policy allows everything":
        yield add_policy(sandboxes, podSelector={}, policyTypes=["Egress"], egress=[{}])
        return
    if not cluster.can_switch_enforcement:
        pytest.skip("only the native node can switch enforcement off")
    cluster.set_enforcement(False)
    yield
    cluster.set_enforcement(True)


@pytest.mark.usefixtures("open_network")
async def test_without_isolation_no_sandbox_becomes_ready_and_everyone_is_told_why(
    converse, sandbox_of, system, sandboxes
):
    def pool_is_empty():
        status = sandboxes.get("agentprofile/shippy")["status"]
        return status["warm"] == 0 and "NetworkNotIsolated" in status.get("poolProblem", "")

    await eventually(pool_is_empty)
    talk = await converse()
    sandbox = await sandbox_of(talk)

    run, (code, output) = await asyncio.gather(
        talk.ask("!true"), releases.helm_test(system, RELEASE, sandboxes)
    )

    assert run.types == ["RUN_STARTED", "RUN_ERROR"]
    assert "NetworkNotIsolated" in run.last["message"]
    assert "NetworkNotIsolated" in (await talk.client.get(talk.id)).detail
    assert await sandbox.events("NetworkNotIsolated") == {
        ("Normal", "Starting"),
        ("Warning", "NetworkNotIsolated"),
    }
    assert "Use a network plugin that enforces NetworkPolicy" in sandbox.describe()
    assert code == 1
    assert "A sandbox of limited failed the test. NetworkNotIsolated" in output
    assert "Use a network plugin that enforces NetworkPolicy" in output


def process_of(pod):
    """Returns the id, on this machine, of a process in the pod's container."""
    container = container_id(pod)
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if container in (process / "cgroup").read_text():
                return process.name
    raise AssertionError(f"No process is in the container {container}.")


async def test_a_pod_with_a_second_interface_ends_itself(cluster, add_sandbox, sandboxes):
    if not isinstance(cluster, NativeCluster):
        pytest.skip("only the native node lets the tests change a pod's network")
    sandbox = add_sandbox()
    await sandbox.becomes_ready()
    inside = ("nsenter", "--net", f"--target={process_of(sandbox.pod())}")
    add = "ip link add name net1 up type veth peer name net1-peer"
    cluster.run(*inside, *add.split()).check_returncode()

    await eventually(lambda: sandbox.status()["phase"] == "Failed")
    assert "The pod has the interfaces eth0, net1." in sandboxes("logs", sandbox.name)
