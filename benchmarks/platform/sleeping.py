"""What sleep costs and saves: waking, saving a small change, and the memory that is reserved."""

import asyncio
import contextlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from statistics import median

import aiohttp

from benchmarks.figures import Figure
from benchmarks.platform.bench import Bench, Opened, Results, events, quiet, until
from benchmarks.platform.opening import warm_ms
from mothership.resources import Resources, Timeouts, to_bytes
from mothership.sandboxes.kube_api import Json
from mothership.sandboxes.objects import POD
from tests.cluster import installing
from tests.support.model import say

FILE_BYTES = 100_000
FILL = """!for n in $(seq 0 {last}); do
  mkdir -p data/$((n / 100)); head -c {size} /dev/urandom >data/$((n / 100))/$n
done"""
SAVE_SECONDS = re.compile(r"^mothership_save_seconds_sum (\S+)$", re.MULTILINE)
READING_SECONDS = 60
"""The time between two questions."""


async def wake(bench: Bench) -> Results:
    ours, opens, copies = [], [], []
    async with _roomy_profile(bench) as agent, _with_files(bench, agent, 100) as opened:
        for _ in bench.samples(15):
            assert (await _call(bench, opened, "POST", "/sleep"))["sandbox"] == "closed"
            await bench.settle(agent)
            opens.append(await warm_ms(bench, agent))
            copies.append(await asyncio.to_thread(_copy_ms, 100))
            await quiet()
            ours.append(await _run_ms(bench, opened, "!true"))
            await _saved(bench, opened)
        await _run_ms(bench, opened, "!cat data/*/* | wc -c >size")
        assert int(await _download(bench, opened, "size")) == 100 * FILE_BYTES
    floor = median(opens) + median(copies)
    yield Figure("Wake with 10 MB, beside an open and a copy", median(ours), floor, "ms", most=3)
    yield f"  the open takes {median(opens):.1f} ms, and the copy {median(copies):.1f} ms"


async def save(bench: Bench) -> Results:
    """A run's save is timed by the broker, since no client waits for it."""
    after_runs, uploads = ([], []), ([], [])
    async with (
        _roomy_profile(bench) as agent,
        _with_files(bench, agent, 10) as small,
        _with_files(bench, agent, 3000) as large,
    ):
        await bench.settle(agent)
        for _ in bench.samples(20):
            for which, opened in enumerate((small, large)):
                before = await _saving_ms(bench)
                await quiet()
                await _run_ms(bench, opened, "!echo more >>data/0/notes")
                await quiet()
                await _saved(bench, opened)
                after_runs[which].append(await _saving_ms(bench) - before)
                await quiet()
                began = time.perf_counter()
                await _call(bench, opened, "PUT", "/files/upload", data=os.urandom(100))
                uploads[which].append((time.perf_counter() - began) * 1000)
    for name, (of_small, of_large) in (("Save after a run", after_runs), ("Small upload", uploads)):
        title = f"{name}, in 300 MB beside 1 MB"
        yield Figure(title, median(of_large), median(of_small), "ms", most=2)


async def reserved(bench: Bench) -> Results:
    """Asks three questions and leaves the socket open, with the default resources and times.

    Without sleep, the pod would reserve its whole limit until the profile's idle timeout.
    """
    url, headers = bench.installation.url, bench.sign_in()
    resources = {"cpuRequest": bench.shippy["resources"]["cpuRequest"]}
    with _default_broker(bench):
        async with bench.profile(size=1, resources=resources) as agent:
            await bench.settle(agent)
            began = time.monotonic()
            opened = Opened(await bench.post(agent, url, headers), headers, 0)
            async with bench.socket(url, opened.id, headers) as socket:
                for number in range(3):
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(_listen(socket), READING_SECONDS if number else 0)
                    text = await bench.installation.model.script(say("Aye."))
                    await socket.send_json({"type": "message", "id": str(number), "text": text})
                    async for _ in events(socket):
                        pass
                active = time.monotonic() - began
                listening = asyncio.create_task(_listen(socket))
                name = (await _call(bench, opened, "GET", "/runs"))["items"][-1]["sandbox"]
                (container,) = (await bench.sandboxes.get(POD, name))["spec"]["containers"]

                async def is_gone() -> bool:
                    return await bench.sandboxes.get(POD, name) is None

                await until(is_gone)
                assert not socket.closed
                listening.cancel()
            minutes = (time.monotonic() - began) / 60
    mebibytes = to_bytes(container["resources"]["requests"]["memory"]) >> 20
    limit = (to_bytes(Resources().memory) + to_bytes(Resources().disk)) >> 20
    before = limit * (active + Timeouts().idle_seconds) / 60
    yield Figure("Reserved, beside no sleep", mebibytes * minutes, before, "MiB min", most=0.1)
    yield f"  {mebibytes} MiB for {minutes:.1f} minutes"


async def _listen(socket: aiohttp.ClientWebSocketResponse) -> None:
    """Reads on, since aiohttp answers the broker's pings only then."""
    async for _ in socket:
        pass


@contextlib.contextmanager
def _default_broker(bench: Bench) -> Iterator[None]:
    values = installing.installed_values(bench.system)
    default = values | {"broker": {"replicas": 2}}
    installing.install_release(bench.system, installing.RELEASE, default)
    try:
        yield
    finally:
        installing.install_release(bench.system, installing.RELEASE, values)


def _roomy_profile(bench: Bench) -> contextlib.AbstractAsyncContextManager[str]:
    resources = bench.shippy["resources"] | {"memory": "1Gi", "disk": "512Mi"}
    return bench.profile(size=2, resources=resources)


@contextlib.asynccontextmanager
async def _with_files(bench: Bench, agent: str, files: int) -> AsyncIterator[Opened]:
    """Yields a conversation that has saved so many files of random bytes."""
    await bench.settle(agent)
    opened = await bench.open(agent, FILL.format(last=files - 1, size=FILE_BYTES))
    try:
        await _saved(bench, opened)
        yield opened
    finally:
        async with bench.http.delete(_url(bench, opened), headers=opened.headers):
            pass


async def _run_ms(bench: Bench, opened: Opened, text: str) -> float:
    """Times a run on a new socket, as a warm open does."""
    last = (await _call(bench, opened, "GET"))["last_seq"]
    began = time.perf_counter()
    async with bench.socket(bench.installation.url, opened.id, opened.headers, last) as socket:
        await socket.send_json({"type": "message", "id": f"after-{last}", "text": text})
        async for _ in events(socket):
            pass
        return (time.perf_counter() - began) * 1000


async def _saved(bench: Bench, opened: Opened) -> None:
    async def is_saved() -> bool:
        conversation = await _call(bench, opened, "GET")
        assert conversation["unsaved"] is None, conversation
        return conversation["files_kept_until"] and not conversation["saving"]

    await until(is_saved, pause=0.1)


async def _saving_ms(bench: Bench) -> float:
    """Returns the time that all brokers have spent on saves so far."""
    total = 0.0
    for url in bench.broker_urls():
        async with bench.http.get(f"{url.replace(':8080', ':8083')}/metrics") as answer:
            (seconds,) = SAVE_SECONDS.findall(await answer.text())
            total += float(seconds)
    return total * 1000


def _copy_ms(files: int) -> float:
    """Times `shutil.copytree` from memory to memory, where a sandbox keeps its files too."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        source = Path(folder, "source")
        source.mkdir()
        for number in range(files):
            (source / str(number)).write_bytes(os.urandom(FILE_BYTES))
        began = time.perf_counter()
        shutil.copytree(source, Path(folder, "copy"))
        return (time.perf_counter() - began) * 1000


async def _call(
    bench: Bench, opened: Opened, method: str, path: str = "", **options: object
) -> Json:
    url = _url(bench, opened) + path
    async with bench.http.request(method, url, headers=opened.headers, **options) as answer:
        return await answer.json()


async def _download(bench: Bench, opened: Opened, path: str) -> bytes:
    url = f"{_url(bench, opened)}/files/{path}"
    async with bench.http.get(url, headers=opened.headers) as answer:
        return await answer.read()


def _url(bench: Bench, opened: Opened) -> str:
    return f"{bench.installation.url}/v1/conversations/{opened.id}"
