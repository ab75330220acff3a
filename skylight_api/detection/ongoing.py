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


def is_recent(moments: np.ndarray, within: int = rules.RECENT) -> Mask:
    """Mark the moments that are at most that long ago."""
    return np.asarray(moments >= time.time_ns() // 1000 - within)
