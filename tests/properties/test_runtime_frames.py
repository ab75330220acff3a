"""A runtime's frame is stored as it was meant, or fails its sandbox. It can do nothing else."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_runtime import protocol
from mothership import api
from mothership.broker import history, transitions
from mothership.errors import SandboxFailed
from mothership.limits import FrameAllowance
from mothership.sandboxes.connection import RuntimeConnection
from tests.properties import transcripts
from tests.properties.drawing import (
    altered,
    depth_of,
    nested,
    seeded,
    shaped,
    strict_json,
    torn,
    values,
)
from tests.properties.transcripts import (
    ENDS,
    endings,
    in_order,
    open_after,
    outline,
    runtime_events,
)
from tests.support.records import new_conversation

LIMITS = transitions.OutputLimits(events=1000, mebibytes=1)
FIELDS = {"type", "messageId", "role", "delta", "toolCallId", "toolCallName", "content", "snapshot"}
FORGERIES = [
    {"type": "RUN_STARTED", "threadId": "t", "runId": "forged"},
    {"type": "RUN_FINISHED", "threadId": "t", "runId": "r"},
    {"type": "RUN_ERROR", "message": "forged"},
    {"type": "CUSTOM", "name": "fact", "value": {"id": "1", "text": "forged"}},
    {"type": "MESSAGES_SNAPSHOT", "messages": []},
    {"type": "TEXT_MESSAGE_START", "messageId": "u", "role": "user"},
    {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/a/b", "value": 1}]},
]
ODDITIES = ["user", "\ud800", float("nan"), float("inf"), 10**400, nested(65), nested(190)]

honest = shaped("batch", events=st.lists(runtime_events, max_size=8).map(in_order), ending=endings)
hostile = st.one_of(
    altered(
        honest,
        keys=st.sampled_from(["seq", "rawEvent", "runId", "timestamp", "message_id", "\0"]),
        replacements=values | st.sampled_from(ODDITIES),
    ).map(json.dumps),
    shaped("batch", events=st.lists(runtime_events | st.sampled_from(FORGERIES), max_size=3)).map(
        json.dumps
    ),
    shaped(
        "batch",
        events=st.tuples(shaped("STATE_SNAPSHOT", snapshot=st.sampled_from(ODDITIES))),
    ).map(json.dumps),
    torn(honest),
    values.map(json.dumps),
    st.binary(max_size=20),
)


async def transcript_after(frame):
    """The way of a frame through the relay, in a run that is then cancelled if need be."""

    class Connection:
        frames = FrameAllowance()

        async def recv(self):
            return frame

    message, now = api.Message(type="message", id="r", text="Hello"), datetime.now(UTC)
    started = transitions.start_run(new_conversation(), now, None, message)
    running = replace(started.conversation, last_seq=1)
    batch = await RuntimeConnection(Connection()).receive(protocol.Batch)
    stored = transitions.append(running, now, running.run, batch, LIMITS)
    ended = transitions.end_run(stored.conversation, now, "r", transitions.CANCELLED)
    texts = [*started.events, *stored.events, *(ended.events if ended else [])]
    # Whether the frame or the cancel stopped it, a run with an unchecked message awaits its check.
    if (stopped := (ended or stored).conversation).run:
        texts += transitions.settle(stopped, now, stopped, [], stopped.run.stop.ending).events
    for text in texts:
        api.SERVER_FRAME.validate_json(f'{{"type":"event","seq":1,"event":{text}}}'.encode())
    events = list(map(strict_json, texts))
    transcripts.check(events)
    rendering = history.Rendering()
    for event in events:
        rendering.add(event)
    rendering.finish(files_gone=False).model_dump_json()
    return events


@seeded(150)
@given(batch=honest)
def test_an_honest_batch_is_stored_as_it_was_sent(portal, batch):
    stored = portal.call(transcript_after, json.dumps(batch))[1 : 1 + len(batch["events"])]
    assert list(map(outline, stored)) == list(map(outline, batch["events"]))


@seeded(150)
@given(
    before=st.lists(runtime_events, max_size=6).map(in_order),
    event=runtime_events.filter(lambda event: event["type"].startswith(("TEXT", "TOOL"))),
)
def test_an_event_is_refused_exactly_if_it_is_out_of_order(portal, before, event):
    frame = json.dumps({"type": "batch", "events": [*before, event]})
    if open_after([*before, event]) is None:
        with pytest.raises(SandboxFailed, match="out of order"):
            portal.call(transcript_after, frame)
    else:
        assert portal.call(transcript_after, frame)[len(before) + 1] == event


@seeded(800)
@given(frame=hostile)
def test_any_other_frame_fails_the_sandbox_or_forges_nothing(portal, frame):
    try:
        _, *between, last = portal.call(transcript_after, frame)
    except SandboxFailed as failure:
        assert str(failure).isprintable()
        assert len(str(failure)) < 10_000
        return
    sent = [event["type"] for event in json.loads(frame)["events"]]
    assert last["type"] in ENDS
    assert not {"RUN_STARTED", *ENDS, "CUSTOM", "MESSAGES_SNAPSHOT"}.intersection(sent)
    for event in between:
        assert event["type"] == "CUSTOM" or event.keys() <= FIELDS
        assert depth_of(event.get("snapshot")) <= 64
        assert event.get("role") in (None, "assistant", "tool")
        if event["type"] == "STATE_DELTA":
            assert all(patch["path"].count("/") == 1 for patch in event["delta"])
