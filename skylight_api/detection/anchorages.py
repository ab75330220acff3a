"""Finds the anchorages from which port visits are measured.

Each listed port is one. So is each spot by the shore where a vessel stops, for that vessel on that
day, since the list has one point for a whole port and none for most small harbours.
"""

import numpy as np
from scipy.spatial import KDTree

from skylight_api import columns
from skylight_api.columns import Columns, Indices
from skylight_api.detection import pieces, rules
from skylight_api.detection.shore import shore
from skylight_api.geometry import Floats, in_space

GRID_DEGREES = 0.0005
"""Distances are from the nearest point of this grid, so a moored vessel needs few searches."""


def nearest(fixes: Columns, knots: Floats, midnight: int) -> tuple[Floats, Indices]:
    """Find each fix's distance to an anchorage, and the listed port that names it, if any.

    The distance is good to 40 m, and infinite beyond `rules.PORT_EXIT_METRES`.
    """
    lon, lat = (np.rint(fixes[name] / GRID_DEGREES) * GRID_DEGREES for name in ("lon", "lat"))
    moves = columns.changes(fixes["track"], lon, lat)
    spots = columns.take({"track": fixes["track"], "lon": lon, "lat": lat}, moves)
    spot = np.cumsum(moves) - 1
    distance, port = shore().nearest_port(spots["lon"], spots["lat"], rules.PORT_EXIT_METRES)
    unlisted = distance > rules.PORT_ENTRY_METRES
    stops = np.unique(spot[_stops(fixes, knots, midnight)])
    own = _by_the_shore(columns.take(spots, stops[unlisted[stops]]))
    rows = np.flatnonzero(unlisted & np.isin(spots["track"], own["track"]))
    if len(rows):
        tracks = np.unique(own["track"])
        away, found = KDTree(_apart(own, tracks)).query(
            _apart(columns.take(spots, rows), tracks), distance_upper_bound=rules.PORT_EXIT_METRES
        )
        nearer = away < distance[rows]
        distance[rows[nearer]], port[rows[nearer]] = away[nearer], own["port"][found[nearer]]
    return distance[spot], port[spot]


def _stops(fixes: Columns, knots: Floats, midnight: int) -> Indices:
    """Find a fix for each lasting stop on or near the day, and those at which a track breaks off.

    A brief stop may be a haul, or a wait at a bridge. A boat may cut the power before it reports
    a stop. If it was only passing, it has neither a stop nor a silence there, and so no visit.
    """
    time = fixes["time"]
    resumes = columns.changes(fixes["track"]) | (np.diff(time, prepend=0) >= rules.PORT_SILENCE)
    opens = resumes | columns.changes(knots <= rules.STOP_ENDS_KN)
    first, last = columns.runs(opens)
    # Further from the day, a track may break off only because its context does.
    since, until = midnight - rules.LONGEST_PASSAGE, midnight + rules.DAY + rules.LONGEST_PASSAGE
    lasts = (
        (time[last] - time[first] >= rules.STILL) & (time[last] >= since) & (time[first] < until)
    )
    stopped = np.flatnonzero(knots < rules.STOPPED_KN)
    run = (np.cumsum(opens) - 1)[stopped]
    breaks = np.flatnonzero((resumes | np.roll(resumes, -1)) & (time >= since) & (time < until))
    return np.union1d(stopped[columns.changes(run) & lasts[run]], breaks)


def _by_the_shore(stops: Columns) -> Columns:
    """Keep the stops at the shore or behind it, each with the listed `port` that is near."""
    lon, lat = stops["lon"], stops["lat"]
    kept = shore().near_coast(lon, lat, rules.SHORELINE_ERROR_METRES)
    kept[~kept] = shore().on_land(lon[~kept], lat[~kept])
    distance, port = shore().nearest_port(lon[kept], lat[kept], rules.PORT_METRES)
    return columns.take(stops, kept) | {"port": np.where(np.isinf(distance), pieces.NOBODY, port)}


def _apart(fixes: Columns, tracks: Indices) -> Floats:
    """Place fixes in space, with a fourth axis that puts other tracks out of reach."""
    offset = np.searchsorted(tracks, fixes["track"]) * 2.0 * rules.PORT_EXIT_METRES
    return np.column_stack([in_space(fixes["lon"], fixes["lat"]), offset])
