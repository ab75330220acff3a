"""Bounds what a server's connections hold while no signed-in user answers for them."""

import asyncio
import contextlib
from collections.abc import Iterator

from starlette.types import Scope

from mothership import metrics
from mothership.limits import Pace, Tally
from mothership.serving.peers import peer_of

STATE_KEY = "connection"
UNCLAIMED_CONNECTIONS = 4096
UNCLAIMED_BYTES = 32 << 20
STALLED_RESPONSE_BYTES = 256 << 10
"""What a download holds while its client reads nothing."""
PATIENCE_SECONDS = 30.0
"""For a request's head to arrive, and for a client to send or take anything more."""
DISCARDED_BYTES_PER_SECOND = 64 << 20


class Room:
    """Holds connections up to a total weight, and then drops the oldest.

    A real client identifies itself at once. So those that never do cannot lock it out, as they
    could if the newest were refused.
    """

    def __init__(self, limit: str, size: int) -> None:
        self._limit = limit
        self._free = size
        self._weights: dict[Connection, int] = {}

    def add(self, connection: "Connection", weight: int) -> None:
        self._weights[connection] = self._weights.get(connection, 0) + weight
        self._free -= weight
        while self._free < 0:
            oldest = next(iter(self._weights))
            self.remove(oldest)
            metrics.REFUSALS.labels(self._limit).inc()
            oldest.drop()

    def remove(self, connection: "Connection") -> None:
        self._free += self._weights.pop(connection, 0)


class Connections:
    """What the connections of one server share."""

    def __init__(self, per_peer: int | None = None) -> None:
        """Set `per_peer` only where clients do not share a proxy's address."""
        self.per_peer = per_peer
        self.held = Tally()
        self.unclaimed = Room("unclaimed_connections", UNCLAIMED_CONNECTIONS)
        self.unclaimed_bytes = Room("unclaimed_bytes", UNCLAIMED_BYTES)
        self.discarding = Pace(DISCARDED_BYTES_PER_SECOND)


class Connection:
    """One client's connection, through all its requests and any WebSocket that it becomes."""

    def __init__(self, others: Connections, transport: asyncio.Transport) -> None:
        self._others = others
        self._transport = transport
        self._loop = asyncio.get_running_loop()
        self._lost: asyncio.Future[None] = self._loop.create_future()
        self._claims = 0
        self._room_for_bytes: Room | None = others.unclaimed_bytes
        self._unsent = 0
        self._watchdog = self._loop.call_later(PATIENCE_SECONDS, self._check_progress)
        self._flushed = asyncio.Event()
        self._flushed.set()
        self.is_new = True
        """No request on it has been answered yet."""
        self.pieces = 0
        """How many pieces of a body were parsed since this was last reset."""
        self.peer = peer_of(transport)
        others.held[self.peer] += 1
        if others.per_peer and others.held[self.peer] > others.per_peer:
            metrics.REFUSALS.labels("gateway_connections").inc()
            self.drop()
        else:
            others.unclaimed.add(self, 1)

    # For the app

    @staticmethod
    def of(scope: Scope) -> "Connection":
        connection: Connection = scope["state"][STATE_KEY]
        return connection

    @contextlib.contextmanager
    def claimed(self, room_for_bytes: Room | None = None) -> Iterator[None]:
        """Within the block it counts against its user's share, and is not dropped for others.

        What it receives takes up the given room, until it is answered.
        """
        self._leave_rooms()
        self._claims += 1
        self._room_for_bytes = room_for_bytes
        try:
            yield
        finally:
            self._leave_rooms()
            self._claims -= 1
            if not self._claims:
                self._room_for_bytes = self._others.unclaimed_bytes
                self.answered()

    def answered(self) -> None:
        """Note that a request or a frame is dealt with, and what it held is free."""
        self._leave_rooms()
        if not self._claims and not self.is_lost:
            self._others.unclaimed.add(self, 1)

    async def wait(self, seconds: float) -> None:
        """Sleep, unless the client leaves first."""
        if seconds > 0:
            await asyncio.wait([self._lost], timeout=seconds)

    async def flushed(self) -> None:
        """Wait until the client has taken nearly all that was written."""
        await self._flushed.wait()

    @property
    def is_lost(self) -> bool:
        return self._lost.done()

    def drop(self) -> None:
        self._transport.abort()

    # For the protocols

    def received(self, size: int) -> None:
        if self._room_for_bytes:
            self._room_for_bytes.add(self, size)

    def discarded(self, size: int) -> float:
        """Note bytes that nobody will read. Returns how long to wait before taking more."""
        self._others.unclaimed_bytes.remove(self)
        return self._others.discarding.charge("", size, longest_wait=1)

    def pause_writing(self) -> None:
        if not self._claims:
            self._others.unclaimed_bytes.add(self, STALLED_RESPONSE_BYTES)
        self._flushed.clear()

    def resume_writing(self) -> None:
        if not self._claims:
            self._others.unclaimed_bytes.remove(self)
        self._unsent = 0
        self._flushed.set()

    def lost(self) -> None:
        self._watchdog.cancel()
        self._lost.set_result(None)
        self._flushed.set()
        self._leave_rooms()
        self._others.held.release(self.peer)

    def _leave_rooms(self) -> None:
        self._others.unclaimed.remove(self)
        if self._room_for_bytes:
            self._room_for_bytes.remove(self)

    def _check_progress(self) -> None:
        """Drop a client that has stopped reading. Closing would wait for it for ever."""
        unsent = self._transport.get_write_buffer_size()
        if 0 < self._unsent <= unsent:
            metrics.REFUSALS.labels("stalled_reader").inc()
            self.drop()
        else:
            self._unsent = unsent
            self._watchdog = self._loop.call_later(PATIENCE_SECONDS, self._check_progress)
