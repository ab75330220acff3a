"""Prints untrusted text to a terminal. A sandbox's output must not be able to control it."""

import re
import sys

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Replace every control character except tabs and line breaks."""
    return CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def note(text: str) -> None:
    """Print a line to standard error."""
    print(harmless(text), file=sys.stderr, flush=True)
