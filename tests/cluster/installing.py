"""Builds the real images and installs the real chart, with two brokers on PostgreSQL."""

import contextlib
import json
from collections.abc import Iterator

from mothership.embedded.issuer import AUDIENCE
from mothership.embedded.state import Instance, State
from tests.cluster import services
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import Cluster, ClusterError
from tests.cluster.providers.host import CACHE, REPOSITORY, announce, in_parallel, locked
from tests.cluster.providers.tools import SEAWEEDFS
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
    """Builds and installs everything. If the source is unchanged, no pod is restarted."""
    kubectl = Kubectl(cluster, NAMESPACE)
    kubectl.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
    images, _ = in_parallel(lambda: _build_images(kubectl), lambda: _start_database(kubectl))
    for deployment in ("postgresql", "outside"):
        kubectl.await_rollout(deployment)
    SEAWEEDFS.install()  # A test copies it into a pod, and tests reach no package server.
    announce("installing the chart")
    install_release(kubectl, RELEASE, values(*images))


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
        "operator": {"isolationSeconds": 15, "auditSeconds": 5},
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
    """Yields the environment variables with which a command reaches the installation."""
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


def _build_images(kubectl: Kubectl) -> tuple[str, str, str]:
    """Returns the images of the broker, the maritime API and Shippy."""
    build = kubectl.cluster.build

    def build_servers() -> tuple[str, str]:
        broker = build("Dockerfile.broker", "mothership-broker")
        _start_outside(kubectl, broker)
        return broker, build("Dockerfile.broker", "mothership-skylight", target="skylight")

    def build_agents() -> str:
        # Tests run inside the cluster's network, where pip reaches no index to build it.
        build("Dockerfile.agent", "mothership-ranger", {"AGENT": "ranger"})
        return build("Dockerfile.agent", "mothership-shippy", {"AGENT": "shippy"})

    # Both Dockerfiles start with this stage. Parallel builds would each make their own copy.
    build("Dockerfile.agent", "mothership-common", target="common")
    (broker, maritime), shippy = in_parallel(build_servers, build_agents)
    return broker, maritime, shippy


def _start_database(kubectl: Kubectl) -> None:
    image = kubectl.cluster.build("tests/cluster/images/postgresql.Dockerfile", "postgresql")
    url = f"postgresql://postgres:{DATABASE_PASSWORD}@postgresql.{NAMESPACE}.svc/postgres"
    kubectl.apply(
        services.secret("database", url=url), *services.postgresql(image, DATABASE_PASSWORD)
    )


def _start_outside(kubectl: Kubectl, broker_image: str) -> None:
    _publish(url="")  # This creates the issuer's key. `variables` fills in the address.
    kubectl.apply(*services.outside(broker_image, MODEL_KEY, ISSUER, STATE.issuer().jwks()))


def _publish(url: str) -> None:
    with locked("state"):
        STATE.folder.mkdir(mode=0o700, exist_ok=True)
        STATE.publish(Instance(url=url, issuer=ISSUER))
