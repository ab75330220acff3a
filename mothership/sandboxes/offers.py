"""Picks the warm sandbox that a broker tries to claim next."""

import secrets
import time
from collections.abc import Iterable

HOLD_SECONDS = 10.0


class Offers:
    """Hands out each name at most once in `HOLD_SECONDS`.

    The watch still shows a sandbox as warm for a moment after it is claimed. Without the hold,
    concurrent messages on one replica would all try to claim it.
    """

    def __init__(self) -> None:
        self._held: dict[str, float] = {}

    def pick(self, names: Iterable[str]) -> str | None:
        now = time.monotonic()
        self._held = {name: until for name, until in self._held.items() if until > now}
        free = [name for name in names if name not in self._held]
        if not free:
            return None
        # At random, because replicas that picked in order would all race for the same sandbox.
        name = secrets.choice(free)
        self._held[name] = now + HOLD_SECONDS
        return name
