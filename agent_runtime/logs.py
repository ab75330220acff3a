"""The runtime's log: a JSON line for each run's start and end, and for warnings and errors.

The log must reveal nothing of the conversation. A library's or an exception's message may quote a
command, the model or the user, so only its type and its place in the code are written.
"""

import contextlib
import json
import logging
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

FRAMES = 8

_open_run: dict[str, int] = {}


def write(event: str, level: str = "info", **fields: object) -> None:
    """Write one line. No field may hold text that came from outside the runtime's own code."""
    now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    line = json.dumps({"event": event, **_open_run, **fields, "level": level, "timestamp": now})
    with contextlib.suppress(OSError):
        sys.stderr.write(f"{line}\n")


@contextlib.contextmanager
def during_run(number: int, outcome: Callable[[], str]) -> Iterator[None]:
    """Log a run's start and end, and add its number to the lines between. Runs never overlap."""
    _open_run["run"], began = number, time.monotonic()
    write("run started")
    try:
        yield
    finally:
        write("run ended", outcome=outcome(), seconds=round(time.monotonic() - began, 3))
        _open_run.clear()


def describe_error(error: BaseException | None) -> dict[str, object]:
    """Return an exception's type and stack, without its message."""
    if error is None:
        return {}
    frames = traceback.walk_tb(error.__traceback__)
    stack = [f"{frame.f_code.co_filename}:{line}" for frame, line in frames]
    return {"error": type(error).__name__, "stack": stack[-FRAMES:]}


class LibraryLogHandler(logging.Handler):
    """Logs where a library's warning came from, without its text.

    A command can trigger a warning at will, so only the 1st, 10th, 100th and so on are written.
    """

    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[str] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        place = f"{record.pathname}:{record.lineno}"
        self._counts[place] += 1
        count = self._counts[place]
        if str(count).rstrip("0") == "1":
            error = record.exc_info[1] if record.exc_info else None
            write(
                "trouble",
                record.levelname.lower(),
                place=place,
                count=count,
                **describe_error(error),
            )


def configure() -> None:
    """Route all that Python itself writes to standard error through this log."""

    def uncaught(error: BaseException | None) -> None:
        write("uncaught exception", "error", **describe_error(error))

    logging.basicConfig(level=logging.WARNING, handlers=[LibraryLogHandler()])
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, error, _trace: uncaught(error)
    sys.unraisablehook = lambda found: uncaught(found.exc_value)
    threading.excepthook = lambda found: uncaught(found.exc_value)
