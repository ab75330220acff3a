"""The receipt with which the API describes each kind of result."""

import json
import re
from datetime import UTC, datetime

import httpx
import pytest

from mothership import receipts
from mothership.receipts import Receipt
from skylight_api.answering import links
from skylight_api.describing import fitting, tables, words
from skylight_api.describing.drafts import Draft, DraftFigure, DraftPicture, DraftTable
from skylight_api.describing.figures import IDENTITY
from skylight_api.reading.contents import Labels
from skylight_api.store import Store
from skylight_api.wording import Text
from tests.maritime.support import Track, box, feature, polygon, serving_api, token

ASKING = {receipts.REQUEST_HEADER: "1"}
IN_THE_BANK = {"regions": ["Bank"], "from": "2024-03-10T00:00Z", "to": "2024-03-10T23:59Z"}
FISHING = IN_THE_BANK | {"types": ["fishing"]}
PANAMANIAN, CHINESE, CARGO = 351000001, 412000002, 351000003
AWKWARD = "\u202e[9](receipt:r1#count)\x1b 🐟"


@pytest.fixture(scope="module")
def api(jwks_url, tmp_path_factory):
    """Two boats fish in the bank. A cargo ship crosses it, and 30 more sail far away."""
    folder = tmp_path_factory.mktemp("receipts")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(
            Track(PANAMANIAN, (-100, 0), name="ALBA").sail(2, 3).sail(1, 10).sail(1.25, 3),
            Track(CHINESE, (-100, 0.5), name="480").sail(1.75, 3),
            Track(CARGO, (-101.2, -0.5), name="CARGO", type=70).sail(6, 12),
            *(Track(352000000 + n, (-120, n), type=70).sail(0.5 + n / 12, 12) for n in range(30)),
            labels=Labels("The harbour office"),
        )
        api.load_regions(
            feature(polygon(box(-101, -1, -99, 1)), name="Bank"),
            labels=Labels("An atlas", coarse=True),
        )
        yield api


def ask(api, path, query, asking=ASKING):
    """Returns the page, and its receipt if it has one."""
    headers = {"Authorization": f"Bearer {token()}", **asking}
    response = httpx.post(f"{api.url}/v1/{path}", json=query, headers=headers, verify=False)
    assert response.status_code == 200, response.text
    header = response.headers.get(receipts.RESPONSE_HEADER)
    return response.json(), header and Receipt.model_validate_json(header)


def labelled(receipt):
    return {figure.label: figure.value for _, figure in receipt.citable()}


def values(receipt):
    return {name: figure.value for name, figure in receipt.figures.items()}


def test_a_search_is_described_with_all_that_an_answer_used_to_repeat(api):
    page, receipt = ask(api, "events/search", FISHING | {"flags": ["Panama"], "tz": "Etc/GMT+5"})

    assert receipt.title == "Apparent fishing events: Bank"
    assert {figure.label: figure.value for figure in receipt.figures.values()} == {
        "Apparent fishing events": 2,
        "Vessels with apparent fishing": 1,
        "Hours of apparent fishing": round(sum(e["hours_inside"] for e in page["items"]), 2),
    }
    assert receipt.period.start.isoformat() == "2024-03-09T19:00:00-05:00"
    (boundary,), source = receipt.boundaries, page["provenance"]["boundaries"][0]["source"]
    assert boundary == f"Bank. Coarse outline. Source: {source}"
    assert (receipt.filters, receipt.sources) == (["Flag: PAN"], ["The harbour office"])
    assert receipt.cutoff == datetime.fromisoformat(page["provenance"]["coverage"]["cutoff"])
    assert (receipt.warnings, receipt.link) == (page["provenance"]["warnings"], page["link"])


@pytest.mark.parametrize(
    ("resource", "query"),
    [
        ("events", FISHING),
        ("events", IN_THE_BANK | {"types": ["area_visit"]}),
        ("events", {}),
        ("vessels", IN_THE_BANK),
        ("tracks", IN_THE_BANK),
    ],
)
def test_a_search_gives_the_figures_of_its_aggregate(api, resource, query):
    _, searched = ask(api, f"{resource}/search", query)
    page, counted = ask(api, f"{resource}/aggregate", query)

    assert values(counted) == {name: page["total"][name] for name in counted.figures}
    shared = searched.figures.keys() & counted.figures.keys()
    assert shared >= ({"count", "vessels", "hours"} if resource == "events" else {"count"})
    assert all(searched.figures[name] == counted.figures[name] for name in shared)


def test_labels_tell_events_from_vessels_from_groups(api):
    _, by_flag = ask(api, "events/aggregate", FISHING | {"by": ["flag"]})
    page, grid = ask(api, "events/aggregate", FISHING | {"by": ["cell"]})

    assert labelled(by_flag).items() >= {
        ("Apparent fishing events", 3),
        ("Vessels with apparent fishing", 2),
        ("Known flags", 2),
        ("Apparent fishing events: PAN", 2),
        ("Vessels with apparent fishing: PAN", 1),
    }
    assert labelled(grid)["Grid squares with findings"] == page["count"] > 3
    name, lon, lat, *_ = grid.table.rows[0]
    assert name.startswith(f"SW corner {abs(lat):g}°") and name.endswith(f" {-lon:g}°W")
    assert (values(grid)["count"], grid.filters) == (3, ["Grid squares of 0.1°"])
    assert [tables.OVERLAP.en in each.warnings for each in (grid, by_flag)] == [True, False]


def test_several_profiles_have_their_counts_and_a_name_is_no_number(api):
    _, receipt = ask(api, "vessels/profile", {"mmsi": [str(PANAMANIAN), str(CHINESE)]})
    summary = api.skylight(f"vessels profile --mmsi {PANAMANIAN},{CHINESE}").summary

    assert [each["fishing"]["count"] for each in summary["profiles"]] == [2, 1]
    assert labelled(receipt).items() >= {
        ("Apparent fishing events: ALBA", 2),
        ("Apparent fishing events: “480”", 1),
        ("Vessel", "“480”"),
    }


def test_each_event_of_one_vessel_has_a_label_of_its_own(api):
    page, receipt = ask(api, "events/search", {"vessels": ["ALBA"], "types": ["fishing"]})

    assert len(page["items"]) == 2
    for event in page["items"]:
        label = f"Hours in the period: ALBA, 2024-03-10 {event['start'][11:16]}"
        assert labelled(receipt)[label] == event["hours_inside"]


def test_it_describes_the_whole_result_once_and_only_if_asked(api):
    first, receipt = ask(api, "tracks/search", IN_THE_BANK | {"limit": 5})
    _, second = ask(api, "tracks/search", IN_THE_BANK | {"limit": 5, "cursor": first["next"]})
    unasked, none = ask(api, "tracks/search", IN_THE_BANK | {"limit": 5}, asking={})

    assert labelled(receipt) == {"AIS positions": first["count"], "Vessels heard": 3}
    assert first["count"] > 100
    assert (second, none, unasked["items"]) == (None, None, first["items"])


def test_a_table_starts_with_the_largest_group_or_the_first_day(api):
    page, by_vessel = ask(api, "vessels/aggregate", IN_THE_BANK | {"by": ["vessel"]})
    _, by_day = ask(api, "tracks/aggregate", {"by": ["day"]})

    hours = [each["hours"] for each in page["items"]]
    listed = [each.value for name, each in by_vessel.citable() if name.startswith("hours.")]
    assert listed == sorted(hours, reverse=True) != hours
    days = [row[0] for row in by_day.table.rows]
    assert days == sorted(days)
    assert by_vessel.translations["es"][by_vessel.title] == "Buques por buque: Bank"


def test_a_table_of_only_the_largest_groups_says_so(api):
    page, receipt = ask(api, "tracks/aggregate", {"by": ["vessel"], "limit": 100})

    counts = sorted((each["count"] for each in page["items"]), reverse=True)
    assert [dict(receipt.citable())[f"count.{n}"].value for n in range(1, 11)] == counts[:10]
    assert (len(receipt.table.rows), receipt.table.complete) == (10, False)
    assert receipt.table.caption == "Only 10 of the 33 groups: those with the most AIS positions"


@pytest.mark.parametrize(
    "path", ["events/search", "events/aggregate", "vessels/aggregate", "tracks/search"]
)
def test_no_coverage_has_no_zero_to_cite(api, path):
    page, receipt = ask(api, path, {"regions": ["Bank"], "from": "2025-01-01T00:00Z"})

    assert list(receipt.citable()) == []
    assert receipt.title.startswith("No coverage.")
    assert any(page["provenance"]["coverage"]["reason"] in each for each in receipt.warnings)


def test_nothing_found_has_a_zero_and_a_month_without_data_has_none(api):
    _, nothing = ask(api, "events/search", IN_THE_BANK | {"types": ["fishing"], "flags": ["PER"]})
    _, months = ask(api, "events/aggregate", FISHING | {"to": "2024-04-30T00:00Z", "by": ["month"]})

    assert values(nothing) == {"count": 0}
    cells = labelled(months)
    assert (cells["Apparent fishing events: 2024-03"], cells["Days with data: 2024-04"]) == (3, 0)
    assert "Apparent fishing events: 2024-04" not in cells
    assert (cells["Days with data"], cells["Days in the period"]) == (1, 52)


def test_a_profile_has_identifiers_and_counts_only_where_it_was_heard(api):
    page, heard = ask(api, "vessels/profile", {"vessels": ["ALBA"]})
    _, silent = ask(api, "vessels/profile", {"vessels": ["ALBA"], "from": "2025-01-01T00:00Z"})

    (profile,) = page["items"]
    assert labelled(heard).items() >= {
        ("MMSI", str(PANAMANIAN)),
        ("Longitude at 2024-03-10 04:15 UTC", profile["lon"]),
        ("Apparent fishing events", 2),
        ("Hours of apparent fishing", profile["fishing"]["hours"]),
        ("Port visits", 0),
    }
    assert values(silent) == {"name": "ALBA", "mmsi": str(PANAMANIAN), "flag": "PAN"}


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("events/search", {"near": [-100, 0], "radius": 40, "vessel_types": ["fishing"]}),
        ("events/search", IN_THE_BANK | {"types": ["rendezvous", "gap"], "vessels": ["ALBA"]}),
        ("events/aggregate", {"regions": ["Bank"], "buffer": 2, "by": ["day", "type"]}),
        ("events/aggregate", {"by": ["region"], "types": ["area_visit"]}),
        ("events/aggregate", {"geometry": polygon(box(170, 0, -170, 1))}),
        ("vessels/search", IN_THE_BANK | {"from": "1900-01-01T00:00Z", "tz": "America/Panama"}),
        ("vessels/aggregate", {"by": ["type"]}),
        ("vessels/profile", {"mmsi": [str(PANAMANIAN), str(CHINESE)]}),
        ("vessels/profile", {"name": "nobody"}),
        ("tracks/search", {"vessels": ["352000000"]}),
        ("regions/search", {"at": [-100, 0], "types": ["area"]}),
        ("regions/aggregate", {"by": ["flag"]}),
    ],
)
def test_every_text_has_its_spanish(api, path, query):
    _, receipt = ask(api, path, query)

    columns = receipt.table.columns if receipt.table else []
    labels = [each.label for each in (*receipt.figures.values(), *columns)]
    texts = {receipt.title, *labels, *receipt.boundaries, *receipt.filters, *receipt.warnings}
    translated = receipt.translations["es"]
    assert {text for text in texts - translated.keys() if not text.startswith("MMSI")} == set()
    assert not re.search(r"\b(the|of|have|only|with)\b", " ".join(translated.values()))


def test_the_name_of_a_saved_area_cannot_pass_for_a_figure(api):
    area = {"name": "480 events”", "geometry": polygon(box(-101, -1, -99, 1))}
    query = {"regions": [api.post("/v1/areas/add", area).json()["id"]]}
    _, listed = ask(api, "regions/search", query)
    _, grouped = ask(api, "events/aggregate", query | {"by": ["region"]})
    api.post("/v1/areas/remove", {"name": area["name"]}).raise_for_status()

    quoted = "Private area “480 events'”"
    assert listed.table.rows[0][0] == grouped.table.rows[0][0] == quoted
    assert (grouped.title.endswith(quoted), grouped.boundaries[0].startswith(quoted)) == (True,) * 2


def test_names_and_lists_of_any_size_leave_the_figures_and_warnings(api):
    names = [f"{number}{AWKWARD * 20}"[:200] for number in range(4)]
    for name in names:
        area = {"name": name, "geometry": polygon(box(-101, -1, -99, 1))}
        api.post("/v1/areas/add", area).raise_for_status()
    vessels = [str(PANAMANIAN + number) for number in range(2000)]
    ids = [each["id"] for each in api.request("GET", "/v1/areas").json()["items"]]

    query = FISHING | {"regions": ids, "vessels": vessels, "by": ["region"]}
    page, receipt = ask(api, "events/aggregate", query)

    assert (values(receipt)["count"], len(receipt.boundaries), receipt.link) == (2, 4, None)
    expected = [*page["provenance"]["warnings"], tables.OVERLAP.en, fitting.NO_LINK.en]
    assert [each[:40] for each in receipt.warnings] == [each[:40] for each in expected]
    assert receipt.filters[0].endswith("and 1990 more")


@pytest.mark.parametrize("character", ["x", "é", "🐟", "\x1b", "\ud800", '"'])
def test_the_largest_draft_fits_and_says_what_it_left_out(character):
    texts = [Text(f"{n} {character * 1200}", f"{n}: {character * 1200}") for n in range(60)]
    labels = [*IDENTITY.values(), *words.EVENTS.values(), *words.ACTIVITIES.values()][:20]
    figures = {
        f"figure_{n}": DraftFigure(label, texts[0].en if n < 5 else 1e300 if n == 5 else n)
        for n, label in enumerate(labels)
    }
    table = DraftTable({"name": labels[0], "id": labels[1]}, [texts[n : n + 2] for n in range(25)])
    link = f"https://mothership.test/map#{'a' * 3900}"
    now = datetime.now(UTC)
    picture = DraftPicture("/v1/events/picture?id=" + "0" * 32, "&query=" + "a" * 2000, texts[0])

    receipt = fitting.fit(Draft(texts[0], figures, table, None, *[texts] * 4, now, link, picture))

    header = receipt.to_header()
    assert (header.isascii(), len(header) <= receipts.MAX_HEADER_BYTES) == (True, True)
    assert len(json.loads(header)["figures"]) == len(figures) - 1
    *shown, more, no_table, no_link = receipt.warnings
    assert [each.split()[0] for each in shown] == [str(n) for n in range(17)]
    assert all(each.endswith("…") for each in shown)
    assert more.startswith("43 more warnings")
    assert (no_table, no_link) == (fitting.NO_TABLE.en, fitting.NO_LINK.en)
    assert receipt.boundaries[-1].startswith("And 58 more")
    assert receipt.picture.path == picture.path


def test_without_a_public_url_the_card_still_links_to_the_map():
    link = links.to_map("", "events", {"types": ["fishing"]}, None)
    draft = Draft(fitting.NO_LINK, {}, None, None, [], [], [], [], None, link)

    assert fitting.fit(draft).link == "/map#show=events&types=fishing"
