"""What one file says of a sender holds for its positions in another."""

from skylight_api.reading.contents import Options
from tests.maritime.reading.test_nmea import MMSI, VOYAGE, fix, log, tagged


def test_a_later_log_names_a_vessel_and_unmasks_a_station(api):
    fixes = (f"{mmsi},2024-03-20T08:15:00Z,3,-84" for mmsi in (MMSI, 2190064, 2190065))
    (table := api.folder / "fixes.csv").write_text("\n".join(["mmsi,time,lat,lon", *fixes]))
    (static := api.folder / "static.nmea").write_text(
        log(*map(tagged, [*VOYAGE, fix(4, mmsi=2190064)]))
    )

    api.loader().load([table])
    (report,) = api.loader().load([static])

    assert (report.rows, report.added, report.repeated, report.details) == (2, 0, 0, 1)
    found = api.post("/v1/vessels/search", {}).json()["items"]
    assert {each["vessel_id"]: each["name"] for each in found} == {
        str(MMSI): "HAVET",
        "002190065": None,
    }


def test_a_type_that_was_forgotten_can_be_given_by_loading_the_file_again(api):
    fixes = (f"BEN,2024-03-10T{6 + n:02}:00:00Z,3,{n / 20 - 84},3" for n in range(3))
    (path := api.folder / "boats.csv").write_text("\n".join(["boat,time,lat,lon,speed", *fixes]))

    api.loader().load([path])
    (again,) = api.loader().load([path], Options(vessel_type="fishing"))

    assert (again.added, again.repeated) == (0, 3)
    assert api.skylight("events search --type fishing").column("hours") == [2]
