"""Finds the pods of the test release, and reads their containers' status."""

from tests.cluster.installing import INSTANCE_LABEL, RELEASE
from tests.cluster.kubectl import Kubectl

COMPONENT_LABEL = "app.kubernetes.io/component"


def selector(*components: str) -> str:
    """Selects these components of the test release. Other releases share its namespace."""
    return f"{INSTANCE_LABEL}={RELEASE},{COMPONENT_LABEL} in ({','.join(components)})"


def pods_of(system: Kubectl, *components: str) -> list[dict]:
    return system.live_pods(selector(*components))


def container_of(pod: dict) -> dict:
    """Returns the status of the pod's first container, which is empty until it is scheduled."""
    return pod["status"].get("containerStatuses", [{}])[0]


def container_id(pod: dict) -> str:
    """Returns the id as the container runtime knows it, without `containerd://`."""
    return container_of(pod)["containerID"].partition("://")[2]
