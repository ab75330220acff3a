"""Stores attachments: in their own rows, or as blobs where there is a bucket.

An attachment is never larger than a frame, so in the database it needs no pieces. It is then
stored in one transaction with its event, and a broker of the first release can read it.
"""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa
import structlog
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Content
from mothership.errors import Unavailable
from mothership.store import constraints
from mothership.store.blobs import Blobs, NewBlobs
from mothership.store.records import Attachment
from mothership.store.tables import attachments

logger = structlog.get_logger()

WRITE_SECONDS = 20
"""The longest that a run's events wait for the bucket."""


@dataclass(frozen=True)
class PreparedAttachments:
    """Attachments that lack only their rows."""

    rows: list[dict[str, object]]
    blobs: NewBlobs | None = None

    async def insert(self, connection: AsyncConnection) -> None:
        if self.rows:
            with constraints.named(attachments):
                await connection.execute(attachments.insert(), self.rows)
        if self.blobs:
            await self.blobs.keep(connection, self.blobs.written)


@dataclass(frozen=True)
class Attachments:
    blobs: Blobs

    @contextlib.asynccontextmanager
    async def preparing(
        self, conversation_id: str, new: Sequence[Attachment]
    ) -> AsyncIterator[PreparedAttachments]:
        """Write the contents to the bucket, if any. They stay only if the block stores the rows.

        If the bucket fails, the rows hold the contents, so that its outage does not stop a run.
        """
        rows = [vars(each) | {"conversation_id": conversation_id, "sha256": None} for each in new]
        if not (new and self.blobs.bucket):
            yield PreparedAttachments(rows)
            return
        hashes = {each.content: hashlib.sha256(each.content).hexdigest() for each in new}
        hashes.pop(b"", None)
        async with self.blobs.writing(conversation_id, WRITE_SECONDS) as blobs:
            held = await self.blobs.find(conversation_id, hashes.values())
            lacking = {sha256: content for content, sha256 in hashes.items() if sha256 not in held}
            try:
                async with asyncio.timeout(WRITE_SECONDS):
                    await self._write(blobs, lacking)
            except (Unavailable, TimeoutError):
                logger.warning("attachments go to the database", conversation=conversation_id)
                prepared = PreparedAttachments(rows)
            else:
                for row, each in zip(rows, new, strict=True):
                    row.update(sha256=hashes.get(each.content), content=b"")
                prepared = PreparedAttachments(rows, blobs)
            yield prepared

    async def _write(self, blobs: NewBlobs, by_hash: Mapping[str, bytes]) -> None:
        if by_hash:
            contents = [Content(sha256, len(content)) for sha256, content in by_hash.items()]
            await self.blobs.database.transact(blobs.announce, contents)
            for sha256, content in by_hash.items():
                await blobs.write(sha256, _as_stream(content))
            await blobs.flush()

    async def ids(self, conversation_id: str) -> set[str]:
        query = sa.select(attachments.c.id).where(attachments.c.conversation_id == conversation_id)
        return {row["id"] for row in await self.blobs.database.execute(query)}

    async def read(self, conversation_id: str, only: str | None) -> list[Attachment]:
        """Return the conversation's attachments, or the one with that id."""
        query = attachments.select().where(attachments.c.conversation_id == conversation_id)
        rows = await self.blobs.database.execute(
            query.where(attachments.c.id == only) if only else query
        )
        found = []
        for row in rows:
            content = row["content"]
            if row["sha256"]:
                pieces = self.blobs.read(conversation_id, [row["sha256"]])
                content = b"".join([piece async for piece in pieces])
            found.append(Attachment(row["id"], row["name"], content))
        return found


async def _as_stream(content: bytes) -> AsyncIterator[bytes]:
    yield content
