"""Repeats a call for as long as the platform is unavailable."""

import asyncio

from mothership.errors import Refused, Unavailable

ATTEMPT_SECONDS = 30


async def persistently(attempt, *passing_codes):
    while True:
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                return await attempt()
        except Refused as refused:
            if refused.status != 503 and refused.code not in passing_codes:
                raise
        except (Unavailable, TimeoutError):
            pass
        await asyncio.sleep(0.25)
