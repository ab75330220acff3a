"""What needs no pod. tests/cluster/test_neighbours.py reaches the limits for real."""

import errno
import os
import subprocess
from collections import Counter
from unittest.mock import AsyncMock, Mock

import pytest

from agent_runtime.processes import Processes
from agent_runtime.protocol import CommandResult
from agent_runtime.shell import NOT_STARTED, Shell
from agent_runtime.watchdog import EVERY_PROCESS, Cgroup, Watchdog, memory_culprit

V1 = {
    "pids/pids.current": "7\n",
    "memory/memory.limit_in_bytes": "4096\n",
    "memory/memory.stat": "cache 920\nrss 100\nrss_huge 50\nshmem 20\ntotal_rss 100\n",
    "memory/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n",
}
V2 = {
    "pids.current": "7\n",
    "memory.max": "4096\n",
    "memory.stat": "anon 90\nfile 920\nshmem 20\npagetables 10\nslab_reclaimable 300\n",
    "memory.events": "low 0\nhigh 0\nmax 9\noom 3\noom_kill 2\n",
}


@pytest.mark.parametrize(
    ("files", "counts"),
    [(V1, (7, 4096, 120, 2)), (V2, (7, 4096, 120, 2)), ({"memory.max": "max\n"}, (0, 0, 0, 0))],
)
def test_both_kinds_of_cgroup_are_read_and_the_images_cache_does_not_count(tmp_path, files, counts):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    group = Cgroup(tmp_path)
    assert (group.tasks(), group.memory_limit(), group.memory_held(), group.oom_kills()) == counts


@pytest.mark.parametrize(
    ("mebibytes", "target"),
    [
        ({}, None),
        ({5: 3, 6: 9}, None),
        ({5: 3, 6: 900, 7: 400}, -6),
        (dict.fromkeys(range(5, 105), 13), EVERY_PROCESS),
    ],
    ids=["no command", "files took the memory", "one large command", "many small ones"],
)
def test_who_is_stopped_when_memory_runs_out(mebibytes, target):
    sizes = Counter({group: size << 20 for group, size in mebibytes.items()})
    assert memory_culprit(sizes) == target


def test_there_is_no_watchdog_outside_a_sandbox(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "getpid", lambda: 2)
    with pytest.raises(RuntimeError, match="PID 1"):
        Watchdog(Cgroup(tmp_path))


async def test_when_the_kubelets_limit_on_processes_comes_first_room_is_made(tmp_path, monkeypatch):
    watchdog = Mock(stop_all=AsyncMock(), report=AsyncMock(return_value=["too many"]))
    monkeypatch.setattr(subprocess, "Popen", Mock(side_effect=OSError(errno.EAGAIN, "Again")))

    result = await Shell(Processes(watchdog), tmp_path, {}, 60, 1000).run("true")

    watchdog.stop_all.assert_awaited_once()
    told = "The command could not be started: [Errno 11] Again\n[too many]"
    assert result == CommandResult(NOT_STARTED, told)
