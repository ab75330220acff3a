"""The bodies of the `transcript` route, which gives a conversation as whole runs."""

from mothership.api import Entry, Received


class JoinedRun(Received):
    id: str
    seq: int
    """The `seq` of its `RUN_STARTED`."""
    last_seq: int
    """The `seq` of its last event so far."""
    ended: bool
    events: list[Entry]
    """Oldest first. The pieces of a message's text, or of a tool call's arguments, are joined into
    one event, which has the `seq` of the first. A run of over 1 MiB may have several for a text."""


class TranscriptPage(Received):
    items: list[JoinedRun]
    """Newest first."""
    next: str | None
    """Pass it as `before` to get the earlier runs. Null if there are none."""
    last_seq: int
    """The last event that this page covers. Pass the first page's as a socket's `after`."""
    state_seq: int | None
    """The last event that sets or changes the state, in this page or before it. Null if there is
    none, or if the page does not have the newest run."""
