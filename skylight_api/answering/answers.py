"""Answers the eight kinds of query: a search and an aggregate of each resource."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any, Literal

import pyarrow as pa
import shapely

from skylight_api import columns, database, places, queries, records, stopping
from skylight_api.answering import grouping, links, presence
from skylight_api.answering.gathering import gather, in_region
from skylight_api.answering.selecting import Understood, select, understand
from skylight_api.errors import BadRequest, TooManyResults, Unanswerable
from skylight_api.regions import Atlas, Region
from skylight_api.source import BOUNDS, CHOSEN, EARLIEST, MAX_RESULTS, Basis, Selection, Source
from skylight_api.store.lists import Listed

Resource = Literal["events", "vessels", "regions", "tracks"]

OUTLINES_IN_A_PAGE = 20
VERTICES_IN_A_PAGE = 200_000
NOT_GROUPED = ("label", "rule", "evidence", *BOUNDS)

HOURS_OUTSIDE = "Some of these events may run on outside the area, and `hours` includes that time."
SYNTHETIC = "This rests on SYNTHETIC demo data. Whatever is marked as synthetic is made up."
APPARENT = "Fishing is inferred from movement, so it is only apparent fishing."
COARSE = (
    "The outline of {} is coarse. What lies within tens of miles of its edge may be wrongly"
    " included or left out."
)
SEEN = """
SELECT i.* EXCLUDE (synthetic), min(first) AS first_seen, max(last) AS last_seen,
    arg_max(lon, last) AS lon, arg_max(lat, last) AS lat, bool_or(v.synthetic) AS synthetic
FROM visits v JOIN identities i USING (mmsi) WHERE NOT suspect
GROUP BY ALL ORDER BY mmsi
"""


@dataclass(frozen=True)
class Outlines:
    """Regions that become records one page at a time, since GeoJSON is many times larger."""

    regions: Sequence[Region]
    with_geometry: bool

    def get_total_buffer_size(self) -> int:
        return sum(region.nbytes for region in self.regions)

    def __len__(self) -> int:
        return len(self.regions)

    def slice(self, offset: int, length: int) -> "Outlines":
        """Take a page. A page with outlines may be shorter, but always has its first region."""
        regions = self.regions[offset : offset + length]
        if self.with_geometry:
            totals = accumulate(each.measures.vertices for each in regions[:OUTLINES_IN_A_PAGE])
            regions = regions[: max(1, sum(total <= VERTICES_IN_A_PAGE for total in totals))]
        return replace(self, regions=regions)

    def as_records(self) -> Iterator[records.Region]:
        return (each.as_record(with_geometry=self.with_geometry) for each in self.regions)


@dataclass(frozen=True)
class Answer:
    rows: pa.Table | Outlines
    total: records.Group | None
    query: dict[str, Any]
    provenance: records.Provenance
    link: str | None


@dataclass(frozen=True)
class Answerer:
    source: Source
    watchlists: Sequence[Listed]
    public_url: str

    def events(self, query: queries.EventSearch) -> Answer:
        understood = understand(query, self.source)
        selection = select(query, understood, self.watchlists)
        rows = self.source.events(selection)
        basis = self.source.basis(selection, for_events=True)
        if "fishing" in rows["type"].unique().to_pylist():
            basis.warnings.append(APPARENT)
        if not isinstance(query, queries.EventAggregate):
            found = rows.drop_columns([*BOUNDS, *CHOSEN])
            return self._answer("events", found, None, understood, selection, basis)
        atlas = Atlas(self._groups(query, understood))
        near = atlas.near(**columns.of(rows, *BOUNDS))

        def in_each_region() -> Iterator[pa.Table]:
            for region in near:
                inside = self.source.events(replace(selection, area=atlas.area(region)))
                yield in_region(inside.drop_columns(NOT_GROUPED), region)

        events = gather(in_region(rows.drop_columns(NOT_GROUPED), None), in_each_region())
        if (selection.area or near) and True in events["partly_outside"].unique().to_pylist():
            basis.warnings.append(HOURS_OUTSIDE)
        groups, total = grouping.group(grouping.EVENTS, query.by, selection, events=events)
        return self._answer("events", groups, total, understood, selection, basis)

    def tracks(self, query: queries.PresenceSearch) -> Answer:
        return self._presence("tracks", grouping.TRACKS, query)

    def vessels(self, query: queries.PresenceSearch) -> Answer:
        return self._presence("vessels", grouping.VESSELS, query)

    def regions(self, query: queries.RegionSearch | queries.RegionAggregate) -> Answer:
        understood = understand(query, self.source)
        known = self.source.regions()
        found = sorted(_matching(query, understood, known), key=lambda each: (each.name, each.id))
        if query.name and not found and (similar := places.suggest(query.name, known)):
            understood.warnings.append(f"Similar names: {'; '.join(e.name for e in similar)}.")
        if not known:
            understood.warnings.append("No boundaries have been loaded.")
        if isinstance(query, queries.RegionSearch):
            return self._answer("regions", Outlines(found, query.with_geometry), None, understood)
        rows, total = grouping.group(grouping.REGIONS, query.by, Selection(), regions=_table(found))
        return self._answer("regions", rows, total, understood)

    def _presence(
        self, resource: Resource, recipe: grouping.Recipe, query: queries.PresenceSearch
    ) -> Answer:
        understood = understand(query, self.source)
        selection = select(query, understood, self.watchlists)
        if isinstance(query, queries.PresenceAggregate):
            visits = presence.visits(self.source, selection, self._groups(query, understood))
            tables = {"visits": visits, "identities": self.source.identities(selection.vessels)}
            rows, total = grouping.group(recipe, query.by, selection, **tables)
        elif resource == "tracks":
            rows, total = presence.positions(self.source, selection), None
        else:
            rows, total = self._seen(selection), None
        basis = self.source.basis(selection, for_events=False)
        return self._answer(resource, rows, total, understood, selection, basis)

    def _seen(self, selection: Selection) -> pa.Table:
        if self.source.kind == "live" and (selection.area, selection.start) == (None, EARLIEST):
            return self.source.identities(selection.vessels)  # An identity needs no track.
        with database.connect() as db:
            db.register("visits", presence.visits(self.source, selection))
            db.register("identities", self.source.identities(selection.vessels))
            return db.sql(SEEN).to_arrow_table()

    def _groups(
        self, query: queries.EventAggregate | queries.PresenceAggregate, understood: Understood
    ) -> list[Region]:
        if "region" not in query.by:
            return []
        if query.geometry is not None:
            raise BadRequest("To group by region, name regions or none, and give no geometry.")
        if self.source.kind == "live" and not understood.regions:
            raise Unanswerable("To group by region, the live source needs the regions named.")
        regions = understood.regions or places.preferred(self.source.regions())
        if not understood.regions and any(region.coarse for region in regions):
            understood.warnings.append(COARSE.format("one or more of the regions"))
        return regions

    def _answer(
        self,
        resource: Resource,
        rows: pa.Table | Outlines,
        total: records.Group | None,
        understood: Understood,
        selection: Selection | None = None,
        basis: Basis | None = None,
    ) -> Answer:
        if len(rows) > MAX_RESULTS:
            raise TooManyResults(f"More than {MAX_RESULTS:,} records match. Narrow the search.")
        drawn = next((each.geometry for each in understood.regions if not each.id), None)
        # Otherwise its reader's own account, or lack of one, would choose the source.
        settled = understood.echo | {"source": self.source.kind}
        link = links.to_map(self.public_url, resource, settled, drawn)
        datasets = basis.datasets if basis else []
        empty = not (total.count if total else len(rows))
        synthetic = any(each.synthetic for each in datasets) if empty else _any_synthetic(rows)
        provenance = records.Provenance(
            source=self.source.kind,
            queried_at=datetime.now(UTC).replace(microsecond=0),
            boundaries=[region.as_boundary() for region in understood.regions],
            datasets=datasets,
            coverage=basis.coverage if basis else None,
            synthetic=synthetic,
            warnings=[
                *([SYNTHETIC] if synthetic else []),
                *(COARSE.format(each.name) for each in understood.regions if each.coarse),
                *understood.warnings,
                *(self._namesakes(selection) if selection else []),
                *self.source.warnings(),
                *(basis.warnings if basis else []),
                *([] if link else [links.TOO_LARGE]),
            ],
        )
        return Answer(rows, total, understood.echo, provenance, link)

    def _namesakes(self, selection: Selection) -> list[str]:
        if self.source.kind != "local" or not (selection.vessels.name or selection.vessels.imo):
            return []
        count = len(self.source.identities(selection.vessels))
        return [f"{count:,} different vessels fit that name or IMO number."] if count > 1 else []


def _matching(
    query: queries.RegionQuery, understood: Understood, known: list[Region]
) -> list[Region]:
    found = understood.regions if query.regions else known
    found = places.containing(query.name, found) if query.name else found
    touching: list[shapely.Geometry] = [each.geometry for each in understood.regions if not each.id]
    touching += [shapely.Point(query.at)] if query.at else []
    shapely.prepare(touching)
    return [
        region
        for region in found
        if (not query.types or region.type in query.types)
        and (not understood.flags or understood.flags & places.states(region))
        and all(_touches(region, each) for each in touching)
    ]


def _touches(region: Region, shape: shapely.Geometry) -> bool:
    """Whether they meet. The region's outline is read only if its bounding box does."""
    stopping.check()
    near = shapely.intersects(shape, shapely.box(*region.measures.box))
    return bool(near and shapely.intersects(shape, region.geometry))


def _table(regions: Sequence[Region]) -> pa.Table:
    text = [(name, pa.string()) for name in ("id", "type", "flag")]
    rows = [
        {"id": e.id, "type": e.type, "flag": e.country, "area_km2": e.area_km2} for e in regions
    ]
    return pa.Table.from_pylist(rows, pa.schema([*text, ("area_km2", pa.float64())]))


def _any_synthetic(rows: pa.Table | Outlines) -> bool:
    return isinstance(rows, pa.Table) and True in rows["synthetic"].unique().to_pylist()
