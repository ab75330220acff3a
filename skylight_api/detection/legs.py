"""Legs: short runs of a track with their bounds, which serve as an index of where it went.

Most legs lie wholly inside or outside an outline, so a search reads the fixes of only a few.
"""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import Mask

MOST_FIXES = 64


def of(fixes: Columns, key: str, breaks: Mask) -> Columns:
    """Cut tracks into legs, so that each fix is in exactly one.

    The fixes are in order of `key` and time, with none that is suspect. `breaks` marks those that
    the vessel cannot have reached from the fix before. No leg holds such a step, a silence as long
    as a gap, or a crossing of 180 degrees.
    """
    time, lon, lat = fixes["time"], fixes["lon"], fixes["lat"]
    opens = columns.changes(fixes[key]) | breaks
    opens[1:] |= (np.diff(time) >= rules.RULES["gap"].least) | (np.abs(np.diff(lon)) > 180)
    first, last = columns.runs(opens)
    opens |= (np.arange(len(time)) - np.repeat(first, last - first + 1)) % MOST_FIXES == 0
    first, last = columns.runs(opens)
    return {
        key: fixes[key][first],
        **{"start": time[first], "lon": lon[first], "lat": lat[first]},
        **{"end": time[last], "end_lon": lon[last], "end_lat": lat[last]},
        **{"west": np.minimum.reduceat(lon, first), "east": np.maximum.reduceat(lon, first)},
        **{"south": np.minimum.reduceat(lat, first), "north": np.maximum.reduceat(lat, first)},
    }
