"""Folds a conversation's AG-UI events into runs, with their messages, tool calls and receipts.

History, reports, evaluations and the terminal all read events through this module. The web page
has its own fold, and both must pass the cases in `tests/transcripts`.

Each event takes time in proportion to its own size, however long the run is.
"""

import contextlib
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, ClassVar, Literal

import pydantic_core
from ag_ui.core import CustomEvent

from agent_runtime.protocol import SHELL_TOOL, CommandResult, ToolFailure
from mothership.figures import Check
from mothership.receipts import StoredReceipt

Event = Mapping[str, Any]
"""An event's JSON, as it is stored."""


@dataclass(frozen=True)
class Bounds:
    """How much of a run to keep. A longer text loses its middle, and a run its oldest parts."""

    message_chars: int = sys.maxsize
    tool_chars: int = sys.maxsize
    """For a call's arguments, and for its result."""
    parts: int = sys.maxsize


UNBOUNDED = Bounds()


class StreamedText:
    """A text that arrives in pieces. Past its limit, only the start and the end are kept."""

    def __init__(self, limit: int, text: str = "") -> None:
        self._half = limit // 2
        self._start: list[str] = []
        self._end = ""
        self._length = 0
        self.add(text)

    def add(self, piece: str) -> None:
        room = max(0, self._half - self._length)
        self._length += len(piece)
        if piece and room:
            self._start.append(piece[:room])
        self._end = (self._end + piece[room:])[-self._half :]

    def __str__(self) -> str:
        left_out = self._length - 2 * self._half
        middle = f"\n[{left_out} characters left out]\n" if left_out > 0 else ""
        return "".join([*self._start, middle, self._end])


@dataclass
class AgentMessage:
    kind: ClassVar[str] = "text"

    id: str
    text: StreamedText
    complete: bool = False
    check: Check | None = None
    """The verdicts on its figures. Their places are those in the whole text, before any bound."""
    withdrawn: str | None = None
    """Why it is no longer part of the answer, if it is not: `unsupported` or `cut`."""


@dataclass
class ToolCall:
    kind: ClassVar[str] = "call"

    id: str
    tool: str
    arguments: StreamedText
    """JSON as it was streamed, so it may be cut short."""
    result: str | None = None

    @property
    def command(self) -> str | None:
        """The command line, if this is a call to the shell."""
        if self.tool != SHELL_TOOL:
            return None
        command = json_object(str(self.arguments)).get("command")
        return command if isinstance(command, str) else None

    @property
    def command_result(self) -> CommandResult | None:
        """The exit code and the output, if this is a call to the shell that has returned them."""
        return CommandResult.parse(self.result or "") if self.tool == SHELL_TOOL else None

    @property
    def failure(self) -> ToolFailure | None:
        """Why the call failed, if it did. A command that ran has an exit code instead."""
        return ToolFailure.parse(self.result or "")


@dataclass
class AttachedFile:
    kind: ClassVar[str] = "attachment"

    id: str
    name: str
    media_type: str
    size: int


@dataclass
class ProposedFact:
    kind: ClassVar[str] = "fact"

    id: str
    text: str


@dataclass
class ReceiptCard:
    kind: ClassVar[str] = "receipt"

    id: str
    receipt: StoredReceipt


Part = AgentMessage | ToolCall | AttachedFile | ProposedFact | ReceiptCard


class FoldedRun:
    """One run, as far as its events have been added."""

    def __init__(self, bounds: Bounds = UNBOUNDED) -> None:
        self.id = ""
        self.question = ""
        self.started_at = 0
        """In milliseconds since 1970."""
        self.parts: deque[Part] = deque()
        """In the order in which they began."""
        self.parts_left_out = 0
        self.outcome: Literal["unfinished", "success", "cancelled", "failed"] = "unfinished"
        self.error_code: str | None = None
        self.error_message: str | None = None
        self._bounds = bounds
        # An id may be used again once its part has ended. It then means the newer part.
        self._latest: dict[tuple[str, str], Part] = {}

    @property
    def answer(self) -> list[AgentMessage]:
        """The messages that began after the last tool call, and were not withdrawn."""
        last_parts = takewhile(lambda part: not isinstance(part, ToolCall), reversed(self.parts))
        return [
            part
            for part in reversed(list(last_parts))
            if isinstance(part, AgentMessage) and not part.withdrawn
        ]

    def add(self, event: Event) -> Part | None:
        """Apply the run's next event. Return the part that it began or changed, if any."""
        bounds = self._bounds
        match event:
            case {"type": "RUN_STARTED"}:
                self.id, self.started_at = event["runId"], event["timestamp"]
                question = event["input"]["messages"][-1]["content"]
                self.question = str(StreamedText(bounds.message_chars, question))
            case {"type": "RUN_FINISHED"}:
                self.outcome = event["outcome"]["type"]
            case {"type": "RUN_ERROR"}:
                self.outcome = "failed"
                self.error_code, self.error_message = event["code"], event["message"]
            case {"type": "TEXT_MESSAGE_START", "messageId": id}:
                return self._begin(AgentMessage(id, StreamedText(bounds.message_chars)))
            case {"type": "TOOL_CALL_START", "toolCallId": id, "toolCallName": tool}:
                return self._begin(ToolCall(id, tool, StreamedText(bounds.tool_chars)))
            case {"type": "CUSTOM", "name": "attachment", "value": file}:
                attached = AttachedFile(file["id"], file["name"], file["mediaType"], file["size"])
                return self._begin(attached)
            case {"type": "CUSTOM", "name": "fact", "value": fact}:
                return self._begin(ProposedFact(fact["id"], fact["text"]))
            case {"type": "CUSTOM", "name": "receipt", "value": value}:
                # A newer broker may have stored fields that this client does not know.
                receipt = StoredReceipt.model_validate(value, extra="ignore")
                return self._begin(ReceiptCard(receipt.id, receipt))
            case {"type": "CUSTOM", "name": "check" | "withdrawn", "value": {"messageId": id}}:
                return self._change(self._latest.get((AgentMessage.kind, id)), event)
            # A tool's result has a `messageId` too, so this case must come before the next.
            case {"toolCallId": id}:
                return self._change(self._latest.get((ToolCall.kind, id)), event)
            case {"messageId": id}:
                return self._change(self._latest.get((AgentMessage.kind, id)), event)
        return None

    def _begin(self, part: Part) -> Part:
        self.parts.append(part)
        self._latest[part.kind, part.id] = part
        if len(self.parts) > self._bounds.parts:
            oldest = self.parts.popleft()
            self.parts_left_out += 1
            if self._latest[oldest.kind, oldest.id] is oldest:
                del self._latest[oldest.kind, oldest.id]
        return part

    def _change(self, part: Part | None, event: Event) -> Part | None:
        """Apply an event to its part. One for an unknown or dropped part is ignored."""
        match part, event["type"]:
            case AgentMessage() as message, "TEXT_MESSAGE_CONTENT":
                message.text.add(event["delta"])
            case AgentMessage() as message, "TEXT_MESSAGE_END":
                message.complete = True
            case AgentMessage() as message, "CUSTOM" if event["name"] == "check":
                message.check = Check.model_validate(event["value"])
            case AgentMessage() as message, "CUSTOM" if event["name"] == "withdrawn":
                message.withdrawn = event["value"]["reason"]
            case ToolCall() as call, "TOOL_CALL_ARGS":
                call.arguments.add(event["delta"])
            case ToolCall() as call, "TOOL_CALL_RESULT":
                call.result = str(StreamedText(self._bounds.tool_chars, event["content"]))
        return part


def fold(events: Iterable[Event]) -> Iterator[FoldedRun]:
    """Yield each run once all its events are read, so that only one is in memory at a time."""
    run = None
    for event in events:
        if event["type"] == "RUN_STARTED":
            if run:
                yield run
            run = FoldedRun()
        if run:
            run.add(event)
    if run:
        yield run


def custom_event(name: str, value: object) -> str:
    """Return the JSON of a `CUSTOM` event. Only the platform writes these."""
    return CustomEvent(name=name, value=value).model_dump_json(by_alias=True)


def json_object(text: str) -> dict[str, Any]:
    """Parse a sandbox's text as a JSON object. Anything else gives an empty one.

    Unlike `json.loads`, this parser refuses deep nesting and lone surrogates, neither of which
    could be written out again.
    """
    with contextlib.suppress(ValueError):
        value = pydantic_core.from_json(text)
        if isinstance(value, dict):
            return value
    return {}
