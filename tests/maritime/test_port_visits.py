"""Port visits: in at 3 km, out at 4 km, and a stop or a silence between."""

import pytest

from skylight_api.store import Store
from tests.maritime.support import Track, at, serving_api

LON, LAT = -79.666667, 8.866667  # Vacamonte, which has open water to the south.
COVE = (-80.62, 7.228)  # Half a kilometre off the shore, and far from any listed port.
KM_AN_HOUR = 1 / 1.852
SOUTH, NORTH = 180, 0


def coming_in(to_km, hour=0):
    """Start 9.2 km out, and come in at 6 km an hour, with a fix every 500 m."""
    start = Track(0, (LON, LAT - 9.2 / 111.195), hour, type=70)
    return start.sail((9.2 - to_km) / 6, 6 * KM_AN_HOUR, NORTH)


def going(track, km, course=SOUTH):
    return track.sail(km / 6, 6 * KM_AN_HOUR, course)


def without_speeds(track):
    track.rows = [row | {"SOG": ""} for row in track.rows]
    return track


# A vessel is first within 3 km after 65 min. From 1.2 km, it is last within 4 km after 25 min.
CASES = {
    "a stop": (going(coming_in(1.2).sail(2, 0), 8), [(65, 80 + 120 + 25)]),
    "no reported speed": (without_speeds(going(coming_in(1.2).sail(2, 0), 8)), [(65, 225)]),
    "passing through": (going(coming_in(1.2), 8), []),
    "never quite stopping": (going(coming_in(1.2).sail(1, 0.3, 90), 8), []),
    "a stop between the lines": (going(coming_in(3.7).sail(2, 0), 8), []),
    "a silence of 4 h": (going(coming_in(1.2).sail(4, 0.25, 90, heard=False), 8), [(65, 340)]),
    "a silence of 3 h": (going(coming_in(1.2).sail(3, 0.25, 90, heard=False), 8), []),
    "out to 3.7 km and back": (
        going(going(coming_in(1.2).sail(1, 0), 2.5), 2.5, NORTH).sail(1, 0),
        [(65, 250)],
    ),
    "out to 4.7 km and back": (
        going(going(coming_in(1.2).sail(1, 0), 3.5), 3.5, NORTH).sail(1, 0),
        [(65, 165), (195, 270)],
    ),
    "three days": (going(coming_in(1.2).sail(72, 0), 8), [(65, 80 + 72 * 60 + 25)]),
    "switched off for two days": (
        going(coming_in(1.2).sail(1, 0).sail(48, 0, heard=False), 8),
        [(65, 80 + 49 * 60 + 25)],
    ),
    "a stop before it enters": (going(going(coming_in(3.7).sail(1, 0), 2, NORTH), 8), []),
}
NUMBERS = {name: 351_000_100 + index for index, name in enumerate(CASES)}


@pytest.fixture(scope="module")
def port(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("port")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(
            *([row | {"MMSI": NUMBERS[name]} for row in CASES[name][0].rows] for name in CASES)
        )
        yield api


@pytest.fixture(scope="module")
def visits(port):
    return port.skylight("events search --type port_visit").records


@pytest.mark.parametrize("name", CASES)
def test_a_visit_runs_from_entry_to_exit(visits, name):
    found = [(each["start"], each["end"]) for each in visits if each["mmsi"] == str(NUMBERS[name])]
    assert found == [(at(start / 60), at(end / 60)) for start, end in CASES[name][1]]


def test_a_visit_names_its_port(visits):
    named = {(each["evidence"]["port"], each["evidence"]["port_country"]) for each in visits}
    assert named == {("Vacamonte", "Panama")}


def test_an_area_with_no_listed_port_has_no_coverage(port):
    summary = port.skylight(f"events search --type port_visit --radius 1 --near {LON} 8.79").summary
    assert summary["status"] == "no_coverage"
    assert "No port of the World Port Index" in summary["warnings"][0]


def test_a_result_with_no_visit_says_what_it_can_miss(port):
    vessel = NUMBERS["passing through"]
    search = port.skylight("events search --type port_visit --vessel", vessel).summary
    profile = port.skylight("vessels profile --vessel", vessel).summary

    assert search["coverage"] == "partial"
    for summary in (search, profile):
        assert "does not mean that a vessel called nowhere" in " ".join(summary["warnings"])


def test_a_stop_by_the_shore_is_an_anchorage_for_that_vessel(api):
    def call(mmsi, hours, hour=0, short_km=0, **stop):
        """Come in from 9.2 km off the cove, as `coming_in` does, and leave again."""
        start = Track(mmsi, (COVE[0], COVE[1] - (9.2 + short_km) / 111.195), hour)
        there = going(start, 9, NORTH).sail(1 / 12, 2.4 * KM_AN_HOUR, NORTH)
        return going(there.sail(hours, 0, **stop), 8)

    api.load(
        call(1, 2),
        call(2, 48, hour=22.5),
        call(3, 30, heard=False),
        call(4, 0.25),  # As when hauling a pot.
        call(5, 2, short_km=2),
    )
    found = api.skylight("events search --type port_visit").records
    there = api.skylight("events search --type port_visit --radius 1 --near", *COVE).summary

    # It is within 3 km after 65 min, there after 95, and last within 4 km 35 or 40 min after that.
    assert {int(each["mmsi"]): (each["start"], each["hours"]) for each in found} == {
        mmsi: (at(hour + 65 / 60), pytest.approx(hours + 1.125, abs=0.05))
        for mmsi, hour, hours in ((1, 0, 2), (2, 22.5, 48), (3, 0, 30))
    }
    assert {each["evidence"].get("port") for each in found} == {None}
    assert (there["status"], there["coverage"]) == ("found", "partial")


def test_a_far_berth_is_named_after_its_port(api):
    api.load(Track(1, (LON, LAT + 0.05)).sail(2, 0))
    (visit,) = api.skylight("events search --type port_visit").records
    assert (visit["evidence"]["port"], visit["hours"]) == ("Vacamonte", 2)


def test_a_long_silence_in_port_is_one_visit_in_a_small_fleet(api):
    api.load(*(Track(h, (LON, LAT)).sail(h, 0, heard=False) for h in (5, 72, 480)))
    assert sorted(api.skylight("events search --type port_visit").column("hours")) == [5, 72, 480]


def test_days_that_were_never_loaded_do_not_join_two_visits(api):
    api.load(*(Track(n, (LON, LAT), hour).sail(1, 0) for hour in (0, 240) for n in (1, 2)))
    assert api.skylight("events search --type port_visit").column("hours") == [1] * 4
