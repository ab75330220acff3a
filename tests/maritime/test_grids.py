"""A grid that is fitted to a screen, the days with data, and the version of the data."""

from urllib.parse import parse_qs

import pytest

from skylight_api.store import Store
from tests.maritime.support import Track, at, box, feature, polygon, serving_api

NEAR_SEAM = {"near": [180, 10], "radius": 200}
BY_CELL = {"by": ["cell"], "types": ["fishing"]}


@pytest.fixture(scope="module")
def sea(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grids")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load_regions(feature(polygon(box(-99.93, -0.5, -99.52, 0.5)), name="Bank"))
        api.load(
            Track(351_000_001).sail(10, 3, 70).sail(4, 3, 200),
            Track(351_000_002, (-99.8, 0.3), hour=24).sail(8, 3, 160),
            Track(351_000_003, (179.8, 10.01), hour=72).sail(8, 3),
            Track(351_000_004, (-99.7, 0), hour=96).sail(2, 12),
        )
        yield api


def aggregate(sea, **query):
    response = sea.post("/v1/events/aggregate", query)
    assert response.status_code == 200, response.text
    return response.json()


def hours_by_cell(page):
    return {(each["cell_lon"], each["cell_lat"]): each["hours"] for each in page["items"]}


@pytest.mark.parametrize(
    ("where", "size"),
    [
        ({}, 5),  # 81 degrees, the short way round.
        ({"regions": ["Bank"]}, 0.05),
        ({"mmsi": ["351000002"]}, 0.02),
        ({"regions": ["Bank"], "types": ["area_visit"]}, 0.05),
        (NEAR_SEAM, 0.05),
        ({"from": at(1000)}, 0.1),
    ],
)
def test_cells_are_sized_to_the_events_and_add_up_to_the_total(sea, where, size):
    query = BY_CELL | where

    page = aggregate(sea, **query, cells_across=20)

    assert page["query"]["cell"] == size
    fixed = aggregate(sea, **query, cell=size)
    assert page["items"] == fixed["items"]
    # Only a size that was asked for is kept by the map that the link opens.
    assert [parse_qs(each["link"]).get("cell") for each in (page, fixed)] == [
        None,
        [str(float(size))],
    ]
    total = aggregate(sea, **query | {"by": []})["total"]["hours"]
    assert sum(hours_by_cell(page).values()) == pytest.approx(total)


@pytest.mark.parametrize(
    ("where", "part", "wests"),
    [
        ({}, [-99.9, -1, -99.75, 1], {-99.9, -99.85, -99.8}),
        ({"regions": ["Bank"]}, [-100.5, -1, -99.86, 1], {-99.95, -99.9}),
        ({"regions": ["Bank"], "types": ["area_visit"]}, [-99.7, -1, -99.65, 1], {-99.7}),
        ({}, [179.92, 9, -179.93, 11], {179.9, 179.95, -180, -179.95}),
        ({"regions": ["Bank"]}, [10, 10, 11, 11], set()),
        ({"from": at(1000)}, [-180, -90, 180, 90], set()),
    ],
)
def test_a_part_of_a_grid_has_the_whole_grids_hours(sea, where, part, wests):
    query = BY_CELL | where | {"cell": 0.05}
    whole = hours_by_cell(aggregate(sea, **query))

    page = aggregate(sea, **query, cells_in=part)

    cells = hours_by_cell(page)
    assert {west for west, _ in cells} == wests
    # Each answer shares out its own last hundredths.
    assert cells == pytest.approx({k: v for k, v in whole.items() if k[0] in wests}, abs=0.0101)
    assert sum(cells.values()) == pytest.approx(page["total"]["hours"])


def test_days_with_data_are_told_from_days_without(sea):
    page = aggregate(sea, by=["day"], types=["fishing"], regions=["Bank"])

    assert [each["day"] for each in page["items"]] == ["2024-03-10", "2024-03-11"]
    stretches = page["provenance"]["coverage"]["stretches"]
    assert stretches == [["2024-03-10", "2024-03-11"], ["2024-03-14", "2024-03-14"]]
    empty = aggregate(sea, by=["day"], **{"from": at(1000)})
    assert empty["provenance"]["coverage"]["stretches"] == []


def test_the_version_changes_only_with_what_the_user_can_see(sea):
    def versions():
        return [sea.request("GET", "/v1/version", user).json()["version"] for user in ("a", "b")]

    own, other = versions()
    sea.post("/v1/watchlists/add", {"name": "Mine", "mmsi": ["351000001"]}, "a").raise_for_status()

    assert versions()[0] != own
    assert versions()[1] == other
