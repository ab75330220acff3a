"""What a receipt adds to a call that returns 100,000 records, from a sandbox through the gateway.

    python -m benchmarks.receipts [RECORDS [ROUNDS]]

One `mothership dev` and one maritime API serve both kinds of call, by turns. Under `/plain`, the
API is not told that the gateway takes receipts, so none is made, checked or stored.
"""

import asyncio
import json
import os
import shlex
import statistics
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from benchmarks.figures import HEADING, Figure
from mothership import receipts, service
from skylight_api import serving, settings
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from skylight_api.web.app import create_app
from tests.support import processes

RECORDS, ROUNDS = 100_000, 20
POSITIONS_OF_A_VESSEL = 500
PLAIN = "/plain"

# It only fetches the pages. Writing files too would make the share of the receipt look smaller.
CALL = """
import json, os, sys, time
import httpx
url = f"{os.environ['MOTHERSHIP_GATEWAY_URL']}/upstreams/skylight{sys.argv[1]}/v1/tracks/search"
token = {"Authorization": f"Bearer {os.environ['MOTHERSHIP_SANDBOX_TOKEN']}"}
with httpx.Client(headers=token, timeout=300, verify=False) as http:
    began, query, records, receipts = time.perf_counter(), {"limit": 10_000}, 0, 0
    while query.get("cursor", True):
        response = http.post(url, json=query).raise_for_status()
        page = response.json()
        records += len(page["items"])
        receipts += "Mothership-Receipt" in response.headers
        query["cursor"] = page["next"]
    print(json.dumps([time.perf_counter() - began, records, receipts]))
"""


class PlainPaths:
    """Serves the API under `PLAIN` too, without the gateway's request for a receipt."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path", "").startswith(PLAIN):
            asking = receipts.REQUEST_HEADER.lower().encode()
            scope["path"] = scope["path"].removeprefix(PLAIN)
            scope["headers"] = [each for each in scope["headers"] if each[0] != asking]
        await self.app(scope, receive, send)


def serve() -> None:
    given = settings.load()
    with serving.served_store(given) as store:
        app = create_app(given, store)
        app.add_middleware(PlainPaths)
        service.run(app, given.host, given.port)


def load_positions(folder: Path, count: int) -> Path:
    path, midnight = folder / "positions.csv", datetime.fromisoformat("2024-03-01")
    with path.open("w") as file:
        file.write("MMSI,BaseDateTime,LAT,LON,SOG,COG\n")
        for number in range(count):
            vessel, minute = divmod(number, POSITIONS_OF_A_VESSEL)
            time = (midnight + timedelta(minutes=minute)).isoformat()
            place = f"{vessel % 500 / 50:.2f},{minute / 360 - 110:.5f}"
            file.write(f"{351_000_000 + vessel},{time},{place},10,90\n")
    Loader(Store(folder / "db"), PUBLIC).load([path])
    return folder / "db"


async def time_calls(dev: processes.Embedded, count: int, rounds: int) -> dict[str, list[float]]:
    """Return the seconds of each call, by its prefix. The first round is not counted."""
    seconds: dict[str, list[float]] = {"": [], PLAIN: []}
    async with dev.talk() as talk:
        for number in range(rounds + 1):
            for prefix in sorted(seconds, reverse=bool(number % 2)):
                output = await talk.output(shlex.join(["python", "-c", CALL, prefix]))
                took, records, receipts_seen = json.loads(output)
                assert (records, receipts_seen) == (count, 0 if prefix else 1), output
                seconds[prefix].append(took)
    return {prefix: times[1:] for prefix, times in seconds.items()}


def measure(scratch: Path, count: int, rounds: int) -> dict[str, list[float]]:
    command = ["python", "-c", "from benchmarks import receipts; receipts.serve()"]
    upstream = {"name": "skylight", "url": "http://replaced.invalid", "methods": ["POST"]}
    agent = processes.copy_shippy(
        scratch / "agent",
        {"services": {"skylight": {"command": command}}},
        upstreams=[upstream | {"paths": ["/v1/tracks", PLAIN]}],
    )
    store = load_positions(scratch, count)
    variables = {"SKYLIGHT_DB": str(store), "PYTHONPATH": str(processes.ROOT)}
    with processes.embedded(agent=agent, variables=variables) as dev:
        return asyncio.run(time_calls(dev, count, rounds))


def main(count: int = RECORDS, rounds: int = ROUNDS) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        seconds = measure(Path(scratch), count, rounds)
    medians = map(statistics.median, seconds.values())
    figure = Figure(f"{count:,} records: with a receipt / without", *medians, "s", 1.05)
    print(f"On {os.cpu_count()} cores, medians of {rounds} calls", HEADING, figure, sep="\n")
    for name, times in zip(("With", "Without"), seconds.values(), strict=True):
        print(f"{name} a receipt: from {min(times):.3f} to {max(times):.3f} s")
    sys.exit(not figure.met)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
