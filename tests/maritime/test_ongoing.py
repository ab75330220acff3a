"""Events that are still going on, silences that have not ended, and the outages of feeds."""

import pytest

from tests.maritime.fed import feed, present_hour
from tests.maritime.support import Track, at, box, feature, polygon
from tests.maritime.test_receipts import ask


@pytest.fixture
def now():
    return present_hour()


def events(api, kind, *words):
    return api.skylight(f"events search --type {kind}", *words).records


@pytest.mark.parametrize(
    ("kind", "position"),
    [
        ("loitering", (-100, 0)),
        ("rendezvous", (-100, 0)),
        ("area_visit", (-100, 0)),
        ("port_visit", (-79.567, 8.95)),
    ],
)
def test_an_event_is_ongoing_and_keeps_its_id_until_it_ends(api, now, kind, position):
    lon, lat = position
    around = polygon(box(lon - 0.01, lat - 0.01, lon + 0.01, lat + 0.01))
    api.load_regions(feature(around, name="Here"))
    tracks = [
        Track(1, position, now - 7).sail(6, 0).sail(1, 10, 160),
        Track(2, position, now - 7).sail(7, 0),
    ]
    states = []
    for heard in ((now - 7, now - 1.5), (now - 1.5, now - 1), (now - 1, now)):
        feed(api.loader(), tracks, heard)
        states += events(api, kind, "--region", "Here", "--vessel", "000000001")

    assert [each["ongoing"] for each in states] == [True, True, False]
    assert len({each["id"] for each in states}) == 1
    assert states[1]["hours"] == pytest.approx(states[0]["hours"] + 0.5)


def test_fishing_is_ongoing_and_keeps_its_id_until_the_vessel_steams_off(api, now):
    tracks = [Track(1, hour=now - 4).sail(3.5, 3.5).sail(0.5, 10)]
    states = []
    for heard in ((now - 4, now - 1.5), (now - 1.5, now - 0.5), (now - 0.5, now)):
        feed(api.loader(), tracks, heard)
        states += events(api, "fishing")

    assert [(e["ongoing"], e["hours"]) for e in states] == [(True, 2.5), (True, 3.5), (False, 3.5)]
    assert len({each["id"] for each in states}) == 1


def test_what_lasts_to_the_end_of_old_data_is_not_ongoing(api, now):
    api.load(Track(1, hour=now - 8).sail(5, 0))
    assert [each["ongoing"] for each in events(api, "loitering")] == [False]


def test_a_silence_shows_before_it_ends_and_keeps_its_id(api, now):
    api.load_regions(feature(polygon(box(-101, -1, -99, 1)), name="Here"))
    tracks = [Track(1, hour=now - 10).sail(1, 8).sail(9, 1, heard=False)]
    feed(api.loader(), tracks, (now - 10, now - 3.5))
    assert events(api, "gap") == []

    feed(api.loader(), tracks, (now - 3.5, now - 2))
    (silent,) = events(api, "gap", "--region", "Here")
    feed(api.loader(), tracks, (now - 2, now))
    (ended,) = events(api, "gap")

    assert (silent["ongoing"], silent["hours"], silent["end_lon"]) == (True, 7, None)
    assert silent["evidence"].get("distance_nm") is None
    assert (ended["ongoing"], ended["hours"], ended["id"]) == (False, 9, silent["id"])


def test_every_count_of_gaps_says_how_many_have_not_ended(api, now):
    api.load_regions(feature(polygon(box(-101, -1, -99, 1)), name="Here"))
    twice = Track(1, hour=now - 20).sail(1, 8).sail(7, 1, heard=False).sail(1, 8)
    once = Track(2, (-100, 0.5), now - 20).sail(1, 8).sail(7, 1, heard=False).sail(12, 1)
    feed(api.loader(), [twice, once], (now - 20, now))

    for command in ("search", "aggregate --by vessel", "aggregate --region Here --by cell"):
        summary = api.skylight(f"events {command} --type gap").summary
        assert any(
            each.startswith("Gaps that have not ended: 1 of 3.") for each in summary["warnings"]
        )
    by_vessel = api.skylight("events aggregate --type gap --by vessel").records
    assert [(each["count"], each["ongoing"]) for each in by_vessel] == [(2, 1), (1, 0)]
    (profile,) = api.skylight("vessels profile --vessel 000000001").summary["profiles"]
    assert (profile["gaps"]["count"], profile["gaps"]["ongoing"]) == (2, 1)
    assert [each.get("ongoing") for each in profile["gaps"]["latest"]] == [True, None]

    searched, counted = (
        ask(api, f"events/{e}", {"types": ["gap"]})[1] for e in ("search", "aggregate")
    )
    for receipt in (searched, counted):
        figures = [(each.label, each.value) for each in receipt.figures.values()]
        assert figures[:3] == [
            ("AIS gaps", 3),
            ("AIS gaps still going on", 1),
            ("AIS gaps that have ended", 2),
        ]
    assert searched.table.model_dump_json().count("Still going on") == 1


def test_a_count_of_visits_long_ago_does_not_claim_that_they_have_ended(api, now):
    api.load_regions(feature(polygon(box(-101, -1, -99, 1)), name="Here"))
    feed(api.loader(), [Track(1, hour=now - 20).sail(20, 0)], (now - 20, now))
    command = "events aggregate --type area_visit --region Here --to"
    totals = [api.skylight(command, at(hour)).summary["total"] for hour in (now - 15, now - 1)]
    assert [(each["count"], each.get("ongoing")) for each in totals] == [(1, None), (1, 1)]


def test_a_vessel_whose_mmsi_has_passed_to_another_is_not_silent(api, now):
    first = Track(1, hour=now - 20, name="ALBA").sail(2, 8)
    second = Track(1, (-150, 0), now - 10, name="BRISA").sail(2, 8)
    feed(api.loader(), [first, second], (now - 20, now))
    assert [(e["name"], e["ongoing"]) for e in events(api, "gap")] == [("BRISA", True)]


def test_no_silence_is_open_after_a_file_or_after_a_month(api, now):
    api.load(Track(1, hour=now - 10).sail(1, 8))
    for mmsi, hours in ((2, 29 * 24), (3, 31 * 24)):
        feed(api.loader(), [Track(mmsi, hour=now - hours).sail(1, 8)], (now - hours, now))
    assert [int(each["mmsi"]) for each in events(api, "gap")] == [2]


def test_an_outage_makes_no_gap_and_hides_none_that_was_heard(api, now):
    start = now - 20
    steady = Track(1, hour=start).sail(20, 8)
    dark = Track(2, (-110, 0), start).sail(1, 8).sail(16, 8, heard=False).sail(3, 8)
    gone_since = Track(3, (-120, 0), start).sail(8, 8)
    elsewhere = Track(4, (-130, 0), start).sail(8, 8).sail(8, 8, heard=False).sail(4, 8)

    feed(api.loader(), [steady, dark, gone_since], (start, start + 8), (start + 16, now))
    feed(api.loader(), [elsewhere], (start, now), name="satellite")

    assert [(int(e["mmsi"]), e["hours"]) for e in events(api, "gap")] == [(2, 16), (4, 8)]


def test_a_vessel_that_left_during_an_outage_did_not_fall_silent_where_it_began(api, now):
    start = now - 30
    steady = Track(1, hour=start).sail(30, 8)
    left_meanwhile = Track(2, (-110, 0), start).sail(15, 8)
    dark_before = Track(3, (-120, 0), start).sail(4, 8)

    feed(api.loader(), [steady, left_meanwhile, dark_before], (start, start + 8), (start + 22, now))

    (gap,) = events(api, "gap")
    assert (int(gap["mmsi"]), gap["hours"], gap["evidence"]["matching_hours"]) == (3, 26, 12)


def test_a_period_with_no_end_is_not_covered_while_its_feed_is_silent(api, now):
    def judged(hours_ago):
        provenance = api.skylight("tracks search --from", at(now - hours_ago)).result["provenance"]
        return provenance["coverage"]["status"], "feed_silent" in provenance["warning_codes"]

    retired = now - 40 * 24
    feed(api.loader(), [Track(1, hour=retired).sail(1, 8)], (retired, retired + 1), name="old")
    assert judged(40 * 24) == ("covered", False)

    track = Track(2, hour=now - 10).sail(10, 8)
    feed(api.loader(), [track], (now - 10, now - 8))
    assert judged(10) == ("partial", True)
    feed(api.loader(), [track], (now - 8, now))
    assert judged(10) == ("covered", False)


def test_the_time_between_the_last_file_and_the_start_of_a_feed_is_no_gap(api, now):
    steady = Track(1, hour=now - 24).sail(24, 8)
    dark = Track(2, (-110, 0), now - 24).sail(1, 8).sail(21, 8, heard=False).sail(2, 8)
    api.load(*([e for e in t.rows if e["BaseDateTime"] < at(now - 16)] for t in (steady, dark)))
    feed(api.loader(), [steady, dark], (now - 4, now))
    assert [int(each["mmsi"]) for each in events(api, "gap")] == [2]
