"""The processes that make up one ACP agent. If one of them exits, all are stopped."""

import asyncio
import contextlib
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from agent_runtime.errors import RunError
from agent_runtime.harness import HarnessSetup
from agent_runtime.processes import Child
from agent_runtime.shell import Output

LOG_BYTES = 64 * 1024
TAIL_CHARS = 1200
SIGKILL_HINT = ", as happens when memory runs out (see resources.memory in the profile)"

T = TypeVar("T")


@dataclass(frozen=True)
class Program:
    name: str
    child: Child
    log: Output


class Programs:
    def __init__(self, setup: HarnessSetup) -> None:
        self._shell = setup.shell
        self._token = setup.sandbox_token
        self._started: list[Program] = []

    @property
    def alive(self) -> bool:
        return not any(program.child.exited.is_set() for program in self._started)

    def start(
        self, argv: Sequence[str], variables: Mapping[str, str], *, interactive: bool = False
    ) -> Program:
        """Start a program in the workspace, with the commands' environment plus these variables."""
        shell, name = self._shell, self.redacted(argv[0])
        try:
            child = shell.processes.start(
                argv, shell.directory, {**shell.environment, **variables}, interactive=interactive
            )
        except (OSError, ValueError) as error:
            raise RunError(
                "harness_missing",
                f"The agent's program {name} cannot be started: {self.redacted(str(error))}."
                " Add it to the agent's image, or correct acp.command in the profile.",
            ) from None
        errors = child.process.stderr or child.process.stdout
        assert errors is not None
        self._started.append(Program(name, child, Output(errors, LOG_BYTES)))
        return self._started[-1]

    async def watching(self, work: Awaitable[T]) -> T:
        """Await the work, but raise `RunError` if one of the programs exits first."""
        task = asyncio.ensure_future(work)
        exits = {asyncio.create_task(each.child.exited.wait()): each for each in self._started}
        try:
            done, _ = await asyncio.wait([task, *exits], return_when=asyncio.FIRST_COMPLETED)
            if task in done:
                return task.result()
            ended = next(each for waiting, each in exits.items() if waiting in done)
            raise self._crash(ended, await self._shell.processes.limits_reached())
        finally:
            for waiting in (task, *exits):
                waiting.cancel()

    def failure(self, what: str) -> RunError:
        """Return an error that ends with the latest output of the program started last."""
        return RunError("harness_failed", self._with_tail(what, self._started[-1]))

    def redacted(self, text: str) -> str:
        return text.replace(self._token, "[token]")

    async def stop(self) -> None:
        started, self._started = self._started, []
        for program in started:
            program.child.kill_group()
            program.log.close()
        for program in started:
            await program.child.exited.wait()
            for pipe in filter(None, (program.child.process.stdin, program.child.process.stdout)):
                with contextlib.suppress(OSError):
                    pipe.close()

    def _crash(self, program: Program, limits: list[str]) -> RunError:
        code = program.child.process.returncode or 0
        how = f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"
        hint = "".join(f" [{limit}]" for limit in limits) or (SIGKILL_HINT if code == -9 else "")
        what = f"The agent's program {program.name} {how}{hint}."
        return RunError("harness_crashed", self._with_tail(what, program))

    def _with_tail(self, what: str, program: Program) -> str:
        tail = self.redacted(program.log.text()).strip()[-TAIL_CHARS:]
        return self.redacted(what)[:600] + (f" Its last output:\n{tail}" if tail else "")
