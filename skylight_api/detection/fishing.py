"""Finds apparent fishing, with a top speed that is fitted to each vessel's day.

A vessel's type is not known here, so every vessel is judged, and stitching keeps those that fish.
"""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import harbours, pieces, rules
from skylight_api.detection.shore import shore
from skylight_api.detection.spells import lasting, spells_of
from skylight_api.geometry import Floats, Mask

BINS_PER_KN = 4
SLOWEST_KN = 0.5
"""The least mean of a slow class. Some trackers report 0 kn all through a haul."""
FASTEST_KN = 10
"""Faster spells are fitted as if at this speed, so that a dash does not make cruising look slow."""
ROUNDING_KN = 0.05
"""Speeds are reported in tenths, and one at the edge of the band must not drop out by less."""


def pieces_of(steps: Columns, midnight: int) -> Columns:
    """Return a piece for each step of the day on which a vessel seems to fish.

    `steps` reach at least `rules.CONTEXT` into the days on either side.
    """
    spells, opens = spells_of(steps)
    since, until = midnight - rules.CONTEXT, midnight + rules.DAY + rules.CONTEXT
    window = (spells["end"] > since) & (spells["start"] < until)
    edge = (spells["start"] < since + rules.LAPSE) | (spells["end"] > until - rules.LAPSE)
    fishing, floor, ceiling = _judge(spells, window, edge)
    fishing &= (spells["start"] >= midnight) & (spells["start"] < midnight + rules.DAY)

    # Back to steps, so that an event's bounds hold every one of its fixes.
    spell = np.cumsum(opens) - 1
    rows = np.flatnonzero(fishing[spell])
    judged = {"knots": spells["knots"], "low_kn": floor, "high_kn": ceiling}
    return pieces.of_steps("fishing", columns.take(steps, rows) | columns.take(judged, spell[rows]))


def _judge(spells: Columns, window: Mask, edge: Mask) -> tuple[Mask, Floats, Floats]:
    """Mark the spells of fishing, and give the range of speeds that counted in each."""
    still = harbours.still(spells)
    in_harbour = harbours.inside(spells, still)
    under_way = window & ~still & ~in_harbour
    free = under_way & ~harbours.passages(spells, in_harbour)
    ceiling = _ceilings(spells, under_way)
    fitted = np.isfinite(ceiling) & (_time_of_vessel(spells, window) >= rules.STEADY)

    low, high = rules.FISHING_KN
    out_of_band = lasting(spells, ~_between(spells, low, high), rules.LAPSE)
    towing = lasting(spells, free & ~out_of_band, rules.STEADY)
    ceiling[towing | ~fitted] = high
    # A tow that the window's edge cuts short may have lasted for any time.
    cut_short = (
        _time_of_vessel(spells, free & edge & ~out_of_band & _between(spells, low, high)) > 0
    )
    tows = (_time_of_vessel(spells, towing) >= rules.REST) | cut_short
    floor = np.where(_may_creep(spells, free, fitted, tows), rules.CREEP_KN, low)
    fishing = free & _between(spells, floor, ceiling)

    # A short slow stretch shows too little with no steaming to compare it with. Nor does it off
    # a port, where vessels wait for a pilot or a berth.
    brief = fishing & (_time_of_vessel(spells, fishing) < rules.STEADY)
    off_port = shore().near_port(spells["lon"][brief], spells["lat"][brief], rules.PORT_METRES)
    fishing[brief] = fitted[brief] & ~off_port
    return fishing, floor, ceiling


def _between(spells: Columns, low: Floats | float, high: Floats | float) -> Mask:
    knots = spells["knots"]
    return np.asarray((knots >= low - ROUNDING_KN) & (knots <= high + ROUNDING_KN))


def _time_of_vessel(spells: Columns, matching: Mask) -> Floats:
    """Add up each vessel's matching spells, and give the sum for each of its spells."""
    vessel = np.cumsum(columns.changes(spells["track"])) - 1
    return np.asarray(np.bincount(vessel, spells["held"] * matching)[vessel])


def _ceilings(spells: Columns, usable: Mask) -> Floats:
    """Fit the speed that separates working from steaming, and return it for each spell.

    Each vessel's time is split into a slow and a fast class where they differ most, by Otsu's
    method. The result is NaN for a vessel whose fast class does not look like steaming.
    """
    opens = columns.changes(spells["track"])
    vessel, bins = np.cumsum(opens) - 1, FASTEST_KN * BINS_PER_KN + 1
    slot = vessel * bins + np.minimum(spells["knots"] * BINS_PER_KN, bins - 1).round().astype(int)
    time = np.bincount(slot[usable], spells["held"][usable], opens.sum() * bins).reshape(-1, bins)
    slow_time = time.cumsum(axis=1)
    slow_way = (time * np.arange(bins) / BINS_PER_KN).cumsum(axis=1)
    fast_time, fast_way = slow_time[:, -1:] - slow_time, slow_way[:, -1:] - slow_way
    slow, fast = slow_way / np.maximum(slow_time, 1), fast_way / np.maximum(fast_time, 1)
    best = np.arange(len(time)), (slow_time * fast_time * (fast - slow) ** 2).argmax(axis=1)
    slow, fast = slow[best], fast[best]
    steams = (slow_time[best] > 0) & (
        fast >= np.maximum(rules.STEAMING_KN, rules.STEAMING_RATIO * slow)
    )
    # One that spends two thirds of its time within the band is towing, and slows down to haul.
    steams &= (fast > rules.FISHING_KN[1]) | (fast_time[best] <= 2 * slow_time[best])
    between = np.maximum(slow, SLOWEST_KN) ** (1 - rules.CEILING_SHARE) * fast**rules.CEILING_SHARE
    ceiling = np.minimum(between, rules.FISHING_KN[1]).round(1)
    return np.asarray(np.where(steams, ceiling, np.nan)[vessel])


def _may_creep(spells: Columns, free: Mask, fitted: Mask, tows: Mask) -> Mask:
    """Mark the spells below the band that can be work, such as hauling pots or pursing a net.

    Near the coast, all can. Further out the vessel must also steam, and one that tows its gear at
    other times is taken to be resting if it stays slow for long. A long step with no reported
    speed needs no steaming: a vessel that tows to and fro gets nowhere, and so looks slow.
    """
    slow = spells["knots"] < rules.FISHING_KN[0] - ROUNDING_KN
    resting = lasting(spells, slow, rules.REST) & tows
    unmeasured = (spells["held"] >= rules.LONG_STEP) & np.isnan(spells["slowest"])
    creeping = slow & free & (fitted | unmeasured) & ~resting
    rest = slow & free & ~creeping
    creeping[rest] = shore().near_coast(
        spells["lon"][rest], spells["lat"][rest], rules.OPEN_SEA_METRES
    )
    return creeping
