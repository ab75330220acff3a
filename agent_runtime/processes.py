"""The duties of PID 1: protecting itself from commands, and starting and reaping processes."""

import asyncio
import contextlib
import ctypes
import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_runtime.watchdog import Watchdog

PR_SET_DUMPABLE = 4


def shield_this_process() -> None:
    """Stop commands, which share the runtime's uid, from reading its memory or signalling it."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot make the runtime non-dumpable")
    # From inside its namespace, PID 1 gets only the signals that it has a handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def exit_when_input_closes() -> None:
    """Exit when the parent closes standard input, as it does when it dies.

    A parent-death signal would not work, because the runtime may run as another user.
    """

    def wait() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


@dataclass(frozen=True)
class Child:
    process: subprocess.Popen[bytes]
    exited: asyncio.Event

    def kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


class Processes:
    """Starts children, and reaps them and every orphan.

    asyncio's subprocesses cannot be used beside it: reaping would steal their exit codes.
    """

    def __init__(self, watchdog: Watchdog | None = None) -> None:
        self._watchdog = watchdog
        self._children: dict[int, Child] = {}

    @contextlib.contextmanager
    def reaping(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGCHLD, self._reap)
        try:
            yield
        finally:
            loop.remove_signal_handler(signal.SIGCHLD)

    def start(
        self,
        argv: Sequence[str],
        cwd: Path,
        environment: Mapping[str, str],
        *,
        interactive: bool = False,
    ) -> Child:
        """Start a process group whose output and errors share one pipe.

        An interactive process gets separate pipes for its input, its output and its errors.
        """
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=environment,
            stdin=subprocess.PIPE if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if interactive else subprocess.STDOUT,
            start_new_session=True,
        )
        child = self._children[process.pid] = Child(process, asyncio.Event())
        if self._watchdog:
            self._watchdog.watch(process.pid)
        return child

    async def make_room(self) -> None:
        """Kill every command, after the kernel has refused to start a process.

        The agent could not do so itself, since that would take another process.
        """
        if self._watchdog:
            await self._watchdog.stop_all()

    async def limits_reached(self) -> list[str]:
        """Return the reasons why the watchdog has stopped processes since the last call."""
        return await self._watchdog.report() if self._watchdog else []

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if pid == 0:
                    return
                child = self._children.pop(pid, None)
                if child:
                    child.process.returncode = os.waitstatus_to_exitcode(status)
                    child.exited.set()
