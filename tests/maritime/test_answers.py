"""Periods, pages, aggregates, and what a result says of itself."""

import time
from datetime import UTC, datetime
from urllib.parse import parse_qs

import pytest

from skylight_api import database
from skylight_api.answering import paging, presence
from skylight_api.scope import PUBLIC
from skylight_api.store import scanning
from skylight_api.store.snapshots import Snapshot
from skylight_cli import arguments
from tests.maritime.support import Track, at, box, feature, polygon
from tests.maritime.test_places import disc

HERE, FAR = polygon(box(-101, -1, -99, 1)), polygon(box(0, 0, 1, 1))


def test_an_error_no_coverage_and_zero_results_look_different(api):
    assert api.skylight("events search").summary["warnings"] == ["No AIS data has been loaded."]
    api.load(Track(1, type=70).sail(24, 2.2, 0))
    here, far = api.geojson(HERE), api.geojson(FAR)

    def status(*flags):
        summary = api.skylight("events search", *flags).summary
        assert summary["count"] == 0
        return summary["status"], summary["coverage"]

    assert status("--geometry", here, "--period", "2024-03-10") == ("nothing_found", "covered")
    assert status("--geometry", here, "--period", "2024-03") == ("nothing_found", "partial")
    assert status("--geometry", here, "--period", "2024-04") == ("no_coverage", "none")
    assert status("--geometry", far, "--period", "2024-03-10") == ("no_coverage", "none")
    assert status("--mmsi", "2") == ("no_coverage", "none")
    assert api.skylight("events aggregate --period 2020").summary["status"] == "no_coverage"
    assert api.skylight("events aggregate").summary["status"] == "nothing_found"
    backwards = api.skylight("events search --from 2024-03-11 --to 2024-03-10").error
    assert "ends before it starts" in backwards["message"]
    assert api.skylight("events search --type dark_rendezvous").error["code"] == "unanswerable"


def test_coverage_is_that_of_the_hours_and_the_place_that_were_searched(api):
    here = ["--geometry", api.geojson(HERE)]
    api.load(Track(1).sail(2, 9), Track(1, hour=22).sail(1, 9), Track(2, (0.5, 0.5)).sail(47, 0))

    noon = api.skylight(
        "tracks search --from 2024-03-10T06:00 --to 2024-03-10T18:00", *here
    ).summary
    later = api.skylight("events search --from 2024-03-10 --to 2024-03-11", *here).summary

    assert (noon["status"], noon["cutoff"]) == ("no_coverage", at(23))
    assert (later["coverage"], later["warnings"][0]) == (
        *("partial", "The period's data here ends at 2024-03-10 23:00 UTC."),
    )
    assert "only 1 of the 9 one-degree squares" in later["warnings"][-1]


def test_hours_are_those_within_the_period_and_each_day(api):
    api.load(Track(1, hour=20).sail(34, 0), Track(2, hour=20).sail(34, 0))

    def rows(flags):
        found = api.skylight(f"events aggregate --type rendezvous {flags}").records
        return [(each.get("day"), each["count"], each["hours"]) for each in found]

    assert rows("") == [(None, 1, 34)]
    assert rows("--period 2024-03-11") == [(None, 1, 24)]
    assert rows("--by day") == [("2024-03-10", 1, 4), ("2024-03-11", 0, 24), ("2024-03-12", 0, 6)]
    assert rows("--by day --tz America/Panama") == [
        *(("2024-03-10", 1, 9), ("2024-03-11", 0, 24), ("2024-03-12", 0, 1))
    ]


def test_a_filter_on_vessels_does_not_count_those_that_they_met(api):
    api.load(Track(351000001).sail(1, 0), Track(412000002).sail(1, 0))

    result = api.skylight("events aggregate --flag CHN --by vessel").result

    assert [each["mmsi"] for each in result["records"]] == ["412000002"]
    assert (result["total"]["count"], result["total"]["vessels"]) == (1, 1)


def test_outlines_come_a_few_to_a_page(api):
    api.load_regions(*(feature(polygon(box(n, 0, n + 1, 1)), name=f"R{n}") for n in range(45)))

    page = api.post("/v1/regions/search", {"with_geometry": True}).json()

    assert (len(page["items"]), page["count"]) == (20, 45)
    assert len(set(api.skylight("regions search --geojson all.geojson").column("id"))) == 45


@pytest.mark.parametrize(
    "body",
    [
        {"tz": "localtime"},
        {"from": "0001-01-01T00:00:00+14:00"},
        {"geometry": polygon(box(0, 0, 10**400, 1))},
    ],
)
def test_an_odd_value_is_refused_and_breaks_nothing(api, body):
    assert api.post("/v1/tracks/aggregate", body).status_code in (400, 422)


def test_the_cutoff_and_the_credit_are_those_of_the_data_that_was_searched(api):
    stale = api.load(Track(1).sail(2, 9))
    api.load(Track(2, (0.5, 0.5), hour=240).sail(2, 9))

    for flags in (["--geometry", api.geojson(HERE)], ["--mmsi", "1"]):
        provenance = api.skylight("events search --period 2024-03", *flags).result["provenance"]

        assert [each["name"] for each in provenance["datasets"]] == [stale.name]
        assert provenance["coverage"] == {
            **{"status": "partial", "days": 31, "days_with_data": 1},
            **{"first": at(0), "last": at(2), "cutoff": at(2)},
        }
        assert abs(datetime.fromisoformat(provenance["queried_at"]) - datetime.now(UTC)).days == 0


@pytest.fixture(params=["Pacific/Kiritimati", "America/Adak"])
def machine_zone(request, monkeypatch):
    monkeypatch.setenv("TZ", request.param)
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def test_a_late_position_stays_on_its_day_whatever_the_machines_zone(api, machine_zone):
    api.load([Track(1, hour=hour).sail(0, 0).rows[0] for hour in (0, 24 - 1 / 3600, 24, 29)])

    def by_day(flags=""):
        return [
            (r["day"], r["count"])
            for r in api.skylight(f"tracks aggregate --by day {flags}").records
        ]

    whole_day = api.skylight("tracks search --from 2024-03-10 --to 2024-03-10")
    assert whole_day.column("time") == ["2024-03-10T00:00:00Z", "2024-03-10T23:59:59Z"]
    assert by_day() == [("2024-03-10", 2), ("2024-03-11", 2)]
    assert by_day("--tz America/Panama") == [
        ("2024-03-09", 1),
        ("2024-03-10", 2),
        ("2024-03-11", 1),
    ]
    assert by_day("--tz America/Panama --period 2024-03-10") == [("2024-03-10", 2)]


def test_an_mmsi_has_nine_characters_everywhere(api):
    api.load(Track("002320001").sail(5, 0), Track(2320002).sail(5, 0))
    api.skylight("watchlists add L --mmsi 2320001")

    for command in ("tracks search", "vessels search", "tracks aggregate --by vessel"):
        assert set(api.skylight(command, "--mmsi", "2320001").column("mmsi")) == {"002320001"}
    assert api.skylight("events search --type rendezvous").column("other_mmsi") == ["002320002"]
    assert api.skylight("watchlists list").column("mmsi") == [["002320001"]]


def test_a_vessel_is_found_by_any_name_or_number_that_it_has_sent(api):
    old = [row | {"IMO": "IMO9074729"} for row in Track(730000001, name="DOÑA ANA").sail(1, 9).rows]
    api.load(old)
    api.load(Track(730000001, hour=30, name="MARLIN", type=70).sail(1, 9), Track(2).sail(0, 0))

    for flags in (["--name", "dona"], ["--imo", "IMO 9074729"], ["--flag", "colombia"]):
        (vessel,) = api.skylight("vessels search", *flags).records
        assert (vessel["name"], vessel["other_names"]) == ("MARLIN", ["DOÑA ANA"])
        assert (vessel["type"], vessel["first_seen"], vessel["last_seen"]) == (
            "fishing",
            at(0),
            at(31),
        )
    assert api.skylight("vessels search --name %").records == []
    assert "2 different vessels" in api.skylight("tracks search --name a").summary["warnings"][0]
    assert api.skylight("vessels search --flag Columbia").error["candidates"][0]["id"] == "COL"


def test_aggregates_by_each_key(api):
    api.load_regions(
        feature(HERE, name="Here"), feature(polygon(box(-101, -1, -99, 9)), name="Wide")
    )
    api.load(
        Track(351000001).sail(2, 3),
        Track(412000002, (-100, 5), hour=24 * 30, name="B").sail(3, 3).sail(5, 0),
        Track(3, (-120, 0), type=80).sail(1, 12),
    )

    def counts(resource, by, *keys):
        records = api.skylight(f"{resource} aggregate --by {by}").records
        return {tuple(each[key] for key in keys): each["count"] for each in records}

    assert counts("events", "month,type", "month", "type") == {
        **{("2024-03", "fishing"): 1, ("2024-04", "fishing"): 1, ("2024-04", "loitering"): 1}
    }
    assert counts("events", "day", "day") == {("2024-03-10",): 1, ("2024-04-09",): 2}
    assert counts("events", "vessel", "mmsi", "name") == {
        **{("351000001", "ALBATROSS"): 1, ("412000002", "B"): 2}
    }
    assert counts("events", "region", "region_name") == {("Here",): 1, ("Wide",): 3}
    assert counts("vessels", "flag", "flag") == {("CHN",): 1, ("PAN",): 1, (None,): 1}
    assert counts("vessels", "month", "month") == {("2024-03",): 2, ("2024-04",): 1}
    assert counts("tracks", "type", "type") == {("fishing",): 25 + 97, ("tanker",): 13}
    assert counts("tracks", "region", "region_name") == {("Here",): 25, ("Wide",): 25 + 97}


def test_results_do_not_depend_on_how_many_rows_are_read_at_once(api, monkeypatch):
    monkeypatch.setattr(scanning, "ROWS_AT_ONCE", 40)
    api.load(*(Track(n, (-100, n // 2)).sail(2 + n, 1) for n in range(1, 5)))

    with database.connect() as db:
        snapshot = Snapshot.take([api.store.partition(PUBLIC)])
        stored = snapshot.rows(*snapshot.days)
        assert [len(each) for each in scanning.by_vessel(db, f"FROM {stored}")] == [37, 49, 61, 73]
    assert api.skylight("tracks aggregate --by vessel").column("distance_nm") == [3, 4, 5, 6]
    by_type = api.skylight("events aggregate --by type").records
    assert {each["type"]: each["count"] for each in by_type} == {"loitering": 3, "rendezvous": 1}


def test_all_rows_come_past_ten_thousand_or_the_result_says_why_not(api, monkeypatch):
    tracks = [Track(n, (-100, n), minutes=0.2, type=70).sail(28, 9) for n in (1, 2, 3)]
    api.load(*tracks)

    whole = api.skylight("tracks search").result
    part = api.skylight("tracks search --limit 10001").result

    sent = [(f"{r['MMSI']:09d}", f"{r['BaseDateTime']}Z") for track in tracks for r in track.rows]
    assert [(each["mmsi"], each["time"]) for each in whole["records"]] == sent
    assert (whole["count"], whole["complete"]) == (25_203, True)
    assert (len(part["records"]), part["count"], part["complete"]) == (10_001, 10_001, False)
    assert part["reason"] == "--limit kept 10001 of 25203 records."
    monkeypatch.setattr(presence, "MAX_RESULTS", 25_000)
    assert api.skylight("tracks search").error["code"] == "too_many_results"


def test_pages_stay_as_they_began_while_data_arrives(api, monkeypatch):
    api.load(Track(5).sail(1, 9))

    def page(cursor=None, **more):
        return api.post("/v1/tracks/search", {"limit": 7, "cursor": cursor, **more}).json()

    first = page()
    with monkeypatch.context() as forgetful:
        forgetful.setattr(paging, "KEPT_SECONDS", 0)
        second = page(first["next"])
    api.load(Track(1).sail(1, 9))

    assert page(first["next"])["items"] == second["items"]
    assert [each["time"] for each in first["items"] + second["items"]] == [
        at(n / 12) for n in range(13)
    ]
    assert second["next"] is None
    assert page(first["next"], mmsi=["5"])["code"] == page("nonsense")["code"] == "bad_cursor"
    monkeypatch.setattr(paging, "KEPT_SECONDS", 0)
    assert page(first["next"])["code"] == "results_changed"


def test_a_link_holds_the_query_as_it_was_understood(api):
    api.load_regions(feature(HERE, MRGID=8423, GEONAME="Panamanian Exclusive Economic Zone"))
    flags = ["--region", "panama", "--period", "2024-03", "--flag", "China", "--name", "a&b=) #c"]

    link = api.skylight("events aggregate --type gap --by day", *flags).summary["link"]

    address, fragment = link.split("#")
    assert address == "https://mothership.test/map"
    assert not set(") ") & set(fragment)
    assert parse_qs(fragment) == {
        **{"show": ["events"], "regions": ["eez:8423"], "flags": ["CHN"], "types": ["gap"]},
        **{"from": ["2024-03-01T00:00:00Z"], "to": ["2024-03-31T23:59:59.999999Z"]},
        **{"tz": ["UTC"], "name": ["a&b=) #c"], "source": ["local"]},
    }


def test_a_geometry_too_large_for_a_link_gets_none_and_not_a_simpler_one(api):
    result = api.skylight("events search --geometry", api.geojson(disc(0, 2000))).result

    assert result["link"] is None
    assert "too large for a map link" in result["provenance"]["warnings"][-1]
    assert result["provenance"]["boundaries"][0]["precision"].startswith("2,001 vertices")


def test_a_misspelt_field_is_refused_and_not_ignored(api):
    response = api.post("/v1/events/search", {"region": "Panama"})
    assert response.status_code == 422
    assert "“region”: there is no such field" in response.json()["detail"]


def test_every_field_is_described_and_the_cli_offers_the_apis_choices(api):
    schemas = api.request("GET", "/openapi.json").json()["components"]["schemas"]

    fields = [(name, *f) for name, each in schemas.items() for f in each["properties"].items()]
    assert len(fields) > 200
    assert [(name, field) for name, field, about in fields if "description" not in about] == []

    def choices(schema, field):
        return tuple(schemas[schema]["properties"][field]["items"]["enum"])

    assert choices("EventSearch", "types") == arguments.TYPES["events"]
    assert choices("PresenceSearch", "types") == arguments.VESSEL_TYPES
    assert choices("RegionSearch", "types") == arguments.TYPES["regions"]
    assert choices("EventAggregate", "by") == arguments.OWN_GROUPINGS["events"]
    assert choices("RegionAggregate", "by") == arguments.OWN_GROUPINGS["regions"]
