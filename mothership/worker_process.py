"""The two processes behind one call of `mothership.workers`: a worker, and a watcher over it.

The watcher is a process of its own, so that neither a busy server nor native code in the worker
can delay it. It measures memory that is in use. `RLIMIT_AS` would count address space, of which
Arrow and DuckDB reserve gigabytes, and libraries report a failed allocation as a damaged file.

Each call pays for this module's imports, so it has few.
"""

import contextlib
import enum
import os
import pickle
import select
import signal
import sys
import time
import traceback
from pathlib import Path

from mothership.errors import MothershipError

CALL, OUTCOME = "call.pickle", "outcome.pickle"
NICENESS = 5
"""A quarter of a core beside a busy server. At 10, one user could all but stop others' work."""
TICK_SECONDS = 0.01
PATIENCE = 10
"""A worker that gets little CPU, or waits, may take this many times its limit by the clock."""
CONTAINER_SHARE = 0.95
CGROUP = Path("/sys/fs/cgroup")
# The file with the limit, the file with the statistics, and the line for what cannot be reclaimed.
CGROUP_VERSIONS = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


class Ending(enum.IntEnum):
    """The watcher's exit code."""

    DONE = 0
    CRASHED = 10
    OVER_MEMORY = 11
    OVER_TIME = 12
    CONTAINER_FULL = 13
    ABANDONED = 14


def main(folder: Path, mebibytes: int, seconds: float) -> Ending:
    """Start the worker, and return how it ended. It is gone by then."""
    pid = os.fork()
    if pid == 0:
        try:
            _work(folder)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    try:
        return _watch(pid, mebibytes << 20, seconds)
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def container_is_full(cgroup: Path, worker_bytes: int) -> bool:
    """Whether a worker of that size must stop, so that the container does not run out of memory.

    The kernel would kill the server too. A larger worker must stop sooner, so one user's large
    job cannot make another's small one fail.
    """
    for limit_file, statistics_file, name in CGROUP_VERSIONS:
        with contextlib.suppress(OSError, KeyError, ValueError):  # "max" stands for no limit.
            limit = int((cgroup / limit_file).read_text())
            lines = (cgroup / statistics_file).read_text().splitlines()
            used = int(dict(map(str.split, lines))[name])
            return used + worker_bytes / 10 > CONTAINER_SHARE * limit
    return False


def _work(folder: Path) -> None:
    os.nice(NICENESS)
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with (folder / CALL).open("rb") as file:
        function, arguments = pickle.load(file)
    outcome: tuple[object, Exception | None]
    try:
        outcome = function(*arguments), None
    except MothershipError as error:
        outcome = None, error
    except MemoryError:  # One request for more than the machine has.
        os._exit(Ending.OVER_MEMORY)
    except Exception:
        outcome = None, RuntimeError(f"A worker failed:\n{traceback.format_exc()}")
    with (folder / OUTCOME).open("wb") as file:
        pickle.dump(outcome, file)


def _watch(pid: int, most_bytes: int, seconds: float) -> Ending:
    deadline = time.monotonic() + PATIENCE * seconds
    while True:
        # The caller never writes. Its end closes when it gives up, or dies.
        if select.select([sys.stdin], [], [], TICK_SECONDS)[0]:
            return Ending.ABANDONED
        ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if ended:
            codes = {0: Ending.DONE, Ending.OVER_MEMORY.value: Ending.OVER_MEMORY}
            exited = ended.si_code == os.CLD_EXITED
            return codes.get(ended.si_status, Ending.CRASHED) if exited else Ending.CRASHED
        worker_bytes = _private_bytes(pid)
        if worker_bytes > most_bytes:
            return Ending.OVER_MEMORY
        if _cpu_seconds(pid) > seconds or time.monotonic() > deadline:
            return Ending.OVER_TIME
        if container_is_full(CGROUP, worker_bytes):
            return Ending.CONTAINER_FULL


def _private_bytes(pid: int) -> int:
    _, resident, shared, *_ = Path(f"/proc/{pid}/statm").read_text().split()
    return (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE")


def _cpu_seconds(pid: int) -> float:
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = after_name[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))
