"""Connects to SQLite or PostgreSQL, migrates it, and runs transactions."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa
import structlog
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from mothership import metrics
from mothership.errors import SetupError, Unavailable, explaining
from mothership.store import postgresql, urls

logger = structlog.get_logger()

CONNECTIONS = 10
MIGRATION_LOCK = 0x6D6F7468
RESERVED_BYTES = 256 << 20
"""Saved files leave this much of SQLite's disk to transcripts, or a tenth of a smaller disk."""
UNUSED_BYTES = (
    "SELECT freelist_count * page_size AS bytes FROM pragma_freelist_count, pragma_page_size"
)
EMPTY_LOG = "PRAGMA wal_checkpoint(TRUNCATE)"
OUTAGES = (*postgresql.FAILURES, sa.exc.DBAPIError, sa.exc.TimeoutError)

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class Database:
    def __init__(self, url: str) -> None:
        self.connector = postgresql.Connector(url) if url.startswith(urls.SCHEMES) else None
        self.is_postgresql = self.connector is not None
        if self.connector:
            self._engine = self.connector.engine(
                postgresql.COMMAND_SECONDS,
                isolation_level="AUTOCOMMIT",  # A lone statement then takes one round trip.
                pool_size=CONNECTIONS,
                max_overflow=0,
            )
            self._transacting = self._engine.execution_options(isolation_level="READ COMMITTED")
            # A migration, and so the wait for another replica's, takes as long as the data needs.
            self._migrating = self.connector.engine(
                None, isolation_level="READ COMMITTED", poolclass=sa.NullPool
            )
        elif url.startswith("sqlite:///"):
            self._engine = _sqlite_engine(url.removeprefix("sqlite:///"))
            self._transacting = self._migrating = self._engine
        else:
            raise SetupError("MOTHERSHIP_DATABASE_URL must start with sqlite:/// or postgresql://.")
        self._running: set[asyncio.Task[Any]] = set()

    async def migrate(self) -> None:
        """Bring the schema up to date. An error names its cause, since only operators see it."""

        async def upgrade(connection: AsyncConnection) -> None:
            if self.is_postgresql:
                # Replicas start together. A transaction's lock holds through a pooler too.
                await connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            await connection.run_sync(_upgrade)

        try:
            await self.shielded(self._run(self._migrating, upgrade))
        except Unavailable as error:
            raise Unavailable(f"{error} {_describe(error.__cause__)}") from None

    async def ping(self) -> None:
        """Raise `Unavailable` unless the database answers and can be written to."""
        await self.execute(sa.text(postgresql.WRITE_CHECK if self.is_postgresql else "SELECT 1"))

    async def transact(
        self, work: Callable[[AsyncConnection, *Ts], Awaitable[T]], *arguments: *Ts
    ) -> T:
        """Call `work` with a connection and the arguments, in one transaction."""
        return await self.shielded(self._run(self._transacting, work, *arguments))

    async def query(
        self, work: Callable[[AsyncConnection, *Ts], Awaitable[T]], *arguments: *Ts
    ) -> T:
        """Like `transact`, for work that needs no transaction, which saves two round trips."""
        return await self.shielded(self._run(self._engine, work, *arguments))

    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        """Run the work to its end, even if the caller is cancelled.

        Cancelling a query would discard its connection, and leave open whether it was committed.
        """
        if asyncio.current_task() in self._running:
            return await work
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await asyncio.shield(task)

    async def execute(
        self, statement: sa.Executable, values: Mapping[str, Any] | None = None
    ) -> Sequence[sa.RowMapping]:
        """Run one statement, and return its rows."""

        async def work(connection: AsyncConnection) -> Sequence[sa.RowMapping]:
            result = await connection.execute(statement, values)
            return result.mappings().all() if result.returns_rows else []

        return await self.shielded(self._run(self._engine, work))

    async def has_room_to_spare(self) -> bool:
        """Say whether more than the reserve is free. PostgreSQL's disk cannot be seen from here."""
        if self.is_postgresql:
            return True
        disk = shutil.disk_usage(str(self._engine.url.database))
        lacking = min(RESERVED_BYTES, disk.total // 10) - disk.free
        return lacking <= 0 or lacking <= (await self.execute(sa.text(UNUSED_BYTES)))[0]["bytes"]

    async def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which would keep a copy of deleted data."""
        if not self.is_postgresql:
            await self.execute(sa.text(EMPTY_LOG))

    async def scrub_unless_busy(self) -> None:
        """Like `scrub`, for frequent use. Waiting for a backup to end would hold up every user."""

        async def work(connection: AsyncConnection) -> None:
            patience = await connection.scalar(sa.text("PRAGMA busy_timeout"))
            await connection.exec_driver_sql("PRAGMA busy_timeout=0")
            try:
                await connection.exec_driver_sql(EMPTY_LOG)
            finally:
                await connection.exec_driver_sql(f"PRAGMA busy_timeout={patience}")

        if not self.is_postgresql:
            await self.query(work)

    async def aclose(self) -> None:
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._engine.dispose()

    async def _run(
        self, engine: AsyncEngine, work: Callable[..., Awaitable[T]], *arguments: object
    ) -> T:
        try:
            async with engine.begin() as connection:
                return await work(connection, *arguments)
        except sa.exc.IntegrityError:
            raise
        except OUTAGES as error:
            logger.warning("the database failed", error=_describe(error))
            metrics.OUTAGES.labels("database").inc()
            raise Unavailable("The database is not available.") from error


def _describe(error: BaseException | None) -> str:
    """Return the driver's own error in one line. Further lines may quote stored values."""
    cause = getattr(error, "orig", error)
    return f"{type(cause).__name__}: {cause}".partition("\n")[0].removesuffix(": ")


def _sqlite_engine(path: str) -> AsyncEngine:
    with explaining(f"The database {path} cannot be written"):
        Path(path).touch(mode=0o600)  # Its journals get the same mode.
    # SQLite has one writer. Queueing for one connection is fairer than retrying on its lock.
    engine = create_async_engine(
        sa.URL.create("sqlite+aiosqlite", database=path),
        poolclass=sa.AsyncAdaptedQueuePool,
        pool_size=1,
        max_overflow=0,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine.sync_engine, "connect")
    def configure(connection: DBAPIConnection, _record: object) -> None:
        cursor = connection.cursor()
        for pragma in (
            "auto_vacuum=INCREMENTAL",  # It takes effect only as a new file's first pragma.
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=ON",
        ):
            cursor.execute(f"PRAGMA {pragma}")
        cursor.close()

    return engine


def _upgrade(connection: sa.Connection) -> None:
    if connection.dialect.name == "sqlite":  # The driver opens no transaction for DDL.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    config = alembic.config.Config(attributes={"connection": connection})
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    try:
        alembic.command.upgrade(config, "head")
    except alembic.util.CommandError as error:
        raise SetupError(f"The database was written by a later Mothership: {error}") from None
