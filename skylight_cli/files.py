"""Writes results a page at a time. A file appears whole, or not at all."""

import contextlib
import csv
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from skylight_cli.client import Json

# A spreadsheet runs a cell that starts with one of these. AIS lets a vessel call itself anything.
FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20")


@contextlib.contextmanager
def atomically(path: Path) -> Iterator[TextIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class JsonWriter:
    """An object with a list of records, one to a line, and then the other facts."""

    opening = '{"records": ['

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._separator = "\n"
        file.write(self.opening)

    def add(self, records: Sequence[Json]) -> None:
        for record in records:
            self._file.write(self._separator + json.dumps(record, ensure_ascii=False))
            self._separator = ",\n"

    def finish(self, facts: Json) -> None:
        self._file.write(f"\n],{json.dumps(facts, ensure_ascii=False, indent=1)[1:]}\n")


class GeoJsonWriter(JsonWriter):
    opening = '{"type": "FeatureCollection", "features": ['

    def add(self, records: Sequence[Json]) -> None:
        super().add([_feature(record) for record in records])


class CsvWriter:
    def __init__(self, file: TextIO, headings_if_empty: Callable[[], list[str]]) -> None:
        self._rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        self._headings: list[str] = []
        self._headings_if_empty = headings_if_empty

    def add(self, records: Sequence[Json]) -> None:
        for record in map(_flatten, records):
            if not self._headings:
                self._headings = list(record)
                self._rows.writerow(self._headings)
            self._rows.writerow(_cell(record.get(heading)) for heading in self._headings)

    def finish(self, facts: Json) -> None:
        if not self._headings:
            self._rows.writerow(self._headings_if_empty())


def _feature(record: Json) -> Json:
    point = {"type": "Point", "coordinates": [record.get("lon"), record.get("lat")]}
    geometry = point if record.get("lon") is not None else record.get("geometry")
    return {"type": "Feature", "geometry": geometry, "properties": _flatten(record)}


def _flatten(record: Json) -> Json:
    flat = {name: value for name, value in record.items() if name not in ("geometry", "evidence")}
    return flat | {f"evidence_{name}": value for name, value in record.get("evidence", {}).items()}


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = json.dumps(value, ensure_ascii=False)
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA) else value
    )
