"""Whose a row is: vessels with text ids, details without a position, and stations."""

import pytest

from skylight_api.reading import positions
from skylight_api.reading.stations import station
from tests.maritime.reading.samples import TRACK, column, counts, details, rows, stations

WHERE = "2024-03-05T08:15:00Z,8.5,-79.5"
MESSAGES = "MMSI,Message_ID,Time,Vessel_Name,IMO,Ship_Type,Dimension_to_Bow,Dimension_to_stern,"
MESSAGES += "SOG,Longitude,Latitude\n"


def table(heading, *ids):
    return f"{heading},time,lat,lon\n" + "".join(f"{each},{WHERE}\n" for each in ids)


def test_text_ids_are_kept_as_written_and_are_never_mmsis(reader):
    ids = ["PANGA-07", "Nin\u0303a  2", "007", "280.0", "351000001", "", "NA", "3.8E+13", "x" * 201]
    found = reader.one(table("Unidad", *ids), columns={"vessel": "Unidad"})
    assert column(found, "tracker") == ["PANGA-07", "Niña 2", "007", "280", "351000001"]
    assert set(column(found, "mmsi")) == {None}
    assert sorted(counts(found.unusable).values()) == [1, 1, 2]


def test_a_usual_heading_of_ids_is_found_unless_the_mmsi_may_be_elsewhere(reader):
    found = reader.one(table("BOAT_ID", "BEN"))
    assert column(found, "tracker") == ["BEN"]
    assert found.notes == ["There is no MMSI, so vessels are known by 'BOAT_ID'."]
    assert "--column mmsi=" in reader.refusal(table("Buque,MMSI del buque", "LUNA,351000001"))
    assert "--column vessel=" in reader.refusal(table("name", "LUNA"))


def test_a_row_keeps_its_mmsi_where_it_has_one(reader):
    text = table("mmsi", "351000001", "38322969102051")
    assert positions.TEXT_IDS in reader.one(text).notes
    found = reader.one(text, columns={"vessel": "mmsi"})
    assert column(found, "mmsi") == [351000001, None]
    assert column(found, "tracker") == [None, "38322969102051"]


def test_a_file_of_one_track_is_given_its_vessel(reader):
    text = f"time,lat,lon\n{WHERE}"
    assert "--vessel ID" in reader.refusal(text)
    assert column(reader.one(text, vessel="PANGA-07"), "tracker") == ["PANGA-07"]
    assert column(reader.one(text, vessel="351000001"), "mmsi") == [351000001]
    assert "this one has one" in reader.refusal(TRACK, vessel="PANGA-07")
    assert "this one has one" in reader.refusal(table("boat_id", "A", "B"), vessel="PANGA-07")


def test_the_given_type_is_only_for_vessels_that_declare_none(reader):
    text = table("boat,type", "A,", "B,", "B,cargo") + "A,,2024-03-06T09:00:00Z,8.5,-79.5"
    found = reader.one(text, vessel_type="fishing")
    assert sorted((r["tracker"], r["time"].day, r["vessel_type"]) for r in details(found)) == [
        ("A", 5, "fishing"),
        ("A", 6, "fishing"),
    ]
    assert (found.rows, found.usable) == (4, 4)


@pytest.mark.parametrize("nowhere", [",", "181,91", "0,0"])
def test_a_static_message_gives_details_and_no_position(reader, nowhere):
    found = reader.one(
        f"{MESSAGES}353000108,5,20260310_055900,MAREA SIETE,9074729,30,20,4,,{nowhere}\n"
        "353000108,27,20260310_060000,,,,,,63,-82,4\n"
    )
    [row] = details(found)
    assert list(row.values())[6:11] == ["MAREA SIETE", "9074729", None, "fishing", 24]
    assert (found.layout, found.details, column(found, "sog")) == ("exactEarth CSV", 1, [None])


def test_half_a_position_is_a_fault_and_details_do_not_hide_the_loss_of_all(reader):
    text = f"{MESSAGES}1,5,20260310_055900,LUNA,,,,,,,\n1,1,20260310_060000,LUNA,,,,,3,-82,\n"
    assert "The position is missing or cannot be read (1," in reader.refusal(text)


def test_a_line_break_in_an_id_does_not_make_another_vessel(reader):
    found = reader.one(table("boat", '"PANGA\n07"', "PANGA 07"))
    assert (column(found, "tracker"), found.unusable) == (["PANGA 07"] * 2, [])


def test_details_with_no_time_take_that_of_their_vessels_first_row(reader):
    found = reader.one(f"name,mmsi,time,lat,lon\nLUNA,1,,,\nSOL,2,,,\n,1,{WHERE}")
    assert [(row["name"], row["time"].hour) for row in details(found)] == [("LUNA", 8)]
    assert counts(found.unusable) == {"The time is missing": 1}


def test_a_table_of_details_alone_is_read_unless_it_could_hold_positions(reader):
    text = "mmsi,time,name,{}\n351000001,2024-03-05T08:15:00Z,LUNA,8.5,9.5"
    assert details(reader.one(text.format("draught,width")))[0]["name"] == "LUNA"
    assert "--column lat=" in reader.refusal(text.format("Breite,Länge"))


def test_stations_are_marked_by_their_message_class_or_type(reader):
    senders = ["1,4,,", "2,21,,", "3,1,AtoN,", "4,1,,Net buoy", "5,1,A,Buoy tender", "1,4,,"]
    found = reader.one(table("mmsi,msg_type,ais_class,ship_type", *senders))
    assert stations(found) == {
        1: "base_station",
        2: "aid_to_navigation",
        3: "aid_to_navigation",
        4: "buoy",
    }
    assert column(found, "mmsi") == [5]
    assert counts(found.unusable) == {"The sender is not a vessel": 5}


def test_a_file_may_have_only_stations(reader):
    assert stations(reader.one(table("mmsi,type", "7,AtoN"))) == {7: "aid_to_navigation"}


def test_a_stray_message_or_a_serial_number_does_not_make_a_vessel_a_station(reader):
    assert stations(reader.one(table("mmsi,message_id", "7,1", "7,4", "7,1"))) == {}
    numbered = reader.one(table("mmsi,message_id", *(f"{n},{n}" for n in range(1, 60))))
    assert len(rows(numbered)) == 59


def test_only_a_whole_description_shows_a_station():
    danish = ["Base Station", "AtoN", "SAR Airborne", "Search and Rescue Transponder"]
    assert all(map(station, [*danish, "Emergency PIRB", "Man Overboard Device", "gear"]))
    ships = ["Class A", "Buoy-Laying Vessel", "Aircraft carrier", "Search and Rescue", "fixed_gear"]
    assert not any(map(station, ships))
