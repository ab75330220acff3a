"""Saves the sheets of an Excel or OpenDocument workbook as CSV, for the CSV reader."""

import csv
import zipfile
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path

import python_calamine as calamine

from mothership import workers
from skylight_api.errors import BadFile, TooLarge
from skylight_api.reading.files import File, NotData
from skylight_api.reading.findings import listed, printable, shown

OLD_EXCEL = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
"""Also the start of a workbook with a password, and of other Windows files, such as Thumbs.db."""
MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_SHEETS = 100
MAX_NAME_CHARACTERS = 100
HIDDEN = "The sheet is hidden. To load it, name it with --layer."
SAVE_AS_CSV = 'Save the sheet as "CSV UTF-8".'
LIMITS = workers.Limits("Reading the workbook", mebibytes=1400, seconds=600, advice=SAVE_AS_CSV)


def is_workbook(file: File) -> bool:
    if not file.starts_with(b"PK\x03\x04"):
        return file.starts_with(OLD_EXCEL)
    with zipfile.ZipFile(file.path) as archive:
        return not MEMBERS.isdisjoint(archive.namelist())


def sheets(
    file: File, wanted: str | None, folder: Path, most_bytes: int, limits: workers.Limits = LIMITS
) -> list[File]:
    """Save the wanted sheet, or else each visible one that is not empty, and return the files.

    A worker does it, because calamine holds a sheet as a full grid: two cells in opposite corners
    ask for hundreds of gigabytes, and the failure ends the process.
    """
    try:
        saved, hidden = workers.run_blocking(limits, _save, file, wanted, folder, most_bytes)
    except workers.Crashed:
        raise BadFile(
            f"The workbook is damaged, or has cells too far apart. {SAVE_AS_CSV}"
        ) from None
    except TooLarge as error:
        raise BadFile(str(error)) from None
    if len(saved) == 1 and not hidden:
        return [File(path, file.name, file.in_zip, is_sheet=True) for path in saved.values()]
    return [
        File(
            saved.get(name, folder),
            f"{file.name}/{printable(name)[:MAX_NAME_CHARACTERS]}",
            in_zip=True,
            is_sheet=True,
            unreadable=None if name in saved else HIDDEN,
        )
        for name in (*saved, *hidden)
    ]


def _save(
    file: File, wanted: str | None, folder: Path, most_bytes: int
) -> tuple[dict[str, Path], list[str]]:
    """Return the file of each sheet that was saved, and the names of the hidden sheets."""
    saved, hidden = {}, []
    try:
        with file.path.open("rb") as stream, calamine.load_workbook(stream) as workbook:
            for number, about in enumerate(_chosen(workbook, wanted)):
                if not wanted and about.visible != calamine.SheetVisibleEnum.Visible:
                    hidden.append(about.name)
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.height:
                    saved[about.name] = folder / f"sheet{number}"
                    most_bytes -= _write(sheet, saved[about.name], most_bytes)
    except calamine.PasswordError:
        raise BadFile("The workbook needs a password. Save it without one.") from None
    except calamine.CalamineError as error:
        refusal = BadFile if file.name.lower().endswith(SUFFIXES) else NotData
        raise refusal(f"The workbook is damaged or incomplete: {error}. {SAVE_AS_CSV}") from None
    if not saved:
        raise NotData("The workbook is empty.")
    return saved, hidden


def _chosen(
    workbook: calamine.CalamineWorkbook, wanted: str | None
) -> list[calamine.SheetMetadata]:
    tables = [s for s in workbook.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    if wanted:
        if found := [each for each in tables if each.name.casefold() == wanted.casefold()]:
            return found[:1]
        names = listed(each.name for each in tables)
        raise NotData(f"--layer {shown(wanted)} is not among the sheets: {names}.")
    if len(tables) > MAX_SHEETS:
        raise BadFile(f"The workbook has over {MAX_SHEETS} sheets. Choose one with --layer.")
    return tables


def _write(sheet: calamine.CalamineSheet, target: Path, most_bytes: int) -> int:
    """Write a line for each row, so that their numbers agree, and return the file's size."""
    with target.open("x", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        characters = 0
        for row in _rows(sheet):
            characters += writer.writerow(row)
            if characters > most_bytes:
                break
    size = target.stat().st_size
    if size > most_bytes:
        raise BadFile(
            f"The workbook unpacks to more than {most_bytes / 2**20:,.0f} MiB, "
            f"which is the limit for one of its size. {SAVE_AS_CSV}"
        )
    return size


def _rows(sheet: calamine.CalamineSheet) -> Iterator[list[str]]:
    # Midnight comes as a bare date. It is a time only in a column that has other times.
    timed = {n for row in sheet.iter_rows() for n, cell in enumerate(row) if type(cell) is datetime}
    for row in sheet.iter_rows():
        yield [_text(cell, n in timed) for n, cell in enumerate(row)]


def _text(cell: object, among_times: bool) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if type(cell) is date and among_times:
        return f"{cell} 00:00:00"
    return " ".join(str(cell).splitlines())
