"""A broker whose picture of the cluster, or of its user, is behind."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from unittest.mock import AsyncMock

import pytest
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from kubernetes.aio.client import ApiClient, Configuration

from mothership.sandboxes import kube_api, watching
from mothership.sandboxes.objects import SANDBOX
from tests.support.guarantees import Witness
from tests.support.rig import QUICK_SWEEP
from tests.support.serving import serving
from tests.support.talking import eventually, raw_socket


def named(name):
    return {"metadata": {"name": name, "resourceVersion": "1"}, "futureField": {"a": [1]}}


class ApiServer:
    """Each watch tells of one object, and then stays open without a word."""

    def __init__(self):
        self.names = ["listed"]
        self.app = FastAPI()
        self.app.get(SANDBOX.path("sandboxes"))(self.answer)

    async def answer(self, watch: bool = False):
        if watch:
            return StreamingResponse(self.events())
        return {"items": list(map(named, self.names)), "metadata": {"resourceVersion": "1"}}

    async def events(self):
        yield json.dumps({"type": "ADDED", "object": named("watched")}) + "\n"
        await asyncio.Future()


@pytest.fixture
def api_server():
    return ApiServer()


@pytest.fixture
async def copy(api_server, monkeypatch):
    """A watch cache of that server, through the real client."""
    monkeypatch.setattr(kube_api, "WATCH_SECONDS", 0)
    monkeypatch.setattr(kube_api, "TIMEOUT_SECONDS", 1)
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0)
    async with serving(api_server.app) as url:
        direct = Configuration(url, client_session_kwargs={"trust_env": False})
        async with ApiClient(direct) as client:
            copy = watching.WatchCache(kube_api.KubeApi(client, "sandboxes"), SANDBOX, "", dict)
            following = asyncio.create_task(copy.follow())
            yield copy
            following.cancel()
            await asyncio.wait([following])


async def shows(copy, *names):
    async def has_them():
        return set(copy.objects) == set(names)

    await eventually(has_them)


async def test_a_black_holed_watch_is_given_up_and_what_it_missed_is_listed(api_server, copy):
    await shows(copy, "listed", "watched")
    api_server.names = ["missed"]
    await shows(copy, "missed", "watched")


async def test_lists_and_watches_stay_raw_json_and_never_meet_the_clients_models(copy, monkeypatch):
    for costly in ("deserialize", "response_deserialize"):
        monkeypatch.delattr(ApiClient, costly)
    copy.objects.clear()
    await shows(copy, "listed", "watched")
    assert copy.objects == {name: named(name) for name in ("listed", "watched")}


async def test_a_replica_whose_watch_never_showed_a_live_sandbox_still_serves_it(rig, monkeypatch):
    # Sweeps must fall into the test, since they are what could give the sandbox up.
    async with (await rig.broker(**QUICK_SWEEP)).talk("ana") as talk:
        user = Witness(talk)
        await user.output("echo kept >file")
        monkeypatch.setattr(rig.sandboxes, "get", AsyncMock(side_effect=rig.sandboxes.seen))
        monkeypatch.setattr(rig.sandboxes, "seen", lambda _: None)
        monkeypatch.setattr(rig.sandboxes, "seen_profile", lambda _: None)
        monkeypatch.setattr(rig.sandboxes, "all_seen", list)

        assert await user.output("cat file") == "kept\n"
        assert await talk.client.read_file(talk.id, "file") == b"kept\n"
        await user.verify()
        assert (await talk.request("GET", "/upstreams/directory/whoami"))[0] == 200


async def test_reconnecting_shortens_neither_a_sandboxs_life_nor_its_token(rig):
    broker = await rig.broker()
    async with broker.talk("ana") as talk:
        name, later = await rig.sandbox_of(talk), datetime.now(UTC) + timedelta(hours=2)
        rig.alter(name, expires_at=later)
        await talk.chat.aclose()

        async with raw_socket(broker.url, talk.id, broker.token("ana", 600)) as socket:
            await socket.send(type="message", id="again", text="!true")
            await socket.until("RUN_FINISHED")

        assert (await rig.sandboxes.get(name)).expires_at == later
        assert (await rig.sandboxes.credentials(name)).user_token.value == talk.client.token
