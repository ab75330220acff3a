"""Works out how detections bear on each other: which compete for a vessel, and which are repeats.

Detections are columns `time`, `lon` and `lat`, with times in microseconds.
"""

import numpy as np

from skylight_api.columns import Columns
from skylight_api.geometry import Mask, in_space
from skylight_api.satellites import neighbours, rules

RIVAL_METRES = 2.5 * rules.FURTHEST_METRES
"""Two detections on either side of a vessel, with room for it to move during a look."""


def rivals(detections: Columns, asked: Mask) -> Mask:
    """Mark the detections that can change the verdict of one that was asked for, and those too.

    One can take a vessel from its neighbour, which then takes another's. So it follows such chains
    to their ends, and a verdict does not depend on the area or the period of a search.
    """
    places = in_space(detections["lon"], detections["lat"]) // RIVAL_METRES
    keys = np.column_stack([places, detections["time"] // rules.LOOK])
    cells, cell = np.unique(keys, axis=0, return_inverse=True)
    touching = neighbours.tree(cells).query_pairs(1, p=np.inf, output_type="ndarray")
    group = neighbours.groups(len(cells), *touching.T)[cell]
    return np.isin(group, group[asked])


def repeats(detections: Columns) -> Mask:
    """Mark the detections that an earlier `source` also has, though at a slightly different point.

    A source is one scene of one file. Two of its own detections are two boats, however close.
    """
    sensor, source, time = (detections[name] for name in ("sensor", "source", "time"))
    reach = np.array([rules.REPEAT_METRES[each] for each in sensor], float)
    places = in_space(detections["lon"], detections["lat"])
    # A look is scaled to the reach, so that one search bounds both.
    points = np.column_stack([places / reach[:, None], time / rules.LOOK])
    later, earlier = neighbours.pairs(points, points, np.sqrt(2))
    apart = np.linalg.norm(places[later] - places[earlier], axis=1)
    same = (source[later] > source[earlier]) & (sensor[later] == sensor[earlier])
    same &= (apart <= reach[later]) & (np.abs(time[later] - time[earlier]) <= rules.LOOK)
    later, earlier = later[same], earlier[same]
    order = np.lexsort((apart[same], source[later]))
    marked, repeated_by = np.zeros(len(time), dtype=bool), set()
    for copy, original in zip(later[order].tolist(), earlier[order].tolist(), strict=True):
        if not (marked[copy] or marked[original] or (original, source[copy]) in repeated_by):
            marked[copy] = True
            repeated_by.add((original, source[copy]))
    return marked
