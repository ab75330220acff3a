"""`mothership chat`: reads the user's messages and sends them. `printing` shows the answers."""

import asyncio
import contextlib
import signal
import sys
import threading
import uuid
from collections.abc import AsyncIterator
from concurrent.futures import Future
from functools import partial
from typing import NoReturn

from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal

from agent_runtime.protocol import COMMAND_PREFIX
from mothership import api
from mothership.cli.keeping import UnsavedWarnings, describe_kept
from mothership.cli.printing import FAILED, RunPrinter
from mothership.client import Chat, Client
from mothership.console import note
from mothership.errors import BadRequest, MothershipError, Refused, SetupError
from mothership.login import DEFAULT_AGENT
from mothership.receipts import StoredReceipt
from mothership.tasks import first_of
from mothership.transcript import AgentMessage, FoldedRun, ProposedFact, ReceiptCard

SAVE_SECONDS = 120
POLL_SECONDS = 0.2


class ShownCards:
    """Knows which receipts have been printed, so that each cited figure has its card."""

    def __init__(self, client: Client, conversation: str) -> None:
        self._client, self._conversation = client, conversation
        self._shown: set[str] = set()

    async def missing_for(self, run: FoldedRun) -> list[StoredReceipt]:
        """Fetch the receipts that a run cites, if they are from before this command began."""
        self._shown |= {part.id for part in run.parts if isinstance(part, ReceiptCard)}
        checks = (part.check for part in run.parts if isinstance(part, AgentMessage) and part.check)
        cited = [figure.receipt for check in checks for figure in check.figures if figure.label]
        missing = [each for each in dict.fromkeys(cited) if each and each not in self._shown]
        self._shown.update(missing)
        return [await self._client.receipt(self._conversation, each) for each in missing]


async def converse(
    client: Client,
    agent: str | None,
    conversation: str | None,
    message: str | None,
    *,
    close: bool = False,
) -> int:
    """Chat, and return the exit code. The files are kept afterwards, unless `close` is set."""
    async with client, contextlib.AsyncExitStack() as stack:
        created = conversation is None
        if conversation is None:
            conversation = (await client.create(agent or await _default_agent(client))).id
        warnings = UnsavedWarnings(conversation)
        if close:
            stack.push_async_callback(client.close, conversation)
        else:
            stack.push_async_callback(_leave, client, conversation, warnings, sleep=created)
        chat = await stack.enter_async_context(client.chat(conversation))
        cards = ShownCards(client, conversation)
        if message is not None:
            return await _ask(client, chat, cards, warnings, message)
        note(f"Conversation {conversation}. Ctrl-C stops an answer, and Ctrl-D leaves.")
        exit_code = 0
        async for line in _lines(chat, warnings):
            try:
                if line.strip():
                    exit_code = await _ask(client, chat, cards, warnings, line)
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


async def _leave(
    client: Client, conversation: str, warnings: UnsavedWarnings, *, sleep: bool
) -> None:
    """Wait for the last save, and say what it left out and how long the files are kept.

    Only a conversation that this command created is put to sleep, since another may be in use.
    """
    with contextlib.suppress(MothershipError, TimeoutError):  # The broker goes on by itself.
        async with asyncio.timeout(SAVE_SECONDS):
            left = await (client.sleep if sleep else client.get)(conversation)
            while left.saving and not left.open_run:
                await asyncio.sleep(POLL_SECONDS)
                left = await client.get(conversation)
        if news := warnings.news(left.unsaved):
            note(news)
        if left.files_kept_until and sys.stderr.isatty():
            note(describe_kept(left))
            note(f"Continue with: mothership chat --conversation {conversation}")


async def _ask(
    client: Client, chat: Chat, cards: ShownCards, warnings: UnsavedWarnings, text: str
) -> int:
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
            if isinstance(frame, api.Status) and (news := warnings.news(frame.unsaved)):
                printer.warn(news)
    finally:
        signal.signal(signal.SIGINT, previous)
        printer.finish()  # Also if the broker is lost before the run's end.
    printer.finish(await cards.missing_for(printer.run))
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


async def _lines(chat: Chat, warnings: UnsavedWarnings) -> AsyncIterator[str]:
    """Yield the lines that are typed or piped in."""
    if not sys.stdin.isatty():
        while line := await first_of(_piped_line(), _keep_reading(chat, warnings)):
            yield line.decode(errors="replace").rstrip("\r\n")
        return
    session: PromptSession[str] = PromptSession("> ", interrupt_exception=InterruptedError)
    while True:
        try:
            yield await first_of(session.prompt_async(), _keep_reading(chat, warnings))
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


async def _keep_reading(chat: Chat, warnings: UnsavedWarnings) -> NoReturn:
    """Read the socket between messages, and print any news of unsaved files above the prompt."""
    while True:
        frame = await chat.receive()
        if isinstance(frame, api.Status) and (news := warnings.news(frame.unsaved)):
            await asyncio.shield(run_in_terminal(partial(note, news)))
