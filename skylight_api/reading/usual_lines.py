"""A shortcut for the usual line of NMEA: a position in one sentence, perhaps after a tag block.

Nine lines in ten are such, and unpacking many at once halves the time of decoding. A test checks
that the result is that of pyais, which decodes every other line.
"""

import re

import numpy as np
import pyarrow as pa
from pyais.util import checksum

_TAG = r"[abd-z]:[\w.-]{0,30}"
_LINE = re.compile(
    rf"""(?: \\ ( (?:{_TAG},){{0,9}} c:(\d{{9,13}}) (?:,{_TAG}){{0,9}} ) \* ([0-9A-F]{{2}}) \\ )?
    ! ( \w\wVDM,1,1,\d?,\w?, ([123B][0-W`-w]{{27}}) ,0 ) \* ([0-9A-F]{{2}}) \r?\n?""",
    re.ASCII | re.VERBOSE,
)
CLASS_B = 18
"""Its message lacks four of the bits that come before the speed in the types 1 to 3."""


def split(line: str) -> tuple[str, str | None] | None:
    """Return the payload and the tag block's time, if the line is usual and undamaged."""
    found = _LINE.fullmatch(line)
    if not found:
        return None
    tags, time, tags_sum, sentence, payload, sentence_sum = found.groups()
    if tags and checksum(tags.encode()) != int(tags_sum, 16):
        return None
    return (payload, time) if checksum(sentence.encode()) == int(sentence_sum, 16) else None


def unpack(payloads: list[str]) -> dict[str, pa.Array]:
    """Return the fields of position reports, as https://gpsd.gitlab.io/gpsd/AIVDM.html has them."""
    codes = np.frombuffer("".join(payloads).encode(), np.uint8).reshape(-1, 28) - 48
    sixes = np.where(codes > 40, codes - 8, codes).astype(np.int64)
    is_class_b = sixes[:, 0] == CLASS_B

    def bits(start: int, width: int) -> np.ndarray:
        """Each character holds six bits. Join those that the field touches, and cut it out."""
        part = sixes[:, start // 6 : (start + width + 5) // 6]
        joined = part @ 64 ** np.arange(part.shape[1])[::-1]
        return np.asarray((joined >> (-(start + width) % 6)) % 2**width)

    def field(start: int, width: int) -> np.ndarray:
        return np.where(is_class_b, bits(start - 4, width), bits(start, width))

    def degrees(start: int, width: int) -> np.ndarray:
        sign = 2 ** (width - 1)
        signed = (field(start, width) ^ sign) - sign
        return np.asarray(signed / 600_000).round(6)

    fields = {
        "message": sixes[:, 0],
        "mmsi": bits(8, 30),
        "sog": field(50, 10) / 10,
        "lon": degrees(61, 28),
        "lat": degrees(89, 27),
        "cog": field(116, 12) / 10,
    }
    return {name: pa.array(values) for name, values in fields.items()}
