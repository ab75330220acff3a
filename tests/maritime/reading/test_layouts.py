"""Each provider's columns, and how a plain file's are found."""

from datetime import datetime

import pytest

from tests.maritime.reading.samples import ROW, TRACK, column, counts, rows

EAGLE = {
    "mmsi": 367000140,
    "time": datetime.fromisoformat("2022-01-03T10:20:30"),
    "lon": -74.5,
    "lat": 40.25,
    "sog": 7.5,
    "cog": 349.0,
    "name": "EAGLE",
    "imo": "8207721",
    "call_sign": "WTD4583",
    "vessel_type": "fishing",
    "length_m": 28.0,
    "tracker": None,
    "station": None,
}


@pytest.mark.parametrize(
    "text",
    [
        "MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,IMO,CallSign,VesselType,Length\n"
        "367000140,2022-01-03T10:20:30,40.25,-74.5,7.5,349.0,511,EAGLE,IMO8207721,WTD4583,30,28",
        "BaseDateTime,LON,LAT,MMSI,SOG,COG,VesselName,IMO,CallSign,VesselType,Length,ETA\n"
        "2022-01-03T10:20:30,-74.5,40.25,367000140,7.5,-60.6,EAGLE,IMO8207721,WTD4583,1001.0,28,",
        "mmsi,base_date_time,longitude,latitude,sog,cog,vessel_name,imo,call_sign,vessel_type,length\n"
        "367000140,2022-01-03 10:20:30,-74.5,40.25,7.5,349,EAGLE,IMO8207721,WTD4583,30,28",
    ],
    ids=["classic", "negative course", "snake case"],
)  # fmt: skip
def test_noaa_of_every_year_reads_alike(reader, text):
    found = reader.one(text)
    assert (found.layout, found.credit) == ("NOAA CSV", "NOAA MarineCadastre")
    assert rows(found) == [EAGLE]


def test_a_negative_course_is_restored_only_for_noaa(reader):
    body = f"{ROW},-49.6\n{ROW},-204.8\n"
    noaa = reader.one(f"MMSI,BaseDateTime,LAT,LON,COG\n{body}")
    assert column(noaa, "cog") == [None, 204.8]
    assert counts(noaa.adjusted) == {"A negative course was restored by adding 409.6": 2}
    assert column(reader.one(f"mmsi,time,lat,lon,cog\n{body}"), "cog") == [None, None]


def test_danish_dates_are_day_first_and_only_vessels_are_kept(reader):
    found = reader.one(
        "# Timestamp,Type of mobile,MMSI,Latitude,Longitude,SOG,COG,IMO,Callsign,Name,Ship type\n"
        "03/02/2024 00:00:01,Class A,219000001,55.7,12.6,1.2,45.5,9123456,OXAB2,SØLØVEN,Fishing\n"
        "03/02/2024 00:00:02,Base Station,2190064,56.7,11.5,,,Unknown,Unknown,,Undefined\n"
        "03/02/2024 00:00:02,AtoN,992191234,56.7,11.5,,,Unknown,Unknown,BUOY,Undefined\n"
        "03/02/2024 00:00:03,Class B,219000002,55.5,10.2,,,Unknown,Unknown,Unknown,Undefined\n"
    )
    known, unknown = rows(found)
    assert found.layout == "Danish CSV"
    assert str(known["time"]) == "2024-02-03 00:00:01"
    assert (known["name"], known["imo"], known["vessel_type"]) == ("SØLØVEN", "9123456", "fishing")
    assert [unknown[field] for field in ("name", "imo", "call_sign", "vessel_type")] == [None] * 4
    assert counts(found.unusable) == {"The sender is not a vessel": 2}


def test_global_fishing_watch_names_the_mmsi_ssvid(reader):
    found = reader.one(
        "ssvid,lat,lon,timestamp,speed\n416000301,-16,179,2018-12-24 00:28:08+00:00,3"
    )
    assert found.credit == "Global Fishing Watch"
    assert (column(found, "mmsi"), column(found, "sog")) == ([416000301], [3])


def test_spanish_headings_are_understood(reader):
    text = (
        "Nº;MMSI;Fecha;Hora (UTC);Latitud;Longitud;Velocidad (nudos);Rumbo;Nombre del buque;OMI;"
        "Indicativo;Tipo de embarcación;Eslora (m)\n"
        "1;367000140;3 de enero de 2022;10:20:30;40,25;-74,5;7,5;349;EAGLE;8207721;WTD4583;"
        "Pesquero;28"
    )
    assert reader.rows(text) == [EAGLE]


def test_other_units_and_the_heading_are_not_taken_for_speed_and_course(reader):
    [row] = reader.rows(f"mmsi,time,lat,lon,Speed (km/h),Heading,Length (ft)\n{ROW},20,90,100")
    assert (row["sog"], row["cog"], row["length_m"]) == (None, None, None)


def test_a_missing_column_names_the_flag_that_settles_it(reader):
    text = TRACK.replace("time", "Time (local)")
    message = reader.refusal(text)
    assert "--column time=HEADING" in message and "'Time (local)'" in message and "--tz" in message
    assert reader.rows(text, columns={"time": "time (local)"}) == reader.rows(TRACK)


def test_a_date_is_not_taken_for_the_time_beside_an_unknown_clock(reader):
    text = "mmsi,date,Ship time,lat,lon\n1,2024-03-05 00:00:00,08:15,8.5,-79.5"
    assert "--column time=HEADING" in reader.refusal(text)
    assert reader.rows(text, columns={"time": "Ship time"})[0]["time"].hour == 8


def test_rival_columns_must_be_chosen_between(reader):
    text = f"mmsi,time,lat,lon,Latitude\n{ROW},9.5"
    assert "--column lat=HEADING" in reader.refusal(text)
    assert reader.rows(text, columns={"lat": "Latitude"})[0]["lat"] == 9.5


def test_a_chosen_column_is_not_also_read_as_what_it_is_called(reader):
    text = f"mmsi,time,lat,lon,Type\n{ROW},Fishing"
    [row] = reader.rows(text, columns={"name": "Type"})
    assert (row["name"], row["vessel_type"]) == ("Fishing", None)


@pytest.mark.parametrize(
    ("columns", "words"), [({"sog": "Knots"}, "'Knots'"), ({"velocity": "lat"}, "'velocity'")]
)
def test_a_mistaken_column_flag_is_refused(reader, columns, words):
    assert words in reader.refusal(TRACK, columns=columns)
