"""Builds a request's body from the flags."""

import base64
import json
from argparse import Namespace
from datetime import datetime
from pathlib import Path
from typing import Any

from skylight_cli import periods
from skylight_cli.arguments import finite
from skylight_cli.client import Json
from skylight_cli.errors import Usage

PAGE = 10_000
MAX_GEOMETRY_BYTES = 12 << 20
MAX_LIST_BYTES = 8 << 20
PASSED_ON = (
    *("regions", "types", "vessel_types", "flags", "name", "at", "mmsi", "imo", "watchlist"),
    *("near", "radius", "buffer", "vessels", "not_on", "verdicts", "by", "cell"),
    *("source", "owner", "replace", "date_order", "encoding", "unread"),
)


def body(given: Namespace, now: datetime) -> Json:
    flags = vars(given)
    query = {name: flags[name] for name in PASSED_ON if flags.get(name) is not None}
    if flags.get("geometry"):
        query["geometry"] = _read_geometry(given.geometry)
    if flags.get("file"):
        query["file"] = _read_list(given.file)
    if "period" in flags:
        query |= _period(given, now)
    if "limit" in flags:
        outlines = given.command == "regions" and flags.get("geojson")
        query |= {"with_geometry": True} if outlines else {}
        query["limit"] = min(given.limit or PAGE, PAGE)
    return _for_alert(given, query) if given.command == "alerts" else query


def _for_alert(given: Namespace, query: Json) -> Json:
    """Add the alert's name. Its search goes apart, since that can have a vessel's `name`."""
    if given.action == "add":
        owner = query.pop("owner", "user")
        return {"name": given.alert, "owner": owner, "search": query}
    return query | {"name": given.alert} if getattr(given, "alert", None) is not None else query


def as_typed(given: Namespace) -> Json:
    """Return what was typed and not sent to the API, which a reader of the result still needs."""
    flags = vars(given)
    typed = {"command": f"{given.command} {given.action}", "period": flags.get("period")}
    typed["geometry"] = flags.get("geometry") and str(given.geometry)
    return {name: value for name, value in typed.items() if value}


def _period(given: Namespace, now: datetime) -> Json:
    if given.period and (given.start or given.end):
        raise Usage("Give --period, or --from and --to, but not both.")
    tz = periods.zone(given.tz or "UTC")
    query = {"tz": tz.key}
    for side, (name, text) in enumerate([("from", given.start), ("to", given.end)]):
        if text := text or given.period:
            query[name] = periods.span(text, tz, now)[side].isoformat()
    return query


def _read_list(path: Path) -> Json:
    """Pack a file of vessels for the API, which has the readers for CSV and Excel."""
    with path.open("rb") as file:
        content = file.read(MAX_LIST_BYTES + 1)
    if len(content) > MAX_LIST_BYTES:
        raise Usage(f"{path} is over {MAX_LIST_BYTES >> 20} MiB. Delete the columns not needed.")
    return {"name": path.name, "content": base64.b64encode(content).decode()}


def _read_geometry(path: Path) -> Any:
    if path.stat().st_size > MAX_GEOMETRY_BYTES:
        raise Usage(f"{path} is over {MAX_GEOMETRY_BYTES >> 20} MiB. Have it loaded as a region.")
    try:
        return json.loads(path.read_bytes(), parse_constant=finite, parse_float=finite)
    except (ValueError, RecursionError) as error:
        raise Usage(f"{path} is not GeoJSON: {error}.") from None
