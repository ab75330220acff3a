"""Divides fishing where its vessel's type changes, so that each part has one type."""

import numpy as np
import pyarrow as pa

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import pieces
from skylight_api.geometry import wrapped

FISHING = pieces.TYPES.index("fishing")
SHARED_OUT = ("held", "steps", "metres", "knot_time")


def divide(events: Columns, history: pa.Table) -> Columns:
    """Cut the events where a vessel becomes a fishing vessel or stops being one.

    `history` has each `vessel`'s `type` from `start` on, sorted. The positions are no longer at
    hand, so a cut is placed on the line between the event's ends. The order of events is kept.
    """
    known = columns.of(history)
    turns = columns.changes(known["type"] == "fishing") & ~columns.changes(known["vessel"])
    vessel, time = known["vessel"][turns], known["start"][turns]
    before = columns.latest(vessel, time, events["track"], events["start"])
    last = columns.latest(vessel, time, events["track"], events["end"] - 1)
    first = np.where(before < 0, np.searchsorted(vessel, events["track"]), before + 1)
    cuts = np.where(events["type"] == FISHING, np.maximum(last + 1 - first, 0), 0)
    if not cuts.any():
        return events

    rows = np.repeat(np.arange(len(cuts)), cuts + 1)
    nth = np.arange(len(rows)) - np.searchsorted(rows, rows)
    whole, parts = columns.take(events, rows), columns.take(events, rows)
    span = np.maximum(whole["end"] - whole["start"], 1)
    for prefix, edge, cut, turn in (
        ("", "start", nth > 0, first[rows] + nth - 1),
        ("end_", "end", nth < cuts[rows], first[rows] + nth),
    ):
        parts[edge][cut] = time[turn[cut]]
        along = (parts[edge] - whole["start"]) / span
        lon = wrapped(whole["lon"] + along * wrapped(whole["end_lon"] - whole["lon"]))
        lat = whole["lat"] + along * (whole["end_lat"] - whole["lat"])
        parts[f"{prefix}lon"][cut], parts[f"{prefix}lat"][cut] = lon[cut], lat[cut]
    divided = cuts[rows] > 0
    share = (parts["end"] - parts["start"]) / span
    for name in SHARED_OUT:
        parts[name][divided] = (whole[name] * share)[divided]
    return columns.take(parts, ~divided | pieces.long_enough(parts))
