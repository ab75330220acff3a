import asyncio

import pytest

from mothership.errors import Unavailable
from mothership.store import Store, erasing, tables
from mothership.store.records import Change, NotStored
from tests.support.records import new_conversation
from tests.support.talking import eventually


async def add_large(store):
    await store.add(conversation := new_conversation())
    await store.change(conversation.id, lambda row, _: Change(row, ["1" * (1 << 20)] * 10))
    return conversation


async def count(store, table):
    return len(await store._database.execute(table.select().with_only_columns(table.c[0])))


async def test_others_are_served_while_a_large_conversation_is_deleted(tmp_path):
    async with Store.open(f"sqlite:///{tmp_path}/db") as store:
        conversation, counts = await add_large(store), set()
        deleting = asyncio.create_task(store.erase.conversation(conversation.id))
        while not deleting.done():
            counts.add(await count(store, tables.events))
        await deleting

        assert counts - {0, 10}
        assert await count(store, tables.conversations) == await count(store, tables.storage) == 0
        assert not any(b"1111111111" in path.read_bytes() for path in tmp_path.iterdir())


async def test_an_interrupted_deletion_stays_hidden_and_the_next_broker_finishes_it(
    tmp_path, monkeypatch
):
    async def fail(*_):
        raise Unavailable("The broker has stopped.")

    async with Store.open(url := f"sqlite:///{tmp_path}/db") as store:
        conversation = await add_large(store)
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr(erasing.Eraser, "_delete_piece", fail)
            await store.erase.conversation(conversation.id)
        assert await store.change(conversation.id, lambda row, _: Change(row)) is NotStored.DELETED
        assert await store.listing.of_user("alice", None, 10) == await store.with_sandbox() == []

    async with Store.open(url) as store:

        async def is_gone():
            return not await count(store, tables.storage)

        await eventually(is_gone)
        assert await count(store, tables.events) == 0
