"""Joins the days' pieces into events."""

from collections.abc import Sequence

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import gaps, pieces, ports
from skylight_api.detection.listening import Feed


def events(
    day_pieces: Columns, stretches: Columns, stays: Columns, feeds: Sequence[Feed]
) -> Columns:
    """Find the events, as pieces, in all days' pieces, stretches and stays in port.

    Here a track is a whole vessel. Each table is sorted by track and start, and the pieces by type
    before that and by the other vessel before their start.
    """
    merged = pieces.merge(day_pieces)
    lasting = columns.take(merged, pieces.long_enough(merged))
    return columns.join([lasting, gaps.find(stretches, feeds), ports.visits(stays, stretches)])
