"""However a sandbox ends, none of its objects stay and the conversation can go on."""

import contextlib
import json

import httpx
import pytest

from tests.cluster.installing import GATEWAY_PORT, RELEASE
from tests.cluster.pods import selector
from tests.cluster.reaching import reach
from tests.cluster.sandbox import PARTS
from tests.cluster.waiting import eventually
from tests.support.model import say
from tests.support.saving import saved

pytestmark = pytest.mark.cluster

OPERATOR = f"{RELEASE}-operator"


@pytest.fixture
def try_token(system):
    """Returns the status with which the gateway answers a sandbox's token."""
    with reach(system, f"service/{RELEASE}-gateway", GATEWAY_PORT) as gateway:
        url = f"{gateway}/upstreams/directory/whoami"
        yield (
            lambda key: (
                httpx.get(url, headers={"x-api-key": key}, trust_env=False, timeout=60).status_code
            )
        )


@contextlib.contextmanager
def operator_down(system):
    system("scale", f"deployment/{OPERATOR}", "--replicas=0")
    try:
        system("wait", "--for=delete", "pods", "--selector", selector("operator"), "--timeout=120s")
        yield
    finally:
        system("scale", f"deployment/{OPERATOR}", "--replicas=1")
        system.await_rollout(OPERATOR)


def disown(sandbox):
    """Hides a sandbox from the garbage collector, which is slow to notice a new CRD."""
    for kind in PARTS:
        sandbox.kubectl.patch(f"{kind}/{sandbox.name}", {"metadata": {"ownerReferences": None}})


@pytest.mark.parametrize("ending", ["close", "expiry", "kubectl delete"])
async def test_nothing_remains_and_the_next_sandbox_knows_the_history(
    ending, converse, sandbox_of, add_profile, model, try_token
):
    talk = await converse(
        add_profile(timeouts={"idleSeconds": 25}) if ending == "expiry" else "shippy"
    )
    await talk.output("echo cormorant | tee file | rev")
    await saved(talk)
    first = await sandbox_of(talk)
    token = first.secret("sandbox-token")
    assert first.remains() == {"sessionsandbox", *PARTS}
    assert try_token(token) == 200

    if ending == "close":
        await talk.client.close(talk.id)
    elif ending == "kubectl delete":
        first.kubectl("delete", first.resource)
    else:
        await eventually(lambda: "sessionsandbox" not in first.remains())

    assert try_token(token) == 401
    await first.vanishes()
    marker = await model.script(say("I remember."))
    assert (await talk.ask(marker)).outcome == "success"
    (request,) = await model.requests(marker)
    assert "tnaromroc" in json.dumps(request.body["messages"])
    assert (await sandbox_of(talk)).name != first.name
    assert await talk.output("ls") == ("" if ending == "close" else "file\n")


@pytest.mark.disrupts_release
async def test_deletion_needs_no_operator_and_its_return_disturbs_nothing(
    converse, sandbox_of, add_sandbox, system
):
    closed, kept = await converse(), await converse()
    by_broker, by_hand, orphaned = await sandbox_of(closed), add_sandbox(), add_sandbox()
    await kept.output("echo still here >file")
    for sandbox in (by_broker, by_hand, orphaned):
        await sandbox.becomes_ready()

    with operator_down(system):
        disown(by_broker)
        await closed.client.close(closed.id)
        await by_broker.vanishes()
        by_hand.kubectl("delete", by_hand.resource)
        await by_hand.vanishes()
        orphaned.kubectl("delete", "pod", orphaned.name)
        newcomer = add_sandbox()

    await newcomer.becomes_ready()
    await orphaned.reaches("Failed", "PodDeleted")
    assert orphaned.pod() is None
    assert await kept.output("cat file") == "still here\n"


async def test_the_operator_does_not_wait_for_the_garbage_collector(add_sandbox):
    sandbox = add_sandbox()
    await sandbox.becomes_ready()
    disown(sandbox)
    assert sandbox.remains() >= {"secret", "networkpolicy"}
    sandbox.kubectl("delete", sandbox.resource)
    await sandbox.vanishes()


async def test_a_pod_deleted_in_mid_run_fails_the_run_and_is_not_replaced(converse, sandbox_of):
    talk = await converse()
    sandbox = await sandbox_of(talk)
    await talk.begin("sleep 100")
    sandbox.kubectl("delete", "pod", sandbox.name)

    assert "PodDeleted" in (await talk.finish()).last["message"]
    await sandbox.reaches("Failed", "PodDeleted")
    assert sandbox.pod() is None
    assert await talk.output("echo again") == "again\n"
    await sandbox.vanishes()
