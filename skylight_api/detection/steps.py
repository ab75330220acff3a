"""Steps between consecutive fixes, and the fixes that cannot be right.

Fixes are columns `mmsi`, `time`, `lon`, `lat` and `sog`, in order of vessel and time.
"""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import METRES_PER_NM, Floats, Mask, metres


def arriving(fixes: Columns) -> tuple[Floats, Mask]:
    """For each fix, the metres from the vessel's fix before, and whether that is impossible."""
    before = {name: np.roll(fixes[name], 1) for name in ("time", "lon", "lat")}
    length = metres(before["lon"], before["lat"], fixes["lon"], fixes["lat"])
    opening = columns.changes(fixes["mmsi"])
    length[opening] = 0
    return length, impossible(length, fixes["time"] - before["time"]) & ~opening


def impossible(length: Floats, duration: np.ndarray) -> Mask:
    reach = rules.IMPOSSIBLE_KN * METRES_PER_NM * (duration / rules.HOUR)
    return np.asarray(length > reach + rules.JITTER_METRES)


def suspect(fixes: Columns) -> Mask:
    """Mark the fixes that are probably wrong.

    Those are a few fixes that a jump separates from a longer stretch of track, or that lie between
    two jumps.
    """
    _, jump = arriving(fixes)
    silence = np.diff(fixes["time"], prepend=0) > rules.LONGEST_STEP
    first, last = columns.runs(columns.changes(fixes["mmsi"]) | jump | silence)
    size = np.minimum(last - first + 1, rules.STRAY_FIXES + 1)
    jump_before, jump_after = jump[first], np.roll(jump[first], -1)
    size_before, size_after = np.roll(size, 1), np.roll(size, -1)
    stray = (size <= rules.STRAY_FIXES) & (
        (jump_before & (size < size_before))
        | (jump_after & (size < size_after))
        | (jump_before & jump_after & (size <= np.minimum(size_before, size_after)))
    )
    return np.repeat(stray, last - first + 1)


def between(fixes: Columns) -> Columns:
    """The steps that are possible, and short enough in time to say what the vessel did."""
    length, jump = arriving(fixes)
    duration = np.diff(fixes["time"], prepend=0)
    usable = ~columns.changes(fixes["mmsi"]) & ~jump & (duration <= rules.LONGEST_STEP)
    end = np.flatnonzero(usable & (duration > 0))
    one, two = columns.take(fixes, end - 1), columns.take(fixes, end)
    made_good = length[end] / METRES_PER_NM / (duration[end] / rules.HOUR)
    reported = (one["sog"] + two["sog"]) / 2
    # A vessel goes at least as fast as it gets anywhere, but over seconds that figure is noise.
    brief = (duration[end] < rules.MINUTE) & ~np.isnan(reported)
    knots = np.where(brief, reported, np.fmax(made_good, reported))
    return spans(one, two) | {"metres": length[end], "knots": knots}


def spans(one: Columns, two: Columns) -> Columns:
    """Pair each fix of `one` with the later fix of the same vessel in `two`."""
    return {
        "mmsi": one["mmsi"],
        "start": one["time"],
        "lon": one["lon"],
        "lat": one["lat"],
        "end": two["time"],
        "end_lon": two["lon"],
        "end_lat": two["lat"],
    }
