"""Starts each run at most once, and keeps its events until the broker has stored them."""

import asyncio
import contextlib
import json
import uuid
from collections.abc import Awaitable

from agent_runtime import logs
from agent_runtime.errors import RunError
from agent_runtime.harness import Emit, Harness
from agent_runtime.protocol import (
    COMMAND_PREFIX,
    HEARTBEAT_SECONDS,
    MAX_FRAME_BYTES,
    Batch,
    CommandResult,
    Ending,
    Failure,
    Run,
    RuntimeEvent,
    ToolCallArgs,
    ToolCallEnd,
    ToolCallResult,
    ToolCallStart,
)
from agent_runtime.sharing import Sharing
from agent_runtime.shell import Shell, result_so_far

CANCELLED = Ending(cancelled=True)
LAST_WORDS_SECONDS = 1
"""How long a cancelled run may still emit, such as what its command had printed."""


class EventLog:
    """One run's events. Any number of brokers may read it, each from its own position."""

    def __init__(self, ending: Ending | None = None) -> None:
        self._events: list[RuntimeEvent] = []
        self._ending = ending
        self._grown = asyncio.Event()

    def append(self, event: RuntimeEvent) -> None:
        self._events.append(event)
        self._wake()

    def end(self, ending: Ending) -> None:
        self._ending = self._ending or ending
        self._wake()

    def outcome(self) -> str:
        return (self._ending or CANCELLED).outcome

    async def read(self, after: int) -> Batch:
        """Wait for news, then return as much of it as fits in a frame."""
        if after >= len(self._events) and self._ending is None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._grown.wait(), HEARTBEAT_SECONDS)
        end, size = after, 0
        while end < len(self._events):
            size += len(self._events[end].model_dump_json().encode())
            if size > MAX_FRAME_BYTES // 4 and end > after:
                return Batch(events=self._events[after:end])
            end += 1
        return Batch(events=self._events[after:], ending=self._ending)

    def _wake(self) -> None:
        self._grown.set()
        self._grown = asyncio.Event()


class Runs:
    def __init__(
        self, harness: Awaitable[Harness], shell: Shell, sharing: Sharing, run_seconds: int
    ) -> None:
        self._harness = asyncio.ensure_future(harness)
        self._shell = shell
        self._sharing = sharing
        self._run_seconds = run_seconds
        self._latest = 0
        self._log = EventLog(CANCELLED)
        self._task: asyncio.Task[None] | None = None
        self.known_run = 0

    def start(self, run: Run) -> EventLog:
        """Return the run's log, starting the run only if it is newer than all before it."""
        if run.number < self._latest:
            return EventLog(CANCELLED)
        if run.number > self._latest:
            previous = self._task
            self._log.end(CANCELLED)
            if previous:
                previous.cancel()
            self._latest, self._log = run.number, EventLog()
            self._task = asyncio.create_task(self._execute(run, self._log, previous))
        return self._log

    async def cancel(self, number: int) -> None:
        if number < self._latest:
            return
        task, log = self._task, self._log
        if number > self._latest:
            self._latest, self._log = number, EventLog(CANCELLED)
        if task:
            task.cancel()
            await asyncio.wait([task], timeout=LAST_WORDS_SECONDS)
            log.end(CANCELLED)
            await asyncio.wait([task])

    async def _execute(self, run: Run, log: EventLog, previous: asyncio.Task[None] | None) -> None:
        if previous:
            await asyncio.wait([previous])
        with logs.during_run(run.number, log.outcome):
            ending = await self._ending_of(run, log.append)
            task = asyncio.current_task()
            log.end(CANCELLED if task and task.cancelling() else ending)

    async def _ending_of(self, run: Run, emit: Emit) -> Ending:
        try:
            with self._sharing.during(run, emit):
                await self._answer_in_time(run, emit)
        except RunError as error:
            return Ending(failure=Failure(code=error.code, message=str(error)[:2000]))
        except Exception as error:
            logs.write("harness failed", "error", **logs.outline(error))
            message = f"The agent's harness failed: {error!r}"[:2000]
            return Ending(failure=Failure(code="harness_failed", message=message))
        return Ending()

    async def _answer_in_time(self, run: Run, emit: Emit) -> None:
        try:
            async with asyncio.timeout(self._run_seconds):
                if run.text.startswith(COMMAND_PREFIX):
                    await self._run_command(run.text.removeprefix(COMMAND_PREFIX), emit)
                else:
                    harness = await asyncio.shield(self._harness)
                    self.known_run = run.number
                    await harness.answer(run, emit)
        except TimeoutError:
            message = f"The run was stopped after its limit of {self._run_seconds} seconds."
            raise RunError("time_limit", message) from None

    async def _run_command(self, command: str, emit: Emit) -> None:
        call = f"call_{uuid.uuid4().hex}"
        arguments = json.dumps({"command": command}, ensure_ascii=False)
        emit(ToolCallStart(tool_call_id=call, tool_call_name="shell"))
        emit(ToolCallArgs(tool_call_id=call, delta=arguments))
        emit(ToolCallEnd(tool_call_id=call))
        try:
            emit(_result(call, await self._shell.run(command)))
        except asyncio.CancelledError as stop:
            if printed := result_so_far(stop):
                emit(_result(call, printed))
            raise


def _result(call: str, result: CommandResult) -> ToolCallResult:
    return ToolCallResult(message_id=f"{call}_result", tool_call_id=call, content=result.to_json())
