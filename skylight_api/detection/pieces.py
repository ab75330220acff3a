"""A piece is a stretch of time in which a rule held. Pieces that nearly touch are one."""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules

TYPES = list(rules.RULES)
NOBODY = -1

MERGING: dict[str, np.ufunc | str] = {
    **dict.fromkeys(("end", "end_lon", "end_lat"), "last"),
    **dict.fromkeys(("west", "south", "apart"), np.fmin),
    **dict.fromkeys(("east", "north"), np.fmax),
    **dict.fromkeys(("held", "steps", "metres", "knot_time"), np.add),
}


def of_steps(event_type: str, steps: Columns) -> Columns:
    count = len(steps["mmsi"])
    held = steps["end"] - steps["start"]
    kept = ("mmsi", "start", "end", "lon", "lat", "end_lon", "end_lat", "metres")
    # A step across 180 degrees gets bounds as wide as the world, which is only slower to check.
    crosses = np.abs(steps["lon"] - steps["end_lon"]) > 180
    return {
        **{name: steps[name] for name in kept},
        "type": np.full(count, TYPES.index(event_type), dtype=np.int8),
        "other": steps.get("other", np.full(count, NOBODY, dtype=np.int32)),
        "apart": steps.get("apart", np.full(count, np.nan)),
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
    paused = pieces["start"] - np.roll(pieces["end"], 1) > rules.PAUSE
    opens = columns.changes(pieces["type"], pieces["mmsi"], pieces["other"]) | paused
    return columns.reduce(pieces, opens, MERGING)


def is_vessel(mmsi: np.ndarray) -> np.ndarray:
    digits = mmsi // 1_000_000
    return np.isin(digits, [each for span in rules.BEACONS for each in span], invert=True)


def long_enough(pieces: Columns) -> np.ndarray:
    least = np.array([rule.least for rule in rules.RULES.values()])
    return np.asarray(pieces["held"] >= least[pieces["type"]])
