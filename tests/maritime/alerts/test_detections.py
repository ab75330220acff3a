"""Alerts on satellite detections, whose verdicts change as AIS arrives."""

from tests.maritime.alerts.conftest import NOON, boat
from tests.maritime.test_satellites import seen


def test_a_detection_fires_once_when_it_gets_the_verdict_and_goes_with_its_file(watch):
    def fired(name):
        watch.evaluator.run_round()
        records = watch.api.skylight("alerts fired", name).records
        return [(each["event"]["verdict"], each["event"]["mmsi"]) for each in records]

    watch.add("Dark", "--verdict", "unmatched", "--region", "Reserve")
    watch.add("Any", "--type", "detection")
    file = watch.api.load([seen(0, 15_000) | {"time": f"{NOON:%FT%T}Z"}])
    assert (fired("Dark"), fired("Any")) == ([], [("unknown", None)])

    watch.api.load(boat(353000001, later=-0.5).sail(1, 0))
    assert (fired("Dark"), len(fired("Any"))) == ([("unmatched", None)], 1)

    watch.api.loader().remove(file.number)
    assert (fired("Dark"), fired("Any")) == ([], [])
