"""A tangled outline is refused before any repair, and a detailed one is still repaired."""

import json

import numpy as np
import pytest
import shapely

from mothership import workers
from mothership.worker_process import Ending
from skylight_api import stopping
from skylight_api.detection.shore import _read
from skylight_api.errors import BadFile, BadGeometry
from skylight_api.geometry import Area, from_geojson, normalise
from tests.maritime.support import feature, polygon
from tests.maritime.tangled import TANGLES, comb, parts, star, strips


@pytest.fixture
def no_repairs(monkeypatch):
    def forbidden(*arguments, **options):
        pytest.fail("A repair was begun")

    monkeypatch.setattr(shapely, "make_valid", forbidden)
    monkeypatch.setattr(shapely, "union_all", forbidden)
    monkeypatch.setattr(workers, "run_blocking", forbidden)


@pytest.mark.parametrize("geometry", TANGLES.values(), ids=TANGLES)
def test_a_tangle_is_refused_before_any_repair(no_repairs, geometry):
    with pytest.raises(BadGeometry, match="too tangled"):
        from_geojson(geometry)


def test_the_star_is_refused_by_every_way_in(api, no_repairs):
    geometry = TANGLES["a star"]
    for path, body in (("/v1/events/search", {}), ("/v1/areas/add", {"name": "Star"})):
        refusal = api.post(path, body | {"geometry": geometry})
        assert (refusal.status_code, refusal.json()["code"]) == (400, "bad_geometry")
        assert "too tangled" in refusal.json()["detail"]
    with pytest.raises(BadFile, match="too tangled"):
        api.load_regions(feature(geometry, name="Star"))


def test_plain_outlines_that_are_tangled_with_each_other_are_not_joined(api, no_repairs):
    combs = [polygon(comb(200)), polygon(comb(200, upright=False))]
    with pytest.raises(BadGeometry, match="too tangled"):
        Area(*(from_geojson(each).geometry for each in combs))
    with pytest.raises(BadFile, match="too tangled"):
        api.load_regions(*(feature(each, name="One area") for each in combs))


@pytest.mark.parametrize(
    "geometry",
    [
        polygon(comb(300, lean=10)),
        parts(strips(30, upright=True) + strips(30, upright=False)),
        parts([(np.array(star(64, 1, 1)) + np.array([n / 30, 0])).tolist() for n in range(100)]),
    ],
    ids=["survey lines", "crossing lanes", "buffers along a track"],
)
def test_an_intricate_outline_that_someone_might_draw_is_kept_whole(geometry):
    expected = shapely.union_all(shapely.get_parts(shapely.geometry.shape(geometry)))
    assert from_geojson(geometry).geometry.equals(expected)


def with_crossings(ring):
    points = shapely.get_coordinates(ring)
    for index in (len(points) // 5, len(points) // 2):
        points[[index, index + 3]] = points[[index + 3, index]]
    return shapely.Polygon(points)


def test_a_real_coast_of_300_000_points_with_a_few_crossings_is_repaired_elsewhere(monkeypatch):
    eurasia = _read("GSHHS_shp/i/GSHHS_i_L1.shp")[0]
    drawn = with_crossings(eurasia.exterior.segmentize(0.0075))
    assert shapely.get_num_coordinates(drawn) > 300_000
    monkeypatch.delattr(shapely, "make_valid")

    outline = normalise(drawn)

    assert "Self-intersection" in outline.repair
    assert outline.geometry.is_valid
    assert outline.geometry.area == pytest.approx(eurasia.area, rel=1e-5)


def test_a_repair_is_killed_when_its_request_is_stopped(monkeypatch):
    job, start, watchers = stopping.Job(), workers._start, []

    def start_and_stop(*arguments):
        watchers.append(start(*arguments))
        job.stop()
        return watchers[0]

    monkeypatch.setattr(workers, "_start", start_and_stop)
    with pytest.raises(stopping.Stopped):
        job.run(lambda: from_geojson(polygon(star(101))))
    assert watchers[0].returncode == Ending.ABANDONED


def test_two_drawings_of_one_coast_are_joined():
    coast = shapely.Polygon(_read("GSHHS_shp/i/GSHHS_i_L1.shp")[0].exterior)
    rounded = shapely.set_precision(coast, 0.0001)
    assert Area(coast, rounded).geometry.area == pytest.approx(coast.area, rel=1e-5)


def circle(points):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return shapely.Polygon(10 * np.column_stack([np.cos(angles), np.sin(angles)]))


def with_holes(shell, side):
    corners = [(x / 10, y / 10) for x in range(side) for y in range(side)]
    holes = [[(x, y), (x + 0.05, y), (x, y + 0.05)] for x, y in corners]
    return shapely.Polygon(shell.exterior, holes)


@pytest.mark.parametrize(
    "work",
    [
        pytest.param(lambda: normalise(with_holes(circle(100_000), 40)), id="many holes"),
        pytest.param(lambda: Area(*[circle(60_000)] * 2), id="coincident outlines"),
    ],
)
def test_valid_outlines_that_are_slow_for_geos_go_to_a_worker_first(monkeypatch, work):
    def in_this_process(*arguments, **options):
        pytest.fail("GEOS was asked where it cannot be stopped")

    monkeypatch.setattr(shapely, "is_valid", in_this_process)
    monkeypatch.setattr(shapely, "union_all", in_this_process)
    assert 300 < work().geometry.area < 315


@pytest.mark.slow
def test_real_zones_are_no_tangle_alone_or_together(real_data):
    zones = json.loads((real_data / "eez_focus_sea_only.geojson").read_text())["features"]
    outlines = [from_geojson(each).geometry for each in zones]
    largest = max(shapely.get_parts(outlines), key=lambda part: len(part.exterior.coords))

    assert Area(*outlines).geometry.area == pytest.approx(shapely.union_all(outlines).area)
    assert normalise(with_crossings(largest.exterior.segmentize(0.001))).geometry.is_valid
