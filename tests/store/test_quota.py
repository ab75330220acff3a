"""What a user can make the database keep is counted, and stops at their quota."""

import asyncio
import json
from datetime import date
from functools import partial

import pytest
import sqlalchemy as sa

from agent_runtime import protocol
from mothership import api
from mothership.broker import transitions
from mothership.broker.events import with_short_numbers
from mothership.errors import TooManyRequests
from mothership.store import Store, tables
from mothership.store.allowances import Reservation
from mothership.store.records import ModelCall, new_id
from tests.support.records import ROOMY, change_and_settle, new_conversation, pages
from tests.support.talking import eventually, raw_socket

MIB = 1 << 20
ORIGIN = api.Origin(
    image=None, image_id=None, harness="h" * 5000, model="m", small_model=None, soul=None, skills=[]
)


@pytest.fixture
async def store(database_url):
    async with Store.open(database_url, mebibytes_per_user=1) as store:
        yield store


async def used(store, user="alice"):
    rows = await store._database.execute(tables.storage.select())
    return {row["user_id"]: row["bytes"] for row in rows}.get(user)


async def start(store, conversation, state=None):
    message = api.Message(type="message", id=new_id(), text="hi", state=state)
    decide = partial(transitions.start_run, message=message, fresh="x")
    return await store.change(conversation.id, decide)


async def append(store, running, *events, ending=None):
    batch = protocol.Batch(events=list(events), ending=ending)
    return await change_and_settle(store, running.id, transitions.append, running.run, batch, ROOMY)


async def transcript(store, conversation):
    return [json.loads(each.json) for page in await pages(store, conversation) for each in page]


async def test_racing_replicas_never_take_a_user_past_the_quota(store, database_url):
    conversations = [new_conversation() for _ in range(12)]
    for conversation in conversations:
        await store.add(conversation)
    async with Store.open(database_url, mebibytes_per_user=1) as other:
        pairs = zip([store, other] * 6, conversations, strict=True)
        results = await asyncio.gather(
            *(start(*pair, state="x" * 200_000) for pair in pairs), return_exceptions=True
        )

    refused = [each for each in results if isinstance(each, TooManyRequests)]
    assert (len(refused), {each.code for each in refused}) == (8, {"storage_full"})
    assert (
        sorted([(await store.get(each.id)).last_seq for each in conversations]) == [0] * 8 + [1] * 4
    )
    assert 800_000 < await used(store) <= MIB


async def test_empty_conversations_count_and_deleting_one_makes_room(store):
    for _ in range(64):
        await store.add(last := new_conversation())
    with pytest.raises(TooManyRequests, match=r"1 MiB.*Delete some"):
        await store.add(new_conversation())
    await store.add(new_conversation(user_id="bob"))

    await store.erase.conversation(last.id)
    await store.add(new_conversation())


async def test_the_batch_that_reaches_the_quota_is_kept_and_ends_the_run(store):
    await store.add(conversation := new_conversation())
    await store.add(other := new_conversation())
    running, also_running = await start(store, conversation), await start(store, other)
    running = await append(store, running, protocol.TextMessageStart(message_id="a"))

    ended = await append(store, running, protocol.Attachment(name="big", content=b"x" * MIB))

    assert ended.run is None
    *_, attached, closed, _check, last = await transcript(store, conversation)
    assert (attached["name"], closed["type"]) == ("attachment", "TEXT_MESSAGE_END")
    assert (last["code"], "Delete some" in last["message"]) == ("storage_full", True)
    assert len((await store.attachments(conversation.id))[0].content) == MIB
    # Over the quota, a run can still end in its own way, and a conversation can be changed.
    assert (await append(store, also_running, ending=protocol.Ending())).run is None
    assert (await transcript(store, other))[-1]["type"] == "RUN_FINISHED"
    assert await store.change(other.id, partial(transitions.rename, title="Kept"))
    with pytest.raises(TooManyRequests):
        await start(store, other)


async def test_origins_and_model_calls_count_and_erasure_leaves_no_count(store):
    await store.add(conversation := new_conversation())
    running = await start(store, conversation)
    before = await used(store)
    for _ in range(2):
        await store.traces.set_origin(conversation.id, 1, running.sandbox, ORIGIN)
    assert await used(store) == before + len(ORIGIN.model_dump_json())

    await store.allowances.reserve(reserved := Reservation("alice", date(2027, 1, 1), 7), 7)
    for _ in range(3):
        await store.traces.add_call(running, ModelCall("m", "profile", {}, True, 0), reserved, 7)
    await store.erase.conversation(conversation.id)
    assert await used(store) == 3 * 512  # Their records outlive the conversation.

    await store.erase.user("alice")
    assert await used(store) is None


async def test_the_count_covers_what_many_small_events_really_take(database_url):
    async def size():
        query = (
            "SELECT pg_total_relation_size('events') AS bytes"
            if store._database.is_postgresql
            else "SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size"
        )
        return (await store._database.execute(sa.text(query)))[0]["bytes"]

    async with Store.open(database_url) as store:
        await store.add(conversation := new_conversation())
        running, before = await start(store, conversation), await size()
        words = [protocol.TextMessageContent(message_id="a", delta="x")] * 5000
        await append(store, running, protocol.TextMessageStart(message_id="a"), *words)
        assert await used(store) / 2 < await size() - before < await used(store)


async def test_the_quota_adds_no_statement_to_a_message(postgresql_server):
    async with Store.open(await postgresql_server.new_database(), 1) as store:
        statements = []
        engine = store._database._engine.sync_engine
        sa.event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
        await store.add(conversation := new_conversation())
        running = await start(store, conversation)
        await store.traces.set_origin(conversation.id, 1, running.sandbox, ORIGIN)
        await append(store, running, protocol.TextMessageStart(message_id="a"))
    assert len(statements) == 4


async def test_a_state_is_stored_once_and_read_back_whole(database_url):
    state = {"ñ": "潮" * 1000, "numbers": [1e15] * 50_000, "text": "1000.0 " * 100_000}
    sent = len(json.dumps(state, separators=",:", ensure_ascii=False).encode())
    sent -= 50_000 * (len("1000000000000000.0") - len("1e15"))
    another = state | {"ñ": "another"}
    async with Store.open(database_url) as store:
        await store.add(conversation := new_conversation())
        running = await start(store, conversation, state)
        running = await append(store, running, protocol.StateSnapshot(snapshot=state))

        rows = await store._database.execute(tables.events.select())
        assert sum(len(row["json"].encode()) for row in rows) < sent + 1000
        assert await used(store) < sent + 20_000
        await append(store, running, protocol.StateSnapshot(snapshot=another))
        started, same, different = await transcript(store, conversation)
        assert len(await store.events(conversation.id, 1, 3)) == 1  # It fills a page all the same.

    assert started["input"]["state"] == state
    assert same == {"type": "STATE_SNAPSHOT", "snapshot": state}
    assert different["snapshot"] == another


def test_shortening_changes_no_value_and_no_type():
    values = [
        sign * digits * 10.0**power
        for sign in (1, -1)
        for digits in (0, 1, 12, 105, 1.5, 1.00001, 100.001, 1 / 3)
        for power in range(-20, 25)
    ]
    values += [0, 1000, 10**30, "1000.0", '"100.0\\', "\\", 100.0, {"0.001": 0.001}]
    text = protocol.StateSnapshot(snapshot=values * 20).model_dump_json()
    assert len(short := with_short_numbers(text)) < len(text)
    assert repr(json.loads(short)) == repr(json.loads(text))


async def test_a_user_at_the_quota_is_told_what_to_do_and_can_go_on_afterwards(rig):
    broker = await rig.broker(stored_mebibytes_per_user=1)
    async with broker.talk("ana") as spare, broker.talk("ana") as talk, broker.talk() as other:
        await spare.ask("!true", state={"padding": "x" * 900_000})
        fill = "head -c 200000 /dev/zero >f; agent attach f; sleep 100"
        filling = await talk.chat.send(f"!{fill}")
        assert (await talk.finish()).outcome == "storage_full"

        async with raw_socket(broker.url, talk.id, talk.client.token) as tab:
            for id, code in [("next", "storage_full"), (filling, "duplicate")]:
                await tab.send(type="message", id=id, text="!true")
                assert (await tab.until("error"))[-1]["code"] == code
        assert await other.output("echo on") == "on\n"

        await spare.client.delete(spare.id)
        assert await talk.output("wc -c <f") == "200000\n"


@pytest.mark.parametrize("profile", [{"warmPool": {"size": 1}}])
async def test_refused_requests_do_not_keep_warm_sandboxes_from_others(rig):
    async def warm():
        return rig.warm()

    broker = await rig.broker(stored_mebibytes_per_user=1)
    for _ in range(64):
        await rig.store.add(new_conversation(user_id="ana", sandbox=None, sandbox_state="closed"))
    (name,) = await eventually(warm)
    async with broker.http(broker.token("ana")) as http:
        refused = await http.post("/v1/conversations", json={"agent": "shippy"})
    assert (refused.status_code, refused.json()["code"]) == (429, "storage_full")

    async with broker.talk("bo") as talk:
        assert await rig.sandbox_of(talk) == name


def test_shortening_looks_no_further_into_an_integer_than_a_float_is_long():
    text = f"[{','.join(['1' + '0' * 4000 + '.0'] * 20)}]"
    assert with_short_numbers(text) == text
