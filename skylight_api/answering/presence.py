"""Where vessels were: positions, and their totals for each vessel, day and region."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns
from skylight_api.answering.gathering import gather, in_region
from skylight_api.columns import Columns
from skylight_api.detection import rules, steps
from skylight_api.errors import TooManyResults
from skylight_api.geometry import Area, Mask
from skylight_api.regions import Atlas, Region
from skylight_api.source import FIXES, MAX_RESULTS, TIME, Selection, Source

VISITS = pa.schema(
    [
        *[("mmsi", pa.int32()), ("day", pa.date32()), ("first", TIME), ("last", TIME)],
        *[("lon", pa.float64()), ("lat", pa.float64()), ("metres", pa.float64())],
        *[("positions", pa.int64()), ("suspect", pa.bool_()), ("synthetic", pa.bool_())],
    ]
)
TOTALS: dict[str, np.ufunc | str] = {
    **dict.fromkeys(("last", "lon", "lat"), "last"),
    **dict.fromkeys(("positions", "metres"), np.add),
    "synthetic": np.logical_or,
}


def positions(source: Source, selection: Selection) -> pa.Table:
    found, count = [FIXES.empty_table()], 0
    for table in source.tracks(selection, whole=False):
        found.append(table.filter(_inside(selection.area, columns.of(table, "lon", "lat"))))
        count += len(found[-1])
        if count > MAX_RESULTS:
            raise TooManyResults(
                f"More than {MAX_RESULTS:,} positions match. Narrow the search, or aggregate."
            )
    return pa.concat_tables(found)


def visits(source: Source, selection: Selection, regions: Sequence[Region] = ()) -> pa.Table:
    """Total the positions for each vessel and day.

    Rows with no region cover the whole selection. Each of `regions` has rows of its own too.
    """
    return gather(in_region(VISITS.empty_table(), None), _visits(source, selection, regions))


def _visits(source: Source, selection: Selection, regions: Sequence[Region]) -> Iterator[pa.Table]:
    atlas = Atlas(regions)
    for table in source.tracks(selection, whole=True):
        fixes = _prepare(table, selection.tz)
        corners = (
            np.unique(np.floor(fixes["lon"]) + 1j * np.floor(fixes["lat"]))
            if regions
            else np.array([])
        )
        near = atlas.near(corners.real, corners.imag, corners.real + 1, corners.imag + 1)
        for region in [None, *near]:
            area = atlas.area(region) if region else selection.area
            totals = _total(fixes, _inside(area, fixes))
            yield in_region(pa.table(totals).select(VISITS.names).cast(VISITS), region)


def _inside(area: Area | None, fixes: Columns) -> Mask:
    return area.holds(fixes["lon"], fixes["lat"]) if area else np.ones(len(fixes["lon"]), bool)


def _prepare(table: pa.Table, tz: str) -> Columns:
    """Add each fix's local day, and its distance from the fix before.

    Suspect fixes are sorted last, so that no distance is measured through them.
    """
    local = pc.local_timestamp(table["time"].cast(pa.timestamp("us", tz)))
    fixes = columns.of(table, "mmsi", "time", "lon", "lat", "suspect", "synthetic")
    fixes["day"] = local.cast(pa.date32()).to_numpy()
    fixes = columns.take(fixes, np.argsort(fixes["suspect"], kind="stable"))
    length, impossible = steps.arriving(fixes | {"track": fixes["mmsi"]})
    unseen = np.diff(fixes["time"], prepend=0) > rules.LONGEST_DISTANCE_STEP
    return fixes | {"metres": np.where(impossible | unseen | fixes["suspect"], 0, length)}


def _total(fixes: Columns, inside: Mask) -> Columns:
    rows = np.flatnonzero(inside)
    kept = columns.take(fixes, rows)
    kept["metres"] = kept["metres"] * inside[rows - 1]
    kept["positions"] = np.ones(len(rows), dtype=np.int64)
    kept["first"] = kept["last"] = kept.pop("time")
    return columns.reduce(kept, columns.changes(kept["mmsi"], kept["day"], kept["suspect"]), TOTALS)
