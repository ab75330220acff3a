"""The detector must find what the fleet's plan says, and the plan knows nothing of it."""

import shutil
import threading
from datetime import UTC, date, datetime, time, timedelta

import platformdirs
import pytest
from pytest import approx

from mothership import service
from skylight_api import demo, serving, settings
from skylight_api.demo import inshore, plan, sailing
from skylight_api.scope import PUBLIC
from skylight_api.store import Store, outages
from tests.maritime.planned import as_planned, demo_days, planned, trips
from tests.maritime.stored import rows_of
from tests.maritime.streaming import wait_until

pytestmark = pytest.mark.slow

HOUR = timedelta(hours=1)


def times(event):
    return [datetime.fromisoformat(event[end]).replace(tzinfo=None) for end in ("start", "end")]


def test_every_planned_event_is_found_to_the_minute_and_no_other(demo_api):
    days = demo_days()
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
    assert as_planned(found) == planned(demo_days(), zone)


@pytest.mark.parametrize("reserve", inshore.RESERVES, ids=lambda each: each.name)
def test_a_reserve_has_the_visits_and_the_hours_of_the_plan(demo_api, reserve):
    expected = sorted(filter(None, (trip.visit(reserve) for trip in trips(demo_days()))))
    hours = sum((leaving - entry) / HOUR for entry, leaving in expected)

    visits = demo_api.skylight("events search --type area_visit --region", reserve.name).records
    fishing = demo_api.skylight("events aggregate --type fishing --region", reserve.name).summary

    # A position is off by about 5 m, which the slower boat covers in 6 s.
    for found, wanted in zip(sorted(map(times, visits)), expected, strict=True):
        assert all(abs(a - b) < timedelta(seconds=40) for a, b in zip(found, wanted, strict=True))
    assert fishing["total"]["count"] == len(expected) > 50
    assert fishing["total"]["hours"] == approx(hours, rel=0.01)


def test_the_narrow_reserve_is_often_crossed_between_two_fixes(demo_api):
    visits = demo_api.skylight("events search --type area_visit --region", "Demo Reef Reserve")
    assert set(visits.column("inferred")) == {True, False}


@pytest.mark.parametrize("boat", inshore.BOATS, ids=lambda each: each.ship.name)
def test_a_day_boat_calls_at_its_port_between_each_two_trips(demo_api, boat):
    days = demo_days()
    own = [trip for trip in trips(days) if trip.boat == boat]

    calls = demo_api.skylight("events search --type port_visit --name", boat.ship.name).records

    # The first call starts with the data, and the last one ends with it.
    assert len(calls) == len(own) + 1
    assert {each["evidence"]["port"].lower() for each in calls} == {inshore.PORT.lower()}
    stays = sorted(map(times, calls))
    for trip, (_, left), (entered, _) in zip(own, stays, stays[1:], strict=False):
        assert trip.leaves <= left < trip.start
        assert trip.end < entered <= trip.returns


def test_the_two_ships_that_send_one_mmsi_are_kept_apart(demo_api):
    found = demo_api.skylight("vessels search --mmsi 412999013")

    by_the_coast = {each["name"]: each["lat"] > 8 for each in found.records}
    assert by_the_coast == {"DEMO FISHER B3": False, "DEMO TROLLER": True}
    assert len(set(found.column("vessel_id"))) == len(found.records) == 2
    assert any("412999013" in each for each in found.summary["warnings"])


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


def test_the_fleet_sails_on_as_planned_and_the_runner_enters_a_reserve_on_each_lap(
    api, monkeypatch
):
    day, loader = date(2024, 3, 12), api.loader()
    monkeypatch.setattr(demo, "DAYS", 1)
    monkeypatch.setattr(demo, "TRAJECTORIES", ())
    demo.build(api.store.folder, day - timedelta(days=1))

    sailing.advance(loader, datetime.combine(day, time(9)) - timedelta(days=1), None)
    demo.build(api.store.folder, day)  # The next start, a day later.
    load = None
    for minutes in (0, 1, 4, 8):
        load = sailing.advance(loader, datetime.combine(day, time(23, 30 + minutes)), load)

    events = api.skylight("events search --from 2024-03-11")
    by_fleet = [each for each in events.records if each["name"] != "DEMO RUNNER"]
    assert as_planned(by_fleet) == planned([day - timedelta(days=1), day])
    assert (events.summary["synthetic"], len(outages.of(loader.loads()))) == (True, 1)
    search = "events search --type area_visit --mmsi 351999103 --from 2024-03-12T23:30:00Z --region"
    entries = [each[11:16] for each in api.skylight(search, "Demo Cove Reserve").column("start")]
    assert sorted(entries) == ["23:31", "23:35"]


def test_the_satellite_sees_the_fleet_and_boats_of_each_other_verdict(demo_api):
    found = demo_api.skylight("events search --type detection --period", "last 30 days").records
    lengths = {f"{e.mmsi}": e.length_m for ground in plan.GROUNDS for e in plan.crew(ground)}

    assert {each["verdict"] for each in found} == {"matched", "unmatched", "unknown"}
    assert all(each["synthetic"] for each in found)
    for each in (each for each in found if each["mmsi"]):
        # Two ships that lie side by side are closer than a detection's error.
        today = plan.activities(date.fromisoformat(each["start"][:10]))
        met = {f"{ship.mmsi}" for e in today if e.doing == "rendezvous" for ship in e.ships}
        length = approx(lengths[each["mmsi"]], rel=0.5)
        assert each["evidence"]["estimated_length_m"] == length or each["mmsi"] in met


def test_a_served_demo_moves_while_it_is_served_and_leaves_the_fixed_one_alone(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(demo, "DAYS", 1)
    monkeypatch.setattr(demo, "TRAJECTORIES", ())
    monkeypatch.setattr(sailing, "TICK", timedelta(seconds=0.5))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / name)
    given = settings.Settings.model_construct(skylight_demo_moves=True, state_directory=tmp_path)
    monkeypatch.setattr(settings, "load", lambda: given)
    monkeypatch.setattr(serving, "create_app", lambda given, store: store)

    def run(store, host, port):
        began, public = datetime.now(UTC).replace(tzinfo=None), store.partition(PUBLIC)
        wait_until(lambda: rows_of(public, "max(time)")[0][0] > began)

    monkeypatch.setattr(service, "run", run)
    serving.serve()

    assert [demo.cache(moving=each).exists() for each in (True, False)] == [True, False]
    assert "demo" not in [thread.name for thread in threading.enumerate()]
