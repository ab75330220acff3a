import asyncio
import gzip
import io
import json
import subprocess

import pytest

from mothership.jobs import sqlite
from mothership.store import Store, tables
from tests.released import FOLDER, narrowed
from tests.support import postgresql
from tests.support.model import say
from tests.support.rig import open_rig
from tests.support.talking import Run, Talk, as_json, eventually


async def upgraded_sqlite(folder, _server):
    """The file itself, as an upgrade or a volume's snapshot leaves it."""
    (folder / "db").write_bytes(gzip.decompress((FOLDER / "sqlite.db.gz").read_bytes()))
    return f"sqlite:///{folder}/db", "sqlite.json"


async def restored_sqlite(folder, _server):
    async with Store.open(url := f"sqlite:///{folder}/db"):
        saved = gzip.decompress((FOLDER / "sqlite.db.gz").read_bytes())
        sqlite.restore(folder / "db", io.BytesIO(saved))
    return url, "sqlite.json"


async def restored_postgresql(_folder, server):
    url = await server.new_database()
    options = "--single-transaction", "--no-owner", "--no-privileges", f"--dbname={url}"
    command = [postgresql.programs() / "pg_restore", *options, FOLDER / "postgresql.dump"]
    await asyncio.to_thread(subprocess.run, command, check=True)
    return url, "postgresql.json"


@pytest.mark.parametrize("bring_back", [upgraded_sqlite, restored_sqlite, restored_postgresql])
async def test_it_opens_whole_is_counted_and_runs_no_message_again(
    bring_back, tmp_path, postgresql_server
):
    url, answers = await bring_back(tmp_path, postgresql_server)
    then = json.loads((FOLDER / answers).read_text())
    done, *interrupted = then["conversations"].values()
    async with open_rig(tmp_path, url) as rig:
        await check_the_count(rig.store)
        broker = await rig.broker()

        async def all_are_closed():
            return not await rig.store.with_sandbox()

        await eventually(all_are_closed)
        for answer in then["answers"]:
            async with broker.http(broker.token(answer["user"])) as http:
                now = (await http.get(answer["path"])).raise_for_status().json()
            path, body = answer["path"], answer["body"]
            if path.endswith(tuple(interrupted)):  # Its run and its sandbox have ended since.
                body = {key: body[key] for key in ("id", "agent", "title", "created_at")}
            elif path.endswith(tuple(f"{id}/events" for id in interrupted)):
                assert now["items"].pop()["event"]["code"] == "sandbox_closed"
            assert narrowed(now, body) == body, path

        async with broker.client("ana") as client:
            question = (await client.get(done)).title
            await client.rename(done, "Renamed")
            found = await client.conversations(question.upper(), "updated")
            assert [each.id for each in found] == [done]
            events = Run([as_json(entry) for entry in await client.events(done)]).events
            (about,) = (each["value"] for each in events if each.get("name") == "attachment")
            assert await client.read_attachment(done, about["id"]) == "año\n".encode()
            async with client.chat(done) as chat:
                marker = await broker.model.script(say("Still here."))
                assert (await Talk(client, done, chat).ask(marker)).text == "Still here."
        sent = json.dumps((await broker.model.requests(marker))[-1].body, ensure_ascii=False)
        assert ("Cormorán." in sent, "Prefers knots." in sent) == (True, True)

        for user in ("ana", "bo"):
            await rig.store.erase.user(user)
        assert not await rig.store._database.execute(tables.storage.select())


async def check_the_count(store):
    async def rows(table):
        return await store._database.execute(table.select())

    owners = {row["id"]: row["user_id"] for row in await rows(tables.conversations)}
    expected = {"ana": 16384, "bo": 2 * 16384}
    for table, cost in [
        (tables.events, lambda row: len(row["json"].encode()) + 200),
        (tables.attachments, lambda row: len(row["content"]) + 200),
        (tables.runs, lambda row: len(row["origin"] or "") + 1024),
        (tables.model_calls, lambda row: 512),
    ]:
        for row in await rows(table):
            expected[owners[row["conversation_id"]]] += cost(row)
    assert {row["user_id"]: row["bytes"] for row in await rows(tables.storage)} == expected
