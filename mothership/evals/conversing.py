"""Sends one turn of a scenario to the agent, and records the run that answers it."""

import time

from agent_runtime.protocol import SHELL_TOOL
from mothership import api
from mothership.client import Chat
from mothership.errors import MothershipError
from mothership.evals.results import Call, Turn
from mothership.transcript import AgentMessage, AttachedFile, FoldedRun, ToolCall, json_object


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
        turn.messages = [str(part.text) for part in run.parts if isinstance(part, AgentMessage)]
        turn.calls = [_record(part) for part in run.parts if isinstance(part, ToolCall)]
        turn.attachments = [part.name for part in run.parts if isinstance(part, AttachedFile)]
    if run.outcome == "failed":
        raise RunFailed(f"{run.error_code}: {run.error_message}")
    if run.outcome == "cancelled":
        raise RunFailed("The run was cancelled.")


def _record(call: ToolCall) -> Call:
    shell = call.command_result
    return Call(
        tool=call.tool,
        arguments=json_object(str(call.arguments)),
        result=call.result,
        command=(call.command or "") if call.tool == SHELL_TOOL else None,
        exit_code=shell.exit_code if shell else None,
        output=shell.output if shell else "",
    )
