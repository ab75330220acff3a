"""Open silences and satellite detections, whose nature changes as more data arrives, fire once."""

from tests.maritime.alerts.conftest import boat
from tests.maritime.fed import feed, present_hour
from tests.maritime.support import Track
from tests.maritime.test_satellites import seen

A, B = 353000001, 353000002


def test_a_silence_fires_while_it_lasts_and_not_again_when_it_ends(watch):
    start, loader = present_hour() - 10, watch.api.loader()
    tracks = [
        Track(A, hour=start, type=70).sail(1, 10).sail(8, 1, heard=False).sail(0.5, 10),
        Track(B, (-100, 0.05), start, type=70).sail(10, 1),
    ]
    watch.add("Dark", "--type", "gap")
    fired = []
    for first, last in ((0, 6), (6, 8), (8, 10)):
        feed(loader, tracks, (start + first, start + last))
        fired.append(watch.fired())

    assert fired == [[], [A], [A]]
    assert watch.api.skylight("alerts fired").records[0]["event"]["ongoing"]
    assert watch.api.skylight("events search --type gap").column("ongoing") == [False]


def test_a_detection_fires_when_it_gets_the_verdict_and_outlasts_its_vessel(watch):
    def counts():
        watch.evaluator.run_round()
        watch.evaluator.run_round()  # After a removal, the first only checks what has fired.
        return {name: each["fired"] for name, each in watch.listed().items()}

    watch.add("Unmatched", "--verdict", "unmatched")
    watch.add("Any", "--type", "detection")
    track = boat(A).sail(4, 0)
    noon = track.hour - 2
    positions = watch.api.load(track)
    watch.api.load([seen(noon)])
    assert counts() == {"Unmatched": 0, "Any": 1}
    before = watch.api.skylight("alerts fired").column("id")

    watch.api.loader().remove(positions.number)
    assert counts() == {"Unmatched": 0, "Any": 1}
    assert watch.api.skylight("alerts fired").column("id") == before

    watch.api.load(boat(B, position=(-100, 0.05)).sail(4, 0))
    assert counts() == {"Unmatched": 1, "Any": 1}


def test_an_alert_warns_while_a_feed_that_it_searches_is_silent(watch):
    now, navy = present_hour(), watch.api.loader("org:navy")
    track = Track(A, hour=now - 2).sail(2, 10)
    watch.add("Dark", "--type", "gap", user="cy")
    feed(navy, [track], (now - 2, now - 1))
    assert watch.add("Dark", "--type", "gap", org="navy")["warning_codes"].count("feed_silent") == 1

    alert = watch.listed(org="navy")["Dark"]
    assert (alert["active"], alert["warning_codes"]) == (True, ["feed_silent"])
    assert watch.listed(user="cy")["Dark"]["warning_codes"] == []
    assert watch.listed()["Dark"]["warning_codes"] == ["left_organisation"]
    feed(navy, [track], (now - 1, now))
    assert watch.listed(org="navy")["Dark"]["warning_codes"] == []


def test_a_verdict_that_has_fired_is_not_given_as_the_present_one(watch):
    witness = boat(B, position=(-100, 0.05)).sail(4, 0)
    watch.add("Unmatched", "--verdict", "unmatched")
    watch.api.load(witness)
    watch.api.load([seen(witness.hour - 2)])
    watch.evaluator.run_round()
    watch.api.load(boat(A).sail(4, 0))
    watch.evaluator.run_round()

    assert watch.api.skylight("events search --type detection").column("verdict") == ["matched"]
    summary = watch.api.skylight("alerts fired").summary
    assert summary["newest"][0]["when_it_fired"]["verdict"] == "unmatched"
    assert "Later AIS may have matched it" in summary["warnings"][0]
