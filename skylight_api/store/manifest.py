"""The one mutable file of a partition. It names the immutable files that make up its data."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, PlainSerializer

FORMAT: Literal[2] = 2
"""Format 1 had a watch list's vessels as an array of numbers, and nothing under `removed`."""

PositionTime = Annotated[
    datetime,
    AfterValidator(lambda moment: moment.replace(tzinfo=None)),
    PlainSerializer(lambda moment: moment.replace(tzinfo=UTC), datetime, when_used="json"),
]
"""UTC. Like the positions it has no zone in memory, and in JSON it says so."""


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Load(Stored):
    """One file that was loaded."""

    number: int
    """What `skylight-api remove` takes. It counts from 1 for each owner."""
    key: int
    """Marks its rows. It orders the loads of all owners by age."""
    at: datetime
    """When it was loaded."""
    name: str
    """The file's name."""
    layout: str
    """The kind of file."""
    credit: str | None
    """The provider to name in an answer."""
    digest: str
    """Of the file, and of the options and labels that it was loaded with."""
    parts: int = 1
    """How many loads came from that file. An archive can make several."""
    rows: int
    """Its usable positions or boundaries."""
    synthetic: bool = False
    """Whether it is made-up demo data."""
    coarse: bool = False
    """Whether its boundaries were declared to be rough."""
    first: PositionTime | None = None
    """Its first position, in UTC."""
    last: PositionTime | None = None
    """Its last position, in UTC."""
    regions: str | None = None
    """The file that holds its boundaries."""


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


class Manifest(Stored):
    format: Literal[1, 2] = FORMAT
    owner: str
    revision: str = ""
    """Random, and new with each change."""
    last_number: int = 0
    loads: list[Load] = []
    days: dict[date, str] = {}
    """The file of positions for each UTC day."""
    areas: dict[str, str] = {}
    """The file for each area of interest, by key."""
    watchlists: dict[str, Watchlist] = {}
    removed: list[Removed] = []
    """Oldest first."""

    def files(self) -> set[str]:
        boundaries = {load.regions for load in self.loads if load.regions}
        return {*self.days.values(), *self.area_files(), *boundaries}

    def area_files(self) -> set[str]:
        """The files of the areas, with those that can be restored."""
        removed = {each.content for each in self.removed if isinstance(each.content, str)}
        return {*self.areas.values(), *removed}
