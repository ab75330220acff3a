"""Links to the map. A link holds a query and never records, so it shows what its reader may see."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import shapely
from shapely import MultiPolygon

MAX_GEOMETRY_CHARS = 6000
TOO_LARGE = "The geometry is too large for a map link. Save it as an area, and search that."
NOT_ON_THE_MAP = ("by", "cell", "cells_across", "cells_in", "with_geometry")


def to_map(
    base: str, resource: str, query: Mapping[str, Any], geometry: MultiPolygon | None
) -> str | None:
    """Build a link to the map. The query is in the fragment, which a browser sends to no server."""
    fields = {"show": resource} | {k: v for k, v in query.items() if k not in NOT_ON_THE_MAP}
    if geometry is not None:
        if shapely.get_num_coordinates(geometry) > MAX_GEOMETRY_CHARS:
            return None  # No vertex packs into less than a character.
        text = json.dumps(geometry.__geo_interface__, separators=(",", ":"))
        fields["geometry"] = base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()
        if len(fields["geometry"]) > MAX_GEOMETRY_CHARS:
            return None
    return f"{base.rstrip('/')}/map#{urlencode(fields, doseq=True, safe=':@/')}"
