"""Puts the query of a skylight result on the analyst's map, in place of what is there."""

import argparse
import base64
import json
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

LISTS = {"regions", "vessels", "mmsi", "types", "vessel_types", "verdicts", "flags"}
UNASKED_TYPES = ["fishing", "rendezvous", "loitering", "gap"]
# The API gives some fields a different meaning for each resource. In the state, each has one.
RENAMED = {
    "events": {"types": "event_types"},
    "effort": {"types": "event_types"},
    "vessels": {"types": "vessel_types"},
    "tracks": {"types": "vessel_types"},
    "regions": {name: f"region_{name}" for name in ("types", "name", "flags", "at")},
}


def state_of(link: str) -> dict[str, Any]:
    """Every key that affects what is shown, so that nothing of an earlier query is left."""
    given = parse_qs(urlsplit(link).fragment)
    fields = {name: _value(name, values) for name, values in given.items()}
    layer, geometry = fields.pop("show"), fields.pop("geometry", None)
    time = {end: fields.pop(end) for end in ("from", "to") if end in fields}
    fields.pop("tz", None)  # It only says how an aggregate counted its days.
    return {
        "layers": [layer],
        "filters": {RENAMED[layer].get(name, name): value for name, value in fields.items()},
        "time": time,
        "drawn": geometry and json.loads(zlib.decompress(base64.urlsafe_b64decode(geometry))),
        "view": None,
        "timeline": None,
    }


def _value(name: str, values: list[str]) -> Any:
    if name in ("at", "near"):
        return [float(value) for value in values]
    if name in ("radius", "buffer", "cell"):
        return float(values[0])
    return values if name in LISTS else values[0]


def _link_in(path: Path) -> str:
    try:
        link = json.loads(path.read_text())["link"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"{path} is not a result of skylight ({error!r}). Give its summary's `file`.")
    if not link:
        sys.exit(
            "That result has no link, so it cannot be shown. Save a large geometry as an area."
        )
    return str(link)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path, help="the JSON file of a search or an aggregate")
    parser.add_argument("--effort", action="store_true", help="draw the events' hours by cell")
    arguments = parser.parse_args()
    state = state_of(_link_in(arguments.result))
    if arguments.effort:
        if state["layers"] not in (["events"], ["effort"]):
            sys.exit("--effort needs a search or an aggregate of events.")
        if state["filters"].get("event_types") == ["detection"]:
            sys.exit("Satellite detections have no hours. Show them without --effort.")
        state["layers"] = ["effort"]
        # With no types the layer shows only fishing, and would not add up to the result's total.
        state["filters"].setdefault("event_types", UNASKED_TYPES)
    # A merge patch would mix the new filters with the old.
    patch = [{"op": "add", "path": f"/{key}", "value": value} for key, value in state.items()]
    command = ["agent", "state", "patch", "-"]
    sys.exit(subprocess.run(command, input=json.dumps(patch), text=True, check=False).returncode)


if __name__ == "__main__":
    main()
