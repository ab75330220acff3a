"""Sends what alerts find to their webhooks, signed as Standard Webhooks specifies.

An alert's messages go in order, and each at least once. A replica claims the alert in a commit
before it sends, and notes in another how far it came. After a crash between the two, a message is
sent again with the same id.
"""

import asyncio
import base64
import hmac
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import httpx
import structlog

from skylight_api.alerting import editing, stored
from skylight_api.alerting.reporting import Shown
from skylight_api.alerting.stored import Delivery, Opened
from skylight_api.scope import Owner
from skylight_api.settings import Settings, Webhook
from skylight_api.store import Store
from skylight_api.store.partitions import retrying
from skylight_api.wording import ENGLISH

logger = structlog.get_logger()

ANSWER_SECONDS = 10
MESSAGES_AT_ONCE = 50
CLAIM = timedelta(seconds=60)
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=5), timedelta(hours=1)
GIVE_UP_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Message:
    id: str
    body: bytes
    progress: Mapping[str, object]
    """The fields of the alert's `Delivery` once this message has arrived."""


def signature(key: bytes, id: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(key, f"{id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


class Sender:
    def __init__(self, store: Store, settings: Settings, http: httpx.AsyncClient) -> None:
        self._store, self._settings, self._http = store, settings, http

    def is_due(self, opened: Opened, now: datetime) -> bool:
        """Whether an alert has something to send, and may send it now."""
        alert, delivery = opened.alert, opened.alert.delivery
        if delivery is None or (delivery.not_before and delivery.not_before > now):
            return False
        allowed = editing.allowed_webhooks(alert, opened.owner, self._settings.skylight_webhooks)
        problem = alert.problem.code if alert.problem else None
        has_news = delivery.sent < alert.last_number or delivery.told != problem
        return has_news and delivery.webhook in allowed

    async def deliver(self, owner: Owner, alert_id: str, now: datetime) -> None:
        """Send an alert's messages until one fails, unless another replica is doing so."""
        claimed = await asyncio.to_thread(self._claim, owner, alert_id, now)
        if claimed is None:
            return
        claim, messages = claimed
        webhook = self._settings.skylight_webhooks[claim.webhook]
        reached, stop_at = claim.but(not_before=None), time.monotonic() + CLAIM.seconds / 2
        for message in messages:
            if not await self._post(claim.webhook, webhook, message):
                wait = min(FIRST_RETRY * 2 ** min(reached.failures, 16), LONGEST_RETRY)
                not_before = max(now, datetime.now(UTC)) + wait
                reached = reached.but(failures=reached.failures + 1, not_before=not_before)
                break
            reached = reached.but(failures=0, **message.progress)
            if time.monotonic() > stop_at:
                break
        await asyncio.to_thread(self._release, owner, alert_id, claim, reached)

    async def _post(self, name: str, webhook: Webhook, message: Message) -> bool:
        """Send one message. A redirect is a failure, and the answer's body is never read."""
        timestamp = int(time.time())
        headers = {
            "content-type": "application/json",
            "webhook-id": message.id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": signature(webhook.key, message.id, timestamp, message.body),
        }
        try:
            async with (
                asyncio.timeout(ANSWER_SECONDS),
                self._http.stream(
                    "POST",
                    webhook.url,
                    content=message.body,
                    headers=headers,
                    follow_redirects=False,
                ) as response,
            ):
                if response.is_success:
                    return True
                cause = f"HTTP {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            cause = type(error).__name__  # Its text may quote the address, which may hold a secret.
        logger.warning("a webhook did not accept a message", webhook=name, cause=cause)
        return False

    @retrying
    def _claim(self, owner: Owner, id: str, now: datetime) -> tuple[Delivery, list[Message]] | None:
        with stored.changing(self._store.partition(owner)) as draft:
            alert = draft.alerts.get(id)
            if alert is None or alert.delivery is None:
                return None
            opened = Opened(owner, alert, draft.before.journal(alert))
            shown = Shown.of(opened, self._store, self._settings)
            if not (self.is_due(opened, now) and shown.loads.support(opened.journal)):
                return None
            delivery, messages = _prepare(shown, alert.delivery, now)
            claim = delivery.but(not_before=now + CLAIM)
            draft.alerts[id] = alert.but(delivery=claim)
        return claim, messages

    @retrying
    def _release(self, owner: Owner, id: str, claim: Delivery, reached: Delivery) -> None:
        partition = self._store.partition(owner)
        if id not in partition.read().alert_files:
            return  # A change would make an erased owner's folder again.
        with stored.changing(partition) as draft:
            alert = draft.alerts.get(id)
            if alert and alert.delivery == claim:
                draft.alerts[id] = alert.but(delivery=reached)


def _prepare(shown: Shown, delivery: Delivery, now: datetime) -> tuple[Delivery, list[Message]]:
    """Return the next messages, and the delivery moved past what will never be sent."""
    alert = shown.opened.alert
    waiting = [each for each in shown.opened.journal.matches if each.number > delivery.sent]
    fresh = [each for each in waiting if each.found_at + GIVE_UP_AFTER > now]
    sent = fresh[0].number - 1 if fresh else alert.last_number
    given_up = sum(each.number <= sent for each in waiting)
    delivery = delivery.but(sent=sent, given_up=delivery.given_up + given_up)
    messages = []
    for match in fresh[:MESSAGES_AT_ONCE]:
        fired = shown.as_fired(match, ENGLISH, unread=True)
        data = fired.model_dump(mode="json", exclude={"unread"})
        body = _body("alert.fired", match.found_at, data)
        messages.append(Message(fired.id, body, {"sent": match.number}))
    code = alert.problem.code if alert.problem else None
    if code != delivery.told:
        data = {"alert": alert.name, "alert_id": alert.id, "owner": str(shown.opened.owner)}
        data |= {"code": code, "detail": alert.problem and alert.problem.en}
        body = _body("alert.stopped" if code else "alert.resumed", now, data)
        progress = {"told": code, "notices": delivery.notices + 1}
        messages.append(
            Message(f"{alert.id}-{code or 'resumed'}-{delivery.notices}", body, progress)
        )
    return delivery, messages


def _body(type: str, moment: datetime, data: object) -> bytes:
    return json.dumps({"type": type, "timestamp": moment.isoformat(), "data": data}).encode()
