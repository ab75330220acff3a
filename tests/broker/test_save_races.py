"""Two brokers on one PostgreSQL database save, sleep, wake and close one conversation at once.

A gate holds one broker at a chosen step while the other acts, so no test depends on timing.
"""

import asyncio
import contextlib
from dataclasses import dataclass

import pytest
import sqlalchemy as sa

from mothership.broker import file_transitions
from mothership.broker.saving import Saver
from mothership.client import Client
from mothership.errors import Refused, Unavailable
from mothership.sandboxes.connection import RuntimeConnection
from mothership.store import Store, tables
from mothership.store.drafts import Draft
from mothership.store.saves import Saves
from tests.support.rig import QUICK_SWEEP, Broker, open_rig
from tests.support.saving import Gate, asleep, saved, shown
from tests.support.talking import Talk, eventually

pytestmark = pytest.mark.slow

NO_SWEEP = {"sweep_seconds": 3600}  # It would save or sleep in place of the broker that is held.


@pytest.fixture
async def rig(tmp_path, postgresql_server):
    async with open_rig(tmp_path, await postgresql_server.new_database()) as rig:
        yield rig


@dataclass(frozen=True)
class Pair:
    """One conversation, through each of two brokers."""

    here: Talk
    there: Talk
    first: Broker


@pytest.fixture
async def pair(rig):
    one, two = await rig.broker(**NO_SWEEP), await rig.broker(**NO_SWEEP)
    async with contextlib.AsyncExitStack() as stack:
        near = await stack.enter_async_context(one.client())
        far = await stack.enter_async_context(Client(two.url, near.token))
        id = (await near.create("shippy")).id
        talks = [Talk(c, id, await stack.enter_async_context(c.chat(id))) for c in (near, far)]
        yield Pair(*talks, one)


async def stored_rows(rig):
    found = (tables.saved_entries, tables.saved_blobs)
    return [row for each in found for row in await rig.store._database.execute(sa.select(each))]


def is_falling_asleep(_store, _id, transition, *_arguments):
    return transition is file_transitions.fall_asleep


async def test_a_save_that_races_with_close_leaves_nothing(rig, pair, monkeypatch):
    gate = Gate.before(monkeypatch, Draft, "commit")
    upload = asyncio.create_task(pair.here.client.write_file(pair.here.id, "a", b"secret"))
    await gate.reached()

    await pair.there.client.close(pair.there.id)
    await gate.open()

    with pytest.raises(Refused) as refused:
        await upload
    assert refused.value.code == "no_sandbox"
    assert (await pair.there.client.get(pair.there.id)).files_kept_until is None
    assert await stored_rows(rig) == []


async def test_a_late_save_from_a_replaced_sandbox_is_not_committed(rig, pair, monkeypatch):
    here, there = pair.here, pair.there
    await here.client.write_file(here.id, "kept", b"")
    gate = Gate.before(monkeypatch, Draft, "commit")
    await here.command("rm kept; echo late > late")
    await there.finish()
    await gate.reached()

    await rig.sandboxes.delete(await rig.sandbox_of(here))
    assert await there.output("ls") == "kept\n"
    await gate.open()

    await asleep(there)
    assert [file.path for file in await there.client.files(there.id)] == ["kept"]


async def test_a_message_or_an_upload_just_before_sleep_keeps_the_sandbox(rig, pair, monkeypatch):
    here, there = pair.here, pair.there
    name = await rig.sandbox_of(here)
    uses = (lambda: there.command("touch ran"), lambda: there.client.write_file(here.id, "a", b""))
    for use in uses:
        with monkeypatch.context() as patch:
            gate = Gate.before(patch, Store, "change", is_falling_asleep)
            sleeping = asyncio.create_task(here.client.sleep(here.id))
            await gate.reached()
            await use()
            await saved(there)
            await gate.open()
            assert (await sleeping).sandbox == "ready"
    assert await rig.sandbox_of(here) == name


async def test_a_slow_upload_or_download_on_one_replica_stops_the_other_from_sleeping(
    rig, pair, monkeypatch
):
    async def has_lease():
        return (await rig.store.get(pair.here.id)).files.transfers

    here, there = pair.here, pair.there
    transfers = {
        (Saver, "upload"): lambda: here.client.write_file(here.id, "a", b"whole"),
        (RuntimeConnection, "receive"): lambda: here.client.read_file(here.id, "a"),
    }
    for step, transfer in transfers.items():
        with monkeypatch.context() as patch:
            gate = Gate.before(patch, *step)
            task = asyncio.create_task(transfer())
            await gate.reached()
            await eventually(has_lease)
            assert (await there.client.sleep(there.id)).sandbox == "ready"
            await gate.open()
            result = await task
    assert result == b"whole"

    async def has_none():
        return not await has_lease()

    await eventually(has_none)
    await asleep(there)


async def test_uploads_through_both_replicas_at_once_are_all_kept(pair):
    clients = [pair.here.client, pair.there.client] * 4
    writes = (each.write_file(pair.here.id, f"{n}", b"%d" % n) for n, each in enumerate(clients))
    await asyncio.gather(*writes)
    await asleep(pair.here)
    reads = [await pair.there.client.read_file(pair.here.id, f"{n}") for n in range(8)]
    assert reads == [b"%d" % n for n in range(8)]


async def test_a_failed_restore_is_an_error_and_keeps_the_save(rig, pair, monkeypatch):
    async def cut_short(*_arguments):
        yield b"pre"
        raise Unavailable("The bucket does not answer.")

    here, there = pair.here, pair.there
    await here.client.write_file(here.id, "a", b"precious")
    before = await asleep(here)
    with monkeypatch.context() as patch:
        patch.setattr(Saves, "contents", cut_short)
        run = await here.ask("!ls")
        await there.finish()
        with pytest.raises(Refused) as refused:
            await there.client.write_file(there.id, "b", b"")

    assert (run.outcome, refused.value.code) == ("restore_failed", "restore_failed")
    assert "The bucket does not answer." in run.last["message"]
    failed = await here.client.get(here.id)
    assert failed.reason == "restore_failed"
    assert failed.files_kept_until >= before.files_kept_until
    assert await there.output("ls; cat a") == "a\nprecious"


async def test_the_sweep_saves_a_run_whose_broker_stopped_before_its_save(rig, pair, monkeypatch):
    gate = Gate.before(monkeypatch, Saver, "save")
    await pair.here.command("echo rescued > a")
    await gate.reached()
    await pair.first.stop()
    assert (await pair.there.client.get(pair.there.id)).saving

    await rig.broker(**QUICK_SWEEP)

    await shown(pair.there, lambda each: each.files_kept_until and not each.saving)
    assert (await rig.store.saves.entry(pair.there.id, b"workspace/a")).size == 8
