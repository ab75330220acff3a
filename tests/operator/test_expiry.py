from datetime import UTC, datetime, timedelta
from unittest.mock import create_autospec

import pytest

from mothership.operator import status
from mothership.operator.controller import Controller, is_due, is_expired, is_settled
from mothership.operator.reconciler import Reconciler
from mothership.sandboxes.kube_api import ApiRefusal, KubeApi
from mothership.sandboxes.objects import SANDBOX
from tests.operator.samples import SETTINGS, after, ended_pod, pod, running_pod, sandbox


def test_a_sandbox_expires_when_it_says():
    assert not is_expired(sandbox(expiresAt=after(5000)), after(4999))
    assert is_expired(sandbox(expiresAt=after(5000)), after(5000))


@pytest.mark.parametrize(
    ("timeouts", "seconds"),
    [({"idleSeconds": 60}, 60), ({"lifetimeSeconds": 30}, 30), (None, 1800)],
)
def test_without_a_time_it_expires_by_its_profile(timeouts, seconds):
    unset = sandbox(timeouts and {"profile": {"image": "agent:1", "timeouts": timeouts}})
    assert not is_expired(unset, after(seconds - 1))
    assert is_expired(unset, after(seconds))


async def test_the_sweep_deletes_only_the_version_it_saw_and_outlasts_a_conflict():
    api = create_autospec(KubeApi, instance=True)
    api.delete.side_effect = [ApiRefusal("DELETE", "Conflict", ""), None]
    controller, now = Controller(Reconciler(api, SETTINGS)), datetime.now(UTC)
    controller.sandboxes.objects = {
        "extended meanwhile": sandbox(version="7", expiresAt=now),
        "live": sandbox({"phase": "Ready"}, version="8", expiresAt=now + timedelta(hours=1)),
        "expired": sandbox(version="9", expiresAt=now),
    }
    await controller.sweep()
    deletions = [call.args for call in api.delete.call_args_list]
    assert deletions == [(SANDBOX, "one", "7"), (SANDBOX, "one", "9")]


def test_the_sweep_wakes_a_sandbox_with_no_pod_yet_or_past_its_start():
    starting = sandbox(status.decide(sandbox(), status.assess(sandbox(), pod()), pod(), after(0)))
    assert is_due(sandbox(), after(1))
    assert not is_due(starting, after(1))
    assert is_due(starting, after(121))
    assert not is_due(sandbox({"phase": "Ready"}), after(121))


@pytest.mark.parametrize(
    ("phase", "seen", "settled"),
    [
        ("Pending", running_pod(), False),
        ("Ready", running_pod(), True),
        ("Ready", ended_pod(1), False),
        ("Ready", None, False),
        ("Failed", ended_pod(1), True),
        ("Failed", None, True),
        ("Failed", pod(), False),
    ],
)
def test_only_a_sandbox_with_nothing_to_do_is_passed_over(phase, seen, settled):
    assert is_settled(sandbox({"phase": phase}), seen) == settled
