"""Bounds the time, memory and work that saves and restores take, and shares them between users."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from mothership.errors import Unavailable
from mothership.limits import Pace
from mothership.turns import Turns

COPY_SECONDS = 300
"""The deadline for one save or restore, with its wait for a turn."""
# Costs are in requests, as in `mothership.shares`.
FREE_COST = 2.5
"""What a save that finds no change costs. The message or upload that led to it has paid that."""
LARGE_COST = 60
"""That of a list of some thousands of entries. Contents stream, so their size does not count."""
MOST_WAITING = 1024


@dataclass
class CopyTurn:
    """One copy's turn. It starts as a small one, since a save's size is not known in advance."""

    _user_id: str
    _pace: Pace
    _large: Turns
    _held: contextlib.AsyncExitStack
    _spent: float = 0
    _held_in_memory: float = 0
    _is_streaming: bool = False

    async def spend(self, cost: float) -> None:
        """Charge work to the user. Wait if they are over their share, or the list proves large."""
        if not self._is_streaming:
            before, self._held_in_memory = self._held_in_memory, self._held_in_memory + cost
            if before <= LARGE_COST < self._held_in_memory:
                await self._held.enter_async_context(self._large.take(self._user_id))
        self._spent += cost
        if self._spent > FREE_COST:
            await self._pace.spend(self._user_id, cost)

    @contextlib.contextmanager
    def streaming(self) -> Iterator[None]:
        """Mark the work in the block as that of passing contents on, which keeps none of them."""
        self._is_streaming = True
        try:
            yield
        finally:
            self._is_streaming = False


class Copying:
    """Many small copies may run at once, and few large ones, whose lists take much memory.

    A sandbox has one save at a time, so one that stalls never takes all of its user's turns.
    """

    def __init__(self, name: str, pace: Pace) -> None:
        self._pace = pace
        self._any = Turns(name, total=64, per_user=8, waiting=MOST_WAITING)
        self._large = Turns(f"large_{name}", total=6, per_user=2, waiting=MOST_WAITING)

    @contextlib.asynccontextmanager
    async def turn(self, user_id: str) -> AsyncIterator[CopyTurn]:
        """Wait for a turn, and end the block with `Unavailable` at the deadline."""
        try:
            async with asyncio.timeout(COPY_SECONDS), contextlib.AsyncExitStack() as held:
                await held.enter_async_context(self._any.take(user_id))
                yield CopyTurn(user_id, self._pace, self._large, held)
        except TimeoutError:
            raise Unavailable(f"Copying the files took over {COPY_SECONDS} seconds.") from None
