"""Shippy's exact checks. They never import the `skylight` command, which is under test."""

from .answers import CountIsRight, HoursAreRight, SourcesAreGiven
from .commands import NoInventedCommand
from .lists import HasArea, HasWatchlist, WatchlistHolds
from .maps import LinkOpens, MapShows
from .searches import (
    BoundaryIsWhole,
    FindsNothing,
    PlaceIsNotGuessed,
    RecordsAreRight,
    RegionAndDatesAreRight,
)

__all__ = [
    "BoundaryIsWhole",
    "CountIsRight",
    "FindsNothing",
    "HasArea",
    "HasWatchlist",
    "HoursAreRight",
    "LinkOpens",
    "MapShows",
    "NoInventedCommand",
    "PlaceIsNotGuessed",
    "RecordsAreRight",
    "RegionAndDatesAreRight",
    "SourcesAreGiven",
    "WatchlistHolds",
]
