"""Computes aggregates. Each resource supplies rows with the keys below, and names its figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skylight_api import database, records
from skylight_api.answering import spans
from skylight_api.answering.cutting import CELL
from skylight_api.answering.gathering import Gathered, gather, in_region
from skylight_api.answering.placing import Placed
from skylight_api.detection import rules
from skylight_api.geometry import METRES_PER_NM
from skylight_api.queries import Grouping
from skylight_api.source import CHOSEN

ROWS_AT_ONCE = 20_000
KEYS: dict[Grouping, tuple[str, ...]] = {
    "day": ("day",),
    "month": ("month",),
    "type": ("type",),
    "flag": ("flag",),
    "vessel": ("vessel_id", "mmsi"),
    "region": ("region", "region_name"),
    "cell": CELL,
}
OF_A_VESSEL = ("vessel_id", "mmsi", "name", "flag", "vessel_type")
OF_AN_EVENT = (
    *("type", "partly_outside", "inferred", "unmeasured", "synthetic"),
    *(prefix + name for prefix in ("", "other_") for name in OF_A_VESSEL),
)


@dataclass(frozen=True)
class Recipe:
    rows: str
    """SQL over the given tables. Rows with no region stand for the whole selection.

    `{place}` stands for the keys that are not a time.
    """
    figures: str


# A part of an event has a row for each chosen vessel, and they share its time equally.
PARTS = " UNION ALL ".join(
    f"""SELECT p.* EXCLUDE (chosen, other_chosen), e.type, e.partly_outside, e.inferred,
        e.unmeasured, e.synthetic, e.region, e.region_name,
        p.chosen::INT + p.other_chosen::INT AS sharers, p.start AS time,
        {", ".join(f"e.{prefix}{name} AS {name}" for name in OF_A_VESSEL)}
    FROM parts p JOIN events e USING (event) WHERE p.{prefix}chosen"""
    for prefix in ("", "other_")
)
HOURS = "coalesce(fsum(hours / sharers), 0)"
# An event counts on the first day on which it is in the group's place.
EVENTS = Recipe(
    f"""SELECT *, day = min(day) OVER (PARTITION BY {{place}} event) AS opening,
        count(*) OVER (PARTITION BY {{place}} part) < sharers AS shared
    FROM ({PARTS})""",
    f"""count(DISTINCT event) FILTER (opening) AS count, count(DISTINCT vessel_id) AS vessels,
    CASE WHEN count(*) FILTER (unmeasured) = 0 THEN {HOURS} END AS hours,
    CASE WHEN count(*) FILTER (unmeasured) > 0 THEN round({HOURS}, 2) END AS hours_at_most,
    coalesce(fsum(hours / sharers) FILTER (shared), 0) AS shared_hours,
    count(DISTINCT event) FILTER (opening AND partly_outside) AS partly_outside,
    count(DISTINCT event) FILTER (opening AND inferred) AS inferred""",
)
VISITORS = Recipe(
    f"SELECT * REPLACE (vessel_type AS type) FROM ({PARTS})",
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


def tabulate(found: Iterable[Placed], by: Sequence[Grouping], tz: str) -> dict[str, pa.Table]:
    """Make the tables `events` and `parts`, which the recipes `EVENTS` and `VISITORS` read."""
    events, parts = Gathered(), Gathered()
    for placed in found:
        cut = placed.parts
        if "day" in by or "month" in by:
            cut = spans.by_day(cut, tz)
        count = len(cut["start"])
        numbered = {
            "event": events.rows + cut["event"],
            "part": parts.rows + np.arange(count),
            "day": cut.get("day", np.zeros(count, "datetime64[D]")),
            "hours": (cut["end"] - cut["start"]) / rules.HOUR,
            **{name: cut[name] for name in ("start", *CHOSEN)},
            **{name: cut.get(name, np.zeros(0)) for name in CELL if "cell" in by},
        }
        parts.add(pa.table(numbered))
        numbers = pa.array(events.rows + np.arange(len(placed.events)))
        described = placed.events.select(OF_AN_EVENT).append_column("event", numbers)
        events.add(in_region(described, placed.region))
    return {"events": events.table(), "parts": parts.table()}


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
    """Round the hours. Where a rendezvous can be divided, also give them with each in full."""
    exact = groups["hours"].to_numpy()
    adds_up = total is not None and "region" not in by
    hours = apportion(exact, total) if total and adds_up else np.rint(exact * 100) / 100
    figures = {"hours": hours}
    if "shared_hours" in groups.column_names:
        if "vessel" in by or "flag" in by:
            shared = groups["shared_hours"].to_numpy()
            figures["hours_involved"] = np.where(shared > 0, (exact + shared).round(2), hours)
        groups = groups.drop_columns("shared_hours")
    groups = groups.drop_columns("hours")
    for name, column in figures.items():
        groups = groups.append_column(name, pa.array(column, from_pandas=True))
    return groups


def _fetch(db: database.Connection, query: str) -> pa.Table:
    batches = db.sql(query).to_arrow_reader(ROWS_AT_ONCE)
    return gather(batches.schema.empty_table(), map(pa.table, batches))


def _sql(recipe: Recipe, by: Sequence[Grouping]) -> str:
    keys = [key for grouping in dict.fromkeys(by) for key in KEYS[grouping]]
    place = "".join(f"{key}, " for key in keys if key not in ("day", "month"))
    listed = "".join(f"{key}, " for key in keys)
    # A vessel that was renamed is one group, under its last name.
    name = "arg_max(name, time) AS name," if "vessel" in by else ""
    return f"""
        SELECT {listed} {name} {recipe.figures}, coalesce(bool_or(synthetic), false) AS synthetic
        FROM (
            SELECT *, strftime(day, '%Y-%m') AS month FROM ({recipe.rows.format(place=place)})
            WHERE region IS {"NOT" if "region" in by else ""} NULL
        )
        GROUP BY ALL ORDER BY ALL
    """
