"""uvicorn's protocols, with the caps that they lack. These apply before any token is read."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CloseCode

from mothership import metrics
from mothership.asgi import problem
from mothership.limits import FrameAllowance
from mothership.serving import connections
from mothership.serving.connections import STATE_KEY, Connection, Connections

MAX_HEAD_BYTES = 64 << 10
"""A token that lists many groups has up to about 30 KiB."""
MAX_HEADERS = 200
MAX_PIPELINED = 16
PIECE_BYTES = 512
"""Parsing one piece of a body takes about as long as copying this many bytes."""
SLICE_BYTES = 8 << 10


class _Stop(Exception):
    """Raised in a parser's callback, which is the only way to end its work early."""


def http_protocol(shared: Connections) -> type[asyncio.Protocol]:
    """uvicorn takes a class, and makes an instance for each connection."""

    class Protocol(HttpProtocol):
        others = shared

    return Protocol


class _TrackedProtocol(asyncio.Protocol):
    """Tells the `Connection` what happens to its transport, before uvicorn's protocol hears."""

    _connection: Connection

    def connection_lost(self, exc: Exception | None) -> None:
        self._connection.lost()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        self._connection.pause_writing()
        super().pause_writing()

    def resume_writing(self) -> None:
        self._connection.resume_writing()
        super().resume_writing()


class HttpProtocol(_TrackedProtocol, HttpToolsProtocol):
    others: Connections

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._connection = Connection(self.others, transport)
        self.app_state = self.app_state | {STATE_KEY: self._connection}
        self._head_bytes = 0
        self._unparsed_bytes = 0
        self._discarded_bytes = 0
        self._head_deadline: asyncio.TimerHandle | None = None

    def connection_lost(self, exc: Exception | None) -> None:
        self._end_head()
        self._unset_keepalive_if_required()  # After a reset, uvicorn leaves this timer running.
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._connection.received(len(data))
        if self.transport.is_closing():
            return
        # The parser keeps an unfinished header to itself, so its callbacks cannot count that.
        self._unparsed_bytes += len(data)
        super().data_received(data)
        if self._unparsed_bytes > MAX_HEAD_BYTES:
            self._refuse_head()
        elif self._discarded_bytes:
            self._slow_down()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0
        self._head_deadline = self.loop.call_later(connections.PATIENCE_SECONDS, self._time_out)

    def on_url(self, url: bytes) -> None:
        self._count_head(len(url))
        super().on_url(url)

    def on_header(self, name: bytes, value: bytes) -> None:
        self._count_head(len(name) + len(value))
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        self._end_head()
        self._unparsed_bytes = 0
        if len(self.pipeline) >= MAX_PIPELINED:
            self._connection.drop()
            raise _Stop
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed_bytes = 0
        self._connection.pieces += 1
        if self.cycle is not None and self.cycle.response_complete:
            self._discarded_bytes += len(body) + PIECE_BYTES
        super().on_body(body)

    def on_response_complete(self) -> None:
        self.cycle.body = self.cycle.body if self.pipeline else bytearray()
        self._connection.is_new = False
        self._connection.answered()
        super().on_response_complete()

    def handle_websocket_upgrade(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            super().handle_websocket_upgrade()
        else:  # The request before it would never hear that the connection has ended.
            self._connection.drop()

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    def _count_head(self, size: int) -> None:
        self._head_bytes += size
        if self._head_bytes > MAX_HEAD_BYTES or len(self.headers) >= MAX_HEADERS:
            self._refuse_head()
            raise _Stop

    def _end_head(self) -> None:
        if self._head_deadline:
            self._head_deadline.cancel()

    def _slow_down(self) -> None:
        """Skip the body of a refused request at a bounded speed.

        Many clients read the refusal only once they have sent it all, so the connection stays.
        """
        wait = self._connection.discarded(self._discarded_bytes)
        self._discarded_bytes = 0
        if wait and not self.transport.is_closing():
            self.flow.pause_reading()
            self.loop.call_later(wait, self._read_again)

    def _read_again(self) -> None:
        if not self.transport.is_closing():
            self.flow.resume_reading()

    def _refuse_head(self) -> None:
        limit = f"{MAX_HEADERS} headers, and {MAX_HEAD_BYTES >> 10} KiB with its address"
        self._refuse(431, "head_too_large", f"A request may have {limit}.")

    def _time_out(self) -> None:
        seconds = f"{connections.PATIENCE_SECONDS:g}"
        self._refuse(408, "too_slow", f"The request's headers took over {seconds} s to arrive.")

    def _refuse(self, status: int, code: str, detail: str) -> None:
        if self.transport.is_closing():
            return
        metrics.REFUSALS.labels(code).inc()
        if self.cycle is None or self.cycle.response_complete:  # Never into another response.
            refusal = problem(status, code, detail)
            body = refusal.model_dump_json()
            head = (
                f"HTTP/1.1 {status} {refusal.title}\r\nconnection: close\r\n"
                f"content-type: application/problem+json\r\ncontent-length: {len(body)}\r\n"
            )
            self.transport.write(f"{head}\r\n{body}".encode())
        self.transport.close()


class SocketProtocol(_TrackedProtocol, WebSocketsSansIOProtocol):
    """uvicorn would parse, queue and answer any number of tiny frames."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._connection = self.app_state[STATE_KEY]
        self._frames = FrameAllowance()

    def data_received(self, data: bytes) -> None:
        self._connection.received(len(data))
        for start in range(0, len(data), SLICE_BYTES):
            if self.transport.is_closing():
                return
            super().data_received(data[start : start + SLICE_BYTES])

    def handle_events(self) -> None:
        if self._frames.allows(len(self.conn.events)):
            super().handle_events()
            return
        metrics.REFUSALS.labels("frames").inc()
        self.conn.fail(CloseCode.POLICY_VIOLATION, "Too many frames at once.")
        self.transport.write(b"".join(self.conn.data_to_send()))
        self.close_sent = True
        self.transport.close()

    async def receive(self) -> Any:
        message = await super().receive()
        self._frames.note_use(len(str(message.get("text") or "")))
        return message
