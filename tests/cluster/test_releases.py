"""What an installed release may do, and that it leaves another alone."""

import pytest

from mothership.client import Client
from mothership.errors import Refused
from tests.cluster import installing, probes, releases
from tests.cluster.installing import API_PORT, GATEWAY_PORT, NAMESPACE, RELEASE, SANDBOX_NAMESPACE
from tests.cluster.providers import ClusterError
from tests.cluster.reaching import forwarded
from tests.support.model import say
from tests.support.talking import Talk

pytestmark = pytest.mark.cluster

GATED = "mothership-gated"
SECOND = "mothership-second"
SECOND_SANDBOXES = f"{NAMESPACE}-{SECOND}-sandboxes"


def may(cluster, component, action, namespace):
    account = f"--as=system:serviceaccount:{NAMESPACE}:{RELEASE}-{component}"
    answer = cluster.run("kubectl", "auth", "can-i", account, "-n", namespace, *action.split())
    return {"yes": True, "no": False}[answer.stdout.split()[0]]


@pytest.mark.parametrize(
    ("component", "allowed", "denied"),
    [
        (
            "broker",
            "patch secrets",
            ["create pods", "list secrets", "patch sbx --subresource=status", "patch aprof"],
        ),
        ("operator", "create pods", ["patch secrets", "list secrets"]),
        ("operator", "create sbx", ["patch sbx", "patch aprof"]),  # For the pool.
        ("test", "delete sbx/helm-test", ["delete sbx/other", "get sbx/other", "get secrets"]),
    ],
)
@pytest.mark.independent
def test_each_component_has_its_own_rights_in_one_namespace(cluster, component, allowed, denied):
    never = ["create pods --subresource=exec", "patch networkpolicies", "create rolebindings"]
    never += ["patch crd/agentprofiles.mothership.dev"]
    assert may(cluster, component, allowed, SANDBOX_NAMESPACE)
    assert [
        each for each in denied + never if may(cluster, component, each, SANDBOX_NAMESPACE)
    ] == []
    for action in (allowed, "get secrets", "list sbx", "list namespaces"):
        assert not may(cluster, component, action, NAMESPACE)


def test_the_sandbox_namespace_refuses_a_privileged_pod(sandboxes):
    with pytest.raises(ClusterError, match='violates PodSecurity "restricted'):
        sandboxes("run", "plain", "--image=localhost/none:1", "--dry-run=server")


@pytest.fixture
def second_release(system, add_volume):
    """In the same namespace as the first, with the chart's default of one broker on SQLite."""
    add_volume()
    try:
        installing.install_release(system, SECOND, releases.small_values(system))
        yield
    finally:
        installing.helm(system, "uninstall", SECOND, "--ignore-not-found", "--wait")
        system("delete", "persistentvolumeclaim", f"{SECOND}-data", "--ignore-not-found")


@pytest.mark.usefixtures("second_release")
async def test_a_second_release_on_sqlite_leaves_the_first_alone(cluster, converse, system):
    first = await converse()
    await first.output("echo first >file")
    gateways = {
        name: ("tcp", system.get(f"service/{name}-gateway")["spec"]["clusterIP"], GATEWAY_PORT)
        for name in (RELEASE, SECOND)
    }

    with forwarded(system, f"service/{SECOND}", API_PORT) as url:
        async with Client(url, first.client.token) as client:
            started = await client.create("shippy")
            async with client.chat(started.id) as chat:
                second = Talk(client, started.id, chat)
                await second.output("echo second >file")
                assert await probes.run(first, "connect", gateways) == [RELEASE]
                assert await probes.run(second, "connect", gateways) == [SECOND]
                assert not may(cluster, "broker", "get secrets", SECOND_SANDBOXES)

                system("rollout", "restart", f"deployment/{SECOND}-broker")
                system.await_rollout(f"{SECOND}-broker")
                assert await second.output("cat file") == "second\n"
                assert [each.id for each in await client.conversations()] == [second.id]

    installing.helm(system, "uninstall", SECOND, "--wait")
    assert system.get(f"namespace/{SECOND_SANDBOXES}") is None
    assert system.get(f"persistentvolumeclaim/{SECOND}-data") is not None
    assert system.get("crd/agentprofiles.mothership.dev", "crd/sessionsandboxes.mothership.dev")
    assert await first.output("cat file") == "first\n"


@pytest.mark.independent
async def test_where_evaluation_is_required_an_unevaluated_edit_reaches_no_user(
    system, installation, model, add_volume
):
    def edit(**changes):
        profiles.patch("agentprofile/shippy", {"spec": changes})

    add_volume()
    values = releases.small_values(system, evaluation={"required": True})
    with releases.installed(system, GATED, values) as profiles:
        spec = profiles.get("agentprofile/shippy")["spec"]
        passed = {name: spec[name] for name in ("image", "model", "harness")}
        async with releases.serving(system, installation, GATED) as gated, gated.client() as client:
            assert await client.agents() == []
            with pytest.raises(Refused, match="no agent"):
                await client.create("shippy")

            edit(evaluation=passed | {"at": "2026-01-01T00:00:00Z"})
            edit(model="an-untried-model", image="localhost/untried:1")
            marker = await model.script(say("Aye."))
            async with gated.talk() as talk:
                assert (await talk.ask(marker)).text == "Aye."

                edit(evaluators=["somebody-else"])
                await talk.client.close(talk.id)
                assert "ProfileWithheld" in (await talk.ask("!true")).last["message"]

    assert [request.body["model"] for request in await model.requests(marker)] == [spec["model"]]
