"""Pure functions that shorten the model's context, when it is too long or the API rejects it.

Sizes are in bytes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from agent_runtime.harness.native.context import THINKING, Block, ModelContext, RunRecord, Step
from agent_runtime.harness.text import clip, note

BYTES_PER_TOKEN = 3  # Prose has more and tables of numbers have fewer.
MOST_BYTES_PER_TOKEN = 6
STUB_BYTES = 300
REASON = "no room in the context window"

MESSAGE_LEFT_OUT = note(
    "A message from the user and the work on it are left out here, because the model's server"
    " refused them."
)
CALLS_LEFT_OUT = note("The tool calls behind that answer are left out. Repeat any that you need.")
ALL_LEFT_OUT = note(
    "The earlier part of this conversation is left out, because the model's server refused it."
    " If you need something from it, look in the workspace or ask the user."
)


@dataclass(frozen=True)
class TokenEstimate:
    """Converts tokens to bytes, starting from the last prompt's size and its reported tokens."""

    size: int = 0
    tokens: int = 0

    @classmethod
    def reported(cls, size: int, tokens: int) -> Self:
        """Record a prompt. The floor on its tokens is for servers that report no usage."""
        return cls(size, max(tokens, size // MOST_BYTES_PER_TOKEN))

    def capacity(self, tokens: int) -> int:
        """Return the estimated size of a prompt of that many tokens."""
        if tokens >= self.tokens:
            return self.size + (tokens - self.tokens) * BYTES_PER_TOKEN
        return self.size * tokens // self.tokens


def fit(context: ModelContext, room: int) -> ModelContext:
    """Return the context as it is if it fits, and otherwise trimmed to about half the room.

    Any change loses the prompt cache, so changes are few and large. The current message and the
    latest step always stay.
    """
    if context.size <= room:
        return context
    context = without_thinking(context)
    context = context.with_current(_with_latest_step_within(context.current, room))
    kept = replace(context.current, steps=context.current.steps[-1:])
    target = (kept.size + room) // 2
    for smaller in _reductions(context):
        if smaller.size <= target:
            break
    return smaller


def shrink(context: ModelContext) -> ModelContext:
    """Trim a context that the API found too long, although the estimate said that it fits."""
    return fit(context, context.size * 3 // 4)


def without_thinking(context: ModelContext) -> ModelContext:
    """Remove thinking blocks, which the API may reject once the model or prompt has changed."""

    def strip(step: Step) -> Step:
        return replace(step, blocks=tuple(b for b in step.blocks if b["type"] not in THINKING))

    runs = (replace(e, steps=tuple(map(strip, e.steps))) for e in context.runs)
    return replace(context, runs=tuple(runs))


def _with_latest_step_within(record: RunRecord, room: int) -> RunRecord:
    if not record.steps:
        return record
    *earlier, latest = record.steps
    limit = share = (room - replace(record, steps=()).size) // 2
    shorter = latest
    while shorter.size > share and limit > 0:
        shorter = _shortened(latest, max(limit, STUB_BYTES))
        limit = limit * 3 // 4
    return replace(record, steps=(*earlier, shorter))


def _reductions(context: ModelContext) -> Iterator[ModelContext]:
    """Yield ever smaller contexts. Tool output goes first, since the model can get it again."""
    yield context
    for index in range(len(context.runs) - 1):
        runs = list(context.runs)
        stubs = tuple(_shortened(step, STUB_BYTES) for step in runs[index].steps)
        runs[index] = replace(runs[index], steps=stubs)
        context = replace(context, runs=tuple(runs))
        yield context
    for index in range(len(context.current.steps) - 1):
        steps = list(context.current.steps)
        steps[index] = _shortened(steps[index], STUB_BYTES)
        context = context.with_current(replace(context.current, steps=tuple(steps)))
        yield context
    while len(context.runs) > 1:
        context = ModelContext(context.runs[1:], older_left_out=True)
        yield context
    while len(context.current.steps) > 1:
        current = context.current
        fewer = replace(current, steps=current.steps[1:], steps_left_out=current.steps_left_out + 1)
        context = context.with_current(fewer)
        yield context


def _shortened(step: Step, limit: int) -> Step:
    results = {
        call_id: replace(result, content=clip(result.content, limit, REASON))
        for call_id, result in step.results.items()
    }
    blocks = tuple(_with_short_input(block, limit) for block in step.blocks)
    return replace(step, blocks=blocks, results=results)


def _with_short_input(block: Block, limit: int) -> Block:
    if block["type"] != "tool_use":
        return block
    arguments = {
        name: clip(value, limit, REASON) if isinstance(value, str) else value
        for name, value in block["input"].items()
    }
    return block | {"input": arguments}


def simplifications(context: ModelContext) -> Iterator[ModelContext]:
    """Yield up to four simpler contexts, to try when the API rejects a request as invalid.

    Every later request carries the same history, so one bad block would otherwise break the
    conversation for good. The API's messages are not stable enough to tell which block it was. The
    current run always stays.
    """
    for simplify in (without_thinking, _without_rejected_runs, _without_calls, _without_history):
        simpler = simplify(context)
        if simpler.messages() != context.messages():
            context = simpler
            yield context


def _without_rejected_runs(context: ModelContext) -> ModelContext:
    earlier = [
        RunRecord((MESSAGE_LEFT_OUT,)) if record.was_rejected else record
        for record in context.runs[:-1]
    ]
    return replace(context, runs=(*earlier, context.current))


def _without_calls(context: ModelContext) -> ModelContext:
    earlier = [_words_only(record) for record in context.runs[:-1]]
    return replace(context, runs=(*earlier, context.current))


def _words_only(record: RunRecord) -> RunRecord:
    if not any(step.calls for step in record.steps):
        return record
    texts = [block for step in record.steps for block in step.blocks if block["type"] == "text"]
    closing = (*record.closing, CALLS_LEFT_OUT)
    return replace(record, steps=(Step(tuple(texts)),), closing=closing)


def _without_history(context: ModelContext) -> ModelContext:
    if len(context.runs) == 1:
        return context
    return ModelContext((RunRecord((ALL_LEFT_OUT,)), context.current))
