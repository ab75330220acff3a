"""Webhooks are signed, retried, and go only where the operator allows."""

import asyncio
import base64
import json
import queue
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from fastapi import FastAPI, Request, Response

from mothership import http_clients, upstreams
from mothership.errors import MothershipError
from mothership.resources import Upstream
from skylight_api import settings as api_settings
from skylight_api.alerting import webhooks
from skylight_api.errors import SetupError
from skylight_api.store import Store
from tests.maritime.alerts.conftest import RESERVE, VISITS, crossing
from tests.maritime.support import feature, serving_api, serving_in_thread
from tests.support.processes import ROOT

A, B = 353000001, 353000002
KEY = b"a key of thirty-two bytes, made."
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


@dataclass
class Receiver:
    url: str = ""
    statuses: list[int] = field(default_factory=list)
    """What it answers first. After those, it accepts."""
    requests: queue.Queue = field(default_factory=queue.Queue)

    def taken(self):
        return [self.requests.get() for _ in range(self.requests.qsize())]


@pytest.fixture
def receiver():
    app, receiver = FastAPI(), Receiver()

    @app.post("/{path}")
    async def receive(path: str, request: Request):
        receiver.requests.put((path, request.headers, await request.body()))
        status = receiver.statuses.pop(0) if receiver.statuses else 204
        return Response(status_code=status, headers={"Location": "/elsewhere"})

    with serving_in_thread(app) as receiver.url:
        yield receiver


@pytest.fixture
def settings(receiver):
    allowed = {
        name: {"url": f"{receiver.url}/{name}", "owners": [owner], "secret": SECRET}
        for name, owner in (("ana", "user:ana"), ("navy", "org:navy"))
    }
    return {"skylight_webhooks": allowed}


def choose(api, webhook, name="Entries", **claims):
    return api.post("/v1/webhooks/choose", {"name": name, "webhook": webhook}, **claims)


def deliver(watch, settings, *, minutes=0, replicas=1):
    given = api_settings.Settings(oidc_issuer="", oidc_audience="", **settings)
    now, alerts = datetime.now(UTC) + timedelta(minutes=minutes), watch.evaluator.run_round()

    async def send():
        async with http_clients.create() as http:
            senders = [webhooks.Sender(watch.api.store, given, http) for _ in range(replicas)]
            await asyncio.gather(
                *(s.deliver(e.owner, e.alert.id, now) for s in senders for e in alerts)
            )

    asyncio.run(send())


def test_the_signature_is_that_of_the_specifications_example():
    key = base64.b64decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
    signed = webhooks.signature(
        key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}'
    )
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_running_api_fires_and_sends_by_itself(jwks_url, tmp_path, receiver, settings):
    with serving_api(Store(tmp_path / "store"), jwks_url, tmp_path, **settings) as api:
        api.load_regions(feature(RESERVE, name="Reserve"))
        api.skylight("alerts add Entries", *VISITS)
        assert choose(api, "ana").json()["webhook"] == "ana"
        api.load(crossing(A))
        path, headers, body = receiver.requests.get(timeout=60)
        (fired,) = api.skylight("alerts fired").records

    id, timestamp = headers["webhook-id"], int(headers["webhook-timestamp"])
    assert headers["webhook-signature"] == webhooks.signature(KEY, id, timestamp, body)
    assert (path, id, json.loads(body)["data"] | {"unread": True}) == ("ana", fired["id"], fired)


def test_failures_are_retried_in_order_and_no_redirect_is_followed(watch, receiver, settings):
    watch.add("Entries", *VISITS)
    choose(watch.api, "ana")
    watch.api.load(crossing(A), crossing(B, later=1))
    receiver.statuses += [307, 500]
    deliver(watch, settings)
    assert watch.listed()["Entries"]["warning_codes"] == ["webhook_failing"]
    deliver(watch, settings, minutes=-1)
    assert receiver.requests.qsize() == 1
    for minutes in (1, 2, 3):
        deliver(watch, settings, minutes=minutes, replicas=2)

    sent = [(path, headers["webhook-id"][-1]) for path, headers, _ in receiver.taken()]
    assert sent == [("ana", "1")] * 3 + [("ana", "2")]
    assert watch.listed()["Entries"]["warning_codes"] == []

    watch.api.load(crossing(353000003))
    deliver(watch, settings, minutes=25 * 60)
    assert (receiver.taken(), watch.listed()["Entries"]["warning_codes"]) == (
        [],
        ["webhook_gave_up"],
    )


def test_a_receiver_is_told_when_its_alert_stops_and_resumes(watch, receiver, settings):
    watch.api.skylight("watchlists add Listed --mmsi", A)
    watch.add("Entries", *VISITS, "--watchlist", "Listed")
    choose(watch.api, "ana")
    for action in ("remove", "restore"):
        watch.api.skylight(f"watchlists {action} Listed")
        deliver(watch, settings)
        deliver(watch, settings)
    told = [json.loads(body) for *_, body in receiver.taken()]
    assert [(each["type"], each["data"]["code"]) for each in told] == [
        ("alert.stopped", "watchlist_gone"),
        ("alert.resumed", None),
    ]


def test_data_goes_only_where_the_operator_allows_it(watch, receiver, settings):
    watch.add("Entries", *VISITS)
    watch.add("With the navy's data", *VISITS, org="navy")
    assert [choose(watch.api, each).status_code for each in ("navy", receiver.url)] == [403, 403]
    assert choose(watch.api, "ana", "With the navy's data", org="navy").status_code == 403
    assert choose(watch.api, "ana").status_code == 200
    assert watch.api.skylight("alerts remove Entries").error["code"] == "has_webhook"
    hooked = {"name": "New", "search": {}, "webhook": "ana"}
    assert watch.api.post("/v1/alerts/add", hooked).is_client_error

    watch.api.load(crossing(A))
    settings["skylight_webhooks"]["ana"]["owners"] = ["user:bo"]
    deliver(watch, settings)
    assert receiver.taken() == []


def test_the_gateway_gives_a_sandbox_alerts_but_not_webhooks():
    profile = yaml.safe_load((ROOT / "agents/shippy/profile.yaml").read_text())
    upstream = Upstream.model_validate(profile["spec"]["upstreams"][0])
    assert upstreams.target(upstream, "POST", "/v1/alerts/add")
    for path in ("/v1/webhooks/choose", "/v1/alerts/../webhooks/choose"):
        with pytest.raises(MothershipError):
            upstreams.target(upstream, "POST", path)


def test_a_weak_secret_stops_the_start_and_is_not_shown(monkeypatch):
    monkeypatch.setenv("OIDC_ISSUER", "issuer")
    monkeypatch.setenv("OIDC_AUDIENCE", "audience")
    monkeypatch.setenv("SKYLIGHT_WEBHOOKS__DUTY_DESK__URL", "https://example.org/in")
    monkeypatch.setenv("SKYLIGHT_WEBHOOKS__DUTY_DESK__OWNERS", '["org:navy"]')
    monkeypatch.setenv("SKYLIGHT_WEBHOOKS__DUTY_DESK__SECRET", SECRET)
    assert api_settings.load().skylight_webhooks["duty_desk"].key == KEY
    monkeypatch.setenv("SKYLIGHT_WEBHOOKS__DUTY_DESK__SECRET", "hunter22")
    with pytest.raises(SetupError, match=r"DUTY_DESK__SECRET.*openssl") as refusal:
        api_settings.load()
    assert "hunter22" not in str(refusal.value)
