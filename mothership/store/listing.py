"""Lists a user's conversations, and searches their titles and questions.

Each run keeps its question in `runs.question`, folded for comparing. A broker of the first release
leaves that null, before an upgrade and during one, so a search fills it in from the transcript.
Titles are short, and are folded as they are searched.
"""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.api import ConversationOrder
from mothership.errors import BadRequest
from mothership.store.database import Database
from mothership.store.erasing import VISIBLE
from mothership.store.folding import fold
from mothership.store.packs import PACK_EVENTS, packs, unpack
from mothership.store.records import Conversation
from mothership.store.rows import from_row
from mothership.store.tables import conversations, events, runs

MAX_WORDS = 32
"""In one search. Each takes a statement."""

# SQLite has one connection, so a search goes in short statements, and other users' get between.
CONVERSATIONS_AT_ONCE = 500
STORED_BYTES_AT_ONCE = 32 << 20
RUNS_AT_ONCE = 1000
EVENT_BYTES_AT_ONCE = 4 << 20

TIMES = {"created": conversations.c.created_at, "updated": conversations.c.updated_at}
AMONG = runs.c.conversation_id.in_(sa.bindparam("ids", expanding=True))
RUN_KEY = runs.c.conversation_id, runs.c.number

# A run's first event is either a row, or the start of a pack.
WITH_FIRST_EVENT = runs.outerjoin(
    events, (events.c.conversation_id == runs.c.conversation_id) & (events.c.seq == runs.c.number)
).outerjoin(
    packs,
    sa.and_(
        packs.c.conversation_id == runs.c.conversation_id,
        packs.c.first_seq == runs.c.number,
        # This follows from the above, and lets the index find the pack.
        packs.c.last_seq.between(runs.c.number, runs.c.number + PACK_EVENTS),
    ),
)
UNFILLED = (
    sa.select(*RUN_KEY, sa.func.coalesce(events.c.size, packs.c.size, 0).label("size"))
    .select_from(WITH_FIRST_EVENT)
    .where(AMONG, runs.c.question.is_(None))
    .order_by(*RUN_KEY)
)
FIRST_EVENTS = (
    sa.select(*RUN_KEY, events.c.json, packs.c.data)
    .select_from(WITH_FIRST_EVENT)
    .where(AMONG, runs.c.question.is_(None))
    .order_by(*RUN_KEY)
    .limit(sa.bindparam("most", type_=sa.Integer))
)
FILL = (
    runs.update()
    .where(runs.c.conversation_id == sa.bindparam("this"), runs.c.number == sa.bindparam("run"))
    .values(question=sa.bindparam("folded"))
)


@dataclass(frozen=True)
class Listing:
    database: Database

    async def of_user(
        self,
        user_id: str,
        before: tuple[datetime, str] | None,
        limit: int,
        order: ConversationOrder = "created",
        containing: str = "",
    ) -> list[Conversation]:
        """Return a user's conversations, latest first, from before that time and id.

        With `containing`, return only those that have each of its words in their title or in
        one of their questions.
        """
        key = TIMES[order], conversations.c.id
        query = (
            conversations.select()
            .where(conversations.c.user_id == user_id, VISIBLE)
            .where(sa.tuple_(*key) < before if before else sa.true())
            .order_by(*(column.desc() for column in key))
        )
        if words := _words(containing):
            query = query.where(conversations.c.id.in_(await self._search(query, words, limit)))
        return [from_row(row) for row in await self.database.execute(query.limit(limit))]

    async def _search(self, query: sa.Select[Any], words: list[str], limit: int) -> list[str]:
        """Return the ids of the query's first conversations that have all the folded words."""
        size = conversations.c.stored.label("size")
        brief = query.with_only_columns(conversations.c.id, conversations.c.title, size)
        candidates = await self.database.execute(brief)
        found: list[str] = []
        for batch in _batches(candidates, CONVERSATIONS_AT_ONCE, STORED_BYTES_AT_ONCE):
            titles = {row["id"]: fold(row["title"] or "") for row in batch}
            for word in words:
                if lacking := {id for id, title in titles.items() if word not in title}:
                    lacking -= await self._with_question(list(lacking), word)
                    titles = {id: title for id, title in titles.items() if id not in lacking}
            found += titles
            if len(found) >= limit:
                break
        return found[:limit]

    async def _with_question(self, ids: list[str], wanted: str) -> set[str]:
        """Return those of the conversations in which a question has the folded text."""
        # Unlike LIKE, these have no wildcards.
        position = sa.func.strpos if self.database.is_postgresql else sa.func.instr
        matches, is_unfilled = position(runs.c.question, wanted) > 0, runs.c.question.is_(None)
        query = sa.select(runs.c.conversation_id, is_unfilled.label("is_unfilled")).distinct()
        query = query.where(AMONG, matches | is_unfilled)
        rows = await self.database.execute(query, {"ids": ids})
        if unfilled := [row["conversation_id"] for row in rows if row["is_unfilled"]]:
            await self._fill(unfilled)
            rows = await self.database.execute(query, {"ids": ids})
        return {row["conversation_id"] for row in rows if not row["is_unfilled"]}

    async def _fill(self, ids: list[str]) -> None:
        """Store the question of each run in those conversations that has none yet."""
        unfilled = await self.database.execute(UNFILLED, {"ids": ids})
        for batch in _batches(unfilled, RUNS_AT_ONCE, EVENT_BYTES_AT_ONCE):
            theirs = list({row["conversation_id"] for row in batch})
            rows = await self.database.execute(FIRST_EVENTS, {"ids": theirs, "most": len(batch)})
            if rows:  # Another search may have filled them meanwhile.
                await self.database.transact(_store, await asyncio.to_thread(_questions, rows))


def _words(text: str) -> list[str]:
    """Return a search's folded words. The longest come first, since they leave the least to do."""
    words = set(fold(text).split())
    if len(words) > MAX_WORDS:
        raise BadRequest(f"A search can have {MAX_WORDS} different words. Leave some out.")
    return sorted(words, key=len, reverse=True)


def _batches(
    rows: Sequence[sa.RowMapping], most_rows: int, most_bytes: int
) -> Iterator[list[sa.RowMapping]]:
    """Divide rows that have a `size`. A row that is too large has a batch to itself."""
    batch: list[sa.RowMapping] = []
    size = 0
    for row in rows:
        if batch and (len(batch) == most_rows or size + row["size"] > most_bytes):
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += row["size"]
    if batch:
        yield batch


def _questions(rows: Sequence[sa.RowMapping]) -> list[dict[str, Any]]:
    return [
        {"this": row["conversation_id"], "run": row["number"], "folded": fold(_question(row))}
        for row in rows
    ]


def _question(row: sa.RowMapping) -> str:
    """Return the user's message in a run's first event, or nothing if that has been deleted."""
    started = row["json"] or (row["data"] and unpack(row["number"], row["data"])[0].start)
    messages = json.loads(started or "{}").get("input", {}).get("messages", [])
    return " ".join(message["content"] for message in messages)


async def _store(connection: AsyncConnection, questions: list[dict[str, Any]]) -> None:
    await connection.execute(FILL, questions)
