"""Stores users' feedback on runs. Operators can read only what its owner has shared.

A row belongs to its conversation: it counts towards that conversation's size, and is deleted with
it. Nothing is copied for operators, so taking back, deletion and erasure have one row to change.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership import api
from mothership.errors import Conflict, NotFound
from mothership.store import constraints, quota
from mothership.store.database import Database
from mothership.store.erasing import VISIBLE
from mothership.store.records import OpenRun, is_id, new_id
from mothership.store.tables import UtcTime, conversations, metadata, runs

NO_SUCH_RUN = "The conversation has no such run."
NOT_SHARED = "No shared feedback has that id. Its owner may have taken it back or deleted it."
ROW_BYTES = 1024
"""What a row and its index entries take at most, beside its comment."""

feedback = sa.Table(
    "feedback",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("run_number", sa.BigInteger),
    sa.Column("run_id", sa.Text, nullable=False),
    sa.Column("last_seq", sa.BigInteger, nullable=False),  # The run's end, where sharing stops.
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("rating", sa.Text, nullable=False),
    sa.Column("comment", sa.Text, nullable=False),
    sa.Column("shared", sa.Boolean, nullable=False),
    sa.Column("updated_at", UtcTime, nullable=False),
    sa.Column("read_at", UtcTime),
    sa.PrimaryKeyConstraint("conversation_id", "run_number"),
    sa.Index("feedback_by_id", "id", unique=True),
)


class SharedFeedback(BaseModel):
    """Feedback as an operator sees it."""

    id: str
    user: str
    agent: str
    conversation: str
    first_seq: int
    """The `seq` of the rated run's first event."""
    last_seq: int
    """That of its last event. Nothing later is shared."""
    rating: api.Rating
    comment: str
    updated_at: datetime


@dataclass(frozen=True)
class FeedbackStore:
    database: Database
    quota_bytes: int | None

    # For the owner

    async def put(self, conversation_id: str, run_id: str, given: api.NewFeedback) -> api.Feedback:
        """Store feedback on a run that has ended, in place of any that the run has."""
        comment = given.comment or ""
        values = {"rating": given.rating, "comment": comment, "shared": given.share}

        async def work(connection: AsyncConnection) -> api.Feedback:
            number, last_seq = await _lock_run(connection, conversation_id, run_id)
            if last_seq is None:
                raise Conflict("That run is in progress. Wait for its end.", code="busy")
            this = _on_run(conversation_id, number)
            earlier = await connection.scalar(sa.select(feedback.c.comment).where(this))
            await self._charge(connection, conversation_id, _cost(comment) - _cost(earlier))
            statement: sa.Insert | sa.Update = feedback.update().where(this)
            if earlier is None:
                statement = feedback.insert().values(
                    conversation_id=conversation_id,
                    run_number=number,
                    run_id=run_id,
                    last_seq=last_seq,
                    id=new_id(),
                )
            statement = statement.values(**values, updated_at=datetime.now(UTC))
            return _view((await connection.execute(statement.returning(feedback))).mappings().one())

        return await self.database.transact(work)

    async def get(self, conversation_id: str, run_id: str) -> api.Feedback:
        this = feedback.c.conversation_id == conversation_id, feedback.c.run_id == run_id
        rows = await self.database.execute(feedback.select().where(*this))
        if not rows:
            raise NotFound("There is no feedback on that run.")
        return _view(rows[0])

    async def of_conversation(
        self, conversation_id: str, after: int, limit: int
    ) -> list[api.Feedback]:
        """Return the feedback on the runs that started after that `seq`, oldest run first."""
        rows = await self.database.execute(
            feedback.select()
            .where(feedback.c.conversation_id == conversation_id, feedback.c.run_number > after)
            .order_by(feedback.c.run_number)
            .limit(limit)
        )
        return [_view(row) for row in rows]

    async def delete(self, conversation_id: str, run_id: str) -> int:
        """Delete a run's feedback, if it has any. Return the run's number."""

        async def work(connection: AsyncConnection) -> int:
            number, _ = await _lock_run(connection, conversation_id, run_id)
            this = feedback.delete().where(_on_run(conversation_id, number))
            comment = await connection.scalar(this.returning(feedback.c.comment))
            await self._charge(connection, conversation_id, -_cost(comment))
            return number

        number = await self.database.transact(work)
        await self.database.scrub()
        return number

    async def _charge(self, connection: AsyncConnection, conversation_id: str, size: int) -> None:
        """Add to the conversation's size. Only growth is refused, so taking back always works."""
        grow = conversations.update().where(conversations.c.id == conversation_id)
        try:
            with constraints.named(conversations):
                await connection.execute(
                    grow.values(stored=conversations.c.stored + size, quota=self.quota_bytes)
                )
        except constraints.Violation:
            assert self.quota_bytes
            raise quota.refusal(self.quota_bytes) from None

    # For operators

    async def read_all_shared(self) -> list[SharedFeedback]:
        """Return all shared feedback, newest first, and record for its owners that it was read."""
        return await self._read_shared(sa.true())

    async def read_shared(self, feedback_id: str) -> SharedFeedback:
        """Return one item if it is shared, and record for its owner that it was read."""
        found = is_id(feedback_id) and await self._read_shared(feedback.c.id == feedback_id)
        if not found:
            raise NotFound(NOT_SHARED)
        return found[0]

    async def _read_shared(self, wanted: sa.ColumnElement[bool]) -> list[SharedFeedback]:
        now = datetime.now(UTC)
        query = (
            sa.select(
                *feedback.c["id", "last_seq", "rating", "comment", "updated_at"],
                feedback.c.conversation_id.label("conversation"),
                feedback.c.run_number.label("first_seq"),
                conversations.c.user_id.label("user"),
                conversations.c.agent,
            )
            .join_from(feedback, conversations)
            # What was shared between the two statements has no record of being read, so it waits.
            .where(wanted, feedback.c.shared, feedback.c.read_at >= now, VISIBLE)
            .order_by(feedback.c.updated_at.desc(), feedback.c.id)
        )
        later = sa.case((feedback.c.read_at > now, feedback.c.read_at), else_=now)
        record = feedback.update().where(wanted, feedback.c.shared).values(read_at=later)
        await self.database.execute(record)
        rows = await self.database.execute(query)
        return [SharedFeedback.model_validate(dict(row)) for row in rows]


async def _lock_run(
    connection: AsyncConnection, conversation_id: str, run_id: str
) -> tuple[int, int | None]:
    """Lock the conversation. Return the run's first `seq`, and its last unless it is open."""
    lock = (
        conversations.update()  # SQLite has no `FOR UPDATE`.
        .where(conversations.c.id == conversation_id, VISIBLE)
        .values(quota=None)
        .returning(conversations.c.last_seq, conversations.c.run)
    )
    row = (await connection.execute(lock)).first()
    numbers = sa.select(sa.func.min(runs.c.number)).where(runs.c.conversation_id == conversation_id)
    number = await connection.scalar(numbers.where(runs.c.id == run_id))
    if row is None or number is None:
        raise NotFound(NO_SUCH_RUN)
    if row.run and OpenRun.model_validate_json(row.run).id == run_id:
        return number, None
    following = await connection.scalar(numbers.where(runs.c.number > number))
    return number, following - 1 if following else row.last_seq


def _on_run(conversation_id: str, number: int) -> sa.ColumnElement[bool]:
    return sa.and_(feedback.c.conversation_id == conversation_id, feedback.c.run_number == number)


def _cost(comment: str | None) -> int:
    """Return the size of a row with that comment. None stands for no row."""
    return 0 if comment is None else ROW_BYTES + len(comment.encode())


def _view(row: sa.RowMapping) -> api.Feedback:
    return api.Feedback(
        run=row["run_id"],
        seq=row["run_number"],
        rating=row["rating"],
        comment=row["comment"],
        share=row["shared"],
        updated_at=row["updated_at"],
        read_at=row["read_at"],
    )
