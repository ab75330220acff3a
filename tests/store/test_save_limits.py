"""The limits on saved files, for a conversation and for a user."""

import asyncio
import shutil
from dataclasses import replace

import pytest

from agent_runtime.save_protocol import Room
from mothership.errors import NoRoom, Unavailable
from mothership.store import Store, save_limits
from mothership.store.save_limits import SaveLimits
from tests.store.saving import (
    MIB,
    NOTHING,
    abandon,
    close,
    count,
    let_deadlines_pass,
    rows,
    save,
    saved,
    started,
)

LIMITS = SaveLimits(conversation_bytes=MIB, user_bytes=MIB + MIB // 2, entries=3)


@pytest.fixture
def store(saving_store):
    return saving_store


async def refusal(store, conversation, files, limits=LIMITS):
    with pytest.raises(NoRoom) as refused:
        await save(store, conversation, files, limits=limits)
    return refused.value.code


async def test_a_conversation_saves_up_to_its_limits_and_may_replace_it_all(store, monkeypatch):
    conversation = await started(store)
    assert await store.saves.room(conversation, LIMITS) == Room(size=MIB, entries=3)
    assert await refusal(store, conversation, {"a": bytes(MIB + 1)}) == "conversation_full"
    assert await rows(store) == NOTHING
    for content in (b"1" * MIB, b"2" * MIB):
        conversation = await save(store, conversation, {"a": content}, limits=LIMITS)

    assert await refusal(store, conversation, {"b": b"1"}) == "conversation_full"
    assert await refusal(store, conversation, {"copy": content}) == "conversation_full"
    assert await refusal(store, conversation, dict.fromkeys("bcd", b"")) == "too_many_files"
    monkeypatch.setattr(save_limits, "MAX_LIST_BYTES", 100)
    assert await refusal(store, conversation, {"b" * 100: b""}) == "too_many_files"
    await store.erase.discarded_blobs()
    assert await saved(store, conversation) == {"a": content}
    assert await count(store, "saved_blobs") == 1


async def test_a_users_conversations_share_a_limit_until_one_is_closed(store):
    files = {"a": bytes(MIB)}
    first = await save(store, await started(store), files, limits=LIMITS)
    second = await started(store)
    assert await refusal(store, second, files) == "user_full"
    assert await save(store, await started(store, user_id="bob"), files, limits=LIMITS)
    await store.change(first.id, close)
    assert await save(store, second, files, limits=LIMITS)


async def test_past_a_lowered_limit_a_save_may_change_but_not_grow(store):
    first = await save(store, await started(store), {"a": bytes(1000)})
    lowered = replace(LIMITS, conversation_bytes=10, user_bytes=10)
    assert await store.saves.room(first, lowered) == Room(size=1000, entries=3)
    first = await save(store, first, {"a": b"1" * 1000}, limits=lowered)
    assert await refusal(store, first, {"b": b"1"}, lowered) == "conversation_full"
    assert await refusal(store, await started(store), {"empty": b""}, lowered) == "user_full"


async def test_bytes_in_flight_count_and_a_killed_save_can_be_taken_over(store):
    files, one, other = {"a": bytes(MIB)}, await started(store), await started(store)
    await abandon(store, one, files, LIMITS)
    assert await refusal(store, other, files) == "user_full"
    await abandon(store, one, files, LIMITS)
    with pytest.raises(Unavailable, match="Earlier saves"):
        await save(store, one, files, limits=LIMITS)
    await let_deadlines_pass(store)
    await store.erase.discarded_blobs()
    assert await save(store, other, files, limits=LIMITS)


@pytest.mark.parametrize("saves_url", ["postgresql"], indirect=True)
async def test_replicas_that_save_at_once_admit_just_what_fits(store, saves_url):
    async with Store.open(saves_url) as other:
        saving = [
            save(each, await started(each), {"a": bytes(MIB)}, limits=LIMITS)
            for each in (store, other) * 3
        ]
        results = await asyncio.gather(*saving, return_exceptions=True)
    assert sorted(type(each).__name__ for each in results) == ["Conversation", *["NoRoom"] * 5]


@pytest.mark.parametrize("saves_url", ["sqlite"], indirect=True)
async def test_files_leave_the_last_of_sqlites_disk_to_transcripts(store, monkeypatch, tmp_path):
    nearly_full = shutil.disk_usage(tmp_path)._replace(total=10_000 * MIB, free=200 * MIB)
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: nearly_full)
    with pytest.raises(Unavailable, match="nearly full"):
        await save(store, await started(store), {"a": b"1"})
    assert await rows(store) == NOTHING
