"""`mothership chat`. Answers and commands' output go to stdout, and all else to stderr."""

import asyncio
import contextlib
import signal
import sys
import threading
import uuid
from collections.abc import AsyncIterator
from concurrent.futures import Future
from typing import NoReturn

from prompt_toolkit import PromptSession

from agent_runtime.protocol import COMMAND_PREFIX, CommandResult
from mothership import api
from mothership.client import Chat, Client
from mothership.console import harmless, note
from mothership.errors import BadRequest, MothershipError, Refused, SetupError
from mothership.login import DEFAULT_AGENT
from mothership.tasks import first_of
from mothership.transcript import AttachedFile, FoldedRun, ProposedFact, ToolCall

FAILED, INTERRUPTED = 1, 130


async def converse(
    client: Client, agent: str | None, conversation: str | None, message: str | None
) -> int:
    """Chat, and return the exit code. A conversation that is created here is closed at the end."""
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
    """Send one message, print its run, and return its exit code. Ctrl-C cancels the run."""
    run_id, loop = str(uuid.uuid4()), asyncio.get_running_loop()
    printer = RunPrinter(is_command=text.startswith(COMMAND_PREFIX))

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)  # A second Ctrl-C does not wait for the broker.
        asyncio.run_coroutine_threadsafe(chat.cancel(run_id), loop)

    previous = signal.signal(signal.SIGINT, cancel)
    try:
        async for frame in chat.ask(text, message_id=run_id):
            printer.show(frame)
    finally:
        signal.signal(signal.SIGINT, previous)
    for part in printer.run.parts:
        if isinstance(part, ProposedFact):
            await _ask_to_remember(client, part.id, part.text)
    return printer.exit_code


async def _ask_to_remember(client: Client, fact: str, text: str) -> None:
    """Let the user accept or decline a proposed fact.

    Only a person at a terminal is asked: a script's next line must not be taken for a yes.
    """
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
    """Yield the lines that are typed or piped in."""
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
    """Read a line in a daemon thread, which blocks neither the socket nor the exit."""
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
    """Keep the socket alive between messages, or the broker would close the idle sandbox."""
    while True:
        await chat.receive()


class RunPrinter:
    """Prints one run as its events arrive."""

    def __init__(self, *, is_command: bool) -> None:
        self.run = FoldedRun()
        self.exit_code = 0
        self._is_command = is_command

    def show(self, frame: api.EventFrame | api.Status) -> None:
        if isinstance(frame, api.Status):
            if frame.sandbox == "starting" and sys.stderr.isatty():
                note(f"Starting a sandbox. {frame.detail}")
            return
        event = frame.event.model_dump(mode="json", by_alias=True)
        match event["type"], self.run.add(event):
            case "TEXT_MESSAGE_CONTENT", _:
                _write(event["delta"])
            case "TEXT_MESSAGE_END", _:
                _write("\n")
            case "TOOL_CALL_END", ToolCall() as call if not self._is_command:
                command = call.command
                note(f"$ {command}" if command else f"{call.tool} {str(call.arguments)[:200]}")
            case "TOOL_CALL_RESULT", ToolCall(command_result=CommandResult() as result):
                self._show_result(result)
            case "CUSTOM", AttachedFile(name=name):
                note(f"Attached {name}. The web page shows it.")
            case "RUN_FINISHED", _ if self.run.outcome == "cancelled":
                note("Cancelled.")
                self.exit_code = INTERRUPTED
            case "RUN_ERROR", _:
                note(f"error: {self.run.error_message}")
                self.exit_code = FAILED

    def _show_result(self, result: CommandResult) -> None:
        if result.output:
            _write(result.output.removesuffix("\n") + "\n")
        if result.exit_code:
            note(f"[exit code {result.exit_code}]")
        if self._is_command:
            self.exit_code = result.exit_code or 0


def _write(text: str) -> None:
    print(harmless(text), end="", flush=True)
