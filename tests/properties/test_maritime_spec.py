"""The maritime API keeps to its OpenAPI description, whatever it is sent."""

import contextlib
from urllib.parse import parse_qs

import pytest
from hypothesis import strategies as st

from skylight_api.scope import Owner
from skylight_api.store import Store, erasing
from tests.maritime.live.conftest import KEY, SECRET
from tests.maritime.live.mock import Skylight
from tests.maritime.support import (
    Track,
    at,
    box,
    feature,
    serving_api,
    serving_in_thread,
    serving_issuer,
    token,
)
from tests.maritime.test_receipts import ASKING, ask
from tests.properties.drawing import altered
from tests.properties.probing import Probe

pytestmark = pytest.mark.slow

AROUND = {"type": "Polygon", "coordinates": [box(-101, -1, -99, 5)]}
CLAIMS = {"org": "navy", "roles": ["skylight-loader"]}
SEARCHES = {
    "regions": [["Open water"], None],
    "geometry": [None, AROUND, altered(st.just(AROUND))],
    "flags": [["Panama"], None],
    "source": ["local", None],
    "cursor": [None],
    "from": [at(0), None],
    "to": [at(9), None],
    "tz": ["America/Panama"],
    "mmsi": [["351000001"], None],
    "imo": [None],
    "name": ["Albatross", "Open", None],
    "watchlist": ["Albatross", None],
}
PROFILES = (
    SEARCHES
    | {name: [None] for name in ("regions", "geometry", "near", "radius", "buffer", "not_on")}
    | {"vessels": [["351000001"]], "mmsi": [["351000001"]], "imo": [["9074729"]], "name": ["Alba"]}
)
"""A profile names a vessel, and no place."""
CHANGES = {
    "name": ["Albatross"],
    "owner": ["org:navy"],
    "geometry": [AROUND, altered(st.just(AROUND))],
    "mmsi": [["351000001"]],
    "number": [1],
    "webhook": ["desk"],
    "token": [SECRET],
    "files": [[b"mmsi,time,lat,lon\n351000003,2024-03-10T00:00:00,0,-100\n"]],
    "instructions": [None],
}


def test_every_operation(tmp_path, subtests):
    with contextlib.ExitStack() as stack:
        live = stack.enter_context(serving_in_thread(Skylight({SECRET}).app()))
        settings = {"skylight_live_url": f"{live}/graphql", "skylight_token_key": KEY}
        desk = {"url": f"{live}/hook", "secret": "s" * 32, "owners": ["org:navy"]}
        settings["skylight_webhooks"] = {"desk": desk}
        jwks_url = stack.enter_context(serving_issuer())
        api = stack.enter_context(
            serving_api(Store(tmp_path / "store"), jwks_url, tmp_path, **settings)
        )
        api.load(Track(351000001).sail(5, 0).sail(4, 3), Track(351000002).sail(5, 0))
        api.load_regions(feature(AROUND, name="Open water"))
        api.post("/v1/watchlists/add", {"name": "Albatross", "mmsi": ["351000001"]})

        @contextlib.contextmanager
        def around(label):
            own = {"name": "Albatross", "owner": "org:navy"}
            if label == "POST /v1/areas/remove":
                api.post("/v1/areas/add", own | {"geometry": AROUND}, **CLAIMS)
            if label == "POST /v1/watchlists/remove":
                api.post("/v1/watchlists/add", own | {"mmsi": ["351000001"]}, **CLAIMS)
            if label == "POST /v1/areas/restore":
                api.post("/v1/areas/add", own | {"geometry": AROUND}, **CLAIMS)
                api.post("/v1/areas/remove", own, **CLAIMS)
            if label == "POST /v1/watchlists/restore":
                api.post("/v1/watchlists/add", own | {"mmsi": ["351000001"]}, **CLAIMS)
                api.post("/v1/watchlists/remove", own, **CLAIMS)
            if label in ("POST /v1/alerts/remove", "POST /v1/webhooks/choose"):
                api.post("/v1/alerts/add", own | {"search": {"types": ["gap"]}}, **CLAIMS)
            if label == "DELETE /v1/loads/{number}":
                erasing.erase(api.store, Owner("org", "navy"))
                api.load_regions(feature(AROUND, name="Reef"), owner="org:navy")
            yield

        def real(label):
            if label.endswith("/picture"):
                asking = ASKING | {"Authorization": f"Bearer {token(**CLAIMS)}"}
                _, receipt = ask(api, f"{label.split('/')[2]}/search", {}, asking)
                return parse_qs(receipt.picture.path.partition("?")[2])
            if label.endswith("/profile"):
                return PROFILES
            return SEARCHES if label.endswith(("/search", "/aggregate", "/export")) else CHANGES

        slow = {"POST /v1/loads": 1, "DELETE /v1/loads/{number}": 4}  # An upload starts a process.
        for resource in ("events", "vessels", "regions", "tracks"):  # Their queries are searches'.
            slow |= {f"POST /v1/{resource}{each}/export": 6 for each in ("", "/aggregate")}
            slow |= {f"GET /v1/{resource}/picture": 4}
        Probe(api.url, token(**CLAIMS), real, {"/healthz"}, around, slow).run(subtests)
