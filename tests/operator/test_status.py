from pathlib import Path

import pytest

from mothership.operator import findings, status
from tests.operator.samples import PROFILE, after, ended_pod, pod, running_pod, sandbox

UNSCHEDULABLE = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
DISRUPTED = {"type": "DisruptionTarget", "status": "True", "message": "The node is drained."}
DELETING = {"deletionTimestamp": "2030-01-01T00:00:01Z"}
UNRESOLVED = 'failed to resolve reference "a.invalid/b:1"'
RUNS_AS_ROOT = "container has runAsNonRoot and image will run as root"


def pulling(message, reason="ErrImagePull"):
    return pod({"waiting": {"reason": reason, "message": message}})


def observe(before, seen, seconds=1):
    new = status.decide(before, status.assess(before, seen), seen, after(seconds))
    return before.model_copy(update={"status": new})


def outcome(observed):
    return observed.status.phase, observed.condition("Ready").reason


@pytest.mark.parametrize(
    ("seen", "phase", "reason"),
    [
        (pod(), "Pending", "Starting"),
        (pod({"waiting": {"reason": "ContainerCreating"}}), "Pending", "Starting"),
        (running_pod(ready="False"), "Pending", "Starting"),
        (pod(conditions=[UNSCHEDULABLE]), "Pending", "Unschedulable"),
        (running_pod(), "Ready", "Ready"),
        (pulling("pull QPS exceeded"), "Pending", "ImagePullRetrying"),
        (pulling(f"{UNRESOLVED}: 503 Service Unavailable"), "Pending", "ImagePullRetrying"),
        (pulling("blob sha256:1 from remote: not found"), "Pending", "ImagePullRetrying"),
        (pulling("Back-off pulling image", "ImagePullBackOff"), "Pending", "ImagePullRetrying"),
        (pulling(f"{UNRESOLVED}: a.invalid/b:1: not found"), "Failed", "ImageUnavailable"),
        (pulling("reading manifest 1: manifest unknown"), "Failed", "ImageUnavailable"),
        (pulling(RUNS_AS_ROOT, "CreateContainerConfigError"), "Failed", "PodRefused"),
        (pod({"waiting": {"reason": "InvalidImageName"}}), "Failed", "ImageUnavailable"),
        (ended_pod(71), "Failed", "NetworkNotIsolated"),
        (ended_pod(72), "Failed", "GatewayUnreachable"),
        (ended_pod(73), "Failed", "NetworkNotIsolated"),
        (ended_pod(137, "OOMKilled"), "Failed", "OutOfMemory"),
        (ended_pod(0, "Completed"), "Failed", "RuntimeExited"),
        (pod(phase="Failed", reason="Evicted"), "Failed", "Evicted"),
        (pod(metadata=DELETING, conditions=[DISRUPTED]), "Failed", "Evicted"),
        (pod(phase="Failed", reason="DeadlineExceeded"), "Failed", "LifetimeExceeded"),
        (pod(phase="Failed", reason="OutOfmemory"), "Failed", "PodRefused"),
        (pod(metadata=DELETING), "Failed", "PodDeleted"),
        (None, "Failed", "PodDeleted"),
    ],
)
def test_each_state_of_a_pod_has_its_reason(seen, phase, reason):
    assert outcome(observe(sandbox(), seen)) == (phase, reason)


def test_what_a_pod_wrote_never_reaches_the_status():
    failed = observe(sandbox(), ended_pod(1, message="planted by the pod"))
    assert "exit code was 1" in failed.condition("Ready").message
    assert "planted" not in failed.model_dump_json()


def test_once_ready_an_exit_code_says_nothing_about_the_network():
    ready = observe(sandbox(), running_pod())
    assert outcome(observe(ready, ended_pod(71))) == ("Failed", "RuntimeExited")


@pytest.mark.parametrize(
    ("seen", "reason"),
    [(running_pod("False"), "Unresponsive"), (ended_pod(71), "NetworkNotIsolated")],
)
def test_a_sandbox_in_the_pool_fails_for_what_a_claimed_one_is_forgiven(seen, reason):
    ready = observe(sandbox(), running_pod())
    metadata = ready.metadata.model_copy(update={"labels": {"mothership.dev/created-by": "pool"}})
    warm = ready.model_copy(update={"metadata": metadata})
    assert outcome(observe(warm, seen)) == ("Failed", reason)


def test_the_address_is_shown_before_the_pod_is_ready():
    starting = observe(sandbox(), running_pod("False")).status
    assert (starting.phase, starting.address) == ("Pending", "192.0.2.1")


def test_failed_is_final():
    failed = observe(sandbox(), ended_pod(71))
    assert observe(failed, running_pod(), seconds=2) == failed


@pytest.mark.parametrize("ready", ["True", "False"])
def test_a_ready_sandbox_with_a_running_pod_needs_no_write(ready):
    before = observe(sandbox(), running_pod())
    assert before.status.address == "192.0.2.1"
    assert observe(before, running_pod(ready), seconds=9999) == before


def test_the_start_time_out_says_what_was_waited_for():
    waiting = sandbox({"profile": PROFILE})
    seen = pod(conditions=[{**UNSCHEDULABLE, "message": "Insufficient memory."}])
    assert outcome(observe(waiting, seen, seconds=120)) == ("Pending", "Unschedulable")
    late = observe(waiting, seen, seconds=121)
    assert outcome(late) == ("Failed", "StartTimeout")
    assert "Insufficient memory." in late.condition("Ready").message


def test_a_failed_pull_is_final_only_at_the_start_time_out():
    waiting = observe(sandbox({"profile": PROFILE}), pulling("i/o timeout"))
    assert outcome(observe(waiting, running_pod(), seconds=15)) == ("Ready", "Ready")
    late = observe(waiting, pulling("i/o timeout"), seconds=121)
    assert outcome(late) == ("Failed", "ImageUnavailable")
    assert late.condition("Ready").message == f"{findings.IMAGE_UNAVAILABLE.message} i/o timeout"


def test_a_pod_is_remembered_after_it_is_gone():
    assert not status.had_pod(sandbox())
    assert status.had_pod(observe(observe(sandbox(), pod()), None))


def test_the_transition_time_follows_the_status_and_not_the_reason():
    starting = observe(sandbox(), pod(), seconds=1)
    waiting = observe(starting, pod(conditions=[UNSCHEDULABLE]), seconds=2)
    ready = observe(waiting, running_pod(), seconds=3)
    assert waiting.condition("Ready").last_transition_time == after(1)
    assert ready.condition("Ready").last_transition_time == after(3)


def test_every_reason_is_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/operators/deployment.md").read_text()
    reasons = [each.reason for each in vars(findings).values() if type(each) is findings.Finding]
    assert len(reasons) > 10
    assert [reason for reason in reasons if f"`{reason}`" not in page] == []


def test_a_pod_has_ended_once_its_container_has_so_its_log_is_kept():
    assert status.has_ended(pod({"terminated": {"exitCode": 1}}, phase="Running"))
    assert not status.has_ended(running_pod())
