"""Reads a CSV file: finds its header, and picks the needed columns from each row."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .fixes import BadFile

# The accepted headings for each column, in order of preference. Movebank's come first.
HEADINGS = {
    "animal": (
        *("individual-local-identifier", "animal-id", "animal", "individual-id", "individual"),
        *("individuo", "name", "nombre", "tag-local-identifier", "collar-id", "collar"),
        *("tag-id", "tag", "id"),
    ),
    "time": ("timestamp", "datetime", "date-time", "fecha-hora", "fecha-y-hora", "time", "hora"),
    "date": ("date", "fecha"),
    "lat": ("location-lat", "latitude", "latitud", "lat"),
    "lon": ("location-long", "longitude", "longitud", "lon", "long", "lng"),
    "visible": ("visible",),
}
TITLE_LINES = 30


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """The cells, under the keys of `HEADINGS`. A column that the file lacks gives ""."""
    overflows: bool
    """Whether it has more cells than the header, so they may be in the wrong columns."""


@dataclass(frozen=True)
class Table:
    headings: list[str]
    """The headings of the columns that were used."""
    rows: list[Row]


def read_table(path: Path) -> Table:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = list(file)
    except OSError as error:
        raise BadFile(f"It cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadFile('It is not UTF-8 text. Save it as "CSV UTF-8".') from None
    start, delimiter = _find_header(lines)
    (_, header), *records = _records(lines, start, delimiter)
    columns = _columns(header)
    rows = []
    for line, cells in records:
        cells += [""] * (len(header) - len(cells))
        named = dict.fromkeys(HEADINGS, "") | {key: cells[n] for key, n in columns.items()}
        rows.append(Row(line, named, overflows=any(cells[len(header) :])))
    return Table([header[index] for index in columns.values()], rows)


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not empty."""
    # Without `strict`, a stray quote would silently swallow the rows that follow it.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for record in reader:
            cells = [" ".join(cell.split()) for cell in record]
            if any(cells):
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise BadFile(f"Line {line} is not CSV ({error}). Look for a stray quote.") from None


def _find_header(lines: list[str]) -> tuple[int, str]:
    for index, line in enumerate(lines[:TITLE_LINES]):
        for delimiter in ",;\t|":
            names = set(map(_plain, line.split(delimiter)))
            if all(names.intersection(HEADINGS[key]) for key in ("lat", "lon")):
                return index, delimiter
    raise BadFile(
        f"No header has both a latitude {_choices('lat')} and a longitude {_choices('lon')}."
    )


def _columns(header: list[str]) -> dict[str, int]:
    names = [_plain(heading) for heading in header]
    columns = {}
    for key, headings in HEADINGS.items():
        found = next((heading for heading in headings if heading in names), None)
        if found:
            if names.count(found) > 1:
                raise BadFile(f"Two columns are called {found}. Remove or rename one.")
            columns[key] = names.index(found)
    if "animal" not in columns:
        raise BadFile(f"No column names the animal {_choices('animal')}. Add or rename one.")
    if "time" not in columns and "date" not in columns:
        raise BadFile(f"No column has the time {_choices('time')}. Rename the one that does.")
    return columns


def _plain(heading: str) -> str:
    """Normalize a heading, so that `Time (UTC)` matches `time` but `Time (local)` does not."""
    words = re.findall(r"[^\W_]+", heading.casefold())
    return "-".join(word for word in words if word not in ("utc", "gmt", "deg", "degrees"))


def _choices(key: str) -> str:
    return f"({', '.join(HEADINGS[key])})"
