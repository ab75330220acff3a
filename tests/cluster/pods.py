"""Finds the pods of the test release, and reads their containers' status and their metrics."""

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.cluster.installing import INSTANCE_LABEL, RELEASE
from tests.cluster.kubectl import Kubectl
from tests.cluster.reaching import reach

METRICS_PORT = 8083
COMPONENT_LABEL = "app.kubernetes.io/component"


def selector(*components: str) -> str:
    """Selects these components of the test release. Other releases share its namespace."""
    return f"{INSTANCE_LABEL}={RELEASE},{COMPONENT_LABEL} in ({','.join(components)})"


def pods_of(system: Kubectl, *components: str) -> list[dict]:
    return system.live_pods(selector(*components))


def metric_of(system: Kubectl, pod: str, metric: str, **labels: str) -> float:
    """Adds up the samples with those labels in one pod, which is named as `pod/NAME`."""
    with reach(system, pod, METRICS_PORT) as url:
        text = httpx.get(f"{url}/metrics", trust_env=False, timeout=30).text
    samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
    return sum(s.value for s in samples if s.name == metric and labels.items() <= s.labels.items())


def container_of(pod: dict) -> dict:
    """Returns the status of the pod's first container, which is empty until it is scheduled."""
    return pod["status"].get("containerStatuses", [{}])[0]


def container_id(pod: dict) -> str:
    """Returns the id as the container runtime knows it, without `containerd://`."""
    return container_of(pod)["containerID"].partition("://")[2]
