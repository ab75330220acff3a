"""Records where and when each vessel was tracked, and how well. Coverage is judged from that."""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.detection.shore import shore
from skylight_api.geometry import wrapped

KEYS = ("track", "load", "x", "y", "spacing")
ZONES = ("at_sea", "open_sea", "past_approaches", "in_port")


def of_day(fixes: Columns, steps: Columns, jumping: np.ndarray, midnight: int) -> Columns:
    """Reduce the day's fixes to a row for each time that a vessel is in a cell, `x` and `y`.

    A row has the `first` and `last` moment, the `load`, the `ZONES` that the vessel was in, and
    the `spacing` of its fixes, as an index into `rules.SPACINGS`. `tracked` is the time in all of
    the vessel's steps on and around the day, and `jumps` says whether it made an impossible one.
    """
    spans = _spans(fixes, steps, midnight)
    spans["x"], spans["y"] = (
        np.floor(spans[name] * rules.CELLS_PER_DEGREE).astype(np.int16) for name in ("lon", "lat")
    )
    # The zones are looked up once in each cell and hour, which is far cheaper than at each fix.
    hourly = _joined(spans, [*(spans[name] for name in KEYS), spans["first"] // rules.HOUR])
    lon, lat = hourly.pop("lon"), hourly.pop("lat")
    hourly["at_sea"], hourly["open_sea"] = shore().zones(lon, lat)
    hourly["past_approaches"] = shore().past_approaches(lon, lat)
    hourly["in_port"] = shore().near_port(lon, lat, rules.PORT_ENTRY_METRES)
    rows = _joined(hourly, [hourly[name] for name in (*KEYS, *ZONES)])
    jumps = np.isin(rows["track"], jumping)
    return rows | {"tracked": _tracked(steps, rows["track"]), "jumps": jumps}


def _tracked(steps: Columns, tracks: np.ndarray) -> np.ndarray:
    """Add up the time in each of those tracks' steps. Tracks are whole, but in no order."""
    held = {"track": steps["track"], "time": steps["end"] - steps["start"]}
    totals = columns.reduce(held, columns.changes(held["track"]), {"time": np.add})
    totals = columns.take(totals, np.argsort(totals["track"]))
    elapsed = np.append(0, np.cumsum(totals["time"]))
    first, last = (np.searchsorted(totals["track"], tracks, side) for side in ("left", "right"))
    return np.asarray(elapsed[last] - elapsed[first])


def _spans(fixes: Columns, steps: Columns, midnight: int) -> Columns:
    """Give each of the day's fixes the time until the next, with a long step cut into parts."""
    opening = columns.changes(fixes["track"])
    alone = opening & np.roll(opening, -1)
    spacing = np.where(alone, rules.SINGLE_FIX, rules.FAR_APART).astype(np.int8)
    # A step's last fix takes its spacing, unless a step starts there too.
    of_steps = np.searchsorted(rules.SPACINGS, steps["end"] - steps["start"])
    spacing[steps["fix"] + 1] = of_steps
    spacing[steps["fix"]] = of_steps
    target = np.arange(len(spacing))
    target[steps["fix"]] += 1

    rows = np.flatnonzero((fixes["time"] >= midnight) & (fixes["time"] < midnight + rules.DAY))
    east = wrapped(fixes["lon"][target[rows]] - fixes["lon"][rows])
    north = fixes["lat"][target[rows]] - fixes["lat"][rows]
    parts = (np.maximum(np.abs(east), np.abs(north)) * rules.CELLS_PER_DEGREE).astype(int) + 1
    whole = np.repeat(np.arange(len(rows)), parts)
    part = np.arange(len(whole)) - (np.cumsum(parts) - parts)[whole]
    rows, parts = rows[whole], parts[whole]
    time = fixes["time"][rows]
    duration = fixes["time"][target[rows]] - time
    return {
        "track": fixes["track"][rows],
        "load": fixes["load"][rows],
        "spacing": spacing[rows],
        "first": time + duration * part // parts,
        "last": time + duration * (part + 1) // parts,
        "lon": wrapped(fixes["lon"][rows] + east[whole] * part / parts),
        "lat": fixes["lat"][rows] + north[whole] * part / parts,
    }


def _joined(spans: Columns, keys: list[np.ndarray]) -> Columns:
    """Join the spans that agree in the keys and have no silence between them."""
    opens = columns.changes(*keys) | (spans["first"] > np.roll(spans["last"], 1))
    return columns.reduce(spans, opens, {"last": "last"})
