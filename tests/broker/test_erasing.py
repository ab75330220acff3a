"""Retention, and erasing one user."""

import asyncio
import contextlib
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from mothership.store import Store, tables
from tests.support.model import say, stall
from tests.support.processes import MOTHERSHIP, clean_environment
from tests.support.records import new_conversation
from tests.support.rig import open_rig
from tests.support.saving import saved
from tests.support.talking import eventually, raw_socket
from tests.support.upstream import fetch_receipt, orders

pytestmark = pytest.mark.slow


@pytest.fixture
async def rig(tmp_path, database_url):
    async with open_rig(tmp_path, database_url) as rig:
        yield rig


async def everything(rig):
    execute = rig.store._database.execute
    return {t.name: repr(await execute(t.select())) for t in tables.metadata.sorted_tables}


async def erase(*arguments, answer="", **variables):
    command, environment = [MOTHERSHIP, "erase", *arguments], clean_environment(**variables)
    options = {"env": environment, "input": answer, "capture_output": True, "text": True}
    return await asyncio.to_thread(subprocess.run, command, **options)


async def fill_every_table(broker, talk, word):
    await talk.command(f"echo {word} >{word}.txt; agent attach {word}.txt; agent remember {word}")
    async with broker.http(talk.client.token) as http:
        (fact,) = (await http.get("/v1/memory")).json()["items"]
        (await http.post(f"/v1/memory/{fact['id']}/accept")).raise_for_status()
    await talk.command(fetch_receipt(orders(84)))
    await talk.ask(await broker.model.script(say(word)))
    await eventually(lambda: talk.client.usage(talk.id))
    run = (await talk.client.runs(talk.id))[-1]
    await talk.client.give_feedback(talk.id, run.id, "bad", word, share=True)


async def test_erasing_a_user_in_mid_answer_leaves_nothing_of_theirs_and_all_else(
    rig, database_url
):
    broker = await rig.broker()
    async with broker.talk("ben-sub") as ben, contextlib.AsyncExitStack() as later:
        await fill_every_table(broker, ben, "Petrel")
        await saved(ben)

        async def is_packed():
            return (await everything(rig))["events"] == "[]"

        await eventually(is_packed)
        bens = await everything(rig)
        # Only a bucket needs `attached_blobs`, and Ana's open run has rows in `events`.
        assert {name for name, rows in bens.items() if rows == "[]"} == {"attached_blobs", "events"}
        ana = await later.enter_async_context(broker.talk("ana-sub"))
        await fill_every_table(broker, ana, "Albatross")
        sandbox = await rig.sandbox_of(ana)
        await ana.chat.send(marker := await broker.model.script(stall("So far")))
        await ana.until("TEXT_MESSAGE_CONTENT")

        async def is_destroyed():
            return await rig.sandboxes.get(sandbox) is None

        async with raw_socket(broker.url, ana.id, ana.client.token) as tab:
            await tab.until("status")
            done = await erase("ana-sub", answer="y\n", MOTHERSHIP_DATABASE_URL=database_url)
            assert (await tab.closed()).code == 4404
        await broker.model.hang_up_seen(marker)
        await eventually(is_destroyed)

        assert "conversations: 1; facts: 1;" in done.stdout
        assert '"user erased"' in done.stderr
        assert done.returncode == 1  # With the database alone, no service can be reached.
        assert "This remains:\n- Whatever each agent's service keeps" in done.stderr
        left = await everything(rig)
        assert {name for name in left if left[name] != bens[name]} <= {"conversations", "storage"}
        assert "ben-sub" in left["storage"]
        assert ana.id not in left["conversations"]
        assert "ana-sub" not in str(left)
        assert await ben.output("echo on") == "on\n"


async def test_erasing_asks_first_and_a_mistyped_user_is_an_error(database_url, tmp_path):
    async with Store.open(database_url) as store:
        kept = await store.add(new_conversation(user_id="ana"))
    declined = await erase("ana", answer="n\n", MOTHERSHIP_DATABASE_URL=database_url)
    mistyped = await erase("Ana", "--yes", MOTHERSHIP_DATABASE_URL=database_url)
    nowhere = await erase("ana", "--yes", f"--state={tmp_path}/none", HOME=str(tmp_path))

    assert [each.returncode for each in (declined, mistyped, nowhere)] == [1, 1, 1]
    assert "Nothing is stored about 'Ana'" in mistyped.stderr
    assert "No embedded instance" in nowhere.stderr
    async with Store.open(database_url) as store:
        assert await store.get(kept.id) == kept


async def test_retention_counts_from_the_last_change_and_is_off_by_default(rig):
    def ago(days):
        return datetime.now(UTC) - timedelta(days)

    closed = {"sandbox": None, "sandbox_state": "closed", "created_at": ago(400)}
    old, revisited = (new_conversation(updated_at=ago(days), **closed) for days in (30.01, 29.99))
    for conversation in (old, revisited):
        await rig.store.add(conversation)

    async def is_gone():
        return await rig.store.get(old.id) is None

    async with (await rig.broker()).talk() as talk:
        await talk.command("true")
        assert not await is_gone()
        await rig.broker(transcript_days=30)
        await eventually(is_gone)

        assert await rig.store.get(revisited.id) == revisited
        assert await rig.store.erase.unchanged_since(ago(-1)) == 1  # Never one with a sandbox.
        assert await talk.output("echo on") == "on\n"
