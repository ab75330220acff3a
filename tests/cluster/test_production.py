"""A release set up as for a real cluster: a private CA, pull secrets, scheduling, `helm test`."""

import contextlib
import json
from pathlib import Path

import pytest
import yaml

from mothership.operator.eviction import DO_NOT_DISRUPT, SAFE_TO_EVICT
from tests.cluster import releases, services
from tests.cluster.installing import NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import ClusterError
from tests.cluster.test_loading import NEXT_LEAP_DAY, POSITIONS, run_now
from tests.cluster.waiting import eventually
from tests.support import certificates
from tests.support.installation import Installation
from tests.support.model import say

pytestmark = [pytest.mark.cluster, pytest.mark.independent]

NAME = "mothership-real"
HOST = f"secured.{NAMESPACE}.svc"
SECURED = f"https://{HOST}:8443"
CREDENTIALS = json.dumps({"auths": {"registry.invalid": {"username": "a", "password": "decoy"}}})
TOLERATION = {"key": "sandboxes", "operator": "Exists", "effect": "NoSchedule"}


def proxy(image, pem):
    container = {
        "image": image,
        "command": ["python", "-c", Path(__file__).with_name("tls_proxy.py").read_text()],
        "env": [{"name": "SERVER_PEM", "value": pem}],
    }
    deployment, service = services.served("secured", 8443, container | releases.SMALL_REQUEST)
    service["spec"]["ports"] = [{"name": f"p{port}", "port": port} for port in (8443, 5432)]
    return [deployment, service]


def scheduled_load():
    """Returns the values of a scheduled load, and the Secret that they name."""
    client, secret = Installation.of_cluster().register_client(
        {"roles": ["skylight-public-loader"]}
    )
    load = {
        "schedule": NEXT_LEAP_DAY,
        "owner": "public",
        "files": ["/import/patrol.csv"],
        "volume": {"secret": {"secretName": "loader"}},
        "tokenUrl": f"{SECURED}/issuer/token",
        "clientId": client,
        "existingSecret": {"name": "loader", "key": "secret"},
    }
    return load, services.secret("loader", secret=secret, **{"patrol.csv": POSITIONS})


@pytest.fixture(scope="module")
def its_sandboxes(cluster):
    """Installs the release. All that it calls is behind TLS, signed by the private CA."""
    system, issued = Kubectl(cluster, NAMESPACE), certificates.issue(HOST)
    load, secret = scheduled_load()
    skylight = {"volume": {"enabled": False}, "loads": {"ais": load}}
    values = releases.small_values(system, skylight=skylight)
    with contextlib.ExitStack() as stack:
        objects = yaml.safe_dump_all([secret, *proxy(values["image"], issued.server)])
        stack.callback(system, "delete", "--filename=-", "--ignore-not-found", stdin=objects)
        system("apply", "--filename=-", stdin=objects)
        system.await_rollout("secured")
        database = releases.database_url(stack.enter_context(releases.new_database(system)), HOST)
        shippy = values["profiles"]["shippy"]
        shippy["upstreams"][0]["url"] = f"{SECURED}/upstream"
        shippy["warmPool"] = {"size": 1}
        values["oidc"]["jwksUrl"] = f"{SECURED}/issuer/jwks.json"
        values["model"]["url"] = f"{SECURED}/model"
        scheduling = {"nodeSelector": {"kubernetes.io/os": "linux"}, "tolerations": [TOLERATION]}
        values |= {
            "privateCa": {"certificates": issued.ca},
            "database": {"url": f"{database}?sslmode=verify-full"},
            "packageIndexUrl": f"{SECURED}/index/simple/",
            "registry": {"credentials": CREDENTIALS},
            "sandboxes": {"scheduling": scheduling, "blockDrains": True},
        }
        yield stack.enter_context(releases.installed(system, NAME, values))


@pytest.fixture
async def release(system, installation, its_sandboxes):
    async with releases.serving(system, installation, NAME) as release:
        yield release


async def test_the_private_ca_is_trusted_for_every_call_out(system, release, model):
    await run_now(system, f"{NAME}-load-ais")
    async with release.talk("ana") as talk:
        assert (await talk.ask(await model.script(say("Aye.")))).text == "Aye."
        assert '"ana"' in (await talk.request("GET", "/upstreams/directory/whoami"))[1]
        assert "tidetable (1.0)" in await talk.output("pip index versions tidetable")
        found = await talk.client.upstream("shippy", "skylight/v1/tracks/search", "POST", {})
        assert found["count"] == 3

    fetch = ("python", "-c", f"import httpx; httpx.get('{SECURED}')")
    with pytest.raises(ClusterError, match="CERTIFICATE_VERIFY_FAILED"):
        system("exec", f"deployment/{NAME}-broker", "--", "env", "-u", "SSL_CERT_FILE", *fetch)


async def test_a_pod_is_placed_as_asked_and_may_be_evicted_only_until_it_is_claimed(
    release, its_sandboxes
):
    def warm():
        members = its_sandboxes.items(
            "sessionsandboxes", "--selector=mothership.dev/created-by=pool"
        )
        return [each["metadata"]["name"] for each in members if each["status"]["phase"] == "Ready"]

    def annotations():
        return its_sandboxes.get(f"pod/{name}")["metadata"]["annotations"]

    def evict():
        path = f"/api/v1/namespaces/{its_sandboxes.namespace}/pods/{name}/eviction?dryRun=All"
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        its_sandboxes("create", f"--raw={path}", "--filename=-", stdin=json.dumps(eviction))

    (name,) = await eventually(warm)
    await eventually(lambda: its_sandboxes.get("agentprofile/shippy")["status"]["warm"])
    spec = its_sandboxes.get(f"pod/{name}")["spec"]
    assert spec["nodeSelector"] == {"kubernetes.io/os": "linux"}
    assert TOLERATION in spec["tolerations"]
    assert its_sandboxes.get(f"secret/{spec['imagePullSecrets'][0]['name']}")
    assert (annotations()[SAFE_TO_EVICT], DO_NOT_DISRUPT in annotations()) == ("true", False)
    evict()

    async with release.talk() as talk:
        assert await talk.output("cat /proc/sys/kernel/hostname") == f"{name}\n"
        await eventually(lambda: annotations()[SAFE_TO_EVICT] == "false")
        assert annotations()[DO_NOT_DISRUPT] == "true"
        with pytest.raises(ClusterError, match="disruption budget"):
            evict()
        assert await talk.output("echo alive") == "alive\n"


async def test_helm_test_passes_where_sandboxes_are_isolated(system, its_sandboxes):
    code, output = await releases.helm_test(system, NAME, its_sandboxes)
    assert code == 0, output
    assert "shippy: the sandbox reaches the gateway, and not the canary." in output
    assert "shippy: a pod that is no broker cannot reach it." in output


async def test_helm_test_fails_where_ingress_is_open(system, add_policy, its_sandboxes):
    add_policy(its_sandboxes, podSelector={}, policyTypes=["Ingress"], ingress=[{}])
    code, output = await releases.helm_test(system, NAME, its_sandboxes)
    assert code == 1
    assert "NetworkNotIsolated: A pod that is no broker reached the sandbox." in output
