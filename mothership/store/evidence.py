"""Reads the events that figures are checked against: receipts, questions and tool results.

Most of a transcript is small pieces of streamed text, which the database skips.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from mothership.store.database import Database
from mothership.store.tables import events, receipt_events

MAX_EVENTS = 50_000
MAX_BYTES = 8 * 1024 * 1024
"""With `MAX_EVENTS`, how far back in a transcript questions and tool results are looked for."""

# Every event's JSON starts with its type.
STARTS = ('{"type":"RUN_STARTED"', '{"type":"TOOL_CALL_RESULT"')


def _in_range(table: sa.Table) -> sa.ColumnElement[bool]:
    return sa.and_(
        table.c.conversation_id == sa.bindparam("this"),
        table.c.seq > sa.bindparam("after"),
        table.c.seq <= sa.bindparam("until"),
    )


def _first_within_bytes() -> sa.Select[int]:
    """Build the query for the first `seq` from which the rest of a range fits in `bytes`."""
    from_end = sa.func.sum(events.c.size).over(order_by=events.c.seq.desc()).label("from_end")
    sized = sa.select(events.c.seq, from_end).where(_in_range(events)).subquery()
    fits = sized.c.from_end <= sa.bindparam("bytes")
    return sa.select(sa.func.min(sized.c.seq).label("seq")).where(fits)


FIRST = _first_within_bytes()
TEXTS = (
    sa.select(events.c.json)
    .where(_in_range(events))
    .where(sa.or_(*(sa.func.substr(events.c.json, 1, len(each)) == each for each in STARTS)))
    .order_by(events.c.seq)
)
RECEIPTS = (
    sa.select(events.c.json)
    .where(events.c.conversation_id == sa.bindparam("this"))
    .where(events.c.seq.in_(sa.select(receipt_events.c.seq).where(_in_range(receipt_events))))
    .order_by(events.c.seq)
)


@dataclass(frozen=True)
class StoredEvidence:
    events: list[str]
    """As JSON: all the receipts, and then the newest questions and tool results, in order."""
    complete: bool
    """False if older questions and tool results may have been left out."""


@dataclass(frozen=True)
class EvidenceStore:
    database: Database

    async def between(self, conversation_id: str, after: int, until: int) -> StoredEvidence:
        """Return the evidence among the events in that range."""
        whole = {"this": conversation_id, "after": after, "until": until}
        receipts = await self.database.execute(RECEIPTS, whole)
        recent = whole | {"after": max(after, until - MAX_EVENTS), "bytes": MAX_BYTES}
        (first,) = await self.database.execute(FIRST, recent)
        start = until if first["seq"] is None else first["seq"] - 1
        texts = await self.database.execute(TEXTS, whole | {"after": start})
        return StoredEvidence([row["json"] for row in (*receipts, *texts)], complete=start == after)
