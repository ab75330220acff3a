"""The same commands, answered from a mock of Skylight's API."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.maritime.live.mock import event, stamp
from tests.maritime.support import Track, box, feature, polygon

START = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=20)
PERIOD = f"--from {START:%Y-%m-%d} --to {START + timedelta(days=9):%Y-%m-%d}"
HOUR = timedelta(hours=1)
ALBATROSS = {"mmsi": 351000001, "name": "ALBATROSS", "countryCode": ["PAN", "COL"], "imo": 9074729}
CARRIER = {"mmsi": "412000002", "name": "FRIO", "countryCode": "CHN", "vesselType": "CARGO"}


@pytest.mark.slow
def test_25000_events_come_once_each_and_exactly_from_the_area(api, skylight):
    """The area crosses 180 degrees and has a hole. A satellite pass gives 1,500 at one instant."""
    ring = polygon(box(175, -5, -175, 5), box(179, -1, -179, 1))
    api.load_regions(feature(ring, name="Ring"))
    dice, expected = random.Random(0), set()
    while len(expected) < 25_000:
        n = len(skylight.events)
        east, lat = dice.uniform(-5.5, 5.5), dice.uniform(-5.5, 5.5)
        hours = 100 if n < 1500 else dice.uniform(-5, 245)
        lon = east + (180 if east < 0 else -180)
        skylight.events.append(event(n, START + hours * HOUR, lon, lat, "viirs"))
        if 1 <= max(abs(east), abs(lat)) <= 5 and -1 <= hours < 240:
            expected.add(str(n))

    result = api.skylight(f"events search --region Ring {PERIOD}").result

    assert sorted(each["id"] for each in result["records"]) == sorted(expected)
    assert (result["count"], result["complete"]) == (25_000, True)
    assert result["provenance"]["source"] == "live"
    assert result["provenance"]["datasets"][0]["credit"] == "Skylight (Ai2)"
    assert result["records"][0]["mmsi"] is None


@pytest.mark.slow
def test_events_at_one_instant_and_place_are_all_fetched_or_it_is_an_error(api, skylight):
    skylight.events = [event(n, START + HOUR, -80.3, 6.3) for n in range(700)]

    assert len(set(api.skylight(f"events search {PERIOD}").column("id"))) == 700

    skylight.skips_for_good = True
    response = api.post("/v1/events/search", {"from": stamp(START), "to": stamp(START + 2 * HOUR)})
    assert (response.status_code, response.json()["code"]) == (502, "incomplete")


@pytest.mark.slow
def test_an_unknown_area_is_an_error_and_a_known_one_is_searched_by_its_outline(api, skylight):
    skylight.events = [event("in", START, 0.5, 0.5), event("out", START, 50, 50)]
    skylight.areas = [
        {"id": f"a{n}", "geometry": polygon(box(0, 0, 1, 1)), "properties": {"name": f"Bank {n}"}}
        for n in range(1100)
    ]

    assert api.skylight(f"events search {PERIOD} --region a9999").error["code"] == "unknown_region"
    assert not any("searchEventsV2" in request for request in skylight.seen)
    for name in ("a7", "bank 500", "bank 1001"):
        assert api.skylight(f"events search {PERIOD} --region", name).column("id") == ["in"]
    assert api.skylight("regions search", user="bo").records == []


def test_vessel_filters_and_aggregates(api, skylight):
    area = ["--geometry", api.geojson(polygon(box(0, 0, 1, 1)))]
    leaving = (START + 2 * HOUR, 1.5, 0.5)
    skylight.events = [
        event("fished", START - HOUR, 0.5, 0.5, end=leaving, vessels=(ALBATROSS, None)),
        event("met", START + HOUR, 0.5, 0.5, "standard_rendezvous", vessels=(CARRIER, ALBATROSS)),
        event("seen", START + 2 * HOUR, 0.5, 0.5, "sar_sentinel1"),
    ]

    def found(flags):
        return api.skylight(f"events search {PERIOD} {flags}", *area).column("id")

    for flags in ("--mmsi 351000001", "--name albat", "--imo 9074729", "--flag Colombia"):
        assert found(flags) == ["fished", "met"]
    assert found("--vessel-type cargo") == found("--type rendezvous") == ["met"]
    fished, met, _ = api.skylight(f"events search {PERIOD}", *area).records
    assert (fished["label"], fished["partly_outside"]) == ("apparent fishing", True)
    assert (met["mmsi"], met["other_flag"], met["partly_outside"]) == ("412000002", "PAN", False)
    by_flag = api.skylight(f"events aggregate --by flag {PERIOD}", *area).records
    assert {each["flag"]: each["count"] for each in by_flag} == {"CHN": 1, "PAN": 2, None: 1}
    worldwide = api.skylight("events search --mmsi 351000001").summary
    assert any("lists this vessel first" in each for each in worldwide["warnings"])


def test_hours_inside_are_unknown_where_an_event_has_an_end_outside(api, skylight):
    area = ["--geometry", api.geojson(polygon(box(0, 0, 1, 1)))]
    skylight.events = [
        event("left", START, 0.5, 0.5, end=(START + 3 * HOUR, 1.5, 0.5)),
        event("stayed", START + 24 * HOUR, 0.5, 0.5),
    ]

    search = api.skylight(f"events search {PERIOD}", *area)
    by_day = api.skylight(f"events aggregate --by day {PERIOD}", *area).result

    assert search.column("hours_inside") == [None, 1]
    assert api.skylight(f"events search {PERIOD}").column("hours_inside") == [3, 1]
    figures = [
        (e.get("hours"), e.get("hours_at_most")) for e in (*by_day["records"], by_day["total"])
    ]
    assert figures == [(None, 3), (1, None), (None, 4)]
    for words in ("upper bound", "hours inside are unknown"):
        assert any(words in each for each in by_day["provenance"]["warnings"])


def test_an_id_that_skylights_events_lack_is_not_a_silent_zero(api):
    warnings = api.skylight(f"events search --vessel 3FXY2 {PERIOD}").summary["warnings"]
    assert any("call sign" in each for each in warnings)


def test_a_profile_leaves_out_what_skylight_does_not_have(api, skylight):
    skylight.histories["351000001"] = [
        {"vesselName": "NEW", "effectiveFrom": stamp(START), "isMostRecent": True},
        {"vesselName": "OLD", "effectiveFrom": stamp(START - 99 * HOUR)},
    ]
    skylight.events = [event("fished", START, 0.5, 0.5, vessels=(ALBATROSS, None))]

    (profile,) = api.post("/v1/vessels/profile", {"vessels": ["351000001"]}).json()["items"]

    assert [each["name"] for each in profile["identities"]] == ["OLD", "NEW"]
    assert (profile["fishing"]["hours"], profile["gaps"], profile["ports"]) == (1, None, None)


def test_a_dated_watch_list_divides_an_events_hours(api, skylight):
    skylight.events = [event("fished", START, 0.5, 0.5, vessels=(ALBATROSS, None))]
    listing = {"name": "Licensed", "imo": ["9074729"], "to": stamp(START + HOUR / 4)}
    api.post("/v1/watchlists/add", listing)

    def hours(flag):
        return api.skylight(f"events search {PERIOD} {flag} Licensed").column("hours_inside")

    assert (hours("--watchlist"), hours("--not-on")) == ([0.25], [0.75])


def test_a_long_track_comes_whole_with_no_invented_time(api, skylight):
    times = [START + n * timedelta(minutes=7) for n in range(1301)]
    skylight.subpaths["351000001"] = [
        {
            "startTime": stamp(times[n]),
            "endTime": stamp(times[n + 1] - timedelta(minutes=1)),
            "pathGeometry": {"coordinates": [[n / 100, 0], [n / 100, 0.001], [n / 100 + 0.005, 0]]},
        }
        for n in range(1300)
    ]

    track = api.skylight(f"tracks search --mmsi 351000001,2 {PERIOD}")

    assert [datetime.fromisoformat(each) for each in track.column("time")[::2]] == times[:-1]
    assert set(track.column("lat")) == {0}
    assert "only the ends of each stretch" in track.summary["warnings"][0]
    (total,) = api.skylight(f"tracks aggregate --mmsi 351000001 {PERIOD}").records
    assert (total["count"], total["distance_nm"]) == (2600, pytest.approx(12.995 * 60.04, abs=0.1))


def test_a_vessels_identity_comes_from_its_history(api, skylight):
    skylight.histories["002320001"] = [
        {"vesselName": "OLD", "imo": "9074729", "flag": "COL", "isMostRecent": False},
        {"vesselName": "NEW", "flag": "PA", "vesselType": "FISHING", "isMostRecent": True},
    ]

    (vessel,) = api.skylight("vessels search --mmsi 2320001,5").records

    assert (vessel["mmsi"], vessel["name"], vessel["other_names"]) == ("002320001", "NEW", ["OLD"])
    assert (vessel["imo"], vessel["flag"], vessel["type"]) == ("9074729", "PAN", "fishing")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("events search --period 2020", "only the last 540 days"),
        ("events search --from 2020-01-01", "only the last 540 days"),
        ("events search", "needs the start of a period"),
        (f"events search --type gap {PERIOD}", "no gap events"),
        (f"events aggregate --by region {PERIOD}", "needs the regions named"),
        (f"events aggregate --by cell {PERIOD}", "only the two ends"),
        ("vessels search --name albatross", "only by MMSI"),
        (f"tracks search --flag PAN {PERIOD}", "only by MMSI"),
    ],
)
def test_what_skylight_cannot_answer_is_said_and_is_not_an_empty_result(api, command, cause):
    error = api.skylight(command).error
    assert (error["code"], cause in error["message"]) == ("unanswerable", True)


def test_a_period_at_the_edge_of_skylights_memory_is_answered(api, skylight):
    first = datetime.now(UTC) - timedelta(days=539)
    skylight.events = [event("old", first, 0, 0)]
    assert api.skylight(f"events search --from {first:%Y-%m-%d}").column("id") == ["old"]


def test_a_timeout_page_is_retried_and_then_is_an_error(api, skylight):
    skylight.events, skylight.timeouts = [event("one", START, 0, 0)], 2
    assert api.skylight(f"events search {PERIOD}").column("id") == ["one"]

    skylight.timeouts = 3
    response = api.post("/v1/events/search", {"from": stamp(START)})
    assert response.json()["detail"] == "Skylight's answer (HTTP 504) is not GraphQL."


def test_the_local_store_is_still_there_and_is_what_others_get(api):
    api.load(Track(1).sail(2, 3))

    for outcome in (
        api.skylight("events search --source local"),
        api.skylight("events search", user="bo"),
    ):
        assert (outcome.result["count"], outcome.result["provenance"]["source"]) == (1, "local")
    assert api.skylight("events search --source live", user="bo").error["code"] == "not_linked"
