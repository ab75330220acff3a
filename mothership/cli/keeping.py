"""Tells a terminal's user how long a conversation's files are kept, and which are not saved."""

from datetime import UTC, datetime

from mothership import api
from mothership.console import one_line

REMEDIES = """\
Download a file with: mothership files get {id} PATH > FILE
Delete one with:      mothership files delete {id} PATH"""
FREEING_OTHERS = "`mothership conversations` lists the others, and `mothership close` empties one."


def moment(when: datetime) -> str:
    return f"{when.astimezone():%Y-%m-%d %H:%M %Z}"


def describe_kept(conversation: api.Conversation) -> str:
    """Say until when the saved files are kept, and when any others are lost."""
    kept, unsaved = conversation.files_kept_until, conversation.unsaved
    sentences = [f"Saved files are kept until {moment(kept)}."] if kept else []
    if unsaved and unsaved.until:
        sentences.append(f"What is not saved will be lost at {moment(unsaved.until)}.")
    return " ".join(sentences)


def describe_unsaved(conversation: str, unsaved: api.Unsaved, now: datetime) -> str:
    """Name the unsaved files, with the cause, the time left and what the user can do."""
    files = {None: "The latest changes", 1: "1 file"}.get(unsaved.count, f"{unsaved.count} files")
    names = [f"    {one_line(path)}" for path in unsaved.paths]
    if names and (unsaved.count or 0) > len(names):
        names.append(f"    and {(unsaved.count or 0) - len(names)} more")
    heading = f"warning: {files} could not be saved. {one_line(unsaved.message)}"
    if unsaved.until is None:
        lost = "What was not saved was lost when the sandbox ended."
        return "\n".join([heading, *names, lost])
    minutes = max(0, int((unsaved.until - now).total_seconds() // 60))
    lines = [
        heading,
        *names,
        f"What is not saved will be lost in {minutes} min, at {moment(unsaved.until)}.",
        REMEDIES.format(id=conversation),
    ]
    return "\n".join([*lines, FREEING_OTHERS] if unsaved.code == "user_full" else lines)


class UnsavedWarnings:
    """Gives a warning each time that a conversation's unsaved files change."""

    def __init__(self, conversation: str) -> None:
        self._conversation = conversation
        self._last: api.Unsaved | None = None

    def news(self, unsaved: api.Unsaved | None) -> str | None:
        """Return what to tell the user, or None if they know it already."""
        last, self._last = self._last, unsaved
        if _gist(last) == _gist(unsaved):
            return None
        if unsaved:
            return describe_unsaved(self._conversation, unsaved, datetime.now(UTC))
        return "No file is unsaved any more." if last and last.until else None


def _gist(unsaved: api.Unsaved | None) -> object:
    """Leave out the deadline, which moves with each use of the sandbox."""
    return unsaved and (unsaved.code, unsaved.count, unsaved.paths, unsaved.until is None)
