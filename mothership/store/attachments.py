"""Stores attachments: in their own rows, or as blobs where there is a bucket.

An attachment is never larger than a frame, so in the database it needs no pieces. It is then
stored in one transaction with its event, and a broker of the first release can read it.
"""

import contextlib
import hashlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Content
from mothership.store.blobs import Blobs, NewBlobs
from mothership.store.records import Attachment
from mothership.store.tables import attachments

WRITE_SECONDS = 120


@dataclass(frozen=True)
class PreparedAttachments:
    """Attachments that lack only their rows."""

    rows: list[dict[str, object]] = field(default_factory=list)
    blobs: NewBlobs | None = None

    async def insert(self, connection: AsyncConnection) -> None:
        if self.rows:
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
        """Write the contents to the bucket, if any. They stay only if the block stores the rows."""
        rows: list[dict[str, object]] = []
        for_bucket: dict[str, bytes] = {}
        for each in new:
            row = vars(each) | {"conversation_id": conversation_id, "sha256": None}
            if self.blobs.bucket and each.content:
                sha256 = hashlib.sha256(each.content).hexdigest()
                for_bucket[sha256] = each.content
                row |= {"sha256": sha256, "content": b""}
            rows.append(row)
        for sha256 in await self.blobs.find(conversation_id, for_bucket):
            del for_bucket[sha256]
        if not for_bucket:
            yield PreparedAttachments(rows)
            return
        async with self.blobs.writing(conversation_id, WRITE_SECONDS) as blobs:
            contents = [Content(sha256, len(content)) for sha256, content in for_bucket.items()]
            await self.blobs.database.transact(blobs.announce, contents)
            for sha256, content in for_bucket.items():
                await blobs.write(sha256, _as_stream(content))
            await blobs.flush()
            yield PreparedAttachments(rows, blobs)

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
