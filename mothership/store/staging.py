"""Changes and deletes a long list of saved files in steps, on SQLite.

SQLite has one connection, so a transaction over 100,000 rows would hold up every user for seconds.
A long change is therefore *staged*. Its new entries are inserted as `added` in the next
*generation*, and those that they replace are marked as `removed` in it. Readers see neither until
one short transaction makes that generation current, so a save is still whole or absent.

*Tidying* then deletes the rows that no reader sees, whether the change was committed, given up or
cut by a kill. Until it has, the save's totals carry a `claim`: a random number, which each step
checks, so that a close or a later change stops whoever was at work.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_runtime.save_protocol import Entry
from mothership.errors import Conflict
from mothership.store import entries
from mothership.store.blobs import ROWS_AT_ONCE
from mothership.store.database import Database
from mothership.store.entries import Totals
from mothership.store.tables import saved_blobs, saved_entries, saved_totals

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class ClaimLost(Conflict):
    def __init__(self) -> None:
        super().__init__("The saved files were deleted during this save.", code="no_sandbox")


@dataclass(frozen=True)
class Stage:
    """One claim on a conversation's save, and the steps that are taken under it."""

    database: Database
    conversation_id: str
    claim: int
    generation: int
    """The current one."""
    totals: Totals
    """Those of the current generation."""

    async def step(self, work: Callable[[AsyncConnection, *Ts], Awaitable[T]], *given: *Ts) -> T:
        """Do the work in a transaction, and then leave the database to others for as long."""

        async def checked(connection: AsyncConnection) -> tuple[T, float]:
            began = time.monotonic()
            await self.check(connection)
            return await work(connection, *given), time.monotonic() - began

        result, seconds = await self.database.transact(checked)
        await asyncio.sleep(seconds)
        return result

    async def check(self, connection: AsyncConnection) -> None:
        if await connection.scalar(sa.select(saved_totals.c.claim).where(self._own)) != self.claim:
            raise ClaimLost

    # Staging

    async def mark_removed(
        self, connection: AsyncConnection, paths: Sequence[bytes]
    ) -> list[Entry]:
        """Stage the removal of the entries that have these paths, and return them."""
        marking = self._marking.where(saved_entries.c.key.in_(list(map(entries.key, paths))))
        return [
            Entry(*row) for row in await connection.execute(marking.returning(*entries.COLUMNS))
        ]

    async def mark_all_removed(self) -> None:
        async for among in self._ranges():
            await self.step(AsyncConnection.execute, self._marking.where(among))

    async def publish(self, connection: AsyncConnection) -> None:
        """Make what was staged current. The claim stays, since what it replaced is still there."""
        await self.check(connection)
        update = saved_totals.update().where(self._own)
        await connection.execute(update.values(generation=self.generation + 1))

    # Tidying

    async def tidy(self) -> None:
        async for among in self._ranges():
            await self.step(self._tidy_range, among)
        if self.totals.entries:
            ending: sa.Executable = saved_totals.update().where(self._own).values(claim=None)
        else:
            while await self.step(self._discard_some_blobs):
                pass
            ending = saved_totals.delete().where(self._own)
        await self.step(AsyncConnection.execute, ending)

    async def _tidy_range(self, connection: AsyncConnection, among: sa.ColumnElement[bool]) -> None:
        row = saved_entries.c
        unseen = saved_entries.delete().where(self._its_entries, among)
        if self.totals.entries:
            unseen = unseen.where((row.added > self.generation) | (row.removed <= self.generation))
        hashes = set(await connection.scalars(unseen.returning(row.sha256)))
        await entries.discard_unused_blobs(connection, self.conversation_id, filter(None, hashes))
        spared = saved_entries.update().where(self._its_entries, among, row.removed.is_not(None))
        await connection.execute(spared.values(removed=None))

    async def _discard_some_blobs(self, connection: AsyncConnection) -> bool:
        """Discard blobs that were still being written. Return whether there were any."""
        blob = saved_blobs.c
        some = sa.select(blob.key).where(blob.conversation_id == self.conversation_id)
        update = saved_blobs.update().where(blob.key.in_(some.limit(ROWS_AT_ONCE)))
        return bool((await connection.execute(update.values(conversation_id=None))).rowcount)

    async def _ranges(self) -> AsyncIterator[sa.ColumnElement[bool]]:
        """Yield conditions that divide the entries into ranges of one step each."""
        key, after = saved_entries.c.key, b""
        last = sa.select(key).where(self._its_entries).order_by(key).offset(ROWS_AT_ONCE).limit(1)
        while found := await self.database.execute(last.where(key > after)):
            yield (key > after) & (key <= found[0]["key"])
            after = found[0]["key"]
        yield key > after

    @property
    def _marking(self) -> sa.Update:
        return saved_entries.update().where(self._its_entries).values(removed=self.generation + 1)

    @property
    def _its_entries(self) -> sa.ColumnElement[bool]:
        return saved_entries.c.conversation_id == self.conversation_id

    @property
    def _own(self) -> sa.ColumnElement[bool]:
        return saved_totals.c.conversation_id == self.conversation_id


@dataclass(frozen=True)
class Staging:
    """Lets one task at a time work on a save. On PostgreSQL it has nothing to do."""

    database: Database
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    @contextlib.asynccontextmanager
    async def tidied(self, conversation_id: str) -> AsyncIterator[int]:
        """Tidy the save, and keep other tasks from it. Yield how many entries it has on SQLite."""
        if self.database.is_postgresql:
            yield 0
            return
        query = saved_totals.select().where(saved_totals.c.conversation_id == conversation_id)
        async with self._locks.setdefault(conversation_id, asyncio.Lock()):
            while (found := await self.database.execute(query)) and found[0]["claim"]:
                with contextlib.suppress(ClaimLost):
                    await (await self.claim(conversation_id)).tidy()
            yield found[0]["entries"] if found else 0

    async def tidy(self, conversation_id: str) -> None:
        async with self.tidied(conversation_id):
            pass

    async def tidy_all(self) -> None:
        """Tidy every save that needs it, apart from those that a task is working on."""
        if self.database.is_postgresql:
            return
        claimed = sa.select(saved_totals.c.conversation_id).where(saved_totals.c.claim.is_not(None))
        for row in await self.database.execute(claimed):
            if row["conversation_id"] not in self._locks:
                await self.tidy(row["conversation_id"])

    async def claim(self, conversation_id: str) -> Stage:
        """Take the save over from whoever worked on it last. Call this inside `tidied`."""
        try:
            row = await self.database.transact(entries.claim, conversation_id)
        except sa.exc.IntegrityError:  # The conversation was deleted.
            raise ClaimLost from None
        totals = Totals(*(row[name] for name in Totals._fields))
        return Stage(self.database, conversation_id, row["claim"], row["generation"], totals)
