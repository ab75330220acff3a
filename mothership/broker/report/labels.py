"""Keeps a verified figure's label from repeating the words around it.

Only the very same words count, so that a right number under the wrong noun still shows its label.
The page's `labels.ts` has the same rules.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it.token import Token


@dataclass(frozen=True)
class Cell:
    """A cell of an answer's table."""

    text: str
    column: str
    """The heading of its column."""
    row: str
    """The first cell of its row, unless it is that one."""


def cells_in(blocks: Sequence[Token]) -> Iterator[Cell]:
    headings: list[str] = []
    row: list[str] = []
    for position, block in enumerate(blocks):
        if block.type == "table_open":
            headings = []
        elif block.type == "tr_open":
            row = []
        elif block.type == "th_open":
            headings.append(_text(blocks[position + 1]))
        elif block.type == "td_open":
            text = _text(blocks[position + 1])
            yield Cell(text, headings[len(row)], row[0] if row else "")
            row.append(text)


def in_cell(label: str, unit: str, cell: Cell) -> str:
    """Return what the headings leave unsaid. `cell.text` is what the cell has beside the figure."""
    is_alone = _same(cell.text, "") or _same(cell.text, unit)
    quantity, subject = label, ""
    for colon in re.finditer(": ", label):
        if _same(label[colon.end() :], cell.row):
            quantity, subject = label[: colon.start()], label[colon.end() :]
    if not subject and ": " in label:
        # The row has another name, which the reader must see beside the whole label.
        return with_unit(label, unit)
    if is_alone and _same(cell.column, with_unit(quantity, unit)):
        return ""
    if is_alone and _same(cell.column, quantity):
        return "" if _same(cell.text, unit) else f"({unit})"
    return with_unit(quantity, unit)


def without_repeat(label: str, following: str) -> str:
    """Return the text after a figure, less the label's words if it starts with them."""
    repeat = re.match(rf"\s+{re.escape(label)}(?![\w-]|[.,]\d)", following, re.IGNORECASE)
    return following[repeat.end() :] if repeat else following


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def _same(one: str, other: str) -> bool:
    return one.lower().split() == other.lower().split()


def _text(inline: Token) -> str:
    """Return the text that it shows. An image is no word of any label."""
    children = inline.children or []
    return "".join("\ufffd" if each.type == "image" else each.content for each in children)
