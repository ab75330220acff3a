"""Private data is seen by its owner alone: in records, counts, provenance and suggestions."""

import json

import httpx
import pytest

from skylight_api.store import Store
from tests.maritime.support import Track, at, box, feature, polygon, serving_api, token
from tests.support.rig import shared_issuer

AROUND = polygon(box(-101, -1, -99, 5))
QUESTIONS = [
    *(f"{resource} search" for resource in ("events", "vessels", "regions", "tracks")),
    *(f"{resource} aggregate --by region" for resource in ("events", "vessels", "tracks")),
    *("regions aggregate", "areas list", "watchlists list", "regions search --name secret"),
    *("events search --region Secret", "events search --watchlist Secret"),
    *(
        "vessels search --name secret",
        "tracks search --mmsi 2",
        "tracks search --period 2024-03-12",
    ),
]


def seen_by(api, **who):
    outcomes = [api.skylight(question, **who) for question in QUESTIONS]
    seen = [each.error if each.code else each.result for each in outcomes]
    for each in seen:
        (each.get("provenance") or {}).pop("queried_at", None)
    return seen


@pytest.mark.parametrize(
    ("owner", "member", "stranger"),
    [
        ("user:ana", {"user": "ana"}, {"user": "Ana", "org": "ana"}),
        ("org:navy", {"user": "bo", "org": "navy"}, {"user": "navy", "org": ["parks", "navy "]}),
    ],
)
@pytest.mark.slow
def test_nothing_that_a_stranger_can_ask_changes_when_private_data_arrives(
    api, owner, member, stranger
):
    api.load(Track(1).sail(1, 0).sail(8, 0, heard=False).sail(1, 0))
    api.load_regions(feature(AROUND, name="Open water"))
    before = seen_by(api, **stranger)

    api.load(Track(2, name="SECRET").sail(60, 0), Track(1, name="SECRET").sail(9, 0), owner=owner)
    api.load_regions(feature(AROUND, name="Secret reef"), owner=owner)
    area = ["--geometry", api.geojson(AROUND), "--owner", owner]
    assert api.skylight("areas add Secrets", *area, **member).code == 0
    assert api.skylight("watchlists add Secret --mmsi 2 --owner", owner, **member).code == 0
    own = seen_by(api, **member)

    assert seen_by(api, **stranger) == before
    assert [mine == theirs for mine, theirs in zip(own, before, strict=True)] == [False] * len(own)


def test_events_come_from_all_that_the_viewer_sees_with_nothing_counted_twice(api):
    api.load(Track(1).sail(1, 0).sail(8, 0, heard=False).sail(1, 0))
    api.load(Track(1).sail(10, 0), owner="org:navy")
    api.load(Track(2).sail(1, 0), owner="user:ana")

    def events(**who):
        return sorted(api.skylight("events search", **who).column("type"))

    assert events(user="bo") == ["gap"]
    assert events(user="bo", org="navy") == ["loitering"]
    assert events(user="ana", org="navy") == ["loitering", "rendezvous"]
    times = api.skylight("tracks search --mmsi 1", org="navy").column("time")
    assert times == [at(n / 12) for n in range(121)]


@pytest.mark.parametrize("value", ["navy", ["parks", "navy"], {"navy": {"id": 7}}])
def test_the_organisations_claim_is_configurable(jwks_url, tmp_path, value):
    with serving_api(
        Store(tmp_path / "db"), jwks_url, tmp_path, skylight_org_claim="agency"
    ) as api:
        api.load(Track(1).sail(0, 0), owner="org:navy")

        assert api.skylight("tracks search", agency=value).summary["count"] == 1
        assert api.skylight("tracks search", org="navy").summary["count"] == 0


@pytest.mark.parametrize("user", ["../public", "a/b\\c", "Bøb@example.org", "x" * 1000, "org:navy"])
def test_any_user_id_gets_a_partition_of_its_own(api, user):
    api.load(Track(1).sail(0, 0), owner=f"user:{user}")

    assert api.skylight("tracks search", user=user).summary["count"] == 1
    assert api.skylight("tracks search", org="navy").summary["count"] == 0


def test_a_cursor_shows_another_user_nothing_of_its_result(api):
    api.load(Track(1).sail(1, 9))
    api.load(Track(2).sail(1, 9), owner="user:ana")
    cursor = api.post("/v1/tracks/search", {"limit": 14}).json()["next"]

    stolen = api.post("/v1/tracks/search", {"limit": 14, "cursor": cursor}, user="bo")

    assert (stolen.status_code, stolen.json()["code"]) == (409, "results_changed")


@pytest.mark.parametrize("owner", ["public", "user:bo", "org:parks", "org"])
def test_nobody_changes_another_owners_lists(api, owner):
    for command in ("watchlists add X --mmsi 1", "watchlists remove X", "areas remove X"):
        error = api.skylight(command, "--owner", owner, org=["navy", "port"]).error
        assert error["code"] == "forbidden"
        assert "user, org:navy, org:port" in error["message"]


def test_every_route_but_health_needs_a_valid_token(api):
    issuer = shared_issuer()
    bad_tokens = [
        "",
        "not-a-jwt",
        issuer.sign("ana", -1),
        token(aud="another-service"),
        token(iss="https://another.test"),
        token().rpartition(".")[0] + "." + token("bo").rpartition(".")[2],
    ]
    with httpx.Client(base_url=api.url) as http:
        paths = http.get("/openapi.json").json()["paths"]
        routes = [(method, path.format(number=1)) for path in paths for method in paths[path]]
        statuses = {
            (path, http.request(method, path, headers=headers, json={}).status_code)
            for method, path in routes
            for headers in ({"Authorization": f"Bearer {each}".strip()} for each in bad_tokens)
        }
    assert len(routes) > 20
    assert {each for each in statuses if each[1] != 401} == {("/healthz", 200)}


def test_an_area_is_added_searched_replaced_and_removed(api):
    api.load(Track(1).sail(0, 0))
    here, there = api.geojson(AROUND), api.geojson(polygon(box(0, 0, 1, 1)))

    def count():
        return api.skylight("tracks search --region", "el banco").summary["count"]

    for _ in range(2):
        assert api.skylight("areas add", "El Banco", "--geometry", here).code == 0
    assert api.skylight("areas add", "el banco", "--geometry", there).error["code"] == "conflict"
    assert count() == 1
    assert api.skylight("areas add", "El Banco", "--geometry", there, "--replace").code == 0
    assert count() == 0
    (removed,) = api.skylight("areas remove", "El Banco").records
    assert json.dumps(removed["geometry"]).count("1.0") == 4
    assert api.skylight("areas list").records == []
    assert api.skylight("tracks search --region", "el banco").error["code"] == "unknown_region"


def test_an_organisations_list_is_shared_and_a_namesake_must_be_told_apart(api):
    api.load(Track(1).sail(0, 0), Track(2).sail(0, 0), Track(3).sail(0, 0))
    ana, bo = {"user": "ana", "org": "navy"}, {"user": "bo", "org": "navy"}
    api.skylight("watchlists add Reefers --mmsi 1,2 --owner org", **ana)
    api.skylight("watchlists remove reefers --mmsi 2 --owner org", **bo)
    api.skylight("watchlists add Reefers --mmsi 3,4", **ana)

    assert api.skylight("tracks search --watchlist reefers", **bo).column("mmsi") == ["000000001"]
    error = api.skylight("tracks search --watchlist reefers", **ana).error
    assert [each["owner"] for each in error["candidates"]] == ["org:navy", "user:ana"]
    own = api.skylight("tracks search --watchlist", error["candidates"][1]["id"], **ana)
    assert own.column("mmsi") == ["000000003"]
    assert own.summary["warnings"] == [
        "1 of the vessels asked for have no position in this period."
    ]


def test_an_empty_watch_list_matches_no_vessel(api):
    api.load(Track(1).sail(5, 0))
    api.skylight("watchlists add Later")

    for resource in ("events", "vessels", "tracks"):
        assert api.skylight(f"{resource} search --watchlist Later").records == []
