"""Keeps alerts evaluated and sent for as long as the API runs, with what its queries leave."""

import asyncio
import time
from concurrent.futures import Executor
from datetime import UTC, datetime

import structlog

from skylight_api.alerting.evaluating import Evaluator
from skylight_api.alerting.stored import Opened
from skylight_api.alerting.webhooks import Sender
from skylight_api.stopping import Job

logger = structlog.get_logger()

LEAST_REST_SECONDS, LONGEST_REST_SECONDS = 0.5, 10
WATCH_SECONDS = 0.1


async def run(evaluator: Evaluator, sender: Sender, thread: Executor) -> None:
    """Run rounds until cancelled. Each is followed by a rest as long as itself, within limits."""
    sending: dict[str, asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as tasks:
        while True:
            began = time.monotonic()
            alerts = await _round(evaluator, thread)
            due: dict[str, list[Opened]] = {}
            for each in alerts:
                if each.alert.delivery and sender.is_due(each, datetime.now(UTC)):
                    due.setdefault(each.alert.delivery.webhook, []).append(each)
            # One task for each webhook, so that a slow receiver delays only its own messages.
            for webhook, waiting in due.items():
                if webhook not in sending or sending[webhook].done():
                    sending[webhook] = tasks.create_task(_send(sender, waiting))
            worked = time.monotonic() - began
            await asyncio.sleep(min(max(worked, LEAST_REST_SECONDS), LONGEST_REST_SECONDS))


async def _round(evaluator: Evaluator, thread: Executor) -> list[Opened]:
    job = Job()
    done = asyncio.get_running_loop().run_in_executor(thread, job.run, evaluator.run_round)
    try:
        while not done.done():
            await asyncio.wait([done], timeout=WATCH_SECONDS)
            evaluator.stop_overdue()
    finally:
        while not done.done():
            job.stop()
            await asyncio.wait([done], timeout=WATCH_SECONDS)
        failure = done.exception()
    if failure:
        logger.error("alerts were not evaluated", exc_info=failure)
        return []
    return done.result()


async def _send(sender: Sender, alerts: list[Opened]) -> None:
    for each in alerts:
        try:
            await sender.deliver(each.owner, each.alert.id, datetime.now(UTC))
        except Exception:
            logger.exception("an alert's messages were not sent", alert=each.alert.id)
