"""Saves a result a page at a time. A file appears whole, or not at all."""

import contextlib
import csv
import hashlib
import json
import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from skylight_cli import summaries
from skylight_cli.client import Json
from skylight_cli.errors import Failure, Usage

# A spreadsheet runs a cell that starts with one of these. AIS lets a vessel call itself anything.
FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20")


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


def default_path(given: Namespace, body: Json) -> Path:
    digest = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:8]
    return Path("results", f"{given.command}-{given.action}-{digest}.json")


def save(
    pages: Iterable[Json], given: Namespace, typed: Json, headings: Callable[[], list[str]]
) -> Json:
    """Write all pages to the result's file, and return the summary."""
    limit = getattr(given, "limit", None)
    with contextlib.ExitStack() as stack:
        writers = _writers(stack, given, headings)
        count, receipt = 0, None
        for page in pages:
            receipt = receipt or page.get("receipt")
            records = page["items"][: limit - count if limit else None]
            count += len(records)
            cell = page.get("query", {}).get("cell")
            for writer in writers:
                as_squares = cell and isinstance(writer, GeoJsonWriter)
                writer.add([_with_square(e, cell) for e in records] if as_squares else records)
            if count == limit:
                break
        facts = _facts(page, count, limit, typed)
        for writer in writers:
            writer.finish(facts)
    # A last page could pass for the whole result, so only a single page is ever shown.
    return summaries.summary(facts, given, records if len(records) == count else [], receipt)


def _writers(
    stack: contextlib.ExitStack, given: Namespace, headings: Callable[[], list[str]]
) -> list[JsonWriter | CsvWriter]:
    flags = ("out", "csv", "geojson", "geometry", "file")
    paths = {name: getattr(given, name, None) for name in flags}
    named = [path.resolve() for path in paths.values() if path]
    if len(set(named)) < len(named):
        raise Usage("--out, --csv, --geojson, --geometry and --file must name different files.")
    result = stack.enter_context(_atomically(given.out))
    writers: list[JsonWriter | CsvWriter] = [JsonWriter(result)]
    if paths["csv"]:
        writers.append(CsvWriter(stack.enter_context(_atomically(given.csv)), headings))
    if paths["geojson"]:
        writers.append(GeoJsonWriter(stack.enter_context(_atomically(given.geojson))))
    return writers


def _facts(page: Json, count: int, limit: int | None, typed: Json) -> Json:
    matching = page.get("count", count)
    if count != min(matching, limit or matching):
        raise Failure("incomplete", f"The API announced {matching} records and sent {count}.")
    provenance, total = page.get("provenance"), page.get("total")
    coverage = (provenance or {}).get("coverage") or {}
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
        "link": page.get("link"),
    }


@contextlib.contextmanager
def _atomically(path: Path) -> Iterator[TextIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA) else value
    )
