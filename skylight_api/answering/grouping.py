"""Computes aggregates. Each resource supplies rows with the keys below, and names its figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from skylight_api import database, records
from skylight_api.answering.gathering import gather
from skylight_api.geometry import METRES_PER_NM
from skylight_api.queries import Grouping
from skylight_api.source import Selection

ROWS_AT_ONCE = 20_000
KEYS: dict[Grouping, tuple[str, ...]] = {
    "day": ("day",),
    "month": ("strftime(day, '%Y-%m') AS month",),
    "type": ("type",),
    "flag": ("flag",),
    "vessel": ("mmsi", "name"),
    "region": ("region", "region_name"),
}


@dataclass(frozen=True)
class Recipe:
    rows: str
    """SQL over the given tables. Rows with no region stand for the whole selection."""
    figures: str


# An event has a row for each of its days and chosen vessels. In a group, `once` marks one row for
# each day, and `opening` is on the first day. An ongoing event has hours but no end.
EVENTS = Recipe(
    """
    WITH clipped AS (
        SELECT *, timezone('UTC', greatest(start, $start)) AS since,
            timezone('UTC', least(
                coalesce("end", start + to_seconds(hours * 3600), start), $end
            )) AS until
        FROM events
    ), daily AS (
        SELECT *, unnest(generate_series(
            timezone($tz, since)::DATE,
            timezone($tz, greatest(since, until - INTERVAL 1 MICROSECOND))::DATE,
            INTERVAL 1 DAY
        )) AS midnight
        FROM clipped
    )
    SELECT (id, midnight) AS id, type, partly_outside, synthetic, region, region_name,
        midnight::DATE AS day, day = timezone($tz, since)::DATE AS opening,
        epoch(least(until, timezone($tz, midnight + INTERVAL 1 DAY)))
            - epoch(greatest(since, timezone($tz, midnight))) AS seconds,
        unnest(list_filter([
            struct_pack(mmsi, name, flag, chosen),
            struct_pack(
                mmsi := other_mmsi, name := other_name, flag := other_flag, chosen := other_chosen
            )
        ], lambda vessel: vessel.chosen), recursive := true)
    FROM daily
    """,
    """count(*) FILTER (once AND opening) AS count, count(DISTINCT mmsi) AS vessels,
    round(coalesce(fsum(seconds) FILTER (once), 0) / 3600, 2) AS hours,
    count(*) FILTER (once AND opening AND partly_outside) AS partly_outside""",
)
PRESENCE = """
SELECT v.*, v.mmsi AS id, i.name, i.flag, i.type FROM visits v LEFT JOIN identities i USING (mmsi)
"""
TRACKS = Recipe(
    PRESENCE,
    f"""coalesce(sum(positions), 0)::BIGINT AS count,
    count(DISTINCT mmsi) FILTER (NOT suspect) AS vessels,
    round(coalesce(fsum(metres), 0) / {METRES_PER_NM}, 1) AS distance_nm,
    coalesce(sum(positions) FILTER (suspect), 0)::BIGINT AS suspect""",
)
VESSELS = Recipe(f"{PRESENCE} WHERE NOT suspect", "count(DISTINCT mmsi) AS count")
REGIONS = Recipe(
    "SELECT *, NULL AS region, false AS synthetic FROM regions",
    "count(*) AS count, round(coalesce(fsum(area_km2), 0), 2) AS area_km2",
)


def group(
    recipe: Recipe, by: Sequence[Grouping], selection: Selection, **tables: pa.Table
) -> tuple[pa.Table, records.Group]:
    """Return the groups, sorted by their keys, and the total."""
    period = {"tz": selection.tz, "start": selection.start, "end": selection.end}
    parameters = {name: value for name, value in period.items() if f"${name}" in recipe.rows}
    with database.connect() as db:
        for name, table in tables.items():
            db.register(name, table)
        db.execute(f"CREATE TABLE rows AS {recipe.rows}", parameters)
        groups, total = (_fetch(db, _sql(recipe, keys)) for keys in (by, ()))
    return groups, records.Group(**total.to_pylist()[0])


def _fetch(db: database.Connection, query: str) -> pa.Table:
    batches = db.sql(query).to_arrow_reader(ROWS_AT_ONCE)
    return gather(batches.schema.empty_table(), map(pa.table, batches))


def _sql(recipe: Recipe, by: Sequence[Grouping]) -> str:
    keys = [key for grouping in dict.fromkeys(by) for key in KEYS[grouping]]
    partition = ", ".join([*(key.partition(" AS ")[0] for key in keys), "id"])
    return f"""
        SELECT {"".join(f"{key}, " for key in keys)} {recipe.figures},
            coalesce(bool_or(synthetic), false) AS synthetic
        FROM (
            SELECT *, row_number() OVER (PARTITION BY {partition}) = 1 AS once
            FROM rows WHERE region IS {"NOT" if "region" in by else ""} NULL
        )
        GROUP BY ALL ORDER BY ALL
    """
