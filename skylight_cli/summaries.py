"""The one line that a command prints: what an answer needs, without opening the result's file."""

import json
import shlex
from argparse import Namespace
from collections.abc import Sequence

from skylight_cli import citations
from skylight_cli.client import Json

SHOWN_CHARS = 2400
"""Records are repeated in the summary if all of them fit in this. A part could pass for all."""
SHOWN_EVENTS = 3
SHOWN_MATCHES = 5
MOST_SHOWN = 50
HISTORIES = ("ports", "meetings", "gaps", "fishing", "loitering")


def summary(facts: Json, given: Namespace, records: Sequence[Json], receipt: Json | None) -> Json:
    """Summarise a saved result. `records` are its first `MOST_SHOWN`."""
    provenance = facts["provenance"] or {}
    coverage = provenance.get("coverage") or {}
    boundaries = provenance.get("boundaries", [])
    exports = {name: getattr(given, name, None) for name in ("csv", "geojson")}
    shown = {
        "status": facts["status"],
        **citations.offered(receipt),
        "file": str(given.out),
        **{name: str(path) for name, path in exports.items() if path},
        **{name: facts.get(name) for name in ("count", "complete", "reason", "total")},
        **{name: facts["query"].get(name) for name in ("from", "to")},
        "regions": ["{name}; {source}; {precision}".format_map(each) for each in boundaries],
        "bounds": [each["bounds"] for each in boundaries if each.get("bounds")],
        "credits": [each["credit"] or each["name"] for each in provenance.get("datasets", [])],
        "coverage": coverage.get("status"),
        "cutoff": coverage.get("cutoff"),
        **{name: provenance.get(name) for name in ("queried_at", "synthetic", "warnings")},
        **{name: facts.get(name) for name in ("link", "link_readers")},
        "undo": _undo(given),
    }
    if given.command == "watchlists" and given.action in ("add", "remove"):
        shown |= {"entries": len(records[0]["entries"]), "warnings": records[0]["warnings"]}
    if given.command == "alerts":
        shown["warnings"] = facts.get("warnings") or _alerts_warnings(given, records)
    if given.action == "fired":
        shown["newest"] = [_brief_match(each) for each in records[:SHOWN_MATCHES]]
    elif given.action == "profile":
        shown["profiles"] = [_brief_profile(each, alone=len(records) == 1) for each in records]
    elif len(records) == facts["count"] and len(json.dumps(records)) <= SHOWN_CHARS:
        shown["records"] = records
    elif (given.command, given.action) in (("regions", "search"), ("areas", "list")):
        names = [each["name"] for each in records]
        shown |= {"names": names, "names_left_out": facts["count"] - len(names) or None}
    return {name: value for name, value in shown.items() if value not in (None, [])}


def _brief_profile(profile: Json, *, alone: bool) -> Json:
    """Shorten a profile. One of several keeps its counts and lists, but none of its events."""
    if not alone:
        names = ("vessel_id", "name", "imo", "flag", "type", "first_seen", "last_seen")
        totals = {
            name: history and {key: each for key, each in history.items() if key != "latest"}
            for name, history in ((name, profile[name]) for name in HISTORIES)
        }
        return {name: profile[name] for name in (*names, "lists")} | totals
    brief = dict(profile)
    for name in HISTORIES:
        if history := profile[name]:
            latest = [_brief_event(each) for each in history["latest"][:SHOWN_EVENTS]]
            brief[name] = history | {"latest": latest}
    return brief


def _brief_event(event: Json) -> Json:
    brief = {name: event[name] for name in ("start", "end", "hours", "lon", "lat")}
    if event["ongoing"]:
        brief["ongoing"] = True
    if event["evidence"]["port"]:
        brief["port"] = event["evidence"]["port"]
    if event["other_vessel_id"]:
        sides = ("vessel_id", "name", "other_vessel_id", "other_name")
        brief |= {name: event[name] for name in sides}
    return brief


def _alerts_warnings(given: Namespace, alerts: Sequence[Json]) -> list[str]:
    if given.action not in ("add", "list"):
        return []
    return [f"{each['name']}: {warning}" for each in alerts for warning in each["warnings"]]


def _brief_match(fired: Json) -> Json:
    event = fired["event"]
    brief = {name: fired[name] for name in ("alert", "fired_at", "unread", "link")}
    about = {name: event[name] for name in ("label", "vessel_id", "name", "synthetic")}
    then = _brief_event(event) | ({"verdict": event["verdict"]} if event["verdict"] else {})
    return brief | about | {"when_it_fired": then}  # It may have ended, or been matched, since.


def _undo(given: Namespace) -> str | None:
    """Return the command that brings back the area or the whole list that was just removed."""
    vessels = any(getattr(given, name, None) for name in ("mmsi", "imo", "vessels", "file"))
    if given.action != "remove" or given.command == "alerts" or vessels:
        return None
    owner = ["--owner", given.owner] if given.owner else []
    return shlex.join(["skylight", given.command, "restore", given.name, *owner])
