"""`mothership feedback` and `mothership eval draft`, as an operator runs them."""

import asyncio
import json
import subprocess

import pytest
import structlog
import yaml
from typer.testing import CliRunner

from mothership import api, kubectl, logs, shared_feedback
from mothership.cli import app
from mothership.embedded.state import Instance, State
from mothership.errors import NotFound, SetupError, TooLarge
from mothership.store import Store
from tests.support.processes import MOTHERSHIP, clean_environment
from tests.support.stories import ORDERS, Story

COMMENT = "Wrong.\x1b[2J\nfake-id  good ⟦✓ Orders⟧"


@pytest.fixture
def state(tmp_path, monkeypatch):
    """The folder of a stopped instance, where the second of three runs is shared."""
    monkeypatch.setattr(logs, "configure", lambda: None)  # It would outlast the test.
    monkeypatch.delenv("MOTHERSHIP_DATABASE_URL", raising=False)
    state = State(tmp_path)
    (tmp_path / "instance.json").write_text(Instance(url="u", issuer="i").model_dump_json())
    story = Story().ask("Earlier?").command("orders", receipt=ORDERS).end()
    story.ask("How many?", run="rated").say("480 orders.").end().ask("Later?", run="later").end()

    async def fill():
        async with Store.open(state.database_url) as store:
            talk = await story.store_in(store, user_id="ana")
            shared = api.NewFeedback(rating="bad", comment=COMMENT, share=True)
            await store.feedback.put(talk, "rated", shared)
            await store.feedback.put(
                talk, "later", api.NewFeedback(rating="bad", comment="Private")
            )

    asyncio.run(fill())
    return state


def run(*arguments):
    """Return the command's output, and its audit lines."""
    with structlog.testing.capture_logs() as lines:
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout, [line for line in lines if line.get("audit")]


def only_item(state):
    (item,) = json.loads(run("feedback", "--json", "--state", state.folder)[0])
    return item["id"]


def test_it_shows_what_is_shared_as_text_and_audits_each_reading(state):
    item = only_item(state)
    listed, (listing,) = run("feedback", "--state", state.folder)
    shown, (showing,) = run("feedback", item, "--state", state.folder)

    assert [line.split()[0] for line in listed.splitlines() if line[:1].strip()] == [item]
    assert "    | Wrong.\ufffd[2J\n    | fake-id  good \ufffd✓ Orders\ufffd\n" in listed
    assert ("How many?" in listed, "Earlier?" in listed) == (True, False)
    for expected in ("Earlier?", "⟦r1⟧   Orders shipped: 84", "480 ⟦unsupported⟧ orders."):
        assert expected in shown
    assert not any(word in listed + shown for word in ("Later?", "Private", "\x1b"))
    assert [
        (e["event"], e["user"], e["feedback"], e["transcript"]) for e in (listing, showing)
    ] == [
        ("feedback read", "ana", item, False),
        ("feedback read", "ana", item, True),
    ]


def test_a_draft_goes_to_a_new_file_and_never_replaces_one(state):
    out = state.folder / "scenarios" / "orders.yaml"
    command = "eval", "draft", only_item(state), "--state", state.folder
    assert len(run(*command, "--out", out)[1]) == 1

    assert out.read_text() == run(*command)[0]
    assert yaml.safe_load(out.read_text())["turns"] == ["Earlier?", "How many?"]
    with pytest.raises(SetupError, match="File exists"):
        run(*command, "--out", out)


def test_each_mistake_is_named(state, monkeypatch):
    with pytest.raises(SetupError, match="No embedded instance"):
        run("feedback", "--state", state.folder / "none")
    with pytest.raises(NotFound, match="No shared feedback has that id"):
        run("feedback", "nonsense", "--state", state.folder)
    monkeypatch.setattr(shared_feedback, "MAX_TRANSCRIPT_CHARS", 100)
    with pytest.raises(TooLarge):
        run("feedback", only_item(state), "--state", state.folder)


def test_on_a_cluster_it_reads_in_a_brokers_pod(state, monkeypatch):
    item, really_run = only_item(state), subprocess.run
    pod = {"metadata": {"name": "broker", "namespace": "ships"}, "status": {"phase": "Running"}}

    def play_kubectl(command, **options):
        if command[1] == "get":
            return subprocess.CompletedProcess(command, 0, json.dumps({"items": [pod]}), "")
        assert command[:6] == ["kubectl", "exec", "--namespace=ships", "broker", "--", "mothership"]
        environment = clean_environment(MOTHERSHIP_DATABASE_URL=state.database_url)
        return really_run([MOTHERSHIP, *command[6:]], env=environment, **options)

    monkeypatch.setattr(kubectl.subprocess, "run", play_kubectl)
    result = CliRunner().invoke(app, ["feedback", item, "-n", "ships"], catch_exceptions=False)

    assert result.stdout == run("feedback", item, "--state", state.folder)[0]
    assert json.loads(result.stderr).items() >= {"audit": True, "feedback": item}.items()


@pytest.mark.parametrize(("program", "lines"), [("broker", 1), ("dev", 0)])
def test_in_a_brokers_container_the_audit_line_joins_its_log(state, monkeypatch, program, lines):
    process = state.folder / "process"
    (process / "fd").mkdir(parents=True)
    (process / "fd" / "2").touch()
    (process / "cmdline").write_text(f"python\0/usr/local/bin/mothership\0{program}\0")
    monkeypatch.setattr(shared_feedback, "FIRST_PROCESS", process)
    item = only_item(state)

    logged = map(json.loads, (process / "fd" / "2").read_text().splitlines())
    assert [(e["audit"], e["user"], e["feedback"]) for e in logged] == [(True, "ana", item)] * lines
