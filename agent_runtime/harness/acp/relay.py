"""Turns an ACP agent's updates into events, counts its steps, and records them for the recap."""

import json

from acp import schema

from agent_runtime.errors import RunError
from agent_runtime.harness.acp import calls
from agent_runtime.harness.events import Events
from agent_runtime.harness.text import well_formed
from agent_runtime.protocol import AgentConfig, Called, Said

FINISHED = ("completed", "failed")


class Relay:
    def __init__(self, events: Events, config: AgentConfig, rounds: int = 0) -> None:
        self._events = events
        self._config = config
        self._calls: dict[str, schema.ToolCallUpdate] = {}
        self._shown: dict[str, tuple[str, int]] = {}  # The event's id, and the place in `steps`.
        self._finished: set[str] = set()
        self.rounds = rounds
        """How many rounds of tool calls the run has had, over all of its answers."""
        self.steps: list[Said | Called] = []

    @property
    def has_answered(self) -> bool:
        """Whether text came last. Text before a call, such as "Let me look", is not the answer."""
        last = self.steps[-1] if self.steps else None
        return isinstance(last, Said) and bool(last.text.strip())

    @property
    def has_called(self) -> bool:
        return any(isinstance(step, Called) for step in self.steps)

    def take(self, update: object) -> None:
        """Handle one update. Thoughts, plans and the like are not shown."""
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self._say(well_formed(text))
            case schema.ToolCall() | schema.ToolCallUpdate():
                self._follow(update)

    def show_unfinished(self) -> None:
        """Show the output so far of calls that are still open, when the run is stopped."""
        for call in self._calls.values():
            if call.tool_call_id in self._shown and (call.content or call.raw_output is not None):
                self._show_result(call)

    def _say(self, text: str) -> None:
        self._events.text(text)
        last = self.steps[-1] if self.steps else None
        if isinstance(last, Said):
            self.steps[-1] = Said(text=last.text + text)
        else:
            self.steps.append(Said(text=text))

    def _follow(self, update: schema.ToolCall | schema.ToolCallUpdate) -> None:
        key = update.tool_call_id
        if key in self._finished and not isinstance(update, schema.ToolCall):
            return
        self._finished.discard(key)  # A model may use an id again.
        known = self._calls.get(key) or schema.ToolCallUpdate(tool_call_id=key)
        call = self._calls[key] = calls.merged(known, update)
        # While a call is pending, its arguments may still be arriving.
        if key not in self._shown and call.status not in (None, "pending"):
            self._show(call)
        if call.status in FINISHED:
            self._finish(call)

    def _show(self, call: schema.ToolCallUpdate) -> None:
        name, arguments = calls.request(call)
        self._events.end_text()
        shown_id = self._events.call(name, arguments)
        self._shown[call.tool_call_id] = shown_id, len(self.steps)
        self.steps.append(
            Called(tool=name, arguments=json.dumps(arguments, ensure_ascii=False), result=None)
        )

    def _show_result(self, call: schema.ToolCallUpdate) -> None:
        shown_id, place = self._shown.pop(call.tool_call_id)
        result = calls.result(call, self._config.max_output_bytes)
        self._events.result(shown_id, result)
        self.steps[place] = self.steps[place].model_copy(update={"result": result})

    def _finish(self, call: schema.ToolCallUpdate) -> None:
        del self._calls[call.tool_call_id]
        self._finished.add(call.tool_call_id)
        self._show_result(call)
        # ACP does not report model calls, but one follows whenever the last open call finishes.
        self.rounds += not self._calls
        if self.rounds >= self._config.max_steps:
            raise RunError(
                "step_limit",
                f"The run was stopped after its limit of {self.rounds} rounds of tool calls."
                " Send another message to let it continue.",
            )
