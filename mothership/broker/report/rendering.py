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
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import jinja2

from mothership import cards
from mothership.broker.report.messages import MessageFormatter
from mothership.errors import TooLarge
from mothership.transcript import FoldedRun, ReceiptCard, fold, json_object

MAX_REPORT_BYTES = 256 * 1024 * 1024
SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARS = 200, 50, 20_000

# A web address, or a link to one of the page's panels: `/NAME#...`.
_LINK = re.compile(r"https?://|/[a-z0-9][a-z0-9-]*#")


def write(
    transcript: Path, contents: Mapping[str, bytes], context: Mapping[str, Any], report: Path
) -> None:
    """Write the report.

    `transcript` has an event on each line, `contents` has the attachments by id, and `context` has
    the template's other variables.
    """
    attached = defaultdict(bytes, contents)  # The conversation may have been deleted meanwhile.
    formatter = MessageFormatter(context["language"], context["base"])
    with transcript.open("rb") as lines, report.open("wb") as output:
        runs, size = _noting_receipts(fold(map(json.loads, lines)), formatter), 0
        for piece in _template(formatter).generate(context, runs=runs, contents=attached):
            size += output.write(piece.encode())
            if size > MAX_REPORT_BYTES:
                limit = MAX_REPORT_BYTES >> 20
                raise TooLarge(f"A report can have {limit} MiB. Use /events for this one.")


def _noting_receipts(runs: Iterable[FoldedRun], formatter: MessageFormatter) -> Iterator[FoldedRun]:
    """Tell the formatter of each run's receipts before the run is written."""
    for run in runs:
        for part in run.parts:
            if isinstance(part, ReceiptCard):
                formatter.wordings[part.id] = cards.Wording.of(part.receipt, formatter.language)
        yield run


def _template(formatter: MessageFormatter) -> jinja2.Template:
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
        "absolute": lambda address: (
            urljoin(formatter.base, address) if address[0] == "/" else address
        ),
        "base64": lambda content: base64.b64encode(content).decode(),
        "card": lambda receipt: cards.card(receipt, formatter.language),
        "csv_rows": _csv_rows,
        "from_milliseconds": lambda count: datetime.fromtimestamp(count / 1000, UTC),
        "json": lambda value: json.dumps(value, ensure_ascii=False),
        "json_objects": _json_objects,
        "message": formatter.as_html,
        "text": lambda content: content.decode("utf-8-sig", errors="replace"),
        "withdrawal": lambda reason: cards.withdrawal(reason, formatter.language),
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
