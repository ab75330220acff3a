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
