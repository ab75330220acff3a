"""Real OpenClaw, in real sandboxes. It is slow to start, so each test asks much of one."""

import json
import os

import pytest

from tests.support.model import call, fail, say, stall
from tests.support.processes import ROOT

IMAGE = os.environ.get("MOTHERSHIP_TEST_OPENCLAW_IMAGE")
SOUL = (ROOT / "agents/shippy/SOUL.md").read_text().strip()
RESOURCES = {"cpu": "2", "cpuRequest": "10m", "memory": "3Gi", "disk": "256Mi"}
SKYLIGHT = "skylight regions search --region panama"
FACT = "PATROLS THE GULF OF CHIRIQUI"
KILL_GATEWAY = "kill -9 $(grep -l '^openclaw-gate' /proc/[0-9]*/comm | cut -d/ -f3)"

pytestmark = [
    pytest.mark.cluster,
    pytest.mark.openclaw,
    pytest.mark.skipif(not IMAGE, reason="needs the large image: `make test-openclaw`"),
    pytest.mark.timeout(1200),
]


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr("tests.support.talking.PATIENCE_SECONDS", 400)


@pytest.fixture
def agent(add_profile):
    return add_profile(image=IMAGE, harness="openclaw", resources=RESOURCES)


@pytest.fixture
def ask(model):
    """Returns the run, and the last request that the model got for it."""

    async def ask(talk, *replies, text="", outcome="success", **options):
        marker = await model.script(*replies)
        run = await talk.ask(f"{text} {marker}", **options)
        assert run.outcome == outcome, run.last
        requests = await model.requests(marker)
        assert [request.rejection for request in requests if request.rejection] == []
        return run, requests[-1].body

    return ask


def shell(command, **more):
    return call("exec", command=command, **more)


def system(body):
    return "".join(block["text"] for block in body["system"])


def arguments(run):
    names = [e["toolCallName"] for e in run.events if e["type"] == "TOOL_CALL_START"]
    given = [json.loads(e["delta"]) for e in run.events if e["type"] == "TOOL_CALL_ARGS"]
    return list(zip(names, given, strict=True))


async def test_patching_the_profile_moves_only_new_conversations(
    add_profile, sandboxes, converse, ask
):
    async def seen_by_the_model(talk, tool):
        run, body = await ask(talk, call(tool, command=SKYLIGHT), say("Found it."))
        (result,) = run.results
        assert (result["exit_code"], run.text) == (0, "Found it.")
        assert "Panamanian" in result["output"]
        assert arguments(run) == [("shell", {"command": SKYLIGHT})]
        assert SOUL in system(body)
        return "openclaw" if "inside OpenClaw" in system(body) else "native", body["model"]

    agent = add_profile(image=IMAGE)
    first = await converse(agent)
    assert await seen_by_the_model(first, "shell") == ("native", "claude-opus-4-6")

    change = {"harness": "openclaw", "resources": RESOURCES}
    sandboxes.patch(f"agentprofile/{agent}", {"spec": change})
    second = await converse(agent)
    assert await seen_by_the_model(second, "exec") == ("openclaw", "claude-opus-4-6")

    sandboxes.patch(f"agentprofile/{agent}", {"spec": {"model": "claude-haiku-5-5"}})
    third = await converse(agent)
    assert await seen_by_the_model(third, "exec") == ("openclaw", "claude-haiku-5-5")

    assert await seen_by_the_model(first, "shell") == ("native", "claude-opus-4-6")
    assert await seen_by_the_model(second, "exec") == ("openclaw", "claude-opus-4-6")


async def test_skills_commands_state_and_what_it_is_not_given(agent, converse, ask):
    talk = await converse(agent)
    skill = "/agent/skills/boundaries/SKILL.md"

    _, body = await ask(talk, call("read", path=skill), say("Read."))
    assert skill in system(body)
    assert "name: boundaries" in json.dumps(body["messages"][-1])
    tools = {tool["name"] for tool in body["tools"]}
    assert tools == {"exec", "read", "write", "edit", "apply_patch"}

    run, body = await ask(
        talk,
        shell("agent state get /zoom && agent state patch '{\"zoom\": 9}'"),
        shell("pip install -q tidetable && python -c 'import tidetable; print(tidetable.HIGH)'"),
        shell("echo depth >notes.txt; exit 3"),
        say("Done."),
        state={"zoom": 4},
    )
    assert [result["exit_code"] for result in run.results] == [0, 0, 3]
    assert [result["output"].split()[0] for result in run.results[:2]] == ["4", "42"]
    assert "STATE_DELTA" in run.types
    assert '<client_state>{\\"zoom\\": 4}</client_state>' in json.dumps(body["messages"])
    assert [file.path for file in await talk.client.files(talk.id)] == ["notes.txt"]

    for text in ("/new", "/model other, /think off and /status"):
        run, body = await ask(talk, say("Only text."), text=text)
        assert run.text == "Only text."
        assert text in json.dumps(body["messages"][-1])

    environments = await talk.output(
        "cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | sort -u"
    )
    assert "OPENCLAW_CONFIG_PATH" in environments
    assert "MOTHERSHIP_LINK_KEY" not in environments


async def test_streaming_cancel_limits_and_a_failing_model(add_profile, converse, ask, model):
    limits = {"budgets": {"steps": 3, "outputBytes": 2000}, "timeouts": {"commandSeconds": 5}}
    talk = await converse(
        add_profile(image=IMAGE, harness="openclaw", resources=RESOURCES, **limits)
    )
    marker = await model.script(stall("Let me think"))
    run_id = await talk.chat.send(marker)
    begun = await talk.until("TEXT_MESSAGE_CONTENT", "RUN_ERROR")
    assert begun.text == "Let me think", begun.last
    await talk.chat.cancel(run_id)
    assert (await talk.finish()).outcome == "cancelled"
    await model.hang_up_seen(marker)

    endless = shell("sleep 600", timeoutSeconds=0)
    run, body = await ask(talk, endless, shell("seq 100000"), say("Enough."))
    assert "Let me think" in json.dumps(body["messages"])
    slow, long = run.results
    assert slow["exit_code"] == 124
    assert 1000 < len(long["output"]) <= 2000
    assert len(json.dumps(body["messages"][-1])) < 4000

    calls = [shell(f"echo {number}") for number in range(3)]
    run, _ = await ask(talk, *calls, stall("More"), outcome="step_limit")
    assert len(run.results) == 3

    run, _ = await ask(talk, fail(400, "No such harbour."), outcome="model_failed")
    assert "No such harbour." in run.last["message"]
    assert (await ask(talk, say("Back.")))[0].text == "Back."

    run, body = await ask(talk, shell("echo 84"), say("480 ships."), say("84 ships."))
    assert (run.answer, run.withdrawals) == ("84 ships.", ["unsupported"])
    assert "480" in json.dumps(body["messages"][-1])


async def test_history_facts_and_a_crash(agent, converse, ask):
    talk = await converse(agent)
    await talk.command("echo depth-$((6 * 7))")
    # The command stays in the history, so it does not spell the fact as it is stored.
    remember = shell(f'agent remember "$(echo {FACT.lower()} | tr a-z A-Z)"')
    await ask(talk, remember, say("Noted."), text="The Albatross.")
    (fact,) = await talk.client.facts()
    await talk.client.accept_fact(fact.id)
    await talk.client.close(talk.id)

    result_file = "/home/agent/.harness/results/0-0.txt"
    _, body = await ask(talk, call("read", path=result_file), say("Aye."))
    told, _, read = map(json.dumps, body["messages"])
    assert [told.count(each) for each in ("The Albatross.", "Noted.", result_file)] == [1, 1, 1]
    assert ("depth-42" in told, "depth-42" in read) == (False, True)
    assert FACT in system(body)

    await talk.client.delete_fact(fact.id)
    _, body = await ask(talk, say("Forgotten."))
    assert FACT not in json.dumps(body)

    crashed, _ = await ask(talk, shell(KILL_GATEWAY), outcome="harness_crashed")
    assert "openclaw was killed by signal 9" in crashed.last["message"]
    run, body = await ask(talk, say("Again."))
    assert run.text == "Again."
    assert "Forgotten." in json.dumps(body["messages"])


@pytest.mark.parametrize(
    ("change", "code", "fix"),
    [
        ({"resources": RESOURCES}, "harness_missing", "--target openclaw"),
        ({"image": IMAGE}, "harness_memory", "resources.memory"),
    ],
    ids=["the small image", "the memory of the native harness"],
)
async def test_a_sandbox_that_cannot_run_it_names_the_fix(add_profile, converse, change, code, fix):
    talk = await converse(add_profile(harness="openclaw", **change))

    run = await talk.ask("Hello")

    assert run.outcome == code
    assert fix in run.last["message"]
