"""Steps between consecutive fixes, and the fixes that cannot be right.

Fixes are columns `track`, `time`, `lon`, `lat` and `sog`, in order of track and time.
"""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import METRES_PER_NM, Floats, Mask, metres

ORIGIN_DEGREES = 0.001
ORIGIN_METRES = 30 * METRES_PER_NM
DETOUR = 1.1


def arriving(fixes: Columns) -> tuple[Floats, Mask]:
    """For each fix, the metres from the vessel's fix before, and whether that is impossible."""
    before = {name: np.roll(fixes[name], 1) for name in ("time", "lon", "lat")}
    length = metres(before["lon"], before["lat"], fixes["lon"], fixes["lat"])
    opening = columns.changes(fixes["track"])
    length[opening] = 0
    return length, impossible(length, fixes["time"] - before["time"]) & ~opening


def impossible(
    length: Floats, duration: np.ndarray, knots: Floats | float = rules.IMPOSSIBLE_KN
) -> Mask:
    reach = knots * METRES_PER_NM * (duration / rules.HOUR)
    return np.asarray(length > reach + rules.JITTER_METRES)


def suspect(fixes: Columns) -> Mask:
    """Mark the fixes that are probably wrong."""
    marked = unfixed(fixes)
    marked[~marked] = stray(columns.without(fixes, marked))
    return marked


def unfixed(fixes: Columns) -> Mask:
    """Mark the fixes at 0,0 that the track does not lead to: a receiver with no fix sends those.

    One is believed if the track comes within `ORIGIN_METRES` just before or after it, or if it
    lies on the way between its neighbours.
    """
    lon, lat, track = fixes["lon"], fixes["lat"], fixes["track"]
    marked = (np.abs(lon) < ORIGIN_DEGREES) & (np.abs(lat) < ORIGIN_DEGREES)
    if not marked.any() or marked.all():
        return np.asarray(marked)
    rows, others = np.flatnonzero(marked), np.flatnonzero(~marked)
    following = np.searchsorted(others, rows)
    before = others[np.maximum(following - 1, 0)]
    after = others[np.minimum(following, len(others) - 1)]
    come, go = (
        np.where(
            on_its_side & (track[near] == track[rows]),
            metres(lon[near], lat[near], lon[rows], lat[rows]),
            np.inf,
        )
        for near, on_its_side in ((before, before < rows), (after, after > rows))
    )
    on_the_way = come + go <= DETOUR * metres(lon[before], lat[before], lon[after], lat[after])
    marked[rows] = ~on_the_way & (np.minimum(come, go) > ORIGIN_METRES)
    return np.asarray(marked)


def stray(fixes: Columns) -> Mask:
    """Mark a few fixes that a jump separates from a longer stretch, or that lie between jumps."""
    _, jump = arriving(fixes)
    silence = np.diff(fixes["time"], prepend=0) > rules.LONGEST_STEP
    first, last = columns.runs(columns.changes(fixes["track"]) | jump | silence)
    size = np.minimum(last - first + 1, rules.STRAY_FIXES + 1)
    jump_before, jump_after = jump[first], np.roll(jump[first], -1)
    size_before, size_after = np.roll(size, 1), np.roll(size, -1)
    astray = (size <= rules.STRAY_FIXES) & (
        (jump_before & (size < size_before))
        | (jump_after & (size < size_after))
        | (jump_before & jump_after & (size <= np.minimum(size_before, size_after)))
    )
    return np.repeat(astray, last - first + 1)


def between(fixes: Columns, length: Floats, jump: Mask) -> Columns:
    """The steps that are possible, and short enough in time to say what the vessel did.

    `reported` is the mean of the two speeds that were sent, and `slowest` the lesser. `fix` is the
    row of the first fix. `length` and `jump` are what `arriving` gives.
    """
    duration = np.diff(fixes["time"], prepend=0)
    usable = ~columns.changes(fixes["track"]) & ~jump & (duration < rules.LONGEST_JUDGED_STEP)
    end = np.flatnonzero(usable & (duration > 0))
    needed = {name: fixes[name] for name in ("track", "time", "lon", "lat", "sog")}
    one, two = columns.take(needed, end - 1), columns.take(needed, end)
    made_good = length[end] / METRES_PER_NM / (duration[end] / rules.HOUR)
    reported = (one["sog"] + two["sog"]) / 2
    # A vessel goes at least as fast as it gets anywhere, but over seconds that figure is noise.
    brief = (duration[end] < rules.MINUTE) & ~np.isnan(reported)
    knots = np.where(brief, reported, np.fmax(made_good, reported))
    measured = {"metres": length[end], "knots": knots, "reported": reported, "fix": end - 1}
    return spans(one, two) | measured | {"slowest": np.minimum(one["sog"], two["sog"])}


def spans(one: Columns, two: Columns) -> Columns:
    """Pair each fix of `one` with the later fix of the same vessel in `two`."""
    return {
        "track": one["track"],
        "start": one["time"],
        "lon": one["lon"],
        "lat": one["lat"],
        "end": two["time"],
        "end_lon": two["lon"],
        "end_lat": two["lat"],
    }
