"""Finds port visits, by Global Fishing Watch's rule, at the places that `anchorages` finds."""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import gaps, pieces, rules
from skylight_api.geometry import METRES_PER_NM, Floats, Mask, metres

JOINING: dict[str, np.ufunc | str] = {
    **dict.fromkeys(("end", "end_lon", "end_lat"), "last"),
    **dict.fromkeys(("west", "south"), np.minimum),
    **dict.fromkeys(("east", "north"), np.maximum),
    "metres": np.add,
    "stopped": np.logical_or,
}


def stays(fixes: Columns, midnight: int) -> Columns:
    """Reduce the day's fixes near anchorages to stays: runs on one side of the line of entry.

    A stay `follows` if the day's fix before it is near one too. Whether a stay is part of a
    visit can depend on days long past, so that is left to `visits`.
    """
    from skylight_api.detection import anchorages  # Stitching needs neither SciPy nor GDAL.

    knots = _knots(fixes)
    distance, port = anchorages.nearest(fixes, knots, midnight)
    today = (fixes["time"] >= midnight) & (fixes["time"] < midnight + rules.DAY)
    rows = np.flatnonzero(np.isfinite(distance) & today)
    here, before = columns.take(fixes, rows), columns.take(fixes, np.maximum(rows - 1, 0))
    waited = np.where(before["track"] == here["track"], here["time"] - before["time"], 0)
    length = metres(before["lon"], before["lat"], here["lon"], here["lat"])
    follows = ~columns.changes(here["track"], rows - np.arange(len(rows)))
    entered = distance[rows] <= rules.PORT_ENTRY_METRES
    each = {
        "track": here["track"],
        **dict.fromkeys(("start", "end"), here["time"]),
        **dict.fromkeys(("lon", "end_lon", "west", "east"), here["lon"]),
        **dict.fromkeys(("lat", "end_lat", "south", "north"), here["lat"]),
        "metres": np.zeros(len(rows)),
        "port": port[rows],
        "entered": entered,
        "stopped": knots[rows] < rules.STOPPED_KN,
        "follows": follows,
    }
    opens = ~follows | columns.changes(entered, each["port"]) | (waited >= rules.PORT_SILENCE)
    each["metres"][~opens] = length[~opens]
    return columns.reduce(each, opens, JOINING)


def _knots(fixes: Columns) -> Floats:
    """Return each fix's reported speed, or else the speed made good since the fix before."""
    knots = fixes["sog"].astype(float)
    rows = np.flatnonzero(np.isnan(knots) & ~columns.changes(fixes["track"]))
    time, lon, lat = fixes["time"], fixes["lon"], fixes["lat"]
    rows = rows[time[rows] > time[rows - 1]]
    length = metres(lon[rows - 1], lat[rows - 1], lon[rows], lat[rows])
    knots[rows] = length / METRES_PER_NM * rules.HOUR / (time[rows] - time[rows - 1])
    return knots


def visits(found: Columns, stretches: Columns) -> Columns:
    """Join the days' stays into visits. Both tables must be sorted by track and start."""
    before = {name: np.roll(column, 1) for name, column in found.items()}
    hop = metres(before["end_lon"], before["end_lat"], found["lon"], found["lat"])
    unbroken = found["follows"] | _heard_nowhere_between(before, found, stretches)
    unbroken &= ~columns.changes(found["track"]) & (hop <= 2 * rules.PORT_EXIT_METRES)

    # Between the two lines, a vessel coming in has not entered, and one going out has not left.
    entries = np.cumsum(found["entered"])
    in_port = entries > np.maximum.accumulate(np.where(unbroken, 0, entries - found["entered"]))
    continues = unbroken & np.roll(in_port, 1)
    silent = continues & (found["start"] - before["end"] >= rules.PORT_SILENCE)
    marked = found | {
        "stopped": found["stopped"] | silent,
        "metres": found["metres"] + np.where(continues, hop, 0),
    }
    parts, opens = columns.take(marked, in_port), ~continues[in_port]
    whole = columns.reduce(parts, opens, JOINING)

    # Where ports adjoin, a visit is to the one at which the vessel first stopped.
    stops = np.flatnonzero(parts["stopped"])
    visit = (np.cumsum(opens) - 1)[stops]
    first_stop = columns.changes(visit)
    return _as_pieces(
        columns.take(whole, visit[first_stop]) | {"port": parts["port"][stops[first_stop]]}
    )


def _heard_nowhere_between(before: Columns, after: Columns, stretches: Columns) -> Mask:
    """Mark the pairs of stays with only a silence between them, and no day without data."""
    resumed = np.flatnonzero(~columns.changes(stretches["track"]))
    silences = _keys(
        stretches["track"][resumed], stretches["end"][resumed - 1], stretches["start"][resumed]
    )
    between = {"start": before["end"], "end": after["start"]}
    silent = np.isin(_keys(after["track"], between["start"], between["end"]), silences)
    silent[silent] = ~gaps.span_missing_days(columns.take(between, silent), stretches)
    return silent


def _keys(*parts: np.ndarray) -> np.ndarray:
    """Pack columns of integers into one value for each row."""
    return np.column_stack(parts).astype(np.int64).view(f"V{8 * len(parts)}").ravel()


def _as_pieces(whole: Columns) -> Columns:
    hours = np.maximum(whole["end"] - whole["start"], 1) / rules.HOUR
    found = pieces.of_steps(
        "port_visit", whole | {"knots": whole["metres"] / METRES_PER_NM / hours}
    )
    bounds = {name: whole[name] for name in ("west", "south", "east", "north")}
    return found | bounds | {"shore": np.full(len(hours), np.nan)}
