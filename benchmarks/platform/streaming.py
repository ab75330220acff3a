"""Measures streaming from model to client: the delay of one stream, and the rate of many."""

import asyncio
import contextlib
import json
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from statistics import median

import aiohttp

from agent_runtime.protocol import RUNTIME_PORT
from benchmarks.figures import Bound, Figure
from benchmarks.platform import baselines, scale, standins
from benchmarks.platform.bench import Bench, Results, events, quiet
from tests.cluster.installing import MODEL_KEY
from tests.support.messages_replies import Reply, time_of

TOKENS = 200
CONVERSATIONS = 200


async def delay(bench: Bench) -> Results:
    """Each token is the time at which the scripted server sent it, by the clock that all share."""
    ours, direct = [], []
    async with bench.profile(size=1) as agent:
        for _ in bench.samples(6):
            await bench.settle(agent)
            url, user = bench.installation.url, bench.sign_in()
            conversation = await bench.post(agent, url, user)
            await asyncio.sleep(3)
            await bench.settle(agent)
            marker = await bench.installation.model.script(*[Reply(text="", ticks=TOKENS)] * 2)
            direct += await _directly(bench, marker)
            async with bench.socket(url, conversation, user) as socket:
                await socket.send_json({"type": "message", "id": "first", "text": marker})
                ours += [_age_ms(e["delta"]) async for e in events(socket) if "delta" in e]
            await bench.http.delete(f"{url}/v1/conversations/{conversation}", headers=user)
    assert len(ours) == len(direct) > 0
    yield f"A token's delay, p50: {median(ours):.2f} ms, and {median(direct):.2f} ms directly"
    yield Bound("  added", median(ours) - median(direct), "ms", most=10)


async def _directly(bench: Bench, marker: str) -> list[float]:
    messages = [{"role": "user", "content": marker}]
    body = {"model": "any", "max_tokens": 1000, "stream": True, "messages": messages}
    headers = {"x-api-key": MODEL_KEY, "anthropic-version": "2023-06-01"}
    url = f"{bench.installation.model.url}/v1/messages"
    async with bench.http.post(url, json=body, headers=headers) as answer:
        deltas = (json.loads(line[5:]) async for line in answer.content if b"text_delta" in line)
        return [_age_ms(each["delta"]["text"]) async for each in deltas]


def _age_ms(sent: str) -> float:
    return (time.time() - time_of(sent)) * 1000


async def streams(bench: Bench) -> Results:
    url, source = bench.broker_urls()[0], f"ws://{standins.NETWORK[-2]}:{RUNTIME_PORT}/relay"
    program = Path(__file__).with_name("relay.py").read_text()
    command = ["python", "-c", program, str(baselines.PORT), source]
    image = bench.pods("broker")[0]["spec"]["containers"][0]["image"]
    ours, floor = [], []
    conversations = await scale.populate(bench, CONVERSATIONS)
    async with baselines.bare_pod(bench, image, command) as pod:
        relay = f"http://{pod['status']['podIP']}:{baselines.PORT}"
        for _ in bench.samples(3):
            floor.append(await _rate([bench.dialer.ws_connect(relay) for _ in conversations]))
            ours.append(await _rate([_caught_up(bench, url, *each) for each in conversations]))
    name = "200 streams on one broker, beside a bare relay"
    yield Figure(name, median(ours), median(floor), "/s", least=0.35)
    yield f"  its peak memory: {scale.peak_mb(bench, 'broker'):.0f} MB"


@contextlib.asynccontextmanager
async def _caught_up(
    bench: Bench, url: str, conversation: str, user: dict[str, str]
) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
    async with bench.socket(url, conversation, user, after=2**53) as socket:
        while (await socket.receive_json())["type"] != "status":
            pass
        yield socket


async def _rate(connecting: list[AbstractAsyncContextManager]) -> float:
    """Returns the events per second, from the first message to the last event."""

    async def count(socket: aiohttp.ClientWebSocketResponse) -> int:
        await socket.send_json({"type": "message", "id": uuid.uuid4().hex, "text": "!stream"})
        return sum(["delta" in event async for event in events(socket)])

    async with contextlib.AsyncExitStack() as stack:
        sockets = [await stack.enter_async_context(each) for each in connecting]
        await quiet()
        began = time.perf_counter()
        counts = await asyncio.gather(*map(count, sockets))
        assert set(counts) == {standins.EVENTS}
        return sum(counts) / (time.perf_counter() - began)
