import contextlib
import json

import jsonschema
import pytest
from websockets import ConnectionClosed

from mothership import api
from tests.support.talking import eventually, raw_socket
from tests.support.upstream import fingerprint

COMMAND_RUN = [
    *("RUN_STARTED", "TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"),
    *("TOOL_CALL_RESULT", "RUN_FINISHED"),
]


def events_in(frames):
    return [frame for frame in frames if frame["type"] == "event"]


async def test_a_command_runs_as_a_shell_call_in_frames_that_fit_the_schema(installation, talk):
    text = '!python -c "print(6*7)"'
    async with raw_socket(installation.url, talk.id, talk.client.token) as socket:
        await socket.send(type="message", id="m1", text=text, state={"zoom": None})
        frames = await socket.until("RUN_FINISHED")

    assert (frames[0]["type"], frames[0]["last_seq"]) == ("hello", 0)
    assert [frame["seq"] for frame in events_in(frames)] == [1, 2, 3, 4, 5, 6]
    started, call, arguments, _, result, finished = events = [f["event"] for f in events_in(frames)]
    assert [event["type"] for event in events] == COMMAND_RUN
    assert (started["threadId"], started["runId"], finished["runId"]) == (talk.id, "m1", "m1")
    assert started["input"]["messages"] == [{"id": "m1", "role": "user", "content": text}]
    assert started["input"]["state"] == {"zoom": None}
    assert call["toolCallName"] == "shell"
    assert json.loads(arguments["delta"]) == {"command": text[1:]}
    assert json.loads(result["content"]) == {"exit_code": 0, "output": "42\n"}
    validator = jsonschema.Draft202012Validator(api.websocket_schema())
    assert all(validator.is_valid(frame) for frame in frames)
    assert not validator.is_valid({"type": "event", "seq": 1, "event": {"type": "RUN_STARTED"}})


async def test_a_late_tab_gets_a_replay_and_then_the_same_events_as_the_first(installation, talk):
    await talk.command("echo one")
    async with raw_socket(installation.url, talk.id, talk.client.token, after=4) as tab:
        hello, *replayed, status = await tab.until("status")
        live = await talk.ask("!echo two")
        seen = events_in(await tab.until("RUN_FINISHED"))

    assert (hello["last_seq"], status["sandbox"]) == (6, "ready")
    assert [frame["seq"] for frame in replayed + seen] == list(range(5, 13))
    assert [frame["event"] for frame in seen] == live.events


async def test_connecting_provisions_nothing_and_close_leaves_the_socket_open(installation, talk):
    await talk.reaches("ready")
    async with raw_socket(installation.url, talk.id, talk.client.token) as socket:
        await socket.until("status")
        await socket.send(type="close")
        assert (await socket.until("status"))[-1]["sandbox"] == "closed"
        async with raw_socket(installation.url, talk.id, talk.client.token) as second:
            assert (await second.until("status"))[-1]["sandbox"] == "closed"
        await socket.send(type="message", id="m1", text="!true")
        frames = await socket.until("RUN_FINISHED")
    assert [f["sandbox"] for f in frames if f["type"] == "status"][:1] == ["starting"]


async def test_a_run_ends_in_the_transcript_with_nobody_watching(installation, talk):
    await talk.chat.aclose()
    async with raw_socket(installation.url, talk.id, talk.client.token) as socket:
        await socket.send(type="message", id="m1", text="!sleep 1; echo done")
        await socket.until("RUN_STARTED")

    async def ended():
        return (await talk.client.get(talk.id)).open_run is None

    await eventually(ended)
    assert (await talk.transcript()).results == [{"exit_code": 0, "output": "done\n"}]


async def test_a_repeated_id_is_duplicate_and_a_second_message_busy(installation, talk):
    first = {"type": "message", "id": "m1", "text": "!echo x >> count; sleep 600"}
    async with raw_socket(installation.url, talk.id, talk.client.token) as socket:

        async def refusal(**frame):
            await socket.send(**frame)
            error = (await socket.until("error"))[-1]
            return error["code"], error["id"]

        await socket.send(**first)
        await socket.until("TOOL_CALL_END")
        assert await refusal(**first) == ("duplicate", "m1")
        assert await refusal(type="message", id="m2", text="!true") == ("busy", "m2")
        assert await refusal(type="cancel", id="m2") == ("not_running", "m2")
        await eventually(lambda: talk.client.files(talk.id))
        await socket.send(type="cancel", id="m1")
        await socket.until("RUN_FINISHED")
        assert await refusal(**first) == ("duplicate", "m1")
    assert await talk.client.read_file(talk.id, "count") == b"x\n"


@pytest.mark.also_as_root
async def test_cancel_ends_the_run_and_its_processes_and_keeps_the_sandbox(talk):
    run_id = await talk.begin("sleep 600 & echo $! > pid; wait")
    await eventually(lambda: talk.client.files(talk.id))
    await talk.chat.cancel(run_id)
    assert (await talk.finish()).outcome == "cancelled"
    await talk.output("test -s pid; while test -e /proc/$(cat pid); do sleep 0.05; done")


async def test_a_run_that_is_cancelled_during_a_cold_start_never_runs(talk):
    async def cancel_before_it_is_ready():
        """A warm sandbox may be ready first. Closing it and trying again soon empties the pool."""
        await talk.chat.cancel(await talk.chat.send("!touch ran; sleep 600"))
        run = await talk.finish()
        if (await talk.client.get(talk.id)).sandbox == "starting":
            return run
        await talk.client.close(talk.id)
        return None

    run = await eventually(cancel_before_it_is_ready)
    assert (run.types, run.outcome) == (["RUN_STARTED", "RUN_FINISHED"], "cancelled")
    assert await talk.output("ls") == ""


async def test_a_malformed_frame_is_refused_and_the_socket_goes_on(installation, talk):
    message = {"type": "message", "id": "m1"}
    bad = {
        "{": "Invalid JSON",
        b"\x00": "not binary",
        "[]": "object",
        '{"type": "shout"}': "shout",
        json.dumps(message): "text: Field required",
        json.dumps(message | {"text": " \n"}): "blank",
        json.dumps(message | {"text": "hi", "state": json.loads("[" * 65 + "]" * 65)}): "64 deep",
        json.dumps(message | {"text": "hi", "txet": 1}): "txet",
        json.dumps(message | {"text": "hi", "state": {"zoom": float("nan")}}): "not JSON compliant",
        '{"type": "auth", "token": "any", "after": true}': "after",
        json.dumps(message | {"text": "x" * 100_001}): "at most 100000",
        json.dumps(message | {"text": "\ud800"}): "Invalid JSON",
        json.dumps(message | {"text": "hi", "id": "a\0"}): "id",
        '{"type": "message", "id": "m", "text": "hi", "state": ' + "[" * 9999: "recursion",
    }
    async with raw_socket(installation.url, talk.id, talk.client.token) as socket:
        for frame, cause in bad.items():
            await socket.connection.send(frame)
            error = (await socket.until("error"))[-1]
            assert error["code"] == "bad_frame"
            assert cause in error["message"]
        await socket.send(**message, text="!true")
        assert events_in(await socket.until("RUN_STARTED"))[0]["seq"] == 1


async def test_each_reason_to_hang_up_has_its_close_code(installation, talk):
    async def close_code(token, frame=None, conversation=talk.id):
        async with raw_socket(installation.url, conversation, token) as socket:
            if frame:
                # Over a network, the server can hang up while a large frame is still being sent.
                with contextlib.suppress(ConnectionClosed):
                    await socket.send(**frame)
            return (await socket.closed()).code

    token = talk.client.token
    assert await close_code(None, {"type": "close"}) == 4401
    async with raw_socket(installation.url, talk.id, token, after=-1) as socket:
        assert "after: Input should be greater" in (await socket.closed()).reason
    assert await close_code("nonsense") == 4401
    assert await close_code(token, {"type": "auth", "token": installation.token()}) == 4401
    assert await close_code(token, conversation="no-such%00id") == 4404
    assert await close_code(token, {"text": "x" * api.MAX_FRAME_BYTES}) == 1009


async def test_a_socket_closes_when_its_token_expires_unless_it_is_refreshed(installation):
    async with installation.talk("refresher") as talk:
        await talk.reaches("ready")
        await talk.chat.aclose()
        short, fresh = installation.token("refresher", 4), installation.token("refresher", 7200)
        async with (
            raw_socket(installation.url, talk.id, short) as stale,
            raw_socket(installation.url, talk.id, short) as kept,
        ):
            first = await kept.receive()
            await kept.send(type="auth", token=fresh)
            assert (await kept.until("hello"))[-1]["expires_at"] > first["expires_at"]
            closed = await stale.closed()
            assert (closed.code, closed.reason) == (4401, "The token has expired.")

            await kept.send(type="message", id="m1", text="!true")
            await kept.until("RUN_FINISHED")
        _, body = await talk.request("GET", "/upstreams/directory/whoami")
        assert json.loads(body)["token"] == fingerprint(fresh)
