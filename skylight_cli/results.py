"""Saves a result a page at a time, and summarises it. A file appears whole, or not at all."""

import contextlib
import csv
import hashlib
import json
import os
import shlex
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from skylight_cli.client import Json
from skylight_cli.errors import Failure, Usage

SHOWN_CHARS = 1200
"""Records are repeated in the summary if all of them fit in this. A part could pass for all."""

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
        count = 0
        for page in pages:
            records = page["items"][: limit - count if limit else None]
            count += len(records)
            for writer in writers:
                writer.add(records)
            if count == limit:
                break
        facts = _facts(page, count, limit, typed)
        for writer in writers:
            writer.finish(facts)
    fits = len(records) == count and len(json.dumps(records[:50])) <= SHOWN_CHARS
    return _summary(facts, given) | ({"records": records} if fits and records else {})


def _writers(
    stack: contextlib.ExitStack, given: Namespace, headings: Callable[[], list[str]]
) -> list[JsonWriter | CsvWriter]:
    paths = {name: getattr(given, name, None) for name in ("out", "csv", "geojson", "geometry")}
    named = [path.resolve() for path in paths.values() if path]
    if len(set(named)) < len(named):
        raise Usage("--out, --csv, --geojson and --geometry must name different files.")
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
    uncovered = ((provenance or {}).get("coverage") or {}).get("status") == "none"
    found = total["count"] if total else count
    return {
        "count": count,
        "status": "found" if found else "no_coverage" if uncovered else "nothing_found",
        "complete": count == matching,
        **({"reason": f"--limit kept {count} of {matching} records."} if count < matching else {}),
        **({"total": total} if total else {}),
        "query": typed | page.get("query", {}),
        "provenance": provenance,
        "link": page.get("link"),
    }


def _summary(facts: Json, given: Namespace) -> Json:
    provenance = facts["provenance"] or {}
    coverage = provenance.get("coverage") or {}
    exports = {name: getattr(given, name, None) for name in ("csv", "geojson")}
    summary = {
        "status": facts["status"],
        "file": str(given.out),
        **{name: str(path) for name, path in exports.items() if path},
        **{name: facts.get(name) for name in ("count", "complete", "reason", "total")},
        **{name: facts["query"].get(name) for name in ("from", "to")},
        "regions": [
            "{name}; {source}; {precision}".format_map(each)
            for each in provenance.get("boundaries", [])
        ],
        "credits": [each["credit"] or each["name"] for each in provenance.get("datasets", [])],
        "coverage": coverage.get("status"),
        "cutoff": coverage.get("cutoff"),
        **{name: provenance.get(name) for name in ("queried_at", "synthetic", "warnings")},
        "link": facts["link"],
        "undo": _undo(given),
    }
    return {name: value for name, value in summary.items() if value not in (None, [])}


def _undo(given: Namespace) -> str | None:
    """The command that brings back the area or the whole list that has just been removed."""
    if given.action != "remove" or getattr(given, "mmsi", None):
        return None
    owner = ["--owner", given.owner] if given.owner else []
    return shlex.join(["skylight", given.command, "restore", given.name, *owner])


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
