"""One user's large saves and restores hold up neither their small ones nor another user's."""

import asyncio

import pytest

from mothership.broker import copying
from mothership.errors import Unavailable
from mothership.limits import Pace

LARGE = copying.LARGE_COST + 1


async def test_a_users_large_lists_take_turns_while_other_copies_go_on():
    copies, ended = copying.Copying("saves", Pace(10**6)), []

    async def copy(user, listed, streamed=0):
        async with copies.turn(user) as turn:
            await turn.spend(listed)
            with turn.streaming():
                await turn.spend(streamed)
        ended.append((user, listed))

    async with copies.turn("ana") as stalled, copies.turn("ana") as second:
        await stalled.spend(LARGE)
        await second.spend(LARGE)
        third = asyncio.create_task(copy("ana", LARGE))
        await asyncio.gather(copy("ben", LARGE), copy("ana", 1, streamed=10 * LARGE))
        await copy("ben", LARGE)
        assert ("ana", LARGE) not in ended
    await third


async def test_a_copy_ends_at_its_deadline(monkeypatch):
    monkeypatch.setattr(copying, "COPY_SECONDS", 0)
    with pytest.raises(Unavailable, match="took over 0 seconds"):
        async with copying.Copying("saves", Pace(100)).turn("ana"):
            await asyncio.Future()
