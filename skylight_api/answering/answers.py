"""Answers queries: a search and an aggregate of each resource, and a vessel's profile."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import accumulate
from typing import Any, Literal

import pyarrow as pa
import shapely

from skylight_api import places, queries, records, stopping
from skylight_api.answering import (
    caveats,
    grids,
    grounds,
    grouping,
    links,
    months,
    placing,
    presence,
    profiles,
)
from skylight_api.answering.selecting import Understood, select, standing, understand
from skylight_api.errors import BadRequest, TooManyResults, Unanswerable
from skylight_api.geometry import Area
from skylight_api.regions import THINNED_VERTICES, Region
from skylight_api.scope import PUBLIC
from skylight_api.source import (
    BOUNDS,
    CHOSEN,
    EARLIEST,
    FIXES,
    MAX_RESULTS,
    Basis,
    Selection,
    Source,
)
from skylight_api.store import coverage
from skylight_api.store.link_ids import LinkIds
from skylight_api.store.lists import Listed
from skylight_api.wording import Text

Resource = Literal["events", "vessels", "regions", "tracks"]

OUTLINES_IN_A_PAGE = 20
VERTICES_IN_A_PAGE = 200_000

SYNTHETIC = Text(
    "This rests on SYNTHETIC demo data. Whatever is marked as synthetic is made up.",
    "Esto se basa en datos SINTÉTICOS de demostración. Lo marcado como sintético es inventado.",
    "synthetic",
)
COARSE = Text(
    "The outline of {} is coarse. What lies within tens of miles of its edge may be wrongly"
    " included or left out.",
    "El contorno de {} es poco preciso. Lo que esté a decenas de millas de su borde puede quedar"
    " incluido o excluido por error.",
    "coarse_outline",
)
SOME_COARSE = COARSE.format(Text("one or more of the regions", "una o más de las regiones"))


@dataclass(frozen=True)
class Outlines:
    """Regions that become records one page at a time, since GeoJSON is many times larger."""

    regions: Sequence[Region]
    with_geometry: bool
    simplified: bool = False

    def get_total_buffer_size(self) -> int:
        return sum(region.nbytes for region in self.regions)

    def __len__(self) -> int:
        return len(self.regions)

    def slice(self, offset: int, length: int) -> "Outlines":
        """Take a page. A page with outlines may be shorter, but always has its first region."""
        regions = self.regions[offset : offset + length]
        if self.with_geometry:
            if self.simplified:
                sizes = [min(each.measures.vertices, THINNED_VERTICES) for each in regions]
            else:
                sizes = [each.measures.vertices for each in regions[:OUTLINES_IN_A_PAGE]]
            totals = accumulate(sizes)
            regions = regions[: max(1, sum(total <= VERTICES_IN_A_PAGE for total in totals))]
        return replace(self, regions=regions)

    def as_records(self) -> Iterator[records.Region]:
        return (
            each.as_record(with_geometry=self.with_geometry, simplified=self.simplified)
            for each in self.regions
        )


@dataclass(frozen=True)
class Answer:
    rows: pa.Table | Outlines
    total: records.Group | None
    query: dict[str, Any]
    provenance: records.Provenance
    link: str | None
    link_readers: records.Readers
    names: list[records.Name]
    boundaries: Sequence[Region] = ()
    """For a picture: the outlines that were searched in, or that have a group."""
    counted: pa.Table | Outlines | None = None
    """For a picture: the events or the regions that an aggregate counted."""


@dataclass(frozen=True)
class Answerer:
    source: Source
    watchlists: Sequence[Listed]
    public_url: str
    link_ids: LinkIds = field(default_factory=LinkIds)

    def events(self, query: queries.EventSearch) -> Answer:
        understood, selection = self._select(query)
        by_their_ends = self.source.kind == "live" and selection.area is not None
        if not isinstance(query, queries.EventAggregate):
            rows = placing.search(self.source, selection)
            basis = self.source.basis(selection, for_events=True)
            basis.warnings.extend(caveats.of_events(rows, by_their_ends=by_their_ends))
            found = rows.drop_columns([*BOUNDS, *CHOSEN])
            return self._answer("events", found, None, understood, selection, basis)
        regions = self._groups(query, understood)
        cell = grids.cell_size(self.source, selection, query)
        if cell:
            understood.echo["cell"] = cell
        placed = grids.find(self.source, selection, regions, cell, query.cells_in)
        events, parts = grouping.tabulate(placed, query.by, selection.tz)
        groups, total = grouping.group(grouping.EVENTS, query.by, parts=parts)
        basis = self.source.basis(selection, for_events=True)
        basis.warnings.extend(caveats.of_events(events, by_their_ends=by_their_ends))
        basis.warnings.extend(caveats.of_groups(groups, events, parts))
        groups = self._complete(groups, query, selection, basis, regions)
        answer = self._answer("events", groups, total, understood, selection, basis)
        if regions and not answer.boundaries:
            found = set(groups["region"].to_pylist())
            answer = replace(answer, boundaries=[each for each in regions if each.id in found])
        return replace(answer, counted=events.select(["lon", "lat", "type", "verdict"]))

    def tracks(self, query: queries.PresenceSearch) -> Answer:
        understood, selection = self._select(query)
        if not isinstance(query, queries.PresenceAggregate):
            rows = presence.positions(self.source, selection)
            basis = self.source.basis(selection, for_events=False)
            return self._answer("tracks", rows, None, understood, selection, basis)
        regions = self._groups(query, understood)
        groups, total = self._count_positions(grouping.TRACKS, query, selection, regions)
        basis = self.source.basis(selection, for_events=False)
        groups = self._complete(groups, query, selection, basis, regions)
        return self._answer("tracks", groups, total, understood, selection, basis)

    def vessels(self, query: queries.PresenceSearch) -> Answer:
        """Answer by the vessels' visits where it can, since some cross between two positions."""
        understood, selection = self._select(query)
        if not isinstance(query, queries.PresenceAggregate):
            rows, notes = self._list_vessels(selection)
            basis = self.source.basis(selection, for_events=False)
            basis.warnings.extend(notes)
            return self._answer("vessels", rows, None, understood, selection, basis)
        regions = self._groups(query, understood)
        groups, total, notes = self._count_vessels(query, selection, regions)
        basis = self.source.basis(selection, for_events=False)
        basis.warnings.extend(notes)
        groups = self._complete(groups, query, selection, basis, regions)
        return self._answer("vessels", groups, total, understood, selection, basis)

    def profile(self, query: queries.ProfileSearch) -> Answer:
        search = queries.EventSearch.model_validate(query.model_dump())
        understood, selection = self._select(search)
        found = profiles.of(self.source, selection, self.watchlists)
        basis = profiles.basis(self.source, selection, found)
        rows = pa.Table.from_pylist([each.model_dump() for each in found], None if found else FIXES)
        return self._answer("tracks", rows, None, understood, selection, basis)

    def regions(self, query: queries.RegionSearch | queries.RegionAggregate) -> Answer:
        understood = understand(query, self.source, self.link_ids)
        known = self.source.regions()
        found = sorted(_matching(query, understood, known), key=lambda each: (each.name, each.id))
        if query.name and not found and (similar := places.suggest(query.name, known)):
            understood.warnings.append(
                Text("Similar names: {}.", "Nombres parecidos: {}.", "similar_regions").format(
                    "; ".join(e.name for e in similar)
                )
            )
        if not known:
            understood.warnings.append(places.NO_BOUNDARIES)
        if query.name:
            _hide_private_name(query, places.containing(query.name, known), found, understood)
        if isinstance(query, queries.RegionSearch):
            return self._answer(
                "regions", Outlines(found, query.with_geometry, query.simplified), None, understood
            )
        counted = found if query.regions else places.wholes(found)
        rows, total = grouping.group(grouping.REGIONS, query.by, regions=_table(counted))
        answer = self._answer("regions", rows, total, understood)
        return replace(answer, counted=Outlines(counted, with_geometry=False))

    def _select(
        self, query: queries.EventSearch | queries.PresenceSearch
    ) -> tuple[Understood, Selection]:
        understood = understand(query, self.source, self.link_ids)
        return understood, select(query, understood, self.source, self.watchlists, self.link_ids)

    def _list_vessels(self, selection: Selection) -> tuple[pa.Table, Iterable[Text]]:
        if self.source.kind == "live" and (selection.area, selection.start) == (None, EARLIEST):
            return self.source.identities(selection.vessels), []  # An identity needs no track.
        if self.source.kind == "live" or selection.area is None:
            return presence.vessels(self.source, selection, None), []
        (visits,) = placing.visits(self.source, selection)
        return presence.vessels(self.source, selection, visits), caveats.of_visitors(visits.events)

    def _count_vessels(
        self, query: queries.PresenceAggregate, selection: Selection, regions: Sequence[Region]
    ) -> tuple[pa.Table, records.Group, Iterable[Text]]:
        if self.source.kind == "live" or not (selection.area or regions):
            return *self._count_positions(grouping.VESSELS, query, selection, regions), []
        placed = placing.visits(self.source, selection, regions, query.cell)
        visits, parts = grouping.tabulate(placed, query.by, selection.tz)
        groups, total = grouping.group(grouping.VISITORS, query.by, parts=parts)
        if selection.area is None:  # The total has the vessels outside all regions too.
            everyone = presence.heard(self.source, selection)
            total = records.Group(count=len(everyone), synthetic=_any_synthetic(everyone))
        return groups, total, caveats.of_visitors(visits)

    def _count_positions(
        self,
        recipe: grouping.Recipe,
        query: queries.PresenceAggregate,
        selection: Selection,
        regions: Sequence[Region],
    ) -> tuple[pa.Table, records.Group]:
        totals = presence.totals(self.source, selection, regions, query.cell)
        identities = self.source.identities(selection.vessels)
        return grouping.group(recipe, query.by, totals=totals, identities=identities)

    def _complete(
        self,
        groups: pa.Table,
        query: queries.EventAggregate | queries.PresenceAggregate,
        selection: Selection,
        basis: Basis,
        regions: Sequence[Region],
    ) -> pa.Table:
        """Tell the months and regions in which nothing happened from those with no data."""
        by_region, by_month = "region" in query.by, "month" in query.by
        found = set(groups["region"].to_pylist()) if by_region else set()
        if by_region and not query.regions:
            regions = [region for region in regions if region.id in found]
            basis.warnings.extend([*standing(regions), caveats.ONLY_WITH_FINDINGS])
        synthetic = any(each.synthetic for each in basis.datasets)
        if self.source.kind == "live":
            if by_month:
                return months.with_days(groups, query.by, selection, None, synthetic=synthetic)
            return groups
        if "day" in query.by:
            basis.coverage.stretches = months.stretches(basis.days)

        def basis_in(region: Region) -> Basis:
            there = replace(selection, area=Area(region.geometry))
            return self.source.basis(there, for_events=isinstance(query, queries.EventSearch))

        named = by_region and bool(query.regions)
        bases = {each: basis_in(each) for each in regions if by_month or named}
        if named and len(regions) > 1:
            covered = {region: each.coverage for region, each in bases.items()}
            basis.warnings.extend(caveats.of_regions(covered, found))
        days: dict[Region | None, frozenset[date]] = {
            region: each.days for region, each in bases.items() if each.days or region.id in found
        }
        if by_month:
            days = days if by_region else {None: basis.days}
            return months.with_days(groups, query.by, selection, days, synthetic=synthetic)
        if set(query.by) == {"region"}:
            quiet = [
                {"region": e.id, "region_name": e.name} for e in days if e and e.id not in found
            ]
            return grouping.with_zeros(groups, query.by, quiet, synthetic=synthetic)
        return groups

    def _groups(
        self, query: queries.EventAggregate | queries.PresenceAggregate, understood: Understood
    ) -> list[Region]:
        if "region" not in query.by:
            return []
        if query.geometry is not None or query.near:
            raise BadRequest(
                Text(
                    "To group by region, name regions or none, and give no geometry or point.",
                    "Para agrupar por región, indique regiones o ninguna, y no dé una geometría ni"
                    " un punto.",
                )
            )
        if self.source.kind == "live" and not understood.regions:
            raise Unanswerable(
                Text(
                    "To group by region, the live source needs the regions named.",
                    "Para agrupar por región, la fuente en vivo necesita que se indiquen las"
                    " regiones.",
                )
            )
        regions = understood.regions or places.preferred(self.source.regions())
        if not understood.regions and any(region.coarse for region in regions):
            understood.warnings.append(SOME_COARSE)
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
            raise TooManyResults(
                Text(
                    "More than {:,} records match. Narrow the search.",
                    "Coinciden más de {:,} registros. Acote la búsqueda.",
                ).format(MAX_RESULTS)
            )
        # Otherwise its reader's own account, or lack of one, would choose the source.
        settled = (understood.linked or understood.echo) | {"source": self.source.kind}
        settled = links.without_names(settled, understood.owners, self.link_ids)
        link = links.to_map(self.public_url, resource, settled, understood.drawn)
        empty = not (total.count if total else len(rows))
        if basis and selection and isinstance(rows, pa.Table) and not empty:
            basis = grounds.of_records(self.source, selection, basis, rows)
        if basis and understood.no_vessel:
            basis = coverage.nothing([understood.no_vessel], basis.coverage.cutoff)
        datasets = basis.datasets if basis else []
        synthetic = any(each.synthetic for each in datasets) if empty else _any_synthetic(rows)
        warnings = [
            *([SYNTHETIC] if synthetic else []),
            *(COARSE.format(each.name) for each in understood.regions if each.coarse),
            *understood.warnings,
            *(self._namesakes(selection, understood) if selection else []),
            *self.source.warnings(),
            *(basis.warnings if basis else []),
            *([] if link else [links.TOO_LARGE]),
        ]
        provenance = records.Provenance(
            source=self.source.kind,
            queried_at=datetime.now(UTC).replace(microsecond=0),
            boundaries=[region.as_boundary() for region in understood.regions],
            datasets=datasets,
            coverage=basis.coverage if basis else None,
            synthetic=synthetic,
            warnings=list(warnings),
            warning_codes=[each.code for each in warnings],
        )
        readers = links.readers(understood.owners.values())
        echo, names = understood.echo, understood.names
        return Answer(rows, total, echo, provenance, link, readers, names, understood.regions)

    def _namesakes(self, selection: Selection, understood: Understood) -> list[Text]:
        vessels = selection.vessels
        if self.source.kind != "local" or not (
            vessels.name or vessels.imo or len(set(understood.echo.get("vessels", ()))) == 1
        ):
            return []
        count = len(self.source.identities(vessels))
        return (
            [
                Text(
                    "{:,} different vessels fit that name or number.",
                    "{:,} buques distintos coinciden con ese nombre o número.",
                    "several_vessels",
                ).format(count)
            ]
            if count > 1
            else []
        )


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


def _hide_private_name(
    query: queries.RegionQuery, named: list[Region], found: list[Region], understood: Understood
) -> None:
    """Link to the regions that were found by their ids, if only private ones have that name."""
    if any(each.owner == PUBLIC for each in named):
        return
    understood.owners |= {each.id: each.owner for each in named}
    if 0 < len(found) <= queries.MAX_FEW:
        grown = {"buffer": query.buffer} if query.regions and query.buffer else {}
        understood.linked, understood.drawn = {"regions": [e.id for e in found]} | grown, None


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
