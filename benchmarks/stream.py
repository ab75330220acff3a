"""A seeded NMEA stream with the traffic of a global feed: 100 million messages a day."""

import base64
import itertools
import string
from collections.abc import Iterator

import numpy as np
from pyais.util import checksum

VESSELS = 100_000
A_SECOND = 100_000_000 / 86_400
STATIONS = 500
DETAILS_EVERY = 20
"""One message in this many gives a vessel's details, in two sentences."""
START = 1_709_251_200
KNOTS = (0.5, 3.5, 11.0)
UNITS_A_DEGREE = 600_000

_ARMOUR = bytes.maketrans(
    f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/".encode(),
    bytes([*range(48, 88), *range(96, 120)]),
)
"""AIS writes six bits as one character, as base64 does, but in another alphabet."""


def messages() -> Iterator[bytes]:
    """Yield messages without end, each with a tag block that gives its station and time.

    The vessels report in turn, and never the same position twice. The encoder of pyais would take
    ten times as long as the benchmark.
    """
    dice, count = np.random.default_rng(1), itertools.count()
    lon, lat = dice.uniform(-170, 170, VESSELS), dice.uniform(-60, 60, VESSELS)
    knots, course = dice.choice(KNOTS, VESSELS), dice.uniform(0, 360, VESSELS)
    for turn in itertools.count():
        speed = knots * dice.uniform(0.9, 1.1, VESSELS)
        course = (course + dice.normal(0, 3, VESSELS)) % 360
        degrees = speed * VESSELS / A_SECOND / 3600 / 60
        lon += degrees * np.sin(np.radians(course)) / np.cos(np.radians(lat))
        lat += degrees * np.cos(np.radians(course))
        fixes = np.array([speed * 10, lon * UNITS_A_DEGREE, lat * UNITS_A_DEGREE, course * 10])
        for vessel, fix in enumerate(zip(*fixes.astype(int).tolist(), strict=True)):
            tag = b"s:R%d,c:%d" % (vessel % STATIONS, START + next(count) / A_SECOND)
            mmsi = 351_000_000 + vessel
            if (vessel + turn) % DETAILS_EVERY:
                yield _line(tag, b"1,1,,A,%s,0" % _position(mmsi, *fix))
            else:
                payload = _details(mmsi)
                first = _line(tag, b"2,1,1,A,%s,0" % payload[:60])
                yield first + _line(tag, b"2,2,1,A,%s,2" % payload[60:71])


def _position(mmsi: int, speed: int, lon: int, lat: int, course: int) -> bytes:
    """Encode a message of type 1, which has 168 bits."""
    place = (lon % 2**28) << 79 | (lat % 2**27) << 52
    bits = 1 << 162 | mmsi << 130 | speed << 108 | place | course << 40
    return base64.b64encode(bits.to_bytes(21)).translate(_ARMOUR)


def _details(mmsi: int) -> bytes:
    """Encode a message of type 5, with a name and a type. Its 424 bits are padded to 432."""
    name = sum(ord(each) % 64 << 114 - 6 * n for n, each in enumerate(f"VESSEL {mmsi}"))
    bits = 5 << 426 | mmsi << 394 | name << 200 | (30 if mmsi % 2 else 70) << 192
    return base64.b64encode(bits.to_bytes(54)).translate(_ARMOUR)


def _line(tag: bytes, fields: bytes) -> bytes:
    sentence = b"AIVDM," + fields
    return b"\\%s*%02X\\!%s*%02X\r\n" % (tag, checksum(tag), sentence, checksum(sentence))
