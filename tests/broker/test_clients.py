"""Clients that are slow, silent or cut off, and the pages that they read."""

import asyncio
import gc
import re
import socket
import weakref
from urllib.parse import urlsplit

from mothership import api
from mothership.broker import sockets
from mothership.serving import listen
from mothership.store import Watch
from mothership.store.records import Change
from tests.support.processes import ROOT
from tests.support.rig import QUICK_SWEEP
from tests.support.talking import raw_socket


async def test_a_slow_reader_is_dropped_alone_and_can_resume(rig, monkeypatch):
    monkeypatch.setattr(sockets, "SEND_SECONDS", 1)
    dropped = asyncio.Event()
    hang_up = sockets._hang_up

    async def noting(*arguments):
        monkeypatch.setattr(sockets, "SEND_SECONDS", 60)
        dropped.set()
        await hang_up(*arguments)

    monkeypatch.setattr(sockets, "_hang_up", noting)
    broker = await rig.broker()
    async with broker.talk() as talk:
        await talk.chat.aclose()
        event = f'{{"type":"CUSTOM","name":"filler","value":"{"x" * 300_000}"}}'
        await rig.store.change(talk.id, lambda c, _: Change(c, [event] * 100))
        narrow = socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        narrow.connect(("127.0.0.1", urlsplit(broker.url).port))
        token = talk.client.token
        async with raw_socket(broker.url, talk.id, token, sock=narrow, max_queue=1) as slow:
            async with raw_socket(broker.url, talk.id, token, after=100) as other:
                await other.send(type="message", id="m", text="!true")
                await other.until("RUN_FINISHED")
            await dropped.wait()
            assert (await slow.closed()).code == 4408
        async with raw_socket(broker.url, talk.id, token, after=3) as resumed:
            frames = await resumed.until("status")
    assert [frame["seq"] for frame in frames[1:-1]] == list(range(4, 107))


async def test_a_socket_that_waits_for_events_holds_no_page_that_it_has_sent(rig, monkeypatch):
    read, page = [], Watch.page

    async def noting(*arguments):
        events = await page(*arguments)
        read.extend(map(weakref.ref, events))
        return events

    monkeypatch.setattr(Watch, "page", noting)
    broker = await rig.broker()
    async with broker.talk() as talk:
        await talk.chat.aclose()
        event = f'{{"type":"CUSTOM","name":"filler","value":"{"x" * 600_000}"}}'
        await rig.store.change(talk.id, lambda c, _: Change(c, [event] * 2))
        async with raw_socket(broker.url, talk.id, talk.client.token) as tab:
            await tab.until("status")
            gc.collect()
            assert [each() for each in read] == [None, None]


async def test_a_socket_that_never_authenticates_is_closed(rig, monkeypatch):
    monkeypatch.setattr(api, "AUTH_SECONDS", 0.1)
    async with raw_socket((await rig.broker()).url, "any") as silent:
        assert (await silent.closed()).code == 4401


async def test_a_restart_says_so_and_the_client_resumes_with_nothing_lost(rig, monkeypatch):
    first = await rig.broker()
    async with first.talk() as talk:
        await talk.begin("until [ -e go ]; do sleep 0.05; done; echo once")
        async with raw_socket(first.url, talk.id, talk.client.token) as tab:
            await tab.until("status")
            await first.stop()
            assert (await tab.closed()).code == 1012
        port = urlsplit(first.url).port
        monkeypatch.setattr("tests.support.rig.listen", lambda _, host: listen(port, host))
        await rig.broker(**QUICK_SWEEP)  # It is the sweep that takes over the run.
        await talk.client.write_file(talk.id, "go", b"")

        rest = await talk.finish()

        assert rest.types == ["TOOL_CALL_RESULT", "RUN_FINISHED"]
        assert rest.results == [{"exit_code": 0, "output": "once\n"}]


async def test_lists_come_in_pages_that_miss_and_repeat_nothing(rig):
    broker = await rig.broker()
    async with broker.talk() as talk, broker.http(talk.client.token) as http:
        await talk.command("true")
        ids = [talk.id] + [(await talk.client.create("shippy")).id for _ in range(2)]

        async def pages(path, key, after=None):
            page = (
                await http.get(path, params={"limit": 2} | ({"after": after} if after else {}))
            ).json()
            rest = await pages(path, key, page["next"]) if page["next"] else []
            return [[item[key] for item in page["items"]], *rest]

        assert await pages("/v1/conversations", "id") == [[ids[2], ids[1]], [ids[0]]]
        assert await pages(f"/v1/conversations/{talk.id}/events", "seq") == [[1, 2], [3, 4], [5, 6]]


async def test_a_bad_request_is_a_problem_that_names_the_cause(rig):
    broker = await rig.broker()
    async with broker.http(broker.token()) as http:
        path = "/v1/conversations"
        responses = {
            (422, "agent: Field required"): await http.post(path, json={}),
            (422, "title"): await http.post(path, json={"agent": "shippy", "title": "a\0"}),
            (422, "Content-Type"): await http.post(path, content=b'{"agent": "shippy"}'),
            (422, "not valid JSON"): await http.post(
                path, content=b"{", headers={"content-type": "application/json"}
            ),
            (413, "64 KiB"): await http.post(path, json={"agent": "x" * 70_000}),
            (404, "no agent"): await http.post(
                path, content=rb'{"agent": "\ud800"}', headers={"content-type": "application/json"}
            ),
            (400, "`next`"): await http.get(path, params={"after": "yesterday"}),
            (405, "Not Allowed"): await http.delete(path),
            (404, "Not Found"): await http.get("/v2"),
        }
        assert "/v1/conversations" in (await http.get("/openapi.json")).json()["paths"]
    for (status, cause), response in responses.items():
        assert response.headers["content-type"] == "application/problem+json"
        assert response.status_code == response.json()["status"] == status
        assert cause in response.json()["detail"]


async def test_the_example_in_the_docs_runs(rig, capsys):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/frontends/protocol.md").read_text(), re.S
    )
    exec(example, defined := {})
    broker = await rig.broker()
    await defined["count_lines"](broker.url, broker.token())
    assert "6 RUN_FINISHED" in capsys.readouterr().out.splitlines()
