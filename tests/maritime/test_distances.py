"""What lies within a distance of a point or a region, anywhere on the globe."""

from urllib.parse import parse_qs

import numpy as np
import pytest
import shapely
from pyproj import Geod

from skylight_api import buffers
from skylight_api.errors import BadGeometry
from skylight_api.geometry import Area, from_geojson
from skylight_api.store import Store
from tests.maritime.support import Track, box, feature, polygon, serving_api

GLOBE = Geod(ellps="WGS84")
NM = 1852


def away(lon, lat, bearings, metres):
    return GLOBE.fwd(*np.broadcast_arrays(lon, lat, bearings, metres))[:2]


@pytest.mark.parametrize(
    ("lon", "lat", "nm"),
    [(-80, 7, 0.1), (179.9, -17, 50), (-180, 80, 700), (10, 90, 100), (30, -89, 60), (9, 45, 3000)],
)
def test_a_circle_has_its_radius_in_every_direction(lon, lat, nm):
    circle = buffers.circle(lon, lat, nm)
    area, bearings = Area(circle.geometry), np.arange(0, 360, 0.37)

    assert circle.geometry.is_valid and circle.error_metres <= max(0.5, nm * NM / 50_000 + 1e-9)
    assert area.holds(*away(lon, lat, bearings, nm * NM - circle.error_metres)).all()
    assert not area.holds(*away(lon, lat, bearings, nm * NM + circle.error_metres)).any()


@pytest.mark.parametrize(
    ("rings", "nm"),
    [
        ([box(-80, 7, -79.9, 7.1)], 1),
        ([box(177, 70, -178, 80)], 100),
        ([box(0, 86, 40, 88)], 200),
        ([box(-70, -50, 120, -30)], 300),
        ([box(0, 0, 3, 3), box(0.5, 0.5, 2.5, 2), box(1, 2.4, 1.1, 2.5)], 20),
        ([[[0, 60], [4, 60], [4, 61], [2, 60.995], [0, 61], [1, 60.5], [0, 60]]], 40),
    ],
    ids=["small", "across 180", "over the pole", "wide", "holes", "bays"],
)
def test_a_grown_outline_holds_what_is_within_the_distance_and_no_more(rings, nm):
    outline = from_geojson(polygon(*rings)).geometry
    grown = buffers.grow(outline, nm)
    # The reference is the least distance to points that lie densely along the boundary.
    shore = shapely.get_coordinates(shapely.segmentize(outline.boundary, nm / 60 / 25))
    random = np.random.default_rng(1)
    start = shore[random.integers(len(shore), size=200)].T
    bearings = random.uniform(0, 360, 200)
    lon, lat = away(*start, bearings, random.uniform(0.9, 1.6, 200) * nm * NM)
    distance = np.array(
        [
            GLOBE.inv(*np.broadcast_arrays(x, y, *shore[abs(shore[:, 1] - y) < nm / 30].T))[2].min()
            for x, y in zip(lon, lat, strict=True)
        ]
    )
    distance[shapely.intersects_xy(outline, lon, lat)] = 0
    clear = np.abs(distance - nm * NM) > grown.error_metres

    assert grown.geometry.is_valid and grown.geometry.covers(outline)
    assert grown.error_metres == pytest.approx(nm * NM / 1000)
    assert (Area(grown.geometry).holds(lon, lat) == (distance < nm * NM))[clear].all()
    assert 0 < (distance > nm * NM).sum() < 200


def test_an_island_too_small_to_survive_thinning_is_still_grown():
    speck = from_geojson(polygon(box(5, 5, 5.00001, 5.00001))).geometry
    area = Area(buffers.grow(speck, 100).geometry)
    assert area.holds(*away(5, 5, 45, np.array([99.8, 100.2]) * NM)).tolist() == [True, False]


def test_too_much_work_is_refused_before_any_piece_is_grown(monkeypatch):
    monkeypatch.setattr(buffers, "USUAL_POINTS", 100)
    monkeypatch.setattr(buffers, "MAX_POINTS", 100)
    monkeypatch.delattr(shapely, "buffer")
    with pytest.raises(BadGeometry, match="too long and detailed to grow by only 1 nm"):
        buffers.grow(shapely.MultiPolygon([shapely.box(0, 0, 5, 5)]), 1)


def test_a_detailed_outline_is_grown_where_it_can_be_stopped(monkeypatch):
    detailed = shapely.MultiPolygon([shapely.Point(0, 0).buffer(1, quad_segs=5000)])
    monkeypatch.delattr(shapely, "simplify")
    assert buffers.grow(detailed, 60).geometry.bounds == pytest.approx([-2, -2, 2, 2], abs=0.01)


@pytest.fixture(scope="module")
def reef(jwks_url, tmp_path_factory):
    """A reserve just west of 180 degrees, and vessels 4 and 6 nm east of its corner."""
    folder = tmp_path_factory.mktemp("reef")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load_regions(feature(polygon(box(179.5, 60, 179.95, 60.5)), name="Reef", type="mpa"))
        api.load(*(Track(n, GLOBE.fwd(179.95, 60, 90, n * NM)[:2]).sail(0, 0) for n in (4, 6)))
        yield api


def linked(result):
    return parse_qs(result["link"].partition("#")[2])


def test_near_finds_what_is_in_the_circle_and_the_link_carries_it(reef):
    result = reef.skylight("vessels search --near 179.95 60 --radius 5").result
    (boundary,) = result["provenance"]["boundaries"]

    assert [each["mmsi"] for each in result["records"]] == ["000000004"]
    assert boundary["area_km2"] == pytest.approx(np.pi * (5 * 1.852) ** 2, rel=1e-4)
    link = linked(result)
    assert (link["near"], link["radius"]) == (["179.95", "60.0"], ["5.0"])
    assert "geometry" not in link
    assert reef.skylight("regions search --near -179.9 60.2 --radius 5").column("name") == ["Reef"]
    assert reef.skylight("regions search --near -179.9 60.2 --radius 4").records == []


def test_a_buffer_grows_a_region_or_a_geometry_once(reef):
    drawn = reef.geojson(polygon(box(179.5, 60, 179.95, 60.5)))
    plain = linked(reef.skylight("vessels search --geometry", drawn).result)
    for area in (["--region", "Reef"], ["--geometry", drawn]):
        result = reef.skylight("vessels search --buffer 5", *area).result
        (boundary,) = result["provenance"]["boundaries"]

        assert [each["mmsi"] for each in result["records"]] == ["000000004"]
        assert boundary["precision"].startswith("5 vertices")
        assert boundary["precision"].endswith("grown by 5 nm, to within 10 m")
        assert linked(result)["buffer"] == ["5.0"]
    assert linked(result)["geometry"] == plain["geometry"]
