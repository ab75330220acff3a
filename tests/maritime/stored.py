"""Looks into a store without an API, for the tests of the store itself."""

import io

from pyarrow.parquet import ParquetFile

from skylight_api import database
from skylight_api.store.snapshots import Snapshot


def rows_of(partition, columns="mmsi, time, lon, lat"):
    snapshot = Snapshot.take([partition])
    if not snapshot.days:
        return []
    with database.connect() as db:
        query = f"SELECT {columns} FROM {snapshot.rows(*snapshot.days)} ORDER BY ALL"
        return db.sql(query).fetchall()


def unused_files(partition):
    """The files of rows, records and outlines that the latest version does not name."""
    latest = partition.latest()
    used = {partition.table / file.name for file in latest.files}
    used |= set(map(partition.path, latest.manifest.outline_files()))
    return {*partition.table.glob("day=*/*"), *partition.folder.glob("files/*")} - used


def paths_with(folder, *words):
    """The paths with any of the words in their name or contents. Parquet is decompressed."""

    def text(path):
        data = path.read_bytes() if path.is_file() else b""
        rows = ParquetFile(io.BytesIO(data)).read().to_pylist() if data[:4] == b"PAR1" else ""
        return f"{path.relative_to(folder)} {data} {rows}"

    texts = {path: text(path) for path in folder.rglob("*")}
    return [path for path, each in texts.items() if any(str(word) in each for word in words)]
