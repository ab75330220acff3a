"""On SQLite, a save of many files is committed and deleted in short steps, and is still atomic."""

import asyncio
import contextlib
import itertools

import pytest
import sqlalchemy as sa

from mothership.errors import NoRoom, Unavailable
from mothership.store import blobs, drafts, entries, pieces, staging
from mothership.store.records import NotStored
from mothership.store.save_limits import SaveLimits
from mothership.store.staging import Stage
from tests.store.saving import MIB, NOTHING, close, rows, save, saved, started

pytestmark = pytest.mark.parametrize("saves_url", ["sqlite"], indirect=True)

STEP = 4
OLD = {f"{number:02}": b"old %d" % number for number in range(12)}
# Four are renamed, four are rewritten, and four stay.
REMOVED = list(OLD)[:4]
CHANGED = {f"moved {name}": OLD[name] for name in REMOVED} | {
    name: b"new " + name.encode() for name in list(OLD)[4:8]
}
NEW = {name: content for name, content in OLD.items() if name not in REMOVED} | CHANGED
TIDY = {"saved_blobs": 12, "saved_pieces": 12, "saved_entries": 12, "saved_totals": 1}


@pytest.fixture
def store(saving_store, monkeypatch):
    for module in (blobs, drafts, entries, staging):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", STEP)
    monkeypatch.setattr(pieces, "BATCH_PIECES", STEP)
    return saving_store


@contextlib.contextmanager
def before_step(number, action):
    """Runs the action once, before that step. The list that it yields then has an item."""
    step, counter, done = Stage.step, itertools.count(), []

    async def interrupted(stage, *arguments):
        if next(counter) == number:
            done.append(number)
            await action()
        return await step(stage, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stage, "step", interrupted)
        yield done


async def kill():
    raise Unavailable("The broker has stopped.")


async def with_old_files(store):
    conversation = await save(store, await started(store), OLD)
    await store.erase.discarded_blobs()
    return conversation


def change(store, conversation, whole):
    return save(store, conversation, NEW if whole else CHANGED, () if whole else REMOVED, whole)


@pytest.mark.parametrize("whole", [False, True])
async def test_a_kill_at_any_step_leaves_the_old_save_or_the_new_one(store, whole):
    outcomes = []
    for number in itertools.count():
        before = await with_old_files(store)
        with before_step(number, kill) as killed, contextlib.suppress(Unavailable):
            await change(store, before, whole)
            await store.erase.discarded_blobs()
        is_new = (await store.get(before.id)).save_id != before.save_id
        outcomes.append(is_new)
        assert await saved(store, before) == (NEW if is_new else OLD)

        await store.erase.discarded_blobs()
        assert await saved(store, before) == (NEW if is_new else OLD)
        assert await rows(store) == TIDY
        await store.erase.conversation(before.id)
        if not killed:
            break
    assert outcomes.count(False) > 3
    assert outcomes.count(True) > 3


async def test_a_small_save_after_a_kill_builds_on_the_old_save(store):
    before = await with_old_files(store)
    with before_step(4, kill), pytest.raises(Unavailable):
        await change(store, before, whole=False)
    await save(store, before, {"04": CHANGED["04"]})
    await store.erase.discarded_blobs()

    assert await saved(store, before) == OLD | {"04": CHANGED["04"]}
    assert await rows(store) == TIDY


@pytest.mark.parametrize("number", range(5))
@pytest.mark.parametrize("deletes", [False, True])
async def test_a_close_or_deletion_during_the_steps_leaves_nothing(store, number, deletes):
    async def end():
        if deletes:  # It hides the conversation at once, and then waits for the save to stop.
            ending.append(asyncio.create_task(store.erase.conversation(before.id)))
            while await store.get(before.id):
                pass
        else:
            await store.change(before.id, close)

    before, ending = await with_old_files(store), []
    with before_step(number, end):
        assert isinstance(await change(store, before, whole=False), NotStored)
    assert await saved(store, before) == {}
    await asyncio.gather(*ending)
    await store.erase.discarded_blobs()
    assert await rows(store) == NOTHING


async def test_a_long_save_that_does_not_fit_changes_nothing(store):
    before = await with_old_files(store)
    with pytest.raises(NoRoom):
        await save(store, before, CHANGED, limits=SaveLimits(MIB, MIB, entries=13))
    await store.erase.discarded_blobs()

    assert await saved(store, before) == OLD
    assert await rows(store) == TIDY


@pytest.mark.parametrize("ending", ["close", "delete", "erase"])
async def test_no_transaction_changes_more_than_a_few_steps_of_rows(store, ending):
    """The time that others wait is that of one transaction, which grows with its rows."""
    engine, totals = store._database._engine.sync_engine, []

    def note(connection):
        totals.append(connection.connection.driver_connection.total_changes)

    conversation = await started(store)
    sa.event.listen(engine, "commit", note)
    try:
        await store.ping()
        for text in (b"first %d", b"second %d"):
            files = {str(number): text % number for number in range(10 * STEP)}
            conversation = await save(store, conversation, files)
        if ending == "close":
            await store.change(conversation.id, close)
            await store.erase.discarded_blobs_briefly(conversation.id)
        elif ending == "delete":
            await store.erase.conversation(conversation.id)
        else:
            await store.erase.user(conversation.user_id)
    finally:
        sa.event.remove(engine, "commit", note)

    assert await rows(store) == NOTHING
    assert max(after - before for before, after in itertools.pairwise(totals)) <= 5 * STEP
