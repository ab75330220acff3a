"""Files of satellite detections, in their providers' layouts. The rows are made up."""

import json
from datetime import datetime

import pyarrow.parquet as pq
import pytest

from skylight_api.errors import BadFile
from skylight_api.reading.contents import Boundaries, Detections, Positions
from tests.maritime.support import box, feature, polygon

SCENE = "S1A_IW_GRDH_1SDV_20240305T081500_20240305T081525_052836_066500_AB12"
SEEN = datetime.fromisoformat("2024-03-05T08:15:00")
VIIRS = (
    "id,id_Key,Date_Proc,Lat_DNB,Lon_DNB,Rad_DNB,Date_Mscan,Date_LTZ,QF_Detect,EEZ,Lat_Gring\n"
    + "".join(
        f"{flag},VBD_npp_{flag},2024/03/06 01:00:00,8.5,-79.5,12.5,2024/03/05 08:15:00.000,"
        f"2024/03/05 03:15:00.000,{flag},Panama,1;2;3\n"
        for flag in range(1, 13)
    )
)
GFW = (
    "scene_id,timestamp,lat,lon,presence_score,length_m,mmsi,matching_score,matched_category\n"
    f"{SCENE},2024-03-05 08:15:00 UTC,8.5,-79.5,0.99,31.5,351000001,6.8,fishing\n"
    f"{SCENE},2024-03-05 08:15:00 UTC,8.6,-79.5,0.98,20,351000002,0.0001,unmatched\n"
)
GFW_OPTICAL = (
    "scene_id,detect_timestamp,lat,lon,presence_score,length_m_inferred,likely_infrastructure,"
    "potential_ice\n"
) + "".join(
    f"S2B_MSIL1C_20240305T080000_N0301,2024-03-05 08:15:00 UTC,8.5,-79.5,0.9,31.5,{flags}\n"
    for flags in ("false,", "true,false", "FALSO,VERDADERO")
)
XVIEW3 = (
    "detect_lat,detect_lon,vessel_length_m,source,is_vessel,scene_id,GRD_product_identifier\n"
    f"8.5,-79.5,31.5,ais,True,05bc615a9b0e1159t,{SCENE}\n"
    f"8.6,-79.5,,manual,False,05bc615a9b0e1159t,{SCENE}\n"
)
SKYLIGHT_MODEL = (
    "preprocess_row,lon,lat,score,vessel_length_m,detect_id,scene_id\n"
    f"7,-79.5,8.5,0.9,31.5,x_0,{SCENE}.SAFE\n"
)
SKYLIGHT_EVENTS = (
    "event_id,event_type,start_time,start_lat,start_lon,detection_type,estimated_length\n"
    "a,sar_sentinel1,2024-03-05T08:15:00Z,8.5,-79.5,dark,31.5\n"
    "b,fishing_activity_history,2024-03-05T08:15:00Z,8.6,-79.5,,\n"
)
PLAIN = "time,lat,lon\n2024-03-05T08:15:00Z,8.5,-79.5\n"
NOAA = "MMSI,BaseDateTime,LAT,LON\n351000001,2024-03-05T08:15:00,8.5,-79.5\n"
BOTH = f"mmsi,time,lat,lon,scene_id\n351000001,2024-03-05T08:15:00Z,8.5,-79.5,{SCENE}\n"
POINT = {"type": "Point", "coordinates": [-79.5, 8.5]}
SQUARE = polygon(box(-80, 8, -79, 9))


def layer(geometry, **fields):
    return json.dumps(feature(geometry, **fields))


def rows(found):
    assert isinstance(found, Detections)
    return pq.read_table(found.parquet).to_pylist()


@pytest.mark.parametrize(
    ("text", "options", "layout", "sensor", "count"),
    [
        (VIIRS, {"tz": "America/Panama"}, "VIIRS boat detections CSV", "viirs", 5),
        (GFW, {}, "Global Fishing Watch detections CSV", "sar", 2),
        (GFW_OPTICAL, {}, "Global Fishing Watch detections CSV", "optical", 1),
        (XVIEW3, {}, "xView3 detections CSV", "sar", 1),
        (SKYLIGHT_MODEL, {"tz": "Asia/Tokyo"}, "Skylight detections CSV", "sar", 1),
        (SKYLIGHT_EVENTS, {}, "Skylight detections CSV", "sar", 1),
        (PLAIN, {"sensor": "optical"}, "detections CSV", "optical", 1),
        (BOTH, {"sensor": "sar"}, "detections CSV", "sar", 1),
        (layer(POINT, scene_id=SCENE), {}, "detections GeoJSON", "sar", 1),
        (layer(POINT, acquired=f"{SEEN}Z"), {"sensor": "sar"}, "detections GeoJSON", "sar", 1),
    ],
    ids=range(10),
)
def test_each_layout_gives_its_time_place_and_sensor(reader, text, options, layout, sensor, count):
    found = reader.one(text, **options)

    first, *others = rows(found)
    assert (found.layout, found.notes, len(others) + 1) == (layout, [], count)
    assert [first[name] for name in ("time", "lon", "lat", "sensor")] == [SEEN, -79.5, 8.5, sensor]


def test_flares_platforms_and_noise_are_no_boats(reader):
    found = reader.one(VIIRS)

    assert [each["quality"] for each in rows(found)] == [1, 2, 3, 8, 10]
    assert {each.reason: each.count for each in found.unusable} == {
        "It is noise, glint or glow": 4,
        "It is a gas flare": 1,
        "It is a platform": 1,
        "The quality flag is not one of a boat": 1,
    }
    assert "could not be told from boats" in reader.one(VIIRS.replace("QF_Detect", "x")).notes[0]


def test_a_match_that_the_provider_rejected_is_not_kept(reader):
    kept = [(e["provider_mmsi"], e["length_m"], e["score"]) for e in rows(reader.one(GFW))]

    assert kept == [(351000001, 31.5, 0.99), (None, 20, 0.98)]
    assert [each["length_m"] for each in rows(reader.one(GFW_OPTICAL))] == [31.5]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (BOTH, {}, "fit both AIS positions and satellite detections"),
        (GFW, {"sensor": "ais"}, "those of Global Fishing Watch detections"),
        (GFW, {"columns": {"vessel": "scene_id"}}, "--column has no field 'vessel'"),
        (VIIRS, {"vessel": "boat"}, "take no --vessel"),
        (NOAA, {"sensor": "sar"}, "holds AIS positions"),
        ("!AIVDM,1,1,,A,15M67FC000G?ufbE`FepT@3n00Sa,0*5F\n", {"sensor": "sar"}, "holds AIS"),
        (PLAIN, {}, "For satellite detections give --sensor"),
        (layer(POINT, time=f"{SEEN}Z"), {}, "For satellite detections give --sensor"),
        (layer(POINT, time=f"{SEEN}Z", detect_id=1), {}, "The sensor is unknown"),
        (layer(SQUARE, name="a", detect_id=1), {}, "Export each detection as a point"),
        (layer(SQUARE, name="a"), {"sensor": "sar"}, "Export each detection as a point"),
        (XVIEW3.replace("GRD_product_identifier", "x"), {}, "ESA_xView3_sceneName_mapping.csv"),
        (layer(POINT, scene_id="S2B_MSIL1C_20240305T081500_N0301"), {}, "The time is missing"),
        (PLAIN.replace("T08:15:00Z", ""), {"sensor": "sar"}, "a date and a time of day"),
    ],
    ids=range(14),
)
def test_a_file_is_never_taken_for_another_kind(reader, text, options, message):
    with pytest.raises(BadFile, match=message):
        reader.all(text, **options)


def test_what_only_looks_like_detections_loads_when_it_is_named(reader):
    footprint = layer(SQUARE, name="a", scene_id=SCENE)

    assert isinstance(reader.one(BOTH, sensor="ais"), Positions)
    assert isinstance(reader.one(footprint, region_type="area"), Boundaries)
