"""A scripted reply, and the message or the stream of events that it becomes."""

import asyncio
import json
import re
import time
import uuid
from typing import Any

from pydantic import BaseModel, ConfigDict

from tests.support.messages_rules import (
    ALWAYS_THINKS,
    BYTES_PER_TOKEN,
    count_tokens,
    error_body,
    sign,
)

PING_SECONDS = 0.05
TICK_SECONDS = 0.02
JSON_PIECE_CHARS = 4096
# A tick's digits are written as letters, or the broker would withdraw the answer for its figures.
DIGITS, LETTERS = "0123456789", "abcdefghij"


class Call(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    input: dict[str, Any] = {}
    id: str | None = None
    streamed_json: str | None = None
    """Streamed in place of the input, so that it can be broken."""


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    thinking: str | None = None
    redacted_thinking: str | None = None
    interleaved: list[tuple[str, str]] = []
    """Further pairs of a text and a thought, after the first thought."""
    progress: str | None = None
    """A note before the calls. Newer models write it as thinking, whose text must be asked for."""
    text: str | None = None
    calls: list[Call] = []
    stop_reason: str | None = None
    """By default `tool_use` if there are calls, and `end_turn` if not."""
    stop_details: dict[str, Any] | None = None
    thinking_tokens: int = 0
    """With no more `max_tokens` than this, the response ends before it has any text or call."""
    usage: dict[str, int] = {}
    """Replaces the figures that the server would count."""
    status: int | None = None
    """Answer with this HTTP error."""
    message: str = "The script called for this failure."
    headers: dict[str, str] = {}
    stream_error: int | None = None
    """End the stream after the last delta, with the error event that fits this HTTP status."""
    cut: bool = False
    """End the stream after the last delta, without a word."""
    stall: bool = False
    """Send the text as one delta, then pings until the caller hangs up."""
    ticks: int = 0
    """In place of the text, stream this many deltas at a model's pace. `time_of` reads each."""

    @property
    def fails(self):
        return bool(self.status or self.stream_error or self.cut)


def to_message(reply, body):
    if reply.thinking_tokens and body["max_tokens"] <= reply.thinking_tokens:
        reply = Reply(thinking="", stop_reason="max_tokens")
    content = _content(reply, body)
    usage = {
        "input_tokens": count_tokens(body),
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
        "output_tokens": len(json.dumps(content)) // BYTES_PER_TOKEN + 1,
    }
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if reply.calls else "end_turn"),
        "stop_details": reply.stop_details,
        "stop_sequence": None,
        "usage": usage | reply.usage,
    }


def _thought(text):
    return {"type": "thinking", "thinking": text, "signature": sign(text)}


def _content(reply, body):
    is_newer = ALWAYS_THINKS.match(body["model"])
    display = body.get("thinking", {}).get("display") or ("omitted" if is_newer else "summarized")
    blocks = []
    if reply.thinking is not None:
        blocks.append(_thought(reply.thinking if display == "summarized" else ""))
    for text, thinking in reply.interleaved:
        blocks += [{"type": "text", "text": text}, _thought(thinking)]
    if reply.progress is not None and is_newer:
        blocks.append(_thought("" if display == "omitted" else reply.progress))
    elif reply.progress is not None:
        blocks.append({"type": "text", "text": reply.progress})
    if reply.redacted_thinking is not None:
        blocks.append({"type": "redacted_thinking", "data": reply.redacted_thinking})
    if reply.text is not None:
        blocks.append({"type": "text", "text": reply.text})
    for call in reply.calls:
        call_id = call.id or f"toolu_{uuid.uuid4().hex}"
        blocks.append({"type": "tool_use", "id": call_id, "name": call.name, "input": call.input})
    return blocks


async def to_stream(reply, message):
    for event in _scripted_events(reply, message):
        if reply.ticks and event["type"] == "content_block_delta":
            for _ in range(reply.ticks):
                await asyncio.sleep(TICK_SECONDS)
                tick = f" {time.time_ns()}".translate(str.maketrans(DIGITS, LETTERS))
                yield _sse(event | {"delta": {"type": "text_delta", "text": tick}})
        else:
            yield _sse(event)
    while reply.stall:
        await asyncio.sleep(PING_SECONDS)
        yield _sse({"type": "ping"})


def time_of(tick):
    """When that tick was sent, in seconds since 1970."""
    return int(tick.translate(str.maketrans(LETTERS, DIGITS))) / 1e9


def _sse(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _scripted_events(reply, message):
    events = list(_whole_events(reply, message))
    deltas = [i for i, event in enumerate(events) if event["type"] == "content_block_delta"]
    if reply.stall:
        first = next((i for i in deltas if "text" in events[i]["delta"]), None)
        if first is None:
            return events[:1]
        whole = {"delta": {"type": "text_delta", "text": reply.text}}
        return [*events[:first], events[first] | whole]
    if reply.cut or reply.stream_error:
        events = events[: max(deltas, default=0) + 1]
    if reply.stream_error:
        events.append(error_body(reply.stream_error, reply.message))
    return events


def _whole_events(reply, message):
    ending = {name: message[name] for name in ("stop_reason", "stop_details", "stop_sequence")}
    usage = message["usage"]
    opening = dict.fromkeys(ending) | {"content": [], "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    yield {"type": "ping"}
    calls = iter(reply.calls)
    for index, block in enumerate(message["content"]):
        empty, deltas = _split(block, next(calls) if block["type"] == "tool_use" else None)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    output = {"output_tokens": usage["output_tokens"]}
    yield {"type": "message_delta", "delta": ending, "usage": output}
    yield {"type": "message_stop"}


def _split(block, call):
    """The fields that are empty when a block starts, and the deltas that fill them."""
    match block["type"]:
        case "text":
            words = re.findall(r"\s*\S+|\s+", block["text"]) or [""]
            return {"text": ""}, [{"type": "text_delta", "text": word} for word in words]
        case "thinking":
            return {"thinking": "", "signature": ""}, [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        case "tool_use":
            text = call.streamed_json or (json.dumps(call.input) if call.input else "")
            rest = range(5, len(text), JSON_PIECE_CHARS)
            pieces = ["", text[:5], *(text[at : at + JSON_PIECE_CHARS] for at in rest)]
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
            return {"input": {}, "caller": {"type": "direct"}}, deltas
    return {}, []
