"""Writes and reads an owner's regions.

A query needs the names of all the regions that it may see, and the outlines of a few. So names
and measures are read first, and an outline only when it is used.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
from skylight_api.geometry import normalise
from skylight_api.reading.contents import Boundary
from skylight_api.regions import Measures, Region, StoredOutline
from skylight_api.scope import Owner
from skylight_api.store.manifest import Manifest
from skylight_api.store.partitions import Partition

TEXT = ("key", "name", "type", "country", "territory", "repair")
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in (*TEXT, "measures")),
        *(("area_km2", pa.float64()), ("geometry", pa.binary())),
    ]
)
"""The files of format 1 have neither `measures` nor `area_km2`, and one row group."""
ROW_GROUP_BYTES = 1 << 20
CATALOGUE_BYTES = 96 << 20
LARGE_OLD_FILE_BYTES = 16 << 20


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


_catalogues: Cache[dict[_File, list[Region]]] = Cache(CATALOGUE_BYTES)
"""For each partition, the regions in each of its current files."""
_row_groups: Cache[pa.ChunkedArray] = Cache(128 << 20)
"""Outlines as WKB, which is smaller than GEOS's form and has an exact size."""


def slug(name: str) -> str:
    return fold(name).replace(" ", "-")


def keyed(boundaries: Iterable[Boundary], owner: Owner, source: str, coarse: bool) -> list[Region]:
    """Group boundaries into regions, each with a key.

    Features with the same number are one region. The same name alone does not make them one.
    """
    groups: dict[str, list[Boundary]] = defaultdict(list)
    for each in boundaries:
        mark = (
            each.number or f"{slug(each.name)}-{hashlib.sha256(each.geometry.wkb).hexdigest()[:6]}"
        )
        groups[f"{each.type}:{mark}"].append(each)
    return [_region(key, parts, owner, source, coarse) for key, parts in groups.items()]


def write(regions: Iterable[Region], partition: Partition) -> str:
    """Write the regions to a new file, in row groups small enough to read for one outline."""
    path = partition.new_file("regions")
    with ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        rows, size = [], 0
        for region in regions:
            row = {name: getattr(region, name) for name in (*TEXT, "area_km2")}
            row |= {
                "measures": json.dumps(asdict(region.measures)),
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


def current(partition: Partition, manifest: Manifest) -> dict[str, Region]:
    """Return the regions by key.

    A newer outline replaces an older one, unless only the newer is coarse.
    """
    regions: dict[str, Region] = {}
    for region in _all(partition, manifest):
        if region.key not in regions or region.coarse <= regions[region.key].coarse:
            regions[region.key] = region
    return regions


def catalogue_bytes(partition: Partition, manifest: Manifest) -> int:
    """About the memory that the names and measures of the partition's regions take in a query."""
    return sum(region.nbytes for region in _all(partition, manifest))


def cite(name: str, credit: str | None) -> str:
    return f"{credit} ({name})" if credit else name


def _all(partition: Partition, manifest: Manifest) -> list[Region]:
    files = [
        _File(load.regions, cite(load.name, load.credit), load.coarse)
        for load in manifest.loads
        if load.regions
    ]
    files += [
        _File(name, f"An area of {partition.owner}", False) for name in manifest.areas.values()
    ]
    kept = _catalogues.get(partition) or {}
    catalogue = {file: kept.get(file) or list(_read(partition, file)) for file in files}
    regions = [region for each in catalogue.values() for region in each]
    if catalogue.keys() != kept.keys():
        _catalogues.put(
            partition, catalogue, sum(each.nbytes for each in regions), partition.holder
        )
        gone = {partition.path(file.name) for file in kept.keys() - catalogue.keys()}
        _row_groups.drop_where(lambda group, _: group.path in gone)
    return regions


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
                yield Region(
                    **row,
                    outline=outline,
                    owner=partition.owner,
                    source=file.source,
                    declared_coarse=file.coarse,
                )


def _parse_measures(text: str) -> Measures:
    fields = json.loads(text)
    box, bounds = tuple(fields["box"]), tuple(fields["bounds"])
    return Measures(fields["vertices"], fields["edge_km"], box, bounds)


def _region(key: str, parts: list[Boundary], owner: Owner, source: str, coarse: bool) -> Region:
    first, *others = parts
    together = shapely.GeometryCollection([part.geometry for part in parts])
    return Region(
        key=key,
        name=first.name,
        type=first.type,
        owner=owner,
        source=source,
        outline=normalise(together).geometry if others else first.geometry,
        country=first.country,
        territory=first.territory,
        repair=next((part.repair for part in parts if part.repair), None),
        declared_coarse=coarse,
    )
