"""Saves a result to a file, and summarises it."""

import contextlib
import hashlib
import json
import shlex
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

from skylight_cli import files
from skylight_cli.client import Json
from skylight_cli.errors import Failure, Usage

SHOWN_CHARS = 1200
"""Records are repeated in the summary if all of them fit in this. A part could pass for all."""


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
) -> list[files.JsonWriter | files.CsvWriter]:
    paths = {name: getattr(given, name, None) for name in ("out", "csv", "geojson", "geometry")}
    named = [path.resolve() for path in paths.values() if path]
    if len(set(named)) < len(named):
        raise Usage("--out, --csv, --geojson and --geometry must name different files.")
    result = stack.enter_context(files.atomically(given.out))
    writers: list[files.JsonWriter | files.CsvWriter] = [files.JsonWriter(result)]
    if paths["csv"]:
        writers.append(files.CsvWriter(stack.enter_context(files.atomically(given.csv)), headings))
    if paths["geojson"]:
        writers.append(files.GeoJsonWriter(stack.enter_context(files.atomically(given.geojson))))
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
