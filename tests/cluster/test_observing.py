"""What Prometheus and a log collector get from the real pods."""

import json

import pytest

from tests.cluster.pods import metric_of, pods_of
from tests.cluster.waiting import eventually
from tests.support.model import call, say

pytestmark = pytest.mark.cluster


def pods(system, component):
    found = pods_of(system, component)
    return [f"pod/{pod['metadata']['name']}" for pod in found]


def total(system, component, metric, **labels):
    return sum(metric_of(system, pod, metric, **labels) for pod in pods(system, component))


async def test_one_run_shows_in_the_metrics_and_in_each_log_without_its_words(
    system, sandboxes, converse, sandbox_of, add_profile, model
):
    talk = await converse(agent := add_profile(), user="ana")
    marker = await model.script(call("shell", command="echo Albatross"), say("Albatross"))
    await talk.ask(f"Albatross {marker}")
    name = (await sandbox_of(talk)).name

    assert total(system, "broker", "mothership_runs_ended_total", agent=agent) == 1
    mine = {"agent": agent, "phase": "Ready", "claimed": "true"}
    await eventually(lambda: total(system, "operator", "mothership_sandboxes", **mine) == 1)
    await eventually(lambda: total(system, "operator", "mothership_pool_warm", agent="shippy"))
    brokers = "\n".join(system("logs", pod) for pod in pods(system, "broker"))
    inside = sandboxes("logs", name)
    lines = [json.loads(line) for line in brokers.splitlines() if name in line]
    assert {"run started", "model called", "run ended"} <= {
        line["event"] for line in lines if line.get("run") == 1
    }
    assert [line["user"] for line in lines if line.get("audit")] == ["ana"]
    assert 1 in [json.loads(line).get("run") for line in inside.splitlines()]
    assert not any(secret in brokers + inside for secret in ("Albatross", talk.client.token))
