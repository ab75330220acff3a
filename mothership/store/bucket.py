"""Stores the pieces of blobs in an S3 bucket, each as an object.

Multipart uploads are not used: one that a killed broker left would hold bytes under no key.
"""

import asyncio
import contextlib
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

import obstore
import structlog
from obstore.exceptions import BaseError
from obstore.store import S3Store

from mothership import buckets, metrics
from mothership.errors import SetupError, Unavailable
from mothership.settings import BucketSettings
from mothership.store.pieces import BATCH_PIECES, Piece

logger = structlog.get_logger()

PIECE_NAME = re.compile(r"(?P<key>[0-9a-f]{24}-[0-9]+)\.(?P<number>[0-9]+)")
REQUESTS_AT_ONCE = 16


def connect(url: str, settings: BucketSettings) -> S3Store:
    """Return a client for the bucket at that `s3://` URL. It sends nothing yet."""
    config, options = buckets.configure(settings)
    name, _, prefix = url.removeprefix("s3://").partition("/")
    try:
        return S3Store(
            name,
            prefix=prefix.strip("/") or None,
            config=config,
            client_options=options,
            retry_config=buckets.RETRIES,  # The last attempt ends within `LATE_WRITE_ALLOWANCE`.
        )
    except (BaseError, ValueError) as error:
        problem = buckets.describe(error)
        raise SetupError(f"The MOTHERSHIP_BUCKET_ settings cannot be used: {problem}") from None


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
        logger.warning("the bucket failed", error=buckets.describe(error))
        metrics.OUTAGES.labels("bucket").inc()
        raise Unavailable("The store for files is not available.") from None
