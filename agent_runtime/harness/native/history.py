"""Converts the broker's message and history into records for the model's context.

Earlier tool output goes back into `tool_result` blocks, never into text on the user's side, where
it would speak with the user's authority.
"""

from collections.abc import Iterator, Sequence

from agent_runtime.errors import ANSWER_REFUSED
from agent_runtime.harness import Restoration
from agent_runtime.harness.events import new_call_id
from agent_runtime.harness.native import failures
from agent_runtime.harness.native.context import RunRecord, Step, ToolResult, text_block
from agent_runtime.harness.text import (
    TURNS_MISSING,
    client_state,
    clip,
    new_sandbox,
    note,
    quoted,
    tool_input,
    tool_name,
)
from agent_runtime.protocol import COMMAND_PREFIX, Called, History, PastRun, Run, Said

MAX_REASON_BYTES = 500

EMPTY_MESSAGE = note("The user sent an empty message.")
DIRECT_COMMAND = note("The user ran this command directly. The call that follows was not yours.")
REFUSED = note(
    "A message from the user and the work on it are left out here, because the answer was refused."
)


def new_run(run: Run) -> RunRecord:
    return RunRecord((*client_state(run.state), _message(run.text)))


def interruption_note(reason: str) -> str:
    return note(f"That answer did not finish. Reason: {quoted(clip(reason, MAX_REASON_BYTES))}")


def earlier_runs(history: History, restoration: Restoration) -> Iterator[RunRecord]:
    if history.incomplete:
        yield RunRecord((TURNS_MISSING,))
    moved_after = max((i for i, past in enumerate(history.turns) if past.files_gone), default=None)
    for index, past in enumerate(history.turns):
        yield _record(past, (new_sandbox(restoration),) if index == moved_after else ())


def _record(past: PastRun, files: tuple[str, ...]) -> RunRecord:
    if past.error_code == ANSWER_REFUSED:  # Resending it would get every later run refused too.
        return RunRecord((REFUSED,), closing=files)
    opening = [_message(past.text)]
    if past.text.startswith(COMMAND_PREFIX):
        opening.append(DIRECT_COMMAND)
    closing = [] if past.interruption is None else [interruption_note(past.interruption)]
    steps, was_rejected = tuple(_steps(past.steps)), past.error_code == failures.REJECTED
    return RunRecord(tuple(opening), steps, (*closing, *files), was_rejected=was_rejected)


def _message(text: str) -> str:
    return text if text.strip() else EMPTY_MESSAGE


def _steps(steps: Sequence[Said | Called]) -> Iterator[Step]:
    for step in steps:
        yield Step((text_block(step.text),)) if isinstance(step, Said) else _call(step)


def _call(called: Called) -> Step:
    call_id = new_call_id()
    name, arguments = tool_name(called.tool), tool_input(called.arguments)
    block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return Step((block,), {} if called.result is None else {call_id: ToolResult(called.result)})
