"""Builds the real images and installs the real chart, with two brokers on PostgreSQL."""

import contextlib
import json
from collections.abc import Iterator

from mothership.embedded.issuer import AUDIENCE
from mothership.embedded.state import Instance, State
from tests.cluster import services
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import Cluster, ClusterError
from tests.cluster.providers.host import CACHE, REPOSITORY, announce, locked
from tests.cluster.reaching import reach

CHART = REPOSITORY / "charts" / "mothership"
RELEASE = NAMESPACE = "mothership-test"
SANDBOX_NAMESPACE = f"{RELEASE}-sandboxes"
INSTANCE_LABEL = "app.kubernetes.io/instance"
API_PORT, GATEWAY_PORT, CANARY_PORT = 8080, 8081, 8082

OUTSIDE = f"http://outside.{NAMESPACE}.svc:{services.OUTSIDE_PORT}"
ISSUER = f"{OUTSIDE}/issuer"
SIGN_IN = {"clientId": "web", "authorizeParameters": {"audience": AUDIENCE}}
MODEL_KEY = "decoy-model-key-of-the-test-cluster"
DATABASE_PASSWORD = "decoy-password"
LIFTED_LIMITS = {
    "sandboxesPerUser": 100_000,
    "sandboxesInTotal": 100_000,
    "messagesPerMinute": 100_000,
    "gatewayRequestsPerMinute": 100_000,
    "socketsPerUser": 100_000,
    "requestsPerSecond": 100_000,
}
"""For the benchmarks and the soak, which do the work of many users with a few."""
STATE = State(CACHE / "state")


def install(cluster: Cluster) -> None:
    """Changes nothing, and restarts nothing, unless the source has changed."""
    broker_image = cluster.build("Dockerfile.broker", "mothership-broker")
    maritime_image = cluster.build("Dockerfile.broker", "mothership-skylight", target="skylight")
    agent_image = cluster.build("Dockerfile.agent", "mothership-shippy", {"AGENT": "shippy"})
    # Its test finds this in the cache. From inside the cluster, pip could not reach an index.
    cluster.build("Dockerfile.agent", "mothership-ranger", {"AGENT": "ranger"})
    database_image = cluster.build("tests/cluster/images/postgresql.Dockerfile", "postgresql")
    kubectl = Kubectl(cluster, NAMESPACE)
    announce("starting PostgreSQL and the test services")
    _start_services(kubectl, broker_image, database_image)
    announce("installing the chart")
    install_release(kubectl, RELEASE, values(broker_image, maritime_image, agent_image))


def build_openclaw(cluster: Cluster) -> str:
    return cluster.build(
        "Dockerfile.agent", "mothership-shippy-openclaw", {"AGENT": "shippy"}, target="openclaw"
    )


def values(broker_image: str, maritime_image: str, agent_image: str) -> dict:
    """The test release's values. The pool, the limits and the sweep keep the chart's defaults."""
    directory = {
        "name": "directory",
        "url": f"{OUTSIDE}/upstream",
        "methods": ["GET", "POST"],
        "paths": ["/whoami", "/echo"],
    }
    profile = {
        "image": agent_image,
        "thinking": True,
        "directCommands": True,
        "upstreams": [directory],
        # The scheduler counts requests, and one small node has to hold every test's sandboxes.
        "resources": {"cpuRequest": "10m", "memory": "384Mi", "disk": "256Mi"},
    }
    return {
        "image": broker_image,
        "oidc": {"issuer": ISSUER, "audience": AUDIENCE, **SIGN_IN},
        "web": {"allowedOrigins": ["https://portal.test", "https://other.test"]},
        "model": {"url": f"{OUTSIDE}/model", "key": MODEL_KEY},
        "packageIndexUrl": f"{OUTSIDE}/index/simple/",
        "database": {"existingSecret": {"name": "database", "key": "url"}},
        "broker": {"replicas": 2},
        # Several tests wait for these two to run out, which would take half a minute each time.
        "operator": {"isolationSeconds": 8, "auditSeconds": 5},
        # The native node has no storage class, so there is no volume.
        "skylight": {"image": maritime_image, "demo": True, "volume": {"enabled": False}},
        "profiles": {
            "shippy": profile,
            "limited": {**profile, "directCommands": False, "packageIndex": False},
        },
    }


def install_release(kubectl: Kubectl, release: str, chart_values: dict, *options: str) -> None:
    """Installs or upgrades a release, and waits for its Deployments."""
    skylight = chart_values.get("skylight", {})
    if skylight.get("enabled", True) and "image" not in skylight:
        # Test images are tagged by content, so the chart cannot derive this tag from the broker's.
        image = installed_values(Kubectl(kubectl.cluster, NAMESPACE))["skylight"]["image"]
        chart_values = chart_values | {"skylight": skylight | {"image": image}}
    command = ("upgrade", "--install", release, str(CHART), "--values=-", "--history-max=3")
    # Helm's own server-side apply would refuse to undo what an interrupted test had changed.
    helm(kubectl, *command, "--server-side=false", *options, stdin=json.dumps(chart_values))
    for deployment in kubectl.items("deployments", f"--selector={INSTANCE_LABEL}={release}"):
        kubectl.await_rollout(deployment["metadata"]["name"])


def installed_values(kubectl: Kubectl) -> dict:
    return json.loads(helm(kubectl, "get", "values", RELEASE, "--output=json"))


def helm(kubectl: Kubectl, *arguments: str, stdin: str = "") -> str:
    namespace = f"--namespace={kubectl.namespace}"
    result = kubectl.cluster.run("helm", namespace, *arguments, stdin=stdin)
    if result.returncode != 0:
        raise ClusterError(f"helm {arguments[0]} failed: {result.stderr}")
    return result.stdout


@contextlib.contextmanager
def variables(cluster: Cluster) -> Iterator[dict[str, str]]:
    """What a command needs to use the installation. They hold for the length of the block."""
    kubectl = Kubectl(cluster, NAMESPACE)
    if kubectl.get(f"service/{RELEASE}") is None:
        announce("the chart is not installed; `make cluster-up` installs it")
        yield {}
        return
    with (
        reach(kubectl, f"service/{RELEASE}", API_PORT) as url,
        reach(kubectl, "service/outside", services.OUTSIDE_PORT) as outside_url,
    ):
        _publish(url)
        yield {
            "MOTHERSHIP_URL": url,
            "MOTHERSHIP_TEST_OUTSIDE_URL": outside_url,
            "MOTHERSHIP_STATE": str(STATE.folder),
        }


def _start_services(kubectl: Kubectl, broker_image: str, database_image: str) -> None:
    _publish(url="")  # This makes the issuer's key. `variables` fills in the address.
    database = f"postgresql://postgres:{DATABASE_PASSWORD}@postgresql.{NAMESPACE}.svc/postgres"
    kubectl.apply(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
        services.secret("database", url=database),
        *services.postgresql(database_image, DATABASE_PASSWORD),
        *services.outside(broker_image, MODEL_KEY, ISSUER, STATE.issuer().jwks()),
    )
    for deployment in ("postgresql", "outside"):
        kubectl.await_rollout(deployment)


def _publish(url: str) -> None:
    with locked("state"):
        STATE.folder.mkdir(mode=0o700, exist_ok=True)
        STATE.publish(Instance(url=url, issuer=ISSUER))
