"""Stores the pieces of blobs in an S3 bucket, each as an object.

Multipart uploads are not used: one that a killed broker left would hold bytes under no key.
"""

import asyncio
import contextlib
import os
import re
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

import httpx
import obstore
import structlog
from obstore.exceptions import BaseError
from obstore.store import S3Store

from mothership import metrics
from mothership.errors import SetupError, Unavailable
from mothership.proxies import Proxies
from mothership.settings import BucketSettings
from mothership.store.pieces import BATCH_PIECES, Piece

if TYPE_CHECKING:
    from obstore.store import ClientConfig, RetryConfig, S3Config

logger = structlog.get_logger()

PIECE_NAME = re.compile(r"(?P<key>[0-9a-f]{24}-[0-9]+)\.(?P<number>[0-9]+)")
REQUESTS_AT_ONCE = 16
# With the client's 30 s for a request, the last attempt ends within `LATE_WRITE_ALLOWANCE`.
RETRIES: "RetryConfig" = {"max_retries": 3, "retry_timeout": timedelta(seconds=20)}
# The client takes credentials from any of these groups. With none, it would ask the machine's
# metadata service, and so act as the node that the broker happens to run on.
IDENTITY_VARIABLES = (
    ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",),
)
NEVER_PROXIED = ("localhost", "127.0.0.0/8", "::1", "169.254.0.0/16", "fd00:ec2::/32")


def connect(url: str, settings: BucketSettings) -> S3Store:
    """Return a client for the bucket at that `s3://` URL. It sends nothing yet."""
    config = _credentials(settings)
    if settings.bucket_region:
        config["region"] = settings.bucket_region
    if settings.bucket_endpoint:
        # The second is read from the environment too, where it would win over the first.
        config["endpoint"] = config["aws_endpoint_url_s3"] = settings.bucket_endpoint.rstrip("/")
    region = settings.bucket_region or os.environ.get("AWS_REGION", "us-east-1")
    name, _, prefix = url.removeprefix("s3://").partition("/")
    try:
        server = httpx.URL(settings.bucket_endpoint or f"https://s3.{region}.amazonaws.com")
        return S3Store(
            name,
            prefix=prefix.strip("/") or None,
            config=config,
            client_options=_client_options(server),
            retry_config=RETRIES,
        )
    except (BaseError, ValueError, httpx.InvalidURL) as error:
        problem = _describe(error)
        raise SetupError(f"The MOTHERSHIP_BUCKET_ settings cannot be used: {problem}") from None


def _credentials(settings: BucketSettings) -> "S3Config":
    key_id, secret = settings.bucket_key_id, settings.bucket_secret
    if key_id and secret:
        return {"access_key_id": key_id, "secret_access_key": secret.get_secret_value()}
    if key_id or secret or not any(all(map(os.getenv, group)) for group in IDENTITY_VARIABLES):
        raise SetupError(
            "The bucket needs credentials. Set both MOTHERSHIP_BUCKET_KEY_ID and"
            " MOTHERSHIP_BUCKET_SECRET, or neither if the broker's pod has an AWS identity."
        )
    return {}


def _client_options(server: httpx.URL) -> "ClientConfig":
    """Apply the platform's rules for proxies. The client reads SSL_CERT_FILE by itself."""
    options: ClientConfig = {"allow_http": server.scheme == "http"}
    proxies = Proxies.from_environment()
    if proxies.by_scheme:
        # Given no proxy, the client would take the environment's, also for a server in the
        # cluster. And its calls for credentials may need the proxy where the bucket does not.
        chosen = proxies.choose(server)
        direct = NEVER_PROXIED if chosen else (server.host, *NEVER_PROXIED, *proxies.exceptions)
        options["proxy_url"] = chosen or proxies.by_scheme.get("https") or proxies.by_scheme["http"]
        options["proxy_excludes"] = ",".join(direct)
    return options


@dataclass(frozen=True)
class BucketBackend:
    client: S3Store
    folder: str
    """Keeps saved files apart from attachments, since only the latter belong in a backup."""

    async def write(self, pieces: Mapping[Piece, bytes]) -> None:
        async def put(piece: Piece) -> None:
            path = self._path(piece)
            await obstore.put_async(self.client, path, pieces[piece], use_multipart=False)

        await _for_each(pieces, put)

    async def read(self, batch: Sequence[Piece]) -> Mapping[Piece, bytes]:
        found: dict[Piece, bytes] = {}

        async def get(piece: Piece) -> None:
            with contextlib.suppress(FileNotFoundError):
                response = await obstore.get_async(self.client, self._path(piece))
                found[piece] = bytes(await response.bytes_async())

        await _for_each(batch, get)
        return found

    async def delete(self, batch: Sequence[Piece]) -> None:
        with _as_outage():
            await obstore.delete_async(self.client, [self._path(piece) for piece in batch])

    async def listing(self) -> AsyncIterator[list[Piece]]:
        """Yield every piece in the folder, a batch at a time. Other objects are left out."""
        with _as_outage():
            async for page in obstore.list(self.client, self.folder, chunk_size=BATCH_PIECES):
                names = (each["path"].removeprefix(f"{self.folder}/") for each in page)
                matches = filter(None, map(PIECE_NAME.fullmatch, names))
                yield [Piece(match["key"], int(match["number"])) for match in matches]

    def _path(self, piece: Piece) -> str:
        return f"{self.folder}/{piece.key}.{piece.number}"


async def _for_each(pieces: Iterable[Piece], request: Callable[[Piece], Awaitable[None]]) -> None:
    """Make a request for each piece, several at a time, and stop at the first failure."""
    remaining = iter(pieces)

    async def work() -> None:
        for piece in remaining:
            await request(piece)

    with _as_outage():
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(REQUESTS_AT_ONCE):
                    workers.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None


@contextlib.contextmanager
def _as_outage() -> Iterator[None]:
    """Log the client's error for the operator, and raise one that a user may see."""
    try:
        yield
    except (BaseError, OSError) as error:
        logger.warning("the bucket failed", error=_describe(error))
        metrics.OUTAGES.labels("bucket").inc()
        raise Unavailable("The store for files is not available.") from None


def _describe(error: BaseException) -> str:
    """Return the error in one line, without the dump of its own state that the client adds."""
    return " ".join(str(error).partition("\n\nDebug source:")[0].split())[:500]
