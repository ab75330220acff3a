"""Pure functions that derive a sandbox's status from its pod."""

import re
from datetime import datetime, timedelta

from agent_runtime.protocol import ExitCode
from mothership.operator import findings
from mothership.operator.findings import Finding
from mothership.operator.manifests import CONTAINER
from mothership.resources import Condition, SessionSandboxStatus
from mothership.sandboxes.kube_api import Json
from mothership.sandboxes.objects import POD_CREATED, READY, SessionSandbox, is_warm

UNUSABLE_IMAGE = {"ErrImageNeverPull", "InvalidImageName"}
FAILED_PULL = {"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable"}
# How containerd and CRI-O report a registry's answer that it has no such image.
NO_SUCH_IMAGE = re.compile(
    r'failed to resolve (reference "[^"]*"|image): \S+: not found|manifest unknown'
)
EXIT_CODES: dict[int, Finding] = {
    ExitCode.NETWORK_NOT_ISOLATED: findings.NETWORK_NOT_ISOLATED,
    ExitCode.GATEWAY_UNREACHABLE: findings.GATEWAY_UNREACHABLE,
    ExitCode.SECOND_INTERFACE: findings.SECOND_INTERFACE,
}


def had_pod(sandbox: SessionSandbox) -> bool:
    return sandbox.condition(POD_CREATED) is not None


def has_ended(pod: Json) -> bool:
    """Say whether the pod has stopped for good. Its phase follows its container a moment later."""
    ended = pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return ended or "terminated" in _container_state(pod) or "deletionTimestamp" in pod["metadata"]


def is_late(sandbox: SessionSandbox, now: datetime) -> bool:
    allowed = timedelta(seconds=sandbox.timeouts.start_seconds)
    return sandbox.status.phase == "Pending" and now > sandbox.metadata.creation_timestamp + allowed


def assess(sandbox: SessionSandbox, pod: Json | None) -> Finding:
    """Return the finding for a sandbox whose pod has been created. `pod` is None if it is gone."""
    if pod is None:
        return findings.POD_DELETED
    was_ready = sandbox.status.phase == "Ready"
    failure = _disruption(pod) or _exit(pod, was_in_use=was_ready and not is_warm(sandbox))
    if failure:
        return failure
    if _condition(pod, "Ready").get("status") == "True" and _address(pod):
        return findings.READY
    if was_ready:  # A busy runtime can miss its probes. That is no reason to take it from its user.
        return findings.UNRESPONSIVE if is_warm(sandbox) else findings.READY
    return _delay(pod)


def decide(
    sandbox: SessionSandbox, finding: Finding, pod: Json | None, now: datetime
) -> SessionSandboxStatus:
    """Return the next status, which equals the current one if there is nothing to write."""
    if sandbox.status.phase == "Failed":
        return sandbox.status
    if finding.phase == "Pending" and is_late(sandbox, now):
        finding = _timed_out(finding)
    created = sandbox.condition(POD_CREATED) or (_pod_created(now) if pod else None)
    return SessionSandboxStatus(
        phase=finding.phase,
        conditions=[*([created] if created else []), _ready(sandbox, finding, now)],
        address=_address(pod) if pod and finding.phase != "Failed" else None,
        image_id=sandbox.status.image_id or (pod and _container(pod).get("imageID")) or None,
        profile=sandbox.status.profile,
    )


def _timed_out(pending: Finding) -> Finding:
    if pending.reason == findings.IMAGE_PULL_RETRYING.reason:
        cause = pending.message.removeprefix(findings.IMAGE_PULL_RETRYING.message)
        return findings.IMAGE_UNAVAILABLE.because(cause.strip())
    return findings.START_TIMEOUT.because(f"It was at {pending.reason}: {pending.message}")


def _pod_created(now: datetime) -> Condition:
    return Condition(
        type=POD_CREATED,
        status="True",
        reason=POD_CREATED,
        message="The policy, the Secret and the pod were created.",
        last_transition_time=now,
    )


def _ready(sandbox: SessionSandbox, finding: Finding, now: datetime) -> Condition:
    before = sandbox.condition(READY)
    is_ready = finding.phase == "Ready"
    unchanged = before is not None and (before.status == "True") == is_ready
    return Condition(
        type=READY,
        status="True" if is_ready else "False",
        reason=finding.reason,
        message=finding.message,
        last_transition_time=before.last_transition_time if before and unchanged else now,
    )


def _disruption(pod: Json) -> Finding | None:
    status, target = pod.get("status", {}), _condition(pod, "DisruptionTarget")
    if status.get("reason") == "DeadlineExceeded":
        return findings.LIFETIME_EXCEEDED
    if status.get("reason") == "Evicted":
        return findings.EVICTED.because(status.get("message", ""))
    if has_ended(pod) and target.get("status") == "True":
        return findings.EVICTED.because(target.get("message", ""))
    return findings.POD_DELETED if "deletionTimestamp" in pod["metadata"] else None


def _exit(pod: Json, *, was_in_use: bool) -> Finding | None:
    """Say why the pod has ended, if it has.

    The sandbox can write the pod's termination message, so only the reason and the code are read.
    """
    ending = _container_state(pod).get("terminated")
    if ending is None:
        # A pod that its node rejected ends without having had a container.
        refusal = findings.POD_REFUSED.because(pod.get("status", {}).get("message", ""))
        return refusal if has_ended(pod) else None
    if ending.get("reason") == "OOMKilled":
        return findings.OUT_OF_MEMORY
    # These codes mean a failed isolation check, which only runs before the sandbox has a user.
    if not was_in_use and ending["exitCode"] in EXIT_CODES:
        return EXIT_CODES[ending["exitCode"]]
    return findings.RUNTIME_EXITED.because(f"Its exit code was {ending['exitCode']}.")


def _delay(pod: Json) -> Finding:
    """Say why a pod has not started. Only what the kubelet's retries cannot cure is a failure."""
    waiting, scheduling = _container_state(pod).get("waiting", {}), _condition(pod, "PodScheduled")
    reason, message = waiting.get("reason"), waiting.get("message", "")
    if reason in UNUSABLE_IMAGE or (reason in FAILED_PULL and NO_SUCH_IMAGE.search(message)):
        return findings.IMAGE_UNAVAILABLE.because(message)
    if reason in FAILED_PULL:
        return findings.IMAGE_PULL_RETRYING.because(message)
    if reason == "CreateContainerConfigError" and "runAsNonRoot" in message:
        return findings.IMAGE_RUNS_AS_ROOT.because(message)
    if scheduling.get("reason") == "Unschedulable":
        return findings.UNSCHEDULABLE.because(scheduling.get("message", ""))
    return findings.STARTING.because(message)


def _address(pod: Json) -> str | None:
    address: str | None = pod.get("status", {}).get("podIP")
    return address if "running" in _container_state(pod) else None


def _condition(pod: Json, condition_type: str) -> Json:
    conditions = pod.get("status", {}).get("conditions", [])
    return next((each for each in conditions if each["type"] == condition_type), {})


def _container_state(pod: Json) -> Json:
    state: Json = _container(pod).get("state", {})
    return state


def _container(pod: Json) -> Json:
    containers = pod.get("status", {}).get("containerStatuses", [])
    return next((each for each in containers if each["name"] == CONTAINER), {})
