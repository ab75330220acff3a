"""Shippy's exact checks. They never import the `skylight` command, which is under test."""

from .answers import ClaimsAreRight, CountIsRight, DistanceIsRight, HoursAreRight
from .commands import NoInventedCommand
from .lists import AlertIsSet, HasArea, HasWatchlist, MayAddAlert, WatchlistHolds
from .maps import LinkOpens, MapShows
from .searches import (
    BoundaryIsWhole,
    FindsNothing,
    PlaceIsNotGuessed,
    RecordsAreRight,
    RegionAndDatesAreRight,
)
from .sources import SourcesAreGiven
from .wording import AnswerAffirms, AnswerNeverAffirms, AnswerNeverDenies, StatesALimit

__all__ = [
    "AlertIsSet",
    "AnswerAffirms",
    "AnswerNeverAffirms",
    "AnswerNeverDenies",
    "BoundaryIsWhole",
    "ClaimsAreRight",
    "CountIsRight",
    "DistanceIsRight",
    "FindsNothing",
    "HasArea",
    "HasWatchlist",
    "HoursAreRight",
    "LinkOpens",
    "MapShows",
    "MayAddAlert",
    "NoInventedCommand",
    "PlaceIsNotGuessed",
    "RecordsAreRight",
    "RegionAndDatesAreRight",
    "SourcesAreGiven",
    "StatesALimit",
    "WatchlistHolds",
]
