"""Reads a small table, such as a watch list, as cells of text."""

import csv
import io
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from skylight_api.errors import BadFile
from skylight_api.reading import conventions, delimited, times, values, workbooks
from skylight_api.reading.archives import reporting_damage
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, blaming
from skylight_api.reading.findings import shown
from skylight_api.reading.headings import PLAIN, Columns
from skylight_api.reading.tables import Batch, Table

MAX_BYTES = 8 * 2**20
MAX_CELLS = 1_000_000
WORKBOOK_LIMITS = replace(workbooks.LIMITS, mebibytes=400, seconds=20)
AS_WRITTEN = Options()


def rows(path: Path, options: Options = AS_WRITTEN, name: str | None = None) -> list[list[str]]:
    """Return the rows of a CSV file or a workbook's one sheet, trimmed and without blank rows.

    A date in a workbook is written as in ISO 8601. Errors call the file by `name`.
    """
    file = File(path, name or path.name)
    with blaming(file.name), tempfile.TemporaryDirectory(prefix="skylight-") as folder:
        if path.stat().st_size > MAX_BYTES:
            raise BadFile(f"The file is over the limit of {MAX_BYTES >> 20} MiB.")
        with reporting_damage():
            is_workbook = workbooks.is_workbook(file)
        if is_workbook:
            sheets = workbooks.sheets(file, options.layer, Path(folder), MAX_BYTES, WORKBOOK_LIMITS)
            file, *others = (sheet for sheet in sheets if not sheet.unreadable)
            if others:
                raise BadFile("The workbook has several sheets. Save the list's sheet by itself.")
        elif file.kind(options) != "delimited":
            raise BadFile("The file is not CSV or Excel.")
        with file.text(options) as text:
            return _split(text.read(), "," if file.is_sheet else None)


def dates(texts: Sequence[str], date_order: times.DateOrder | None = None) -> list[datetime | None]:
    """Read a column of dates or times as UTC. A date alone is its midnight, and a blank is None."""
    filled = pa.array([text.strip() or None for text in texts], pa.string())
    batch = Batch(pa.table({"place": pa.arange(1, len(texts) + 1), "time": filled}), done=1)
    table = Table("", "", Columns(PLAIN, {}, in_utc=True), "row", lambda _: iter([batch]))
    spelling = times.Spelling("UTC", conventions.date_order(table, date_order), day_numbers=True)
    midnights = pa.array([f"{text.strip()} 00:00" for text in texts], pa.string())
    with values.connect() as connection:
        as_times, as_dates = (
            times.parse(connection, each, spelling)["moment"].to_pylist()
            for each in (filled, midnights)
        )
    moments = [time or day for time, day in zip(as_times, as_dates, strict=True)]
    for text, moment in zip(texts, moments, strict=True):
        if text.strip() and moment is None:
            raise BadFile(f"{shown(text)} cannot be read as a date. Write it like 2026-03-25.")
    return moments


def _split(text: str, delimiter: str | None) -> list[list[str]]:
    if delimiter is None:
        # Commas also occur inside names, so the delimiter is the one that most lines have.
        lines = text.split("\n", delimited.MAX_TITLE_LINES)[: delimited.MAX_TITLE_LINES]
        delimiter = max("\t;|,", key=lambda each: sum(each in line for line in lines))
    if text.count(delimiter) + text.count("\n") > MAX_CELLS:
        raise BadFile(f"The table has more than the limit of {MAX_CELLS:,} cells.")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        trimmed = ([cell.strip().strip("\ufeff") for cell in row] for row in reader)
        return [row for row in trimmed if any(row)]
    except csv.Error as error:
        raise BadFile(f"Line {reader.line_num} is not valid CSV: {error}.") from None
