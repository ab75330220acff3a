"""What a transcript takes in the database, what packing it costs, and how long opening it takes.

Run it with `python -m benchmarks.transcripts`. The broker and its client share this process.
"""

import asyncio
import contextlib
import logging
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock

import sqlalchemy as sa
import structlog

from mothership.store import Store, packing
from tests.support import postgresql
from tests.support.rig import open_rig
from tests.support.streaming import Streaming, message, prose, result
from tests.support.talking import raw_socket

SHAPES = ((400, 20), (200, 50), (100, 500), (5, 10_000))  # Runs, and tokens in each.
LONG_RUNS, LONG_TOKENS = 200, 500

NewDatabase = Callable[[], Awaitable[str]]


async def sizes(store: Store) -> tuple[int, int]:
    """Return the bytes of the tables that hold events, and of the whole database."""
    database = store._database
    if database.is_postgresql:
        await database.execute(sa.text("VACUUM FULL"))  # Later runs would reuse the freed space.
        query = """SELECT sum(pg_total_relation_size(relid)) AS whole,
            sum(pg_total_relation_size(relid)) FILTER (WHERE relname IN ('events', 'packs')) AS part
            FROM pg_stat_user_tables"""
    else:
        await store.packer.shrink_file()
        query = """SELECT sum(pgsize) AS part,
            (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size) AS whole
            FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name IN ('events', 'packs')"""
    (row,) = await database.execute(sa.text(query))
    return int(row["part"]), int(row["whole"])


async def measure_size(url: str, runs: int, tokens: int) -> None:
    async with Store.open(url) as store:
        talk, words = await Streaming.begin(store), prose()
        await talk.run()  # A table's first row brings pages that do not recur.
        await store.packer.pack_all()
        empty = await sizes(store)
        for _ in range(runs):
            await talk.run(*message(islice(words, tokens)))
        as_rows = await sizes(store)
        await store.packer.pack_all()
        packed = await sizes(store)
    count = runs * tokens
    print(
        f"{runs} runs of {tokens} tokens, bytes a token: {(as_rows[0] - empty[0]) / count:.0f} as"
        f" rows, {(packed[0] - empty[0]) / count:.1f} packed,"
        f" {(packed[1] - empty[1]) / count:.1f} with all other tables"
    )


@contextlib.asynccontextmanager
async def beside_another_user(store: Store, name: str) -> AsyncIterator[None]:
    """Print how long the block took, and the slowest query that was made meanwhile."""
    waits: list[float] = []

    async def query() -> None:
        while True:
            due = time.perf_counter() + 0.005
            await asyncio.sleep(0.005)
            await store.ping()
            waits.append(time.perf_counter() - due)

    querying, began = asyncio.create_task(query()), time.perf_counter()
    try:
        yield
    finally:
        querying.cancel()
    seconds, slowest = time.perf_counter() - began, 1000 * max(waits)
    print(f"{name}: {seconds:.1f} s; another user's slowest query took {slowest:.0f} ms")


async def measure_largest(url: str) -> None:
    words = prose()
    largest = {
        "249,000 tokens": [message(islice(words, 4980), id="m") for _ in range(50)],
        "32 MiB of prose": [[result("".join(islice(words, 150_000))[:640_000])] for _ in range(52)],
        "32 MiB of zeros": [[result("0" * 640_000)]] * 52,
    }
    async with Store.open(url) as store:
        for name, batches in largest.items():
            talk = await Streaming.begin(store)
            await talk.start()
            for batch in batches:
                await talk.add(*batch)
            await talk.end()
            async with beside_another_user(store, f"Packing a run of {name}"):
                await store.packer.pack_all()
                await store.packer.shrink_file()


async def measure_opening(url: str, folder: Path) -> None:
    async with open_rig(folder, url) as rig:
        talk, words = await Streaming.begin(rig.store, user_id="ana"), prose()
        for _ in range(LONG_RUNS):
            await talk.run(*message(islice(words, LONG_TOKENS)))
        broker = await rig.broker()
        token = broker.token("ana")

        async def replay(after: int) -> int:
            async with raw_socket(broker.url, talk.id, token, after=after) as socket:
                size = 0
                while '"type":"status"' not in (frame := await socket.connection.recv())[:20]:
                    size += len(frame)
                return size

        async with broker.http(token) as http:

            async def last_runs() -> int:
                page = await http.get(f"/v1/conversations/{talk.id}/transcript")
                return len(page.content) + await replay(page.json()["last_seq"])

            await time_opening("replaying rows", lambda: replay(0), rounds=1)
            await rig.store.packer.pack_all()
            await time_opening("replaying packs", lambda: replay(0), rounds=1)
            await time_opening("the last 10 runs and a socket", last_runs, rounds=9)


async def time_opening(name: str, opening: Callable[[], Awaitable[int]], rounds: int) -> None:
    await asyncio.sleep(3)  # So that the user's rate has recovered.
    seconds, cpu = [], time.process_time()
    for _ in range(rounds):
        began = time.perf_counter()
        size = await opening()
        seconds.append(time.perf_counter() - began)
    print(
        f"Opening {LONG_RUNS} runs of {LONG_TOKENS} tokens by {name}:"
        f" {1000 * statistics.median(seconds):.0f} ms,"
        f" {1000 * (time.process_time() - cpu) / rounds:.0f} ms of CPU, {size / 1000:.0f} kB"
    )


async def main(server: Any, folder: Path) -> None:
    async def new_sqlite() -> str:
        return f"sqlite:///{tempfile.mkdtemp(dir=folder)}/db"

    kinds: dict[str, NewDatabase] = {"SQLite": new_sqlite, "PostgreSQL": server.new_database}
    for kind, new_database in kinds.items():
        print(f"\n{kind}")
        for runs, tokens in SHAPES:
            await measure_size(await new_database(), runs, tokens)
        await measure_largest(await new_database())
        await measure_opening(await new_database(), Path(tempfile.mkdtemp(dir=folder)))


if __name__ == "__main__":
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    with (
        postgresql.server() as running,
        tempfile.TemporaryDirectory() as temporary,
        mock.patch.object(packing, "PAUSE_SECONDS", 3600),  # It packs only when it is told to.
    ):
        asyncio.run(main(running, Path(temporary)))
