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
FASTEST_KN = 10
"""Faster spells are fitted as if at this speed, so that a dash does not make cruising look slow."""
ROUNDING_KN = 0.05
"""Speeds are reported in tenths, and one at the edge of the band must not drop out by less."""


def pieces_of(steps: Columns, midnight: int) -> Columns:
    """Return a piece for each step of the day on which a vessel seems to fish.

    `steps` reach `rules.CONTEXT` into the days on either side.
    """
    spells, opens = spells_of(steps)
    still = harbours.still(spells)
    in_harbour = harbours.inside(spells, still)
    under_way = ~still & ~in_harbour
    window = (spells["end"] > midnight - rules.CONTEXT) & (
        spells["start"] < midnight + rules.DAY + rules.CONTEXT
    )
    ceiling = _ceilings(spells, under_way & window)
    free = under_way & ~harbours.passages(spells, in_harbour)

    low, high = rules.FISHING_KN
    in_band = (spells["knots"] >= low - ROUNDING_KN) & (spells["knots"] <= high + ROUNDING_KN)
    steady = lasting(spells, free & in_band, rules.STEADY)
    fitted = np.isfinite(ceiling)
    ceiling[steady | ~fitted] = high
    floor = np.where(_may_creep(spells, free, fitted), rules.STOPPED_KN, low)
    fishing = (
        free & (spells["knots"] >= floor - ROUNDING_KN) & (spells["knots"] <= ceiling + ROUNDING_KN)
    )
    fishing &= (spells["start"] >= midnight) & (spells["start"] < midnight + rules.DAY)

    # Back to steps, so that an event's bounds hold every one of its fixes.
    spell = np.cumsum(opens) - 1
    rows = np.flatnonzero(fishing[spell])
    judged = {"knots": spells["knots"], "low_kn": floor, "high_kn": ceiling}
    return pieces.of_steps("fishing", columns.take(steps, rows) | columns.take(judged, spell[rows]))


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
    ceiling = np.minimum(slow + rules.CEILING_SHARE * (fast - slow), rules.FISHING_KN[1]).round(1)
    return np.asarray(np.where(steams, ceiling, np.nan)[vessel])


def _may_creep(spells: Columns, free: Mask, fitted: Mask) -> Mask:
    """Mark the slow spells that can be work, such as hauling pots or pursing a net.

    Far from the coast that takes a vessel which also steams, and which is not just drifting.
    """
    slow = spells["knots"] < rules.FISHING_KN[0] - ROUNDING_KN
    creeping = slow & free & fitted & ~lasting(spells, slow, rules.DRIFT)
    rest = slow & free & ~creeping
    creeping[rest] = shore().near_coast(
        spells["lon"][rest], spells["lat"][rest], rules.OPEN_SEA_METRES
    )
    return creeping
