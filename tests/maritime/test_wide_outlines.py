"""Which way round the Earth an outline goes, and what a repair keeps."""

import json

import pytest
import shapely

from skylight_api.geometry import from_geojson, normalise
from skylight_api.regions import Measures, as_geojson, for_clients
from tests.maritime.support import Track, box, feature, polygon

EARTH_KM2 = 510_065_622


def reach(ring, *holes):
    """The western and eastern ends of the outline, and its area in square degrees."""
    outline = from_geojson(polygon(ring, *holes))
    assert outline.repair is None
    west, _, east, _ = Measures.of(outline.geometry).bounds
    return west, east, pytest.approx(outline.geometry.area)


@pytest.mark.parametrize(
    ("west", "east", "expected"),
    [
        (-70, 120, (-70, 120, 190)),
        (120, -70, (120, -70, 170)),
        (177, -178, (177, -178, 5)),
        (100, 300, (100, -60, 200)),
        (300, 20, (-60, 20, 80)),
        (-100, 200, (-100, -160, 300)),
        (-180, 100, (-180, 100, 280)),
        (170, -180, (170, 180, 10)),
        (-179.9, 179.9, (-179.9, 179.9, 359.8)),
        (0, 360, (-180, 180, 360)),
        (360, 0, (-180, 180, 360)),
        (-200, 200, (-180, 180, 360)),
        (200, -200, (-180, 180, 360)),
    ],
)
def test_a_box_runs_east_from_its_first_corner_and_means_the_same_when_read_again(
    west, east, expected
):
    ring = box(west, 10, east, 11)
    assert reach(ring) == reach([*ring[1:], ring[1]]) == expected
    outline = from_geojson(polygon(ring)).geometry
    assert from_geojson(as_geojson(for_clients(outline))).geometry.equals(outline)
    assert normalise(outline.reverse()).geometry.equals(outline)


@pytest.mark.parametrize("turn", [1, -1])
def test_one_long_edge_does_not_make_a_cap_on_the_pole(turn):
    trapezium = [[-70, -50], [120, -50], [110, -30], [-60, -30], [-70, -50]]
    one_side_divided = [[-170, 0], [0, 0], [170, 0], [170, 1], [-170, 1], [-170, 0]]
    assert reach(trapezium[::turn]) == (-70, 120, 180 * 20)
    assert reach(one_side_divided[::turn]) == (-170, 170, 340)


@pytest.mark.parametrize("turn", [1, -1])
def test_a_wide_hole_goes_the_way_that_fits_its_shell(turn):
    assert reach(box(-100, 0, 120, 3), box(-95, 1, 115, 2)[::turn]) == (-100, 120, 660 - 210)
    assert reach(box(100, 0, 300, 3), box(-100, 1, -90, 2)[::turn]) == (100, -60, 600 - 10)


def test_a_result_states_the_extent_that_it_took(api):
    api.load(*(Track(n + 1, (lon, -40)).sail(0, 0) for n, lon in enumerate((0, 60, 150, -120))))

    def search(ring):
        result = api.skylight("vessels search --geometry", api.geojson(polygon(ring))).result
        (boundary,) = result["provenance"]["boundaries"]
        return [e["lon"] for e in result["records"]], boundary, result["provenance"]["warnings"][0]

    found, boundary, warning = search(box(-70, -50, 120, -30))
    assert (found, boundary["bounds"]) == ([0, 60], [-70, -50, 120, -30])
    assert "from 70°W eastward to 120°E, 190° wide" in warning and "reverse" in warning
    found, boundary, warning = search(box(100, -50, 300, -30))
    assert (found, boundary["bounds"]) == ([150, -120], [100, -50, -60, -30])
    assert "crosses 180°: it reaches from 100°E eastward to 60°W, 200° wide" in warning
    _, boundary, _ = search(box(-135, -90, 135, 90))
    assert boundary["area_km2"] == pytest.approx(0.75 * EARTH_KM2)


@pytest.mark.parametrize("name", ["eez_focus_sea_only", "eez_v12_very_coarse_gfw"])
def test_real_zones_are_the_same_in_both_directions(real_data, name):
    for zone in json.loads((real_data / f"{name}.geojson").read_text())["features"]:
        drawn = shapely.geometry.shape(zone["geometry"])
        one, other = normalise(drawn), normalise(drawn.reverse())
        assert not one.ambiguous
        assert one.geometry.symmetric_difference(other.geometry).area < 1e-9


@pytest.mark.parametrize("turn", [1, -1])
def test_a_real_zone_that_is_not_split_at_180_crosses_it(real_data, turn):
    zones = json.loads((real_data / "eez_focus_sea_only.geojson").read_text())["features"]
    (fiji,) = (from_geojson(e).geometry for e in zones if e["properties"]["mrgid"] == 8325)
    whole = shapely.union_all(shapely.transform(fiji, lambda p: p + (p < [0, -90]) * 360).geoms)
    unsplit = shapely.transform(whole, lambda p: p - (p > [180, 90]) * 360)
    outline = normalise(unsplit if turn == 1 else unsplit.reverse())
    assert outline.geometry.symmetric_difference(fiji).area < 1e-9


REPAIRS = {
    "a ring outside the shell": ([box(0, 0, 1, 1), box(2, 0, 4, 1)], 1 + 2),
    "the hole first": ([box(1, 1, 2, 2), box(0, 0, 3, 3)], 9 - 1),
    "an outside ring's hole": ([box(0, 0, 1, 1), box(2, 0, 5, 3), box(3, 1, 4, 2)], 1 + 9 - 1),
    "an island in a hole": ([box(0, 0, 5, 5), box(1, 1, 4, 4), box(2, 2, 3, 3)], 25 - 9 + 1),
    "a ring across the shell": ([box(0, 0, 3, 3), box(2, 1, 5, 2)], 9 - 1 + 2),
    "the shell twice": ([box(0, 0, 1, 1), box(0, 0, 1, 1)], 1),
    "a hole twice": ([box(0, 0, 3, 3), box(1, 1, 2, 2), box(1, 1, 2, 2)], 9 - 1),
    "overlapping holes": ([box(0, 0, 5, 3), box(1, 1, 3, 2), box(2, 1, 4, 2)], 15 - 3),
    "a flat shell": ([[[0, 0], [1, 1], [0, 0], [0, 0]], box(2, 0, 4, 1)], 2),
    "a ring outside, across 180": ([box(170, 0, 171, 1), box(179, 0, -179, 1)], 1 + 2),
    "a ring beside a band": ([box(-180, 0, 180, 1), box(0, 2, 1, 3)], 360 + 1),
}


@pytest.mark.parametrize(("rings", "area"), REPAIRS.values(), ids=REPAIRS)
def test_a_repair_keeps_every_ring_and_says_so(rings, area):
    outline = from_geojson(polygon(*rings))
    assert outline.repair
    assert outline.geometry.is_valid and outline.geometry.area == area


def test_a_repair_is_in_the_load_report_and_in_the_precision(api):
    banks = polygon(box(-90, 1, -89, 2), box(-88, 1, -87, 2))
    report = api.load_regions(feature(banks, name="Dos Bancos"))
    (region,) = api.skylight("regions search").records

    assert "'Dos Bancos': Hole lies outside shell" in report.adjusted[0].examples[0]
    assert "repaired on loading (a hole lay outside it" in region["precision"]
    assert region["area_km2"] == pytest.approx(24_600, rel=0.001)
