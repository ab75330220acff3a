"""Writes a report from a transcript's file, one run at a time, in a worker process.

Everything in a transcript may come from a hostile sandbox.
"""

import base64
import csv
import io
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from mothership.errors import TooLarge
from mothership.transcript import fold, json_object

MAX_REPORT_BYTES = 256 * 1024 * 1024
MAX_FORMATTED_CHARS = 250_000
MAX_TABLE_CELLS = 50_000
SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARS = 200, 50, 20_000

# A web address, or a link to one of the page's panels: `/NAME#...`.
_LINK = re.compile(r"https?://|/[a-z0-9][a-z0-9-]*#")
# The row of dashes under a table's headings, also within a quotation.
_TABLE_RULE = re.compile(r"[>\s|:-]+")
_markdown = MarkdownIt("js-default").disable("image")


def write(
    transcript: Path, contents: Mapping[str, bytes], context: Mapping[str, object], report: Path
) -> None:
    """Write the report.

    `transcript` has an event on each line, `contents` has the attachments by id, and `context` has
    the template's other variables.
    """
    attached = defaultdict(bytes, contents)  # The conversation may have been deleted meanwhile.
    with transcript.open("rb") as lines, report.open("wb") as output:
        runs, size = fold(map(json.loads, lines)), 0
        for piece in _template().generate(context, runs=runs, contents=attached):
            size += output.write(piece.encode())
            if size > MAX_REPORT_BYTES:
                limit = MAX_REPORT_BYTES >> 20
                raise TooLarge(f"A report can have {limit} MiB. Use /events for this one.")


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"shown_rows": SHOWN_ROWS, "shown_chars": SHOWN_CHARS}
    templates.tests["link"] = _LINK.match
    templates.filters |= {
        "base64": lambda content: base64.b64encode(content).decode(),
        "csv_rows": _csv_rows,
        "from_milliseconds": lambda count: datetime.fromtimestamp(count / 1000, UTC),
        "json": lambda value: json.dumps(value, ensure_ascii=False),
        "json_objects": _json_objects,
        "markdown": _as_html,
        "text": lambda content: content.decode("utf-8-sig", errors="replace"),
    }
    return templates.get_template("report.html")


def _json_objects(output: str) -> list[dict[str, Any]]:
    """Parse an output that is one JSON object, or one on each line. Any other gives no objects."""
    whole = json_object(output)
    objects = [whole] if whole else [json_object(line) for line in output.splitlines()]
    return objects if all(objects) else []


def _csv_rows(text: str) -> list[list[str]]:
    """Return the headings and the rows to show, plus one more row if there are more."""
    rows = itertools.islice(csv.reader(io.StringIO(text, newline="")), SHOWN_ROWS + 2)
    try:
        return [row[:SHOWN_COLUMNS] for row in rows]
    except csv.Error:
        return []


def _as_html(answer: str) -> Markup:
    """Format an answer, or show it as it was written if formatting would take too much memory."""
    if len(answer) > MAX_FORMATTED_CHARS or _cells(answer) > min(len(answer), MAX_TABLE_CELLS):
        return Markup("<pre>{}</pre>").format(answer)
    return Markup(_markdown.render(answer))


def _cells(answer: str) -> int:
    """Return an upper bound on the cells of its tables. Markdown pads rows that are too short."""
    cells = columns = 0
    for line in re.split(r"\r\n?|\n", answer):
        if not line.strip(" \t"):
            columns = 0
        elif _TABLE_RULE.fullmatch(line):
            columns = max(columns, len(re.findall("-+", line)))
        cells += columns
    return cells
