"""Reads the package index for sandboxes: with its credentials, fair limits and a cache."""

import asyncio
import base64
import contextlib
import tempfile
import time
import weakref
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
from cachetools import TTLCache

from mothership import forwarding, workers
from mothership.errors import BadGateway, NotFound, TooLarge
from mothership.gateway.index_pages import Download, Page, convert
from mothership.turns import Turns

SERVER = forwarding.Server("The package index", "package index")
SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"
ACCEPT = f"{SIMPLE_JSON}, application/vnd.pypi.simple.v1+html;q=0.5, text/html;q=0.01"
MAX_REDIRECTS = 10
MAX_PAGE_BYTES = 96 << 20
SMALL_PAGE_BYTES = 128 << 10
"""Up to here, a thread converts a page in less time than a process takes to start."""
PAGE_SECONDS = 120
CONVERTING = workers.Limits("Reading the package index's page", mebibytes=448, seconds=60)
CACHE_BYTES = 64 << 20
ENTRY_BYTES = 1024
"""The cache's own overhead for each page."""
CACHE_SECONDS = 60
FRESH_SECONDS = 5


@dataclass(frozen=True)
class _CachedPage:
    page: Page
    read_at: float


class Index:
    def __init__(
        self, http: httpx.AsyncClient, url: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._http = http
        self._url, self._authorization = _split_credentials(url)
        self._clock = clock
        self._pages = Turns("package_pages", total=32, per_user=4, waiting=256)
        self._workers = Turns("package_pages", total=2, per_user=1)
        # By user and project. A shared cache would reveal by its speed what others install.
        self._cache: TTLCache[tuple[str, str], _CachedPage] = TTLCache(
            CACHE_BYTES, CACHE_SECONDS, clock, lambda cached: cached.page.size + ENTRY_BYTES
        )
        self._locks: weakref.WeakValueDictionary[tuple[str, str], asyncio.Lock]
        self._locks = weakref.WeakValueDictionary()

    async def listing(self, user: str, project: str, held: AsyncExitStack) -> bytes:
        """Return the project's page, gzipped. It counts against the user until it is sent."""
        await held.enter_async_context(self._pages.take(user))
        return (await self._page(user, project, CACHE_SECONDS)).listing

    async def address_of(self, user: str, project: str, filename: str) -> str | None:
        """Return where the index keeps a file, or None if it lists no such file."""
        async with self._pages.take(user):
            # Another replica may have listed a file that is newer than the cached page.
            for max_age in (CACHE_SECONDS, FRESH_SECONDS):
                address = (await self._page(user, project, max_age)).address_of(filename)
                if address:
                    return address
        return None

    async def get(
        self, address: str, headers: dict[str, str], held: AsyncExitStack
    ) -> httpx.Response:
        """Return a 200 response, with its body still to be read.

        Redirects are followed here, so that each step decides for itself about the credentials.
        """
        for _ in range(MAX_REDIRECTS):
            try:
                request = self._http.build_request("GET", address, headers=headers)
            except (httpx.InvalidURL, ValueError):
                raise BadGateway(f"{SERVER} gave a link that is not valid.") from None
            if self._authorization and _is_same_origin(self._url, request.url):
                request.headers["authorization"] = self._authorization
            response = await forwarding.send(self._http, request, held, SERVER)
            if response.next_request is None:
                _require_success(response.status_code)
                return response
            await response.aclose()
            address = str(response.next_request.url)
        raise BadGateway(f"{SERVER} redirected more than {MAX_REDIRECTS} times.")

    async def _page(self, user: str, project: str, max_age: float) -> Page:
        key = user, project
        async with self._locks.setdefault(key, asyncio.Lock()):
            cached = self._cache.get(key)
            if cached is None or self._clock() - cached.read_at > max_age:
                cached = _CachedPage(await self._read(user, project), self._clock())
                with contextlib.suppress(ValueError):  # It is larger than the whole cache.
                    self._cache[key] = cached
            return cached.page

    async def _read(self, user: str, project: str) -> Page:
        with tempfile.NamedTemporaryFile(prefix="mothership-index-") as spool:
            try:
                async with asyncio.timeout(PAGE_SECONDS):
                    download = await self._download(project, Path(spool.name))
            except TimeoutError:
                raise BadGateway(f"{SERVER} took over {PAGE_SECONDS} s to send a page.") from None
            try:
                page = await asyncio.to_thread(convert, download, SMALL_PAGE_BYTES)
                if page is None:
                    async with self._workers.take(user):
                        page = await workers.run(CONVERTING, convert, download, MAX_PAGE_BYTES)
            except TooLarge as error:  # The page is at fault, and not the sandbox's request.
                raise BadGateway(str(error)) from None
        if page is None:
            raise _too_large(project)
        return page

    async def _download(self, project: str, path: Path) -> Download:
        """Save the page to a file, so that a large one is never in this process's memory."""
        address = f"{str(self._url).rstrip('/')}/{project}/"
        async with AsyncExitStack() as held:
            response = await self.get(address, {"accept": ACCEPT, "accept-encoding": "gzip"}, held)
            with path.open("wb") as file:
                async for chunk in forwarding.raw_body(response, SERVER):
                    if file.tell() + len(chunk) > MAX_PAGE_BYTES:
                        raise _too_large(project)
                    file.write(chunk)
        is_json = response.headers.get("content-type", "").startswith(SIMPLE_JSON)
        is_gzipped = response.headers.get("content-encoding", "").lower() == "gzip"
        return Download(project, str(response.url), path, is_json, is_gzipped)


def _split_credentials(text: str) -> tuple[httpx.URL, str | None]:
    """Return the index's address without credentials, and the header that they make."""
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:  # Its message may quote the password.
        url = httpx.URL()
    # After an unencoded / ? or # in a password, the user name would be taken for the host.
    if not url.host or url.query or "#" in text or (url.port and "@" in url.path.split("/")[1]):
        raise BadGateway(
            "MOTHERSHIP_PACKAGE_INDEX_URL is not valid. Percent-encode its user name and password."
        )
    if not url.userinfo:
        return url, None
    pair = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    return url.copy_with(userinfo=b""), f"Basic {pair}"


def _is_same_origin(index: httpx.URL, url: httpx.URL) -> bool:
    """A step up from http to https, on the default ports, counts as the same origin."""
    is_upgrade = url.scheme == "https" and url.port is None
    same_place = (url.host, url.port) == (index.host, index.port)
    return same_place and (url.scheme == index.scheme or is_upgrade)


def _require_success(status: int) -> None:
    if status == 404:
        raise NotFound(f"{SERVER} does not have that.")
    if status in (401, 403):
        raise BadGateway(
            f"{SERVER} answered with status {status}. Whoever runs this installation should check"
            " the credentials in MOTHERSHIP_PACKAGE_INDEX_URL."
        )
    if status != 200:
        raise BadGateway(f"{SERVER} answered with status {status}.")


def _too_large(project: str) -> BadGateway:
    return BadGateway(f"{SERVER} has a page of over {MAX_PAGE_BYTES >> 20} MiB for {project!r}.")
