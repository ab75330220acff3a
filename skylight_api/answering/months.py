"""Says which days of an aggregate had data, so that a missing week is not read as a decline."""

from calendar import monthrange
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import product
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from skylight_api.answering.grouping import with_zeros
from skylight_api.errors import TooManyResults
from skylight_api.queries import Grouping
from skylight_api.regions import Region
from skylight_api.source import EARLIEST, LATEST, MAX_RESULTS, Selection
from skylight_api.wording import Text


def with_days(
    groups: pa.Table,
    by: Sequence[Grouping],
    selection: Selection,
    days: Mapping[Region | None, frozenset[date]] | None,
    *,
    synthetic: bool,
) -> pa.Table:
    """Add `days` and `days_with_data` to each group.

    `days` has those with data in each region, or under None if the groups are not by region. It is
    None if the source does not know. If there is any data, each month of the period that has no
    group gets one of zeros, unless there are other keys, which it could not be given.
    """
    counts: Counter[tuple[str | None, str]] = Counter()
    for region, heard in (days or {}).items():
        counts.update((region.id if region else None, f"{day:%Y-%m}") for day in heard)
    if days and counts and set(by) <= {"month", "region"}:
        names = {region.id: region.name for region in days if region}
        every = _months(selection, [month for _, month in (*counts, *_keys(groups))])
        if len(every) * len(days) > MAX_RESULTS:
            raise TooManyResults(
                Text(
                    "That is too many months and regions. Narrow the search.",
                    "Son demasiados meses y regiones. Acote la búsqueda.",
                )
            )
        quiet = (
            {"month": month, "region": region, "region_name": names.get(region or "")}
            for region, month in set(product(names or [None], every)) - set(_keys(groups))
        )
        groups = with_zeros(groups, by, quiet, synthetic=synthetic)
    keys = _keys(groups)
    lengths = {month: _days_in_period(month, selection) for month in {month for _, month in keys}}
    with_data = [None if days is None else counts[key] for key in keys]
    groups = groups.append_column("days", pa.array([lengths[m] for _, m in keys], pa.int32()))
    return groups.append_column("days_with_data", pa.array(with_data, pa.int32()))


def stretches(days: frozenset[date]) -> list[tuple[date, date]]:
    """Return the first and last day of each unbroken run of these days, in order."""
    one = timedelta(days=1)
    firsts = sorted(day for day in days if day - one not in days)
    lasts = sorted(day for day in days if day + one not in days)
    return list(zip(firsts, lasts, strict=True))


def _keys(groups: pa.Table) -> list[tuple[str | None, str]]:
    """Return each group's region, if it has one, and its month."""
    regions = groups["region"] if "region" in groups.column_names else pa.nulls(len(groups))
    return list(zip(regions.to_pylist(), groups["month"].to_pylist(), strict=True))


def _months(selection: Selection, known: Sequence[str]) -> list[str]:
    """List the period's months. An open end of the period is the first or last known month."""
    first = min(known) if selection.start == EARLIEST else _local(selection.start, selection.tz)
    last = max(known) if selection.end == LATEST else _local(selection.end, selection.tz)
    return [
        str(each) for each in np.arange(np.datetime64(first, "M"), np.datetime64(last, "M") + 1)
    ]


def _days_in_period(month: str, selection: Selection) -> int:
    start, end = (_local(each, selection.tz) for each in (selection.start, selection.end))
    first = date.fromisoformat(f"{month}-01")
    last = first.replace(day=monthrange(first.year, first.month)[1])
    return (min(last, end) - max(first, start)).days + 1


def _local(moment: datetime, tz: str) -> date:
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(tz)).date()
