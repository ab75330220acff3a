"""Checks the rows of a table, a batch at a time, and writes out the usable ones."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skylight_api import database
from skylight_api.errors import BadFile
from skylight_api.reading import conventions, headings, speeds, stations, times, units, values
from skylight_api.reading.contents import POSITIONS, Options, Positions
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import MAX_EXAMPLES, Tally, nothing_usable, shown
from skylight_api.reading.senders import Senders
from skylight_api.reading.tables import NUMBERS, Batch, Table, show_cells
from skylight_api.reading.vessel_types import vessel_type

FIRST_YEAR = 1990
MAX_AHEAD = timedelta(days=1)
MAX_NAME_CHARACTERS = 200
"""AIS has room for 20. The API keeps every name in memory, and repeats it in answers."""

NO_MMSI = "The MMSI is missing or invalid"
NO_TIME = "The time is missing"
TEXT_IDS = "If the vessels have ids that are no MMSIs, name them with --column vessel=HEADING."
TAKEN_AS_UTC = (
    "Times with no zone were taken as UTC. If they are local, remove this load and give --tz."
)

# Each is a reason, the cell to show for it, and its condition. A row gets the first that holds.
Rule = tuple[str, str, str]
UNUSABLE: list[Rule] = [
    ("The sender is not a vessel", "sender_text", "station IS NOT NULL"),
    (
        "A spreadsheet has rounded the MMSI; export it again as text",
        "mmsi_text",
        r"mmsi IS NULL AND regexp_matches(mmsi_text, '^\d[.,]?\d*[eE]\+?\d+$')",
    ),
    (
        "A spreadsheet has rounded the vessel's id; export it again as text",
        "tracker",
        r"regexp_matches(tracker, '^\d([.,]\d+)?[eE]\+\d+$')",
    ),
    (
        f"The vessel's id has more than {MAX_NAME_CHARACTERS} characters",
        "tracker",
        f"length(tracker) > {MAX_NAME_CHARACTERS}",
    ),
    ("The vessel's id is missing", "vessel_text", "$text_ids AND mmsi IS NULL AND tracker IS NULL"),
    (NO_MMSI, "mmsi_text", "mmsi IS NULL AND tracker IS NULL"),
    (NO_TIME, "time_text", "moment IS NULL AND says_nothing(time_text) AND NOT describes"),
    (
        "The time cannot be read as a date and a time of day",
        "time_text",
        "moment IS NULL AND NOT says_nothing(time_text)",
    ),
    ("A change of clocks skips or repeats the local time", "time_text", "uncertain"),
    (f"The time is before {FIRST_YEAR}", "time_text", f"year(moment) < {FIRST_YEAR}"),
    ("The time is in the future", "time_text", "moment > $latest"),
    ("The position is marked as not available", "position_text", "unavailable AND NOT describes"),
    (
        "The position is missing or cannot be read",
        "position_text",
        "NOT coalesce(isfinite(lat + lon), false) AND NOT describes",
    ),
    (
        "The position is out of range",
        "position_text",
        "(abs(lat) > 90 OR lon NOT BETWEEN -180 AND if($to_360, 360, 180)) AND NOT describes",
    ),
]
ADJUSTED: list[Rule] = [
    (
        "A spreadsheet's day number was read as a time, counting from 1900",
        "time_text",
        f"regexp_full_match(time_text, '{times.DAY_NUMBER}')",
    ),
    (
        "A longitude from 0 to 360 was brought within 180",
        "position_text",
        "lon > 180 AND NOT describes",
    ),
    (
        "A speed that no vessel reaches was left empty",
        "sog_text",
        f"knots > 102.25 AND NOT {speeds.NOT_AVAILABLE}",
    ),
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

# The bounds leave room for sentinels that were once held as 32-bit floats.
_CLEANED = f"""
    SELECT *, if($noaa AND cog < 0, round(cog + 409.6, 4), cog) AS course,
        if($danish AND name = 'Unknown' OR length(name) > {MAX_NAME_CHARACTERS}, NULL, name)
            AS known_name,
        if(says_nothing(call_sign) OR length(call_sign) > {MAX_NAME_CHARACTERS}, NULL, call_sign)
            AS known_call_sign,
        if(length_m > 0 AND length_m < 1000, length_m, NULL) AS known_length,
        abs(lat - 91) <= 0.0001 OR abs(lon - 181) <= 0.0001 AS unavailable,
        -- Some exports fill the position of a static message with zeros.
        CASE WHEN unavailable OR (message IN (5, 24) AND lat = 0 AND lon = 0)
            OR (coalesce(isnan(lat), true) AND says_nothing(lat_text)
                AND coalesce(isnan(lon), true) AND says_nothing(lon_text))
        THEN coalesce(known_name, imo, known_call_sign, vessel_type) IS NOT NULL
            OR known_length IS NOT NULL
        ELSE false END AS describes
    FROM parsed
"""
_VERDICTS = f"""
    SELECT mmsi, moment AS time,
        CASE WHEN describes THEN NULL WHEN lon > 180 THEN round(lon - 360, 10) ELSE lon END AS lon,
        if(describes, NULL, lat) AS lat,
        if(knots >= 0 AND knots < 102.25 AND NOT describes, knots, NULL) AS sog,
        if(course >= 0 AND course < 359.999 AND NOT describes, course, NULL) AS cog,
        known_name AS name, imo, known_call_sign AS call_sign, vessel_type,
        known_length AS length_m, tracker, station, declared, knots, zoneless, place,
        coalesce(year(moment) >= {FIRST_YEAR} AND moment <= $latest
            AND (mmsi IS NOT NULL OR length(tracker) <= {MAX_NAME_CHARACTERS}), false) AS sound,
        CASE {" ".join(f"WHEN {rule[2]} THEN {n}" for n, rule in enumerate(UNUSABLE))} END AS fault,
        station IS NULL AND NOT describes
            AND (cleaned.lat IS NOT NULL OR cleaned.lon IS NOT NULL OR lat_text IS NOT NULL)
            AS meant_as_position,
        {", ".join(f"{rule[2]} AS change_{n}" for n, rule in enumerate(ADJUSTED))}
    FROM ({_CLEANED}) AS cleaned
"""


def _values(scale: units.Units, present: list[str], plain: set[str]) -> str:
    """Return SQL that reads the view `cells` as values, and keeps the texts that rules need."""
    numbers = {
        "lat": "latitude(lat, north_south)",
        "lon": "longitude(lon, east_west)",
        **{field: f"number({field})" for field in ("sog", "cog", "length_m")},
    }
    if "north_south" in present or "east_west" in present:
        plain = plain - {"lat", "lon"}
    numbers |= {field: f"{field}_number" for field in plain}
    texts = (f"{'NULL::TEXT' if field in plain else field} AS {field}_text" for field in numbers)
    return rf"""
        WITH texts AS (
            SELECT * REPLACE ({"message" if scale.ais_messages else "NULL::TEXT"} AS message),
                try_cast(digits(mmsi) AS INTEGER) AS id, {numbers["sog"]} AS speed
            FROM cells
        )
        SELECT place, {times.WHOLE_TIME} AS time_text, {", ".join(texts)},
            mmsi AS mmsi_text, vessel AS vessel_text,
            vessel_type AS type_text, station AS station_text, message AS message_text,
            try_cast(message AS INTEGER) AS message,
            if(id BETWEEN 1 AND 999999999, id, NULL) AS mmsi,
            CASE WHEN id BETWEEN 1 AND 999999999 OR says_nothing(vessel) THEN NULL
                ELSE text_id(vessel) END AS tracker,
            {scale.degrees(numbers["lat"])} AS lat, {scale.degrees(numbers["lon"])} AS lon,
            speed AS sog, {scale.course(numbers["cog"])} AS cog,
            -- A long-range message sends 63 for no speed.
            nullif({scale.knots("speed")}, if(message = '27', 63, NULL)) AS knots,
            coalesce({numbers["length_m"]}, number(to_bow) + number(to_stern)) AS length_m,
            unpadded(name) AS name, imo_number(imo) AS imo, unpadded(call_sign) AS call_sign
        FROM texts
    """


def read(
    table: Table, options: Options, folder: Path, advance: Callable[[float], None]
) -> Positions:
    times.check_zone(options.tz)
    target = folder / "positions.parquet"
    with values.connect() as connection, pq.ParquetWriter(target, POSITIONS) as writer:
        judge = _Judge(connection, table, options)
        for batch in table.batches(judge.unusable):
            if len(batch.cells):
                writer.write_table(judge.usable_rows(batch))
            advance(batch.done)
        for rows in judge.last_rows():
            writer.write_table(rows)
    unusable = judge.unusable.findings()
    lack_mmsi = sum(finding.count for finding in unusable if finding.reason == NO_MMSI)
    advice = [TEXT_IDS] if lack_mmsi > judge.kept / 10 and table.columns.indexes else []
    # A few rows of details must not pass off a file whose positions have all been lost.
    all_lost = judge.kept == judge.details and judge.meant_as_positions > judge.kept / 10
    if all_lost or not judge.kept:
        if not unusable:
            raise NotData("The file has no rows.")
        raise BadFile(" ".join([str(nothing_usable(unusable)), *advice]))
    return Positions(
        name=table.name,
        layout=table.layout,
        credit=table.columns.layout.credit,
        rows=judge.kept + judge.unusable.total,
        details=judge.details,
        unusable=unusable,
        adjusted=judge.adjusted.findings(),
        notes=[*judge.notes(), *advice],
        parquet=target,
    )


class _Judge:
    def __init__(self, connection: database.Connection, table: Table, options: Options) -> None:
        self.connection, self.table, self.options = connection, table, options
        self.unusable, self.adjusted = Tally(), Tally()
        self.kept = self.details = self.meant_as_positions = 0
        self._senders = Senders(connection)
        self._undated: list[pa.Table] = []
        self._saw_stations = self._took_utc = False

    def usable_rows(self, batch: Batch) -> pa.Table:
        parsed = self._parsed(batch)
        verdicts = self._verdicts(parsed)
        usable = pc.is_null(verdicts["fault"])
        for n, rule in enumerate(UNUSABLE):
            self._count(self.unusable, rule, batch, parsed, pc.equal(verdicts["fault"], n))
        for n, rule in enumerate(ADJUSTED):
            changed = pc.and_(usable, verdicts[f"change_{n}"])
            self._count(self.adjusted, rule, batch, parsed, changed)
        self.meant_as_positions += pc.sum(verdicts["meant_as_position"]).as_py()
        if verdicts["station"].null_count < len(verdicts):
            self._saw_stations = True
            marks = pc.and_(pc.is_valid(verdicts["station"]), verdicts["sound"])
            self._senders.add_stations(verdicts.filter(marks))
        rows = verdicts.filter(usable)
        self._senders.add_vessels(rows)
        if rows["time"].null_count:
            self._undated.append(rows.filter(pc.is_null(rows["time"])))
            rows = rows.filter(pc.is_valid(rows["time"]))
        self._speeds.add(rows.select(["mmsi", "tracker", "time", "lon", "lat", "knots"]))
        self._took_utc |= bool(pc.any(rows["zoneless"]).as_py())
        return self._keep(rows)

    def last_rows(self) -> Iterator[pa.Table]:
        """Yield the rows that had to wait for the end of the table."""
        for waiting in self._undated:
            rows = self._senders.dated(waiting)
            if lost := rows.filter(pc.is_null(rows["time"]))["place"].to_pylist():
                examples = (f"{self.table.place} {n}: ''" for n in sorted(lost)[:MAX_EXAMPLES])
                self.unusable.add(NO_TIME, *examples, count=len(lost))
            yield self._keep(rows.filter(pc.is_valid(rows["time"])))
        if self.kept:
            self._speeds.finish()
        if self._saw_stations:
            yield self._senders.stations()
        if self.options.vessel_type:
            yield self._senders.typed_as(self.options.vessel_type)

    def notes(self) -> list[str]:
        columns = self.table.columns
        assumed = self._took_utc and self.options.tz == "UTC" and not columns.in_utc
        return [
            *columns.notes,
            *[TAKEN_AS_UTC] * assumed,
            *self._units.notes(),
            *self._speeds.notes,
        ]

    def _keep(self, rows: pa.Table) -> pa.Table:
        self.kept += len(rows)
        self.details += rows["lon"].null_count
        return rows.select(POSITIONS.names).cast(POSITIONS)

    def _parsed(self, batch: Batch) -> pa.Table:
        """Parse a batch.

        Times and types are slow to parse and often repeat, so each is parsed once.
        """
        plain = show_cells(self.connection, self._with_vessel(batch))
        query = _values(self._units, batch.cells.column_names, plain)
        rows = self.connection.sql(query).to_arrow_table()
        texts = rows["time_text"].combine_chunks().dictionary_encode()
        spelling = self._spelling(texts.dictionary)
        moments = times.parse(self.connection, texts.dictionary, spelling).take(texts.indices)
        declared = _translated(rows["type_text"], stations.station)
        station = pc.coalesce(
            declared,
            _translated(rows["station_text"], stations.station),
            _translated(rows["message_text"], stations.sender_of),
        )
        return pa.table(
            {name: each[name] for each in (rows, moments) for name in each.column_names}
            | {"vessel_type": _translated(rows["type_text"], vessel_type)}
            | {"station": station, "declared": pc.is_valid(declared)}
        )

    def _with_vessel(self, batch: Batch) -> Batch:
        """Add a column for the id that was given for the whole file. Nine digits are an MMSI."""
        vessel = self.table.columns.vessel
        if not vessel:
            return batch
        field = "mmsi" if re.fullmatch("[0-9]{9}", vessel) else "vessel"
        ids = pa.repeat(vessel[: MAX_NAME_CHARACTERS + 1], len(batch.cells))
        return Batch(batch.cells.append_column(field, ids), batch.done)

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
            "text_ids": "vessel" in self.table.columns.indexes,
            "noaa": self.table.columns.layout is headings.NOAA,
            "danish": self.table.columns.layout is headings.DANISH,
        }
        self.connection.register("parsed", parsed)
        return self.connection.sql(_VERDICTS, params=parameters).to_arrow_table()

    def _count(
        self, tally: Tally, rule: Rule, batch: Batch, parsed: pa.Table, applies: pa.ChunkedArray
    ) -> None:
        reason, cell, _ = rule
        if count := pc.sum(applies).as_py():
            chosen = pc.indices_nonzero(applies)[:MAX_EXAMPLES]
            first = parsed.take(chosen).to_pylist()
            for row, written in zip(first, batch.cells.take(chosen).to_pylist(), strict=True):
                row |= {f"{field}_text": written.get(field) for field in NUMBERS}
                row["position_text"] = f"lat {row['lat_text']}, lon {row['lon_text']}"
                row["sender_text"] = f"{row['mmsi_text'] or row['vessel_text']}, {row['station']}"
            examples = (f"{self.table.place} {row['place']}: {shown(row[cell])}" for row in first)
            tally.add(reason, *examples, count=count)

    @cached_property
    def _units(self) -> units.Units:
        return units.detect(self.connection, self.table.columns, self.options)

    @cached_property
    def _speeds(self) -> speeds.SpeedCheck:
        insisted = self.options.speed_unit == "kn"
        return speeds.SpeedCheck(self.connection, self._units.speed, insisted=insisted)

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


def _translated(texts: pa.ChunkedArray, translate: Callable[[str], str | None]) -> pa.Array:
    """Translate a column, each distinct text once."""
    encoded = texts.combine_chunks().dictionary_encode()
    meanings = pa.array(map(translate, encoded.dictionary.to_pylist()), pa.string())
    return meanings.take(encoded.indices)
