"""Each rule, just met and just missed."""

import pytest

from tests.maritime.support import OPEN_SEA, Track, at, box, polygon

LON, LAT = OPEN_SEA
OFF_CORONADO = (-117.19, 32.67)
PILOT_STATION = (-73.81, 40.44)
LAKE_MICHIGAN = (-87.0, 43.5)
TEN_MILES_OUT = (-117.45, 32.6)


def metres_north(metres):
    return (LON, LAT + metres / 111_195)


def events(api, *words):
    found = api.skylight("events search", *words).records
    return [(each["type"], each["start"], each["end"]) for each in found]


def test_apparent_fishing_carries_its_rule_and_its_evidence(api):
    api.load(Track(351000001).sail(2, 10).sail(3, 3).sail(2, 10))

    (event,) = api.skylight("events search --type fishing").records

    assert (event["label"], event["end"]) == ("apparent fishing", at(5))
    assert event["start"] == at(2 + 5 / 60)  # The step before began at 10 knots.
    assert event["rule"].startswith("Apparent fishing: a vessel that declares itself")
    assert (event["mmsi"], event["name"], event["flag"]) == ("351000001", "ALBATROSS", "PAN")
    evidence = event["evidence"]
    assert (evidence["steps"], evidence["mean_speed_kn"], evidence["distance_nm"]) == (35, 3, 8.8)
    assert 450 < evidence["from_shore_nm"] < 550  # From the Galápagos.


@pytest.mark.parametrize(
    ("track", "found"),
    [
        (Track(1).sail(1, 3), ["fishing"]),
        (Track(1).sail(55 / 60, 3), []),
        (Track(1).sail(2, 5.2), []),
        (Track(1, type=70).sail(2, 3), []),
        (Track(1, minutes=1).sail(2, 3).sail(1 / 15, 9).sail(2, 3), ["fishing"]),
        (Track(1).sail(2, 3).sail(1 / 3, 9).sail(2, 3), ["fishing", "fishing"]),
        (Track(1, minutes=180).sail(9, 3), ["fishing"]),
        (Track(1).sail(4, 1), ["loitering"]),
        (Track(1).sail(3.5, 1), []),
        (Track(1, TEN_MILES_OUT).sail(6, 0.1), []),
        (Track(1, TEN_MILES_OUT).sail(1, 3, 180), ["fishing"]),
        (Track(1, LAKE_MICHIGAN).sail(6, 1), []),
        (Track(1).sail(1, 9).sail(6, 9, heard=False).sail(1, 9), ["gap"]),
        (Track(1).sail(1, 9).sail(5.5, 9, heard=False).sail(1, 9), []),
        (Track(1, OFF_CORONADO).sail(1, 0).sail(9, 0, heard=False), []),
    ],
)
def test_a_single_vessels_rules(api, track, found):
    api.load(track)
    assert api.skylight("events search").column("type") == found


def test_without_reported_speeds_the_positions_give_them(api):
    rows = [row | {"SOG": 102.3} for row in Track(1).sail(2, 10).sail(3, 3).sail(2, 10).rows]
    api.load(rows)

    assert events(api) == [("fishing", at(2), at(5))]
    assert set(api.skylight("tracks search").column("sog")) == {None}


def test_a_vessel_of_unknown_type_is_not_silently_taken_to_be_idle(api):
    api.load(Track(1, type="").sail(3, 3))

    summary = api.skylight("events search --type fishing").summary

    assert (summary["status"], summary["count"]) == ("no_coverage", 0)
    assert any("The only vessel in this data declares no type" in w for w in summary["warnings"])


@pytest.mark.parametrize(
    ("one", "two", "count"),
    [
        (Track(1).sail(0.5, 1), Track(2, metres_north(240)).sail(0.5, 1), 1),
        (Track(1).sail(2, 1), Track(2, metres_north(260)).sail(2, 1), 0),
        (Track(1).sail(25 / 60, 1), Track(2, metres_north(50)).sail(25 / 60, 1), 0),
        (Track(1, type=70).sail(2, 8), Track(2, metres_north(50), type=70).sail(2, 8), 0),
        (Track(1).sail(2, 0), Track(2, hour=3).sail(2, 0), 0),
        (Track(1, minutes=7).sail(2.1, 1), Track(2, hour=0.02, minutes=30).sail(2, 1), 1),
        (Track(1, OFF_CORONADO).sail(3, 0), Track(2, OFF_CORONADO).sail(3, 0), 0),
        (Track(1, PILOT_STATION).sail(3, 0), Track(2, PILOT_STATION).sail(3, 0), 0),
        (Track(1, (179.9995, 5)).sail(1, 0), Track(2, (-179.9995, 5)).sail(1, 0), 1),
    ],
)
def test_the_rendezvous_rule(api, one, two, count):
    api.load(one, two)
    assert api.skylight("events search --type rendezvous").summary["count"] == count


def test_a_rendezvous_is_one_event_of_both_vessels(api):
    api.load(Track(351000001).sail(2, 1), Track(412000002, metres_north(80), name="B").sail(2, 1))

    for flags in ("--mmsi 351000001", "--mmsi 412000002", "--flag China", "--name b"):
        (event,) = api.skylight(f"events search {flags}").records
        assert (event["other_mmsi"], event["evidence"]["closest_m"]) == ("412000002", 80)
    by_flag = api.skylight("events aggregate --by flag").result
    assert [(each["flag"], each["count"]) for each in by_flag["records"]] == [
        ("CHN", 1),
        ("PAN", 1),
    ]
    assert (by_flag["total"]["count"], by_flag["total"]["hours"]) == (1, 2)


def test_a_crowd_is_an_anchorage(api):
    api.load(*(Track(n, metres_north(10 * n)).sail(1, 0) for n in range(1, 13)))
    assert events(api) == []


@pytest.mark.parametrize("bad_rows", [[40], [40, 41, 42], [0], [-1], [30, 60], [48]])
def test_a_bad_fix_makes_no_event_and_no_distance(api, bad_rows):
    rows = Track(1, hour=20).sail(8, 3).rows
    for index in bad_rows:
        rows[index]["LAT"] += 5
    api.load(rows)
    elsewhere = api.geojson(polygon(box(LON - 1, 4, LON + 1, 6)))
    at_an_end = bad_rows in ([0], [-1])

    (event,) = api.skylight("events search").records
    (total,) = api.skylight("tracks aggregate").records

    assert event["hours"] == pytest.approx(8 - at_an_end / 12, abs=0.01)
    assert total["distance_nm"] == pytest.approx(24 - at_an_end / 4, abs=0.1)
    assert (total["count"], total["suspect"]) == (len(rows), len(bad_rows))
    assert api.skylight("events search --geometry", elsewhere).records == []
    assert api.skylight("vessels search --geometry", elsewhere).records == []
    assert set(api.skylight("tracks search --geometry", elsewhere).column("suspect")) == {True}


def test_a_short_track_is_not_judged_by_another_vessels(api):
    api.load(Track(1).sail(9, 9), Track(2, (50, -20)).sail(0, 0), Track(3).sail(9, 9))
    assert api.skylight("tracks aggregate").column("suspect") == [0]


def test_a_bad_fix_does_not_move_a_gap(api):
    track = Track(1).sail(1, 9)
    track.rows[-1]["LAT"] += 3
    api.load(track.sail(10, 9, heard=False).sail(1, 9))

    (gap,) = api.skylight("events search").records

    assert (gap["start"], gap["lat"]) == (at(55 / 60), 0)


def test_events_run_on_through_midnights(api):
    api.load(
        Track(1, hour=23.5).sail(1, 3),
        Track(2, (LON, 1), hour=10).sail(60, 0.5),
        *(Track(n, (LON, 2), hour=23.75).sail(0.5, 0.5) for n in (3, 4)),
        Track(5, (LON, 3), hour=20).sail(1, 9).sail(50, 9, heard=False),
    )
    assert events(api) == [
        ("loitering", at(10), at(70)),
        ("gap", at(21), at(71)),
        ("fishing", at(23.5), at(24.5)),
        ("rendezvous", at(23.75), at(24.25)),
    ]


@pytest.mark.parametrize(("silent", "heard", "gaps"), [(12, 3, 0), (12, 12, 12), (9, 0, 9)])
def test_vessels_that_fall_silent_together_show_an_outage_and_no_gaps(api, silent, heard, gaps):
    """Their last positions fall on both sides of a full hour."""
    tracks = [
        Track(n + 1, (LON, n / 10), n % 2 / 10).sail(23 / 12, 9) for n in range(silent + heard)
    ]
    api.load(*(track.sail(8, 9, heard=n >= silent) for n, track in enumerate(tracks)))
    assert api.skylight("events search --type gap").summary["count"] == gaps


def test_a_net_buoy_makes_no_event(api):
    api.load(Track(1).sail(1, 0), Track(941203527).sail(5, 0).sail(7, 0, heard=False))
    assert events(api) == []


def test_no_distance_is_made_up_for_days_of_silence(api):
    api.load(Track(1).sail(1, 9).sail(30, 9, heard=False).sail(1, 9))
    assert api.skylight("tracks aggregate").column("distance_nm") == [18]


@pytest.mark.parametrize(("vessels", "days", "gaps"), [(1, 3, 1), (1, 15, 1), (2, 3, 0)])
@pytest.mark.parametrize("files", [1, 2])
def test_days_that_were_never_loaded_are_not_a_gap(api, vessels, days, gaps, files):
    parts = [
        [Track(n + 1, (LON, n), hour).sail(1, 9) for n in range(vessels)] for hour in (0, 24 * days)
    ]
    for tracks in parts if files == 2 else [parts[0] + parts[1]]:
        api.load(*tracks)

    summary = api.skylight("events search --type gap").summary

    assert summary["count"] == gaps
    assert any("has not been heard again" in each for each in summary["warnings"])


def test_an_event_is_in_an_area_and_a_period_only_if_it_was_there_then(api):
    api.load(Track(1, hour=20).sail(8, 3))  # 0.05 degrees an hour, eastwards.

    def partly_outside(west, east, *flags):
        area = api.geojson(polygon(box(LON + west, -1, LON + east, 1)))
        return api.skylight("events search --geometry", area, *flags).column("partly_outside")

    assert partly_outside(-1, 1) == [False]
    assert partly_outside(-1, 1, "--period", "2024-03-11") == [True]
    assert partly_outside(0.1, 0.15) == [True]  # Neither its start nor its end is inside.
    assert partly_outside(0.1, 0.15, "--period", "2024-03-11") == []
    assert partly_outside(0.5, 1) == []


def test_distance_in_an_area_leaves_out_a_trip_outside_it(api):
    api.load(Track(1, type=70).sail(5, 12, 0).sail(5, 12, 180))
    area = api.geojson(polygon(box(LON - 1, -1, LON + 1, 0.2)))

    assert api.skylight("tracks aggregate --geometry", area).column("distance_nm") == [24]
