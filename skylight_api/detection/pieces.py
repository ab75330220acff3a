"""A piece is a stretch of time in which a rule held. Pieces that nearly touch are one."""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules

TYPES = list(rules.RULES)
PAUSES = np.array([rule.pause for rule in rules.RULES.values()])
NOBODY = -1
MEASURES = ("apart", "low_kn", "high_kn")
"""What only some rules measure: the metres between two vessels, and the speeds that counted."""

MERGING: dict[str, np.ufunc | str] = {
    **dict.fromkeys(("end", "end_lon", "end_lat"), "last"),
    **dict.fromkeys(("west", "south", "apart", "low_kn"), np.fmin),
    **dict.fromkeys(("east", "north", "high_kn"), np.fmax),
    **dict.fromkeys(("held", "steps", "metres", "knot_time"), np.add),
}


def of_steps(event_type: str, steps: Columns) -> Columns:
    count = len(steps["track"])
    held = steps["end"] - steps["start"]
    kept = ("track", "start", "end", "lon", "lat", "end_lon", "end_lat", "metres")
    # A step across 180 degrees gets bounds as wide as the world, which is only slower to check.
    crosses = np.abs(steps["lon"] - steps["end_lon"]) > 180
    return {
        **{name: steps[name] for name in kept},
        "type": np.full(count, TYPES.index(event_type), dtype=np.int8),
        "other": steps.get("other", np.full(count, NOBODY, dtype=np.int64)),
        "port": steps.get("port", np.full(count, NOBODY, dtype=np.int64)),
        **{name: steps.get(name, np.full(count, np.nan)) for name in MEASURES},
        "west": np.where(crosses, -180, np.minimum(steps["lon"], steps["end_lon"])),
        "east": np.where(crosses, 180, np.maximum(steps["lon"], steps["end_lon"])),
        "south": np.minimum(steps["lat"], steps["end_lat"]),
        "north": np.maximum(steps["lat"], steps["end_lat"]),
        "held": held,
        "steps": np.ones(count, dtype=np.int64),
        "knot_time": steps["knots"] * held,
    }


def merge(pieces: Columns) -> Columns:
    """Join pieces that nearly touch. They must be sorted by type, vessels and start."""
    paused = pieces["start"] - np.roll(pieces["end"], 1) > PAUSES[pieces["type"]]
    opens = columns.changes(pieces["type"], pieces["track"], pieces["other"]) | paused
    return columns.reduce(pieces, opens, MERGING)


def long_enough(pieces: Columns) -> np.ndarray:
    least = np.array([rule.least for rule in rules.RULES.values()])
    return np.asarray(pieces["held"] >= least[pieces["type"]])
