"""Positions and small tables in Excel."""

from datetime import datetime, timedelta

import pytest

from mothership import workers
from skylight_api.errors import BadFile
from skylight_api.reading import archives, cells, workbooks
from tests.maritime.reading.samples import TRACK, column, workbook, zipped

MIDNIGHT = datetime.fromisoformat("2024-03-05")
HEADER = ["MMSI", "Time", "Lat", "Lon"]
FIX = [351000001, MIDNIGHT + timedelta(hours=8, minutes=15), 8.5, -79.5]


@pytest.fixture(autouse=True)
def already_in_a_worker(monkeypatch):
    """Spares each test the start of a process."""
    monkeypatch.setenv(workers.MARK, "1")


def test_typed_cells_are_read_below_a_title_and_keep_their_row_numbers(reader):
    sheet = [
        [],
        [None, "Patrulla, año 2024"],
        [None, *HEADER, "Name"],
        [None, *FIX, 'LA "NIÑA",\nII'],
        [None, 351000001, MIDNIGHT, 8.123456789012, -79, 7],
        [None, "Total", 2],
    ]
    found = reader.one(workbook(Hoja1=sheet), "fixes.xlsx", encoding="cp1252")
    assert (found.name, found.layout) == ("fixes.xlsx", "plain workbook")
    assert column(found, "time") == [FIX[1], MIDNIGHT]
    assert column(found, "lat") == [8.5, 8.123456789012]
    assert column(found, "name") == ['LA "NIÑA", II', "7"]
    assert found.unusable[0].examples == ["row 6: 'Total'"]


def test_a_date_needs_its_time_of_day(reader):
    row = [351000001, MIDNIGHT, 8.5, -79.5]
    both = [["MMSI", "Date", "Lat", "Lon", "Time"], [*row, timedelta(hours=8, minutes=15)]]
    assert column(reader.one(workbook(a=both)), "time") == [FIX[1]]
    assert "a date and a time of day" in reader.refusal(workbook(a=[HEADER, row]))


def test_each_visible_sheet_of_positions_is_read_unless_one_is_chosen(reader):
    other = [HEADER, [351000002, *FIX[1:]]]
    book = workbook(Notes=[["By Ana"]], March=[HEADER, FIX], April=other, Empty=[], _Old=other)
    march, april = reader.all(book, "b.xlsx")
    assert (march.name, column(april, "mmsi")) == ("b.xlsx/March", [351000002])
    notes, old = march.adjusted[0].examples
    assert notes.startswith("b.xlsx/Notes: No column") and old == f"b.xlsx/_Old: {workbooks.HIDDEN}"
    assert column(reader.one(book, layer="_old"), "mmsi") == [351000002]
    assert "'March', 'April'" in reader.refusal(book, layer="May")


def test_a_faulty_sheet_names_the_flag_that_passes_over_it(reader):
    book = workbook(Fixes=[HEADER, FIX], Ports=[["Port", "Lat", "Lon"], ["Vacamonte", 8.9, -79.7]])
    message = reader.refusal(book)
    assert message.startswith("upload/Ports: ") and "--layer" in message


def test_in_an_archive_other_office_files_are_skipped(reader):
    thumbnails = workbooks.OLD_EXCEL + bytes(600)
    members = {"a.xlsx": workbook(a=[HEADER, FIX]), "Thumbs.db": thumbnails}
    assert reader.rows(zipped(members)) == reader.rows(TRACK)
    assert "damaged" in reader.refusal(zipped({"a.csv": TRACK, "b.xls": thumbnails}))


def test_a_workbook_may_not_expand_without_limit(reader, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 2**16)
    monkeypatch.setattr(archives, "MAX_EXPANSION", 1)
    assert "unpacks to more than" in reader.refusal(workbook(a=[["x" * 2**17]]))
    sparse = '<row><c r="A1"><v>1</v></c></row><row r="999"><c r="ZZ999"><v>1</v></c></row>'
    assert "The workbook unpacks to more than" in reader.refusal(workbook(a=sparse))


@pytest.mark.slow
def test_cells_in_opposite_corners_do_not_end_the_process(reader, monkeypatch):
    monkeypatch.delenv(workers.MARK)
    corners = '<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'
    with pytest.raises(BadFile, match=r"list\.xlsx: .* Save the sheet as"):
        cells.rows(reader.write(workbook(a=corners), "list.xlsx"))


@pytest.mark.parametrize(
    "content",
    [
        workbook(a=[["Licences"], [], ["IMO", "Name", "From"], [9074729, " A, B ", MIDNIGHT]]),
        "\ufeffLicences\r\n;;\r\nIMO;Name;From\r\n9074729; A, B ;2024-03-05\r\n",
    ],
    ids=["Excel", "CSV"],
)
def test_a_small_table_is_given_as_text(reader, content):
    title, *rest = cells.rows(reader.write(content))
    assert title[0] == "Licences"
    assert rest == [["IMO", "Name", "From"], ["9074729", "A, B", "2024-03-05"]]


def test_a_small_table_is_one_sheet_within_a_limit(reader, monkeypatch):
    with pytest.raises(BadFile, match="several sheets"):
        cells.rows(reader.write(workbook(a=[[1]], b=[[2]])))
    monkeypatch.setattr(cells, "MAX_CELLS", 5)
    with pytest.raises(BadFile, match="limit of 5 cells"):
        cells.rows(reader.write(TRACK))


def test_a_column_of_dates_is_never_guessed_at():
    assert cells.dates(["05/03/2024", "", "25/03/2024 08:15"]) == [
        MIDNIGHT,
        None,
        FIX[1].replace(day=25),
    ]
    for texts, words in ((["05/03/2024"], "order of day and month"), (["soon"], "'soon'")):
        with pytest.raises(BadFile, match=words):
            cells.dates(texts)
