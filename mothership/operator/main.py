"""The operator's process. kopf watches, logs in and handles signals.

Only `on.event` handlers are used, because kopf's others add finalizers or write annotations.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import Any, NoReturn, cast

import h11
import kopf
from prometheus_client import CollectorRegistry, ProcessCollector

from mothership import metrics, side_ports
from mothership.operator.controller import Controller
from mothership.operator.metrics import OperatorMetrics
from mothership.operator.reconciler import Reconciler
from mothership.operator.settings import OperatorSettings
from mothership.sandboxes.kube_api import PAGE_OBJECTS, TIMEOUT_SECONDS, Json, Kind, KubeApi
from mothership.sandboxes.objects import POD, PROFILE, SANDBOX, SANDBOX_LABEL
from mothership.settings import load
from mothership.tasks import logging_outages

WORKERS = 16
# Without an identity kopf looks up the user's name, and a uid that the cluster chose may have none.
IDENTITY = "mothership-operator"


def main() -> None:
    logging.getLogger("kopf").setLevel(logging.WARNING)  # It would log every event.
    asyncio.run(run(load(OperatorSettings)))


async def run(settings: OperatorSettings) -> None:
    async with KubeApi.open(settings.sandbox_namespace) as api:
        # Fail now if the CRD is missing. kopf looks for it once, and would then watch nothing.
        await api.versions(SANDBOX)
        controller, registry = Controller(Reconciler(api, settings)), CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(OperatorMetrics(controller))
        with metrics.serving(settings.metrics_port, registry):
            # On this event loop, so that the probe also fails if the loop is stuck.
            probe = side_ports.http(partial(_health, controller))
            async with side_ports.serving(side_ports.listen(settings.health_port), probe):
                await _control(controller, settings)


async def _health(controller: Controller, _: h11.Request) -> side_ports.Page:
    stale = controller.stale_watches()
    if not stale:
        return side_ports.Page(HTTPStatus.OK, b"The watches are current.\n")
    problem = f"The watch on {' and '.join(stale)} is stale.\n"
    return side_ports.Page(HTTPStatus.INTERNAL_SERVER_ERROR, problem.encode())


async def _control(controller: Controller, settings: OperatorSettings) -> None:
    jobs = [
        _repeat(controller.sweep, settings.sweep_seconds),
        _repeat(controller.tend_pools, settings.sweep_seconds),
        _repeat(controller.audit, settings.audit_seconds),
        *(controller.queue.work() for _ in range(WORKERS)),
    ]
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(job) for job in jobs]
        await kopf.operator(
            registry=_handlers(controller),
            settings=_kopf_settings(),
            standalone=True,
            namespaces=[settings.sandbox_namespace],
            identity=cast(Any, IDENTITY),
        )
        for task in tasks:
            task.cancel()


async def _repeat(job: Callable[[], Awaitable[None]], seconds: float) -> NoReturn:
    while True:
        await asyncio.sleep(seconds)
        with logging_outages("chore failed", chore=job.__name__):
            await job()


def _kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True  # It would need to read every namespace and CRD.
    settings.posting.enabled = False
    settings.networking.connect_timeout = TIMEOUT_SECONDS
    settings.networking.request_timeout = 6 * TIMEOUT_SECONDS
    # Together, these two keep a restart from holding every raw object in memory at once.
    settings.watching.chunk_size = PAGE_OBJECTS
    settings.queueing.idle_timeout = 0.1
    settings.watching.label_selectors[POD.api_version, POD.plural] = SANDBOX_LABEL
    return settings


def _handlers(controller: Controller) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()
    kopf.on.login(registry=registry)(kopf.login_with_service_account)
    _watch(registry, SANDBOX, controller.see_sandbox)
    _watch(registry, POD, controller.see_pod)
    _watch(registry, PROFILE, controller.profiles.record)
    return registry


def _watch(registry: kopf.OperatorRegistry, kind: Kind, see: Callable[[Json, bool], None]) -> None:
    @kopf.on.event(kind.api_version, kind.plural, id=kind.plural, registry=registry)
    async def handle(event: kopf.RawEvent, **_: Any) -> None:
        see(cast(Json, event["object"]), event["type"] == "DELETED")
