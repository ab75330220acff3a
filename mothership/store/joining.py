"""Joins the streamed pieces of each message's text, and of each tool call's arguments."""

from collections.abc import Iterable

from mothership.store.packs import BEFORE_PIECE, Group
from mothership.store.records import StoredEvent

ENDS = ('{"type":"TEXT_MESSAGE_END",', '{"type":"TOOL_CALL_END",')


class Joiner:
    """Moves each piece to its text's first one, so the events still fold to the same runs.

    It holds events back until the last, or until they are `most_chars` long. A text that is still
    open then goes on in another event.
    """

    def __init__(self, most_chars: int) -> None:
        self._most_chars = most_chars
        self._held: list[Group] = []
        self._chars = 0
        self._open: dict[str, Group] = {}
        """The texts that may go on, by the field that names each, such as `"messageId":"m1"`."""

    def add(self, groups: Iterable[Group], *, is_last: bool) -> list[StoredEvent]:
        """Take in the next events, and return those that are ready."""
        for each in groups:
            self._hold(each)
        if not is_last and self._chars < self._most_chars:
            return []
        ready = [each.joined() for each in self._held]
        self._held, self._chars, self._open = [], 0, {}
        return ready

    def _hold(self, each: Group) -> None:
        if not each.pieces:
            if each.start.startswith(ENDS):  # The id may be used again, for another text.
                self._open.pop(_naming_field(each.start, "}"), None)
            self._held.append(each)
            self._chars += len(each.start)
            return
        name, text = _naming_field(each.start, BEFORE_PIECE), "".join(each.pieces)
        if name not in self._open:
            self._open[name] = Group(each.seq, each.start, [])
            self._held.append(self._open[name])
            self._chars += len(each.start)
        self._open[name].pieces.append(text)
        self._chars += len(text) + 1  # An empty piece takes memory too.


def _naming_field(start: str, ending: str) -> str:
    """Return what lies between an event's type and that ending."""
    return start.partition(",")[2].removesuffix(ending)
