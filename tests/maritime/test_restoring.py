"""A removed or replaced area or watch list can be restored, within limits of size and time."""

import io
import json
import shlex
from datetime import timedelta

import pyarrow as pa
import pytest
import shapely
from pyarrow.parquet import write_table

from skylight_api import backup
from skylight_api.scope import Owner
from skylight_api.store import Store, erasing
from tests.maritime.support import Track, box, polygon, serving_api
from tests.maritime.test_erasing import until
from tests.maritime.test_places import disc

ANA = Owner("user", "ana")


def add_area(api, name, geometry, **more):
    return api.post("/v1/areas/add", {"name": name, "geometry": geometry, "replace": True}, **more)


def removed(api, kind, user="ana", **claims):
    return (
        api.request("GET", f"/v1/{kind}/removed", user, claims).raise_for_status().json()["items"]
    )


def files(api):
    return list(api.store.partition(ANA).path("").iterdir())


def test_a_removed_watch_list_comes_back_with_the_command_that_the_summary_gives(api):
    api.load(Track(1).sail(0, 0), Track(2).sail(0, 0))
    ana, bo = {"org": "navy"}, {"user": "bo", "org": "navy"}
    api.skylight("watchlists add", "Ana's reefers", "--mmsi", "1,7", "--owner", "org", **ana)

    undo = api.skylight("watchlists remove", "Ana's reefers", "--owner", "org", **ana).summary[
        "undo"
    ]

    assert api.skylight("watchlists list", **bo).records == []
    assert api.skylight("watchlists removed", **bo).column("vessels") == [2]
    assert removed(api, "watchlists", "cy", org="parks") == removed(api, "areas", **bo) == []
    stranger = api.skylight("watchlists restore x --owner org:navy", user="cy", org="parks")
    assert stranger.error["code"] == "forbidden"
    restored = api.skylight("", *shlex.split(undo)[1:], **bo)
    assert restored.column("mmsi") == [["000000001", "000000007"]]
    found = api.skylight("tracks search --watchlist", "Ana's reefers", **ana)
    assert found.column("mmsi") == ["000000001"]
    assert removed(api, "watchlists", **ana) == []


def test_restoring_never_loses_the_current_one_of_that_name(api):
    for action, mmsi in (("add", ["1"]), ("remove", []), ("add", ["2"])):
        api.post(f"/v1/watchlists/{action}", {"name": "L", "mmsi": mmsi}).raise_for_status()

    assert api.skylight("watchlists restore L").error["code"] == "conflict"
    assert api.skylight("watchlists restore L --replace").column("mmsi") == [["000000001"]]
    assert api.skylight("watchlists restore L --replace").column("mmsi") == [["000000002"]]
    assert api.skylight("watchlists restore M").error["code"] == "not_found"


def test_any_replaced_or_removed_version_of_an_area_comes_back(api):
    for east in (1, 2, 2, 3):
        add_area(api, "Bank", polygon(box(0, 0, east, 1))).raise_for_status()
    api.skylight("areas remove Bank")

    versions = api.skylight("areas removed").column("id")

    assert len(versions) == 3
    assert api.skylight("areas restore bank").column("bounds") == [[0, 0, 3, 1]]
    assert api.skylight("areas restore --replace", versions[-1]).column("bounds") == [[0, 0, 1, 1]]
    assert api.skylight("regions search --at 0.5 0.5").column("name") == ["Bank"]
    assert api.skylight("regions search --at 1.5 0.5").records == []


def test_replacing_one_area_again_and_again_keeps_few_files_and_the_other_removals(api):
    add_area(api, "Reef", polygon(box(0, 0, 1, 1)))
    api.post("/v1/areas/remove", {"name": "Reef"})

    for east in range(1, 15):
        add_area(api, "Bank", polygon(box(0, 0, east, 1))).raise_for_status()

    assert [each["name"] for each in removed(api, "areas")] == ["Bank"] * 10 + ["Reef"]
    assert len(files(api)) == 12


@pytest.mark.slow
def test_the_quota_bounds_what_is_current_and_what_is_removed(jwks_url, tmp_path):
    store = Store(tmp_path / "store")
    with serving_api(store, jwks_url, tmp_path, skylight_owner_quota_mib=1) as api:
        detailed = disc(0, 30_000)  # About 0.4 MiB.
        statuses = [add_area(api, name, detailed).status_code for name in "ABC"]
        assert statuses == [200, 200, 413]
        assert add_area(api, "C", detailed).json()["code"] == "quota_exceeded"
        assert len(files(api)) == 2
        assert add_area(api, "C", detailed, user="bo").status_code == 200

        for old, new in ("AC", "BD", "CE"):
            api.post("/v1/areas/remove", {"name": old}).raise_for_status()
            add_area(api, new, detailed).raise_for_status()

        assert [each["name"] for each in removed(api, "areas")] == ["C", "B"]
        assert len(files(api)) == 4
        assert api.post("/v1/areas/restore", {"name": "C"}).json()["code"] == "quota_exceeded"
        vessels = [str(n) for n in range(5000)]
        added = [api.post("/v1/watchlists/add", {"name": n, "mmsi": vessels}) for n in "1234567"]
        assert (added[0].status_code, added[-1].status_code) == (200, 413)


@pytest.fixture
def emptied(api):
    add_area(api, "ZEBRA", polygon(box(0, 0, 1, 1)))
    api.post("/v1/watchlists/add", {"name": "ZEBRA", "mmsi": ["1"]})
    for kind in ("areas", "watchlists"):
        api.post(f"/v1/{kind}/remove", {"name": "ZEBRA"}).raise_for_status()
    return api


def test_after_thirty_days_it_is_deleted_though_its_owner_never_returns(
    emptied, jwks_url, tmp_path
):
    partition = emptied.store.partition(ANA)
    with partition.changing() as manifest:
        manifest.removed[0].at -= timedelta(days=30, minutes=1)
        manifest.removed[1].at -= timedelta(days=29)
    assert emptied.post("/v1/areas/restore", {"name": "ZEBRA"}).status_code == 404

    with serving_api(emptied.store, jwks_url, tmp_path):
        until(lambda: not files(emptied))

    assert [each.key for each in partition.read().removed] == ["watchlist:zebra"]


def test_a_backup_holds_what_was_removed_and_an_erasure_deletes_it(emptied):
    saved = io.BytesIO()
    backup.save(emptied.store.folder, saved)

    erasing.erase(emptied.store, ANA)
    assert removed(emptied, "areas") == removed(emptied, "watchlists") == []
    assert not emptied.store.partition(ANA).folder.exists()

    backup.restore(emptied.store.folder, io.BytesIO(saved.getvalue()))
    assert emptied.skylight("areas restore ZEBRA").column("bounds") == [[0, 0, 1, 1]]
    assert emptied.skylight("watchlists restore ZEBRA").column("mmsi") == [["000000001"]]


def test_lists_and_areas_of_format_1_are_served_and_can_be_removed_and_restored(api):
    partition = api.store.partition(ANA)
    partition.path("").mkdir(parents=True)
    outline = shapely.MultiPolygon([shapely.box(0, 0, 1, 1)]).wkb
    nothing = pa.nulls(1, pa.string())
    columns = {"key": ["area:bank"], "name": ["Bank"], "type": ["area"], "geometry": [outline]}
    columns |= dict.fromkeys(("country", "territory", "repair"), nothing)
    write_table(pa.table(columns), partition.path("regions.0.parquet"))
    manifest = {"format": 1, "owner": "user:ana", "areas": {"area:bank": "regions.0.parquet"}}
    manifest["watchlists"] = {"watchlist:old": {"name": "Old", "mmsi": [7, 351000001]}}
    (partition.folder / "manifest.json").write_text(json.dumps(manifest))

    def listed():
        return [api.skylight(f"{kind} list").records for kind in ("areas", "watchlists")]

    (area,), (watchlist,) = before = listed()
    for action in ("remove", "restore"):
        assert api.skylight(f"areas {action} Bank").code == 0
        assert api.skylight(f"watchlists {action} Old").code == 0

    assert (area["bounds"], watchlist["mmsi"]) == ([0, 0, 1, 1], ["000000007", "351000001"])
    assert listed() == before
    assert api.skylight("regions search --at 0.5 0.5").column("name") == ["Bank"]
