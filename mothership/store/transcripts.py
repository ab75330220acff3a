"""Reads transcripts. Every reader goes through here, and cannot tell what has been packed.

A transcript's older events are in `packs`, and the rest are rows of `events`. Each query reads both
tables in one statement, which sees one moment, so packing cannot move an event past a reader.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from mothership.store import state_snapshots
from mothership.store.database import Database
from mothership.store.joining import Joiner
from mothership.store.packs import (
    GIVEN_STATE,
    PACK_BYTES,
    PACK_EVENTS,
    RUN_STARTED,
    STATE_EVENT,
    Group,
    Row,
    group,
    packs,
    unpack,
)
from mothership.store.records import StoredEvent
from mothership.store.tables import events, receipt_events, runs

PAGE_EVENTS = 1000
PAGE_BYTES = 1024 * 1024

THIS = sa.bindparam("this", type_=sa.Text)
AFTER = sa.bindparam("after", type_=sa.BigInteger)
UNTIL = sa.bindparam("until", type_=sa.BigInteger)
ROWS_IN_RANGE = (
    (events.c.conversation_id == THIS) & (events.c.seq > AFTER) & (events.c.seq <= UNTIL)
)
PACKS_IN_RANGE = sa.and_(
    packs.c.conversation_id == THIS,
    packs.c.last_seq > AFTER,
    packs.c.first_seq <= UNTIL,
    packs.c.last_seq < UNTIL + PACK_EVENTS,  # So that the index scan stops.
)
# The same columns from each table, for a union.
ROWS = sa.select(events.c.seq, events.c.size, events.c.json, sa.null().label("data"))
PACKS = sa.select(packs.c.first_seq, packs.c.size, sa.null(), packs.c.data)


def _row_starts_with(*starts: str) -> sa.ColumnElement[bool]:
    return sa.or_(*(sa.func.substr(events.c.json, 1, len(each)) == each for each in starts))


def _page_of_rows() -> sa.ColumnElement[bool]:
    """Build the condition for the first rows in a range that fit a page, and at least one."""
    so_far = sa.func.sum(events.c.size).over(order_by=events.c.seq).label("so_far")
    sized = sa.select(events.c.seq, events.c.size, so_far).where(ROWS_IN_RANGE).subquery()
    is_first = sized.c.so_far == sized.c.size
    last = sa.select(sa.func.max(sized.c.seq)).where((sized.c.so_far <= PAGE_BYTES) | is_first)
    return ROWS_IN_RANGE & (events.c.seq <= last.scalar_subquery())


def _page_of_packs() -> sa.ColumnElement[bool]:
    """Build the condition for enough packs to fill a page, wherever in the first one it starts."""
    so_far = sa.func.sum(packs.c.size).over(order_by=packs.c.last_seq).label("so_far")
    sized = sa.select(packs.c.last_seq, packs.c.size, so_far).where(PACKS_IN_RANGE).subquery()
    is_needed = sized.c.so_far - sized.c.size <= PAGE_BYTES + PACK_BYTES
    last = sa.select(sa.func.max(sized.c.last_seq)).where(is_needed)
    return PACKS_IN_RANGE & (packs.c.last_seq <= last.scalar_subquery())


def _both(rows: sa.ColumnElement[bool], packed: sa.ColumnElement[bool]) -> sa.Executable:
    return sa.union_all(ROWS.where(rows), PACKS.where(packed)).order_by("seq")


def _receipts() -> sa.Executable:
    theirs = sa.select(receipt_events.c.seq).where(
        receipt_events.c.conversation_id == THIS,
        receipt_events.c.seq > AFTER,
        receipt_events.c.seq <= UNTIL,
    )
    return _both(
        (events.c.conversation_id == THIS) & events.c.seq.in_(theirs),
        (packs.c.conversation_id == THIS) & packs.c.last_seq.in_(theirs),  # Each has its own pack.
    )


def _last_beyond_bytes() -> sa.Executable:
    """Build the query for the last row or pack from which the rest of a range exceeds `bytes`."""
    both = sa.union_all(
        sa.select(events.c.seq.label("first"), events.c.seq.label("last"), events.c.size).where(
            ROWS_IN_RANGE
        ),
        sa.select(packs.c.first_seq, packs.c.last_seq, packs.c.size).where(PACKS_IN_RANGE),
    ).subquery()
    from_end = sa.func.sum(both.c.size).over(order_by=both.c.last.desc()).label("from_end")
    sized = sa.select(both, from_end).subquery()
    beyond = sa.select(sized).where(sized.c.from_end > sa.bindparam("bytes"))
    return beyond.order_by(sized.c.last.desc()).limit(1)


def _last_state() -> sa.Executable:
    """Build the query for the last event with state. `carries_state` is the same test."""
    is_given = _row_starts_with(RUN_STARTED) & events.c.json.contains(GIVEN_STATE)
    is_change = _row_starts_with(STATE_EVENT, state_snapshots.REFERENCE_START)
    row = sa.select(events.c.seq).where(ROWS_IN_RANGE, is_given | is_change)
    pack = sa.select(packs.c.state_seq).where(PACKS_IN_RANGE, packs.c.state_seq.is_not(None))
    last_row = row.order_by(events.c.seq.desc()).limit(1).scalar_subquery()
    last_pack = pack.order_by(packs.c.last_seq.desc()).limit(1).scalar_subquery()
    return sa.select(sa.func.coalesce(last_row, last_pack).label("seq"))


def carries_state(stored: str) -> bool:
    """Say whether a stored event sets or changes the state."""
    if stored.startswith(RUN_STARTED):
        return GIVEN_STATE in stored
    return stored.startswith((STATE_EVENT, state_snapshots.REFERENCE_START))


# Building a statement takes longer than running it, so they are built once.
PAGE_OF_ROWS = _page_of_rows()
PAGE = _both(PAGE_OF_ROWS, _page_of_packs())
RECEIPTS = _receipts()
LAST_BEYOND_BYTES = _last_beyond_bytes()
LAST_STATE = _last_state()


@dataclass(frozen=True)
class StoredRun:
    id: str
    number: int
    last_seq: int
    sandbox: str


@dataclass(frozen=True)
class Joined:
    """What reading one more page of a transcript has yielded."""

    events: list[StoredEvent]
    """There may be none, while a text goes on."""
    chars_read: int
    """The length of that page's events before joining."""
    events_read: int


@dataclass(frozen=True)
class Transcripts:
    """Each range excludes `after` and includes `until`. A deleted conversation has no events."""

    database: Database

    async def page(self, conversation_id: str, after: int, until: int) -> list[StoredEvent]:
        """Return the first events in a range: as many as fit a page, or else just one."""
        page: list[StoredEvent] = []
        room = PAGE_BYTES
        for each in await self._groups(conversation_id, after, until):
            for event in each.events():
                room -= len(event.json.encode())
                if page and room < 0:
                    return page
                page.append(event)
        return page

    async def joined(self, conversation_id: str, after: int, until: int) -> AsyncIterator[Joined]:
        """Yield all the events in a range, with the pieces of each text joined into one."""
        joiner = Joiner(PAGE_BYTES)
        while after < until and (groups := await self._groups(conversation_id, after, until)):
            count, after = groups[-1].last_seq - after, groups[-1].last_seq
            ready = joiner.add(groups, is_last=after == until)
            yield Joined(ready, sum(each.chars for each in groups), count)

    async def runs(
        self, conversation_id: str, after: int, until: int, limit: int
    ) -> list[StoredRun]:
        """Return the newest runs that start in a range, newest first.

        `until` must be a run's last event, or the last that the conversation has had so far.
        """
        rows = await self.database.execute(
            sa.select(runs.c.id, runs.c.number, runs.c.sandbox)
            .where(runs.c.conversation_id == conversation_id)
            .where(runs.c.number > after, runs.c.number <= until)
            .order_by(runs.c.number.desc())
            .limit(limit)
        )
        found = []
        for row in rows:
            found.append(StoredRun(row["id"], row["number"], until, row["sandbox"]))
            until = row["number"] - 1
        return found

    async def end_of_runs_before(self, conversation_id: str, before: int, last_seq: int) -> int:
        """Return the last `seq` of the runs that start before that one, as of `last_seq`."""
        if before > last_seq:
            return last_seq
        theirs = runs.c.conversation_id == conversation_id, runs.c.number >= before
        following = sa.select(sa.func.min(runs.c.number).label("number")).where(*theirs)
        (row,) = await self.database.execute(following)
        return min(row["number"] - 1, last_seq) if row["number"] else last_seq

    async def last_state_seq(self, conversation_id: str, until: int) -> int | None:
        """Return the `seq` of the last event that sets or changes the state."""
        (row,) = await self._execute(LAST_STATE, conversation_id, 0, until)
        # The run that was open at `until` may have gone on, and been packed, since.
        return None if row["seq"] is None else min(int(row["seq"]), until)

    async def receipts(self, conversation_id: str, after: int, until: int) -> list[str]:
        """Return all the receipts in a range."""
        found = await self._execute(RECEIPTS, conversation_id, after, until)
        return await _whole_events(found, after, until, ("",))

    async def receipt(self, conversation_id: str, number: int) -> str | None:
        """Return the conversation's receipt of that number, counted from 1."""
        theirs = receipt_events.select().where(receipt_events.c.conversation_id == conversation_id)
        that_one = theirs.order_by(receipt_events.c.seq).offset(number - 1).limit(1)
        for row in await self.database.execute(that_one):
            for event in await self.page(conversation_id, row["seq"] - 1, row["seq"]):
                return event.json
        return None

    async def starting_with(
        self, conversation_id: str, after: int, until: int, starts: tuple[str, ...]
    ) -> list[str]:
        """Return all the events in a range whose JSON has one of those starts.

        All of the range is unpacked at once, so bound it with `start_within`.
        """
        query = _both(ROWS_IN_RANGE & _row_starts_with(*starts), PACKS_IN_RANGE)
        found = await self._execute(query, conversation_id, after, until)
        return await _whole_events(found, after, until, starts)

    async def start_within(self, conversation_id: str, after: int, until: int, size: int) -> int:
        """Return the lowest `after` in a range that leaves at most that many bytes of events."""
        found = await self._execute(LAST_BEYOND_BYTES, conversation_id, after, until, bytes=size)
        if not found:
            return after
        (beyond,) = found
        if beyond["first"] == beyond["last"]:
            return int(beyond["last"])
        # The limit falls within a pack, which is less than a page.
        excess = beyond["from_end"] - size
        for event in await self.page(conversation_id, beyond["first"] - 1, beyond["last"]):
            excess -= len(event.json.encode())
            if excess <= 0:
                return min(max(event.seq, after), until)
        return until

    async def _groups(self, conversation_id: str, after: int, until: int) -> list[Group]:
        """Return the first events in a range, without a gap: at least a page, or else all."""
        until = min(until, after + PAGE_EVENTS)
        groups: list[Group] = []
        started: list[StoredEvent] = []
        for each in _to_groups(await self._execute(PAGE, conversation_id, after, until)):
            if each.last_seq <= after:
                continue
            follows_unread_packs = groups and each.seq > after + 1
            if each.seq > until or follows_unread_packs:
                break
            source = state_snapshots.refers_to(each.start)
            if source:
                if not started or started[0].seq != source:
                    started = await self.page(conversation_id, source - 1, source)
                if not started:  # The conversation has just been deleted.
                    return []
                each.start = state_snapshots.expand(each.start, started[0].json)
            groups.append(each.within(after, until))
            after = groups[-1].last_seq
        return groups

    async def _execute(
        self, query: sa.Executable, conversation_id: str, after: int, until: int, **more: int
    ) -> Sequence[sa.RowMapping]:
        values = {"this": conversation_id, "after": after, "until": until}
        return await self.database.execute(query, values | more)


def _to_groups(found: Sequence[sa.RowMapping]) -> list[Group]:
    """Turn the result of a query on both tables into groups. Packs always come before rows."""
    packed = (unpack(each["seq"], each["data"]) for each in found if each["json"] is None)
    rows = (Row(each["seq"], each["size"], each["json"]) for each in found if each["data"] is None)
    return [each for groups in (*packed, group(rows)) for each in groups]


async def _whole_events(
    found: Sequence[sa.RowMapping], after: int, until: int, starts: tuple[str, ...]
) -> list[str]:
    """Return the events in a range with one of those starts. A thread does the unpacking."""

    def select() -> list[str]:
        in_range = (each for each in _to_groups(found) if after < each.seq <= until)
        return [each.start for each in in_range if each.start.startswith(starts)]

    return await asyncio.to_thread(select) if found else []
