"""Finds gaps: times when a vessel was silent, and missing data does not explain it."""

from collections.abc import Sequence

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import listening, pieces, rules, steps
from skylight_api.detection.listening import Feed
from skylight_api.geometry import METRES_PER_NM, metres


def find(stretches: Columns, feeds: Sequence[Feed]) -> Columns:
    silences = columns.join([_ended(stretches), _unended(stretches, feeds)])
    real = ~np.isnan(silences["shore"]) & ~_outage(silences["start"], stretches)
    silences["held"] = listening.listened(silences, feeds)
    real &= silences["held"] >= rules.RULES["gap"].least
    real &= ~listening.begin_with_outage(silences, feeds)
    gaps = columns.take(silences, real)
    knots = gaps["metres"] / METRES_PER_NM / ((gaps["end"] - gaps["start"]) / rules.HOUR)
    measured = {"shore": gaps["shore"], "held": gaps["held"], "knot_time": knots * gaps["held"]}
    return pieces.of_steps("gap", gaps | {"knots": knots}) | measured


def _ended(stretches: Columns) -> Columns:
    """Find the silences between stretches, but for jumps and those that missing days explain."""
    resumes = np.flatnonzero(~columns.changes(stretches["track"]))
    silences = _between(columns.take(stretches, resumes - 1), columns.take(stretches, resumes))
    jump = steps.impossible(silences["metres"], silences["end"] - silences["start"])
    return columns.take(silences, ~jump & ~span_missing_days(silences, stretches))


def _unended(stretches: Columns, feeds: Sequence[Feed]) -> Columns:
    """Find the silences from each vessel's last fix until its feed was last heard.

    A file has none, since nothing says whether anybody went on listening.
    """
    last = columns.take(stretches, columns.runs(columns.changes(stretches["track"]))[1])
    until = listening.last_heard(last["end_load"], feeds)
    so_far = {name: last[f"end_{name}"] for name in ("lon", "lat", "load")} | {"start": until}
    return columns.take(_between(last, so_far), until != listening.NEVER)


def _between(before: Columns, after: Columns) -> Columns:
    return {
        **{name: before[name] for name in ("track", "shore")},
        **{"start": before["end"], "end": after["start"]},
        **{name: before[f"end_{name}"] for name in ("lon", "lat", "load")},
        **{f"end_{name}": after[name] for name in ("lon", "lat", "load")},
        "metres": metres(before["end_lon"], before["end_lat"], after["lon"], after["lat"]),
    }


def span_missing_days(gaps: Columns, stretches: Columns) -> np.ndarray:
    """Mark the silences that days with no data explain.

    In a large feed, a day on which no vessel was heard was not loaded, and half of a silence's
    whole days must be such. A few vessels can all be silent, so then every day must be, and
    another vessel must be heard on the day at each end.
    """
    day = stretches["start"] // rules.DAY
    days, vessels = np.unique(day[columns.changes(stretches["track"], day)], return_counts=True)
    first, last = gaps["start"] // rules.DAY, gaps["end"] // rules.DAY
    opening, closing = np.searchsorted(days, first), np.searchsorted(days, last)
    missing = (last - first) - (closing - opening)
    large = vessels[opening] >= rules.OUTAGE_VESSELS
    several = (vessels[opening] > 1) & (vessels[closing] > 1)
    whole = last - first - 1
    explained = np.where(large, 2 * missing >= whole, several & (missing == whole))
    return np.asarray((missing > 0) & explained)


def _outage(moments: np.ndarray, stretches: Columns) -> np.ndarray:
    """Whether most of the vessels that were heard around each moment fell silent then."""
    same = ~np.roll(columns.changes(stretches["track"]), -1)
    goes_on = same & (np.roll(stretches["start"], -1) - stretches["end"] < rules.RULES["gap"].least)
    begun = np.sort(stretches["start"][~np.roll(goes_on, 1)])
    silenced = np.sort(stretches["end"][~goes_on])
    earlier = np.searchsorted(silenced, moments - rules.HOUR)
    fallen = np.searchsorted(silenced, moments + rules.HOUR, "right") - earlier
    heard = np.searchsorted(begun, moments + rules.HOUR, "right") - earlier
    return np.asarray((fallen >= rules.OUTAGE_VESSELS) & (2 * fallen > heard))
