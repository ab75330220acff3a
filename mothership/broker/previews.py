"""Reads the start of an attached table or text. The page and the report both show this reading.

The bytes come from a sandbox, or from a user's spreadsheet, so they may be anything.
"""

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import BaseModel, ConfigDict

from agent_runtime.protocol import MAX_FRAME_BYTES
from mothership.broker.events import MEDIA_TYPES

SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CELL_CHARS, SHOWN_CHARS = 200, 50, 500, 20_000
MAX_TITLE_LINES = 10
SAMPLE_CHARS, SAMPLE_ROWS = 512 * 1024, 100
# A tie goes to the earliest. Commas come last, since names and decimals have them too.
DELIMITERS = "\t;|,"

_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?\r?\n')
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,\d+")
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}
"""Maps what `surrogateescape` makes of a byte that is not UTF-8."""

# The limit is the whole process's, and its default refuses a cell of 128 KiB, such as an outline.
csv.field_size_limit(max(csv.field_size_limit(), MAX_FRAME_BYTES))


class _Shown(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class TablePreview(_Shown):
    """The start of a table. Every row has a cell under each heading, and blank rows are skipped."""

    title: list[str]
    """The lines above the headings."""
    headings: list[str]
    rows: list[list[str]]
    total_rows: int
    total_columns: int
    """With `total_rows`, the size of the whole table, without its headings."""
    shortened_cells: int
    """How many of these texts were cut. Each ends with an ellipsis."""


class TextPreview(_Shown):
    text: str
    is_cut: bool
    bad_line: int | None
    """For a table that is shown as text, the line from which it could not be read."""


class Preview(_Shown):
    """What is shown of an attachment. It has neither part if the file is not a table or a text."""

    table: TablePreview | None = None
    text: TextPreview | None = None


class _Unreadable(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def read(name: str, content: bytes) -> Preview:
    """Read an attachment as the kind of file that its name says."""
    media_type = MEDIA_TYPES.get(PurePosixPath(name).suffix.lower())
    if media_type not in ("text/csv", "text/plain"):
        return Preview()
    text, bad_line = _decoded(content), None
    if "\0" in text:  # Such as a workbook with the wrong extension.
        return Preview()
    if media_type == "text/csv":
        try:
            return Preview(table=_table(text))
        except _Unreadable as unreadable:
            bad_line = unreadable.line
    start = TextPreview(text=text[:SHOWN_CHARS], is_cut=len(text) > SHOWN_CHARS, bad_line=bad_line)
    return Preview(text=start)


def _decoded(content: bytes) -> str:
    """Decode the encodings that Excel writes in English and Spanish."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    return content.decode("utf-8-sig", "surrogateescape").translate(_WINDOWS_1252)


def _table(text: str) -> TablePreview:
    rows = _rows(text)
    first = list(itertools.islice(rows, MAX_TITLE_LINES + 1 + SHOWN_ROWS))
    title_lines = _count_title_lines(first)
    table = first[title_lines:]
    widths = Counter(map(len, itertools.chain(table, rows)))
    columns = min(max(widths, default=0), SHOWN_COLUMNS)
    title = [row[0] for row in first[:title_lines]]
    shown = [(row[:columns] + [""] * columns)[:columns] for row in table[: 1 + SHOWN_ROWS]]
    headings, *body = [list(map(_shortened, row)) for row in shown] or [[]]
    texts = itertools.chain(title, *shown)
    return TablePreview(
        title=list(map(_shortened, title)),
        headings=headings,
        rows=body,
        total_rows=max(widths.total() - 1, 0),
        total_columns=max(widths, default=0),
        shortened_cells=sum(len(each) > SHOWN_CELL_CHARS for each in texts),
    )


def _rows(text: str) -> Iterator[list[str]]:
    """Yield the rows that are not blank. Strictly, or an open quote would swallow the rest."""
    hint = _EXCEL_HINT.match(text)
    delimiter = hint[1] if hint else _delimiter(text[:SAMPLE_CHARS])
    lines = io.StringIO("\n" + text[hint.end() :] if hint else text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines_read = 0
    try:
        for row in reader:
            lines_read = reader.line_num
            if "".join(row).strip():
                yield row
    except csv.Error:
        raise _Unreadable(lines_read + 1) from None


def _delimiter(sample: str) -> str:
    """Choose the delimiter that divides the first rows best.

    `csv.Sniffer` takes the comma in `Alba;12,5`, and its time grows with the square of some texts.
    """
    readings = {delimiter: _sample_rows(sample, delimiter) for delimiter in DELIMITERS}
    best = max(DELIMITERS, key=lambda delimiter: _fit(readings[delimiter]))
    return "\0" if _is_one_column(readings[best], best) else best  # No text has that character.


def _is_one_column(rows: list[list[str]], delimiter: str) -> bool:
    """Say whether the delimiter is only part of some values, under a heading that lacks it."""
    if rows and len(rows[0]) > 1:
        return False
    divided = [delimiter.join(row) for row in rows if len(row) > 1]
    # Under a title, nearly every row from the first divided one on is divided too.
    below_title = list(itertools.dropwhile(lambda row: len(row) == 1, rows))
    are_few = len(divided) <= max(1, len(below_title) // 2)
    return are_few or all(map(_DECIMAL_COMMA.fullmatch, divided))


def _sample_rows(sample: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    return list(itertools.islice((row for row in reader if "".join(row).strip()), SAMPLE_ROWS))


def _fit(rows: list[list[str]]) -> tuple[bool, int, int]:
    """Rank a reading: whether all rows are alike, how many are divided, and how many agree."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    agreeing = max(widths.values(), default=0)
    return 0 < agreeing == len(rows), widths.total(), agreeing


def _count_title_lines(rows: list[list[str]]) -> int:
    """Count the rows above the headings. Each has one cell, which Excel pads with empty ones."""
    for count, row in enumerate(rows[: MAX_TITLE_LINES + 1]):
        if any(row[1:]) or len(row) == 2:  # Of two headings, the second may well be empty.
            return count
    return 0


def _shortened(cell: str) -> str:
    return cell if len(cell) <= SHOWN_CELL_CHARS else f"{cell[:SHOWN_CELL_CHARS]}…"
