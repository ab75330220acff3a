"""The thresholds of event detection, and the sentence with which each event states its rule."""

from dataclasses import dataclass
from datetime import date

from skylight_api.geometry import METRES_PER_NM

VERSION = 8
"""Raise it with any change to detection. What was derived before is then derived again."""

EPOCH = date(1970, 1, 1)
SECOND = 1_000_000  # Times are microseconds since then.
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

IMPOSSIBLE_KN = 60
JITTER_METRES = METRES_PER_NM
"""A step as short as this is never impossible, since time stamps are only good to seconds."""
STRAY_FIXES = 3
CONTEXT_FIXES = 12
"""Enough of a neighbouring day to judge the fixes at the edge of this one."""
CONTEXT = 3 * HOUR
"""A day is judged with every fix this close to it, however many those are."""

LONGEST_STEP = 2 * HOUR
LONGEST_JUDGED_STEP = 6 * HOUR
"""Fishing is judged on steps shorter than this. A longer silence is a gap."""
PAUSE = 30 * MINUTE
COAST_METRES = 2 * METRES_PER_NM
PORT_METRES = 10_000
APPROACH_METRES = 30_000
"""Within this of a port, ships lie together at pilot stations and in outer anchorages."""
OPEN_SEA_METRES = 20 * METRES_PER_NM
SLOW_KN = 2
MEETING_METRES = 250
MEETING_STEP = HOUR
SAMPLE = 5 * MINUTE
CROWD = 10
OUTAGE_VESSELS = 10
"""If this many, and most of those heard, fall silent within an hour of a gap, the feed stopped."""
LONGEST_DISTANCE_STEP = DAY

PORT_ENTRY_METRES = 3000
PORT_EXIT_METRES = 4000
STOPPED_KN = 0.2
STOP_ENDS_KN = 0.5
PORT_SILENCE = 4 * HOUR

FISHING_KN = (2, 5)
"""A fishing vessel that holds a speed in this band for `STEADY` is towing, whatever its fit."""
STEADY = HOUR
CREEP_KN = 0.3
"""The least speed of any fishing. A vessel at anchor swings at less."""
SPELL = 5 * MINUTE
"""Fishing is judged on spells of at least about this length, which evens out noisy speeds."""
LONG_STEP = 45 * MINUTE
"""Over a step this long, the distance covered can be far less than the distance sailed."""
LAPSE = 2 * SPELL
"""A shorter change of speed or course does not end a tow, or the way out of a harbour."""
STEAMING_KN = 3
STEAMING_RATIO = 1.8
"""A vessel's faster speeds are steaming if they average `STEAMING_KN`, and this times the rest."""
CEILING_SHARE = 0.35
"""Where fishing ends between a vessel's mean slow and steaming speeds, on a scale of ratios."""
STILL_METRES = 100
STILL = 30 * MINUTE
"""A vessel lies still if it stays within `STILL_METRES` for this long."""
UNDER_WAY_KN = 1
NOISE_METRES = (50, 5)
"""How far a still vessel may seem to move in a spell: if it reports less than that, and if more."""
HARBOUR_METRES = 500
"""The reach of a harbour that no list has, from where the vessel lay still."""
SHORELINE_ERROR_METRES = 1000
"""A quay can be this far off the shoreline that we have."""
OUTWARD_KN = 1.5
"""A vessel is still on its way out while it gains distance from the harbour this fast."""
ALONGSHORE_METRES = 2 * COAST_METRES
"""A vessel that is still inshore this far from an unlisted harbour is not heading out to sea."""
LONGEST_PASSAGE = CONTEXT - STILL
"""The most that lets a day see the harbour from which a passage began on the day before."""
REST = CONTEXT
"""A vessel that tows for this long, and is slow for this long on end, is then resting."""

CELLS_PER_DEGREE = 10
"""Coverage is recorded in cells of about 11 km."""
SPACINGS = (MEETING_STEP, LONGEST_STEP, LONGEST_JUDGED_STEP)
"""The longest steps that the rules can use. Coverage records the first that a step is within."""
FAR_APART, SINGLE_FIX = len(SPACINGS), len(SPACINGS) + 1


@dataclass(frozen=True)
class Rule:
    label: str
    least: int
    """How long it must hold."""
    text: str
    pause: int = PAUSE
    """How long it may stop holding, within one event."""


AT_SEA = (
    f"at least {COAST_METRES // METRES_PER_NM} nm from shore"
    f" and {PORT_METRES // 1000} km from a port"
)
RULES = {
    "fishing": Rule(
        "apparent fishing",
        10 * MINUTE,
        "Apparent fishing: a vessel that declares itself a fishing vessel moves at its working"
        " speed for 10 min or more, outside harbours and not on its way in or out. That speed is"
        " fitted to its own day, and the evidence gives the range. A steady"
        f" {FISHING_KN[0]} to {FISHING_KN[1]} kn for 1 h also counts. Speed alone does not prove"
        " fishing.",
        pause=5 * MINUTE,
    ),
    "rendezvous": Rule(
        "rendezvous",
        30 * MINUTE,
        f"Rendezvous: two vessels stay within {MEETING_METRES} m, both under {SLOW_KN} kn, for"
        f" 30 min or more, at least {COAST_METRES // METRES_PER_NM} nm from shore and"
        f" {APPROACH_METRES // 1000} km from a port. It does not show that anything changed hands.",
    ),
    "loitering": Rule(
        "loitering",
        4 * HOUR,
        f"Loitering: a vessel stays under {SLOW_KN} kn for 4 h or more,"
        f" at least {OPEN_SEA_METRES // METRES_PER_NM} nm from shore.",
    ),
    "gap": Rule(
        "AIS gap",
        6 * HOUR,
        f"Gap: no position for 6 h or more, after one {AT_SEA}. Poor reception makes gaps too,"
        " so one does not show intent.",
    ),
    "port_visit": Rule(
        "port visit",
        0,
        f"Port visit: a vessel comes within {PORT_ENTRY_METRES // 1000} km of a listed port or of a"
        f" spot by the shore where it lies stopped, slows to under {STOPPED_KN} kn or is silent for"
        f" {PORT_SILENCE // HOUR} h there, and stays until it is {PORT_EXIT_METRES // 1000} km"
        f" away. The port is the nearest listed one within {PORT_METRES // 1000} km. With none, the"
        " spot may be a small harbour or only an anchorage. It does not show a landing.",
    ),
}
FISHING_ACCURACY = (
    "On labelled tracks, apparent fishing has an F1 of 0.79 to 0.97 for small pot and dredge boats"
    " (0.51 to 0.61 at a position every 2 h), and 0.71 for purse seiners. Trawlers and longliners"
    " are unscored."
)
"""Results state this. It is the last line that `python -m benchmarks.fishing` prints."""
