"""The delay from an AIS sentence to a query and to an alert, with no alerts set and with 1,000.

    python -m benchmarks.alerts [OWNERS [VESSELS]]

The real feed and API run with their default settings. A fleet reports throughout. Every two seconds
a probe, which has waited just outside one alert's area, sends a position just inside it.
"""

import contextlib
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pyarrow as pa
import shapely
from pyais import encode_dict
from pyarrow.parquet import write_table

from benchmarks.feed import running_feed
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from tests.maritime.support import AUDIENCE, serving_issuer, shared_issuer, token

OWNERS, VESSELS = 100, 2000
KINDS = (*["area_visit"] * 6, "listed", "listed", "fishing", "rendezvous")
"""Each owner's alerts. Every one has an area of its own."""
FIXES, REPORT_SECONDS = 500, 60
"""Each vessel's stored positions, and the time between two."""
KNOTS = np.array([0.5, 3.5, 11.0])
RADIUS, SPACING, COLUMNS = 0.05, 0.2, 50
FIRST_VESSEL, FIRST_PROBE = 351_000_000, 352_000_000
PROBES_BEFORE, PROBES, PROBE_SECONDS = 12, 30, 2.1
POLL_SECONDS, PATIENCE_SECONDS = 0.2, 120


def centre(number: Any) -> tuple[Any, Any]:
    """Return the middle of that vessel's circle, which overlaps the area of the same number."""
    return -110 + number % COLUMNS * SPACING, number // COLUMNS * SPACING


def area_of(alert: int) -> shapely.Polygon:
    lon, lat = centre(alert)
    return shapely.Point(lon + RADIUS, lat).buffer(RADIUS, quad_segs=25)


def fleet_at(vessel: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    knots = KNOTS[vessel % len(KNOTS)]
    turn = vessel + knots * second / 3600 / 60 / RADIUS
    lon, lat = centre(vessel)
    return {
        "mmsi": FIRST_VESSEL + vessel,
        "lon": lon + RADIUS * np.cos(turn),
        "lat": lat + RADIUS * np.sin(turn),
        "speed": knots,
    }


@dataclass(frozen=True)
class Probe:
    number: int
    owner: int

    @property
    def fixes(self) -> list[dict[str, float]]:
        """One just east of the area of its owner's first alert, and one just inside."""
        lon, lat = centre(self.owner * len(KINDS))
        known = {"mmsi": FIRST_PROBE + self.number, "lat": lat, "speed": 5}
        return [known | {"lon": lon + 2 * RADIUS + east} for east in (0.002, -0.002)]


def load_the_past(store: Path, vessels: int, probes: list[Probe]) -> None:
    vessel, back = np.divmod(np.arange(vessels * FIXES), FIXES)
    now = int(time.time())
    second = now - (back + 1) * REPORT_SECONDS
    types = {"vessel_type": np.where(vessel % 2, 30, 70)}
    fleet = pa.table(fleet_at(vessel, second) | types | {"time": second})
    waiting = pa.Table.from_pylist([each.fixes[0] | {"time": now - 600} for each in probes])
    path = store.with_name("past.parquet")
    write_table(pa.concat_tables([fleet, waiting], promote_options="permissive"), path)
    Loader(Store(store), PUBLIC).load([path])


class Radio:
    """Sends sentences to the feed, which gives each the time of its arrival."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._sending = connection, threading.Lock()
        self.stopping = threading.Event()

    def send(self, fix: dict[str, Any]) -> None:
        (sentence,) = encode_dict({"type": 1} | fix, sentence_type="VDM")
        with self._sending:
            self._connection.sendall(f"{sentence}\r\n".encode())

    def report(self, vessels: int) -> None:
        began, sent = time.time(), 0
        while not self.stopping.wait(0.1):
            due = int((time.time() - began) * vessels / REPORT_SECONDS)
            fixes = fleet_at(np.arange(sent, due) % vessels, np.array(time.time()))
            for fix in pa.table(fixes).to_pylist():
                self.send(fix)
            sent = due


@contextlib.contextmanager
def on_the_air(store: Path, vessels: int) -> Iterator[Radio]:
    """Run a feed, and have the fleet report to it."""
    with running_feed(store) as feed, ThreadPoolExecutor() as threads:
        radio = Radio(feed.connection)
        reporting = threads.submit(radio.report, vessels)
        try:
            yield radio
        finally:
            radio.stopping.set()
        reporting.result()


class Api:
    def __init__(self, http: httpx.Client, owners: int) -> None:
        self._http, self._tokens = http, [token(f"user-{number}") for number in range(owners)]

    def post(self, owner: int, path: str, body: object) -> Any:
        headers = {"Authorization": f"Bearer {self._tokens[owner]}"}
        response = self._http.post(f"/v1/{path}", json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def add_alerts(self, owner: int) -> None:
        first = owner * len(KINDS)
        listed = [str(FIRST_VESSEL + first + each) for each in range(100)]
        self.post(owner, "watchlists/add", {"name": "Listed", "mmsi": listed})
        for offset, kind in enumerate(KINDS):
            search = {"geometry": area_of(first + offset).__geo_interface__, "types": [kind]}
            if kind == "listed":
                search |= {"types": ["area_visit"], "watchlist": "Listed"}
            self.post(owner, "alerts/add", {"name": f"Alert {offset}", "search": search})

    def finds(self, probe: Probe) -> bool:
        query = {"mmsi": [str(FIRST_PROBE + probe.number)]}
        return bool(self.post(probe.owner, "tracks/search", query)["count"] == len(probe.fixes))

    def has_fired(self, probe: Probe) -> bool:
        fired = self.post(probe.owner, "alerts/fired", {"name": "Alert 0"})["items"]
        return any(int(each["event"]["mmsi"]) == FIRST_PROBE + probe.number for each in fired)


@contextlib.contextmanager
def running_api(store: Path, owners: int) -> Iterator[Api]:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with (
        serving_issuer() as keys,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE_SECONDS) as http,
    ):
        settings = {"HOST": "127.0.0.1", "PORT": str(port), "SKYLIGHT_DB": str(store)}
        settings |= {"OIDC_ISSUER": shared_issuer().url, "OIDC_AUDIENCE": AUDIENCE}
        settings |= {"OIDC_JWKS_URL": keys, "LOG_LEVEL": "warning"}
        command = [sys.executable, "-m", "skylight_api", "serve"]
        with subprocess.Popen(command, env=os.environ | settings) as api:
            try:
                seconds_until(lambda: is_up(http), time.monotonic())
                yield Api(http, owners)
            finally:
                api.terminate()


def is_up(http: httpx.Client) -> bool:
    try:
        return http.get("/healthz").is_success
    except httpx.ConnectError:
        return False


def seconds_until(holds: Callable[[], bool], began: float) -> float:
    while not holds():
        assert time.monotonic() < began + PATIENCE_SECONDS, "It never came."
        time.sleep(POLL_SECONDS)
    return time.monotonic() - began


def delays(
    radio: Radio, probes: list[Probe], *checks: Callable[[Probe], bool]
) -> list[list[float]]:
    """Send each probe in, and return for each check the seconds until it held for each probe."""

    def wait(check: Callable[[Probe], bool], probe: Probe, began: float) -> float:
        return seconds_until(lambda: check(probe), began)

    waits = []
    with ThreadPoolExecutor(len(probes) * len(checks)) as threads:
        for probe in probes:
            began = time.monotonic()
            radio.send(probe.fixes[1])
            waits.append([threads.submit(wait, check, probe, began) for check in checks])
            time.sleep(PROBE_SECONDS)
    return [[each.result() for each in column] for column in zip(*waits, strict=True)]


def main(owners: int = OWNERS, vessels: int = VESSELS) -> None:
    # The stride spreads the probes over all owners.
    probes = [Probe(n, (n * 37 - 1) % owners) for n in range(2 + PROBES_BEFORE + PROBES)]
    last_owners, first, *rest = probes
    count = owners * len(KINDS)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        load_the_past(store, vessels, probes)
        with running_api(store, owners) as api:
            with on_the_air(store, vessels) as radio:
                delays(radio, [first], api.finds)
                (alone,) = delays(radio, rest[:PROBES_BEFORE], api.finds)
            began = time.monotonic()
            with ThreadPoolExecutor(2) as threads:
                list(threads.map(api.add_alerts, range(owners)))
            print(f"Adding {count:,} alerts took {time.monotonic() - began:.0f} s.", flush=True)
            with on_the_air(store, vessels) as radio:
                # Once this has fired, each alert has had its first full search.
                delays(radio, [last_owners], api.has_fired)
                queried, fired = delays(radio, rest[PROBES_BEFORE:], api.finds, api.has_fired)

    print(f"{'Seconds from a sentence':36}{'median':>8}{'longest':>9}{'ratio':>8}")
    for name, seconds in {
        "to a query, with no alerts": alone,
        f"to a query, with {count:,} alerts": queried,
        f"to an alert, with {count:,} alerts": fired,
    }.items():
        median = statistics.median(seconds)
        print(f"{name:36}{median:8.1f}{max(seconds):9.1f}{median / statistics.median(alone):8.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
