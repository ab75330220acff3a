"""`skylight-api erase`, while the API serves."""

import io
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pyarrow.parquet import read_table
from typer.testing import CliRunner

from skylight_api.cli import app
from skylight_api.scope import Owner
from skylight_api.store import Store, derived
from skylight_api.store.disk import locked
from tests.maritime.live.conftest import KEY, SECRET
from tests.maritime.live.mock import Skylight
from tests.maritime.support import Track, box, feature, polygon, serving_api, serving_in_thread
from tests.maritime.test_loading import SKYLIGHT_API, contents
from tests.support.processes import clean_environment

AROUND = polygon(box(-101, -1, -99, 5))
ZEBRA = 777777777
LOCAL = {"source": "local"}


@pytest.fixture
def api(jwks_url, tmp_path):
    with serving_in_thread(Skylight({SECRET}).app()) as url:
        settings = {"skylight_live_url": f"{url}/graphql", "skylight_token_key": KEY}
        with serving_api(Store(tmp_path / "it's [a] store"), jwks_url, tmp_path, **settings) as api:
            yield api


def erase(store, owner):
    result = CliRunner().invoke(app, ["erase", "--db", str(store.folder), "--owner", owner])
    return str(result.exception or result.output)


def fill(api, owner, mmsi, name, **member):
    api.load(Track(mmsi, name=name, hour=22).sail(5, 0), owner=owner)
    api.load_regions(feature(AROUND, name=f"{name} reef"), owner=owner)
    area = {"name": f"{name} bank", "owner": owner, "geometry": AROUND}
    api.post("/v1/areas/add", area, **member).raise_for_status()
    watched = {"name": f"{name} herd", "owner": owner, "mmsi": [str(mmsi)]}
    api.post("/v1/watchlists/add", watched, **member).raise_for_status()


def seen_by(api, user, **claims):
    searches = [f"/v1/{each}/search" for each in ("events", "vessels", "regions", "tracks")]
    answers = [api.post(path, LOCAL, user, **claims) for path in searches]
    answers += [api.request("GET", f"/v1/{each}", user, claims) for each in ("areas", "watchlists")]
    return [answer.raise_for_status().json()["items"] for answer in answers]


def traces(store):
    """The files that tell of the zebra. Parquet is compressed, so it is read."""

    def text(path, data):
        return (
            str(read_table(io.BytesIO(data)).to_pylist())
            if path.suffix == ".parquet"
            else str(data)
        )

    texts = {path: text(path, data) for path, data in contents(store.folder).items()}
    return [path for path, each in texts.items() if "ZEBRA" in each or str(ZEBRA) in each]


def names(api, user, **claims):
    answer = api.post("/v1/vessels/search", LOCAL, user, **claims).raise_for_status()
    return [vessel["name"] for vessel in answer.json()["items"]]


@pytest.mark.slow
def test_a_user_leaves_no_byte_and_the_others_lose_none(api):
    api.load(Track(1, hour=22).sail(5, 0))
    fill(api, "org:navy", 2, "NAVY", org="navy")
    fill(api, "user:Ana", 3, "OTHER", user="Ana")
    api.request("PUT", "/v1/account", "Ana", json={"token": SECRET}).raise_for_status()
    before = seen_by(api, "ana", org="navy"), seen_by(api, "Ana", org="navy")
    files = contents(api.store.folder)
    fill(api, "user:ana", ZEBRA, "ZEBRA")
    # This outdates a day's digest, which then stays for a while.
    api.load(Track(ZEBRA, name="ZEBRA", hour=27).sail(1, 0), owner="user:ana")
    api.request("PUT", "/v1/account", json={"token": SECRET}).raise_for_status()
    assert "ZEBRA" in names(api, "ana", org="navy")
    theirs = contents(api.store.partition(Owner("user", "ana")).folder)

    command = [SKYLIGHT_API, "erase", "--db", api.store.folder, "--owner", "user:ana"]
    said = subprocess.run(command, env=clean_environment(), capture_output=True, text=True).stdout

    assert [" ".join(line.split()) for line in said.splitlines()] == [
        "Erased user:ana:",
        *("3 loads", "1 area", "1 watch list"),
        "1 linked Skylight account, whose token stays valid at Skylight",
        f"{len(theirs)} files, of {sum(map(len, theirs.values())):,} bytes",
    ]
    left = contents(api.store.folder)
    del left[api.store.folder / "last-erasure"]
    assert left == files
    assert not list(api.store.folder.rglob(f"*{Owner('user', 'ana').digest}*"))
    assert (seen_by(api, "ana", org="navy"), seen_by(api, "Ana", org="navy")) == before
    linked = [api.request("GET", "/v1/account", user).json()["linked"] for user in ("ana", "Ana")]
    assert linked == [False, True]
    assert "nothing of user:ana" in erase(api.store, "user:ana")


@pytest.fixture
def mixed(api):
    """Whoever is in both organisations derives days from both, in the later one's partition."""
    fill(api, "org:navy", ZEBRA, "ZEBRA", org="navy")
    api.load(Track(2, name="PARKS", hour=22).sail(5, 0), owner="org:parks")
    api.load(Track(3, name="OWN", hour=22).sail(5, 0), owner="user:bo")
    return api


def test_an_organisation_goes_from_the_days_derived_on_other_partitions(mixed):
    before = seen_by(mixed, "bo", org="parks")
    for user in ("bo", "cy"):
        assert "ZEBRA" in names(mixed, user, org=["navy", "parks"])
    assert len({path.relative_to(mixed.store.folder).parts[0] for path in traces(mixed.store)}) == 3

    assert "4 derived days" in erase(mixed.store, "org:navy")

    assert traces(mixed.store) == []
    assert seen_by(mixed, "bo", org=["navy", "parks"]) == before


def test_a_kept_answer_is_not_paged_on_and_other_users_paging_goes_on(mixed):
    def page(org, **more):
        return mixed.post("/v1/tracks/search", {"limit": 1} | more, "cy", org=org)

    cursors = {org: page(org).json()["next"] for org in ("navy", "parks")}
    erase(mixed.store, "org:navy")

    assert page("navy", cursor=cursors["navy"]).json()["code"] == "results_changed"
    assert len(page("parks", cursor=cursors["parks"]).json()["items"]) == 1


def waiting_for_lock(folder):
    """Whether the kernel lists a blocked request for that folder's lock."""
    locks = Path("/proc/locks").read_text().splitlines()
    return sum("->" in line and f":{folder.stat().st_ino} " in line for line in locks)


def until(condition):
    while not condition():
        threading.Event().wait(0.01)


@pytest.mark.parametrize(("user", "erased"), [("bo", "org:navy"), ("zed", "user:zed")])
def test_a_query_that_is_deriving_a_day_leaves_nothing_behind(api, monkeypatch, user, erased):
    api.load(Track(ZEBRA, name="ZEBRA").sail(5, 0), owner=erased)
    api.load(Track(2).sail(5, 0), owner="user:bo" if user == "bo" else "org:navy")
    reached, go_on, write = threading.Event(), threading.Event(), derived.write_table

    def held_up(table, path, **options):
        reached.set()
        go_on.wait()
        write(table, path, **options)

    monkeypatch.setattr(derived, "write_table", held_up)
    with ThreadPoolExecutor() as pool:
        try:
            query = pool.submit(api.post, "/v1/vessels/search", {}, user, org="navy")
            reached.wait()
            (day,) = [each.parent for each in api.store.folder.glob("*/derived/*/partial")]
            erasure = pool.submit(erase, api.store, erased)
            until(lambda: erasure.done() or (user == "bo" and waiting_for_lock(day)))
        finally:
            go_on.set()

    assert erasure.result().startswith("Erased")
    assert query.result().status_code in (200, 503)
    assert traces(api.store) == []
    assert not api.store.partition(Owner.parse(erased)).folder.exists()


def test_a_load_under_way_is_erased(api):
    partition = api.store.partition(Owner("user", "ana"))
    reached, go_on = threading.Event(), threading.Event()

    def held_up(step, done):
        reached.set()
        go_on.wait()

    with ThreadPoolExecutor() as pool:
        try:
            track = Track(ZEBRA, name="ZEBRA").sail(5, 0)
            load = pool.submit(api.load, track, owner="user:ana", progress=held_up)
            reached.wait()
            erasure = pool.submit(erase, api.store, "user:ana")
            until(lambda: erasure.done() or waiting_for_lock(partition.folder) == 1)
        finally:
            go_on.set()

    assert load.result().number == 1
    assert "1 load\n" in erasure.result()
    assert traces(api.store) == []


def test_a_change_that_waited_for_an_erasure_starts_afresh(api):
    partition = api.store.partition(Owner("user", "ana"))
    api.post("/v1/watchlists/add", {"name": "ZEBRA"}).raise_for_status()

    with ThreadPoolExecutor() as pool, locked(partition.folder):
        change = pool.submit(api.post, "/v1/watchlists/add", {"name": "Later"})
        until(lambda: change.done() or waiting_for_lock(partition.folder))
        partition.folder.rename(api.folder / "erased")  # As an erasure does, with the lock held.

    assert change.result().status_code == 200
    assert list(partition.read().watchlists) == ["watchlist:later"]
    assert partition.folder.stat().st_mode & 0o077 == 0


def test_an_interrupted_erasure_is_finished_by_the_next(mixed, monkeypatch):
    names(mixed, "bo", org="navy")
    with monkeypatch.context() as patch:
        patch.setattr(derived, "forget_all_but", lambda *_: os.close(-1))
        assert "erase again" in erase(mixed.store, "org:navy")
    assert names(mixed, "bo", org="navy") == ["OWN"]
    assert traces(mixed.store)

    assert "2 loads" in erase(mixed.store, "org:navy")
    assert traces(mixed.store) == []


def test_a_damaged_partition_is_erased_too(mixed):
    (mixed.store.partition(Owner("org", "navy")).folder / "manifest.json").write_text("ZEBRA")
    assert erase(mixed.store, "org:navy").startswith("Erased")
    assert traces(mixed.store) == []


def test_a_mistake_erases_nothing(mixed, tmp_path):
    before = contents(mixed.store.folder)
    assert "Only user:ID or org:ID" in erase(mixed.store, "public")
    assert "is neither" in erase(mixed.store, "navy")
    assert "nothing of org:Navy" in erase(mixed.store, "org:Navy")
    assert "There is no store" in erase(Store(tmp_path / "none"), "org:navy")
    assert contents(mixed.store.folder) == before


def test_it_does_not_begin_if_a_partition_is_closed_to_it(mixed, monkeypatch):
    """Root may enter any folder, so the refusal is played."""
    closed, before = mixed.store.partition(Owner("user", "bo")).folder, contents(mixed.store.folder)
    monkeypatch.setattr(os, "access", lambda path, *_, **__: path != closed)
    assert "Erase as the user that the API runs as" in erase(mixed.store, "org:navy")
    assert contents(mixed.store.folder) == before
