"""Two brokers on one PostgreSQL database. The cluster suite kills one with SIGKILL too."""

import asyncio

import pytest

from mothership.client import Client
from mothership.store import notifications
from tests.support.rig import NO_POOL, QUICK_SWEEP, open_rig
from tests.support.talking import Talk, eventually, raw_socket

pytestmark = pytest.mark.slow


@pytest.fixture
async def rig(tmp_path, postgresql_server, profile):
    async with open_rig(tmp_path, await postgresql_server.new_database(), **profile) as rig:
        yield rig


async def test_tabs_on_two_replicas_see_the_same_events_without_polling(rig, monkeypatch):
    monkeypatch.setattr(notifications, "POLL_SECONDS", 3600)
    one, two = await rig.broker(), await rig.broker()
    async with one.talk() as here, Client(two.url, here.client.token) as client:
        async with client.chat(here.id) as chat:
            there = Talk(client, here.id, chat)
            assert (await here.ask("!echo one")).events == (await there.finish()).events
            assert (await there.ask("!echo two")).events == (await here.finish()).events


@pytest.mark.parametrize("profile", [{"warmPool": {"size": size}} for size in (0, 2)])
async def test_one_message_sent_to_both_replicas_at_once_is_stored_and_run_once(rig, profile):
    async def pool_is_full():
        return len(rig.warm()) == profile["warmPool"]["size"]

    one, two = await rig.broker(), await rig.broker()
    async with one.talk() as talk:
        await talk.reaches("ready")
        await talk.client.close(talk.id)
        await eventually(pool_is_full)
        async with (
            raw_socket(one.url, talk.id, talk.client.token) as first,
            raw_socket(two.url, talk.id, talk.client.token) as second,
        ):
            for number in range(5):
                message = {"type": "message", "id": f"m{number}", "text": f"!echo {number} >> log"}
                await asyncio.gather(first.send(**message), second.send(**message))
                await asyncio.gather(first.until("RUN_FINISHED"), second.until("RUN_FINISHED"))
        assert await talk.client.read_file(talk.id, "log") == b"0\n1\n2\n3\n4\n"
        assert (await talk.transcript()).types.count("RUN_STARTED") == 5
        assert len(rig.sandboxes.all_seen()) == 1


async def test_a_run_is_recorded_to_its_end_after_its_broker_is_gone(rig):
    one = await rig.broker()
    async with one.client() as client:
        conversation = await client.create("shippy")
        async with client.chat(conversation.id) as chat:
            command = "echo ran >> log; until [ -e go ]; do sleep 0.05; done; cat log"
            await Talk(client, conversation.id, chat).begin(command)
    await one.stop()

    two = await rig.broker(**QUICK_SWEEP)  # It is the sweep that takes over.
    async with Client(two.url, client.token) as client, client.chat(conversation.id, 0) as chat:
        await client.write_file(conversation.id, "go", b"")
        run = await Talk(client, conversation.id, chat).finish()
    assert (run.outcome, run.results) == ("success", [{"exit_code": 0, "output": "ran\n"}])
    assert len(run.events) == 6


@pytest.mark.parametrize("profile", [NO_POOL])  # It is the creation that is interrupted.
async def test_a_message_whose_broker_stopped_before_it_made_a_sandbox_is_run(rig, monkeypatch):
    one = await rig.broker()
    with monkeypatch.context() as patch:
        patch.setattr(rig.sandboxes, "create", lambda *_: asyncio.Future())
        async with one.client() as client:
            conversation = await client.create("shippy")
            async with client.chat(conversation.id) as chat:
                await chat.send("!echo rescued")
                await Talk(client, conversation.id, chat).until("RUN_STARTED")
        await one.stop()

    two = await rig.broker(**QUICK_SWEEP)  # It is the sweep that takes over.
    async with Client(two.url, client.token) as client, client.chat(conversation.id, 0) as chat:
        run = await Talk(client, conversation.id, chat).finish()
    assert run.results == [{"exit_code": 0, "output": "rescued\n"}]


async def test_a_run_survives_the_loss_of_every_database_connection(rig, postgresql_server):
    broker = await rig.broker()
    async with broker.talk() as talk:
        await talk.begin("sleep 1; echo through")
        await postgresql_server.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'test_%'"
        )
        assert (await talk.finish()).results == [{"exit_code": 0, "output": "through\n"}]
