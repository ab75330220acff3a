"""Bounds the time, memory and work that saves and restores take, and shares them between users."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from mothership.errors import Unavailable
from mothership.limits import Pace
from mothership.sandboxes.transfers import Spend
from mothership.turns import Turns

COPY_SECONDS = 300
"""The deadline for one save or restore, with its wait for a turn."""
# Costs are in requests, as in `mothership.shares`.
FREE_COST = 2.5
"""What a save that finds no change costs. The message or upload that led to it has paid that."""
LARGE_COST = 50
"""About 25 MiB of contents, or 8,000 entries."""
MOST_WAITING = 1024


class Copying:
    """Many small copies may run at once, and few large ones, whose lists take much memory."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._any = Turns("copies", total=64, per_user=8, waiting=MOST_WAITING)
        self._large = Turns("large_copies", total=4, per_user=1, waiting=MOST_WAITING)

    @contextlib.asynccontextmanager
    async def turn(self, user_id: str) -> AsyncIterator[Spend]:
        """Wait for a turn, and yield the function that charges the copy's work to the user.

        A copy's size is not known in advance, so that function also waits once it proves large.
        """
        spent = 0.0

        async def spend(cost: float) -> None:
            nonlocal spent
            before, spent = spent, spent + cost
            if before <= LARGE_COST < spent:
                await turns.enter_async_context(self._large.take(user_id))
            if spent > FREE_COST:
                await self._pace.spend(user_id, cost)

        try:
            async with asyncio.timeout(COPY_SECONDS), contextlib.AsyncExitStack() as turns:
                await turns.enter_async_context(self._any.take(user_id))
                yield spend
        except TimeoutError:
            raise Unavailable(f"Copying the files took over {COPY_SECONDS} seconds.") from None
