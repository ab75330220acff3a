"""The `transcript` route gives whole runs, from which a client can go on with its socket."""

from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI

from mothership.broker import dependencies, transcript_routes
from mothership.errors import NotFound
from mothership.limits import Pace
from mothership.shares import Shares
from mothership.store import Store
from mothership.transcript_api import TranscriptPage
from tests.support.streaming import Streaming, message, result
from tests.support.talking import eventually, raw_socket


@pytest.fixture
async def store(tmp_path):
    async with Store.open(f"sqlite:///{tmp_path}/db") as store:
        yield store


@pytest.fixture
async def http(store):
    """Calls the routes as the owner of any conversation, with no server and no sandbox."""
    app = FastAPI()
    app.include_router(transcript_routes.router)
    app.state.parts = SimpleNamespace(store=store, shares=Shares(10**6))

    async def any_conversation(conversation_id: str):
        return await store.get(conversation_id)

    app.dependency_overrides[dependencies._owned] = any_conversation
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://x") as http:
        yield http


async def get(http, talk, **query):
    response = await http.get(f"/{talk.id}/transcript", params=query)
    TranscriptPage.model_validate_json(response.raise_for_status().content)
    return response.json()


def texts(run):
    return [each["event"]["delta"] for each in run["events"] if "delta" in each["event"]]


@pytest.mark.parametrize("packed", [False, True])
async def test_pages_go_back_through_whole_runs_with_their_text_joined(store, http, packed):
    talk = await Streaming.begin(store)
    nothing = {"items": [], "next": None, "last_seq": 0, "state_seq": None}
    assert await get(http, talk) == nothing
    await talk.run(*message(["A", '"\\', "😀"]), state={"zoom": 3})
    pairs = zip(message("abc", id="one"), message("xyz", id="two"), strict=True)
    await talk.start()
    await talk.add(*(event for pair in pairs for event in pair))
    await talk.end(*message("again", id="one"))
    await talk.run(*message("z" * 2500), text='A text is no ,"state":{')
    await talk.start()
    await talk.add(*message("so far")[:-1])
    if packed:
        await store.packer.pack_all()

    first = await get(http, talk, limit=2)
    second = await get(http, talk, limit=2, before=first["next"])

    runs = first["items"] + second["items"]
    assert [texts(run) for run in runs] == [
        *(["so far"], ["z" * 2500], ["abc", "xyz", "again"], ['A"\\😀'])
    ]
    assert [run["ended"] for run in runs] == [False, True, True, True]
    assert [run["last_seq"] for run in runs] == [talk.row.last_seq] + [
        r["seq"] - 1 for r in runs[:-1]
    ]
    assert (first["last_seq"], first["state_seq"]) == (talk.row.last_seq, 1)
    assert (second["next"], second["state_seq"]) == (None, None)
    assert (await get(http, talk, before=runs[1]["seq"] + 5, limit=1))["items"] == [runs[1]]
    assert await get(http, talk, before=1) == await get(http, talk, before=0) == nothing


async def test_a_page_of_large_runs_has_fewer_and_a_huge_run_comes_whole(store, http, monkeypatch):
    talk = await Streaming.begin(store)
    await talk.run(*message("x" * 60))
    await talk.run(*message(["0123456789" * 50_000] * 8))
    for _ in range(3):
        await talk.run(result("x" * 400_000))
    for _ in range(2):
        await talk.run(*message("y" * 60))
    await store.packer.pack_all()

    pages = [await get(http, talk)]
    while pages[-1]["next"]:
        pages.append(await get(http, talk, before=pages[-1]["next"]))

    assert [len(page["items"]) for page in pages] == [4, 1, 1, 1]
    pieces = texts(pages[2]["items"][0])
    assert "".join(pieces) == "0123456789" * 400_000
    assert max(map(len, pieces)) < 2_600_000  # It was never in memory at once.
    monkeypatch.setattr(transcript_routes, "MAX_EVENTS_JOINED", 100)
    assert len((await get(http, talk))["items"]) == 1


async def test_a_run_that_is_deleted_while_it_is_read_is_not_given_in_part(
    store, http, monkeypatch
):
    talk = await Streaming.begin(store)
    await talk.run(*message("x" * 1500))

    async def delete(*_):
        await store.erase.conversation(talk.id)

    monkeypatch.setattr(Pace, "spend", delete)
    with pytest.raises(NotFound):
        await get(http, talk)


async def test_a_broker_packs_by_itself_and_a_client_resumes_without_gap_or_repeat(rig):
    left = await Streaming.begin(rig.store, user_id="ana")  # As by a broker that was killed.
    await left.start()
    await left.add_receipt("Orders")
    await left.end(*message("Left behind."))
    broker = await rig.broker()
    token = broker.token("ana")
    async with broker.talk("ana") as talk, broker.http(token) as http:
        path = f"/v1/conversations/{talk.id}"
        live = (await talk.ask("!echo one")).events
        await talk.begin("until [ -e go ]; do sleep 0.05; done")

        async def only_the_open_run_is_left():
            rows = await Streaming(rig.store, await rig.store.get(talk.id)).unpacked()
            return rows[0] == len(live) + 1 and not await left.unpacked()

        await eventually(only_the_open_run_is_left)
        page = (await http.get(f"{path}/transcript")).json()
        await talk.client.write_file(talk.id, "go", b"")
        async with raw_socket(broker.url, talk.id, token, after=page["last_seq"]) as resumed:
            rest = [frame for frame in await resumed.until("RUN_FINISHED") if "event" in frame]
        async with raw_socket(broker.url, talk.id, token, after=2) as replaying:
            replayed = [frame for frame in await replaying.until("status") if "event" in frame]

        entries = [each for run in page["items"][::-1] for each in run["events"]]
        entries += [{"seq": frame["seq"], "event": frame["event"]} for frame in rest]
        assert entries == (await http.get(f"{path}/events")).json()["items"]
        assert [{"type": "event", **each} for each in entries[2:]] == replayed

        receipts = f"/v1/conversations/{left.id}/receipts"
        assert (await http.get(f"{receipts}/r1")).json()["title"] == "Orders"
        for missing in ("r2", "r0", "r01", "1", "r" + "9" * 30):
            assert (await http.get(f"{receipts}/{missing}")).status_code == 404
        for query in ("before=-1", "before=x", f"before={2**70}", "limit=0", "limit=101"):
            assert (await http.get(f"{path}/transcript?{query}")).status_code == 422
    async with broker.http(broker.token("bo")) as other:
        for theirs in (f"{receipts}/r1", f"/v1/conversations/{left.id}/transcript"):
            assert (await other.get(theirs)).status_code == 404
