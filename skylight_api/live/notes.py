"""The warnings that an answer gives about events from Skylight."""

from collections.abc import Iterator
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api.live.graphql import stamp


def about_events(events: pa.Table, unplaced: int) -> Iterator[str]:
    ongoing = len(events.filter(pc.field("ongoing")))
    if ongoing:
        yield (
            f"Events that are still going on: {ongoing:,}. Skylight has not seen the vessel leave,"
            " so they have no end, and their hours are counted as if it were still there."
        )
    if events["hours"].null_count:
        yield (
            f"Events for which Skylight gives no usable end: {events['hours'].null_count:,}. They"
            " are counted, but their hours are unknown and are left out of any total."
        )
    if events["lon"].null_count:
        yield (
            f"Events for which Skylight gives no starting position: {events['lon'].null_count:,}."
            " They are counted, but are not on the map."
        )
    if unplaced:
        yield (
            f"Events near the area for which Skylight gives no position: {unplaced:,}. They are"
            " left out, so the count may be too low."
        )
    kinds = pc.struct_field(events["evidence"], "detection_type").to_pylist()
    if any(kinds):
        yield (
            f"Of the detections, {kinds.count('dark'):,} matched no AIS signal (`dark`) and"
            f" {kinds.count('ais_correlated'):,} matched one (`ais_correlated`). Dark does not show"
            " that AIS was switched off: many vessels need not carry it."
        )


def about_unreadable(count: int) -> str:
    return (
        f"Events that Skylight gave in a form that cannot be read: at least {count:,}. They are"
        " left out, so the count may be too low."
    )


def about_unread_stays(read_from: datetime) -> str:
    return (
        "Skylight has too many earlier area visits and speed ranges to read them all. Those that"
        f" began by {stamp(read_from)} and reach into the period may be missing, so the count may"
        " be too low. Narrow the area, or name the vessels."
    )
