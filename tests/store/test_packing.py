"""Packing makes ended runs small, and no reader can tell."""

import asyncio
import contextlib
import json
import sqlite3
import zlib
from itertools import islice
from types import SimpleNamespace

import asyncpg
import pytest
import sqlalchemy as sa

from agent_runtime import protocol
from mothership.store import Store, evidence, packing, packs, released_brokers, tables, transcripts
from mothership.store.joining import Joiner
from mothership.store.packs import Row
from mothership.transcript import fold
from tests.support.processes import ROOT
from tests.support.streaming import Streaming, message, prose, result

AWKWARD = ['"}', ',"delta":"', "\\", "\x1e\x1f\x00\n", "潮😀", "\u2028", '{"stateIn":1}']
# How the first release reads conversations, with fewer columns.
RELEASED_READ = (
    "SELECT conversations.id, conversations.user_id, conversations.attached,"
    " conversations.version \nFROM conversations \nWHERE conversations.sandbox IS NOT NULL"
)


@pytest.fixture
async def sqlite_store(tmp_path):
    async with Store.open(f"sqlite:///{tmp_path}/db") as store:
        yield store


async def used(store):
    rows = await store._database.execute(tables.storage.select())
    return sum(row["bytes"] for row in rows)


async def varied(store):
    """A conversation with every kind of event and of pack, whose last run is open."""
    talk, state = await Streaming.begin(store), {"潮": "ñ" * 70_000}
    await talk.start(state=state)
    await talk.add_receipt("First")
    await talk.add(*message(AWKWARD, id='a","delta":"'), result("x" * 300_000))
    await talk.add_receipt("Second")
    await talk.add(*message(islice(prose(), 1100)))
    await talk.end(protocol.StateSnapshot(snapshot=state))  # A page after the state it refers to.
    await talk.run(*[result("潮" * 70_000)] * 8, result("y" * 640_000))
    pairs = zip(message("abc", id="one"), message("xyz", id="two"), strict=True)
    await talk.run(*(event for pair in pairs for event in pair))
    await talk.start()
    await talk.add_receipt("Third")
    await talk.add(*message("open")[:-1])
    return talk


async def all_that_can_be_read(talk):
    store, this, last = talk.store, talk.id, talk.row.last_seq
    places = [*range(16), 500, *range(998, 1003), *range(last - 42, last + 2)]
    reading = store.transcripts
    return {
        "pages": [hash(tuple(await store.events(this, after, last))) for after in places[::3]],
        "pairs": [await store.events(this, after, after + 2) for after in places],
        "joined": [e async for each in reading.joined(this, 0, last) for e in each.events],
        "evidence": [await store.evidence.between(this, after, last) for after in (0, 2, 500)],
        "limits": [await reading.start_within(this, 0, last, size) for size in (0, 900, 2_500_000)],
        "receipts": [await reading.receipt(this, number) for number in (1, 2, 3, 4)],
        "state": await reading.last_state_seq(this, last),
    }


async def test_an_event_that_the_database_lost_hides_and_renumbers_no_other(sqlite_store):
    talk = await Streaming.begin(sqlite_store)
    await talk.run(*message("abcde"))
    others = [event for event in await talk.events() if event.seq != 5]
    await sqlite_store._database.execute(tables.events.delete().where(tables.events.c.seq == 5))

    assert await talk.events() == others
    await sqlite_store.packer.pack_all()
    assert (await talk.unpacked(), await talk.events()) == ([], others)


async def test_every_reader_gets_what_it_got_before(store):
    talk = await varied(store)
    row, events, before = (
        await store.get(talk.id),
        await talk.events(),
        await all_that_can_be_read(talk),
    )

    assert await store.packer.pack_all()

    assert await talk.unpacked() == list(range(row.run.number, row.last_seq + 1))
    assert await talk.events() == events
    assert await all_that_can_be_read(talk) == before
    assert await store.get(talk.id) == row  # It counts as no activity, and fails no transition.
    assert not await store.packer.pack_all()
    assert [each and json.loads(each)["value"]["title"] for each in before["receipts"]] == [
        *("First", "Second", "Third", None)
    ]
    assert json.loads(events[before["state"] - 1].json)["snapshot"] == {"潮": "ñ" * 70_000}


@pytest.mark.parametrize("first_query", [0, 1, 2])
async def test_packing_between_a_readers_queries_hides_nothing(sqlite_store, first_query):
    store = sqlite_store
    talk, execute, queries = await varied(store), store._database.execute, 0
    events, last = await talk.events(), talk.row.last_seq
    found = await store.evidence.between(talk.id, 0, last)

    async def pack_a_page_and_execute(*arguments):
        nonlocal queries
        queries += 1
        if queries > first_query:
            async for unpacked in store.packer._find():
                await store.packer._pack_page(unpacked)
        return await execute(*arguments)

    reader = transcripts.Transcripts(SimpleNamespace(execute=pack_a_page_and_execute))
    if first_query == 0:
        assert await evidence.EvidenceStore(reader).between(talk.id, 0, last) == found
    else:
        read = []
        while page := await reader.page(talk.id, len(read), last):
            read += page
        assert read == events
    assert 1 not in await talk.unpacked()


@pytest.mark.parametrize(("runs", "tokens"), [(60, 40), (2, 4000)])
async def test_a_token_takes_at_most_25_bytes(store, runs, tokens):
    """This is the growth of the tables that hold events, with their indexes and their slack."""
    database, talk, words = store._database, await Streaming.begin(store), prose()

    async def size():
        if not database.is_postgresql:
            query = """SELECT sum(pgsize) AS bytes FROM dbstat JOIN sqlite_schema USING (name)
                WHERE tbl_name IN ('events', 'packs')"""
        else:
            await database.execute(sa.text("VACUUM FULL events"))  # Later runs reuse that space.
            query = (
                "SELECT pg_total_relation_size('events') + pg_total_relation_size('packs') AS bytes"
            )
        return (await database.execute(sa.text(query)))[0]["bytes"]

    await talk.run()  # A table's first row brings pages that do not recur.
    await store.packer.pack_all()
    empty = await size()
    for _ in range(runs):
        await talk.run(*message(islice(words, tokens)))
    assert await size() - empty > 150 * runs * tokens

    await store.packer.pack_all()

    assert await size() - empty <= 25 * runs * tokens


async def test_the_sqlite_file_itself_shrinks(sqlite_store, tmp_path):
    def size():
        return sum(file.stat().st_size for file in tmp_path.glob("db*") if "shm" not in file.name)

    talk = await Streaming.begin(sqlite_store)
    await sqlite_store.packer.shrink_file()
    empty = size()
    await talk.run(*message(islice(prose(), 8000)))

    await sqlite_store.packer.pack_all()
    await sqlite_store.packer.shrink_file()

    assert size() - empty <= 25 * 8000


async def test_shrinking_does_not_wait_for_a_backup(sqlite_store, tmp_path):
    database = sqlite_store._database
    await (await Streaming.begin(sqlite_store)).run(*message("x" * 200))
    await database.execute(sa.text("PRAGMA busy_timeout = 600000"))
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM events")
        await sqlite_store.packer.pack_all()

        await asyncio.wait_for(sqlite_store.packer.shrink_file(), 60)

        assert (tmp_path / "db-wal").stat().st_size > 0  # The backup did hold it.
    assert await database.execute(sa.text("PRAGMA busy_timeout")) == [{"timeout": 600000}]


async def test_the_quota_is_credited_once_when_replicas_race(store, database_url):
    talk, alone = await Streaming.begin(store), await Streaming.begin(store, user_id="bob")
    words = list(islice(prose(), 1500))
    await alone.run(*message(words))
    await store.packer.pack_all()
    await talk.run(*message(words))
    events = await talk.events()

    async with Store.open(database_url) as other:
        (unpacked,) = [each async for each in other.packer._find()]
        rows = [Row(each.seq, len(each.json), each.json) for each in events[:1000]]
        await asyncio.gather(store.packer.pack_all(), other.packer.pack_all())
        await store.packer.pack_all()
        assert await other.packer._pack_page(unpacked) is None
        with pytest.raises(packing.Overtaken):
            await other._database.transact(packing._replace, talk.id, rows, packing._pack(rows))

    assert await talk.events() == events
    alice, bob = (row["bytes"] for row in await store._database.execute(tables.storage.select()))
    assert alice == bob < 16 * 1024 + 1024 + 25 * 1500
    for each in (talk, alone):
        await store.erase.conversation(each.id)
    assert (await used(store), await store._database.execute(packs.packs.select())) == (0, [])


@pytest.mark.parametrize(
    ("events", "least"),
    [
        ([result("0" * 600_000)] * 3, 1_800_000),
        (message("0" * 3000, id='"' * 128), 3000 * 300 / 16),
    ],
    ids=["zeros", "long ids"],
)
async def test_what_compresses_well_still_counts_as_what_a_reader_must_unpack(
    sqlite_store, events, least
):
    talk = await Streaming.begin(sqlite_store)
    empty = await used(sqlite_store)
    await talk.run(*events)

    await sqlite_store.packer.pack_all()

    stored = await sqlite_store._database.execute(packs.packs.select())
    assert sum(len(row["data"]) for row in stored) < 10_000
    assert await used(sqlite_store) - empty > least
    assert all(
        row["size"] <= packs.PACK_BYTES or row["first_seq"] == row["last_seq"] for row in stored
    )


async def test_rows_that_a_released_broker_never_counted_earn_no_room(sqlite_store):
    talk = await Streaming.begin(sqlite_store)
    await talk.run(*message(islice(prose(), 500)))
    await sqlite_store._database.execute(tables.conversations.update().values(stored=16 * 1024))

    await sqlite_store.packer.pack_all()

    assert await used(sqlite_store) == 16 * 1024


async def test_looking_for_work_costs_nothing_for_idle_conversations(sqlite_store):
    store = sqlite_store

    async def steps_to_look():
        steps = []

        async def count(connection, handler):
            driver = (await connection.get_raw_connection()).driver_connection
            await driver.set_progress_handler(handler, 1)

        await store._database.transact(count, lambda: steps.append(1))
        assert not await store.packer.pack_all()
        await store._database.transact(count, None)
        return len(steps)

    await (busy := await Streaming.begin(store)).start()
    await busy.add(*message("a")[:-1])
    await steps_to_look()
    few = await steps_to_look()
    await busy.add(*message("b" * 500))
    for _ in range(20):
        await (await Streaming.begin(store)).run()
    await store.packer.pack_all()

    assert await steps_to_look() <= few + 5


async def test_a_run_that_cannot_be_packed_is_kept_and_holds_up_no_other(sqlite_store, monkeypatch):
    talks = [await Streaming.begin(sqlite_store, id=str(number) * 36) for number in range(5)]
    await talks[0].run(text="poison")
    await talks[1].start()
    for talk in talks[2:]:
        await talk.run()
    to_lines = packs.to_lines
    monkeypatch.setattr(packs, "to_lines", lambda rows: to_lines(rows).replace(b"poison", b"?"))
    monkeypatch.setattr(packing, "CONVERSATIONS_AT_ONCE", 2)

    await sqlite_store.packer.pack_all()

    assert [await talk.unpacked() for talk in talks] == [[1, 2], [1], [], [], []]


@pytest.mark.parametrize("statement", ["SELECT 1", RELEASED_READ], ids=["listening", "reading"])
async def test_nothing_is_packed_while_a_released_broker_runs(
    postgresql_server, statement, monkeypatch
):
    async with Store.open(url := await postgresql_server.new_database()) as store:
        await (talk := await Streaming.begin(store)).run()
        released = await asyncpg.connect(url)
        await released.execute(statement)
        monkeypatch.setattr(released_brokers, "RECONNECT_SECONDS", 3600)
        assert not await store.packer.pack_all()

        await store._database.execute(
            sa.select(sa.func.pg_terminate_backend(released.get_server_pid(), 60_000))
        )
        assert not await store.packer.pack_all()  # It may be about to reconnect.
        monkeypatch.setattr(released_brokers, "RECONNECT_SECONDS", 0)
        assert await store.packer.pack_all()
        assert await talk.unpacked() == []


def test_a_pack_that_was_stored_can_still_be_read_and_a_damaged_one_is_an_error():
    stored = bytes.fromhex("78bb6e0f73df23359c0c9103ca3f0f184e25e5f900eb80152a")
    (only,) = packs.unpack(7, stored)
    start = '{"type":"TEXT_MESSAGE_CONTENT","messageId":"msg_1","delta":"'
    assert [(each.seq, each.json) for each in only.events()] == [
        (7, start + 'One"}'),
        (8, start + ' two"}'),
    ]
    for damaged in (stored[:-5], stored[:-1] + b"?"):
        with pytest.raises(zlib.error):
            packs.unpack(7, damaged)


@pytest.mark.parametrize("most_chars", [1, 300, 10**6])
@pytest.mark.parametrize(
    "case", sorted(ROOT.glob("tests/transcripts/*.json")), ids=lambda p: p.stem
)
def test_joined_events_fold_to_the_same_runs(case, most_chars):
    def outline(events):
        parts = [part for run in fold(events) for part in run.parts]
        return [{name: str(value) for name, value in vars(part).items()} for part in parts]

    events = json.loads(case.read_bytes())["events"]
    joiner, joined = Joiner(most_chars), []
    for seq, event in enumerate(events, start=1):
        groups = packs.group([Row(seq, 0, json.dumps(event, separators=(",", ":")))])
        joined += joiner.add(groups, is_last=seq == len(events))

    assert outline(json.loads(each.json) for each in joined) == outline(events)
