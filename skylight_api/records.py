"""The API's responses. Each docstring here becomes a description in OpenAPI."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    SerializationInfo,
    WrapValidator,
)

from skylight_api.queries import EventType, Model, Verdict
from skylight_api.reading.contents import RegionType, Sensor, VesselType
from skylight_api.wording import ENGLISH, Text

Mmsi = Annotated[str, BeforeValidator(lambda number: str(number).zfill(9))]
Time = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]
R = TypeVar("R", bound=Model)
Readers = Literal["everyone", "organisation", "you"]
NamedField = Literal["regions", "flags", "watchlist", "not_on", "vessels", "mmsi"]


def _in_language(text: str, info: SerializationInfo) -> str:
    return (info.context or ENGLISH).say(text)


Worded = Annotated[
    str,
    WrapValidator(lambda text, check: text if isinstance(text, Text) else check(text)),
    PlainSerializer(_in_language),
]
"""A string that may be a `Text`. It is written in the `Language` that is the dump's context."""


class Marked(Model):
    synthetic: bool
    """Whether it rests on made-up demo data, and so says nothing about the real world."""


class Position(Marked):
    """One AIS position."""

    vessel_id: str | None = None
    """The vessel that sent it."""
    mmsi: Mmsi | None
    """The vessel's MMSI: always nine digits, as text. Null for a tracker that has none."""
    time: Time
    """When it was sent, in UTC."""
    lon: float
    """Degrees east."""
    lat: float
    """Degrees north."""
    sog: float | None
    """The speed over ground that was sent, in knots. Null if none was."""
    cog: float | None
    """The course over ground that was sent, in degrees. Null if none was."""
    suspect: bool
    """Whether the vessel cannot have been here. Such a position makes no event and no distance."""


class Vessel(Marked):
    """One identity over a period, as the vessel describes itself. No registry is checked."""

    vessel_id: str | None = None
    """What to pass as a vessel: its MMSI or tracker id, with a suffix if several have used that."""
    mmsi: Mmsi | None
    """Its MMSI: always nine digits, as text. Null for a tracker that has none."""
    name: str | None
    """The name that it sent last."""
    other_names: list[str]
    """Other names that it has sent."""
    imo: str | None
    """The IMO number that it sent last."""
    call_sign: str | None
    """The call sign that it sent last."""
    flag: str | None
    """The state that issued its MMSI, as an ISO 3166 alpha-3 code."""
    type: VesselType | None
    """The type that it sent last; fishing if it ever sent that."""
    length_m: float | None
    """The length that it sent last, in metres."""
    first_seen: Time | None = None
    """Its first position in the area and the period. The live source needs a period for it."""
    last_seen: Time | None = None
    """Its last position in the area and the period. The live source needs a period for it."""
    lon: float | None = None
    """Degrees east at `last_seen`."""
    lat: float | None = None
    """Degrees north at `last_seen`."""
    visits: int | None = None
    """Its visits to the area in the period. Null with no area, and from the live source."""
    hours_inside: float | None = None
    """The time of those visits within the period."""
    inferred: bool = False
    """Whether it only crossed the area between positions, so its times and place are estimates."""


class Evidence(Model):
    """The measurements that met the rule. One that does not apply is null."""

    matching_hours: float | None = None
    """The time in which the rule held, without pauses. For a gap, the silence without the time
    in which its feed was out."""
    steps: int | None = None
    """How many steps between positions, or between samples of a rendezvous, met the rule."""
    mean_speed_kn: float | None = None
    """The mean speed of those steps. For a gap, the least speed that joins its ends."""
    distance_nm: float | None = None
    """The length of those steps. For a gap, the distance between its ends."""
    from_shore_nm: float | None = None
    """The distance from shore at the start, to about a mile."""
    closest_m: float | None = None
    """The least distance between the two vessels of a rendezvous."""
    min_speed_kn: float | None = None
    """For fishing: the least speed at which this vessel counted as fishing."""
    max_speed_kn: float | None = None
    """For fishing: the greatest such speed."""
    port: str | None = None
    """For a port visit: the nearest port of the World Port Index, if one is within 10 km."""
    port_country: str | None = None
    """For a port visit: the port's country."""
    entry_seen: bool | None = None
    """For an area visit: whether it starts at the boundary, and not at a first position inside."""
    exit_seen: bool | None = None
    """For an area visit: whether it ends at the boundary, and not where the track breaks off."""
    source_event: str | None = None
    """The live source's own type for the event."""
    detection_type: str | None = None
    """For a detection: `ais_correlated` if an AIS signal matched it, and `dark` if none did."""
    estimated_length_m: float | None = None
    """For a detection: the vessel's length, as estimated from the image."""
    score: float | None = None
    """The provider's score for a detection, fishing or a dark rendezvous. Higher is surer."""
    sensor: Sensor | None = None
    """For a loaded detection: `viirs` for lights at night, `sar` for radar, or `optical`."""
    scene: str | None = None
    """For a loaded detection: the provider's id for the image."""
    quality_flag: int | None = None
    """For a VIIRS detection: 1 strong, 2 weak, 3 blurry, 8 recurring, or 10 weak and blurry."""
    provider_mmsi: Mmsi | None = None
    """For a loaded detection: the vessel that its file names, which is never taken as a match."""
    match_distance_m: float | None = None
    """For a matched detection: its distance from where the vessel's track puts the vessel."""
    match_minutes: float | None = None
    """For a matched detection: the time between it and the vessel's nearest position."""


class Event(Marked):
    """A pattern in a track. It shows neither intent nor that any law was broken."""

    id: str
    """It stays the same as long as the event's start does."""
    type: EventType
    """The kind of pattern."""
    label: str
    """What to call it in an answer, such as "apparent fishing"."""
    start: Time
    """Its first moment, which may be before the period."""
    end: Time | None
    """Its last moment, which may be after the period. Null if the live source gives none."""
    ongoing: bool
    """Whether it is still going on, as when a vessel has not left an area or is still silent.

    Its `end` is then the latest moment that the local store knows of, or null from the live source.
    """
    hours: float | None
    """From start to end, or to the time of the query if it is ongoing and has no end.

    Null if that is unknown.
    """
    hours_inside: float | None = None
    """Its time inside the area and the period. Null where the live source cannot tell."""
    inferred: bool = False
    """Whether only a straight line between two positions outside the area places it there.

    An area visit is also inferred if it goes on through a silence in the period.
    """
    silent_hours: float | None = None
    """For an area visit: how much of `hours_inside` lies in silences, and so is assumed."""
    lon: float | None
    """Degrees east at the start. Null if the live source gives no position."""
    lat: float | None
    """Degrees north at the start. Null if the live source gives no position."""
    end_lon: float | None
    """Degrees east at the end. Null in an ongoing gap, or if the live source gives no position."""
    end_lat: float | None
    """Degrees north at the end. Null in an ongoing gap, or if the live source gives no position."""
    partly_outside: bool
    """Whether some of it lies outside the area or the period."""
    vessel_id: str | None = None
    """The vessel. Null for a detection of an unidentified one."""
    mmsi: Mmsi | None
    """Its MMSI. Null where there is none."""
    name: str | None
    """Its name at the time."""
    imo: str | None = None
    """Its IMO number at the time."""
    flag: str | None
    """The state that issued its MMSI, as an ISO 3166 alpha-3 code."""
    vessel_type: VesselType | None
    """The type that it declared at the time."""
    other_vessel_id: str | None = None
    """The second vessel of a rendezvous. A filter on vessels matches either."""
    other_mmsi: Mmsi | None
    """The second vessel's MMSI."""
    other_imo: str | None = None
    """The second vessel's IMO number."""
    other_name: str | None
    """The second vessel's name."""
    other_flag: str | None
    """The second vessel's flag."""
    other_vessel_type: VesselType | None
    """The second vessel's type."""
    verdict: Verdict | None = None
    """For a satellite detection: whether a vessel's AIS track fits it, or `unknown` with no AIS.

    `unmatched` is no finding of wrongdoing: many vessels need not carry AIS.
    """
    rule: str
    """The rule that made this an event."""
    rule_code: str | None = None
    """What `rule` says, as a code that is the same in every language."""
    evidence: Evidence
    """The measurements that met it."""


class Boundary(Model):
    """An outline that a query used, and how far it can be trusted."""

    id: str | None
    """What to pass as a region. Null for the query's own geometry."""
    name: Worded
    """Its name in the source."""
    source: Worded
    """Who made the outline, and the file that it came from."""
    precision: Worded
    """How detailed the outline is. A query uses all of that detail."""
    coarse: bool
    """Whether it is too rough to tell on which side something near the edge lies."""
    area_km2: float
    """The outline's area on the ellipsoid, with any land that it encloses."""
    bounds: list[float]
    """West, south, east and north. West is greater than east where it crosses 180 degrees."""


class Region(Boundary):
    """An exclusive economic zone, a protected area or an area of interest."""

    type: RegionType
    """`eez`, `mpa`, or `area` for any other."""
    flag: str | None
    """Its country, as an ISO 3166 alpha-3 code."""
    owner: str
    """Who may see it: `public`, `user:ID` or `org:ID`."""
    status: str | None = None
    """A protected area's legal status, such as Designated or Proposed."""
    realm: Literal["marine", "coastal", "terrestrial"] | None = None
    """Whether a protected area lies at sea, on land, or both."""
    no_take: Literal["all", "part", "none"] | None = None
    """How much of a protected area is closed to all taking. Null if that is not reported."""
    site_type: str | None = None
    """`PA` for a protected area, or `OECM` for another kind of conserved area."""
    part_of: str | None = None
    """For a parcel or a no-take zone, the id of its site."""
    geometry: dict[str, Any] | None = None
    """The whole outline as GeoJSON, split at 180 degrees, if it was asked for."""


class WatchlistEntry(Model):
    """One vessel on a watch list, and when it is listed."""

    mmsi: Mmsi | None = None
    """Its MMSI."""
    imo: str | None = None
    """Its IMO number."""
    vessel_id: str | None = None
    """Its tracker id."""
    name: str | None = None
    """Its name on the list, which is not used to find it."""
    start: Time | None = Field(None, alias="from")
    """The first moment at which it is listed. Null if it always was."""
    end: Time | None = Field(None, alias="to")
    """The last moment at which it is listed. Null if it stays listed."""


class Watchlist(Model):
    """Vessels that a user or an organisation follows."""

    id: str
    """What to pass as a watch list where two have one name."""
    name: str
    """What its owner calls it."""
    owner: str
    """Who may see it: `user:ID` or `org:ID`."""
    mmsi: list[Mmsi]
    """The MMSIs among its entries."""
    entries: list[WatchlistEntry] = Field(default_factory=list)
    """Its vessels, with their dates of listing."""
    warnings: list[Worded] = Field(default_factory=list)
    """What to check after a change, such as rows of a file that were left out."""
    warning_codes: list[str] = Field(default_factory=list)
    """The code of each warning, in the same order."""


class Identity(Model):
    """What a vessel called itself over one period."""

    vessel_id: str
    """The vessel. One that is not the profile's own has only an identifier in common with it."""
    mmsi: Mmsi | None
    """Its MMSI."""
    name: str | None
    """Its name."""
    imo: str | None
    """Its IMO number."""
    call_sign: str | None
    """Its call sign."""
    flag: str | None
    """The state that issued its MMSI, as an ISO 3166 alpha-3 code."""
    type: VesselType | None
    """The type that it declared."""
    length_m: float | None
    """Its length in metres."""
    start: Time | None = Field(alias="from")
    """When it was first heard with this identity. Null if that is unknown."""
    end: Time | None = Field(alias="to")
    """When it was last heard with it. Null if that is unknown."""


class ListedOn(Model):
    """A watch list's entry for a vessel."""

    id: str
    """The watch list's id."""
    name: str
    """The watch list's name."""
    entry: WatchlistEntry
    """The entry that matches the vessel, with its dates."""


class History(Model):
    """A vessel's events of one type in the period."""

    count: int
    """How many there are."""
    ongoing: int = 0
    """How many of those are still going on."""
    hours: float | None
    """Their time within the period. Null if the live source gives no end for one."""
    latest: list[Event]
    """Up to 20 of them, newest first. Search for events to get the rest."""


class Profile(Vessel):
    """All that is known about one vessel. A history is null if the source has no such events."""

    identities: list[Identity]
    """Its identities by date, with those of other vessels that sent its MMSI or IMO number."""
    latest_position: Position | None
    """Its last position in the period that is not suspect."""
    ports: History | None
    """Its port visits."""
    meetings: History | None
    """Its rendezvous."""
    gaps: History | None
    """Its silences."""
    fishing: History | None
    """Its apparent fishing."""
    loitering: History | None
    """Its loitering."""
    lists: list[ListedOn]
    """Its entries on the watch lists that you can see, whatever their dates."""


class Removed(Model):
    """An area or a watch list that was removed or replaced, and can still be restored."""

    id: str
    """What to restore to get this version, where several have one name."""
    name: str
    """What its owner called it."""
    owner: str
    """Who may restore it: `user:ID` or `org:ID`."""
    removed_at: Time
    """When it was removed or replaced."""
    kept_until: Time
    """When it is deleted for good. Many later removals can bring that forward."""
    vessels: int | None
    """For a watch list, how many vessels it has."""


class Group(Marked):
    """One row of an aggregate. It has the keys that were grouped by, and the figures that fit."""

    day: date | None = None
    """In `tz`. An event counts on its first day in the period, and gives hours to each."""
    month: str | None = None
    """As YYYY-MM, counted like `day`."""
    type: str | None = None
    """The type of event or region, or for vessels and tracks the vessel's."""
    flag: str | None = None
    """The flag, or null where it is unknown. A rendezvous counts under each flag."""
    vessel_id: str | None = None
    """The vessel. A rendezvous counts under each of its two that the query asks for."""
    mmsi: Mmsi | None = None
    """The vessel's MMSI."""
    name: str | None = None
    """The vessel's name."""
    region: str | None = None
    """The region's id. What lies in several counts in each, and what lies in none is left out."""
    region_name: str | None = None
    """The region's name."""
    cell_lon: float | None = None
    """The cell's western edge. An event counts in each cell that it passes through."""
    cell_lat: float | None = None
    """The cell's southern edge. The query's `cell` is its side, in degrees."""
    verdict: Verdict | None = None
    """Whether the satellite detections were matched to AIS."""
    count: int
    """The number of events, vessels, regions or, for tracks, positions."""
    vessels: int | None = None
    """Events and tracks: the number of different vessels."""
    hours: float | None = None
    """The time inside the area and the period: of events, or of vessels that visit an area.

    It is null where the live source cannot tell.
    The groups add up to the total, except that regions can overlap, and that a rendezvous counts in
    full for each of its two vessels or flags.
    """
    hours_at_most: float | None = None
    """Where `hours` is null: the events' time in the period, with any part outside the area."""
    inferred: int | None = None
    """Events: how many are `inferred`."""
    ongoing: int | None = None
    """Events: how many are still going on. Null if an area visit outlasts a period long past."""
    days: int | None = None
    """By month: how many of its days are in the period."""
    days_with_data: int | None = None
    """By month: on how many of those there was data. Null from the live source."""
    partly_outside: int | None = None
    """Events: how many reach outside the area or the period."""
    distance_nm: float | None = None
    """Tracks: a lower bound, from steps of up to a day in the period, with an end in the area.

    A step with only one end in the area counts for its part inside.
    """
    suspect: int | None = None
    """Tracks: how many of the positions are suspect."""
    area_km2: float | None = None
    """Regions: the sum of their areas, with any overlap counted twice."""


class Dataset(Marked):
    """Data that a result rests on."""

    name: Worded
    """Its file or service."""
    credit: str | None
    """The provider to name in an answer."""
    owner: str
    """Who may see it: `public`, `user:ID` or `org:ID`."""


class Coverage(Model):
    """Whether there was anything to search. AIS never shows a vessel that does not send it."""

    status: Literal["none", "partial", "covered", "unknown"]
    """With `none`, an empty result says nothing. `covered` means that each day has data."""
    reason: Worded | None = None
    """With `none`: why nothing could have been found."""
    reason_code: str | None = None
    """What `reason` says, as a code that is the same in every language."""
    days: int | None = None
    """The days of the period, in the query's zone."""
    days_with_data: int | None = None
    """Those with a position in or near the area that the search could judge."""
    first: Time | None = None
    """The first such position in the period."""
    last: Time | None = None
    """The last such position in the period."""
    cutoff: Time | None = None
    """The last such position, whatever the period. Nothing later is known."""
    stretches: list[tuple[date, date]] | None = None
    """By day: the first and last day of each unbroken run of days with data.

    On other days, no record is no finding.
    """


class Provenance(Marked):
    """What an answer should cite."""

    source: Literal["local", "live"]
    """The installation's own store, or the user's Skylight account."""
    queried_at: Time
    """When the result was computed."""
    boundaries: list[Boundary]
    """The outlines that were used."""
    datasets: list[Dataset]
    """The data in the area and the period."""
    coverage: Coverage | None
    """How much of the period has data. Null for regions."""
    warnings: list[Worded]
    """What would mislead if the answer left it out."""
    warning_codes: list[str] = Field(default_factory=list)
    """The code of each warning, in the same order. Codes are the same in every language."""


class Candidate(Model):
    """One of the things that a name may stand for."""

    id: str
    """What to send in place of the name."""
    name: str
    """What to call it."""
    detail: str
    """What tells it from another of the same name. It may be empty."""


class Name(Model):
    """What one value of the query stood for."""

    field: NamedField
    """The field of the query that had the value."""
    given: str
    """The value, as it was sent."""
    id: str | None
    """The id of what it stood for. Null if it fits several vessels, or none."""
    name: Worded | None
    """What to call it. Null if it fits no vessel."""
    candidates: list[Candidate]
    """With no `id`: the first of the vessels that it fits, or else those with a similar name."""


# For docstrings, pydantic would search all modules for each `Page[...]`, which slows the start.
class Listing(Model, Generic[R], use_attribute_docstrings=False):
    """Records, in pages."""

    items: list[R] = Field(description="This page.")
    next: str | None = Field(
        default=None, description="The cursor of the next page, or null after the last."
    )


class Page(Listing[R], Generic[R]):
    """One page of a result. All its pages come from the same state of the data."""

    count: int = Field(description="The number of items in all pages.")
    total: Group | None = Field(
        default=None,
        description="For an aggregate, the figures without grouping."
        " Groups that overlap add up to more.",
    )
    query: dict[str, Any] = Field(
        description="The query as it was understood, with ids and codes in place of names."
    )
    provenance: Provenance = Field(description="What the result rests on.")
    link: str | None = Field(
        description="The same query on the map. Null if its geometry is too large for a link."
    )
    link_readers: Readers = Field(
        default="everyone",
        description="Who can open the link. Not everyone can if it uses a private area or list.",
    )
    names: list[Name] = Field(
        default=[],
        description="What each region, flag and watch list of the query stood for, and each of"
        " its first 50 vessels.",
    )
