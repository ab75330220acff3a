"""A save comes back as it was committed, and a commit applies whole or not at all."""

import asyncio
import random
from dataclasses import replace

import pytest

from agent_runtime import protocol
from agent_runtime.save_protocol import Content, Entry
from mothership.broker import transitions
from mothership.store.blobs import ContentMissing
from mothership.store.drafts import UnknownContent
from mothership.store.records import NotStored
from tests.store.saving import (
    MIB,
    NOTHING,
    ROOMY,
    chunks,
    committing,
    count,
    delta,
    file,
    rows,
    save,
    saved,
    sha256,
    started,
    write,
)


@pytest.fixture
def store(saving_store):
    return saving_store


async def test_contents_and_entries_come_back(store):
    noise = random.Random(1).randbytes(6 * MIB + 1)
    files = {"large": noise, "a piece": noise[:MIB], "empty": b"", "año": b"x", "copy": b"x"}
    files["長/" * 500 + "a"] = b"deep"
    others = [
        Entry(b"workspace/folder", "folder", 0o2750, -1),
        Entry(b"home/\xff'; --", "link", 0o777, 2**63 - 1, target=b"/etc/\xfe"),
    ]
    conversation = await save(store, await started(store), files, others=others)

    assert await store.get(conversation.id) == conversation
    assert await saved(store, conversation) == files
    expected = {*others, *(file(name, content) for name, content in files.items())}
    assert set(await store.saves.entries(conversation.id)) == expected
    for entry in expected:
        assert await store.saves.entry(conversation.id, entry.path) == entry
    assert await count(store, "saved_blobs") == 4


async def test_only_what_the_conversation_lacks_is_asked_for(store):
    one = await save(store, await started(store), {"a": b"secret"})
    old, new = Content(sha256(b"secret"), 6), Content(sha256(b"new"), 3)
    for conversation, wanted in [(one, [new]), (await started(store), [old, new])]:
        async with store.saves.draft(conversation, ROOMY, 60) as draft:
            assert await draft.reserve([old, new]) == wanted


async def test_changes_apply_to_the_current_save_and_a_whole_list_replaces_it(store):
    files = {"kept": b"1", "copy": b"1", "edited": b"2", "old name": b"3"}
    conversation = await save(store, await started(store), files)
    changes = {"edited": b"two", "new name": b"3"}
    conversation = await save(store, conversation, changes, removed=["copy", "old name", "never"])
    await store.erase.discarded_blobs()
    assert await saved(store, conversation) == {"kept": b"1"} | changes
    assert await count(store, "saved_blobs") == 3

    conversation = await save(store, conversation, {"only": b"two"}, whole=True)
    await store.erase.discarded_blobs()
    assert await saved(store, conversation) == {"only": b"two"}
    assert await count(store, "saved_blobs") == 1

    conversation = await save(store, conversation, {}, removed=["only"])
    await store.erase.discarded_blobs()
    assert (conversation.save_id, await rows(store)) == (None, NOTHING)


async def test_many_files_are_restored_whole_and_listed_in_pages(store):
    files = {f"d{n % 7}/{n}": str(n).encode() for n in range(1001)}
    files |= dict.fromkeys(("Z", "d1.", "é", "\uffff", "😀"), b"")
    files |= {"x/" * 500 + letter: b"" for letter in "dcba"}
    unlisted = [file(path, b"") for path in (b"home/a", b"workspace/\xff", b"workspace/a\nb")]
    conversation = await save(store, await started(store), files, others=unlisted)
    assert await saved(store, conversation) == files

    paths, page = [], protocol.Listing(files=[], more=True)
    while page.more:
        page = await store.saves.listing(conversation.id, paths[-1] if paths else "")
        paths += [each.path for each in page.files]
    assert paths == sorted(files)
    page = await store.saves.listing(conversation.id, paths[-7])
    assert [each.path for each in page.files] == paths[-6:]


async def test_an_entry_cannot_name_what_its_conversation_does_not_hold(store):
    await save(store, await started(store, user_id="bob"), {"theirs": b"secret"})
    conversation = await save(store, await started(store), {"own": b"1"})
    for forged in (file("stolen", b"secret"), file("longer", b"1")._replace(size=9)):
        with pytest.raises(UnknownContent):
            await save(store, conversation, {"new": b"2"}, removed=["own"], others=[forged])
    assert await saved(store, conversation) == {"own": b"1"}
    with pytest.raises(ContentMissing):
        await anext(store.saves.contents(conversation.id, [Content(sha256(b"secret"), 6)]))


async def test_a_content_that_fails_its_check_is_dropped_and_the_rest_is_saved(store):
    async def changing():
        yield bytes(5 * MIB)
        raise LookupError

    conversation = await started(store)
    bad, good = Content("0" * 64, 6 * MIB), Content(sha256(b"1"), 1)
    async with store.saves.draft(conversation, ROOMY, 60) as draft:
        await draft.reserve([bad, good])
        with pytest.raises(LookupError):
            await draft.write(bad, changing())
        await draft.write(good, chunks(b"1"))
        half = file("half", b"")._replace(size=bad.size, sha256=bad.sha256)
        with pytest.raises(UnknownContent):
            await draft.commit(delta([half]), committing(conversation))
        await draft.commit(delta([file("a", b"1")]), committing(conversation))
    assert await saved(store, conversation) == {"a": b"1"}
    assert await count(store, "saved_blobs") == 1


async def test_of_two_saves_on_one_base_only_one_commits(store):
    base = await save(store, await started(store), {"a": b"0"})
    versions = [{"a": b"1", "same": b"s"}, {"a": b"2", "same": b"s"}]
    results = await asyncio.gather(*(save(store, base, files) for files in versions))
    winner = versions[1 - results.index(NotStored.DECLINED)]
    await store.erase.discarded_blobs()
    assert await saved(store, base) == winner
    assert await count(store, "saved_blobs") == 2


async def test_a_commit_keeps_what_changed_in_the_row_meanwhile(store):
    conversation = await started(store)
    async with store.saves.draft(conversation, ROOMY, 60) as draft:
        entries = await write(draft, {"a": b"1"})
        renamed = await store.change(conversation.id, transitions.rename, "Tides")
        with store.watch(conversation.id) as watch:
            await watch.current()
            after = await draft.commit(delta(entries), committing(conversation))
            assert await watch.current() == after
    unchanged = replace(after, save_id=None, files_kept_until=None, version=renamed.version)
    assert (unchanged, after.version) == (renamed, renamed.version + 1)


@pytest.mark.parametrize("saves_url", ["sqlite"], indirect=True)
async def test_a_small_change_takes_no_more_steps_in_a_large_save(store):
    async def count_steps(connection, on_step):
        driver = (await connection.get_raw_connection()).driver_connection
        await driver.set_progress_handler(on_step, 1)

    async def steps_for_one_change(files):
        conversation, steps = await save(store, await started(store), files), []
        await store.saves.database.query(count_steps, lambda: steps.append(1))
        await save(store, conversation, {"0": b"changed"})
        await store.erase.discarded_blobs()
        await store.saves.database.query(count_steps, None)
        return len(steps)

    small = await steps_for_one_change({"0": b"0"})
    large = await steps_for_one_change({str(n): b"%d" % n for n in range(500)})
    assert 0 < large < 1.5 * small
