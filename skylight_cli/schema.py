"""The meaning of each field, from the API's own description."""

from collections.abc import Iterator

from skylight_cli.client import Json

RECORDS = {
    "events": "Event",
    "vessels": "Vessel",
    "regions": "Region",
    "tracks": "Position",
    "areas": "Region",
    "watchlists": "Watchlist",
    "alerts": "Alert",
}
RECORDS_OF_ACTIONS = {
    "aggregate": "Group",
    "removed": "Removed",
    "profile": "Profile",
    "fired": "Fired",
}
RESULT = """\
A result file
  records: the records below, or for an aggregate the groups.
  count: the number of records in the file.
  status: found; nothing_found; or no_coverage, where nothing could have been found.
  complete: false if records were left out.
  reason: why there is no coverage, or why records were left out.
  total: for an aggregate, the figures without grouping.
  query: the query as it was understood, with the period in UTC.
  provenance: see Provenance.
  link: the same query on the map.
  link_readers: `you` or `organisation`, if the link uses a private area or watch list.
"""


def describe(openapi: Json, about: str | None) -> str:
    schemas = openapi["components"]["schemas"]
    records = [RECORDS[about]] if about else list(dict.fromkeys(RECORDS.values()))
    records += ["Fired", "Event"] if about == "alerts" else ["Fired"] * (about is None)
    names = [*records, *["Evidence"] * ("Event" in records)]
    names += ["Profile", "Identity", "History", "ListedOn"] if "Vessel" in records else []
    names += ["WatchlistEntry"] if {"Vessel", "Watchlist"} & set(records) else []
    names += ["Removed"] if about in (None, "areas", "watchlists") else []
    names += ["Group", "Provenance", "Boundary", "Dataset", "Coverage"]
    described = (name for name in names if name in schemas)  # An older API lacks some.
    return "\n".join([RESULT, *("".join(_lines(name, schemas[name])) for name in described)])


def fields(openapi: Json, record: str) -> list[str]:
    return list(openapi["components"]["schemas"][record]["properties"])


def _lines(name: str, schema: Json) -> Iterator[str]:
    yield f"{name}: {schema['description']}\n"
    for field, about in schema["properties"].items():
        yield f"  {field} ({_type(about)}): {' '.join(about['description'].split())}\n"


def _type(about: Json) -> str:
    if "anyOf" in about:
        return " or ".join(map(_type, about["anyOf"]))
    if "items" in about:
        return f"list of {_type(about['items'])}"
    if "enum" in about:
        return "|".join(about["enum"])
    return str(about.get("$ref", "").rpartition("/")[2] or about.get("format") or about["type"])
