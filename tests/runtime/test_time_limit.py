import asyncio
import json
import os
from pathlib import Path

from agent_runtime import protocol
from agent_runtime.agent_cli_server import AgentCliServer
from agent_runtime.processes import Processes
from agent_runtime.runs import Runs
from agent_runtime.shell import Shell
from tests.runtime.test_runs import batches, run


async def test_a_command_that_meets_the_runs_time_limit_keeps_its_output(tmp_path, monkeypatch):
    processes, loop = Processes(), asyncio.get_running_loop()
    shell = Shell(processes, tmp_path, {"PATH": os.defpath}, seconds=600, max_output_bytes=1000)
    runs = Runs(asyncio.sleep(0), shell, AgentCliServer(), run_seconds=300)

    with processes.reaping():
        log = runs.start(run(1, "!echo so far; echo $$ >pid; mv pid printed; sleep 600"))
        while not (tmp_path / "printed").exists():
            await asyncio.sleep(0.01)
        clock = loop.time
        monkeypatch.setattr(loop, "time", lambda: clock() + 300)
        found = await batches(log)
        while Path("/proc", (tmp_path / "printed").read_text().strip()).exists():
            await asyncio.sleep(0.01)

    last = [event for batch in found for event in batch.events][-1]
    assert found[-1].ending.failure.code == "time_limit"
    assert isinstance(last, protocol.ToolCallResult)
    assert json.loads(last.content)["output"].startswith("so far\n")
