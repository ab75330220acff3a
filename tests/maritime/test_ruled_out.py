"""A vessel that a filter rules out is never said to be unheard."""

from tests.maritime.support import Track

CHINESE, PANAMANIAN, UNHEARD = 412_000_001, 351_000_002, 351_000_003
DAY = "--from 2024-03-10 --to 2024-03-10"


def codes(outcome):
    return outcome.result["provenance"]["warning_codes"]


def test_a_filter_that_excludes_a_vessel_does_not_make_it_silent(api, subtests):
    api.load(
        Track(CHINESE).sail(23.9, 3),
        Track(PANAMANIAN, (-99.5, 1), name="PETREL").sail(23.9, 3),
        Track(UNHEARD, (-99.5, 2), hour=72, name="SKUA").sail(2, 3),
    )
    api.skylight(f"watchlists add Other --mmsi {PANAMANIAN}")
    api.skylight(f"watchlists add All --mmsi {CHINESE},{PANAMANIAN},{UNHEARD}")

    for search in (
        f"events search --vessel {CHINESE} --flag PAN",
        f"events search --vessel {CHINESE} --vessel-type cargo",
        f"tracks search --vessel {CHINESE} --mmsi {PANAMANIAN}",
        f"tracks search --vessel {CHINESE} --watchlist Other",
        f"tracks search --mmsi {CHINESE} --watchlist Other",
        f"tracks search --mmsi {CHINESE} --not-on All",
        "vessels search --name albatross --flag PAN",
        "vessels search --watchlist Other --flag CHN",
    ):
        with subtests.test(search):
            found = api.skylight(f"{search} {DAY}")
            assert (found.records, found.result["provenance"]["coverage"]["status"]) == (
                [],
                "covered",
            )
            assert "ruled_out" in codes(found)

    some = api.skylight(f"vessels search --watchlist All --flag PAN {DAY}")
    assert some.column("name") == ["PETREL"]
    assert some.summary["warnings"] == [
        "1 of the vessels asked for have no position in this period."
    ]
    silent = api.skylight(f"tracks search --vessel {UNHEARD} --flag CHN {DAY}")
    assert silent.result["provenance"]["coverage"]["reason_code"] == "vessel_not_heard"
