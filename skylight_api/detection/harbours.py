"""Finds the spells on which a vessel lies still, is in a harbour, or is on its way in or out.

Most small harbours are in no list. So besides the listed ports, any inshore spot where the vessel
lies still is a harbour.
"""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.detection.shore import shore
from skylight_api.detection.spells import backwards, lasting
from skylight_api.geometry import METRES_PER_NM, Floats, Mask, metres


def still(spells: Columns) -> Mask:
    """Mark the spells of each `rules.STILL` in which the vessel does not move, but for noise.

    A dredger can work a patch as small as a mooring, but it keeps crossing it, and reports a speed.
    """
    noise = np.where(spells["reported"] < rules.UNDER_WAY_KN, *rules.NOISE_METRES)
    continued = np.append(spells["follows"][1:], False)
    marks = np.zeros(len(noise) + 1, dtype=np.int64)
    # A window opens at each slow spell, and takes in one more spell with each turn of the loop.
    first = last = np.flatnonzero(spells["hop"] <= rules.STILL_METRES)
    excess = np.zeros(len(first))
    while len(first):
        origin = spells["lon"][first], spells["lat"][first]
        close = (
            metres(*origin, spells["end_lon"][last], spells["end_lat"][last]) <= rules.STILL_METRES
        )
        excess = excess + spells["hop"][last] - noise[last]
        full = spells["end"][last] - spells["start"][first] >= rules.STILL
        done = close & full & (excess <= 0)
        marks[first[done]] += 1
        np.add.at(marks, last[done] + 1, -1)
        goes_on = close & ~full & continued[last]
        first, last, excess = first[goes_on], last[goes_on] + 1, excess[goes_on]
    return np.asarray(np.cumsum(marks[:-1]) > 0)


def inside(spells: Columns, lying_still: Mask) -> Mask:
    """Mark the spells that touch a listed port, and those that lie still inshore."""
    found = shore().near_port(spells["lon"], spells["lat"], rules.PORT_ENTRY_METRES)
    ends = ~found & ((spells["held"] > rules.SPELL) | ~np.roll(spells["follows"], -1))
    found[ends] = shore().near_port(
        spells["end_lon"][ends], spells["end_lat"][ends], rules.PORT_ENTRY_METRES
    )
    unlisted = lying_still & ~found
    found[unlisted] = shore().inshore(spells["lon"][unlisted], spells["lat"][unlisted])
    return found | _switched_off(spells) | _called_at_quay(spells)


def _called_at_quay(spells: Columns) -> Mask:
    """Mark the long steps with an end at a quay. A sparse track may show no more of a call."""
    found = (spells["held"] >= rules.STILL) & ~(spells["slowest"] >= rules.CREEP_KN)
    long = columns.take(spells, found)
    stopped = long["slowest"] < rules.CREEP_KN
    at_start = _at_quay(long["lon"], long["lat"], stopped)
    found[found] = at_start | _at_quay(long["end_lon"], long["end_lat"], stopped)
    return np.asarray(found)


def _switched_off(spells: Columns) -> Mask:
    """Mark the spells with which a track starts or stops at a quay, where boats cut the power."""
    first, last = columns.runs(~spells["follows"])
    last = np.roll(last, 1)  # Each start is now paired with the stop before it.
    starts, stops = columns.take(spells, first), columns.take(spells, last)
    moved = metres(starts["lon"], starts["lat"], stops["end_lon"], stops["end_lat"])
    stayed = ~columns.changes(starts["track"]) & (moved <= rules.STILL_METRES)
    found = np.zeros(len(spells["follows"]), dtype=bool)
    for rows, lon, lat in ((first, "lon", "lat"), (last, "end_lon", "end_lat")):
        stopped = stayed | (spells["slowest"][rows] < rules.CREEP_KN)
        found[rows] |= _at_quay(spells[lon][rows], spells[lat][rows], stopped)
    return found


def _at_quay(lon: Floats, lat: Floats, stopped: Mask) -> Mask:
    """Mark the points on the shore, and those close to it at which the vessel had stopped."""
    close = shore().near_coast(lon, lat, rules.SHORELINE_ERROR_METRES)
    return shore().ashore(lon, lat) | (close & stopped)


def passages(spells: Columns, in_harbour: Mask) -> Mask:
    """Mark the ways out and in. The way in is the way out of the track that runs backwards."""
    way_in = _way_out(backwards(spells), in_harbour[::-1])[::-1]
    return _way_out(spells, in_harbour) | way_in


def _way_out(spells: Columns, in_harbour: Mask) -> Mask:
    """Mark the spells after a harbour, until the vessel steams, slows down or turns back."""
    numbers = np.arange(len(in_harbour))
    origin = np.maximum.accumulate(np.where(in_harbour | ~spells["follows"], numbers, 0))
    elapsed = spells["start"] - spells["end"][origin]
    rows = np.flatnonzero(in_harbour[origin] & ~in_harbour & (elapsed <= rules.LONGEST_PASSAGE))
    after, origin = columns.take(spells, rows), origin[rows]
    harbour = spells["end_lon"][origin], spells["end_lat"][origin]
    away = metres(*harbour, after["lon"], after["lat"])
    gained = metres(*harbour, after["end_lon"], after["end_lat"]) - away
    outward = gained / METRES_PER_NM / (after["held"] / rules.HOUR) >= rules.OUTWARD_KN
    # Behind the shoreline, a vessel follows a channel however it winds.
    winding = ~outward & (after["knots"] >= rules.FISHING_KN[0])
    outward[winding] = shore().ashore(after["lon"][winding], after["lat"][winding])
    within = away <= rules.HARBOUR_METRES

    # One short spell may round a bend or speed up without ending the passage.
    off_course = ~within & (~outward | (after["knots"] > rules.FISHING_KN[1]))
    ended = lasting(after | {"follows": ~columns.changes(origin)}, off_course, rules.LAPSE)
    first, last = columns.runs(columns.changes(origin))
    endings = np.cumsum(ended)
    leaving = endings == np.repeat(endings[first] - ended[first], last - first + 1)

    # A vessel that holds its course for longer than any passage may well be towing, once at sea.
    endless = leaving[last] & (
        after["end"][last] - spells["end"][origin[last]] > rules.LONGEST_PASSAGE
    )
    far = np.flatnonzero(np.repeat(endless, last - first + 1) & (away > rules.PORT_METRES))
    leaving[far] = shore().inshore(after["lon"][far], after["lat"][far])

    # A boat that stops while it works along the shore has made no way in or out.
    along = leaving & (away + gained > rules.ALONGSHORE_METRES)
    along[along] = _just_offshore(after["end_lon"][along], after["end_lat"][along])
    along[along] = ~shore().near_port(harbour[0][along], harbour[1][along], rules.PORT_EXIT_METRES)
    coasting = np.flatnonzero(leaving & np.isin(origin, origin[along]))
    leaving[coasting] = shore().on_land(after["lon"][coasting], after["lat"][coasting])

    marked = np.zeros(len(in_harbour), dtype=bool)
    marked[rows] = leaving | within
    return marked


def _just_offshore(lon: Floats, lat: Floats) -> Mask:
    return shore().near_coast(lon, lat, rules.COAST_METRES) & ~shore().on_land(lon, lat)
