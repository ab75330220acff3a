"""Uploads are loaded in a worker, in turns, while their client waits, and within a quota."""

import asyncio
import gzip
import json
import random
from pathlib import Path

import httpx
import pytest

from mothership.errors import TooLarge
from skylight_api.scope import Owner
from skylight_api.store import Store, loading
from skylight_api.store.disk import locked
from skylight_api.store.loading import Loader
from skylight_api.web import loads
from tests.maritime.support import Track, box, feature, polygon, serving_api, token, write_csv

AREA = json.dumps(feature(polygon(box(0, 0, 1, 1)), name="Bank")).encode()


async def upload(api, content, user="ana", owner="user"):
    headers = {"Authorization": f"Bearer {token(user, roles='skylight-loader', org='navy')}"}
    async with httpx.AsyncClient(base_url=api.url, headers=headers, timeout=None) as http:
        return await http.post("/v1/loads", params={"owner": owner}, files={"files": content})


@pytest.mark.slow
async def test_a_load_that_outgrows_its_memory_is_killed_and_leaves_nothing(api, monkeypatch):
    monkeypatch.setattr(loads, "MEBIBYTES", 400)
    bomb = gzip.compress(b'{"features":[' + b'["ab","cd"],   ' * 4_000_000 + b"0]}", 1)

    refusal = await upload(api, bomb)

    assert refusal.status_code == 413
    assert "limit of 400 MiB of memory. Nothing was loaded" in refusal.json()["detail"]
    assert [path for path in api.store.folder.rglob("*") if path.is_file()] == []


def waiting_for_the_lock_of(folder):
    inode = f":{folder.stat().st_ino} "
    return any(
        "->" in each and inode in each for each in Path("/proc/locks").read_text().split("\n")
    )


async def stuck_upload(api, folder, **who):
    """Start a load that cannot end while the test holds the lock of its owner's folder."""
    task = asyncio.create_task(upload(api, AREA, **who))
    while not waiting_for_the_lock_of(folder):
        await asyncio.sleep(0.05)
    return task


async def test_a_load_ends_with_its_client(api):
    folder = api.loader("user:ana").partition.folder
    folder.mkdir(parents=True)
    with locked(folder):
        (await stuck_upload(api, folder)).cancel()
        while waiting_for_the_lock_of(folder):
            await asyncio.sleep(0.05)
    assert api.loader("user:ana").loads() == []


@pytest.mark.slow
async def test_nobody_waits_for_the_loads_of_one_user_or_of_one_organisation(api):
    folder = api.loader("org:navy").partition.folder
    folder.mkdir(parents=True)
    with locked(folder):
        waiting = [
            await stuck_upload(api, folder, owner="org:navy"),
            asyncio.create_task(upload(api, AREA)),
            asyncio.create_task(upload(api, AREA, "eva", "org:navy")),
        ]
        for _ in range(2):  # By the second time, those two are certainly in line.
            assert (await upload(api, AREA, "ben")).status_code == 200
        assert not any(task.done() for task in waiting)

    assert [each.status_code for each in await asyncio.gather(*waiting)] == [200] * 3


@pytest.mark.slow
async def test_many_removals_by_one_user_do_not_get_ahead_of_a_colleague(api):
    folder = api.loader("org:navy").partition.folder
    folder.mkdir(parents=True)
    headers = {"Authorization": f"Bearer {token(roles='skylight-loader', org='navy')}"}
    async with httpx.AsyncClient(base_url=api.url, headers=headers, timeout=None) as http:
        with locked(folder):
            removals = [
                asyncio.create_task(http.delete("/v1/loads/99?owner=org:navy")) for _ in range(18)
            ]
            refusal = await next(asyncio.as_completed(removals))  # One works, and 16 may wait.
            evas = asyncio.create_task(upload(api, AREA, "eva", "org:navy"))

        assert (refusal.status_code, (await evas).status_code) == (429, 200)
        assert sum(not task.done() for task in removals) > 8
        for task in removals:
            task.cancel()
        await asyncio.wait(removals)


@pytest.mark.slow
async def test_an_upload_over_its_owners_quota_is_refused(jwks_url, tmp_path):
    draw = random.Random(1).random  # Positions that do not compress.
    rows = (f"{351_000_000 + n},2024-03-01T00:00:00Z,{draw()},{draw()}" for n in range(80_000))
    content = "\n".join(["mmsi,time,lon,lat", *rows]).encode()
    store = Store(tmp_path / "store")
    with serving_api(store, jwks_url, tmp_path, skylight_load_quota_mib=1) as api:
        refusal = await upload(api, content)

    assert (refusal.status_code, refusal.json()["code"]) == (413, "quota_exceeded")
    assert api.loader("user:ana").loads() == []


@pytest.mark.slow
def test_the_quota_counts_derived_events_and_removing_a_load_makes_room(api):
    api.load(Track(1).sail(2, 3), owner="user:ana")
    partition = api.loader("user:ana").partition
    used = sum(path.stat().st_size for path in partition.folder.rglob("*.parquet"))
    loader = Loader(api.store, Owner.parse("user:ana"), quota_bytes=used * 3 // 2)
    later = write_csv(api.folder, Track(1, hour=240).sail(2, 3).rows)

    with pytest.raises(TooLarge, match="user:ana would have more"):
        loader.load([later])
    assert len(loader.loads()) == 1
    loader.remove(1)
    assert loader.load([later])[0].added == 25


@pytest.mark.parametrize("limit", ["MAX_BOUNDARY_BYTES", "MAX_LIST_BYTES"])
def test_what_every_query_holds_in_memory_is_limited_too(api, monkeypatch, limit):
    monkeypatch.setattr(loading, limit, 0)
    loader = Loader(api.store, Owner.parse("user:ana"), quota_bytes=2**30)
    with pytest.raises(TooLarge, match="An owner may have"):
        loader.load([api.geojson(json.loads(AREA))])


@pytest.mark.slow
def test_thousands_of_tiny_zones_are_over_the_quota_by_their_spellings(api):
    zones = [
        feature(polygon(box(0, 0, 1, 1)), MRGID=n, GEONAME=f"Germany EEZ (p{n})", ISO_SOV1="USA")
        for n in range(1, 2001)
    ]
    path = api.folder / "zones.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": zones}))
    loader = Loader(api.store, Owner.parse("user:ana"), quota_bytes=2**30)
    with pytest.raises(TooLarge, match="1,800 EEZs"):
        loader.load([path])
