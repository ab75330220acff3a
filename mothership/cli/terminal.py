"""`mothership chat`: reads the user's messages and sends them. `printing` shows the answers."""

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

from agent_runtime.protocol import COMMAND_PREFIX
from mothership.cli.printing import FAILED, RunPrinter
from mothership.client import Chat, Client
from mothership.console import note
from mothership.errors import BadRequest, MothershipError, Refused, SetupError
from mothership.login import DEFAULT_AGENT
from mothership.receipts import StoredReceipt
from mothership.tasks import first_of
from mothership.transcript import AgentMessage, FoldedRun, ProposedFact, ReceiptCard, fold


class ShownCards:
    """Knows which receipts have been printed, so that each cited figure has its card."""

    def __init__(self, client: Client, conversation: str) -> None:
        self._client, self._conversation = client, conversation
        self._shown: set[str | None] = set()

    async def missing_for(self, run: FoldedRun) -> list[StoredReceipt]:
        """Fetch the receipts that a run cites, if they are from before this command began."""
        self._shown |= {part.id for part in run.parts if isinstance(part, ReceiptCard)}
        checks = (part.check for part in run.parts if isinstance(part, AgentMessage) and part.check)
        cited = {figure.receipt for check in checks for figure in check.figures if figure.label}
        missing = cited - self._shown
        if not missing:
            return []
        self._shown |= missing
        entries = await self._client.events(self._conversation)
        runs = fold(entry.event.model_dump(mode="json", by_alias=True) for entry in entries)
        parts = (part for earlier in runs for part in earlier.parts)
        return [
            each.receipt for each in parts if isinstance(each, ReceiptCard) and each.id in missing
        ]


async def converse(
    client: Client, agent: str | None, conversation: str | None, message: str | None
) -> int:
    """Chat, and return the exit code. A conversation that is created here is closed at the end."""
    async with client, contextlib.AsyncExitStack() as stack:
        if conversation is None:
            conversation = (await client.create(agent or await _default_agent(client))).id
            stack.push_async_callback(_close, client, conversation)
        chat = await stack.enter_async_context(client.chat(conversation))
        cards = ShownCards(client, conversation)
        if message is not None:
            return await _ask(client, chat, cards, message)
        note(f"Conversation {conversation}. Ctrl-C stops an answer, and Ctrl-D leaves.")
        exit_code = 0
        async for line in _lines(chat):
            try:
                exit_code = await _ask(client, chat, cards, line) if line.strip() else exit_code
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


async def _ask(client: Client, chat: Chat, cards: ShownCards, text: str) -> int:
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
