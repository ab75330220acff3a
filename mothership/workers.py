"""Runs a function in a process of its own, with limits, so that it can be killed.

It is for work whose cost a user's input decides. Each call starts a new process, and nothing runs
between calls. The function must be importable, and its arguments and result are pickled. Callers
bound how many run at once, with `mothership.turns`.
"""

import asyncio
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, TypeVarTuple, cast

from mothership import worker_process
from mothership.errors import MothershipError, TooLarge, Unavailable
from mothership.worker_process import Ending

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

INHERITED = (
    *("LANG", "LC_ALL", "LC_CTYPE", "TZ", "PYTHONTZPATH", "PYTHONUTF8"),
    *("LD_LIBRARY_PATH", "SSL_CERT_FILE"),
)
"""A worker gets no other variable of the server's, since they hold its keys and passwords."""
MARK = "MOTHERSHIP_IN_WORKER"
CHECK_SECONDS = 0.05


class Crashed(MothershipError):
    """A worker died without a result, as when native code meets a damaged file."""

    code = "worker_crashed"


@dataclass(frozen=True)
class Limits:
    work: str
    """Starts the message of each error, as in "Making the report"."""
    mebibytes: int
    seconds: float
    """Of CPU time, so that a busy machine does not fail work that an idle one would finish."""
    advice: str = ""
    """What the user can do about a limit."""


async def run(limits: Limits, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Return or raise what the function does. Cancelling kills it, and waits until it is gone."""
    cancelled = threading.Event()

    def check() -> None:
        if cancelled.is_set():
            raise Unavailable(f"{limits.work} was cancelled.")

    call = asyncio.create_task(
        asyncio.to_thread(lambda: run_blocking(limits, function, *arguments, check=check))
    )
    try:
        return await asyncio.shield(call)
    finally:
        cancelled.set()
        await asyncio.gather(call, return_exceptions=True)


def run_blocking(
    limits: Limits,
    function: Callable[[*Arguments], T],
    *arguments: *Arguments,
    check: Callable[[], None] = lambda: None,
) -> T:
    """Like `run`, for a thread. `check` is called often, and kills the worker by raising.

    Within a worker the function is simply called, and that worker's limits hold.
    """
    if MARK in os.environ:
        return function(*arguments)
    with tempfile.TemporaryDirectory(prefix="mothership-worker-") as name:
        folder = Path(name)
        with (folder / worker_process.CALL).open("wb") as file:
            pickle.dump((function, arguments), file)
        ending = _wait(_start(folder, limits), check)
        if ending != Ending.DONE:
            raise _explain(ending, limits)
        with (folder / worker_process.OUTCOME).open("rb") as file:
            result, error = pickle.load(file)
    if error:
        raise error
    return cast(T, result)


def _start(folder: Path, limits: Limits) -> "subprocess.Popen[bytes]":
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        MARK: "1",
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        # What a killed worker leaves behind is deleted with the folder.
        "TMPDIR": str(folder),
        "HOME": str(folder),
        # Otherwise NumPy and Arrow start a thread for each core of the node.
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "2",
    }
    command = [sys.executable, "-P", "-m", worker_process.__name__]
    return subprocess.Popen(
        [*command, str(folder), str(limits.mebibytes), str(limits.seconds)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=environment,
        process_group=0,
    )


def _wait(watcher: "subprocess.Popen[bytes]", check: Callable[[], None]) -> int:
    # Leaving the block closes the watcher's input, at which it kills the worker, and waits for it.
    with watcher:
        while watcher.returncode is None:
            check()
            with contextlib.suppress(subprocess.TimeoutExpired):
                watcher.wait(CHECK_SECONDS)
    if watcher.returncode < 0:  # The watcher itself was killed.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(watcher.pid, signal.SIGKILL)
    return watcher.returncode


def _explain(ending: int, limits: Limits) -> MothershipError:
    match ending:
        case Ending.OVER_MEMORY:
            limit = f"{limits.mebibytes:,} MiB of memory"
        case Ending.OVER_TIME:
            limit = f"{limits.seconds:,.0f} s"
        case Ending.CONTAINER_FULL:
            return Unavailable(f"{limits.work} stopped: the server is short of memory. Try again.")
        case _:
            return Crashed(f"{limits.work} crashed.")
    return TooLarge(f"{limits.work} takes more than the limit of {limit}. {limits.advice}".strip())
