"""Reads the start of an attached table or text. The page and the report both show this reading.

The bytes come from a sandbox, or from a user's spreadsheet, so they may be anything.
"""

import csv
import io
import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import BaseModel, ConfigDict

from agent_runtime.protocol import MAX_FRAME_BYTES
from mothership.broker.escapes import without_escapes
from mothership.broker.events import MEDIA_TYPES

SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CELL_CHARS, SHOWN_CHARS = 200, 50, 500, 20_000
MAX_TITLE_LINES = 10
SAMPLE_CHARS = 8192
WINDOWS = "Windows-1252"
# What Excel writes in English and Spanish. With more to choose from, short files are misread.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WINDOWS)
# A tie goes to the earliest. Commas come last, since names and decimals have them too.
DELIMITERS = "\t;|,"

_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?(\r\n?|\n)')
_END_OF_LONG_WORD = re.compile(rf'([^\s"{DELIMITERS}]{{40}})[^\s"{DELIMITERS}]+')
_NUMBER = re.compile(r"[-+]?[\d.]+")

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
    assumed_encoding: str | None = None
    """For a file that is not Unicode, the encoding in which it was read."""


class _Unreadable(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def read(name: str, content: bytes) -> Preview:
    """Read an attachment as the kind of file that its name says."""
    media_type = MEDIA_TYPES.get(PurePosixPath(name).suffix.lower())
    if media_type not in ("text/csv", "text/plain"):
        return Preview()
    encoding = _encoding(content)
    text, bad_line = without_escapes(content.decode(encoding, "replace")), None
    if "\0" in text:  # Such as a workbook with the wrong extension.
        return Preview()
    assumed = encoding if encoding == WINDOWS and not text.isascii() else None
    if media_type == "text/csv":
        try:
            return Preview(table=_table(text), assumed_encoding=assumed)
        except _Unreadable as unreadable:
            bad_line = unreadable.line
    start = TextPreview(text=text[:SHOWN_CHARS], is_cut=len(text) > SHOWN_CHARS, bad_line=bad_line)
    return Preview(text=start, assumed_encoding=assumed)


def _encoding(content: bytes) -> str:
    import chardet  # Imported late, like CleverCSV: most brokers and reports never need them.

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"  # It names none for a log with a terminal's colours.


def _delimiter(text: str) -> str:
    """Return the delimiter that divides the start of the text most consistently."""
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    # Scoring a word takes time that grows with the square of its length.
    sample = _END_OF_LONG_WORD.sub(r"\1", text[: 64 * SAMPLE_CHARS])[:SAMPLE_CHARS]
    dialects = [SimpleDialect(each, '"', "") for each in DELIMITERS]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _table(text: str) -> TablePreview:
    if hint := _EXCEL_HINT.match(text):
        text = "\n" + text[hint.end() :]
    delimiter = hint[1] if hint else _delimiter(text)
    rows = _rows(text, delimiter)
    first = list(itertools.islice(rows, MAX_TITLE_LINES + 1 + SHOWN_ROWS))
    title_lines = _count_title_lines(first)
    if title_lines == 0 and first and len(first[0]) == 1:
        # Under a single heading, a delimiter is part of the value, as in `12,5`.
        rows = _rows(text, "\0")
        first = list(itertools.islice(rows, 1 + SHOWN_ROWS))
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


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    """Yield the rows that are not blank. Strictly, or an open quote would swallow the rest."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines_read = 0
    try:
        for row in reader:
            lines_read = reader.line_num
            if "".join(row).strip():
                yield row
    except csv.Error:
        raise _Unreadable(lines_read + 1) from None


def _count_title_lines(rows: list[list[str]]) -> int:
    """Count the rows above the headings. Each has one cell, which Excel pads with empty ones."""
    usual_width = max(statistics.multimode(map(len, rows[len(rows) // 2 :])), default=0)
    for count, row in enumerate(rows[: MAX_TITLE_LINES + 1]):
        if any(row[1:]):
            return count if len(row) >= usual_width > 1 and _could_be_headings(row) else 0
    return 0


def _could_be_headings(row: list[str]) -> bool:
    """Say whether a row has words enough. `port,2023,2024` has, and `Alba,12` has not."""
    words = sum(not _NUMBER.fullmatch(cell) for cell in row)
    return words >= (2 if len(row) == 2 else 1)


def _shortened(cell: str) -> str:
    return cell if len(cell) <= SHOWN_CELL_CHARS else f"{cell[:SHOWN_CELL_CHARS]}…"
