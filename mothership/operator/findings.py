"""Every reason that a sandbox's Ready condition can give, with what to do about it."""

from dataclasses import dataclass, replace

from mothership.resources import Phase

MAX_DETAIL_CHARS = 600


@dataclass(frozen=True)
class Finding:
    """A sandbox's phase, with the reason and the message for its Ready condition."""

    phase: Phase
    reason: str
    message: str

    def because(self, detail: str) -> "Finding":
        """Append a detail from Kubernetes or the operator. Never pass text that a pod wrote."""
        return replace(self, message=f"{self.message} {detail[:MAX_DETAIL_CHARS]}".strip())


STARTING = Finding("Pending", "Starting", "The pod is starting.")
READY = Finding("Ready", "Ready", "The runtime is isolated and listening.")

PROFILE_WITHHELD = Finding(
    "Failed",
    "ProfileWithheld",
    "The profile is a candidate, or has never passed an evaluation where one is required."
    " Promote it.",
)
CANARY_UNREACHABLE = Finding(
    "Pending",
    "CanaryUnreachable",
    "The brokers' canary port does not reply to the operator, so isolation could not be proved."
    " Check that a broker is ready, and that no policy stands between it and the operator.",
)
QUOTA_EXCEEDED = Finding(
    "Pending", "QuotaExceeded", "The namespace is full. Close sandboxes or raise its quota."
)
NAME_IN_USE = Finding(
    "Pending", "NameInUse", "Another object has this name. Delete it, or choose another name."
)
UNSCHEDULABLE = Finding(
    "Pending",
    "Unschedulable",
    "No node can take the pod. Add capacity, or lower the profile's resources.",
)
IMAGE_PULL_RETRYING = Finding(
    "Pending", "ImagePullRetrying", "The node could not pull the image, and will try again."
)

POD_REFUSED = Finding(
    "Failed", "PodRefused", "The cluster refused the pod. Change the profile or the rule it broke."
)
IMAGE_UNAVAILABLE = Finding(
    "Failed",
    "ImageUnavailable",
    "The image cannot be pulled. Check the profile's image and the nodes' access to its registry.",
)
IMAGE_RUNS_AS_ROOT = Finding(
    "Failed",
    "PodRefused",
    "The image does not name a user other than root. End its Dockerfile with a numeric USER, or"
    " set the chart's sandboxes.runAsUser.",
)
START_TIMEOUT = Finding(
    "Failed", "StartTimeout", "The sandbox was not ready within the profile's startSeconds."
)
NETWORK_NOT_ISOLATED = Finding(
    "Failed",
    "NetworkNotIsolated",
    "The pod reached a port that its NetworkPolicy forbids. Use a network plugin that enforces"
    " NetworkPolicy, and remove any other policy that opens the sandbox namespace.",
)
SECOND_INTERFACE = Finding(
    "Failed",
    "NetworkNotIsolated",
    "The pod has a second network interface, which NetworkPolicy does not cover. Its log names it."
    " On EKS, set ENABLE_V4_EGRESS and ENABLE_V6_EGRESS to false in the VPC CNI. With Multus,"
    " attach no network to the sandbox namespace's pods.",
)
GATEWAY_UNREACHABLE = Finding(
    "Failed",
    "GatewayUnreachable",
    "The pod could not reach the gateway. Check that a broker is ready, and that the brokers'"
    " namespace admits traffic from the sandbox namespace.",
)
OUT_OF_MEMORY = Finding(
    "Failed",
    "OutOfMemory",
    "The sandbox ran out of memory. Raise the profile's resources.memory, or if its node ran out,"
    " resources.memoryRequest.",
)
EVICTED = Finding(
    "Failed",
    "Evicted",
    "The pod was evicted. Check the health of its node, and if that was low on memory, raise the"
    " profile's resources.memoryRequest.",
)
LIFETIME_EXCEEDED = Finding(
    "Failed", "LifetimeExceeded", "The pod outlived the profile's lifetimeSeconds."
)
UNRESPONSIVE = Finding("Failed", "Unresponsive", "The runtime stopped answering its probe.")
POD_DELETED = Finding("Failed", "PodDeleted", "The pod was deleted, and a pod is never replaced.")
RUNTIME_EXITED = Finding(
    "Failed",
    "RuntimeExited",
    "The runtime stopped. Read the pod's log, and check that the profile's image was built from"
    " Dockerfile.agent.",
)
