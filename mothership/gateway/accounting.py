"""Accounts for a model call: in the user's daily allowance, the run's trace, logs and metrics.

A call first reserves the most tokens that it could use, and afterwards returns those that it is
known not to have used. So calls that run at once, or are abandoned before the model has reported
its count, cannot overspend.
"""

import asyncio
import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import get_args

import structlog

from agent_runtime.protocol import REASON_HEADER, Reason
from mothership import metrics
from mothership.errors import Unavailable
from mothership.gateway import allowlist
from mothership.gateway.access import Caller, GatewayParts
from mothership.gateway.usage import Meter, cost_usd
from mothership.limits import reached
from mothership.store.allowances import Reservation
from mothership.store.records import ModelCall
from mothership.store.traces import TOKEN_KINDS

logger = structlog.get_logger()

LARGEST_PROMPT = 1_000_000
LARGEST_IMAGE = 5_000
ADDED_PROMPT = 1_000  # What the API adds to explain tools and formats.
RECORDING_WAITS = (1, 2, 4, 8, 15)
"""Seconds between attempts to record a call while the database is unavailable."""


@dataclass
class Account:
    gateway: GatewayParts
    caller: Caller
    model: str
    reason: str
    reserved: Reservation
    most_output: int
    meter: Meter = field(default_factory=Meter)
    is_free: bool = False
    """Whether the model refused the call, or never got it."""
    _opened_at: float = field(default_factory=time.monotonic)

    @classmethod
    async def open(
        cls,
        gateway: GatewayParts,
        caller: Caller,
        request: allowlist.ModelRequest,
        body_bytes: int,
        headers: Mapping[str, str],
    ) -> "Account":
        """Reserve tokens for a call. Raise if the user's allowance does not cover it."""
        most_output = request["max_tokens"]
        most = most_input_tokens(request, body_bytes) + most_output
        reserved = await _reserve(gateway, caller, most)
        reason = _reason(caller, headers)
        return cls(gateway, caller, request["model"], reason, reserved, most_output)

    async def close(self) -> None:
        """Record the call, and replace its reservation by what it used."""
        conversation, meter = self.caller.conversation, self.meter
        most_input = self.reserved.tokens - self.most_output
        spent = 0 if self.is_free else tokens_spent(meter, most_input, self.most_output)
        for kind in TOKEN_KINDS:
            metrics.MODEL_TOKENS.labels(self.model, kind).inc(meter.tokens.get(kind, 0))
        log = logger.bind(**conversation.log_fields, model=self.model, tokens=spent)
        seconds = round(time.monotonic() - self._opened_at, 3)
        outcome = "refused" if self.is_free else "complete" if meter.complete else "cut short"
        log.info("model called", outcome=outcome, seconds=seconds)
        # A refused call has nothing for the trace, and a broker that is stopping cannot wait.
        task = asyncio.current_task()
        may_retry = not self.is_free and not (task and task.cancelling())
        for wait in (0, *RECORDING_WAITS) if may_retry else (0,):
            if wait:
                await asyncio.sleep(wait)
            with contextlib.suppress(Unavailable):
                await self._record(spent)
                return
        log.warning("a model call was not recorded")

    async def _record(self, spent: int) -> None:
        store, meter = self.gateway.store, self.meter
        if self.is_free:
            await store.allowances.release(self.reserved)
        else:
            cost = cost_usd(self.caller.profile.prices, self.model, meter.tokens)
            call = ModelCall(self.model, self.reason, meter.tokens, meter.complete, cost)
            await store.traces.add_call(self.caller.conversation, call, self.reserved, spent)


def _reason(caller: Caller, headers: Mapping[str, str]) -> str:
    """Return why the harness chose this model.

    Only a known word is kept, since the record of a call outlives its conversation.
    """
    if caller.profile.small_model is None:
        return "profile"
    given = headers.get(REASON_HEADER, "")
    return given if given in get_args(Reason) else "unstated"


async def _reserve(gateway: GatewayParts, caller: Caller, tokens: int) -> Reservation:
    now, most = datetime.now(UTC), gateway.settings.tokens_per_day
    wanted = Reservation(caller.conversation.user_id, now.date(), tokens)
    if await gateway.store.allowances.reserve(wanted, most):
        return wanted
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    raise reached(
        "tokens_per_day",
        f"This request may need {tokens:,} tokens, which is more than is left of your {most:,}"
        " for today. The count starts again at 00:00 UTC.",
        code="daily_limit",
        retry_after=(midnight - now).total_seconds(),
    )


def most_input_tokens(request: allowlist.ModelRequest, body_bytes: int) -> int:
    """Return an upper bound on a request's input tokens.

    A token of text has at least one byte. The size of an image or a PDF says little about its
    tokens, so each counts as the largest possible.
    """
    tokens = ADDED_PROMPT + body_bytes
    for message in request["messages"]:
        for block in _media(message.get("content", "")):
            most = LARGEST_IMAGE if block["type"] == "image" else LARGEST_PROMPT
            tokens += most - len(block["source"]["data"])
    return min(tokens, LARGEST_PROMPT)


def tokens_spent(meter: Meter, most_in: int, most_out: int) -> int:
    """Return the model's own count where it gave one, and otherwise the upper bound."""
    counted = {kind: meter.tokens.get(kind, 0) for kind in TOKEN_KINDS}
    output = counted.pop("output_tokens")
    return (sum(counted.values()) or most_in) + (output if meter.complete else most_out)


def _media(
    content: str | Sequence[allowlist.Block],
) -> Iterator[allowlist.Image | allowlist.Document]:
    for block in () if isinstance(content, str) else content:
        if block["type"] == "tool_result":
            yield from _media(block.get("content", ""))
        elif (block["type"] == "image" or block["type"] == "document") and (
            block["source"]["type"] == "base64"
        ):
            yield block
