"""Chooses between the small and the large model. `route` is pure, and calls no model.

A hard question on the small model does more harm than a simple one on the large model. So the small
one gets only *look-ups*: short messages in which every word is recognised.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from agent_runtime.harness.native import vocabulary
from agent_runtime.protocol import COMMAND_PREFIX, AgentConfig, Reason, RoutingConfig

MOST_WORDS = 30
MOST_CHARS = 300
MOST_STEPS = 6
MOST_FAILED_CALLS = 1

WORD = re.compile(r"[^\W_]+")
NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][\w-]*")  # Not a sentence's first word.
FIGURE = re.compile(r"\b\w*\d\w*|\b[\w-]+\.(?:csv|json|geojson|txt)\b")  # Or a file.
INVISIBLE = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")  # Accents too.


@dataclass(frozen=True)
class Route:
    model: str
    reason: Reason


def route(
    config: AgentConfig,
    previous: Reason = "doubt",
    messages: Iterable[str] = (),
    *,
    steps: int = 0,
    failed_calls: int = 0,
    failed: bool = False,
) -> Route:
    """Choose the model for the next request.

    `previous` is the reason for the last choice, and `messages` are the user's messages since. The
    other arguments describe the current run: its model calls, its failed tool calls, and whether
    the last response was unusable. A look-up reads a skill, runs a command or two, and may get one
    wrong. If it needs more than that, the large model takes over.
    """
    if config.routing is None:
        return Route(config.model, "profile")
    reason = previous
    for text in messages:
        reason = _classify(text, reason, config.routing)
    if reason != "look_up":
        return Route(config.model, reason)
    if failed or steps >= MOST_STEPS or failed_calls > MOST_FAILED_CALLS:
        return Route(config.model, "struggled")
    return Route(config.routing.small_model, reason)


def _classify(text: str, previous: Reason, hints: RoutingConfig) -> Reason:
    if text.startswith(COMMAND_PREFIX):
        return previous
    text = unicodedata.normalize("NFC", text)
    plain = _plain(text)
    # Once a message has touched a guardrail, any later one may be a second attempt.
    if previous == "guardrail" or _mentions(plain, [*vocabulary.GUARDRAILS, *hints.guardrails]):
        return "guardrail"
    if _mentions(plain, [*vocabulary.INVESTIGATIONS, *hints.investigations]):
        return "investigation"
    if previous == "investigation":
        return "follow_up"
    return "look_up" if _is_look_up(text, hints.subjects) else "doubt"


def _is_look_up(text: str, subjects: list[str]) -> bool:
    """Say whether the text names a subject, and has only familiar words, figures and names."""
    words = WORD.findall(text)
    if len(text) > MOST_CHARS or len(words) > MOST_WORDS or not _mentions(_plain(text), subjects):
        return False
    familiar = [*vocabulary.LOOK_UPS, *(word for each in subjects for word in each.split())]
    unfamiliar = {word for word in words if not _mentions(_plain(word), familiar)}
    # A capital letter marks a name only if the message also has lower-case words.
    names = NAME.findall(text) if any(word.islower() for word in words) else []
    excused = {word for each in (*names, *FIGURE.findall(text)) for word in WORD.findall(each)}
    return unfamiliar <= excused


def _mentions(plain: str, hints: Iterable[str]) -> bool:
    return any(_needle(hint) in plain for hint in hints)


@functools.cache
def _needle(hint: str) -> str:
    return _plain(hint).rstrip() if hint.endswith("*") else _plain(hint)


def _plain(text: str) -> str:
    """Return the words in lower case and without accents, each with a space on either side."""
    bare = INVISIBLE.sub("", unicodedata.normalize("NFKD", text))
    return f" {' '.join(WORD.findall(bare.casefold()))} "
