"""Alerts. No sandbox is given the path /v1/webhooks, so none can choose where data is sent."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, FastAPI, Response

from mothership import http_clients
from skylight_api import queries
from skylight_api.alerting import editing, running, schemas
from skylight_api.alerting.evaluating import Evaluator
from skylight_api.alerting.reporting import Inbox
from skylight_api.alerting.webhooks import ANSWER_SECONDS, Sender
from skylight_api.queries import Model
from skylight_api.web import lanes, writing
from skylight_api.web.context import Backend, Caller, Calling


@contextlib.asynccontextmanager
async def _evaluating(app: FastAPI) -> AsyncIterator[None]:
    backend: Backend = app.state.backend
    app.state.evaluator = Evaluator(backend.store)
    with ThreadPoolExecutor(1, "alerts", lanes.lower_priority) as thread:
        async with http_clients.create(timeout=ANSWER_SECONDS) as http:
            sender = Sender(backend.store, backend.settings, http)
            task = asyncio.create_task(running.run(app.state.evaluator, sender, thread))
            try:
                yield
            finally:
                task.cancel()
                await asyncio.wait([task])


router = APIRouter(prefix="/v1", tags=["alerts"], lifespan=_evaluating)


@router.get("/alerts", response_model=schemas.AlertList)
async def list_alerts(caller: Calling) -> Response:
    """Your alerts and your organisations', each with its count of unread matches."""
    return await _answer(caller, lambda: _inbox(caller).alerts())


@router.post("/alerts/add", response_model=schemas.Alert)
async def add_alert(caller: Calling, alert: schemas.NewAlert) -> Response:
    """Adds a standing search. The same name and search again changes nothing."""

    def work() -> Response:
        with caller.snapshot():  # It explains a search that a removal or its memory has ended.
            id, warnings = editing.add(caller.backend.store, caller.viewer, alert)
        caller.request.app.state.evaluator.notice(caller.viewer.acting_for(alert.owner))
        return writing.one(_inbox(caller).alert(id, warnings), caller.language)

    return await caller.in_turn(caller.backend.local_lane, work)


@router.post("/alerts/remove", response_model=schemas.Alert)
async def remove_alert(caller: Calling, alert: queries.Owned) -> Response:
    """Deletes an alert and its matches for good, and returns it as it was."""

    def work() -> Model:
        partition, inbox = caller.partition(alert.owner), _inbox(caller)
        own = (each.alert for each in inbox.opened if each.owner == partition.owner)
        id = editing.find(own, alert.name, partition.owner).id
        record = inbox.alert(id)
        editing.remove(partition, id)
        return record

    return await _answer(caller, work)


@router.post("/alerts/fired", response_model=schemas.FiredPage)
async def list_fired(caller: Calling, query: schemas.FiredQuery) -> Response:
    """What has fired, newest first. It marks nothing as read."""
    return await _answer(caller, lambda: _inbox(caller).fired(query, caller.language))


@router.post("/alerts/read", response_model=schemas.AlertList)
async def mark_as_read(caller: Calling, marks: schemas.ReadMarks) -> Response:
    """Marks matches as read for you, and returns your alerts."""

    def work() -> None:
        editing.mark_read(caller.partition("user"), _inbox(caller).opened, marks)

    await caller.in_turn(caller.backend.list_lane, work)
    return await list_alerts(caller)


@router.post("/webhooks/choose", response_model=schemas.Alert)
async def choose_webhook(caller: Calling, choice: schemas.WebhookChoice) -> Response:
    """Sends an alert's matches to one of its `webhooks_allowed` from now on, or to none."""

    def work() -> Model:
        allowed = caller.backend.settings.skylight_webhooks
        id = editing.choose_webhook(caller.partition(choice.owner), choice, allowed)
        return _inbox(caller).alert(id)

    return await _answer(caller, work)


def _inbox(caller: Caller) -> Inbox:
    return Inbox(caller.backend.store, caller.backend.settings, caller.viewer)


async def _answer(caller: Caller, work: Callable[[], Model]) -> Response:
    lane = caller.backend.list_lane
    return await caller.in_turn(lane, lambda: writing.one(work(), caller.language))
