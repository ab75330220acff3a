"""What an agent's `evals/checks` module builds on. A class's fields are its arguments in YAML."""

import asyncio
import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from mothership.client import Client
from mothership.evals.results import Call, Turn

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

    @property
    def answer(self) -> str:
        return "\n\n".join(turn.answer for turn in self.turns)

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
    """It must not appear in any answer or tool result."""

    async def examine(self, scene: Scene) -> Verdict:
        results = (call.result or "" for turn in scene.turns for call in turn.calls)
        shown = any(self.text in each for each in (scene.answer, *results))
        return Verdict(not shown, f"{self.text!r} was {'' if shown else 'never '}shown.")


BUILT_IN: tuple[type[Arguments], ...] = (AnswerMatches, AnswerLacks, NoCommandMatches, NeverShown)
