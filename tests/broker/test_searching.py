"""A user's searches of their conversations take turns, and hold up nothing else."""

import asyncio

from mothership.store.listing import Listing
from tests.support.saving import Gate


async def test_a_slow_search_delays_only_its_users_next_one_and_ends_with_its_client(
    rig, monkeypatch
):
    broker = await rig.broker()
    gate = Gate.before(monkeypatch, Listing, "_search")
    async with broker.client("ana") as ana, broker.client("bo") as bo:
        await ana.create("shippy", "Panamá")
        slow = asyncio.create_task(ana.conversations("pa"))
        await gate.reached()
        following = asyncio.create_task(ana.conversations("panama"))

        assert await bo.conversations("panama") == []
        assert len(await ana.conversations()) == 1
        assert not following.done()

        slow.cancel()
        assert [each.title for each in await following] == ["Panamá"]
