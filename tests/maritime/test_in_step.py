"""Detection keeps in step with new positions, and always equals one full computation."""

import os
import random
from collections import Counter
from datetime import timedelta

import pyarrow as pa
import pytest
import shapely
from pyarrow.parquet import write_table

from skylight_api import database, reading
from skylight_api.caching import Cache
from skylight_api.geometry import Area
from skylight_api.reading.contents import POSITIONS, Positions
from skylight_api.scope import PUBLIC, Owner
from skylight_api.source import Selection, Vessels
from skylight_api.store import Store, cleaning, delta, digests, in_step
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Span, around
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource
from tests.maritime.stored import paths_with, unused_files
from tests.maritime.support import MIDNIGHT, Track, positions_of

NAVY = Owner("org", "navy")
BALBOA = (-79.567, 8.95)
TYPES = frozenset({"fishing", "rendezvous", "loitering", "gap", "port_visit"})
UNMASKING = [{"mmsi": 6, "time": MIDNIGHT + timedelta(hours=23), "name": "NET 87%"}]
"""It shows that a sender was a buoy all along, which undoes its meetings."""
ORDERS = ("some late", "parts shuffled", "rows shuffled")
ALWAYS = [Span(start=MIDNIGHT, end=MIDNIGHT + timedelta(days=3))]


@pytest.fixture(autouse=True)
def files_need_no_reading(monkeypatch):
    def read(path, options, scratch, progress):
        return [Positions(path.name, "Parquet", None, 1, [], [], parquet=path)]

    monkeypatch.setattr(reading, "read", read)


def load(loader, rows):
    path = loader.store.folder.with_name(f"{len(loader.loads())}.parquet")
    write_table(pa.Table.from_pylist(rows, POSITIONS), path)
    loader.load([path])


def append(loader, rows, heard=ALWAYS):
    last = next((each for each in reversed(loader.loads()) if each.heard), None)
    loader.append(Batch("coast", pa.Table.from_pylist(rows, POSITIONS), heard), to=last)


def seen(store, *owners):
    return Snapshot.take(map(store.partition, owners))


def fleet(dice):
    """Return the rows of vessels that bring every rule into play, on both sides of midnight."""

    def boat(mmsi, position, name, hour=14, **more):
        return Track(mmsi, position, hour + dice.random(), name, minutes=10, **more)

    def wandering(track):
        while track.hour < 34:
            track.sail(dice.uniform(1, 5), dice.choice([0.5, 3.5, 10]), dice.uniform(0, 360))
        return track

    rows = positions_of(
        *(wandering(boat(n, (-100 - n, 0), f"ROVER {n}")) for n in range(1, 4)),
        boat(4, (-110, 0), "CARRIER", type=70).sail(20, 0),
        boat(5, (-110, 0.001), "CATCHER").sail(13, 0).sail(2, 10).sail(4, 3.5),
        boat(6, (-110.001, 0), "BUOY TO BE", hour=20).sail(7, 0),
        # For a while they make a crowd of the three above, which is then no meeting.
        *(boat(n, (-110, n / 1e5), f"CROWD {n}", hour=17).sail(2, 0) for n in range(20, 29)),
        wandering(boat(7, (-120, 0), "ONE")),
        wandering(boat(7, (-120, 20), "ANOTHER", hour=dice.choice([18, 28]))),
        boat(8, (-130, 0), "DARK").sail(8, 8).sail(7, 8, heard=False).sail(5, 8),
        boat(9, BALBOA, "CALLER", type=70).sail(12, 0).sail(4, 10, 160),
        wandering(boat(10, (179.9, 0), "OLD NAME")),
        # It gives one day a neighbour on each side.
        Track(11, (-140, 0), 20, "LONG HAUL", minutes=30).sail(26, 3.5).sail(7, 0.5),
    )
    for row in rows:
        if row["mmsi"] == 10 and row["time"] > MIDNIGHT + timedelta(hours=29):
            row["name"] = "NEW NAME"
        if row["mmsi"] == 6:
            row["name"] = None
    for row in dice.sample([row for row in rows if row["mmsi"] < 4], 4):
        row["lat"] += 5
    return rows


def arrivals(rows, dice, order, count=8):
    """Divide rows into parts. Each repeats some rows of the others, and one comes twice."""
    delay = {mmsi: dice.choice([0, 0, 0, 9]) for mmsi in range(30)}

    def arrival(row):
        hours = delay[row["mmsi"]] + (dice.uniform(0, 20) if dice.random() < 0.01 else 0)
        return row["time"] + timedelta(hours=hours)

    rows = dice.sample(rows, len(rows)) if order == "rows shuffled" else sorted(rows, key=arrival)
    cuts = sorted(dice.sample(range(1, len(rows)), count - 1))
    parts = [rows[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    parts = [part + dice.sample(rows, 3) for part in parts]
    parts += [dice.choice(parts), UNMASKING]
    return parts if order == "some late" else dice.sample(parts, len(parts))


def assert_digests_are_whole(snapshot):
    with database.connect() as db:
        for day in snapshot.days:
            before, today, after = (
                snapshot.rows(each) if each in snapshot.days else None for each in around(day)
            )
            for name, whole in digests.make(db, digests.DayRows(day, today, before, after)).items():
                kept = db.sql(f"FROM {snapshot.derived_rows(db, name, [day])}").to_arrow_table()
                ours, theirs = (Counter(map(repr, each.to_pylist())) for each in (kept, whole))
                assert ours == theirs, (day, name, ours - theirs, theirs - ours)


def answers(snapshot):
    source = LocalSource(snapshot)
    everything = Selection(event_types=TYPES)
    meeting_place = Selection(area=Area(shapely.box(-111, -1, -109, 1)))
    bases = [source.basis(each, for_events=True) for each in (everything, meeting_place)]
    return {
        "events": source.events(everything).to_pylist(),
        "vessels": source.register(Vessels()).to_pylist(),
        "legs": source.legs(Vessels()).to_pylist(),
        "coverage": [(each.coverage, each.warnings) for each in bases],
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("SKYLIGHT_TEST_SEEDS", "3"))))
def test_any_order_and_batching_of_loads_equals_one_full_computation(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(delta, "FILES_TO_MERGE", 2)
    dice, store = random.Random(seed), Store(tmp_path / "in parts")
    rows = fleet(dice)
    for part in arrivals(rows, dice, ORDERS[seed % len(ORDERS)]):
        add, owner = dice.choice([load, append, append]), dice.choice([PUBLIC, PUBLIC, NAVY])
        add(Loader(store, owner), part)
        if dice.random() < 0.2:  # As after a restart.
            monkeypatch.setattr(in_step, "_held", Cache(1 << 30))
        # With no viewer, a later query has several parts to catch up with.
        viewer = dice.choice([[], [PUBLIC], [PUBLIC, NAVY], [PUBLIC, NAVY]])
        assert_digests_are_whole(seen(store, *viewer))
    assert_digests_are_whole(seen(store, PUBLIC, NAVY))

    load(Loader(at_once := Store(tmp_path / "at once"), PUBLIC), rows + UNMASKING)
    expected = answers(seen(at_once, PUBLIC))
    assert {event["type"] for event in expected["events"]} == TYPES
    assert any(vessel["shared"] for vessel in expected["vessels"])
    assert answers(seen(store, PUBLIC, NAVY)) == expected


@pytest.fixture
def loader(tmp_path):
    """It has loaded three vessels that lie still from noon until six on the next day."""
    loader = Loader(Store(tmp_path / "store"), NAVY)
    load(loader, positions_of(*(Track(n, (-100 - n, 0), 12).sail(18, 0) for n in (1, 2, 3))))
    return loader


def later(mmsi, hour, **more):
    return positions_of(Track(mmsi, (-100 - mmsi, 0), hour, **more).sail(0, 0))


def ends(loader):
    return sorted(
        (event["end"] - MIDNIGHT) / timedelta(hours=1)
        for event in answers(seen(loader.store, NAVY))["events"]
    )


def saved(loader):
    return set(loader.partition.folder.glob("derived/*/*"))


@pytest.mark.parametrize("add", [load, append])
def test_only_the_vessels_and_days_that_new_positions_touch_are_redone(loader, monkeypatch, add):
    redone, of_senders = [], digests.of_senders

    def noting(db, rows):
        redone.append((rows.day.day, db.sql(f"SELECT DISTINCT mmsi FROM {rows.today}").fetchall()))
        return of_senders(db, rows)

    monkeypatch.setattr(digests, "of_senders", noting)
    before = saved(loader)
    for mmsi in (1, 2):
        add(loader, later(mmsi, 31))
        ends(loader)

    assert redone == [(11, [(1,)]), (11, [(2,)])]
    assert (ends(loader), saved(loader)) == ([30, 31, 31], before)


def test_a_day_that_has_stopped_growing_is_saved_and_its_old_digest_goes(loader, monkeypatch):
    before = saved(loader)
    append(loader, later(1, 31))
    ends(loader)
    monkeypatch.setattr(in_step, "QUIET_SECONDS", 0)
    monkeypatch.setattr(cleaning, "GRACE_SECONDS", 0)

    ends(loader)

    assert len(saved(loader)) == len(saved(loader) - before) == 2


def test_a_digest_that_was_replaced_after_a_feeds_last_commit_goes_too(loader, monkeypatch):
    def of_the_second_day():
        return list(loader.partition.folder.glob("derived/2024-03-11/*"))

    append(loader, later(1, 31))
    monkeypatch.setattr(in_step, "QUIET_SECONDS", 0)
    ends(loader)
    assert len(of_the_second_day()) == 2  # A query may still be reading the older.
    for folder in of_the_second_day():
        os.utime(folder, (0, folder.stat().st_mtime - cleaning.GRACE_SECONDS))

    append(loader, later(1, 50))
    with database.connect() as db:
        seen(loader.store, NAVY).derived_rows(db, "legs", [(MIDNIGHT + timedelta(days=2)).date()])

    assert len(of_the_second_day()) == 1


def test_a_feed_alone_keeps_its_files_few_and_its_log_short(loader, monkeypatch):
    monkeypatch.setattr(cleaning, "GRACE_SECONDS", 0)
    for minute in range(30):
        append(loader, later(1, 31 + minute / 60))

    partition = loader.partition
    assert len(partition.read().all_row_files()) <= 1 + delta.FILES_TO_MERGE
    assert unused_files(partition) == set()
    assert delta.length(partition.location) <= cleaning.LONGEST_LOG


def test_a_query_that_began_before_a_removal_saves_nothing_of_it(loader, monkeypatch):
    append(loader, later(9, 31, name="ZEBRA"))
    early = seen(loader.store, NAVY)
    ends(loader)
    loader.remove(2)
    monkeypatch.setattr(in_step, "QUIET_SECONDS", 0)

    with database.connect() as db:
        early.derived_rows(db, "identities", early.days)

    assert paths_with(loader.store.folder, "ZEBRA") == []
    assert len(answers(seen(loader.store, NAVY))["vessels"]) == 3
