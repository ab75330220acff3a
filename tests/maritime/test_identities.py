"""Who sent each position: reassigned and shared MMSIs, trackers, buoys and details.

One fleet is loaded once, with a sender for each case.
"""

import random
from datetime import timedelta

import pyarrow as pa
import pyarrow.csv
import pytest

from skylight_api.countries import holds_name
from skylight_api.reading.contents import Options
from skylight_api.scope import PUBLIC
from skylight_api.source import FIXES, TICK, Entry, Selection, Vessels
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource
from tests.maritime.support import MIDNIGHT, Track, write_csv

OLD_IMO, NEW_IMO = "9074729", "9176187"
YEAR = 24 * 365
FISHING, CARGO, TUG, YACHT = 30, 70, 52, 37
BLANK = {"name": "", "type": ""}
EMPTY = dict.fromkeys(
    ["LAT", "LON", "SOG", "COG", "VesselName", "VesselType", "IMO", "CallSign"], ""
)
FLEET = {}


def sender(*tracks):
    """Give the tracks an MMSI and a patch of ocean of their own, and return the MMSI."""
    mmsi = 353000001 + len(FLEET)
    FLEET[mmsi] = [
        row | {"MMSI": mmsi, "LAT": row["LAT"] and round(row["LAT"] - len(FLEET) / 20, 6)}
        for track in tracks
        for row in track
    ]
    return mmsi


def boat(hour, hours, east=0.0, knots=3, imo="", call_sign="", minutes=30, **options):
    track = Track(0, (-120 + east, -10), hour, minutes=minutes, **options).sail(hours, knots)
    return [row | {"IMO": imo, "CallSign": call_sign} for row in track.rows]


def static(hour, name="", type="", imo=""):
    time = moment(hour).isoformat()
    return [EMPTY | {"BaseDateTime": time, "VesselName": name, "VesselType": type, "IMO": imo}]


def moved(rows, *indexes, **place):
    return [row | place if index in indexes else row for index, row in enumerate(rows)]


def moment(hour):
    return MIDNIGHT + timedelta(hours=hour)


VIEJO, NUEVO = {"name": "VIEJO", "imo": OLD_IMO}, {"name": "NUEVO", "imo": NEW_IMO, "type": TUG}
REASSIGNED = {
    "years later": sender(boat(6, 3, **VIEJO), boat(YEAR + 6, 3, **NUEVO)),
    "the next day": sender(boat(6, 3, **VIEJO), boat(30, 3, **NUEVO)),
    "under way": sender(boat(6, 3, **VIEJO), boat(9.5, 3, 0.177, **NUEVO)),
    "with no IMO number": sender(boat(6, 3, name="VIEJO"), boat(30, 3, name="NUEVO", type=TUG)),
    "only the first with an IMO number": sender(
        boat(6, 3, **VIEJO), boat(1446, 3, name="NUEVO", type=TUG)
    ),
    "in rows of details": sender(
        static(7, "VIEJO", FISHING), boat(6, 3, **BLANK),
        static(YEAR + 7, "NUEVO", TUG), boat(YEAR + 6, 3, **BLANK),
    ),
}  # fmt: skip
SUCCESSOR = sender(boat(6, 3, name="ALBA"), boat(YEAR + 6, 3, name="BRISA"))
UNLINKED = {
    "an IMO number ends": sender(boat(6, 3, **VIEJO), boat(246, 3, name="NUEVO")),
    "an IMO number begins": sender(
        boat(6, 3, name="VIEJO"), boat(54, 3, name="NUEVO", imo=NEW_IMO)
    ),
    "the first has no name": sender(boat(6, 3, name=""), boat(1446, 3, **NUEVO)),
}
RETURNED = sender(boat(6, 3, **VIEJO), boat(30, 3, **NUEVO), boat(54, 3, **VIEJO))
RENAMED = sender(boat(6, 3, name="ALBA"), boat(30, 3, name="BRISA"))
CONVERTED = sender(boat(6, 3, imo="9321483"), boat(YEAR + 6, 3, imo="9321483", type=CARGO))
ONE_VESSEL = {
    "renamed": RENAMED,
    "converted": CONVERTED,
    "renamed with its IMO number": sender(
        boat(6, 3, name="ALBA", imo="9321483"), boat(YEAR + 6, 3, name="BRISA", imo="9321483")
    ),
    "respelled": sender(boat(6, 3, name="LUNA MAR 88"), boat(YEAR + 6, 3, name="LUNAMAR88")),
    "misspelled": sender(boat(6, 3, name="DONA CARMEN"), boat(YEAR + 6, 3, name="DONA CARMIN")),
    "blank later": sender(boat(6, 3), boat(YEAR + 6, 3, **BLANK)),
    "two names in turn": sender(moved(boat(6, 8), *range(0, 17, 2), VesselName="PETREL")),
    "a mistyped IMO number": sender(boat(6, 3, imo="9321483"), boat(30, 3, imo="9321488")),
    "echoed by a late receiver": sender(boat(6, 4, minutes=5), boat(7.01, 4, minutes=10)),
    "renamed with its call sign": sender(
        boat(6, 3, call_sign="HP1234", **VIEJO), boat(54, 3, name="BRISA", call_sign="HP1234")
    ),
    "a ferry heard at each quay": sender(
        boat(6, 6, knots=0, minutes=60), boat(6.5, 6, 0.15, knots=0, minutes=60)
    ),
    "to and fro at its reported speed": sender(
        moved(boat(6, 8, knots=0), *range(1, 17, 2), LON=-119.9, SOG=12)
    ),
    "one jump": sender(boat(6, 3), boat(9.5, 3, east=9)),
}
A, B = {"name": "LUNA A"}, {"name": "LUNA B"}
UNNAMED = {"name": ""}
SHARED = {
    "named": sender(boat(6, 4, **A), boat(6.2, 4, 6, **B)),
    "unnamed": sender(boat(6, 4, **UNNAMED), boat(6.2, 4, 6, **UNNAMED)),
    "under one name": sender(boat(6, 4), boat(6.2, 4, 6)),
    "at the same moments": sender(boat(6, 4), boat(6, 4, 6)),
    "across midnight": sender(boat(22, 4, **UNNAMED), boat(21.7, 4, 6, **UNNAMED)),
    "one heard far more": sender(boat(22, 4, minutes=2, **A), boat(21.7, 4, 6, minutes=60, **B)),
    "one seldom heard": sender(
        boat(6, 4, minutes=2), [row | {"LAT": -13} for row in boat(6.1, 4, 6, minutes=60)]
    ),
    "within reach": sender(boat(6, 4, **A), boat(6.25, 4, 0.2, **B)),
    "on one ground": sender(boat(6, 4, **UNNAMED), boat(6.25, 4, 0.17, **UNNAMED)),
    "on one ground at midnight": sender(boat(22, 4, minutes=60), boat(21.5, 4, 0.17, minutes=60)),
    "on one ground, one heard more": sender(
        boat(6, 4, minutes=15), [row | {"LAT": -10.06} for row in boat(6.125, 4)]
    ),
    "three fixes each": sender(boat(6, 4, minutes=120), boat(7, 4, 10, minutes=120)),
    "first within reach": sender(boat(6, 4, minutes=60), boat(6.9, 4, 0.7, minutes=60)),
    "named apart": sender(
        static(6, "LUNA A", FISHING), boat(6, 4, **BLANK),
        static(6.1, "LUNA B", FISHING), boat(6.2, 4, 6, **BLANK),
    ),
}  # fmt: skip
FOR_DAYS = sender(
    *(boat(hour, 4, **UNNAMED) for hour in (6, 30.2)),
    *(boat(hour, 4, 6, **UNNAMED) for hour in (6.2, 30, 54)),
)
WITH_A_TUG = sender(boat(6, 4, **A), boat(6.2, 4, 6, type=TUG, **B))
STRAYS = {
    sender(moved(boat(6, 8), 5, LON=-100, VesselName="LUNA B", IMO=NEW_IMO)): 1,
    sender(moved(boat(6, 8, minutes=5), 10, 30, 50, 70, LON=-100)): 4,
    sender(moved(boat(6, 8), 2, 7, 12, LON=-100)): 3,
    sender(moved(boat(6, 8), 3, 9, LON=0, LAT=0)): 2,
}
NAMED_LATER = sender(boat(6, 3, **BLANK), static(54, "MAREA SIETE", FISHING, "9321483"))
NAMED_EARLIER = sender(static(6, "MAREA OCHO", FISHING), boat(30, 3, **BLANK))
BUOYS = ["LUNA NET 3 87%", "LUNA-07 7.6V", "00417 8V2", "LUNA BUOY 4", "NET-12", "FISHING NET"]
BUOYS += ["LUNA 3 [87%]", "LUNA (12V)", "87% LUNA", "LONGLINE BUOY"]
BOATS = [("YEAH BUOY", YACHT), ("NET PROFIT", FISHING), ("SIGNET 2", FISHING), ("GIVE 100%", YACHT)]
BOATS += [("100% FUN", FISHING), ("OH BUOY", FISHING)]
CALLED = {name: sender(boat(6, 3, name=name, type=kind)) for name, kind in BOATS}
CALLED |= {name: sender(boat(6, 3, name=name)) for name in BUOYS}
DRAINING = sender(boat(6, 1, name="RED 1 90%"), boat(7.5, 1, 0.076, name="RED 1 89%"))
REFITTED = [
    sender(boat(6, 3, type=first), boat(9.5, 1, 0.177, type=second))
    for first, second in ((FISHING, TUG), (TUG, FISHING))
]
LISTED = sender(boat(6, 4, imo="9241061"), boat(30, 4, imo="9241061"))


def fixed(mmsi, position, hours=3, knots=3, course=90, hour=6, **options):
    track = Track(mmsi, position, hour, minutes=30, **options).sail(hours, knots, course)
    return [row | {"IMO": "", "CallSign": ""} for row in track.rows]


NUMBERED = [
    *fixed(994120603, (-130, 1)),
    *fixed(111353501, (-130, 2)),
    *fixed(3669881, (-130, 3), knots=0, **BLANK),
    *fixed(3669882, (-130, 4), **BLANK),
    *fixed(3669883, (-130, 5), knots=0),
    # Two vessels meet among a dozen of their buoys.
    *(row for n in (1, 2) for row in fixed(412000000 + n, (-131, n / 5000), knots=0)),
    *(row for n in range(12) for row in fixed(412000100 + n, (-131, 0), knots=0, name=f"NET {n}")),
    *fixed(627000001, (-1, 3)),
    *fixed(627000001, (0, 0), 0, hour=21),
    *moved(fixed(627000002, (-0.3, 0), knots=12), 3, LON=0),
    *fixed(627000003, (0, 0), knots=0),
]
TRACKERS = [
    {"vessel_id": name, "time": row["BaseDateTime"], "lat": row["LAT"], "lon": row["LON"]}
    | {"speed": 3, "vessel_type": "fishing"}
    for north, name in enumerate(("PANGA-07", "Lancha Ñ"))
    for row in fixed(0, (-132, north))
]
ROWS = [*(row for rows in FLEET.values() for row in rows), *NUMBERED]


def loaded(folder, *batches):
    store = Store(folder / "store")
    for batch in batches:
        Loader(store, PUBLIC).load([write_csv(folder, rows) for rows in batch])
    return LocalSource(Snapshot.take([store.partition(PUBLIC)]))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("identities"), [ROWS, TRACKERS])


def only(mmsi, **conditions):
    return Vessels(mmsi=frozenset([mmsi]), **conditions)


def vessels(source, mmsi, **conditions):
    return source.identities(only(mmsi, **conditions)).to_pylist()


def events(source, chosen, kind="fishing"):
    return source.events(Selection(vessels=chosen, event_types=frozenset([kind]))).to_pylist()


def fixes(source, chosen):
    tables = source.tracks(Selection(vessels=chosen), whole=False)
    return pa.concat_tables([FIXES.empty_table(), *tables]).to_pydict()


def warnings(source, chosen):
    return " ".join(source.basis(Selection(vessels=chosen), for_events=False).warnings)


@pytest.mark.parametrize("mmsi", REASSIGNED.values(), ids=REASSIGNED)
def test_a_tug_is_not_blamed_for_the_boat_that_had_its_mmsi(source, mmsi):
    old, new = vessels(source, mmsi)
    (event,) = events(source, only(mmsi))

    assert [(each["name"], each["type"]) for each in (old, new)] == [
        ("VIEJO", "fishing"),
        ("NUEVO", "tug"),
    ]
    assert not old["shared"]
    assert (event["name"], event["vessel_id"], event["hours"]) == ("VIEJO", f"{mmsi}~VIEJO", 3)
    assert events(source, only(mmsi, name="nuevo")) == events(source, only(mmsi, imo=NEW_IMO)) == []
    assert events(source, only(mmsi), "gap") == []
    assert len(fixes(source, only(mmsi, name="nuevo"))["time"]) == 7


def test_a_new_name_after_a_long_absence_is_another_vessel(source):
    assert [each["start"] for each in events(source, only(SUCCESSOR, name="alba"))] == [moment(6)]
    assert "has belonged to 2 vessels in turn: ALBA" in warnings(source, only(SUCCESSOR))


@pytest.mark.parametrize("mmsi", UNLINKED.values(), ids=UNLINKED)
def test_a_name_does_not_find_the_fishing_of_a_boat_that_nothing_links_it_to(source, mmsi):
    assert events(source, only(mmsi))[0]["start"] == moment(6)
    assert moment(6) not in [each["start"] for each in events(source, only(mmsi, name="nuevo"))]
    assert vessels(source, mmsi, name="nuevo")[0]["imo"] != OLD_IMO


def test_a_vessel_that_has_its_mmsi_back_is_the_same_vessel(source):
    assert [each["name"] for each in vessels(source, RETURNED)] == ["VIEJO", "NUEVO"]
    assert [each["vessel_id"] for each in events(source, only(RETURNED))] == [
        f"{RETURNED}~VIEJO"
    ] * 2


@pytest.mark.parametrize("mmsi", ONE_VESSEL.values(), ids=ONE_VESSEL)
def test_what_does_not_make_another_vessel(source, mmsi):
    assert [each["vessel_id"] for each in vessels(source, mmsi)] == [str(mmsi)]


def test_an_event_has_the_name_and_the_type_of_its_time(source):
    (vessel,) = vessels(source, RENAMED)

    assert [each["name"] for each in events(source, only(RENAMED, name="alba"))] == [
        "ALBA",
        "BRISA",
    ]
    assert [(each["name"], each["start"], each["end"]) for each in vessel["history"]] == [
        ("ALBA", moment(6), moment(9)),
        ("BRISA", moment(30), moment(33)),
    ]
    assert [each["start"] for each in events(source, only(CONVERTED))] == [moment(6)]


@pytest.mark.parametrize("mmsi", SHARED.values(), ids=SHARED)
def test_two_boats_that_share_an_mmsi_have_a_track_each(source, mmsi):
    found = events(source, only(mmsi))

    assert [each["hours"] for each in found] == [4, 4]
    assert [each["evidence"]["distance_nm"] for each in found] == pytest.approx([12, 12], abs=0.3)
    assert {each["vessel_id"] for each in found} == {e["vessel_id"] for e in vessels(source, mmsi)}
    assert [each["shared"] for each in vessels(source, mmsi)] == [True, True]


def test_each_of_two_boats_is_found_by_its_own_id_and_both_by_their_mmsi(source):
    mmsi = SHARED["named"]
    one, both = (Vessels(ids=frozenset([text])) for text in (f"{mmsi}~lunab", str(mmsi)))
    track = fixes(source, one)

    assert (len(track["lon"]), track["lon"][0], any(track["suspect"])) == (9, -114, False)
    assert fixes(source, both)["vessel_id"] == [f"{mmsi}~LUNAA"] * 9 + [f"{mmsi}~LUNAB"] * 9
    assert f"2 vessels share the MMSI {mmsi}: LUNA A" in warnings(source, one)
    assert "share the MMSI" not in warnings(source, only(RENAMED))


def test_boats_that_share_an_mmsi_stay_apart_from_day_to_day(source):
    places = {}
    for event in events(source, only(FOR_DAYS)):
        places.setdefault(event["vessel_id"], []).append(event["lon"])

    assert list(places.values()) == [[-120] * 2, [-114] * 3]


def test_a_type_does_not_reach_the_other_boat(source):
    assert [each["name"] for each in events(source, only(WITH_A_TUG))] == ["LUNA A"]


def test_names_that_either_boat_may_have_sent_are_given_to_neither(source):
    found = vessels(source, SHARED["named apart"], name="luna b")
    assert [(e["name"], e["other_names"]) for e in found] == [(None, ["LUNA A", "LUNA B"])] * 2


@pytest.mark.parametrize(("mmsi", "count"), STRAYS.items())
def test_stray_fixes_are_suspect_and_no_second_boat(source, mmsi, count):
    (vessel,) = vessels(source, mmsi)

    assert (vessel["name"], vessel["other_names"], vessel["imo"]) == ("ALBATROSS", [], None)
    assert sum(fixes(source, only(mmsi))["suspect"]) == count


def test_details_reach_positions_on_other_days(source):
    (later,), (earlier,) = (events(source, only(each)) for each in (NAMED_LATER, NAMED_EARLIER))
    assert (later["name"], later["imo"], earlier["name"]) == (
        "MAREA SIETE",
        "9321483",
        "MAREA OCHO",
    )


def test_a_tracker_is_a_vessel_with_no_mmsi(source):
    for typed, name in (("panga-07", "PANGA-07"), ("lancha ñ", "Lancha Ñ")):
        (event,) = events(source, Vessels(ids=frozenset([typed])))
        assert (event["vessel_id"], event["mmsi"], event["flag"]) == (name, None, None)


def test_a_tracker_is_found_by_its_id_as_a_name(source):
    assert source.identities(Vessels(name="panga07"))["vessel_id"].to_pylist() == ["PANGA-07"]


def test_buoys_and_stations_are_not_vessels(source):
    everyone = set(source.identities(Vessels())["mmsi"].to_pylist())

    assert {name for name, mmsi in CALLED.items() if mmsi in everyone} == dict(BOATS).keys()
    assert everyone.isdisjoint([DRAINING, 994120603, 111353501, 3669881])
    assert everyone >= {3669882, 3669883}
    assert events(source, only(DRAINING)) == []
    assert fixes(source, only(994120603))["station"] == [True] * 7
    assert "is no vessel" in warnings(source, only(994120603))


def test_buoys_neither_meet_a_vessel_nor_hide_its_meeting(source):
    (meeting,) = events(source, only(412000001), "rendezvous")
    assert (meeting["other_mmsi"], meeting["hours"]) == (412000002, 3)


def test_a_fix_at_0_0_is_believed_only_where_the_track_leads(source):
    assert fixes(source, only(627000001))["suspect"] == [False] * 7 + [True]
    assert events(source, only(627000001), "gap") == []
    assert fixes(source, only(627000002))["suspect"] == [False] * 7
    assert fixes(source, only(627000003))["suspect"] == [True] * 7


def test_a_list_holds_between_its_dates(source):
    licence = (Entry(imo="9241061", end=moment(8) - TICK), Entry(mmsi=LISTED, start=moment(24)))
    lapsed = only(LISTED, unlisted=licence)

    assert [each["start"] for each in events(source, lapsed)] == [moment(6)]
    assert fixes(source, lapsed)["time"] == [moment(8 + n / 2) for n in range(5)]
    assert [each["start"] for each in events(source, Vessels(listed=licence[1:]))] == [moment(30)]
    assert vessels(source, LISTED, unlisted=(Entry(imo="9241061"),)) == []


@pytest.mark.parametrize("case", ["years later", "only the first with an IMO number"])
def test_a_listed_imo_number_does_not_pass_to_the_next_holder_of_the_mmsi(source, case):
    mmsi = REASSIGNED[case]
    entries = (Entry(mmsi=mmsi, imo=OLD_IMO),)

    assert [each["name"] for each in vessels(source, mmsi, listed=entries)] == ["VIEJO"]
    assert [each["name"] for each in vessels(source, mmsi, unlisted=entries)] == ["NUEVO"]


def test_an_entrys_mmsi_matches_unless_the_imo_numbers_surely_differ(source):
    assert vessels(source, LISTED, listed=(Entry(mmsi=LISTED, imo=OLD_IMO),)) == []
    assert len(vessels(source, RENAMED, listed=(Entry(mmsi=RENAMED, imo=OLD_IMO),))) == 1
    assert len(vessels(source, LISTED, listed=(Entry(mmsi=LISTED, imo="9241062"),))) == 1


def test_a_vessel_that_a_list_rules_out_was_still_heard(source):
    chosen = only(LISTED, unlisted=(Entry(mmsi=LISTED),))
    assert source.basis(Selection(vessels=chosen), for_events=False).coverage.status != "none"


def test_fishing_stops_and_starts_with_the_type(source):
    found = [each for mmsi in REFITTED for each in events(source, only(mmsi))]

    assert [(each["start"], each["end"]) for each in found] == [
        (moment(6), moment(9.5)),
        (moment(9.5), moment(10.5)),
    ]
    assert [each["evidence"]["distance_nm"] for each in found] == pytest.approx([10.5, 3], abs=0.2)
    assert found[1]["lon"] == pytest.approx(-119.823, abs=0.002)


@pytest.mark.parametrize("order", [1, -1])
def test_an_assumed_type_and_a_table_of_vessels_yield_to_what_a_vessel_sends(tmp_path, order):
    untyped = [row for n in range(1, 6) for row in fixed(n, (-130, n), name="ALBA", type="")]
    declared = [
        *fixed(1, (-130, 1), hour=54, name="ALBA", type=TUG),
        *fixed(2, (-130, 2), hour=54, name="NUEVO", type=TUG),
        *fixed(4, (-130, 4), hour=54, name="ALBA", type=FISHING),
    ]
    names = {2: "Nuevo", 3: "", 4: "ALBA", 5: "OTRO", 6: "UNHEARD"}
    table = [{"MMSI": n, "Name": name, "Type": TUG, "IMO": OLD_IMO} for n, name in names.items()]
    store = Store(tmp_path / "store")
    loads = [(untyped, Options(vessel_type="fishing")), (declared, Options()), (table, Options())]
    for rows, options in loads[::order]:
        Loader(store, PUBLIC).load([write_csv(tmp_path, rows)], options)
    source = LocalSource(Snapshot.take([store.partition(PUBLIC)]))

    assert sorted((each["mmsi"], each["name"]) for each in events(source, Vessels())) == [
        (n, "ALBA") for n in (2, 4, 4, 5)
    ]
    assert [(each["type"], each["imo"]) for each in vessels(source, 3)] == [("tug", OLD_IMO)]
    assert [each["imo"] for n in (2, 4, 5, 6) for each in vessels(source, n)] == [
        *(None, OLD_IMO),
        OLD_IMO,
        None,
    ]


def test_the_order_and_the_batching_of_loads_do_not_matter(source, tmp_path):
    rows = random.Random(1).sample(ROWS, len(ROWS))
    third = len(rows) // 3
    again = loaded(tmp_path, [rows[: 2 * third]], [TRACKERS, rows[third:]])

    assert again.identities(Vessels()) == source.identities(Vessels())
    assert again.events(Selection()).to_pylist() == source.events(Selection()).to_pylist()
    assert fixes(again, Vessels()) == fixes(source, Vessels())


@pytest.mark.parametrize(
    ("name", "sought", "found"),
    [
        ("LUNAMAR88", "luna mar 88", True),
        ("LUNA MAR-88", "LUNAMAR88", True),
        ("LUNAMAR 88", "mar88", True),
        ("DOÑA  ANA", "dona an", True),
        ("SAN ANTONIO", "ana", False),
        ("LUNA MAR 88", "%", False),
    ],
)
def test_names_match_whatever_their_spacing(name, sought, found):
    assert holds_name(name, sought) == found


@pytest.mark.slow
def test_real_vessels_are_neither_dropped_nor_split(real_data, tmp_path):
    """Late receivers echo 249014000 off Busan, so that it seems to be in two places for hours."""
    paths = [*real_data.glob("noaa_*"), *real_data.glob("gfw_3_vessels*")]
    tables = map(pyarrow.csv.read_csv, paths)
    read = [each["MMSI" if "MMSI" in each.schema.names else "ssvid"].to_pylist() for each in tables]
    senders = {mmsi for column in read for mmsi in column if mmsi < 10**9}
    # A distress beacon, and coast stations with no name that never move.
    stations = {972971214, 3669881, 3669882, 3669884, 7751005}
    store = Store(tmp_path / "store")
    Loader(store, PUBLIC).load(paths)

    found = LocalSource(Snapshot.take([store.partition(PUBLIC)])).identities(Vessels())

    assert found["vessel_id"].to_pylist() == [f"{each:09d}" for each in sorted(senders - stations)]


def test_legs_lead_to_the_fixes_of_one_of_two_boats(source):
    chosen = only(SHARED["named"], name="LUNA B")
    (found,) = source.fixes_of(source.legs(chosen))
    assert found["lon"].to_pylist() == fixes(source, chosen)["lon"]
