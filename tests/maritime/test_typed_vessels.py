"""Whatever an analyst types into the map's Vessel box."""

import pytest

from skylight_api.store import Store
from tests.maritime.support import Track, serving_api


@pytest.fixture(scope="module")
def api(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")
    names = {
        "003669881": "SEVEN DIGITS",
        "036926403": "EIGHT DIGITS",
        "412999013": "LU RONG YU 13",
        "412999014": "LU RONG YU 14",
        "351000001": "SEÑORA DEL MAR",
    }
    tracks = [Track(each, (-100, n), name=names[each]).sail(2, 3) for n, each in enumerate(names)]
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(*tracks[:-1])
        api.load([row | {"IMO": "IMO9074729", "CallSign": "HP1234"} for row in tracks[-1].rows])
        api.load(Track(993510001, (-101, 1), name="SEÑORA DEL MAR 2").sail(2, 0))  # Its buoy.
        api.load(Track(351000002, name="SECRETO").sail(2, 3), owner="user:bo")
        yield api


def search(api, *typed, partial_names=True):
    return api.post("/v1/events/search", {"vessels": typed, "partial_names": partial_names}).json()


@pytest.mark.parametrize(
    ("typed", "mmsi"),
    [
        ("3669881", "003669881"),
        ("36926403", "036926403"),
        ("MMSI 412999013", "412999013"),
        ("mmsi:3669881", "003669881"),
        ("412 999 013", "412999013"),
        ("412.999.013", "412999013"),
        ("412-999-013", "412999013"),
        ("9074729", "351000001"),
        ("IMO 9074729", "351000001"),
        ("OMI 9074729", "351000001"),
        ("hp1234", "351000001"),
        ("senora del mar", "351000001"),
        ("señora", "351000001"),
        ("lurongyu13", "412999013"),
    ],
)
def test_a_vessel_is_found_however_it_is_typed(api, typed, mmsi):
    page = search(api, typed)
    assert [each["mmsi"] for each in page["items"]] == [mmsi]
    assert [(each["given"], each["id"]) for each in page["names"]] == [(typed, mmsi)]


def test_a_part_of_several_names_finds_each_and_only_if_asked(api):
    page = search(api, "lu rong")
    assert (page["count"], len(page["names"][0]["candidates"])) == (2, 2)
    assert search(api, "lu rong", partial_names=False)["count"] == 0


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [("SENORA DEL MRA", ["SEÑORA DEL MAR"]), ("412999015", []), ("13", []), ("SECRETO", [])],
)
def test_an_unknown_vessel_is_called_so_and_a_near_miss_is_only_suggested(api, typed, suggested):
    page = search(api, typed)
    coverage = page["provenance"]["coverage"]
    assert (page["count"], coverage["reason_code"]) == (0, "unknown_vessel")
    assert f"“{typed}”" in coverage["reason"]
    assert [each["name"] for each in page["names"][0]["candidates"]] == suggested


def test_one_unknown_vessel_among_others_is_warned_of(api):
    page = search(api, "3669881", "NOBODY")
    assert (page["count"], "unknown_vessel" in page["provenance"]["warning_codes"]) == (1, True)
