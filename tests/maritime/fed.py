"""Stores tracks as a live feed would have, with no stream in between."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa

from skylight_api.reading.contents import POSITIONS
from skylight_api.store.loading import Batch
from skylight_api.store.manifest import Span
from tests.maritime.support import MIDNIGHT, positions_of


def present_hour():
    """The present minute, in hours after `MIDNIGHT`."""
    return (datetime.now(UTC).replace(tzinfo=None) - MIDNIGHT) // timedelta(minutes=1) / 60


def feed(loader, tracks, *heard, name="coast"):
    """Commit what a feed got of the tracks in each span of hours."""
    spans = [Span(start=_moment(start), end=_moment(end)) for start, end in heard]
    rows = [r for r in positions_of(*tracks) if any(s.start <= r["time"] <= s.end for s in spans)]
    loader.append(Batch(name, pa.Table.from_pylist(rows, POSITIONS), spans))


def _moment(hour):
    return MIDNIGHT + timedelta(seconds=round(hour * 3600))
