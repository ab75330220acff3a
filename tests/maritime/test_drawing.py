"""Drawing a result: where things land in the picture, and how large it can get."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
import shapely

from mothership.receipts import MAX_PICTURE_BYTES
from skylight_api import drawing
from skylight_api.drawing import backdrop, cells, marks, outlines, svg, tracks
from skylight_api.drawing.frames import WIDTH, Frame
from skylight_api.drawing.subjects import Subject
from skylight_api.geometry import metres, split_at_180
from skylight_api.regions import Region
from skylight_api.scope import PUBLIC
from skylight_api.wording import ENGLISH, Text
from tests.maritime.test_pictures import SVG, marks_in, words_in

THINGS = Text("Things", "Cosas")
MAP = Path(__file__).parents[2] / "web/src/panels/map"


def draw(kind, boundaries=(), regions=(), cell=0, adds_up=True, **columns):
    rows = pa.table(columns) if columns else None
    if rows and kind == "events":
        rows = rows.append_column("verdict", pa.nulls(len(rows), pa.string()))
    subject = Subject(kind, boundaries, False, THINGS, rows, regions, cell, adds_up)
    return drawing.draw(subject, ENGLISH)


def draw_track(lon, lat, hours=None, vessel=None, suspect=None):
    vessel = np.zeros(len(lon), dtype=int) if vessel is None else vessel
    return draw(
        "tracks",
        lon=np.array(lon, dtype=float),
        lat=np.array(lat, dtype=float),
        vessel=vessel,
        vessel_id=pa.array(vessel).cast(pa.string()),
        time=(np.arange(len(lon)) if hours is None else np.array(hours)) * 3_600_000_000,
        suspect=suspect or np.zeros(len(lon), dtype=bool),
    )


def region(shape, type="eez", coarse=False):
    outline = shapely.multipolygons(shapely.get_parts(split_at_180(shape)))
    return Region("key", "Zone", type, PUBLIC, "A test", outline, declared_coarse=coarse)


def steps_in(picture, **attributes):
    """The paths on the map that have those attributes."""
    paths = ElementTree.fromstring(picture).iter(f"{SVG}path")
    return "".join(
        each.get("d")
        for each in paths
        if each.get("transform") == f"scale({1 / svg.GRAIN})"
        and all(each.get(name) == value for name, value in attributes.items())
    )


def lines_in(picture, **attributes):
    parts = steps_in(picture, **attributes).split("M")[1:]
    numbers = (np.array(re.findall(r"-?\d+", each), dtype=float) for each in parts)
    return [np.cumsum(each.reshape(-1, 2), axis=0) / svg.GRAIN for each in numbers]


def test_records_land_and_scale_agree_with_the_earth():
    # Honolulu's hills, the channel south-east of them, and Maui's volcano.
    lon, lat = [-157.95, -157.45, -156.25], [21.45, 21.0, 20.72]
    picture = draw("vessels", lon=lon, lat=lat)

    places = [(x, y) for _, x, y in marks_in(picture)]
    rings = lines_in(picture, fill=backdrop.LAND)
    land = [shapely.Polygon(each) for each in rings if len(each) > 3]
    assert [shapely.contains_xy(land, *each).any() for each in places] == [True, False, True]
    (miles,) = (float(each[:-3]) for each in words_in(picture) if each.endswith(" nm"))
    bar = float(re.search(r'd="M0-5V0H-([\d.]+)', picture)[1])
    measured = np.hypot(*np.subtract(places[0], places[2])) / bar * miles
    real = metres(*np.array([[lon[0]], [lat[0]], [lon[2]], [lat[2]]]))[0] / 1852
    assert measured == pytest.approx(real, rel=0.01)
    assert "Honolulu" in words_in(picture)


def test_a_result_across_180_is_drawn_in_one_piece():
    zone = region(shapely.box(178, -19, 182, -15))
    picture = draw("events", [zone], lon=[179, -179], lat=[-17, -17], type=["gap", "fishing"])

    (_, west, _), (_, east, _) = marks_in(picture)
    assert (west + east, east - west > 150) == (pytest.approx(WIDTH), True)
    assert {"178°E", "180°", "178°W"} <= set(words_in(picture))
    edge = shapely.MultiLineString(lines_in(picture, stroke=outlines.BOUNDARY))
    assert edge.length == pytest.approx(edge.envelope.length, rel=0.01)  # It has no seam.
    assert lines_in(picture, fill=backdrop.LAND)


def test_a_track_is_joined_across_180_but_not_across_a_silence_or_to_a_suspect_position():
    suspect = [False, False, True, False, False]
    picture = draw_track([179, -179.5, 0, -179, -178], [0] * 5, [0, 1, 2, 9, 10], suspect=suspect)

    first, second = lines_in(picture, stroke=tracks.COLOURS[0])
    (silence,) = lines_in(picture, stroke=svg.FAINT_INK)
    assert np.ptp(first[:, 0]) == pytest.approx(1.5 * np.ptp(second[:, 0]), rel=0.01)
    assert silence.tolist() == [first[-1].tolist(), second[0].tolist()]
    assert "Suspect positions not shown: 1" in words_in(picture)


def test_a_track_round_the_world_does_not_jump_across_the_picture():
    picture = draw_track((np.arange(0, 730, 10) + 180) % 360 - 180, np.arange(73) % 2 * 5)
    steps = [np.diff(each[:, 0]) for each in lines_in(picture, stroke=tracks.COLOURS[0])]
    assert 0 < np.concatenate(steps).min() <= np.concatenate(steps).max() < 25


def test_a_record_with_no_position_is_counted_in_the_legend():
    words = words_in(draw("vessels", lon=[1.0, None], lat=[1.0, None]))
    assert {"Vessels: 1", "Not shown, for want of a position: 1"} <= set(words)


@pytest.mark.parametrize(
    ("adds_up", "legend", "value"),
    [
        (True, "Things, in each cell of 0.2°", 12),
        (False, "Things, in the busiest cell of 0.001° within each square", 3),
    ],
)
def test_cells_too_small_to_see_are_joined_and_the_legend_says_how(adds_up, legend, value):
    lon, lat = [0.0, 0.001, 0.002, 0.003, 30.0], [0.0] * 5
    picture = draw("cells", cell=0.001, adds_up=adds_up, lon=lon, lat=lat, value=[3, 3, 3, 3, 1])

    words = words_in(picture)
    limits = [float(each) for each in words[words.index(legend) + 1 :]]
    shades = [n for n, colour in enumerate(cells.RAMP) if steps_in(picture, fill=colour)]
    assert shades == [0, sum(each <= value for each in limits)]


def ragged(random, lon, lat, radius, points):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    reach = radius * random.uniform(0.3, 1, points)
    return shapely.Polygon(
        np.column_stack([np.cos(angles), np.sin(angles)]) * reach[:, None] + (lon, lat)
    )


@pytest.mark.parametrize("kind", ["events", "tracks", "one track", "cells", "regions"])
def test_the_largest_results_fit_in_a_picture(kind):
    """They lie among the fjords and lakes of the Canadian Arctic, within ragged boundaries."""
    random, count = np.random.default_rng(1), 200_000
    lon, lat = random.uniform(-120, -70, count), random.uniform(60, 75, count)
    around = [region(ragged(random, -95, 67, 8, 8000), coarse=each) for each in (True, False)]
    if kind == "events":
        picture = draw("events", around, lon=lon, lat=lat, type=["gap"] * count)
    elif kind == "cells":
        grid = {"lon": lon.round(2), "lat": lat.round(2), "value": random.random(count)}
        picture = draw("cells", around, cell=0.01, **grid)
    elif kind == "regions":
        shapes = [ragged(random, lon[n], lat[n], 1 / (1 + n % 4) ** 3, 30) for n in range(3000)]
        found = [region(each, ("eez", "mpa", "area")[n % 3]) for n, each in enumerate(shapes)]
        picture = draw("regions", around, found)
    else:
        picture = draw_track(lon, lat, vessel=np.arange(count) % (1000 if kind == "tracks" else 1))

    assert 100_000 < len(picture.encode()) <= MAX_PICTURE_BYTES
    assert any(re.match("Things|AIS positions|Protected area: 1,000", e) for e in words_in(picture))


@pytest.mark.parametrize(
    "bounds",
    [
        (-180, -90, 180, 90),
        (-180, 80, 180, 90),
        (-180, -90, 180, -60),
        (10, -89, 10.001, 89),
        (179.9999, 0, 180.0001, 0.0001),
        (170, 89.9, 171, 90),
    ],
)
def test_any_part_of_the_earth_is_framed_whole(bounds):
    zone = region(shapely.box(*bounds))
    frame = Frame.around(outlines.boxes([zone]))
    assert frame.shows(*shapely.get_coordinates(zone.geometry).T).all()
    assert steps_in(draw("regions", regions=[zone]), stroke=outlines.COLOURS["eez"])


def test_marks_and_shades_are_those_of_the_page():
    written = (MAP / "canvas/marks.ts").read_text()
    found = re.findall(r'(\w+): \{\s*colour: "(#\w+)",\s*path: "([^"]+)"', written)
    assert {name: (colour, steps) for name, colour, steps in found} == marks.MARKS
    assert tuple(re.findall(r'\["(#\w+)", "#', (MAP / "effort/scale.ts").read_text())) == cells.RAMP
