"""Follows what a sender says about itself, and finds when it becomes another vessel."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rapidfuzz import fuzz

from skylight_api.columns import Columns
from skylight_api.countries import squeeze
from skylight_api.detection import rules
from skylight_api.identities.stations import names_a_buoy
from skylight_api.reading.listings import is_imo

FIELDS = ("name", "imo", "call_sign", "type", "length_m")
IDENTIFIERS = FIELDS[:3]
LONG_ABSENCE = 180 * rules.DAY
"""A new name after a silence this long is taken to be another vessel's."""
REFIT = 30 * rules.DAY
"""Where only one side has a name, a new type after a silence this long is another vessel's."""
IMO_LAPSE = 7 * rules.DAY
"""A new name with no IMO number keeps the old name's number, unless the silence is this long."""
RESPELLING = 85
"""How alike two names must be, out of 100, to be spellings of one name."""
LENGTH_TOLERANCE = 0.25
VAGUE_TYPE_GRACE = 30 * rules.DAY
"""A badly set transponder sends the type "other", so it takes this long to replace another."""

Claim = dict[str, Any]
"""The `FIELDS` that a sender gave, any of them None, from its `first` time to its `last`.

It may have a set of `doubtful` identifiers, which were sent by this boat or by one beside it.
"""


@dataclass
class Statement:
    """Details that held for a time, gathered from claims that do not contradict each other."""

    first: int
    since: int = 0
    """When they took effect, which can be before the first message that gives them."""
    values: dict[str, Any] = field(default_factory=dict)
    last: dict[str, int] = field(default_factory=dict)
    """When each field was last given."""
    seen: set[tuple[str, str]] = field(default_factory=set)
    """Each identifier that was given, with its field's name."""

    def superseded(self, claim: Claim) -> list[str]:
        """List the fields to which the claim gives a new value.

        Values that are sent in turn, as when two providers disagree, supersede nothing.
        """
        return [
            name
            for name, value in self.values.items()
            if claim["first"] > self.last[name] + _grace(name, claim[name])
            and _changes(name, value, claim[name])
        ]

    def add(self, claim: Claim) -> None:
        self.seen |= identifiers(claim) | claim.get("doubtful", set())
        for name in FIELDS:
            value = claim[name]
            if value is None:
                continue
            held, last = self.values.get(name), self.last.get(name, int(claim["last"]))
            if held is None or _rank(name, value, claim["last"]) > _rank(name, held, last):
                self.values[name] = value
            if self.values[name] == value or not _grace(name, value):
                self.last[name] = max(last, claim["last"])


@dataclass
class Holder:
    """One vessel's use of a sender."""

    statements: list[Statement] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    """The latest value of each field."""

    def add(self, statement: Statement) -> None:
        self.statements.append(statement)
        self.values |= statement.values


def holders(claims: Iterable[Claim], spans: Columns) -> tuple[list[Holder], np.ndarray]:
    """Divide one boat's worth of track among the vessels that its claims describe.

    `spans` are its parts in order of time, with `start`, `end`, and `jump` where a part cannot be
    reached from the one before. Returns the vessels, and the index of each span's vessel.
    """
    found, current = [Holder()], 0
    earlier: dict[tuple[str, str], int] = {}
    takeovers = {0: 0}  # The vessel that takes over at each span.
    for statement, after in _statements(claims):
        span, silence, jump = _likeliest_break(spans, after, statement.first)
        broken = jump or silence >= rules.RULES["gap"].least
        statement.since = int(spans["start"][span]) if broken else statement.first
        keys = _keys(statement.values)
        if _is_another(found[current].values, statement.values, silence, jump):
            # A vessel can come back. It is known by its IMO number, or if it gives none by name.
            current = earlier.get(keys[0], len(found)) if keys else len(found)
            if current == len(found):
                found.append(Holder())
            takeovers[span] = current
            if span < len(spans["start"]):
                statement.since = int(spans["start"][span])
        found[current].add(statement)
        earlier |= dict.fromkeys(keys, current)
    at, owner = np.array(sorted(takeovers.items())).T
    return found, owner[np.searchsorted(at, np.arange(len(spans["start"])), "right") - 1]


def identifiers(claim: Claim) -> set[tuple[str, str]]:
    return {(name, claim[name]) for name in IDENTIFIERS if claim[name]}


def same_name(one: str, two: str) -> bool:
    """Whether two names are spellings of one. LUNA 1 and LUNA 2 are not, nor LUNA A and LUNA B."""
    if one == two:
        return True
    if names_a_buoy(one) or names_a_buoy(two):
        return names_a_buoy(one) == names_a_buoy(two)
    first, second = squeeze(one), squeeze(two)
    if first == second:
        return True
    if _numbering(one) != _numbering(two):
        return False
    return fuzz.ratio(first, second) >= RESPELLING


def _numbering(name: str) -> tuple[str, str]:
    """The digits of a name, and a short last word such as B or III, which tell sisters apart."""
    last_word = name.upper().rpartition(" ")[2]
    short = last_word if len(last_word) <= 3 and last_word.isalpha() else ""
    return "".join(filter(str.isdigit, name)), short


def _statements(claims: Iterable[Claim]) -> list[tuple[Statement, int]]:
    """Gather claims into statements. With each comes the last time that the one before held."""
    found: list[tuple[Statement, int]] = []
    for claim in sorted(claims, key=lambda each: (each["first"], each["last"], repr(each))):
        if not found:
            found.append((Statement(claim["first"]), claim["first"]))
        elif changed := found[-1][0].superseded(claim):
            found.append(
                (Statement(claim["first"]), max(map(found[-1][0].last.__getitem__, changed)))
            )
        found[-1][0].add(claim)
    return found


def _grace(name: str, value: Any) -> int:
    """How long the old value of a field outlasts this new one."""
    return VAGUE_TYPE_GRACE if (name, value) == ("type", "other") else 0


def _changes(name: str, old: Any, new: Any) -> bool:
    if old is None or new is None:
        return False
    if name == "length_m":
        return bool(abs(old - new) > LENGTH_TOLERANCE * max(old, new))
    if name == "name" and names_a_buoy(old) and names_a_buoy(new):
        return False
    return bool(old != new)


def _rank(name: str, value: Any, last: int) -> tuple[int, int, Any]:
    """Order values that were sent in turn: the latest wins, but a telling type before that."""
    telling = {"fishing": 1, "other": -1}.get(value, 0) if name == "type" else 0
    return telling, last, value


def _likeliest_break(spans: Columns, after: int, until: int) -> tuple[int, int, bool]:
    """Find where a change between two times is likeliest: at a jump, or in the longest silence.

    Returns the first span after the change, the silence before it, and whether it is a jump.
    """
    start, end = spans["start"], spans["end"]
    low = max(int(np.searchsorted(start, after, "right")), 1)
    high = min(int(np.searchsorted(end, until)) + 1, len(start))
    if low >= high or after == until:
        return int(np.searchsorted(end, until)), 0, False
    silence, jump = start[low:high] - end[low - 1 : high - 1], spans["jump"][low:high]
    best = int(np.lexsort((silence, jump))[-1])
    return low + best, int(silence[best]), bool(jump[best])


def _is_another(old: dict[str, Any], new: dict[str, Any], silence: int, jump: bool) -> bool:
    """Whether new details are another vessel's, and not a renaming, a correction or a refit."""
    differs = {name: _changes(name, old.get(name), new.get(name)) for name in FIELDS}
    both = old.keys() & new.keys()
    renamed = "name" in both and not same_name(old["name"], new["name"])
    away = jump or silence >= LONG_ABSENCE
    unbroken = not jump and silence < rules.RULES["gap"].least
    if "imo" in both:
        mistyped = unbroken or not (is_imo(old["imo"]) and is_imo(new["imo"]))
        return differs["imo"] and not ("name" in both and not renamed and mistyped)
    if "name" not in both:
        if away or "call_sign" in both or not ("name" in old or "name" in new):
            return away and (differs["type"] or differs["call_sign"])
        return silence >= REFIT and differs["type"] and "other" not in (old["type"], new["type"])
    if not renamed:
        return False
    if names_a_buoy(old["name"]) or names_a_buoy(new["name"]) or differs["call_sign"]:
        return True
    rebuilt = differs["type"] or differs["length_m"]
    if "call_sign" in both:
        return away and rebuilt
    if "imo" in old:
        return jump or silence >= IMO_LAPSE
    return away or rebuilt or ("imo" in new and not unbroken)


def _keys(values: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, squeeze(values[name])) for name in ("imo", "name") if name in values]
