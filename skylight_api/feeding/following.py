"""Decodes the lines that have arrived, and commits them every few seconds."""

import secrets
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import structlog

from skylight_api.errors import BadRequest, BadStore
from skylight_api.feeding.metrics import Metrics
from skylight_api.feeding.receiving import POLL_SECONDS, Address, Chunk, Pauses, Receiver
from skylight_api.reading import nmea, positions, times
from skylight_api.reading.contents import Labels
from skylight_api.reading.findings import Tally
from skylight_api.store.loading import UNLABELLED, Batch, Loader
from skylight_api.store.manifest import Load, Span

logger = structlog.get_logger()

MAX_NAME_CHARACTERS = 100
MAX_COMMIT_MESSAGES = 200_000
"""A commit has a fixed cost, so a feed that is behind catches up sooner with large ones."""
RESUME_SECONDS = 10
"""After a break this short, a time stamp or a first part still waits for its next line."""
REPORT_SECONDS = 600
STRAY = timedelta(hours=1)


@dataclass(frozen=True)
class Feed:
    address: Address
    name: str
    """Users see it. Runs of one name are one feed, and the time between them is an outage."""
    labels: Labels = UNLABELLED
    tz: str = "UTC"
    every: float = 3
    """The seconds from a message's decoding to the start of its commit, at most."""
    silence: float = 60
    """The seconds without an AIS sentence after which a connection is taken for dead."""

    def __post_init__(self) -> None:
        times.check_zone(self.tz)
        if len(self.name) > MAX_NAME_CHARACTERS or not self.name.isprintable():
            raise BadRequest(f"A feed's name has up to {MAX_NAME_CHARACTERS} printable characters.")


class Follower:
    def __init__(self, feed: Feed, loader: Loader) -> None:
        self.metrics = Metrics(feed.name)
        self._feed, self._loader = feed, loader
        self._stopping = threading.Event()
        self._receiver = Receiver(feed.address, feed.silence, self._stopping, self.metrics)
        self._decoder = nmea.Decoder()
        self._rows = nmea.Gathered()
        self._load: Load | None = None
        self._heard_until: datetime | None = None
        """How far this connection has been committed."""
        self._last_arrival = self._newest = time.time()
        self._is_cut = False
        self._left_out, self._report_at = Tally(), 0.0
        self.metrics.lag.set_function(lambda: max(0, time.time() - self._newest))
        self.metrics.backlog.set_function(lambda: self._receiver.backlog.size)

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        """Follow the feed until `stop` is called, and all that has arrived is committed."""
        with self._loader.partition.writing():  # A store that cannot be used stops the start.
            self._loader.loads()
        with ThreadPoolExecutor() as pool:
            receiving = pool.submit(self._receiver.run)
            try:
                while not receiving.done() or self._receiver.backlog.size:
                    self._gather(receiving)
                    self._commit()
                    if time.monotonic() >= self._report_at:
                        self._report()
                receiving.result()
            finally:
                self.stop()
                self._report()

    def _gather(self, receiving: Future[None]) -> None:
        """Decode lines until a commit is due, the batch is full, or the connection has ended."""
        backlog, due = self._receiver.backlog, time.monotonic() + self._feed.every
        while self._rows.count < MAX_COMMIT_MESSAGES:
            chunk = backlog.take(POLL_SECONDS)
            if chunk and not chunk.lines:
                self._is_cut = True
                return
            if chunk:
                self._decode(chunk)
            if time.monotonic() >= due or (not chunk and receiving.done()):
                return

    def _decode(self, chunk: Chunk) -> None:
        if self._is_cut:
            self._is_cut, self._heard_until = False, None
            if chunk.arrival - self._last_arrival > RESUME_SECONDS:
                self._decoder.finish()
        self._last_arrival, arrival = chunk.arrival, f"{chunk.arrival * 1000:.0f}"
        lines = filter(None, chunk.lines.decode(errors="replace").split("\n"))
        self._rows.add([row for line in lines if (row := self._decoder.read(line, arrival))])

    def _commit(self) -> None:
        decoded, self._rows = self._rows, nmea.Gathered()
        unusable, self._decoder.unusable = self._decoder.unusable, Tally()
        if decoded.count:
            rows = positions.of_stream(decoded.table(), self._feed.tz, unusable)
            if len(rows):
                self._store(rows)
        self.metrics.unusable.inc(unusable.total)
        for finding in unusable.findings():
            self._left_out.add(finding.reason, *finding.examples, count=finding.count)

    def _store(self, rows: pa.Table) -> None:
        """Append the rows. While the store is unavailable, try again until the feed is stopped."""
        heard = span_of(rows, self._heard_until)
        batch = Batch(self._feed.name, rows, [heard], self._feed.labels, secrets.token_hex(8))
        pauses = Pauses()
        while True:
            try:
                self._load = self._loader.append(batch, self._load)
                break
            except (BadStore, OSError) as error:
                self.metrics.failures.inc()
                if self._stopping.is_set():
                    raise BadStore(f"The feed's last rows were not stored: {error}") from None
                logger.warning("a commit failed, and will be tried again", error=str(error))
                self._stopping.wait(pauses.next())
        self._heard_until, self._newest = heard.end, heard.end.replace(tzinfo=UTC).timestamp()
        self.metrics.rows.inc(len(rows))

    def _report(self) -> None:
        """Log what was left out since the last report, if anything was."""
        for each in self._left_out.findings():
            logger.info("left out", reason=each.reason, count=each.count, example=each.examples[0])
            self._report_at = time.monotonic() + REPORT_SECONDS
        self._left_out = Tally()


def span_of(rows: pa.Table, since: datetime | None) -> Span:
    """Return when a connection was heard: from `since` or its first row, to its newest row.

    One wrong time must not hide an outage. So the span neither starts nor ends with a time that
    is far from those beside it, and it does not reach into the future.
    """
    moments = rows["time"].to_numpy()
    steady = np.flatnonzero(np.abs(np.diff(moments)) <= STRAY)
    start = since or moments[steady[0] if len(steady) else -1].item()
    newest = (moments[np.append(steady, steady + 1)] if len(steady) else moments).max().item()
    end = min(max(start, newest), datetime.now(UTC).replace(tzinfo=None))
    return Span(start=min(start, end), end=end)
