"""A model call belongs to a run, is in its trace, and holds little memory while it lasts."""

import asyncio
import contextlib
import gc
import json
import tracemalloc

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse

from mothership.errors import Unavailable
from mothership.store.traces import Traces
from tests.gateway.test_model import MESSAGES, body
from tests.support.model import say, stall
from tests.support.serving import serving
from tests.support.talking import eventually

pytestmark = pytest.mark.slow

MEBIBYTE = 1 << 20


async def traced_calls(talk):
    async def calls():
        counts = [sum(m.calls for m in run.models) for run in await talk.client.runs(talk.id)]
        return counts if any(counts) else None

    return await eventually(calls)


@pytest.fixture
async def through(rig):
    """Starts a model server with that route, and a run. Returns its talk and gateway client."""
    async with contextlib.AsyncExitStack() as talks:

        async def through(route):
            app = FastAPI()
            app.post("/v1/messages")(route)
            url = await rig.stack.enter_async_context(serving(app))
            broker = await rig.broker(gateway_on_loopback=True, model_url=url)
            talk = await talks.enter_async_context(broker.talk())
            await talk.begin("sleep 600")
            return talk, await rig.as_sandbox(broker, talk)

        yield through


async def test_a_call_outside_a_run_is_refused(broker, talk, gateway):
    marker = await broker.model.script(say("Aye."))
    await talk.output("true")

    for path in (MESSAGES, f"{MESSAGES}/count_tokens"):
        response = await gateway.post(path, json=body(marker))
        assert response.status_code == 403
        assert "only during a run" in response.json()["error"]["message"]
    assert await broker.model.requests(marker) == []


@pytest.mark.parametrize("ending", ["finished", "cancelled"])
async def test_a_stream_is_cut_when_its_run_ends_and_is_in_the_trace(broker, talk, gateway, ending):
    marker = await broker.model.script(stall("So far"))
    run = await talk.begin("until test -e stop; do sleep 0.05; done")

    async with gateway.stream("POST", MESSAGES, json=body(marker, stream=True)) as response:
        if ending == "cancelled":
            await talk.chat.cancel(run)
        else:
            await talk.client.write_file(talk.id, "stop", b"")
        async with asyncio.timeout(30):
            last = json.loads((await response.aread()).rpartition(b"data: ")[2])

    assert last["error"]["message"] == "The run that this model call belongs to has ended."
    await broker.model.hang_up_seen(marker)
    assert await traced_calls(talk) == [1]


async def test_closing_the_sandbox_hangs_up_on_the_model(broker, talk, gateway):
    marker = await broker.model.script(stall("So far"))
    await talk.begin("sleep 600")

    async with gateway.stream("POST", MESSAGES, json=body(marker, stream=True)):
        await talk.client.close(talk.id)
        await broker.model.hang_up_seen(marker)

    assert await traced_calls(talk) == [1]


async def test_a_call_that_still_waits_for_the_model_is_cut_too(through):
    arrived, left = asyncio.Event(), asyncio.Event()

    async def never(request: Request):
        arrived.set()
        while (await request.receive())["type"] != "http.disconnect":
            pass
        left.set()

    talk, gateway = await through(never)
    calling = asyncio.create_task(gateway.post(MESSAGES, json=body("Hi"), timeout=60))
    await arrived.wait()
    (run,) = await talk.client.runs(talk.id)
    await talk.chat.cancel(run.id)

    assert "has ended" in (await calling).json()["error"]["message"]
    await asyncio.wait_for(left.wait(), 30)
    assert await traced_calls(talk) == [1]


async def test_a_call_is_traced_after_a_short_outage(broker, talk, gateway, monkeypatch):
    add_call = Traces.add_call

    async def fail_once(*arguments):
        monkeypatch.setattr(Traces, "add_call", add_call)
        raise Unavailable("The database is not available.")

    monkeypatch.setattr(Traces, "add_call", fail_once)
    await talk.begin("sleep 600")
    await gateway.post(MESSAGES, json=body(await broker.model.script(say("Aye."))))

    assert await traced_calls(talk) == [1]


@pytest.mark.parametrize(
    ("status", "kind"),
    [(200, "application/json"), (500, "text/html"), (200, "text/event-stream")],
)
async def test_an_endless_answer_is_cut(through, status, kind):
    sent = []

    async def flood():
        while len(sent) < 100:
            sent.append(1)
            yield b"x" * MEBIBYTE
            await asyncio.sleep(0)

    _, gateway = await through(lambda: StreamingResponse(flood(), status, media_type=kind))
    response = await gateway.post(MESSAGES, json=body("Hi"), timeout=60)

    assert "sent more than any answer needs" in response.text[:1000]
    assert len(sent) < 50


async def test_a_large_request_is_not_kept_once_it_is_sent_or_refused(through):
    async def pings():
        while True:
            yield "event: ping\ndata: {}\n\n"
            await asyncio.sleep(0.05)

    async def answer(request: Request):
        async for _ in request.stream():
            pass
        return StreamingResponse(pings(), media_type="text/event-stream")

    def in_pieces(**fields):
        raw = json.dumps(body("x" * 8 * MEBIBYTE, **fields)).encode()

        async def pieces():
            for start in range(0, len(raw), 1 << 16):
                yield raw[start : start + (1 << 16)]

        return {"content": pieces(), "timeout": 60}

    _, gateway = await through(answer)
    refused, accepted = in_pieces(container="c"), in_pieces(stream=True)
    gc.disable()
    tracemalloc.start()
    try:
        assert (await gateway.post(MESSAGES, **refused)).status_code == 403
        async with gateway.stream("POST", MESSAGES, **accepted) as response:
            assert response.status_code == 200
            held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < 4 * MEBIBYTE
