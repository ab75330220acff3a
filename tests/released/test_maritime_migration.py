"""The released store becomes Delta tables, whatever happens meanwhile."""

import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyarrow.parquet import ParquetFile

from skylight_api import backup, serving
from skylight_api.errors import BadStore
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store, erasing, formats
from skylight_api.store.disk import locked
from tests.maritime.stored import paths_with, rows_of, unused_files
from tests.maritime.test_erasing import until, waiting_for_lock
from tests.maritime.test_loading import contents
from tests.released import FOLDER
from tests.released.test_maritime_store import unpack

ANA, RANGERS = Owner("user", "ana"), Owner("org", "rangers")
OLD_COLUMNS = "mmsi, time, lon, lat, sog, cog, name, imo, call_sign, vessel_type, length_m, load"


@pytest.fixture
def store(tmp_path):
    unpack(tmp_path)
    return Store(tmp_path / "store")


def as_released(partition):
    """What an owner has, read from the old files with none of the store's code."""
    old = json.loads((partition.folder / "manifest.json").read_text())
    days = [ParquetFile(partition.path(name)) for name in old["days"].values()]
    rows = [row for day in days for row in day.read(OLD_COLUMNS.split(", ")).to_pylist()]
    outlines = [*old["areas"].values(), *filter(None, (e["regions"] for e in old["loads"]))]
    return {
        "rows": sorted((*row.values(), row["mmsi"]) for row in rows),
        "loads": [load | {"assumed_type": None} for load in old["loads"]],
        "areas": old["areas"],
        "lists": {key: set(each["mmsi"]) for key, each in old["watchlists"].items()},
        "outlines": {name: partition.path(name).read_bytes() for name in outlines},
        "account": partition.find("account"),
    }


def as_migrated(partition):
    manifest = partition.read()
    return {
        "rows": rows_of(partition, f"{OLD_COLUMNS}, sender"),
        "loads": [load.model_dump(mode="json") for load in manifest.loads],
        "areas": manifest.areas,
        "lists": {key: each.vessels() for key, each in manifest.watchlists.items()},
        "outlines": {name: partition.path(name).read_bytes() for name in manifest.outline_files()},
        "account": partition.find("account"),
    }


def test_the_api_migrates_every_owner_before_it_serves(store):
    partitions = [store.partition(owner) for owner in (PUBLIC, ANA, RANGERS)]
    before = list(map(as_released, partitions))
    assert [len(each["rows"]) for each in before] == [9, 5, 11]

    serving.prepare(store)

    # The released version refuses any format but 1, so it cannot take the table for an empty store.
    assert [formats.read_label(each.folder).format for each in partitions] == [3, 3, 3]
    assert list(map(as_migrated, partitions)) == before
    assert [unused_files(each) for each in partitions] == [set(), set(), set()]
    assert not list(store.folder.glob("*/derived/*/*"))
    assert [each.folder.stat().st_mode & 0o077 for each in partitions[1:]] == [0, 0]


@pytest.mark.slow
def test_a_kill_at_any_step_loses_nothing(store, tmp_path):
    original = store.partition(ANA)
    before = as_released(original)
    command = [sys.executable, "-m", "tests.released.killing", original.folder, tmp_path / "killed"]
    subprocess.run(command, cwd=FOLDER.parents[1], check=True)

    copies = [Store(folder).partition(ANA) for folder in (tmp_path / "killed").iterdir()]
    still_old = [each for each in copies if formats.is_old(each.folder)]
    assert 10 < len(still_old) < len(copies) - 5
    for partition in copies:
        if partition in still_old:
            assert as_released(partition) == before  # The released version could go on with it.
        assert as_migrated(partition) == before
        partition.clean_up()
        assert unused_files(partition) == set()


def test_two_that_start_at_once_migrate_it_once(store):
    partition = store.partition(PUBLIC)
    before = as_released(partition)

    # Each takes the lock through a descriptor of its own, exactly as two processes do.
    with ThreadPoolExecutor() as pool, locked(partition.folder):
        reads = [pool.submit(partition.read) for _ in range(2)]
        until(lambda: waiting_for_lock(partition.folder) == 2 or any(r.done() for r in reads))

    assert reads[0].result().revision == reads[1].result().revision
    assert as_migrated(partition) == before


def test_a_migration_that_cannot_write_says_so_and_loses_nothing(store, monkeypatch):
    partition = store.partition(RANGERS)
    before = as_released(partition)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BadStore, match=r"No space left.*No data is lost"):
        partition.read()
    assert as_released(partition) == before


def test_one_damaged_owner_does_not_keep_the_others_from_migrating(store):
    damaged = store.partition(ANA)
    next(damaged.folder.glob("files/2024*")).write_bytes(b"damaged")

    serving.prepare(store)

    assert not formats.is_old(store.partition(RANGERS).folder)
    with pytest.raises(BadStore, match="cannot be migrated"):
        damaged.read()


def test_format_2_keeps_what_can_be_restored_and_its_last_number(store):
    partition = store.partition(ANA)
    path = partition.folder / "manifest.json"
    old = json.loads(path.read_text())
    ((key, file),) = old["areas"].items()
    gone = {"id": "removed:1", "key": key, "name": "Bay", "at": "2026-01-01T00:00:00Z"}
    changes = {"format": 2, "last_number": 7, "areas": {}, "removed": [gone | {"content": file}]}
    path.write_text(json.dumps(old | changes))

    manifest = partition.read()

    assert (manifest.last_number, [each.content for each in manifest.removed]) == (7, [file])
    assert partition.path(file).exists()


def test_backup_and_erasure_need_no_migration(store, tmp_path):
    files, ana = contents(store.folder), as_released(store.partition(ANA))
    backup.save(store.folder, saved := io.BytesIO())
    assert contents(store.folder) == files

    (erased,) = erasing.erase(store, RANGERS).manifests

    assert (len(erased.loads), paths_with(store.folder, "SKUA", 351000003)) == (1, [])
    (tmp_path / "fresh").mkdir()
    backup.restore(tmp_path / "fresh", io.BytesIO(saved.getvalue()))
    assert as_migrated(Store(tmp_path / "fresh").partition(ANA)) == ana
