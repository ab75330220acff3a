"""Takes the receipt from an upstream's response, and stores it in the conversation's transcript.

This is the only writer of `receipt` events. The receipt is stored before the sandbox gets the
response, so it exists by the time that an answer can cite it. The body is never read.
"""

from dataclasses import replace
from datetime import datetime

import httpx
import structlog
from pydantic import ValidationError

from mothership import metrics, shares
from mothership.errors import TooManyRequests, Unavailable
from mothership.gateway.access import GatewayParts
from mothership.limits import reached
from mothership.receipts import MAX_HEADER_BYTES, RESPONSE_HEADER, Receipt, StoredReceipt
from mothership.store.records import Change, Conversation
from mothership.transcript import custom_event
from mothership.upstream_headers import holds_token

logger = structlog.get_logger()

ERROR_HEADER = "Mothership-Receipt-Error"
MAX_PER_RUN = 100
MAX_PER_CONVERSATION = 1000
MAX_REASON_CHARS = 300
COMMIT_COST = 1  # In requests.


class Dropped(Exception):
    """A receipt cannot be stored. The message says why, for the upstream's author."""


async def take(
    gateway: GatewayParts,
    conversation: Conversation,
    upstream: str,
    response: httpx.Response,
    token: str,
) -> dict[str, str]:
    """Store the response's receipt, if it has one, and return the headers to add for the sandbox.

    Those hold the stored receipt with its id, or the reason why it was dropped. Either way the
    call succeeds. `conversation` is the row as it was when the call began.
    """
    header = response.headers.get(RESPONSE_HEADER)
    if header is None or not response.is_success:
        return {}
    gateway.shares.pace.charge(
        conversation.user_id, COMMIT_COST + shares.cost_of_parsing(len(header), header.count(","))
    )
    try:
        stored = await _store(gateway, conversation, upstream, _parse(header, token))
    except Dropped as dropped:
        reason = str(dropped)[:MAX_REASON_CHARS].encode("unicode_escape").decode()
        logger.warning("receipt dropped", **conversation.log_fields, to=upstream, reason=reason)
        metrics.RECEIPTS.labels(upstream, "dropped").inc()
        return {ERROR_HEADER: reason.strip()}
    metrics.RECEIPTS.labels(upstream, "stored").inc()
    return {RESPONSE_HEADER: stored.to_header()}


def _parse(header: str, token: str) -> Receipt:
    if len(header) > MAX_HEADER_BYTES or not header.isascii():
        raise Dropped(f"A receipt must be ASCII JSON of at most {MAX_HEADER_BYTES:,} bytes.")
    try:
        receipt = Receipt.model_validate_json(header)
    except ValidationError as error:
        # The reason names a field and no value, since it is logged. A field's name is the
        # upstream's text too, so it could still be the token.
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        at = f" at {place}" if place and not holds_token(place, token) else ""
        raise Dropped(f"The receipt is invalid{at}: {problem['msg']}") from None
    if holds_token(receipt.to_header(), token):
        raise Dropped("The receipt holds the user's token, which a sandbox must not learn.")
    return receipt


async def _store(
    gateway: GatewayParts, conversation: Conversation, upstream: str, receipt: Receipt
) -> StoredReceipt:
    if conversation.run is None:
        raise Dropped("No run was in progress, and a receipt is stored only as part of one.")
    try:
        changed = await gateway.store.change(
            conversation.id, add_receipt, conversation.run.number, upstream, receipt
        )
    except (TooManyRequests, Unavailable) as error:
        raise Dropped(str(error)) from None
    if not changed:
        raise Dropped("The run ended before the upstream answered.")
    return _numbered(receipt, changed.receipts, upstream)


def add_receipt(
    conversation: Conversation, now: datetime, run_number: int, upstream: str, receipt: Receipt
) -> Change | None:
    """Add a receipt to that run, with the conversation's next id. This is a transition."""
    run = conversation.run
    if run is None or run.number != run_number or run.stop:
        return None
    if conversation.receipts >= MAX_PER_CONVERSATION:
        message = f"A conversation may have {MAX_PER_CONVERSATION:,} receipts. Start a new one."
        raise reached("receipts_per_conversation", message)
    if conversation.receipts - run.receipts_before >= MAX_PER_RUN:
        raise reached("receipts_per_run", f"A run may have {MAX_PER_RUN} receipts.")
    number = conversation.receipts + 1
    event = custom_event("receipt", _numbered(receipt, number, upstream).to_value())
    return Change(replace(conversation, receipts=number), [event])


def _numbered(receipt: Receipt, number: int, upstream: str) -> StoredReceipt:
    return StoredReceipt.model_construct(**dict(receipt), id=f"r{number}", upstream=upstream)
