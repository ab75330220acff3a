"""A file that is being loaded: its name, its kind, and the errors that name it."""

import codecs
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, TextIO

from skylight_api.errors import BadFile
from skylight_api.reading.contents import Options

HEAD_CHARACTERS = 65_536
MAX_LINE_CHARACTERS = 1_000_000
FORMATS = "CSV, Parquet, Excel, NMEA, GPX, KML, GeoJSON, GeoPackage or Shapefile"
XML_RECORDS = ("vessel", "row", "POSITION")
"""What AISHub and MarineTraffic call the element for a position."""
FOR_HOST_NAMES = ("idna", "punycode")
"""No file is in these encodings, and decoding them takes quadratic time."""
SAVE_AS_UTF8 = (
    'Save it as UTF-8 (in a spreadsheet, "CSV UTF-8"), or name its encoding, '
    "as in --encoding cp1252 or --encoding utf-16."
)


class NotData(BadFile):
    """The file holds neither positions nor boundaries. In an archive, it is skipped."""


Kind = Literal[
    "delimited",
    "parquet",
    "nmea",
    "geojson",
    "geopackage",
    "shapefile",
    "kml",
    "gpx",
    "json",
    "xml",
]
SIGNATURES: dict[bytes, Kind] = {
    b"PAR1": "parquet",
    b"SQLite format 3\0": "geopackage",
    b"\0\0\x27\x0a": "shapefile",
}


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """As the user knows it, such as "zones.zip/eez.shp"."""
    in_zip: bool = False
    """Whether it is one of several in an archive or a workbook."""
    is_sheet: bool = False
    """Whether it is a workbook's sheet, saved as CSV in UTF-8."""
    unreadable: str | None = None
    """Why it holds no data, if unpacking has shown that already."""

    @property
    def stem(self) -> str:
        return PurePosixPath(re.sub(r"\.(gz|bz2|zst)$", "", self.name)).stem

    def starts_with(self, *signatures: bytes) -> bool:
        with self.path.open("rb") as stream:
            return stream.read(max(map(len, signatures))).startswith(signatures)

    def text(self, options: Options, errors: str = "strict") -> TextIO:
        encoding = None if self.is_sheet else options.encoding
        with contextlib.suppress(LookupError, ValueError):  # The latter is for a NUL in the name.
            codec = codecs.lookup(encoding or "utf-8-sig").name
            if codec not in FOR_HOST_NAMES:
                return self.path.open(encoding=codec, errors=errors)
        raise BadFile(f"--encoding {options.encoding} is not a known encoding.")

    def kind(self, options: Options) -> Kind:
        if self.unreadable:
            raise NotData(self.unreadable)
        if self.is_sheet:
            return "delimited"
        with self.text(options, errors="replace") as text:
            for signature, kind in SIGNATURES.items():
                if self.starts_with(signature):
                    return kind
            head = text.read(HEAD_CHARACTERS).lstrip("\ufeff \t\n")
        if not head:
            raise NotData("The file is empty.")
        if head.startswith("<"):
            if root := re.search(r"<(?:\w+:)?(gpx|kml|Document|Folder|Placemark)[\s>]", head):
                return "gpx" if root[1] == "gpx" else "kml"
            if re.search(rf"<({'|'.join(XML_RECORDS)})\s[^<>]{{0,999}}\b(MMSI|mmsi)=", head):
                return "xml"
            raise NotData(f"Other XML, such as VRT, is not read. Save the data as {FORMATS}.")
        if re.match(r"\{|\[\s*[{\[\]]", head) or self.name.lower().endswith("json"):
            is_map = re.search(r'"(features|geometry|properties|coordinates)"\s*:', head)
            return "json" if re.search(r'(?i)"mmsi"\s*:', head) and not is_map else "geojson"
        if re.search(r"!..VD[MO],\d,\d,", head):
            return "nmea"
        if head.count("\0") > len(head) / 1000 + 1:
            # Passing over a table in UTF-16 would lose its rows.
            refusal = BadFile if self.name.lower().endswith((".csv", ".tsv", ".txt")) else NotData
            raise refusal(f"The file is not {FORMATS}, or its text is not UTF-8. {SAVE_AS_UTF8}")
        return "delimited"


def read_line(text: TextIO) -> str:
    line = text.readline(MAX_LINE_CHARACTERS + 1)
    if len(line) > MAX_LINE_CHARACTERS:
        raise BadFile(f"A line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
    return line


@contextlib.contextmanager
def blaming(name: str) -> Iterator[None]:
    """Add the file's name to every error in the block, so that no reader has to."""
    try:
        yield
    except BadFile as error:
        raise BadFile(f"{name}: {error}") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "the given encoding").upper()
        raise BadFile(f"{name}: The text is not valid {encoding}. {SAVE_AS_UTF8}") from None
    except OSError as error:
        raise BadFile(f"{name}: The file cannot be read: {error.strerror or error}.") from None
