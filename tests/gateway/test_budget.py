"""A user's tokens for the day hold across replicas, parallel calls and abandoned streams."""

import asyncio
import contextlib
from datetime import date

import pytest
import sqlalchemy as sa

from mothership.gateway import accounting
from mothership.gateway.usage import Meter
from mothership.store.allowances import Reservation
from tests.support.model import fail, say, stall
from tests.support.rig import open_rig
from tests.support.talking import eventually

pytestmark = pytest.mark.slow

MESSAGES = "/model/v1/messages"
USAGE = {"input_tokens": 11, "output_tokens": 7, "cache_read_input_tokens": 3}


def body(text, **fields):
    messages = [{"role": "user", "content": text}]
    return {"model": "claude-opus-4-6", "max_tokens": 8000, "messages": messages} | fields


@pytest.fixture
async def rig(tmp_path, database_url):
    async with open_rig(tmp_path, database_url) as rig:
        yield rig


@pytest.fixture
async def gateway(gateway, talk):
    """The model can be called only during a run."""
    await talk.begin("sleep 600")
    return gateway


async def settles_at(rig, tokens):
    async def is_there():
        rows = await rig.store._database.execute(sa.text("SELECT tokens FROM allowances"))
        return [row["tokens"] for row in rows] == [tokens]

    await eventually(is_there)


async def test_a_whole_answer_costs_its_count_and_a_refused_call_nothing(rig, broker, gateway):
    marker = await broker.model.script(
        say("One.", usage=USAGE), say("Two.", usage=USAGE), fail(529)
    )
    for stream in (False, True, True):
        await gateway.post(MESSAGES, json=body(marker, stream=stream))
    await settles_at(rig, 42)


@pytest.mark.parametrize("settings", [{"model_url": "http://127.0.0.1:0"}])
async def test_a_call_that_never_reached_the_model_costs_nothing(rig, gateway):
    assert (await gateway.post(MESSAGES, json=body("hi"))).status_code == 502
    await settles_at(rig, 0)


@pytest.mark.parametrize("settings", [{"tokens_per_day": 30_000}])
async def test_parallel_streams_on_two_replicas_cannot_overspend_by_hanging_up(
    rig, broker, talk, gateway, settings
):
    other = await rig.as_sandbox(await rig.broker(gateway_on_loopback=True, **settings), talk)
    marker = await broker.model.script(*[stall("So far").model_copy(update={"usage": USAGE})] * 10)
    async with contextlib.AsyncExitStack() as streams:
        responses = await asyncio.gather(
            *(
                streams.enter_async_context(
                    c.stream("POST", MESSAGES, json=body(marker, stream=True))
                )
                for c in [gateway, other] * 5
            )
        )
        assert sorted(each.status_code for each in responses) == [200] * 3 + [429] * 7
        for response in responses:
            await streams.enter_async_context(contextlib.aclosing(chunks := response.aiter_raw()))
            await anext(chunks)

    await settles_at(rig, 3 * (11 + 3 + 8000))
    refused = await other.post(MESSAGES, json=body(marker))
    assert (refused.status_code, refused.headers["x-should-retry"]) == (429, "false")
    assert 0 < int(refused.headers["retry-after"]) <= 86_400
    assert len(await broker.model.requests(marker)) == 3


async def test_the_run_says_why_and_neither_deleting_nor_others_change_the_count(rig):
    broker = await rig.broker(tokens_per_day=500_000)
    async with broker.talk("ana") as talk:
        await talk.ask(await broker.model.script(say("Aye.", usage={"input_tokens": 499_000})))
        await eventually(lambda: talk.client.usage(talk.id))
    async with broker.talk("ana") as talk, broker.talk("ben") as other:
        marker = await broker.model.script(say("Aye."))
        run = await talk.ask(marker)

        assert run.outcome == "daily_limit"
        assert "500,000 for today" in run.last["message"]
        assert await talk.output("echo on") == "on\n"
        assert (await other.ask(marker)).text == "Aye."


async def test_each_day_has_its_own_count_and_a_call_is_settled_on_the_day_it_began(store):
    allowances = store.allowances
    late, early = (Reservation("ana", date(2027, 1, day), 60) for day in (1, 2))
    assert not await allowances.reserve(late, most=59)
    assert [await allowances.reserve(each, most=100) for each in (late, late, early)] == [1, 0, 1]
    await allowances.release(late)
    assert [await allowances.reserve(each, most=100) for each in (late, early)] == [1, 0]


def inline(kind, data, encoding="base64"):
    return {"type": kind, "source": {"type": encoding, "media_type": "any", "data": data}}


@pytest.mark.parametrize(
    ("block", "most"),
    [
        ({"type": "text", "text": "base64"}, 11_000),
        (inline("document", "x" * 9000, "text"), 11_000),
        (inline("image", "x" * 9000), 7_000),
        (inline("image", "x"), 15_999),
        ({"type": "tool_result", "content": [inline("document", "x")]}, 1_000_000),
    ],
)
def test_what_a_prompt_could_cost_does_not_rest_on_the_size_of_a_picture(block, most):
    assert (
        accounting.most_input_tokens({"messages": [{"content": [block]}]}, body_bytes=10_000)
        == most
    )


def test_a_response_without_any_count_costs_all_that_was_set_aside():
    assert accounting.tokens_spent(Meter(), most_in=500, most_out=70) == 570
