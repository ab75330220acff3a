"""Prints a run as its events arrive. Answers and commands' output go to stdout, all else to stderr.

What is printed cannot be taken back, so a message waits until it is checked and can no longer be
withdrawn. Meanwhile a terminal shows its end as a faint preview, which is then erased.
"""

import shutil
import sys
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TextIO

from prompt_toolkit.utils import get_cwidth

from agent_runtime.protocol import COMMAND_PREFIX, CommandResult
from mothership import api, cards
from mothership.cli import marking
from mothership.cli.marking import CARD, CAUTION, FAINT, WORDS, Pen
from mothership.console import one_line, quoted, unmarked
from mothership.receipts import StoredReceipt
from mothership.transcript import (
    AgentMessage,
    AttachedFile,
    Event,
    FoldedRun,
    ReceiptCard,
    ToolCall,
)

FAILED, INTERRUPTED = 1, 130
PREVIEW_ROWS, PREVIEW_CHARS = 12, 1500


@dataclass(frozen=True)
class Line:
    stream: TextIO
    text: str


@dataclass(frozen=True)
class HeldMessage:
    message: AgentMessage
    calls_before: int
    """How many tool calls began before it. Once there is another, it cannot be withdrawn."""


class RunPrinter:
    """Prints one run. With `as_record`, everything goes to stdout, written for a person."""

    def __init__(self, *, is_command: bool, as_record: bool = False) -> None:
        self.run = FoldedRun()
        self.exit_code = 0
        self._is_command = is_command
        self._out, self._err = sys.stdout, sys.stdout if as_record else sys.stderr
        self._pen, self._err_pen = Pen.for_stream(self._out), Pen.for_stream(self._err)
        self._for_person = as_record or self._out.isatty()
        self._preview = Preview(self._out, on=not as_record)
        self._waiting: deque[Line | HeldMessage] = deque()
        self._receipts: list[StoredReceipt] = []  # Their cards follow their command's output.
        self._calls = 0

    def show(self, frame: api.EventFrame | api.Status) -> None:
        if isinstance(frame, api.EventFrame):
            self.add(frame.event.model_dump(mode="json", by_alias=True))
        elif frame.sandbox == "starting" and self._err.isatty():
            doing = "Waking up" if frame.files_kept_until else "Starting a sandbox"
            self._note(f"{doing}. {frame.detail}")
            self._print_ready()

    def warn(self, text: str) -> None:
        """Print a warning at once, ahead of any message that waits for its check."""
        self._print(Line(self._err, unmarked(text)))
        self._print_ready()

    def add(self, event: Event) -> None:
        match event["type"], self.run.add(event):
            case "TEXT_MESSAGE_START", AgentMessage() as message:
                self._queue_cards()
                self._waiting.append(HeldMessage(message, self._calls))
                self._preview.add("\n")
            case "TEXT_MESSAGE_CONTENT", _:
                self._preview.add(event["delta"])
            case "TOOL_CALL_START", _:
                self._calls += 1
            case "TOOL_CALL_END", ToolCall() as call if not self._is_command:
                command = call.command
                self._note(
                    f"$ {command}" if command else f"{call.tool} {str(call.arguments)[:200]}"
                )
            case "TOOL_CALL_RESULT", ToolCall(command_result=result, failure=failure):
                if result:
                    self._queue_result(result)
                elif failure:
                    self._note(f"failed: {failure.error[:200]}")
                self._queue_cards()
            case "CUSTOM", ReceiptCard(receipt=receipt):
                self._receipts.append(receipt)
            case "CUSTOM", AttachedFile(name=name):
                self._note(f"Attached {name}. The web page shows it.")
            case "RUN_FINISHED", _ if self.run.outcome == "cancelled":
                self._note("Cancelled.")
                self.exit_code = INTERRUPTED
            case "RUN_ERROR", _:
                self._note(f"error: {self.run.error_message}")
                self.exit_code = FAILED
        if self.run.outcome == "unfinished":
            self._print_ready()
        else:
            self.finish()

    def finish(self, earlier: Iterable[StoredReceipt] = ()) -> None:
        """Print all that still waits, and then the cards of those receipts of earlier runs."""
        self._receipts += earlier
        self._queue_cards()
        while self._waiting:
            self._print(self._waiting.popleft())
        self._preview.clear()

    def _note(self, text: str) -> None:
        self._waiting.append(Line(self._err, unmarked(text)))

    def _queue_cards(self) -> None:
        self._waiting += [Line(self._err, self._err_pen.card(each)) for each in self._receipts]
        self._receipts.clear()

    def _queue_result(self, result: CommandResult) -> None:
        if result.output:
            self._waiting.append(Line(self._out, unmarked(result.output).removesuffix("\n")))
        if result.exit_code:
            self._note(f"[exit code {result.exit_code}]")
        if self._is_command:
            self.exit_code = result.exit_code or 0

    def _print_ready(self) -> None:
        while self._waiting and self._is_ready(self._waiting[0]):
            self._print(self._waiting.popleft())
        if self._waiting:
            self._preview.draw()
        else:
            self._preview.clear()

    def _is_ready(self, item: Line | HeldMessage) -> bool:
        if isinstance(item, Line) or item.message.withdrawn:
            return True
        return item.message.check is not None and self._calls > item.calls_before

    def _print(self, item: Line | HeldMessage) -> None:
        self._preview.erase()
        for line in [item] if isinstance(item, Line) else self._lines_of(item.message):
            print(line.text, file=line.stream, flush=True)

    def _lines_of(self, message: AgentMessage) -> list[Line]:
        pen, err_pen = self._pen, self._err_pen
        if message.withdrawn:
            notice = err_pen.mark(cards.withdrawal(message.withdrawn, "en"), CAUTION)
            said = marking.marked(message, err_pen.full_mark).splitlines()
            return [Line(self._err, "\n    | ".join([notice, *said]))]
        mark = pen.full_mark if self._for_person else pen.short_mark
        lines = [Line(self._out, marking.marked(message, mark))]
        if message.check is None:
            return [*lines, Line(self._err, err_pen.mark(WORDS["unchecked"], CAUTION))]
        if not message.check.complete:
            lines.append(Line(self._out, pen.mark(WORDS["incomplete"], CAUTION)))
        if not self._for_person:  # The labels are kept out of a script's answer.
            lines += [
                Line(self._err, f"{one_line(figure.text)} {err_pen.full_mark(figure)}")
                for figure in message.check.figures
                if figure.verdict != "found"
            ]
        return lines


class Preview:
    """The last rows of the text that waits for its check. Only a capable terminal has one."""

    def __init__(self, stream: TextIO, *, on: bool) -> None:
        self._stream = stream
        self._on = on and marking.is_capable_terminal(stream)
        self._text = ""
        self._rows_drawn = 0

    def add(self, text: str) -> None:
        self._text = (self._text + text)[-PREVIEW_CHARS:]

    def draw(self) -> None:
        if not self._on:
            return
        columns, lines = shutil.get_terminal_size()
        text = marking.without_citations(unmarked(self._text)).strip()
        # A row that has scrolled off the screen could not be erased.
        rows = _wrapped(text, columns - 1)[-max(1, min(PREVIEW_ROWS, lines - 3)) :]
        pen = Pen.for_stream(self._stream)
        shown = [pen.mark("not checked yet", FAINT), *(pen.paint(row, FAINT) for row in rows)]
        self.erase()
        print(*shown, sep="\n", file=self._stream, flush=True)
        self._rows_drawn = len(shown)

    def erase(self) -> None:
        if self._rows_drawn:
            print(f"\r\x1b[{self._rows_drawn}A\x1b[J", end="", file=self._stream, flush=True)
            self._rows_drawn = 0

    def clear(self) -> None:
        self.erase()
        self._text = ""


def replay(events: Iterable[Event]) -> None:
    """Print a stored transcript, with each run's question."""
    printer = None
    for event in events:
        if event["type"] == "RUN_STARTED":
            question = event["input"]["messages"][-1]["content"]
            print(f"\n{Pen.for_stream(sys.stdout).mark('question', CARD)}\n{quoted(question)}")
            printer = RunPrinter(is_command=question.startswith(COMMAND_PREFIX), as_record=True)
        if printer:
            printer.add(event)


def _wrapped(text: str, columns: int) -> list[str]:
    """Break a text into rows that fit the screen, where a character may take two columns."""
    rows = []
    for line in text.expandtabs().splitlines():
        row, width = "", 0
        for character in line:
            if width + get_cwidth(character) > columns:
                rows.append(row)
                row, width = "", 0
            row, width = row + character, width + get_cwidth(character)
        rows.append(row)
    return rows
