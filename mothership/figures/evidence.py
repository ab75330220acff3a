"""Gathers what a conversation's figures can rest on, one event at a time."""

import contextlib
import json
from collections import deque
from collections.abc import Mapping
from datetime import UTC, date, datetime
from itertools import islice
from typing import Any, Generic, Literal, TypeVar

from pydantic import ValidationError

from mothership.figures.known import Known
from mothership.figures.results import pieces
from mothership.figures.words import Language, fold, language_of
from mothership.receipts import StoredReceipt

MAX_EVIDENCE_CHARS = 1_000_000
"""Of tool results and the user's messages together, and as many again of receipts. Older ones no
longer support an uncited figure, but every receipt can be cited."""

_LANGUAGE_SAMPLE_CHARS = 1000

T = TypeVar("T")


class _Newest(Generic[T]):
    """The newest items that fit in `MAX_EVIDENCE_CHARS`, and how many of them have been read."""

    def __init__(self) -> None:
        self.read = 0
        self._items: deque[tuple[T, int]] = deque()
        self._chars = 0

    def add(self, item: T, chars: int) -> bool:
        """Add it, and return whether older ones were dropped."""
        self._items.append((item, chars))
        self._chars += chars
        dropped = self._chars > MAX_EVIDENCE_CHARS
        while self._chars > MAX_EVIDENCE_CHARS:
            self._chars -= self._items.popleft()[1]
        return dropped

    def take_unread(self) -> list[T]:
        unread = [item for item, _ in islice(self._items, self.read, None)]
        self.read = len(self._items)
        return unread


class Evidence:
    """A conversation's receipts, tool results and user's messages.

    Adding is cheap. The texts are read when a check first needs them, and then only once.
    """

    def __init__(self) -> None:
        self.receipts: dict[str, StoredReceipt] = {}
        self.language: Language | None = None
        """That of the user's latest message that shows one."""
        self.complete = True
        """False once something has been dropped."""
        self._texts: _Newest[tuple[Literal["question", "result"], str]] = _Newest()
        self._newest_receipts: _Newest[StoredReceipt] = _Newest()
        self._state: object = None
        self._days: set[date] = set()
        self._known = Known()

    def add(self, event: Mapping[str, Any]) -> None:
        """Take in a stored event. Most kinds are no evidence, and are ignored.

        The agent's own messages and its tools' arguments are among those, or a figure could
        support itself.
        """
        match event:
            case {"type": "RUN_STARTED", "input": {"messages": [*_, {"content": str(question)}]}}:
                self.add_question(question)
                self._add_state(event["input"].get("state"))
                if milliseconds := event.get("timestamp"):
                    self._days.add(datetime.fromtimestamp(milliseconds / 1000, UTC).date())
            case {"type": "TOOL_CALL_RESULT", "content": str(result)}:
                self.add_result(result)
            case {"type": "CUSTOM", "name": "receipt", "value": receipt}:
                # One that a later release stored may not be valid here. Citing it then fails.
                with contextlib.suppress(ValidationError):
                    self.add_receipt(StoredReceipt.model_validate(receipt))

    def add_receipt(self, receipt: StoredReceipt) -> None:
        self.receipts[receipt.id] = receipt
        if self._newest_receipts.add(receipt, len(receipt.model_dump_json())):
            self._note_a_drop()

    def add_result(self, text: str) -> None:
        self._add_text("result", text)

    def add_question(self, text: str) -> None:
        self.language = language_of(fold(text[:_LANGUAGE_SAMPLE_CHARS])) or self.language
        self._add_text("question", text)

    def known(self) -> Known:
        """Read what has been added since the last call, and return the index of it all."""
        for receipt in self._newest_receipts.take_unread():
            self._known.add_receipt(receipt)
        for kind, text in self._texts.take_unread():
            if kind == "question":
                self._known.add_question(text)
            else:
                self._known.add_pieces(pieces(text))
        for day in self._days:
            self._known.calendar.add_today(day)
        return self._known

    def _add_state(self, state: object) -> None:
        """Add what the user's client sent with a message, such as a selection in a panel."""
        if state and state != self._state:
            self._state = state
            self.add_result(json.dumps(state, ensure_ascii=False))

    def _add_text(self, kind: Literal["question", "result"], text: str) -> None:
        if len(text) > MAX_EVIDENCE_CHARS:
            # Cutting in the middle of a line could turn 480 into 48.
            text, self.complete = text[:MAX_EVIDENCE_CHARS].rpartition("\n")[0], False
        if text and self._texts.add((kind, text), len(text)):
            self._note_a_drop()

    def _note_a_drop(self) -> None:
        """Start the index again, so that it does not depend on when it was last asked for."""
        self.complete = False
        if self._texts.read or self._newest_receipts.read:
            self._known = Known()
            self._texts.read = self._newest_receipts.read = 0
