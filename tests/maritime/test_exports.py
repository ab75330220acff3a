"""A whole result as one file, which is what the map's Save downloads."""

import csv
import io
import json
import threading

import httpx
import pytest
import shapely

from skylight_api.answering import presence
from skylight_api.store import Store
from skylight_api.web import exports, writing
from tests.maritime.support import Track, box, feature, polygon, serving_api, token

ROUND = shapely.Point(-99.5, 0).buffer(1, quad_segs=400).__geo_interface__
"""It has too many vertices for the map, which draws it thinned."""


@pytest.fixture(scope="module")
def api(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(
            Track(351000001, (-99.9, 0), name="ÑANDÚ").sail(2, 3).sail(1, 10).sail(2, 3),
            Track("002320001", (-99.9, 0.5), name='=HYPERLINK("x")').sail(2, 3),
            Track(351000003, (-120, 0), name="A;=1+1", type=70, minutes=1).sail(30, 12),
        )
        api.load(Track(412000004, (-99.9, -0.5), name="SECRET").sail(2, 3), owner="user:bo")
        api.load_regions(feature(ROUND, name="Bank"), feature(polygon(box(0, 0, 1, 1)), name="Far"))
        yield api


def export(api, path, query, format="csv", **options):
    response = api.request("POST", f"/v1/{path}/export?format={format}", json=query, **options)
    assert response.status_code == 200, response.text
    return response


def rows_of(response, **dialect):
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig")), **dialect))


@pytest.mark.parametrize(
    ("path", "query", "command"),
    [
        ("events", {"regions": ["Bank"]}, "events search --region Bank"),
        ("vessels", {}, "vessels search"),
        ("tracks", {"limit": 5}, "tracks search"),
        ("regions", {"with_geometry": True, "simplified": True}, "regions search"),
        ("events/aggregate", {"by": ["cell"]}, "events aggregate --by cell"),
        ("events", {"regions": ["Far"]}, "events search --region Far"),
    ],
)
def test_a_file_is_the_one_that_the_command_writes(api, monkeypatch, path, query, command):
    monkeypatch.setattr(exports, "CHUNK_CHARS", 20_000)
    assert api.skylight(f"{command} --csv out.csv --geojson out.geojson").code == 0

    table, shapes = (export(api, path, query, format) for format in ("csv", "geojson"))

    assert table.content == b"\xef\xbb\xbf" + (api.folder / "out.csv").read_bytes()
    ours, theirs = shapes.json(), json.loads((api.folder / "out.geojson").read_text())
    for each in (ours, theirs):
        del each["provenance"]["queried_at"], each["query"]
    assert ours == theirs
    assert len(rows_of(table)) - 1 == len(ours["features"]) == ours["count"]
    assert (ours["count"] > 0) == ("Far" not in command)


def test_a_table_can_say_what_was_searched_and_says_what_its_cells_are(api):
    query = {"by": ["cell"], "cell": 0.5, "regions": ["Bank"], "flags": ["Panama", "China"]}
    query["vessels"] = ["=1", "351000001", *(f"NOBODY {n}" for n in range(100))]

    headings, *rows = rows_of(export(api, "events/aggregate", query, "csv&with_query=true"))

    first = dict(zip(headings, rows[0], strict=True))
    assert (first["query_area"], first["query_flags"]) == ("Bank", "CHN, PAN")
    assert (first["cell_degrees"], first["cell_corner"]) == ("0.5", "south-west")
    assert first["query_vessels"].startswith("'=1, 351000001, ")
    assert first["query_vessels"].endswith("…")


def test_no_spreadsheet_finds_a_formula_in_a_file(api):
    response = export(api, "vessels", {})

    for separator in ",;":
        cells = [cell for row in rows_of(response, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip('"').startswith("=")]
    names = {row[rows_of(response)[0].index("name")] for row in rows_of(response)[1:]}
    assert names == {"ÑANDÚ", '\'=HYPERLINK("x")', "A;'=1+1"}


def test_a_file_has_only_what_its_user_may_see(api):
    assert "SECRET" in export(api, "vessels", {}, user="bo").text
    assert "SECRET" not in export(api, "vessels", {}).text
    assert httpx.post(f"{api.url}/v1/vessels/export", json={}, verify=False).status_code == 401


def test_a_file_is_in_its_readers_language(api):
    headers = {"Authorization": f"Bearer {token()}", "Accept-Language": "es"}
    response = httpx.post(f"{api.url}/v1/events/export", json={}, headers=headers, verify=False)
    assert '"pesca aparente"' in response.text
    assert response.headers["content-disposition"] == 'attachment; filename="events.csv"'


def test_a_result_that_is_too_large_is_refused_and_not_cut(api, monkeypatch):
    monkeypatch.setattr(presence, "MAX_RESULTS", 100)
    refused = api.post("/v1/tracks/export", {})
    assert (refused.status_code, refused.json()["code"]) == (422, "too_many_results")
    assert api.post("/v1/tracks/export?format=xlsx", {}).json()["code"] == "invalid_request"


def test_a_failure_half_way_breaks_the_download_and_frees_its_place(api, monkeypatch):
    records = writing.records

    def failing(rows, *rest):
        yield from records(rows.slice(0, 1000), *rest)
        raise OSError("The disk is gone.")

    with monkeypatch.context() as patch:
        patch.setattr(exports, "CHUNK_CHARS", 1000)
        patch.setattr(writing, "records", failing)
        with pytest.raises(httpx.TransportError):
            api.post("/v1/tracks/export", {})
    assert len(rows_of(export(api, "tracks", {}))) > 1800


def test_a_file_is_sent_while_it_is_written_and_holds_up_no_search(api, monkeypatch):
    records, go_on = writing.records, threading.Event()

    def pausing(rows, *rest):
        yield from records(rows.slice(0, 1000), *rest)
        if len(rows) > 1000:
            assert go_on.wait(60)

    monkeypatch.setattr(exports, "CHUNK_CHARS", 1000)
    monkeypatch.setattr(writing, "records", pausing)
    asking = {"json": {}, "headers": {"Authorization": f"Bearer {token()}"}, "verify": False}
    try:
        with httpx.stream("POST", f"{api.url}/v1/tracks/export", **asking) as response:
            lines = response.iter_lines()
            assert len([next(lines) for _ in range(900)]) == 900
            assert api.post("/v1/vessels/search", {}).json()["count"] == 3
    finally:
        go_on.set()
    assert export(api, "vessels", {})  # The download that was left has given up its place.
