"""Forwards a request, and relays its response. Only listed headers pass, in either direction."""

import re
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack

import httpx
import structlog
from fastapi.responses import StreamingResponse

from mothership import http_clients, metrics
from mothership.errors import BadGateway, NotReached

logger = structlog.get_logger()

SLICE_BYTES = 64 * 1024
RESPONSE_HEADERS = (
    "content-type",
    "content-encoding",
    "content-length",
    "content-disposition",
    "etag",
    "last-modified",
    "retry-after",
)


def create_client() -> httpx.AsyncClient:
    """Make the client that a server shares between all of its users."""
    return http_clients.create(
        headers={"accept-encoding": "identity", "user-agent": "mothership"},
        timeout=httpx.Timeout(600, connect=10),
    )


def pick(headers: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers and headers[name].isascii()}


async def send(
    http: httpx.AsyncClient, request: httpx.Request, held: AsyncExitStack, server: str
) -> httpx.Response:
    """Send a request, and return the response with its body unread. Errors name `server`."""
    try:
        response = await http.send(request, stream=True, follow_redirects=False)
    except httpx.HTTPError as error:
        raise failure(server, error) from None
    _count(server, str(response.status_code))
    held.push_async_callback(response.aclose)
    return response


def relay(
    response: httpx.Response, server: str, headers: Mapping[str, str] | None = None
) -> StreamingResponse:
    """Stream the response to the caller, with those headers or else with the listed ones."""
    if headers is None:
        headers = pick(response.headers, RESPONSE_HEADERS)
    return StreamingResponse(raw_body(response, server), response.status_code, headers)


async def raw_body(response: httpx.Response, server: str) -> AsyncIterator[bytes]:
    """Yield the response's body without decompressing it. Errors name `server`."""
    try:
        async for chunk in response.aiter_raw():
            yield chunk
    except httpx.HTTPError as error:
        raise failure(server, error) from None


async def in_slices(*parts: bytes) -> AsyncIterator[bytes]:
    """Yield the parts a little at a time, since a transport copies whatever it is given."""
    for part in parts:
        for start in range(0, len(part), SLICE_BYTES):
            yield part[start : start + SLICE_BYTES]


def failure(server: str, error: httpx.HTTPError) -> BadGateway:
    """Log a failed request, and return its error without the details, such as addresses."""
    logger.warning("a forwarded request failed", to=server, error=repr(error))
    _count(server, "failed")
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return NotReached(f"{server} cannot be reached.")
    if isinstance(error, httpx.TimeoutException):
        return BadGateway(f"{server} did not answer in time.")
    return BadGateway(f"{server} broke off its answer.")


def _count(server: str, status: str) -> None:
    # What users read as "the skylight service", operators know as the profile's upstream.
    label = re.sub(r"(.+) service$", r"upstream \1", server.removeprefix("The "))
    metrics.FORWARDED.labels(label, status).inc()
