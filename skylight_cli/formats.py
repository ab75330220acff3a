"""Writes records as JSON, GeoJSON or CSV. The API's exports use these writers too."""

import csv
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, TextIO

Json = dict[str, Any]

SIGNS = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
FORMULA = re.compile(rf'^(?= *(?:{SIGNS}|[\t\r\n]))|(?<=[;\t\r\n])(?=[ "]*{SIGNS})')
"""Where a spreadsheet would begin to run a text. AIS lets a vessel call itself anything.

One that expects semicolons, as in most of Europe and Latin America, ignores the quotes around a
text, and begins a new cell at each semicolon or line break in it.
"""


class JsonWriter:
    """An object with a list of records, one to a line, and then the other facts."""

    opening = '{"records": ['

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._separator = "\n"
        file.write(self.opening)

    def add(self, records: Sequence[Json], cell: float | None = None) -> None:
        for record in records:
            self._file.write(self._separator + json.dumps(record, ensure_ascii=False))
            self._separator = ",\n"

    def finish(self, facts: Json) -> None:
        self._file.write(f"\n],{json.dumps(facts, ensure_ascii=False, indent=1)[1:]}\n")


class GeoJsonWriter(JsonWriter):
    opening = '{"type": "FeatureCollection", "features": ['

    def add(self, records: Sequence[Json], cell: float | None = None) -> None:
        """Add features. `cell` is the side of a grid's cells, if the records are its groups."""
        super().add([_feature(_with_square(each, cell) if cell else each) for each in records])


class CsvWriter:
    """A row for each record. Every row ends with the `constants`, if there are any."""

    def __init__(
        self,
        file: TextIO,
        headings_if_empty: Callable[[], list[str]],
        constants: Json | None = None,
    ) -> None:
        self._constants = {name: _cell(value) for name, value in (constants or {}).items()}
        self._rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        self._headings: list[str] = []
        self._headings_if_empty = headings_if_empty

    def add(self, records: Sequence[Json], cell: float | None = None) -> None:
        """Add rows. `cell` is the side of a grid's cells, if the records are its groups."""
        grid = {"cell_degrees": cell, "cell_corner": "south-west"} if cell else {}
        ending = grid | self._constants
        for record in map(_flatten, records):
            if not self._headings:
                self._headings = list(record)
                self._rows.writerow([*self._headings, *ending])
            cells = (_cell(record.get(heading)) for heading in self._headings)
            self._rows.writerow([*cells, *ending.values()])

    def finish(self, facts: Json) -> None:
        if not self._headings:
            self._rows.writerow(self._headings_if_empty())


def facts_of(page: Json, count: int, typed: Json) -> Json:
    """Return what a file says beside its `count` records. `typed` is added to the query."""
    matching = page.get("count", count)
    provenance, total = page.get("provenance"), page.get("total")
    coverage = (provenance or {}).get("coverage") or {}
    readers = page.get("link_readers", "everyone")
    status, reason = "found", None
    if not (total["count"] if total else count):
        status = "no_coverage" if coverage.get("status") == "none" else "nothing_found"
        reason = coverage.get("reason")
    if count < matching:
        reason = f"--limit kept {count} of {matching} records."
    return {
        "count": count,
        "status": status,
        "complete": count == matching,
        **({"reason": reason} if reason else {}),
        **({"total": total} if total else {}),
        "query": typed | page.get("query", {}),
        "provenance": provenance,
        **({"warnings": page["warnings"]} if page.get("warnings") else {}),
        "link": page.get("link"),
        **({"link_readers": readers} if readers != "everyone" else {}),
    }


def _with_square(group: Json, side: float) -> Json:
    """Add the outline of a grid's cell to its group."""
    west, south = group["cell_lon"], group["cell_lat"]
    if west is None:
        return group
    east, north = min(round(west + side, 9), 180), min(round(south + side, 9), 90)
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return group | {"geometry": {"type": "Polygon", "coordinates": [ring]}}


def _feature(record: Json) -> Json:
    point = {"type": "Point", "coordinates": [record.get("lon"), record.get("lat")]}
    geometry = point if record.get("lon") is not None else record.get("geometry")
    return {"type": "Feature", "geometry": geometry, "properties": _flatten(record)}


def _flatten(record: Json) -> Json:
    flat = {name: value for name, value in record.items() if name not in ("geometry", "evidence")}
    return flat | {f"evidence_{name}": value for name, value in record.get("evidence", {}).items()}


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return FORMULA.sub("'", value) if isinstance(value, str) else value
