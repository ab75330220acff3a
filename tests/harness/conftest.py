import asyncio
import contextlib

import pytest
from fastapi import FastAPI

from agent_runtime import harness
from agent_runtime.harness.acp.loop import AcpHarness
from agent_runtime.processes import Processes
from agent_runtime.shell import Shell
from agent_runtime.workspace import Workspace
from tests.harness.driving import CONFIG, KEY, SKILL, SOUL, Conversation
from tests.support.model import ScriptedModel, create_app
from tests.support.serving import serving


async def stop_agent(loaded):
    """Stop an ACP harness's agent. A sandbox has no need to, since it is simply destroyed."""
    if loaded._background:
        loaded._background.cancel()
        await asyncio.gather(loaded._background, return_exceptions=True)
    await loaded._agent.stop()


@pytest.fixture
async def model():
    gateway = FastAPI()
    gateway.mount("/model", create_app(KEY))
    async with serving(gateway) as url:
        yield ScriptedModel(f"{url}/model")


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def agent_dir(tmp_path):
    (tmp_path / "agent/skills/tides").mkdir(parents=True)
    (tmp_path / "agent/skills/tides/SKILL.md").write_text(SKILL)
    (tmp_path / "agent/SOUL.md").write_text(SOUL)
    return tmp_path / "agent"


@pytest.fixture
async def start(model, workspace, agent_dir):
    """Starts a conversation with a new harness. Keywords change the agent's configuration."""
    processes = Processes()

    def start(gateway_url=None, restoration=None, **changes):
        config = CONFIG.model_copy(update=changes)
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(workspace.with_name("home"))}
        setup = harness.HarnessSetup(
            config=config,
            agent_dir=agent_dir,
            shell=Shell(processes, workspace, environment, 60, config.max_output_bytes),
            workspace=Workspace(workspace),
            gateway_url=gateway_url or model.url.removesuffix("/model"),
            sandbox_token=KEY,
            restoration=restoration or harness.Restoration(),
        )
        loaded = harness.load(setup)
        if isinstance(loaded, AcpHarness):
            running.push_async_callback(stop_agent, loaded)
        return Conversation(loaded, model)

    with processes.reaping():
        async with contextlib.AsyncExitStack() as running:
            yield start


@pytest.fixture
def chat(start):
    return start()


@pytest.fixture
def no_back_off(monkeypatch):
    monkeypatch.setattr("agent_runtime.harness.native.failures.BACK_OFF_SECONDS", (0, 0, 0))
    monkeypatch.setattr("agent_runtime.harness.native.failures.OUTAGE_BACK_OFF_SECONDS", (0,) * 5)
