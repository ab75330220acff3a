"""What one owner has at one version of their table: loads, files of rows, areas and watch lists."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from skylight_api.reading.contents import VesselType

ONE_DAY = timedelta(days=1)

PositionTime = Annotated[
    datetime,
    AfterValidator(lambda moment: moment.replace(tzinfo=None)),
    PlainSerializer(lambda moment: moment.replace(tzinfo=UTC), datetime, when_used="json"),
]
"""UTC. Like the positions it has no zone in memory, and in JSON it says so."""


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Span(Stored):
    """A period in which a feed was heard, by the times of its messages."""

    start: PositionTime
    """Its first moment, in UTC."""
    end: PositionTime
    """Its last moment, in UTC."""


class Load(Stored):
    """One file that was loaded, or what one run of a feed brought on one UTC day."""

    number: int
    """What `skylight-api remove` takes. It counts from 1 for each owner."""
    key: int
    """Marks its rows. It orders the loads of all owners by age."""
    at: datetime
    """When it was loaded, or begun."""
    name: str
    """The file's name, or the feed's."""
    layout: str
    """The kind of file."""
    credit: str | None
    """The provider to name in an answer."""
    digest: str
    """Of the file, and of the options and labels that it was loaded with."""
    parts: int = 1
    """How many loads came from that file. An archive can make several."""
    rows: int
    """Its usable positions, detections or boundaries."""
    synthetic: bool = False
    """Whether it is made-up demo data."""
    coarse: bool = False
    """Whether its boundaries were declared to be rough."""
    assumed_type: VesselType | None = None
    """The type that was given for its vessels that declare none."""
    first: PositionTime | None = None
    """Its first position, in UTC."""
    last: PositionTime | None = None
    """Its last position, in UTC."""
    regions: str | None = None
    """The file that holds its boundaries."""
    detections: str | None = Field(default=None, exclude_if=lambda name: not name)
    """The file that holds its satellite detections. `first` and `last` are then theirs."""
    heard: list[Span] = Field(default=[], exclude_if=lambda spans: not spans)
    """When its feed was heard, in order. A file has none."""
    last_batch: str = Field(default="", exclude_if=lambda id: not id)
    """The id of its feed's latest batch."""


def as_text(vessels: Iterable[int]) -> str:
    """Write the vessels as a watch list keeps them."""
    return " ".join(f"{mmsi:09d}" for mmsi in sorted(vessels))


def _from_format_1(vessels: Any) -> Any:
    if isinstance(vessels, list) and all(isinstance(mmsi, int) for mmsi in vessels):
        return as_text(vessels)
    return vessels


class Watchlist(Stored):
    name: str
    mmsi: Annotated[str, BeforeValidator(_from_format_1)]
    """Separated by spaces. Every query reads the manifest, and text costs almost nothing to parse
    or to copy. Only a list that is used is turned into numbers."""
    entries: str = ""
    """JSON of the entries that have an IMO number, a text id or dates."""

    def vessels(self) -> set[int]:
        return set(map(int, self.mmsi.split()))


class Removed(Stored):
    """An area or a watch list that can still be restored."""

    id: str
    key: str
    """What it was kept under, in `areas` or in `watchlists`."""
    name: str
    at: datetime
    content: str | Watchlist
    """An area's file, or the list."""


@dataclass(frozen=True)
class DataFile:
    """A Parquet file that the table's log names."""

    name: str
    """Its path within the table."""
    day: date | None
    """The UTC day of its rows. A file of records has none."""
    size: int
    rows: int
    oldest: int
    """The least key of the loads that it may hold."""
    newest: int
    last_batch: int = 0
    """The highest batch that it holds, of any load."""

    def may_hold(self, keys: Iterable[int]) -> bool:
        return any(self.oldest <= key <= self.newest for key in keys)

    def may_hold_after(self, key: int, batch: int) -> bool:
        """Whether it may hold rows of that load from a higher batch."""
        return self.may_hold([key]) and self.last_batch > batch


@dataclass
class Manifest:
    revision: str = ""
    """It changes with each commit, and is empty if the owner has nothing."""
    last_number: int = 0
    loads: list[Load] = field(default_factory=list)
    """In order of their numbers. A load that grows is replaced here, and never edited."""
    load_days: dict[int, dict[date, int]] = field(default_factory=dict)
    """For each load's key, the UTC days on which it has rows, with its highest batch on each.

    A file is one batch, numbered 0. A feed's batches have rising, not consecutive, numbers.
    """
    row_files: dict[date, frozenset[DataFile]] = field(default_factory=dict)
    areas: dict[str, str] = field(default_factory=dict)
    """The file for each area of interest, by key."""
    watchlists: dict[str, Watchlist] = field(default_factory=dict)
    alert_files: dict[str, str] = field(default_factory=dict)
    """The files that hold the alerts and what has fired, by subject. `alerting` reads them."""
    removed: list[Removed] = field(default_factory=list)
    """Oldest first."""
    batches: dict[date, dict[int, int]] = field(default_factory=dict)
    """`load_days` by day. It names a day's rows, and compaction leaves it as it is."""
    days: dict[date, str] = field(default_factory=dict)
    """For each day with rows, a hash of its `batches`."""

    def draft(self) -> "Manifest":
        """Return a copy that can be edited."""
        return replace(
            self,
            loads=list(self.loads),
            load_days=dict(self.load_days),
            row_files=dict(self.row_files),
            areas=dict(self.areas),
            alert_files=dict(self.alert_files),
            watchlists=deepcopy(self.watchlists),
            removed=deepcopy(self.removed),
        )

    def change_loads(self, add: dict[int, dict[date, int]], drop: Iterable[int] = ()) -> None:
        """Note the days of new or grown loads, and drop other loads. Both are given by key."""
        dropped = set(drop)
        self.loads = [load for load in self.loads if load.key not in dropped]
        self.load_days = {k: v for k, v in (self.load_days | add).items() if k not in dropped}
        batches: defaultdict[date, dict[int, int]] = defaultdict(dict)
        for key, days in sorted(self.load_days.items()):
            for day, batch in days.items():
                batches[day][key] = batch
        self.batches = dict(sorted(batches.items()))
        self.days = {day: hashed(each) for day, each in self.batches.items()}

    def put(self, load: Load) -> None:
        """Replace the load that has this one's key, or else add it with the next number."""
        for index, each in enumerate(self.loads):
            if each.key == load.key:
                self.loads[index] = load
                return
        self.last_number += 1
        load.number = self.last_number
        self.loads.append(load)

    def loads_since(self, earlier: "Manifest") -> list[Load]:
        """Return the loads that are new, or have grown."""
        old = {load.key: load for load in earlier.loads}
        return [
            load
            for load in self.loads
            if (old.get(load.key), earlier.load_days.get(load.key) or None)
            != (load, self.load_days.get(load.key) or None)
        ]

    def change_files(self, add: Iterable[DataFile], drop: Iterable[DataFile] = ()) -> None:
        """Add and drop files of rows."""
        for file in add:
            assert file.day
            self.row_files[file.day] = self.row_files.get(file.day, frozenset()) | {file}
        for file in drop:
            assert file.day
            self.row_files[file.day] -= {file}
            if not self.row_files[file.day]:
                del self.row_files[file.day]

    def files_of(self, *days: date) -> list[DataFile]:
        """Return those days' files, in an order that is always the same."""
        files = (file for day in days for file in self.row_files.get(day, ()))
        return sorted(files, key=lambda file: file.name)

    def all_row_files(self) -> set[DataFile]:
        return {file for files in self.row_files.values() for file in files}

    def outline_files(self) -> set[str]:
        return self.boundary_files() | self.detection_files() | self.area_files()

    def detection_files(self) -> set[str]:
        return {load.detections for load in self.loads if load.detections}

    def boundary_files(self) -> set[str]:
        return {load.regions for load in self.loads if load.regions}

    def area_files(self) -> set[str]:
        """The files of the areas, with those that can be restored, and of the alerts."""
        removed = {each.content for each in self.removed if isinstance(each.content, str)}
        return {*self.areas.values(), *removed, *self.alert_files.values()}

    def inputs(self, day: date) -> str:
        """Name the rows that a day's digest takes from this owner. With none, it is empty."""
        return "".join(f"{each}:{self.days[each]} " for each in around(day) if each in self.days)


def around(day: date) -> tuple[date, date, date]:
    """Return the days whose rows a day's digest rests on."""
    return day - ONE_DAY, day, day + ONE_DAY


def hashed(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
