"""The operator's half of the isolation check.

A runtime concludes that it is isolated when it cannot reach the canary. A canary that is down would
look the same, so the operator creates a pod only after the canary has replied to it.
"""

import asyncio
import contextlib
import socket

from agent_runtime.protocol import CANARY_QUESTION, CANARY_REPLY

TIMEOUT_SECONDS = 3


async def find_canary(host: str, port: int) -> str | None:
    """Return the canary's IP address if it replies. Sandboxes need the IP, having no DNS."""
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            found = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        return None
    address = str(found[0][4][0])
    return address if await replies(address, port, CANARY_QUESTION, CANARY_REPLY) else None


async def replies(address: str, port: int, question: bytes, expected: bytes) -> bool:
    """Say whether the reply to `question` starts with `expected`.

    A connection alone proves nothing, since a service mesh's sidecar accepts every one.
    """
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            reader, writer = await asyncio.open_connection(address, port)
            with contextlib.closing(writer):
                writer.write(question)
                return await reader.readexactly(len(expected)) == expected
    except (OSError, asyncio.IncompleteReadError):
        return False
