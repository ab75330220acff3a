"""One user's requests, lists and regions neither stop the API nor starve another user."""

import asyncio
import contextlib
import http.client
import json
import shutil
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
import shapely
from pydantic import ValidationError
from pyproj import Geod

from skylight_api import database, queries
from skylight_api.answering import paging, presence
from skylight_api.regions import Region
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store, overview
from skylight_api.store.disk import locked
from tests.maritime.live.conftest import KEY
from tests.maritime.support import (
    Track,
    box,
    feature,
    polygon,
    serving_api,
    serving_in_thread,
    token,
)
from tests.maritime.test_erasing import until, waiting_for_lock
from tests.maritime.test_places import disc

MODELS = [
    *(queries.EventSearch, queries.EventAggregate, queries.PresenceSearch),
    *(queries.PresenceAggregate, queries.RegionSearch, queries.RegionAggregate),
    *(queries.NewArea, queries.Owned, queries.WatchlistChange),
]
PATIENCE = 30


def errors(model, given):
    with pytest.raises(ValidationError) as refusal:
        model.model_validate(given)
    return refusal.value.error_count()


@pytest.mark.parametrize("model", MODELS)
def test_many_wrong_items_or_unknown_keys_make_few_errors(model):
    for name, field in model.model_fields.items():
        for count in (40, 4000, 20_000):
            assert errors(model, {"name": "x", field.alias or name: [[]] * count}) <= 2, name
    assert errors(model, {f"key{n}": 1 for n in range(20_000)}) == 1


@contextlib.contextmanager
def unanswered(api, path, body, user="ana", method="POST"):
    """Sends a request, and leaves at the end of the block without its answer."""
    with contextlib.closing(http.client.HTTPConnection(api.url.removeprefix("http://"))) as client:
        headers = {"Authorization": f"Bearer {token(user)}", "Content-Type": "application/json"}
        client.request(method, path, json.dumps(body), headers)
        yield


class Endless:
    """Makes each search for positions a DuckDB query that runs until it is interrupted."""

    def __init__(self):
        self.running, self.started = [], 0

    def __call__(self, source, selection):
        with database.connect() as db:
            self.started += 1
            self.running.append(db)
            try:
                db.sql("SELECT sum(hash(i)) FROM range(1000000000000) t(i)").fetchall()
            finally:
                self.running.remove(db)

    def end(self):
        for db in list(self.running):
            db.interrupt()


@pytest.fixture
def endless(api, monkeypatch):
    endless = Endless()
    monkeypatch.setattr(presence, "positions", endless)
    yield endless
    monkeypatch.undo()
    until(lambda: endless.end() or not endless.running)


def soon(condition):
    for _ in range(PATIENCE * 100):
        if condition():
            return True
        threading.Event().wait(0.01)
    return False


def test_nine_large_queries_hold_up_nobody_else_and_end_with_their_clients(api, endless):
    with contextlib.ExitStack() as clients, ThreadPoolExecutor() as pool:
        for _ in range(9):
            clients.enter_context(unanswered(api, "/v1/tracks/search", {}))
        assert soon(lambda: endless.running)

        small = pool.submit(api.post, "/v1/events/search", {}, "bo")
        try:
            assert small.result(PATIENCE).status_code == 200
            assert endless.started == 1
        except BaseException:
            until(lambda: endless.end() or small.done())
            raise

    assert soon(lambda: not endless.running)
    assert api.post("/v1/events/search", {}).status_code == 200


def test_a_query_ends_at_its_time_limit(jwks_url, tmp_path, endless):
    store = Store(tmp_path / "other")
    with serving_api(store, jwks_url, tmp_path, skylight_query_seconds=0.2) as api:
        assert api.skylight("tracks search").error["code"] == "took_too_long"
    assert not endless.running


def test_one_users_slow_first_query_does_not_hold_up_anothers(api, monkeypatch):
    api.load(Track(1).sail(0, 0))
    api.load(Track(2).sail(0, 0), owner="user:ana")
    reached, go_on, of = threading.Event(), threading.Event(), overview.of

    def held_up(snapshot):
        if not reached.is_set():
            reached.set()
            go_on.wait(PATIENCE)
        return of(snapshot)

    monkeypatch.setattr(overview, "of", held_up)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(api.post, "/v1/vessels/search", {})
        reached.wait()
        assert api.post("/v1/vessels/search", {}, "bo").json()["count"] == 1
        assert not slow.done()
        go_on.set()


def test_changes_that_wait_for_a_lock_take_one_thread(api):
    api.post("/v1/watchlists/add", {"name": "First"})
    folder = api.store.partition(Owner("user", "ana")).folder
    with ThreadPoolExecutor() as pool, locked(folder), contextlib.ExitStack() as clients:
        for n in range(45):
            clients.enter_context(unanswered(api, "/v1/watchlists/add", {"name": f"{n}"}))
        until(lambda: waiting_for_lock(folder))

        other = pool.submit(api.post, "/v1/watchlists/add", {"name": "Mine"}, "bo")

        assert other.result(PATIENCE).status_code == 200
        assert waiting_for_lock(folder) == 1


def test_calls_that_skylight_does_not_answer_take_one_thread(jwks_url, tmp_path):
    calls, go_on = [], threading.Event()

    async def silent(scope, receive, send):
        if scope["type"] == "http":
            calls.append(scope)
            while not go_on.is_set():
                await asyncio.sleep(0.01)
            await send({"type": "http.response.start", "status": 401})
            await send({"type": "http.response.body"})

    with contextlib.ExitStack() as stack:
        live = stack.enter_context(serving_in_thread(silent))
        settings = {"skylight_live_url": live, "skylight_token_key": KEY}
        api = stack.enter_context(
            serving_api(Store(tmp_path / "s"), jwks_url, tmp_path, **settings)
        )
        pool = stack.enter_context(ThreadPoolExecutor())
        stack.callback(go_on.set)
        for _ in range(45):
            stack.enter_context(unanswered(api, "/v1/account", {"token": "decoy"}, method="PUT"))
        until(lambda: calls)

        other = pool.submit(api.request, "GET", "/v1/areas", "bo")

        assert other.result(PATIENCE).status_code == 200
        assert len(calls) == 1


@contextlib.contextmanager
def python_memory():
    tracemalloc.start()
    try:
        yield lambda: [each >> 20 for each in tracemalloc.get_traced_memory()]
    finally:
        tracemalloc.stop()


def test_watch_lists_cost_a_query_nothing_and_old_versions_are_dropped(api):
    api.load(Track(351000001).sail(0, 0))
    vessels = [str(351000000 + n) for n in range(5000)]
    for n in range(20):
        api.post("/v1/watchlists/add", {"name": f"{n}", "mmsi": vessels}).raise_for_status()
    api.post("/v1/vessels/search", {})

    with python_memory() as mebibytes:
        assert api.post("/v1/vessels/search", {"watchlist": "7"}).json()["count"] == 1
        _, peak = mebibytes()
        for n in range(10):
            api.post("/v1/watchlists/add", {"name": f"small {n}"}).raise_for_status()
        kept, _ = mebibytes()

    assert peak < 4
    assert kept < 4


def test_a_query_reads_only_the_outlines_that_it_uses(api, jwks_url, monkeypatch):
    api.load_regions(*(feature(disc(3 * n, 100 + n), name=f"Bank {n}") for n in range(5)))
    api.post("/v1/areas/add", {"name": "Mine", "geometry": disc(30, 50)})
    drawn, from_wkb = set(), shapely.from_wkb

    def counting(data):
        geometry = from_wkb(data)
        drawn.add(shapely.get_num_coordinates(geometry))
        return geometry

    monkeypatch.setattr(shapely, "from_wkb", counting)
    copy = api.folder / "copy"  # Nothing of it is in any cache.
    shutil.copytree(api.store.folder, copy)

    with serving_api(Store(copy), jwks_url, api.folder) as fresh:
        assert fresh.post("/v1/regions/search", {}).json()["count"] == 6
        assert fresh.post("/v1/regions/search", {"at": [3, 0]}).json()["count"] == 1
        assert fresh.post("/v1/events/search", {"regions": ["Bank 3"]}).status_code == 200

    assert drawn == {102, 104}


def test_one_user_cannot_push_out_anothers_kept_answer(api, monkeypatch):
    monkeypatch.setattr(paging, "KEPT_BYTES", 2 << 20)
    api.load(*(Track(n, minutes=0.1).sail(10, 9) for n in (1, 2)))
    cursor = api.post("/v1/tracks/search", {"limit": 1, "mmsi": ["1"]}, "bo").json()["next"]

    for n in range(8):
        api.post("/v1/tracks/search", {"limit": 1, "to": f"203{n}-01-01T00:00Z"}).raise_for_status()
    api.load(Track(3).sail(0, 0))  # Now only a kept answer can go on.

    asked = {"limit": 1, "mmsi": ["1"], "cursor": cursor}
    assert api.post("/v1/tracks/search", asked, "bo").status_code == 200


@pytest.mark.slow
def test_a_page_of_outlines_is_bounded_by_their_vertices(api):
    api.load_regions(*(feature(disc(3 * n, 70_000), name=f"Bank {n}") for n in range(3)))

    first = api.post("/v1/regions/search", {"with_geometry": True}).json()
    second = api.post("/v1/regions/search", {"with_geometry": True, "cursor": first["next"]}).json()

    assert [len(page["items"]) for page in (first, second)] == [2, 1]
    assert len(second["items"][0]["geometry"]["coordinates"][0][0]) == 70_001


@pytest.mark.parametrize("resource", ["tracks", "events"])
def test_overlapping_regions_cannot_multiply_a_grouping_without_bound(api, monkeypatch, resource):
    api.load(*(Track(n, (-100, n / 10)).sail(5, 0) for n in range(1, 20)))
    api.load_regions(*(feature(polygon(box(-101, -1, -99, 5)), name=f"R{n}") for n in range(30)))
    monkeypatch.setattr("skylight_api.answering.gathering.MAX_GATHERED_BYTES", 30_000)

    assert api.skylight(f"{resource} aggregate --by region --region R1").column("count")[0] > 0
    assert api.skylight(f"{resource} aggregate --by region").error["code"] == "too_many_results"


def test_regions_too_detailed_to_join_are_refused_but_each_can_be_searched(api, monkeypatch):
    api.load_regions(*(feature(disc(3 * n), name=f"R{n}") for n in range(2)))
    monkeypatch.setattr("skylight_api.answering.selecting.MAX_JOINED_VERTICES", 100)

    assert api.skylight("events search --region R0 --region R1").error["code"] == "too_large"
    assert api.skylight("events search --region R0").code == 0


def area_km2(outline):
    return Region("", "", "area", PUBLIC, "", shapely.MultiPolygon([outline])).as_record().area_km2


@pytest.mark.parametrize(
    "outline",
    [
        shapely.box(0, 0, 90, 90),
        shapely.Polygon([(0, -80), (170, 85), (100, -85)]),
        shapely.Polygon(box(-80, -8, -70, -1)[::-1], [box(-75, -5, -74, -4)]),
    ],
)
def test_an_outline_with_very_long_edges_gets_its_area(outline):
    finely = shapely.orient_polygons(shapely.segmentize(outline, 0.01))
    expected = Geod(ellps="WGS84").geometry_area_perimeter(finely)[0] / 1e6
    assert area_km2(outline) == pytest.approx(expected, rel=1e-6)


def test_long_edges_cost_no_more_to_measure_than_short_ones():
    teeth = [(170 * (n % 2), n / 100) for n in range(1001)]
    comb = shapely.Polygon([*teeth, (-1, 10), (-1, 0)])

    with python_memory() as mebibytes:
        assert area_km2(comb) > 0
        _, peak = mebibytes()

    assert peak < 4
