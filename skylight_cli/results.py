"""Saves a result a page at a time. A file appears whole, or not at all."""

import contextlib
import hashlib
import json
import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from skylight_cli import summaries
from skylight_cli.client import Json
from skylight_cli.errors import Failure, Usage
from skylight_cli.formats import CsvWriter, GeoJsonWriter, JsonWriter, facts_of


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
        first: list[Json] = []
        for page in pages:
            receipt = receipt or page.get("receipt")
            records = page["items"][: limit - count if limit else None]
            first += records[: summaries.MOST_SHOWN - len(first)]
            count += len(records)
            for writer in writers:
                writer.add(records, page.get("query", {}).get("cell"))
            if count == limit:
                break
        matching = page.get("count", count)
        if count != min(matching, limit or matching):
            raise Failure("incomplete", f"The API announced {matching} records and sent {count}.")
        facts = facts_of(page, count, typed)
        for writer in writers:
            writer.finish(facts)
    return summaries.summary(facts, given, first, receipt)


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
