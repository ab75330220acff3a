"""The terminal client. Answers and output go to standard output, and all else to standard error."""

import asyncio
import contextlib
import json
import signal
import sys
import threading
import uuid
from collections.abc import AsyncIterator
from concurrent.futures import Future
from typing import NoReturn

from ag_ui import core as ag_ui
from prompt_toolkit import PromptSession

from agent_runtime.protocol import COMMAND_PREFIX
from mothership import api
from mothership.client import Chat, Client
from mothership.console import harmless, note
from mothership.errors import BadRequest, MothershipError, Refused, SetupError
from mothership.login import DEFAULT_AGENT
from mothership.tasks import first_of

FAILED, INTERRUPTED = 1, 130


async def converse(
    client: Client, agent: str | None, conversation: str | None, message: str | None
) -> int:
    """Return the exit code. A sandbox that was started here is closed on the way out."""
    async with client, contextlib.AsyncExitStack() as stack:
        if conversation is None:
            conversation = (await client.create(agent or await _default_agent(client))).id
            stack.push_async_callback(_close, client, conversation)
        chat = await stack.enter_async_context(client.chat(conversation))
        if message is not None:
            return await _ask(client, chat, message)
        note(f"Conversation {conversation}. Ctrl-C stops an answer, and Ctrl-D leaves.")
        exit_code = 0
        async for line in _lines(chat):
            try:
                exit_code = await _ask(client, chat, line) if line.strip() else exit_code
            except (BadRequest, Refused) as error:
                note(f"error: {error}")
                exit_code = FAILED
        return 0 if sys.stdin.isatty() else exit_code


async def _default_agent(client: Client) -> str:
    names = [agent.name for agent in await client.agents()]
    if DEFAULT_AGENT in names:
        return DEFAULT_AGENT
    if len(names) != 1:
        raise SetupError(f"Choose an agent with --agent. There are: {', '.join(names) or 'none'}.")
    return names[0]


async def _close(client: Client, conversation: str) -> None:
    with contextlib.suppress(MothershipError):  # The broker closes an unattended one itself.
        await client.close(conversation)


async def _ask(client: Client, chat: Chat, text: str) -> int:
    run_id, loop = str(uuid.uuid4()), asyncio.get_running_loop()
    printer = Printer(is_command=text.startswith(COMMAND_PREFIX))

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)  # A second Ctrl-C does not wait for the broker.
        asyncio.run_coroutine_threadsafe(chat.cancel(run_id), loop)

    previous = signal.signal(signal.SIGINT, cancel)
    try:
        async for frame in chat.ask(text, message_id=run_id):
            printer.show(frame)
    finally:
        signal.signal(signal.SIGINT, previous)
    for fact in printer.facts:
        await _decide(client, fact["id"], fact["text"])
    return printer.exit_code


async def _decide(client: Client, fact: str, text: str) -> None:
    """Only a person at a terminal is asked. A script's next line must not pass for a yes."""
    note(f"The agent would like to remember: {text}")
    answer = ""
    if sys.stdin.isatty() and sys.stdout.isatty():
        session: PromptSession[str] = PromptSession(interrupt_exception=EOFError)
        with contextlib.suppress(EOFError):
            answer = await session.prompt_async("Remember it? yes, no, or Enter to decide later: ")
    try:
        match answer.strip().lower():
            case "y" | "yes":
                await client.accept_fact(fact)
                note("Remembered.")
            case "n" | "no":
                await client.delete_fact(fact)
                note("Declined.")
            case _:
                note(f"It has no effect unless you run: mothership memory accept {fact}")
    except Refused as error:
        note(f"error: {error}")


async def _lines(chat: Chat) -> AsyncIterator[str]:
    if not sys.stdin.isatty():
        while line := await first_of(_piped_line(), _keep_reading(chat)):
            yield line.decode(errors="replace").rstrip("\r\n")
        return
    session: PromptSession[str] = PromptSession("> ", interrupt_exception=InterruptedError)
    while True:
        try:
            yield await first_of(session.prompt_async(), _keep_reading(chat))
        except InterruptedError:
            continue
        except EOFError:
            return


async def _piped_line() -> bytes:
    """Read in a thread that does not hold up the exit, so that the socket is served meanwhile."""
    line: Future[bytes] = Future()
    line.set_running_or_notify_cancel()

    def read() -> None:
        try:
            with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
                line.set_result(stdin.readline())
        except OSError as error:
            line.set_exception(SetupError(f"Standard input cannot be read: {error.strerror}."))

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)


async def _keep_reading(chat: Chat) -> NoReturn:
    """An open socket keeps the sandbox from being closed as unattended."""
    while True:
        await chat.receive()


class Printer:
    """Shows one run."""

    def __init__(self, *, is_command: bool) -> None:
        self._is_command = is_command
        self._calls: dict[str, list[str]] = {}
        self.exit_code = 0
        self.facts: list[dict[str, str]] = []

    def show(self, frame: api.EventFrame | api.Status) -> None:
        if isinstance(frame, api.Status):
            if frame.sandbox == "starting" and sys.stderr.isatty():
                note(f"Starting a sandbox. {frame.detail}")
            return
        match event := frame.event:
            case ag_ui.TextMessageContentEvent():
                _write(event.delta)
            case ag_ui.TextMessageEndEvent():
                _write("\n")
            case ag_ui.ToolCallStartEvent():
                self._calls[event.tool_call_id] = [event.tool_call_name]
            case ag_ui.ToolCallArgsEvent():
                self._calls[event.tool_call_id].append(event.delta)
            case ag_ui.ToolCallEndEvent() if not self._is_command:
                tool, *deltas = self._calls[event.tool_call_id]
                command = _fields("".join(deltas)).get("command")
                note(f"$ {command}" if command else f"{tool} {''.join(deltas)[:200]}")
            case ag_ui.ToolCallResultEvent():
                self._show_result(str(event.content))
            case ag_ui.CustomEvent(name="attachment"):
                note(f"Attached {event.value['name']}. The web page shows it.")
            case ag_ui.CustomEvent(name="fact"):
                self.facts.append(event.value)
            case ag_ui.RunFinishedEvent(outcome=ag_ui.RunFinishedCancelledOutcome()):
                note("Cancelled.")
                self.exit_code = INTERRUPTED
            case ag_ui.RunErrorEvent():
                note(f"error: {event.message}")
                self.exit_code = FAILED

    def _show_result(self, content: str) -> None:
        match _fields(content):
            case {"exit_code": int(code), "output": str(output)}:
                if output:
                    _write(output if output.endswith("\n") else f"{output}\n")
                if code:
                    note(f"[exit code {code}]")
                if self._is_command:
                    self.exit_code = code


def _fields(text: str) -> dict[str, object]:
    with contextlib.suppress(ValueError):
        if isinstance(fields := json.loads(text), dict):
            return fields
    return {}


def _write(text: str) -> None:
    print(harmless(text), end="", flush=True)
