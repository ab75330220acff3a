"""Answers queries: a search and an aggregate of each resource, and a vessel's profile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from itertools import accumulate
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import shapely

from skylight_api import places, queries, records, stopping
from skylight_api.answering import area_visits, grouping, links, months, placing, presence, profiles
from skylight_api.answering.selecting import Understood, select, understand
from skylight_api.errors import BadRequest, TooManyResults, Unanswerable
from skylight_api.geometry import Area
from skylight_api.regions import Region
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
from skylight_api.store.lists import Listed

Resource = Literal["events", "vessels", "regions", "tracks"]

OUTLINES_IN_A_PAGE = 20
VERTICES_IN_A_PAGE = 200_000

SYNTHETIC = "This rests on SYNTHETIC demo data. Whatever is marked as synthetic is made up."
APPARENT = "Fishing is inferred from movement, so it is only apparent fishing."
COARSE = (
    "The outline of {} is coarse. What lies within tens of miles of its edge may be wrongly"
    " included or left out."
)
INFERRED = (
    "{} that sent no position in the area, and are placed there by a straight line between two"
    " positions: {:,}. They are marked as inferred, and may have gone another way."
)
HALVED = (
    "So that the groups add up, each vessel has half of a rendezvous in `hours`. `hours_involved`"
    " has the whole."
)
ENDS_INSIDE = (
    "Skylight gives only an event's two ends. With both in the area, all of its time is counted as"
    " inside, so hours are an upper bound."
)
UNMEASURED = (
    "Events that Skylight does not show to start and end in the area: {:,}. Their hours inside are"
    " unknown, so `hours_inside` is null, and so is the `hours` of any group that has one."
)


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
        if not isinstance(query, queries.EventAggregate):
            rows = placing.search(self.source, selection)
            basis = self.source.basis(selection, for_events=True)
            basis.warnings.extend(self._about(rows, selection))
            found = rows.drop_columns([*BOUNDS, *CHOSEN])
            return self._answer("events", found, None, understood, selection, basis)
        regions = self._groups(query, understood)
        selected = []

        def placed() -> Iterator[placing.Placed]:
            for each in placing.find(self.source, selection, regions, query.cell):
                if each.region is None:
                    selected.append(each.events)
                yield each

        tables = grouping.tabulate(placed(), query.by, selection.tz)
        groups, total = grouping.group(grouping.EVENTS, query.by, **tables)
        basis = self.source.basis(selection, for_events=True)
        basis.warnings.extend(self._about(pa.concat_tables(selected), selection))
        if "hours_involved" in groups.column_names and groups["hours_involved"] != groups["hours"]:
            basis.warnings.append(HALVED)
        groups = self._with_days(groups, query, selection, basis, regions)
        return self._answer("events", groups, total, understood, selection, basis)

    def tracks(self, query: queries.PresenceSearch) -> Answer:
        return self._presence("tracks", query)

    def vessels(self, query: queries.PresenceSearch) -> Answer:
        return self._presence("vessels", query)

    def profile(self, query: queries.ProfileSearch) -> Answer:
        search = queries.EventSearch.model_validate(query.model_dump())
        understood = understand(search, self.source)
        selection = select(search, understood, self.watchlists)
        found = profiles.of(self.source, selection, self.watchlists)
        basis = self.source.basis(selection, for_events=False)
        if any(each.fishing and each.fishing.count for each in found):
            basis.warnings.append(APPARENT)
        if self.source.kind == "live":
            basis.warnings.append(profiles.LIVE_NOTE)
        rows = pa.Table.from_pylist([each.model_dump() for each in found], None if found else FIXES)
        return self._answer("tracks", rows, None, understood, selection, basis)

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
        counted = found if query.regions else places.wholes(found)
        rows, total = grouping.group(grouping.REGIONS, query.by, regions=_table(counted))
        return self._answer("regions", rows, total, understood)

    def _about(self, events: pa.Table, selection: Selection) -> Iterator[str]:
        """Yield what an answer must say about how these events were found and measured."""
        if "fishing" in events["type"].unique().to_pylist():
            yield APPARENT
        if inferred := _count(events, "inferred"):
            yield INFERRED.format("Events", inferred)
        if broken := area_visits.count_broken(events):
            yield area_visits.BROKEN.format(broken)
        if self.source.kind == "live" and selection.area and pc.max(events["hours_inside"]).as_py():
            yield ENDS_INSIDE
        if unmeasured := _count(events, "unmeasured"):
            yield UNMEASURED.format(unmeasured)

    def _presence(self, resource: Resource, query: queries.PresenceSearch) -> Answer:
        understood = understand(query, self.source)
        selection = select(query, understood, self.watchlists)
        if not isinstance(query, queries.PresenceAggregate):
            rows = self._search(resource, selection)
            basis = self.source.basis(selection, for_events=False)
            if "inferred" in rows.column_names and (inferred := _count(rows, "inferred")):
                basis.warnings.append(INFERRED.format("Vessels", inferred))
            return self._answer(resource, rows, None, understood, selection, basis)
        regions = self._groups(query, understood)
        if resource == "vessels" and self.source.kind == "local" and (selection.area or regions):
            groups, total = self._count_visitors(query, selection, regions)
        else:
            groups, total = grouping.group(
                grouping.TRACKS if resource == "tracks" else grouping.VESSELS,
                query.by,
                totals=presence.totals(self.source, selection, regions, query.cell),
                identities=self.source.identities(selection.vessels),
            )
        basis = self.source.basis(selection, for_events=False)
        groups = self._with_days(groups, query, selection, basis, regions)
        return self._answer(resource, groups, total, understood, selection, basis)

    def _search(self, resource: Resource, selection: Selection) -> pa.Table:
        if resource == "tracks":
            return presence.positions(self.source, selection)
        if self.source.kind == "live" and (selection.area, selection.start) == (None, EARLIEST):
            return self.source.identities(selection.vessels)  # An identity needs no track.
        return presence.vessels(self.source, selection)

    def _count_visitors(
        self, query: queries.PresenceAggregate, selection: Selection, regions: Sequence[Region]
    ) -> tuple[pa.Table, records.Group]:
        """Count vessels by their visits, which finds those that cross between two positions too."""
        visits = placing.visits(self.source, selection, regions, query.cell)
        tables = grouping.tabulate(visits, query.by, selection.tz)
        groups, total = grouping.group(grouping.VISITORS, query.by, **tables)
        if selection.area is None:  # The total has the vessels outside all regions too.
            everyone = presence.last_fixes(self.source, selection)
            total = records.Group(count=len(everyone), synthetic=_any_synthetic(everyone))
        return groups, total

    def _with_days(
        self,
        groups: pa.Table,
        query: queries.EventAggregate | queries.PresenceAggregate,
        selection: Selection,
        basis: Basis,
        regions: Sequence[Region],
    ) -> pa.Table:
        """Give groups by month their days with data. Each region has days of its own."""
        if "month" not in query.by:
            return groups
        days: dict[Region | None, frozenset[date]] | None = {None: basis.days}
        if self.source.kind == "live":
            days = None
        elif "region" in query.by:
            found, of_events = (
                set(groups["region"].to_pylist()),
                isinstance(query, queries.EventSearch),
            )
            days = {
                region: self.source.basis(
                    replace(selection, area=Area(region.geometry)), for_events=of_events
                ).days
                for region in regions
                if selection.area or region.id in found
            }
        synthetic = any(each.synthetic for each in basis.datasets)
        return months.with_days(groups, query.by, selection, days, synthetic=synthetic)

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
        # Otherwise its reader's own account, or lack of one, would choose the source.
        settled = understood.echo | {"source": self.source.kind}
        link = links.to_map(self.public_url, resource, settled, understood.drawn)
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


def _count(rows: pa.Table, mark: str) -> int:
    return int(pc.sum(rows[mark], min_count=0).as_py())


def _any_synthetic(rows: pa.Table | Outlines) -> bool:
    return isinstance(rows, pa.Table) and True in rows["synthetic"].unique().to_pylist()
