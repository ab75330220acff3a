"""Guarantee 6, with the chart's own limits. `make bench-overload` times the same."""

import asyncio
import time

import pytest

from tests.cluster.installing import API_PORT, RELEASE
from tests.cluster.pods import container_of
from tests.cluster.reaching import reach
from tests.overload import overloading, small_query
from tests.support.model import say

pytestmark = [pytest.mark.cluster, pytest.mark.disrupts_cluster]

SECONDS = 30
EXPECTED = {
    "a large head": {"431", "cut"},
    "a large head at the gateway": {"431", "cut"},
    "a million wrong messages": {"413"},
    "nested lists in a schema": {"413"},
    "a million wrong types": {"422"},
    "unknown keys before auth": {"4401"},
    "nested lists with no token": {"401"},
    "16 MB model requests": {"400"},
    "model calls outside a run": {"403"},
    "idle gateway connections": {"held"},
    "sockets that never read": {"opened"},
    "sockets on one conversation": {"1013"},
    "one long name in Parquet": {"400"},
    "request loops": {"200"},
}
"""Ways in which these must have ended. The other attempts may still be waiting for their turn."""


def restarts(system):
    pods = system.live_pods(f"app.kubernetes.io/instance={RELEASE}")
    return {
        pod["metadata"]["name"]: container_of(pod)["restartCount"]
        for pod in pods
        if pod["status"]["phase"] == "Running"
    }


async def keep_working(talk, http, model):
    until = time.monotonic() + SECONDS
    while time.monotonic() < until:
        assert (await talk.ask(await model.script(say("Here.")))).text == "Here."
        assert (await small_query(http))["count"] == 1
        await asyncio.sleep(1)


async def test_one_user_who_does_everything_at_once_stops_nobody(
    installation, system, converse, model
):
    before, neighbour = restarts(system), await converse()
    with reach(system, f"service/{RELEASE}-skylight", API_PORT) as maritime_url:
        async with (
            installation.http(neighbour.client.token) as http,
            overloading(installation, maritime_url, positions=100_000) as overload,
        ):
            await keep_working(neighbour, http, model)
            overload.add_stalled_uploads()
            await keep_working(neighbour, http, model)
            newcomer = await converse()
            assert await newcomer.output("echo in") == "in\n"

    assert restarts(system) == before
    unmet = {
        name for name, ways in EXPECTED.items() if not ways & set(overload.outcomes.get(name, ()))
    }
    assert not unmet, overload.outcomes
    assert not any("500" in ways for ways in overload.outcomes.values()), overload.outcomes
