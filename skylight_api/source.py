"""The interface between the API and a source of data. Times here are UTC, with no zone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skylight_api import columns, records
from skylight_api.countries import holds_name, squeeze
from skylight_api.geometry import Area, Mask
from skylight_api.reading.listings import is_imo, plain_number
from skylight_api.regions import Region
from skylight_api.wording import Text

MAX_RESULTS = 1_000_000
TIME = pa.timestamp("us")
EARLIEST, LATEST = datetime.fromisoformat("1900-01-01"), datetime.fromisoformat("2201-01-01")
SUFFIX = "~"
"""Where several vessels have used one MMSI or text id, this and a label follow it in each id."""
TICK = timedelta(microseconds=1)

VESSEL = [("vessel", pa.int64()), ("vessel_id", pa.string()), ("mmsi", pa.int32())]
"""`vessel` is a key that holds only within one `Source`. `vessel_id` is the one to show."""
FIXES = pa.schema(
    [
        *VESSEL,
        ("time", TIME),
        *[(name, pa.float64()) for name in ("lon", "lat", "sog", "cog")],
        *[(name, pa.bool_()) for name in ("suspect", "station", "synthetic")],
    ]
)
"""`station` marks the fixes of a sender that is no vessel, such as a net buoy."""
DETAILS = [
    *[(name, pa.string()) for name in ("name", "imo", "call_sign", "type")],
    ("length_m", pa.float64()),
]
HISTORY = pa.list_(pa.struct([("start", TIME), ("end", TIME), *DETAILS]))
IDENTITIES = pa.schema(
    [
        *VESSEL,
        *DETAILS,
        *[("flag", pa.string()), ("history", HISTORY)],
        *[(name, pa.list_(pa.string())) for name in ("other_names", "imos")],
        *[("shared", pa.bool_()), ("synthetic", pa.bool_())],
    ]
)
"""A row for each vessel, with its latest details. `history` has them by date, oldest first.

`shared` says that another vessel used its MMSI at the same time.
"""
PERIODS = pa.schema([("vessel", pa.int64()), ("start", TIME), ("end", TIME)])
EVIDENCE = pa.struct(
    [
        *[(name, pa.float64()) for name in ("matching_hours", "mean_speed_kn", "distance_nm")],
        *[("from_shore_nm", pa.float64()), ("closest_m", pa.float64())],
        *[("steps", pa.int64()), ("source_event", pa.string()), ("detection_type", pa.string())],
        *[("estimated_length_m", pa.float64()), ("score", pa.float64())],
        *[("min_speed_kn", pa.float64()), ("max_speed_kn", pa.float64())],
        *[("port", pa.string()), ("port_country", pa.string())],
        *[("entry_seen", pa.bool_()), ("exit_seen", pa.bool_())],
        *[("sensor", pa.string()), ("scene", pa.string()), ("quality_flag", pa.int8())],
        ("provider_mmsi", pa.int32()),
        *[("match_distance_m", pa.float64()), ("match_minutes", pa.float64())],
    ]
)
DETECTION_TYPES = {"matched": "ais_correlated", "unmatched": "dark", "unknown": None}
"""The `detection_type` that stands for each verdict in the evidence. The words are Skylight's."""
BOUNDS = ("west", "south", "east", "north")
CHOSEN = ("chosen", "other_chosen")
"""Whether each of an event's vessels meets the selection."""
EVENTS = pa.schema(
    [
        *[(name, pa.string()) for name in ("id", "type", "label", "rule")],
        *[("start", TIME), ("end", TIME)],
        *[(prefix + name, kind) for prefix in ("", "other_") for name, kind in VESSEL],
        *[(name, pa.float64()) for name in ("hours", "lon", "lat", "end_lon", "end_lat")],
        *[(name, pa.string()) for name in ("name", "imo", "flag", "vessel_type")],
        *[(name, pa.string()) for name in ("other_name", "other_imo", "other_flag")],
        ("other_vessel_type", pa.string()),
        *[("partly_outside", pa.bool_()), ("synthetic", pa.bool_()), ("evidence", EVIDENCE)],
        *[(name, pa.float64()) for name in BOUNDS],
        *[(name, pa.bool_()) for name in ("ongoing", *CHOSEN)],
    ]
)
"""A vessel's name, IMO number and type are those that held at the event's start."""

Period = tuple[datetime, datetime]
Key = tuple[str, object]
"""A kind of identifier, and its value."""


@dataclass(frozen=True)
class Entry:
    """A line of a watch list. It stands for each vessel that has one of its identifiers."""

    mmsi: int | None = None
    imo: str | None = None
    tracker: str | None = None
    """A `vessel_id`, in any case."""
    start: datetime = EARLIEST
    end: datetime = LATEST
    """The listing includes this moment."""

    def rules_out(self, imos: Sequence[str | None]) -> bool:
        """Whether a vessel's IMO numbers show it to be another hull, whatever its MMSI.

        A number with a wrong check digit shows nothing, since it may be mistyped.
        """
        if not self.imo or self.imo in imos or self.imo == str(self.mmsi):
            return False
        return is_imo(self.imo) and any(is_imo(each) for each in imos if each)


@dataclass(frozen=True)
class Vessels:
    """Conditions that must all hold for one vessel. An empty one holds for any."""

    mmsi: frozenset[int] | None = None
    imo: str | None = None
    name: str | None = None
    flags: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()
    ids: frozenset[str] = frozenset()
    """It has one of these as its `vessel_id`, MMSI, IMO number, call sign or whole name."""
    keys: frozenset[int] | None = None
    """Values of the `vessel` column."""
    listed: tuple[Entry, ...] | None = None
    """It was on this list at the time."""
    unlisted: tuple[Entry, ...] = ()
    """It was not on this list at the time."""

    @property
    def particular(self) -> bool:
        """Whether the conditions name certain vessels, and not a kind of vessel."""
        sets = (self.mmsi, self.keys, self.listed)
        return any(each is not None for each in sets) or bool(self.imo or self.name or self.ids)

    @property
    def namings(self) -> list["Vessels"]:
        """Each condition that names certain vessels, alone, with the most specific first."""
        each = [
            Vessels(keys=self.keys),
            Vessels(ids=self.ids),
            Vessels(imo=self.imo),
            Vessels(name=self.name),
            Vessels(mmsi=self.mmsi),
            Vessels(listed=self.listed),
        ]
        return [one for one in each if one.particular]

    @cached_property
    def dated(self) -> bool:
        """Whether a vessel can meet the conditions at some times and not at others."""
        entries = (*(self.listed or ()), *self.unlisted)
        return any((each.start, each.end) != (EARLIEST, LATEST) for each in entries)

    def admit(
        self,
        mmsi: int | None,
        imos: Sequence[str | None],
        names: Sequence[str | None],
        flag: str | None,
        type: str | None,
        vessel_id: str | None = None,
        call_signs: Sequence[str | None] = (),
        start: datetime = EARLIEST,
        end: datetime = LATEST,
    ) -> bool:
        """Whether a vessel meets the conditions, other than `keys`, at some time in a period."""
        if mmsi is None:  # A tracker's id is often the only name that its boat has.
            names = [*names, vessel_id]
        return (
            (self.mmsi is None or mmsi in self.mmsi)
            and (not self.flags or flag in self.flags)
            and (not self.types or type in self.types)
            and (self.imo is None or self.imo in imos)
            and (self.name is None or any(self._names(each) for each in names if each))
            and (
                not self.ids
                or not self._sought.isdisjoint(
                    known_as(mmsi, imos, vessel_id, [*names, *call_signs])
                )
            )
            and (
                (self.listed is None and not self.unlisted)
                or any(a <= end and start <= b for a, b in self._periods(mmsi, imos, vessel_id))
            )
        )

    def pinned(self, identities: pa.Table) -> "Vessels":
        """Drop each entry's MMSI where several vessels have used it, and one has its IMO number.

        The entry then stands for that vessel, and not for another user that sends no IMO number.
        """
        several = identities.filter(pc.match_substring(identities["vessel_id"], SUFFIX))
        known = {
            (vessel["mmsi"], imo)
            for vessel in several.select(["mmsi", "imos"]).to_pylist()
            for imo in vessel["imos"] or ()
        }

        def pin(entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
            return tuple(replace(e, mmsi=None) if (e.mmsi, e.imo) in known else e for e in entries)

        return replace(self, listed=self.listed and pin(self.listed), unlisted=pin(self.unlisted))

    def periods(self, identities: pa.Table) -> pa.Table:
        """Return when each vessel meets the lists' conditions, as a sorted `PERIODS` table."""
        facts = (identities[name].to_pylist() for name in ("vessel", "mmsi", "imos", "vessel_id"))
        rows = [
            {"vessel": vessel, "start": start, "end": end}
            for vessel, mmsi, imos, vessel_id in zip(*facts, strict=True)
            for start, end in self._periods(mmsi, imos or (), vessel_id)
        ]
        order = [("vessel", "ascending"), ("start", "ascending")]
        return pa.Table.from_pylist(rows, PERIODS).sort_by(order)

    def _names(self, name: str) -> bool:
        assert self.name is not None
        return holds_name(name, self.name)

    @cached_property
    def _sought(self) -> set[Key]:
        return {key for text in self.ids for key in readings(text)}

    def _periods(
        self, mmsi: int | None, imos: Sequence[str | None], vessel_id: str | None
    ) -> list[Period]:
        own = _identifiers(mmsi, imos, vessel_id)
        on, off = (
            _joined(
                (entry.start, entry.end)
                for each in own
                for entry in index.get(each, ())
                if not entry.rules_out(imos)
            )
            for index in self._lists
        )
        return _without([(EARLIEST, LATEST)] if self.listed is None else on, off)

    @cached_property
    def _lists(self) -> list[dict[Key, list[Entry]]]:
        """The entries of `listed` and of `unlisted`, by identifier."""
        indexes: list[dict[Key, list[Entry]]] = []
        for entries in (self.listed or (), self.unlisted):
            indexes.append(defaultdict(list))
            for entry in entries:
                for each in _identifiers(entry.mmsi, [entry.imo], entry.tracker):
                    indexes[-1][each].append(entry)
        return indexes


def within(
    periods: pa.Table, vessel: NDArray[Any], start: NDArray[Any], end: NDArray[Any] | None = None
) -> Mask:
    """Mark the moments, or the spans, that meet one of their vessel's `PERIODS`.

    Times are microseconds.
    """
    held = columns.of(periods)
    row = columns.latest(held["vessel"], held["start"], vessel, start if end is None else end)
    found = row >= 0
    found[found] = held["end"][row[found]] >= np.asarray(start)[found]
    return found


def readings(text: str) -> set[Key]:
    """Return all that a typed text can stand for: identifiers, and a name or a call sign."""
    text = text.strip()
    number = plain_number(text) or squeeze(text)
    found: set[Key] = {("id", text.casefold()), ("label", squeeze(text))}
    found.add(("imo", number.casefold().removeprefix("imo")))
    if plain_number(text) and number.isdigit() and len(number) <= 9:
        found.add(("mmsi", int(number)))
    return found


def known_as(
    mmsi: int | None,
    imos: Sequence[str | None],
    vessel_id: str | None,
    labels: Sequence[str | None],
) -> set[Key]:
    """Return the keys by which `readings` finds a vessel. Its labels are names and call signs."""
    labels = labels if mmsi is not None else [*labels, vessel_id]
    squeezed = filter(None, (squeeze(each) for each in labels if each))
    return {*_identifiers(mmsi, imos, vessel_id), *(("label", each) for each in squeezed)}


def _identifiers(mmsi: int | None, imos: Sequence[str | None], vessel_id: str | None) -> list[Key]:
    whole = (vessel_id or "").casefold()
    known = [("mmsi", mmsi), ("id", whole), ("id", whole.rpartition(SUFFIX)[0])]
    return [(kind, value) for kind, value in (*known, *(("imo", each) for each in imos)) if value]


def _joined(periods: Iterable[Period]) -> list[Period]:
    """Sort periods, and join those that touch."""
    joined: list[Period] = []
    for start, end in sorted(periods):
        if joined and start - TICK <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _without(periods: list[Period], holes: list[Period]) -> list[Period]:
    """Cut holes out of periods. Each list must be sorted, with no overlaps."""
    left: list[Period] = []
    next_hole = 0
    for opening, end in periods:
        start = opening
        while next_hole < len(holes) and holes[next_hole][0] <= end:
            since, until = holes[next_hole]
            if start < since:
                left.append((start, since - TICK))
            start = max(start, min(until, LATEST) + TICK)
            if until > end:
                break  # It may reach into the next period too.
            next_hole += 1
        if start <= end:
            left.append((start, end))
    return left


@dataclass(frozen=True)
class Selection:
    area: Area | None = None
    start: datetime = EARLIEST
    end: datetime = LATEST
    """The period includes this moment."""
    tz: str = "UTC"
    vessels: Vessels = Vessels()
    event_types: frozenset[str] = frozenset()
    verdicts: frozenset[str] = frozenset()
    """Of satellite detections. A source may return those with other verdicts too."""


@dataclass(frozen=True)
class Basis:
    coverage: records.Coverage
    datasets: list[records.Dataset]
    warnings: list[Text] = field(default_factory=list)
    days: frozenset[date] = frozenset()
    """The local days with data."""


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

        They hold all positions in the area, and may hold others. With `whole`, they hold all
        of the period's positions of each vessel whose track may touch the area, even at times when
        it does not meet a watch list's condition.
        """

    def legs(self, vessels: Vessels) -> pa.Table:
        """Return the vessels' legs at all times, sorted by `vessel` and `start`.

        The columns are those of `detection.legs`, with times in microseconds.
        """

    def fixes_of(self, legs: pa.Table) -> Iterator[pa.Table]:
        """Yield `vessel`, `time`, `lon` and `lat` of those legs' fixes, as `tracks` does.

        None is suspect. They may hold other fixes of the same vessels.
        """

    def identities(self, vessels: Vessels) -> pa.Table:
        """Return the vessels as an `IDENTITIES` table."""

    def register(self, vessels: Vessels) -> pa.Table | None:
        """Return the vessels and stations with all their `names` and `call_signs`.

        It is None if the source has no list of its vessels.
        """

    def periods(self, vessels: Vessels) -> pa.Table | None:
        """Return when each vessel meets the lists' conditions, if that depends on the time."""

    def basis(self, selection: Selection, *, for_events: bool) -> Basis: ...

    def warnings(self) -> list[Text]:
        """What an answer must say about the records read so far, such as unreadable ones."""
