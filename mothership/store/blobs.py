"""Stores contents by hash within a conversation, in the database or in a bucket.

A blob has a row from before its first byte is written until its last is deleted. So whenever a
broker is killed, the clean-up finds what it left. The row is in one of three states:

    pending     It has `writable_until`. It is being written, and nothing refers to it yet.
    kept        The transaction that first referred to it has cleared `writable_until`.
    discarded   It has no `conversation_id`. Deleting the conversation also does that.
"""

import contextlib
import itertools
import secrets
from collections.abc import AsyncIterable, AsyncIterator, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Content
from mothership.errors import Unavailable
from mothership.store import pieces
from mothership.store.database import Database
from mothership.store.pieces import Backend, Blob, Bucket, DatabaseBackend, Piece
from mothership.store.tables import conversations
from mothership.tasks import logging_outages

ROWS_AT_ONCE = 1000
LATE_WRITE_ALLOWANCE = timedelta(minutes=2)
"""How long after a writer's deadline its last request may still reach the bucket."""

T = TypeVar("T")


def in_groups(items: Iterable[T]) -> Iterator[list[T]]:
    """Yield as many items at a time as one statement may take."""
    remaining = iter(items)
    while group := list(itertools.islice(remaining, ROWS_AT_ONCE)):
        yield group


def is_pending(table: sa.Table) -> sa.ColumnElement[bool]:
    """Return the condition with which to search for pending blobs.

    Without statistics, PostgreSQL reads the whole table for `IS NOT NULL`, but not for a range.
    """
    return table.c.writable_until.between(
        datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
    )


class ContentMissing(Unavailable):
    code = "content_missing"

    def __init__(self) -> None:
        super().__init__("The stored contents of a file are missing, or have just been replaced.")


@dataclass(frozen=True)
class Blobs:
    """The blobs that one table records. New ones go to the bucket, if there is one."""

    database: Database
    table: sa.Table
    bucket: Bucket | None

    async def find(self, conversation_id: str, hashes: Iterable[str]) -> dict[str, Blob]:
        """Return the conversation's kept blobs that have these hashes."""
        found: dict[str, Blob] = {}
        for group in in_groups(hashes):
            found |= await self.database.query(self.find_in, conversation_id, group)
        return found

    async def find_in(
        self, connection: AsyncConnection, conversation_id: str, hashes: Sequence[str]
    ) -> dict[str, Blob]:
        row = self.table.c
        wanted = row.conversation_id == conversation_id, row.sha256.in_(hashes)
        query = self._select().where(*wanted, row.writable_until.is_(None))
        return {each.sha256: Blob(*each) for each in await connection.execute(query)}

    async def read(self, conversation_id: str, hashes: Iterable[str]) -> AsyncIterator[bytes]:
        """Yield the bytes of these distinct contents in order, a piece at a time."""
        for group in in_groups(hashes):
            found = await self.find(conversation_id, group)
            if len(found) < len(group):
                raise ContentMissing
            blobs = (found[sha256] for sha256 in group)
            for in_bucket, neighbours in itertools.groupby(blobs, lambda blob: blob.in_bucket):
                for batch in pieces.batches(neighbours):
                    contents = await self.backend(in_bucket).read(batch)
                    if len(contents) < len(batch):
                        raise ContentMissing
                    for piece in batch:
                        yield contents[piece]

    @contextlib.asynccontextmanager
    async def writing(self, conversation_id: str, seconds: float) -> AsyncIterator["NewBlobs"]:
        """Write blobs for that long at most. Those that the block does not keep are deleted."""
        new = NewBlobs(self, conversation_id, datetime.now(UTC) + timedelta(seconds=seconds))
        try:
            yield new
        finally:
            with logging_outages("unused contents are left to the clean-up"):
                await self.database.shielded(new.delete_unused())

    async def clean_up(self) -> None:
        """Delete the blobs that are discarded, and those that their writer can no longer keep."""
        row = self.table.c
        has_sandbox = sa.exists().where(
            conversations.c.id == row.conversation_id, conversations.c.sandbox.is_not(None)
        )
        pending = sa.select(row.key).where(is_pending(self.table))
        abandoned = pending.where(
            row.conversation_id.is_not(None),
            (row.writable_until < datetime.now(UTC)) | ~has_sandbox,
        )
        while found := await self.database.execute(abandoned.limit(ROWS_AT_ONCE)):
            await self.discard_pending([each["key"] for each in found])
        await self.delete_discarded()

    async def discard_pending(self, keys: Sequence[str], **values: object) -> list[Blob]:
        """Discard and return those of the blobs that have not been kept."""
        row = self.table.c
        update = self.table.update().where(row.key.in_(keys), row.writable_until.is_not(None))
        update = update.values(conversation_id=None, **values)
        rows = await self.database.execute(update.returning(*self._select().selected_columns))
        return [Blob(**each) for each in rows]

    async def delete_discarded(self) -> None:
        """Delete the bytes of discarded blobs, and then their rows."""
        row, has_deleted = self.table.c, False
        # A write may still be on its way to the bucket. Such a blob is emptied now, and again when
        # that time has passed. The database refuses a piece whose blob has no row.
        is_final = sa.or_(
            ~row.in_bucket, row.writable_until.is_(None), row.writable_until < datetime.now(UTC)
        )
        due = self._select().add_columns(is_final.label("is_final"))
        due = due.where(row.conversation_id.is_(None), is_final | ~row.emptied)
        # The database comes first, so that an outage of the bucket does not hold it up.
        for in_bucket in (False, True) if self.bucket else (False,):
            query = due.where(row.in_bucket == in_bucket).limit(ROWS_AT_ONCE)
            while found := await self.database.execute(query):
                blobs = [Blob(*(each[name] for name in Blob._fields)) for each in found]
                await self.delete(blobs, {each["key"] for each in found if not each["is_final"]})
                has_deleted = True
        if has_deleted:
            await self.database.scrub_unless_busy()

    async def delete(self, blobs: Sequence[Blob], still_writable: Collection[str] = ()) -> None:
        """Delete discarded blobs of one backend. Those that are still writable keep their rows."""
        for batch in pieces.batches(blobs):
            await self.backend(blobs[0].in_bucket).delete(batch)
        key = self.table.c.key
        final = [blob.key for blob in blobs if blob.key not in still_writable]
        if final:
            await self.database.execute(self.table.delete().where(key.in_(final)))
        if still_writable:
            emptied = self.table.update().where(key.in_(still_writable)).values(emptied=True)
            await self.database.execute(emptied)

    async def delete_unknown(self) -> int:
        """Delete and count the bucket's pieces that have no row, which only a restore can leave."""
        if self.bucket is None:
            return 0
        count, key = 0, self.table.c.key
        async for batch in self.bucket.listing():
            query = sa.select(key).where(key.in_({piece.key for piece in batch}))
            known = {row["key"] for row in await self.database.execute(query)}
            unknown = [piece for piece in batch if piece.key not in known]
            if unknown:
                await self.bucket.delete(unknown)
                count += len(unknown)
        return count

    async def count_undeleted(self) -> int:
        """Count the discarded blobs whose bytes are still stored."""
        row = self.table.c
        query = sa.select(sa.func.count().label("blobs"))
        query = query.where(row.conversation_id.is_(None), ~row.emptied)
        (counted,) = await self.database.execute(query)
        return int(counted["blobs"])

    def backend(self, in_bucket: bool) -> Backend:
        if not in_bucket:
            return DatabaseBackend(self.database)
        if self.bucket is None:
            raise Unavailable("That file is in a bucket, and MOTHERSHIP_BUCKET_URL is not set.")
        return self.bucket

    def _select(self) -> sa.Select[str, str, int, bool]:
        row = self.table.c
        return sa.select(row.key, row.sha256, row.size, row.in_bucket)


class NewBlobs:
    """The blobs of one writer. Call `announce`, `write`, `flush` and `keep`, in that order."""

    def __init__(self, blobs: Blobs, conversation_id: str, deadline: datetime) -> None:
        self._blobs, self._conversation_id, self._deadline = blobs, conversation_id, deadline
        self._in_bucket = blobs.bucket is not None
        self._name = secrets.token_hex(12)
        self._announced: dict[str, Blob] = {}
        self._batch: dict[Piece, bytes] = {}
        self._batch_bytes = 0
        self._write_may_land_later = False
        self.written: dict[str, Blob] = {}
        """The blobs whose bytes have all come, by hash."""

    async def announce(self, connection: AsyncConnection, contents: Iterable[Content]) -> None:
        """Add a pending row for each content. Commit that before writing any."""
        shared = {
            "conversation_id": self._conversation_id,
            "writable_until": self._deadline + LATE_WRITE_ALLOWANCE,
            "emptied": False,
        }
        rows = []
        for sha256, size in contents:
            blob = Blob(f"{self._name}-{len(self._announced):06}", sha256, size, self._in_bucket)
            self._announced[sha256] = blob
            rows.append(blob._asdict() | shared)
        try:
            await connection.execute(self._blobs.table.insert(), rows)
        except sa.exc.IntegrityError:  # The conversation was deleted.
            raise pieces.discarded_meanwhile() from None

    async def write(self, sha256: str, chunks: AsyncIterable[bytes]) -> None:
        """Store an announced content. The caller checks its hash, and raises from `chunks`.

        After such an error, this content cannot be kept, and the others still can.
        """
        blob, number, size, unsent = self._announced[sha256], 0, 0, bytearray()
        async for chunk in chunks:
            size += len(chunk)
            if size > blob.size:
                raise ValueError("A content is longer than was announced.")
            unsent += chunk
            while len(unsent) >= pieces.PIECE_BYTES or (unsent and size == blob.size):
                content = bytes(memoryview(unsent)[: pieces.PIECE_BYTES])
                del unsent[: pieces.PIECE_BYTES]
                await self._add(Piece(blob.key, number), content)
                number += 1
        if size < blob.size:
            raise ValueError("A content is shorter than was announced.")
        self.written[sha256] = blob

    async def flush(self) -> None:
        """Store the pieces that are still in memory."""
        if not self._batch:
            return
        backend = self._blobs.backend(self._in_bucket)
        if datetime.now(UTC) < self._deadline:
            self._write_may_land_later = self._in_bucket
            await backend.write(self._batch)
            self._write_may_land_later = False
        if datetime.now(UTC) >= self._deadline:
            # If this process was paused for long, the rows are gone and nobody else would do it.
            await backend.delete(list(self._batch))
            raise Unavailable("Storing the files took too long.")
        self._batch, self._batch_bytes = {}, 0

    async def keep(self, connection: AsyncConnection, hashes: Collection[str]) -> None:
        """Mark written blobs as kept, in the transaction that refers to them."""
        table = self._blobs.table
        for keys in in_groups(sorted(self.written[sha256].key for sha256 in hashes)):
            update = table.update().where(table.c.key.in_(keys)).values(writable_until=None)
            owners = await connection.scalars(update.returning(table.c.conversation_id))
            if list(owners) != [self._conversation_id] * len(keys):
                raise pieces.discarded_meanwhile()

    def note_kept(self, hashes: Iterable[str]) -> None:
        """Record that the transaction has committed, which saves `delete_unused` a query."""
        for sha256 in hashes:
            del self._announced[sha256]

    async def delete_unused(self) -> None:
        """Delete what was announced and not kept.

        The rows decide, because a commit whose answer was lost may have kept a blob after all.
        """
        for keys in in_groups(blob.key for blob in self._announced.values()):
            if self._write_may_land_later:
                await self._blobs.discard_pending(keys, emptied=False)
            else:
                unused = await self._blobs.discard_pending(keys, writable_until=None)
                await self._blobs.delete(unused)
        if self._announced and not self._in_bucket:
            await self._blobs.database.scrub_unless_busy()

    async def _add(self, piece: Piece, content: bytes) -> None:
        self._batch[piece] = content
        self._batch_bytes += len(content)
        if self._batch_bytes >= pieces.BATCH_BYTES or len(self._batch) >= pieces.BATCH_PIECES:
            await self.flush()
