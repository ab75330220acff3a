"""Each way that a sandbox can be held up or fail, brought about on the real cluster."""

import json
import uuid

import pytest
from fastapi import FastAPI, Response

from mothership.errors import Refused
from tests.cluster.installing import API_PORT, CANARY_PORT, GATEWAY_PORT, INSTANCE_LABEL, RELEASE
from tests.cluster.pods import COMPONENT_LABEL
from tests.cluster.providers import NativeCluster
from tests.cluster.waiting import eventually
from tests.support.serving import serving

pytestmark = pytest.mark.cluster


@pytest.fixture
async def registry(cluster):
    """Names an image in a registry that answers every request for it with the given status."""
    if not isinstance(cluster, NativeCluster):
        pytest.skip("only the native node can reach a server of the test's")
    app = FastAPI()

    @app.api_route("/v2/{status}/{rest:path}", methods=["GET", "HEAD"])
    def answer(status: int):
        return Response(status_code=status)

    async with serving(app) as url:
        yield lambda status: f"localhost:{url.rpartition(':')[2]}/{status}:{uuid.uuid4().hex}"


@pytest.fixture
def open_only(add_policy, system):
    """Closes the brokers' other ports, to all pods or only to the sandboxes of one agent."""

    def open_only(*ports, agent=None):
        brokers = {"matchLabels": {INSTANCE_LABEL: RELEASE, COMPONENT_LABEL: "broker"}}
        rules = [{"ports": [{"port": port} for port in ports]}]
        if agent:
            others = {"key": "mothership.dev/agent", "operator": "NotIn", "values": [agent]}
            peer = {"namespaceSelector": {}, "podSelector": {"matchExpressions": [others]}}
            rules.append({"from": [peer]})
        return add_policy(system, podSelector=brokers, ingress=rules)

    return open_only


async def test_a_missing_profile_is_named(add_sandbox, converse):
    sandbox = add_sandbox("no-such-agent")
    assert "'no-such-agent'" in await sandbox.reaches("Failed", "ProfileNotFound")
    assert await sandbox.events("ProfileNotFound") == {("Warning", "ProfileNotFound")}
    assert sandbox.remains() == {"sessionsandbox"}
    with pytest.raises(Refused, match="no-such-agent"):
        await converse("no-such-agent")


async def test_an_invalid_profile_is_named_and_hides_no_other(
    add_sandbox, add_profile, installation
):
    # The API server's patterns know only ASCII white space, so this one gets past the CRD.
    agent = add_profile(image="agent\N{NO-BREAK SPACE}1")
    assert "image" in await add_sandbox(agent).reaches("Failed", "ProfileInvalid")
    async with installation.client() as client:
        offered = {each.name for each in await client.agents()}
    assert offered & {agent, "shippy", "limited"} == {"shippy", "limited"}


async def test_a_missing_image_fails_long_before_the_time_out(
    registry, add_profile, converse, sandbox_of
):
    image = registry(404)
    talk = await converse(add_profile(image=image, timeouts={"startSeconds": 3600}))
    sandbox = await sandbox_of(talk)
    failure = (await talk.ask("!true")).last["message"]
    assert "ImageUnavailable" in failure
    assert image in failure
    await eventually(lambda: sandbox.pod() is None)
    assert "ImageUnavailable" in sandbox.describe()


async def test_a_pull_that_fails_for_a_while_is_waited_for(
    registry, cluster, sandboxes, add_profile, add_sandbox
):
    image, real = registry(503), sandboxes.get("agentprofile/shippy")["spec"]["image"]
    sandbox = add_sandbox(add_profile(image=image))
    assert "503" in await sandbox.reaches("Pending", "ImagePullRetrying")
    with cluster.alias(real, image):
        await sandbox.becomes_ready()


async def test_a_refusal_by_admission_is_quoted(add_sandbox, add_profile):
    sandbox = add_sandbox(add_profile(runtimeClassName="no-such-class"))
    assert "no-such-class" in await sandbox.reaches("Failed", "PodRefused")


@pytest.mark.disrupts_release
async def test_a_full_quota_holds_a_sandbox_until_there_is_room(create, sandboxes, add_sandbox):
    quota = create(sandboxes, "v1", "ResourceQuota", spec={"hard": {"pods": "0"}})
    await eventually(lambda: sandboxes.get(f"resourcequota/{quota}")["status"])
    sandbox = add_sandbox()
    assert quota in await sandbox.reaches("Pending", "QuotaExceeded")
    token = sandbox.secret("sandbox-token")
    sandboxes("delete", "resourcequota", quota)
    await sandbox.becomes_ready()
    assert sandbox.secret("sandbox-token") == token


async def test_an_unschedulable_pod_waits_and_then_times_out(
    create, sandboxes, add_sandbox, add_profile
):
    nowhere = {"nodeSelector": {"no-such-label": "yes"}}
    name = create(sandboxes, "node.k8s.io/v1", "RuntimeClass", handler="runc", scheduling=nowhere)
    sandbox = add_sandbox(add_profile(runtimeClassName=name, timeouts={"startSeconds": 10}))
    assert "selector" in await sandbox.reaches("Pending", "Unschedulable")
    assert "Unschedulable" in await sandbox.reaches("Failed", "StartTimeout")
    await eventually(lambda: sandbox.pod() is None)


async def test_running_out_of_memory_is_named(add_sandbox, add_profile):
    sandbox = add_sandbox(add_profile(resources={"memory": "16Mi", "disk": "1Mi"}))
    assert "resources.memory" in await sandbox.reaches("Failed", "OutOfMemory")


async def test_an_eviction_is_named(add_sandbox, sandboxes):
    sandbox = add_sandbox()
    await sandbox.becomes_ready()
    path = f"/api/v1/namespaces/{sandboxes.namespace}/pods/{sandbox.name}/eviction"
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": sandbox.name}}
    sandboxes("create", f"--raw={path}", "--filename=-", stdin=json.dumps(eviction))
    assert "Eviction API" in await sandbox.reaches("Failed", "Evicted")


@pytest.mark.disrupts_release
async def test_no_pod_is_created_while_the_canary_is_silent(open_only, add_sandbox, system):
    policy = open_only(API_PORT, GATEWAY_PORT)
    await eventually(lambda: not operator_reaches_canary(system))
    sandbox = add_sandbox()
    await sandbox.reaches("Pending", "CanaryUnreachable")
    assert sandbox.remains() == {"sessionsandbox"}
    system("delete", "networkpolicy", policy)
    await sandbox.becomes_ready()


async def test_a_pod_that_cannot_reach_the_gateway_says_so(open_only, add_profile, add_sandbox):
    agent = add_profile()
    open_only(API_PORT, CANARY_PORT, agent=agent)
    sandbox = add_sandbox(agent)
    await sandbox.reaches("Failed", "GatewayUnreachable")
    assert "does not answer" in sandbox.kubectl("logs", sandbox.name)


async def test_a_sandbox_neither_uses_nor_deletes_a_secret_that_has_its_name(
    create, sandboxes, add_sandbox
):
    name = create(sandboxes, "v1", "Secret", stringData={"decoy": "decoy"})
    sandbox = add_sandbox(name=name)
    assert "Secret" in await sandbox.reaches("Pending", "NameInUse")
    assert sandbox.pod() is None
    sandboxes("delete", sandbox.resource)
    await eventually(lambda: "networkpolicy" not in sandbox.remains())
    assert sandbox.remains() == {"secret"}


def operator_reaches_canary(system):
    address = (f"{RELEASE}-gateway", CANARY_PORT)
    program = f"import socket; s = socket.socket(); s.settimeout(1); print(s.connect_ex({address}))"
    return system("exec", f"deployment/{RELEASE}-operator", "--", "python", "-c", program) == "0"
