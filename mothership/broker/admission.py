"""Limits the messages, sandboxes and sockets of each user, and of all users together."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from weakref import WeakValueDictionary

from mothership.broker.sleeping import Sleeper
from mothership.limits import Rate, Tally, reached
from mothership.serving.connections import Connection, Room
from mothership.settings import Settings
from mothership.store import Store
from mothership.store.records import Conversation
from mothership.turns import Turns

UNREAD_BYTES_PER_USER = 32 << 20
PAGES_PER_USER = 4
AT_CAPACITY = "All of this installation's sandboxes are in use. Try again in a few minutes."


class Admission:
    """Limits the rate of messages, and the number of sandboxes."""

    def __init__(self, store: Store, settings: Settings, sleeper: Sleeper) -> None:
        self._store, self._settings, self._sleeper = store, settings, sleeper
        self._making_room: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._opening: list[Conversation] = []
        most = settings.messages_per_minute
        message = (
            f"You may send {most} messages or start as many sandboxes a minute. Wait a moment."
        )
        self.messages = Rate("messages_per_minute", most, message)

    @contextlib.asynccontextmanager
    async def room_for_sandbox(self, conversation: Conversation) -> AsyncIterator[None]:
        """Raise unless the limits allow this conversation a sandbox, which the block then stores.

        At the user's limit, their longest idle sandbox is put to sleep to make room.
        """
        self._opening.append(conversation)
        try:
            total, theirs = await self._count(conversation)
            if theirs >= self._settings.sandboxes_per_user:
                total = await self._make_room(conversation)
            if total >= self._settings.sandboxes_in_total:
                raise reached("sandboxes_in_total", AT_CAPACITY, code="at_capacity")
            yield
        finally:
            self._opening.remove(conversation)

    async def _count(self, conversation: Conversation) -> tuple[int, int]:
        """Count the sandboxes of other conversations: those of all users, and this user's.

        The database counts a sandbox only once it is stored. So the requests that came earlier and
        are still under way are counted here, or many concurrent requests could all pass the check.
        """
        user_id, earlier = conversation.user_id, self._opening[: self._opening.index(conversation)]
        ahead = {each.id: each.user_id for each in earlier if each.id != conversation.id}
        total, theirs = await self._store.count_sandboxes(user_id, [conversation.id, *ahead])
        return total + len(ahead), theirs + list(ahead.values()).count(user_id)

    async def _make_room(self, conversation: Conversation) -> int:
        """Put sandboxes to sleep until the user is below their limit. Return all users' count."""
        user_id, most = conversation.user_id, self._settings.sandboxes_per_user
        # One request at a time, or all would pick the same sandbox and count its place as theirs.
        async with self._making_room.setdefault(user_id, asyncio.Lock()):
            total, theirs = await self._count(conversation)
            while theirs >= most:
                has_slept = await self._sleeper.make_room(user_id, [c.id for c in self._opening])
                total, theirs = await self._count(conversation)  # One may have ended otherwise.
                if theirs >= most and not has_slept:
                    message = (
                        f"You may have {most} sandboxes at once, and none of yours can sleep now."
                        " Wait for a run to end, or close another conversation's sandbox."
                    )
                    raise reached("sandboxes_per_user", message, code="too_many_sandboxes")
        return total


class AnonymousSockets:
    """Limits the sockets that have not sent their `auth` frame yet.

    At the limit the oldest is closed. A real client sends `auth` at once, so silent sockets cannot
    lock it out, as they could if the newest were refused.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._waiting: dict[asyncio.Timeout, None] = {}

    @contextlib.asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        if len(self._waiting) >= self._most:
            oldest = next(iter(self._waiting))
            del self._waiting[oldest]
            oldest.reschedule(0)  # Its block raises `TimeoutError`.
        try:
            async with asyncio.timeout(None) as place:
                self._waiting[place] = None
                try:
                    yield
                finally:
                    self._waiting.pop(place, None)
        except TimeoutError:
            message = "Too many sockets have yet to send `auth`. Connect again."
            raise reached("unauthenticated_sockets", message) from None


class UserSockets:
    """Limits each user's signed-in sockets, and the memory that those use in both directions."""

    def __init__(self, per_user: int) -> None:
        self._per_user = per_user
        self._open = Tally()
        self._unread: dict[str, Room] = {}
        self.pages = Turns("socket_pages", 32 * PAGES_PER_USER, PAGES_PER_USER, waiting=per_user)
        """Limits the pages of events that are read and not yet sent."""

    @contextlib.contextmanager
    def admit(self, user_id: str, connection: Connection) -> Iterator[None]:
        if self._open[user_id] >= self._per_user:
            message = f"You may have {self._per_user} sockets open at once. Close another."
            raise reached("sockets_per_user", message)
        room = self._unread.setdefault(user_id, Room("unread_bytes", UNREAD_BYTES_PER_USER))
        try:
            with self._open.holding(user_id), connection.claimed(room):
                yield
        finally:
            if user_id not in self._open:
                del self._unread[user_id]
