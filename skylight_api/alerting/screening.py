"""Finds, once for all alerts, what is new in the data, so that most of them need no search.

A screen never fires an alert: it only names the vessels that are worth a search. What it overlooks,
such as a date of listing that begins while a vessel lies still, the next full search finds.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns
from skylight_api.answering import cutting, routes, spans
from skylight_api.columns import Columns
from skylight_api.detection import rules, steps
from skylight_api.geometry import Area, Mask, metres
from skylight_api.source import BOUNDS, Selection, Source, Vessels
from skylight_api.store.source import FACTS, ON_REQUEST

SCREENED = frozenset({*rules.RULES, "area_visit"})
MOST_LEGS = 50_000
"""With more new legs than this, reading them all would cost more than it saves."""
MARGIN_DEGREES = 0.05
"""An event's box may leave out a little of its first vessel's route."""
FIX = ("vessel", "time", "lon", "lat")
MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Seen:
    """Fingerprints of one state of the recent data. A vessel's key holds in only one state."""

    vessels: pa.Array
    events: pa.Array
    legs: np.ndarray
    steps: Columns
    """The `mmsi` and `fingerprint` of the steps that were read last for each vessel."""


class News:
    """What a source has that an earlier state did not."""

    def __init__(self, source: Source, since: datetime, before: Seen | None) -> None:
        register = source.register(Vessels())
        assert register is not None
        self._register = register.sort_by("vessel")
        self._facts: dict[int, list[Any]] = {}
        keys = self._register["vessel"].to_numpy()
        self._mmsi = np.zeros(keys.max(initial=0) + 1, np.int64)
        self._mmsi[keys] = self._register["mmsi"].fill_null(0).to_numpy()

        vessels = _joined(self._register, "vessel_id", "name", "imo", "call_sign", "type")
        events = source.events(Selection(start=since, event_types=frozenset(rules.RULES)))
        described = _joined(events, "id", "hours", "vessel_type", "other_vessel_type")
        legs = source.legs(Vessels())
        legs = legs.take(_recent_and_one_more(legs, since))
        every = columns.of(legs, *routes.STEP, *BOUNDS)
        marks = self._fingerprints(every)
        nothing: Columns = {"mmsi": np.zeros(0, np.int64), "fingerprint": np.zeros(0, np.uint64)}
        self.seen = Seen(vessels, described, marks, nothing)
        self.complete = False
        """Whether `suspects` can be used. Otherwise every alert needs a full search."""
        if before is None:
            return

        # A vessel that has sent new details may now meet a condition, with all of its past.
        renamed = keys[~_among(vessels, before.vessels)]
        fresh = ~np.isin(marks, before.legs) | np.isin(every["vessel"], renamed)
        wanted = _from_the_first(fresh, every["vessel"])
        if wanted.sum() > MOST_LEGS:
            return
        moves = _steps_of(source, legs, every, wanted)
        read = {"mmsi": self._mmsi[moves["vessel"]], "fingerprint": self._fingerprints(moves)}
        new = ~np.isin(read["fingerprint"], before.steps["fingerprint"])
        self._moves = cutting.at_180(columns.take(moves, new | np.isin(moves["vessel"], renamed)))
        self._moves |= cutting.bounds(self._moves)
        changed = ~_among(described, before.events)
        for side in ("vessel", "other_vessel"):
            changed |= np.isin(events[side].fill_null(-1).to_numpy(), renamed)
        self._events = _with_boxes(events.filter(changed))
        earlier = columns.without(before.steps, np.isin(before.steps["mmsi"], read["mmsi"]))
        self.seen, self.complete = replace(self.seen, steps=columns.join([earlier, read])), True

    def suspects(self, selection: Selection, known: Container[str]) -> frozenset[int]:
        """Return the keys of the vessels that may have a new match. `known` holds events' ids."""
        keys: set[int] = set()
        for kind in selection.event_types or rules.RULES.keys() - ON_REQUEST:
            if kind == "area_visit":
                keys.update(self._entering(selection.area) if selection.area else ())
                continue
            events = self._events[kind]
            if selection.area and len(events["id"]):
                events = columns.take(events, cutting.near(selection.area, events))
            rows = zip(events["id"], events["vessel"], events["other_vessel"], strict=True)
            keys.update(int(key) for id, *pair in rows if id not in known for key in pair)
        return frozenset(key for key in keys if key >= 0 and self._may_meet(selection.vessels, key))

    def _entering(self, area: Area) -> list[int]:
        """Return the vessels with a new step at the area, unless it only goes on from inside."""
        moves = columns.take(self._moves, cutting.near(area, self._moves))
        if len(moves["vessel"]):
            moves = columns.without(
                moves, moves["goes_on"] & area.holds(moves["lon"], moves["lat"])
            )
        if len(moves["vessel"]):
            moves = columns.take(moves, area.meets(*(moves[side] for side in BOUNDS)))
        return list(moves["vessel"].tolist())

    def _may_meet(self, vessels: Vessels, key: int) -> bool:
        if key not in self._facts:
            row = int(np.searchsorted(self._register["vessel"].to_numpy(), key))
            (found,) = self._register.select([*FACTS, "history"]).slice(row, 1).to_pylist()
            self._facts[key] = list(found.values())
        mmsi, imos, names, flag, last_type, id, call_signs, history = self._facts[key]
        # An event has the type that held at its time.
        kinds = {last_type, *(each["type"] for each in history or ())}
        return any(vessels.admit(mmsi, imos, names, flag, kind, id, call_signs) for kind in kinds)

    def _fingerprints(self, rows: Columns) -> np.ndarray:
        mixed = self._mmsi[rows["vessel"]].astype(np.uint64)
        for name in (*routes.STEP[1:], *BOUNDS):
            if name in rows:
                mixed = (mixed ^ (mixed >> np.uint64(29)) ^ rows[name].view(np.uint64)) * MIXER
        return mixed


def _joined(table: pa.Table, *names: str) -> pa.Array:
    texts = (table[name].cast(pa.string()).fill_null("") for name in names)
    return pc.binary_join_element_wise(*texts, "|").combine_chunks()


def _among(texts: pa.Array, known: pa.Array) -> Mask:
    return np.asarray(pc.is_in(texts, known).to_numpy(zero_copy_only=False))


def _recent_and_one_more(legs: pa.Table, since: datetime) -> columns.Indices:
    """Return the rows of the recent legs, and of the leg that leads to each vessel's first."""
    vessel, end = columns.of(legs, "vessel", "end").values()
    recent = end >= spans.microseconds(since)
    recent[:-1] |= recent[1:] & (vessel[:-1] == vessel[1:])
    return np.flatnonzero(recent)


def _from_the_first(marked: Mask, vessel: np.ndarray) -> Mask:
    """Mark all of a vessel's rows from its first marked one on."""
    rows = np.arange(len(vessel))
    last = np.maximum.accumulate(np.where(marked, rows, -1))
    return np.asarray((last >= 0) & (vessel[last] == vessel))


def _steps_of(source: Source, legs: pa.Table, every: Columns, wanted: Mask) -> Columns:
    """Return a step to each fix of the wanted legs. A track's first fix is a step of no length."""
    leading = np.flatnonzero(~wanted[:-1] & wanted[1:] & (np.diff(every["vessel"]) == 0))
    ends = zip(FIX, ("vessel", "end", "end_lon", "end_lat"), strict=True)
    parts = [{name: every[end][leading] for name, end in ends}]
    parts += [columns.of(table, *FIX) for table in source.fixes_of(legs.filter(wanted))]
    fixes = columns.join(parts)
    order = np.lexsort((fixes["time"], fixes["vessel"]))
    fixes = columns.take(fixes, order)
    opens = columns.changes(fixes["vessel"])
    earlier = columns.take(fixes, np.arange(len(opens)) - ~opens)
    duration = fixes["time"] - earlier["time"]
    length = metres(earlier["lon"], earlier["lat"], fixes["lon"], fixes["lat"])
    moves = {
        **{"vessel": fixes["vessel"], "start": earlier["time"], "end": fixes["time"]},
        **{"lon": earlier["lon"], "lat": earlier["lat"]},
        **{"end_lon": fixes["lon"], "end_lat": fixes["lat"]},
        "goes_on": ~opens & (duration < routes.SILENCE) & ~steps.impossible(length, duration),
    }
    return columns.take(moves, order >= len(leading))


def _with_boxes(events: pa.Table) -> dict[str, Columns]:
    """Divide events by type. A box that is unknown, or may cross 180 degrees, is the world."""
    rows = columns.of(events, "id", "type", *BOUNDS)
    rows |= {side: events[side].fill_null(-1).to_numpy() for side in ("vessel", "other_vessel")}
    width = rows["east"] - rows["west"]
    plain = (width >= 0) & (width <= 180)
    for side, edge in zip(BOUNDS, (-180, -90, 180, 90), strict=True):
        rows[side] = np.where(plain, rows[side] + np.sign(edge) * MARGIN_DEGREES, edge)
    return {kind: columns.take(rows, rows["type"] == kind) for kind in rules.RULES}
