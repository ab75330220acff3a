"""A model that fails: what is retried, and what the user is told."""

import socket
import time
from email.utils import formatdate

import pytest
from fastapi import FastAPI
from fastapi.responses import Response, StreamingResponse

from agent_runtime.harness.native.failures import UNREACHABLE, ModelFailure, retry_delay
from agent_runtime.protocol import PastRun, Said
from tests.support.model import Reply, call, cut, fail, fail_midway, say
from tests.support.serving import serving


@pytest.mark.parametrize(
    ("status", "code", "attempts"),
    [
        (400, "model_rejected", 1),
        (401, "model_rejected", 1),
        (403, "model_rejected", 1),
        (429, "model_rate_limited", 4),
        (500, "model_unavailable", 4),
        (502, "model_unavailable", 4),
        (503, "model_unavailable", 9),
        (529, "model_overloaded", 4),
    ],
)
async def test_an_error_names_its_cause(chat, status, code, attempts):
    outcome = await chat.send(fail(status, "Words for the user."), text="Still there?")

    assert (outcome.code, len(outcome.requests)) == (code, attempts)
    assert str(outcome.error).endswith("Words for the user.")
    assert "Still there?" in (await chat.send(say("Yes"))).told("user")


@pytest.mark.parametrize(
    "failure", [fail(529), fail_midway(None), cut(None), Reply(thinking="Hm.", cut=True)]
)
async def test_a_failure_before_any_text_is_retried_unseen(chat, no_back_off, failure):
    outcome = await chat.send(failure, say("Done"))

    assert (outcome.text, outcome.error) == ("Done", None)
    assert outcome.requests[0].body == outcome.requests[1].body


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        (cut("It is"), "model_stream_cut"),
        (fail_midway("It is", 529), "model_overloaded"),
        (fail_midway("It is", 500), "model_unavailable"),
    ],
)
async def test_a_failure_after_text_is_not_retried(chat, failure, code):
    outcome = await chat.send(failure, say("It is twice"))

    assert (outcome.text, outcome.code) == ("It is", code)
    assert (await chat.send(say("Hi"))).told("assistant") == "It is"


async def test_a_call_in_a_stream_that_breaks_off_is_never_run(chat, workspace, no_back_off):
    outcome = await chat.send(Reply(calls=call("shell", command="touch ran").calls, cut=True))

    assert (outcome.code, outcome.events) == ("model_stream_cut", [])
    assert not (workspace / "ran").exists()


@pytest.mark.parametrize("headers", [{"x-should-retry": "false"}, {"retry-after": "3600"}])
async def test_the_server_can_rule_out_a_retry(chat, headers):
    assert len((await chat.send(Reply(status=503, headers=headers))).requests) == 1


@pytest.mark.parametrize(
    ("header", "value"),
    [("retry-after", "35"), ("retry-after-ms", "35000"), ("retry-after", "a date")],
)
async def test_a_wait_that_the_run_has_time_for_is_kept(start, monkeypatch, header, value):
    waits = []

    async def pause(seconds):
        waits.append(seconds)

    monkeypatch.setattr("agent_runtime.harness.native.loop._pause", pause)
    value = formatdate(time.time() + 35, usegmt=True) if value == "a date" else value
    busy = Reply(status=429, headers={header: value})

    patient = await start(run_seconds=900).send(busy, say("Done"))
    hurried = await start(run_seconds=5).send(busy, say("Done"))

    assert (patient.text, patient.error) == ("Done", None)
    assert waits == [pytest.approx(35, abs=20)]
    assert (hurried.code, "Try again in" in str(hurried.error)) == ("model_rate_limited", True)


LLAMA = "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"
VLLM = "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."


@pytest.mark.parametrize(
    "overflow", [fail(400, LLAMA), fail(400, VLLM), Reply(stream_error=500, message=LLAMA)]
)
async def test_another_servers_overflow_is_trimmed_too(chat, overflow):
    turns = [PastRun(text=f"Turn {n}.", steps=[Said(text="Aye. " * 200)]) for n in range(20)]

    trimmed = await chat.send(overflow, say("Hi"), turns=turns)

    assert trimmed.text == "Hi"
    assert ("Turn 0." in trimmed.told("user"), "Turn 19." in trimmed.told("user")) == (False, True)
    assert (await chat.send(overflow)).code == "context_exceeded"


def test_waits_grow_unless_the_server_names_one():
    delays = [retry_delay(ModelFailure("code", "message"), retries) for retries in range(4)]

    assert delays == [0.5, 1, 2, None]
    assert retry_delay(ModelFailure("code", "message", retry_after=7), 0) == 7


def test_a_gateway_that_does_not_answer_gets_a_minute_to_return():
    *delays, last = [retry_delay(UNREACHABLE, retries) for retries in range(9)]

    assert (sum(delays), last) == (60.5, None)


async def test_a_gateway_that_is_down_is_an_outage(start, no_back_off):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = await start(f"http://127.0.0.1:{deaf.getsockname()[1]}").send()

    assert outcome.code == "model_unavailable"


@pytest.mark.parametrize(
    ("status", "body", "code"),
    [
        (502, "<html>Bad gateway</html>", "model_unavailable"),
        (200, "<html>Welcome</html>", "model_stream_cut"),
        (200, 'event: message_start\ndata: {"type": "mess\n\n', "model_stream_cut"),
    ],
)
async def test_a_reply_that_is_not_the_apis_fails_cleanly(start, no_back_off, status, body, code):
    app = FastAPI()
    app.post("/model/v1/messages")(lambda: Response(body, status))

    async with serving(app) as url:
        assert (await start(url).send()).code == code


async def test_a_connection_that_drops_in_mid_stream_fails_cleanly(start, no_back_off):
    async def one_ping():
        yield "event: ping\ndata: {}\n\n"
        raise ConnectionResetError

    app = FastAPI()
    app.post("/model/v1/messages")(lambda: StreamingResponse(one_ping()))

    async with serving(app) as url:
        assert (await start(url).send()).code == "model_stream_cut"
