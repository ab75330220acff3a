"""Stores a large state once, although a run's `STATE_SNAPSHOT` repeats that of its `RUN_STARTED`.

The snapshot's row holds a reference to that part of the earlier event's text. Its `size` is still
that of the whole event, so pages stay bounded.
"""

import json

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.store.database import Database
from mothership.store.records import Conversation
from mothership.store.tables import events

LEAST_CHARS = 64 * 1024
SNAPSHOT_START = '{"type":"STATE_SNAPSHOT","snapshot":'
REFERENCE_START = '{"stateIn":'  # Every event starts with its type, so none looks like this.

THAT_EVENT = events.c.conversation_id == sa.bindparam("this"), events.c.seq == sa.bindparam("seq")
TEXT = sa.select(events.c.json).where(*THAT_EVENT)
PART = sa.select(
    sa.func.substr(
        events.c.json,
        sa.bindparam("start", type_=sa.Integer),
        sa.bindparam("length", type_=sa.Integer),
    ).label("state")
).where(*THAT_EVENT)


def is_large(event: str) -> bool:
    return len(event) >= LEAST_CHARS and event.startswith(SNAPSHOT_START)


async def shorten(connection: AsyncConnection, conversation: Conversation, event: str) -> str:
    """Return what to store for an event of the open run: a reference, or the event itself."""
    if conversation.run is None or not is_large(event):
        return event
    run = conversation.run.number
    state = event.removeprefix(SNAPSHOT_START).removesuffix("}")
    started = await connection.scalar(TEXT, {"this": conversation.id, "seq": run})
    offset = started.find(state) if started else -1
    if offset < 0:
        return event
    place = {"seq": run, "start": offset + 1, "length": len(state)}  # SQL counts from 1.
    return json.dumps({"stateIn": place})


async def expand(database: Database, conversation_id: str, stored: str) -> str | None:
    """Return the event that a row stands for, or None if the conversation has just been deleted."""
    if not stored.startswith(REFERENCE_START):
        return stored
    place = json.loads(stored)["stateIn"]
    rows = await database.execute(PART, {"this": conversation_id, **place})
    return f"{SNAPSHOT_START}{rows[0]['state']}}}" if rows else None
