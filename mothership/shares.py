"""Each user's share of one process: its time, its memory, and the requests that it serves at once.

Time is counted in requests: other work costs as many as would take about as long. A user who is
over their share is made to wait. Refusing them would cost nearly as much as serving them, and they
could ask again at once.
"""

from contextlib import AbstractContextManager

from mothership.limits import Pace, Tally, reached
from mothership.turns import Turns

REQUESTS_PER_SECOND = 100
REQUESTS_AT_ONCE = 32
REQUESTS_WAITING = 512
SMALL_BYTES = 256 << 10
"""Bodies up to this size never wait for memory. The limits on requests at once bound them."""
BODY_BYTES = 160 << 20
BODY_BYTES_PER_USER = 32 << 20
UNSENT_BYTES_PER_USER = 32 << 20


def cost_of_copying(size: int) -> float:
    return size / (512 << 10)


def cost_of_parsing(size: int, nodes: int) -> float:
    return size / (128 << 10) + nodes / 2000


class Shares:
    def __init__(self, requests_per_second: int = REQUESTS_PER_SECOND) -> None:
        self.pace = Pace(requests_per_second)
        self.requests = Turns(
            "requests_at_once", 64 * REQUESTS_AT_ONCE, REQUESTS_AT_ONCE, waiting=REQUESTS_WAITING
        )
        self.bodies = Turns(
            "bytes_in_flight", BODY_BYTES, BODY_BYTES_PER_USER, waiting=REQUESTS_WAITING
        )
        self._anonymous = Pace(requests_per_second)
        self._all_anonymous = Pace(4 * requests_per_second)
        self._suspects = Pace(requests_per_second)
        self._refused = Pace(requests_per_second)
        self._unsent = Tally()

    def delay_for_anonymous(self, address: str, *, is_probe: bool) -> float:
        """How long a request without a valid token waits.

        An address may be a proxy's claim, so all addresses together have a share as well. A health
        probe may come from the same address as a flood, and must not wait long.
        """
        longest_wait = 1 if is_probe else 30
        own_wait = self._anonymous.charge(address, 1, longest_wait)
        if own_wait:
            return own_wait
        return self._all_anonymous.charge("", 1, longest_wait)

    def delay_for_suspect(self, address: str) -> float:
        """How long a sandbox waits before its token is looked up, if it is often refused."""
        return self._suspects.charge(address, 0, longest_wait=2)

    def note_suspect(self, address: str) -> None:
        self._suspects.charge(address, 4, longest_wait=2)

    def delay_for_refusal(self, user: str | None) -> float:
        """How long to hold back a refusal, so that a loop of refused attempts runs slowly.

        All who have no valid token share one count, so their wait is kept shorter.
        """
        if user:
            return self._refused.charge(user, 10, longest_wait=60)
        return self._refused.charge("", 2, longest_wait=5)

    def sending(self, user: str, size: int) -> AbstractContextManager[None]:
        """Count a response until it is sent. It is in memory already, so waiting would not help."""
        if self._unsent[user] >= UNSENT_BYTES_PER_USER:
            message = "Too many of your large responses are still being read. Try again after them."
            raise reached("unsent_bytes", message, retry_after=1)
        return self._unsent.holding(user, size)
