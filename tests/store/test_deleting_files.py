"""Stored bytes go with their save, also after a kill and when a save races with the deletion."""

import asyncio
import contextlib
from dataclasses import replace
from datetime import UTC, datetime
from unittest import mock

import pytest

from mothership.errors import Conflict, Unavailable
from mothership.store import Store
from mothership.store.database import Database
from mothership.store.records import Change
from tests.store.saving import (
    MIB,
    NOTHING,
    ROOMY,
    abandon,
    attach,
    close,
    committing,
    count,
    delta,
    let_deadlines_pass,
    rows,
    save,
    saved,
    sleep,
    started,
    write,
)

FILES = {"a": b"a" * (MIB + 1), "b": b"b"}


@pytest.fixture
def store(saving_store):
    return saving_store


def files_expire(conversation, now):
    return Change(replace(conversation, files_kept_until=now))


async def closing(store, conversation):
    await store.change(conversation.id, close)
    await store.erase.discarded_blobs()


async def deleting(store, conversation):
    await store.erase.conversation(conversation.id)


async def erasing(store, conversation):
    await store.erase.user(conversation.user_id)


async def retention(store, conversation):
    await store.change(conversation.id, sleep)
    assert await store.erase.unchanged_since(datetime.now(UTC)) == 0  # Its files are still kept.
    assert await store.saves.expired(datetime.now(UTC), "Closed.", 10) == []
    await store.change(conversation.id, files_expire)
    assert await store.saves.expired(datetime.now(UTC), "Closed.", 10) == [conversation.id]
    assert await store.erase.unchanged_since(datetime.now(UTC)) == 1


async def test_each_way_of_deleting_leaves_nothing_and_spares_others(store):
    other = await save(store, await started(store, user_id="bob"), FILES)
    theirs = await rows(store)
    for delete in (closing, deleting, erasing, retention):
        conversation = await save(store, await started(store), FILES)
        (attachment,) = await attach(store, conversation, b"picture")
        await delete(store, conversation)
        assert await rows(store) == theirs, delete
        remaining = [attachment] if delete is closing else []
        assert await store.attachments(conversation.id) == remaining
    assert await saved(store, other) == FILES


async def test_a_deletion_that_was_killed_is_finished(store):
    conversation = await save(store, await started(store), FILES)
    real = Database.execute

    async def killed_before_the_rows_go(database, statement, values=None):
        if str(statement).startswith("DELETE FROM saved_blobs"):
            raise Unavailable("killed")
        return await real(database, statement, values)

    with mock.patch.object(Database, "execute", killed_before_the_rows_go):
        await deleting(store, conversation)
    assert await store.erase.count_undeleted_blobs() == 2
    await store.erase.discarded_blobs()
    assert await rows(store) == NOTHING


async def test_what_a_killed_save_wrote_goes_after_its_deadline_or_with_its_sandbox(store):
    conversation = await save(store, await started(store), {"kept": b"1"})
    before = await rows(store)
    await abandon(store, conversation, FILES)
    await store.erase.discarded_blobs()
    assert await count(store, "saved_blobs") == 3  # Its broker may only be slow.
    await let_deadlines_pass(store)
    await store.erase.discarded_blobs()
    assert await rows(store) == before

    first_save = await started(store)
    await abandon(store, first_save, FILES)
    await closing(store, first_save)
    assert (await count(store, "saved_pieces"), await store.erase.count_undeleted_blobs()) == (
        before["saved_pieces"],
        0,
    )
    await let_deadlines_pass(store)
    assert await saved(store, conversation) == {"kept": b"1"}


async def test_a_save_that_is_overtaken_by_a_close_leaves_nothing(store):
    for delete in (closing, deleting):
        for has_base in (False, True):
            conversation = await started(store)
            if has_base:
                conversation = await save(store, conversation, {"old": b"1"})
            with contextlib.suppress(Conflict):
                async with store.saves.draft(conversation, ROOMY, 60) as draft:
                    entries = await write(draft, FILES)
                    await delete(store, conversation)
                    assert not await draft.commit(delta(entries), committing(conversation))
            assert await rows(store) == NOTHING


async def test_saves_that_race_with_closes_on_another_replica_leave_nothing(
    store, saves_url, bucket
):
    async def saving(conversation):
        with contextlib.suppress(Conflict):
            for number in range(3):
                files = {"a": b"version %d" % number}
                conversation = conversation and await save(store, conversation, files)

    async def closing_after(queries, delete, conversation):
        for _ in range(queries):
            await other.ping()
        await delete(other, conversation)

    is_sqlite = saves_url.startswith("sqlite")  # It has one broker.
    second = contextlib.nullcontext(store) if is_sqlite else Store.open(saves_url, bucket=bucket)
    async with second as other:
        for queries in range(0, 24, 3):
            conversation = await save(store, await started(store), {"a": b"first"})
            delete = deleting if queries % 2 else closing
            await asyncio.gather(saving(conversation), closing_after(queries, delete, conversation))
    await store.erase.discarded_blobs()
    assert await rows(store) == NOTHING


async def test_a_commit_whose_answer_is_lost_keeps_its_contents(store):
    conversation = await started(store)
    real = Database.transact

    async def losing_the_answer(database, work, *arguments):
        result = await real(database, work, *arguments)
        if work.__name__ == "_apply":
            raise Unavailable("The connection was lost.")
        return result

    with mock.patch.object(Database, "transact", losing_the_answer), pytest.raises(Unavailable):
        await save(store, conversation, FILES)
    await let_deadlines_pass(store)
    await store.erase.discarded_blobs()
    assert await saved(store, conversation) == FILES


async def test_a_save_past_its_deadline_stores_nothing(store):
    conversation = await started(store)
    with pytest.raises(Unavailable, match="took too long"):
        async with store.saves.draft(conversation, ROOMY, seconds=0) as draft:
            await draft.commit(delta(await write(draft, FILES)), committing(conversation))
    assert await rows(store) == NOTHING


async def test_closed_files_are_in_none_of_sqlites_files(tmp_path):
    def disk():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    async with Store.open(f"sqlite:///{tmp_path}/db") as store:
        files = {"informants.csv": b"Cormorant" * 1000}
        conversation = await save(store, await started(store), files)
        assert (b"informants" in disk(), b"Cormorant" in disk()) == (True, True)
        await closing(store, conversation)
        assert (b"informants" in disk(), b"Cormorant" in disk()) == (False, False)


async def test_a_deletion_does_not_wait_for_a_clean_up_that_hangs(store, monkeypatch):
    conversation = await save(store, await started(store), FILES)
    monkeypatch.setattr("mothership.store.erasing.WAIT_FOR_BLOBS_SECONDS", 0.01)
    async with store.erase._cleaning:
        await deleting(store, conversation)
    assert (await store.get(conversation.id), await count(store, "saved_blobs")) == (None, 2)
    await store.erase.discarded_blobs()
    assert await rows(store) == NOTHING
