"""Tells a partition's format, and migrates one of an earlier format to a Delta table.

Formats 1 and 2 had a hand-written manifest, and one file of positions for each day. A migration
builds the table beside those, and then replaces the manifest with a label in one step. Until then
the old partition is whole, and from then on an earlier release refuses to open it.
"""

import contextlib
import shutil
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile
from pydantic import BaseModel, Field, ValidationError

from skylight_api import stopping
from skylight_api.errors import BadStore, describe
from skylight_api.store import cleaning, delta, rows, tables
from skylight_api.store.disk import LABEL, OUTLINES, SCRATCH, TABLE, flush, locked, put
from skylight_api.store.manifest import DataFile, Load, Manifest

FORMAT = 3


class Label(BaseModel):
    format: int = 1
    owner: str
    edition: str = ""
    """On a bucket, it changes with each removal, so that a cache can tell that it is behind."""


class OldManifest(tables.Lists):
    """Format 1 had a watch list's vessels as an array of numbers, and nothing under `removed`."""

    format: int = 1
    owner: str
    revision: str = ""
    loads: list[Load] = Field(default_factory=list)
    days: dict[date, str] = Field(default_factory=dict)
    """The file of positions for each UTC day."""

    def without_rows(self) -> Manifest:
        return Manifest(
            last_number=self.last_number,
            loads=self.loads,
            areas=self.areas,
            watchlists=self.watchlists,
            removed=self.removed,
        )


def read_label(partition: Path) -> Label | None:
    """Read a partition's label. One that has no table yet has none."""
    path = partition / LABEL
    try:
        return parse_label(path.read_bytes(), str(path))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise BadStore(f"{path} cannot be read: {error.strerror}.") from None


def parse_label(content: bytes, path: str) -> Label:
    try:
        label = Label.model_validate_json(content)
    except ValidationError as error:
        raise BadStore(f"{path} is damaged: {describe(error)}") from None
    if label.format > FORMAT:
        raise BadStore(f"{path} is in a format after {FORMAT}. Upgrade Mothership to open it.")
    return label


def write_label(partition: Path, owner: str, scratch: Path) -> None:
    label = Label(format=FORMAT, owner=owner).model_dump_json(exclude={"edition"})
    put(partition / LABEL, label.encode(), scratch)


def is_old(partition: Path) -> bool:
    label = read_label(partition)
    return label is not None and label.format < FORMAT


def read_old(partition: Path) -> OldManifest:
    path = partition / LABEL
    try:
        return OldManifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise BadStore(f"{path} is damaged: {describe(error)}") from None


def migrate(partition: Path) -> None:
    """Bring a partition to today's format, if it has an earlier one."""
    if not is_old(partition):
        return
    try:
        # Earlier releases take this lock to write, so none of their loads is under way.
        with locked(partition):
            if is_old(partition):  # Another process may have migrated it during the wait.
                _migrate(partition)
    except (OSError, pa.ArrowInvalid) as error:
        if partition.exists():  # Otherwise it was erased during the wait.
            raise BadStore(
                f"{partition} is in an earlier format, and cannot be migrated: {error}. No data is"
                " lost. It must be writable, with room for a second copy of its positions."
            ) from None


def _migrate(partition: Path) -> None:
    old, table = read_old(partition), partition / TABLE
    scratch = partition / SCRATCH / "migration"
    scratch.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(table / delta.LOG)  # An interrupted migration may have left it.
    delta.create(delta.Table(table))

    manifest = old.without_rows()
    load_days: dict[int, dict[date, int]] = {}
    for day, name in sorted(old.days.items()):
        file, keys = _convert(partition / OUTLINES / name, day, table, scratch)
        if keys:
            manifest.change_files([file])
        for key in keys:
            load_days.setdefault(key, {})[day] = 0
    manifest.change_loads(load_days)
    tables.commit(delta.Table(table), tables.Version(), manifest, made=[])

    # Before the old manifest goes, prove that the table reads.
    latest = tables.read(delta.Table(table), tables.Version())
    write_label(partition, old.owner, scratch)
    cleaning.purge(partition, latest)


def _convert(old: Path, day: date, table: Path, scratch: Path) -> tuple[DataFile, list[int]]:
    """Rewrite a day's file with today's columns. Return it, and the keys of its loads.

    The new name follows from the old, so a migration that was interrupted skips what it has done.
    """
    name = delta.new_name(day, old.stem)
    path, partial = table / name, scratch / "rows"
    if not path.exists():
        with ParquetFile(old) as source, rows.writer(partial) as writer:
            for batch in source.iter_batches(rows.ROW_GROUP):
                stopping.check()
                writer.write_table(_with_all_columns(pa.Table.from_batches([batch])))
        flush(partial)
        path.parent.mkdir(exist_ok=True)
        partial.replace(path)
    with ParquetFile(path) as converted:
        count = converted.metadata.num_rows
        batches = converted.iter_batches(columns=["load"])
        keys = sorted({key for each in batches for key in pc.unique(each["load"]).to_pylist()})
    bounds = (keys[0], keys[-1]) if keys else (0, 0)
    return DataFile(name, day, path.stat().st_size, count, *bounds), keys


def _with_all_columns(old: pa.Table) -> pa.Table:
    present = {"sender": old["mmsi"], **dict(zip(old.column_names, old.columns, strict=True))}
    present["batch"] = pa.repeat(0, len(old))
    columns = [present.get(each.name, pa.nulls(len(old), each.type)) for each in rows.SCHEMA]
    return pa.Table.from_arrays(columns, rows.SCHEMA.names).cast(rows.SCHEMA)
