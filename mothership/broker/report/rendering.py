"""Writes a report from a transcript's file, one run at a time, in a worker process.

Everything in a transcript may come from a hostile sandbox.
"""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2

from mothership import cards
from mothership.broker import previews
from mothership.broker.escapes import without_escapes
from mothership.broker.report import arranging, outputs
from mothership.broker.report.links import Links
from mothership.broker.report.messages import MessageFormatter
from mothership.broker.report.words import FAILURES, TOOLS, WORDS
from mothership.errors import TooLarge
from mothership.store.records import Attachment
from mothership.transcript import FoldedRun, ReceiptCard, fold, json_object

MAX_REPORT_BYTES = 256 * 1024 * 1024


def write(
    transcript: Path,
    attachments: Mapping[str, Attachment],
    context: Mapping[str, Any],
    report: Path,
) -> None:
    """Write the report.

    `transcript` has an event on each line, `attachments` has the files by id and the pictures by
    their receipt's id, and `context` has the template's other variables.
    """
    formatter = MessageFormatter(Links(context["language"], context["base"]), context["numerals"])
    with transcript.open("rb") as lines, report.open("wb") as output:
        runs, size = _noting_receipts(fold(map(json.loads, lines)), formatter), 0
        for piece in _template(formatter).generate(context, runs=runs, attachments=attachments):
            size += output.write(piece.encode())
            if size > MAX_REPORT_BYTES:
                limit = MAX_REPORT_BYTES >> 20
                raise TooLarge(f"A report can have {limit} MiB. Use /events for this one.")


def _noting_receipts(runs: Iterable[FoldedRun], formatter: MessageFormatter) -> Iterator[FoldedRun]:
    """Tell the formatter of each run's receipts before the run is written."""
    for run in runs:
        for part in run.parts:
            if isinstance(part, ReceiptCard):
                wording = cards.Wording.of(part.receipt, formatter.language, formatter.numerals)
                formatter.wordings[part.id] = wording
        yield run


def _template(formatter: MessageFormatter) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    language, links = formatter.language, formatter.links
    templates.globals |= {
        "words": WORDS[language],
        "failures": FAILURES[language],
        "tools": TOOLS[language],
        "shown_chars": previews.SHOWN_CHARS,
        "shown_cell_chars": previews.SHOWN_CELL_CHARS,
    }
    templates.filters |= {
        "absolute": lambda address: links.to_panel(address) or address,
        "arranged": lambda run: arranging.arrange(run, language, formatter.numerals),
        "base64": lambda content: base64.b64encode(content).decode(),
        "from_milliseconds": lambda count: datetime.fromtimestamp(count / 1000, UTC),
        "json_object": json_object,
        "linked": links.in_output,
        "message": formatter.as_html,
        "number": formatter.numerals.write,
        "objects": outputs.objects_in,
        "preview": lambda file: previews.read(file.name, file.content),
        "withdrawal": lambda reason: cards.withdrawal(reason, language),
        "without_escapes": without_escapes,
    }
    return templates.get_template("report.html")
