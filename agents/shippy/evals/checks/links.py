"""Finds map links in text, and reads the query in one."""

import base64
import json
import re
import zlib
from urllib.parse import parse_qs, urlsplit

from .reference import Json

# An installation without a public URL gives links that start with the path.
LINK = re.compile(r"""(?:https?://[^\s<>()\[\]"'`#]+)?/map#[^\s<>()\[\]"'`]+""")
LISTS = {"regions", "mmsi", "types", "vessel_types", "flags"}
MAX_GEOMETRY_BYTES = 1 << 20


def in_text(text: str) -> list[str]:
    return list(dict.fromkeys(link.rstrip(".,;:!?*") for link in LINK.findall(text)))


def read(link: str) -> tuple[str, Json]:
    """Return the link's resource and query, or raise `ValueError` if it has none."""
    given = parse_qs(urlsplit(link).fragment)
    query: Json = {name: values if name in LISTS else values[0] for name, values in given.items()}
    try:
        if "geometry" in query:
            packed = base64.urlsafe_b64decode(query["geometry"])
            text = zlib.decompressobj().decompress(packed, MAX_GEOMETRY_BYTES)
            query["geometry"] = json.loads(text)
        return query.pop("show"), query
    except (zlib.error, KeyError) as error:
        raise ValueError(f"{link} holds no query: {error!r}") from None
