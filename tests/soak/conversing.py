"""One user's conversation, held by a client that retries whatever is unavailable."""

import asyncio
import contextlib
import json
import shlex

from mothership import api
from mothership.errors import Refused, Unavailable
from tests.soak import files
from tests.soak.retrying import persistently
from tests.support.talking import LAST_EVENTS, as_json

CONVERSATION_SECONDS = 600
CLOSED_SHARE, SLEEPING_SHARE, UPLOADING_SHARE = 0.1, 0.4, 0.7

# It leaves its nonce where a later user of the machine would find it, and shows all such marks.
COMMAND = """\
echo {nonce} | tee -a mark >>/tmp/mark; sleep {pause}; execution=$RANDOM$RANDOM
for attempt in $(seq 100); do python -S -c {report} {nonce} $execution && break; sleep 0.5; done
{show}; sed 's/^/mark /' mark; cat /tmp/mark"""
REPORT = """\
import os, socket, sys
host, port = os.environ["MOTHERSHIP_GATEWAY_URL"].removeprefix("http://").rsplit(":", 1)
gateway = socket.create_connection((host, int(port)), timeout=5)
gateway.sendall((
    "POST /upstreams/directory/echo/executions?nonce=%s&execution=%s HTTP/1.1\\r\\n"
    "Host: gateway\\r\\nx-api-key: %s\\r\\n\\r\\n"
    % (*sys.argv[1:], os.environ["MOTHERSHIP_SANDBOX_TOKEN"])
).encode())
sys.exit(b" 200 " not in gateway.recv(100))"""


async def converse(story, client, stranger, number, chance):
    """Fills in the story. Between its messages the conversation may sleep, or be closed."""
    try:
        async with asyncio.timeout(CONVERSATION_SECONDS):
            story.id = (await persistently(lambda: client.create("shippy"))).id
            for turn in range(chance.randint(1, 3)):
                nonce, pause = f"{story.user}.{number}.{turn}", chance.random()
                if turn and pause < CLOSED_SHARE:
                    await _close(story, client)
                elif turn and pause < CLOSED_SHARE + SLEEPING_SHARE:
                    await _sleep(story, client)
                if chance.random() < UPLOADING_SHARE:
                    await files.upload(story, client, nonce)
                await _ask(story, client, nonce, chance.uniform(0, 1))
            await files.download_all(story, client, "at the end")
            await _read_back(story, client, stranger)
    except (TimeoutError, Refused) as error:
        story.trouble = f"{story.id}: {error!r}"


async def _close(story, client):
    await persistently(lambda: client.close(story.id))
    story.uploaded, story.marked = [], []
    await files.download_all(story, client, "after closing")


async def _sleep(story, client):
    """Asks for sleep until the conversation has no sandbox. Its pod may be killed first."""
    while (state := (await persistently(lambda: client.sleep(story.id))).sandbox) == "ready":
        await asyncio.sleep(0.5)
    story.sleeps += state == "closed"
    await files.download_all(story, client, f"while {state}")


async def _ask(story, client, nonce, pause):
    report = shlex.quote(REPORT)
    text = "!" + COMMAND.format(nonce=nonce, pause=f"{pause:.2f}", report=report, show=files.SHOW)
    while not (nonce in story.acknowledged and story.live[-1][1]["type"] in LAST_EVENTS):
        try:
            async with client.chat(story.id, after=story.live[-1][0] if story.live else 0) as chat:
                await chat.send(text, message_id=nonce)
                await _listen(story, chat)
        except Unavailable:
            await asyncio.sleep(0.25)
    if story.live[-1][1]["type"] == "RUN_FINISHED":
        results = [event for _, event in story.live if event["type"] == "TOOL_CALL_RESULT"]
        output = json.loads(results[-1]["content"])["output"]
        files.record_output(story, nonce, output)
        story.missing_marks += [mark for mark in story.marked if f"mark {mark}\n" not in output]
        story.marked.append(nonce)


async def _listen(story, chat):
    while True:
        match frame := await chat.receive():
            case api.Error(code="unavailable"):
                raise Unavailable(frame.message)
            case api.Error() if frame.code != "duplicate":
                raise Refused(frame.message, code=frame.code, status=409)
            case api.EventFrame():
                story.live.append((frame.seq, event := as_json(frame)))
                if event["type"] == "RUN_STARTED":
                    story.acknowledged.append(event["runId"])
                if event["type"] in LAST_EVENTS:
                    return


async def _read_back(story, client, stranger):
    entries = await persistently(lambda: client.events(story.id))
    story.stored = [(entry.seq, as_json(entry)) for entry in entries]
    traces = await persistently(lambda: client.runs(story.id))
    story.sandboxes = {trace.id: trace.sandbox for trace in traces}
    with contextlib.suppress(Refused):
        story.shown_to_another = repr(await persistently(lambda: stranger.events(story.id)))


async def delete(client, conversation_id):
    with contextlib.suppress(Refused):  # An attempt whose answer was lost has deleted it.
        await persistently(lambda: client.delete(conversation_id))
