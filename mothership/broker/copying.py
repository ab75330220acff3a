"""Bounds the time, memory and work that saves and restores take, and shares them between users."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from mothership.errors import Unavailable
from mothership.limits import Pace
from mothership.turns import Turns

COPY_SECONDS = 300
"""The deadline for one save or restore, with its wait for a turn."""
# Costs are in requests, as in `mothership.shares`.
FREE_COST = 2.5
"""What a save that finds no change costs. The message or upload that led to it has paid that."""
LARGE_COST = 50
"""About 25 MiB of contents, or 8,000 entries."""
MOST_WAITING = 1024


@dataclass
class CopyTurn:
    """One copy's turn. It starts as a small one, since a save's size is not known in advance."""

    _user_id: str
    _pace: Pace
    _large: Turns
    _held: contextlib.AsyncExitStack
    _spent: float = 0
    _is_large: bool = False

    async def expect(self, cost: float) -> None:
        """Wait for a place among the large copies, if that much more work makes this one large."""
        if self._spent + cost > LARGE_COST and not self._is_large:
            self._is_large = True
            await self._held.enter_async_context(self._large.take(self._user_id))

    async def spend(self, cost: float) -> None:
        """Charge work to the user, and wait if they are over their share."""
        await self.expect(cost)
        self._spent += cost
        if self._spent > FREE_COST:
            await self._pace.spend(self._user_id, cost)


class Copying:
    """Many small copies may run at once, and few large ones, whose lists take much memory."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._any = Turns("copies", total=64, per_user=8, waiting=MOST_WAITING)
        self._large = Turns("large_copies", total=4, per_user=1, waiting=MOST_WAITING)

    @contextlib.asynccontextmanager
    async def turn(self, user_id: str) -> AsyncIterator[CopyTurn]:
        """Wait for a turn, and end the block with `Unavailable` at the deadline."""
        try:
            async with asyncio.timeout(COPY_SECONDS), contextlib.AsyncExitStack() as held:
                await held.enter_async_context(self._any.take(user_id))
                yield CopyTurn(user_id, self._pace, self._large, held)
        except TimeoutError:
            raise Unavailable(f"Copying the files took over {COPY_SECONDS} seconds.") from None
