"""Reduces one UTC day of positions to a small digest, from which events and coverage are made."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import meetings, pieces, rules, steps
from skylight_api.detection.pieces import is_vessel
from skylight_api.detection.shore import shore


def digest(tracks: Iterable[pa.Table], midnight: int) -> dict[str, pa.Table]:
    """Make a day's digest.

    Each table holds whole vessels, with a few fixes of the days on either side.
    """
    parts = [_digest(columns.of(table), midnight) for table in tracks]
    found = {name: columns.join([part[name] for part in parts]) for name in parts[0]}
    together = meetings.steps_together(found.pop("samples"))
    clear = shore().past_approaches(together["lon"], together["lat"])
    met = pieces.of_steps("rendezvous", columns.take(together, clear))
    kept = columns.join([found["pieces"], _may_count(met, midnight)])
    found["pieces"] = kept | {"shore": shore().metres(kept["lon"], kept["lat"])}
    return {name: pa.table(each) for name, each in found.items()}


def _digest(fixes: Columns, midnight: int) -> dict[str, Columns]:
    suspect = steps.suspect(fixes)
    today = _within(fixes["time"], midnight)
    heard = columns.take(fixes, today & ~suspect)
    moves = _slow_at_sea(steps.between(columns.take(fixes, ~suspect & is_vessel(fixes["mmsi"]))))
    own = _within(moves["start"], midnight)
    slow = moves["knots"] < rules.SLOW_KN
    matching = {"fishing": moves["knots"] >= rules.FISHING_KN[0], "loitering": slow & moves["open"]}
    found = [pieces.of_steps(kind, columns.take(moves, own & it)) for kind, it in matching.items()]
    traceable = moves["end"] - moves["start"] <= rules.MEETING_STEP
    return {
        "suspects": columns.take(fixes, today & suspect),
        "pieces": _may_count(columns.join(found), midnight),
        "samples": meetings.samples(columns.take(moves, slow & traceable), midnight),
        "stretches": _stretches(heard),
        "squares": _squares(heard),
    }


def _within(times: np.ndarray, midnight: int) -> np.ndarray:
    return np.asarray((times >= midnight) & (times < midnight + rules.DAY))


def _slow_at_sea(moves: Columns) -> Columns:
    slow = columns.take(moves, moves["knots"] <= rules.FISHING_KN[1])
    at_sea, slow["open"] = shore().zones(slow["lon"], slow["lat"])
    return columns.take(slow, at_sea)


def _may_count(found: Columns, midnight: int) -> Columns:
    """Keep the pieces that are long enough, or that a piece of an adjacent day could join."""
    merged = pieces.merge(found)
    early = merged["start"] <= midnight + rules.LONGEST_STEP + rules.PAUSE
    late = merged["end"] >= midnight + rules.DAY - rules.PAUSE
    return columns.take(merged, pieces.long_enough(merged) | early | late)


def _stretches(fixes: Columns) -> Columns:
    """The parts of each track that have no gap in them. Gaps are what lies between."""
    silence = np.diff(fixes["time"], prepend=0) >= rules.RULES["gap"].least
    first, last = columns.runs(columns.changes(fixes["mmsi"]) | silence)
    one, two = columns.take(fixes, first), columns.take(fixes, last)
    at_sea, _ = shore().zones(two["lon"], two["lat"])
    from_shore = np.full(len(last), np.nan)
    from_shore[at_sea] = shore().metres(two["lon"][at_sea], two["lat"][at_sea])
    return steps.spans(one, two) | {"shore": from_shore}


def _squares(fixes: Columns) -> Columns:
    """When each load has positions in each one-degree square, hour by hour."""
    corners = {"west": np.floor(fixes["lon"]), "south": np.floor(fixes["lat"])}
    keys = {"load": fixes["load"], "hour": fixes["time"] // rules.HOUR, **corners}
    spans = (
        pa.table({"time": fixes["time"], **keys})
        .group_by(list(keys), use_threads=False)
        .aggregate([("time", "min"), ("time", "max")])
    )
    return columns.of(spans.rename_columns({"time_min": "first", "time_max": "last"}))
