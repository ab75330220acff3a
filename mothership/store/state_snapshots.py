"""Stores a large state once, although a run's `STATE_SNAPSHOT` repeats that of its `RUN_STARTED`.

The snapshot's row holds a reference to that part of the earlier event's text. Its `size` is still
that of the whole event, so pages stay bounded.
"""

import json

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.store.records import Conversation
from mothership.store.tables import events

LEAST_CHARS = 64 * 1024
SNAPSHOT_START = '{"type":"STATE_SNAPSHOT","snapshot":'
REFERENCE_START = '{"stateIn":'  # Every event starts with its type, so none looks like this.

THAT_EVENT = events.c.conversation_id == sa.bindparam("this"), events.c.seq == sa.bindparam("seq")
TEXT = sa.select(events.c.json).where(*THAT_EVENT)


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
    place = {"seq": run, "start": offset + 1, "length": len(state)}
    return json.dumps({"stateIn": place})


def refers_to(stored: str) -> int | None:
    """Return the `seq` of the event that a stored text refers to, if it is a reference."""
    return json.loads(stored)["stateIn"]["seq"] if stored.startswith(REFERENCE_START) else None


def expand(reference: str, started: str) -> str:
    """Return the snapshot that a reference stands for, given the event that it refers to."""
    place = json.loads(reference)["stateIn"]
    offset = place["start"] - 1
    return f"{SNAPSHOT_START}{started[offset : offset + place['length']]}}}"
