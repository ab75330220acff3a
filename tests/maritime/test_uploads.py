"""`skylight-api load --url`."""

import gzip

import pytest
from typer.testing import CliRunner

from mothership.serving.bodies import BodyRule
from skylight_api.cli import app, remote
from skylight_api.web import app as web
from tests.maritime.support import Track, box, polygon, token, write_csv

pytestmark = pytest.mark.slow

LOADER = {"roles": ["analyst", "skylight-loader"], "org": "navy"}


def run(api, *words, **claims):
    where = ["--url", api.url, "--token", token("feed", **claims)]
    result = CliRunner().invoke(app, [*map(str, words), *where])
    return str(result.exception or result.output)


def test_files_are_sent_once_loaded_listed_and_removed(api, monkeypatch):
    (folder := api.folder / "exports").mkdir()
    rows = "mmsi;fecha;lat;lon\n351000001;01/02/2024 10:00;6,5;-80,25\n"
    (folder / "año.csv.gz").write_bytes(gzip.compress(rows.encode()))
    api.geojson(polygon(box(-81, 6, -80, 7))).rename(folder / "Banco.geojson")
    load = ["load", folder, "--owner", "org:navy"]

    assert "--date-order" in run(api, *load, **LOADER)
    assert api.skylight("regions search", org="navy").records == []
    assert "año.csv.gz: load 2" in run(api, *load, "--date-order", "dmy", **LOADER)

    found = api.skylight("tracks search --region banco", org="navy")
    assert found.column("time") == ["2024-02-01T10:00:00Z"]
    assert api.skylight("tracks search").records == []
    monkeypatch.setattr(remote, "MAX_UPLOAD_BYTES", 0)  # Whatever is sent now is refused.
    assert run(api, *load, "--date-order", "dmy", **LOADER).count("already loaded") == 2
    assert "One upload may have" in run(api, *load, "--date-order", "mdy", **LOADER)
    assert "Banco.geojson" in run(api, "loads", "--owner", "org:navy", **LOADER)
    assert "Removed load 2" in run(api, "remove", "2", "--owner", "org:navy", **LOADER)
    assert api.skylight("tracks search", org="navy").records == []


@pytest.mark.parametrize(
    ("claims", "owner", "cause"),
    [
        ({"org": "navy"}, "org:navy", "needs 'skylight-loader' in your token's 'roles'"),
        ({}, "user:feed", "needs 'skylight-loader'"),
        (LOADER, "public", "needs 'skylight-public-loader'"),
        (LOADER, "org:parks", "cannot act for 'org:parks'"),
        (LOADER, "user:ana", "cannot act for 'user:ana'"),
    ],
)
def test_only_those_who_are_allowed_load_list_and_remove(api, claims, owner, cause):
    api.load(Track(1).sail(0, 0), owner=owner)
    file = {"files": write_csv(api.folder, Track(2).sail(0, 0).rows).read_bytes()}

    for method, path in (("POST", ""), ("GET", ""), ("DELETE", "/1")):
        options = {"params": {"owner": owner}, "files": file}
        response = api.request(method, f"/v1/loads{path}", "feed", claims, **options)
        assert (response.status_code, cause in response.json()["detail"]) == (403, True)
    assert len(api.loader(owner).loads()) == 1


def test_an_uploads_name_is_only_a_name_and_its_size_is_limited(api, monkeypatch):
    content = write_csv(api.folder, Track(1).sail(9, 0).rows).read_bytes()

    def upload(content):
        options = {"params": {"owner": "public"}, "files": {"files": ("../../up.csv", content)}}
        return api.request(
            "POST", "/v1/loads", claims={"roles": "skylight-public-loader"}, **options
        )

    assert [each["name"] for each in upload(content).json()["items"]] == ["up.csv"]
    monkeypatch.setattr(web, "UPLOAD_BODY", BodyRule(1 << 20, is_streamed=True))
    refused = upload(content * 200)
    assert (refused.status_code, refused.json()["code"]) == (413, "too_large")


def test_the_demos_public_data_cannot_be_changed(demo_api):
    refusal = run(demo_api, "remove", "1", "--public", roles="skylight-public-loader")
    assert "Set SKYLIGHT_DB" in refusal


def test_a_tracker_table_is_uploaded_with_its_ids_type_and_unit(api):
    fixes = (f"PANGA-07,2024-03-10T{6 + n:02}:00,3,{n / 20 - 84},5.556" for n in range(3))
    (path := api.folder / "trackers.csv").write_text(
        "\n".join(["Unidad,time,lat,lon,speed", *fixes])
    )
    flags = ["--column", "vessel=Unidad", "--vessel-type", "fishing", "--speed-unit", "kmh"]

    report = run(api, "load", path, "--owner", "org:navy", *flags, **LOADER)

    assert "3 positions added" in report and "Times with no zone were taken as UTC" in report
    found = api.post("/v1/vessels/search", {}, org="navy").json()["items"]
    assert [(e["vessel_id"], e["mmsi"], e["type"]) for e in found] == [
        ("PANGA-07", None, "fishing")
    ]
    assert api.skylight("tracks search", org="navy").column("sog") == [3] * 3
