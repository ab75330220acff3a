"""How long it takes to open a conversation: warm, cold, and many at once."""

import asyncio
import itertools
import re
import time
from collections import Counter
from statistics import median, quantiles

from benchmarks.figures import Bound, Figure
from benchmarks.platform import baselines
from benchmarks.platform.bench import BASELINES, Bench, Results, quiet
from mothership.sandboxes import is_from_pool
from tests.cluster.installing import SANDBOX_NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.support.model import say

BURST = 50
WRITE = re.compile(
    r'^apiserver_request_total\{.*resource="(sessionsandboxes|agentprofiles|pods|secrets|'
    r'networkpolicies|events|resourcequotas)".*subresource="(\w*)",'
    r'verb="(?:POST|PUT|PATCH|APPLY|DELETE\w*)".*\} (\S+)$',
    re.MULTILINE,
)


def api_writes(bench: Bench) -> Counter[str]:
    """Counts the requests that the API server has had so far, from any client."""
    counts: Counter[str] = Counter()
    for resource, part, count in WRITE.findall(bench.system("get", "--raw=/metrics")):
        counts[f"{resource}/{part}".rstrip("/")] += int(float(count))
    assert counts, "The API server's metrics have changed their form."
    return counts


async def warm_ms(bench: Bench, agent: str) -> float:
    """Times one open from a full pool. The Service picks the broker."""
    opened = await bench.open(agent)
    assert is_from_pool(await bench.finish(opened))
    await bench.settle(agent)
    return opened.seconds * 1000


async def warm(bench: Bench) -> Results:
    ours, floor = [], []
    async with bench.profile(size=2) as agent, baselines.raw_writes(bench) as raw:
        await bench.settle(agent)
        for _ in range(3):
            await warm_ms(bench, agent)
        for _ in bench.samples(30):
            prepared = await raw.prepare()
            await raw.connect()
            await quiet()
            floor.append(await raw.seconds(prepared) * 1000)
            await quiet()
            ours.append(await warm_ms(bench, agent))
        before = api_writes(bench)
        for _ in range(3):
            await warm_ms(bench, agent)
        writes = api_writes(bench) - before
    yield Figure("Warm open, beside two raw writes", median(ours), median(floor), "ms", most=6)
    spawns = []
    for _ in bench.samples(5):
        await quiet()
        spawns.append(await baselines.kubespawner_seconds(bench) * 1000)
    yield Figure("Warm open, beside KubeSpawner", median(ours), median(spawns), "ms", most=1 / 50)
    each = ", ".join(f"{name} {count / 3:.1f}" for name, count in sorted(writes.items()))
    yield f"API writes per conversation: {writes.total() / 3:.0f} ({each})"


async def cold(bench: Bench) -> Results:
    """The kubelet waits 300 ms for any pod that has a volume, so both kinds are measured."""
    ours, floor, bare_memory = [], {False: [], True: []}, []
    cluster, image = bench.system.cluster, bench.shippy["image"]
    cpu = bench.shippy["resources"]["cpu"]
    async with bench.profile(size=0) as agent:
        for _ in bench.samples(15):
            for volume, seconds in floor.items():
                await quiet()
                began = time.perf_counter()
                async with baselines.bare_pod(bench, image, baselines.BARE, cpu, volume) as pod:
                    seconds.append(time.perf_counter() - began)
                    name = pod["metadata"]["name"]
                    bare_memory.append(Kubectl(cluster, BASELINES).resident_mb(name))
                await asyncio.sleep(1.5)
            marker = await bench.installation.model.script(say("Aye."))
            await quiet()
            opened = await bench.open(agent, marker, until="TEXT_MESSAGE_CONTENT")
            ours.append(opened.seconds)
            assert not is_from_pool(await bench.finish(opened))
            await asyncio.sleep(1.5)
    yield Figure("Cold open, beside a bare pod", median(ours), median(floor[False]), "s", most=1.15)
    yield Figure("  beside one with a volume", median(ours), median(floor[True]), "s", most=1.15)
    async with bench.profile(size=2) as agent:
        await bench.settle(agent)
        sandboxes = Kubectl(cluster, SANDBOX_NAMESPACE)
        pods = sandboxes.items("pods", f"--selector=mothership.dev/agent={agent}")
        memory = [sandboxes.resident_mb(pod["metadata"]["name"]) for pod in pods]
    name = "Idle sandbox, beside Python with the SDK"
    yield Figure(name, median(memory), median(bare_memory), "MB", most=1.15)


async def burst(bench: Bench) -> Results:
    ours, floor, names = [], [], []
    ways = list(itertools.product(bench.broker_urls(), repeat=2))
    async with bench.profile(size=BURST) as agent, baselines.raw_writes(bench) as raw:
        for _ in bench.samples(5):
            await bench.settle(agent)
            prepared = [await raw.prepare() for _ in range(BURST)]
            users = [bench.sign_in() for _ in range(BURST)]
            await asyncio.gather(*(raw.connect() for _ in range(BURST)))
            await quiet()
            floor.append(_p90_ms(await asyncio.gather(*map(raw.seconds, prepared))))
            await quiet()
            opened = await asyncio.gather(
                *(
                    bench.open(agent, urls=urls, headers=user)
                    for user, urls in zip(users, itertools.cycle(ways))
                )
            )
            ours.append(_p90_ms([each.seconds for each in opened]))
            names += [await bench.finish(each) for each in opened]
    yield Figure("50 opens at once, p90, beside raw writes", median(ours), median(floor), "ms", 6)
    yield Bound("  given twice", len(names) - len(set(names)), "", most=0)
    yield Bound("  not from the pool", sum(not is_from_pool(name) for name in names), "", most=0)


def _p90_ms(seconds: list[float]) -> float:
    return quantiles(seconds, n=10, method="inclusive")[-1] * 1000
