"""A name finds one region, or fails with candidates."""

import math

import httpx
import pytest

from skylight_api.reading.contents import Labels
from skylight_api.store import Store
from tests.maritime.support import Track, box, feature, polygon, serving_api, token

ZONES = {
    8423: ("Panamanian Exclusive Economic Zone", "PAN"),
    8431: ("Ecuadorian Exclusive Economic Zone", "ECU"),
    8403: ("Ecuadorian Exclusive Economic Zone (Galapagos)", "ECU"),
    8424: ("Costa Rican Exclusive Economic Zone", None),
    48968: ("Joint regime area: Costa Rica / Ecuador (Galapagos)", "CRI"),
    8438: ("Danish Exclusive Economic Zone (Greenland)", "GRL"),
    8308: ("Australian Exclusive Economic Zone (Cocos Islands)", "CCK"),
    8472: ("Guinean Exclusive Economic Zone", "GIN"),
    8324: ("Papua New Guinean Exclusive Economic Zone", "PNG"),
}


def disc(lon, vertices=200):
    turns = [math.tau * (n % vertices) / vertices for n in range(vertices + 1)]
    return polygon([[lon + math.cos(turn), math.sin(turn)] for turn in turns])


def zone(number, geometry):
    name, country = ZONES[number]
    return feature(geometry, MRGID=number, GEONAME=name, ISO_TER1=country)


@pytest.fixture(scope="module")
def atlas(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("atlas")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load_regions(*(zone(number, disc(3 * n)) for n, number in enumerate(ZONES)))
        park = {"WDPAID": 902479, "NAME": "Coiba National Park", "ISO3": "PAN"}
        api.load_regions(feature(polygon(box(0, 0, 0.1, 0.1)), **park))
        api.load(Track(1, (0, 0)).sail(1, 9))
        yield api


@pytest.mark.parametrize(
    ("text", "found"),
    [
        *((text, "eez:8423") for text in ("Panama EEZ", "panama", "ZEE de Panamá", "PAN", "8423")),
        *((text, "eez:8423") for text in ("Panama's EEZ", "Panamanian waters", "eez:8423")),
        ("la zona económica exclusiva de Panamá", "eez:8423"),
        *((text, "eez:8403") for text in ("Galápagos", "Islas Galápagos", "Ecuador Galapagos EEZ")),
        ("Ecuadorian Exclusive Economic Zone", "eez:8431"),
        ("Costa Rica", "eez:8424"),
        ("Islas Cocos", "eez:8308"),
        ("Groenlandia", "eez:8438"),
        ("Guinea", "eez:8472"),
        *((text, "mpa:902479") for text in ("Coiba", "Parque Nacional Coiba", "Coiba MPA")),
    ],
)
def test_the_ways_to_name_a_place(atlas, text, found):
    assert atlas.skylight("regions search --region", text).column("id") == [found]


def test_a_zone_has_a_spanish_name_and_other_regions_keep_theirs(atlas):
    headers = {"Authorization": f"Bearer {token()}", "Accept-Language": "es"}
    page = httpx.post(f"{atlas.url}/v1/regions/search", json={}, headers=headers).json()

    assert {each["id"]: each["name"] for each in page["items"]}.items() >= {
        ("eez:8423", "Zona económica exclusiva de Panamá"),
        ("eez:8403", "Zona económica exclusiva de Ecuador (Galapagos)"),
        ("eez:8324", "Zona económica exclusiva de Papúa Nueva Guinea"),
        ("eez:48968", ZONES[48968][0]),
        ("mpa:902479", "Coiba National Park"),
    }


@pytest.mark.parametrize(
    ("text", "code", "candidates"),
    [
        ("Ecuador EEZ", "ambiguous_region", {"eez:8431", "eez:8403"}),
        ("Cocos Island", "unknown_region", {"eez:8308"}),
        ("Pnama", "unknown_region", {"eez:8423"}),
        ("Coiba EEZ", "unknown_region", {"mpa:902479"}),
        ("Galapagos Marine Reserve", "unknown_region", {"eez:8403", "eez:48968"}),
        *((text, "unknown_region", set()) for text in ("Atlantis", "EEZ", "%", "' OR 1=1 --")),
    ],
)
def test_an_unclear_place_lists_candidates_and_is_not_searched(atlas, text, code, candidates):
    error = atlas.skylight("tracks search --out unclear.json --region", text).error

    assert error["code"] == code
    assert {each["id"] for each in error.get("candidates", [])} == candidates
    assert not (atlas.folder / "unclear.json").exists()


def test_an_empty_name_does_not_mean_everywhere(atlas):
    assert atlas.skylight("tracks search --region", "").error["code"] == "invalid_request"


def test_a_main_zone_says_which_of_the_countrys_zones_it_leaves_out(atlas):
    alone = atlas.skylight("regions search --region eez:8431").summary
    both = atlas.skylight("regions search --region eez:8431 --region eez:8403").summary
    shared = "Joint regime area: Costa Rica / Ecuador (Galapagos)"

    assert (
        "does not include: Ecuadorian Exclusive Economic Zone (Galapagos)" in alone["warnings"][0]
    )
    assert both["warnings"] == [f"Ecuadorian Exclusive Economic Zone does not include: {shared}."]


def test_regions_are_found_by_words_country_type_and_point(atlas):
    def found(flags):
        return set(atlas.skylight(f"regions search {flags}").column("id"))

    assert found("--name galap") == {"eez:8403", "eez:48968"}
    assert found("--flag Panamá") == found("--at 0.05 0.05") == {"eez:8423", "mpa:902479"}
    assert found("--flag PAN --type mpa") == {"mpa:902479"}
    assert found("--at -0.5 0") == {"eez:8423"}
    by_type = atlas.skylight("regions aggregate --by type").records
    assert [(each["type"], each["count"]) for each in by_type] == [("eez", 9), ("mpa", 1)]
    assert by_type[1]["area_km2"] == pytest.approx(11.132 * 11.057, rel=0.001)


@pytest.mark.parametrize("coarse_first", [True, False])
@pytest.mark.parametrize("owner", ["public", "user:ana"])
def test_a_coarse_outline_never_wins_over_a_detailed_one(api, coarse_first, owner):
    loads = [("public", disc(0, 6)), (owner, disc(0))]
    for whose, geometry in loads if coarse_first else reversed(loads):
        api.load_regions(zone(8423, geometry), owner=whose)

    (boundary,) = api.skylight("tracks search --region panama").result["provenance"]["boundaries"]

    assert (boundary["coarse"], boundary["precision"][:12]) == (False, "201 vertices")


def test_a_result_names_its_boundarys_source_and_warns_of_a_coarse_one(api):
    report = api.load_regions(zone(8423, disc(0)), labels=Labels("A rough atlas", coarse=True))

    provenance = api.skylight("events search --region panama").result["provenance"]

    assert provenance["boundaries"] == [
        {
            "id": "eez:8423",
            "name": "Panamanian Exclusive Economic Zone",
            "source": f"A rough atlas ({report.name})",
            "precision": "coarse: 201 vertices, typically 3.49 km apart",
            "coarse": True,
            "area_km2": pytest.approx(math.pi * 111.32 * 110.57, rel=0.001),
            "bounds": pytest.approx([-1, -1, 1, 1]),
        }
    ]
    assert "is coarse" in provenance["warnings"][0]
