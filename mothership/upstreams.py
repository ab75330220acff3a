"""Calls a service that a profile names, as a user: for their sandbox, or for their own client."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from typing import Any, get_args
from urllib.parse import quote, unquote, unquote_to_bytes

import httpx
from fastapi import Request
from fastapi.responses import StreamingResponse

from mothership import audit, forwarding, http_clients
from mothership.errors import BadRequest, Forbidden, MothershipError, NotFound
from mothership.resources import Method, Upstream
from mothership.upstream_headers import HeaderTranslator

METHODS = list(get_args(Method))
MAX_BODY_BYTES = 16 * 1024 * 1024
AUDITED_CHARS = 200
REQUEST_HEADERS = (
    *("accept", "accept-language", "content-type", "prefer"),
    *("if-match", "if-none-match", "if-modified-since", "if-unmodified-since"),
    *("range", "range-unit", "if-range", "x-ms-continuation"),
)
PATH_CHARACTERS = "/:@,=+!$&'()*"
ENCODED = re.compile(r"%[0-9A-Fa-f]{2}")
# What some server might read as a way out of the allowed path. The path has been decoded once.
AMBIGUOUS = re.compile(r"//|/\.[. ]*(/|$)|[\\;%\x00-\x1f\x7f]")


def named(name: str, upstreams: Sequence[Upstream]) -> Upstream:
    known = {upstream.name: upstream for upstream in upstreams}
    if name not in known:
        names = ", ".join(known) or "none"
        raise NotFound(f"This agent has no upstream {name[:100]!r}. It has: {names}.")
    return known[name]


def target(upstream: Upstream, method: str, path: str, written: str | None = None) -> str:
    """Return the address to call, if the profile allows that method and that decoded path.

    `written` is the path as the caller encoded it. It is sent on in that form, because
    `/group%2Fproject` and `/group/project` can be two resources. Servers differ on that, so the
    path must be allowed whether or not they take an encoded slash for a slash.
    """
    if AMBIGUOUS.search(path):
        raise BadRequest("The path has a dot segment, an empty segment, or one of \\ ; %.")
    if written is None:
        written = quote(path, safe=PATH_CHARACTERS)
    allowed = any(_is_below(written, prefix) for prefix in upstream.paths)
    if method not in upstream.methods or not allowed:
        raise Forbidden(
            f"The upstream {upstream.name!r} allows only {', '.join(upstream.methods)}"
            f" on {', '.join(upstream.paths)}."
        )
    return upstream.url.rstrip("/") + written


@contextlib.contextmanager
def audited(request: Request, **caller: Any) -> Iterator[None]:
    """Write an audit line for the block's checks, before anything is sent. It omits the query."""
    name, path = request.path_params["name"][:AUDITED_CHARS], _path(request)[:AUDITED_CHARS]
    about = caller | {"upstream": name, "method": request.method, "path": path}
    try:
        yield
    except MothershipError as error:
        audit.record("upstream refused", **about, code=error.code)
        raise
    audit.record("upstream called", **about)


async def prepare(
    http: httpx.AsyncClient, upstream: Upstream, request: Request, token: str
) -> httpx.Request:
    """Check the caller's request, and build the one to send."""
    url = target(upstream, request.method, _path(request), _path_as_written(request))
    try:
        address = httpx.URL(url, query=request.scope["query_string"] or None)
    except (httpx.InvalidURL, UnicodeError):
        raise BadRequest("The query is too long, or not percent-encoded.") from None
    headers = forwarding.pick(request.headers, REQUEST_HEADERS)
    headers["authorization"] = f"Bearer {token}"
    parts = [part async for part in request.stream() if part]
    if parts:
        headers["content-length"] = str(sum(map(len, parts)))
    return http.build_request(
        request.method,
        address,
        headers=headers,
        content=forwarding.in_slices(*parts) if parts else None,
        # Without TLS, a proxy would read the user's token.
        extensions={http_clients.NO_PROXY: address.scheme == "http"},
    )


async def send(
    http: httpx.AsyncClient, upstream: Upstream, outgoing: httpx.Request, held: AsyncExitStack
) -> httpx.Response:
    """Send the request, and return the response with its body unread."""
    return await forwarding.send(http, outgoing, held, server_of(upstream.name))


def relay(upstream: Upstream, response: httpx.Response, caller_base: str) -> StreamingResponse:
    """Stream the response to the caller. `caller_base` is the caller's URL for the upstream."""
    outgoing = response.request
    token = outgoing.headers["authorization"].removeprefix("Bearer ")
    translator = HeaderTranslator(httpx.URL(upstream.url), outgoing.url, caller_base, token)
    return forwarding.relay(
        response, server_of(upstream.name), translator.headers(response.headers)
    )


def server_of(name: str) -> forwarding.Server:
    return forwarding.Server(f"The {name} service", f"upstream {name}")


def _is_below(path: str, prefix: str) -> bool:
    wanted = [unquote(segment) for segment in prefix.rstrip("/").split("/")]
    return [unquote(segment) for segment in path.split("/")[: len(wanted)]] == wanted


def _path(request: Request) -> str:
    """Return the path below the upstream. A route's parameters must be `name` and `rest`."""
    return f"/{request.path_params.get('rest', '')}"


def _path_as_written(request: Request) -> str:
    """Return what follows the upstream's name, with the caller's own percent-encoding."""
    path = _path(request)
    whole = quote(request.scope["raw_path"], safe=PATH_CHARACTERS + "%")
    route_segments = request.scope["path"].removesuffix(path[1:]).rstrip("/").count("/") + 1
    written = "/" + "/".join(whole.split("/")[route_segments:])
    if unquote_to_bytes(written) != path.encode():
        raise BadRequest("The path is not UTF-8, or has an encoded slash before its own part.")
    return ENCODED.sub(_plain_if_unreserved, written)


def _plain_if_unreserved(encoded: re.Match[str]) -> str:
    """Decode `%65` to `e`. The two mean the same, and the profile's paths were matched that way."""
    character = unquote(encoded[0])
    return character if quote(character, safe="") == character else encoded[0]
