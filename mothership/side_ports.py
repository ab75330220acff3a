"""Small servers for the ports beside the API: metrics, the operator's health, and the canary.

Any pod in the cluster may reach them without a token. So each serves one exchange per connection,
and bounds the number of connections, their age, and what they send.
"""

import asyncio
import contextlib
import socket
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus

import h11

from mothership.errors import explaining

MAX_CONNECTIONS = 128
MAX_HEAD_BYTES = 16 * 1024
CONNECTION_SECONDS = 10.0

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


@dataclass(frozen=True)
class Page:
    status: HTTPStatus
    body: bytes
    content_type: str = "text/plain; charset=utf-8"


def listen(port: int, host: str | None = None) -> socket.socket:
    """Open a listening socket. Without a host, on every address of both families."""
    dual = host is None and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if dual else socket.AF_INET
    with explaining(f"Cannot listen on port {port}"):
        listener = socket.create_server((host or "", port), family=family, dualstack_ipv6=dual)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextlib.asynccontextmanager
async def serving(listener: socket.socket, handle: Handler) -> AsyncIterator[None]:
    """Pass each connection to `handle`, for the length of the block.

    At the limit the oldest connection is dropped, so that idle ones cannot shut out a probe.
    """
    writers: dict[asyncio.StreamWriter, asyncio.Task[None]] = {}

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):  # A time-out is one too.
            async with asyncio.timeout(CONNECTION_SECONDS):
                await handle(reader, writer)
                # Closing with unread input would reset the connection, and could lose the reply.
                if not writer.is_closing():
                    writer.write_eof()
                await _read_to_the_end(reader)
                writer.close()
                await writer.wait_closed()
        drop(writer)

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(writers) >= MAX_CONNECTIONS:
            drop(next(iter(writers)))
        writers[writer] = asyncio.create_task(attend(reader, writer))

    def drop(writer: asyncio.StreamWriter) -> None:
        if writer in writers:
            writers.pop(writer).cancel()
            writer.transport.abort()

    # asyncio accepts `backlog` connections at a time, and too many would push each other out. The
    # kernel's queue must be long all the same: a canary that drops packets looks like a policy.
    server = await asyncio.start_server(accept, sock=listener, limit=MAX_HEAD_BYTES, backlog=16)
    listener.listen(socket.SOMAXCONN)
    try:
        yield
    finally:
        server.close()
        for writer in list(writers):
            drop(writer)


@contextlib.contextmanager
def serving_from_thread(listener: socket.socket, handle: Handler) -> Iterator[None]:
    """Serve with an event loop of its own, which goes on when the process's main one is stuck."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    async def serve() -> None:
        async with serving(listener, handle):
            await stop.wait()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve())

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


def http(answer: Callable[[h11.Request], Awaitable[Page]]) -> Handler:
    """Make a handler that reads the head of one HTTP request, and sends the page for it."""

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = h11.Connection(h11.SERVER)
        try:
            connection.receive_data(await reader.readuntil(b"\r\n\r\n"))
            request = connection.next_event()
        except asyncio.LimitOverrunError:
            _send(writer, Page(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, b"Too long a head.\n"))
            return
        except (asyncio.IncompleteReadError, h11.ProtocolError):
            request = None
        if not isinstance(request, h11.Request):
            _send(writer, Page(HTTPStatus.BAD_REQUEST, b"This port speaks HTTP.\n"))
            return
        _send(writer, await answer(request), with_body=request.method != b"HEAD")

    return handle


def _send(writer: asyncio.StreamWriter, page: Page, *, with_body: bool = True) -> None:
    head = (
        f"HTTP/1.1 {page.status.value} {page.status.phrase}\r\n"
        f"Content-Type: {page.content_type}\r\n"
        f"Content-Length: {len(page.body)}\r\n"
        "Connection: close\r\n\r\n"
    )
    if not writer.is_closing():
        writer.write(head.encode() + (page.body if with_body else b""))


async def _read_to_the_end(reader: asyncio.StreamReader) -> None:
    """Discard what the client still sends until it closes, but no more than a head's worth."""
    with contextlib.suppress(asyncio.IncompleteReadError):
        await reader.readexactly(MAX_HEAD_BYTES)
