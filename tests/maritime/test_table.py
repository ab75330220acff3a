"""An owner's Delta table: appends, several writers, compaction and removal."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
from deltalake import DeltaTable
from pyarrow.parquet import ParquetFile, write_table

from skylight_api import backup, database, reading
from skylight_api.errors import BadStore, TooLarge
from skylight_api.queries import WatchlistChange
from skylight_api.reading.contents import POSITIONS, Positions
from skylight_api.scope import Owner
from skylight_api.store import (
    Store,
    cleaning,
    delta,
    digests,
    loading,
    outages,
    scanning,
    tables,
    updating,
)
from skylight_api.store.lists import Editor
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Span
from skylight_api.store.snapshots import Snapshot
from tests.maritime.stored import paths_with, rows_of, unused_files
from tests.maritime.support import MIDNIGHT

NAVY, ANA = Owner("org", "navy"), Owner("user", "ana")
ZEBRA = 777777777


@pytest.fixture(autouse=True)
def only_the_store(monkeypatch):
    """Readers and rules have tests of their own, and would take most of the time here."""

    def read(path, options, scratch, progress):
        progress("Reading", 0)
        return [Positions(path.name, "Parquet", None, 1, [], [], parquet=path)]

    def make(db, rows):
        return {"seen": db.sql(f"SELECT DISTINCT mmsi, name FROM {rows.today}").to_arrow_table()}

    monkeypatch.setattr(reading, "read", read)
    monkeypatch.setattr(digests, "make", make)
    monkeypatch.setattr(updating, "update", lambda db, old, rows, new_rows: digests.make(db, rows))


@pytest.fixture
def loader(tmp_path):
    return Loader(Store(tmp_path / "it's [a] 100% store"), NAVY)


@pytest.fixture
def file(tmp_path):
    def file(called, *minutes, mmsi=1, **more):
        rows = [
            {"mmsi": mmsi, "time": MIDNIGHT + timedelta(minutes=n), "lon": n / 1e4, "lat": 0} | more
            for n in minutes
        ]
        write_table(pa.Table.from_pylist(rows, POSITIONS), tmp_path / called)
        return tmp_path / called

    return file


def meanwhile(step, work):
    """A progress function that has another writer do some work, once, when a load is at a step."""
    results = []

    def progress(reached, done):
        if reached == step and not results:
            with ThreadPoolExecutor() as pool:
                results.append(pool.submit(work).result())

    return progress


def digests_in(partition):
    return list(partition.folder.glob("derived/*/*"))


def test_the_librarys_own_reader_finds_the_rows_and_the_list_of_loads(loader, file):
    loader.load([file("a", 0, 1, 1500), file("b", 2, mmsi=None, tracker="Boat 7")])
    loader.load([file("c", 3, lon=None, lat=None, name="ALBATROSS")])

    found = DeltaTable(loader.partition.table).to_pyarrow_table(engine="datafusion").to_pylist()

    placed = sorted(
        (row["time"], str(row["day"]), row["sender"]) for row in found if row["lat"] == 0
    )
    assert placed == [
        (MIDNIGHT, "2024-03-10", 1),
        (MIDNIGHT + timedelta(minutes=1), "2024-03-10", 1),
        # 2^48, plus the first twelve hex digits of `printf 'Boat 7' | md5sum`.
        (MIDNIGHT + timedelta(minutes=2), "2024-03-10", 0x184D8DCEE660E),
        (MIDNIGHT + timedelta(minutes=1500), "2024-03-11", 1),
    ]
    records = [json.loads(row["record"]) for row in found if row["record"]]
    assert sorted(each["load"]["name"] for each in records) == ["a", "b", "c"]


def test_later_positions_are_stored_without_reading_or_rewriting_the_day(loader, file, monkeypatch):
    loader.load([file("full", *range(1000))])
    (stored,) = loader.partition.table.glob("day=2*/*")
    contents = stored.read_bytes()
    stored.write_bytes(b"Reading this would fail.")
    monkeypatch.setattr(digests, "make", lambda db, rows: {})

    (report,) = loader.load([file("minute", 1000)])

    assert (report.added, stored.read_bytes()) == (1, b"Reading this would fail.")
    stored.write_bytes(contents)
    assert loader.load([file("late", 5, 1000, 1001)])[0].added == 1


def test_a_grown_log_that_lacks_earlier_details_does_not_replace_its_load(loader, file):
    def log(*minutes, name):
        parts = [file("x", *minutes), file("y", 0, lon=None, lat=None, name=name)]
        with database.connect() as db:
            rows = db.read_parquet(list(map(str, parts))).to_arrow_table()
        write_table(rows, path := parts[0].with_name("log"))
        return loader.load([path])[0].replaces

    assert [log(0, name="A"), log(0, 1, name="A"), log(0, 1, 2, name="B")] == [[], [1], []]


def test_small_files_are_merged_and_what_they_replace_goes_later(loader, file, monkeypatch):
    partition = loader.partition
    for n in range(8):
        loader.load([file(f"{n}", n)])
    early = Snapshot.take([partition])

    loader.load([file("7", 7)])  # It is there already, so this only merges.

    merged = Snapshot.take([partition])
    assert (len(early.files(*early.days)), len(merged.files(*merged.days))) == (8, 1)
    assert merged.rows_version == early.rows_version
    assert all(path.exists() for path in early.files(*early.days))  # A query may be reading them.
    assert len(digests_in(partition)) == 8

    monkeypatch.setattr(cleaning, "GRACE_SECONDS", 0)
    monkeypatch.setattr(cleaning, "LONGEST_LOG", 5)
    loader.load([file("8", 8)])

    assert [time.minute for _, time, *_ in rows_of(partition)] == list(range(9))
    assert [load.number for load in loader.loads()] == list(range(1, 10))
    assert (len(partition.latest().files), unused_files(partition)) == (3, set())
    assert len(digests_in(partition)) == 1
    assert delta.length(partition.location) <= 5


def test_a_merge_in_ranges_of_senders_keeps_each_row_and_their_order(loader, file, monkeypatch):
    monkeypatch.setattr(scanning, "ROWS_AT_ONCE", 5)
    senders = [{"mmsi": n} for n in (9, 1, 1, 1, 999_999_999, 4)]
    senders += [{"mmsi": None, "tracker": name} for name in "ab"]
    for n, sender in enumerate(senders):
        loader.load([file(f"{n}", *range(n, 40, 8), **sender)])
    before = rows_of(loader.partition, "sender, time")

    loader.load([file("7", *range(7, 40, 8), **senders[7])])

    (merged,) = Snapshot.take([loader.partition]).files(MIDNIGHT.date())
    stored = ParquetFile(merged).read(["sender", "time"]).to_pylist()
    assert [(each["sender"], each["time"]) for each in stored] == before
    assert len(before) == 40


@pytest.fixture
def secret(loader, file, monkeypatch):
    """Load 2. It has been merged with others, is in a checkpoint, and is in a member's digest."""
    monkeypatch.setattr(delta, "FILES_TO_MERGE", 2)
    monkeypatch.setattr(cleaning, "LONGEST_LOG", 2)
    loader.load([file("first", 0)])
    loader.load([file("ZEBRA", 1, 20 * 1440, mmsi=ZEBRA, name="ZEBRA")])
    loader.load([file("last", 2)])
    Loader(loader.store, ANA).load([file("own", 3, mmsi=3)])
    member = Snapshot.take([loader.partition, loader.store.partition(ANA)])
    with database.connect() as db:
        member.derived_rows(db, "seen", member.days)
    words = ("ZEBRA", ZEBRA, "2024-03-30", loader.loads()[1].digest, loader.loads()[1].key)
    places = {part for path in paths_with(loader.store.folder, *words) for part in path.parts}
    assert {"_delta_log", "derived", loader.store.partition(ANA).folder.name} <= places
    return words


def test_a_removed_load_leaves_no_trace_in_old_files_the_log_or_digests(loader, file, secret):
    loader.remove(2)

    assert paths_with(loader.store.folder, *secret) == []
    assert [time.minute for _, time, *_ in rows_of(loader.partition)] == [0, 2]
    loader.remove(3)
    assert loader.load([file("again", 4)])[0].number == 4


def test_a_removal_that_fails_after_its_commit_is_finished_later(loader, secret, monkeypatch):
    def full_disk(*_):
        raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(cleaning, "purge", full_disk)
        loader.remove(2)
    assert paths_with(loader.store.folder, *secret)

    loader.clean_up()

    assert paths_with(loader.store.folder, *secret) == []


def test_a_backup_holds_the_latest_version_alone(loader, secret, tmp_path):
    backup.save(loader.store.folder, saved := io.BytesIO())
    (tmp_path / "fresh").mkdir()
    backup.restore(tmp_path / "fresh", io.BytesIO(saved.getvalue()))

    restored = Store(tmp_path / "fresh").partition(NAVY)
    assert (restored.read(), unused_files(restored)) == (loader.partition.read(), set())
    assert rows_of(restored) == rows_of(loader.partition)


def test_an_old_version_of_a_watch_list_is_deleted_at_once(loader):
    editor = Editor(loader.partition, 1 << 20)
    editor.watch(WatchlistChange(name="Herd", mmsi=["1", str(ZEBRA)]))
    assert paths_with(loader.store.folder, ZEBRA)
    editor.unwatch(WatchlistChange(name="Herd", mmsi=[str(ZEBRA)]))
    assert paths_with(loader.store.folder, ZEBRA) == []


@pytest.mark.parametrize("step", ["Reading", "Detecting events"])
def test_a_load_holds_up_no_other_writer_and_commits_after_them(loader, file, step):
    def others():
        Editor(loader.partition, 1 << 20).watch(WatchlistChange(name="Herd", mmsi=["1"]))
        loader.load([file("quick", 1)])

    (report,) = loader.load([file("slow", 0)], progress=meanwhile(step, others))

    assert [(load.number, load.name) for load in loader.loads()] == [(1, "quick"), (2, "slow")]
    assert (report.number, len(rows_of(loader.partition))) == (2, 2)
    assert list(loader.partition.read().watchlists) == ["watchlist:herd"]
    assert len(digests_in(loader.partition)) == 1  # That of the slow load alone was never needed.


def test_a_file_that_two_writers_load_at_once_is_loaded_once(loader, file):
    path = file("same", 0)
    (report,) = loader.load([path], progress=meanwhile("Reading", lambda: loader.load([path])))
    assert (report.same_as, len(rows_of(loader.partition))) == (1, 1)
    assert unused_files(loader.partition) == set()


def test_two_loads_cannot_pass_a_quota_together(loader, file):
    Loader(loader.store, ANA).load([file("sample", 0)])
    one = sum(path.stat().st_size for path in loader.store.folder.rglob("day=2*/*"))
    limited = Loader(loader.store, NAVY, quota_bytes=one * 3 // 2)
    other = meanwhile("Detecting events", lambda: limited.load([file("quick", 20 * 1440)]))

    with pytest.raises(TooLarge):
        limited.load([file("slow", 0)], progress=other)

    assert [load.name for load in loader.loads()] == ["quick"]
    assert (unused_files(loader.partition), len(digests_in(loader.partition))) == (set(), 1)


def test_many_writers_at_once_lose_and_double_nothing(loader, file, monkeypatch):
    monkeypatch.setattr(delta, "FILES_TO_MERGE", 3)
    monkeypatch.setattr(cleaning, "LONGEST_LOG", 3)
    monkeypatch.setattr(cleaning, "GRACE_SECONDS", 0)
    editor = Editor(loader.partition, 1 << 20)

    def write(n):
        editor.watch(WatchlistChange(name="Herd", mmsi=[str(n)]))
        return loader.load([file(f"{n}", n)])[0].number

    with ThreadPoolExecutor(3) as pool:
        numbers = dict(zip(pool.map(write, range(1, 10)), "123456789", strict=True))

    assert {load.number: load.name for load in loader.loads()} == numbers
    assert [time.minute for _, time, *_ in rows_of(loader.partition)] == list(range(1, 10))
    assert loader.partition.read().watchlists["watchlist:herd"].vessels() == set(range(1, 10))


def test_a_reader_that_a_writer_overtakes_reads_the_new_version(loader, monkeypatch):
    editor = Editor(loader.partition, 1 << 20)
    editor.watch(WatchlistChange(name="Old"))
    monkeypatch.setattr("skylight_api.store.partitions._versions.get", lambda _: None)
    read = delta.read

    def overtaken(table):
        found = read(table)
        monkeypatch.setattr(delta, "read", read)
        editor.watch(WatchlistChange(name="New"))  # It deletes the file that was just found.
        return found

    monkeypatch.setattr(delta, "read", overtaken)
    assert list(loader.partition.read().watchlists) == ["watchlist:old", "watchlist:new"]


def test_a_reader_whose_log_is_shortened_meanwhile_reads_it_again(loader, file, monkeypatch):
    loader.load([file("a", 0)])
    monkeypatch.setattr("skylight_api.store.partitions._versions.get", lambda _: None)

    def shortened(table):
        monkeypatch.undo()
        delta.shorten(table)
        raise BadStore("A commit that was listed is gone.")

    monkeypatch.setattr(delta, "read", shortened)
    assert len(loader.loads()) == 1


def test_a_query_opens_no_table_until_something_is_committed(loader, file, monkeypatch):
    loader.load([file("a", 0)])
    loader.partition.read()
    monkeypatch.setattr(tables, "read", None)
    assert Snapshot.take([loader.partition, loader.store.partition(ANA)]).days == [MIDNIGHT.date()]


@pytest.mark.parametrize("lost", ["_delta_log/*.json", "day=_*/*"])
def test_a_damaged_table_is_refused_and_not_cleaned_away(loader, file, lost):
    loader.load([file("a", 0)])
    copy = Loader(Store(loader.store.folder.rename(loader.store.folder.with_name("copy"))), NAVY)
    for path in copy.partition.table.glob(lost):
        path.unlink()
    (copy.partition.folder / "scratch" / "killed").mkdir()

    with pytest.raises(BadStore, match="table"):
        copy.load([file("b", 1)])

    assert len(list(copy.partition.table.glob("day=2*/*"))) == 1


@pytest.mark.slow
def test_a_command_that_opens_no_table_does_not_import_the_library():
    script = "import sys, skylight_api.cli; sys.exit('deltalake' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def batch(*minutes, feed="coast"):
    times = [MIDNIGHT + timedelta(minutes=n) for n in minutes]
    rows = [{"mmsi": 1, "time": time, "lon": 0, "lat": 0} for time in times]
    return Batch(feed, pa.Table.from_pylist(rows, POSITIONS), [Span(start=times[0], end=times[-1])])


def test_a_feeds_load_grows_and_its_new_rows_can_be_told_after_compaction(loader, file):
    loader.load([file("coast", 0)])
    load = loader.append(batch(0, 1440))
    early = loader.partition.read()
    for minute in range(1, 10):
        load = loader.append(batch(minute), to=load)

    latest, (today, tomorrow) = loader.partition.read(), early.batches
    assert [(each.number, each.rows) for each in latest.loads] == [(1, 1), (2, 11)]
    assert (load.first, load.last) == (MIDNIGHT, MIDNIGHT + timedelta(days=1))
    assert [latest.days[day] == early.days[day] for day in (today, tomorrow)] == [False, True]
    assert len(latest.files_of(today)) < 8
    seen = early.batches[today][load.key]
    new = [time.minute for time, n in rows_of(loader.partition, "time, batch") if n > seen]
    assert sorted(new) == list(range(1, 10))
    assert all(each.may_hold_after(load.key, seen) for each in latest.files_of(today))
    assert not any(each.may_hold_after(load.key, seen) for each in latest.files_of(tomorrow))
    assert sorted(len(each.loads) for each in loader.partition.latest().records.values()) == [1, 1]


def test_a_feed_begins_a_new_load_on_a_new_day_and_after_a_removal(loader, monkeypatch):
    class Tomorrow(datetime):
        @classmethod
        def now(cls, tz):
            return datetime.now(UTC) + timedelta(days=1)

    first = loader.append(batch(0))
    loader.remove(first.number)
    second = loader.append(batch(1), to=first)
    monkeypatch.setattr(loading, "datetime", Tomorrow)
    loader.append(batch(2), to=second)

    assert [(load.number, load.rows) for load in loader.loads()] == [(2, 1), (3, 1)]
    assert second.key != first.key
    assert [time.minute for _, time, *_ in rows_of(loader.partition)] == [1, 2]


def test_outages_lie_within_a_feeds_loads_and_between_them(loader):
    load = loader.append(batch(0, 5))
    loader.append(batch(6, 7), to=load)
    loader.append(batch(20, 21), to=load)
    loader.append(batch(0, 50, feed="other"))
    loader.append(batch(30, 31))

    found = [(e.feed, e.start.minute, e.end and e.end.minute) for e in outages.of(loader.loads())]

    assert found == [("coast", 7, 20), ("coast", 21, 30), ("coast", 31, None), ("other", 50, None)]
