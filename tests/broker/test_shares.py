"""A user's sockets, frames and sandboxes stay within their share of a real broker."""

import asyncio
import contextlib
import json
from urllib.parse import urlsplit

import pytest
from pydantic import ValidationError

from mothership import api
from mothership.errors import describe
from mothership.store import Store
from tests.support.talking import raw_socket

pytestmark = pytest.mark.slow

HOLD_CONNECTIONS = """\
import socket, time
held = [socket.socket(socket.AF_UNIX) for _ in range(70)]
for each in held:
    each.connect("/run/gateway.sock")
open("held", "w").close()
time.sleep(100)"""


async def test_a_user_has_a_limit_of_sockets_that_spares_others(rig):
    broker = await rig.broker(sockets_per_user=3)
    async with broker.talk() as talk, contextlib.AsyncExitStack() as stack:
        await talk.command("true")

        async def open_one():
            tab = raw_socket(broker.url, talk.id, talk.client.token)
            return await stack.enter_async_context(tab)

        for _ in range(2):
            await (await open_one()).until("status")
        refused = await (await open_one()).closed()

        assert (refused.code, "may have 3 sockets" in refused.reason) == (1013, True)
        async with broker.talk() as other:
            assert await other.output("echo on") == "on\n"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"token": "x" * 70_000}, "64 KiB"), ({f"{n}": 0 for n in range(100)}, "`token` and `after`")],
    ids=["long", "many keys"],
)
async def test_a_large_first_frame_is_refused_unparsed(rig, fields, reason):
    async with raw_socket((await rig.broker()).url, "any") as tab:
        await tab.send(type="auth", **fields)
        closed = await tab.closed()
    assert (closed.code, reason in closed.reason) == (4401, True)


async def test_a_frame_of_too_many_values_is_refused_and_a_detailed_outline_is_not(rig):
    broker = await rig.broker()
    async with broker.talk() as talk, raw_socket(broker.url, talk.id, talk.client.token) as tab:
        await tab.send(type="message", id="lists", text="!true", state=[[]] * 200_000)
        refusal = (await tab.until("error"))[-1]
        outline = [[-80.12345, 7.12345]] * 45_000

        assert (refusal["id"], "250,000 JSON values" in refusal["message"]) == ("lists", True)
        assert (await talk.ask("!true", state={"area": outline})).outcome == "success"


def test_a_great_many_faults_are_counted_and_not_listed():
    frame = json.dumps({"type": "close"} | {f"{n}": 0 for n in range(50_000)})
    with pytest.raises(ValidationError) as invalid:
        api.CLIENT_FRAME.validate_json(frame)
    assert describe(invalid.value) == "50,000 fields are wrong or unknown"


async def test_both_ports_cap_heads_and_json(rig):
    broker = await rig.broker(gateway_on_loopback=True)
    async with broker.talk() as talk, broker.http(talk.client.token) as http:
        gateway = await rig.as_sandbox(broker, talk)
        schema = {"tools": [{"name": "a", "input_schema": {"a": [[[]]] * 100_000}}]}

        for client in (http, gateway):
            assert (await client.get("/healthz", headers={"a": "x" * 70_000})).status_code == 431
        keys = await http.post("/v1/conversations", json={f"{n}": 0 for n in range(5000)})
        lists = await gateway.post("/model/v1/messages", json=schema)

    assert (keys.status_code, "100 values" in keys.json()["detail"]) == (413, True)
    assert (lists.status_code, lists.json()["error"]["type"]) == (413, "request_too_large")


async def test_one_sandboxs_idle_connections_do_not_cut_off_another(rig):
    broker = await rig.broker()
    async with broker.talk() as greedy, broker.talk() as other:
        await greedy.client.write_file(greedy.id, "hold.py", HOLD_CONNECTIONS.encode())
        await greedy.output("setsid python hold.py >&- 2>&- & until [ -e held ]; do sleep .1; done")

        assert (await other.request("GET", "/upstreams/directory/whoami"))[0] == 200
        with pytest.raises(AssertionError, match=r"Disconnected|Reset|BrokenPipe"):
            await greedy.request("GET", "/upstreams/directory/whoami")


async def test_a_sandbox_that_sends_and_hangs_up_gets_few_look_ups(rig, monkeypatch):
    broker = await rig.broker(gateway_on_loopback=True, requests_per_second=1)
    looked_up = []

    async def by_sandbox(store, name):
        looked_up.append(name)

    monkeypatch.setattr(Store, "by_sandbox", by_sandbox)
    for _ in range(50):
        _, writer = await asyncio.open_connection("127.0.0.1", urlsplit(broker.gateway_url).port)
        writer.write(b"GET /upstreams/a HTTP/1.1\r\nx-api-key: sbx-00.a\r\n\r\n")
        await asyncio.sleep(0.005)
        writer.close()
        await writer.wait_closed()
    assert 0 < len(looked_up) < 10


async def test_requests_for_readiness_share_one_look_at_the_database(rig, monkeypatch):
    at_once = []

    async def ping(store):
        at_once.append(None)
        assert len(at_once) == 1
        await asyncio.sleep(0.2)
        at_once.clear()

    monkeypatch.setattr(Store, "ping", ping)
    async with (await rig.broker()).http() as http:
        answers = await asyncio.gather(*(http.get("/readyz") for _ in range(20)))
    assert {answer.status_code for answer in answers} == {200}
