"""How fast `skylight-api feed` takes a stream, beside pyais alone, and in how much memory."""

import itertools
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import reduce
from operator import xor
from pathlib import Path

import httpx
from pyais import encode_dict
from pyais.stream import FileReaderStream

from benchmarks.figures import HEADING, Figure
from skylight_api.scope import PUBLIC
from skylight_api.store import Store

VESSELS, FIXES = 2000, 10
MESSAGES = 1_200_000
A_SECOND = 1200
"""Messages for each second of the stream's own time. That is 100 million a day."""
START = 1_709_251_200


def messages() -> Iterator[bytes]:
    """Yield stamped messages of a fleet. One in twenty gives a vessel's details, in two parts."""
    dice, encoded = random.Random(1), []
    places = [(dice.uniform(-110, -90), dice.uniform(-10, 10)) for _ in range(VESSELS)]
    for fix, (number, (lon, lat)) in itertools.product(range(FIXES), enumerate(places)):
        fields: dict[str, str | float] = {"type": 1, "lon": lon + fix / 1e4, "lat": lat, "speed": 5}
        if dice.random() < 0.05:
            fields = {"type": 5, "shipname": f"VESSEL {number}", "ship_type": 30}
        encoded.append(encode_dict(fields | {"mmsi": 351_000_000 + number}, sentence_type="VDM"))
    for number, parts in zip(range(MESSAGES), itertools.cycle(encoded)):
        tag = f"c:{START + number // A_SECOND}"
        checked = f"\\{tag}*{reduce(xor, tag.encode()):02X}\\"
        yield "".join(f"{checked}{part}\r\n" for part in parts).encode()


def pyais_rate(path: Path) -> float:
    began = time.perf_counter()
    with FileReaderStream(str(path)) as stream:
        count = sum(1 for message in stream if message.decode())
    assert count == MESSAGES
    return count / (time.perf_counter() - began)


def follow(path: Path, store: Path) -> tuple[float, float, float]:
    """Return messages a second, and the peak memory in MB after a third of them and after all."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        metrics = f"127.0.0.1:{unused.getsockname()[1]}"
    with socket.create_server(("127.0.0.1", 0)) as listener, path.open("rb") as file:
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        command = ["feed", "--db", str(store), "--public", "--metrics", metrics, address]
        with subprocess.Popen([sys.executable, "-m", "skylight_api", *command]) as feed:
            try:
                with listener.accept()[0] as connection:
                    began, size = time.perf_counter(), path.stat().st_size
                    sent = connection.sendfile(file, 0, size // 3)
                    early = peak_megabytes(feed.pid)
                    connection.sendfile(file, sent)
                with httpx.Client() as http:
                    while stored(http.get(f"http://{metrics}").text) < MESSAGES:
                        time.sleep(0.1)
                return MESSAGES / (time.perf_counter() - began), early, peak_megabytes(feed.pid)
            finally:
                feed.terminate()


def stored(metrics: str) -> float:
    (line,) = (e for e in metrics.splitlines() if e.startswith("mothership_feed_rows_total"))
    return float(line.split()[-1])


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, store = Path(folder, "stream.nmea"), Path(folder, "store")
        with path.open("wb") as file:
            file.writelines(messages())
        rate, early, late = follow(path, store)
        files = Store(store).partition(PUBLIC).read().all_row_files()
        assert sum(file.rows for file in files) == MESSAGES
        figures = [
            Figure("Messages stored / decoded by pyais", rate, pyais_rate(path), "/s", least=0.5),
            Figure("Peak memory: at the end / after a third", late, early, "MB", most=1.25),
        ]
    print(HEADING, *figures, sep="\n")
    sys.exit(not all(each.met for each in figures))


if __name__ == "__main__":
    main()
