"""The options and labels that a file is loaded with, and the results that its reader returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

import pyarrow as pa
from pydantic import with_config
from shapely import MultiPolygon

from skylight_api.reading.protection import Protection

RegionType = Literal["eez", "mpa", "area"]
VesselType = Literal[
    "fishing", "cargo", "tanker", "passenger", "tug", "pleasure", "military", "other"
]  # fmt: skip
SpeedUnit = Literal["kn", "tenths", "kmh", "ms", "mph", "ignore"]
Sensor = Literal["viirs", "sar", "optical"]
"""What a satellite saw a vessel by: its lights at night, radar, or daylight."""
Station = Literal["base_station", "aid_to_navigation", "aircraft", "beacon", "buoy"]
"""What a sender is, where a file shows that it is no vessel."""

POSITIONS = pa.schema(
    [
        ("mmsi", pa.int32()),  # Null where `tracker` is set, and only there.
        ("time", pa.timestamp("us")),  # UTC
        ("lon", pa.float64()),  # Both are null in a row that only describes its sender.
        ("lat", pa.float64()),
        # Any of the rest may be null, and is so where AIS says "not available".
        ("sog", pa.float64()),
        ("cog", pa.float64()),
        ("name", pa.string()),
        ("imo", pa.string()),
        ("call_sign", pa.string()),
        ("vessel_type", pa.string()),
        ("length_m", pa.float64()),
        ("tracker", pa.string()),  # The id of a vessel that has no MMSI, as the file writes it.
        ("station", pa.string()),  # A `Station`, in a row with no position.
    ]
)

DETECTIONS = pa.schema(
    [
        ("time", pa.timestamp("us")),  # UTC
        ("lon", pa.float64()),
        ("lat", pa.float64()),
        ("sensor", pa.string()),  # A `Sensor`.
        # Any of the rest may be null.
        ("scene", pa.string()),
        ("length_m", pa.float64()),
        ("score", pa.float64()),
        ("quality", pa.int8()),  # VIIRS's flag.
        ("provider_mmsi", pa.int32()),  # The vessel that the file's provider matched it to.
    ]
)

UNDATED = datetime.fromisoformat("1990-01-01")
"""The time of details from a table with no times, which is the earliest that a row can have."""

Progress = Callable[[str, float], None]
"""Receives the current step's name, and how much of it is done, from 0 to 1."""


@dataclass(frozen=True)
class Options:
    """Settings for a file that is ambiguous by itself. Each is a flag of `skylight-api load`."""

    date_order: Literal["dmy", "mdy"] | None = None
    tz: str = "UTC"
    """The zone of times that name none."""
    crs: str | None = None
    """The projection of a layer that declares none."""
    layer: str | None = None
    """A layer of a GeoPackage, a Shapefile in a zip, or a sheet of a workbook."""
    name_field: str | None = None
    region_type: RegionType | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """From a field, such as "lon" or "vessel", to the file's own heading."""
    vessel: str | None = None
    """The MMSI or the text id of the one vessel in a file that has no column for it."""
    vessel_type: VesselType | None = None
    """The type of the vessels that declare none in the file."""
    speed_unit: SpeedUnit | None = None
    encoding: str | None = None
    """Of text that is not UTF-8, such as "cp1252"."""
    sensor: Sensor | Literal["ais"] | None = None
    """What made the points, if they are satellite detections or could be taken for such."""
    max_unpacked_bytes: int | None = None
    """Lowers the limit on what an archive may unpack to."""


@dataclass(frozen=True)
class Labels:
    """What the person who loads files states about them. Results repeat it."""

    credit: str | None = None
    """The provider to name in an answer."""
    coarse: bool = False
    """Whether the outlines are rough."""
    synthetic: bool = False
    """Whether the positions are made up."""


@with_config(use_attribute_docstrings=True)
@dataclass(frozen=True)
class Finding:
    """Rows that were left out, or were changed, for one reason."""

    reason: str
    """What was the matter."""
    count: int
    """How many rows it concerns."""
    examples: list[str]
    """The first few: where each is, and its value."""


@dataclass(frozen=True)
class Contents:
    name: str
    """The file's name, with the member's if it came from an archive."""
    layout: str
    """Such as "NOAA CSV" or "Marine Regions GeoPackage"."""
    credit: str | None
    """The data's provider, where the layout shows it."""
    rows: int
    """The number of rows that were read, usable or not."""
    unusable: list[Finding]
    adjusted: list[Finding]
    details: int = field(default=0, kw_only=True)
    """The rows that describe a vessel and have no position."""
    notes: list[str] = field(default_factory=list, kw_only=True)
    """What was assumed about the whole file."""

    @property
    def usable(self) -> int:
        """The number of rows that gave a position, a detection or a boundary."""
        return self.rows - self.details - sum(finding.count for finding in self.unusable)


@dataclass(frozen=True)
class Positions(Contents):
    parquet: Path
    """The rows to store, with the schema `POSITIONS`, in any order, repeats included.

    They are the positions, the details, and a few rows that mark each station.
    """
    assumed_type: VesselType | None = None
    """The type of the rows that were added for vessels that declare none."""


@dataclass(frozen=True)
class Detections(Contents):
    parquet: Path
    """The rows to store, with the schema `DETECTIONS`, in any order, repeats included."""


@dataclass(frozen=True)
class Boundary:
    name: str
    type: RegionType
    number: str | None
    """Its MRGID or WDPA id."""
    country: str | None
    """ISO 3166 alpha-3."""
    territory: str | None
    """Such as "Galapagos", where the file has a field for it."""
    geometry: MultiPolygon
    """From `skylight_api.geometry.normalise`."""
    repair: str | None
    protection: Protection | None = None
    """For a site of the WDPA, or a parcel of one."""
    parcels: tuple["Boundary", ...] = ()
    """The parcels that a site was joined from, where they have ids of their own."""


@dataclass(frozen=True)
class Boundaries(Contents):
    boundaries: list[Boundary]
