"""The API's requests. Each docstring here becomes a description in OpenAPI."""

from functools import cache
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from skylight_api.reading.contents import RegionType, VesselType

MAX_PAGE = 10_000
MAX_LISTED_VESSELS = 5000
MAX_FIELDS = 50

EventType = Literal[
    "fishing", "rendezvous", "loitering", "gap",
    "dark_rendezvous", "area_visit", "speed_range", "detection",
]  # fmt: skip
Grouping = Literal["day", "month", "type", "flag", "vessel", "region"]


@cache
def _zones() -> set[str]:
    return available_timezones() - {"localtime", "Factory"}


def _zone(name: str) -> str:
    if name not in _zones():
        raise ValueError("not an IANA time zone, such as America/Panama")
    return name


def _plausible(moment: AwareDatetime) -> AwareDatetime:
    if not 1900 <= moment.year <= 2200:
        raise ValueError("the year must be from 1900 to 2200")
    return moment


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Mmsi = Annotated[str, Field(pattern=r"^[0-9]{1,9}$"), AfterValidator(lambda text: text.zfill(9))]
Moment = Annotated[AwareDatetime, AfterValidator(_plausible)]
OwnerName = Annotated[str, Field(max_length=1100)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]

# Every list of a request has a length, and stops at its first wrong item: an error costs far more
# than the item that caused it.
T = TypeVar("T")
Few = Annotated[list[T], Field(max_length=50, fail_fast=True)]
Mmsis = Annotated[list[Mmsi], Field(max_length=MAX_LISTED_VESSELS, fail_fast=True)]


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )


class Body(Model):
    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, given: Any) -> Any:
        """Refuse a body with many unknown keys at once, and not with an error for each."""
        if isinstance(given, dict) and len(given) > MAX_FIELDS:
            raise ValueError(f"it has {len(given):,} fields, and no request has so many")
        return given


class Query(Body):
    regions: Few[Text] = []
    """Only what lies in any of these regions. Each is an id, or a name that fits just one."""
    geometry: dict[str, Any] | None = None
    """Only what lies in these GeoJSON polygons. Give this or `regions`."""
    flags: Annotated[list[Text], Field(max_length=300, fail_fast=True)] = []
    """Only those of any of these countries, by ISO code or name."""
    source: Literal["local", "live"] | None = None
    """By default the live source for a user who has linked an account, and otherwise the local."""
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE)] = 1000
    """The most items in this page."""
    cursor: Annotated[str, Field(max_length=200)] | None = None
    """The `next` of the page before, sent with the same query."""

    @model_validator(mode="after")
    def _one_area(self) -> Self:
        if self.regions and self.geometry is not None:
            raise ValueError("give regions or a geometry, not both")
        return self


class RegionQuery(Query):
    name: Text | None = None
    """Only regions whose name, country or territory has these words."""
    types: Few[RegionType] = []
    """Only regions of any of these types."""
    at: tuple[Longitude, Latitude] | None = None
    """Only regions that hold this point: longitude, then latitude."""


class RegionSearch(RegionQuery):
    """Regions. `regions` picks them by name or id, and `geometry` those that it touches."""

    with_geometry: bool = False
    """Whether each record has its whole outline. A page then has 20, or fewer large ones."""


class RegionAggregate(RegionQuery):
    """Counts of regions."""

    by: Few[Literal["type", "flag"]] = []
    """What to group by. With nothing, there is one total."""


class ActivityQuery(Query):
    start: Moment | None = Field(None, alias="from")
    """The period's first moment. Without it, the period starts with the data."""
    end: Moment | None = Field(None, alias="to")
    """The period's last moment, which counts too. Without it, the period ends with the data."""
    tz: Annotated[str, AfterValidator(_zone)] = "UTC"
    """The IANA zone in which days and months are counted. Times in results are always UTC."""
    mmsi: Mmsis = []
    """Only any of these vessels."""
    imo: Annotated[str, Field(pattern=r"^[0-9]{7}$")] | None = None
    """Only vessels that have sent this IMO number."""
    name: Text | None = None
    """Only vessels that have sent a name with this text in it, whatever its case and accents."""
    watchlist: Text | None = None
    """Only the vessels on this watch list, by name or id."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("the period ends before it starts")
        return self


class Grouped(Model):
    by: Few[Grouping] = []
    """What to group by. With nothing, there is one total."""


class EventSearch(ActivityQuery):
    """Events that overlap the period, and have a position in the area during it."""

    types: Few[EventType] = []
    """Only events of any of these types. The last four come from the live source alone."""
    vessel_types: Few[VesselType] = []
    """Only events of vessels of any of these types."""


class EventAggregate(Grouped, EventSearch):
    """Counts of the events that the same search finds."""


class PresenceSearch(ActivityQuery):
    """Positions in the area and the period, or the vessels that sent them."""

    types: Few[VesselType] = []
    """Only vessels of any of these types."""


class PresenceAggregate(Grouped, PresenceSearch):
    """Counts of the positions or the vessels that the same search finds."""


class Owned(Body):
    name: Text
    """What its owner calls it."""
    owner: OwnerName = "user"
    """`user` for yourself, `org` for your only organisation, or `org:ID`."""


class NewArea(Owned):
    """An area of interest."""

    geometry: dict[str, Any]
    """GeoJSON polygons, in WGS 84."""
    replace: bool = False
    """Whether it may take the place of another outline of that name, which can be restored."""


class WatchlistChange(Owned):
    """Vessels to put on a watch list, or to take off it."""

    mmsi: Mmsis = []
    """The vessels. To remove none of them is to remove the list, which can be restored."""


class Restoration(Body):
    """An area or a watch list to bring back."""

    name: Text
    """Its name, for the version that was removed last, or the id of one removed version."""
    owner: OwnerName = "user"
    """`user` for yourself, `org` for your only organisation, or `org:ID`."""
    replace: bool = False
    """Whether it may take the place of a current one of that name, which can then be restored."""
