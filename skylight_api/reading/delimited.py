"""Splits CSV and its relatives into cells, with every line accounted for.

A CSV parser lets one stray quote swallow the rows that follow it. So each line is first matched
against the grammar of a whole row. Those that fit go to Arrow's parser in bulk, and the few that
do not are looked at one by one.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from skylight_api.errors import BadFile
from skylight_api.reading import headings
from skylight_api.reading.contents import Options
from skylight_api.reading.files import HEAD_CHARACTERS, File, read_line
from skylight_api.reading.findings import Tally, shown
from skylight_api.reading.tables import BATCH_ROWS, Batch, Table

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 100
MAX_COLUMNS = 500
MAX_LINES_IN_ROW = 20
BLOCK_CHARACTERS = 2**24

RAGGED = "The row has more or fewer cells than the header"
BADLY_QUOTED = "The row has a quotation mark out of place"

_PIECES = 64
"""A block is read in pieces, so that short lines cannot make too many rows of it."""
_BLANK = re.compile(r'(?:[\s,;|\x1a]|"")*')


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    header: list[str]
    header_line: int
    width: int
    """The cells in a row. A delimiter at the end of lines makes it differ from the header's."""
    omits_empty_ends: bool

    @property
    def row_pattern(self) -> str:
        gap = f"\\x{ord(self.delimiter):02x}"
        cell = f'(?:"(?:[^"]|"")*"| *(?:[^ "{gap}][^{gap}]*)?)'
        return f"^{cell}(?:{gap}{cell}){{{self.width - 1}}}$"

    @property
    def closing_pattern(self) -> str:
        """Matches the last line of a quoted first cell, which has as many cells as a whole row."""
        gap = f"\\x{ord(self.delimiter):02x}"
        return f'^[^"{gap}]+"{gap}'


def table(file: File, options: Options) -> Table:
    with file.text(options, errors="replace" if file.in_zip else "strict") as text:
        head = (text.read(HEAD_CHARACTERS) + read_line(text)).split("\n")
    dialect = _dialect(head, options.columns)
    columns = headings.identify(dialect.header, options)
    batches = partial(_batches, file, options, dialect, columns.indexes)
    saved_as, place = ("workbook", "row") if file.is_sheet else ("CSV", "line")
    return Table(file.name, f"{columns.layout.name} {saved_as}", columns, place, batches)


def _header(head: list[str], chosen: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """Find the first line with the most required fields: its number, delimiter and cells."""
    best, best_score = (1, DELIMITERS[0], list[str]()), (-1, False)
    for number, line in enumerate(head[: MAX_TITLE_LINES + 1], 1):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            cells = _split(line, delimiter) or []
            score = (headings.likeness(cells[:MAX_COLUMNS], chosen), len(cells) > 1)
            if score > best_score:
                best, best_score = (number, delimiter, cells), score
            if score == (len(headings.REQUIRED), True):
                return best
    return best


def _dialect(head: list[str], chosen: Mapping[str, str]) -> _Dialect:
    number, delimiter, header = _header(head, chosen)
    if len(header) > MAX_COLUMNS:
        raise BadFile(f"The header has more than the limit of {MAX_COLUMNS} columns.")
    rows = [row for line in head[number:] if any(row := _split(line, delimiter) or [])]
    named = max((i + 1 for i, heading in enumerate(header) if heading.strip()), default=0)
    widths = Counter(len(row) for row in rows if len(row) >= named and not any(row[len(header) :]))
    width = min(max(widths, key=widths.__getitem__, default=len(header)), MAX_COLUMNS)
    # One short row has lost a cell, perhaps from its middle. Many are the habit of the writer.
    short = sum(named / 2 < len(row) < width for row in rows)
    habit = short >= max(2, len(rows) / 20) and all(row[-1] for row in rows)
    return _Dialect(delimiter, header, number, width, habit)


def _split(text: str, delimiter: str) -> list[str] | None:
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _batches(
    file: File, options: Options, dialect: _Dialect, indexes: dict[str, int], unusable: Tally
) -> Iterator[Batch]:
    size = file.path.stat().st_size
    with file.text(options) as text:
        for _ in range(dialect.header_line):
            read_line(text)
        first = dialect.header_line + 1
        while block := _block(text, dialect):
            lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
            places = pa.array(np.arange(first, first + len(lines)))
            first += len(lines)
            # A line with no digit is blank or another header, whatever its number of cells.
            regular = pc.and_(_matching(lines, dialect.row_pattern), _matching(lines, r"\d"))
            if not pc.all(regular).as_py():
                regular = pc.and_not(regular, _matching(lines, dialect.closing_pattern))
            odd = (each.filter(pc.invert(regular)).to_pylist() for each in (places, lines))
            rows = _odd_rows(dict(zip(*odd, strict=True)), dialect, options, unusable)
            parts = [
                _parsed(lines.filter(regular), places.filter(regular), dialect, indexes),
                _gathered(dict(rows), indexes),
            ]
            yield Batch(pa.concat_tables(parts), text.buffer.tell() / size)


def _block(text: TextIO, dialect: _Dialect) -> str:
    """Read a block of text that ends on a whole row, so that no cell of several lines is cut."""
    parts: list[str] = []
    lines = 0
    while len(parts) < _PIECES and lines < BATCH_ROWS:
        parts.append(text.read(BLOCK_CHARACTERS // _PIECES + 1))
        lines += parts[-1].count("\n")
    parts.append(read_line(text))
    for _ in range(MAX_LINES_IN_ROW):
        parts.append(read_line(text))
        if not parts[-1] or _matching(pa.scalar(parts[-1][:-1]), dialect.row_pattern).as_py():
            break
    return "".join(parts)


def _matching(lines: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(lines, pattern)


def _parsed(
    lines: pa.Array, places: pa.Array, dialect: _Dialect, indexes: dict[str, int]
) -> pa.Table:
    if len(lines) == 0:
        return _gathered({}, indexes)
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()
    wanted = {str(index): pa.string() for index in indexes.values()}
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(
            column_names=[str(index) for index in range(dialect.width)], block_size=text.size + 1
        ),
        pyarrow.csv.ParseOptions(delimiter=dialect.delimiter),
        pyarrow.csv.ConvertOptions(column_types=wanted, include_columns=list(wanted)),
    )
    return pa.table({"place": places} | {field: cells[str(i)] for field, i in indexes.items()})


def _gathered(rows: dict[int, list[str]], indexes: dict[str, int]) -> pa.Table:
    cells = {
        f: pa.array([row[i] for row in rows.values()], pa.string()) for f, i in indexes.items()
    }
    return pa.table({"place": pa.array(rows, pa.int64())} | cells)


def _odd_rows(
    lines: dict[int, str], dialect: _Dialect, options: Options, unusable: Tally
) -> Iterator[tuple[int, list[str]]]:
    for number in list(lines):
        line = lines.get(number, "")
        if _BLANK.fullmatch(line):
            continue
        row = _split(line, dialect.delimiter) or _continued(number, lines, dialect)
        if row is None:
            unusable.add(BADLY_QUOTED, f"line {number}: {shown(line)}")
        elif _is_header(row, number, dialect, options):
            continue
        elif len(row) == dialect.width or (dialect.omits_empty_ends and len(row) < dialect.width):
            yield number, row + [""] * (dialect.width - len(row))
        else:
            unusable.add(RAGGED, f"line {number}: {shown(line)}")


def _continued(start: int, lines: dict[int, str], dialect: _Dialect) -> list[str] | None:
    """Read a row that has line breaks in a quoted cell, and remove its other lines from `lines`."""
    text = lines[start]
    for end in range(start + 1, start + MAX_LINES_IN_ROW):
        if end not in lines:
            break
        text += "\n" + lines[end]
        row = _split(text, dialect.delimiter)
        if row and len(row) == dialect.width:
            for number in range(start + 1, end + 1):
                del lines[number]
            return row
    return None


def _is_header(row: list[str], number: int, dialect: _Dialect, options: Options) -> bool:
    """Whether the row repeats the header, as in files that were joined end to end."""
    if [cell.lstrip("\ufeff") for cell in row] == dialect.header:
        return True
    if not re.search(r"\d", "".join(row)) and headings.likeness(row, options.columns) > 2:
        raise BadFile(f"Line {number} starts a table with other columns. Save each table alone.")
    return False
