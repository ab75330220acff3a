"""Hours inside, visits, cells, months and profiles, on tracks whose figures are known.

All tests share one store, in which each vessel has a stretch of sea to itself.
"""

import numpy as np
import pytest

from skylight_api.answering import cutting, grouping, spans
from skylight_api.store import Store
from tests.maritime.support import Track, at, box, feature, polygon, serving_api

TOWING, PASSING, DARK, SILENT, MOORED, SEAM, PAIR, MONTHLY, EDGING, JUMPING = (
    str(351_000_001 + n) for n in range(10)
)
CARRIER = "412000020"
REGIONS = {
    "West": polygon(box(-99.9, -1, -99.8, 1)),
    "Overlapping": polygon(box(-99.85, -1, -99.7, 1)),
    "Speck": polygon(box(-109.9, -1, -109.85, 1)),
    "Dark": polygon(box(-119.9, -1, -119.7, 1)),
    "Bank": polygon(box(-130.1, -1, -129.7, 1)),
    "Ring": polygon(box(179.8, -1, -179.8, 1), box(179.9, -0.5, -179.95, 0.5)),
    "Unheard": polygon(box(-161, -1, -160, 1)),
    "Months": polygon(box(-151, -1, -149, 1)),
}


def fixes(mmsi, *points, knots=3, lat=0):
    """Rows at those (hour, longitude) pairs."""
    return [
        Track(mmsi, (lon, lat), hour, name=f"V{mmsi[-2:]}").sail(0, knots).rows[0]
        for hour, lon in points
    ]


def eastwards(mmsi, lon, hours, hour=0):
    """A fix every half hour, at 0.05 degrees an hour, which is 3 kn."""
    steps = [n / 2 for n in range(2 * hours + 1)]
    return fixes(mmsi, *((hour + n, (lon + n / 20 + 180) % 360 - 180) for n in steps))


@pytest.fixture(scope="module")
def sea(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sea")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load_regions(*(feature(outline, name=name) for name, outline in REGIONS.items()))
        api.load(
            eastwards(TOWING, -100.01, 10),
            fixes(PASSING, (0, -110), (2, -109.8), knots=6),
            fixes(DARK, (0, -120.1), (1, -120), (11, -119.6), (12, -119.5), knots=6),
            fixes(SILENT, (0, -130.2), (2, -130), (12, -129.9), (16, -129.5), knots=6),
            fixes(MOORED, *((hour, -130) for hour in range(48)), knots=0, lat=0.5),
            fixes(JUMPING, *((n / 6, -130.5 + 2 * (n > 5)) for n in range(12)), lat=-0.5),
            fixes(EDGING, (0, -130), (1, -129.9), knots=6, lat=1),
            eastwards(SEAM, 179.71, 12),
            *(fixes(each, *((n, -140) for n in range(4)), knots=0) for each in (PAIR, CARRIER)),
            *(eastwards(MONTHLY, -150, 2, 24 * day) for day in (0, 1, 22)),
            fixes(MONTHLY, (24 * 52, -150), (24 * 52 + 1, -149.8), knots=12),
        )
        yield api


def ask(sea, route, **query):
    response = sea.post(f"/v1/{route}", query)
    assert response.status_code == 200, response.text
    return response.json()


def column(page, *names):
    return [tuple(each[name] for name in names) for each in page["items"]]


def period(start, end):
    return {"from": at(start), "to": at(end)}


def warned(page, words):
    return any(words in each for each in page["provenance"]["warnings"])


def test_an_event_keeps_its_length_and_has_its_hours_inside_the_area_and_the_period(sea):
    def found(**more):
        page = ask(sea, "events/search", regions=["West"], types=["fishing"], **more)
        return column(page, "hours", "hours_inside", "partly_outside", "inferred")

    assert found() == [(10, 2, True, False)]
    assert found(**period(3, 9)) == [(10, 1.2, True, False)]
    assert found(**period(5, 9)) == []


def test_time_in_two_overlapping_areas_counts_once_in_the_total(sea):
    query = {"regions": ["West", "Overlapping"], "types": ["fishing"], "by": ["region"]}

    page = ask(sea, "events/aggregate", **query)

    assert set(column(page, "region_name", "hours")) == {("West", 2), ("Overlapping", 3)}
    assert (page["total"]["count"], page["total"]["hours"]) == (1, 4)


def test_a_named_region_has_a_zero_only_if_it_was_covered_and_else_a_warning(sea):
    query = {"regions": ["West", "Speck", "Unheard"], "types": ["loitering"], "by": ["region"]}

    page = ask(sea, "events/aggregate", **query)

    assert set(column(page, "region_name", "count", "hours")) == {("West", 0, 0)}
    assert warned(page, "so they have no zero: Unheard. There is no AIS data")
    assert warned(page, "so they have no zero: Speck. No loitering could be detected")


def test_visits_by_region_need_no_region_named_but_a_search_needs_an_area(sea):
    page = ask(sea, "events/aggregate", mmsi=[TOWING], types=["area_visit"], by=["region"])

    assert set(column(page, "region_name", "hours")) == {("West", 2), ("Overlapping", 3)}
    assert page["total"]["hours"] == 4
    assert "need an area" in sea.post("/v1/events/search", {"types": ["area_visit"]}).text


def test_a_step_across_a_small_reserve_counts_for_its_share_and_finds_the_vessel(sea):
    visits = ask(sea, "events/search", regions=["Speck"], types=["area_visit"])
    vessels = ask(sea, "vessels/search", regions=["Speck"])

    assert column(visits, "start", "end", "lon", "end_lon", "inferred") == [
        (at(1), at(1.5), -109.9, -109.85, True)
    ]
    assert column(vessels, "mmsi", "first_seen", "last_seen", "hours_inside", "inferred") == [
        (PASSING, at(1), at(1.5), 0.5, True)
    ]
    assert warned(vessels, "marked as inferred")
    total = ask(sea, "vessels/aggregate", regions=["Speck"])["total"]
    assert (total["count"], total["hours"]) == (1, 0.5)


def test_the_distance_in_an_area_has_the_part_inside_of_steps_across_its_edge(sea):
    around_one_fix = polygon(box(-130.05, -0.1, -129.95, 0.1))

    lone = ask(sea, "tracks/aggregate", geometry=around_one_fix, mmsi=[SILENT])["total"]
    ring = ask(sea, "tracks/aggregate", regions=["Ring"], by=["region"])

    assert (lone["count"], lone["distance_nm"]) == (1, 6)
    assert column(ring, "distance_nm") == [(15,)]


def test_with_no_area_a_vessel_is_seen_from_its_first_to_its_last_position_in_the_period(sea):
    def seen(mmsi, start, end):
        page = ask(sea, "vessels/search", mmsi=[mmsi], **period(start, end))
        return column(page, "first_seen", "last_seen", "lon")

    assert seen(MOORED, 2.5, 50) == [(at(3), at(47), -130)]
    assert seen(TOWING, -1, 4.2) == [(at(0), at(4), -99.81)]
    assert seen(TOWING, 4.1, 4.2) == []


def test_a_gap_across_an_area_is_found_there_as_inferred_and_is_no_visit(sea):
    page = ask(sea, "events/search", regions=["Dark"], types=["gap", "area_visit"])

    assert column(page, "type", "hours", "hours_inside", "inferred") == [("gap", 10, 5, True)]
    assert warned(page, "marked as inferred")
    assert ask(sea, "vessels/search", regions=["Dark"])["items"] == []


def test_a_visit_goes_on_through_a_silence_inside_and_says_which_hours_are_assumed(sea):
    def found(**more):
        page = ask(sea, "events/search", types=["area_visit"], **query, **more)
        return column(page, "start", "end", "hours_inside", "silent_hours", "inferred")

    query = {"regions": ["Bank"], "mmsi": [SILENT]}
    vessels = ask(sea, "vessels/search", **query)

    assert found() == [(at(1), at(14), 13, 10, True)]
    assert found(**period(6, 7)) == [(at(1), at(14), 1, 1, True)]
    assert found(**period(12.5, 20)) == [(at(1), at(14), 1.5, 0, False)]
    assert column(vessels, "visits", "hours_inside", "inferred") == [(1, 13, False)]
    assert warned(vessels, "10.00 of the hours inside lie in those silences")
    assert not warned(vessels, "sent no position")


def test_a_silence_of_over_three_days_parts_two_visits_and_the_result_says_so(sea):
    query = {"regions": ["Months"], **period(0, 24 * 30)}

    page = ask(sea, "events/search", types=["area_visit"], **query)

    assert column(page, "start", "end", "silent_hours") == [
        *((at(0), at(26), 22), (at(24 * 22), at(24 * 22 + 2), 0))
    ]
    assert warned(page, "no entry or no exit was seen: 2")
    assert warned(ask(sea, "vessels/search", **query), "next heard in it: 1")


def test_a_visit_keeps_its_ends_and_its_id_whatever_the_period(sea):
    query = {"regions": ["Bank"], "mmsi": [MOORED], "types": ["area_visit"]}

    whole, part = (ask(sea, "events/search", **query, **more) for more in ({}, period(20, 21.5)))

    assert column(part, "id", "start", "end") == column(whole, "id", "start", "end")
    assert column(part, "hours", "hours_inside", "partly_outside") == [(47, 1.5, True)]


def test_a_track_along_the_boundary_is_inside_and_an_impossible_jump_crosses_nothing(sea):
    page = ask(sea, "events/search", regions=["Bank"], mmsi=[EDGING, JUMPING], types=["area_visit"])

    assert column(page, "mmsi", "hours") == [(EDGING, 1)]


def test_a_hole_that_lies_across_180_degrees_parts_two_visits(sea):
    page = ask(sea, "events/search", regions=["Ring"], types=["area_visit"])

    assert column(page, "lon", "end_lon", "hours") == [(179.8, 179.9, 2), (-179.95, -179.8, 3)]


def test_a_grid_has_each_cell_that_an_event_passes_through(sea):
    page = ask(sea, "events/aggregate", mmsi=[SEAM], types=["fishing"], by=["cell"], cell=0.2)
    positions = ask(sea, "tracks/aggregate", mmsi=[SEAM], by=["cell", "vessel"], cell=0.2)

    assert column(page, "cell_lon", "cell_lat", "count", "hours") == [
        *((-180, 0, 1, 4), (-179.8, 0, 1, 2.2), (179.6, 0, 1, 1.8), (179.8, 0, 1, 4))
    ]
    assert (page["total"]["count"], page["total"]["hours"], page["query"]["cell"]) == (1, 12, 0.2)
    assert column(positions, "cell_lon", "count") == [
        *((-180, 8), (-179.8, 5), (179.6, 4), (179.8, 8))
    ]


def test_a_grid_that_is_too_fine_or_not_asked_for_is_refused(sea, monkeypatch):
    monkeypatch.setattr(cutting, "MAX_CUTS", 100)

    fine = sea.post("/v1/events/aggregate", {"by": ["cell"], "cell": 0.001}).json()

    assert (fine["code"], "larger cells" in fine["detail"]) == ("too_many_results", True)
    assert "needs grouping by cell" in sea.post("/v1/events/aggregate", {"cell": 1}).text


def test_too_many_days_of_events_are_refused_before_they_are_cut(sea, monkeypatch):
    monkeypatch.setattr(spans, "MAX_MIDNIGHTS", 0)
    response = sea.post("/v1/events/aggregate", {"types": ["loitering"], "by": ["day"]})
    assert "too much to group" in response.json()["detail"]


def test_a_visit_has_the_type_that_held_at_its_time(api):
    api.load_regions(feature(polygon(box(-100.5, -1, -99, 1)), name="Bank"))
    refitted = Track(5, (-101, 0)).sail(1, 3)
    refitted.type = 70
    api.load(refitted.sail(10, 10).rows)

    def visits(kind):
        return api.skylight(f"events search --type area_visit --region Bank --vessel-type {kind}")

    assert (visits("cargo").column("vessel_type"), visits("fishing").records) == (["cargo"], [])


def test_rounded_hours_add_up_however_small_they_are():
    hours = np.random.default_rng(0).uniform(0, 0.008, 5000)

    rounded = grouping.apportion(hours, hours.sum())

    assert rounded.sum() == pytest.approx(round(hours.sum(), 2))
    assert np.abs(rounded - hours).max() < 0.01


@pytest.mark.parametrize("by", ["vessel", "flag"])
def test_a_rendezvous_counts_in_full_for_each_vessel_and_once_in_the_total(sea, by):
    def rows(by, **more):
        page = ask(sea, "events/aggregate", types=["rendezvous"], by=by, **more)
        assert (page["total"]["count"], page["total"]["hours"]) == (1, 3)
        return column(page, "count", "hours"), warned(page, "add up to more")

    assert rows([by]) == rows([by, "cell"]) == ([(1, 3), (1, 3)], True)
    assert rows([by], mmsi=[CARRIER]) == rows(["day"]) == ([(1, 3)], False)


def test_a_rendezvous_of_two_vessels_of_one_flag_counts_once_for_that_flag(api):
    api.load(*(fixes(each, *((n, -140) for n in range(5)), knots=0) for each in (PAIR, MOORED)))

    by_flag, by_both = (
        ask(api, "events/aggregate", types=["rendezvous"], by=by)
        for by in (["flag"], ["flag", "vessel"])
    )

    assert (column(by_flag, "hours"), warned(by_flag, "add up to more")) == ([(4,)], False)
    assert (column(by_both, "hours"), by_both["total"]["hours"]) == ([(4,), (4,)], 4)


def test_each_month_has_its_days_with_data_even_if_it_has_no_event(sea):
    query = {"regions": ["Months"], "types": ["fishing"], **period(0, 24 * 60 - 1)}

    for by in (["month"], ["region", "month"]):
        page = ask(sea, "events/aggregate", by=by, **query)

        assert column(page, "month", "hours", "days_with_data", "days") == [
            *(("2024-03", 4, 2, 22), ("2024-04", 2, 1, 30), ("2024-05", 0, 1, 8))
        ]


def test_a_month_with_no_data_has_a_record_that_says_so(sea):
    query = {"regions": ["Months"], "types": ["fishing"], "by": ["month"]}

    page = ask(sea, "events/aggregate", **query, **period(-24 * 20, 24 * 90))

    assert column(page, "month", "count", "days_with_data") == [
        *(("2024-02", 0, 0), ("2024-03", 2, 2), ("2024-04", 1, 1), ("2024-05", 0, 1)),
        ("2024-06", 0, 0),
    ]
    assert len(ask(sea, "events/aggregate", **query)["items"]) == 3


def test_only_the_hours_without_a_licence_count_for_not_on(sea):
    sea.post("/v1/watchlists/add", {"name": "Licensed", "mmsi": [TOWING], "to": at(3)})
    query = {"regions": ["West"], "types": ["fishing"]}

    unlicensed = ask(sea, "events/aggregate", not_on="Licensed", **query)
    licensed = ask(sea, "events/search", watchlist="Licensed", **query)
    before = ask(sea, "vessels/search", regions=["West"], not_on="Licensed", **period(0, 2.9))

    assert (unlicensed["total"]["hours"], column(licensed, "hours_inside")) == (1.2, [(0.8,)])
    assert before["items"] == []


def test_a_profile_has_all_that_is_known_of_a_vessel(sea):
    sea.post("/v1/watchlists/add", {"name": "Watched", "mmsi": [DARK], "from": at(48)})

    (dark,) = ask(sea, "vessels/profile", vessels=[DARK])["items"]
    (carrier,) = ask(sea, "vessels/profile", name="V20")["items"]

    assert [(e["name"], e["from"], e["to"]) for e in dark["identities"]] == [("V03", at(0), at(12))]
    assert (dark["latest_position"]["time"], dark["latest_position"]["lon"]) == (at(12), -119.5)
    assert (dark["gaps"]["count"], dark["gaps"]["hours"], dark["ports"]["count"]) == (1, 10, 0)
    assert [(e["name"], e["entry"]["from"]) for e in dark["lists"]] == [("Watched", at(48))]
    assert [{e["mmsi"], e["other_mmsi"]} for e in carrier["meetings"]["latest"]] == [
        {PAIR, CARRIER}
    ]
    assert ask(sea, "vessels/profile", vessels=["nobody"])["items"] == []
    assert "name the vessel" in sea.post("/v1/vessels/profile", {}).text
