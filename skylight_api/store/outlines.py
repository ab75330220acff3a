"""Writes and reads an owner's regions.

A query needs the names of all the regions that it may see, and the outlines of a few. So names
and measures are read first, and an outline only when it is used.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import shapely
from pyarrow.parquet import ParquetFile, ParquetWriter
from shapely import MultiPolygon

from skylight_api import stopping
from skylight_api.caching import Cache
from skylight_api.countries import fold
from skylight_api.reading.contents import Boundary, Finding
from skylight_api.reading.protection import Protection
from skylight_api.regions import AREA_OF, Measures, Region, StoredOutline
from skylight_api.scope import Owner
from skylight_api.store import sites
from skylight_api.store.manifest import Manifest
from skylight_api.store.partitions import Partition

TEXT = ("key", "name", "type", "country", "territory", "repair")
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in (*TEXT, "measures", "protection")),
        *(("area_km2", pa.float64()), ("geometry", pa.binary())),
    ]
)
"""Older files have no `protection`. Those of format 1 also lack `measures` and `area_km2`, and
have one row group."""
ROW_GROUP_BYTES = 1 << 20
CATALOGUE_BYTES = 96 << 20
LARGE_OLD_FILE_BYTES = 16 << 20

REPLACED = "It takes the place of an older outline"
EXTENDED = "It was joined to the parts of its site from earlier loads"


@dataclass(frozen=True)
class _File:
    name: str
    source: str
    coarse: bool


@dataclass(frozen=True)
class _RowGroup:
    path: Path
    number: int
    holder: Owner | None

    def outline(self, index: int) -> MultiPolygon:
        stopping.check()
        outline: MultiPolygon = shapely.from_wkb(self.outlines()[index].as_py())
        return outline

    def outlines(self) -> pa.ChunkedArray:
        column = _row_groups.get(self)
        if column is None:
            with ParquetFile(self.path) as parquet:
                column = parquet.read_row_group(self.number, ["geometry"], use_threads=False)[0]
            _row_groups.put(self, column, column.get_total_buffer_size(), self.holder)
        return column


@dataclass(frozen=True)
class _Catalogue:
    files: dict[_File, list[Region]]
    """The regions in each of a partition's files, oldest file first."""
    current: dict[str, Region]

    @property
    def nbytes(self) -> int:
        stored = (region for each in self.files.values() for region in each)
        return sum(region.nbytes for region in {*stored, *self.current.values()})


@dataclass(frozen=True)
class Change:
    """What a load did to an owner's regions. A site that has parcels counts as its parcels."""

    added: int
    outranked: int
    coarse: int
    findings: list[Finding]


_catalogues: Cache[_Catalogue] = Cache(CATALOGUE_BYTES)
_row_groups: Cache[pa.ChunkedArray] = Cache(128 << 20)
"""Outlines as WKB, which is smaller than GEOS's form and has an exact size."""


def slug(name: str) -> str:
    return fold(name).replace(" ", "-")


def keyed(boundaries: Iterable[Boundary], owner: Owner, source: str, coarse: bool) -> list[Region]:
    """Make a region of each boundary, and of each of its parcels."""
    everything = (each for whole in boundaries for each in (whole, *whole.parcels))
    return [_region(each, owner, source, coarse) for each in everything]


def compare(
    loaded: Sequence[Region], before: Mapping[str, Region], after: Mapping[str, Region]
) -> Change:
    """Say what a load's regions changed, given the owner's current regions before and after it."""
    divided = {e.protection.site for e in loaded if e.protection and e.protection.is_part}
    new = [each for each in loaded if not each.is_drawn_like(before.get(each.key))]
    counted = [
        each
        for each in new
        if not each.protection or each.protection.is_part or each.protection.site not in divided
    ]
    names: dict[str, list[str]] = {REPLACED: [], EXTENDED: []}
    for each in new:
        old, now = before.get(each.key), after.get(each.key)
        if each.protection and each.protection.is_part:
            continue
        if now and each.coarse > now.coarse:
            continue
        if now is None or now.measures.vertices > each.measures.vertices:
            names[EXTENDED].append(each.name)
        elif old:
            names[REPLACED].append(each.name)
    return Change(
        added=len(counted),
        outranked=sum(e.key in after and e.coarse > after[e.key].coarse for e in counted),
        coarse=sum(each.coarse for each in counted),
        findings=[Finding(why, len(some), some[:10]) for why, some in names.items() if some],
    )


def write(regions: Iterable[Region], partition: Partition) -> str:
    """Write the regions to a new file, in row groups small enough to read for one outline."""
    path = partition.new_file("regions")
    with ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        rows, size = [], 0
        for region in regions:
            row = {name: getattr(region, name) for name in (*TEXT, "area_km2")}
            row |= {
                "measures": json.dumps(asdict(region.measures)),
                "protection": region.protection and json.dumps(asdict(region.protection)),
                "geometry": region.geometry.wkb,
            }
            rows.append(row)
            size += len(row["geometry"])
            if size >= ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
                rows, size = [], 0
        if rows:
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
    return path.name


def current(partition: Partition, manifest: Manifest) -> Mapping[str, Region]:
    """Return the regions by key."""
    return _catalogue(partition, manifest).current


def catalogue_bytes(partition: Partition, manifest: Manifest) -> int:
    """About the memory that the names and measures of the partition's regions take in a query."""
    return _catalogue(partition, manifest).nbytes


def cite(name: str, credit: str | None) -> str:
    return f"{credit} ({name})" if credit else name


def _catalogue(partition: Partition, manifest: Manifest) -> _Catalogue:
    files = [
        _File(load.regions, cite(load.name, load.credit), load.coarse)
        for load in manifest.loads
        if load.regions
    ]
    saved = AREA_OF.format(partition.owner)
    files += [_File(name, saved, False) for name in manifest.areas.values()]
    kept = _catalogues.get(partition) or _Catalogue({}, {})
    if list(kept.files) == files:
        return kept
    stored = {file: kept.files.get(file) or list(_read(partition, file)) for file in files}
    catalogue = _Catalogue(stored, _newest(stored.values()))
    _catalogues.put(partition, catalogue, catalogue.nbytes, partition.holder)
    gone = {partition.outlines / file.name for file in kept.files.keys() - stored.keys()}
    _row_groups.drop_where(lambda group, _: group.path in gone)
    return catalogue


def _newest(files: Iterable[list[Region]]) -> dict[str, Region]:
    """Choose the regions in use from files that are in order of age.

    A newer outline replaces an older one, unless only the newer is coarse. The parts of a protected
    site are joined.
    """
    regions: dict[str, Region] = {}
    portions: defaultdict[str, list[sites.Portion]] = defaultdict(list)
    for file in files:
        for whole, parcels in _with_parcels(file):
            # Before parcels were kept, each site was stored whole, and under this key.
            key = f"mpa:{whole.protection.site}" if whole.protection else whole.key
            if key in regions and whole.coarse > regions[key].coarse:
                continue
            if whole.protection:
                regions.pop(key, None)
                portions[key] = sites.add(portions[key], sites.Portion(whole, parcels))
            else:
                regions[key] = whole
    return regions | {each.key: each for site in portions.values() for each in sites.regions(site)}


def _with_parcels(file: list[Region]) -> list[tuple[Region, list[Region]]]:
    """Pair each region with its parcels, which follow it in the file."""
    pairs: list[tuple[Region, list[Region]]] = []
    for region in file:
        if region.protection and region.protection.is_part:
            pairs[-1][1].append(region)
        else:
            pairs.append((region, []))
    return pairs


def _read(partition: Partition, file: _File) -> Iterator[Region]:
    path = partition.path(file.name)
    with ParquetFile(path) as parquet:
        described = [name for name in parquet.schema_arrow.names if name != "geometry"]
        measured = "measures" in described
        holder: Owner | None = partition.owner
        if not measured:
            # A file of format 1 is one row group. A large one is too slow to read again for each
            # outline, so it is always kept. No user can add another.
            holder = None if path.stat().st_size > LARGE_OLD_FILE_BYTES else partition.holder
        for number in range(parquet.num_row_groups):
            group = _RowGroup(path, number, holder)
            rows = parquet.read_row_group(number, described, use_threads=False).to_pylist()
            drawn = None if measured else group.outlines()
            for index, row in enumerate(rows):
                stopping.check()
                if drawn is None:
                    measures = _parse_measures(row.pop("measures"))
                else:
                    measures = Measures.of(shapely.from_wkb(drawn[index].as_py()))
                read = partial(group.outline, index)
                outline = StoredOutline(measures, read, row.pop("area_km2", None))
                protection = row.pop("protection", None)
                yield Region(
                    **row,
                    protection=protection and Protection(**json.loads(protection)),
                    outline=outline,
                    owner=partition.owner,
                    source=file.source,
                    declared_coarse=file.coarse,
                )


def _parse_measures(text: str) -> Measures:
    fields = json.loads(text)
    box, bounds = tuple(fields["box"]), tuple(fields["bounds"])
    return Measures(fields["vertices"], fields["edge_km"], box, bounds)


def _region(boundary: Boundary, owner: Owner, source: str, coarse: bool) -> Region:
    name, protection = boundary.name, boundary.protection
    if protection and protection.is_part:
        name += f" ({'no-take ' * (protection.no_take == 'all')}parcel {protection.parcel})"
    return Region(
        key=_key(boundary),
        name=name,
        type=boundary.type,
        owner=owner,
        source=source,
        outline=boundary.geometry,
        country=boundary.country,
        territory=boundary.territory,
        repair=boundary.repair,
        declared_coarse=coarse,
        protection=protection,
    )


def _key(boundary: Boundary) -> str:
    """Return a boundary's key. The same name alone does not make two boundaries one region."""
    if boundary.protection:
        return sites.key(boundary.type, boundary.protection)
    if boundary.number:
        return f"{boundary.type}:{boundary.number}"
    digest = hashlib.sha256(boundary.geometry.wkb).hexdigest()[:6]
    return f"{boundary.type}:{slug(boundary.name)}-{digest}"
