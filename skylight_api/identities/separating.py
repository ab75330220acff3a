"""Separates the boats that use one sender at the same time.

The work is done on parts: runs of fixes that are surely one boat's, in order of their start.
They have `start`, `lon`, `lat`, `end`, `end_lon`, `end_lat`, a count of `fixes`, and a `name` that
may be None. Parts are first strung into chains that a boat could have sailed. Chains are then
joined again unless they contradict each other, so a sender is split only on good evidence.

Parts may also have a reported speed, `sog`. A boat is then held to about that speed.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely

from skylight_api import columns
from skylight_api.columns import Columns, Indices
from skylight_api.detection import rules, steps
from skylight_api.geometry import METRES_PER_NM, Floats, Mask, in_space, metres, wrapped
from skylight_api.identities.details import same_name

MOST_CHAINS = 64
"""This bounds the work for each part. Parts that fit no chain stay with the main boat."""
LOOK_BACK = 24
STALE_KN, STALE_METRES = 5, 10 * METRES_PER_NM
"""A chain counts as this much farther off for the time since it was heard, up to the limit."""
ORDINARY_KN = 30
LEAST_LIMIT_KN, UNKNOWN_KN = 8, 25
"""A boat is held to twice its reported speed, or the first of these if that is more.

The second applies if it reports none, or lies still, as a ferry does at each end of its crossing.
"""
SURE_FIXES = 20
LEAST_SHARE = 0.1
"""A chain that looks garbled needs `SURE_FIXES`, or this share of the main boat's fixes."""
SHADOW_DEGREES = 0.1
STUCK_METRES = 100
LEAST_TIME = 30 * rules.MINUTE
ALTERNATIONS = 3
ECHO = 9 * rules.HOUR
"""A receiver whose clock is out by up to this makes a second track, along the first."""
BRIEF = 3 * rules.HOUR
"""Jumps that are over within this time are an echo if even a few are along the track."""
ECHO_METRES = 200 * METRES_PER_NM
"""Longer jumps are not an echo's."""
ECHO_SAMPLES = 16


def boats(parts: Columns, *, detailed: bool) -> Indices:
    """Number each part's boat. The one with the most fixes is 0.

    Parts are `detailed` if they are short enough for their ends to trace the track.
    """
    chains = _Chains(parts).string()
    chains.sort(key=lambda rows: (-parts["fixes"][rows].sum(), rows[0]))
    found: list[Indices] = []
    for chain in chains:
        mixes = [_Mix.of(parts, boat, chain) for boat in found]
        fitting = [
            (mix.jumps.sum(), number)
            for number, mix in enumerate(mixes)
            if not mix.is_two_boats(detailed=detailed)
        ]
        if fitting:
            _, number = min(fitting)
            found[number] = mixes[number].rows
        else:
            found.append(chain)
    numbers = np.zeros(len(parts["start"]), dtype=np.intp)
    for number, rows in enumerate(found):
        numbers[rows] = number
    return numbers


def links(parts: Columns) -> tuple[Floats, Mask]:
    """For each part, the metres from the end of the one before, and whether that is impossible."""
    length = np.zeros(len(parts["start"]))
    length[1:] = metres(
        parts["end_lon"][:-1], parts["end_lat"][:-1], parts["lon"][1:], parts["lat"][1:]
    )
    silence = np.maximum(parts["start"] - np.roll(parts["end"], 1), 0)
    limits = _limits(parts)
    return length, steps.impossible(length, silence, np.maximum(limits, np.roll(limits, 1)))


def zigzagging(fixes: Columns, length: Floats) -> np.ndarray:
    """Find the senders whose fixes keep going out and back, much faster than they say they sail.

    That is how two boats on one fishing ground look. `length` is the metres to each fix.
    """
    far = np.flatnonzero(length > rules.JITTER_METRES)
    limit = np.maximum(_speed_limit(fixes["sog"][far - 1]), _speed_limit(fixes["sog"][far]))
    fast = far[steps.impossible(length[far], fixes["time"][far] - fixes["time"][far - 1], limit)]
    out, back = fast[:-1], fast[1:]
    sender, lon, lat = fixes["sender"], fixes["lon"], fixes["lat"]
    missed = metres(lon[out - 1], lat[out - 1], lon[back], lat[back])
    turned = (sender[out] == sender[back]) & (missed < np.minimum(length[out], length[back]))
    senders, turns = np.unique(sender[out[turned]], return_counts=True)
    return np.asarray(senders[turns > ALTERNATIONS])


def _speed_limit(sog: Floats) -> Floats:
    believed = np.clip(2 * sog, LEAST_LIMIT_KN, rules.IMPOSSIBLE_KN)
    return np.where(sog >= rules.UNDER_WAY_KN, believed, UNKNOWN_KN)


def _limits(parts: Columns) -> Floats:
    """The greatest speed at which a boat can have come to each part, or left it."""
    if "sog" in parts:
        return _speed_limit(parts["sog"])
    return np.full(len(parts["start"]), float(rules.IMPOSSIBLE_KN))


class _Chains:
    """Gives each part to the nearest chain that can reach it and does not have another name."""

    def __init__(self, parts: Columns) -> None:
        self._start, self._end = parts["start"].tolist(), parts["end"].tolist()
        self._first = in_space(parts["lon"], parts["lat"]).tolist()
        self._last = in_space(parts["end_lon"], parts["end_lat"]).tolist()
        self._names, self._limits = parts["name"].tolist(), _limits(parts).tolist()
        self._same_name = cache(same_name)
        self._chains: list[list[int]] = []
        self._chain_names: list[str | None] = []

    def string(self) -> list[Indices]:
        for part, name in enumerate(self._names):
            allowed, cost, number = [], math.inf, 0
            for each, held in enumerate(self._chain_names):
                if name is None or held is None or self._same_name(held, name):
                    allowed.append(each)
                    offer = self._cost(self._chains[each][-1], part)
                    if offer < cost:
                        cost, number = offer, each
            if cost == math.inf:
                if len(self._chains) == MOST_CHAINS:
                    continue
                number = self._make_room(part, allowed)
            self._chains[number].append(part)
            self._chain_names[number] = name or self._chain_names[number]
        return [np.array(chain) for chain in self._chains]

    def _cost(self, earlier: int, later: int) -> float:
        hours = (self._start[later] - self._end[earlier]) / rules.HOUR
        length = math.dist(self._last[earlier], self._first[later])
        knots = max(self._limits[earlier], self._limits[later])
        reach = knots * METRES_PER_NM * hours + rules.JITTER_METRES
        if hours < 0 or length > reach:
            return math.inf
        return length + min(STALE_KN * METRES_PER_NM * hours, STALE_METRES)

    def _make_room(self, part: int, allowed: list[int]) -> int:
        """Add a chain, and return the number of the one that the part belongs to.

        A second boat that was first heard during a silence has been taken for the first. That
        shows when the first is heard again, much nearer to where it was. The chain's tail is then
        what moves to the new chain.
        """
        best = None
        for number in allowed:
            chain = self._chains[number]
            for cut in range(max(len(chain) - LOOK_BACK, 1), len(chain)):
                taken = math.dist(self._last[chain[cut - 1]], self._first[chain[cut]])
                cost = self._cost(chain[cut - 1], part)
                if 2 * cost < taken and (best is None or (cost - taken, number, cut) < best):
                    best = (cost - taken, number, cut)
        if best is None:
            self._chains.append([])
            self._chain_names.append(None)
            return len(self._chains) - 1
        _, number, cut = best
        self._chains.append(self._chains[number][cut:])
        self._chain_names.append(self._chain_names[number])
        del self._chains[number][cut:]
        return number


@dataclass(frozen=True)
class _Mix:
    """The parts of a boat and of a smaller chain, as if they were one track."""

    rows: Indices
    parts: Columns
    minor: Mask
    """Which parts are the chain's."""
    length: Floats
    jumps: Mask
    """Which parts cannot be reached from a part of the other side just before."""

    @classmethod
    def of(cls, parts: Columns, boat: Indices, chain: Indices) -> "_Mix":
        rows = np.union1d(boat, chain)
        mixed, minor = columns.take(parts, rows), np.isin(rows, chain)
        length, impossible = links(mixed)
        return cls(rows, mixed, minor, length, impossible & columns.changes(minor))

    def is_two_boats(self, *, detailed: bool) -> bool:
        parts = self.parts
        if np.any((parts["start"][1:] < parts["end"][:-1]) & columns.changes(self.minor)[1:]):
            return True
        major, minor = columns.take(parts, ~self.minor), columns.take(parts, self.minor)
        one, two = _usual_name(major), _usual_name(minor)
        if one and two and not same_name(one, two):
            apart = self.jumps.any() or self._zigzags(major, minor)
            return bool(apart and minor["fixes"].sum() > 1)
        if not _is_a_track(minor) or (self.jumps.sum() < ALTERNATIONS and not self._encloses()):
            return False
        count, others = minor["fixes"].sum(), major["fixes"].sum()
        if count <= rules.STRAY_FIXES:
            if not self._takes_turns() or _is_stuck(minor):
                return False
            few = 2 * count < others
        else:
            few = count < min(SURE_FIXES, LEAST_SHARE * others)
        if few and (self._shadows() or _is_stuck(minor)):
            return False
        near = np.median(self.length[self.jumps]) <= ECHO_METRES
        return not near or (detailed and not self._echoes())

    def _takes_turns(self) -> bool:
        """Whether the chain is heard about as often as the boat, for as long as it is heard."""
        rows, fixes = np.flatnonzero(self.minor), self.parts["fixes"]
        return bool(fixes[rows[0] : rows[-1] + 1].sum() <= 3 * fixes[rows].sum())

    def _shadows(self) -> bool:
        """Whether the chain is the track with one coordinate wrong."""
        parts, rows = self.parts, np.flatnonzero(self.jumps)
        east, north = (
            parts[name][rows] - parts[f"end_{name}"][rows - 1] for name in ("lon", "lat")
        )
        return bool(np.median(np.minimum(np.abs(east), np.abs(north))) < SHADOW_DEGREES)

    def _echoes(self) -> bool:
        """Whether the jumps are along one path, with an end that the other side also passes."""
        parts, rows = self.parts, np.flatnonzero(self.jumps)
        rows = rows[:: math.ceil(len(rows) / ECHO_SAMPLES)]
        passed = []
        for row in rows.tolist():
            arrival = (row, parts["lon"][row], parts["lat"][row])
            departure = (row - 1, parts["end_lon"][row - 1], parts["end_lat"][row - 1])
            passed += [end for end in (arrival, departure) if self._is_passed(*end)][:1]
        if np.ptp(parts["start"][self.jumps]) < BRIEF:
            return len(passed) > 1
        if 2 * len(passed) <= len(rows):
            return False
        # A boat that stays in a port is no echo of another that has been there.
        _, lon, lat = map(np.array, zip(*passed, strict=True))
        return bool(metres(lon[:1], lat[:1], lon, lat).max() > rules.JITTER_METRES)

    def _is_passed(self, row: int, lon: float, lat: float) -> bool:
        """Whether the other side passes a point of a part within `ECHO` of the part's time."""
        parts, time = self.parts, self.parts["start"][row]
        recent = (parts["end"] >= time - ECHO) & (parts["start"] <= time + ECHO)
        other = columns.take(parts, recent & (self.minor != self.minor[row]))
        if not len(other["lon"]):
            return False
        east = wrapped(np.column_stack([other["lon"], other["end_lon"]]).ravel() - lon)
        north = np.column_stack([other["lat"], other["end_lat"]]).ravel() - lat
        path = shapely.linestrings(east * math.cos(math.radians(lat)), north)
        miles = 60 * shapely.distance(path, shapely.Point(0, 0))
        return bool(miles * METRES_PER_NM <= rules.JITTER_METRES)

    def _zigzags(self, major: Columns, minor: Columns) -> bool:
        """Whether going to and fro between the two is much longer than sailing both."""
        switches = columns.changes(self.minor) & (self.length > rules.JITTER_METRES)
        apart = links(major)[0].sum() + links(minor)[0].sum()
        return bool(switches.sum() >= ALTERNATIONS and self.length.sum() > 2 * apart)

    def _encloses(self) -> bool:
        """Whether one side has a real stretch of track between two jumps."""
        first, last = columns.runs(columns.changes(self.minor))
        enclosed = self.jumps[first] & np.append(self.jumps[first[1:]], False)
        many = np.add.reduceat(self.parts["fixes"], first) > rules.STRAY_FIXES
        lasting = self.parts["end"][last] - self.parts["start"][first] >= LEAST_TIME
        return bool(np.any(enclosed & many & lasting))


def _usual_name(parts: Columns) -> str | None:
    counts = Counter(filter(None, parts["name"].tolist()))
    return max(counts, key=lambda name: (counts[name], name), default=None)


def _is_stuck(chain: Columns) -> bool:
    moved = metres(chain["lon"][:1], chain["lat"][:1], chain["end_lon"], chain["end_lat"])
    return bool(moved.max() < STUCK_METRES)


def _is_a_track(chain: Columns) -> bool:
    """Whether a chain is a boat's track, and not some stray fixes that happen to be in reach."""
    fixes = chain["fixes"].sum()
    hours = (chain["start"][1:] - chain["end"][:-1]) / rules.HOUR
    fast = links(chain)[0][1:] > ORDINARY_KN * METRES_PER_NM * hours + rules.JITTER_METRES
    lasting = chain["end"][-1] - chain["start"][0] >= LEAST_TIME
    return bool(fixes >= rules.STRAY_FIXES and lasting and 4 * fast.sum() < fixes)
