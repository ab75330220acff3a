"""Checks the rows of a table, a batch at a time, and writes out the usable ones."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skylight_api import database
from skylight_api.reading import conventions, headings, times, values
from skylight_api.reading.contents import POSITIONS, Options, Positions
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import MAX_EXAMPLES, Tally, nothing_usable, shown
from skylight_api.reading.tables import Batch, Table, show_cells
from skylight_api.reading.vessel_types import vessel_type

FIRST_YEAR = 1990
MAX_AHEAD = timedelta(days=1)
MAX_NAME_CHARACTERS = 200
"""AIS has room for 20. The API keeps every name in memory, and repeats it in answers."""

# Each is a reason, the cell to show for it, and its condition. A row gets the first that holds.
Rule = tuple[str, str, str]
UNUSABLE: list[Rule] = [
    (
        "The sender is not a vessel",
        "station_text",
        "NOT says_nothing(station_text) AND lower(station_text) NOT LIKE 'class%'",
    ),
    (
        "A spreadsheet has rounded the MMSI; export it again as text",
        "mmsi_text",
        r"mmsi IS NULL AND regexp_matches(mmsi_text, '^\d[.,]?\d*[eE]\+?\d+$')",
    ),
    (
        "The MMSI is missing or invalid",
        "mmsi_text",
        "mmsi IS NULL OR mmsi NOT BETWEEN 1 AND 999999999",
    ),
    ("The time is missing", "time_text", "moment IS NULL AND says_nothing(time_text)"),
    ("The time cannot be read as a date and a time of day", "time_text", "moment IS NULL"),
    ("A change of clocks skips or repeats the local time", "time_text", "uncertain"),
    (f"The time is before {FIRST_YEAR}", "time_text", f"year(moment) < {FIRST_YEAR}"),
    ("The time is in the future", "time_text", "moment > $latest"),
    (
        "The position is marked as not available",
        "position_text",
        "abs(lat - 91) <= 0.0001 OR abs(lon - 181) <= 0.0001",
    ),
    (
        "The position is missing or cannot be read",
        "position_text",
        "NOT coalesce(isfinite(lat + lon), false)",
    ),
    (
        "The position is out of range",
        "position_text",
        "abs(lat) > 90 OR lon NOT BETWEEN -180 AND if($to_360, 360, 180)",
    ),
]
ADJUSTED: list[Rule] = [
    (
        "A spreadsheet's day number was read as a time, counting from 1900",
        "time_text",
        f"regexp_full_match(time_text, '{times.DAY_NUMBER}')",
    ),
    ("A longitude from 0 to 360 was brought within 180", "position_text", "lon > 180"),
    ("A negative course was restored by adding 409.6", "cog_text", "$noaa AND cog < 0"),
    *(
        (f"A {what} of more than {MAX_NAME_CHARACTERS} characters was left empty", field,
         f"length({field}) > {MAX_NAME_CHARACTERS}")
        for what, field in (("name", "name"), ("call sign", "call_sign"))
    ),
    *(
        (f"A {what} that is not a number was left empty", f"{field}_text",
         f"{field} IS NULL AND NOT says_nothing({field}_text)")
        for what, field in (("speed", "sog"), ("course", "cog"), ("length", "length_m"))
    ),
]  # fmt: skip

_VALUES = f"""
    SELECT place, station AS station_text, vessel_type, {times.WHOLE_TIME} AS time_text,
        mmsi AS mmsi_text, lat AS lat_text, lon AS lon_text,
        sog AS sog_text, cog AS cog_text, length_m AS length_m_text,
        try_cast(digits(mmsi) AS INTEGER) AS mmsi,
        latitude(lat, north_south) AS lat, longitude(lon, east_west) AS lon,
        number(sog) AS sog, number(cog) AS cog, number(length_m) AS length_m,
        unpadded(name) AS name, imo_number(imo) AS imo, unpadded(call_sign) AS call_sign
    FROM cells
"""
# The bounds leave room for sentinels that were once held as 32-bit floats.
_POSITIONS = f"""
    mmsi, moment AS time, if(lon > 180, round(lon - 360, 10), lon) AS lon, lat,
    if(sog >= 0 AND sog < 102.25, sog, NULL) AS sog,
    if(course >= 0 AND course < 359.999, course, NULL) AS cog,
    if($danish AND name = 'Unknown' OR length(name) > {MAX_NAME_CHARACTERS}, NULL, name) AS name,
    if(says_nothing(call_sign) OR length(call_sign) > {MAX_NAME_CHARACTERS}, NULL, call_sign)
        AS call_sign,
    imo, vessel_type,
    if(length_m > 0 AND length_m < 1000, length_m, NULL) AS length_m,
    NULL AS tracker, NULL AS station
"""
_VERDICTS = f"""
    SELECT {_POSITIONS},
        CASE {" ".join(f"WHEN {rule[2]} THEN {n}" for n, rule in enumerate(UNUSABLE))} END AS fault,
        {", ".join(f"{rule[2]} AS change_{n}" for n, rule in enumerate(ADJUSTED))}
    FROM (SELECT *, if($noaa AND cog < 0, round(cog + 409.6, 4), cog) AS course FROM parsed)
"""


def read(
    table: Table, options: Options, folder: Path, advance: Callable[[float], None]
) -> Positions:
    times.check_zone(options.tz)
    target, usable = folder / "positions.parquet", 0
    with values.connect() as connection, pq.ParquetWriter(target, POSITIONS) as writer:
        judge = _Judge(connection, table, options)
        for batch in table.batches(judge.unusable):
            rows = judge.usable_rows(batch)
            writer.write_table(rows)
            usable += len(rows)
            advance(batch.done)
    if not usable:
        unusable = judge.unusable.findings()
        raise nothing_usable(unusable) if unusable else NotData("The file has no rows.")
    return Positions(
        name=table.name,
        layout=table.layout,
        credit=table.columns.layout.credit,
        rows=usable + judge.unusable.total,
        unusable=judge.unusable.findings(),
        adjusted=judge.adjusted.findings(),
        parquet=target,
    )


class _Judge:
    def __init__(self, connection: database.Connection, table: Table, options: Options) -> None:
        self.connection, self.table, self.options = connection, table, options
        self.unusable, self.adjusted = Tally(), Tally()

    def usable_rows(self, batch: Batch) -> pa.Table:
        parsed = self._parsed(batch)
        verdicts = self._verdicts(parsed)
        usable = pc.is_null(verdicts["fault"])
        for n, rule in enumerate(UNUSABLE):
            self._count(self.unusable, rule, parsed, pc.equal(verdicts["fault"], n))
        for n, rule in enumerate(ADJUSTED):
            self._count(self.adjusted, rule, parsed, pc.and_(usable, verdicts[f"change_{n}"]))
        return verdicts.select(POSITIONS.names).filter(usable).cast(POSITIONS)

    def _parsed(self, batch: Batch) -> pa.Table:
        """Parse a batch.

        Times and types are slow to parse and often repeat, so each is parsed once.
        """
        show_cells(self.connection, batch)
        rows = self.connection.sql(_VALUES).to_arrow_table()
        texts = rows["time_text"].combine_chunks().dictionary_encode()
        spelling = self._spelling(texts.dictionary)
        moments = times.parse(self.connection, texts.dictionary, spelling).take(texts.indices)
        types = rows["vessel_type"].combine_chunks().dictionary_encode()
        kinds = pa.array(map(vessel_type, types.dictionary.to_pylist()), pa.string())
        return pa.table(
            {name: each[name] for each in (rows, moments) for name in each.column_names}
            | {"vessel_type": kinds.take(types.indices)}
        )

    def _spelling(self, texts: pa.Array) -> times.Spelling:
        def any_is(pattern: str) -> bool:
            return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())

        return times.Spelling(
            zone="UTC" if self.table.columns.in_utc else self.options.tz,
            date_order=self._date_order if any_is(times.NUMERIC_DATE) else None,
            day_numbers=any_is(f"^{times.DAY_NUMBER}$") and self._times_are_day_numbers,
        )

    def _verdicts(self, parsed: pa.Table) -> pa.Table:
        lon = parsed["lon"]
        past_180 = pc.and_(pc.greater(lon, 180), pc.greater(pc.abs(pc.subtract(lon, 181)), 0.0001))
        parameters = {
            "latest": (datetime.now(UTC) + MAX_AHEAD).replace(tzinfo=None),
            "to_360": bool(pc.any(past_180).as_py()) and self._longitudes_run_to_360,
            "noaa": self.table.columns.layout is headings.NOAA,
            "danish": self.table.columns.layout is headings.DANISH,
        }
        self.connection.register("parsed", parsed)
        return self.connection.sql(_VERDICTS, params=parameters).to_arrow_table()

    def _count(self, tally: Tally, rule: Rule, parsed: pa.Table, applies: pa.ChunkedArray) -> None:
        reason, cell, _ = rule
        if count := pc.sum(applies).as_py():
            first = parsed.take(pc.indices_nonzero(applies)[:MAX_EXAMPLES]).to_pylist()
            for row in first:
                row["position_text"] = f"lat {row['lat_text']}, lon {row['lon_text']}"
            examples = (f"{self.table.place} {row['place']}: {shown(row[cell])}" for row in first)
            tally.add(reason, *examples, count=count)

    @cached_property
    def _date_order(self) -> times.DateOrder:
        return conventions.date_order(self.table, self.options.date_order)

    @cached_property
    def _times_are_day_numbers(self) -> bool:
        return conventions.times_are_day_numbers(self.table)

    @cached_property
    def _longitudes_run_to_360(self) -> bool:
        layout = self.table.columns.layout
        return not layout.bounded_longitudes and conventions.longitudes_run_to_360(self.table)
