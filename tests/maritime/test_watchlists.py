"""A watch list takes any identifier, dates of listing and whole files."""

import itertools

import pytest

from skylight_api.errors import TooLarge
from skylight_api.reading.contents import Options
from skylight_api.reading.listings import ListedVessel
from skylight_api.store import Store, watching
from skylight_api.store.manifest import Watchlist
from tests.maritime.support import Track, at, serving_api

LUNA, SOL, SHORT, PANGA = "353000131", "353000132", "009176187", "PANGA-07"
LUNA_IMO, SHORT_AS_TYPED = "9074729", "9176187"
names = (f"list-{n}" for n in itertools.count())


@pytest.fixture(scope="module")
def sea(jwks_url, tmp_path_factory):
    """Four vessels that are heard from midnight to four."""
    folder = tmp_path_factory.mktemp("sea")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        luna, sol, short, panga = (
            Track(mmsi, (-100, n), minutes=60).sail(4, 9).rows
            for n, mmsi in enumerate((LUNA, SOL, SHORT, PANGA))
        )
        api.load([row | {"IMO": LUNA_IMO} for row in luna], sol, short)
        api.load(panga, options=Options(columns={"vessel": "MMSI"}))
        yield api


def add(sea, name, flags, *words):
    (record,) = sea.skylight(f"watchlists add {name} {flags}", *words).records
    return record


def found(sea, flags):
    return set(sea.skylight(f"vessels search {flags}").column("vessel_id"))


@pytest.mark.parametrize(
    ("flags", "vessel"),
    [
        (f"--mmsi {SOL}", SOL),
        (f"--imo {LUNA_IMO}", LUNA),
        (f"--vessel IMO{LUNA_IMO}", LUNA),
        (f"--vessel {SOL}", SOL),
        ("--vessel panga-07", PANGA),
        (f"--mmsi {LUNA_IMO}", LUNA),
        (f"--mmsi {SHORT_AS_TYPED}", SHORT),
    ],
)
def test_any_identifier_puts_a_vessel_on_a_list_and_takes_it_off(sea, flags, vessel):
    name = next(names)
    add(sea, name, flags)
    assert found(sea, f"--watchlist {name}") == {vessel}
    assert found(sea, f"--not-on {name}") == {LUNA, SOL, SHORT, PANGA} - {vessel}
    assert sea.skylight(f"watchlists remove {name} {flags}").column("entries") == [[]]


def test_an_imo_number_given_as_an_mmsi_is_never_silently_missed(sea):
    assert "valid IMO number" in add(sea, "typed", f"--mmsi {LUNA_IMO}")["warnings"][0]
    search = sea.skylight(f"vessels search --mmsi {LUNA_IMO}")
    assert "valid IMO number" in (search.out or search.err)
    (from_an_older_store,) = watching.read(Watchlist(name="IUU", mmsi=f"00{LUNA_IMO}"))
    assert from_an_older_store.imo == LUNA_IMO

    assert add(sea, "padded", f"--mmsi 00{LUNA_IMO}")["warnings"] == []
    assert found(sea, "--not-on padded") == {LUNA, SOL, SHORT, PANGA}


def test_a_vessel_is_on_a_list_only_between_its_dates(sea):
    def hours(flags):
        times = sea.skylight(f"tracks search --mmsi {SOL} {flags}").column("time")
        return [hour for hour in range(5) if at(hour) in times]

    add(sea, "dated", f"--mmsi {SOL} --from {at(1)} --to {at(2)}")
    assert (hours("--watchlist dated"), hours("--not-on dated")) == ([1, 2], [0, 3, 4])
    add(sea, "dated", f"--mmsi {SOL} --from {at(4)}")
    assert (hours("--watchlist dated"), hours("--not-on dated")) == ([1, 2, 4], [0, 3])


def test_a_dated_licence_does_not_cover_the_next_holder_of_its_mmsi(jwks_url, tmp_path):
    first = Track(LUNA, name="VIEJO").sail(2, 3).rows
    second = Track(LUNA, name="NUEVO", hour=20 * 24).sail(3, 3).rows
    with serving_api(Store(tmp_path / "store"), jwks_url, tmp_path) as api:
        api.load([row | {"IMO": LUNA_IMO} for row in first], second)
        (path := tmp_path / "licences.csv").write_text(
            f"MMSI,IMO,Valid from\n{LUNA},{LUNA_IMO},2024-01-01\n"
        )
        add(api, "licensed", "--file", path)
        fishing = api.skylight("events aggregate --type fishing --not-on licensed --by vessel")
        positions = api.skylight("tracks aggregate --not-on licensed")
        profiles = api.skylight(f"vessels profile --mmsi {LUNA}").records

    assert (fishing.column("name"), fishing.column("hours")) == (["NUEVO"], [3])
    assert positions.column("count") == [len(second)]
    assert {each["name"]: len(each["lists"]) for each in profiles} == {"VIEJO": 1, "NUEVO": 0}


def test_new_dates_end_a_listing_or_say_why_they_do_not(sea):
    add(sea, "ended", f"--mmsi {SOL}")
    record = add(sea, "ended", f"--mmsi {SOL} --from {at(1)}")
    assert len(record["entries"]) == 1 and "were replaced" in record["warnings"][0]
    assert "no end keeps" in add(sea, "ended", f"--mmsi {SOL} --to {at(2)}")["warnings"][0]
    record = add(sea, "ended", f"--mmsi {SOL} --from {at(1)} --to {at(3)}")
    assert [(e["from"], e["to"]) for e in record["entries"]] == [(None, at(2)), (at(1), at(3))]


def test_one_identifier_has_a_limited_number_of_entries():
    with pytest.raises(TooLarge, match="would have 101 entries, and may have 100"):
        watching.add([], [ListedVessel(mmsi=n + 1, imo="1111111") for n in range(101)])


def test_a_register_of_licences_shows_who_had_none(sea):
    path = sea.folder / "licences.csv"
    path.write_text(
        "Name,MMSI,IMO,Valid from,Valid to\n"
        f"Luna,,{LUNA_IMO},2024-01-01,2024-03-10\nSol,{SOL},,2023-01-01,2024-03-09\nNube,,,,\n"
    )
    record = add(sea, "licensed", "--file", path)
    result = sea.skylight("vessels search --not-on licensed").result

    assert "'Nube'" in record["warnings"][0]
    assert {each["vessel_id"] for each in result["records"]} == {SOL, SHORT, PANGA}
    assert "only an IMO number" in " ".join(result["provenance"]["warnings"])
    assert "not_on=private:" in result["link"]
    sea.skylight("watchlists remove licensed")
    assert sea.skylight("watchlists restore licensed").column("entries") == [record["entries"]]


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [
        ("add", {"file": {"name": "a.csv", "content": "YWFh"}, "encoding": "punycode"}, "known"),
        ("add", {"imo": ["123"]}, "not an IMO number"),
        ("add", {"mmsi": [SOL], "from": at(2), "to": at(1)}, "ends before it starts"),
        ("add", {"file": {"name": "a.csv", "content": "not base64!"}}, "base64"),
        ("remove", {"file": {"name": "a.csv", "content": ""}}, "a.csv: The file is empty"),
        ("remove", {"to": at(1)}, "takes no dates"),
        ("remove", {"mmsi": [SOL], "imo": [LUNA_IMO]}, f"IMO {LUNA_IMO} is not on"),
    ],
)
def test_a_faulty_change_names_its_cause_and_changes_nothing(sea, action, body, words):
    name = next(names)
    before = add(sea, name, f"--mmsi {SOL}")
    assert words in sea.post(f"/v1/watchlists/{action}", {"name": name} | body).json()["detail"]
    assert add(sea, name, f"--mmsi {SOL}") == before
