"""Detects how a whole file writes its dates, and the range of its longitudes.

Each costs another pass, so it is asked only once a row turns out to depend on it.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from skylight_api.errors import BadFile
from skylight_api.reading import times, values
from skylight_api.reading.findings import Tally, shown
from skylight_api.reading.tables import Table, show_cells
from skylight_api.reading.times import DateOrder

MIN_SHARE_PAST_180 = 0.01
"""Fewer are taken for the corrupt fixes that any receiver has."""

# 22/01/03 proves nothing, since it could start with its year.
_DATE_EVIDENCE = f"""
    WITH texts AS (SELECT {times.WHOLE_TIME} AS text, min(place) AS place FROM cells GROUP BY 1),
    split AS (
        SELECT *, regexp_extract(text, '{times.NUMERIC_DATE}', ['a', 'b', 'year']) AS part
        FROM texts
    ),
    dates AS (SELECT *, try_cast(part.a AS INT) AS a, try_cast(part.b AS INT) AS b FROM split)
    SELECT CASE WHEN b > 12 THEN 'mdy'
                WHEN a > 12 AND (length(part.year) = 4 OR a > $year) THEN 'dmy'
                WHEN a > 12 THEN 'year or day' ELSE 'either' END,
        min(place), arg_min(text, place)
    FROM dates
    WHERE a != b AND try_cast('2000-' || least(a, b) || '-' || greatest(a, b) AS DATE) IS NOT NULL
    GROUP BY 1
"""
_DAY_NUMBER_EVIDENCE = rf"""
    SELECT count(*) FILTER (regexp_full_match(time, '{times.DAY_NUMBER}')),
        count(*) FILTER (regexp_matches(time, '[.,]\d{{5}}')), count(number(time))
    FROM cells
"""
_LONGITUDE_EVIDENCE = """
    SELECT count(*) FILTER (x >= -180 AND x < 0), count(*) FILTER (x > 180 AND x <= 360), count(x)
    FROM (SELECT longitude(lon, east_west) AS x FROM cells) WHERE abs(x - 181) > 0.0001
"""


def date_order(table: Table, given: DateOrder | None) -> DateOrder:
    seen: dict[str, str] = {}
    for shows, place, text in _survey(table, _DATE_EVIDENCE, year=datetime.now(UTC).year % 100):
        seen.setdefault(shows, f"{table.place} {place} has {shown(text)}")
    proven: list[DateOrder] = [order for order in ("dmy", "mdy") if order in seen]
    if given and proven and given not in proven:
        raise BadFile(f"--date-order {given} does not fit, since {seen[proven[0]]}.")
    if given:
        return given
    if len(proven) == 2 or (proven == ["mdy"] and "year or day" in seen):
        raise BadFile(
            f"The dates are in two orders: {seen.get('dmy') or seen['year or day']} and "
            f"{seen['mdy']}. Export the file again, or say which order to keep with "
            "--date-order dmy|mdy."
        )
    if proven:
        return proven[0]
    if seen and not table.columns.layout.date_order:
        raise BadFile(
            f"The order of day and month cannot be told: {next(iter(seen.values()))}. "
            "Say which comes first with --date-order dmy|mdy."
        )
    return table.columns.layout.date_order or "dmy"


def times_are_day_numbers(table: Table) -> bool:
    """Whether the times are counts of days, as spreadsheets write them.

    A count of seconds falls outside their range, and a rounded one lacks their decimals.
    """
    in_range, to_the_second, numbers = _totals(table, _DAY_NUMBER_EVIDENCE)
    return in_range == numbers and to_the_second > 0


def longitudes_run_to_360(table: Table) -> bool:
    west, past_180, total = _totals(table, _LONGITUDE_EVIDENCE)
    return west == 0 and past_180 >= MIN_SHARE_PAST_180 * total


def _totals(table: Table, query: str) -> list[int]:
    return [sum(counts) for counts in zip(*_survey(table, query), strict=True)]


def _survey(table: Table, query: str, **parameters: object) -> Iterator[tuple[Any, ...]]:
    with values.connect() as connection:
        for batch in table.batches(Tally()):
            show_cells(connection, batch)
            yield from connection.execute(query, parameters).fetchall()
