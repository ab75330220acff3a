"""`mothership promote` as a process, with a suite of one short scenario."""

import asyncio
import contextlib
import os
import uuid

import yaml

from tests.cluster.waiting import eventually
from tests.support.model import say
from tests.support.processes import MOTHERSHIP, clean_environment

CHECKS = """
import asyncio, pathlib
from mothership.evals import Check, Verdict

class GivesTheTime(Check):
    async def examine(self, scene):
        if "-candidate-" in scene.agent:
            pathlib.Path("held").touch()
            while pathlib.Path("held").exists():
                await asyncio.sleep(0.1)
        return Verdict("14:05" in scene.turns[0].messages[0], "It must say 14:05.")
"""


async def write_suite(folder, model):
    """Writes a suite to `folder/evals` that the scripted model passes.

    The candidate's trial makes the file `folder/held`, and waits until the test removes that.
    """
    question = f"Is high water at {uuid.uuid4().hex} at 14:05?"
    await model.cast(question, say("At 14:05."))
    scenario = {
        "description": "Gives the time of high water",
        "author": "Model-written",
        "turns": [question],
        "criteria": [{"name": "time", "check": {"gives_the_time": {}}}],
    }
    (folder / "evals" / "scenarios").mkdir(parents=True)
    (folder / "evals" / "scenarios" / "tides.yaml").write_text(yaml.safe_dump(scenario))
    (folder / "evals" / "checks.py").write_text(CHECKS)


@contextlib.asynccontextmanager
async def promoting(folder, sandboxes, *flags, **variables):
    """Starts `mothership promote` on `folder/candidate.yaml`, and yields the process."""
    # Tests that run in the background or under nohup would pass on their ignored signals.
    command = ["env", "--default-signal=INT,TERM,HUP", MOTHERSHIP]
    command += ["promote", "candidate.yaml", f"--namespace={sandboxes.namespace}"]
    command += ["--evals=evals", "--out=out", "--repeats=1", *flags]
    inherited = {n: os.environ[n] for n in ("KUBECONFIG", "MOTHERSHIP_URL", "MOTHERSHIP_STATE")}
    environment = clean_environment(**inherited | variables)
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, env=environment, stderr=asyncio.subprocess.PIPE
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()


async def ending_of(process):
    """Waits for the process, and returns its exit code and error output."""
    _, said = await process.communicate()
    return process.returncode, said.decode()


async def is_held(folder, process):
    """Waits until the candidate's trial has come to its check."""
    await eventually(lambda: process.returncode is not None or (folder / "held").exists(), 300)
    assert process.returncode is None, await ending_of(process)


def candidates(sandboxes, agent):
    """Returns the candidate profiles of an agent."""
    profiles = sandboxes.items("agentprofiles")
    return [e for e in profiles if e["metadata"]["name"].startswith(f"{agent}-candidate-")]
