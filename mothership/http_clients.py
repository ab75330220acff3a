"""Makes every HTTP client, so that all of them follow the rules in `proxies`.

httpx's own reading of the environment sends in-cluster calls to the proxy, ignores IPv4 ranges in
NO_PROXY, and raises on IPv6 ranges. These clients keep no cookies, since users may share one.
"""

import asyncio
import os
import ssl
from collections.abc import Callable
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, TypeVar

import httpx

from mothership.errors import SetupError
from mothership.proxies import Proxies

T = TypeVar("T")

NO_PROXY = "mothership.no_proxy"
"""A request with this extension set to True goes directly, wherever it goes."""


def create(**options: Any) -> httpx.AsyncClient:
    """Make an asynchronous client. The options are httpx's."""
    return httpx.AsyncClient(transport=_AsyncRouter(), cookies=_closed_jar(), **options)


def create_blocking(**options: Any) -> httpx.Client:
    """Make a synchronous client. The options are httpx's."""
    return httpx.Client(transport=_Router(), cookies=_closed_jar(), **options)


class _AsyncRouter(httpx.AsyncBaseTransport):
    def __init__(self) -> None:
        self._proxies = Proxies.from_environment()
        self._routes = _routes(httpx.AsyncHTTPTransport, self._proxies)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = None
        if self._proxies.by_scheme and not request.extensions.get(NO_PROXY):
            proxy = await asyncio.to_thread(self._proxies.choose, request.url)
        return await self._routes[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()


class _Router(httpx.BaseTransport):
    def __init__(self) -> None:
        self._proxies = Proxies.from_environment()
        self._routes = _routes(httpx.HTTPTransport, self._proxies)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = None if request.extensions.get(NO_PROXY) else self._proxies.choose(request.url)
        return self._routes[proxy].handle_request(request)

    def close(self) -> None:
        for route in self._routes.values():
            route.close()


def _routes(transport: Callable[..., T], proxies: Proxies) -> dict[str | None, T]:
    """Make a transport for each proxy, and one under None for direct calls."""
    trust = _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    # One user's slow calls must not use up a pool that all share. Callers limit their own calls.
    shared = {"verify": trust, "limits": httpx.Limits(max_connections=None)}
    routes: dict[str | None, T] = {None: transport(**shared)}
    for scheme, proxy in proxies.by_scheme.items():
        try:
            routes[proxy] = transport(proxy=proxy, **shared)
        except (httpx.InvalidURL, ValueError, ImportError):
            # The error would quote the address, which may hold a password.
            raise SetupError(
                f"{scheme.upper()}_PROXY or ALL_PROXY cannot be used. Give it as"
                " http://HOST:PORT, with any user name and password percent-encoded."
            ) from None
    return routes


@cache
def _tls_context(*sources: str | None) -> ssl.SSLContext:
    """Load the trusted certificates, which is slow, once. httpx finds `sources` by itself."""
    return httpx.create_ssl_context()


def _closed_jar() -> CookieJar:
    return CookieJar(DefaultCookiePolicy(allowed_domains=[]))
