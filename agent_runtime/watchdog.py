"""Stops a pod's commands before they use up its memory or its node's processes.

The kernel's own limits are not enough. On cgroup v2 it kills the whole container when memory runs
out, and only the kubelet's `podPidsLimit`, which is often unset, bounds processes. rlimits do not
help either: the process limit counts a uid across pods, and the memory limits count address space
that is only reserved.

Nor can the kernel be trusted to spare the runtime. Commands have the highest `oom_score_adj`, but
the kubelet gives a pod with a small memory request nearly as much, so the largest single process is
killed. Among many small commands, that is the runtime.
"""

import asyncio
import contextlib
import os
import signal
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent_runtime import logs

MAX_TASKS = 400
MOST_RESERVED_BYTES = 128 << 20
# Smaller commands are never stopped, so that `rm` can still run when files have taken the memory.
LEAST_CULPRIT_BYTES = 16 << 20
# If no command holds this share of what all hold, stopping them one by one would be too slow.
LEAST_CULPRIT_SHARE = 0.1
EVERY_PROCESS = -1  # For `os.kill`, which leaves out PID 1.
FASTEST_GROWTH = 4 << 30  # In bytes a second. Checks are more frequent near the limit.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.005, 0.1
DYING_SECONDS = 2
LOWEST_PRIORITY = 19

TOO_MANY = (
    f"too many processes: a sandbox may have {MAX_TASKS} at most, threads included."
    " All were stopped, those in the background too"
)
LARGEST_STOPPED = "The command that used the most was stopped"
ALL_STOPPED = "Many commands shared it, so all were stopped, those in the background too"

# The fields of `memory.stat` that count memory which cannot be reclaimed. `rss` is in cgroup v1
# only, `shmem` in both versions, and the rest in v2 only.
HELD = ("rss", "shmem", "anon", "sock", "kernel_stack", "pagetables", "slab_unreclaimable")


@dataclass(frozen=True)
class Cgroup:
    """Reads this container's usage and limits. A value that is unavailable reads as zero.

    Each method names the file for cgroup v2, and then the file for v1.
    """

    root: Path = Path("/sys/fs/cgroup")

    def tasks(self) -> int:
        """Return the number of processes and threads."""
        return self._number("pids.current", "pids/pids.current")

    def memory_limit(self) -> int:
        return self._number("memory.max", "memory/memory.limit_in_bytes")

    def memory_held(self) -> int:
        """Return the memory in use, with the sandbox's files and without the page cache."""
        table = self._table("memory.stat", "memory/memory.stat")
        return sum(table.get(name, 0) for name in HELD)

    def oom_kills(self) -> int:
        return self._table("memory.events", "memory/memory.oom_control").get("oom_kill", 0)

    def _number(self, *names: str) -> int:
        text = self._read(*names).strip()
        return int(text) if text.isdecimal() else 0

    def _table(self, *names: str) -> dict[str, int]:
        rows = (line.partition(" ") for line in self._read(*names).splitlines())
        return {name: int(value) for name, _, value in rows if value.isdecimal()}

    def _read(self, *names: str) -> str:
        for name in names:
            try:
                return (self.root / name).read_bytes().decode()
            except OSError:
                continue
        return ""


class Watchdog:
    """Checks the limits while the runtime has children, so an idle sandbox uses no CPU."""

    def __init__(self, cgroup: Cgroup) -> None:
        if os.getpid() != 1:
            raise RuntimeError("Only PID 1 of a sandbox may stop every process that it can see.")
        self._cgroup = cgroup
        self._limit = cgroup.memory_limit()
        self._ceiling = self._limit - min(self._limit // 10, MOST_RESERVED_BYTES)
        self._oom_kills = 0
        self._notes: dict[str, str] = {}
        self._stopping = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None

    def watch(self, group: int) -> None:
        """Give a new command's process group the lowest priority, and keep checking the limits.

        Otherwise a check would wait for its turn behind every busy process. The priority counts
        only within this pod.
        """
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PGRP, group, LOWEST_PRIORITY)
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())

    async def report(self) -> list[str]:
        """Return why commands were stopped since the last report, once they have exited."""
        await self._check_tasks()
        kills = self._cgroup.oom_kills()
        if kills > self._oom_kills:
            self._oom_kills = kills
            self._note_memory(LARGEST_STOPPED)
        notes, self._notes = self._notes, {}
        return list(notes.values())

    async def stop_all(self) -> None:
        """Kill every process but PID 1, with a single signal that a fork bomb cannot outrun."""
        _signal(EVERY_PROCESS, signal.SIGKILL)
        self._note("processes", TOO_MANY)
        await _wait_while(_has_children)

    async def _watch(self) -> None:
        pause = SHORTEST_PAUSE
        while _has_children():
            await asyncio.sleep(pause)
            await self._check_tasks()
            room = await self._check_memory() if self._limit else FASTEST_GROWTH
            pause = min(max(room / FASTEST_GROWTH, SHORTEST_PAUSE), LONGEST_PAUSE)

    async def _check_tasks(self) -> None:
        async with self._stopping:
            if self._cgroup.tasks() > MAX_TASKS:
                await self.stop_all()

    async def _check_memory(self) -> int:
        """Kill the largest command if memory is over the ceiling. Return the free bytes."""
        room = self._ceiling - self._cgroup.memory_held()
        if room < 0:
            async with self._stopping:
                await self._stop_memory_culprit()
        return room

    async def _stop_memory_culprit(self) -> None:
        # Commands are paused while they are measured, or they would use up what memory is left.
        _signal(EVERY_PROCESS, signal.SIGSTOP)
        try:
            target = memory_culprit(_group_sizes())
            if target is None:
                return
            _signal(target, signal.SIGKILL)
        finally:
            _signal(EVERY_PROCESS, signal.SIGCONT)
        self._note_memory(ALL_STOPPED if target == EVERY_PROCESS else LARGEST_STOPPED)
        await _wait_while(lambda: _signal(target, 0))  # Until then its memory still counts.

    def _note_memory(self, outcome: str) -> None:
        self._note(
            "memory",
            f"out of memory: the sandbox has {self._limit >> 20} MiB for its processes and its"
            f" files together. {outcome}",
        )

    def _note(self, limit: str, note: str) -> None:
        if limit not in self._notes:
            logs.write("limit reached", "warning", limit=limit)
        self._notes[limit] = note


def _has_children() -> bool:
    """Say whether any command is running. Orphans become children of PID 1, so they count."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def memory_culprit(sizes: Counter[int]) -> int | None:
    """Choose what to stop, given each process group's bytes. Return a target for `os.kill`."""
    if sizes.total() < LEAST_CULPRIT_BYTES:
        return None
    ((group, largest),) = sizes.most_common(1)
    return -group if largest >= LEAST_CULPRIT_SHARE * sizes.total() else EVERY_PROCESS


def _group_sizes() -> Counter[int]:
    """Return the resident memory of each of the commands' process groups."""
    sizes: Counter[int] = Counter()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
            group = int(fields[2])
            if process.name != "1" and group > 1:
                sizes[group] += int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
    return sizes


def _signal(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except OSError:
        return False
    return True


async def _wait_while(dying: Callable[[], bool]) -> None:
    deadline = time.monotonic() + DYING_SECONDS
    while dying() and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(SHORTEST_PAUSE)
