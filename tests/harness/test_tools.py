"""Each tool, its limits, and the mistakes that a model can make with it."""

import json
import os

import pytest

from agent_runtime.harness.native.tools import MAX_EDIT_BYTES
from agent_runtime.protocol import MAX_FILE_BYTES, CommandResult, ToolFailure
from tests.harness.driving import CONFIG
from tests.support.model import Call, Reply, call, say


@pytest.fixture
def use(chat):
    """Has the model make one call. Returns whether it failed, and its result."""

    async def use(tool, /, **arguments):
        outcome = await chat.send(call(tool, **arguments), say("Done"))
        block = outcome.blocks("tool_result")[-1]
        assert outcome.error is None
        # The user's client is told of a failure too.
        failure = ToolFailure(block["content"]).to_json()
        assert outcome.results == [failure if block.get("is_error") else block["content"]]
        assert tool == "shell" or len(block["content"].encode()) <= CONFIG.max_output_bytes
        return block.get("is_error", False), block["content"]

    return use


async def test_shell_gives_the_exit_code_and_the_output(use, workspace):
    assert await use("shell", command="pwd; exit 3") == (
        False,
        CommandResult(3, f"{workspace}\n").to_json(),
    )


async def test_the_most_awkward_output_at_the_largest_limit_fits_an_event(start):
    chat = start(max_output_bytes=60_000)

    outcome = await chat.send(call("shell", command="head -c 999999 /dev/zero"), say("Done"))

    assert "left out" in json.loads(outcome.results[0])["output"]


async def test_calls_run_in_order(chat):
    calls = call("write_file", path="a", content="one").calls + call("shell", command="cat a").calls

    outcome = await chat.send(Reply(calls=calls), say("Done"))

    assert json.loads(outcome.results[1])["output"] == "one"


async def test_a_file_is_written_edited_and_read(use, workspace):
    await use("write_file", path="notes/log.txt", content="één\ntwo\nthree\nfour")
    await use("edit_file", path=f"{workspace}/notes/log.txt", old_text="two", new_text="2")

    assert (workspace / "notes/log.txt").read_text() == "één\n2\nthree\nfour"
    assert await use("read_file", path="notes/log.txt", start_line=2, end_line=3) == (
        False,
        "2\t2\n3\tthree\n",
    )
    assert "no line 5" in (await use("read_file", path="notes/log.txt", start_line=5))[1]


async def test_a_long_file_is_read_in_pages_that_join_up(use, workspace):
    (workspace / "long").write_text("".join(f"row {n}\n" for n in range(1, 100_001)))

    *lines, footer = (await use("read_file", path="long", start_line=90_000))[1].split("\n")

    assert lines == [f"{n}\trow {n}" for n in range(90_000, 90_000 + len(lines))]
    assert f"start_line={90_000 + len(lines)}" in footer


async def test_a_long_line_is_cut(use, workspace):
    (workspace / "line").write_bytes(b"\xff" * 100_000)

    assert "Line 1 is cut" in (await use("read_file", path="line"))[1]


async def test_a_huge_file_is_not_read_to_its_end(use, workspace):
    (workspace / "huge").touch()
    os.truncate(workspace / "huge", 2 * max(MAX_FILE_BYTES, MAX_EDIT_BYTES))

    assert "beyond 100 MiB" in (await use("read_file", path="huge", start_line=2))[1]
    assert "over 4 MiB" in (await use("edit_file", path="huge", old_text="a", new_text="b"))[1]


async def test_file_tools_stay_in_the_workspace(use, workspace):
    outside = workspace.parent / "outside"
    outside.write_text("private")
    (workspace / "up").symlink_to(workspace.parent)

    for path in ("../outside", str(outside), f"{workspace}/../outside", "up/outside"):
        assert (await use("read_file", path=path))[0]
        assert (await use("write_file", path=path, content="changed"))[0]
        assert (await use("edit_file", path=path, old_text="private", new_text="changed"))[0]
    assert outside.read_text() == "private"


async def test_a_skill_is_read_on_demand(use):
    assert (await use("read_skill", name="tides"))[1].endswith("Use the rule of twelfths.")


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("browser", {}, "no tool 'browser'"),
        ("naïve tool", {}, "no tool 'na_ve_tool'"),
        ("shell", {}, "command: Field required"),
        ("shell", {"command": 7}, "valid string"),
        ("shell", {"command": "true", "x" * 9000: 1}, "Extra inputs"),
        ("read_file", {"path": "missing"}, "no file 'missing'"),
        ("read_file", {"path": "binary"}, "not text"),
        ("read_file", {"path": "text", "start_line": 0}, "start_line"),
        ("read_file", {"path": "text", "start_line": 2, "end_line": 1}, "before start_line"),
        ("edit_file", {"path": "text", "old_text": "b", "new_text": ""}, "does not occur"),
        ("edit_file", {"path": "text", "old_text": "aa", "new_text": ""}, "more than once"),
        ("read_skill", {"name": "../tides"}, "Use one of: tides"),
    ],
)
async def test_a_mistake_goes_back_to_the_model(use, workspace, tool, arguments, complaint):
    (workspace / "text").write_text("aaa")
    (workspace / "binary").write_bytes(b"\0\1")

    failed, content = await use(tool, **arguments)

    assert failed
    assert complaint in content


@pytest.mark.parametrize(
    "arguments",
    ['{"command": "touch ran', '["touch ran"]', r'{"command": "touch ran \ud800"}', '{"n": 1e999}'],
)
async def test_arguments_that_are_not_a_json_object_are_never_run(chat, workspace, arguments):
    outcome = await chat.send(Reply(calls=[Call(name="shell", streamed_json=arguments)]), say("Oh"))

    assert "invalid_json" in outcome.results[0]
    assert outcome.error is None
    assert list(workspace.iterdir()) == []
