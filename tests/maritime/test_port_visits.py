"""Port visits: in at 3 km, out at 4 km, and a stop or a silence between."""

import pytest

from skylight_api.store import Store
from tests.maritime.support import Track, at, serving_api

LON, LAT = -79.666667, 8.866667  # Vacamonte, which has open water to the south.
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


def test_days_that_were_never_loaded_do_not_join_two_visits(api):
    api.load(*(Track(n, (LON, LAT), hour).sail(1, 0) for hour in (0, 240) for n in (1, 2)))
    assert api.skylight("events search --type port_visit").column("hours") == [1] * 4
