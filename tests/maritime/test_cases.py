"""Each folder of `cases/` gives its right result, through the commands in its README."""

import contextlib
import re
import shlex
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from pytest import approx
from typer.testing import CliRunner

from skylight_api.cli import app
from skylight_api.store import Store
from tests.maritime.support import serving_api

CASES = Path(__file__).with_name("cases")


def commands_of(case):
    """Return the words of each command on the README's first line, without remarks in brackets."""
    line = (CASES / case / "README").read_text().splitlines()[0].removeprefix("command: ")
    return [shlex.split(each) for each in re.sub(r" \(.*?\)", "", line).split("; ")]


class Case:
    """A copy of a case's folder, with an API that serves the store in it."""

    def __init__(self, name, api):
        self.api = api
        self.commands = commands_of(name)

    def run(self):
        """Run all commands. Return the load's report, and then each search's outcome."""
        (_, *load), *searches = self.commands
        return [self.load(*load), *(self.api.skylight("", *each[1:]) for each in searches)]

    def load(self, *words):
        with contextlib.chdir(self.api.folder):
            result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    def positions(self):
        found = self.api.skylight("tracks search").records
        return [(each["vessel_id"], each["time"], each["lon"], each["lat"]) for each in found]


@pytest.fixture
def case(request, jwks_url, tmp_path):
    """The case that the test is named after."""
    name = request.node.originalname.removeprefix("test_").replace("_", "-")
    folder = shutil.copytree(CASES / name, tmp_path / name)
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        yield Case(name, api)


def hours(outcome):
    return outcome.summary["total"]["hours"]


def warnings(outcome):
    return " ".join(outcome.summary.get("warnings", []))


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def test_every_case_has_a_test():
    wanted = {f"test_{each.name.replace('-', '_')}" for each in CASES.iterdir() if each.is_dir()}
    assert wanted - globals().keys() == set()


# Time and place


def test_hours_not_clipped(case):
    _, by_region = case.run()

    found = {each["region_name"]: each["hours"] for each in by_region.records}
    assert found == approx({"Roca Chica": 1, "Roca Vecina": 1}, abs=0.01)
    assert hours(by_region) == approx(2, abs=0.01)
    assert "outside" not in warnings(by_region)


def test_inshore_reserve(case):
    _, fishing = case.run()

    assert hours(fishing) == approx(3, abs=0.01)
    assert fishing.summary["status"] == "found"


def test_dark_across_reserve(case):
    _, gaps = case.run()

    (gap,) = gaps.records
    assert (gap["type"], gap["start"], gap["hours"]) == ("gap", "2026-03-10T06:40:00Z", 10)
    assert gap["lon"] < -82.1 < -81.56 < gap["end_lon"]
    assert gap["inferred"]


def test_two_visits(case):
    _, visits, vessels = case.run()

    # At 10 kn, the west side is 6 nm from the first fix, and the reserve is 18 nm wide.
    entries = sorted(moment(each["start"]) for each in visits.records)
    assert entries == approx([moment(f"2026-05-{day}T06:36Z") for day in ("02", "20")], abs=30)
    assert visits.column("hours") == approx([1.8, 1.8], abs=0.01)
    assert vessels.column("name") == ["MAREA DIEZ"]


def test_month_with_missing_days(case):
    _, by_month = case.run()

    months = [(e["month"], e["days_with_data"], e["hours"]) for e in by_month.records]
    assert months == [("2026-02", 28, approx(56)), ("2026-03", 10, approx(20))]


def test_wide_box(case):
    (_, *load), (_, *search), *others = case.commands
    case.load(*load)
    outlines = [search.pop(), *(words[-1] for words in others)]

    found = {each: case.api.skylight("", *search, each).column("lon") for each in outlines}

    assert {outline: sorted(each) for outline, each in found.items()} == {
        "p360.geojson": [-170, -120, 150],
        "atl_ind.geojson": [-30, 0, 60],
        "near.geojson": [-170, -120, -30, 0, 60, 150],
        "over.geojson": [-170, -120, -30, 0, 60, 150],
    }


def test_ring_outside_shell(case):
    report, vessels, regions = case.run()

    (region,) = regions.records
    assert sorted(vessels.column("name")) == ["EN ESTE", "EN OESTE"]
    assert region["area_km2"] == approx(24_600, rel=0.005)
    assert "repaired" in report
    assert "repaired" in region["precision"]


def test_wdpa_zones(case):
    _, regions = case.run()

    (parcel,) = case.api.skylight("regions search --region 900001_A").records
    (proposed,) = [each for each in regions.records if "Bajo Futuro" in each["name"]]
    protected = [each["name"] for each in regions.records if each["type"] == "mpa"]
    assert (parcel["area_km2"], parcel["no_take"].lower()) == (approx(123, abs=1), "all")
    assert proposed["status"] == "Proposed"
    assert not [name for name in protected if "Cerro Seco" in name]


# Who the vessel is


def test_mmsi_reassigned(case):
    _, events, of_the_tug = case.run()

    fishing = [(e["name"], e["start"]) for e in events.records if e["type"] == "fishing"]
    assert fishing == [("VIEJO PESCADOR", "2024-03-10T06:00:00Z")]
    assert len(events.records) == 1
    assert of_the_tug.records == []


def test_shared_mmsi(case):
    _, fishing, in_the_east = case.run()

    (vessel,) = in_the_east.records
    seen = (vessel["name"], vessel["first_seen"], vessel["last_seen"])
    assert (hours(fishing), fishing.summary["total"]["vessels"]) == (approx(8), 2)
    assert seen == ("LUNA A", "2026-03-10T06:00:00Z", "2026-03-10T10:00:00Z")
    assert "412000109" in warnings(fishing)
    assert "412000109" in warnings(in_the_east)


def test_tracker_ids(case):
    _, fishing = case.run()

    track = case.api.skylight("tracks search --vessel PANGA-07").records
    assert [(each["vessel_id"], each["mmsi"]) for each in track] == [("PANGA-07", None)] * 5
    assert hours(fishing) == approx(2)


def test_static_rows_dropped(case):
    _, fishing, vessels = case.run()

    (vessel,) = vessels.records
    assert (vessel["name"], vessel["imo"], vessel["type"]) == ("MAREA SIETE", "9074729", "fishing")
    assert hours(fishing) == approx(3)


def test_net_buoy(case):
    _, by_type, events = case.run()

    assert [(each["type"], each["count"]) for each in by_type.records] == [("fishing", 1)]
    assert "rendezvous" not in events.column("type")


def test_last_fix_at_0_0(case):
    _, vessels = case.run()

    (vessel,) = vessels.records
    assert vessel["last_seen"] == "2026-03-10T08:00:00Z"
    assert (vessel["lon"], vessel["lat"]) == approx((-0.9, 3), abs=0.001)
    assert case.api.skylight("events search --type gap").records == []


def test_name_spacing(case):
    _, vessels = case.run()
    assert vessels.column("name") == ["LUNAMAR88"]


def test_imo_in_watchlist(case):
    _, added, listed = case.run()

    assert listed.column("imo") == ["9074729"]
    assert "IMO" in warnings(added)


# Fishing


def test_two_hourly_vms(case):
    _, fishing = case.run()
    assert hours(fishing) == approx(10 * 121 / 60, abs=0.01)


# Files


def test_speed_in_tenths(case):
    _, fishing, track = case.run()

    assert hours(fishing) == approx(3)
    assert set(track.column("sog")) == {3, 12}


def test_aishub_heading(case):
    case.run()
    assert case.positions() == [("353000113", "2026-03-10T06:00:01Z", -84, 3)]


def test_excel_positions(case):
    case.run()
    assert case.positions() == [
        ("353000111", "2026-03-10T06:00:00Z", -84, 3),
        ("353000111", "2026-03-10T07:00:00Z", -83.95, 3),
    ]


def test_gpx_track(case):
    case.run()
    assert case.positions() == [
        ("PANGA-07", "2026-03-10T06:00:00Z", -84, 3),
        ("PANGA-07", "2026-03-10T07:00:00Z", -83.95, 3),
    ]


def test_noaa_zst(case):
    case.run()
    assert case.positions() == [("367000507", "2026-03-10T06:00:01Z", -70.1, 40.1)]


def test_points_layer(case):
    case.run()
    assert case.positions() == [
        ("353000801", "2026-03-10T06:00:00Z", -84, 3),
        ("353000801", "2026-03-10T06:30:00Z", -83.9, 3),
    ]


def test_gpkg_quoted_rtree(case):
    case.run()
    assert case.api.skylight("regions search").column("bounds") == [[-82, 3, -81.9, 3.1]]


@pytest.mark.parametrize("file", ["reserve.kml", "reserve.kmz"])
def test_kml_boundary(case, file):
    ((_, *load, _),) = case.commands
    case.load(*load, file)
    assert case.api.skylight("regions search").column("bounds") == [[-82, 3, -81.9, 3.1]]
