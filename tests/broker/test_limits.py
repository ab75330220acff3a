"""Each limit refuses clearly, loses nothing, and leaves other users alone."""

import asyncio
import contextlib

import pytest

from mothership.errors import Refused, TooManyRequests
from mothership.limits import Rate
from tests.support.rig import QUICK_SWEEP, open_rig
from tests.support.talking import raw_socket

pytestmark = pytest.mark.slow


@pytest.fixture
async def rig(tmp_path, database_url):
    async with open_rig(tmp_path, database_url) as rig:
        yield rig


async def refusal(work):
    with pytest.raises(Refused) as refused:
        await work
    return refused.value


async def test_every_way_to_a_sandbox_counts_against_the_user_on_every_replica(rig):
    one, two = await rig.broker(sandboxes_per_user=1), await rig.broker(sandboxes_per_user=1)
    async with one.talk("ana") as closed:
        await closed.client.close(closed.id)
        async with two.talk("ana") as live, one.talk("ben"):
            run_id = await live.begin("sleep 600")  # An idle sandbox would sleep to make room.
            for work in (
                closed.client.create("shippy"),
                closed.client.write_file(closed.id, "a", b""),
                closed.ask("!true", message_id="again"),
            ):
                refused = await refusal(work)
                assert refused.code == "too_many_sandboxes"
                assert "may have 1 sandboxes" in str(refused)
            assert (await closed.transcript()).events == []
            await live.chat.cancel(run_id)
            assert (await live.finish()).outcome == "cancelled"
            assert await live.output("echo on") == "on\n"
            await live.client.close(live.id)

            assert (await closed.ask("!true", message_id="again")).outcome == "success"


async def open_many(broker, user):
    async def create(token):
        async with broker.http(token) as http:
            return await http.post("/v1/conversations", json={"agent": "shippy"})

    return await asyncio.gather(*map(create, [broker.token(user) for _ in range(12)]))


async def test_of_many_users_opens_at_once_exactly_as_many_as_fit_succeed(rig):
    answers = await open_many(await rig.broker(sandboxes_in_total=2), None)

    assert sorted(answer.status_code for answer in answers) == [201] * 2 + [429] * 10
    assert {answer.json().get("code") for answer in answers} == {None, "at_capacity"}
    assert len(await rig.store.with_sandbox()) == 2


async def test_one_users_many_opens_at_once_never_leave_more_sandboxes_than_fit(rig):
    answers = await open_many(await rig.broker(sandboxes_per_user=2), "ana")

    # Whether one is refused depends on whether an earlier one is stored yet, and so can sleep.
    assert {answer.json().get("code") for answer in answers} <= {None, "too_many_sandboxes"}
    assert len(await rig.store.with_sandbox()) == 2


async def test_a_failed_sandbox_takes_no_room(rig):
    broker = await rig.broker(sandboxes_per_user=1, **QUICK_SWEEP)  # The sweep notices it.
    async with broker.talk("ana") as talk:
        rig.alter(await rig.sandbox_of(talk), phase="Failed", detail="Crashed: on purpose.")
        await talk.reaches("failed")
        assert (await talk.client.create("shippy")).sandbox == "starting"


async def test_a_message_over_the_rate_is_not_stored_and_a_repeat_is_still_a_duplicate(rig):
    broker = await rig.broker(messages_per_minute=2)
    async with broker.talk("ana") as talk, broker.http(talk.client.token) as http:
        await talk.chat.send("!true", message_id="first")
        await talk.until("RUN_STARTED")
        async with raw_socket(broker.url, talk.id, talk.client.token) as tab:
            await tab.send(type="message", id="second", text="!true")
            await tab.send(type="message", id="first", text="!true")
            errors = [(await tab.until("error"))[-1] for _ in range(2)]
        created = await http.post("/v1/conversations", json={"agent": "shippy"})

        assert [(e["id"], e["code"]) for e in errors] == [
            ("second", "rate_limited"),
            ("first", "duplicate"),
        ]
        assert (created.status_code, created.json()["code"]) == (429, "rate_limited")
        assert 0 < int(created.headers["retry-after"]) <= 30
        assert (await talk.transcript()).types.count("RUN_STARTED") == 1
    async with broker.talk("ben") as other:
        assert await other.output("echo fine") == "fine\n"


async def test_uploading_and_closing_by_turns_cannot_drain_the_pool(rig):
    async with (await rig.broker(messages_per_minute=1)).talk() as talk:
        await talk.client.close(talk.id)
        assert (await refusal(talk.client.write_file(talk.id, "a", b""))).code == "rate_limited"


def test_a_rate_allows_a_minutes_worth_at_once_and_then_an_even_pace():
    now = 1000.0
    rate = Rate("test", 7, "Wait.", clock=lambda: now)

    def passing(key):
        passed = 0
        for _ in range(100):
            with contextlib.suppress(TooManyRequests):
                rate.count(key)
                passed += 1
        return passed

    assert (passing("ana"), passing("ben")) == (7, 7)
    now += 30
    assert passing("ana") == 3
    now += 3600
    assert passing("ana") == 7


async def test_silent_sockets_make_way_for_a_user_and_never_displace_one(rig):
    broker = await rig.broker(unauthenticated_sockets=2)
    async with broker.talk() as talk, contextlib.AsyncExitStack() as stack:
        await talk.command("true")
        before = await stack.enter_async_context(raw_socket(broker.url, talk.id, talk.client.token))
        await before.until("status")
        silent = [await stack.enter_async_context(raw_socket(broker.url, "any")) for _ in range(4)]
        after = await stack.enter_async_context(raw_socket(broker.url, talk.id, talk.client.token))

        assert (await after.receive())["type"] == "hello"
        for socket in silent[:3]:
            closed = await socket.closed()
            assert (closed.code, "Too many sockets" in closed.reason) == (1013, True)
        await before.send(type="message", id="m", text="!true")
        await before.until("RUN_FINISHED")
