"""What boundary files say of their areas, in each format and layout."""

import json
import sqlite3
from contextlib import closing

import pytest
import shapely

from skylight_api.reading import boundaries, geojson
from tests.maritime.reading.samples import SQUARE, collection, counts, feature, parts, zipped

ELSEWHERE = shapely.box(-92, -2, -88, 2)
POINT = shapely.Point(-80, 7)
MARINE_REGIONS = {
    "MRGID": [8403.0, 48950.0],
    "GEONAME": ["Ecuadorian Exclusive Economic Zone (Galápagos)", "Overlapping claim: A / B"],
    "POL_TYPE": ["200NM", "Overlapping claim"],
    "TERRITORY1": ["Galápagos", "Kuril Islands"],
    "SOVEREIGN1": ["Ecuador", "Japan"],
    "SOVEREIGN2": [None, "Russia"],
    "ISO_TER1": [None, "JPN"],
}


def described(found):
    return [(b.name, b.type, b.number, b.country, b.territory) for b in found.boundaries]


def altered(package, *statements):
    with closing(sqlite3.connect(package)) as connection:
        connection.executescript(";".join(statements))
    return package


class TestFormats:
    @pytest.mark.parametrize("form", ["GeoJSON", "GeoPackage", "Shapefile", "zipped Shapefile"])
    def test_marine_regions_reads_alike_in_each(self, reader, form):
        suffix = {"GeoJSON": "geojson", "GeoPackage": "gpkg"}.get(form, "shp")
        path = reader.layer(f"eez.{suffix}", [ELSEWHERE, SQUARE], MARINE_REGIONS)
        content = {
            "Shapefile": path,
            "zipped Shapefile": zipped(parts(path, "World/") | parts(path, "__MACOSX/World/._")),
        }.get(form, path.read_bytes())
        found = reader.one(content)
        assert found.layout == f"Marine Regions {form.removeprefix('zipped ')}"
        assert described(found) == [
            (MARINE_REGIONS["GEONAME"][0], "eez", "8403", "ECU", "Galápagos"),
            ("Overlapping claim: A / B", "eez", "48950", None, None),
        ]
        assert found.boundaries[0].geometry.equals(ELSEWHERE)

    def test_a_shapefiles_parts_may_differ_in_case_and_must_be_whole(self, reader):
        members = parts(reader.layer("park.shp", [SQUARE]))
        assert reader.one(zipped({n.upper(): c for n, c in members.items()})).boundaries
        assert "upload/park.shp" in reader.refusal(zipped(members | {"park.shx": b"\0" * 9}))
        del members["park.shx"]
        assert "lacks its .shx" in reader.refusal(zipped(members))

    def test_the_encoding_flag_is_for_a_shapefile_that_declares_none(self, reader):
        members = parts(reader.layer("park.shp", [SQUARE], {"name": ["Chiriquí"]}))
        assert reader.one(zipped(members), encoding="cp1252").boundaries[0].name == "Chiriquí"
        del members["park.cpg"]
        assert reader.one(zipped(members), encoding="utf-8").boundaries[0].name == "Chiriquí"

    def test_one_of_several_layers_is_chosen_by_flag(self, reader):
        reader.layer("all.gpkg", [SQUARE], layer="parks")
        path = reader.layer("all.gpkg", [ELSEWHERE], layer="reserves")
        assert "'parks', 'reserves'. Choose with --layer" in reader.refusal(path)
        assert "not among the layers" in reader.refusal(path, layer="reefs")
        [only] = reader.one(path, layer="Reserves").boundaries
        assert only.name == "reserves" and only.geometry.equals(ELSEWHERE)

    def test_a_layer_of_lines_beside_the_areas_is_counted(self, reader):
        reader.layer("eez.gpkg", [shapely.LineString([(0, 0), (1, 1)])], layer="borders")
        areas, lines = reader.all(reader.layer("eez.gpkg", [SQUARE], layer="zones"))
        assert len(areas.boundaries) == 1
        assert (lines.boundaries, counts(lines.unusable)) == ([], {boundaries.NOT_AN_AREA: 1})

    @pytest.mark.parametrize(
        "document",
        [
            SQUARE.__geo_interface__,
            feature(shapely.force_3d(SQUARE, 5)),
            [feature(SQUARE.reverse())],
            feature(shapely.GeometryCollection([SQUARE, POINT])),
        ],
        ids=["geometry", "feature in 3D", "list", "collection"],
    )
    def test_a_lone_polygon_is_named_after_its_file(self, reader, document):
        [only] = reader.one("\ufeff" + json.dumps(document), "Golfo de Chiriquí.json").boundaries
        assert (only.name, only.type) == ("Golfo de Chiriquí", "area")
        assert only.geometry.equals(SQUARE) and not only.geometry.has_z

    @pytest.mark.parametrize(
        ("content", "words"),
        [
            (collection(feature())[:-5], "not valid JSON"),
            ("[" * 100_000, "not valid JSON"),
            ('{"type": "Topology"}', "not a GeoJSON"),
            (collection(), "has no rows"),
            (collection(feature(POINT)), "No row is usable. The feature is a point"),
            (b"SQLite format 3\0" + b"x" * 200, "not a GeoPackage"),
        ],
        ids=["cut", "deep", "TopoJSON", "empty", "points", "damaged"],
    )
    def test_a_file_without_areas_says_why(self, reader, content, words):
        assert words in reader.refusal(content)

    def test_geojson_has_a_limit(self, reader, monkeypatch):
        monkeypatch.setattr(geojson, "MAX_BYTES", 10)
        assert "Save it as a GeoPackage" in reader.refusal(collection(feature()))


class TestLayouts:
    @pytest.mark.parametrize(
        "fields",
        [
            {"GEONAME": "Panamanian 12 NM", "POL_TYPE": "12NM"},
            {"GEONAME": "Overlapping claim Mayotte 24 NM"},
            {"NAME": "Caribbean Sea"},
        ],
    )
    def test_other_marine_regions_products_are_not_eezs(self, reader, fields):
        assert reader.one(collection(feature(MRGID=49150, **fields))).boundaries[0].type == "area"

    def test_the_short_layouts_give_the_mrgid(self, reader):
        name = "Panamanian Exclusive Economic Zone"
        short = reader.one(collection(feature(mrgid=8423, name=name, iso2="PA")))
        coarse = reader.one(collection(feature(type="eez", area=8423, name=name)))
        assert described(short) == [(name, "eez", "8423", "PAN", None)]
        assert described(coarse) == [(name, "eez", "8423", None, None)]

    @pytest.mark.parametrize("number", ["WDPAID", "SITE_ID"])
    def test_the_wdpa_is_one_result_with_each_sites_parcels_joined(self, reader, number):
        def site(file, shape, id, name):
            fields = {number: [id], "NAME": [name], "DESIG_ENG": ["National Park"], "ISO3": ["PAN"]}
            return parts(reader.layer(file, [shape], fields))

        members = {
            "WDPA_0.zip": zipped(
                site("polygons.shp", SQUARE, 9, "Coiba") | site("points.shp", POINT, 7, "Isla")
            ),
            "WDPA_1.zip": zipped(site("more.shp", ELSEWHERE, 9, "Coiba")),
            "Resources/manual.pdf": "%PDF",
        }
        found = reader.one(zipped(members), "WDPA.zip")
        assert (found.name, found.layout, found.rows) == ("WDPA.zip", "WDPA Shapefile", 3)
        assert described(found) == [("Coiba National Park", "mpa", "9", "PAN", None)]
        assert found.boundaries[0].geometry.equals(SQUARE | ELSEWHERE)
        assert counts(found.unusable) == {boundaries.NOT_AN_AREA: 1}
        assert counts(found.adjusted) == {boundaries.JOINED: 2}

    def test_a_plain_file_needs_a_field_for_names(self, reader):
        named = collection(feature(Nombre="Coiba", Tipo="AMP", País="Panamá", area=12))
        assert described(reader.one(named)) == [("Coiba", "mpa", None, "PAN", None)]
        text = collection(feature(SECTOR="A"), feature(ELSEWHERE, SECTOR=2))
        assert "--name-field from: 'SECTOR'" in reader.refusal(text)
        assert "--name-field 'zone'" in reader.refusal(text, name_field="zone")
        found = reader.one(text, name_field="sector", region_type="mpa")
        assert [(each.name, each.type) for each in found.boundaries] == [("A", "mpa"), ("2", "mpa")]


class TestOutlines:
    def test_each_feature_is_kept_repaired_or_counted(self, reader):
        found = reader.one(
            collection(
                feature(shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]), name="Bow tie"),
                feature(shapely.Polygon([(0, 0), (1, 1), (2, 2)]), name="Flat"),
                feature(shapely.box(7, -100, 8, -99), name="Swapped"),
                feature({"type": "Polygon", "coordinates": [[[0, "x"]]]}, name="Garbled"),
                feature(None, name="Nowhere"),
                feature(name=" "),
                "not a feature",
            )
        )
        [tie] = found.boundaries
        assert found.rows == 7 and tie.geometry.area == 2 and "Self-intersection" in tie.repair
        assert counts(found.adjusted) == {boundaries.REPAIRED: 1}
        assert counts(found.unusable) == {
            boundaries.HOPELESS: 2,
            boundaries.NO_GEOMETRY: 3,
            boundaries.NO_NAME: 1,
        }

    @pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp"])
    def test_a_box_that_could_go_either_way_is_reported_with_its_extent(self, reader, suffix):
        boxes = [shapely.box(-70, 0, 120, 1), shapely.box(177, 0, -178, 1)]
        found = reader.one(reader.layer(f"boxes.{suffix}", boxes, {"name": ["Wide", "Fiji"]}))
        assert [each.geometry.area for each in found.boundaries] == [190, 5]
        assert found.adjusted[0].examples == [
            "feature 1, 'Wide': from 70°W eastward to 120°E, 190° wide",
            "feature 2, 'Fiji': from 177°E eastward to 178°W, 5° wide",
        ]

    def test_no_vertex_or_hole_is_lost(self, reader):
        drawn = POINT.buffer(1, quad_segs=500).difference(POINT.buffer(0.1))
        [only] = reader.one(reader.layer("ring.shp", [drawn])).boundaries
        assert only.geometry.equals(drawn)


class TestOnlyThatFileIsRead:
    @pytest.mark.parametrize("name", ["zones.vrt", "zones.geojson", "zones.gpkg", "zones.shp"])
    def test_a_vrt_is_refused_under_any_name(self, reader, name):
        private = reader.write(collection(feature(name="Private")), "private.geojson")
        vrt = (
            '<OGRVRTDataSource><OGRVRTLayer name="private">'
            f"<SrcDataSource>{private}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
        )
        assert "VRT" in reader.refusal(vrt, name)
        assert "VRT" in reader.refusal(zipped({name: vrt}))
        for signature in (b"\0\0\x27\x0a", b"SQLite format 3\0"):
            assert "damaged" in reader.refusal(
                zipped({"zones.shp": signature + vrt.encode(), "zones.shx": ""})
            )

    def test_a_link_to_a_projection_is_not_followed(self, reader):
        reader.write("+proj=longlat +datum=WGS84", "crs.txt")
        link = {"type": "link", "properties": {"href": "crs.txt", "type": "proj4"}}
        assert "never followed" in reader.refusal(collection(feature(), crs=link))

    def test_a_projection_may_not_name_a_grid_file(self, reader):
        crs = "+proj=longlat +ellps=clrk66 +nadgrids=grid.gsb"
        assert "refers to another file" in reader.refusal(collection(feature()), crs=crs)

    @pytest.mark.parametrize("quotes", ['""', "''", "[]", "``", "  "])
    def test_a_geopackages_spatial_index_may_quote_its_names(self, reader, quotes):
        names = ("rtree_park_geom", "id", "minx", "maxx", "miny", "maxy")
        table, *columns = (name.join(quotes) for name in names)
        package = altered(
            reader.layer("park.gpkg", [SQUARE]),
            "DROP TABLE rtree_park_geom",
            f"CREATE VIRTUAL TABLE {table} USING rtree(\n{', '.join(columns)})",
        )
        assert reader.one(package).boundaries[0].geometry.equals(SQUARE)

    def test_a_geopackage_may_not_compute_its_rows(self, reader):
        view = altered(
            reader.layer("view.gpkg", [SQUARE]),
            "CREATE VIEW computed AS SELECT * FROM view",
            "UPDATE gpkg_geometry_columns SET table_name = 'computed'",
        )
        virtual = altered(
            reader.layer("virtual.gpkg", [SQUARE]),
            "PRAGMA writable_schema = ON",
            "INSERT INTO sqlite_master VALUES "
            "('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING VirtualOGR(''other.shp'')')",
        )
        assert "not a stored table" in reader.refusal(view)
        assert "takes its rows from elsewhere" in reader.refusal(virtual)
