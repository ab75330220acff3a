"""A site of the WDPA keeps its parcels and its standing, from however many loads it comes."""

import itertools

import pyarrow.parquet as pq
import pytest

from skylight_api.store import Store, outlines
from tests.maritime.support import Track, box, feature, polygon, serving_api

SQUARE_KM2 = 123.09
"""Of a tenth of a degree, on the equator."""


def parcel(id, column, name="Isla Clara", **fields):
    """A square on the equator, in the layout of the older releases."""
    usual = {"WDPAID": int(id.partition("_")[0]), "WDPA_PID": id, "NAME": name, "MARINE": "2"}
    usual |= {"DESIG_ENG": "Marine Reserve", "STATUS": "Designated", "NO_TAKE": "None"}
    return feature(polygon(box(column / 10, 0, (column + 1) / 10, 0.1)), **usual | fields)


def squares(api):
    records = api.skylight("regions search").records
    return {each["id"]: round(each["area_km2"] / SQUARE_KM2, 2) for each in records}


def reasons(report):
    return [each.reason for each in report.adjusted]


@pytest.fixture(scope="module")
def wdpa(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wdpa")
    newer = {"SITE_ID": 5, "SITE_PID": "5", "NAME_ENG": "Los Bajos", "REALM": "Coastal"}
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        report = api.load_regions(
            parcel("1_A", 0, NO_TAKE="All"),
            parcel("1_B", 1),
            parcel("2", 3, "Bajo Futuro", STATUS="Proposed", NO_TAKE="Not Reported"),
            parcel("3", 5, "Cerro Seco", MARINE="0"),
            parcel("4_1", 7, "Tres Rocas", NO_TAKE="All"),
            parcel("4_2", 8, "Tres Rocas", MARINE="0", NO_TAKE="Not Applicable"),
            parcel("4_3", 9, "Roca Norte", NO_TAKE="All"),
            feature(polygon(box(2, 0, 2.1, 0.1)), SITE_TYPE="OECM", **newer),
        )
        assert (report.added, report.repeated) == (8, 0)
        yield api


@pytest.mark.parametrize(
    ("text", "id", "size", "facts"),
    [
        ("Isla Clara", "mpa:1", 2, ("mpa", "Designated", "marine", "part", None)),
        ("1_A", "mpa:1_A", 1, ("mpa", "Designated", "marine", "all", "mpa:1")),
        ("Isla Clara no-take", "mpa:1_A", 1, ("mpa", "Designated", "marine", "all", "mpa:1")),
        ("Bajo Futuro", "mpa:2", 1, ("mpa", "Proposed", "marine", None, None)),
        ("Cerro Seco", "wdpa:3", 1, ("area", "Designated", "terrestrial", "none", None)),
        ("Tres Rocas", "mpa:4", 3, ("mpa", "Designated", "coastal", "part", None)),
        ("Tres Rocas no take", "mpa:4_no-take", 2, ("mpa", "Designated", "marine", "all", "mpa:4")),
        ("Roca Norte", "mpa:4_3", 1, ("mpa", "Designated", "marine", "all", "mpa:4")),
        ("Los Bajos", "wdpa:5", 1, ("area", None, "coastal", None, None)),
    ],
)
def test_a_site_a_parcel_and_a_no_take_zone_are_each_a_region(wdpa, text, id, size, facts):
    (found,) = wdpa.skylight("regions search --region", text).records
    assert (found["id"], found["area_km2"]) == (id, pytest.approx(size * SQUARE_KM2, abs=0.02))
    assert tuple(found[e] for e in ("type", "status", "realm", "no_take", "part_of")) == facts


def test_a_search_warns_of_a_site_that_is_not_a_marine_protected_area_in_force(wdpa):
    def warnings(name):
        return " ".join(wdpa.skylight("regions search --region", name).summary.get("warnings", []))

    assert "only proposed" in warnings("Bajo Futuro")
    assert "on land" in warnings("Cerro Seco")
    assert "OECM" in warnings("Los Bajos")
    assert warnings("Isla Clara") == ""


def test_groups_by_region_warn_of_such_sites_even_if_none_was_named(api):
    api.load_regions(
        parcel("2", 3, "Bajo Futuro", STATUS="Proposed"),
        parcel("3", 4, "Cerro Seco", MARINE="0"),
        parcel("6", 9, "Bajo Lejano", STATUS="Proposed"),
    )
    api.load(Track("351000001", (0.35, 0.05), 0).sail(2, 3, 90).rows)

    for resource in ("events", "vessels", "tracks"):
        query = {"by": ["region"]} | ({"types": ["area_visit"]} if resource == "events" else {})
        page = api.post(f"/v1/{resource}/aggregate", query).json()

        warnings = " ".join(page["provenance"]["warnings"])
        assert "may be in force: 'Bajo Futuro Marine Reserve'." in warnings
        assert "marine protected area: 'Cerro Seco Marine Reserve'." in warnings


def test_parcels_are_not_counted_on_top_of_their_site(wdpa):
    (total,) = wdpa.skylight("regions aggregate --type mpa").records
    assert (total["count"], total["area_km2"]) == (3, pytest.approx(6 * SQUARE_KM2, abs=0.1))


def test_parcels_from_several_loads_join_in_any_order_and_part_again(api):
    parts = [parcel("1_A", 0, MARINE="0"), parcel("1_B", 1), parcel("1_C", 4)]
    for order in itertools.islice(itertools.permutations(parts), 0, 6, 3):
        reports = [api.load_regions(each) for each in order]
        assert squares(api) == {"mpa:1": 3, "wdpa:1_A": 1, "mpa:1_B": 1, "mpa:1_C": 1}
        assert [reasons(each) for each in reports] == [[], *[[outlines.EXTENDED]] * 2]
        api.loader().remove(reports[order.index(parts[2])].number)
        assert squares(api) == {"mpa:1": 2, "wdpa:1_A": 1, "mpa:1_B": 1}
        for load in api.loader().loads():
            api.loader().remove(load.number)


def test_a_new_release_of_a_site_replaces_all_of_the_old_one(api):
    api.load_regions(parcel("1_A", 0), parcel("1_B", 1), parcel("1_C", 2))
    report = api.load_regions(parcel("1_A", 0), parcel("1_B", 3))
    assert squares(api) == {"mpa:1": 2, "mpa:1_A": 1, "mpa:1_B": 1}
    assert outlines.REPLACED in reasons(report)
    api.load_regions(parcel("1", 5))
    assert squares(api) == {"mpa:1": 1}


def test_parts_with_no_ids_join_unless_they_overlap(api):
    for column in (0, 1, 1.5):
        api.load_regions(parcel("1", column, WDPA_PID=None))
    (site,) = api.skylight("regions search").records
    assert site["bounds"] == [0, 0, 0.25, 0.1]
    assert squares(api) == {"mpa:1": 2}


def test_another_owners_parcel_does_not_join(api):
    api.load_regions(parcel("1_A", 0))
    api.load_regions(parcel("1_B", 1), owner="user:ana")
    assert squares(api)["mpa:1"] == 1


def test_a_site_stored_before_parcels_were_kept_opens_and_is_replaced(api, monkeypatch):
    api.load_regions(parcel("1", 0))
    loader = api.loader()
    path = loader.partition.path(loader.loads()[0].regions)
    pq.write_table(pq.read_table(path).drop_columns("protection"), path)
    monkeypatch.setattr(outlines, "_catalogues", outlines.Cache(outlines.CATALOGUE_BYTES))
    assert api.skylight("regions search").column("status") == [None]

    api.load_regions(parcel("1", 0, MARINE="0"))
    assert squares(api) == {"wdpa:1": 1}
