"""Keeps satellite detections: one file for each load, sorted by time."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from skylight_api import columns, database, stopping
from skylight_api.database import Connection
from skylight_api.errors import TooManyResults
from skylight_api.satellites import rules, scenes
from skylight_api.source import Selection
from skylight_api.store import scanning
from skylight_api.store.manifest import Load, Manifest
from skylight_api.store.partitions import Partition
from skylight_api.wording import Text

MAX_DETECTIONS = 200_000
MAX_CONTEXT = 2_000_000
ROW_GROUP = 16_384
PASS_LOOKS = 10
"""A satellite is over a place for a few minutes, so only detections that close in time compete."""
IDENTITY = "sensor, date_trunc('second', time), round(lon, 5), round(lat, 5)"
"""What the copies of a detection have in common, even if one has been through a spreadsheet."""
FIRST_COPY = f"""
QUALIFY row_number() OVER (
    PARTITION BY {IDENTITY} ORDER BY load, provider_mmsi, scene, time, lon, lat, length_m, score
) = 1
"""
TOO_MANY = Text(
    "There are too many satellite detections to match at once. Narrow the area or the period.",
    "Hay demasiadas detecciones por satélite para cotejarlas a la vez. Acote el área o el periodo.",
)


def add(db: Connection, partition: Partition, manifest: Manifest, load: Load, rows: Path) -> int:
    """Store a load's detections, enter it in the manifest, and count those that are new."""
    path, given = partition.new_file("detections"), scanning.parquet([rows])
    db.execute(f"""
        COPY (FROM (SELECT *, {load.key}::BIGINT AS load FROM {given}) {FIRST_COPY} ORDER BY time)
        TO {scanning.literal(str(path))}
        (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE {ROW_GROUP})
    """)
    ((first, last),) = db.sql(f"SELECT min(time), max(time) FROM {given}").fetchall()
    new = f"SELECT {IDENTITY} FROM {scanning.parquet([path])}"
    if known := _stored(
        {partition: manifest}, first - timedelta(seconds=1), last + timedelta(seconds=1)
    ):
        new += f" EXCEPT SELECT {IDENTITY} FROM {known}"
    ((added,),) = db.sql(f"SELECT count(*) FROM ({new})").fetchall()
    load.detections, load.first, load.last = path.name, first, last
    manifest.put(load)
    return int(added)


def read(manifests: Mapping[Partition, Manifest], selection: Selection) -> pa.Table | None:
    """Return the detections of an area and a period, with their rivals, or None if it has none.

    Each comes once, and has its `id`, its `load`, and whether it was `asked` for.
    """
    margin = timedelta(microseconds=(PASS_LOOKS + 1) * rules.LOOK)
    stored = _stored(manifests, selection.start - margin, selection.end + margin)
    if not stored:
        return None
    with database.connect() as db:
        slots = np.unique(np.concatenate([np.zeros(0, np.int64), *_slots(db, stored, selection)]))
        if not len(slots):
            return None
        around = np.unique(slots[:, None] + np.arange(-PASS_LOOKS, PASS_LOOKS + 1))
        db.register("slots", pa.table({"slot": around}))
        nearby = f"FROM {stored} SEMI JOIN slots ON epoch_us(time) // {rules.LOOK} = slot"
        points = f"SELECT time, lon, lat, load, file_row_number AS row {nearby}"
        context = db.sql(f"{points} LIMIT {MAX_CONTEXT + 1}").to_arrow_table()
        if len(context) > MAX_CONTEXT:
            raise TooManyResults(TOO_MANY)
        db.register(
            "rivals", context.filter(scenes.rivals(columns.of(context), _asked(context, selection)))
        )
        found = db.sql(f"""
            SELECT *, left(md5(concat_ws('/', {IDENTITY})), 20) AS id,
                dense_rank() OVER (ORDER BY load, scene) AS source
            FROM (
                FROM {stored} s SEMI JOIN rivals r ON r.load = s.load AND row = s.file_row_number
                {FIRST_COPY}
            ) ORDER BY time, id
        """).to_arrow_table()
    found = found.filter(
        ~scenes.repeats(columns.of(found, "time", "lon", "lat", "sensor", "source"))
    )
    asked = _asked(found, selection)
    return found.append_column("asked", pa.array(asked)) if asked.any() else None


def _stored(manifests: Mapping[Partition, Manifest], start: datetime, end: datetime) -> str | None:
    """Return SQL for a period's stored detections, or None if no load reaches into it."""
    paths = [
        partition.path(load.detections)
        for partition, manifest in manifests.items()
        for load in manifest.loads
        if load.detections and load.first and load.last and load.first <= end and load.last >= start
    ]
    if not paths:
        return None
    during = f"time BETWEEN TIMESTAMP '{start}' AND TIMESTAMP '{end}'"
    return f"(SELECT *, file_row_number FROM {scanning.parquet(paths)} WHERE {during})"


def _slots(db: Connection, stored: str, selection: Selection) -> Iterator[np.ndarray]:
    """Yield the time slots of the detections that are asked for, unless they are too many."""
    count = 0
    for batch in db.sql(f"SELECT time, lon, lat FROM {stored}").to_arrow_reader(ROW_GROUP * 8):
        stopping.check()
        rows = pa.table(batch)
        times = columns.of(rows, "time")["time"][_asked(rows, selection)]
        count += len(times)
        if count > MAX_DETECTIONS:
            raise TooManyResults(TOO_MANY)
        yield np.unique(times // rules.LOOK)


def _asked(rows: pa.Table, selection: Selection) -> np.ndarray:
    time = rows["time"].to_numpy()
    during = (time >= np.datetime64(selection.start)) & (time <= np.datetime64(selection.end))
    if selection.area is None:
        return np.asarray(during)
    return np.asarray(during & selection.area.holds(**columns.of(rows, "lon", "lat")))
