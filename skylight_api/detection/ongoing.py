"""Decides which events are still going on.

That takes the data and the clock. An event that lasts to the end of last year's file is unfinished,
and is not going on.
"""

import time

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import pieces, rules
from skylight_api.geometry import Mask


def unfinished(events: Columns, stretches: Columns) -> Mask:
    """Mark the events whose vessels have sent nothing that ends them. A track is a whole vessel."""
    heard = columns.reduce(
        {name: stretches[name] for name in ("track", "end")},
        columns.changes(stretches["track"]),
        {"end": np.maximum},
    )
    other = np.where(events["other"] == pieces.NOBODY, events["track"], events["other"])
    ends = (heard["end"][np.searchsorted(heard["track"], key)] for key in (events["track"], other))
    last = np.maximum(*ends)
    is_gap = events["type"] == pieces.TYPES.index("gap")
    may_resume = last - events["end"] <= pieces.PAUSES[events["type"]]
    return np.where(is_gap, events["start"] == last, may_resume)


def handed_on(events: Columns, vessels: Columns) -> Mask:
    """Mark the unfinished gaps of vessels whose MMSI another vessel has since taken over.

    The time between two vessels is no gap. `vessels` has each one's `sender`, and whether it is
    `shared`, in order of sender and then of time.
    """
    has_successor = ~np.roll(columns.changes(vessels["sender"]), -1) & ~vessels["shared"]
    is_gap = events["type"] == pieces.TYPES.index("gap")
    return np.asarray(is_gap & events["unfinished"] & has_successor[events["track"]])


def is_recent(moments: np.ndarray, within: int = rules.RECENT) -> Mask:
    """Mark the moments that are at most that long ago."""
    return np.asarray(moments >= time.time_ns() // 1000 - within)
