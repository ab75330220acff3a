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
from skylight_api.reading.contents import POSITIONS, UNDATED, Options, Positions
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import MAX_EXAMPLES, Tally, nothing_usable, shown
from skylight_api.reading.senders import Senders
from skylight_api.reading.tables import NUMBERS, Batch, Table, show_cells
from skylight_api.reading.verdicts import (
    ADJUSTED,
    MAX_NAME_CHARACTERS,
    NO_MMSI,
    NO_TIME,
    OF_PARSED,
    UNUSABLE,
    Rule,
    values_of_cells,
)
from skylight_api.reading.vessel_types import vessel_type

MAX_AHEAD = timedelta(days=1)
TEXT_IDS = "If the vessels have ids that are no MMSIs, name them with --column vessel=HEADING."
TAKEN_AS_UTC = (
    "Times with no zone were taken as UTC. If they are local, remove this load and give --tz."
)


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
    has_columns = bool(table.columns.indexes)  # NMEA has none to choose from.
    advice = [TEXT_IDS] if has_columns and lack_mmsi > judge.kept / 10 else []
    # A few rows of details must not pass off a file whose positions have all been lost.
    all_lost = judge.kept == judge.details and judge.meant_as_positions > judge.kept / 10
    if all_lost or not (judge.kept or judge.marked):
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
        assumed_type=options.vessel_type,
    )


def of_stream(table: Table, tz: str, unusable: Tally) -> pa.Table:
    """Check the next rows of a live stream, and return the usable ones in their order.

    No sender is marked as a station. In so few rows, one garbled message would strike out a vessel.
    """
    with values.connect() as connection:
        judge = _Judge(connection, table, Options(tz=tz, speed_unit="kn"))
        judge.unusable = unusable
        return pa.concat_tables(map(judge.usable_rows, table.batches(unusable)))


class _Judge:
    def __init__(self, connection: database.Connection, table: Table, options: Options) -> None:
        self.connection, self.table, self.options = connection, table, options
        self.unusable, self.adjusted = Tally(), Tally()
        self.kept = self.details = self.marked = self.meant_as_positions = 0
        self._senders = Senders(connection)
        self._undated: list[pa.Table] = []
        self._took_utc = False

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
            marks = verdicts.filter(pc.and_(pc.is_valid(verdicts["station"]), verdicts["sound"]))
            self._senders.add_stations(marks)
            self.marked += len(marks)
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
            rows = self._senders.dated(waiting, UNDATED if self.table.columns.undated else None)
            if lost := rows.filter(pc.is_null(rows["time"]))["place"].to_pylist():
                examples = (f"{self.table.place} {n}: ''" for n in sorted(lost)[:MAX_EXAMPLES])
                self.unusable.add(NO_TIME, *examples, count=len(lost))
            yield self._keep(rows.filter(pc.is_valid(rows["time"])))
        if self.kept:
            self._speeds.finish()
        if self.marked:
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
        query = values_of_cells(self._units, batch.cells.column_names, plain)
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
        return self.connection.sql(OF_PARSED, params=parameters).to_arrow_table()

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
