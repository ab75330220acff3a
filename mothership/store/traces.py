"""Stores each run's trace: what it ran on (its *origin*), and the model calls that it made."""

from collections import defaultdict
from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from mothership.api import Origin, Spending, Trace, Usage
from mothership.store.allowances import Reservation, settlement
from mothership.store.database import Database
from mothership.store.records import Conversation, ModelCall, new_id
from mothership.store.tables import conversations, model_calls, runs

TOKEN_KINDS = [name for name in Usage.model_fields if name.endswith("_tokens")]
CALLS = sa.func.count()
TOTALS = CALLS.label("calls"), *(sa.func.sum(model_calls.c[k]).label(k) for k in TOKEN_KINDS)
# A trigger adds the origin's size to the conversation's row. That row is locked first, as it is by
# a deletion, or the two could deadlock.
LOCKED = sa.select(conversations.c.id).where(conversations.c.id == sa.bindparam("this"))
ONE_RUN = runs.update().where(
    runs.c.conversation_id == LOCKED.with_for_update(key_share=True).scalar_subquery(),
    runs.c.number == sa.bindparam("run"),
    runs.c.origin.is_(None),
)
COST_DIGITS = 9  # Below this a sum of floats is noise.


class Traces:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def set_origin(
        self, conversation_id: str, number: int, sandbox: str, origin: Origin
    ) -> None:
        """Record what a run runs on, once.

        The sandbox is recorded again, since it changes if the claim of a warm one is lost.
        """
        values = {"sandbox": sandbox, "origin": origin.model_dump_json()}
        await self._database.execute(ONE_RUN, values | {"this": conversation_id, "run": number})

    async def add_call(
        self, conversation: Conversation, call: ModelCall, reserved: Reservation, spent: int
    ) -> None:
        """Record a model call, and settle its reservation in the same transaction.

        Erasing a user deletes the reservation, so a call that ends afterwards leaves no record.
        """
        row = model_calls.insert().values(
            id=new_id(),
            user_id=conversation.user_id,
            conversation_id=conversation.id,
            run_number=conversation.run.number if conversation.run else None,
            model=call.model,
            reason=call.reason,
            ended_at=datetime.now(UTC),
            complete=call.complete,
            cost_usd=call.cost_usd,
            **{kind: call.tokens.get(kind, 0) for kind in TOKEN_KINDS},
        )

        async def work(connection: AsyncConnection) -> None:
            if (await connection.execute(settlement(reserved, spent))).rowcount:
                await connection.execute(row)

        await self._database.transact(work)

    async def usage(self, conversation_id: str) -> list[Usage]:
        rows = await self._database.execute(
            sa.select(model_calls.c.model, *TOTALS)
            .where(model_calls.c.conversation_id == conversation_id)
            .group_by(model_calls.c.model)
            .order_by(model_calls.c.model)
        )
        return [Usage.model_validate(dict(row)) for row in rows]

    async def of_runs(self, conversation_id: str, after: int, limit: int) -> list[Trace]:
        """Return the traces of the runs that started after that `seq`, oldest first."""
        rows = await self._database.execute(
            sa.select(*runs.c["id", "number", "sandbox", "origin"])
            .where(runs.c.conversation_id == conversation_id, runs.c.number > after)
            .order_by(runs.c.number)
            .limit(limit)
        )
        spent = await self._spending(conversation_id, [row["number"] for row in rows])
        return [
            Trace(
                id=row["id"],
                seq=row["number"],
                sandbox=row["sandbox"],
                origin=row["origin"] and Origin.model_validate_json(row["origin"]),
                models=spent[row["number"]],
                cost_usd=_total([each.cost_usd for each in spent[row["number"]]]),
                complete=all(each.complete for each in spent[row["number"]]),
            )
            for row in rows
        ]

    async def _spending(
        self, conversation_id: str, numbers: list[int]
    ) -> dict[int, list[Spending]]:
        calls = model_calls.c
        group = calls.run_number, calls.model, calls.reason
        cost = sa.case((sa.func.count(calls.cost_usd) == CALLS, sa.func.sum(calls.cost_usd)))
        complete = CALLS.filter(calls.complete) == CALLS
        rows = await self._database.execute(
            sa.select(*group, *TOTALS, cost.label("cost_usd"), complete.label("complete"))
            .where(calls.conversation_id == conversation_id, calls.run_number.in_(numbers))
            .group_by(*group)
            .order_by(sa.func.min(calls.ended_at))
        )
        spent = defaultdict(list)
        for row in rows:
            fields = dict(row) | {"cost_usd": _total([row["cost_usd"]])}
            spent[row["run_number"]].append(Spending.model_validate(fields))
        return spent


def _total(costs: list[float | None]) -> float | None:
    """Add up costs. Return None if any is unknown, since a partial sum would mislead."""
    return None if None in costs else round(sum(filter(None, costs)), COST_DIGITS)
