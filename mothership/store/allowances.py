"""Counts the model tokens that each user has spent or reserved, by day."""

from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from mothership.store.database import Database
from mothership.store.tables import allowances

# One statement decides, so the limit holds across replicas. Both databases accept this SQL.
RESERVE = sa.text("""
    INSERT INTO allowances (user_id, day, tokens) VALUES (:user, :day, :tokens)
    ON CONFLICT (user_id, day) DO UPDATE SET tokens = allowances.tokens + excluded.tokens
    WHERE allowances.tokens + excluded.tokens <= :most RETURNING tokens
""").bindparams(sa.bindparam("day", type_=sa.Date))


@dataclass(frozen=True)
class Reservation:
    user_id: str
    day: date
    tokens: int


class Allowances:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def reserve(self, wanted: Reservation, most: int) -> bool:
        """Reserve tokens unless the day's count would exceed `most`. Return whether they fit.

        A reservation that is never settled counts in full, so a broker's crash gives none away.
        """
        values = {"user": wanted.user_id, "day": wanted.day, "tokens": wanted.tokens, "most": most}
        return wanted.tokens <= most and bool(await self._database.execute(RESERVE, values))

    async def release(self, reserved: Reservation) -> None:
        await self._database.execute(settlement(reserved, spent=0))


def settlement(reserved: Reservation, spent: int) -> sa.Update:
    """Return the statement that replaces a reservation by the tokens that were really spent."""
    return (
        allowances.update()
        .where(allowances.c.user_id == reserved.user_id, allowances.c.day == reserved.day)
        .values(tokens=allowances.c.tokens + (spent - reserved.tokens))
    )
