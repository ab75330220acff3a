"""Each clash is told from the others, in a new database and in one that the last release made."""

import asyncio
import gzip
import subprocess

import pytest
import sqlalchemy as sa

from agent_runtime import protocol
from mothership.api import Message
from mothership.broker import transitions
from mothership.errors import Duplicate, TooManyRequests
from mothership.store import Store, tables
from mothership.store.records import Attachment, Change, NotStored
from tests.released import FOLDER
from tests.support import postgresql
from tests.support.records import new_conversation

# PostgreSQL's errors quote the values, so these name the wrong constraint on purpose.
SANDBOX = f"{tables.WITHIN_QUOTA} {tables.UNIQUE_RUN_ID}"
MESSAGE = Message(type="message", id=tables.UNIQUE_SANDBOX, text="hi")


@pytest.fixture(params=["new", "released"])
async def store(request, database_kind, database_url, tmp_path):
    if request.param == "released" and database_kind:
        options = "--no-owner", "--no-privileges", f"--dbname={database_url}"
        command = [postgresql.programs() / "pg_restore", *options, FOLDER / "postgresql.dump"]
        await asyncio.to_thread(subprocess.run, command, check=True)
    elif request.param == "released":
        (tmp_path / "test.db").write_bytes(gzip.decompress((FOLDER / "sqlite.db.gz").read_bytes()))
    async with Store.open(database_url, mebibytes_per_user=1) as store:
        yield store


def start_with_a_file(conversation, now, fresh, message):
    """An attachment makes PostgreSQL write the change in several statements, as SQLite does."""
    started = transitions.start_run(conversation, now, fresh, message)
    return Change(started.conversation, started.events, [Attachment("a", "a", b"")])


async def test_each_clash_has_its_own_result_and_stores_nothing(store):
    await store.add(new_conversation(sandbox=SANDBOX))
    assert await store.add(new_conversation(sandbox=SANDBOX)) is NotStored.SANDBOX_TAKEN

    row = await store.add(new_conversation(sandbox=None, sandbox_state="closed"))
    await store.change(row.id, transitions.start_run, "first", MESSAGE)
    await store.change(row.id, transitions.end_run, MESSAGE.id, protocol.Ending())
    closed = await store.change(row.id, transitions.close_sandbox, "first", "")
    small = Message(type="message", id="small", text="hi")
    large = Message(type="message", id="large", text="hi", state="x" * (1 << 20))

    for start in (transitions.start_run, start_with_a_file):
        assert await store.change(row.id, start, SANDBOX, small) is NotStored.SANDBOX_TAKEN
        with pytest.raises(Duplicate):
            await store.change(row.id, start, "second", MESSAGE)
        with pytest.raises(TooManyRequests):
            await store.change(row.id, start, "second", large)
        assert await store.get(row.id) == closed

    with pytest.raises(sa.exc.IntegrityError):  # A bug must not pass for one of the three.
        await store.add(closed)


def test_the_kind_of_constraint_that_sqlite_reports_is_not_ambiguous():
    unique = {index.name for index in tables.conversations.indexes if index.unique}
    others = {
        constraint.name
        for table in (tables.conversations, tables.storage)
        for constraint in table.constraints
        if isinstance(constraint, sa.UniqueConstraint | sa.CheckConstraint)
    }
    assert (unique, others) == ({tables.UNIQUE_SANDBOX}, {tables.WITHIN_QUOTA})
