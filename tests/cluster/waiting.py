"""Waits for something to happen in the cluster."""

import asyncio
import inspect
import time

PATIENCE_SECONDS = 120


async def eventually(look, seconds=PATIENCE_SECONDS):
    """Calls `look` until it returns a true value, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        seen = look()
        if inspect.isawaitable(seen):
            seen = await seen
        if seen:
            return seen
        assert time.monotonic() < deadline, f"it did not happen within {seconds} s"
        # A costly look is repeated less often, to leave the CPU to what it waits for.
        cost = time.monotonic() - began
        await asyncio.sleep(min(0.2 + 4 * cost, 1))
