"""Keeps a connection to an NMEA server, and queues its lines with the time of their arrival."""

import random
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass
from urllib.parse import urlsplit

import structlog

from skylight_api.errors import BadRequest
from skylight_api.feeding.metrics import Metrics
from skylight_api.reading.nmea import MAX_LINE_CHARACTERS

logger = structlog.get_logger()

CONNECT_SECONDS = 10
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.25, 30
POLL_SECONDS = 0.2
"""How soon a wait notices that the feed is to stop."""
READ_BYTES = 1 << 16
MAX_BACKLOG_BYTES = 8 << 20
"""About 100,000 messages."""
BYTES_OF_A_CHUNK = 200


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        try:
            url = urlsplit(text)
            extra = url.username or url.path.strip("/") or url.query or url.fragment
            if url.scheme == "tcp" and url.hostname and url.port and not extra:
                url.hostname.encode("idna")
                return cls(url.hostname, url.port)
        except ValueError:
            pass
        raise BadRequest("A feed's address is tcp://HOST:PORT, such as tcp://localhost:5011.")

    def __str__(self) -> str:
        return f"tcp://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


@dataclass(frozen=True)
class Chunk:
    """Whole lines that arrived together. A chunk with none marks a break in the stream."""

    lines: bytes
    arrival: float

    @property
    def size(self) -> int:
        return len(self.lines) + BYTES_OF_A_CHUNK


class Backlog:
    """The chunks that wait to be decoded."""

    def __init__(self) -> None:
        self.size = 0
        self._chunks: deque[Chunk] = deque()
        self._changed = threading.Condition()

    def put(self, chunk: Chunk) -> None:
        with self._changed:
            self._chunks.append(chunk)
            self.size += chunk.size
            self._changed.notify_all()

    def take(self, seconds: float) -> Chunk | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._chunks, seconds):
                return None
            chunk = self._chunks.popleft()
            self.size -= chunk.size
            self._changed.notify_all()
            return chunk

    def has_room(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.size < MAX_BACKLOG_BYTES, seconds)


class Pauses:
    """The pauses between attempts. Each is about twice the last, up to a limit."""

    def __init__(self) -> None:
        self._seconds = FIRST_PAUSE_SECONDS

    def next(self) -> float:
        seconds, self._seconds = self._seconds, min(2 * self._seconds, LONGEST_PAUSE_SECONDS)
        return random.uniform(seconds / 2, seconds)


class Receiver:
    def __init__(
        self, address: Address, silence: float, stopping: threading.Event, metrics: Metrics
    ) -> None:
        self.backlog = Backlog()
        self._address, self._silence = address, silence
        self._stopping, self._metrics = stopping, metrics
        self._pauses = Pauses()

    def run(self) -> None:
        """Receive until the feed is stopped, and connect again whenever the connection ends."""
        while not self._stopping.is_set():
            if not self.backlog.has_room(POLL_SECONDS):
                continue
            try:
                cause = self._connect_and_receive()
            except OSError as error:
                cause = error.strerror or str(error)
            if not self._stopping.is_set():
                pause = self._pauses.next()
                logger.warning("the feed has no connection", cause=cause, pause=round(pause, 1))
                self._stopping.wait(pause)

    def _connect_and_receive(self) -> str:
        target = (self._address.host, self._address.port)
        with socket.create_connection(target, CONNECT_SECONDS) as connection:
            logger.info("the feed is connected", address=str(self._address))
            connection.settimeout(POLL_SECONDS)
            self._metrics.connections.inc()
            self._metrics.connected.set(1)
            try:
                return self._receive(connection)
            finally:
                self._metrics.connected.set(0)
                self.backlog.put(Chunk(b"", time.time()))

    def _receive(self, connection: socket.socket) -> str:
        """Queue the connection's lines, and return why it ended.

        A line that it leaves unfinished is dropped, since the next connection starts elsewhere.
        """
        unfinished, heard, arrival = b"", time.monotonic(), time.time()
        is_last = False
        while not is_last:
            is_last = self._stopping.is_set()  # What has arrived by now is still read.
            has_room = self.backlog.has_room(POLL_SECONDS)
            if time.monotonic() - heard > self._silence:
                # Lines that have waited this long in the network would get a wrong time of arrival.
                cause = "No AIS sentence came" if has_room else "The store took nothing"
                return f"{cause} for {self._silence:g} seconds"
            if not has_room:
                continue
            try:
                data = connection.recv(READ_BYTES)
            except TimeoutError:
                continue
            if not data:
                if unfinished[-3:-2] == b"*":  # It has its checksum, and lacks only a line end.
                    self.backlog.put(Chunk(unfinished, time.time()))
                return "The server closed the connection"
            lines, _, unfinished = (unfinished + data).replace(b"\r", b"\n").rpartition(b"\n")
            unfinished = unfinished[-MAX_LINE_CHARACTERS - 1 :]  # Still too long to be decoded.
            if lines:
                before, arrival = arrival, time.time()
                if arrival - before > self._silence:  # The machine slept, and nothing listened.
                    self.backlog.put(Chunk(b"", arrival))
                self.backlog.put(Chunk(lines, arrival))
            if b"VDM," in lines or b"VDO," in lines:  # A banner or a keep-alive is not the feed.
                heard, self._pauses = time.monotonic(), Pauses()
        return "The feed was stopped"
