"""DuckDB's engines are reused, and nothing of one use reaches the next."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pytest

from skylight_api import database, stopping


@pytest.fixture(autouse=True)
def every_use_is_brief(monkeypatch):
    monkeypatch.setattr(database, "BRIEF_SECONDS", float("inf"))


def setting(db, name):
    return db.sql(f"SELECT current_setting('{name}')").fetchall()[0][0]


@pytest.mark.parametrize("files", [True, False])
def test_the_next_use_of_an_engine_finds_nothing_of_the_last(files):
    with database.connect(files=files) as db:
        engine = setting(db, "temp_directory")
        db.register("given", pa.table({"secret": [1]}))
        db.execute("CREATE TABLE kept AS FROM given; CREATE TEMP TABLE brief AS FROM given")
        db.execute("CREATE VIEW seen AS FROM kept; CREATE MACRO made() AS 1")
    with database.connect(files=files) as db:
        assert (setting(db, "temp_directory"), setting(db, "TimeZone")) == (engine, "UTC")
        for query in ("FROM given", "FROM kept", "FROM brief", "FROM seen", "SELECT made()"):
            with pytest.raises(duckdb.CatalogException):
                db.execute(query)


def test_an_engine_serves_one_block_at_a_time_and_none_after_an_error():
    with pytest.raises(KeyError), database.connect() as first, database.connect() as second:
        engines = {setting(each, "temp_directory") for each in (first, second)}
        raise KeyError
    assert len(engines) == 2
    with database.connect() as db:
        assert setting(db, "temp_directory") not in engines


def test_each_kind_of_use_keeps_its_own_limits():
    def limits(**options):
        with database.connect(**options) as db:
            return setting(db, "memory_limit"), setting(db, "enable_external_access")

    for _ in range(2):
        assert limits() == ("488.2 MiB", True)
        assert limits(files=False) == ("488.2 MiB", False)
        assert stopping.Job().run(limits) == ("183.1 MiB", True)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux gives each thread a priority")
def test_an_engine_that_a_low_priority_thread_started_serves_only_such_threads():
    def engine():
        with database.connect() as db:
            return setting(db, "temp_directory")

    with ThreadPoolExecutor(1, initializer=os.nice, initargs=[1]) as slow:
        engines = [slow.submit(engine).result(), engine(), slow.submit(engine).result(), engine()]

    assert engines[0] == engines[2] != engines[1] == engines[3]
