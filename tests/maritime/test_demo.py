"""The detector must find what the fleet's plan says, and the plan knows nothing of it."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from skylight_api import demo
from skylight_api.demo import plan
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from tests.maritime.planned import as_planned, demo_days, planned

pytestmark = pytest.mark.slow


def test_every_planned_event_is_found_to_the_minute_and_no_other(demo_api):
    days = demo_days(demo_api.store.public_from)
    decoys = {each.doing for day in days for each in plan.activities(day)} - set(plan.EVENTS)

    found = as_planned(demo_api.skylight("events search --from", days[0]).records)

    assert len(days) >= 90
    assert decoys == {"brief_stop", "slow_passage"}
    assert {each[0] for each in found} == set(plan.EVENTS)
    assert found == planned(days)
    assert demo_api.skylight("tracks aggregate --from", days[0]).column("suspect")[0] > 0


@pytest.mark.parametrize("zone", ["Panama", "Galapagos", "Costa Rica", "Colombia"])
def test_each_zone_has_the_events_that_were_planned_in_it(demo_api, zone):
    found = demo_api.skylight("events search --region", zone).records
    assert as_planned(found) == planned(demo_days(demo_api.store.public_from), zone)


@pytest.mark.parametrize("resource", ["events", "vessels", "tracks"])
@pytest.mark.parametrize("action", ["search", "aggregate --by flag"])
def test_synthetic_data_is_marked_in_every_result_and_real_data_is_not(demo_api, resource, action):
    made_up = demo_api.skylight(f"{resource} {action} --region panama --period", "last 7 days")
    real = demo_api.skylight(f"{resource} {action} --region USA --period 2020-06-30 --limit 50")

    assert (set(made_up.column("synthetic")), set(real.column("synthetic"))) == ({True}, {False})
    assert (made_up.summary["synthetic"], real.summary["synthetic"]) == (True, False)
    assert "SYNTHETIC" in made_up.summary["warnings"][0]
    assert "NOAA" in real.summary["credits"][0]


def test_finding_nothing_in_synthetic_data_is_marked_too(demo_api):
    summary = demo_api.skylight("events search --region panama --flag NOR").summary
    assert (summary["status"], summary["synthetic"]) == ("nothing_found", True)


def test_a_later_start_adds_only_the_missing_days(demo_folder, tmp_path):
    partition = Store(shutil.copytree(demo_folder, tmp_path / "demo")).partition(PUBLIC)
    before = partition.read()
    later = datetime.now(UTC).date() + timedelta(days=1)

    demo.build(tmp_path / "demo", later)

    assert partition.read().days.items() > before.days.items()
    assert max(partition.read().days) == later - timedelta(days=1)
