"""Emits text and tool calls as protocol events, in a valid order and within the size limits."""

import json
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from agent_runtime import protocol
from agent_runtime.harness import Emit

PIECE_CHARS = protocol.MAX_TEXT_CHARS // 4


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex}"


class Events:
    """Emits one run's events. It makes its own ids, because a model's may not be unique."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._open_message: str | None = None

    def text(self, delta: str) -> None:
        for piece in _pieces(delta):
            if self._open_message is None:
                self._open_message = f"msg_{uuid.uuid4().hex}"
                self._emit(protocol.TextMessageStart(message_id=self._open_message))
            self._emit(protocol.TextMessageContent(message_id=self._open_message, delta=piece))

    def end_text(self) -> None:
        if self._open_message is not None:
            self._emit(protocol.TextMessageEnd(message_id=self._open_message))
            self._open_message = None

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """Emit a tool call, and return the id to pass to `result`."""
        call_id = new_call_id()
        self._emit(protocol.ToolCallStart(tool_call_id=call_id, tool_call_name=tool))
        for piece in _pieces(json.dumps(arguments, ensure_ascii=False)):
            self._emit(protocol.ToolCallArgs(tool_call_id=call_id, delta=piece))
        self._emit(protocol.ToolCallEnd(tool_call_id=call_id))
        return call_id

    def result(self, call_id: str, content: str) -> None:
        self._emit(
            protocol.ToolCallResult(
                message_id=f"{call_id}_result", tool_call_id=call_id, content=content
            )
        )


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + PIECE_CHARS] for start in range(0, len(text), PIECE_CHARS))
