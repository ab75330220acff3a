"""Calls the API: in a sandbox through the gateway, which adds the user's identity."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import httpx
import tenacity

from skylight_cli.errors import Failure, Transient

Json = dict[str, Any]

ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 10
TIMEOUT = httpx.Timeout(300, connect=10)
TRANSIENT_STATUSES = (408, 429, 502, 503, 504)
RECEIPT_HEADER = "Mothership-Receipt"
"""In a sandbox, the gateway returns in it the result's receipt, as stored and with its id."""


def connect(environment: Mapping[str, str]) -> httpx.Client:
    if url := environment.get("SKYLIGHT_URL"):
        token = environment.get("SKYLIGHT_TOKEN")
    else:
        gateway = environment.get("MOTHERSHIP_GATEWAY_URL")
        url = gateway and f"{gateway}/upstreams/skylight"
        token = environment.get("MOTHERSHIP_SANDBOX_TOKEN")
    if not url or not token:
        raise Failure("not_set_up", "Outside a sandbox, set SKYLIGHT_URL and SKYLIGHT_TOKEN.")
    # Loading the certificates takes longer than most queries, and plain HTTP has no use for them.
    secure = not url.startswith("http://")
    headers = {"Authorization": f"Bearer {token.strip()}"}
    return httpx.Client(
        base_url=url, headers=headers, timeout=TIMEOUT, verify=secure, trust_env=secure
    )


def call_once(http: httpx.Client, path: str, body: Json | None = None) -> Json:
    """Return the API's answer, with any receipt added under `receipt`."""
    try:
        response = http.get(path) if body is None else http.post(path, json=body)
    except httpx.HTTPError as error:
        raise Transient("unreachable", f"The Skylight API did not answer: {error!r}.") from None
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if response.is_success and isinstance(answer, dict):
        receipt = response.headers.get(RECEIPT_HEADER)
        return answer | {"receipt": json.loads(receipt)} if receipt else answer
    raise _failure(response, answer)


def _wait(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait_seconds", None)
    return min(LONGEST_WAIT_SECONDS, 2.0**state.attempt_number / 4 if asked is None else asked)


call = tenacity.retry(
    retry=tenacity.retry_if_exception_type(Transient),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=_wait,
    reraise=True,
)(call_once)


def pages(http: httpx.Client, path: str, query: Json) -> Iterator[Json]:
    page = call(http, path, query)
    yield page
    while page["next"]:
        page = call(http, path, query | {"cursor": page["next"]})
        yield page


def _failure(response: httpx.Response, problem: Any) -> Failure:
    asked = response.headers.get("retry-after", "")
    wait = float(asked) if asked.isdecimal() else None
    transient = response.status_code in TRANSIENT_STATUSES
    if isinstance(problem, dict) and {"code", "detail"} <= problem.keys():
        if transient:
            return Transient(problem["code"], problem["detail"], wait)
        return Failure(problem["code"], problem["detail"], problem.get("candidates", ()))
    # A proxy on the way has answered, usually with a page of HTML.
    excerpt = " ".join(re.sub(r"<[^>]*>", " ", response.text[:2000]).split())[:120]
    message = (
        f"The Skylight API's answer is not a result (HTTP {response.status_code}): {excerpt!r}"
    )
    if transient or response.is_success:
        return Transient("bad_answer", message, wait)
    return Failure("bad_answer", message)
