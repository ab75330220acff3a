"""The interface between the API and a source of data. Times here are UTC, with no zone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

import pyarrow as pa

from skylight_api import records
from skylight_api.countries import fold
from skylight_api.geometry import Area
from skylight_api.regions import Region

MAX_RESULTS = 1_000_000
TIME = pa.timestamp("us")
EARLIEST, LATEST = datetime.fromisoformat("1900-01-01"), datetime.fromisoformat("2201-01-01")

FIXES = pa.schema(
    [
        *[("mmsi", pa.int32()), ("time", TIME)],
        *[(name, pa.float64()) for name in ("lon", "lat", "sog", "cog")],
        *[("suspect", pa.bool_()), ("synthetic", pa.bool_())],
    ]
)
IDENTITIES = pa.schema(
    [
        *[("mmsi", pa.int32()), ("other_names", pa.list_(pa.string()))],
        *[(name, pa.string()) for name in ("name", "imo", "call_sign", "flag", "type")],
        *[("length_m", pa.float64()), ("synthetic", pa.bool_())],
    ]
)
EVIDENCE = pa.struct(
    [
        *[(name, pa.float64()) for name in ("matching_hours", "mean_speed_kn", "distance_nm")],
        *[("from_shore_nm", pa.float64()), ("closest_m", pa.float64())],
        *[("steps", pa.int64()), ("source_event", pa.string()), ("detection_type", pa.string())],
        *[("estimated_length_m", pa.float64()), ("score", pa.float64())],
    ]
)
BOUNDS = ("west", "south", "east", "north")
CHOSEN = ("chosen", "other_chosen")
"""Whether each of an event's vessels meets the selection."""
EVENTS = pa.schema(
    [
        *[(name, pa.string()) for name in ("id", "type", "label", "rule")],
        *[("start", TIME), ("end", TIME), ("mmsi", pa.int32()), ("other_mmsi", pa.int32())],
        *[(name, pa.float64()) for name in ("hours", "lon", "lat", "end_lon", "end_lat")],
        *[(name, pa.string()) for name in ("name", "flag", "vessel_type")],
        *[(name, pa.string()) for name in ("other_name", "other_flag", "other_vessel_type")],
        *[("partly_outside", pa.bool_()), ("synthetic", pa.bool_()), ("evidence", EVIDENCE)],
        *[(name, pa.float64()) for name in BOUNDS],
        *[(name, pa.bool_()) for name in ("ongoing", *CHOSEN)],
    ]
)


@dataclass(frozen=True)
class Vessels:
    """Conditions that must all hold for one vessel. An empty one holds for any."""

    mmsi: frozenset[int] | None = None
    imo: str | None = None
    name: str | None = None
    flags: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()

    @property
    def particular(self) -> bool:
        """Whether the conditions name certain vessels, and not a kind of vessel."""
        return self.mmsi is not None or bool(self.imo or self.name)

    def admit(
        self,
        mmsi: int | None,
        imos: Sequence[str | None],
        names: Sequence[str | None],
        flag: str | None,
        type: str | None,
    ) -> bool:
        return (
            (self.mmsi is None or mmsi in self.mmsi)
            and (not self.flags or flag in self.flags)
            and (not self.types or type in self.types)
            and (self.imo is None or self.imo in imos)
            and (self.name is None or any(self._names(each) for each in names if each))
        )

    def _names(self, name: str) -> bool:
        assert self.name is not None
        sought = fold(self.name)
        return sought in fold(name) if sought else self.name in name


@dataclass(frozen=True)
class Selection:
    area: Area | None = None
    start: datetime = EARLIEST
    end: datetime = LATEST
    """The period includes this moment."""
    tz: str = "UTC"
    vessels: Vessels = Vessels()
    event_types: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Basis:
    coverage: records.Coverage
    datasets: list[records.Dataset]
    warnings: list[str] = field(default_factory=list)


class Source(Protocol):
    """One user's view of one state of the data. What it cannot answer raises `Unanswerable`."""

    @property
    def kind(self) -> Literal["local", "live"]: ...

    @property
    def version(self) -> str:
        """The state of the data. Two sources with the same version give the same answers."""

    def regions(self) -> list[Region]: ...

    def events(self, selection: Selection) -> pa.Table:
        """Return the selected events as an `EVENTS` table, sorted by start and id."""

    def tracks(self, selection: Selection, *, whole: bool) -> Iterator[pa.Table]:
        """Yield `FIXES` tables, sorted by vessel and time, with no vessel split between two.

        They hold all positions in the area, and may hold others. With `whole`, no position of a
        vessel is left out between two consecutive rows that are both in the area.
        """

    def identities(self, vessels: Vessels) -> pa.Table:
        """Return the vessels as an `IDENTITIES` table."""

    def basis(self, selection: Selection, *, for_events: bool) -> Basis: ...

    def warnings(self) -> list[str]:
        """What an answer must say about the records read so far, such as unreadable ones."""
