"""Alerts, which each replica evaluates by itself."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from skylight_api.alerting import running
from skylight_api.alerting.evaluating import Evaluator
from tests.maritime.alerts.conftest import RESERVE, VISITS, Watch, crossing
from tests.maritime.bucket.test_store import run, traces
from tests.maritime.support import feature

pytestmark = pytest.mark.slow

OPEN, SECRET = 353000001, 353000002


def test_a_match_fires_once_and_goes_with_the_data_that_it_rests_on(
    start_replica, place, monkeypatch
):
    monkeypatch.setattr(running, "run", lambda *_: asyncio.Event().wait())
    replicas = start_replica(), start_replica()
    watches = [Watch(each, Evaluator(each.store)) for each in replicas]
    replicas[0].load_regions(feature(RESERVE, name="Reserve"))
    watches[0].add("Entries", *VISITS, org="navy")
    replicas[0].load(crossing(OPEN))
    replicas[1].load(crossing(SECRET, later=1), owner="org:navy")

    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda each: each.evaluator.run_round(), watches))
    assert [each.fired(org="navy") for each in watches] == [[OPEN, SECRET]] * 2

    run("erase", "--db", place.url, "--owner", "org:navy")
    assert traces(place, replicas, SECRET) == []
    assert [each.fired(org="navy") for each in watches] == [[OPEN]] * 2
