"""The result of checking a message, and how it is explained to the model."""

import json
import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Verdict = Literal["verified", "found", "unsupported"]
Reason = Literal[
    "not_found",
    "only_in_warning",
    "unknown_date",
    "different",
    "wrong_unit",
    "no_such_receipt",
    "no_such_figure",
    "unreadable",
]

MAX_EXPLAINED = 12
_MAX_QUOTED_CHARS = 60

_TWO_READINGS = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}")

_EXPLANATIONS: dict[Reason, str] = {
    "not_found": "is not a value in any receipt, tool result or message of the user's",
    "only_in_warning": "stands only inside a warning or a note, where it means something else",
    "unknown_date": "is not a date or time in any receipt, tool result or message of the user's",
    "different": "cites {citation}, which is {value}",
    "wrong_unit": "has another unit than {citation}, which is {value}",
    "no_such_receipt": "cites a receipt that this conversation does not have",
    "no_such_figure": "cites {citation}, but that receipt has no figure of that name",
    "unreadable": "cannot be read as one number",
}


class _Result(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, validate_by_name=True)


class CheckedFigure(_Result):
    """One figure of a message, with its verdict."""

    text: str
    """The number as the reader sees it, with no link or unit."""
    verdict: Verdict
    start: int
    end: int
    """With `start`, its place in the message's Markdown, in code points."""
    receipt: str | None = None
    name: str | None = None
    """With `receipt`, what it cites."""
    label: str | None = None
    value: int | float | str | None = None
    unit: str | None = None
    """With `label` and `value`, what the receipt says."""
    reason: Reason | None = None
    """Why it is unsupported."""


class Check(_Result):
    """The value of a `check` event."""

    message_id: str = Field(default="", alias="messageId")
    figures: list[CheckedFigure]
    """In the order of the text. They do not overlap."""
    complete: bool = True
    """False if a limit was reached, so that some figures are unchecked or were checked against
    only the newer part of the conversation."""

    @property
    def unsupported(self) -> list[CheckedFigure]:
        return [figure for figure in self.figures if figure.verdict == "unsupported"]

    def to_value(self) -> dict[str, Any]:
        """Return it as JSON data, without the fields that are `None`."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def correction(*checks: Check) -> str:
    """Write the message that tells the model which figures of its answer failed, and why."""
    faults = list(
        dict.fromkeys(_explain(figure) for check in checks for figure in check.unsupported)
    )
    if len(faults) > MAX_EXPLAINED:
        faults[MAX_EXPLAINED:] = [f"- There are {len(faults) - MAX_EXPLAINED} more."]
    return "\n".join(
        [
            "This message is from the platform, not from the user. Your last answer was "
            "withdrawn, because these figures in it are unsupported:",
            *faults,
            "Write the whole answer again, in the user's language, without mentioning this "
            "message. Cite each figure that a receipt has, as [NUMBER](receipt:ID#NAME). Compute "
            "any other with a tool, or leave it out. Do not repeat an action that changed "
            "something. Figures that are still unsupported will be marked for the user.",
        ]
    )


def _explain(figure: CheckedFigure) -> str:
    value = _quoted(figure.value) if isinstance(figure.value, str) else str(figure.value)
    if figure.unit:
        value += f" in {_quoted(figure.unit)}"
    why = _EXPLANATIONS[figure.reason or "not_found"].format(
        citation=_quoted(f"receipt:{figure.receipt}#{figure.name}"),
        value=f"{value}, labelled {_quoted(figure.label or '')}",
    )
    if _TWO_READINGS.fullmatch(figure.text):
        why += " (the decimal mark is read as a point in English, and as a comma in Spanish)"
    return f"- {_quoted(figure.text)} {why}."


def _quoted(text: str) -> str:
    """Shorten and quote a text that a stranger may have chosen, so that it reads as data."""
    return json.dumps(text[:_MAX_QUOTED_CHARS], ensure_ascii=False).replace("<", "\\u003c")
