"""Writes checked messages and receipts' cards as text for a terminal.

All that the platform vouches for stands in `⟦ ⟧`, or on a line that starts with them, and in colour
where there is any. Both are removed from every other text, so a sandbox can imitate neither.
"""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TextIO

from prompt_toolkit.utils import get_cwidth

from mothership import cards
from mothership.console import MARK_END, MARK_START, one_line, unmarked
from mothership.figures import CheckedFigure
from mothership.receipts import CITATION_SCHEME, StoredReceipt
from mothership.transcript import AgentMessage

GOOD, BAD, CAUTION, CARD, FAINT = "32", "1;7;31", "1;33", "36", "2"
WORDS = cards.WORDS["en"]
WORDING = cards.Wording("en", {})

# One that touches a digit or another link is left as it is. Removing its markup would join digits
# that the check may have read apart, as it does in code.
CITATION = re.compile(
    rf"""
    (?<![\d){MARK_START}]) (?<![\d{MARK_START}][.,])
    \[ ([^\[\]\n]*) \] \( {CITATION_SCHEME} [\w#.-]* \)
    (?![.,]?[\d\[])
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Pen:
    """Writes marks for one stream."""

    has_colour: bool

    @classmethod
    def for_stream(cls, stream: TextIO) -> "Pen":
        return cls(is_capable_terminal(stream) and not os.environ.get("NO_COLOR"))

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.has_colour else text

    def mark(self, text: str, style: str) -> str:
        return self.paint(f"{MARK_START}{one_line(text)}{MARK_END}", style)

    def full_mark(self, figure: CheckedFigure) -> str:
        """Return the mark for a person. A figure that is only found has none."""
        if figure.verdict == "verified":
            return self.mark(f"{WORDING.confirmation(figure)}, {figure.receipt}", GOOD)
        if figure.verdict == "unsupported":
            return self.mark(WORDING.objection(figure), BAD)
        return ""

    def short_mark(self, figure: CheckedFigure) -> str:
        """Return the mark for a script, which adds no digit, and nothing to a supported answer."""
        return self.mark(WORDS["unsupported"], BAD) if figure.verdict == "unsupported" else ""

    def card(self, receipt: StoredReceipt) -> str:
        card, margin = cards.card(receipt, "en"), self.mark(receipt.id, CARD)
        lines = [
            self.paint(one_line(f"{WORDS['receipt']} from {card.upstream}: {card.title}"), CARD)
        ]
        lines += [f"  {one_line(label)}: {one_line(value)}" for label, value in card.figures]
        if card.rows:
            lines += [f"  {row}" for row in _aligned([card.headings, *card.rows])]
        if card.about_rows:
            lines.append(f"  {one_line(card.about_rows)}")
        for heading, texts in card.details:
            lines += [f"  {heading}: {one_line(text)}" for text in texts]
        for warning in card.warnings:
            lines.append(f"  {self.paint(WORDS['warning'], CAUTION)}: {one_line(warning)}")
        if card.link:
            lines.append(f"  {WORDS['link']}: {one_line(card.link)}")
        return "\n".join(f"{margin} {line}" for line in lines)


def is_capable_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def without_citations(text: str) -> str:
    """Replace each citation by its text."""
    return CITATION.sub(r"\1", text)


def marked(message: AgentMessage, mark: Callable[[CheckedFigure], str]) -> str:
    """Return a message without its citations' markup, and with a mark after each figure."""
    text, figures = str(message.text), message.check.figures if message.check else []
    ends = [figure.end for figure in figures]
    pieces = (
        unmarked(text[start:end]) for start, end in zip([0, *ends], [*ends, None], strict=True)
    )
    # No piece has this character any more, so it can hold the figures' places meanwhile.
    first, *rest = without_citations(MARK_START.join(pieces)).split(MARK_START)
    written = [first]
    for figure, piece in zip(figures, rest, strict=True):
        sign = piece[:1] if piece.startswith(("%", "°")) else ""
        label = mark(figure)
        written += [sign, f" {label}" if label else "", piece.removeprefix(sign)]
    return "".join(written)


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    cells = [list(map(one_line, row)) for row in rows]
    widths = [max(map(get_cwidth, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell + " " * (width - get_cwidth(cell)) for cell, width in zip(row, widths, strict=True)
        )
        yield "  ".join(padded).rstrip()
