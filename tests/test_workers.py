"""Work in a process with limits. The functions are in a module that a worker can import."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mothership import workers
from mothership.errors import Conflict, TooLarge
from mothership.worker_process import container_is_full
from tests.support import chores

LIMITS = workers.Limits("The chore", mebibytes=64, seconds=30, advice="Do less.")


def pid_in(path):
    while not (path.exists() and path.read_text()):
        time.sleep(0.01)
    return int(path.read_text())


async def test_a_worker_has_low_priority_no_secrets_and_leaves_no_files(monkeypatch):
    monkeypatch.setenv("MOTHERSHIP_MODEL_KEY", "a-decoy")
    environment, niceness, left = await workers.run(LIMITS, chores.look_around)

    assert "a-decoy" not in environment
    assert niceness > os.nice(0)
    assert not Path(left).exists()


@pytest.mark.parametrize(
    ("chore", "error", "message"),
    [
        (chores.hoard, TooLarge, "The chore takes more than the limit of 64 MiB of memory. Do l"),
        (chores.crash, workers.Crashed, "The chore crashed"),
        (chores.refuse, Conflict, "Not now"),
        (chores.slip, RuntimeError, "ZeroDivisionError"),
    ],
)
async def test_each_failure_has_its_error(chore, error, message):
    with pytest.raises(error, match=message):
        await workers.run(LIMITS, chore)


async def test_a_worker_that_takes_too_long_is_killed(tmp_path):
    with pytest.raises(TooLarge, match="limit of 1 s"):
        await workers.run(workers.Limits("The chore", 64, 0.6), chores.spin, tmp_path / "pid")


async def test_a_worker_is_gone_when_its_cancelled_caller_returns(tmp_path):
    call = asyncio.create_task(workers.run(LIMITS, chores.spin, tmp_path / "pid"))
    pid = await asyncio.to_thread(pid_in, tmp_path / "pid")
    call.cancel()

    with pytest.raises(asyncio.CancelledError):
        await call
    assert not Path(f"/proc/{pid}").exists()


def test_a_worker_does_not_outlive_a_server_that_is_killed(tmp_path):
    script = (
        "import pathlib, sys; from mothership import workers; from tests.support import chores;"
        "workers.run_blocking(workers.Limits('', 64, 600), chores.spin, pathlib.Path(sys.argv[1]))"
    )
    environment = {"PYTHONPATH": str(Path(__file__).parents[1]), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "pid"], env=environment) as it:
        pid = pid_in(tmp_path / "pid")
        it.kill()

    deadline = time.monotonic() + 60
    while Path(f"/proc/{pid}").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("files", "full"),
    [
        ({}, False),
        ({"memory.max": "max\n", "memory.stat": "anon 950\nfile 10\n"}, False),
        ({"memory.max": "1000\n", "memory.stat": "anon 100\nfile 890\n"}, False),
        ({"memory.max": "1000\n", "memory.stat": "anon 950\nfile 10\n"}, True),
        ({"memory/memory.limit_in_bytes": "1000\n", "memory/memory.stat": "total_rss 950\n"}, True),
    ],
)
def test_a_container_is_full_by_memory_that_cannot_be_reclaimed(tmp_path, files, full):
    (tmp_path / "memory").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert container_is_full(tmp_path, worker_bytes=100) == full


def test_of_two_workers_in_a_container_that_fills_up_the_larger_stops_first(tmp_path):
    (tmp_path / "memory.max").write_text("1000")
    (tmp_path / "memory.stat").write_text("anon 900\n")
    assert [container_is_full(tmp_path, size) for size in (600, 100)] == [True, False]
