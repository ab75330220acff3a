"""Serves the canary, a port of each broker that an isolated sandbox cannot reach."""

import asyncio
import contextlib

from agent_runtime.protocol import CANARY_REPLY
from mothership import side_ports


def serving(port: int) -> contextlib.AbstractContextManager[None]:
    """Reply to every connection, so that the canary differs from a proxy that only accepts."""
    return side_ports.serving_from_thread(side_ports.listen(port), _reply)


async def _reply(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    if not writer.is_closing():
        writer.write(CANARY_REPLY)
