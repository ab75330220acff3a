"""How fast `skylight-api feed` takes a stream, beside pyais alone, and in how much memory."""

import contextlib
import itertools
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx
from pyais.stream import FileReaderStream

from benchmarks import stream
from benchmarks.figures import Figure
from skylight_api.scope import PUBLIC
from skylight_api.store import Store

MESSAGES = 6_000_000
"""Each half of the stream then includes a merge of over a million rows."""
PACED_SECONDS = 30


@dataclass(frozen=True)
class RunningFeed:
    pid: int
    connection: socket.socket
    metrics: httpx.Client

    def wait_until_stored(self, count: int) -> None:
        deadline = time.monotonic() + 60
        while True:
            lines = self.metrics.get("/").text.splitlines()
            (line,) = (each for each in lines if each.startswith("mothership_feed_rows_total"))
            if float(line.split()[-1]) >= count:
                return
            assert time.monotonic() < deadline, f"Of {count} messages: {line}"
            time.sleep(0.2)

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


@contextlib.contextmanager
def running_feed(store: Path) -> Iterator[RunningFeed]:
    """Start the command with its default settings, and wait until it has connected."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        metrics = f"127.0.0.1:{unused.getsockname()[1]}"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        command = ["feed", "--db", str(store), "--public", "--metrics", metrics, address]
        with (
            subprocess.Popen([sys.executable, "-m", "skylight_api", *command]) as feed,
            httpx.Client(base_url=f"http://{metrics}") as client,
        ):
            try:
                yield RunningFeed(feed.pid, listener.accept()[0], client)
            finally:
                feed.terminate()


def pyais_rate(path: Path, count: int) -> float:
    began = time.perf_counter()
    with FileReaderStream(str(path)) as sentences:
        decoded = sum(1 for message in sentences if message.decode())
    assert decoded == count
    return count / (time.perf_counter() - began)


def at_full_speed(folder: Path, count: int) -> list[Figure]:
    """Send the stream as fast as the feed takes it, and wait until all of it is committed."""
    path, store = folder / "stream.nmea", folder / "store"
    with path.open("wb") as file:
        file.writelines(itertools.islice(stream.messages(), count))
    with running_feed(store) as feed, path.open("rb") as file:
        began, cpu = time.perf_counter(), feed.cpu_seconds()
        sent = feed.connection.sendfile(file, 0, path.stat().st_size // 2)
        halfway = feed.peak_megabytes()
        feed.connection.sendfile(file, sent)
        feed.wait_until_stored(count)
        rate, cpu = count / (time.perf_counter() - began), feed.cpu_seconds() - cpu
        peak = feed.peak_megabytes()
    files = Store(store).partition(PUBLIC).read().all_row_files()
    assert sum(each.rows for each in files) == count
    size = sum(each.size for each in files) / count
    print(f"At full speed: {cpu / count * 1e6:.1f} µs of CPU and {size:.1f} bytes a message")
    return [
        Figure(
            "Messages stored / decoded by pyais", rate, pyais_rate(path, count), "/s", least=0.5
        ),
        Figure("Peak memory: at the end / halfway", peak, halfway, "MB", most=1.25),
    ]


def in_real_time(folder: Path) -> None:
    """Send the stream at its own pace, and print what that costs after a first commit."""
    messages, each_tenth = stream.messages(), round(stream.A_SECOND / 10)
    with running_feed(folder / "paced") as feed:
        feed.connection.sendall(next(messages))
        feed.wait_until_stored(1)
        began, cpu = time.perf_counter(), feed.cpu_seconds()
        for tenth in range(10 * PACED_SECONDS):
            time.sleep(max(0, began + tenth / 10 - time.perf_counter()))
            feed.connection.sendall(b"".join(itertools.islice(messages, each_tenth)))
        feed.wait_until_stored(1 + 10 * PACED_SECONDS * each_tenth)
        share, peak = (feed.cpu_seconds() - cpu) / PACED_SECONDS, feed.peak_megabytes()
    print(f"At {stream.A_SECOND:,.0f} messages a second: {share:.1%} of a core, in {peak:.0f} MB")


def measure(scratch: Path) -> list[Figure]:
    in_real_time(scratch)
    return at_full_speed(scratch, MESSAGES)
