"""Accumulates one streamed response from the model, and emits its text as it arrives.

The SDK's own accumulator completes half-streamed JSON, which would make a cut-off command look
whole, and it adds fields that cannot be sent back.
"""

from collections import defaultdict

from anthropic.types import (
    ContentBlock,
    MessageDeltaUsage,
    RawContentBlockDelta,
    RawMessageStreamEvent,
    Usage,
)

from agent_runtime.errors import ANSWER_REFUSED, RunError
from agent_runtime.harness.events import Events
from agent_runtime.harness.native.context import Block, text_block
from agent_runtime.harness.native.failures import CONTEXT_EXCEEDED
from agent_runtime.harness.text import tool_input, tool_name, well_formed

INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ModelResponse:
    def __init__(self, events: Events) -> None:
        self._events = events
        self.shows_thinking = False
        """The request asked for progress notes, so any text in a thinking block is one."""
        self.reset()

    def reset(self) -> None:
        """Forget an attempt that failed before it had shown anything."""
        self.stop_reason: str | None = None
        self.explanation: str | None = None
        self.complete = False
        self._blocks: dict[int, Block] = {}
        self._arguments: dict[int, str] = defaultdict(str)
        self._counts: dict[str, int] = {}

    @property
    def blocks(self) -> list[Block]:
        return list(self._blocks.values())

    @property
    def shown(self) -> list[Block]:
        """The text that the user has seen so far, as blocks."""
        texts = [block.get("text") or self._progress(block) for block in self.blocks]
        return [text_block(text) for text in texts if text.strip()]

    @property
    def has_text(self) -> bool:
        return any(block.get("text", "").strip() for block in self.blocks)

    @property
    def input_tokens(self) -> int:
        return sum(self._counts.values())

    def is_final(self) -> bool:
        """Say whether the model has finished. Raise `RunError` if the response is unusable."""
        has_calls = any(block["type"] == "tool_use" for block in self.blocks)
        match self.stop_reason:
            case "end_turn" | "stop_sequence":
                return not has_calls
            case "tool_use" if has_calls:
                return False
            case "pause_turn":
                return False
            case "tool_use":
                raise RunError(
                    "answer_invalid", "The model stopped to call a tool, but named none."
                )
            case "schema_enforcement_failed":
                raise RunError("answer_invalid", "The model's response did not match its schema.")
            case "max_tokens":
                raise RunError(
                    "answer_cut_off",
                    "The answer was cut off at the limit on one response's length.",
                )
            case "model_context_window_exceeded":
                raise RunError(
                    CONTEXT_EXCEEDED, "The answer was cut off: the context window is full."
                )
            case "refusal":
                message = f"The model refused to go on. {well_formed(self.explanation or '')}"
                raise RunError(ANSWER_REFUSED, message.strip())
        raise RunError(
            "unknown_stop_reason",
            f"The model stopped for an unknown reason, {self.stop_reason!r}, so the answer may be"
            " incomplete.",
        )

    def take(self, event: RawMessageStreamEvent) -> None:
        """Apply one event of the stream."""
        match event.type:
            case "message_start":
                self._count(event.message.usage)
            case "content_block_start":
                self._start(event.index, event.content_block)
            case "content_block_delta" if event.index in self._blocks:
                self._extend(event.index, event.delta)
            case "content_block_stop":
                self._events.end_text()
            case "message_delta":
                self._count(event.usage)
                self.stop_reason = event.delta.stop_reason
                self.explanation = getattr(event.delta.stop_details, "explanation", None)
            case "message_stop":
                self._finish()

    def _start(self, index: int, block: ContentBlock) -> None:
        match block.type:
            case "text":
                self._blocks[index] = text_block("")
                self._say(index, block.text)
            case "thinking":
                signature = block.signature or ""
                self._blocks[index] = {"type": block.type, "thinking": "", "signature": signature}
                self._think(index, block.thinking or "")
            case "redacted_thinking":
                self._blocks[index] = {"type": block.type, "data": block.data}
            case "tool_use":
                self._blocks[index] = {
                    "type": block.type,
                    "id": block.id,
                    "name": tool_name(block.name),
                    "input": block.input,
                }

    def _extend(self, index: int, delta: RawContentBlockDelta) -> None:
        match delta.type:
            case "text_delta":
                self._say(index, delta.text)
            case "thinking_delta":
                self._think(index, delta.thinking)
            case "signature_delta":
                self._blocks[index]["signature"] = delta.signature
            case "input_json_delta":
                self._arguments[index] += well_formed(delta.partial_json)

    def _say(self, index: int, text: str) -> None:
        self._append(self._blocks[index], "text", text, show=True)

    def _think(self, index: int, text: str) -> None:
        self._append(self._blocks[index], "thinking", text, show=self.shows_thinking)

    def _append(self, block: Block, field: str, text: str, *, show: bool) -> None:
        """Add to a block's text. Blank text is held back, so that no message is empty."""
        text = well_formed(text)
        was_blank = not block[field] or block[field].isspace()
        block[field] += text
        if show and not block[field].isspace():
            self._events.text(block[field] if was_blank else text)

    def _progress(self, block: Block) -> str:
        return str(block.get("thinking", "")) if self.shows_thinking else ""

    def _count(self, usage: Usage | MessageDeltaUsage) -> None:
        for name in INPUT_COUNTS:
            self._counts[name] = getattr(usage, name, None) or self._counts.get(name, 0)

    def _finish(self) -> None:
        for index, arguments in self._arguments.items():
            self._blocks[index]["input"] = tool_input(arguments)
        self.complete = True
