"""Executes runs, and streams their events to the broker.

A message arrives from the broker as a `Run` request, on an authenticated runtime connection.
`Runs.serve` starts it as a task, which either runs a `!` command or calls the harness (by default
`harness/native/loop.py`). The task appends events to an `EventLog`, and the broker polls for them.

The task does not depend on the connection. If a broker dies, another sends the same request and
reads on from the last event that was stored.
"""

import asyncio
import contextlib
from collections.abc import Awaitable

from pydantic import TypeAdapter
from websockets.asyncio.server import ServerConnection

from agent_runtime import logs
from agent_runtime.agent_cli_server import AgentCliServer
from agent_runtime.errors import RunError
from agent_runtime.harness import Emit, Harness
from agent_runtime.harness.events import Events
from agent_runtime.protocol import (
    COMMAND_PREFIX,
    HEARTBEAT_SECONDS,
    MAX_FRAME_BYTES,
    SHELL_TOOL,
    Batch,
    Ending,
    Failure,
    Poll,
    Run,
    RuntimeEvent,
)
from agent_runtime.save_protocol import Save
from agent_runtime.shell import Shell, result_so_far

POLL_OR_SAVE: TypeAdapter[Poll | Save] = TypeAdapter(Poll | Save)
CANCELLED = Ending(cancelled=True)
CANCEL_GRACE_SECONDS = 1
"""How long a cancelled run may still emit events, such as its command's output so far."""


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
        """Wait for events after this position, and return as many as fit in a frame.

        If none come within `HEARTBEAT_SECONDS`, the batch is empty.
        """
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
    """Executes one run at a time, and each at most once."""

    def __init__(
        self, harness: Awaitable[Harness], shell: Shell, agent_cli: AgentCliServer, run_seconds: int
    ) -> None:
        self._harness = asyncio.ensure_future(harness)
        self._shell = shell
        self._agent_cli = agent_cli
        self._run_seconds = run_seconds
        self._latest = 0
        self._log = EventLog(CANCELLED)
        self._task: asyncio.Task[None] | None = None
        self.known_run = 0
        """The last run that the harness took part in. The broker sends the history after it."""

    async def serve(self, run: Run, connection: ServerConnection) -> Save:
        """Start the run, and answer each of the broker's polls with the next batch of events.

        The broker may ask for a save in place of a poll. That request is returned.
        """
        log = self.start(run)
        while True:
            request = POLL_OR_SAVE.validate_json(await connection.recv())
            if isinstance(request, Save):
                return request
            await connection.send((await log.read(request.after)).model_dump_json())

    def start(self, run: Run) -> EventLog:
        """Return the run's log, starting the run only if its number is the highest so far.

        Requests can be repeated, or arrive late from a broker that had stalled. An equal number
        gets the existing log. A higher one means that the broker has ended the previous run, so
        that is cancelled.
        """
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
        """Stop a run and wait for it to end, or keep it from starting."""
        if number < self._latest:
            return
        task, log = self._task, self._log
        if number > self._latest:  # The cancel has overtaken its run, which must now never start.
            self._latest, self._log = number, EventLog(CANCELLED)
        if task:
            task.cancel()
            await asyncio.wait([task], timeout=CANCEL_GRACE_SECONDS)
            log.end(CANCELLED)
            await asyncio.wait([task])

    async def _execute(self, run: Run, log: EventLog, previous: asyncio.Task[None] | None) -> None:
        if previous:
            await asyncio.wait([previous])
        with logs.during_run(run.number, log.outcome):
            ending = await self._run_to_end(run, log.append)
            # A harness may finish or fail while it is being cancelled. The cancel still counts.
            task = asyncio.current_task()
            log.end(CANCELLED if task and task.cancelling() else ending)

    async def _run_to_end(self, run: Run, emit: Emit) -> Ending:
        try:
            # Commands attach files and propose facts with the `agent` program, which calls this.
            with self._agent_cli.during(run, emit):
                await self._answer_in_time(run, emit)
        except RunError as error:
            return Ending(failure=Failure(code=error.code, message=str(error)[:2000]))
        except Exception as error:
            logs.write("harness failed", "error", **logs.describe_error(error))
            message = f"The agent's harness failed: {error!r}"[:2000]
            return Ending(failure=Failure(code="harness_failed", message=message))
        return Ending()

    async def _answer_in_time(self, run: Run, emit: Emit) -> None:
        try:
            async with asyncio.timeout(self._run_seconds):
                if run.text.startswith(COMMAND_PREFIX):
                    await self._run_command(run.text.removeprefix(COMMAND_PREFIX), Events(emit))
                else:
                    # The harness may still be loading, and cancelling this run must not stop that.
                    harness = await asyncio.shield(self._harness)
                    self.known_run = run.number
                    await harness.answer(run, emit)
        except TimeoutError:
            message = f"The run was stopped after its limit of {self._run_seconds} seconds."
            raise RunError("time_limit", message) from None

    async def _run_command(self, command: str, events: Events) -> None:
        call_id = events.call(SHELL_TOOL, {"command": command})
        try:
            result = await self._shell.run(command)
        except asyncio.CancelledError as stop:
            printed = result_so_far(stop)
            if printed:
                events.result(call_id, printed.to_json())
            raise
        events.result(call_id, result.to_json())
