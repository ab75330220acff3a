"""The broker keeps the pictures of cited receipts, and reports show them."""

import asyncio
import base64
import io
import json
import re
import shlex
from dataclasses import replace

import httpx
import pytest
from fastapi import FastAPI, Request, Response

from mothership.broker import pictures
from mothership.broker.pictures import Pictures, Reader
from mothership.broker.report.words import WORDS
from mothership.jobs import sqlite
from mothership.limits import Pace
from mothership.receipts import MAX_PICTURE_BYTES, RESPONSE_HEADER, StoredReceipt
from mothership.resources import AgentProfileSpec
from mothership.store import Store, tables
from tests.support.model import call, say
from tests.support.records import new_conversation
from tests.support.rig import open_rig
from tests.support.serving import serving
from tests.support.talking import REQUEST, eventually

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
PNG = pictures.SIGNATURES["image/png"]
TOKEN = "the-users-token"


def receipt(name):
    return {
        "title": "Orders",
        "figures": {"count": {"label": "Orders shipped", "value": 84}},
        "picture": {"path": f"/orders/pictures/{name}?a=b%20c", "description": "A map"},
        "translations": {"es": {"A map": "Un mapa"}},
    }


class Shop:
    """An upstream that draws only the pictures in `available`, and only once `ready` is set."""

    def __init__(self):
        self.app, self.ready = FastAPI(), asyncio.Event()
        self.available, self.asked = {"cited", "uncited", "command"}, []
        self.app.get("/orders/{name}")(self.search)
        self.app.get("/orders/pictures/{name}")(self.draw)

    async def search(self, name: str):
        return Response(headers={RESPONSE_HEADER: json.dumps(receipt(name))})

    async def draw(self, name: str, request: Request):
        self.asked.append((name, request.headers["authorization"], request.url.query))
        await self.ready.wait()
        status = 200 if name in self.available else 404
        drawn = f"{name} {request.headers['accept-language']}"
        return Response(SVG + drawn.encode(), status, media_type="image/svg+xml")


def search(name):
    return shlex.join(
        ["python", "-c", REQUEST, json.dumps(["GET", f"/upstreams/shop/orders/{name}", {}, None])]
    )


def shown(report):
    found = re.findall(rb'data:image/svg\+xml;base64,(.*?)"', report)
    return {base64.b64decode(each).removeprefix(SVG).decode() for each in found}


async def test_a_report_has_the_picture_of_each_cited_receipt_or_says_it_is_missing(tmp_path):
    shop = Shop()
    async with serving(shop.app) as url:
        upstreams = [{"name": "shop", "url": url, "paths": ["/orders"]}]
        async with open_rig(tmp_path, f"sqlite:///{tmp_path}/rig.db", upstreams=upstreams) as rig:
            broker = await rig.broker()
            searches = call("shell", command=";".join(map(search, ("late", "cited", "uncited"))))
            answer = say("[84](receipt:r1#count), and [84](receipt:r2#count) again.")
            async with broker.talk() as talk:
                run = await talk.ask(await broker.model.script(searches, answer))
                assert run.outcome == "success"  # It did not wait for the pictures.
                await talk.command(search("command"))
                shop.ready.set()
                assert await eventually(lambda: rig.store.attachment_ids(talk.id)) == {
                    "picture-en-r2"
                }
                bearer = f"Bearer {talk.client.token}"
                assert shop.asked == [("late", bearer, "a=b%20c"), ("cited", bearer, "a=b%20c")]

                await talk.client.close(talk.id)
                shop.available.remove("cited")
                first = await talk.client.report(talk.id, "es")
                shop.available.add("late")
                second = await talk.client.report(talk.id)

                # Another user's first receipts have the same ids, and get none of these pictures.
                shop.available.clear()
                async with broker.talk() as other, broker.http(other.client.token) as http:
                    await other.command(";".join(map(search, ("late", "cited"))))
                    assert shown(await other.client.report(other.id)) == set()
                    assert shop.asked[-1][1] == f"Bearer {other.client.token}"
                    for path in ("report", "attachments/picture-en-r2"):
                        response = await http.get(f"/v1/conversations/{talk.id}/{path}")
                        assert response.status_code == 404
            assert await rig.store.attachment_ids(talk.id) == set()

    assert shown(first) == {"cited en", "command es"}  # Another language is better than none.
    assert first.count(WORDS["es"]["no_picture"].encode()) == 1
    assert b'<img alt="Un mapa" src="data:image/svg+xml;base64,' in first
    assert shown(second) == {"cited en", "command en", "late en"}
    assert WORDS["en"]["no_picture"].encode() not in second
    assert b"<script" not in second


@pytest.fixture
async def store(database_url):
    async with Store.open(database_url, mebibytes_per_user=1) as store:
        yield store


def image(content=PNG, media_type="image/png", status=200, **headers):
    stream = httpx.ByteStream(content)
    return httpx.Response(status, headers={"content-type": media_type, **headers}, stream=stream)


async def keep(store, row, respond, count=1, path="/orders/a"):
    """Have a replica keep that many pictures, and return the ids of all that are then kept."""
    upstream = {"name": "shop", "url": "http://shop.test", "paths": ["/orders"]}
    profile = AgentProfileSpec(image="a", model="m", upstreams=[upstream])
    picture = {"path": path, "description": "A map"}
    receipts = [
        StoredReceipt(id=f"r{n}", upstream="shop", title="A", picture=picture) for n in range(count)
    ]
    async with httpx.AsyncClient(transport=httpx.MockTransport(respond)) as http:
        replica = Pictures(store, None, http, Pace(10**6), None)
        await replica.keep(row, receipts, Reader(profile, TOKEN, "en"))
    return await store.attachment_ids(row.id)


async def test_only_a_small_picture_from_an_allowed_path_is_kept(store, monkeypatch):
    async def never(request):
        await asyncio.Event().wait()

    row = await store.add(new_conversation())
    for response in (
        image(status=302, location="/orders/b"),
        image(SVG, "text/html"),
        image(SVG, "image/png"),
        image(PNG + bytes(MAX_PICTURE_BYTES)),
        image(PNG + TOKEN.encode()),
    ):
        assert not await keep(store, row, lambda _, response=response: response)
    for path in ("/admin", "/orders/../admin", "/orders/%2e%2e/admin", "//orders/a"):
        assert not await keep(store, row, lambda _: image(), path=path)
    with monkeypatch.context() as patch:
        patch.setattr(pictures, "FETCH_SECONDS", 0.01)
        assert not await keep(store, row, never)

    assert await keep(store, row, lambda _: image()) == {"picture-en-r0"}
    after = await store.get(row.id)
    assert after == replace(row, version=after.version)


async def test_pictures_stop_at_their_number_and_at_the_users_quota(store):
    many, large = [await store.add(new_conversation(sandbox=None)) for _ in range(2)]

    assert len(await keep(store, many, lambda _: image(), 51)) == pictures.MAX_PER_CONVERSATION
    assert len(await keep(store, large, lambda _: image(PNG + bytes(400_000)), 3)) == 2


async def test_two_replicas_may_fetch_one_picture_at_once(store):
    row, both_asked = await store.add(new_conversation()), asyncio.Barrier(2)

    async def respond(request):
        await both_asked.wait()
        return image()

    kept = await asyncio.gather(keep(store, row, respond), keep(store, row, respond))
    assert kept == [{"picture-en-r0"}] * 2


async def test_erasing_a_user_takes_their_pictures_and_one_that_is_on_its_way(store):
    row = await store.add(new_conversation())
    assert await keep(store, row, lambda _: image()) == {"picture-en-r0"}

    async def respond(request):
        await store.erase.user(row.user_id)
        return image()

    await keep(store, row, respond, count=2)
    for table in (tables.attachments, tables.storage):
        assert not await store.saves.database.execute(table.select())


async def test_a_backup_has_the_pictures(tmp_path):
    old, new = tmp_path / "old.db", tmp_path / "new.db"
    async with Store.open(f"sqlite:///{old}") as store:
        row = await store.add(new_conversation())
        await keep(store, row, lambda _: image())
        sqlite.save(old, backup := io.BytesIO())
    async with Store.open(f"sqlite:///{new}") as store:
        sqlite.restore(new, io.BytesIO(backup.getvalue()))
        assert [each.content for each in await store.attachments(row.id)] == [PNG]
