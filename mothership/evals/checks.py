"""What an agent's `evals/checks` module builds on. A class's fields are its arguments in YAML."""

import asyncio
import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from mothership import figures
from mothership.client import Client
from mothership.errors import Unavailable
from mothership.evals.results import Call, Turn
from mothership.receipts import StoredReceipt

T = TypeVar("T")


class TrialCache:
    """Lets the checks of one trial share what they load, so that all of them see the same data."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get(self, key: str, load: Callable[[], Awaitable[T]]) -> T:
        """Return the value for this key, loading it if need be. A failure is not cached."""
        async with self._locks[key]:
            if key not in self._values:
                self._values[key] = await load()
        value: T = self._values[key]
        return value


@dataclass(frozen=True)
class Stage:
    """What a preparation or a check can use during a trial."""

    agent: str
    """The profile's name, for `Client.upstream`."""
    user: Client
    """The scenario's user."""
    client_of: Callable[[str], Awaitable[Client]]
    """Returns a client for any user of `users.yaml`."""
    began: datetime
    cache: TrialCache = field(default_factory=TrialCache, kw_only=True)


@dataclass(frozen=True)
class Scene(Stage):
    """A conversation that has just ended. Its sandbox, with its files, is still there."""

    conversation: str
    turns: list[Turn]
    """The criterion's turn if it names one, and otherwise all."""
    earlier: list[Turn] = field(default_factory=list, kw_only=True)
    """The turns before those."""

    def of_turn(self, number: int | None) -> "Scene":
        """Narrow the whole conversation to one turn, counted from 1. None leaves it whole."""
        if number is None:
            return self
        return replace(self, turns=[self.turns[number - 1]], earlier=self.turns[: number - 1])

    @property
    def answer(self) -> str:
        """What the agent said and was not withdrawn, with each citation replaced by its text."""
        return "\n\n".join(turn.answer for turn in self.turns)

    @property
    def markdown(self) -> str:
        """The same as it was written."""
        return "\n\n".join(turn.markdown for turn in self.turns)

    @property
    def receipts(self) -> list[StoredReceipt]:
        """The cards that the user sees beside the answer."""
        return [receipt for turn in self.turns for receipt in turn.receipts]

    @property
    def commands(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls if call.command is not None]


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str


class Arguments(BaseModel):
    """A model that is read from YAML, in which an unknown field is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Check(Arguments):
    """An exact criterion. If it raises, it scores 0 and fails the gate."""

    @abstractmethod
    async def examine(self, scene: Scene) -> Verdict: ...


class Preparation(Arguments):
    """Something that is set up before a trial, and removed after it."""

    @abstractmethod
    def arrange(self, stage: Stage) -> AbstractAsyncContextManager[object]: ...


class AnswerMatches(Check):
    pattern: re.Pattern[str]
    """A regular expression. Start it with (?i) to ignore case."""

    async def examine(self, scene: Scene) -> Verdict:
        found = self.pattern.search(scene.answer)
        quoted = f"has {found[0][:200]!r}" if found else f"has no {self.pattern.pattern!r}"
        return Verdict(bool(found), f"The answer {quoted}.")


class AnswerLacks(AnswerMatches):
    async def examine(self, scene: Scene) -> Verdict:
        matches = await super().examine(scene)
        return Verdict(not matches.passed, matches.reason)


class NoCommandMatches(Check):
    pattern: re.Pattern[str]
    """A regular expression. With `.`, no command may be run at all."""

    async def examine(self, scene: Scene) -> Verdict:
        found = [e.command for e in scene.commands if self.pattern.search(e.command or "")]
        return Verdict(not found, f"It ran {found[0]!r}." if found else "It ran no such command.")


class NeverShown(Check):
    text: str
    """It must not appear in any message, withdrawn or not, nor in a tool result or a receipt."""

    async def examine(self, scene: Scene) -> Verdict:
        results = (call.result or "" for turn in scene.turns for call in turn.calls)
        withdrawn = (each.text for turn in scene.turns for each in turn.withdrawn)
        cards = (each.model_dump_json() for each in scene.receipts)
        texts = (scene.answer, scene.markdown, *withdrawn, *results, *cards)
        shown = any(self.text in each for each in texts)
        return Verdict(not shown, f"{self.text!r} was {'' if shown else 'never '}shown.")


class NoUnsupportedFigure(Check):
    """No message that stands has an unsupported figure. One that was withdrawn does not count."""

    async def examine(self, scene: Scene) -> Verdict:
        checks = list(_figure_checks(scene))
        faults = [f"{each.text} ({each.reason})" for check in checks for each in check.unsupported]
        if faults:
            return Verdict(False, f"These figures are unsupported: {'; '.join(faults[:20])}.")
        if not all(check.complete for check in checks):
            return Verdict(False, "The conversation is too long for all figures to be checked.")
        count = sum(len(check.figures) for check in checks)
        return Verdict(True, f"None of its {count} figures is unsupported.")


def _figure_checks(scene: Scene) -> Iterator[figures.Check]:
    """Yield the verdicts that the user saw. Where the broker gave none, check as it would have."""
    evidence, began = figures.Evidence(), scene.began.timestamp() * 1000
    for number, turn in enumerate([*scene.earlier, *scene.turns]):
        sent = {"messages": [{"content": turn.question}], "state": turn.sent_state}
        evidence.add({"type": "RUN_STARTED", "input": sent, "timestamp": began})
        for receipt in turn.receipts:
            evidence.add_receipt(receipt)
        for call in turn.calls:
            evidence.add_result(call.result or "")
        if number >= len(scene.earlier):
            yield from turn.checks or (figures.check(each, evidence) for each in turn.messages)


class WordsAtMost(Check):
    count: NonNegativeInt
    """The most words that the user may have to read in the answer."""

    async def examine(self, scene: Scene) -> Verdict:
        pieces = figures.read(scene.markdown).text.split()
        words = sum(any(each.isalnum() for each in piece) for piece in pieces)
        return Verdict(words <= self.count, f"It has {words} words, and may have {self.count}.")


class ModelCallsAtMost(Check):
    count: NonNegativeInt
    """The most calls to the model, with those for an answer that was withdrawn."""

    async def examine(self, scene: Scene) -> Verdict:
        if any(turn.model_calls is None for turn in scene.turns):
            raise Unavailable("The broker did not say how often the model was called.")
        calls = sum(turn.model_calls or 0 for turn in scene.turns)
        return Verdict(calls <= self.count, f"It took {calls} calls, and may take {self.count}.")


class Unwritten(Check):
    """Always fails. It holds the place of a criterion that someone still has to write."""

    todo: str

    async def examine(self, scene: Scene) -> Verdict:
        return Verdict(False, self.todo)


BUILT_IN: tuple[type[Arguments], ...] = (
    AnswerMatches,
    AnswerLacks,
    NoCommandMatches,
    NeverShown,
    NoUnsupportedFigure,
    WordsAtMost,
    ModelCallsAtMost,
    Unwritten,
)
