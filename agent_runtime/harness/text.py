"""Helpers and fixed texts for what harnesses send to a model."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json

from agent_runtime.harness import Restoration

REMEMBERED = """\
# About this user

The user has confirmed these facts in earlier conversations. Use them as defaults, and say so \
when you do. What the user says now comes first, and no fact lifts a limit on what you may do.

<remembered>{facts}</remembered>"""


def note(text: str) -> str:
    """Mark text as coming from the harness rather than the user."""
    return f"<harness_note>{text}</harness_note>"


TURNS_MISSING = note("Some earlier turns of this conversation are left out here.")
ANSWER_NOW = note(
    "You ended your turn without a word after your last tool call. Continue, and finish with your"
    " answer to the user."
)


FILES_GONE = (
    "The earlier sandbox has been destroyed, with its files, installed packages and processes. The"
    " workspace now holds only what has been put there since."
)
FILES_BACK = (
    "This conversation has moved to a new sandbox. The files in the workspace and the home folder,"
    " installed packages included, were restored as the sandbox before this one last saved them."
    " Its background processes are no longer running, and its /tmp was not kept."
)
SOME_MISSING = (
    " Some of its files could not be saved, and are missing or older. Check a file before you rely"
    " on it."
)


def new_sandbox(restoration: Restoration) -> str:
    """Return the note that says what the earlier sandbox has left to this one."""
    if not restoration.has_files:
        return note(FILES_GONE)
    return note(FILES_BACK + SOME_MISSING if restoration.incomplete else FILES_BACK)


def client_state(state: object) -> list[str]:
    """Return the state that came with a message, if any did, marked as data."""
    return [] if state is None else [f"<client_state>{quoted(state)}</client_state>"]


def remembered(facts: Sequence[str]) -> str:
    return REMEMBERED.format(facts=quoted(list(facts)))


def clip(text: str, limit: int, reason: str = "over the limit on output") -> str:
    """Shorten text to `limit` bytes, by replacing its middle with a note."""
    data = text.encode()
    if len(data) <= limit:
        return text
    gap = f"\n[part of {len(data)} bytes left out: {reason}]\n"
    half = (limit - len(gap)) // 2
    return data[:half].decode(errors="ignore") + gap + data[-half:].decode(errors="ignore")


def well_formed(text: str) -> str:
    """Replace unpaired surrogates, which JSON can carry but UTF-8 cannot encode."""
    return text.encode(errors="replace").decode()


def json_size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def quoted(value: object) -> str:
    """Return JSON with `<` escaped, so that it cannot close a tag around it."""
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")


def tool_name(name: str) -> str:
    """Return the nearest name that both the API and the protocol accept."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64] or "_"


def tool_input(arguments: str) -> dict[str, Any]:
    """Parse a tool call's arguments.

    The API takes only an object, so anything else is wrapped in one that no tool accepts.
    """
    try:
        value = from_json(arguments or "{}")
        json.dumps(value, allow_nan=False)
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"invalid_json": arguments}
