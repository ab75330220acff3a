"""Divides a sender's fixes around one day into tracks, each of which is one vessel's.

A track's key is its sender's number times `PER_SENDER`, plus a number that is 0 for an ordinary
sender. That number means nothing on another day.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from skylight_api import columns, stopping
from skylight_api.columns import Columns
from skylight_api.detection import rules, steps
from skylight_api.identities import details, separating
from skylight_api.identities.details import Claim

PER_SENDER = 256
LONGEST_PART = 15 * rules.MINUTE


def plain(fixes: Columns) -> tuple[Columns, np.ndarray]:
    """Give each sender's fixes one track, and mark the `suspect` ones.

    Also returns the senders that this may be wrong for: those with jumps that a few stray fixes
    do not explain, and those that zigzag.
    """
    marked = _one_track_each(fixes)
    placed = columns.without(marked, marked["suspect"])
    length, jump = steps.arriving(placed)
    jumping, zigzagging = placed["sender"][jump], separating.zigzagging(placed, length)
    rows = np.flatnonzero(np.isin(fixes["sender"], jumping) & ~marked["suspect"])
    astray = steps.stray(columns.take(marked, rows))
    marked["suspect"][rows] = astray
    rest = columns.take(marked, rows[~astray])
    senders, strays = np.unique(fixes["sender"][rows[astray]], return_counts=True)
    unexplained = rest["sender"][steps.arriving(rest)[1]]
    doubted = [unexplained, senders[strays > rules.STRAY_FIXES], zigzagging]
    return marked, np.unique(np.concatenate(doubted))


def untangled(fixes: Columns, claims: Mapping[int, Sequence[Claim]]) -> Columns:
    """Give each boat its own track, mark the `suspect` fixes, and sort by track and time.

    The fixes are in order of sender and time, and have the `name` that came with each. `claims`
    are the day's, by sender.
    """
    marked = _one_track_each(fixes)
    placed = np.flatnonzero(~marked["suspect"])
    for first, last in zip(*columns.runs(columns.changes(fixes["sender"][placed])), strict=True):
        stopping.check()
        rows = placed[first : last + 1]
        own = claims.get(int(fixes["sender"][rows[0]]), ())
        marked["track"][rows] += _numbers(columns.take(marked, rows), own)
    marked = columns.take(marked, np.argsort(marked["track"], kind="stable"))
    placed = np.flatnonzero(~marked["suspect"])
    marked["suspect"][placed] = steps.stray(columns.take(marked, placed))
    return marked


def _one_track_each(fixes: Columns) -> Columns:
    tracked = fixes | {"track": fixes["sender"] * PER_SENDER}
    return tracked | {"suspect": steps.unfixed(tracked)}


def _numbers(fixes: Columns, claims: Sequence[Claim]) -> np.ndarray:
    """Number one sender's tracks: one for each boat, or else for each vessel in turn."""
    length, _ = steps.arriving(fixes)
    opens = columns.changes(fixes["name"], fixes["time"] // LONGEST_PART)
    first, last = columns.runs(opens | (length > rules.JITTER_METRES))
    parts = steps.spans(columns.take(fixes, first), columns.take(fixes, last))
    parts |= {"fixes": last - first + 1, "name": fixes["name"][first]}
    boats = np.repeat(separating.boats(parts, detailed=True), parts["fixes"])
    if _zigzags(fixes, boats):
        paced = parts | {"sog": np.fmax.reduceat(fixes["sog"], first)}
        closer = np.repeat(separating.boats(paced, detailed=True), parts["fixes"])
        boats = closer if closer.max() >= boats.max() else boats
    if boats.any() or len(claims) < 2:
        return boats
    rows = np.flatnonzero(~steps.stray(fixes))
    sound = columns.take(fixes, rows)
    spans = {"start": sound["time"], "end": sound["time"], "jump": steps.arriving(sound)[1]}
    _, owner = details.holders(claims, spans)
    nearest = np.minimum(np.searchsorted(rows, np.arange(len(boats))), len(rows) - 1)
    return np.minimum(owner[nearest], PER_SENDER - 1) if len(rows) else boats


def _zigzags(fixes: Columns, boats: np.ndarray) -> bool:
    """Whether any boat's track still zigzags, so that it may be two boats that are close."""
    apart = columns.take(fixes | {"track": boats}, np.argsort(boats, kind="stable"))
    return len(separating.zigzagging(apart, steps.arriving(apart)[0])) > 0
