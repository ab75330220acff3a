"""Rows held as NumPy columns, and runs of consecutive rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from skylight_api.geometry import Mask

Columns = dict[str, NDArray[Any]]
Indices = NDArray[np.intp]


def of(table: pa.Table, *names: str) -> Columns:
    """Convert a table to NumPy columns. Times become microseconds, and a missing number NaN."""
    arrays = {name: table[name].to_numpy() for name in names or table.column_names}
    return {name: a.view(np.int64) if a.dtype.kind == "M" else a for name, a in arrays.items()}


def take(columns: Columns, rows: Mask | Indices | slice) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def without(columns: Columns, rows: Mask) -> Columns:
    """Leave out the marked rows. Nothing is copied if there are none."""
    return take(columns, ~rows) if rows.any() else columns


def join(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def changes(*keys: NDArray[Any]) -> Mask:
    """Mark the first row, and each row that differs in some key from the row before."""
    opens = np.ones(len(keys[0]), dtype=bool)
    opens[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return opens


def runs(opens: Mask) -> tuple[Indices, Indices]:
    """The first and the last row of each run."""
    first = np.flatnonzero(opens)
    return first, np.append(first[1:], len(opens))[: len(first)] - 1


def fan_out(counts: NDArray[np.int64]) -> tuple[Indices, Indices]:
    """Repeat each row's number that many times, and number the repeats of a row from zero."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


def reduce(columns: Columns, opens: Mask, ways: Mapping[str, np.ufunc | str]) -> Columns:
    """Reduce each run to one row.

    A column takes its first value, or "last", or is folded by a ufunc.
    """
    first, last = runs(opens)

    def reduced(column: NDArray[Any], way: np.ufunc | str | None) -> NDArray[Any]:
        if isinstance(way, np.ufunc):
            return np.asarray(way.reduceat(column, first))
        return column[last if way == "last" else first]

    return {name: reduced(column, ways.get(name)) for name, column in columns.items()}


def latest(
    keys: NDArray[Any], times: NDArray[Any], sought: NDArray[Any], moments: NDArray[Any]
) -> Indices:
    """For each sought key and moment, find the key's last row at or before then, or -1.

    The rows must be sorted by key and time.
    """
    if not len(keys):
        return np.full(len(sought), -1, dtype=np.intp)
    opening, closing = runs(changes(sought))  # Sought keys mostly come in long runs.
    first, stop = (
        np.repeat(np.searchsorted(keys, sought[opening], side), closing - opening + 1)
        for side in ("left", "right")
    )
    found = np.where((first < stop) & (times.take(first, mode="clip") <= moments), first, -1)
    # A binary search in each key's later rows, all at once.
    rows = np.flatnonzero((found >= 0) & (stop - first > 1))
    while len(rows):
        middle = (found[rows] + stop[rows]) // 2
        reached = times[middle] <= moments[rows]
        found[rows[reached]] = middle[reached]
        stop[rows[~reached]] = middle[~reached]
        rows = rows[stop[rows] - found[rows] > 1]
    return found
