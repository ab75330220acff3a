"""What `skylight` sends and writes for grids, trackers, profiles and lists from files."""

import csv
import json

import pytest
import shapely
from pytest import approx

from skylight_api.store import Store
from skylight_cli import queries
from tests.maritime.support import Track, at, serving_api


@pytest.fixture(scope="module")
def api(jwks_url, tmp_path_factory):
    """Two boats fish east for 4 h and 12 nm. One has only a tracker, and falls silent after it."""
    folder = tmp_path_factory.mktemp("figures")
    tracked = Track(0, (-99.99, 1.05), name="PANGA").sail(4, 3).sail(8, 9, heard=False)
    rows = [{"vessel_id": "Bahía, 7"} | row for row in tracked.rows]
    for row in rows:
        del row["MMSI"]
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(Track(351000001, (-99.99, 0.05)).sail(4, 3))
        api.load(rows)
        yield api


def rows_of(api, name):
    with (api.folder / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_grid_is_exported_as_squares_with_their_hours(api):
    grid = "events aggregate --type fishing --vessel 351000001 --by cell --geojson grid.geojson"

    outcome = api.skylight(grid)

    features = json.loads((api.folder / "grid.geojson").read_text())["features"]
    found = {shapely.geometry.shape(e["geometry"]).bounds: e["properties"] for e in features}
    # A tenth of a degree takes 2 h, and the boat starts a tenth of the way into its first cell.
    assert {bounds: each["hours"] for bounds, each in found.items()} == approx(
        {(-100, 0, -99.9, 0.1): 1.8, (-99.9, 0, -99.8, 0.1): 2, (-99.8, 0, -99.7, 0.1): 0.2},
        abs=0.01,
    )
    assert "geometry" not in outcome.records[0]
    assert "cell=0.1" in outcome.summary["link"]  # The map opens on the same grid.


def test_a_circle_is_searched_and_its_extent_is_stated(api):
    summary = api.skylight("events aggregate --type fishing --near -99.9 0.05 --radius 3").summary

    assert summary["total"]["hours"] == approx(2, abs=0.01)
    assert summary["bounds"] == [approx([-99.95, 0, -99.85, 0.1], abs=0.001)]


def test_a_vessel_is_a_list_of_numbers_or_one_text_id(api):
    assert api.skylight("vessels search --vessel 351000001,7").column("name") == ["ALBATROSS"]

    assert api.skylight("events search --type fishing --csv a.csv --vessel", "Bahía, 7").code == 0

    (row,) = rows_of(api, "a.csv")
    assert (row["vessel_id"], row["mmsi"], float(row["hours_inside"])) == ("Bahía, 7", "", 4)


def test_a_profile_is_summarised_and_exported(api):
    outcome = api.skylight("vessels profile --name panga --csv profile.csv")

    (brief,) = outcome.summary["profiles"]
    (row,) = rows_of(api, "profile.csv")
    assert (brief["vessel_id"], brief["latest_position"]["time"]) == ("Bahía, 7", at(12))
    assert [(each["start"], each["end"]) for each in brief["gaps"]["latest"]] == [(at(4), at(12))]
    assert json.loads(row["gaps"]) == outcome.records[0]["gaps"]


def test_no_coverage_comes_with_its_reason(api):
    outcome = api.skylight("events search --type fishing --near 10 -40 --radius 5")

    assert outcome.summary["status"] == "no_coverage"
    assert outcome.summary["reason"] == outcome.result["provenance"]["coverage"]["reason"]


def test_a_list_is_made_from_a_file_or_with_dates_and_only_a_whole_one_can_be_undone(api):
    (api.folder / "list.csv").write_text("mmsi;from\n351000002;01/02/2024\n")

    api.skylight("watchlists add Ours --file list.csv --date-order dmy")
    added = api.skylight("watchlists add Ours --imo IMO9074729 --period 2025 --tz America/Panama")

    listed = {e["mmsi"] or e["imo"]: (e["from"], e["to"]) for e in added.records[0]["entries"]}
    assert added.summary["entries"] == 2
    assert listed == {
        "351000002": ("2024-02-01T00:00:00Z", None),
        "9074729": ("2025-01-01T05:00:00Z", "2026-01-01T04:59:59.999999Z"),
    }
    assert "undo" not in api.skylight("watchlists remove Ours --imo 9074729").summary
    assert "undo" in api.skylight("watchlists remove Ours").summary


def test_a_list_file_is_never_overwritten_and_its_size_is_limited(api, monkeypatch):
    (api.folder / "big.csv").write_text("mmsi\n351000002\n")

    overwriting = api.skylight("watchlists add Big --file big.csv --csv big.csv")
    monkeypatch.setattr(queries, "MAX_LIST_BYTES", 10)

    assert "different files" in overwriting.error["message"]
    assert "big.csv is over" in api.skylight("watchlists add Big --file big.csv").error["message"]
