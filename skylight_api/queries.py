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
from skylight_api.wording import Text

MAX_PAGE = 10_000
MAX_LISTED_VESSELS = 5000
MAX_FEW = 50
MAX_FIELDS = 50
MAX_LIST_FILE_BYTES = 8 << 20
DEFAULT_CELL_DEGREES = 0.1
DIGITS, IMO_DIGITS = r"^[0-9]{1,9}$", r"^[0-9]{7}$"

EventType = Literal[
    "fishing", "rendezvous", "loitering", "gap", "area_visit", "port_visit",
    "dark_rendezvous", "speed_range", "detection",
]  # fmt: skip
Grouping = Literal["day", "month", "type", "flag", "vessel", "region", "cell", "verdict"]
Verdict = Literal["matched", "unmatched", "unknown"]
ONLY_DETECTIONS = Text(
    "only satellite detections have a verdict, so ask for events of that type alone",
    "solo las detecciones por satélite tienen veredicto, así que pida solo eventos de ese tipo",
)


@cache
def _zones() -> set[str]:
    return available_timezones() - {"localtime", "Factory"}


def _zone(name: str) -> str:
    if name not in _zones():
        raise ValueError(
            Text(
                "not an IANA time zone, such as America/Panama",
                "no es una zona horaria de la IANA, como America/Panama",
            )
        )
    return name


def _plausible(moment: AwareDatetime) -> AwareDatetime:
    if not 1900 <= moment.year <= 2200:
        raise ValueError(
            Text("the year must be from 1900 to 2200", "el año debe estar entre 1900 y 2200")
        )
    return moment


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Digits = Annotated[str, Field(pattern=DIGITS)]
Mmsi = Annotated[Digits, AfterValidator(lambda text: text.zfill(9))]
Zone = Annotated[str, AfterValidator(_zone)]
Moment = Annotated[AwareDatetime, AfterValidator(_plausible)]
OwnerName = Annotated[str, Field(max_length=1100)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]

# Every list of a request has a length, and stops at its first wrong item: an error costs far more
# than the item that caused it.
T = TypeVar("T")
Few = Annotated[list[T], Field(max_length=MAX_FEW, fail_fast=True)]
Many = Annotated[list[T], Field(max_length=MAX_LISTED_VESSELS, fail_fast=True)]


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
            raise ValueError(
                Text(
                    "it has {:,} fields, and no request has so many",
                    "tiene {:,} campos, y ninguna solicitud tiene tantos",
                ).format(len(given))
            )
        return given


class Query(Body):
    regions: Few[Words] = []
    """Only what lies in any of these regions. Each is an id, or a name that fits just one."""
    geometry: dict[str, Any] | None = None
    """Only what lies in these GeoJSON polygons. Give this, `regions` or `near`."""
    near: tuple[Longitude, Latitude] | None = None
    """Only what lies within `radius` of this point: longitude, then latitude."""
    radius: Annotated[float, Field(gt=0, le=3000)] | None = None
    """The distance from `near`, in nautical miles."""
    buffer: Annotated[float, Field(gt=0, le=500)] | None = None
    """Grows the regions or the geometry by this many nautical miles."""
    flags: Annotated[list[Words], Field(max_length=300, fail_fast=True)] = []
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
            raise ValueError(
                Text(
                    "give regions or a geometry, not both",
                    "indique regiones o una geometría, no ambas",
                )
            )
        outlined = bool(self.regions) or self.geometry is not None
        if self.near and outlined:
            raise ValueError(
                Text(
                    "give near and a radius, or regions or a geometry, not both",
                    "indique un punto y un radio, o bien regiones o una geometría, no ambos",
                )
            )
        if (self.near is None) != (self.radius is None):
            raise ValueError(
                Text(
                    "near and radius go together: a point, and nautical miles from it",
                    "el punto y el radio van juntos: un punto, y las millas náuticas desde él",
                )
            )
        if self.buffer and not outlined:
            raise ValueError(
                Text(
                    "a buffer needs regions or a geometry to grow",
                    "un margen necesita regiones o una geometría que ampliar",
                )
            )
        return self


class RegionQuery(Query):
    name: Words | None = None
    """Only regions whose name, country or territory has these words."""
    types: Few[RegionType] = []
    """Only regions of any of these types."""
    at: tuple[Longitude, Latitude] | None = None
    """Only regions that hold this point: longitude, then latitude."""


class RegionSearch(RegionQuery):
    """Regions. `regions` picks them by name or id, and `geometry` those that it touches."""

    with_geometry: bool = False
    """Whether each record has its whole outline. A page then has 20, or fewer large ones."""
    simplified: bool = False
    """With `with_geometry`: thins each outline for drawing, so that a page can have hundreds."""


class RegionAggregate(RegionQuery):
    """Counts of regions."""

    by: Few[Literal["type", "flag"]] = []
    """What to group by. With nothing, there is one total."""


class ActivityQuery(Query):
    start: Moment | None = Field(None, alias="from")
    """The period's first moment. Without it, the period starts with the data."""
    end: Moment | None = Field(None, alias="to")
    """The period's last moment, which counts too. Without it, the period ends with the data."""
    tz: Zone = "UTC"
    """The IANA zone in which days and months are counted. Times in results are always UTC."""
    vessels: Many[Words] = []
    """Only any of these vessels, each by `vessel_id`, MMSI, IMO number, call sign or tracker id."""
    partial_names: bool = False
    """Whether a value of `vessels` that identifies no vessel may be a part of a name."""
    mmsi: Many[Mmsi] = []
    """Only the vessels that used any of these MMSIs."""
    imo: Annotated[str, Field(pattern=IMO_DIGITS)] | None = None
    """Only vessels that have sent this IMO number."""
    name: Words | None = None
    """Only vessels that have sent a name with this text in it, whatever its case and accents."""
    watchlist: Words | None = None
    """Only the vessels on this watch list at the time. Give its name or id."""
    not_on: Words | None = None
    """Only the vessels that were not on this watch list at the time. Give its name or id."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(
                Text("the period ends before it starts", "el periodo termina antes de empezar")
            )
        return self


class Grouped(Model):
    by: Few[Grouping] = []
    """What to group by. With nothing, there is one total."""
    cell: Annotated[float, Field(ge=0.001, le=90)] | None = None
    """The side of a grid's cells in degrees, when grouping by `cell`. By default 0.1."""

    @model_validator(mode="after")
    def _cell_of_a_grid(self) -> Self:
        if "cell" in self.by:
            self.cell = self.cell or DEFAULT_CELL_DEGREES
        elif self.cell:
            raise ValueError(
                Text(
                    "a cell size needs grouping by cell",
                    "un tamaño de celda requiere agrupar por celda",
                )
            )
        return self


class EventSearch(ActivityQuery):
    """Events that overlap the period, and whose track is in the area during it."""

    types: Few[EventType] = []
    """Only events of any of these types. Dark rendezvous and speed ranges need the live source.

    The local store gives visits and detections only when they are asked for, and `area_visit`
    needs an area.
    """
    vessel_types: Few[VesselType] = []
    """Only events of vessels of any of these types."""
    verdicts: Few[Verdict] = []
    """Only satellite detections with any of these verdicts. It implies the type `detection`."""

    @model_validator(mode="after")
    def _verdicts_of_detections(self) -> Self:
        if self.verdicts or (isinstance(self, Grouped) and "verdict" in self.by):
            self.types = self.types or ["detection"]
            if set(self.types) != {"detection"}:
                raise ValueError(ONLY_DETECTIONS)
        return self


class EventAggregate(Grouped, EventSearch):
    """Counts of the events that the same search finds."""

    cells_across: Annotated[int, Field(ge=1, le=1000)] | None = None
    """In place of `cell`: the finest round size at which at most so many cells span the events.

    The answer's `query.cell` is that size.
    """
    cells_in: tuple[Longitude, Latitude, Longitude, Latitude] | None = None
    """Only the cells that reach into this box: west, south, east and north.

    The total is then theirs. Across 180 degrees, west is greater than east.
    """

    @model_validator(mode="before")
    @classmethod
    def _one_size(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("cell") and given.get("cells_across"):
            raise ValueError(
                Text("give cell or cells_across, not both", "indique cell o cells_across, no ambos")
            )
        return given

    @model_validator(mode="after")
    def _cells_of_a_grid(self) -> Self:
        if (self.cells_across or self.cells_in) and "cell" not in self.by:
            raise ValueError(
                Text(
                    "cells_across and cells_in need grouping by cell",
                    "cells_across y cells_in requieren agrupar por celda",
                )
            )
        if self.cells_in:
            west, south, east, north = self.cells_in
            if south >= north or west == east:
                raise ValueError(
                    Text(
                        "cells_in encloses no area: give west, south, east and north",
                        "cells_in no encierra ningún área: indique oeste, sur, este y norte",
                    )
                )
        return self


class PresenceSearch(ActivityQuery):
    """Positions in the area and the period, or the vessels that sent them."""

    types: Few[VesselType] = []
    """Only vessels of any of these types."""


class PresenceAggregate(Grouped, PresenceSearch):
    """Counts of the positions or the vessels that the same search finds."""

    @model_validator(mode="after")
    def _no_verdicts(self) -> Self:
        if "verdict" in self.by:
            raise ValueError(ONLY_DETECTIONS)
        return self


class ProfileSearch(ActivityQuery):
    """All that is known about a vessel in the period. Name it by any identifier."""

    @model_validator(mode="after")
    def _names_a_vessel(self) -> Self:
        if not (self.vessels or self.mmsi or self.imo or self.name):
            raise ValueError(
                Text(
                    "name the vessel, by its id, MMSI, IMO number or name",
                    "indique el buque, por su id, MMSI, número OMI o nombre",
                )
            )
        if self.regions or self.geometry is not None or self.near:
            raise ValueError(
                Text(
                    "a profile covers all places; to search an area, search for events",
                    "un perfil abarca todos los lugares; para buscar en un área, busque eventos",
                )
            )
        return self


class Owned(Body):
    name: Words
    """What its owner calls it."""
    owner: OwnerName = "user"
    """`user` for yourself, `org` for your only organisation, or `org:ID`."""


class NewArea(Owned):
    """An area of interest."""

    geometry: dict[str, Any]
    """GeoJSON polygons, in WGS 84."""
    replace: bool = False
    """Whether it may take the place of another outline of that name, which can be restored."""


class ListFile(Body):
    """A CSV or Excel file of vessels."""

    name: Words
    """The file's name."""
    content: Annotated[str, Field(max_length=4 * (MAX_LIST_FILE_BYTES // 3 + 1))]
    """Its bytes, in base64."""


class WatchlistChange(Owned):
    """Vessels to put on a watch list, or to take off it.

    To remove no vessels is to remove the list, which can be restored.
    """

    mmsi: Many[Digits] = []
    """Vessels by MMSI."""
    imo: Many[Words] = []
    """Vessels by IMO number."""
    vessels: Many[Words] = []
    """Vessels by MMSI, IMO number or tracker id."""
    file: ListFile | None = None
    """A file of vessels, which may give each its own dates of listing."""
    start: Moment | None = Field(None, alias="from")
    """The first moment at which these vessels are listed. Without it, they always were."""
    end: Moment | None = Field(None, alias="to")
    """The last moment at which they are listed. Without it, they stay listed."""
    tz: Zone = "UTC"
    """The IANA zone of the file's dates."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read the file's dates, where they could be read both ways."""
    encoding: Words | None = None
    """The file's text encoding, where it cannot be told."""


class Restoration(Body):
    """An area or a watch list to bring back."""

    name: Words
    """Its name, for the version that was removed last, or the id of one removed version."""
    owner: OwnerName = "user"
    """`user` for yourself, `org` for your only organisation, or `org:ID`."""
    replace: bool = False
    """Whether it may take the place of a current one of that name, which can then be restored."""
