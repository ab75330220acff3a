"""An agent's own check refuses a patch of the state, from its folder to the `agent` command."""

import json
import shutil

import pytest

from agent_runtime import protocol
from agent_runtime.agent_cli_server import AgentCliServer, RequestRefused
from agent_runtime.state_check import StateCheck
from mothership import agents
from mothership.errors import SetupError
from tests.support.processes import ROOT

NO_ZOOMING_OUT = """
def problems(state, before):
    return ["zoom: Only in."] * 50 if state["zoom"] < before["zoom"] else []
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "agents" / "ranger", tmp_path / "agent")
    (tmp_path / "agent" / "agent.yaml").write_text("stateCheck: rules.py")
    return tmp_path / "agent"


def patching(folder, source, patch):
    """Return the command's result or its refusal, the state afterwards, and the events."""
    (folder / "rules.py").write_text(source)
    agents.assemble(agents.read(folder), folder.parent / "assembled")
    server, events = AgentCliServer(StateCheck(folder.parent / "assembled")), []
    with server.during(protocol.Run(number=1, id="1", text="", state={"zoom": 5}), events.append):
        try:
            result = server.answer(json.dumps({"type": "patch", "patch": patch}).encode())
        except RequestRefused as refusal:
            result = str(refusal)
        return result, server.answer(b'{"type": "get", "pointer": ""}'), events


def test_a_patch_that_passes_is_applied(folder):
    result, state, events = patching(folder, NO_ZOOMING_OUT, {"zoom": 6})
    assert (result, state, len(events)) == ({"changed": ["zoom"]}, {"zoom": 6}, 2)


def test_a_refused_patch_gives_the_first_reasons_and_changes_nothing(folder):
    patch = [{"op": "replace", "path": "/zoom", "value": 4}]
    result, state, events = patching(folder, NO_ZOOMING_OUT, patch)
    assert (result.splitlines()[1:], state, events) == (["zoom: Only in."] * 10, {"zoom": 5}, [])


@pytest.mark.parametrize(
    ("start", "cause"),
    [("", "KeyError('zoom')"), ("import tides", "No module named"), ("raise SystemExit", "Exit")],
)
def test_a_check_that_fails_refuses_the_patch_and_spares_the_runtime(folder, start, cause):
    result, state, events = patching(folder, start + NO_ZOOMING_OUT, {"zoom": None})
    assert (cause in result, state, events) == (True, {"zoom": 5}, [])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, r"stateCheck: there is no .*rules\.py"),
        ("def problems(", r"rules\.py is not valid Python"),
        ("def problems(state): ...", r"must define the function problems\(state, before\)"),
    ],
)
def test_a_check_that_cannot_work_is_reported_with_its_folder(folder, source, cause):
    if source:
        (folder / "rules.py").write_text(source)
    with pytest.raises(SetupError, match=cause):
        agents.read(folder)
