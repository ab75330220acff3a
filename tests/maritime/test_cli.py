"""`skylight` with a careless user, and with a server that misbehaves."""

import csv
import json
import subprocess
import sys

import pytest
from fastapi import FastAPI, Request, Response

from tests.maritime.support import Track, box, feature, polygon, run_cli, serving_in_thread

TIMEOUT_PAGE = (504, "<html><head><title>504 Gateway Time-out</title></head></html>")


def page(items, count, next=None):
    return 200, json.dumps({"items": items, "count": count, "next": next, "query": {}})


def problem(status, code):
    return status, json.dumps({"code": code, "detail": f"It is {code}."})


def against(answers, folder, command="tracks search --out out.json"):
    """Returns the outcome, and the cursor of each request."""
    app, cursors, left = FastAPI(), [], list(answers)

    @app.post("/{path:path}")
    async def answer(request: Request):
        cursors.append((await request.json()).get("cursor"))
        status, body = left.pop(0)
        return Response(body, status, {"Retry-After": "0"})

    with serving_in_thread(app) as url:
        return run_cli(command.split(), folder, SKYLIGHT_URL=url, SKYLIGHT_TOKEN="t"), cursors


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("event search", "The nearest is events."),
        ("eez search", "The nearest is regions."),
        ("events list", "The nearest is search."),
        ("events agregate", "The nearest is aggregate."),
        ("events", "needs an action: search or aggregate"),
        ("events search --regoin x", "The nearest is --region."),
        ("events search --reg=x", "The nearest is --region."),
        ("events search --since 2024", "The nearest is --from."),
        ("events search --type fihsing", "The nearest is fishing."),
        ("events search --type encounter", "The nearest is rendezvous."),
        ("events aggregate --by months", "The nearest is month."),
        ("events search --region Costa Rica", "'Rica' belongs to no flag"),
        ("events search --tz America/Panamá", "The nearest is America/Panama."),
        ("events search --period 2024 --from 2023", "but not both"),
        ("events search --name a --name b", "only once"),
        ("events search --mmsi ALBATROSS", "For a name, use --name."),
        ("events search --out x.csv", "use --csv"),
        ("events search --from", "expected one argument"),
        ("regions search --at nan 1", "invalid finite value"),
        ("events search --near -80 6", "--radius NM"),
        ("events search --region x --radius 5", "use --buffer NM"),
        ("events search --region x --near -80 6 --radius 5", "a search has one area"),
        ("events search --near -80 6 --radius 5nm", "not a number above 0"),
        ("events search --region x --buffer -1", "not a number above 0"),
        ("events search --buffer 5", "grows a --region or a --geometry"),
        ("events aggregate --by day --cell 0.5", "--cell needs --by cell"),
        ("events aggregate --by day --geojson a.geojson", "--geojson needs --by cell"),
        ("events aggregate --by grid", "The nearest is cell."),
        ("events profile", "There is no action"),
        ("vessels profile", "Name the vessel"),
        ("watchlists add x --mmsi PANGA-07", "use --vessel"),
        ("watchlists add x --imo 12", "seven digits"),
        ("schema event", "The nearest is events."),
    ],
)
def test_a_mistake_names_what_is_right(tmp_path, command, advice):
    outcome = run_cli(command.split(), tmp_path)
    assert (outcome.code, outcome.error["code"]) == (2, "usage")
    assert advice in outcome.error["message"]


def test_an_html_timeout_page_is_retried_on_the_page_where_it_came(tmp_path):
    answers = [page([{"n": 1}], 2, "more"), TIMEOUT_PAGE, (200, "<html>"), page([{"n": 2}], 2)]

    outcome, cursors = against(answers, tmp_path)

    assert outcome.column("n") == [1, 2]
    assert cursors == [None, "more", "more", "more"]


@pytest.mark.parametrize(
    ("failures", "message"),
    [
        ([TIMEOUT_PAGE] * 4, "not a result (HTTP 504): '504 Gateway Time-out'"),
        ([problem(503, "away")] * 4, "It is away."),
        ([problem(401, "user_token_expired")], "It is user_token_expired."),
        ([page([], 2)], "announced 2 records and sent 1"),
    ],
)
def test_a_failure_midway_is_an_error_and_leaves_the_old_file(tmp_path, failures, message):
    (tmp_path / "out.json").write_text("earlier")

    outcome, cursors = against([page([{"n": 1}], 2, "more"), *failures], tmp_path)

    assert message in outcome.error["message"]
    assert len(cursors) == 1 + len(failures)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.json": "earlier"}


def test_it_starts_again_if_the_data_changed_between_pages(tmp_path):
    answers = [page([{"n": 1}], 2, "old"), problem(409, "results_changed"), page([{"n": 3}], 1)]
    assert against(answers, tmp_path)[0].column("n") == [3]


def test_the_result_file_and_the_summary(api):
    api.load(Track(351000001).sail(0, 9))

    outcome = api.skylight("tracks search --period 2024-03-10")

    assert outcome.result.keys() >= {"records", "count", "complete", "query", "provenance", "link"}
    assert outcome.records == [
        {"mmsi": "351000001", "time": "2024-03-10T00:00:00Z", "lon": -100, "lat": 0, "sog": 9}
        | {"vessel_id": "351000001", "cog": 90, "suspect": False, "synthetic": False}
    ]
    assert outcome.result["query"] == {
        **{"command": "tracks search", "period": "2024-03-10", "tz": "UTC"},
        **{"from": "2024-03-10T00:00:00Z", "to": "2024-03-10T23:59:59.999999Z"},
    }
    assert (
        api.skylight("tracks search --period 2024-03-10").summary["file"] == outcome.summary["file"]
    )
    api.load(Track(2).sail(9, 9))
    assert "records" not in api.skylight("tracks search").summary


@pytest.mark.parametrize("name", ['=HYPERLINK("x","y")', "+1", "-2+3", "@SUM(A1)"])
def test_a_vessels_name_stays_text_in_csv(api, name):
    api.load(Track("002320001", name=name).sail(2, 3))

    for resource in ("events", "vessels"):
        outcome = api.skylight(f"{resource} search --csv out.csv")
        with (api.folder / "out.csv").open(newline="") as file:
            (row,) = csv.DictReader(file)
        assert outcome.column("name") == [name]
        assert (row["name"], row["mmsi"], row["lat"]) == (f"'{name}", "002320001", "0.0")
        assert float(row["lon"]) < 0


def test_geojson_has_points_for_events_and_whole_outlines_for_regions(api):
    ring = polygon(box(0, 0, 3, 3), box(1, 1, 2, 2)[::-1])
    api.load(Track(1).sail(2, 3))
    api.load_regions(feature(ring, name="Atoll"))

    def exported(resource):
        assert api.skylight(f"{resource} search --geojson out.geojson").code == 0
        (only,) = json.loads((api.folder / "out.geojson").read_text())["features"]
        return only

    assert exported("events")["geometry"] == {"type": "Point", "coordinates": [-100, 0]}
    assert exported("events")["properties"]["evidence_mean_speed_kn"] == 3
    (rings,) = exported("regions")["geometry"]["coordinates"]
    assert [sorted(each[1:]) for each in rings] == [sorted(r[1:]) for r in ring["coordinates"]]


def test_an_empty_csv_has_its_headings(api):
    api.skylight("tracks search --csv none.csv")
    assert '"mmsi","time","lon","lat"' in (api.folder / "none.csv").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_geometry_saved_on_windows_reads_like_a_clean_one(api, encoding):
    api.load(Track(1).sail(0, 0))
    text = json.dumps(polygon(box(-101, -1, -99, 1)), indent=1)
    (api.folder / "área.json").write_text(text, encoding, newline="\r\n")

    assert api.skylight("tracks search --geometry área.json").summary["count"] == 1


def test_a_file_that_cannot_be_used_is_named_and_none_is_overwritten(api):
    (api.folder / "notes.txt").write_text("the north bank")
    area = api.geojson(polygon(box(0, 0, 1, 1)))

    def message(*flags):
        return api.skylight("tracks search", *flags).error["message"]

    assert message("--geometry", "gone.json") == "gone.json: No such file or directory."
    assert message("--geometry", "notes.txt").startswith("notes.txt is not GeoJSON")
    assert message("--out", "notes.txt/out.json").startswith("notes.txt")
    assert "different files" in message("--geometry", area, "--geojson", area)
    assert "Polygon" in area.read_text()


def test_schema_prints_the_field_docs(api):
    assert "  suspect (boolean): Whether the vessel cannot" in api.skylight("schema tracks").out
    assert "Event:" not in api.skylight("schema tracks").out
    assert all(
        f"\n{name}: " in api.skylight("schema").out for name in ("Event", "Evidence", "Region")
    )


def test_it_imports_nothing_heavy():
    script = "import sys, skylight_cli.__main__; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pydantic", "shapely", "mothership"} & set(loaded)


def test_regions_that_are_too_many_to_print_whole_are_printed_by_name(api):
    squares = [feature(polygon(box(n, 0, n + 1, 1)), name=f"Zone {n:02}") for n in range(53)]
    api.load_regions(*squares)
    for command in ("regions search", "regions search --geojson in-three-pages.geojson"):
        summary = api.skylight(command).summary
        assert summary["names"] == [f"Zone {n:02}" for n in range(50)]
        assert summary["names_left_out"] == 3
