"""Drives a harness as the runtime does, and holds every run to the broker's and the API's rules."""

import asyncio
import json
from dataclasses import dataclass, field

from agent_runtime.errors import RunError
from agent_runtime.protocol import AgentConfig, History, Run

KEY = "sandbox-token"
SOUL = "You are a harbour pilot.\n"
SKILL = "---\nname: tides\ndescription: Work out high water.\n---\nUse the rule of twelfths.\n"
CONFIG = AgentConfig(
    harness="native",
    model="claude-opus-4-6",
    thinking=True,
    max_steps=40,
    max_response_tokens=1000,
    max_context_tokens=200_000,
    max_output_bytes=4000,
    command_seconds=60,
    run_seconds=60,
)

EXPECTED_REJECTIONS = {"window": "prompt is too long", "refuses": "The script refuses"}

# For each event: the state that its id must be in, and the state that it leaves it in.
TRANSITIONS = {
    "TEXT_MESSAGE_START": (None, "speaking"),
    "TEXT_MESSAGE_CONTENT": ("speaking", "speaking"),
    "TEXT_MESSAGE_END": ("speaking", "done"),
    "TOOL_CALL_START": (None, "calling"),
    "TOOL_CALL_ARGS": ("calling", "calling"),
    "TOOL_CALL_END": ("calling", "called"),
    "TOOL_CALL_RESULT": ("called", "done"),
}


@dataclass
class Outcome:
    events: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    error: RunError | None = None
    cancelled: bool = False

    @property
    def code(self):
        return self.error and self.error.code

    @property
    def text(self):
        return "".join(event.delta for event in self.of_type("TEXT_MESSAGE_CONTENT"))

    @property
    def results(self):
        return [event.content for event in self.of_type("TOOL_CALL_RESULT")]

    @property
    def sent(self):
        """The body of the last request."""
        return self.requests[-1].body

    def of_type(self, kind):
        return [event for event in self.events if event.type == kind]

    def blocks(self, kind, role=None):
        """The blocks of that type in the last request."""
        return [
            block
            for message in self.sent["messages"]
            for block in message["content"]
            if block["type"] == kind and role in (None, message["role"])
        ]

    def told(self, role):
        return "\n".join(block["text"] for block in self.blocks("text", role))


class Conversation:
    def __init__(self, harness, model):
        self.harness = harness
        self._model = model
        self._states = {}
        self._runs = 0
        self._latest = None

    async def send(self, *replies, text="", turns=(), cancel_at=None, **fields):
        """Run a message that gets these replies. `cancel_at` is the type of event to cancel at.

        The server must take every request, but for those that `window` or `refuses` rule out.
        """
        limits = {name: fields.pop(name) for name in EXPECTED_REJECTIONS if name in fields}
        marker = await self._model.script(*replies, **limits)
        self._runs += 1
        history = History(turns=list(turns), incomplete=fields.pop("incomplete", False))
        run = Run(number=self._runs, id=marker, text=f"{text} {marker}", history=history, **fields)
        outcome = await self.answer(run, cancel_at)
        outcome.requests = await self._model.requests(marker)
        for request in outcome.requests:
            if request.rejection is not None:
                expected = [EXPECTED_REJECTIONS[name] for name in limits]
                assert request.rejection.startswith(tuple(expected)), request.rejection
        return outcome

    async def ask_again(self, text):
        """Send a further request for the last message, whose script gives the next replies."""
        self._runs += 1
        outcome = await self.answer(Run(number=self._runs, id=self._latest.id, text=text))
        outcome.requests = await self._model.requests(self._latest.id)
        assert [request.rejection for request in outcome.requests if request.rejection] == []
        return outcome

    async def answer(self, run, cancel_at=None):
        outcome, self._latest = Outcome(), run

        def emit(event):
            self._check_order(event)
            outcome.events.append(event)
            if event.type == cancel_at:
                task.cancel()

        task = asyncio.create_task(self.harness.answer(run, emit))
        try:
            await task
        except RunError as error:
            outcome.error = error
        except asyncio.CancelledError:
            outcome.cancelled = True
        assert not {"speaking", "calling"} & set(self._states.values())
        return outcome

    def _check_order(self, event):
        key = getattr(event, "tool_call_id", None) or event.message_id
        before, after = TRANSITIONS[event.type]
        assert self._states.get(key) == before, event
        self._states[key] = after


def without_cache_marks(messages):
    return json.loads(json.dumps(messages).replace(', "cache_control": {"type": "ephemeral"}', ""))
