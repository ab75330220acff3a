"""A result that one replica has computed goes on at another, whatever has changed since."""

import os
import pickle
from datetime import timedelta

import pytest

from skylight_api.scope import Owner, Viewer
from skylight_api.store import erasures, results
from skylight_api.store.results import SharedResults
from tests.maritime.live.conftest import KEY, SECRET
from tests.maritime.live.mock import Skylight, event
from tests.maritime.live.test_queries import HOUR, START
from tests.maritime.support import Track, box, polygon, serving_in_thread
from tests.maritime.test_pictures import BANK, fetch, fill, path_of

pytestmark = pytest.mark.slow

ANA, BO = Viewer(Owner("user", "ana")), Viewer(Owner("user", "bo"))
QUERIES = {
    "events/search": BANK | {"buffer": 5},
    "vessels/search": {"near": [-100, 0], "radius": 100},
    "tracks/aggregate": BANK | {"by": ["vessel"]},
    "regions/search": {},
}


def next_page(api, path, query, page, user="ana", **claims):
    return api.post(f"/v1/{path}", query | {"cursor": page["next"]}, user, **claims)


def test_pages_and_pictures_outlast_a_change_and_are_for_their_viewer_alone(replicas):
    first, second = replicas
    fill(first)
    pages = {p: first.post(f"/v1/{p}", query | {"limit": 1}).json() for p, query in QUERIES.items()}
    pictures = [path_of(first, path, QUERIES[path]) for path in ("events/search", "regions/search")]

    second.load(Track(1).sail(2, 3))

    for path, query in QUERIES.items():
        own, other = (next_page(e, path, query, pages[path]).raise_for_status() for e in replicas)
        assert other.json() == own.json()
        assert len(other.json()["items"]) == pages[path]["count"] - 1 > 0
    for who in ({"user": "bo"}, {"org": "navy"}):
        refused = next_page(second, "regions/search", {}, pages["regions/search"], **who)
        assert refused.json()["code"] == "results_changed"
    for path in pictures:
        assert fetch(second, path).raise_for_status().text == fetch(first, path).text
        assert fetch(second, path, user="bo").status_code == 404


def test_a_page_of_regions_is_refused_once_one_of_them_is_redrawn(replicas):
    first, second = replicas

    def draw(name, east):
        area = {"name": name, "geometry": polygon(box(0, 0, east, 1)), "replace": True}
        first.post("/v1/areas/add", area).raise_for_status()

    draw("A", 1)
    draw("B", 1)
    page = first.post("/v1/regions/search", {"limit": 1}).json()
    draw("B", 2)
    assert next_page(second, "regions/search", {}, page).json()["code"] == "results_changed"


def test_an_account_linked_at_one_replica_is_paged_at_another(start_replica):
    skylight = Skylight({SECRET})
    skylight.events += [event(n, START + n * HOUR, 0, 0, "viirs") for n in range(3)]
    query = {"from": START.isoformat(), "to": (START + 9 * HOUR).isoformat()}
    with serving_in_thread(skylight.app()) as url:
        settings = {"skylight_live_url": f"{url}/graphql", "skylight_token_key": KEY}
        first, second = start_replica(**settings), start_replica(**settings)
        second.request("PUT", "/v1/account", json={"token": SECRET}).raise_for_status()
        page = first.post("/v1/events/search", query | {"limit": 1}).json()
    rest = next_page(second, "events/search", query, page).raise_for_status().json()
    assert sorted(each["id"] for each in page["items"] + rest["items"]) == ["0", "1", "2"]


def test_results_are_bounded_expire_and_do_not_outlast_an_erasure(open_store, place, monkeypatch):
    store = open_store()
    shared = SharedResults(store, store.last_erasure())
    monkeypatch.setattr(results, "RESULTS_OF_A_USER", 2)
    shared.put(BO, 0, "his")
    for key in range(4):
        shared.put(ANA, key, "hers")
    results.delete_expired(store.bucket)
    assert (len(place.names("results/")), shared.find(BO, 0)) == (3, "his")
    assert shared.find(ANA, 3) == "hers"

    monkeypatch.setattr(results, "KEPT", timedelta(0))
    results.delete_expired(store.bucket)
    erasures.announce(store.bucket)
    shared.put(ANA, 0, "from a query that began before the erasure")
    assert place.names("results/") == []


def test_an_object_that_names_a_function_is_refused(open_store):
    shared = SharedResults(open_store(), erasures.NEVER)
    shared.put(ANA, 0, os.getpid)
    with pytest.raises(pickle.UnpicklingError, match="no part of a result"):
        shared.find(ANA, 0)
