"""Cuts blobs into pieces, and stores those in the database. `bucket.py` has the other backend.

Pieces move in small batches, so no large file is ever in memory or holds SQLite's one connection.
"""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import sqlalchemy as sa
import structlog

from mothership.errors import Conflict, Unavailable
from mothership.store.database import Database
from mothership.store.tables import saved_pieces

logger = structlog.get_logger()

PIECE_BYTES = 1024 * 1024
"""The size of every piece but a blob's last. What is already stored depends on this value."""
BATCH_BYTES = 4 * PIECE_BYTES
BATCH_PIECES = 500

WANTED = (
    saved_pieces.c.key.in_(sa.bindparam("keys", expanding=True)),
    # Only the first and the last blob of a batch can have pieces outside it.
    (saved_pieces.c.key != sa.bindparam("first")) | (saved_pieces.c.number >= sa.bindparam("low")),
    (saved_pieces.c.key != sa.bindparam("last")) | (saved_pieces.c.number <= sa.bindparam("high")),
)
READ = saved_pieces.select().where(*WANTED)
DELETE = saved_pieces.delete().where(*WANTED)


class Blob(NamedTuple):
    """The stored bytes of one content."""

    key: str
    """Random, and never used twice. So deleting a blob cannot hit a later one of the same hash."""
    sha256: str
    size: int
    in_bucket: bool


class Piece(NamedTuple):
    key: str
    number: int


class Backend(Protocol):
    """Holds pieces. `read` and `delete` take a batch from `batches`."""

    async def write(self, pieces: Mapping[Piece, bytes]) -> None: ...

    async def read(self, batch: Sequence[Piece]) -> Mapping[Piece, bytes]:
        """Return those of the pieces that exist."""

    async def delete(self, batch: Sequence[Piece]) -> None:
        """Delete those of the pieces that exist."""


class Bucket(Backend, Protocol):
    def listing(self) -> AsyncIterator[list[Piece]]:
        """Yield every piece that it holds, a batch at a time."""


def batches(blobs: Iterable[Blob]) -> Iterator[list[Piece]]:
    """Yield the pieces of distinct blobs in order, as many at a time as may be in memory."""
    batch: list[Piece] = []
    size = 0
    for blob in blobs:
        for number, start in enumerate(range(0, blob.size, PIECE_BYTES)):
            batch.append(Piece(blob.key, number))
            size += min(PIECE_BYTES, blob.size - start)
            if size >= BATCH_BYTES or len(batch) == BATCH_PIECES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def discarded_meanwhile() -> Conflict:
    return Conflict("The sandbox was closed before its files were stored.", code="no_sandbox")


@dataclass(frozen=True)
class DatabaseBackend:
    database: Database

    async def write(self, pieces: Mapping[Piece, bytes]) -> None:
        if not await self.database.has_room_to_spare():
            logger.warning("files are not saved, because the database's disk is nearly full")
            raise Unavailable("The server's disk is nearly full. Tell its operator.")
        rows = [piece._asdict() | {"content": content} for piece, content in pieces.items()]
        try:
            await self.database.transact(lambda it: it.execute(saved_pieces.insert(), rows))
        except sa.exc.IntegrityError:  # The blob's row is gone, so nothing would delete these.
            raise discarded_meanwhile() from None

    async def read(self, batch: Sequence[Piece]) -> Mapping[Piece, bytes]:
        rows = await self.database.execute(READ, _wanted(batch))
        return {Piece(row["key"], row["number"]): row["content"] for row in rows}

    async def delete(self, batch: Sequence[Piece]) -> None:
        await self.database.execute(DELETE, _wanted(batch))


def _wanted(batch: Sequence[Piece]) -> dict[str, object]:
    (first, low), (last, high) = batch[0], batch[-1]
    keys = list({piece.key for piece in batch})
    return {"keys": keys, "first": first, "low": low, "last": last, "high": high}
