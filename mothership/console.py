"""Prints untrusted text. It must not be able to control the terminal, or to imitate a mark."""

import re
import sys

REPLACEMENT = "\N{REPLACEMENT CHARACTER}"
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
MARK_START, MARK_END = "⟦", "⟧"
# The brackets of a mark, the pair that looks like them, and what could reorder a line.
RESERVED = re.compile(f"[{MARK_START}{MARK_END}\u301a\u301b\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Replace every control character except tabs and line breaks."""
    return CONTROLS.sub(REPLACEMENT, text.replace("\r\n", "\n"))


def unmarked(text: str) -> str:
    """Replace control characters, and those from which a mark could be made."""
    return RESERVED.sub(REPLACEMENT, harmless(text))


def one_line(text: str) -> str:
    return " ".join(unmarked(text).split())


def quoted(text: str) -> str:
    """Set off each line of a text, so that none can pass for a line of the program's."""
    return "\n".join(f"    | {line}" for line in unmarked(text).splitlines())


def note(text: str) -> None:
    """Print a line to standard error."""
    print(unmarked(text), file=sys.stderr, flush=True)
