"""Real boundaries and AIS, against counts that share no code with the product."""

import csv
import gzip
import itertools
import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from pyarrow import csv as csv_tables
from scipy.spatial import KDTree

from skylight_api import columns
from skylight_api.demo import plan
from skylight_api.detection import rules
from skylight_api.detection.shore import shore
from skylight_api.geometry import in_space
from skylight_api.reading.contents import Options
from skylight_api.store import Store
from tests.maritime.support import serving_api

pytestmark = pytest.mark.slow

ZONES = "eez_focus_sea_only.geojson"
COASTS = "noaa_2022-01-03_first100k.csv.gz"
HARBOUR = "noaa_nyharbor_2020-06-30_1h.csv"
GAP = "gfw_gap_example_2018-12.csv.gz"
VOYAGES = "gfw_3_vessels_2018-01_antimeridian.csv.gz"
PERIODS = {
    COASTS: "2022",
    HARBOUR: "2020",
    VOYAGES: "2018-01",
    GAP: "2018-12",
}


@pytest.fixture(scope="module")
def real(real_data, jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.loader().load([real_data / name for name in (ZONES, *PERIODS)])
        yield api


def read_points(path):
    """Each different report once. A number of ten digits is no MMSI."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        rows = [{key.lower(): value for key, value in row.items()} for row in csv.DictReader(file)]
    reports = {
        (r.get("mmsi") or r["ssvid"], r.get("basedatetime") or r["timestamp"], r["lon"], r["lat"])
        for r in rows
    }
    return np.array([(float(lon), float(lat)) for mmsi, _, lon, lat in reports if len(mmsi) < 10]).T


def inside(geometry, lon, lat):
    """A point is inside if a ray from it crosses an odd number of edges, or if it is on one."""
    polygons = geometry["coordinates"]
    result = np.zeros(len(lon), dtype=bool)
    order = np.argsort(lat)
    ordered = lat[order]
    for rings in polygons if geometry["type"] == "MultiPolygon" else [polygons]:
        odd = np.zeros(len(lon), dtype=bool)
        for ring in rings:
            for (x1, y1), (x2, y2) in itertools.pairwise(ring):
                level = order[slice(*np.searchsorted(ordered, sorted([y1, y2])))]
                if y1 == y2:
                    result |= (lat == y1) & (lon >= min(x1, x2)) & (lon <= max(x1, x2))
                elif len(level):
                    odd[level] ^= lon[level] < x1 + (lat[level] - y1) * (x2 - x1) / (y2 - y1)
        result |= odd
    return result


@pytest.fixture(scope="module")
def zones(real_data):
    features = json.loads((real_data / ZONES).read_text())["features"]
    return {f"eez:{each['properties']['mrgid']}": each["geometry"] for each in features}


@pytest.mark.parametrize("name", PERIODS)
def test_positions_per_zone_equal_an_independent_count(real, real_data, zones, name):
    lon, lat = read_points(real_data / name)
    counted = {zone: int(inside(geometry, lon, lat).sum()) for zone, geometry in zones.items()}
    expected = {zone: count for zone, count in counted.items() if count}

    result = real.skylight("tracks aggregate --by region --period", PERIODS[name]).result

    assert {each["region"]: each["count"] for each in result["records"]} == expected
    assert result["total"]["count"] == len(lon)
    assert expected or name == GAP
    for zone, count in expected.items():
        found = real.skylight(f"tracks search --region {zone} --period", PERIODS[name])
        assert found.summary["count"] == count


def test_the_gap_of_16_h_45_min_is_found(real):
    gaps = real.skylight("events search --type gap --mmsi 416000301").column("hours")
    assert max(gaps) == pytest.approx(16.75, abs=1 / 60)


def test_ships_moored_in_new_york_harbour_are_not_rendezvous(real):
    positions = real.skylight("tracks search --period 2020").records
    last = {each["mmsi"]: each for each in positions if each["sog"] == 0}.values()
    spots = np.array([complex(each["lon"] * 84_000, each["lat"] * 111_000) for each in last])
    pairs = (np.count_nonzero(abs(spots - spots[:, None]) < 250) - len(spots)) // 2

    summary = real.skylight("events search --type rendezvous --period 2020").summary

    assert pairs > 100
    assert (summary["status"], summary["count"]) == ("nothing_found", 0)


def test_fishing_boats_that_move_about_new_york_harbour_are_not_fishing(real):
    boats = real.skylight("tracks search --period 2020 --type fishing").records
    at_fishing_speed = {each["mmsi"] for each in boats if 2 <= (each["sog"] or 0) <= 5}

    assert len(at_fishing_speed) >= 3
    assert real.skylight("events search --type fishing --period 2020").records == []


def test_real_ways_in_and_out_of_port_are_not_fishing(api, real_data):
    """Three ships make many calls, and are taken for fishing vessels."""
    api.loader().load([real_data / VOYAGES], Options(vessel_type="fishing"))

    def spans(kind):
        found = api.skylight(f"events search --type {kind}").records
        return [(e["mmsi"], *map(datetime.fromisoformat, (e["start"], e["end"]))) for e in found]

    calls, fishing, margin = spans("port_visit"), spans("fishing"), timedelta(hours=1)
    assert len(calls) > 10
    assert fishing  # Where they drift at sea.
    close = {
        (mmsi, f"{start:%d %H:%M}")
        for (ship, entry, leaving), (mmsi, start, end) in itertools.product(calls, fishing)
        if mmsi == ship and end >= entry - margin and start <= leaving + margin
    }
    # The rule's known errors here: three slow spells off Busan, of 15 min to an hour.
    assert close == {("249014000", start) for start in ("11 18:51", "25 14:51", "28 12:42")}


def test_a_real_voyage_has_its_port_calls(real):
    visits = real.skylight("events search --type port_visit --mmsi 220413000 --period 2018").records
    # The last is at Ningbo, by Global Fishing Watch's anchorages, and far from any listed point.
    ports = ["Los Angeles", "Alameda", "Tianjin Xin Gang", None]
    assert [each["evidence"]["port"] for each in visits] == ports


def test_the_share_of_anchorages_near_a_listed_port_is_as_the_docs_say(labelled_data):
    with gzip.open(labelled_data / "gfw_anchorages.csv.gz", "rt", newline="") as file:
        points = [(float(row["longitude"]), float(row["latitude"])) for row in csv.DictReader(file)]
    lon, lat = np.array(points).T
    docs = " ".join((Path(__file__).parents[2] / "docs/analysts/events.md").read_text().split())

    near = shore().near_port(lon, lat, rules.PORT_ENTRY_METRES).sum()

    assert f"{near:,} of {len(points):,}" in docs


def test_port_visits_agree_with_the_anchorages_as_the_docs_say(real, real_data, labelled_data):
    anchorages = csv_tables.read_csv(labelled_data / "gfw_anchorages.csv.gz")
    index = KDTree(in_space(*columns.of(anchorages, "longitude", "latitude").values()))
    rows = columns.of(csv_tables.read_csv(real_data / COASTS), "MMSI", "LON", "LAT", "SOG")
    near = index.query(in_space(rows["LON"], rows["LAT"]))[0] <= 3000
    expected = set(rows["MMSI"][near & (rows["SOG"] < 0.2)].tolist())
    visitors = real.skylight("events aggregate --type port_visit --period 2022 --by vessel")
    found = {int(each["mmsi"]) for each in visitors.records}
    docs = " ".join((Path(__file__).parents[2] / "docs/analysts/events.md").read_text().split())

    both = len(found & expected)

    assert both > 0.9 * len(expected)
    assert (
        f"| {len(found):,} | {both:,} of {len(expected):,} ({both / len(expected):.0%})"
        f" | {both / len(found):.0%} |"
    ) in docs


def test_sentinels_in_real_files_are_null(real):
    positions = real.skylight("tracks search --period 2022").records
    for name, sentinel in (("sog", 102.3), ("cog", 360)):
        values = {each[name] for each in positions}
        assert None in values
        assert max(values - {None}) < sentinel
    assert {len(each["mmsi"]) for each in positions} == {9}


@pytest.mark.parametrize(
    ("text", "found"),
    [("ZEE de Panamá", 8423), ("galapagos", 8403), ("Fiji", 8325), ("Ghana EEZ", 8400)],
)
def test_real_zones_are_found_by_name_and_are_not_coarse(real, text, found):
    (zone,) = real.skylight("regions search --region", text).records
    assert (zone["id"], zone["coarse"]) == (f"eez:{found}", False)


def test_the_demo_fleets_grounds_lie_where_its_plan_says_by_the_detailed_outlines(zones):
    named = {"Panama": 8423, "Galapagos": 8403, "Costa Rica": 8424, "Colombia": 8426}
    across = np.linspace(-0.1, plan.SIDE_DEGREES + 0.1, 10)
    for ground in plan.GROUNDS:
        lon, lat = (
            each.ravel() for each in np.meshgrid(ground.west + across, ground.south + across)
        )
        for name, number in named.items():
            assert set(inside(zones[f"eez:{number}"], lon, lat)) == {ground.zone == name}, ground


def test_every_real_file_loads_and_the_invalid_outlines_are_reported(api, real_data):
    files = sorted(path for path in real_data.iterdir() if path.suffix != ".md")

    reports = {report.name: report for report in api.loader().load(files)}

    assert len(reports) == len(files) == 7
    assert all(report.added for report in reports.values())
    coarse = reports["eez_v12_very_coarse_gfw.geojson"]
    assert coarse.rows == 285
    assert sum(each.count for each in coarse.adjusted + coarse.unusable) >= 14
    assert api.skylight("regions search --region panama").column("coarse") == [False]
    assert api.skylight("regions search --region Perú").column("coarse") == [True]
