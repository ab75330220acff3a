"""Positions in maps: GeoParquet, layers of points, GPX and KML."""

import io

import geopandas
import pytest
from shapely import LineString, Point

from tests.maritime.reading.samples import (
    SQUARE,
    TRACK,
    collection,
    column,
    counts,
    feature,
    zipped,
)

FIELDS = {"mmsi": [351000001], "BaseDateTime": ["2024-03-05T08:15:00"]}
HERE = Point(-79.5, 8.5)
IN_UTM = geopandas.GeoSeries([HERE], crs="EPSG:4326").to_crs("EPSG:32617")[0]


def geoparquet(shapes, crs="EPSG:4326", fields=FIELDS, **settings):
    buffer = io.BytesIO()
    geopandas.GeoDataFrame(fields, geometry=shapes, crs=crs).to_parquet(buffer, **settings)
    return buffer.getvalue()


def gpx(name="", extra=""):
    point = f'<trkpt lat="8.5" lon="-79.5"><time>2024-03-05T08:15:00Z</time>{extra}</trkpt>'
    return f"<gpx><trk><name>{name}</name><trkseg>{point}</trkseg></trk></gpx>"


def kml(*placemarks):
    return f"<kml>{''.join(f'<Placemark>{each}</Placemark>' for each in placemarks)}</kml>"


def pin(name):
    when = "<TimeStamp><when>2024-03-05T08:15:00Z</when></TimeStamp>"
    return f"<name>{name}</name>{when}<Point><coordinates>-79.5,8.5,0</coordinates></Point>"


def is_the_fix(found):
    places = [*column(found, "lon"), *column(found, "lat")]
    times = list(map(str, column(found, "time")))
    return places == pytest.approx([-79.5, 8.5], abs=1e-8) and times == ["2024-03-05 08:15:00"]


@pytest.mark.parametrize(
    "settings",
    [
        {"shapes": [HERE]},
        {"shapes": [HERE], "geometry_encoding": "geoarrow"},
        {"shapes": [IN_UTM], "crs": "EPSG:32617", "fields": FIELDS | {"x": [1], "y": [2]}},
    ],
    ids=["WKB", "GeoArrow", "projected"],
)
def test_geoparquet_gives_its_points_in_degrees(reader, settings):
    found = reader.one(geoparquet(**settings))
    assert found.layout == "NOAA GeoParquet" and is_the_fix(found)


def test_geoparquet_needs_a_projection_and_points(reader):
    assert "--crs" in reader.refusal(geoparquet([IN_UTM], crs=None))
    shapes = [HERE, None, Point(), SQUARE]
    found = reader.one(geoparquet(shapes, fields={k: v * 4 for k, v in FIELDS.items()}))
    assert counts(found.unusable) == {"The position is missing or cannot be read": 3}
    assert "position is missing" in reader.refusal(geoparquet([None]))
    huge = geoparquet([LineString([(0, n) for n in range(999)])])
    assert "the limit is 4,096" in reader.refusal(huge)


@pytest.mark.filterwarnings("ignore:.*(truncated|laundered)")
@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.geojson"])
def test_a_layer_of_points_is_placed_by_its_geometry(reader, name):
    found = reader.one(reader.layer(name, [IN_UTM], FIELDS | {"LAT": [0]}, crs="EPSG:32617"))
    assert column(found, "mmsi") == [351000001] and is_the_fix(found)


def test_points_that_are_no_positions_say_what_they_lack(reader):
    untimed = collection(feature(HERE, mmsi=1, Zeit="2024-03-05 08:15"))
    assert "--column time=FIELD" in reader.refusal(untimed)
    assert is_the_fix(reader.one(untimed, columns={"time": "Zeit"}))
    assert "--vessel ID" in reader.refusal(collection(feature(HERE, time="2024-03-05 08:15")))
    track, ports = reader.all(zipped({"a.csv": TRACK, "ports.json": untimed}))
    assert (track.usable, ports.usable) == (1, 0)


def test_a_gpx_track_is_a_vessel_with_speeds_in_metres_a_second(reader):
    found = reader.one(gpx("PANGA-07", "<speed>1.852</speed>"))
    assert is_the_fix(found)
    assert (column(found, "tracker"), column(found, "sog")) == (["PANGA-07"], [3.6])
    assert "known as 'PANGA-07'" in found.notes[0]
    assert column(reader.one(gpx(), "patrol.gpx"), "tracker") == ["patrol"]
    assert column(reader.one(gpx("Track 1"), vessel="351000001"), "mmsi") == [351000001]


def test_a_kmz_gives_its_track_and_its_area(reader):
    track = "<gx:Track><when>2024-03-05T08:15:00Z</when><gx:coord>-79.5 8.5 0</gx:coord></gx:Track>"
    ring = "<LinearRing><coordinates>0,0 1,0 1,1 0,0</coordinates></LinearRing>"
    area = f"<name>Coiba</name><Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"
    found, areas = reader.all(zipped({"doc.kml": kml(f"<name>LUNA</name>{track}", area)}))
    assert is_the_fix(found) and column(found, "tracker") == ["LUNA"]
    assert areas.boundaries[0].name == "Coiba"


def test_the_names_of_pins_are_vessels_only_if_they_repeat(reader):
    assert column(reader.one(kml(*map(pin, "AABB"))), "tracker") == list("AABB")
    labelled = kml(pin("Fix 1"), pin("Fix 2"))
    assert "--column vessel=FIELD" in reader.refusal(labelled)
    found = reader.one(labelled, vessel="LUNA")
    assert (column(found, "tracker"), column(found, "name")) == (["LUNA"] * 2, [None] * 2)
