"""Sends one turn of a scenario to the agent, and records the run that answers it."""

import time

from agent_runtime.protocol import SHELL_TOOL
from mothership import api
from mothership.client import Chat
from mothership.errors import MothershipError
from mothership.evals.results import Call, Turn, WithdrawnMessage
from mothership.transcript import (
    AgentMessage,
    AttachedFile,
    FoldedRun,
    ReceiptCard,
    ToolCall,
    json_object,
)


class RunFailed(MothershipError):
    code = "run_failed"


async def take_turn(chat: Chat, turn: Turn) -> None:
    """Ask the turn's question and fill in the turn, as far as the run got even if it fails."""
    began, run = time.monotonic(), FoldedRun()
    try:
        async for frame in chat.ask(turn.question, state=turn.sent_state):
            turn.seconds = round(time.monotonic() - began, 3)
            if isinstance(frame, api.Status):
                continue
            event = frame.event.model_dump(mode="json", by_alias=True)
            if isinstance(run.add(event), AgentMessage) and turn.first_text_seconds is None:
                turn.first_text_seconds = turn.seconds
            if event["type"] == "STATE_DELTA":
                turn.state |= {each["path"][1:]: each.get("value") for each in event["delta"]}
    finally:
        _record_run(run, turn)
    if run.outcome == "failed":
        raise RunFailed(f"{run.error_code}: {run.error_message}")
    if run.outcome == "cancelled":
        raise RunFailed("The run was cancelled.")


def _record_run(run: FoldedRun, turn: Turn) -> None:
    messages = [part for part in run.parts if isinstance(part, AgentMessage)]
    standing = [each for each in messages if not each.withdrawn]
    checks = [each.check for each in standing if each.check]
    turn.run_id = run.id or None
    turn.messages = [str(each.text) for each in standing]
    turn.checks = checks if len(checks) == len(standing) else []
    turn.withdrawn = [
        WithdrawnMessage(
            text=str(each.text),
            reason=each.withdrawn,
            unsupported=[figure.text for figure in each.check.unsupported] if each.check else [],
        )
        for each in messages
        if each.withdrawn
    ]
    turn.calls = [_record_call(part) for part in run.parts if isinstance(part, ToolCall)]
    turn.receipts = [part.receipt for part in run.parts if isinstance(part, ReceiptCard)]
    turn.attachments = [part.name for part in run.parts if isinstance(part, AttachedFile)]


def _record_call(call: ToolCall) -> Call:
    shell = call.command_result
    return Call(
        tool=call.tool,
        arguments=json_object(str(call.arguments)),
        result=call.result,
        command=(call.command or "") if call.tool == SHELL_TOOL else None,
        exit_code=shell.exit_code if shell else None,
        output=shell.output if shell else "",
    )
