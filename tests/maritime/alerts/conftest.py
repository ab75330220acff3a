"""An API whose alerts are evaluated only when a test says so, and tracks of the last hours."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from skylight_api.alerting import running
from skylight_api.alerting.evaluating import Evaluator
from skylight_api.store import Store
from tests.maritime.support import MIDNIGHT, Api, Track, box, feature, polygon, serving_api

RESERVE = polygon(box(-99.9, -0.1, -99.7, 0.1))
"""A vessel from `OPEN_SEA` that heads east at 12 knots is inside from 0.5 to 1.5 hours."""
VISITS = ("--type", "area_visit", "--region", "Reserve")
NOON = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(days=2)
"""Tracks start here, so that they are recent and no test depends on the time of day."""


def boat(mmsi, *, later=0.0, **options):
    """Start a track that many hours after `NOON`."""
    hour = (NOON.replace(tzinfo=None) - MIDNIGHT) / timedelta(hours=1) + later
    return Track(mmsi, hour=hour, **options)


def crossing(mmsi, **options):
    return boat(mmsi, **options).sail(2, 12)


@dataclass
class Watch:
    api: Api
    evaluator: Evaluator

    def add(self, name, *flags, **who):
        (alert,) = self.api.skylight("alerts add", name, *flags, **who).records
        self.evaluator.notice(self.api.loader(alert["owner"]).owner)
        return alert

    def fired(self, *flags, **who):
        """Run a round, and return the MMSIs of all that has fired, oldest first."""
        self.evaluator.run_round()
        records = self.api.skylight("alerts fired", *flags, **who).records
        return [int(each["event"]["mmsi"]) for each in reversed(records)]

    def listed(self, **who):
        return {each["name"]: each for each in self.api.skylight("alerts list", **who).records}


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def watch(jwks_url, tmp_path, monkeypatch, settings):
    monkeypatch.setattr(running, "run", lambda *_: asyncio.Event().wait())
    with serving_api(Store(tmp_path / "store"), jwks_url, tmp_path, **settings) as api:
        api.load_regions(feature(RESERVE, name="Reserve"))
        yield Watch(api, Evaluator(api.store))
