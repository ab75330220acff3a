"""The picture of a receipt: what it shows, to whom, and for how long."""

import re
from xml.etree import ElementTree

import httpx
import pytest

from skylight_api import drawing
from skylight_api.drawing import subjects
from skylight_api.reading.contents import Labels
from skylight_api.scope import Owner
from skylight_api.store import Store, erasing
from tests.maritime import fed
from tests.maritime.support import Track, box, feature, polygon, serving_api, token
from tests.maritime.test_receipts import ask

BANK = {"regions": ["Bank"]}
SVG = "{http://www.w3.org/2000/svg}"


def fill(api):
    api.load(
        Track(351000001, (-100, 0), name="ALBA").sail(2, 3).sail(1, 10).sail(1.25, 3),
        Track(412000002, (-100, 0.5), name="LUNA").sail(1.75, 3),
        Track(351000003, (-120, 0), name="CARGO", type=70).sail(6, 12),
    )
    api.load_regions(feature(polygon(box(-101, -1, -99, 1)), name="Bank"))
    api.load_regions(feature(polygon(box(0, -40, 1, -39)), name="Far"), labels=Labels(coarse=True))


@pytest.fixture(scope="module")
def sea(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        fill(api)
        yield api


@pytest.fixture(scope="module")
def restarted(sea, jwks_url):
    """An API on the same store, which has seen no search."""
    with serving_api(sea.store, jwks_url, sea.folder) as api:
        yield api


def path_of(api, path, query):
    return ask(api, path, query)[1].picture.path


def fetch(api, path, language="en", user="ana", **claims):
    headers = {"Authorization": f"Bearer {token(user, **claims)}", "Accept-Language": language}
    return httpx.get(api.url + path, headers=headers, timeout=60, verify=False)


def words_in(picture):
    return [each.text for each in ElementTree.fromstring(picture).iter(f"{SVG}text")]


def marks_in(picture):
    uses = ElementTree.fromstring(picture).iter(f"{SVG}use")
    return [(e.get("href")[1:], float(e.get("x")), float(e.get("y"))) for e in uses]


HOURS = "Hours of apparent fishing, in each cell of 0.1°"
FISHING = BANK | {"types": ["fishing"]}


@pytest.mark.parametrize(
    ("path", "query", "legend", "marks"),
    [
        ("events/search", BANK | {"limit": 1}, ["Apparent fishing events: 3", "Bank"], 3),
        ("events/search", {"flags": ["China"]}, ["Apparent fishing events: 1"], 1),
        ("events/aggregate", {"by": ["flag"]}, ["Apparent fishing events: 3"], 3),
        ("events/aggregate", {"by": ["region"]}, ["Apparent fishing events: 3", "Bank"], 3),
        ("events/aggregate", FISHING | {"by": ["cell"]}, [HOURS], 0),
        ("events/aggregate", FISHING | {"by": ["cell", "day"], "cells_across": 6}, [HOURS], 0),
        ("events/search", BANK | {"types": ["gap"]}, ["Nothing was found", "Bank"], 0),
        ("vessels/search", BANK, ["Vessels: 2", "Bank"], 2),
        ("vessels/aggregate", {"by": ["flag"], "types": ["fishing"]}, ["Vessels: 2"], 2),
        ("vessels/aggregate", BANK | {"by": ["cell"]}, ["Vessels, in each cell of 0.1°"], 0),
        ("vessels/profile", {"name": "ALBA"}, ["Apparent fishing events: 2", "Last position"], 3),
        ("tracks/search", BANK, ["351000001", "412000002", "Last position"], 2),
        (
            "tracks/aggregate",
            {"mmsi": ["351000003"], "from": "2024-03-10T01:00Z"},
            ["351000003"],
            1,
        ),
        ("regions/search", {"name": "Far"}, ["Far (coarse outline)"], 0),
        ("regions/aggregate", {"by": ["type"]}, ["Area of interest: 2"], 0),
    ],
)
def test_each_kind_of_result_has_its_picture_and_the_same_after_a_restart(
    sea, restarted, path, query, legend, marks
):
    _, receipt = ask(sea, path, query)
    response = fetch(sea, receipt.picture.path)

    assert (response.status_code, response.headers["content-type"]) == (200, "image/svg+xml")
    assert set(legend) <= set(words_in(response.text))
    assert any(re.match(r"[\d,.]+ nm", each) for each in words_in(response.text))
    assert len(marks_in(response.text)) == marks
    assert receipt.picture.description in receipt.translations["es"]
    assert fetch(restarted, receipt.picture.path).text == response.text


def test_a_total_of_very_many_positions_is_drawn_from_their_counts(sea, monkeypatch):
    monkeypatch.setattr(subjects, "MOST_POSITIONS", 10)
    picture = fetch(sea, path_of(sea, "tracks/aggregate", BANK | {"by": ["day"]})).text
    assert any(each.startswith("AIS positions, in each cell") for each in words_in(picture))


def test_a_picture_speaks_its_readers_language(sea):
    path = path_of(sea, "events/aggregate", FISHING | {"by": ["cell"]})
    words = words_in(fetch(sea, path, "es").text)
    assert {"Horas de pesca aparente, en cada celda de 0,1°", "100°O"} <= set(words)


def test_where_nothing_could_have_been_found_no_empty_sea_is_shown(sea):
    _, receipt = ask(sea, "events/search", {"regions": ["Far"]})
    assert (receipt.title.startswith("No coverage"), receipt.picture) == (True, None)


def test_a_search_draws_nothing(sea, monkeypatch):
    monkeypatch.delattr(drawing, "draw")
    assert path_of(sea, "events/search", BANK)


def test_only_the_user_who_got_a_result_gets_its_picture(sea, restarted):
    path = path_of(sea, "vessels/search", {})

    for api in (sea, restarted):
        assert fetch(api, path, user="bo").status_code == 404
        assert fetch(api, path, org="navy").status_code == 404  # She would now see other data.
        assert httpx.get(api.url + path, verify=False).status_code == 401
        assert fetch(api, path).status_code == 200


def test_a_damaged_path_has_no_picture(sea, restarted):
    path, other = (path_of(sea, "events/search", {"flags": [each]}) for each in ("PAN", "CHN"))
    start, _, query = path.partition("&query=")
    damaged = [start, path[:-6], f"{start}&query=%C3%A9", path.replace("/events/", "/tracks/")]
    for each in [*damaged, other.partition("&")[0] + f"&query={query}"]:
        assert fetch(restarted, each).json()["code"] == "not_found"


def test_newer_data_is_never_drawn_beside_older_figures(api, jwks_url):
    fill(api)
    area = {"name": "Mine", "geometry": polygon(box(-101, -1, -99, 0.2))}
    api.post("/v1/areas/add", area)
    api.post("/v1/watchlists/add", {"name": "Few", "mmsi": ["351000001"]})
    queries = {"all": {}, "area": {"regions": ["Mine"]}, "list": {"watchlist": "Few"}}
    paths = {name: path_of(api, "events/search", query) for name, query in queries.items()}
    pictures = {name: fetch(api, path).text for name, path in paths.items()}
    total = path_of(api, "vessels/aggregate", {})

    def drawn_after_a_restart():
        with serving_api(api.store, jwks_url, api.folder) as again:
            answers = {name: fetch(again, path) for name, path in paths.items()}
        assert all(e.status_code == 404 or e.text == pictures[n] for n, e in answers.items())
        return [name for name, each in answers.items() if each.status_code == 200]

    api.post("/v1/watchlists/add", {"name": "Few", "mmsi": ["412000002"]})
    assert drawn_after_a_restart() == ["all", "area"]
    api.post("/v1/areas/add", area | {"geometry": polygon(box(-101, -1, -99, 1)), "replace": True})
    assert drawn_after_a_restart() == ["all"]
    api.load(Track(351000009, (-100, -0.5)).sail(2, 3))
    assert drawn_after_a_restart() == []

    assert {name: fetch(api, path).text for name, path in paths.items()} == pictures
    assert fetch(api, total).status_code == 404  # Its places were never looked up.
    assert len(marks_in(fetch(api, path_of(api, "events/search", {})).text)) == 4


def test_a_total_keeps_its_picture_while_a_feed_goes_on(api):
    loader, first = api.loader(), Track(351000001).sail(3, 3)
    fed.feed(loader, [first], (0, 1))
    total = path_of(api, "vessels/aggregate", {})
    fed.feed(loader, [first, Track(351000009, (-100, -0.5)).sail(3, 3)], (1, 2))
    assert len(marks_in(fetch(api, total).text)) == 1
    assert len(marks_in(fetch(api, path_of(api, "vessels/aggregate", {})).text)) == 2


def test_an_erased_users_picture_is_gone(api):
    api.load(Track(351000001).sail(2, 3), owner="user:ana", labels=Labels(synthetic=True))
    path = path_of(api, "tracks/search", {})
    assert "SYNTHETIC demo data" in words_in(fetch(api, path).text)
    erasing.erase(api.store, Owner.parse("user:ana"))
    assert fetch(api, path).status_code == 404


def test_an_outline_too_long_for_a_path_is_still_drawn(sea):
    edge = [[-101 + n / 700, -1 - (n * n % 97) / 1e4] for n in range(1400)]
    query = {"geometry": polygon([*edge, [-99, 1], [-101, 1], edge[0]])}
    path = path_of(sea, "vessels/aggregate", query)
    assert len(path) < 100
    assert {"Vessels: 2", "The query's geometry"} <= set(words_in(fetch(sea, path).text))


def test_an_areas_name_stays_text(sea):
    name = '</text><script>"&\x1b' + "W" * 150
    sea.post("/v1/areas/add", {"name": name, "geometry": polygon(box(-101, -1, -99, 1))}, "cy")
    headers = {"Mothership-Receipts": "1", "Authorization": f"Bearer {token('cy')}"}
    _, receipt = ask(sea, "events/search", {"regions": [name]}, headers)
    picture = fetch(sea, receipt.picture.path, user="cy").text
    (shown,) = (each for each in words_in(picture) if each.startswith("Private area “</text>"))
    assert ("…" in shown, len(shown) < 80, "<script" in picture) == (True, True, False)
