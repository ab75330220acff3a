"""Says what the picture of a result shows. This is done with each search, so it copies no rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from skylight_api import queries
from skylight_api.answering.answers import Answer, Outlines, Resource
from skylight_api.answering.cutting import CELL
from skylight_api.describing import words
from skylight_api.regions import Region
from skylight_api.wording import Text

Kind = Literal["events", "vessels", "tracks", "regions", "cells", "profiles"]

COLUMNS = {
    "events": ["lon", "lat", "type", "verdict"],
    "vessels": ["lon", "lat"],
    "tracks": ["lon", "lat", "vessel", "vessel_id", "time", "suspect"],
}
DESCRIPTIONS: dict[Kind, Text] = {
    "events": Text("Map of where each event began.", "Mapa de dónde empezó cada evento."),
    "vessels": Text(
        "Map of each vessel's last position within this search.",
        "Mapa de la última posición de cada buque dentro de esta búsqueda.",
    ),
    "tracks": Text("Map of the AIS positions.", "Mapa de las posiciones AIS."),
    "regions": Text("Map of the regions.", "Mapa de las regiones."),
    "cells": Text("Map of the result by grid square.", "Mapa del resultado por celdas."),
    "profiles": Text(
        "Map of the last position in the period, and of where the latest events began.",
        "Mapa de la última posición del periodo y de dónde empezaron los últimos eventos.",
    ),
}
EMPTY = Text(
    "Map of the area that was searched, in which nothing was found.",
    "Mapa del área de la búsqueda, en la que no se encontró nada.",
)
MOST_POSITIONS = 300_000
"""The positions behind a larger total are drawn from their counts by cell."""


@dataclass(frozen=True)
class Subject:
    kind: Kind
    boundaries: Sequence[Region]
    synthetic: bool
    measure: Text
    """What is counted or added up in a cell."""
    rows: pa.Table | None = None
    regions: Sequence[Region] = ()
    """Those that a search for regions found."""
    cell: float = 0
    """The side of the cells whose south-western corners the rows give, with a `value`."""
    adds_up: bool = True
    """Whether the values of two cells can be added. One vessel can be in both."""

    @property
    def is_empty(self) -> bool:
        return not self.regions and (self.rows is None or not len(self.rows))

    @property
    def description(self) -> Text:
        return EMPTY if self.is_empty else DESCRIPTIONS[self.kind]

    @property
    def nbytes(self) -> int:
        rows = 0 if self.rows is None else int(self.rows.get_total_buffer_size())
        # Found regions belong to the store's catalogue, but these references may outlast it.
        return rows + sum(each.nbytes for each in (*self.boundaries, *self.regions))


def is_drawable(answer: Answer) -> bool:
    """Whether there is something to show. An empty sea with no coverage would pass for a zero."""
    coverage = answer.provenance.coverage
    if coverage and coverage.status == "none":
        return False
    rows = answer.rows
    if isinstance(rows, pa.Table) and "lon" in rows.column_names:
        return bool(rows["lon"].null_count < len(rows) or answer.boundaries)
    return bool(_count(answer) or answer.boundaries)


def of(resource: Resource, query: queries.Query, answer: Answer) -> Subject | None:
    """Return what to draw, or `None` if the answer has no places: see `with_places`."""
    labels = words.labels(resource, query)
    subject = Subject(resource, answer.boundaries, answer.provenance.synthetic, labels["count"])
    rows = answer.counted if answer.total else answer.rows
    if not _count(answer):
        return subject
    if isinstance(query, queries.Grouped) and "cell" in query.by:
        return _cells(subject, answer, labels) if set(query.by) == {"cell"} else None
    if isinstance(rows, Outlines):
        own = [each for each in answer.boundaries if each not in rows.regions]
        return replace(subject, regions=rows.regions, boundaries=own)
    if rows is None:
        return None
    if isinstance(query, queries.ProfileSearch):
        return replace(subject, kind="profiles", rows=rows)
    if "lon" not in rows.column_names:  # The live source's vessels have none without a period.
        return None
    return replace(subject, rows=rows.select(COLUMNS[resource]))


def with_places(resource: Resource, query: queries.Query, answer: Answer) -> queries.Query:
    """Return the query that finds the places of what an aggregate without them has counted."""
    assert isinstance(query, queries.Grouped)
    if "cell" in query.by:
        return query.model_copy(update={"by": ["cell"]})
    if resource == "tracks" and _count(answer) > MOST_POSITIONS:
        is_small = 0 < sum(each.area_km2 for each in answer.boundaries) < 100_000
        return query.model_copy(update={"by": ["cell"], "cell": 0.01 if is_small else 0.1})
    fields = {name: getattr(query, name) for name in queries.PresenceSearch.model_fields}
    return queries.PresenceSearch.model_construct(**fields)


def _cells(subject: Subject, answer: Answer, labels: words.Labels) -> Subject:
    assert isinstance(answer.rows, pa.Table)
    figure = "hours" if subject.kind == "events" and "hours" in labels else "count"
    return replace(
        subject,
        kind="cells",
        rows=answer.rows.select([*CELL, figure]).rename_columns(["lon", "lat", "value"]),
        measure=labels[figure],
        cell=answer.query["cell"],
        adds_up=subject.kind != "vessels",
    )


def _count(answer: Answer) -> int:
    return answer.total.count if answer.total else len(answer.rows)
