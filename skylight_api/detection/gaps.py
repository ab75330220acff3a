"""Finds gaps: times when a vessel was silent, and missing data does not explain it."""

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import pieces, rules, steps
from skylight_api.geometry import METRES_PER_NM, metres


def find(stretches: Columns) -> Columns:
    resumes = np.flatnonzero(~columns.changes(stretches["track"]))
    before, after = columns.take(stretches, resumes - 1), columns.take(stretches, resumes)
    length = metres(before["end_lon"], before["end_lat"], after["lon"], after["lat"])
    silence = after["start"] - before["end"]
    silences = {
        "track": before["track"],
        "start": before["end"],
        "lon": before["end_lon"],
        "lat": before["end_lat"],
        "end": after["start"],
        "end_lon": after["lon"],
        "end_lat": after["lat"],
        "metres": length,
        "knots": length / METRES_PER_NM / (np.maximum(silence, 1) / rules.HOUR),
    }
    found = pieces.of_steps("gap", silences) | {"shore": before["shore"]}
    real = ~np.isnan(before["shore"]) & ~steps.impossible(length, silence)
    real &= pieces.long_enough(found)
    return columns.take(
        found, real & ~span_missing_days(found, stretches) & ~_outage(found["start"], stretches)
    )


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
