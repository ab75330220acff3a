"""Writers and replicas that share a bucket, each with a cache of its own."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from skylight_api import backup
from skylight_api.cli import app
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from tests.maritime import test_erasing
from tests.maritime.stored import paths_with, rows_of
from tests.maritime.support import Track, serving_api, write_csv
from tests.maritime.test_erasing import ZEBRA, names, seen_by
from tests.maritime.test_satellites import seen as detected

pytestmark = pytest.mark.slow

ANA = Owner("user", "ana")


def run(*words):
    result = CliRunner().invoke(app, list(map(str, words)))
    return str(result.exception or result.output)


def fill(api, owner, mmsi, name, **member):
    """Give an owner positions, a boundary, an area, a watch list and a satellite's detection."""
    test_erasing.fill(api, owner, mmsi, name, **member)
    api.load([detected(23, scene_id=name)], owner=owner)


def detections(api, **claims):
    return api.post("/v1/events/search", {"types": ["detection"]}, **claims).json()["items"]


def traces(place, replicas, *words):
    cached = [path for each in replicas for path in paths_with(each.store.folder, *words)]
    return [*place.objects_with(*words), *cached]


def test_each_replica_answers_as_a_folder_does(replicas, api):
    for each in (replicas[0], api):
        each.load(Track(1, hour=22).sail(5, 0))
        fill(each, "org:navy", 2, "NAVY", org="navy")

    def seen(each, **claims):
        """Areas and lists are left out: each says when it was made."""
        return seen_by(each, "ana", **claims)[:2]

    assert seen(replicas[1], org="navy") == seen(api, org="navy") != seen(api)
    assert seen(replicas[1]) == seen(api)
    assert detections(replicas[1], org="navy") == detections(api, org="navy") != []
    assert seen_by(replicas[1], "ana", org="navy") == seen_by(replicas[0], "ana", org="navy")


def test_an_upload_to_one_replica_is_exported_and_removed_by_the_other(replicas, place):
    first, second = replicas
    loader, where = {"roles": ["skylight-loader"]}, {"owner": "user:ana"}
    file = write_csv(first.folder, Track(ZEBRA, name="ZEBRA").sail(1, 5).rows).read_bytes()
    sent = first.request("POST", "/v1/loads", claims=loader, params=where, files={"files": file})
    assert sent.status_code == 200, sent.text

    for each in replicas:
        exported = each.post("/v1/tracks/export?format=csv", {}).raise_for_status()
        assert sum(str(ZEBRA) in line for line in exported.text.splitlines()) == 13
    second.request("DELETE", "/v1/loads/1", claims=loader, params=where).raise_for_status()

    assert traces(place, replicas, "ZEBRA", ZEBRA) == []
    assert names(first, "ana") == []


def test_writers_at_once_lose_and_double_nothing(open_store, tmp_path):
    tracks = [Track(mmsi).sail(0.25, 5) for mmsi in range(1, 13)]
    files = [write_csv(tmp_path, each.rows) for each in tracks]

    def load(store, own):
        for file in [files[0], *own]:  # All of them load the first.
            Loader(store, PUBLIC).load([file])

    with ThreadPoolExecutor() as pool:
        list(pool.map(load, [open_store() for _ in range(3)], [files[n::3] for n in range(3)]))

    partition = open_store().partition(PUBLIC)
    assert [load.number for load in partition.read().loads] == list(range(1, 13))
    assert rows_of(partition, "mmsi") == [(mmsi,) for mmsi in range(1, 13) for _ in range(4)]


def test_erasure_leaves_nothing_in_the_bucket_or_in_any_cache(replicas, place, monkeypatch):
    first, second = replicas
    first.load(Track(1, hour=22).sail(5, 0))
    fill(first, "org:navy", ZEBRA, "ZEBRA", org="navy")
    first.load(Track(3, name="LUMINOSA", hour=22).sail(5, 0), owner="user:ana")
    for each in replicas:  # Ana's digests now rest on the navy's rows.
        assert "ZEBRA" in names(each, "ana", org="navy")
        assert detections(each, org="navy")
        assert each.post("/v1/tracks/search", {"limit": 1}, org="navy").json()["next"]
        assert paths_with(
            each.store.folder / second.loader("user:ana").partition.folder.name, ZEBRA
        )

    assert "3 loads" in run("erase", "--db", place.url, "--owner", "org:navy")

    assert traces(place, replicas, "ZEBRA", ZEBRA, Owner("org", "navy").digest, "navy") == []
    assert [sorted(names(each, "ana", org="navy")) for each in replicas] == [
        ["ALBATROSS", "LUMINOSA"]
    ] * 2
    second.load(Track(4, name="AGAIN").sail(1, 0), owner="org:navy")
    assert "AGAIN" in names(first, "ana", org="navy")

    monkeypatch.setenv("SKYLIGHT_DB", place.url)
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    assert "Erased user:ana" in run("erase-user", "ana")
    assert traces(place, replicas, "LUMINOSA", ANA.digest) == []


def test_a_removed_load_leaves_nothing_in_merged_files_or_the_log(replicas, place):
    first, second = replicas
    secret = first.load(Track(ZEBRA, name="ZEBRA").sail(0.25, 5))
    for mmsi in range(1, 10):
        first.load(Track(mmsi).sail(0.25, 5))
        if mmsi in (1, 9):  # Before and after the files are merged.
            assert "ZEBRA" in names(second, "ana")
    key = first.loader().loads()[0].key

    assert "Removed" in run("remove", secret.number, "--db", place.url, "--public")

    assert traces(place, replicas, "ZEBRA", ZEBRA, secret.name, key) == []
    assert len(names(second, "ana")) == 9


def test_a_backup_goes_from_a_bucket_to_a_folder_and_back(start_replica, place, jwks_url, tmp_path):
    first = start_replica()
    first.load(Track(1, hour=22).sail(5, 0))
    fill(first, "user:ana", 2, "OWN")
    before, folder, url = seen_by(first, "ana"), tmp_path / "restored", f"{place.url}-restored"
    folder.mkdir()

    for source, target in ((place.url, folder), (folder, url)):
        backup.save(source, saved := io.BytesIO())
        backup.restore(target, io.BytesIO(saved.getvalue()))

    with backup.open_store(url) as store:
        for each in (Store(folder), store):
            with serving_api(each, jwks_url, tmp_path) as api:
                assert (seen_by(api, "ana"), len(detections(api))) == (before, 1)
    with pytest.raises(backup.BadStore, match="is in use"):
        backup.restore(url, io.BytesIO(saved.getvalue()))


def test_a_wrong_address_or_key_is_explained(place, monkeypatch):
    def said(url):
        return run("loads", "--public", "--db", url)

    assert said(place.url) == f"There is no store at {place.url}."
    assert "Give a folder or s3://BUCKET/PREFIX" in said("gs://bucket/prefix")
    assert "Give a folder or s3://BUCKET/PREFIX" in said(f"{place.url}/../other")
    monkeypatch.setenv("SKYLIGHT_BUCKET_SECRET", "wrong-secret")
    assert "SignatureDoesNotMatch" in said(place.url)
    monkeypatch.delenv("SKYLIGHT_BUCKET_SECRET")
    assert "Set both SKYLIGHT_BUCKET_KEY_ID and SKYLIGHT_BUCKET_SECRET" in said(place.url)
