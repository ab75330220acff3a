"""A receipt before it is cut to size, with each text in English and Spanish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from mothership.receipts import Period
from skylight_api.wording import Text

Value = int | float | str | None


@dataclass(frozen=True)
class DraftFigure:
    label: Text
    value: Value
    """A figure with no value is left out."""


@dataclass(frozen=True)
class DraftTable:
    columns: Mapping[str, Text]
    """Each column's label, by its name."""
    rows: Sequence[Sequence[Value]]
    part: Text | None = None
    """Which of the result's rows these are, if they are not all."""


@dataclass(frozen=True)
class DraftPicture:
    path: str
    lasting: str
    """An ending for the path, with which the picture outlasts a restart. It may be long."""
    description: Text


@dataclass(frozen=True)
class Draft:
    title: Text
    figures: Mapping[str, DraftFigure]
    table: DraftTable | None
    period: Period | None
    boundaries: Sequence[Text]
    filters: Sequence[Text]
    sources: Sequence[Text]
    warnings: Sequence[Text]
    cutoff: datetime | None
    link: str | None
    picture: DraftPicture | None = None
