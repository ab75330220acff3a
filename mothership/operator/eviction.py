"""Tells autoscalers that they may evict a warm pod, but not a pod that is in use."""

from mothership.operator.settings import OperatorSettings
from mothership.resources import GROUP
from mothership.sandboxes.kube_api import Json
from mothership.sandboxes.objects import SessionSandbox, is_warm

SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
CLAIMED_LABEL = f"{GROUP}/claimed"


def marks(sandbox: SessionSandbox, settings: OperatorSettings) -> Json:
    """Return the annotations and labels that tell autoscalers whether they may evict the pod."""
    if is_warm(sandbox):  # Otherwise its emptyDir could keep its node alive.
        return {"annotations": {SAFE_TO_EVICT: "true"}, "labels": {}}
    # The label is optional, since some network plugins recompute a pod's rules on any change.
    labels = {CLAIMED_LABEL: "true"} if settings.label_claimed_pods else {}
    return {"annotations": {SAFE_TO_EVICT: "false", DO_NOT_DISRUPT: "true"}, "labels": labels}


def lacks_marks(sandbox: SessionSandbox, pod: Json | None, settings: OperatorSettings) -> bool:
    if pod is None or sandbox.status.phase != "Ready" or sandbox.metadata.deletion_timestamp:
        return False
    return any(
        not wanted.items() <= pod["metadata"].get(part, {}).items()
        for part, wanted in marks(sandbox, settings).items()
    )
