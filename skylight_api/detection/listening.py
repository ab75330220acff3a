"""Says for how much of a silence anybody was listening. A feed that is out hears no vessel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import Mask

NEVER = -1


@dataclass(frozen=True)
class Feed:
    loads: Sequence[int]
    """The keys of the loads that hold what it brought."""
    outages: np.ndarray
    """A row with the start and the end of each, in order."""
    last_heard: int

    def downtime(self, moments: np.ndarray) -> np.ndarray:
        """Add up the time for which it was out before each moment."""
        total = np.maximum(moments - self.last_heard, 0)
        if len(self.outages):
            lengths = self.outages[:, 1] - self.outages[:, 0]
            at_ends = np.cumsum(lengths)
            at_edges = np.column_stack([at_ends - lengths, at_ends])
            total += np.interp(moments, self.outages.ravel(), at_edges.ravel()).round().astype(int)
        return np.asarray(total)


def listened(silences: Columns, feeds: Sequence[Feed]) -> np.ndarray:
    """Measure each silence without the outages of the feed that brought a fix at its ends.

    `load` and `end_load` say where those fixes came from. Of two feeds, the worse counts.
    """
    start, end = silences["start"], silences["end"]
    missed = np.zeros(len(start), dtype=np.int64)
    for feed in feeds:
        own = _heard_by(feed, silences)
        missed[own] = np.maximum(missed[own], feed.downtime(end[own]) - feed.downtime(start[own]))
    return np.asarray(end - start - missed)


def begin_with_outage(silences: Columns, feeds: Sequence[Feed]) -> Mask:
    """Mark the silences that began as their feed went out for as long as a gap.

    Such a vessel may have sailed on for hours, so nobody knows when or where it fell silent.
    """
    start, marked = silences["start"], np.zeros(len(silences["start"]), dtype=bool)
    for feed in feeds:
        began, ended = feed.outages.T
        stops = began[ended - began >= rules.RULES["gap"].least]
        follows = np.searchsorted(stops, start + rules.HOUR) > np.searchsorted(stops, start)
        marked |= follows & _heard_by(feed, silences)
    return marked


def _heard_by(feed: Feed, silences: Columns) -> Mask:
    return np.isin(silences["load"], feed.loads) | np.isin(silences["end_load"], feed.loads)


def last_heard(loads: np.ndarray, feeds: Sequence[Feed]) -> np.ndarray:
    """Find when the feed of each load was last heard. For a file, that is `NEVER`."""
    moments = np.full(len(loads), NEVER, dtype=np.int64)
    for feed in feeds:
        moments[np.isin(loads, feed.loads)] = feed.last_heard
    return moments
