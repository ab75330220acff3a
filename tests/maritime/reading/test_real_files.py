"""Published files, against what the standard library and pyais make of them."""

import csv
import gzip
import json
from collections import Counter
from datetime import datetime

import pytest
from pyais import FileReaderStream
from shapely.geometry import shape

from tests.maritime.reading.samples import column, details, rows

pytestmark = pytest.mark.slow


def records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as text:
        return [{key.lower(): cell for key, cell in row.items()} for row in csv.DictReader(text)]


def fixes(found):
    return Counter((row["mmsi"], row["time"], row["lon"], row["lat"]) for row in rows(found))


@pytest.mark.parametrize(
    ("name", "total", "mmsi", "time"),
    [
        ("noaa_2022-01-03_first100k.csv.gz", 99_999, "mmsi", "basedatetime"),
        ("noaa_nyharbor_2020-06-30_1h.csv", 8_689, "mmsi", "basedatetime"),
        ("gfw_3_vessels_2018-01_antimeridian.csv.gz", 19_846, "ssvid", "timestamp"),
        ("gfw_gap_example_2018-12.csv.gz", 2_119, "ssvid", "timestamp"),
    ],
)
def test_every_csv_position_is_read_exactly(reader, real_data, name, total, mmsi, time):
    written = [row for row in records(real_data / name) if len(row[mmsi]) <= 9]
    found = reader.one(real_data / name)
    assert found.rows == total
    assert fixes(found) == Counter(
        (
            int(row[mmsi]),
            datetime.fromisoformat(row[time].removesuffix("+00:00")),
            float(row["lon"]),
            float(row["lat"]),
        )
        for row in written
    )


def test_real_sentinels_become_null_and_names_are_kept(reader, real_data):
    path = real_data / "noaa_2022-01-03_first100k.csv.gz"
    written = [row for row in records(path) if len(row["mmsi"]) <= 9]
    found = reader.one(path)
    assert column(found, "sog").count(None) == sum(row["sog"] == "102.3" for row in written) > 0
    assert column(found, "cog").count(None) == sum(float(row["cog"]) >= 360 for row in written) > 0
    assert Counter(column(found, "name")) == Counter(
        r["vesselname"].strip() or None for r in written
    )


def test_the_danish_log_gives_the_positions_that_pyais_finds(reader, real_data):
    path = real_data / "dma_2010-06-11_stream.nmea"
    with FileReaderStream(str(path)) as stream:
        reports = [(m.wrapper_msg, m.decode()) for m in stream if m.ais_id in (1, 2, 3, 18, 19)]
    found = reader.one(path)
    assert found.rows == path.read_text().count("$PGHP") == 4_051
    assert fixes(found) == Counter(
        (report.mmsi, stamp.timestamp, report.lon, report.lat)
        for stamp, report in reports
        if report.mmsi and abs(report.lat) <= 90 and abs(report.lon) <= 180
    )
    assert any(row["name"] for row in details(found))


@pytest.mark.parametrize(
    ("name", "number", "total"),
    [("eez_focus_sea_only.geojson", "mrgid", 34), ("eez_v12_very_coarse_gfw.geojson", "area", 285)],
)
def test_every_zone_is_read_and_only_invalid_ones_change(reader, real_data, name, number, total):
    features = json.loads((real_data / name).read_bytes())["features"]
    found = reader.one(real_data / name)
    assert (found.rows, found.unusable) == (total, [])
    for written, boundary in zip(features, found.boundaries, strict=True):
        fields, drawn = written["properties"], shape(written["geometry"])
        assert (boundary.name, boundary.number) == (fields["name"], str(fields[number]))
        assert boundary.type == "eez" and boundary.geometry.is_valid
        assert bool(boundary.repair) != drawn.is_valid
        assert boundary.repair or boundary.geometry.equals(drawn)
