"""Classifies a failed model request, and decides whether and when to retry it."""

import math
import re
from dataclasses import dataclass

from anthropic import APIStatusError

from agent_runtime.errors import RunError
from agent_runtime.harness.text import well_formed
from agent_runtime.model_errors import STATUS_OF_TYPE, asked_wait
from agent_runtime.protocol import DAILY_LIMIT_ERROR

CONTEXT_EXCEEDED = "context_exceeded"
REJECTED = "model_rejected"

BACK_OFF_SECONDS = (0.5, 1.0, 2.0)
OUTAGE_BACK_OFF_SECONDS = (4.0, 8.0, 15.0, 15.0, 15.0)
LONGEST_WAIT_SECONDS = 300

# Servers share no error code for this, so their wording is matched instead.
TOO_LONG = re.compile(
    r"prompt is too long|exceeds? (the )?context (limit|window|length)"  # Anthropic, Ollama
    r"|exceeds the available context size|exceed_context_size"  # llama-server
    r"|maximum (context|model) length|context_length_exceeded",  # vLLM, OpenAI-style proxies
    re.IGNORECASE,
)


class InvalidRequest(RunError):
    """The API rejected the request's content, so a simpler request may succeed."""


@dataclass(frozen=True)
class ModelFailure:
    code: str
    message: str
    transient: bool = True
    retry_after: float | None = None
    outage: bool = False
    """The broker may be restarting, or its database or cluster down. Retries go on for a minute."""
    invalid: bool = False

    def as_error(self) -> RunError:
        kind = InvalidRequest if self.invalid else RunError
        wait = f" Try again in {math.ceil(self.retry_after)} s." if self.retry_after else ""
        return kind(self.code, self.message + wait)


UNREACHABLE = ModelFailure(
    "model_unavailable", "The model is unavailable: the gateway did not answer.", outage=True
)
STREAM_CUT = ModelFailure("model_stream_cut", "The model's response broke off before its end.")


def classify(error: APIStatusError) -> ModelFailure:
    status = error.status_code
    if status < 400:  # An error in mid-stream comes under 200, so only its type tells what it is.
        status = STATUS_OF_TYPE.get(str(error.type), 500)
    detail = well_formed(str(error.api_message or f"HTTP status {status}."))
    if str(error.type) == DAILY_LIMIT_ERROR:
        return ModelFailure("daily_limit", detail, transient=False)
    code, cause, transient = _cause(status, str(error.body))
    headers = error.response.headers
    return ModelFailure(
        code,
        f"{cause}: {detail}",
        transient=transient and headers.get("x-should-retry") != "false",
        retry_after=asked_wait(headers),
        outage=status == 503,
        invalid=code == REJECTED and status in (400, 422),
    )


def retry_delay(
    failure: ModelFailure, retries: int, seconds_left: float = math.inf
) -> float | None:
    """Return the seconds to wait before another attempt, or None to give up.

    The server's `Retry-After` is honoured, unless the run would be out of time by then.
    """
    waits = BACK_OFF_SECONDS + (OUTAGE_BACK_OFF_SECONDS if failure.outage else ())
    if not failure.transient or retries >= len(waits):
        return None
    if failure.retry_after is None:
        return waits[retries]
    longest = min(LONGEST_WAIT_SECONDS, seconds_left)
    return failure.retry_after if failure.retry_after <= longest else None


def _cause(status: int, body: str) -> tuple[str, str, bool]:
    """Return the error's code, its description, and whether a retry may help."""
    # In mid-stream, and behind some proxies, an overflow looks like a fault of the server.
    if status == 413 or (status in (400, 422, 500) and TOO_LONG.search(body)):
        return CONTEXT_EXCEEDED, "The request is too long for the model", False
    if status == 429:
        return "model_rate_limited", "The model's rate limit was reached", True
    if status == 529:
        return "model_overloaded", "The model is overloaded", True
    if status == 408 or status >= 500:
        return "model_unavailable", "The model is unavailable", True
    return REJECTED, "The request to the model was rejected", False
