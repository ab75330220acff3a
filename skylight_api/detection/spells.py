"""Spells: a track's steps, joined so that a fix a second and a fix every few minutes look alike.

A spell has the times and positions of its ends, as a step has, and these columns:

- `held` and `hop`: the time and the metres from end to end.
- `reported`: the mean reported speed, or 0. `slowest` is the least, or NaN.
- `knots`: that, or the speed made good if it is higher.
- `follows`: whether it starts where the spell before it ends.
"""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import METRES_PER_NM, Mask, metres

JOINING: dict[str, np.ufunc | str] = {
    **dict.fromkeys(("end", "end_lon", "end_lat"), "last"),
    "reported": np.add,
    "slowest": np.fmin,
}
KEPT = ("track", "start", "end", "lon", "lat", "end_lon", "end_lat", "slowest")


def spells_of(steps: Columns) -> tuple[Columns, Mask]:
    """Join the steps that start in the same `rules.SPELL` of the clock. A long one stays by itself.

    Returns the spells, and which steps open one.
    """
    duration = steps["end"] - steps["start"]
    follows = ~columns.changes(steps["track"]) & (steps["start"] == np.roll(steps["end"], 1))
    opens = columns.changes(steps["start"] // rules.SPELL) | ~follows | (duration > rules.SPELL)
    parts = {name: steps[name] for name in KEPT} | {
        "follows": follows,
        "reported": np.nan_to_num(steps["reported"]) * duration,
    }
    spells = columns.reduce(parts, opens, JOINING)
    spells["held"] = spells["end"] - spells["start"]
    # From end to end, because the sum of short steps is mostly the noise of the receiver.
    spells["hop"] = metres(spells["lon"], spells["lat"], spells["end_lon"], spells["end_lat"])
    spells["reported"] = spells["reported"] / spells["held"]
    made_good = spells["hop"] / METRES_PER_NM / (spells["held"] / rules.HOUR)
    spells["knots"] = np.maximum(made_good, spells["reported"])
    return spells, opens


def backwards(spells: Columns) -> Columns:
    """Return the spells as they would be if time ran the other way."""
    turned = columns.take(spells, slice(None, None, -1))
    return turned | {
        "start": -turned["end"],
        "end": -turned["start"],
        "lon": turned["end_lon"],
        "lat": turned["end_lat"],
        "end_lon": turned["lon"],
        "end_lat": turned["lat"],
        "follows": np.roll(turned["follows"], 1),
    }


def lasting(spells: Columns, matching: Mask, least: int) -> Mask:
    """Mark the matching spells that are part of an unbroken run of at least that length."""
    first, last = columns.runs(columns.changes(matching) | ~spells["follows"])
    long = spells["end"][last] - spells["start"][first] >= least
    return matching & np.repeat(long, last - first + 1)
