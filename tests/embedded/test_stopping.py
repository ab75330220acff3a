"""Embedded mode stops cleanly, whatever its pool is doing."""

import asyncio

from mothership import agents
from mothership.embedded import instance
from mothership.embedded.sandboxes import EmbeddedSandboxes
from mothership.embedded.state import State
from tests.support.processes import copy_shippy


async def test_stopping_lets_a_warm_sandbox_finish_its_launch_and_ends_it(tmp_path, monkeypatch):
    launch, close = EmbeddedSandboxes._launch, EmbeddedSandboxes.aclose
    launching, closing, processes = asyncio.Event(), asyncio.Event(), []

    async def launch_while_closing(*arguments):
        launching.set()
        await closing.wait()
        processes.append(await launch(*arguments))
        return processes[-1]

    async def note_closing(sandboxes):
        closing.set()
        await close(sandboxes)

    monkeypatch.setattr(EmbeddedSandboxes, "_launch", launch_while_closing)
    monkeypatch.setattr(EmbeddedSandboxes, "aclose", note_closing)
    agent = agents.read(str(copy_shippy(tmp_path / "agent", upstreams=[])))
    async with instance.open_sandboxes(State(tmp_path / "state"), agent):
        await launching.wait()

    assert processes
    assert None not in [process.returncode for process in processes]
