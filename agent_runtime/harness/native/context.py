"""The model's context: the conversation so far, and its rendering as API messages.

The classes are immutable, and every value renders as valid messages. So a run can be cancelled
between any two changes without breaking the next one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, Self

from agent_runtime.harness.events import new_call_id
from agent_runtime.harness.text import json_size, note

Block = dict[str, Any]
Message = dict[str, Any]
Part = tuple[Literal["user", "assistant"], Block]

THINKING = ("thinking", "redacted_thinking")
CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
OLDER_LEFT_OUT = note(
    "Earlier parts of this conversation are left out to fit the context window."
    " If you need something from them, look in the workspace or ask the user."
)


@dataclass(frozen=True)
class ToolResult:
    content: str
    is_error: bool = False


NO_RESULT = ToolResult("This call has no result. It may have run in part, or not at all.", True)


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


@dataclass(frozen=True)
class Step:
    """One response of the model, and the results so far of the calls in it."""

    blocks: tuple[Block, ...]
    results: Mapping[str, ToolResult] = field(default_factory=dict)
    reminder: str | None = None
    """A note to send after it, which asks for the answer that was missing or was withdrawn."""

    @property
    def calls(self) -> list[Block]:
        return [block for block in self.blocks if block["type"] == "tool_use"]

    @cached_property
    def size(self) -> int:
        return json_size(list(self.parts()))

    def parts(self) -> Iterator[Part]:
        for block in _sendable(self.blocks):
            yield "assistant", block
        for call in self.calls:
            yield "user", _result_block(call["id"], self.results.get(call["id"], NO_RESULT))
        if self.reminder:
            yield "user", text_block(self.reminder)


@dataclass(frozen=True)
class RunRecord:
    """One run: the user's message, the model's steps, and notes on how it ended."""

    opening: tuple[str, ...]
    steps: tuple[Step, ...] = ()
    closing: tuple[str, ...] = ()
    steps_left_out: int = 0
    was_rejected: bool = False
    """The API rejected one of its requests, so it is the first suspect if that happens again."""

    @cached_property
    def size(self) -> int:
        return json_size(list(replace(self, steps=()).parts())) + sum(s.size for s in self.steps)

    def parts(self) -> Iterator[Part]:
        for text in self.opening:
            yield "user", text_block(text)
        if self.steps_left_out:
            gap = f"Your first {self.steps_left_out} steps on this message are left out"
            yield "user", text_block(note(f"{gap} to fit the context window."))
        for step in self.steps:
            yield from step.parts()
        for text in self.closing:
            yield "user", text_block(text)


@dataclass(frozen=True)
class ModelContext:
    """The runs that the model is shown. The last is the current one."""

    runs: tuple[RunRecord, ...] = ()
    older_left_out: bool = False

    @property
    def current(self) -> RunRecord:
        return self.runs[-1]

    @property
    def size(self) -> int:
        """The approximate size of its messages, in bytes."""
        preface = len(OLDER_LEFT_OUT) if self.older_left_out else 0
        return preface + sum(record.size for record in self.runs)

    def messages(self) -> list[Message]:
        parts: list[Part] = [("user", text_block(OLDER_LEFT_OUT))] if self.older_left_out else []
        parts += (part for record in self.runs for part in record.parts())
        return [
            {"role": role, "content": [block for _, block in group]}
            for role, group in groupby(parts, key=lambda part: part[0])
        ]

    def with_runs(self, *runs: RunRecord) -> Self:
        return replace(self, runs=(*self.runs, *runs))

    def with_current(self, record: RunRecord) -> Self:
        return replace(self, runs=(*self.runs[:-1], record))

    def with_step(self, blocks: Sequence[Block]) -> Self:
        step = Step(tuple(self._with_usable_ids(blocks)))
        return self.with_current(replace(self.current, steps=(*self.current.steps, step)))

    def with_result(self, call_id: str, result: ToolResult) -> Self:
        *earlier, latest = self.current.steps
        latest = replace(latest, results={**latest.results, call_id: result})
        return self.with_current(replace(self.current, steps=(*earlier, latest)))

    def with_reminder(self, text: str) -> Self:
        """Replace the latest step, which was empty, with a note after the step before it."""
        *earlier, previous, _ = self.current.steps
        steps = (*earlier, replace(previous, reminder=text))
        return self.with_current(replace(self.current, steps=steps))

    def with_correction(self, text: str) -> Self:
        """Add a note after the latest step, which was an answer that has been withdrawn."""
        *earlier, answer = self.current.steps
        steps = (*earlier, replace(answer, reminder=text))
        return self.with_current(replace(self.current, steps=steps))

    def without_cut_answer(self) -> Self:
        """Go back to before the answer that broke off, so that the same request is sent again."""
        steps = list(self.current.steps)
        while steps and not (steps[-1].calls or steps[-1].reminder):
            steps.pop()
        return self.with_current(replace(self.current, steps=tuple(steps), closing=()))

    def with_closing(self, text: str) -> Self:
        return self.with_current(replace(self.current, closing=(*self.current.closing, text)))

    def _with_usable_ids(self, blocks: Sequence[Block]) -> Iterator[Block]:
        """Replace repeated or malformed call ids, which would get every later request rejected."""
        taken = {call["id"] for e in self.runs for step in e.steps for call in step.calls}
        for block in blocks:
            if block["type"] == "tool_use":
                if block["id"] in taken or not CALL_ID.fullmatch(block["id"]):
                    block = block | {"id": new_call_id()}
                taken.add(block["id"])
            yield block


def _sendable(blocks: Sequence[Block]) -> list[Block]:
    """Return a response's blocks in the form in which the API takes them back.

    It refuses blank text, and a message that ends in thinking. But it also refuses thinking that
    has moved, so blank text beside thinking keeps its place, as a space if it was empty.
    """
    kept = list(blocks)
    while kept and (kept[-1]["type"] in THINKING or _is_blank(kept[-1])):
        kept.pop()
    thoughts = [index for index, block in enumerate(kept) if block["type"] in THINKING]
    sendable = []
    for index, block in enumerate(kept):
        if not _is_blank(block) or (thoughts and block["text"]):
            sendable.append(block)
        elif thoughts and index < thoughts[-1]:
            sendable.append(text_block(" "))
    return sendable


def _is_blank(block: Block) -> bool:
    return block["type"] == "text" and not block["text"].strip()


def _result_block(call_id: str, result: ToolResult) -> Block:
    block: Block = {"type": "tool_result", "tool_use_id": call_id, "content": result.content}
    return block | {"is_error": True} if result.is_error else block
