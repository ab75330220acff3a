"""Feedback is private unless it is shared, counts against the quota, and goes with its owner."""

import asyncio

import pytest

from mothership import api
from mothership.errors import Conflict, NotFound, TooManyRequests
from mothership.jobs import sqlite
from mothership.store import Store, tables
from mothership.store.feedback import feedback
from tests.support.stories import Story


@pytest.fixture
async def store(database_url):
    async with Store.open(database_url, mebibytes_per_user=1) as store:
        yield store


def bad(comment="Wrong.", *, share=True):
    return api.NewFeedback(rating="bad", comment=comment, share=share)


def two_runs():
    return Story().ask("One?", run="one").end().ask("Two?", run="two").end()


async def used(store):
    return sum(row["bytes"] for row in await store._database.execute(tables.storage.select()))


async def test_operators_see_only_what_is_shared_and_only_while_it_is(store):
    talk = await two_runs().ask("Three?", run="open").store_in(store)
    await store.feedback.put(talk, "two", bad("Private.", share=False))
    assert await store.feedback.read_all_shared() == []
    assert (await store.feedback.put(talk, "one", bad())).read_at is None

    (item,) = await store.feedback.read_all_shared()
    assert (item.user, item.comment, item.first_seq, item.last_seq) == ("alice", "Wrong.", 1, 2)
    own = await store.feedback.of_conversation(talk, 0, 9)
    assert [(each.run, bool(each.read_at)) for each in own] == [("one", True), ("two", False)]

    await store.feedback.put(talk, "one", bad(share=False))
    assert await store.feedback.read_all_shared() == []
    with pytest.raises(NotFound):
        await store.feedback.read_shared(item.id)
    with pytest.raises(Conflict, match="in progress"):
        await store.feedback.put(talk, "open", bad())

    await store.feedback.put(talk, "one", bad())
    await store.erase.conversation(talk)
    assert await store._database.execute(feedback.select()) == []
    with pytest.raises(NotFound):
        await store.feedback.put(talk, "one", bad())


async def test_it_is_counted_once_and_a_full_quota_never_prevents_taking_it_back(store):
    talk = await two_runs().store_in(store)
    before = await used(store)
    await asyncio.gather(*(store.feedback.put(talk, "one", bad("é" * 2000)) for _ in range(3)))
    assert await used(store) == before + 1024 + 4000

    overfill = tables.conversations.update().values(stored=before + (2 << 20), quota=None)
    await store._database.execute(overfill)
    with pytest.raises(TooManyRequests, match="does not fit"):
        await store.feedback.put(talk, "two", bad())
    await store.feedback.put(talk, "one", bad("é" * 2000, share=False))
    await store.feedback.put(talk, "one", bad("", share=False))
    for _ in range(2):
        await store.feedback.delete(talk, "one")
    assert await used(store) == before + (2 << 20) - 1024 - 4000

    await store.erase.user("alice")
    assert await store._database.execute(tables.storage.select()) == []


async def test_a_backup_has_it_and_the_database_keeps_no_removed_comment(tmp_path):
    old, new = tmp_path / "old.db", tmp_path / "new.db"
    async with Store.open(f"sqlite:///{old}") as store, Store.open(f"sqlite:///{new}") as restored:
        talk = await two_runs().store_in(store)
        await store.feedback.put(talk, "one", bad("Albatross"))
        with (tmp_path / "backup").open("w+b") as backup:
            sqlite.save(old, backup)
            backup.seek(0)
            sqlite.restore(new, backup)
        await store.feedback.delete(talk, "one")

        assert [each.comment for each in await restored.feedback.read_all_shared()] == ["Albatross"]
        assert not any(b"Albatross" in file.read_bytes() for file in tmp_path.glob("old.db*"))
