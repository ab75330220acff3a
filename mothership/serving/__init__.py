"""Runs an ASGI app on uvicorn, so that no client can exhaust the process.

A request passes these in order:

1. `protocols` caps what the parser takes, and `connections` what unidentified clients hold.
2. `entrance` finds out whose request it is, and lets it wait for that user's share.
3. `bodies` reads the body and sends the response, within the user's share of memory.
"""

import asyncio
import contextlib
import resource
import socket
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from mothership.serving.connections import Connections
from mothership.serving.protocols import SocketProtocol, http_protocol
from mothership.side_ports import listen

DRAIN_SECONDS = 5
OPEN_FILES = 65_536
KEEP_ALIVE_SECONDS = 620
"""A load balancer must give up an idle connection first. Google's reuses one for 600 s."""


def configure(
    app: ASGIApp,
    connections: Connections | None = None,
    *,
    drain_seconds: int = DRAIN_SECONDS,
    **options: Any,
) -> uvicorn.Config:
    """The configuration that all servers share. WebSockets are off unless `ws` is given."""
    allow_open_files()
    return uvicorn.Config(
        app,
        http=http_protocol(connections or Connections()),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=drain_seconds,
        **{"ws": "none", **options},
    )


@contextlib.asynccontextmanager
async def serve(config: uvicorn.Config, listener: socket.socket) -> AsyncIterator[uvicorn.Server]:
    """Serve for the length of the block, and then drain."""
    config.lifespan = "off"
    server = _Server(config)
    listener.listen(config.backlog)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield server
    finally:
        server.should_exit = True
        await task
        if cancelled := server.server_state.tasks:  # They still need the store, to clean up.
            await asyncio.wait(cancelled, timeout=DRAIN_SECONDS)


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Any:
        """Leave signals to the process, which has two servers to stop."""
        yield


def allow_open_files() -> None:
    """Raise the usual soft limit of 1,024, which idle connections could use up."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard), hard))


__all__ = ["Connections", "SocketProtocol", "allow_open_files", "configure", "listen", "serve"]
