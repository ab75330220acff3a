"""Runs inside `tests/cluster/run`, and changes the test installation. `make bench` does both."""

import argparse
import asyncio
import sys

from benchmarks.figures import HEADING
from benchmarks.platform import opening, scale, sleeping, streaming
from benchmarks.platform.bench import open_bench

MEASURES = {
    "warm": opening.warm,
    "cold": opening.cold,
    "wake": sleeping.wake,
    "save": sleeping.save,
    "reserved": sleeping.reserved,
    "delay": streaming.delay,
    "burst": opening.burst,
    "streams": streaming.streams,
    "scale": scale.scale,  # Last, since it leaves 2,000 sandboxes behind.
}


async def measure(names: list[str], share: float) -> bool:
    met = True
    async with open_bench(share) as bench:
        print(HEADING)
        for name in names:
            async for result in MEASURES[name](bench):
                print(result, flush=True)
                met &= isinstance(result, str) or result.met
    return met


def main() -> None:
    parser = argparse.ArgumentParser("make bench ARGS=...")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--share", type=float, default=1, help="of the samples, for a quick look")
    given = parser.parse_args()
    names = [name for name in MEASURES if name in given.only]
    sys.exit(0 if asyncio.run(measure(names, given.share)) else 1)


if __name__ == "__main__":
    main()
