"""Any frames, in any order, on a real socket. No sandbox starts, so only the client ends runs."""

import contextlib
import itertools
import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from websockets import ConnectionClosed

from mothership.errors import Unavailable
from tests.properties import transcripts
from tests.properties.drawing import altered, depth_of, nested, seeded, shaped, texts, torn, values
from tests.properties.transcripts import outline
from tests.support.talking import as_json, raw_socket

pytestmark = pytest.mark.slow

OWN_TOKEN = "own token"
LAST = {"type": "cancel", "id": "the last frame"}

ids = st.sampled_from(["1", "ñ ", "x" * 128])
states = values | st.sampled_from([nested(64), nested(65), [float("nan")]])
auths = shaped("auth", {"after": st.integers(0, 9)}, token=st.just(OWN_TOKEN))
messages = shaped("message", {"state": states}, id=ids, text=st.just("Hello") | texts)
well_formed = st.one_of(messages, shaped("cancel", id=ids), shaped("close"), auths)
others = values | st.sampled_from(["\ud800", -1, 2**53 + 1, 1.5, "x" * 100_001])
not_counts = st.sampled_from([True, "3", -1, 2**53 + 1, None])
malformed = st.one_of(
    altered(well_formed, st.sampled_from(["id", "seq", "user", "\0"]), others).map(json.dumps),
    shaped("auth", token=st.just(OWN_TOKEN), after=not_counts).map(json.dumps),
    torn(well_formed),
    values.map(json.dumps),
    well_formed.map(lambda frame: json.dumps(frame).encode()),
)


def whole_run(run):
    return [{"type": "message", "id": run, "text": "Hello"}, {"type": "cancel", "id": run}]


steps = st.one_of(
    st.lists(well_formed.map(json.dumps), min_size=1, max_size=3),
    st.lists(malformed, min_size=1, max_size=3),
    ids.map(lambda run: list(map(json.dumps, whole_run(run)))),
)
frames = st.lists(steps, min_size=2, max_size=6).map(lambda each: list(itertools.chain(*each)))


def read(raw):
    """The frame, if docs/frontends/protocol.md allows it."""
    try:
        frame = json.loads(raw) if isinstance(raw, str) else None
        json.dumps(frame, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return None

    def is_id(text):
        return re.fullmatch(r"[^\x00-\x1f\x7f]{1,128}", text)

    match frame:
        case {"type": "close", **rest} if not rest:
            return frame
        case {"type": "cancel", "id": str(run), **rest} if is_id(run) and not rest:
            return frame
        case {"type": "message", "id": str(run), "text": str(text), **rest} if is_id(run):
            state = rest.pop("state", None)
            fits = text.strip() and len(text) <= 100_000 and depth_of(state) <= 64
            return frame if fits and not rest else None
        case {"type": "auth", "token": str(), **rest}:
            after = rest.pop("after", 0)
            is_count = type(after) is int and 0 <= after <= 2**53
            return frame if is_count and not rest else None
    return None


def predict(sent):
    """The answers, the transcript in brief, its messages, and whether the socket stays open."""
    answers, events, accepted, run = ["hello"], [], {}, None
    for frame in map(read, sent):
        match frame:
            case None:
                answers.append("bad_frame")
            case {"type": "auth", "token": token}:
                if token != OWN_TOKEN:
                    return answers, events, accepted, False
                answers.append("hello")
            case {"type": "message", "id": given} if given in accepted or run:
                answers.append(("duplicate" if given in accepted else "busy", given))
            case {"type": "message", "id": run}:
                accepted[run] = frame["text"], frame.get("state")
                events.append(("RUN_STARTED", run))
            case {"type": "cancel", "id": given} if given != run:
                answers.append(("not_running", given))
            case {"type": kind} if run:
                events.append(("end", "cancelled" if kind == "cancel" else "sandbox_closed"))
                run = None
    return answers, events, accepted, True


@pytest.fixture(autouse=True, scope="module")
def cluster_is_away(rig):
    async def create(*_):
        raise Unavailable("The cluster is away.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rig.sandboxes, "create", create)
        yield


@contextlib.asynccontextmanager
async def conversation_of(client):
    conversation = await client.create("shippy")
    try:
        yield conversation.id
    finally:
        await client.delete(conversation.id)


@pytest.fixture(scope="module")
def client(portal, broker):
    with portal.wrap_async_context_manager(broker.client()) as client:
        yield client


def signed(raw, client):
    return raw.replace(OWN_TOKEN, client.token) if isinstance(raw, str) else raw


async def exchange(client, sent):
    answers, events, accepted, stays_open = predict(sent)
    async with (
        conversation_of(client) as conversation,
        raw_socket(client.url, conversation, client.token) as socket,
    ):
        for count, raw in enumerate(sent, start=1):
            await socket.connection.send(signed(raw, client))
            if not predict(sent[:count])[-1]:
                break
        got, streamed = [], []
        if stays_open:
            await socket.send(**LAST)
            answers.append(("not_running", LAST["id"]))
        while len(got) < len(answers) or (stays_open and len(streamed) < len(events)):
            match frame := await socket.receive():
                case {"type": "event"}:
                    streamed.append(frame)
                case {"type": "hello"} | {"code": "bad_frame"}:
                    got.append(frame.get("code", "hello"))
                case {"type": "error"}:
                    got.append((frame["code"], frame["id"]))
            assert got == answers[: len(got)]
            if stays_open and len(got) == len(answers):
                assert (await client.get(conversation)).last_seq == len(events)
        if not stays_open:
            assert (await socket.closed()).code == 4401
        stored = list(map(as_json, await client.events(conversation)))

    transcripts.check(stored)
    assert list(map(outline, stored)) == events
    assert [(e["seq"], outline(e["event"])) for e in streamed] == list(enumerate(events, 1))[
        : len(streamed)
    ]
    inputs = [event["input"] for event in stored if event["type"] == "RUN_STARTED"]
    assert {e["runId"]: (e["messages"][0]["content"], e.get("state")) for e in inputs} == accepted


@seeded(100)
@given(sent=frames)
@example(sent=list(map(json.dumps, [*whole_run("1"), whole_run("2")[0], *whole_run("1")])))
@example(sent=['{"type": "message", "id": "1", "text": "Hello", "state": [1e999]}'])
def test_each_frame_gets_the_documented_answer_and_only_those_accepted_are_stored(
    portal, client, sent
):
    portal.call(exchange, client, sent)


@seeded(60)
@given(first=st.one_of(well_formed.map(json.dumps), altered(auths).map(json.dumps), malformed))
def test_only_the_users_own_auth_opens_a_socket(portal, client, first):
    async def attempt():
        async with (
            conversation_of(client) as conversation,
            raw_socket(client.url, conversation) as socket,
        ):
            await socket.connection.send(signed(first, client))
            if (read(first) or {}).get("token") == OWN_TOKEN:
                assert (await socket.receive())["type"] == "hello"
                return
            with pytest.raises(ConnectionClosed) as closed:
                await socket.receive()
            assert closed.value.rcvd.code == 4401
            assert client.token[-20:] not in closed.value.rcvd.reason
            assert await client.events(conversation) == []

    portal.call(attempt)
