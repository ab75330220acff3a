"""Ways for a test to hold a conversation: through the client, or frame by frame."""

import asyncio
import contextlib
import json
import shlex
from dataclasses import dataclass

from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from mothership import api
from mothership.client import Chat, Client
from mothership.transcript import fold

PATIENCE_SECONDS = 90
LAST_EVENTS = ("RUN_FINISHED", "RUN_ERROR")

REQUEST = """\
import http.client, json, os, sys
from urllib.parse import urlsplit
method, path, headers, body = json.loads(sys.argv[1])
gateway = http.client.HTTPConnection(urlsplit(os.environ["MOTHERSHIP_GATEWAY_URL"]).netloc)
own = {"Authorization": "Bearer " + os.environ["MOTHERSHIP_SANDBOX_TOKEN"]}
gateway.request(method, path, body, own | headers)
response = gateway.getresponse()
print(json.dumps([response.status, response.read().decode()]))
"""


async def eventually(condition):
    """Poll an async function until it gives something true, and return that."""
    pause = 0.02
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (result := await condition()):
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, 0.1)
    return result


def as_json(entry):
    return entry.event.model_dump(mode="json", by_alias=True)


@dataclass(frozen=True)
class Run:
    events: list[dict]

    @property
    def types(self):
        return [event["type"] for event in self.events]

    @property
    def last(self):
        return self.events[-1]

    @property
    def outcome(self):
        """`success`, `cancelled`, or the error's code."""
        return self.last.get("code") or self.last["outcome"]["type"]

    @property
    def text(self):
        return "".join(e["delta"] for e in self.events if e["type"] == "TEXT_MESSAGE_CONTENT")

    @property
    def answer(self):
        """The text after the last tool call that was not withdrawn. It needs the whole run."""
        (run,) = fold(self.events)
        return "".join(str(message.text) for message in run.answer)

    def custom(self, name):
        """The values of the `CUSTOM` events of that name."""
        return [event["value"] for event in self.events if event.get("name") == name]

    @property
    def verdicts(self):
        """For each check, its figures' texts with their verdicts."""
        checks = self.custom("check")
        return [[(each["text"], each["verdict"]) for each in check["figures"]] for check in checks]

    @property
    def withdrawals(self):
        return [each["reason"] for each in self.custom("withdrawn")]

    @property
    def results(self):
        return [json.loads(e["content"]) for e in self.events if e["type"] == "TOOL_CALL_RESULT"]


@dataclass(frozen=True)
class Talk:
    client: Client
    id: str
    chat: Chat

    async def ask(self, text, **options):
        async with asyncio.timeout(PATIENCE_SECONDS):
            frames = [frame async for frame in self.chat.ask(text, **options)]
        return Run([as_json(frame) for frame in frames if isinstance(frame, api.EventFrame)])

    async def until(self, *types):
        """The events from here to the next of one of those types."""
        events = []
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not events or events[-1]["type"] not in types:
                if isinstance(frame := await self.chat.receive(), api.EventFrame):
                    events.append(as_json(frame))
        return Run(events)

    async def finish(self):
        return await self.until(*LAST_EVENTS)

    async def command(self, command):
        run = await self.ask(f"!{command}")
        assert run.outcome == "success", run.last
        return run.results[0]

    async def output(self, command):
        result = await self.command(command)
        assert result["exit_code"] == 0, result
        return result["output"]

    async def begin(self, command):
        """Start a command, and return the run's id once the sandbox has it."""
        run_id = await self.chat.send(f"!{command}")
        await self.until("TOOL_CALL_END")
        return run_id

    async def request(self, method, path, headers=None, body=None):
        """Call the gateway from inside the sandbox. Returns the status and the body."""
        request = json.dumps([method, path, headers or {}, body])
        return tuple(json.loads(await self.output(shlex.join(["python", "-c", REQUEST, request]))))

    async def transcript(self):
        return Run([as_json(entry) for entry in await self.client.events(self.id)])

    async def reaches(self, state):
        async def is_there():
            conversation = await self.client.get(self.id)
            return conversation if conversation.sandbox == state else None

        return await eventually(is_there)


class RawSocket:
    def __init__(self, connection):
        self.connection = connection

    async def send(self, **frame):
        await self.connection.send(json.dumps(frame))

    async def receive(self):
        return json.loads(await asyncio.wait_for(self.connection.recv(), PATIENCE_SECONDS))

    async def until(self, kind):
        """The frames up to one of that type, or with an event of that type."""
        frames = [await self.receive()]
        while kind not in (frames[-1]["type"], frames[-1].get("event", {}).get("type")):
            frames.append(await self.receive())
        return frames

    async def closed(self):
        """Read to the end, and return the server's close frame."""
        try:
            while True:
                await self.receive()
        except ConnectionClosed as closed:
            return closed.rcvd


@contextlib.asynccontextmanager
async def raw_socket(url, conversation, token=None, after=0, **options):
    address = f"ws{url.removeprefix('http')}/v1/conversations/{conversation}/ws"
    async with connect(address, proxy=None, max_size=None, **options) as connection:
        socket = RawSocket(connection)
        if token:
            await socket.send(type="auth", token=token, after=after)
        yield socket
