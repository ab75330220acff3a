"""Forwards a request, and relays its response. Only listed headers pass, in either direction."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Server:
    """Where a request goes. As a text, it is the subject of an error's sentence."""

    for_users: str
    for_operators: str
    """Its name in logs and metrics."""

    def __str__(self) -> str:
        return self.for_users


def create_client() -> httpx.AsyncClient:
    """Make the client that a server shares between all of its users."""
    return http_clients.create(
        headers={"accept-encoding": "identity", "user-agent": "mothership"},
        timeout=httpx.Timeout(600, connect=10),
    )


def pick(headers: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers and headers[name].isascii()}


async def send(
    http: httpx.AsyncClient, request: httpx.Request, held: AsyncExitStack, server: Server
) -> httpx.Response:
    """Send a request, and return the response with its body unread. Errors name `server`."""
    try:
        response = await http.send(request, stream=True, follow_redirects=False)
    except httpx.HTTPError as error:
        raise failure(server, error) from None
    metrics.FORWARDED.labels(server.for_operators, str(response.status_code)).inc()
    held.push_async_callback(response.aclose)
    return response


def relay(
    response: httpx.Response, server: Server, headers: Mapping[str, str] | None = None
) -> StreamingResponse:
    """Stream the response to the caller, with those headers or else with the listed ones."""
    if headers is None:
        headers = pick(response.headers, RESPONSE_HEADERS)
    return StreamingResponse(raw_body(response, server), response.status_code, headers)


async def raw_body(response: httpx.Response, server: Server) -> AsyncIterator[bytes]:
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


def failure(server: Server, error: httpx.HTTPError) -> BadGateway:
    """Log a failed request, and return its error without the details, such as addresses."""
    logger.warning("a forwarded request failed", to=server.for_operators, error=repr(error))
    metrics.FORWARDED.labels(server.for_operators, "failed").inc()
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return NotReached(f"{server} cannot be reached.")
    if isinstance(error, httpx.TimeoutException):
        return BadGateway(f"{server} did not answer in time.")
    return BadGateway(f"{server} broke off its answer.")
