"""What every limit shares: a refusal that is counted, a tally of use, rates, and a pace."""

import asyncio
import contextlib
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator

from cachetools import TLRUCache, TTLCache

from mothership import metrics
from mothership.errors import TooManyRequests


def reached(
    limit: str, message: str, *, code: str | None = None, retry_after: float | None = None
) -> TooManyRequests:
    """Count a refusal in the metrics, and return its error. `limit` names the setting."""
    metrics.REFUSALS.labels(limit).inc()
    return TooManyRequests(message, code=code, retry_after=retry_after)


class Tally(Counter[str]):
    """Counts what each key has in use, and forgets idle keys so that they cannot pile up."""

    @contextlib.contextmanager
    def holding(self, key: str, amount: int = 1) -> Iterator[None]:
        """Count that much against the key for the length of the block."""
        self[key] += amount
        try:
            yield
        finally:
            self.release(key, amount)

    def release(self, key: str, amount: int = 1) -> None:
        self[key] -= amount
        if not self[key]:
            del self[key]


class Rate:
    """A leaky bucket for each key: a minute's worth at once, and then an even pace."""

    def __init__(
        self, limit: str, per_minute: int, message: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._limit, self._message, self._clock = limit, message, clock
        self._pace = 60 / per_minute
        self._empty_at: TTLCache[str, float] = TTLCache(math.inf, ttl=60, timer=clock)

    def count(self, key: str) -> None:
        """Count an attempt, or raise if the key is over its rate. A refused one is not counted."""
        now = self._clock()
        empty_at = max(now, self._empty_at.get(key, now)) + self._pace
        if (wait := round(empty_at - now - 60, 6)) > 0:
            raise reached(self._limit, self._message, code="rate_limited", retry_after=wait)
        self._empty_at[key] = empty_at


class Pace:
    """Spreads each key's work over time: `BURST_SECONDS` worth at once, and then an even pace.

    What work costs is an estimate, and a machine may be slow. So while the event loop runs late,
    those who have used up their burst are slowed further. Nobody else is.
    """

    BURST_SECONDS = 2
    LATE_SECONDS = 0.01
    MOST_SLOWDOWN = 10

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second, self._clock = per_second, clock
        self._slowdown = 1.0
        self._paid_at: TLRUCache[str, float] = TLRUCache(
            math.inf, ttu=lambda _key, paid_at, _now: paid_at, timer=clock
        )

    def charge(self, key: str, cost: float, longest_wait: float = math.inf) -> float:
        """Return how long to wait before doing this work. Only earlier work is waited for."""
        now = self._clock()
        start = self._paid_at.get(key, now)
        wait = start - now - self.BURST_SECONDS
        if wait > longest_wait:
            return longest_wait  # No debt is added, or it would outlast the flood.
        slowdown = self._slowdown if wait > 0 else 1
        self._paid_at[key] = start + slowdown * cost / self._per_second
        return max(wait, 0)

    async def spend(self, key: str, cost: float) -> bool:
        """Wait until this work may be done. Returns whether that took any time."""
        wait = self.charge(key, cost)
        if wait:
            due = self._clock() + wait
            await asyncio.sleep(wait)
            self.note_lateness(self._clock() - due)
        return wait > 0

    def note_lateness(self, seconds: float) -> None:
        change = 1.3 if seconds > self.LATE_SECONDS else 0.95
        self._slowdown = min(max(self._slowdown * change, 1), self.MOST_SLOWDOWN)


class FrameAllowance:
    """Bounds the frames of a WebSocket that its reader never gets to pace.

    Those are pings, fragments, and messages that wait in a queue.
    """

    MOST = 1000
    PER_SECOND = 5
    FRAGMENT_BYTES = 1024

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._left: float = self.MOST
        self._counted_at = clock()

    def allows(self, frames: int) -> bool:
        now = self._clock()
        earned = (now - self._counted_at) * self.PER_SECOND
        self._left = min(self.MOST, self._left + earned) - frames
        self._counted_at = now
        return self._left >= 0

    def note_use(self, size: int) -> None:
        """Give back the frames that a message of this size may have needed, now that it is read."""
        self._left += 1 + size // self.FRAGMENT_BYTES
