"""Starts an ACP agent's processes, and speaks the protocol with it."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
from acp import schema
from acp.core import ClientSideConnection

from agent_runtime.errors import RunError
from agent_runtime.harness.acp.launching import Launcher
from agent_runtime.harness.acp.programs import Program, Programs

START_SECONDS = 300
CANCEL_SECONDS = 10
EXIT_SECONDS = 2

T = TypeVar("T")
Listener = Callable[[object], None]


class ReportedError(RunError):
    """The agent answered a request with an error. `report` is that error, without its log."""

    def __init__(self, failure: RunError, report: str) -> None:
        super().__init__(failure.code, str(failure))
        self.report = report


class AcpClient:
    """Handles the agent's requests. It offers no files or terminal, as the agent has its own."""

    def __init__(self) -> None:
        self.listeners: dict[str, Listener] = {}

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        if session_id in self.listeners:
            self.listeners[session_id](update)

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        """Allow anything during a run, because the sandbox is the security boundary."""
        allowing = [option for option in options if option.kind.startswith("allow")]
        if not allowing or session_id not in self.listeners:
            return schema.RequestPermissionResponse(
                outcome=schema.DeniedOutcome(outcome="cancelled")
            )
        self.listeners[session_id](tool_call.model_copy(update={"status": "in_progress"}))
        chosen = min(allowing, key=lambda option: option.kind != "allow_once")
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        )


class AcpAgent:
    _connection: ClientSideConnection

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._client = AcpClient()
        self._capabilities = schema.SessionCapabilities()
        self._held = contextlib.AsyncExitStack()
        self._started = False
        self._prompting: asyncio.Task[schema.PromptResponse] | None = None

    @property
    def alive(self) -> bool:
        return self._started and self._programs.alive

    @property
    def takes_system_prompt(self) -> bool:
        return self._capabilities.system_prompt is not None

    async def start(self, launcher: Launcher) -> None:
        await self.stop()
        async with contextlib.AsyncExitStack() as held:
            held.push_async_callback(self._programs.stop)
            try:
                async with asyncio.timeout(START_SECONDS):
                    connecting = _connected(self._client, await launcher.launch(self._programs))
                    self._connection = await held.enter_async_context(connecting)
                    hello = await self._ask(self._connection.initialize(acp.PROTOCOL_VERSION))
            except TimeoutError:
                message = f"The agent did not start within {START_SECONDS} seconds."
                raise self._programs.failure(message) from None
            self._held = held.pop_all()
        capabilities = hello.agent_capabilities and hello.agent_capabilities.session_capabilities
        self._capabilities = capabilities or schema.SessionCapabilities()
        self._started = True

    async def stop(self) -> None:
        self._started = False
        prompting, self._prompting = self._prompting, None
        if prompting:
            prompting.cancel()
            await asyncio.gather(prompting, return_exceptions=True)
        await self._held.aclose()

    async def open_session(self, directory: Path, instructions: str | None) -> str:
        system = None
        if instructions is not None:
            system = schema.SystemPrompt(mode="append", content=[_text(instructions)])
        opening = self._connection.new_session(str(directory), system_prompt=system)
        self._started = False  # If it never answers, the next run restarts the agent.
        try:
            async with asyncio.timeout(START_SECONDS):
                session = (await self._ask(opening)).session_id
        except TimeoutError:
            message = f"The agent did not open a session within {START_SECONDS} seconds."
            raise self._programs.failure(message) from None
        self._started = True
        return session

    async def prompt(self, session: str, text: str, listener: Listener) -> schema.StopReason:
        """Send a prompt, pass each update to the listener, and return why the agent stopped.

        If the listener raises or the call is cancelled, the caller must call `end_session`.
        """
        updates: asyncio.Queue[object] = asyncio.Queue()
        prompting = self._prompting = asyncio.create_task(
            self._connection.prompt(session, [_text(text)])
        )
        prompting.add_done_callback(updates.put_nowait)

        async def listen() -> schema.StopReason:
            while (update := await updates.get()) is not prompting:
                listener(update)
            return prompting.result().stop_reason

        self._client.listeners[session] = updates.put_nowait
        try:
            return await self._ask(listen())
        finally:
            del self._client.listeners[session]

    async def end_session(self, session: str) -> None:
        """Cancel the session's work and close it. Stop the agent if it does not comply in time."""
        try:
            async with asyncio.timeout(CANCEL_SECONDS):
                if self.alive and self._prompting and not self._prompting.done():
                    await self._connection.cancel(session)
                    await asyncio.gather(self._prompting, return_exceptions=True)
                if self.alive and self._capabilities.close is not None:
                    await self._connection.close_session(session)
        except (TimeoutError, ConnectionError, acp.RequestError):
            self._started = False
        if not self.alive:
            await self.stop()

    async def _ask(self, request: Awaitable[T]) -> T:
        try:
            return await self._programs.watching(request)
        except acp.RequestError as error:
            details = f" {json.dumps(error.data, ensure_ascii=False)}" if error.data else ""
            failure = self._programs.failure(f"The agent reported: {error}{details}")
            raise ReportedError(failure, f"{error}{details}") from None
        except ConnectionError:
            self._started = False
            # A program's pipes close before its exit code is known.
            await self._programs.watching(asyncio.sleep(EXIT_SECONDS))
            raise self._programs.failure("The agent closed its output.") from None


@contextlib.asynccontextmanager
async def _connected(client: AcpClient, program: Program) -> AsyncIterator[ClientSideConnection]:
    loop = asyncio.get_running_loop()
    process, reader = program.child.process, asyncio.StreamReader()
    incoming, _ = await loop.connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), process.stdout
    )
    outgoing, flow = await loop.connect_write_pipe(asyncio.streams.FlowControlMixin, process.stdin)
    with contextlib.closing(incoming), contextlib.closing(outgoing):
        writer = asyncio.StreamWriter(outgoing, flow, None, loop)
        # The SDK answers "no such method" for each that a client leaves out.
        async with acp.connect_to_agent(cast(acp.Client, client), writer, reader) as connection:
            yield connection


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=text)
