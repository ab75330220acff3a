"""Picks the warm sandbox that a broker tries to claim next."""

import math
import secrets
from collections.abc import Iterable

from cachetools import TTLCache

HOLD_SECONDS = 10.0


class Offers:
    """Hands out each name at most once in `HOLD_SECONDS`.

    The watch still shows a sandbox as warm for a moment after it is claimed. Without the hold,
    concurrent messages on one replica would all try to claim it.
    """

    def __init__(self) -> None:
        self._held: TTLCache[str, None] = TTLCache(math.inf, HOLD_SECONDS)

    def pick(self, names: Iterable[str]) -> str | None:
        free = [name for name in names if name not in self._held]
        if not free:
            return None
        # At random, because replicas that picked in order would all race for the same sandbox.
        name = secrets.choice(free)
        self._held[name] = None
        return name
