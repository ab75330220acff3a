"""KML and KMZ, and the limits on XML."""

import pytest
import shapely

from skylight_api.reading import boundaries, markup
from tests.maritime.reading.samples import SQUARE, column, counts, zipped

CORNERS = "-80,7,0 -79,7,0 -79,8,0 -80,8,0 -80,7,0"
HOLE = "-79.6,7.4 -79.4,7.4 -79.4,7.6 -79.6,7.6"


def ring(corners, side="outer"):
    inside = f"<LinearRing><coordinates>{corners}</coordinates></LinearRing>"
    return f"<{side}BoundaryIs>{inside}</{side}BoundaryIs>"


def placemark(corners=CORNERS, name="Roca Chica", more=""):
    return f"<Placemark><name>{name}</name>{more}<Polygon>{ring(corners)}</Polygon></Placemark>"


def kml(*parts):
    return (
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{"".join(parts)}</Document></kml>'
    )


@pytest.mark.parametrize(
    "content",
    [
        kml(placemark()),
        "\ufeff\n<?xml version='1.0'?>" + kml(placemark()),
        kml(placemark("\n\t-80, 7\n\t-79, 7\n\t-79, 8\n\t-80, 8\n")),
        kml("<Folder><name>Zones</name><Folder>", placemark(), "</Folder></Folder>"),
        kml(placemark()).replace("<", "<k:").replace("<k:/", "</k:"),
        zipped({"doc.kml": kml(placemark()), "files/icon.png": b"\x89PNG"}),
    ],
    ids=["plain", "blank line", "spaced and unclosed", "folders", "prefixed", "KMZ"],
)
def test_the_ways_to_write_one_reserve(reader, content):
    [only] = reader.one(content).boundaries
    assert only.name == "Roca Chica" and only.geometry.equals(SQUARE) and not only.repair


def test_holes_parts_and_fields_are_kept(reader):
    fields = (
        '<ExtendedData><Data name="type"><value>mpa</value></Data>'
        '<SchemaData><SimpleData name="ISO3">PAN</SimpleData></SchemaData></ExtendedData>'
    )
    parts = (
        "<Point><coordinates>0,0</coordinates></Point>"
        f"<Polygon>{ring(CORNERS)}{ring(HOLE, 'inner')}</Polygon>"
        f"<MultiGeometry><Polygon>{ring('0,0 2,0 0,2 0,0')}</Polygon></MultiGeometry>"
    )
    text = kml(f"<Placemark>{fields}<MultiGeometry>{parts}</MultiGeometry></Placemark>")
    [only] = reader.one(zipped({"doc.kml": text}), "Coiba.kmz").boundaries
    assert (only.name, only.type, only.country) == ("Coiba", "mpa", "PAN")
    assert only.geometry.area == pytest.approx(1 - 0.04 + 2)


def test_text_is_read_in_the_encoding_that_is_declared_or_given(reader):
    text = kml(placemark(name="Chiriquí"))
    declared = f"<?xml version='1.0' encoding='ISO-8859-1'?>{text}".encode("latin-1")
    assert reader.one(declared).boundaries[0].name == "Chiriquí"
    assert "--encoding" in reader.refusal(text.encode("cp1252"))
    assert reader.one(text.encode("cp1252"), encoding="cp1252").boundaries[0].name == "Chiriquí"


@pytest.mark.parametrize("corners", ["", "1,2 x,y 3,4", "-80,5,7,5 -79,5,7,5 -79,5,8,5", "1 2 3 4"])
def test_unreadable_coordinates_are_counted(reader, corners):
    found = reader.one(kml(placemark(), placemark(corners, "Other")))
    assert counts(found.unusable) == {boundaries.NO_GEOMETRY: 1}


def test_a_track_beside_an_area_gives_positions_too(reader):
    track = (
        "<Placemark><name>PANGA-07</name><gx:Track><when>2024-03-10T06:00:00Z</when>"
        "<when>2024-03-10T07:00:00Z</when><gx:coord>-84 3 0</gx:coord>"
        "<gx:coord>-83.9 3 0</gx:coord></gx:Track></Placemark>"
    )
    positions, areas = reader.all(kml(placemark(), track))
    assert column(positions, "lon") == [-84, -83.9]
    assert column(positions, "tracker") == ["PANGA-07"] * 2
    assert shapely.equals(areas.boundaries[0].geometry, SQUARE)


def test_a_network_link_is_not_followed(reader):
    other = reader.write(kml(placemark(name="Private")), "other.kml")
    link = f"<NetworkLink><name>More</name><Link><href>{other}</href></Link></NetworkLink>"
    assert "never followed" in reader.refusal(kml(link))
    found = reader.one(kml(link, placemark()))
    assert [each.name for each in found.boundaries] == ["Roca Chica"]
    assert counts(found.unusable) == {boundaries.NO_GEOMETRY: 1}


@pytest.mark.parametrize("entity", ['"many"', 'SYSTEM "{}"'])
@pytest.mark.parametrize("root", ["kml", "gpx"])
def test_entities_are_refused(reader, entity, root):
    definition = entity.format(reader.write("private", "other.txt"))
    text = f"<!DOCTYPE {root} [<!ENTITY e {definition}>]><{root}><name>&e;</name></{root}>"
    assert "DOCTYPE" in reader.refusal(text)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (kml(placemark())[:-9], "not valid XML"),
        (kml("<Folder>" * 200), "nested more than"),
        (kml("<a/>" * 1000), "limit of 500 elements"),
        (kml(f"<a b='{'c' * 20_000}'/>"), "tag or comment is longer"),
    ],
    ids=["cut", "deep", "many elements", "long tag"],
)
def test_damaged_or_excessive_xml_is_refused(reader, monkeypatch, content, words):
    monkeypatch.setattr(markup, "MAX_NODES", 500)
    monkeypatch.setattr(markup, "CHUNK", 4096)
    assert words in reader.refusal(content)


def test_a_ring_may_be_longer_than_many_chunks(reader, monkeypatch):
    monkeypatch.setattr(markup, "CHUNK", 4096)
    disc = shapely.Point(-80, 7).buffer(1, quad_segs=500)
    corners = " ".join(f"{lon},{lat}" for lon, lat in disc.exterior.coords)
    assert reader.one(kml(placemark(corners))).boundaries[0].geometry.equals(disc)


@pytest.mark.parametrize("order", [1, -1])
def test_a_box_across_180_is_narrow_whichever_way_it_is_drawn(reader, order):
    corners = ["179.5,0", "179.5,1", "-179.5,1", "-179.5,0", "179.5,0"][::order]
    [only] = reader.one(kml(placemark(" ".join(corners)))).boundaries
    assert only.geometry.area == pytest.approx(1)
