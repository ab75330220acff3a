"""Tells whether a broker of the first release still runs, as it does during a rolling upgrade.

Such a broker cannot read packs, and would skip their events without an error. It does not announce
itself, but PostgreSQL shows each session's last statement, and two are made only by that release.
It refuses to start on a migrated database, so once it is gone the question need not be asked again.
"""

import time

import sqlalchemy as sa
import structlog

from mothership.store.database import Database

logger = structlog.get_logger()

RECONNECT_SECONDS = 20.0
"""Longer than such a broker takes to notice a lost connection and to make a new one."""

# The first is how it keeps its listening connection alive. The second is how it reads a
# conversation, whose last column was then `version`.
SESSIONS = sa.text(r"""
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
        AND (query = 'SELECT 1' OR query ~ '^SELECT conversations\.id, .*\.version\s+FROM ')
        AND NOT EXISTS (SELECT FROM packs)
""")


class ReleasedBrokers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._are_gone = not database.is_postgresql  # SQLite has one broker at a time.
        self._seen_at: float | None = None

    async def may_be_running(self) -> bool:
        if self._are_gone:
            return False
        sessions = [row["pid"] for row in await self._database.execute(SESSIONS)]
        if sessions:
            if self._seen_at is None:
                logger.warning("packing waits for brokers of the first release", sessions=sessions)
            self._seen_at = time.monotonic()
        elif self._seen_at is None or time.monotonic() - self._seen_at >= RECONNECT_SECONDS:
            self._are_gone = True
        return not self._are_gone
