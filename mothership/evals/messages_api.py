"""Calls the judge's model through Anthropic's SDK, with no setting taken from `ANTHROPIC_*`."""

import re
from typing import Any

import anthropic
import httpx
import tenacity
from anthropic.types import Message

from agent_runtime.model_errors import asked_wait
from mothership import proxies
from mothership.errors import BadGateway, SetupError, Unavailable
from mothership.model_credentials import Credentials

RESPONSE_TOKENS = 16_000  # Current models think first, and that counts against the limit.
FEWER_RESPONSE_TOKENS = 2000  # For a small model, whose server refuses a request for that many.
TOO_MANY_TOKENS = re.compile(r"max_(completion_)?tokens|context (length|size|window)", re.I)
RESPONSE_SECONDS = 600
BUSY_RETRIES = 20
"""With the SDK's back-off, these take about two minutes."""
LONGEST_WAIT_SECONDS = 300

_reconnecting = tenacity.retry(
    retry=tenacity.retry_if_exception_type(anthropic.APIConnectionError),
    wait=tenacity.wait_exponential(multiplier=0.5),
    stop=tenacity.stop_after_attempt(4),
    reraise=True,
)


class MessagesApi:
    def __init__(self, url: str, credentials: Credentials) -> None:
        self.url = url
        self._credentials = credentials
        self._client = anthropic.AsyncAnthropic(
            base_url=url,
            api_key="",  # Without one, the SDK would look in the environment and in its profiles.
            timeout=RESPONSE_SECONDS,
            max_retries=BUSY_RETRIES,
            middleware=[_limit_retries],
            open_telemetry=False,
            http_client=_http_client(url),
        )
        # No argument turns off ANTHROPIC_CUSTOM_HEADERS, so replace what it filled in.
        self._client._custom_headers = {
            "authorization": anthropic.omit,  # type: ignore[dict-item]
            **credentials.headers(url),
        }

    async def aclose(self) -> None:
        await self._client.close()

    async def create(self, **request: Any) -> Message:
        """Ask for a message. The arguments are the SDK's, except for `max_tokens`."""
        try:
            message = await self._create_within_limit(request)
        except anthropic.APIStatusError as error:
            status, body = error.status_code, error.response.content
            problem = self._credentials.access_problem(status, body)
            detail = problem or self._credentials.error_message(body)
            kind = Unavailable if status in (408, 429) or status >= 500 else BadGateway
            raise kind(f"The judge answered with {status}: {detail}") from None
        # The SDK passes on whatever a server sends with status 200, such as a web page.
        if not (isinstance(message, Message) and isinstance(message.content, list)):
            raise BadGateway("The judge's answer is not a message. Check its URL.")
        return message

    async def _create_within_limit(self, request: dict[str, Any]) -> object:
        try:
            return await self._client.messages.create(max_tokens=RESPONSE_TOKENS, **request)
        except anthropic.BadRequestError as error:
            if not TOO_MANY_TOKENS.search(error.response.text):
                raise
        return await self._client.messages.create(max_tokens=FEWER_RESPONSE_TOKENS, **request)


def _http_client(url: str) -> anthropic.DefaultAsyncHttpxClient:
    """Make the SDK's kind of HTTP client, with the rules that `http_clients` applies to others."""
    proxy, certificates = proxies.proxy_for(url), httpx.create_ssl_context()
    try:
        return anthropic.DefaultAsyncHttpxClient(
            proxy=proxy, verify=certificates, trust_env=False, follow_redirects=False
        )
    except Exception:  # The error would quote the proxy's address, which may hold a password.
        raise SetupError("The judge's proxy cannot be used. Give it as http://HOST:PORT.") from None


async def _limit_retries(
    request: anthropic.APIRequest, call_next: anthropic.AsyncCallNext
) -> anthropic.AsyncAPIResponse[Any]:
    """Make one attempt, and stop the SDK's retries if the server will not be back soon.

    By itself the SDK would wait out any `retry-after`, and try a wrong address for two minutes.
    """
    try:
        response = await _reconnecting(call_next)(request)
    except anthropic.APIConnectionError as error:
        raise Unavailable(f"The judge cannot be reached: {error.__cause__!r}") from None
    if (asked_wait(response.headers) or 0) > LONGEST_WAIT_SECONDS:
        response.headers["x-should-retry"] = "false"
    return response
