"""A small, real ACP agent: a loop on the Messages API, with a tool that runs commands.

usage: pilot MODEL [QUIRK...], with PILOT_URL and PILOT_KEY set. The quirks are those of agents
in the field: `no-system-prompt`, `no-exit-code`, and `deaf`, which ignores a cancel.

It does not stream. A stop reason that starts with `error:` stands for a failure after the text.
"""

import asyncio
import json
import os
import re
import signal
import sys
import urllib.error
import urllib.request
import uuid

import acp
from acp import schema

MODEL, *QUIRKS = sys.argv[1:]
STOPS = {"max_tokens": "max_tokens", "refusal": "refusal"}
OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("reject_once", "allow_once")
]


def text(words):
    return schema.TextContentBlock(type="text", text=words)


def ask_model(body):
    headers = {"x-api-key": os.environ["PILOT_KEY"], "anthropic-version": "2023-06-01"}
    url = os.environ["PILOT_URL"] + "/v1/messages"
    try:
        with urllib.request.urlopen(
            urllib.request.Request(url, json.dumps(body).encode(), headers)
        ) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        raise acp.RequestError.internal_error(json.load(error)) from None


class Pilot:
    def __init__(self):
        self.sessions = {}
        self.turns = {}

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        takes = None if "no-system-prompt" in QUIRKS else schema.SessionSystemPromptCapabilities()
        abilities = schema.SessionCapabilities(system_prompt=takes)
        return schema.InitializeResponse(
            protocol_version=protocol_version,
            agent_capabilities=schema.AgentCapabilities(session_capabilities=abilities),
        )

    async def new_session(self, cwd, system_prompt=None, **_):
        session = uuid.uuid4().hex
        system = system_prompt.content[0].text if system_prompt else "You are a program."
        self.sessions[session] = {"model": MODEL, "max_tokens": 100, "system": system}
        self.sessions[session]["messages"] = []
        return schema.NewSessionResponse(session_id=session)

    async def cancel(self, session_id, **_):
        if "deaf" not in QUIRKS:
            self.turns[session_id].cancel()

    async def prompt(self, session_id, prompt, **_):
        if prompt[0].text.startswith("/"):
            raise acp.RequestError(-32602, "Unknown command")
        said = [{"type": "text", "text": block.text} for block in prompt]
        turn = self.turns[session_id] = asyncio.create_task(self.work(session_id, said))
        await asyncio.wait([turn])
        return schema.PromptResponse(stop_reason="cancelled" if turn.cancelled() else turn.result())

    async def work(self, session, content):
        body = self.sessions[session]
        while content:
            body["messages"].append({"role": "user", "content": content})
            reply = await asyncio.to_thread(ask_model, body)
            if reply["content"]:
                body["messages"].append({"role": "assistant", "content": reply["content"]})
            content = []
            for block in reply["content"]:
                if block["type"] == "tool_use":
                    content.append(await self.run(session, block))
                for word in re.findall(r"\s*\S+", block.get("text", "")):
                    chunk = schema.AgentMessageChunk(
                        session_update="agent_message_chunk", content=text(word)
                    )
                    await self.client.session_update(session, chunk)
            if reply["stop_reason"].startswith("error:"):
                raise acp.RequestError.internal_error({"details": reply["stop_reason"]})
        return STOPS.get(reply["stop_reason"], "end_turn")

    async def run(self, session, block):
        """The call is announced before its arguments are known, and waits for permission."""
        key = {"tool_call_id": block["id"]}
        announced = schema.ToolCallStart(
            session_update="tool_call", title="Terminal", kind="execute", raw_input={}, **key
        )
        await self.client.session_update(session, announced)
        asked = schema.ToolCallUpdate(raw_input=block["input"], **key)
        answer = await self.client.request_permission(session, asked, OPTIONS)
        assert answer.outcome.option_id == "allow_once"
        code, output = await shell(block["input"]["command"])
        finished = schema.ToolCallProgress(
            session_update="tool_call_update",
            status="failed" if code else "completed",
            content=[schema.ContentToolCallContent(type="content", content=text(output))],
            raw_output=None if "no-exit-code" in QUIRKS else {"exit_code": code},
            **key,
        )
        await self.client.session_update(session, finished)
        return {"type": "tool_result", "tool_use_id": block["id"], "content": output}


async def shell(command):
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_shell(command, stdin=pipe, stdout=pipe)
    try:
        output, _ = await child.communicate(b"")
    except asyncio.CancelledError:
        child.send_signal(signal.SIGKILL)
        await child.wait()
        raise
    return child.returncode, output.decode()


asyncio.run(acp.run_agent(Pilot(), use_unstable_protocol=True))
