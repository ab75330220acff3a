"""The operator's Prometheus metrics, computed from its watch caches at each scrape."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from mothership.operator.controller import Controller


class OperatorMetrics(Collector):
    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Yield the gauges. This runs in the metrics server's thread, so it copies the caches."""
        controller = self._controller
        counts = Counter(
            (each.spec.agent, each.status.phase, "true" if each.spec.user else "false")
            for each in controller.sandboxes.objects.copy().values()
        )
        statuses = {
            (name,): profile.get("status", {})
            for name, profile in controller.profiles.objects.copy().items()
        }
        yield _gauge("sandboxes", "SessionSandboxes", ["agent", "phase", "claimed"], counts)
        warm = {agent: status.get("warm", 0) for agent, status in statuses.items()}
        yield _gauge("pool_warm", "Sandboxes that are ready to be claimed", ["agent"], warm)
        problems = {agent: "poolProblem" in status for agent, status in statuses.items()}
        yield _gauge("pool_problem", "1 while a pool cannot be filled", ["agent"], problems)
        stale = {(): bool(controller.stale_watches())}
        yield _gauge("watch_stale", "1 while a watch has gone silent", [], stale)


def _gauge(
    name: str, meaning: str, labels: list[str], values: Mapping[Any, float]
) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"mothership_{name}", meaning, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge
