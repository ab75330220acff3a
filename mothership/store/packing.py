"""Replaces the event rows of ended runs by packs, in the background.

Packing deletes the rows, so `events` holds only open runs and what is still to be packed. That
table is therefore the list of work: nothing else records it, a killed broker loses none of it, and
looking for it costs nothing for an idle conversation.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, NoReturn

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.store import packs, quota, transcripts
from mothership.store.database import Database
from mothership.store.erasing import VISIBLE
from mothership.store.packs import Row
from mothership.store.records import OpenRun
from mothership.store.released_brokers import ReleasedBrokers
from mothership.store.tables import conversations, events
from mothership.tasks import logging_failures

PAUSE_SECONDS = 2.0
CONVERSATIONS_AT_ONCE = 200
PAGES_AT_ONCE = 256  # Of SQLite's file, at 4 KiB each.
MOST_EXPANSION = 16
"""Packed events count at least their size divided by this, however little they take."""

# Each step of the recursion is one look into the index, however many rows a conversation has.
FIRST_ROWS = sa.text("""
    WITH RECURSIVE found (id, place) AS (
        SELECT min(conversation_id), 1 FROM events WHERE conversation_id > :after
        UNION ALL
        SELECT (SELECT min(conversation_id) FROM events WHERE conversation_id > found.id), place + 1
        FROM found WHERE id IS NOT NULL AND place < :most
    )
    SELECT id,
        (SELECT min(seq) FROM events WHERE conversation_id = found.id) AS first_seq,
        (SELECT last_seq FROM conversations WHERE id = found.id) AS last_seq,
        (SELECT run FROM conversations WHERE id = found.id) AS run
    FROM found WHERE id IS NOT NULL ORDER BY place
""")
NEXT_ROWS = (
    sa.select(events.c.seq, events.c.size, events.c.json)
    .where(transcripts.PAGE_OF_ROWS)
    .order_by(events.c.seq)
)
DELETE_ROWS = events.delete().where(transcripts.ROWS_IN_RANGE)
CREDITED = conversations.c.stored - sa.bindparam("credit", type_=sa.BigInteger)
# A broker of the first release adds rows without counting them, so the credit may be too large.
CREDIT = (
    conversations.update()
    .where(conversations.c.id == transcripts.THIS, VISIBLE)
    .values(
        stored=sa.case(
            (CREDITED > quota.CONVERSATION_BYTES, CREDITED), else_=quota.CONVERSATION_BYTES
        ),
        quota=None,
    )
)


@dataclass(frozen=True)
class Unpacked:
    """The events of a conversation's ended runs that are still rows."""

    conversation_id: str
    after: int
    until: int


@dataclass(frozen=True)
class Packed:
    """What takes the place of some rows."""

    packs: list[dict[str, Any]]
    credit: int
    """How much less they count against the user's quota."""


class Overtaken(Exception):
    """Another replica has packed those rows, or their conversation has been deleted."""


class Packer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._released_brokers = ReleasedBrokers(database)

    async def run(self) -> NoReturn:
        """Pack runs as they end, until cancelled."""
        has_packed = False
        while True:
            await asyncio.sleep(PAUSE_SECONDS)
            with logging_failures("runs were not packed"):
                had_packed, has_packed = has_packed, await self.pack_all()
                if had_packed and not has_packed:  # While runs go on, they reuse the space.
                    await self.shrink_file()

    async def pack_all(self) -> bool:
        """Pack every run that has ended. Return whether there was any.

        Conversations take turns, a page of events each, so a huge one holds up no other. Each turn
        is followed by a rest as long, which leaves most of the process and the database to users.
        """
        if await self._released_brokers.may_be_running():
            return False
        has_packed, goes_on = False, True
        while goes_on:
            goes_on = False
            async for unpacked in self._find():
                began = time.monotonic()
                with logging_failures(
                    "a run was not packed", conversation=unpacked.conversation_id
                ):
                    last_seq = await self._pack_page(unpacked)
                    has_packed |= last_seq is not None
                    goes_on |= last_seq is not None and last_seq < unpacked.until
                await asyncio.sleep(min(time.monotonic() - began, PAUSE_SECONDS))
        return has_packed

    async def shrink_file(self) -> None:
        """Give SQLite's free pages back to the file system, if its file was made to allow that."""
        if self._database.is_postgresql:
            return
        has_shrunk = True
        while has_shrunk:
            has_shrunk = await self._database.transact(_free_some_pages)
            await asyncio.sleep(0.01)  # Lets a task that waits for the connection take it.
        await self._database.scrub_unless_busy()

    async def _find(self) -> AsyncIterator[Unpacked]:
        after = ""
        while True:
            wanted = {"after": after, "most": CONVERSATIONS_AT_ONCE}
            rows = await self._database.execute(FIRST_ROWS, wanted)
            # In the same order, replicas would keep packing the same pages side by side.
            for row in random.sample(rows, len(rows)):
                run = row["run"] and OpenRun.model_validate_json(row["run"])
                until = run.number - 1 if run else row["last_seq"]
                if row["first_seq"] <= until:
                    yield Unpacked(row["id"], row["first_seq"] - 1, until)
            if len(rows) < CONVERSATIONS_AT_ONCE:
                return
            after = rows[-1]["id"]

    async def _pack_page(self, unpacked: Unpacked) -> int | None:
        """Pack the first page of those events. Return its last `seq`, or None if overtaken."""
        this, after = unpacked.conversation_id, unpacked.after
        until = min(unpacked.until, after + transcripts.PAGE_EVENTS)
        found = await self._database.execute(
            NEXT_ROWS, {"this": this, "after": after, "until": until}
        )
        rows = [Row(each["seq"], each["size"], each["json"]) for each in found]
        if not rows or rows[0].seq != after + 1:
            return None
        packed = await asyncio.to_thread(_pack, rows)
        try:
            await self._database.transact(_replace, this, rows, packed)
        except Overtaken:
            return None
        return rows[-1].seq


def _pack(rows: list[Row]) -> Packed:
    """Make the packs for consecutive rows.

    A pack counts its size before compression. So the quota still bounds the work of reading all
    that a user has stored, also if a sandbox has written nothing but zeros.
    """
    made, cost = [], 0
    for taken in packs.divide(rows):
        lines = packs.to_lines(taken)
        data = packs.compress(lines)
        _verify(taken, data)
        with_state = [row.seq for row in taken if transcripts.carries_state(row.json)]
        made.append(
            {
                "first_seq": taken[0].seq,
                "last_seq": taken[-1].seq,
                "size": sum(row.size for row in taken),
                "state_seq": max(with_state, default=None),
                "data": data,
            }
        )
        expanded = sum(len(row.json) for row in taken)
        cost += max(len(lines), expanded // MOST_EXPANSION) + quota.ROW_BYTES
    before = sum(len(row.json.encode()) + quota.ROW_BYTES for row in rows)
    return Packed(made, before - cost)


def _verify(rows: list[Row], data: bytes) -> None:
    """Raise unless a pack gives its events back, since the only other copy is about to go."""
    unpacked = [event for each in packs.unpack(rows[0].seq, data) for event in each.events()]
    if [(each.seq, each.json) for each in unpacked] != [(row.seq, row.json) for row in rows]:
        raise ValueError(f"The events from {rows[0].seq} on would not be read back the same.")


async def _replace(
    connection: AsyncConnection, conversation_id: str, rows: list[Row], packed: Packed
) -> None:
    # The conversation's row is locked first, as by every other write, so none can deadlock. Its
    # version stays, since nothing that a transition sees has changed.
    this = {"this": conversation_id}
    if not (await connection.execute(CREDIT, this | {"credit": packed.credit})).rowcount:
        raise Overtaken
    those = {**this, "after": rows[0].seq - 1, "until": rows[-1].seq}
    if (await connection.execute(DELETE_ROWS, those)).rowcount != len(rows):
        raise Overtaken
    own = {"conversation_id": conversation_id}
    await connection.execute(packs.packs.insert(), [own | each for each in packed.packs])


async def _free_some_pages(connection: AsyncConnection) -> bool:
    """Shorten SQLite's file a little. Return whether it became shorter."""
    count = sa.text("PRAGMA freelist_count")
    before = await connection.scalar(count)
    # The pragma frees one page for each step, and only a script runs all of a statement's steps.
    driver: Any = (await connection.get_raw_connection()).driver_connection
    await driver.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
    return bool(await connection.scalar(count) < before)
