"""Files arrive while the API serves, in any order and any number of times."""

import json
import random
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from skylight_api.cli import app
from skylight_api.errors import BadFile, BadStore
from skylight_api.reading.contents import Labels
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from tests.maritime.support import Track, at, box, feature, polygon, serving_api, write_csv
from tests.support.processes import clean_environment

SKYLIGHT_API = Path(sys.executable).with_name("skylight-api")
KILLED_MIDWAY = """
import os, pathlib, signal, sys
from skylight_api.reading.contents import Labels
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.loading import Loader
def progress(step, done):
    if step == sys.argv[1] and done > 0:
        os.kill(os.getpid(), signal.SIGKILL)
store, *files = map(pathlib.Path, sys.argv[2:])
Loader(Store(store), PUBLIC).load(files, progress=progress)
"""


def busy_days():
    return [
        *Track(1, hour=20).sail(2, 9).sail(8, 3).sail(20, 9, heard=False).sail(2, 9).rows,
        *Track(2, (-100, 2), hour=18).sail(34, 0.5).rows,
        *Track(3, (-100, 2), hour=18).sail(9, 0.5).sail(3, 9).rows,
    ]


def everything(api):
    return [api.skylight(f"{each} search").records for each in ("events", "vessels", "tracks")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_new_file_appears_at_once_moves_the_cutoff_and_extends_an_event(api):
    rows = Track(1).sail(4, 3).rows
    api.load(rows[:20])
    before = api.skylight("events search")
    (event,), cutoff = before.records, before.summary["cutoff"]

    api.load(rows[20:])

    after = api.skylight("events search")
    assert (cutoff, after.summary["cutoff"]) == (at(19 / 12), at(4))
    assert [(each["id"], each["hours"]) for each in after.records] == [(event["id"], 4)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_however_the_rows_are_split_the_results_are_the_same(api, jwks_url, tmp_path, seed):
    rows, dice = busy_days(), random.Random(seed)
    api.load(rows)
    if seed:
        rows.sort(key=lambda row: row["BaseDateTime"] if seed == 1 else dice.random())
    cuts = [0, *sorted(dice.sample(range(1, len(rows)), 4)), len(rows)]
    overlapping = [rows[max(0, cuts[n] - 3) : cuts[n + 1]] for n in range(5)]

    with serving_api(Store(tmp_path / "in parts"), jwks_url, tmp_path) as other:
        for part in dice.sample(overlapping, 5):
            other.load(part)

        assert everything(other) == everything(api)
    # The third boat is slow and then steams on the same day, so it apparently fishes as well.
    assert sorted(api.skylight("events search").column("type")) == [
        *("fishing", "fishing", "gap", "loitering", "loitering", "rendezvous")
    ]


def test_a_gap_between_two_files_is_one_gap(api):
    rows = Track(1, hour=15).sail(1, 9).sail(16, 9, heard=False).sail(1, 9).rows
    api.load(rows[13:])
    api.load(rows[:13])
    assert api.skylight("events search --type gap").column("hours") == [16]


@pytest.mark.slow
def test_loading_the_same_rows_again_changes_nothing(api):
    rows, area = busy_days(), feature(polygon(box(0, 0, 1, 1)), name="Reef")
    path = write_csv(api.folder, rows)
    api.loader().load([path])
    api.load_regions(area)
    files, results = contents(api.store.folder), everything(api)

    (same_file,) = api.loader().load([path])
    assert (same_file.same_as, contents(api.store.folder)) == (1, files)

    reordered, same_area = api.load(rows[::-2]), api.load_regions(area | {"id": 7})
    assert (reordered.added, reordered.repeated) == (0, len(rows[::-2]))
    assert (same_area.added, same_area.repeated) == (0, 1)
    assert everything(api) == results
    assert api.skylight("regions search").summary["count"] == 1


def test_a_cleaned_export_survives_the_removal_of_the_one_it_came_from(api):
    rows = Track(1).sail(2, 9).rows
    api.load(rows)
    api.load(rows[:10])
    api.loader().remove(1)
    assert api.skylight("tracks search").summary["count"] == 10


def test_a_growing_log_is_stored_once_and_a_rewritten_one_loses_nothing(api):
    rows = Track(1, hour=23).sail(3, 3).rows

    def load(part, **labels):
        path = write_csv(api.folder, part).replace(api.folder / "feed.csv")
        (report,) = api.loader().load([path], labels=Labels(**labels))
        return report.added, report.replaces

    assert [load(rows[:n]) for n in (5, 15, 30)] == [(5, []), (10, [1]), (15, [2])]
    assert load(rows[:30], synthetic=True) == (0, [3])
    assert sum(file.rows for file in api.store.partition(PUBLIC).read().all_row_files()) == 30
    assert api.skylight("events search").summary["synthetic"] is True
    assert load(rows[25:]) == (7, [])
    assert api.skylight("events search").column("hours") == [3]


def test_a_longer_file_without_the_names_does_not_replace_one_that_has_them(api):
    rows = Track(1, name="ALBA").sail(2, 3).rows
    for part in (rows[:5], [row | {"VesselName": ""} for row in rows]):
        path = write_csv(api.folder, part).replace(api.folder / "export.csv")
        (report,) = api.loader().load([path])

    assert report.replaces == []
    assert api.skylight("vessels search").column("name") == ["ALBA"]


def test_an_archive_is_known_again_until_a_part_of_it_is_removed(api):
    with zipfile.ZipFile(path := api.folder / "two.zip", "w") as archive:
        for mmsi in (1, 2):
            archive.write(write_csv(api.folder, Track(mmsi).sail(0, 0).rows), f"{mmsi}.csv")
    api.loader().load([path])

    assert [report.same_as for report in api.loader().load([path])] == [2]
    api.loader().remove(1)
    assert [report.added for report in api.loader().load([path])] == [1, 0]


def test_with_each_a_bad_file_does_not_hold_up_the_others(api):
    (folder := api.folder / "feed").mkdir()
    (folder / "0-quiet.csv").write_text("mmsi,time,lat,lon\n")
    write_csv(folder, Track(1).sail(0, 0).rows)

    result = CliRunner().invoke(
        app, ["load", str(folder), "--each", "--public", f"--db={api.store.folder}"]
    )

    assert "0-quiet.csv: The file has no rows" in result.output
    assert str(result.exception) == "1 of the 2 files were refused. The others are loaded."
    assert api.skylight("tracks search").summary["count"] == 1


def test_control_characters_are_not_part_of_a_name(api):
    api.load(Track(1, name="\x1b[31mALBA\x07TROSS\x1b[0m").sail(0, 0))
    api.load_regions(feature(polygon(box(0, 0, 1, 1)), name="\x1b[1mRe\0ef"))
    assert api.skylight("vessels search").column("name") == ["ALBATROSS"]
    assert api.skylight("regions search").column("name") == ["Reef"]


def test_known_positions_with_new_details_are_kept_for_those(api):
    rows = Track(1).sail(2, 3).rows
    api.load([row | {"VesselName": "", "VesselType": ""} for row in rows])

    report = api.load(rows)

    assert (report.number, report.added) == (2, 0)
    assert api.skylight("events search").column("name") == ["ALBATROSS"]
    assert api.skylight("tracks search").summary["count"] == len(rows)


def test_removing_a_load_leaves_what_the_others_hold_and_no_trace_of_it(api):
    rows = Track(1, hour=22).sail(6, 3).rows
    api.load(rows[20:50], owner="org:navy")
    expected = api.skylight("events search", org="navy").records
    secret = api.load(rows, Track(777777777, name="ZEBRA").sail(1, 9), owner="org:navy")
    api.load(Track(9, (0, 0)).sail(1, 9), owner="user:ana")
    assert api.skylight("events search", org="navy").column("hours") == [6]

    api.loader("org:navy").remove(secret.number)

    assert not any(b"ZEBRA" in each for each in contents(api.store.folder).values())
    assert api.skylight("events search", org="navy").records == expected
    assert api.skylight("tracks search --mmsi 1", org="navy").summary["count"] == 30
    api.loader("org:navy").remove(1)
    assert api.skylight("tracks search", user="bo", org="navy").summary["status"] == "no_coverage"


def test_a_newer_outline_replaces_the_older_until_it_is_removed(api):
    def park(east):
        return feature(polygon(box(0, 0, east, 1)), WDPAID=5, NAME="Reef")

    api.load_regions(park(1))
    report = api.load_regions(park(2))

    assert api.skylight("regions search").column("bounds") == [[0, 0, 2, 1]]
    back = api.load_regions(park(1), feature(polygon(box(5, 5, 6, 6)), WDPAID=6, NAME="Shoal"))
    assert [each.examples for each in report.adjusted + back.adjusted] == [["Reef"], ["Reef"]]
    api.loader().remove(back.number)
    api.loader().remove(report.number)
    assert api.skylight("regions search").column("bounds") == [[0, 0, 1, 1]]


def test_one_bad_file_fails_the_whole_load(api):
    api.load(busy_days())
    before = contents(api.store.folder)
    (bad := api.folder / "bad.csv").write_text("mmsi,time,lat,lon\n1,01/02/2024 10:00,0,0\n")
    good = [api.geojson(polygon(box(0, 0, 1, 1))), write_csv(api.folder, Track(7).sail(1, 9).rows)]

    with pytest.raises(BadFile, match=r"bad\.csv.*--date-order"):
        api.loader().load([*good, bad])

    assert contents(api.store.folder) == before


@pytest.mark.parametrize("step", ["Storing positions", "Detecting events"])
@pytest.mark.slow
def test_a_killed_load_leaves_the_store_as_it_was(api, step):
    rows = busy_days()
    api.load(rows[::2])
    before, path = everything(api), write_csv(api.folder, rows[1::2])
    script = [sys.executable, "-c", KILLED_MIDWAY, step, api.store.folder, path]

    killed = subprocess.run(script, env=clean_environment(TMPDIR=str(api.folder)))

    assert killed.returncode == -signal.SIGKILL
    assert everything(api) == before
    api.loader().load([path])
    assert api.skylight("tracks search").summary["count"] == len(rows)
    partition = api.store.partition(PUBLIC)
    named = {partition.table / file.name for file in partition.latest().files}
    assert set(partition.table.glob("day=*/*")) == named


def test_loads_at_once_lose_nothing_and_a_query_sees_each_whole_or_not_at_all(api):
    with ThreadPoolExecutor(4) as pool:
        loads = [pool.submit(api.load, Track(n, hour=20).sail(8, 9)) for n in range(1, 5)]
        counts = set()
        while not all(load.done() for load in loads):
            counts.add(api.post("/v1/tracks/search", {"limit": 1}).json()["count"])

    assert sorted(load.result().number for load in loads) == [1, 2, 3, 4]
    assert counts <= {0, 97, 194, 291, 388}
    assert api.skylight("tracks search").summary["count"] == 388


def test_a_store_of_a_later_format_is_refused_and_left_alone(api):
    api.load(Track(1).sail(1, 9))
    manifest = api.store.folder / "public" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 4}))
    before = contents(api.store.folder)

    with pytest.raises(BadStore, match="Upgrade Mothership"):
        api.load(Track(2).sail(1, 9))

    assert api.skylight("tracks search").error["code"] == "bad_store"
    assert contents(api.store.folder) == before


@pytest.mark.slow
def test_the_command_loads_reports_lists_and_removes(api):
    (folder := api.folder / "exports").mkdir()
    (folder / "README.md").write_text("Notes")
    rows = Track(1).sail(1, 9).rows
    name = write_csv(folder, [*rows, rows[0], rows[1] | {"LAT": "\x1b[2J"}]).name

    def run(*words):
        where = ["--db", api.store.folder, "--owner", "org:navy"]
        command = [SKYLIGHT_API, *words, *where]
        return subprocess.run(command, env=clean_environment(), capture_output=True, text=True)

    loaded = run("load", folder, "--credit", "Port authority").stdout

    assert [" ".join(line.split()) for line in loaded.splitlines()][:6] == [
        f"{folder}/README.md: skipped, since it is not named like a data file.",
        f"{name}: load 1 (NOAA CSV, 2024-03-10 00:00 to 2024-03-10 01:00 UTC)",
        "15 rows read",
        "13 positions added",
        "1 repeated what is already there",
        "1 left out: The position is missing or cannot be read",
    ]
    assert "\x1b" not in loaded
    assert api.skylight("tracks search", org="navy").summary["credits"] == ["Port authority"]
    assert f"2024-03-10 to 2024-03-10  {name}" in run("loads").stdout
    assert run("remove", "2").stderr == "skylight-api: org:navy has no load 2.\n"
    assert run("remove", "1").stdout == f"Removed load 1, {name}.\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--db", "x"], "either --public or --owner"),
        (["--db", "x", "--public", "--owner", "user:a"], "either --public or --owner"),
        (["--public"], "either --db or --url"),
        (["--db", "x", "--owner", "navy"], "user:ID or org:ID"),
        (["--db", "x", "--owner", "org:"], "user:ID or org:ID"),
    ],
)
def test_a_load_must_say_where_and_for_whom(tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    path = write_csv(tmp_path, Track(1).sail(0, 0).rows)

    result = CliRunner().invoke(app, ["load", str(path), *flags], env={"COLUMNS": "200"})

    assert cause in result.output + str(result.exception)
    assert not (tmp_path / "x").exists()
