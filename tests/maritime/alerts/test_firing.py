"""Each match fires once, and only recent ones do."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from skylight_api.alerting import evaluating, matching, searching
from skylight_api.alerting.evaluating import Evaluator
from skylight_api.alerting.stored import Match
from tests.maritime.alerts.conftest import NOON, RESERVE, VISITS, boat, crossing
from tests.maritime.support import Track, box, polygon

A, B, C = 353000001, 353000002, 353000003


def test_a_visit_fires_once_however_its_positions_arrive(watch):
    rows = crossing(A).rows
    watch.add("Entries", *VISITS)
    watch.api.load(rows[10:12])
    assert watch.fired() == [A]
    (first,) = watch.api.skylight("alerts fired").records

    for more in (rows[12:], rows[:10], rows):  # It grows, its start moves, and it is repeated.
        watch.api.load(more)
        assert watch.fired() == [A]
    watch.evaluator = Evaluator(watch.api.store)
    assert watch.fired() == [A]
    (visit,) = watch.api.skylight("events search", *VISITS).records
    assert visit["id"] != first["event"]["id"]

    watch.api.load(boat(A, later=2, position=(-99.6, 0)).sail(1, 12, 270))
    assert watch.fired() == [A, A]


def test_replicas_that_evaluate_at_once_fire_once(watch):
    watch.add("Entries", *VISITS)
    watch.api.load(crossing(A), crossing(B, later=1))
    replicas = [Evaluator(watch.api.store) for _ in range(3)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(Evaluator.run_round, replicas))
    assert watch.fired() == [A, B]


def test_neither_old_files_nor_what_matched_already_fire(watch):
    watch.api.load(crossing(A))
    alert = watch.add("Entries", *VISITS)
    assert "matched_already" in alert["warning_codes"]
    watch.api.load(Track(B).sail(2, 12))
    assert watch.fired() == []
    watch.api.load(crossing(C))
    assert watch.fired() == [C]


def test_alerts_fire_what_the_same_search_finds_without_a_second_full_search(watch, monkeypatch):
    dice = random.Random(18)
    watch.api.skylight("watchlists add Listed --mmsi", f"{A},{C}")
    searches = {
        "visits": VISITS,
        "listed": (*VISITS, "--watchlist", "Listed"),
        "unlisted": (
            "--type",
            "area_visit",
            "--near",
            -99.8,
            0,
            "--radius",
            2,
            "--not-on",
            "Listed",
        ),
        "named": (*VISITS, "--name", "petrel"),
        "loitering": ("--type", "loitering", "--region", "Reserve"),
        "gaps": ("--type", "gap"),
    }
    tracks = [
        boat(A, type=70).sail(1, 12).sail(5, 0.5).sail(1, 12),
        boat(B, type=70, name="PETREL", position=(-100, 0.02)).sail(2, 12).sail(2, 12, 270),
        boat(C, type=70, minutes=120).sail(2, 12).sail(8, 3, heard=False).sail(2, 12),
    ]
    for row in tracks[1].rows[:30]:
        row["VesselName"] = ""  # The name comes after the first visit.
    watch.api.load(boat(353000009, position=(-90, 0)).sail(1, 10))
    for name, flags in searches.items():
        watch.add(name, *flags)
    watch.evaluator.run_round()
    recent, full = searching.recent, []
    monkeypatch.setattr(
        searching, "recent", lambda *a: full.append(a[1].vessels.keys is None) or recent(*a)
    )
    monkeypatch.setattr(evaluating, "OWNER_SECONDS", 1000)

    rows = sorted((row for each in tracks for row in each.rows), key=lambda e: e["BaseDateTime"])
    cuts = [0, *sorted(dice.sample(range(1, len(rows)), 5)), len(rows)]
    for start, end in pairwise(cuts):
        watch.api.load(rows[start:end])
        watch.evaluator.run_round()

    for name, flags in searches.items():
        found = watch.api.skylight("events search", *flags).column("mmsi")
        assert sorted(watch.fired(name)) == sorted(map(int, found)) != []
    assert not any(full)
    assert len(full) < len(searches) * (len(cuts) - 1) / 2


@pytest.mark.parametrize(
    ("thing", "flags", "code"),
    [
        ("areas", ("--region", "Mine"), "area_gone"),
        ("watchlists", ("--region", "Reserve", "--not-on", "Mine"), "watchlist_gone"),
    ],
)
def test_an_alert_says_that_its_area_or_list_is_gone(watch, thing, flags, code):
    content = ("--geometry", watch.api.geojson(RESERVE)) if thing == "areas" else ("--mmsi", B)
    watch.api.skylight(f"{thing} add Mine", *content)
    watch.add("Entries", "--type", "area_visit", *flags, org="navy")
    watch.api.skylight(f"{thing} remove Mine")
    watch.api.skylight(f"{thing} add Mine --owner org", *content, org="navy")  # No stand-in.
    watch.api.load(crossing(A))

    assert watch.fired(org="navy") == []
    alert = watch.listed(org="navy")["Entries"]
    assert (alert["active"], alert["warning_codes"]) == (False, [code])
    assert (
        "'Mine' was removed"
        in watch.api.skylight("alerts fired", org="navy").summary["warnings"][0]
    )

    watch.api.skylight(f"{thing} restore Mine")
    assert watch.fired(org="navy") == [A]
    assert watch.listed(org="navy")["Entries"]["active"]


def test_an_alert_says_that_it_has_too_many_matches(watch, monkeypatch):
    monkeypatch.setattr(matching, "MAX_MATCHES", 2)
    watch.add("Entries", *VISITS)
    watch.api.load(crossing(A), crossing(B, later=1), crossing(C, later=2))
    assert watch.fired() == [A, B]
    assert watch.listed()["Entries"]["warning_codes"] == ["too_many_matches"]
    assert watch.api.skylight("alerts add Again", *VISITS).error["code"] == "too_many_matches"


def test_a_search_that_overruns_is_stopped_and_reported(watch, monkeypatch):
    watch.add("Entries", *VISITS)
    watch.add("Gaps", "--type", "gap")
    watch.api.load(boat(A).sail(1, 12).sail(7, 1, heard=False))
    recent = searching.recent

    def overrunning(source, selection, now):
        if selection.area:
            watch.evaluator.stop_overdue()
        return recent(source, selection, now)

    monkeypatch.setattr(evaluating, "SEARCH_SECONDS", -1)
    monkeypatch.setattr(searching, "recent", overrunning)
    assert watch.fired() == [A]
    assert [each["warning_codes"] for each in watch.listed().values()] == [["took_too_long"], []]


def test_what_could_never_fire_is_refused(watch):
    watch.add("Entries", *VISITS)
    huge = polygon([*([-99 + n / 1e4, n % 2 / 1e3] for n in range(6000)), *box(-99, 1, -98, 2)[2:]])
    for flags, advice in [
        (("--type", "area_visit"), "need an area"),
        (("--region", "Atlantis"), "No region is called"),
        (("--type", "speed_range"), "Only a linked Skylight account"),
        (("--period", "last month"), "The period has ended"),
        (("--source", "live"), "only the local store"),
        (("--geometry", watch.api.geojson(huge)), "Save its outline as an area"),
    ]:
        assert advice in watch.api.skylight("alerts add New", *flags).error["message"]
    assert watch.api.skylight("alerts add entries --type gap").error["code"] == "conflict"
    assert watch.add("Entries", *VISITS)["id"] == watch.listed()["Entries"]["id"]


def test_a_long_stay_is_remembered_for_as_long_as_it_grows():
    def stay(id, start, end):
        times = {"start": NOON + timedelta(days=start), "end": NOON + timedelta(days=end)}
        return Match(event_id=id, type="port_visit", vessels=["1"], found_at=times["end"], **times)

    merged = matching.Merged([], 0, overflows=False)
    for day in range(1, 60):
        found = stay(f"moved {day}", 0, day)
        merged = matching.merge(merged.matches, [found], merged.last_number, found.end)
    assert merged.last_number == 1
    following = stay("next", 59, 60)
    assert matching.merge(merged.matches, [following], 1, following.end).last_number == 2
    assert not matching.merge(merged.matches, [], 1, datetime.now(UTC) + timedelta(99)).matches


def test_a_gap_that_outlasts_its_search_does_not_fire_again_when_it_ends():
    start = datetime(2024, 1, 1, tzinfo=UTC)
    matches, fired = [], 0
    for day in range(1, 101):
        now = start + timedelta(days=day)
        gap = Match(event_id="a", type="gap", vessels=["1"], start=start, end=now, found_at=now)
        found = [gap] if day <= 30 or day == 100 else []
        merged = matching.merge(matches, found, fired, now)
        matches, fired = merged.matches, merged.last_number
    assert fired == 1
