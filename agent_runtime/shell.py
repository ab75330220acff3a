"""Runs one shell command, within limits on its time and its output."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from agent_runtime.processes import Processes
from agent_runtime.protocol import CommandResult

TIMED_OUT = 124
NOT_STARTED = 126
PIPE_BYTES = 1024 * 1024  # The most that an unprivileged process can make a pipe hold.
FLOOD_BYTES = 256 * 1024 * 1024

# When memory runs out, the kernel should take the command and spare the runtime.
EXPENDABLE = "{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null"
LAUNCHER = f'{EXPENDABLE}; exec bash -c "$0"'


def result_so_far(error: BaseException) -> CommandResult | None:
    """Return what a command had printed, if this is the cancellation that stopped it."""
    return next((each for each in error.args if isinstance(each, CommandResult)), None)


class Output:
    """Reads a pipe to its end, keeping only the start and the end of the output.

    With `on_flood`, it closes the pipe after `FLOOD_BYTES`, which ends a background writer too.
    """

    def __init__(
        self, pipe: IO[bytes], limit: int, on_flood: Callable[[], None] | None = None
    ) -> None:
        self.flooded = False
        self._on_flood = on_flood
        self._pipe = pipe
        self._half = limit // 2
        self.clear()
        os.set_blocking(pipe.fileno(), False)
        asyncio.get_running_loop().add_reader(pipe, self._read)

    def text(self) -> str:
        if not self._pipe.closed:
            self._read()
        dropped = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{dropped} bytes of output left out]\n".encode() if dropped else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def clear(self) -> None:
        self._head = self._tail = b""
        self._total = 0

    def close(self) -> None:
        if not self._pipe.closed:
            asyncio.get_running_loop().remove_reader(self._pipe)
            self._pipe.close()

    def _read(self) -> None:
        try:
            data = os.read(self._pipe.fileno(), PIPE_BYTES)
        except BlockingIOError:
            return
        if not data:
            self.close()
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._half :]
        self._total += len(data)
        if self._on_flood and self._total > FLOOD_BYTES:
            self.flooded = True
            self._on_flood()
            self.close()


@dataclass(frozen=True)
class Shell:
    processes: Processes
    directory: Path
    environment: Mapping[str, str]
    seconds: int
    max_output_bytes: int

    async def run(self, command: str) -> CommandResult:
        """Run a command and wait for it to exit. Its background processes keep running.

        If the wait is cancelled, the error carries the output, for `result_so_far`. It is not a
        subclass, since `asyncio.timeout` in Python 3.11 would not recognise one.
        """
        result = await self._run(command)
        try:
            notes = await self.processes.limits_reached()
        except asyncio.CancelledError:
            raise asyncio.CancelledError(result) from None
        full = _full_disk(self.directory)
        if full:
            notes.append(full)
        return CommandResult(result.exit_code, result.output + "".join(f"\n[{n}]" for n in notes))

    async def _run(self, command: str) -> CommandResult:
        try:
            child = self.processes.start(
                ["sh", "-c", LAUNCHER, command], self.directory, self.environment
            )
        except (OSError, ValueError) as error:
            if isinstance(error, BlockingIOError):
                await self.processes.make_room()
            return CommandResult(NOT_STARTED, f"The command could not be started: {error}")
        assert child.process.stdout is not None
        output = Output(child.process.stdout, self.max_output_bytes, on_flood=child.kill_group)
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(child.exited.wait(), self.seconds)
        except asyncio.CancelledError:
            text = f"{output.text()}\n[stopped with its run, before it finished]"
            raise asyncio.CancelledError(CommandResult(128 + signal.SIGKILL, text)) from None
        finally:
            if not child.exited.is_set():
                child.kill_group()
        code, text = child.process.returncode, output.text()
        if output.flooded:
            note = f"stopped after the limit of {FLOOD_BYTES >> 20} MiB of output"
            return CommandResult(128 + signal.SIGKILL, f"{text}\n[{note}]")
        if code is None:
            note = f"stopped after the limit of {self.seconds} seconds"
            return CommandResult(TIMED_OUT, f"{text}\n[{note}]")
        if code < 0:
            return CommandResult(128 - code, f"{text}\n[killed by signal {-code}]")
        return CommandResult(code, text)


def _full_disk(directory: Path) -> str | None:
    """Return a note if the disk is full, since a command's own output may not say so."""
    with contextlib.suppress(OSError):
        disk = os.statvfs(directory)
        if disk.f_blocks and not disk.f_bavail:
            size = disk.f_blocks * disk.f_frsize >> 20
            return f"the disk is full: the sandbox has {size} MiB for files. Delete some to go on"
    return None
