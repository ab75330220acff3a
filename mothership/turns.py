"""Shares something scarce between users, so that one who asks for much cannot starve the rest."""

import asyncio
import contextlib
import itertools
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from dataclasses import dataclass

from cachetools import TTLCache

from mothership.limits import reached

LONG_SECONDS = 1.0
LONG_QUEUE = 4
LONGEST_REST_SECONDS = 20.0
MOST_REST_PER_SECOND = 6
"""So the rest after a long load does not also follow the user's next short query."""
RECENT_SECONDS = 10.0


class _Cores:
    """Decides how long a user rests after work that kept one of this process's cores busy."""

    def __init__(self) -> None:
        self._active: TTLCache[str, None] = TTLCache(math.inf, RECENT_SECONDS)
        self._rests_until: TTLCache[str, float] = TTLCache(math.inf, LONGEST_REST_SECONDS)

    def note_active(self, user: str) -> None:
        self._active[user] = None

    def rest_after(self, user: str, seconds: float, has_long_queue: bool) -> float:
        """Return the pause after a turn of that length. A user who is alone has none.

        Rests add up across all kinds of turns. Otherwise a user who does several kinds of work at
        once would get half a core for each, and leave none for the others.
        """
        now = time.monotonic()
        until = max(now, self._rests_until.get(user, now))
        is_heavy = seconds > LONG_SECONDS or has_long_queue
        if not is_heavy or all(other == user for other in self._active):
            return 0
        # One long query is ordinary use. Asking for more during a rest, or many at once, is not.
        factor = 3 if until > now or has_long_queue else 1
        owed = min(until - now + factor * seconds, LONGEST_REST_SECONDS)
        self._rests_until[user] = now + owed
        return min(owed, MOST_REST_PER_SECOND * seconds)


_cores = _Cores()  # One for the process, since all kinds of turns compete for the same cores.


@dataclass(frozen=True)
class _Request:
    amount: int
    granted: asyncio.Future[float]
    """Its result is the time at which the turn began."""


class Turns:
    """Lends out `total` units, such as threads or bytes, and at most `per_user` to one user.

    With `per_user` below `total`, one user can never hold everything. When several wait, the
    user who holds least goes first, and among equals the one who was served longest ago.
    """

    def __init__(
        self, limit: str, total: int, per_user: int, *, waiting: int = 64, rests: bool = False
    ) -> None:
        """`limit` names it in the metrics. `waiting` bounds the queue of each user.

        `rests` is for work that keeps a core busy. While others are using the process, a user who
        has had a long turn, or has many waiting, pauses before the next.
        """
        self._rests = rests
        self._limit = limit
        self._free = total
        self._per_user = min(per_user, total)
        self._most_waiting = waiting
        self._held: Counter[str] = Counter()
        self._queues: dict[str, deque[_Request]] = {}
        self._served_at: dict[str, int] = {}
        self._clock = itertools.count(1)

    @contextlib.asynccontextmanager
    async def take(self, user: str, amount: int = 1) -> AsyncIterator[None]:
        """Wait for that many units, and hold them for the length of the block."""
        _cores.note_active(user)
        amount = min(amount, self._per_user)
        queue = self._queues.setdefault(user, deque())
        if len(queue) >= self._most_waiting:
            message = "Too many of your requests are waiting. Try again when they have ended."
            raise reached(self._limit, message, retry_after=1)
        request = _Request(amount, asyncio.get_running_loop().create_future())
        queue.append(request)
        self._grant()
        try:
            # Shielded, so that `done` below means granted and never cancelled.
            await asyncio.shield(request.granted)
            yield
        finally:
            if request.granted.done():
                self._end_turn(user, amount, time.monotonic() - request.granted.result())
            else:
                queue.remove(request)
                self._release(user, 0)

    def has_long_queue(self, user: str) -> bool:
        return len(self._queues.get(user, ())) >= LONG_QUEUE

    def _end_turn(self, user: str, amount: int, seconds: float) -> None:
        """Free the units for others at once. They count against this user during the rest."""
        self._free += amount
        rest = _cores.rest_after(user, seconds, self.has_long_queue(user)) if self._rests else 0
        if rest:
            self._grant()
            asyncio.get_running_loop().call_later(rest, self._release, user, amount)
        else:
            self._release(user, amount)

    def _release(self, user: str, amount: int) -> None:
        """Count that much no longer against the user."""
        self._held[user] -= amount
        self._forget_if_idle(user)
        self._grant()

    def _grant(self) -> None:
        while True:
            within_share = [
                user
                for user, queue in self._queues.items()
                if queue and self._held[user] + queue[0].amount <= self._per_user
            ]
            if not within_share:
                return
            user = min(within_share, key=self._place_in_line)
            request = self._queues[user][0]
            if request.amount > self._free:
                return  # Smaller requests must not pass it for ever.
            self._queues[user].popleft()
            self._held[user] += request.amount
            self._free -= request.amount
            self._served_at[user] = next(self._clock)
            request.granted.set_result(time.monotonic())

    def _place_in_line(self, user: str) -> tuple[int, int]:
        return self._held[user], self._served_at.get(user, 0)

    def _forget_if_idle(self, user: str) -> None:
        if not self._held[user] and not self._queues.get(user):
            self._held.pop(user, None)
            self._queues.pop(user, None)
            self._served_at.pop(user, None)
