"""Tables of vessels, as registries and spreadsheets write them."""

from datetime import datetime

import pandas
import pyogrio
import pytest

from skylight_api.errors import BadFile
from skylight_api.reading import registers
from skylight_api.reading.contents import Options
from skylight_api.reading.listings import ListedVessel

MMSI, IMO = 353000131, "9074729"
MARCH = {
    "start": datetime.fromisoformat("2024-03-01"),
    "end": datetime.fromisoformat("2024-03-31T23:59:59.999999"),
}


@pytest.fixture
def read(reader):
    return lambda text, **options: registers.read(
        reader.write(text), "list.csv", Options(**options), most=3
    )


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (f"{MMSI}\n", {"mmsi": MMSI}),
        (f"IMO {IMO}\n", {"imo": IMO}),
        (f"MMSI list\nMMSI\n{MMSI}.0\n", {"mmsi": MMSI}),
        ('ID,MMSI No.,Previous MMSI\n1,"353,000,131",5\n', {"mmsi": MMSI}),
        (
            f"IMO list\n\nVessel;Lloyd's/IMO Number;MMSI\nLuna;{IMO};N/A\n",
            {"imo": IMO, "name": "Luna"},
        ),
        (f"MMSI,Owner IMO number\n{MMSI},1234567\n", {"mmsi": MMSI}),
        ("vessel_id,name\nPANGA-07,Luna\n", {"tracker": "PANGA-07", "name": "Luna"}),
        (f"vessel_id\n{MMSI}\n", {"mmsi": MMSI}),
        (f"mmsi,from,to\n{MMSI},01/03/2024,31/03/2024\n", {"mmsi": MMSI} | MARCH),
        (f"OMI,Vigente desde,Vencimiento\n{IMO},2024-03-01,31-Mar-2024\n", {"imo": IMO} | MARCH),
        (
            f"IMO,Date listed,Date delisted\n{IMO},2024-03-01,-\n",
            {"imo": IMO, "start": MARCH["start"]},
        ),
        (f"IMO,from,to\n{IMO},1900-01-01,9999-12-31\n", {"imo": IMO}),
    ],
)
def test_the_ways_to_write_a_list(read, text, fields):
    register = read(text)
    assert (register.vessels, register.warnings) == ([ListedVessel(**fields)], [])


def test_dates_are_in_the_given_zone_unless_they_name_their_own(read):
    text = f"mmsi,from,to\n{MMSI},2024-03-01,2024-03-02T00:00:00Z\n"
    (vessel,) = read(text, tz="America/Panama").vessels
    assert (str(vessel.start), str(vessel.end)) == ("2024-03-01 05:00:00", "2024-03-02 00:00:00")


def test_a_workbook_has_numbers_and_dates_in_its_cells(read, reader):
    row = {"MMSI": [MMSI], "From": [MARCH["start"]], "To": [datetime.fromisoformat("2024-03-31")]}
    pyogrio.write_dataframe(pandas.DataFrame(row), reader.folder / "list.xlsx")
    assert read(reader.folder / "list.xlsx").vessels == [ListedVessel(mmsi=MMSI, **MARCH)]


def test_what_is_not_used_is_reported(read):
    register = read(f"Name,MMSI,Renewal\nLuna,{MMSI},2024-03-01\nSol,3.53E+08,\n")
    assert [each.name for each in register.vessels] == ["Luna"]
    for words in ("'3.53E+08'", "'Sol'", "dates under 'Renewal' were not used"):
        assert words in " ".join(register.warnings)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Name,Flag\nLuna,PAN\n", "A name alone"),
        ("MMSI\n", "no rows"),
        ("MMSI\n3.53E+08\n", "No row is usable"),
        ("MMSI\n1\n2\n3\n4\n", "more rows than the 3"),
        ("MMSI 1,MMSI 2\n1,2\n", "could each be the mmsi"),
        (f"MMSI,from\n{MMSI},01/02/2024\n", "--date-order"),
        (f"MMSI,to\n{MMSI},soon\n", "'soon' cannot be read as a date"),
        (f"MMSI,from,to\n{MMSI},2024-03-02,2024-03-01\n", "before it starts"),
    ],
)
def test_an_unclear_list_is_refused_with_its_cause(read, text, words):
    with pytest.raises(BadFile, match=f"^list.csv: .*{words}"):
        read(text)
