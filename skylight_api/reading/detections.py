"""Checks the rows of a table of satellite detections, and writes out those that are boats."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skylight_api.database import Connection
from skylight_api.errors import BadFile
from skylight_api.reading import imagery, times, values, verdicts
from skylight_api.reading.contents import DETECTIONS, Detections, Options
from skylight_api.reading.files import NotData
from skylight_api.reading.findings import nothing_usable
from skylight_api.reading.judging import Judge, translated
from skylight_api.reading.tables import Batch, Table, show_cells
from skylight_api.reading.verdicts import MAX_NAME_CHARACTERS, Rule

NO_SENSOR = f"The sensor is unknown; name it with {imagery.SENSORS}"
NO_TIMES = (
    "Name the column of times with --column time=HEADING, or that of Sentinel-1 product names,"
    " which hold their times, with --column scene=HEADING."
)
NO_FLAGS = "There is no QF_Detect, so gas flares and noise could not be told from boats."
XVIEW3_TIMES = "xView3 lists each scene's product name in ESA_xView3_sceneName_mapping.csv."

# A spreadsheet writes these in its own language.
YES = ("true", "verdadero", "verdadeiro", "vrai", "wahr", "t", "yes", "1", "1.0")
NO = ("false", "falso", "faux", "falsch", "f", "no", "0", "0.0")

# VIIRS calls a boat strong (1), weak (2), blurry (3), recurring (8), or weak and blurry (10).
UNUSABLE: list[Rule] = [
    ("The event is not a satellite detection", "event", "NOT is_detection"),
    ("It is an AIS position", "sensor_text", r"regexp_matches(lower(sensor_text), '\bais\b')"),
    ("It is a gas flare", "quality_text", "quality = 4"),
    ("It is a platform", "quality_text", "quality = 11"),
    ("It is noise, glint or glow", "quality_text", "quality IN (5, 6, 7, 9)"),
    (
        "The quality flag is not one of a boat",
        "quality_text",
        "$flagged AND coalesce(quality NOT IN (1, 2, 3, 8, 10), true)",
    ),
    ("It is marked as no vessel", "is_vessel", f"lower(is_vessel) IN {NO}"),
    ("It is marked as infrastructure", "infrastructure", f"lower(infrastructure) IN {YES}"),
    ("It is marked as possible ice", "ice", f"lower(ice) IN {YES}"),
    *verdicts.OF_TIME_AND_PLACE,
    (NO_SENSOR, "scene", "sensor IS NULL"),
]
ADJUSTED: list[Rule] = [
    *verdicts.TIME_AND_PLACE_ADJUSTED,
    (
        "A length that is not a number was left empty",
        "length_m_text",
        "length_m IS NULL AND NOT says_nothing(length_m_text)",
    ),
]

# A Sentinel-1 product's name has the time of its image. Sentinel-2's has only that of a long strip.
_VALUES = rf"""
    SELECT place, scene, event, is_vessel, infrastructure, ice,
        sensor AS sensor_text, quality AS quality_text,
        coalesce(
            {times.WHOLE_TIME},
            nullif(regexp_extract(scene, '^S1.*?_(\d{{8}}T\d{{6}})_', 1), '') || 'Z'
        ) AS time_text,
        lat AS lat_text, lon AS lon_text, length_m AS length_m_text,
        latitude(lat, north_south) AS lat, longitude(lon, east_west) AS lon,
        number(quality) AS quality, number(score) AS score, number(length_m) AS length_m,
        -- Global Fishing Watch also gives the MMSI of a candidate that it rejected.
        CASE WHEN coalesce(lower(correlation), '') NOT IN ('unmatched', 'dark')
            THEN try_cast(digits(mmsi) AS INTEGER) END AS mmsi
    FROM cells
"""
_VERDICTS = f"""
    SELECT moment AS time, if(lon > 180, round(lon - 360, 10), lon) AS lon, lat, sensor,
        if(length(scene) <= {MAX_NAME_CHARACTERS}, scene, NULL) AS scene,
        if(length_m > 0 AND length_m < 1000, length_m, NULL) AS length_m,
        if(isfinite(score), score, NULL) AS score, try_cast(quality AS TINYINT) AS quality,
        if(mmsi BETWEEN 1 AND 999999999, mmsi, NULL) AS provider_mmsi, zoneless,
        {verdicts.outcomes(UNUSABLE, ADJUSTED)}
    FROM (SELECT *, false AS describes, false AS unavailable FROM parsed)
"""


def read(
    table: Table, options: Options, folder: Path, advance: Callable[[float], None]
) -> Detections:
    times.check_zone(options.tz)
    target = folder / "detections.parquet"
    with values.connect() as connection, pq.ParquetWriter(target, DETECTIONS) as writer:
        judge = _Judge(connection, table, options)
        for batch in table.batches(judge.unusable):
            if len(batch.cells):
                writer.write_table(judge.usable_rows(batch))
            advance(batch.done)
    unusable = judge.unusable.findings()
    if not judge.kept:
        if not unusable:
            raise NotData("The file has no rows.")
        advice = []
        if "time" not in table.columns.indexes:
            advice = [NO_TIMES, *[XVIEW3_TIMES] * (table.columns.product is imagery.XVIEW3)]
        raise BadFile(" ".join([str(nothing_usable(unusable)), *advice]))
    unflagged = table.columns.product is imagery.VIIRS and "quality" not in table.columns.indexes
    return Detections(
        name=table.name,
        layout=table.layout,
        credit=table.columns.layout.credit,
        rows=judge.kept + judge.unusable.total,
        unusable=unusable,
        adjusted=judge.adjusted.findings(),
        notes=[*judge.notes(), *[NO_FLAGS] * unflagged],
        parquet=target,
    )


class _Judge(Judge):
    def __init__(self, connection: Connection, table: Table, options: Options) -> None:
        super().__init__(connection, table, options, UNUSABLE, ADJUSTED)

    def usable_rows(self, batch: Batch) -> pa.Table:
        show_cells(self.connection, batch)
        parsed = self.with_moments(self.connection.sql(_VALUES).to_arrow_table())
        parsed = parsed.append_column("sensor", self._sensors(parsed))
        parsed = parsed.append_column("is_detection", _are_detections(parsed["event"]))
        flagged = "quality" in self.table.columns.indexes
        rows = self.usable(batch, parsed, self.verdicts(_VERDICTS, parsed, flagged=flagged))
        self.note_zones(rows)
        self.kept += len(rows)
        return rows.select(DETECTIONS.names).cast(DETECTIONS)

    def _sensors(self, parsed: pa.Table) -> pa.ChunkedArray:
        """Return each row's own sensor, or else the one that was given, or else the product's."""
        assert self.table.columns.product
        shown = (
            translated(parsed[e], imagery.sensor_in) for e in ("sensor_text", "event", "scene")
        )
        otherwise = self.options.sensor or self.table.columns.product.sensor
        return pc.coalesce(*shown, pa.scalar(otherwise, pa.string()))


def _are_detections(events: pa.ChunkedArray) -> pa.ChunkedArray:
    """Mark the rows that are detections. An export of events can have other types among them."""
    by_name = pc.match_substring(events, "detect", ignore_case=True).fill_null(True)
    return pc.or_(by_name, pc.is_valid(translated(events, imagery.sensor_in)))
