"""Converts an ACP tool call to the protocol's form. ACP leaves most of its shape to the agent."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from acp import schema

from agent_runtime.harness.text import clip, tool_name, well_formed
from agent_runtime.protocol import SHELL_TOOL, CommandResult, ToolFailure

EXIT_CODE_KEYS = ("exit_code", "exitCode", "exit")
OUTPUT_KEYS = ("output", "aggregated")
NAME_IN_TITLE = re.compile(r"([a-z_]+)(?::|$)")


def merged(
    call: schema.ToolCallUpdate, update: schema.ToolCall | schema.ToolCallUpdate
) -> schema.ToolCallUpdate:
    """Apply an update, which holds only the fields that have changed."""
    changes = {name: getattr(update, name) for name in schema.ToolCallUpdate.model_fields}
    return call.model_copy(update={k: v for k, v in changes.items() if v is not None})


def request(call: schema.ToolCallUpdate) -> tuple[str, dict[str, Any]]:
    """Return the tool's name and its arguments."""
    command = _command(call)
    if command is not None:
        return SHELL_TOOL, {"command": well_formed(command)}
    titled = NAME_IN_TITLE.match(call.title or "")
    name = call.name or (titled and titled[1]) or call.kind or "tool"
    arguments = call.raw_input if isinstance(call.raw_input, dict) else {"title": call.title}
    return tool_name(name), json.loads(_json(arguments))


def result(call: schema.ToolCallUpdate, limit: int) -> str:
    """Return the call's output: JSON for a command or a failure, and otherwise text."""
    text = "\n".join(_texts(call))
    if not text and call.raw_output is not None:
        text = call.raw_output if isinstance(call.raw_output, str) else _json(call.raw_output)
    if _command(call) is None:
        text = _bounded(text, limit)
        return ToolFailure(text).to_json() if call.status == "failed" else text
    output = _reported(call, OUTPUT_KEYS, str)
    output = _bounded(text if output is None else output, limit)
    return CommandResult(_reported(call, EXIT_CODE_KEYS, int), output).to_json()


def _command(call: schema.ToolCallUpdate) -> str | None:
    match call.kind, call.raw_input:
        case "execute", {"command": str(command)}:
            return command
        case "execute", {"command": list(words)}:
            return shlex.join(map(str, words))
    return None


def _texts(call: schema.ToolCallUpdate) -> Iterator[str]:
    for part in call.content or ():
        if part.type == "content" and part.content.type == "text":
            yield part.content.text


def _reported(call: schema.ToolCallUpdate, keys: tuple[str, ...], kind: type) -> Any:
    """Find a field in the raw output, or in its `details` or `metadata`."""
    raw = call.raw_output if isinstance(call.raw_output, dict) else {}
    places = (raw, raw.get("details"), raw.get("metadata"))
    values = (place.get(key) for place in places if isinstance(place, dict) for key in keys)
    return next((value for value in values if type(value) is kind), None)


def _json(value: object) -> str:
    return well_formed(json.dumps(value, ensure_ascii=False))


def _bounded(text: str, limit: int) -> str:
    return clip(well_formed(text), limit)
