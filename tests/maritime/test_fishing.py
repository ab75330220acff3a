"""What counts as apparent fishing. Every track is a vessel in one shared store."""

import random
from datetime import datetime

import pytest

from skylight_api.detection import rules
from skylight_api.store import Store
from tests.maritime.support import MIDNIGHT, OPEN_SEA, Track, serving_api

COVE = (-80.62, 7.228)
"""Half a kilometre off Panama's Azuero coast, with no listed port near and open water south."""
BEACH = (-80.62, 7.24)
VACAMONTE = (-79.6667, 8.8667)
SOUTH, NORTH, EAST, WEST = 180, 0, 90, 270


def track(position=OPEN_SEA, hour=0, minutes=5):
    return Track(0, position, hour, minutes=minutes)


def without_speeds(sailed):
    sailed.rows = [row | {"SOG": ""} for row in sailed.rows]
    return sailed


def with_noise(sailed, metres=0, knots=0):
    dice = random.Random(1)
    for row in sailed.rows:
        row["LAT"] += dice.gauss(0, metres / 111_000)
        row["LON"] += dice.gauss(0, metres / 111_000)
        row["SOG"] = round(abs(row["SOG"] + dice.gauss(0, knots)), 1)
    return sailed


def day_trip(start, hour=0, minutes=5):
    """Lie at the quay, go out at a fishing speed, tow from hour 4 to hour 8, and come back."""
    out = track(start, hour, minutes).sail(2, 0).sail(2, 4, SOUTH)
    return out.sail(2, 3, EAST).sail(2, 3, WEST).sail(2, 4, NORTH).sail(2, 0)


def potting(minutes=5):
    """Haul from hour 1 to 2 and from hour 3 to 4, and steam at a speed that others tow at."""
    sailed = track(minutes=minutes).sail(1, 6.5).sail(1, 0.8)
    return sailed.sail(0.5, 4.5).sail(0.5, 6.5).sail(1, 0.8).sail(1, 6.5)


def dredging():
    sailed = track(COVE, minutes=1)
    for _ in range(30):
        sailed.sail(1 / 30, 1.5, EAST).sail(1 / 30, 1.5, WEST)
    return sailed


def switched_off_overnight():
    sailed = track(COVE, hour=4).sail(0.75, 8, SOUTH).sail(1.5, 4, NORTH)
    return sailed.sail(20, 0, heard=False).sail(1.5, 4, SOUTH).sail(1, 9, SOUTH)


def one_fix_at_the_quay():
    """Each step averages 4 kn, between a fix at full speed and one at rest."""
    sailed = track((COVE[0], COVE[1] - 8 / 60), minutes=120).sail(2, 4, NORTH).sail(2, 4, SOUTH)
    sailed.rows = [row | {"SOG": knots} for row, knots in zip(sailed.rows, (8, 0, 8), strict=True)]
    return sailed


CASES = {
    "steady at 2 kn": (track().sail(6, 2), [(0, 6)]),
    "steady at 5 kn": (track().sail(6, 5), [(0, 6)]),
    "steady, with noisy speeds": (with_noise(track(minutes=1).sail(6, 4.6), 5, 0.4), [(0, 6)]),
    "two towing speeds": (track().sail(3, 2.2).sail(3, 4.8), [(0, 6)]),
    "short tows": (track().sail(0.75, 4).sail(0.25, 1).sail(0.75, 4), [(0, 0.83), (1, 1.75)]),
    "a fix every 4 h": (track(minutes=240).sail(36, 3), [(0, 36)]),
    "a fix every 6 h": (track(minutes=360).sail(36, 3), []),
    "along the shore": (track(COVE).sail(1.5, 3, EAST).sail(1.5, 3, WEST), [(0, 3)]),
    "pots": (potting(), [(1, 2), (3, 4)]),
    "pots, every 10 s, no speed": (without_speeds(with_noise(potting(1 / 6), 8)), [(1, 2), (3, 4)]),
    "pots inshore, and nothing else": (track(COVE).sail(3, 1, EAST), [(0, 3)]),
    "a dredge on a tiny patch": (dredging(), [(0, 2)]),
    "adrift, and nothing else": (track().sail(3, 1), []),
    "stopped between passages": (track().sail(1, 9).sail(2, 0).sail(1, 9), []),
    "resting after a tow": (track().sail(4, 10).sail(4, 3).sail(5, 0.7), [(4, 8)]),
    "an unlisted harbour": (day_trip(COVE), [(4, 8)]),
    "an unlisted harbour, hourly": (day_trip(COVE, minutes=60), [(4, 8)]),
    "the way out at midnight": (day_trip(COVE, hour=21.5, minutes=1), [(25.5, 29.5)]),
    "the way in at midnight": (day_trip(COVE, hour=14.5, minutes=1), [(18.5, 22.5)]),
    "a listed port": (track(VACAMONTE).sail(2, 4, SOUTH).sail(1, 9, SOUTH), []),
    "a noisy quay": (with_noise(track(COVE, minutes=1).sail(9, 0).sail(1, 8, SOUTH), 20, 0.4), []),
    "a noisy quay, no speed": (
        without_speeds(with_noise(track(COVE, minutes=1).sail(9, 0), 20)),
        [],
    ),
    "switched on at the beach": (track(BEACH).sail(1.5, 4, SOUTH).sail(1, 9, SOUTH), []),
    "switched on at rest": (track(COVE).sail(0, 0).sail(1.5, 4, SOUTH).sail(1, 9, SOUTH), []),
    "a winding channel": (
        track(BEACH).sail(1, 0).sail(0.5, 4, EAST).sail(0.25, 4, WEST).sail(1.25, 4, SOUTH),
        [],
    ),
    "switched off overnight": (switched_off_overnight(), []),
    "one fix at the quay": (one_fix_at_the_quay(), []),
    "to and fro, every 2 h, no speed": (without_speeds(track(minutes=120).sail(6, 0.8)), [(0, 6)]),
    "a tow straight from the quay": (track(COVE).sail(1, 0).sail(8, 3, SOUTH), [(2.85, 9)]),
    "along the shore to an anchorage": (track(COVE).sail(3, 3, EAST).sail(3, 0), [(0, 2.85)]),
    "along the shore, with a stop": (
        track(COVE).sail(1.5, 3, EAST).sail(0.75, 0).sail(1.5, 3, WEST),
        [(0, 1.35), (2.4, 3.75)],
    ),
    "along the shore, with a stop, every 10 min": (
        track(COVE, minutes=10).sail(1.5, 3, EAST).sail(2 / 3, 0).sail(1.5, 3, WEST),
        [(0, 1.33), (2.33, 3.67)],
    ),
    "adrift over midnight after a tow": (track(hour=14).sail(8, 3.5).sail(8, 0.4), [(14, 22)]),
    "adrift over midnight before a tow": (track(hour=18).sail(8, 0.4).sail(8, 3.5), [(26, 34)]),
    "across 180 degrees": (track((179.95, 5)).sail(3, 3), [(0, 3)]),
}
NUMBERS = {name: 351_000_100 + index for index, name in enumerate(CASES)}
BESIDE_CARRIER, CARRIER = 351_000_001, 351_000_002


@pytest.fixture(scope="module")
def result(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fishing")
    fleet = [[row | {"MMSI": NUMBERS[name]} for row in CASES[name][0].rows] for name in CASES]
    boat = Track(BESIDE_CARRIER, (-110, 0)).sail(3, 9).sail(2, 1.2)
    carrier = Track(CARRIER, boat.position, 5, type=70).sail(2, 0.6, NORTH)
    boat.sail(2, 0.6, NORTH).sail(2, 9)
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(*fleet, boat, carrier)
        return api.skylight("events search --type fishing").result


def events_of(result, mmsi):
    return [each for each in result["records"] if each["mmsi"] == str(mmsi)]


def hours(event):
    moments = (datetime.fromisoformat(event[name].removesuffix("Z")) for name in ("start", "end"))
    return tuple((each - MIDNIGHT).total_seconds() / 3600 for each in moments)


@pytest.mark.parametrize("name", CASES)
def test_fishing_is_found_to_within_a_step(result, name):
    found = [hours(each) for each in events_of(result, NUMBERS[name])]
    assert found == [pytest.approx(span, abs=0.1) for span in CASES[name][1]]


def test_an_event_states_the_speeds_that_counted(result):
    def speeds(name):
        evidence = events_of(result, NUMBERS[name])[0]["evidence"]
        return evidence["min_speed_kn"], evidence["max_speed_kn"]

    least, most = speeds("pots")
    assert speeds("steady at 2 kn") == (2, 5)
    assert least < 0.8 < most < 4.5


def test_time_alongside_a_carrier_is_not_fishing(result):
    (event,) = events_of(result, BESIDE_CARRIER)
    assert hours(event) == pytest.approx((3, 5), abs=0.15)
    assert event["evidence"]["mean_speed_kn"] == pytest.approx(1.2, abs=0.1)


def test_a_result_states_the_measured_accuracy(result):
    assert rules.FISHING_ACCURACY in result["provenance"]["warnings"]
