"""Bounds the memory of what a query collects on its way to an answer."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from skylight_api import stopping
from skylight_api.errors import TooManyResults
from skylight_api.regions import Region
from skylight_api.wording import Text

MAX_GATHERED_BYTES = 192 << 20


@dataclass
class Gathered:
    """Collects tables, and refuses as soon as they are too large together.

    Regions can overlap, so grouping by them can multiply a small search many times.
    """

    _bytes: int = 0
    _tables: list[pa.Table] = field(default_factory=list)

    def add(self, table: pa.Table) -> None:
        stopping.check()
        if len(table) or not self._tables:
            self._tables.append(table)
            self._bytes += table.nbytes
        if self._bytes > MAX_GATHERED_BYTES:
            raise TooManyResults(
                Text(
                    "That is too much to group. Narrow the search, or name regions.",
                    "Es demasiado para agrupar. Acote la búsqueda o indique regiones.",
                )
            )

    def table(self) -> pa.Table:
        return pa.concat_tables(self._tables)


def gather(first: pa.Table, parts: Iterable[pa.Table]) -> pa.Table:
    """Add the parts to the first table, within the limit of `Gathered`."""
    gathered = Gathered()
    gathered.add(first)
    for part in parts:
        gathered.add(part)
    return gathered.table()


def in_region(rows: pa.Table, region: Region | None) -> pa.Table:
    """Add the region's id and name to each row. With no region, they stand for the whole query."""
    for name, value in (("region", region and region.id), ("region_name", region and region.name)):
        rows = rows.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(rows)))
    return rows
