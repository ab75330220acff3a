"""Zero is a finding only where something could have been found."""

import pytest

from skylight_api.store import Store
from tests.maritime.support import Track, box, polygon, serving_api

# Each group of vessels has a place of its own.
UNTYPED, SPARSE, SINGLE, STEAMING, CARGO, MIXED, HOURS_APART, BUOY, BRIEF, LONE_BUOY = (
    (-100.95 - 2 * n, 0.05) for n in range(10)
)
INSHORE, IN_PORT = (-80.62, 7.225), (-79.6667, 8.8667)


@pytest.fixture(scope="module")
def sea(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coverage")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(
            Track(1, UNTYPED, type="").sail(4, 3),
            Track(2, SPARSE, minutes=420).sail(14, 0.1),
            Track(3, SINGLE).sail(0, 3),
            Track(4, STEAMING).sail(2, 9),
            Track(5, CARGO, type=70).sail(2, 3),
            Track(6, MIXED, type="").sail(2, 3),
            Track(7, MIXED, type=70).sail(2, 9, 0),
            Track(8, HOURS_APART, minutes=300).sail(5, 10),
            Track(9, INSHORE, type=70).sail(6, 0),
            Track(10, IN_PORT).sail(2, 0),
            Track(11, BUOY, type=70).sail(2, 9),
            Track(12, BRIEF).sail(0.5, 3),
            Track(941_000_002, LONE_BUOY).sail(2, 0.5),
            Track(941_000_001, BUOY, type="").sail(2, 0.5),
        )
        yield api


def around(sea, place, east=0, north=0):
    lon, lat = place[0] + east, place[1] + north
    return "--geometry", sea.geojson(polygon(box(lon - 0.01, lat - 0.01, lon + 0.01, lat + 0.01)))


@pytest.mark.parametrize(
    ("place", "kind", "reason"),
    [
        (UNTYPED, "fishing", "1 vessel has no declared type"),
        (MIXED, "fishing", "1 vessel has no declared type"),
        (SPARSE, "fishing", "positions too far apart (the limit is under 6 h)"),
        (HOURS_APART, "rendezvous", "positions too far apart (the limit is 1 h)"),
        (SINGLE, "fishing", "only a single position"),
        (SINGLE, "gap", "only a single position"),
        (BRIEF, "fishing", "too short a track (the rule needs 1 h)"),
        (STEAMING, "loitering", "too short a track (the rule needs 4 h)"),
        (INSHORE, "loitering", "within 20 nm of shore"),
        (INSHORE, "rendezvous", "within 2 nm of shore"),
        (LONE_BUOY, "fishing", "buoys or stations"),
        (LONE_BUOY, "gap", "buoys or stations"),
        (IN_PORT, "fishing", "within 3 km of a port"),
    ],
)
def test_positions_that_a_rule_could_not_judge_give_no_coverage(sea, place, kind, reason):
    found = sea.skylight(f"events search --type {kind}", *around(sea, place))

    assert found.summary["status"] == "no_coverage"
    assert reason in found.result["provenance"]["coverage"]["reason"]
    assert reason in found.summary["warnings"][0]


@pytest.mark.parametrize("place", [STEAMING, CARGO, HOURS_APART, BUOY])
def test_no_fishing_is_a_finding_among_vessels_that_were_judged(sea, place):
    summary = sea.skylight("events search --type fishing", *around(sea, place)).summary
    assert (summary["status"], summary["coverage"]) == ("nothing_found", "covered")


@pytest.mark.parametrize(
    ("flags", "status", "coverage"),
    [
        ("--mmsi 3", "no_coverage", "none"),
        ("--mmsi 1 --type fishing", "no_coverage", "none"),
        ("--mmsi 1 --type fishing --type loitering", "nothing_found", "partial"),
        ("--mmsi 1 --type fishing --near 20 -40 --radius 5", "nothing_found", "covered"),
        (
            f"--vessel-type fishing --type fishing --near {UNTYPED[0]} 0 --radius 5",
            "no_coverage",
            "none",
        ),
    ],
)
def test_coverage_is_that_of_the_vessels_and_types_asked_for(sea, flags, status, coverage):
    summary = sea.skylight(f"events search {flags}").summary
    assert (summary["status"], summary["coverage"]) == (status, coverage)


@pytest.mark.parametrize(
    ("place", "east", "north", "status"),
    [
        (SINGLE, 0, 0, "found"),
        (SINGLE, 0.1, 0, "no_coverage"),
        (SINGLE, 0.8, 0.8, "no_coverage"),
        (STEAMING, 0.1, 0.1, "nothing_found"),
        (STEAMING, 0.1, 0.5, "no_coverage"),
        (HOURS_APART, 0.4, 0.03, "nothing_found"),
    ],
)
def test_a_small_reserve_is_covered_only_by_a_track_close_to_it(sea, place, east, north, status):
    summary = sea.skylight("vessels search", *around(sea, place, east, north)).summary
    assert summary["status"] == status


def test_days_with_data_are_local_and_count_only_what_could_be_judged(api):
    march_31, april_3 = 21 * 24, 24 * 24
    api.load(
        Track(1, hour=march_31 + 23).sail(3, 3),
        Track(2, hour=april_3, type="").sail(3, 3),
    )

    def days(zone):
        command = "events aggregate --type fishing --by month --from 2024-03 --to 2024-04 --tz"
        return {e["month"]: e["days_with_data"] for e in api.skylight(command, zone).records}

    assert days("UTC") == {"2024-03": 1, "2024-04": 1}
    assert days("America/Panama").get("2024-04", 0) == 0


def test_a_long_silence_is_a_gap_though_one_day_was_not_loaded(api):
    others = [Track(2, (-101, 1), 24 * day).sail(0, 0) for day in (0, 1, 2, 4, 5, 6)]
    api.load(Track(1).sail(1, 9).sail(6 * 24, 1, heard=False), *others)
    assert api.skylight("events search --type gap --mmsi 1").column("hours") == [144]


@pytest.mark.parametrize("others_heard_for", [5, 72])
def test_a_long_silence_is_a_gap_in_a_small_fleet(api, others_heard_for):
    others = [Track(n, (-101, n), minutes=60).sail(others_heard_for, 9) for n in (2, 3)]
    api.load(Track(1).sail(1, 9).sail(480, 0.1, heard=False), *others)
    assert api.skylight("events search --type gap").column("hours") == [480]


def test_a_search_for_gaps_says_that_days_without_data_can_hide_one(api):
    api.load(*(Track(n, (-101, n), hour).sail(1, 9) for n in (1, 2) for hour in (0, 240)))
    summary = api.skylight("events search --type gap --near -101 1 --radius 5").summary

    assert (summary["status"], summary["coverage"]) == ("nothing_found", "partial")
    assert "gaps may be missing" in " ".join(summary["warnings"])


def test_a_result_with_records_never_says_that_there_is_no_data(api):
    api.load(Track(1, (-101, 0)).sail(1, 9).sail(72, 2, heard=False).sail(1, 9))
    midway = "--near -99.6 0 --radius 5"
    for command in (
        f"events search --type gap {midway}",
        f"events aggregate --type gap {midway}",
        "events search --type gap --period 2024-03-11",
        "events search --vessel 1 --period 2024-03-11",
        "vessels profile --vessel 1 --period 2024-03-11",
    ):
        provenance = api.skylight(command).result["provenance"]
        warnings = " ".join(provenance["warnings"])

        assert provenance["coverage"]["status"] == "partial", command
        assert provenance["datasets"]
        assert "too few usable positions" in warnings
        assert "AIS data" not in warnings
        assert "empty result" not in warnings
    assert api.skylight(f"events search --type fishing {midway}").summary["coverage"] == "none"


def test_suspect_positions_are_given_as_the_reason(api):
    api.load(Track(1).sail(0.5, 3), *(Track(1, (0, 0), hour).sail(0, 0) for hour in (1, 2, 3)))
    found = api.skylight("events search --type fishing --mmsi 1").result
    assert "impossible or suspect positions" in found["provenance"]["coverage"]["reason"]


def test_a_named_vessels_days_with_data_are_its_own(api):
    api.load(Track(1).sail(3, 3), Track(2, (-120, 0), minutes=60).sail(72, 9))
    months = api.skylight("events aggregate --type fishing --by month --vessel 1")
    assert months.column("days_with_data") == [1]
