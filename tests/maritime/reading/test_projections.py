import numpy as np
import pyproj
import pytest
import shapely

from skylight_api.errors import BadFile
from skylight_api.reading import projections
from tests.maritime.reading.samples import SQUARE, collection, feature, parts, zipped

UTM = shapely.box(400_000, 700_000, 900_000, 1_000_000)


def degrees(crs, x, y):
    return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(x, y)


def named(crs):
    return {"type": "name", "properties": {"name": crs}}


def outline(reader, content, **options):
    [only] = reader.one(content, **options).boundaries
    return only.geometry


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
def test_a_long_projected_edge_stays_within_a_metre_of_where_it_was_drawn(reader, suffix):
    area = outline(reader, reader.layer(f"zone.{suffix}", [UTM], crs="EPSG:32617"))
    x = np.linspace(400_010, 899_990, 777)
    for y, inside in ((999_999, True), (1_000_001, False), (700_001, True), (699_999, False)):
        assert set(shapely.contains_xy(area, *degrees("EPSG:32617", x, np.full(777, y)))) == {
            inside
        }


def test_a_pacific_polygon_is_kept_on_both_sides_of_180(reader):
    forward = pyproj.Transformer.from_crs("EPSG:4326", "EPSG:3832", always_xy=True).transform
    drawn = shapely.box(*forward(175, -20), *forward(-175, -15))
    area = outline(reader, reader.layer("fiji.gpkg", [drawn], crs="EPSG:3832"))
    assert area.area == pytest.approx(50)
    assert shapely.contains_xy(area, [179.9, -179.9, 0], -17).tolist() == [True, True, False]


def test_a_polar_polygon_keeps_its_pole(reader):
    drawn = shapely.box(-2e6, -2e6, 2e6, 2e6)
    area = outline(reader, reader.layer("south.gpkg", [drawn], crs="EPSG:3031"))
    assert shapely.contains_xy(area, [0, 179, -90, 0], [-89, -80, -80, -60]).tolist() == [
        1,
        1,
        1,
        0,
    ]


def test_a_projected_bow_tie_keeps_both_halves(reader):
    tie = shapely.Polygon([(4e5, 7e5), (6e5, 9e5), (6e5, 7e5), (4e5, 9e5)])
    area = outline(reader, collection(feature(tie)), crs="EPSG:32617")
    assert shapely.contains_xy(area, *degrees("EPSG:32617", [4.1e5, 5.9e5], [8e5, 8e5])).all()


@pytest.mark.parametrize(
    "crs", ["urn:ogc:def:crs:EPSG::4326", "urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4674", "EPSG:4979"]
)
def test_longitude_comes_first_whatever_the_definition_says(reader, crs):
    area = outline(reader, collection(feature(), crs=named(crs)))
    assert area.bounds == pytest.approx(SQUARE.bounds)


def test_easting_comes_first_whatever_the_definition_says(reader):
    drawn = shapely.box(1_740_000, 5_420_000, 1_760_000, 5_440_000)
    area = outline(reader, reader.layer("wellington.gpkg", [drawn], crs="EPSG:2193"))
    assert area.contains(shapely.Point(174.78, -41.29))


def test_a_file_that_declares_no_projection_needs_the_flag(reader):
    members = parts(reader.layer("zone.shp", [UTM], crs="EPSG:32617"))
    declared = outline(reader, zipped(members), crs="EPSG:3857")
    garbled = members["zone.prj"].replace(b"UTM", b"\xffTM")
    assert "--crs" in reader.refusal(zipped(members | {"zone.prj": garbled}))
    del members["zone.prj"]
    with pytest.warns(UserWarning, match="crs"):
        package = reader.layer("bare.gpkg", [UTM], crs=None)
    for content in (zipped(members), package, collection(feature(UTM))):
        assert "--crs" in reader.refusal(content)
        assert outline(reader, content, crs="EPSG:32617").bounds == pytest.approx(declared.bounds)


@pytest.mark.parametrize(
    ("shape", "crs", "words"),
    [
        (SQUARE, "EPSG:32617", "look like degrees"),
        (SQUARE, "Mercator, probably", "is unknown"),
        (shapely.box(0, 0, 1e13, 1e13), "EPSG:3857", "too long"),
        (shapely.box(9e7, 0, 9.1e7, 1e3), "EPSG:32617", "lie outside"),
    ],
)
def test_a_projection_that_does_not_fit_is_refused(reader, shape, crs, words):
    assert words in reader.refusal(collection(feature(shape)), crs=crs)


@pytest.mark.parametrize(
    "declared",
    [
        "+proj=longlat +ellps=clrk66 +nadgrids =DECOY",
        "+proj=longlat +ellps=clrk66 +nadgrids=@null,DECOY",
        '{"proj": "longlat", "ellps": "clrk66", "nadgrids": "DECOY"}',
        pyproj.CRS("+proj=longlat +ellps=clrk66 +nadgrids=DECOY").to_json(),
    ],
    ids=["a space", "a list", "a JSON object", "PROJJSON"],
)
def test_no_spelling_of_a_projection_can_name_a_file(declared, tmp_path):
    with pytest.raises(BadFile, match="another file"):
        projections.to_degrees(declared.replace("DECOY", str(tmp_path / "decoy.gsb")), [])
