from functools import reduce
from operator import xor

import pytest
from pyais import encode_dict

from skylight_api.reading import nmea
from tests.maritime.reading.samples import column, counts, details, rows, stations

MMSI = 219000001
EPOCH = 1711397700


def checked(body):
    return f"{body}*{reduce(xor, body.encode()):02X}"


def sent(kind, mmsi=MMSI, **fields):
    return encode_dict({"type": kind, "mmsi": mmsi} | fields, sentence_type="VDM", seq_id=1)


def fix(kind=1, **fields):
    return sent(kind, **{"lat": 55.5, "lon": -12.25, "speed": 7, "course": 45} | fields)[0]


def tagged(sentence):
    return f"\\{checked(f's:station,c:{EPOCH}')}\\{sentence}"


def log(*lines):
    return "\r\n".join(lines)


STAMP = "$" + checked("PGHP,1,2024,3,25,20,15,0,0,219,,2190064,1,5D")
VOYAGE = sent(
    5, shipname="HAVET", imo=9123456, callsign="OXAB2", ship_type=30, to_bow=20, to_stern=4
)


@pytest.mark.parametrize(
    "text",
    [
        log(STAMP, fix()),
        tagged(fix()),
        f"\\{checked(f'c:{EPOCH}000')}\\{fix()}",
        f"2024-03-25 20:15:00 {fix()}",
        f"{fix()},r003669945,{EPOCH}",
        *(tagged(fix(kind)) for kind in (2, 3, 18, 19, 27)),
    ],
)
def test_positions_of_either_class_take_their_time_from_the_log(reader, text):
    [row] = reader.rows(text)
    assert str(row.pop("time")) == "2024-03-25 20:15:00"
    assert list(row.values())[:5] == [MMSI, -12.25, 55.5, 7, 45]


def test_a_stamp_is_not_lent_to_later_messages(reader):
    found = reader.one(
        log(STAMP, fix(), fix(), STAMP, "noise", fix(), tagged(fix()).replace("c:17", "c:16"))
    )
    assert counts(found.unusable) == {"The time is missing": 3, nmea.NOT_AIS: 1}


def test_a_log_without_times_is_refused(reader):
    assert "The time is missing (2," in reader.refusal(log(fix(), fix()))


def test_details_are_rows_of_their_own_at_the_last_time_in_the_log(reader):
    other = tagged(fix(mmsi=219000002))
    found = reader.one(log(tagged(fix()), VOYAGE[0], other, VOYAGE[1], tagged(fix())))
    [row] = details(found)
    assert (row["mmsi"], str(row["time"])) == (MMSI, "2024-03-25 20:15:00")
    assert list(row.values())[6:11] == ["HAVET", "9123456", "OXAB2", "fishing", 24]
    assert (len(rows(found)), found.unusable) == (3, [])


def test_a_log_may_have_only_details(reader):
    found = reader.one(log(*map(tagged, VOYAGE)))
    assert ([row["name"] for row in details(found)], rows(found)) == (["HAVET"], [])


def test_class_b_details_come_in_halves_and_with_a_position(reader):
    halves = sent(24, partno=0, shipname="OLD") + sent(24, partno=1, ship_type=36, callsign="XP1")
    found = reader.one(log(*halves, tagged(fix(18)), tagged(fix(19, shipname="NEW"))))
    assert column(found, "name") == [None, "NEW"]
    assert {(row["name"], row["call_sign"], row["vessel_type"]) for row in details(found)} == {
        ("OLD", None, None),
        (None, "XP1", "pleasure"),
    }


def test_a_stations_message_marks_its_sender(reader):
    others = [fix(kind, mmsi=kind) for kind in (4, 9)] + sent(21, mmsi=21, lat=55, lon=12)
    found = reader.one(log(*map(tagged, [fix(), *others])))
    assert stations(found) == {4: "base_station", 9: "aircraft", 21: "aid_to_navigation"}
    assert column(found, "mmsi") == [MMSI]


def test_sentinels_become_null_in_long_range_reports_too(reader):
    reports = [fix(speed=102.3, course=360), fix(27, speed=63, course=511), fix(lat=91, lon=181)]
    found = reader.one(log(*map(tagged, reports)))
    assert [(row["sog"], row["cog"]) for row in rows(found)] == [(None, None)] * 2
    assert counts(found.unusable) == {"The position is marked as not available": 1}


def test_a_corrupt_longitude_is_never_wrapped(reader):
    assert "out of range" in reader.refusal(tagged(fix(lon=200)))


def test_every_message_without_a_sound_position_is_counted(reader):
    payload = fix().split(",")[5]
    cut_short = "!" + checked(f"AIVDM,1,1,,A,{payload[:17]},0")
    garbled = fix().replace(payload, payload[:12] + "w" + payload[13:])
    others = sent(4, lat=55, lon=12) + sent(10, dest_mmsi=1)
    lines = [fix(), cut_short, garbled, fix()[:30], *others, VOYAGE[1], VOYAGE[0]]
    found = reader.one(log(*map(tagged, lines)))
    assert counts(found.unusable) == {
        nmea.DAMAGED: 3,
        "The sender is not a vessel": 1,
        nmea.NOT_A_REPORT: 1,
        nmea.INCOMPLETE: 2,
    }


def test_parts_far_apart_are_not_joined(reader):
    found = reader.one(log(VOYAGE[0], *[tagged(fix())] * 60, VOYAGE[1]))
    assert details(found) == []
    assert counts(found.unusable) == {nmea.INCOMPLETE: 2}
