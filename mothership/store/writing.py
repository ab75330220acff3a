"""Stores one change to a conversation, unless its row has changed since that was decided."""

from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa
import structlog
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership import metrics
from mothership.errors import Duplicate, Unavailable
from mothership.store import constraints, entries, epochs, quota, state_snapshots, tables
from mothership.store.attachments import Attachments, PreparedAttachments
from mothership.store.database import Database
from mothership.store.facts import add_pending
from mothership.store.notifications import CHANNEL, Notifications
from mothership.store.records import Change, Conversation, NotStored, OpenRun, StoredEvent
from mothership.store.rows import to_row, to_update
from mothership.store.tables import conversations, events, receipt_events, runs

logger = structlog.get_logger()

CHANGING = [each.name for each in fields(Conversation) if each.name != "id"]
INSERT = conversations.insert()
UPDATE = (
    conversations.update()
    .where(conversations.c.id == sa.bindparam("this"))
    .where(conversations.c.version == sa.bindparam("seen"))
    .values(stored=conversations.c.stored + sa.bindparam("cost"))
)
# Every batch of an answer is a write, so PostgreSQL gets the common case as a single statement.
# It does what `_write_in_steps` does: update the row, add the run and the events, and notify.
ONE_STATEMENT = sa.text(f"""
    WITH moved AS (
        UPDATE conversations SET {", ".join(f"{name} = :{name}" for name in CHANGING)},
            stored = stored + :cost, quota = :quota
        WHERE id = :this AND version = :seen RETURNING id, sandbox
    ), started AS (
        INSERT INTO runs (conversation_id, id, number, sandbox, epoch, question)
        SELECT id, :run_id, :run_number, sandbox, {epochs.POSTGRESQL}, :question
        FROM moved WHERE CAST(:run_id AS text) IS NOT NULL
    ), appended AS (
        INSERT INTO events (conversation_id, seq, size, json)
        SELECT id, CAST(:last_stored AS bigint) + place, octet_length(json), json
        FROM moved, unnest(CAST(:events AS text[])) WITH ORDINALITY AS new (json, place)
    )
    SELECT pg_notify('{CHANNEL}', :notice) FROM moved
""")


@dataclass(frozen=True)
class Write:
    """A change, with the row that it was decided on and the row that it results in."""

    before: Conversation
    after: Conversation
    change: Change

    @property
    def new_run(self) -> OpenRun | None:
        return None if self.before.run else self.after.run

    @property
    def events(self) -> list[StoredEvent]:
        numbered = enumerate(self.change.events, start=self.before.last_seq + 1)
        return [StoredEvent(seq, json) for seq, json in numbered]

    @property
    def is_receipt(self) -> bool:
        """Whether this change adds a receipt, which is then its only event."""
        return self.after.receipts > self.before.receipts

    @property
    def drops_save(self) -> bool:
        return self.before.save_id is not None and self.after.save_id is None

    @property
    def fits_one_statement(self) -> bool:
        change = self.change
        has_snapshot = any(map(state_snapshots.is_large, change.events))
        has_other_rows = change.attachments or change.proposals or self.is_receipt
        return not (has_other_rows or has_snapshot or self.drops_save)

    @property
    def must_fit(self) -> bool:
        """Whether the storage quota may refuse this write. It never refuses the end of a run."""
        return self.new_run is not None or self.is_receipt or self.change.if_full is not None


@dataclass(frozen=True)
class Writer:
    database: Database
    notifications: Notifications
    attachments: Attachments
    quota_bytes: int | None

    async def add(self, conversation: Conversation) -> Conversation | NotStored:
        charge = {"stored": quota.CONVERSATION_BYTES, "quota": self.quota_bytes}
        try:
            with constraints.named(conversations):
                await self.database.execute(INSERT, to_row(conversation) | charge)
        except constraints.Violation as violation:
            return self._refuse(violation)
        return conversation

    async def write(self, write: Write) -> Conversation | NotStored | None:
        """Store a change and wake its watchers. Return None if the row has a newer version.

        This is shielded, or a cancelled caller could commit a change that no watcher hears of.
        """
        return await self.database.shielded(self._write(write))

    async def _write(self, write: Write) -> Conversation | NotStored | None:
        try:
            if self.database.is_postgresql and write.fits_one_statement:
                stored = await self._write_at_once(write)
            else:
                attached = write.change.attachments
                async with self.attachments.preparing(write.after.id, attached) as prepared:
                    stored = await self.database.transact(self._write_in_steps, write, prepared)
        except constraints.Violation as violation:
            return self._refuse(violation)
        except Unavailable:
            self.notifications.wake(write.after.id)  # The commit may have succeeded anyway.
            raise
        if not stored:
            return None
        self.notifications.deliver(write.after, write.events)
        _log_and_count(write.before, write.after, write.change)
        return write.after

    def _refuse(self, violation: constraints.Violation) -> NotStored:
        """Raise the error for the user, or return the result that the caller can retry after."""
        match violation.constraint:
            case tables.UNIQUE_SANDBOX:
                return NotStored.SANDBOX_TAKEN
            case tables.UNIQUE_RUN_ID:
                raise Duplicate from None
            case tables.WITHIN_QUOTA if self.quota_bytes:
                raise quota.refusal(self.quota_bytes) from None
        raise violation

    async def _write_at_once(self, write: Write) -> bool:
        run = write.new_run
        values = self._values(write, write.change.events) | {
            "run_id": run and run.id,
            "run_number": run and run.number,
            "question": write.change.question,
            "last_stored": write.before.last_seq,
            "events": write.change.events,
            "notice": self.notifications.notice(write.after.id),
        }
        with constraints.named(conversations):
            return bool(await self.database.execute(ONE_STATEMENT, values))

    async def _write_in_steps(
        self, connection: AsyncConnection, write: Write, attached: PreparedAttachments
    ) -> bool:
        after, own = write.after, {"conversation_id": write.after.id}
        if write.drops_save:
            await entries.wait_for_commits(connection, after.id)
        rows: list[dict[str, Any]] = []
        for event in write.events:
            text = await state_snapshots.shorten(connection, write.before, event.json)
            rows.append(own | {"seq": event.seq, "json": text, "size": len(event.json.encode())})
        values = self._values(write, [row["json"] for row in rows])
        with constraints.named(conversations):
            if not (await connection.execute(UPDATE, values)).rowcount:
                return False
        if write.new_run:
            row = {"id": write.new_run.id, "number": write.new_run.number, "sandbox": after.sandbox}
            insert = runs.insert().values(epoch=epochs.current(self.database))
            with constraints.named(runs):
                await connection.execute(insert, own | row | {"question": write.change.question})
        if rows:
            await connection.execute(events.insert(), rows)
        if write.is_receipt:
            await connection.execute(receipt_events.insert(), own | {"seq": after.last_seq})
        if write.drops_save:
            await entries.forget(connection, after.id)
        await attached.insert(connection)
        await add_pending(connection, after, write.change.proposals)
        await self.notifications.announce(connection, after.id)
        return True

    def _values(self, write: Write, texts: list[str]) -> dict[str, Any]:
        """Return the parameters that update the row. `texts` are the events as they are stored."""
        return to_update(write.after) | {
            "seen": write.before.version,
            "cost": quota.cost(texts, write.change, starts_run=bool(write.new_run)),
            "quota": self.quota_bytes if write.must_fit else None,
        }


def _log_and_count(before: Conversation, after: Conversation, change: Change) -> None:
    """Log a stored change and update the metrics. If replicas race, only the winner gets here."""
    metrics.EVENTS.inc(len(change.events))
    if after.run and not before.run:
        metrics.RUNS_STARTED.labels(after.agent).inc()
        logger.info("run started", **after.log_fields)
    if before.run and change.outcome:
        seconds = (after.updated_at - before.run.started_at).total_seconds()
        metrics.RUNS_ENDED.labels(after.agent, change.outcome).inc()
        metrics.RUN_SECONDS.labels(after.agent).observe(seconds)
        logger.info("run ended", **before.log_fields, outcome=change.outcome, seconds=seconds)
    if after.sandbox_state == before.sandbox_state:
        return
    if after.sandbox_state == "ready":
        logger.info("sandbox ready", **after.log_fields)
    elif after.sandbox_state == "closed":
        logger.info("sandbox closed", **before.log_fields, detail=after.sandbox_detail)
    elif after.sandbox_state == "failed":
        metrics.SANDBOXES_FAILED.labels(after.agent).inc()
        # The rest of the detail may quote what the sandbox sent.
        reason = after.sandbox_detail.partition(":")[0]
        logger.warning("sandbox failed", **before.log_fields, reason=reason)
