"""Links to the map. A link holds a query and never records, so it shows what its reader may see."""

import base64
import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

import shapely
from shapely import MultiPolygon

from skylight_api import records
from skylight_api.scope import Owner
from skylight_api.store.link_ids import LinkIds
from skylight_api.wording import Text

MAX_GEOMETRY_CHARS = 6000
TOO_LARGE = Text(
    "The geometry is too large for a map link. Save it as an area, and search that.",
    "La geometría es demasiado grande para un enlace al mapa. Guárdela como área y busque en ella.",
    "no_link",
)
USUAL_EVENTS = ("fishing", "rendezvous", "loitering", "gap")
"""What the local store finds for a query with no types."""
NOT_ON_THE_MAP = ("by", "cell", "cells_across", "cells_in", "with_geometry")


def without_names(
    query: Mapping[str, Any], owners: Mapping[str, Owner], link_ids: LinkIds
) -> dict[str, Any]:
    """Replace the ids of private regions and watch lists, which hold their names."""
    hidden = dict(query)
    if "regions" in query:
        hidden["regions"] = [link_ids.of(each, owners[each]) for each in query["regions"]]
    for field in query.keys() & {"watchlist", "not_on"}:
        hidden[field] = link_ids.of(query[field], owners[query[field]])
    return hidden


def readers(owners: Iterable[Owner]) -> records.Readers:
    """Say who can open a link that uses these owners' regions and watch lists."""
    kinds = {owner.kind for owner in owners}
    return "you" if "user" in kinds else "organisation" if "org" in kinds else "everyone"


def to_map(
    base: str, resource: str, query: Mapping[str, Any], geometry: MultiPolygon | None
) -> str | None:
    """Build a link to the map. The query is in the fragment, which a browser sends to no server."""
    fields = {"show": resource} | {k: v for k, v in query.items() if k not in NOT_ON_THE_MAP}
    if (
        resource == "events"
        and "cell" in query.get("by", ())
        and query.get("types") != ["detection"]
    ):
        # That layer shows hours, which detections lack. With no types, it would show only fishing.
        fields |= {"show": "effort", "types": query.get("types", USUAL_EVENTS)}
        if "cells_across" not in query:  # A figure for one cell holds only on the same grid.
            fields["cell"] = query["cell"]
    if geometry is not None:
        if shapely.get_num_coordinates(geometry) > MAX_GEOMETRY_CHARS:
            return None  # No vertex packs into less than a character.
        text = json.dumps(geometry.__geo_interface__, separators=(",", ":"))
        fields["geometry"] = base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()
        if len(fields["geometry"]) > MAX_GEOMETRY_CHARS:
            return None
    return f"{base.rstrip('/')}/map#{urlencode(fields, doseq=True, safe=':@/')}"
