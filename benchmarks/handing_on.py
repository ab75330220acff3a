"""What a receipt's picture adds to a search, and the cost of drawing it and of an export.

    python -m benchmarks.handing_on [POSITIONS]

It gives CPU time, since that depends least on what else the machine is doing.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import httpx

from benchmarks.receipts import load_positions
from mothership import receipts
from skylight_api import drawing
from skylight_api.store import Store
from skylight_api.web import pictures
from tests.maritime.support import serving_api, serving_issuer, token

QUERIES: dict[str, dict[str, Any]] = {
    "tracks/search": {},
    "tracks/aggregate": {"by": ["cell"], "cell": 0.01},
}


def timed(function: Callable[..., Any], milliseconds: list[float]) -> Callable[..., Any]:
    def call(*given: Any) -> Any:
        began = time.thread_time()
        result = function(*given)
        milliseconds.append(1000 * (time.thread_time() - began))
        return result

    return call


def measure(http: httpx.Client) -> None:
    times: list[float] = []
    with (
        mock.patch.object(pictures, "offer", timed(pictures.offer, times)),
        mock.patch.object(drawing, "draw", timed(drawing.draw, times)),
    ):
        for path, query in QUERIES.items():
            page = http.post(f"/v1/{path}", json=query).raise_for_status()
            receipt = receipts.Receipt.model_validate_json(page.headers[receipts.RESPONSE_HEADER])
            assert receipt.picture
            size = len(http.get(receipt.picture.path).raise_for_status().content)
            print(
                f"{path}, {page.json()['count']:,} rows: {times[-2]:.1f} ms in the search,"
                f" {times[-1]:.0f} ms to draw {size >> 10} KiB"
            )
    began = time.process_time()
    with http.stream("POST", "/v1/tracks/export", json={}) as file:
        size = sum(map(len, file.raise_for_status().iter_bytes()))
    print(f"tracks/export: {time.process_time() - began:.1f} s for {size >> 20} MiB")


def main(count: int = 1_000_000) -> None:
    headers = {"Authorization": f"Bearer {token()}", receipts.REQUEST_HEADER: "1"}
    with tempfile.TemporaryDirectory() as scratch, serving_issuer() as keys:
        store = Store(load_positions(Path(scratch), count))
        with (
            serving_api(store, keys, Path(scratch)) as api,
            httpx.Client(base_url=api.url, headers=headers, timeout=300) as http,
        ):
            measure(http)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
