"""What one user who does everything harmful at once costs another: `make bench-overload`.

It runs inside `tests/cluster/run`, on the test installation with the chart's own limits.
"""

import asyncio
import contextlib
import sys
import time
from collections.abc import Iterator
from statistics import quantiles

from benchmarks.figures import HEADING, Figure
from tests.cluster.installing import API_PORT, NAMESPACE, RELEASE, SANDBOX_NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import choose_cluster
from tests.cluster.reaching import reach
from tests.overload import overloading, small_query
from tests.support.installation import Installation
from tests.support.model import call, say
from tests.support.talking import Talk

POSITIONS = 1_000_000
SANDBOX_CPU = "90m"
"""The default request is 100m, but then the ten sandboxes would not fit on two cores."""


async def sample(installation: Installation, talk: Talk, seconds: int) -> dict[str, list[float]]:
    """Milliseconds for a run, with two model calls and a command, and for a small query."""
    times: dict[str, list[float]] = {"A run": [], "A small query": []}
    until = time.monotonic() + seconds
    async with installation.http(talk.client.token) as http:
        while time.monotonic() < until:
            marker = await installation.model.script(call("shell", command="true"), say("Done."))
            began = time.perf_counter()
            assert (await talk.ask(marker)).outcome == "success"
            ran = time.perf_counter()
            await small_query(http)
            times["A run"].append(1000 * (ran - began))
            times["A small query"].append(1000 * (time.perf_counter() - ran))
            await asyncio.sleep(1)
    return times


async def beside_a_busy_loop(installation: Installation) -> dict[str, list[float]]:
    async with installation.talk() as talk, installation.talk() as busy:
        await busy.begin("while :; do :; done")
        await sample(installation, talk, 10)  # The pool refills meanwhile.
        return await sample(installation, talk, 40)


@contextlib.contextmanager
def realistic_sandboxes() -> Iterator[None]:
    """Raise the test profile's tiny CPU request, which sets a sandbox's share of a busy node."""
    kubectl, profile = Kubectl(choose_cluster(), SANDBOX_NAMESPACE), "agentprofile/shippy"
    before = kubectl.get(profile)["spec"]["resources"]
    kubectl.patch(profile, {"spec": {"resources": {"cpuRequest": SANDBOX_CPU}}})
    try:
        yield
    finally:
        kubectl.patch(profile, {"spec": {"resources": before}})


async def measure() -> bool:
    installation, system = Installation.of_cluster(), Kubectl(choose_cluster(), NAMESPACE)
    baseline = await beside_a_busy_loop(installation)
    with reach(system, f"service/{RELEASE}-skylight", API_PORT) as maritime_url:
        async with installation.talk() as talk:
            await sample(installation, talk, 1)
            async with overloading(installation, maritime_url, positions=POSITIONS) as overload:
                phases = {"all but the stalled uploads": await sample(installation, talk, 60)}
                overload.add_stalled_uploads()
                phases["everything"] = await sample(installation, talk, 60)
    met = True
    print(HEADING)
    for phase, ours in phases.items():
        for name, times in ours.items():
            for percent in (50, 90):
                pair = (quantiles(each, n=100)[percent - 1] for each in (times, baseline[name]))
                figure = Figure(f"{name}, p{percent}: {phase}", *pair, "ms", most=3)
                print(figure)
                met &= figure.met
            print(f"  slowest {max(times):.0f} ms, beside {max(baseline[name]):.0f} ms")
    for component in ("broker", "skylight"):
        for pod in system.live_pods(f"app.kubernetes.io/component={component}"):
            peak = system.resident_mb(pod["metadata"]["name"], "VmHWM")
            restarts = pod["status"]["containerStatuses"][0]["restartCount"]
            print(f"{component}: peak {peak:.0f} MB, {restarts} restarts")
    for attempt, outcomes in overload.outcomes.items():
        print(f"  {attempt}: {outcomes}")
    return met


if __name__ == "__main__":
    with realistic_sandboxes():
        sys.exit(0 if asyncio.run(measure()) else 1)
