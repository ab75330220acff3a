"""Two brokers on one PostgreSQL act as one."""

import contextlib

import pytest

from mothership.client import Client
from tests.cluster.installing import API_PORT
from tests.cluster.pods import container_id, container_of, metric_of, pods_of
from tests.cluster.providers import ExternalCluster
from tests.cluster.reaching import reach
from tests.cluster.waiting import eventually
from tests.support.guarantees import HELD_COMMAND, RAN_ONCE
from tests.support.model import call, say, stall
from tests.support.talking import Run, Talk, as_json

pytestmark = pytest.mark.cluster


@pytest.fixture
async def talk(converse):
    """A conversation with no socket open, so that each test chooses who watches it."""
    talk = await converse()
    await talk.chat.aclose()
    return talk


@contextlib.asynccontextmanager
async def tab(client, talk):
    async with client.chat(talk.id) as chat:
        yield Talk(client, talk.id, chat)


@pytest.fixture
async def brokers(system, talk):
    """The user's client of each broker, by the name of its pod."""
    clients = {}
    async with contextlib.AsyncExitStack() as stack:
        for pod in pods_of(system, "broker"):
            name = f"pod/{pod['metadata']['name']}"
            url = stack.enter_context(reach(system, name, API_PORT))
            clients[name] = await stack.enter_async_context(Client(url, talk.client.token))
        yield clients


async def test_two_tabs_on_different_brokers_see_the_same_events(talk, brokers, model):
    first, second = brokers.values()
    seen = []
    async with tab(first, talk) as one, tab(second, talk) as other:
        for sender, watcher in ((one, other), (other, one)):
            run = await sender.ask(await model.script(call("shell", command="id"), say("Me.")))
            assert (run.outcome, run.text) == ("success", "Me.")
            assert await watcher.finish() == run
            seen += run.events
        assert one.chat.last_seq == other.chat.last_seq == len(seen)
    assert (await talk.transcript()).events == seen


@pytest.mark.disrupts_release
async def test_killing_the_broker_in_the_middle_of_an_answer_gives_one_whole_answer(
    cluster, system, talk, brokers, model
):
    """The victim is the broker whose gateway the model's stream passes through.

    The Service picks that one, so it may or may not be the one that relays the run as well.
    `test_faults.py` always kills that one.
    """
    if isinstance(cluster, ExternalCluster):
        pytest.skip("the tests have no way into this cluster's nodes")

    def model_calls():
        to_model = {"metric": "mothership_forwarded_total", "to": "model server"}
        return {pod: metric_of(system, pod, **to_model) for pod in brokers}

    def container():
        return container_of(system.get(victim))

    async def has_ended():
        return (await survivor.get(talk.id)).open_run is None

    replies = call("shell", command=HELD_COMMAND), stall("Half of"), say("The whole answer.")
    async with tab(talk.client, talk) as only_tab:
        await only_tab.chat.send(await model.script(*replies))
        await only_tab.until("TOOL_CALL_END")
        earlier = model_calls()
        await talk.client.write_file(talk.id, "go", b"")
        await only_tab.until("TEXT_MESSAGE_CONTENT")
    (victim,) = (pod for pod, calls in model_calls().items() if calls > earlier[pod])
    (survivor,) = (client for pod, client in brokers.items() if pod != victim)
    before = container()
    assert not await has_ended()

    cluster.kill_container(container_id(system.get(victim)))
    try:
        await eventually(has_ended)
    finally:
        await eventually(lambda: container()["restartCount"] > before["restartCount"])
        await eventually(lambda: container()["ready"])

    stored = await survivor.events(talk.id)
    assert container()["lastState"]["terminated"]["exitCode"] == 137
    assert [entry.seq for entry in stored] == list(range(1, len(stored) + 1))
    run = Run([as_json(entry) for entry in stored])
    assert (run.outcome, run.answer, run.withdrawals) == ("success", "The whole answer.", ["cut"])
    assert (run.results, run.verdicts) == (RAN_ONCE, [[], []])
    assert await survivor.read_file(talk.id, "count") == b"ran\n"
