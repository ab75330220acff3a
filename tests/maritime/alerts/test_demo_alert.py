"""A newcomer who takes the page's example sees it fire on the demo's next lap."""

import shlex

import pytest

from mothership import agents
from skylight_api import demo
from skylight_api.demo import sailing
from tests.maritime.alerts.conftest import NOON

pytestmark = pytest.mark.slow


def test_the_examples_alert_fires_once_on_each_lap(watch, monkeypatch):
    monkeypatch.setattr(demo, "DAYS", 1)
    monkeypatch.setattr(demo, "TRAJECTORIES", ())
    demo.build(watch.api.store.folder, NOON.date())
    loader, start = watch.api.loader(), NOON.replace(tzinfo=None)
    load = sailing.advance(loader, start, None)
    commands = [shlex.split(each.command) for each in agents.read("shippy").profile.examples]
    (flags,) = (words[3:] for words in commands if words[1:3] == ["alerts", "add"])
    watch.add(*flags)

    entries = []
    for halves in range(1, 5):
        load = sailing.advance(loader, start + halves * sailing.LAP / 2, load)
        entries.append(watch.fired().count(sailing.RUNNER["mmsi"]))
    assert entries[1::2] == [1, 2]
