"""A backup holds attachments and no saved files, and its conversations open without them."""

import asyncio
import io
import os
import re
import sqlite3
import subprocess
from contextlib import closing

from mothership.jobs import sqlite
from mothership.store import Store, tables
from tests.store.saving import NOTHING, attach, rows, save, saved, sleep, started
from tests.support import postgresql
from tests.support.processes import ROOT

FILES = {"informants.csv": b"Cormorant" * 1000}


async def fill(store):
    conversation = await save(store, await started(store), FILES)
    attachments = await attach(store, conversation, b"a picture")
    return await store.change(conversation.id, sleep), attachments


async def check_restored(url, before, attachments):
    async with Store.open(url) as store:
        after = await store.get(before.id)
        assert (after.save_id, after.files_kept_until, await rows(store)) == (None, None, NOTHING)
        assert (after.title, after.updated_at) == (before.title, before.updated_at)
        assert await store.attachments(before.id) == attachments
        assert await saved(store, await save(store, await started(store), FILES)) == FILES
        await store.erase.user(before.user_id)
        assert not await store.saves.database.execute(tables.storage.select())


def schema(path):
    with closing(sqlite3.connect(path)) as database:
        return set(database.execute("SELECT type, name, sql FROM sqlite_master"))


async def test_the_sqlite_job(tmp_path):
    old, new = tmp_path / "old.db", tmp_path / "new.db"
    async with Store.open(f"sqlite:///{old}") as store:
        conversation, attachments = await fill(store)
        sqlite.save(old, backup := io.BytesIO())
    assert not re.search(b"informants|Cormorant", backup.getvalue())
    async with Store.open(f"sqlite:///{old}") as store:
        assert await store.get(conversation.id) == conversation
        assert await saved(store, conversation) == FILES
    async with Store.open(f"sqlite:///{new}"):
        sqlite.restore(new, io.BytesIO(backup.getvalue()))
    assert schema(new) == schema(old)
    await check_restored(f"sqlite:///{new}", conversation, attachments)


async def run_documented(heading, url, folder):
    page = (ROOT / "docs/operators/backup.md").read_text()
    script = re.search(rf"# {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    environment = {"DATABASE_URL": url, "PATH": f"{postgresql.programs()}:{os.environ['PATH']}"}
    command = ["sh", "-ec", script]
    await asyncio.to_thread(subprocess.run, command, env=environment, cwd=folder, check=True)


async def test_the_documented_commands_for_postgresql(postgresql_server, tmp_path):
    old, new = await postgresql_server.new_database(), await postgresql_server.new_database()
    async with Store.open(old) as store:
        conversation, attachments = await fill(store)
    await run_documented("Back up PostgreSQL", old, tmp_path)
    await run_documented("Restore PostgreSQL", new, tmp_path)
    await check_restored(new, conversation, attachments)

    await run_documented("After a snapshot", old, tmp_path)
    await check_restored(old, conversation, attachments)
