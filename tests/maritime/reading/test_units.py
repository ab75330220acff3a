"""Providers' units are converted, and a unit that cannot be right is refused."""

import json
from datetime import datetime, timedelta

import pytest

from skylight_api.reading.judging import TAKEN_AS_UTC
from tests.maritime.reading.samples import ROW, TRACK, column, counts, rows, varying

START = datetime.fromisoformat("2024-03-05")
VARIED = [knots for knots in (2, 4, 7, 11) for _ in range(8)]
AISHUB = {
    "MMSI": 353000113, "TIME": "2026-03-10 06:00:01 GMT", "LONGITUDE": -84.5, "LATITUDE": 3.25,
    "COG": 23.5, "SOG": 3.1, "NAVSTAT": 7, "NAME": "MAREA ONCE", "TYPE": 30, "A": 20, "B": 4,
}  # fmt: skip
AS_SENT = AISHUB | {
    "TIME": 1773122401, "LONGITUDE": -50700000, "LATITUDE": 1950000, "COG": 235, "SOG": 31,
}  # fmt: skip


def voyage(speeds, factor, heading="speed", made_good=lambda n: 1):
    """A vessel that heads north for ten minutes at each speed, and reports a multiple of it."""
    lines, lat = [f"mmsi,time,lat,lon,{heading}"], 0
    for n, knots in enumerate(speeds):
        lat += knots * made_good(n) / 360
        lines.append(f"1,{START + timedelta(minutes=10 * n)}Z,{lat},-80,{knots * factor:.2f}")
    return "\n".join(lines)


def as_csv(record):
    return f"{','.join(record).replace('TIME', 'TSTAMP')}\n{','.join(map(str, record.values()))}"


def as_json(record):
    return json.dumps([{"ERROR": False, "RECORDS": 1}, [record]])


def as_xml(record):
    fields = " ".join(f'{name}="{value}"' for name, value in record.items())
    return f'<?xml version="1.0"?><VESSELS><vessel {fields}/></VESSELS>'


@pytest.mark.parametrize("record", [AISHUB, AS_SENT], ids=["readable", "as AIS sends it"])
@pytest.mark.parametrize("write", [as_csv, as_json, as_xml])
def test_both_of_aishubs_formats_read_alike(reader, record, write):
    found = reader.one(write(record))
    [row] = rows(found)
    assert (found.credit, str(row.pop("time"))) == ("AISHub", "2026-03-10 06:00:01")
    assert [value for value in row.values() if value] == [
        *(353000113, -84.5, 3.25, 3.1, 23.5, "MAREA ONCE", "fishing", 24)
    ]


def test_marinetraffics_speeds_are_tenths_unless_they_have_been_converted(reader):
    def export(*speeds):
        return varying("SPEED", speeds, SHIP_ID="77001", DSRC="SAT")

    found = reader.one(export("30", "120", "1023"))
    assert (found.credit, column(found, "sog")) == ("MarineTraffic", [3, 12, None])
    assert "Speeds were read as tenths of a knot." in found.notes
    assert column(reader.one(export("3.1", "12")), "sog") == [3.1, 12]


@pytest.mark.parametrize(
    ("unit", "factor", "speeds"),
    [
        ("tenths", 10, [3] * 4),
        ("kmh", 1.852, [3] * 4),
        ("ms", 0.5144, VARIED),
        ("mph", 1.151, VARIED),
    ],
)
def test_speeds_in_another_unit_are_refused_with_the_flag_that_converts_them(
    reader, unit, factor, speeds
):
    text = voyage(speeds, factor)
    assert f"--speed-unit {unit}." in reader.refusal(text)
    assert column(reader.one(text, speed_unit=unit), "sog") == pytest.approx(speeds, abs=0.02)


def test_a_unit_that_is_stated_wrongly_is_refused_too(reader):
    assert "--speed-unit kn." in reader.refusal(voyage(VARIED, 1), speed_unit="kmh")
    assert "--column sog=" in reader.refusal(TRACK, speed_unit="kmh")


def test_speeds_in_an_unknown_unit_can_be_ignored_or_insisted_on(reader):
    text = voyage(VARIED, 3)
    assert "are 3 times the speed from one fix to the next" in reader.refusal(text)
    assert set(column(reader.one(text, speed_unit="ignore"), "sog")) == {None}
    kept = reader.one(text, speed_unit="kn")
    assert column(kept, "sog")[0] == 6 and "They were kept" in kept.notes[0]


def test_a_winding_track_is_not_taken_for_another_unit(reader):
    assert reader.rows(voyage(VARIED, 1, made_good=lambda n: (0.3, 0.55, 0.9)[n % 3]))
    assert reader.rows(voyage([4] * 30, 1, made_good=lambda n: 0.5))


def test_a_fleet_at_120_knots_is_refused_and_one_faulty_unit_is_not(reader):
    def fleet(*speeds):
        fixes = (f"{n}{ROW[9:]},{knots}\n" * 2 for n, knots in enumerate(speeds, 1))
        return "mmsi,time,lat,lon,sog\n" + "".join(fixes)

    assert "2 of the 3 vessels under way would make about 120 kn" in reader.refusal(
        fleet(0, 30, 110, 130)
    )
    found = reader.one(fleet(3, 12, 120))
    assert counts(found.adjusted) == {"A speed that no vessel reaches was left empty": 2}


def test_a_chosen_heading_gives_its_unit(reader):
    found = reader.one(voyage([5] * 4, 1.852, "Speed (km/h)"), columns={"sog": "Speed (km/h)"})
    assert column(found, "sog") == [5] * 4


def test_courses_in_tenths_are_converted(reader):
    found = reader.one(varying("cog", ["900", "2705", "150", "3600"]))
    assert column(found, "cog") == [90, 270.5, 15, None]


@pytest.mark.parametrize(
    ("text", "options", "noted"),
    [
        (TRACK, {}, True),
        (TRACK, {"tz": "America/Panama"}, False),
        (TRACK.replace(":00,", ":00-05:00,"), {}, False),
        (TRACK.replace("time", "time (UTC)"), {}, False),
    ],
)
def test_the_report_says_when_times_were_taken_as_utc(reader, text, options, noted):
    assert (TAKEN_AS_UTC in reader.one(text, **options).notes) == noted


@pytest.mark.slow
def test_real_trackers_load_with_no_flag_unless_their_speeds_are_not_knots(reader, labelled_data):
    portuguese = reader.one(labelled_data / "PT_IPM_2017_GP2.csv")
    assert (portuguese.usable, len(set(column(portuguese, "tracker")))) == (9115, 8)
    assert set(column(portuguese, "vessel_type")) == {"fishing"}
    irish = (labelled_data / "IRL_FPO_WKSSFGEO2_Anon.csv").read_text().replace(",197", ",201")
    assert "--speed-unit ms." in reader.refusal(irish)
    assert reader.one(irish, speed_unit="ms").usable == 332


def test_a_heading_can_say_that_speeds_are_in_tenths(reader):
    text = "MMSI,TIMESTAMP,LAT,LON,SPEED (KNOTSx10)\n351000001,2024-03-05T08:15:00Z,8.5,-79.5,30\n"
    assert column(reader.one(text), "sog") == [3]
