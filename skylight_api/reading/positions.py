"""Checks the rows of a table, a batch at a time, and writes out the usable ones."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skylight_api import database
from skylight_api.errors import BadFile
from skylight_api.reading import headings, speeds, stations, times, units, values
from skylight_api.reading.contents import POSITIONS, UNDATED, Options, Positions
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import MAX_EXAMPLES, Tally, nothing_usable
from skylight_api.reading.judging import Judge, translated
from skylight_api.reading.senders import Senders
from skylight_api.reading.tables import Batch, Table, show_cells
from skylight_api.reading.verdicts import (
    ADJUSTED,
    MAX_NAME_CHARACTERS,
    NO_MMSI,
    NO_TIME,
    OF_PARSED,
    UNUSABLE,
    values_of_cells,
)
from skylight_api.reading.vessel_types import vessel_type

TEXT_IDS = "If the vessels have ids that are no MMSIs, name them with --column vessel=HEADING."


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


class _Judge(Judge):
    def __init__(self, connection: database.Connection, table: Table, options: Options) -> None:
        super().__init__(connection, table, options, UNUSABLE, ADJUSTED)
        self.details = self.marked = self.meant_as_positions = 0
        self._senders = Senders(connection)
        self._undated: list[pa.Table] = []

    def usable_rows(self, batch: Batch) -> pa.Table:
        parsed = self._parsed(batch)
        columns = self.table.columns
        verdicts = self.verdicts(
            OF_PARSED,
            parsed,
            text_ids="vessel" in columns.indexes,
            noaa=columns.layout is headings.NOAA,
            danish=columns.layout is headings.DANISH,
        )
        self.meant_as_positions += pc.sum(verdicts["meant_as_position"]).as_py()
        if verdicts["station"].null_count < len(verdicts):
            marks = verdicts.filter(pc.and_(pc.is_valid(verdicts["station"]), verdicts["sound"]))
            self._senders.add_stations(marks)
            self.marked += len(marks)
        rows = self.usable(batch, parsed, verdicts)
        self._senders.add_vessels(rows)
        if rows["time"].null_count:
            self._undated.append(rows.filter(pc.is_null(rows["time"])))
            rows = rows.filter(pc.is_valid(rows["time"]))
        self._speeds.add(rows.select(["mmsi", "tracker", "time", "lon", "lat", "knots"]))
        self.note_zones(rows)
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
        return [*super().notes(), *self._units.notes(), *self._speeds.notes]

    def _keep(self, rows: pa.Table) -> pa.Table:
        self.kept += len(rows)
        self.details += rows["lon"].null_count
        return rows.select(POSITIONS.names).cast(POSITIONS)

    def _parsed(self, batch: Batch) -> pa.Table:
        plain = show_cells(self.connection, self._with_vessel(batch))
        query = values_of_cells(self._units, batch.cells.column_names, plain)
        rows = self.with_moments(self.connection.sql(query).to_arrow_table())
        declared = translated(rows["type_text"], stations.station)
        station = pc.coalesce(
            declared,
            translated(rows["station_text"], stations.station),
            translated(rows["message_text"], stations.sender_of),
        )
        return pa.table(
            {name: rows[name] for name in rows.column_names}
            | {"vessel_type": translated(rows["type_text"], vessel_type)}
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

    @cached_property
    def _units(self) -> units.Units:
        return units.detect(self.connection, self.table.columns, self.options)

    @cached_property
    def _speeds(self) -> speeds.SpeedCheck:
        insisted = self.options.speed_unit == "kn"
        return speeds.SpeedCheck(self.connection, self._units.speed, insisted=insisted)
