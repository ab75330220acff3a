"""An autoscaler may evict a warm pod, and not one that is in use."""

from datetime import UTC, datetime, timedelta
from unittest.mock import Mock, create_autospec

import pytest

from mothership.operator import manifests, status
from mothership.operator.controller import Controller
from mothership.operator.eviction import CLAIMED_LABEL, DO_NOT_DISRUPT, SAFE_TO_EVICT
from mothership.operator.findings import READY
from mothership.operator.reconciler import Reconciler
from mothership.sandboxes.kube_api import KubeApi
from mothership.sandboxes.objects import BROKER, CREATOR_LABEL, POD, POOL, SANDBOX
from tests.operator.samples import CREATED, PROFILE, SETTINGS, running_pod, sandbox

PROTECTED = {SAFE_TO_EVICT: "false", DO_NOT_DISRUPT: "true"}


def ready(creator, **spec):
    state = status.decide(sandbox(), READY, running_pod(), CREATED)
    made = sandbox(state, expiresAt=datetime.now(UTC) + timedelta(hours=1), **spec)
    metadata = made.metadata.model_copy(update={"labels": {CREATOR_LABEL: creator}})
    return made.model_copy(update={"metadata": metadata})


WARM, CLAIMED = ready(POOL), ready(BROKER, user="ana", conversation="1")


def pod_of(owner, settings=SETTINGS):
    pod = running_pod()
    pod["metadata"] |= manifests.pod(owner, PROFILE, settings, "192.0.2.9")["metadata"]
    return pod


def test_a_pod_is_created_with_its_marks():
    assert pod_of(WARM)["metadata"]["annotations"] == {SAFE_TO_EVICT: "true"}
    assert pod_of(CLAIMED)["metadata"]["annotations"] == PROTECTED
    assert CLAIMED_LABEL not in pod_of(CLAIMED)["metadata"]["labels"]
    labelling = SETTINGS.model_copy(update={"label_claimed_pods": True})
    assert CLAIMED_LABEL in pod_of(CLAIMED, labelling)["metadata"]["labels"]
    assert CLAIMED_LABEL not in pod_of(WARM, labelling)["metadata"]["labels"]


@pytest.mark.parametrize(
    ("now", "created_as", "writes"), [(WARM, WARM, 0), (CLAIMED, CLAIMED, 0), (CLAIMED, WARM, 1)]
)
async def test_a_claim_costs_one_write_in_the_sweep_and_nothing_else_does(now, created_as, writes):
    api = create_autospec(KubeApi, instance=True)
    objects = {SANDBOX: now.model_dump(mode="json", by_alias=True), POD: pod_of(created_as)}
    del objects[SANDBOX]["metadata"]["deletionTimestamp"]
    del objects[SANDBOX]["status"]["profile"]
    api.get.side_effect = lambda kind, name: objects[kind]
    reconciler = Reconciler(api, SETTINGS)
    controller = Controller(reconciler)
    controller.queue = Mock()

    controller.see_pod(objects[POD], deleted=False)
    controller.see_sandbox(objects[SANDBOX], deleted=False)
    assert controller.queue.add.call_count == 0
    await controller.sweep()
    assert controller.queue.add.call_count == writes

    await reconciler.reconcile("one")
    patch = ("patch", (POD, "one", None, {"metadata": {"annotations": PROTECTED, "labels": {}}}))
    assert [(name, args) for name, args, _ in api.method_calls if name != "get"] == [patch] * writes
