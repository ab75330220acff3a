"""Spans of a vessel's time: columns `vessel`, `start` and `end`, in microseconds.

A span includes both of its ends. Spans are *ordered* if they are sorted by vessel and time, and
one vessel's spans at most touch.
"""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from skylight_api import columns
from skylight_api.columns import Columns, Indices
from skylight_api.errors import TooManyResults
from skylight_api.geometry import Mask
from skylight_api.wording import Text

AT_THE_END = ("end", "end_lon", "end_lat")
MAX_MIDNIGHTS = 2_000_000
"""How often all spans together may be cut into days. One long gap has hundreds."""


def microseconds(moment: datetime) -> int:
    return int(np.datetime64(moment, "us").astype(np.int64))


def union(spans: Columns, *keys: str) -> Columns:
    """Join the spans that overlap or touch, if they have the same vessel and `keys`.

    A joined span ends as the last of its parts does, and is `heard` if any of them is.
    """
    groups = [spans[key] for key in (*keys, "vessel")]
    ordered = columns.take(spans, np.lexsort((spans["start"], *groups)))
    # With the ends sorted by themselves, a start after the end before it finds all spans closed.
    by_end = np.lexsort((spans["end"], *groups))
    ordered |= {name: spans[name][by_end] for name in AT_THE_END if name in spans}
    opens = columns.changes(*(ordered[key] for key in (*keys, "vessel")))
    opens[1:] |= ordered["start"][1:] > ordered["end"][:-1]
    ways: dict[str, np.ufunc | str] = {**dict.fromkeys(AT_THE_END, "last"), "heard": np.logical_or}
    joined = columns.reduce(ordered, opens, ways)
    if not keys:
        return joined
    return columns.take(joined, np.lexsort((joined["end"], joined["start"], joined["vessel"])))


def meeting(spans: Columns, ordered: Columns) -> Mask:
    """Mark the spans that have a moment in common with one of the ordered spans."""
    last = columns.latest(ordered["vessel"], ordered["start"], spans["vessel"], spans["end"])
    met = last >= 0
    met[met] = ordered["end"][last[met]] >= spans["start"][met]
    return met


def overlaps(spans: Columns, ordered: Columns) -> tuple[Indices, Indices]:
    """Pair each span with each ordered span that it meets, and return the rows of both."""
    vessel = spans["vessel"]
    last = columns.latest(ordered["vessel"], ordered["start"], vessel, spans["end"])
    ended = columns.latest(ordered["vessel"], ordered["end"], vessel, spans["start"] - 1)
    first = np.where(ended >= 0, ended + 1, np.searchsorted(ordered["vessel"], vessel))
    rows, nth = columns.fan_out(np.maximum(last - first + 1, 0))
    return rows, first[rows] + nth


def clip(spans: Columns, start: int | NDArray[np.int64], end: int | NDArray[np.int64]) -> Columns:
    """Keep the part of each span that lies in a period."""
    clipped = {"start": np.maximum(spans["start"], start), "end": np.minimum(spans["end"], end)}
    return columns.take(spans | clipped, clipped["start"] <= clipped["end"])


def split(spans: Columns, rows: Indices, moments: NDArray[np.int64]) -> Columns:
    """Cut the spans in those rows at those moments. A moment outside its span is ignored."""
    within = (moments > spans["start"][rows]) & (moments < spans["end"][rows])
    rows = np.append(np.arange(len(spans["start"])), rows[within])
    starts = np.append(spans["start"], moments[within])
    order = np.lexsort((starts, rows))
    parts = columns.take(spans, rows[order]) | {"start": starts[order]}
    goes_on = np.flatnonzero(np.diff(rows[order]) == 0)
    parts["end"][goes_on] = parts["start"][goes_on + 1]
    return parts


def by_day(spans: Columns, tz: str) -> Columns:
    """Cut spans at the midnights of a time zone, and give each part its `day`."""
    if not len(spans["start"]):
        return spans | {"day": np.array([], "datetime64[D]")}
    edges = np.array([spans["start"].min(), spans["end"].max()], "datetime64[us]")
    first, last = edges.astype("datetime64[D]")
    days = np.arange(first - 1, last + 2)
    midnights = np.array([_midnight(day, tz) for day in days.tolist()])
    following = np.searchsorted(midnights, spans["start"], "right")
    cuts = np.maximum(np.searchsorted(midnights, spans["end"]) - following, 0)
    if cuts.sum() > MAX_MIDNIGHTS:
        raise TooManyResults(
            Text(
                "That is too much to group by day or month. Narrow the search.",
                "Es demasiado para agrupar por día o por mes. Acote la búsqueda.",
            )
        )
    rows, nth = columns.fan_out(cuts)
    parts = split(spans, rows, midnights[following[rows] + nth])
    return parts | {"day": days[np.searchsorted(midnights, parts["start"], "right") - 1]}


def _midnight(day: date, tz: str) -> int:
    since_1970 = datetime.combine(day, time(), ZoneInfo(tz)) - datetime.fromtimestamp(0, UTC)
    return since_1970 // timedelta(microseconds=1)
