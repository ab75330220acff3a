"""Computes aggregates. Each resource supplies rows with the keys below, and names its figures."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns, database, records
from skylight_api.answering import spans
from skylight_api.answering.cutting import CELL
from skylight_api.answering.gathering import Gathered, gather, in_region
from skylight_api.answering.placing import Placed
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import METRES_PER_NM, Mask
from skylight_api.queries import Grouping

ROWS_AT_ONCE = 20_000
PARTS_AT_ONCE = 50_000
KEYS: dict[Grouping, tuple[str, ...]] = {
    "day": ("day",),
    "month": ("month",),
    "type": ("type",),
    "flag": ("flag",),
    "vessel": ("vessel_id", "mmsi"),
    "region": ("region", "region_name"),
    "cell": CELL,
    "verdict": ("verdict",),
}
MARKS = ("partly_outside", "inferred", "ongoing")
"""What an event can be marked as. A group counts each."""
ZEROS = ("count", "vessels", "hours", *MARKS, "distance_nm", "suspect")
OF_AN_EVENT = ("type", "verdict", *MARKS, "unmeasured", "synthetic")
OF_A_VESSEL = ("vessel_id", "mmsi", "name", "flag", "vessel_type")


@dataclass(frozen=True)
class Recipe:
    rows: str
    """SQL over the given tables. Rows with no region stand for the whole selection."""
    figures: str
    rows_of_total: str | None = None
    """SQL in place of `rows`, if the total must leave out what several groups have."""


HOURS = "coalesce(fsum(hours), 0)"
EVENTS = Recipe(
    "FROM parts",
    f"""count(DISTINCT event) FILTER (opening) AS count, count(DISTINCT vessel_id) AS vessels,
    CASE WHEN count(*) FILTER (unmeasured) = 0 THEN {HOURS} END AS hours,
    CASE WHEN count(*) FILTER (unmeasured) > 0 THEN round({HOURS}, 2) END AS hours_at_most,
    count(DISTINCT event) FILTER (opening AND partly_outside) AS partly_outside,
    count(DISTINCT event) FILTER (opening AND inferred) AS inferred,
    CASE WHEN count(ongoing) = count(*) THEN count(DISTINCT event) FILTER (opening AND ongoing) END
        AS ongoing""",
    "SELECT * REPLACE (CASE WHEN repeated THEN 0 ELSE hours END AS hours) FROM parts",
)
VISITORS = Recipe(
    "SELECT * REPLACE (vessel_type AS type) FROM parts",
    f"count(DISTINCT vessel_id) AS count, {HOURS} AS hours",
)
PRESENCE = """
SELECT t.*, t.first AS time, i.name, i.flag, i.type
FROM totals t LEFT JOIN identities i USING (vessel)
"""
TRACKS = Recipe(
    PRESENCE,
    f"""coalesce(sum(positions), 0)::BIGINT AS count,
    count(DISTINCT vessel) FILTER (NOT suspect AND NOT station) AS vessels,
    round(coalesce(fsum(metres), 0) / {METRES_PER_NM}, 1) AS distance_nm,
    coalesce(sum(positions) FILTER (suspect), 0)::BIGINT AS suspect""",
)
VESSELS = Recipe(f"{PRESENCE} WHERE NOT suspect AND NOT station", "count(DISTINCT vessel) AS count")
REGIONS = Recipe(
    "SELECT *, NULL AS region, false AS synthetic, NULL::DATE AS day FROM regions",
    "count(*) AS count, round(coalesce(fsum(area_km2), 0), 2) AS area_km2",
)


def tabulate(found: Iterable[Placed], by: Sequence[Grouping], tz: str) -> tuple[pa.Table, pa.Table]:
    """Return the events of the whole selection, and the table `parts`.

    That has a row for each chosen vessel in each part of an event.
    """
    selected, gathered, numbered = [], Gathered(), 0
    for placed in found:
        if placed.region is None:
            selected.append(placed.events)
        parts = placed.parts
        if "day" in by or "month" in by:
            parts = spans.by_day(parts, tz)
        for prefix in ("", "other_"):
            own = columns.take(parts, parts[f"{prefix}chosen"])
            for table in _rows(placed.events, own, prefix, by, numbered):
                gathered.add(in_region(table, placed.region))
        numbered += len(placed.events)
    return pa.concat_tables(selected), gathered.table()


def _rows(
    events: pa.Table, parts: Columns, prefix: str, by: Sequence[Grouping], first_number: int
) -> Iterator[pa.Table]:
    """Yield the rows of the events' first or other vessels, in at least one batch.

    Where both vessels are chosen, the other's row is `repeated` if it falls in another group than
    the first's. In the same group it has no hours, so that the group counts the time once.
    """
    count = len(parts["start"])
    second = parts["chosen"] & bool(prefix)
    apart = np.zeros(count, dtype=bool)
    for name in (KEYS[each][0] for each in by if prefix and each in ("vessel", "flag")):
        sides = (events[side + name].fill_null("") for side in ("", "other_"))
        apart |= pc.not_equal(*sides).to_numpy()[parts["event"]]
    figures = {
        "event": first_number + parts["event"],
        "time": parts["start"],
        "day": parts.get("day", np.zeros(count, "datetime64[D]")),
        **{name: parts.get(name, np.zeros(count)) for name in CELL},
        "hours": np.where(second & ~apart, 0, (parts["end"] - parts["start"]) / rules.HOUR),
        "repeated": second & apart,
        "opening": _on_first_day(parts) if "day" in parts else np.ones(count, dtype=bool),
    }
    described = events.select([*OF_AN_EVENT, *(prefix + name for name in OF_A_VESSEL)])
    for start in range(0, max(count, 1), PARTS_AT_ONCE):
        batch = slice(start, start + PARTS_AT_ONCE)
        taken = described.take(parts["event"][batch]).columns
        named = dict(zip((*OF_AN_EVENT, *OF_A_VESSEL), taken, strict=True))
        yield pa.table(named | columns.take(figures, batch))


def _on_first_day(parts: Columns) -> Mask:
    """Mark the parts on their event's first day, or on its first day in their cell."""
    keys = [parts[name] for name in ("event", *CELL) if name in parts]
    order = np.lexsort((parts["day"], *keys))
    first, last = columns.runs(columns.changes(*(key[order] for key in keys)))
    marked = np.zeros(len(order), dtype=bool)
    marked[order] = parts["day"][order] == np.repeat(parts["day"][order[first]], last - first + 1)
    return marked


def group(
    recipe: Recipe, by: Sequence[Grouping], **tables: pa.Table
) -> tuple[pa.Table, records.Group]:
    """Return the groups, sorted by their keys, and the total."""
    with database.connect() as db:
        for name, table in tables.items():
            db.register(name, table)
        total = _fetch(db, _sql(recipe, ()))
        groups = _fetch(db, _sql(recipe, by)) if by else total
    if "hours" in total.column_names:
        total, groups = _rounded(total, (), None), _rounded(groups, by, total["hours"][0].as_py())
    return groups, records.Group(**total.to_pylist()[0])


def with_zeros(
    groups: pa.Table, by: Sequence[Grouping], keys: Iterable[dict[str, Any]], *, synthetic: bool
) -> pa.Table:
    """Add a group in which nothing was found for each set of keys, and sort again."""
    quiet = [dict.fromkeys(ZEROS, 0) | {"synthetic": synthetic} | each for each in keys]
    groups = pa.concat_tables([groups, pa.Table.from_pylist(quiet, groups.schema)])
    return groups.sort_by([(key, "ascending") for each in by for key in KEYS[each]])


def apportion(hours: np.ndarray, total: float) -> np.ndarray:
    """Round hours to hundredths so that they add up to their rounded total.

    All are rounded down, and those that lost most get a hundredth back. Rounded one by one, the
    many small cells of a grid would lose whole hours.
    """
    hundredths = np.floor(hours * 100)
    missing = round(total * 100) - int(hundredths.sum())
    hundredths[np.argsort(hundredths - hours * 100, kind="stable")[: max(missing, 0)]] += 1
    return np.asarray(hundredths / 100)


def _rounded(groups: pa.Table, by: Sequence[Grouping], total: float | None) -> pa.Table:
    """Round the hours. Groups that add up to the total still do, and a grid keeps its sum."""
    exact = groups["hours"].to_numpy()
    if total and "region" not in by and math.isclose(exact.sum(), total):
        hours = apportion(exact, total)
    elif total and "cell" in by:
        hours = apportion(exact, exact.sum())
    else:
        hours = np.rint(exact * 100) / 100
    return groups.drop_columns("hours").append_column("hours", pa.array(hours, from_pandas=True))


def _fetch(db: database.Connection, query: str) -> pa.Table:
    batches = db.sql(query).to_arrow_reader(ROWS_AT_ONCE)
    return gather(batches.schema.empty_table(), map(pa.table, batches))


def _sql(recipe: Recipe, by: Sequence[Grouping]) -> str:
    keys = [key for grouping in dict.fromkeys(by) for key in KEYS[grouping]]
    listed = "".join(f"{key}, " for key in keys)
    # A vessel that was renamed is one group, under its last name.
    name = "arg_max(name, time) AS name," if "vessel" in by else ""
    rows = recipe.rows if by else recipe.rows_of_total or recipe.rows
    return f"""
        SELECT {listed} {name} {recipe.figures}, coalesce(bool_or(synthetic), false) AS synthetic
        FROM (
            SELECT *, strftime(day, '%Y-%m') AS month FROM ({rows})
            WHERE region IS {"NOT" if "region" in by else ""} NULL
        )
        GROUP BY ALL ORDER BY ALL
    """
