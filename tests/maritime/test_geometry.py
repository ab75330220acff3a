"""An area means exactly what was drawn, whichever way it was drawn."""

import numpy as np
import pytest

from skylight_api.errors import BadGeometry
from skylight_api.geometry import Area, from_geojson
from tests.maritime.support import Track, box, feature, polygon

ACROSS = {
    "the short way": polygon(box(170, -10, -170, 10)),
    "past 180": polygon(box(170, -10, 190, 10)),
    "before -180": polygon(box(-190, -10, -170, 10)),
    "split": {
        "type": "MultiPolygon",
        "coordinates": [[box(170, -10, 180, 10)], [box(-180, -10, -170, 10)]],
    },
    "with vertices on the seam": polygon(
        [
            *([170, -10], [180, -10], [-180, -10], [-170, -10]),
            *([-170, 10], [-180, 10], [180, 10], [170, 10], [170, -10]),
        ]
    ),
}


def held(geometry, *points):
    lon, lat = np.array(points, dtype=float).T
    return Area(from_geojson(geometry).geometry).holds(lon, lat).tolist()


@pytest.mark.parametrize("geometry", ACROSS.values(), ids=ACROSS)
def test_an_area_across_180_has_both_sides_and_not_the_rest_of_the_world(geometry):
    assert held(geometry, (175, 0), (-175, 0), (180, 0), (-180, 0)) == [True] * 4
    assert held(geometry, (0, 0), (169, 0), (-169, 0), (175, 11)) == [False] * 4
    assert from_geojson(geometry).repair is None


@pytest.mark.parametrize(
    "ring", [box(0, 0, 2, 2), [[179, 0], [-179, 0], [-178, 2], [180, 2], [179, 0]]]
)
def test_winding_does_not_matter_except_to_a_box_across_180(ring):
    one, other = (from_geojson(polygon(each)).geometry for each in (ring, ring[::-1]))
    assert one.equals(other)
    assert one.area == 4


@pytest.mark.parametrize("turn", [1, -1])
def test_a_hole_is_outside_also_across_180(turn):
    ring = polygon(box(170, -10, -170, 10), box(-178, -2, 178, 2)[::turn])
    assert held(ring, (179, 0), (-179, 0), (177, 0), (-177, 0)) == [False, False, True, True]


def test_a_band_round_the_world_and_a_cap_on_a_pole_keep_their_width():
    band = polygon(box(-180, -10, 180, 10))
    cap = polygon([[0, -60], [120, -60], [-120, -60], [0, -60]])
    assert held(band, (0, 0), (179, 0), (0, 11)) == [True, True, False]
    assert held(cap, (60, -70), (-179, -89), (-60, -61), (60, -59)) == [True, True, True, False]


def test_a_collection_is_all_of_its_polygons_even_where_they_overlap():
    features = [feature(polygon(box(0, 0, 2, 2))), feature(polygon(box(1, 1, 3, 3)))]
    collection = {"type": "FeatureCollection", "features": features}
    assert held(collection, (0.5, 0.5), (1.5, 1.5), (2.5, 2.5), (0.5, 2.5)) == [True] * 3 + [False]


def test_a_bow_tie_is_repaired_and_says_so():
    bow_tie = polygon([[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]])
    assert "Self-intersection" in from_geojson(bow_tie).repair
    assert held(bow_tie, (0.2, 1), (1.8, 1), (1, 0.2)) == [True, True, False]


@pytest.mark.parametrize(
    ("geometry", "cause"),
    [
        ({"type": "Point", "coordinates": [0, 0]}, "must be polygons"),
        (polygon(box(600_000, 900_000, 700_000, 950_000)), "must be degrees"),
        (polygon(box(6, -100, 7, -99)), "in that order"),
        (polygon(box(0, 0, 1, 1)) | {"crs": {"properties": {"name": "EPSG:4267"}}}, "EPSG:4267"),
        (polygon([[0, 0], [1, 1], [2, 2], [0, 0]]), "no area"),
        ({"type": "FeatureCollection", "features": []}, "no area"),
        ({"type": "Polygon", "coordinates": "here"}, "not valid GeoJSON"),
        (feature(None), "not valid GeoJSON"),
    ],
)
def test_what_is_not_an_area_is_refused_with_its_cause(geometry, cause):
    with pytest.raises(BadGeometry, match=cause):
        from_geojson(geometry)


def test_a_sliver_a_metre_wide_counts_as_part_of_a_region(api):
    """Any simplification would cut off this spike."""
    spike = [[0, 0], [1, 0], [1, 0.5], [1.2, 0.500005], [1, 0.50001], [1, 1], [0, 1], [0, 0]]
    api.load_regions(feature(polygon(spike), name="Spiked"))
    api.load(Track(1, (1.1, 0.500005)).sail(0, 0), Track(2, (1.1, 0.50002)).sail(0, 0))

    assert api.skylight("tracks search --region Spiked").column("mmsi") == ["000000001"]


@pytest.mark.parametrize("geometry", ACROSS.values(), ids=ACROSS)
def test_both_sides_of_180_count_in_positions_distance_and_events(api, geometry):
    crossing = Track(1, (179.9, 5)).sail(4, 3)
    api.load(crossing, Track(2, (-30, 5)).sail(4, 3))
    api.load_regions(feature(geometry, name="Date line"))
    sides = {row["LON"] > 0 for row in crossing.rows}
    assert sides == {True, False}

    for area in (["--region", "Date line"], ["--geometry", api.geojson(geometry)]):
        (total,) = api.skylight("tracks aggregate", *area).records
        (event,) = api.skylight("events search", *area).records
        assert (total["count"], total["distance_nm"]) == (len(crossing.rows), 12)
        assert (event["hours"], event["partly_outside"]) == (4, False)
    assert "crosses 180°" in api.skylight("tracks search", *area).summary["warnings"][0]
    assert api.skylight("regions search").column("bounds") == [[170, -10, -170, 10]]
