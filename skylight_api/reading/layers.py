"""The common form in which the readers of maps, such as GeoJSON and KML, return features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shapely.geometry.base import BaseGeometry

from skylight_api.errors import BadFile

# A layer is held whole, so its size is checked before it is read.
MAX_FEATURES = 500_000
MAX_CELLS = 20_000_000
MAX_BYTES = 512 * 2**20

TIME = "time"
TRACK = "track"
"""The field for the name of a GPX or KML track, which is often its vessel's only id."""


@dataclass(frozen=True)
class Feature:
    fields: dict[str, object]
    geometry: BaseGeometry | None
    """None if it is missing or cannot be parsed."""
    along: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """For a track, columns with a value for each vertex. One of them is `TIME`."""


@dataclass(frozen=True)
class Layer:
    name: str
    """The file's name."""
    title: str
    """What to call a lone polygon that has no name."""
    format: str
    crs: str | None
    features: list[Feature]

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(name for e in self.features for name in (*e.fields, *e.along)))


def check_size(features: int, cells: int = 0, size: int = 0) -> None:
    """Refuse a layer with too many features, too many values of fields, or too many bytes."""
    for amount, most, limit in (
        (features, MAX_FEATURES, f"{MAX_FEATURES:,} features"),
        (cells, MAX_CELLS, f"{MAX_CELLS:,} values in its fields"),
        (size, MAX_BYTES, f"{MAX_BYTES >> 20} MiB"),
    ):
        if amount > most:
            raise BadFile(f"The layer has more than the limit of {limit}. Export a part of it.")
