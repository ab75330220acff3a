"""The broker's side of the warm pool, with embedded mode's."""

import asyncio
from unittest.mock import AsyncMock, Mock

import pytest

from mothership.broker.provisioning import Provisioner
from mothership.errors import Unavailable
from mothership.sandboxes import Binding, is_from_pool
from tests.support.rig import QUICK_SWEEP
from tests.support.talking import eventually

# With one member, a test knows which sandbox a conversation will claim.
pytestmark = pytest.mark.parametrize("profile", [{"warmPool": {"size": 1}}])


async def member(rig):
    async def ready():
        return next(iter(rig.warm()), None)

    return await eventually(ready)


def offer_always(monkeypatch, rig, name, times):
    """As replicas do whose watches lag."""
    offers = [name] * times
    monkeypatch.setattr(rig.sandboxes, "offer", lambda *_: offers.pop() if offers else None)


async def test_a_conversation_takes_a_warm_sandbox_which_never_returns(rig):
    broker, first = await rig.broker(), await member(rig)
    async with broker.talk("ana") as talk:
        assert await rig.sandbox_of(talk) == first
        assert '"ana"' in (await talk.request("GET", "/upstreams/directory/whoami"))[1]
        await talk.output("touch private")
        await talk.client.close(talk.id)
        second = await member(rig)

        assert await talk.output("ls") == ""
        assert await rig.sandbox_of(talk) == second != first
        assert await rig.sandboxes.get(first) is None


async def test_a_warm_sandboxs_token_is_worth_nothing(rig):
    broker = await rig.broker(gateway_on_loopback=True)
    token = rig.sandboxes._warm[await member(rig)].credentials.sandbox_token
    async with broker.http(token) as http:
        whoami = f"{broker.gateway_url}/upstreams/directory/whoami"
        assert (await http.get(whoami)).status_code == 401
        async with broker.talk() as talk:
            await talk.reaches("ready")
            assert (await http.get(whoami)).status_code == 200


async def test_replicas_that_offer_the_same_sandbox_give_it_out_once(rig, monkeypatch):
    brokers, name = [await rig.broker(), await rig.broker()], await member(rig)
    offer_always(monkeypatch, rig, name, times=2)

    talks = await asyncio.gather(*(rig.stack.enter_async_context(e.talk()) for e in brokers))

    names = [await rig.sandbox_of(talk) for talk in talks]
    assert sorted(map(is_from_pool, names)) == [False, True]
    assert len(rig.sandboxes.all_seen()) == 2


@pytest.mark.parametrize("ending", ["goes on", "closes"])
async def test_a_lost_claim_costs_no_message_and_touches_nothing_of_the_winners(
    rig, monkeypatch, ending
):
    broker, name = await rig.broker(sweep_seconds=3600), await member(rig)
    claim, go_on = rig.sandboxes.claim, asyncio.Event()

    async def slow_claim(*arguments):
        await go_on.wait()
        return await claim(*arguments)

    monkeypatch.setattr(rig.sandboxes, "claim", slow_claim)
    async with broker.talk() as talk:
        winners = await claim(name, Binding("shippy", "bob", "other"), None)
        await talk.chat.send("!echo once")
        await talk.until("RUN_STARTED")
        if ending == "closes":
            await talk.client.close(talk.id)
        go_on.set()
        run = await talk.finish()

        if ending == "goes on":
            assert run.results == [{"exit_code": 0, "output": "once\n"}]
            assert (
                (await talk.client.runs(talk.id))[0].sandbox == await rig.sandbox_of(talk) != name
            )
    assert await rig.sandboxes.get(name) == winners
    assert (await rig.sandboxes.credentials(name)).user_token is None


async def test_the_sweep_does_not_start_the_replacement_of_a_lost_claim_again(rig, monkeypatch):
    async def create_for_ever(*_):
        await asyncio.Future()

    create, all_seen = AsyncMock(side_effect=create_for_ever), Mock(return_value=[])
    offer_always(monkeypatch, rig, await member(rig), times=1)
    monkeypatch.setattr(rig.sandboxes, "claim", AsyncMock(return_value=None))
    monkeypatch.setattr(rig.sandboxes, "create", create)
    monkeypatch.setattr(rig.sandboxes, "all_seen", all_seen)  # Each sweep calls it once.

    async def has_swept_while_creating():
        if not create.called:
            all_seen.reset_mock()
        return all_seen.call_count > 3

    async with (await rig.broker(**QUICK_SWEEP)).talk():
        await eventually(has_swept_while_creating)
    assert create.call_count == 1


async def test_another_replica_finishes_a_claim_and_the_tab_gives_the_token(rig, monkeypatch):
    one, name = await rig.broker(), await member(rig)
    with monkeypatch.context() as patch:
        patch.setattr(rig.sandboxes, "claim", lambda *_: asyncio.Future())
        async with one.client("ana") as client:
            conversation = await client.create("shippy")
        await one.stop()

    two = await rig.broker(**QUICK_SWEEP)  # It is the sweep that takes over.
    async with two.client("ana") as client, client.chat(conversation.id):
        token = await eventually(lambda: held_token(rig, name))
    assert token.value == client.token
    assert (await rig.sandboxes.get(name)).binding == Binding("shippy", "ana", conversation.id)


async def held_token(rig, name):
    credentials = await rig.sandboxes.credentials(name)
    return credentials and credentials.user_token


@pytest.mark.parametrize("ending", ["closes", "loses its broker"])
async def test_a_claim_that_wins_too_late_leaves_nothing(rig, monkeypatch, ending):
    broker, name = await rig.broker(sweep_seconds=3600), await member(rig)
    claim, go_on = rig.sandboxes.claim, asyncio.Event()

    async def slow_claim(name, binding, token):
        await go_on.wait()
        claimed = await claim(name, binding, None)
        return claimed if ending == "closes" else await asyncio.Future()

    monkeypatch.setattr(rig.sandboxes, "claim", slow_claim)
    async with broker.client("ana") as client:
        conversation = await client.create("shippy")
        if ending == "closes":
            await client.close(conversation.id)
    go_on.set()
    if ending == "loses its broker":
        await broker.stop()
        monkeypatch.undo()
        async with (await rig.broker(**QUICK_SWEEP)).client("ana") as client:
            await client.write_file(conversation.id, "works", b"")

    async def is_gone():
        return name not in rig.sandboxes._warm and await rig.sandboxes.get(name) is None

    await eventually(is_gone)


async def test_a_sandbox_that_outlives_its_closing_is_not_taken_up_again(rig, monkeypatch):
    broker, name = await rig.broker(sweep_seconds=3600), await member(rig)
    async with broker.talk() as talk:
        await talk.output("touch private")
        with monkeypatch.context() as patch:
            patch.setattr(rig.sandboxes, "delete", AsyncMock(side_effect=Unavailable("Away.")))
            await talk.client.close(talk.id)
        offer_always(monkeypatch, rig, name, times=1)

        assert await talk.output("ls") == ""


async def test_a_tab_gives_its_token_to_a_cold_sandbox_that_is_still_starting(rig, monkeypatch):
    broker = await rig.broker()
    offer_always(monkeypatch, rig, None, times=0)
    monkeypatch.setattr(Provisioner, "start", lambda *_, **__: None)  # Its broker has died.
    async with broker.client("ana") as client:
        conversation = await client.create("shippy")
        name = (await rig.store.get(conversation.id)).sandbox
        await rig.sandboxes.create(name, Binding("shippy", "ana", conversation.id))
        async with client.chat(conversation.id):
            assert (await eventually(lambda: held_token(rig, name))).value == client.token
