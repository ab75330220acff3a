"""Takes a tool's result apart, whether it is JSON, JSON inside JSON, CSV or plain text."""

import csv
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import pydantic_core

from mothership.figures.units import unit_named

Kind = Literal["number", "data", "name", "note", "warning", "field", "period"]

MAX_NESTED_DOCUMENTS = 4

_WARNING_FIELDS = frozenset({"warning", "warnings", "caveat", "caveats"})
_NOTE_FIELDS = frozenset(
    {"boundaries", "credits", "hint", "precision", "reason", "regions", "source", "sources"}
)
_IGNORED_FIELDS = frozenset({"exit_code", "exitcode", "returncode"})
_NAME_FIELD = re.compile(r"(?:^|_)(?:names?|id)$")
_NUMBERED_LINE = re.compile(r" *(\d{1,9})[\t→]")
_WARNING_LINE = re.compile(r"\W*(?:\w*warning|warn|caveat|advertencia|aviso)s?\b", re.IGNORECASE)
# In JSON that was cut short, or in a dictionary that Python printed.
_QUOTED_WARNINGS = re.compile(r"""["']warnings?["']: ?(\[[^\]]*+|"[^"]*+|'[^']*+)""")
_EXIT_CODE = re.compile(r"""\bexit[ _]code["']?:? ?-?\d+""", re.IGNORECASE)
_CSV_HEADINGS = re.compile(r"""[^\W\d]["']?,[^\s,]|[^\s,],["']?[^\W\d]""")
_LETTER = re.compile(r"[^\W\d]")


class Piece(NamedTuple):
    """A part of a result.

    | Kind | Content |
    | --- | --- |
    | `number` | A number of the JSON, and the unit that its key names, if any |
    | `data` | Text whose numbers are values |
    | `name` | Text whose numbers are part of a name |
    | `note`, `warning` | A sentence about the data. Its numbers mean nothing outside it |
    | `field` | The key of a number |
    | `period` | The texts of a start and an end |
    """

    kind: Kind
    content: Any


def pieces(text: str, depth: int = 0) -> Iterator[Piece]:
    """Yield the parts of a result. Each character is looked at a bounded number of times."""
    if depth > MAX_NESTED_DOCUMENTS:
        yield Piece("data", text)
    elif (document := _parse(text)) is not None:
        yield from _json_pieces(document, depth)
    else:
        plain = []
        for block in _blocks(_without_line_numbers(text.splitlines())):
            if (document := _parse(block)) is not None:
                yield from _json_pieces(document, depth)
            else:
                plain.append(block)
        yield from _text_pieces("\n".join(plain))


def _parse(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[", '"')):
        return None
    try:
        return pydantic_core.from_json(text)
    except ValueError:
        return None


def _without_line_numbers(lines: list[str]) -> list[str]:
    """Remove the numbers that a tool puts before a file's lines."""
    first = _NUMBERED_LINE.match(lines[0]) if lines else None
    if not first:
        return lines
    bare = []
    for number, line in enumerate(lines, start=int(first[1])):
        found = _NUMBERED_LINE.match(line)
        if found and int(found[1]) != number:
            return lines  # They are a table's first column.
        bare.append(line[found.end() :] if found else line)
    return bare


def _blocks(lines: list[str]) -> Iterator[str]:
    """Yield each line, but the lines of an indented JSON document together."""
    document: list[str] = []
    for line in lines:
        if document or line in ("{", "["):
            document.append(line)
            if line in ("}", "]"):
                yield "\n".join(document)
                document = []
        else:
            yield line
    yield from document


def _json_pieces(document: Any, depth: int) -> Iterator[Piece]:
    waiting: list[tuple[Any, str, bool]] = [(document, "", False)]
    while waiting:
        value, field, in_warning = waiting.pop()
        if isinstance(value, dict):
            if isinstance(value.get("from"), str) and isinstance(value.get("to"), str):
                yield Piece("period", (value["from"], value["to"]))
            for key, inner in value.items():
                name = key[-100:].lower()
                if key[:1].isdigit():  # Such as counts by month.
                    yield Piece("data", key)
                if name in _IGNORED_FIELDS:
                    continue
                if isinstance(inner, int | float) and not isinstance(inner, bool):
                    yield Piece("field", name)
                    yield Piece("number", (inner, unit_named(name, isinstance(inner, int))))
                else:
                    waiting.append((inner, name, in_warning or name in _WARNING_FIELDS))
        elif isinstance(value, list):
            waiting += [(inner, field, in_warning) for inner in value]
        elif isinstance(value, str):
            yield from _string_pieces(value, field, in_warning, depth)
        elif value is not None and not isinstance(value, bool):
            yield Piece("number", (value, unit_named(field, False)))


def _string_pieces(text: str, field: str, in_warning: bool, depth: int) -> Iterator[Piece]:
    if in_warning:
        yield Piece("warning", text)
    elif field in _NOTE_FIELDS and _LETTER.search(text):
        yield Piece("note", text)
    elif _NAME_FIELD.search(field) and _LETTER.search(text):
        yield Piece("name", text)
    else:
        yield from pieces(text, depth + 1)


def _text_pieces(text: str) -> Iterator[Piece]:
    text = _EXIT_CODE.sub("", text.replace("\\n", "\n").replace('\\"', '"'))
    for warnings in _QUOTED_WARNINGS.findall(text):
        yield Piece("warning", warnings)

    data = []
    in_csv = under_warnings = False
    for line in _QUOTED_WARNINGS.sub("", text).splitlines():
        if _WARNING_LINE.match(line) or (under_warnings and line.startswith((" ", "-", "*"))):
            under_warnings = under_warnings or line.rstrip().endswith(":")
            yield Piece("warning", line)
            continue
        under_warnings = False
        # In CSV, "7,250" is two numbers.
        in_csv = "," in line and (in_csv or bool(_CSV_HEADINGS.search(line)))
        data.append(_cells(line) if in_csv and ";" not in line else line)
    if data:
        yield Piece("data", "\n".join(data))


def _cells(line: str) -> str:
    try:
        return "\t".join(next(csv.reader([line])))
    except csv.Error:
        return line
