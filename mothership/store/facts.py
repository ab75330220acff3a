"""Stores the facts that agents remember about a user. A fact takes effect only once accepted."""

from collections.abc import Sequence
from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.protocol import is_same_fact
from mothership.api import Fact, ForgottenFact
from mothership.errors import Conflict, NotFound
from mothership.store.database import Database
from mothership.store.records import Conversation, Proposal, RecalledFacts
from mothership.store.tables import facts, memory_settings

MAX_ACCEPTED = 50
MAX_PENDING = 20
NO_SUCH_FACT = "There is no such fact."

PENDING = facts.c.accepted_at.is_(None)
IN_ORDER = facts.c.proposed_at, facts.c.id
# Creates the user's row if there is none, and locks it. Both databases accept this SQL.
LOCK = sa.text(
    "INSERT INTO memory_settings (user_id, enabled) VALUES (:user, TRUE)"
    " ON CONFLICT (user_id) DO UPDATE SET enabled = memory_settings.enabled RETURNING enabled"
)
# Every user with a fact has a settings row, so no row means no facts, and memory switched on.
RECALL = (
    sa.select(memory_settings.c.enabled, facts.c.text, facts.c.accepted_at)
    .outerjoin(
        facts,
        sa.and_(
            facts.c.user_id == memory_settings.c.user_id, facts.c.agent == sa.bindparam("agent")
        ),
    )
    .where(memory_settings.c.user_id == sa.bindparam("user"))
    .order_by(*IN_ORDER)
)


class Facts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def of_user(self, user_id: str) -> list[Fact]:
        query = facts.select().where(facts.c.user_id == user_id).order_by(*IN_ORDER)
        return [_view(row) for row in await self._database.execute(query)]

    async def recall(self, conversation: Conversation) -> RecalledFacts:
        """Return the facts to send with a run in that conversation."""
        about = {"user": conversation.user_id, "agent": conversation.agent}
        rows = await self._database.execute(RECALL, about)
        if rows and not rows[0]["enabled"]:
            return RecalledFacts([], proposal_room=None)
        accepted = [row["text"] for row in rows if row["accepted_at"]]
        pending = sum(row["text"] is not None for row in rows) - len(accepted)
        return RecalledFacts(accepted, MAX_PENDING - pending)

    async def accept(self, user_id: str, fact_id: str) -> Fact:
        async def work(connection: AsyncConnection) -> Fact:
            enabled = await _lock(connection, user_id)
            this = sa.and_(facts.c.user_id == user_id, facts.c.id == fact_id)
            # `delete` takes no lock, so the fact is found and changed in one statement.
            moment = sa.func.coalesce(facts.c.accepted_at, datetime.now(UTC))
            accept = facts.update().where(this).values(accepted_at=moment).returning(facts)
            row = (await connection.execute(accept)).mappings().first()
            if row is None:
                raise NotFound(NO_SUCH_FACT)
            if not enabled:
                raise Conflict("Memory is switched off. Switch it on first.", code="memory_off")
            await _require_room(connection, user_id, row["agent"])
            return _view(row)

        return await self._database.transact(work)

    async def delete(self, user_id: str, fact_id: str) -> None:
        this = facts.delete().where(facts.c.user_id == user_id, facts.c.id == fact_id)
        if not await self._database.execute(this.returning(facts.c.id)):
            raise NotFound(NO_SUCH_FACT)
        await self._database.scrub()

    async def restore(self, user_id: str, fact_id: str, forgotten: ForgottenFact) -> Fact:
        """Store a deleted fact again, as accepted. If the agent has the same one, return that."""

        async def work(connection: AsyncConnection) -> Fact:
            await _lock(connection, user_id)
            theirs = _about(user_id, forgotten.agent)
            if known := await _replace_pending(connection, theirs, forgotten.text):
                return _view(known)
            insert = facts.insert().values(
                id=fact_id,
                user_id=user_id,
                agent=forgotten.agent,
                text=forgotten.text,
                conversation_id=forgotten.conversation,
                run_id=forgotten.run,
                proposed_at=forgotten.proposed_at.astimezone(UTC),
                accepted_at=datetime.now(UTC),
            )
            row = (await connection.execute(insert.returning(facts))).mappings().one()
            await _require_room(connection, user_id, forgotten.agent)
            return _view(row)

        try:
            return await self._database.transact(work)
        except sa.exc.IntegrityError:
            raise Conflict("Another fact has that id.") from None

    async def is_enabled(self, user_id: str) -> bool:
        query = memory_settings.select().where(memory_settings.c.user_id == user_id)
        return all(row["enabled"] for row in await self._database.execute(query))

    async def switch(self, user_id: str, *, enabled: bool) -> None:
        async def work(connection: AsyncConnection) -> None:
            await _lock(connection, user_id)
            this = memory_settings.update().where(memory_settings.c.user_id == user_id)
            await connection.execute(this.values(enabled=enabled))

        await self._database.transact(work)


async def add_pending(
    connection: AsyncConnection, conversation: Conversation, proposals: Sequence[Proposal]
) -> None:
    """Store proposed facts as pending, if memory is on, there is room, and they are new.

    The runtime was told all that when the run began, but it may have changed since.
    """
    if not proposals or not await _lock(connection, conversation.user_id):
        return
    theirs = _about(conversation.user_id, conversation.agent)
    for proposal in proposals:
        is_known = await _replace_pending(connection, theirs, proposal.text)
        if not is_known and await _count(connection, theirs, PENDING) < MAX_PENDING:
            await connection.execute(
                facts.insert().values(
                    **vars(proposal),
                    user_id=conversation.user_id,
                    agent=conversation.agent,
                    conversation_id=conversation.id,
                    proposed_at=datetime.now(UTC),
                )
            )


async def delete_pending(connection: AsyncConnection, conversation_id: str) -> None:
    """Delete the facts that were proposed in a conversation and not accepted."""
    await connection.execute(
        facts.delete().where(facts.c.conversation_id == conversation_id, PENDING)
    )


async def _replace_pending(
    connection: AsyncConnection, theirs: sa.ColumnElement[bool], text: str
) -> sa.RowMapping | None:
    """Delete the pending facts that say the same as the text. Return an accepted one that does."""
    rows = (await connection.execute(facts.select().where(theirs))).mappings()
    same = [row for row in rows if is_same_fact(row["text"], text)]
    if same:
        those = facts.c.id.in_([row["id"] for row in same])
        await connection.execute(facts.delete().where(those, PENDING))
    return next((row for row in same if row["accepted_at"]), None)


async def _require_room(connection: AsyncConnection, user_id: str, agent: str) -> None:
    """Raise if the fact that was just accepted is one too many, which undoes the transaction."""
    if await _count(connection, _about(user_id, agent), ~PENDING) > MAX_ACCEPTED:
        message = f"An agent remembers {MAX_ACCEPTED} facts at most. Delete one first."
        raise Conflict(message, code="memory_full")


async def _lock(connection: AsyncConnection, user_id: str) -> bool:
    """Lock the user's settings, so that the limits hold in a race. Return whether memory is on."""
    return bool(await connection.scalar(LOCK, {"user": user_id}))


async def _count(connection: AsyncConnection, *conditions: sa.ColumnElement[bool]) -> int:
    return await connection.scalar(sa.select(sa.func.count()).where(*conditions)) or 0


def _about(user_id: str, agent: str) -> sa.ColumnElement[bool]:
    return sa.and_(facts.c.user_id == user_id, facts.c.agent == agent)


def _view(row: sa.RowMapping) -> Fact:
    return Fact(
        id=row["id"],
        text=row["text"],
        status="accepted" if row["accepted_at"] else "pending",
        agent=row["agent"],
        conversation=row["conversation_id"],
        run=row["run_id"],
        proposed_at=row["proposed_at"],
        accepted_at=row["accepted_at"],
    )
