"""The machine that runs the tests: where things are kept, and how programs are called."""

import fcntl
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

EQUIPMENT = Path(__file__).resolve().parents[1]
REPOSITORY = EQUIPMENT.parents[1]

# Shared by all of a user's checkouts, so that two of them cannot start two clusters.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mothership" / "cluster"


class ClusterError(Exception):
    """An error whose message is enough, and is shown without a traceback."""


def announce(message: str) -> None:
    print(f"cluster: {message}", file=sys.stderr, flush=True)


def call(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Returns the command's standard output. Everything it printed is shown only if it fails."""
    result = _capture(command, env)
    if result.returncode != 0:
        line = shlex.join(map(str, command))
        raise ClusterError(f"`{line}` failed:\n{result.stdout}{result.stderr}".rstrip())
    return result.stdout.strip()


def complaint(*command: str | Path) -> str | None:
    """Returns the command's error output if it fails, and None if it succeeds."""
    result = _capture(command, None)
    return None if result.returncode == 0 else result.stderr.strip() or f"{command[0]} failed"


def in_parallel(*functions: Callable[[], Any]) -> list[Any]:
    """Calls each function in a thread of its own, and returns their results in order."""
    with ThreadPoolExecutor(len(functions)) as pool:
        futures = [pool.submit(function) for function in functions]
    return [future.result() for future in futures]


@contextmanager
def locked(name: str, *, shared: bool = False) -> Iterator[None]:
    """Holds a named lock against other threads and processes. Shared holders admit each other."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def _capture(
    command: tuple[str | Path, ...], env: Mapping[str, str] | None
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError as error:
        raise ClusterError(f"{command[0]} is not installed") from error
