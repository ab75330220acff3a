"""Connects to the PostgreSQL server that can be written to, directly or through a pooler."""

from typing import Any
from urllib.parse import urlencode

import asyncpg
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlalchemy.util import await_

from mothership.store import urls

COMMAND_SECONDS = 30
READ_ONLY_STATE = "25006"
# On a read-only server, this fails with that state, as a write would. It touches no row.
WRITE_CHECK = "UPDATE alembic_version SET version_num = version_num WHERE FALSE"
ABOUT_SERVER = "SELECT pg_backend_pid(), current_setting('transaction_read_only')"
UNNAMED = {"prepared_statement_cache_size": 0, "prepared_statement_name_func": lambda: ""}
FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)


class Connector:
    def __init__(self, url: str) -> None:
        self._target = urls.parse(url)
        self.is_pooled = False
        """Whether a pooler such as PgBouncer has been seen to answer in the server's place.

        Each transaction may then get another server connection, so nothing can be left on one:
        no prepared statement, and no `LISTEN`.
        """

    async def connect(self, command_seconds: float | None = COMMAND_SECONDS) -> Any:
        """Return a raw connection to the first of the URL's hosts that can be written to."""
        *others, last = self._target.addresses
        for address in others:
            try:
                return await self._connect_to(address, command_seconds)
            except FAILURES:
                continue
        return await self._connect_to(last, command_seconds)

    def engine(self, command_seconds: float | None, **options: Any) -> AsyncEngine:
        def create_connection() -> Any:
            connection = await_(self.connect(command_seconds))

            async def connected() -> Any:
                return connection

            driver: Any = engine.dialect.dbapi
            return driver.connect(async_creator_fn=connected, **(UNNAMED if self.is_pooled else {}))

        engine = create_async_engine(
            "postgresql+asyncpg://", creator=create_connection, hide_parameters=True, **options
        )
        sa.event.listen(engine.sync_engine, "handle_error", _leave_if_read_only)
        return engine

    async def _connect_to(self, address: urls.Address, command_seconds: float | None) -> Any:
        target = self._target
        try:
            connection = await asyncpg.connect(
                f"postgresql://?{urlencode(target.options)}",
                host=address.host,
                port=address.port,
                user=target.user,
                password=target.password,
                database=target.database,
                timeout=target.connect_seconds,
                command_timeout=command_seconds,
                statement_cache_size=0,  # SQLAlchemy has a cache of its own.
            )
        except asyncpg.ClientConfigurationError as error:
            raise urls.refusal(f"The driver says: {error.args[0]}.") from None
        try:
            await self._examine(connection)
        except BaseException:
            connection.terminate()
            raise
        return connection

    async def _examine(self, connection: Any) -> None:
        """Set the socket's options, notice a pooler, and raise if the server is read-only."""
        socket = connection._transport.get_extra_info("socket")  # asyncpg has no public way.
        if isinstance(socket.getsockname(), tuple):
            for option in self._target.socket_options:
                socket.setsockopt(*option)
        # A pooler reports a made-up process id, and settings that may be those of an earlier
        # server. So the server itself is asked.
        process, read_only = await connection.fetchrow(ABOUT_SERVER, timeout=COMMAND_SECONDS)
        self.is_pooled |= process != connection.get_server_pid()
        if read_only == "on":
            raise asyncpg.ReadOnlySQLTransactionError("the server is a standby, or is read-only")


def _leave_if_read_only(context: sa.engine.ExceptionContext) -> None:
    """Drop all of the pool's connections after a failover, so that new ones find the primary."""
    if getattr(context.original_exception, "sqlstate", None) == READ_ONLY_STATE:
        context.is_disconnect = True
