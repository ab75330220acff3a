"""The fold of events into runs. The web page's own fold must pass the JSON cases here too.

Each case has `events`, as the broker stores them, and the `runs` that they must give. A run's
`ending` is "finished", "cancelled", an error's `code` and `message`, or null while it is open.
A message has `check` and `withdrawn` only once it has had such an event.
"""

import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mothership import api
from mothership.cli.terminal import RunPrinter
from mothership.evals.conversing import RunFailed, take_turn
from mothership.evals.results import Turn
from mothership.transcript import (
    AgentMessage,
    AttachedFile,
    Bounds,
    FoldedRun,
    ProposedFact,
    ReceiptCard,
    StreamedText,
    ToolCall,
    fold,
    json_object,
)

CASES = {path.stem: json.loads(path.read_bytes()) for path in Path(__file__).parent.glob("*.json")}


def part_as_json(part):
    match part:
        case AgentMessage():
            fields = {"text": str(part.text), "complete": part.complete}
            if part.check:
                fields["check"] = part.check.to_value()
            if part.withdrawn:
                fields["withdrawn"] = part.withdrawn
        case ToolCall():
            fields = {"tool": part.tool, "input": str(part.arguments), "result": part.result}
        case AttachedFile():
            fields = {"name": part.name, "mediaType": part.media_type, "size": part.size}
        case ProposedFact():
            fields = {"text": part.text}
        case ReceiptCard():
            fields = {"receipt": part.receipt.to_value()}
    return {"kind": part.kind, "id": part.id, **fields}


def run_as_json(run):
    endings = {
        "success": "finished",
        "cancelled": "cancelled",
        "failed": {"code": run.error_code, "message": run.error_message},
        "unfinished": None,
    }
    return {
        "id": run.id,
        "question": run.question,
        "startedAt": run.started_at,
        "parts": [part_as_json(part) for part in run.parts],
        "ending": endings[run.outcome],
    }


def frames(events):
    return [api.EventFrame(seq=seq, event=event) for seq, event in enumerate(events, start=1)]


class Replay:
    """A chat that answers with these events."""

    def __init__(self, events):
        self.events = events

    async def ask(self, text, state):
        for frame in frames(self.events):
            yield frame


@pytest.mark.parametrize("name", sorted(CASES))
def test_events_fold_into_runs_as_stored_and_as_a_client_parses_them(name):
    stored, expected = CASES[name]["events"], CASES[name]["runs"]
    parsed = [frame.event.model_dump(mode="json", by_alias=True) for frame in frames(stored)]

    assert [run_as_json(run) for run in fold(stored)] == expected
    assert [run_as_json(run) for run in fold(parsed)] == expected


def test_a_run_is_yielded_before_later_runs_are_read():
    events = iter(CASES["two-runs"]["events"])

    assert next(fold(events)).id == "r1"
    assert next(events)["type"] == "TEXT_MESSAGE_START"


@given(pieces=st.lists(st.text(max_size=9), max_size=9), half=st.integers(1, 20))
def test_a_long_text_keeps_both_ends_however_it_was_split(pieces, half):
    text, whole = StreamedText(2 * half), "".join(pieces)
    for piece in pieces:
        text.add(piece)

    extra = len(whole) - 2 * half
    clipped = f"{whole[:half]}\n[{extra} characters left out]\n{whole[-half:]}"
    assert str(text) == (clipped if extra > 0 else whole)


def test_a_bounded_run_holds_little_however_many_events_it_has():
    run = FoldedRun(Bounds(message_chars=100, tool_chars=100, parts=3))
    tracemalloc.start()
    try:
        for number in range(5000):
            run.add({"type": "TOOL_CALL_START", "toolCallId": str(number), "toolCallName": "t"})
        for delta in ("", "x") * 10_000:
            run.add({"type": "TOOL_CALL_ARGS", "toolCallId": "4999", "delta": delta})
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert ([part.id for part in run.parts], run.parts_left_out) == (["4997", "4998", "4999"], 4997)
    assert held < 50_000


def test_dropping_a_part_spares_a_newer_one_with_its_id():
    run = FoldedRun(Bounds(parts=1))
    for _ in range(2):
        run.add({"type": "TEXT_MESSAGE_START", "messageId": "m"})
    run.add({"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": "kept"})

    assert [str(part.text) for part in run.parts] == ["kept"]


@pytest.mark.parametrize(
    "text", ["", "[1]", '{"a": "\\ud800"}', '{"a": "\\udc00"}', '{"a":' * 9000]
)
def test_text_that_is_no_safe_json_object_gives_an_empty_one(text):
    assert json_object(text) == {}


async def test_an_evaluation_keeps_interleaved_messages_apart():
    await take_turn(Replay(CASES["interleaved-messages"]["events"]), turn := Turn(question="Count"))

    assert turn.messages == ["one two", "uno dos"]


async def test_an_evaluation_keeps_what_a_failed_run_had_said():
    turn = Turn(question="Again")
    with pytest.raises(RunFailed, match="model_overloaded: The model is busy"):
        await take_turn(Replay(CASES["cut-runs"]["events"][5:]), turn)

    assert turn.messages == ["At 14"]


@pytest.mark.parametrize("exit_code", ["0", "null"])
async def test_a_commands_output_is_shown_and_recorded_with_or_without_an_exit_code(
    capsys, exit_code
):
    """An ACP agent may report none."""
    text = json.dumps(CASES["tool-calls"]["events"])
    events = json.loads(text.replace('exit_code\\": 0', f'exit_code\\": {exit_code}'))
    printer = RunPrinter(is_command=False)
    for frame in frames(events):
        printer.show(frame)
    await take_turn(Replay(events), turn := Turn(question="Look"))

    assert capsys.readouterr() == ("tide.csv\n", '$ ls\nread {"path":"a"}\n')
    assert [(call.command, call.exit_code, call.output) for call in turn.calls] == [
        ("ls", json.loads(exit_code), "tide.csv\n"),
        (None, None, ""),
    ]
