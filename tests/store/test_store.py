import asyncio
import contextlib
from functools import partial

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from agent_runtime import protocol
from mothership.api import Message
from mothership.broker import transitions
from mothership.errors import Duplicate, SetupError, Unavailable
from mothership.store import Store, tables
from mothership.store.database import Database
from mothership.store.records import Change, NotStored
from tests.support.records import ROOMY, new_conversation, pages

START = partial(
    transitions.start_run, message=Message(type="message", id="m", text="hi"), fresh="x"
)


@pytest.fixture
async def database(database_url):
    async with contextlib.aclosing(Database(database_url)) as database:
        await database.migrate()
        yield database


async def test_the_migrations_build_exactly_the_schema(database):
    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection), tables.metadata)

    assert await database.transact(lambda connection: connection.run_sync(differences)) == []


async def test_what_was_stored_is_there_after_reopening(database_url):
    async with Store.open(database_url) as store:
        await store.add(conversation := new_conversation(user_id="Zoë'; --", title="潮"))
        running = await store.change(conversation.id, START)
    async with Store.open(database_url) as store:
        assert await store.get(conversation.id) == running
        assert [event.seq for event in await store.events(conversation.id, 0, 9)] == [1]


async def test_a_database_from_a_later_release_is_left_alone(database):
    await database.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="later Mothership"):
        await database.migrate()


async def test_an_unknown_or_absent_database_is_a_clear_error(tmp_path):
    with pytest.raises(SetupError, match="sqlite:/// or postgresql://"):
        Database("mysql://user:secret@db/x")
    with pytest.raises(Unavailable, match="database is not available"):
        async with Store.open(f"postgresql:///x?host={tmp_path}"):
            pass


async def test_racing_writers_number_events_without_gaps(store, database_url):
    await store.add(conversation := new_conversation())
    async with Store.open(database_url) as other:
        await asyncio.gather(
            *(
                writer.change(conversation.id, lambda row, _: Change(row, ['"a"', '"b"']))
                for writer in [store, other] * 10
            )
        )
    events = await store.events(conversation.id, 0, 99)
    assert [(e.seq, e.json) for e in events] == list(enumerate(['"a"', '"b"'] * 20, start=1))


async def test_of_two_relays_with_the_same_batch_only_one_stores_it(store):
    await store.add(conversation := new_conversation())
    run = (await store.change(conversation.id, START)).run
    batch = protocol.Batch(events=[protocol.TextMessageStart(message_id="a")])
    append = partial(transitions.append, seen=run, batch=batch, limits=ROOMY)

    results = await asyncio.gather(*(store.change(conversation.id, append) for _ in range(5)))

    assert results.count(NotStored.DECLINED) == 4
    stored = await store.get(conversation.id)
    assert (stored.last_seq, stored.run.cursor) == (2, 1)


async def test_an_id_that_has_run_before_is_refused_and_nothing_changes(store):
    await store.add(conversation := new_conversation())
    await store.change(conversation.id, START)
    end = partial(transitions.end_run, run_id="m", ending=protocol.Ending())
    ended = await store.change(conversation.id, end)
    with pytest.raises(Duplicate):
        await store.change(conversation.id, START)
    assert await store.get(conversation.id) == ended


async def test_a_page_of_events_is_bounded_in_bytes(store):
    await store.add(conversation := new_conversation())
    texts = ["ñ" * 1024 * (kib // 2) for kib in (500, 500, 500, 2, 3000, 2, 2)]
    await store.change(conversation.id, lambda row, _: Change(row, texts))
    found = [[event.seq for event in page] for page in await pages(store, conversation)]
    assert found == [[1, 2], [3, 4], [5], [6, 7]]
    assert [event.seq for event in await store.events(conversation.id, 5, 6)] == [6]


async def test_deleting_takes_the_transcript_and_nothing_else(store, database):
    doomed, kept = new_conversation(), new_conversation()
    for conversation in (doomed, kept):
        await store.add(conversation)
        await store.change(conversation.id, START)

    await store.erase.conversation(doomed.id)

    for table in (tables.events, tables.runs):
        rows = await database.execute(table.select())
        assert [row["conversation_id"] for row in rows] == [kept.id]


async def test_sqlite_keeps_its_files_private_and_no_trace_of_what_was_deleted(tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    async with Store.open(f"sqlite:///{tmp_path}/db") as store:
        await store.add(conversation := new_conversation())
        await store.change(conversation.id, lambda row, _: Change(row, ['"Albatross"']))
        assert b"Albatross" in on_disk()
        await store.erase.conversation(conversation.id)
        assert b"Albatross" not in on_disk()
        assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


async def test_a_decision_on_an_outdated_row_is_made_again(store, database_url):
    await store.add(conversation := new_conversation())
    end = partial(transitions.end_run, run_id="m", ending=protocol.Ending())
    again = partial(START, message=Message(type="message", id="next", text="hi"))
    async with Store.open(database_url) as other:
        await other.change(conversation.id, START)
        assert (await store.change(conversation.id, end)).last_seq == 2  # It last saw no run.
        assert (await other.change(conversation.id, again)).last_seq == 3  # It last saw one.


@pytest.mark.parametrize("size", [1, 300_000])
async def test_a_watcher_gets_each_event_once_wherever_it_was_stored(store, database_url, size):
    await store.add(conversation := new_conversation())
    texts = [str(number) * size for number in range(1, 7)]
    async with Store.open(database_url) as other:
        with store.watch(conversation.id) as watch:
            seen = []
            for writers in ([store, store], [store, other, store], [store]):
                for writer in writers:
                    await writer.change(
                        conversation.id, lambda c, _: Change(c, [texts[c.last_seq]])
                    )
                until = (await watch.current()).last_seq
                while len(seen) < until:
                    seen += await watch.page(len(seen), until)
    assert [(event.seq, event.json) for event in seen] == list(enumerate(texts, start=1))
