"""Keeps an owner's manifest in their Delta table, so that one commit changes all or nothing.

Beside its rows of positions, the table has records: rows with no day, and JSON in `record`. Each
load has one, which is written with its rows. One more holds the areas and watch lists.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile, write_table
from pydantic import Field, ValidationError

from skylight_api.errors import BadStore, describe
from skylight_api.store import delta
from skylight_api.store.manifest import DataFile, Load, Manifest, Removed, Stored, Watchlist, hashed

NO_LOAD = 0
"""In the column `load`, it marks the record of the lists."""
FEW_RECORDS = 64
BYTES_OF_A_LOAD, BYTES_OF_A_FILE, BYTES_OF_A_DAY = 1700, 700, 40


class LoadRecord(Stored):
    load: Load
    days: dict[date, int]


class Lists(Stored):
    areas: dict[str, str] = Field(default_factory=dict)
    watchlists: dict[str, Watchlist] = Field(default_factory=dict)
    alert_files: dict[str, str] = Field(default_factory=dict)
    removed: list[Removed] = Field(default_factory=list)
    last_number: int = 0
    """Set when the newest load is removed, so that its number is not used again."""


@dataclass(frozen=True)
class Records:
    """What one file of records holds: either loads or the lists."""

    loads: Sequence[LoadRecord] = ()
    lists: Lists | None = None
    size: int = 0
    """About the memory that they take."""


@dataclass(frozen=True)
class Version:
    """The table after one commit."""

    number: int = 0
    manifest: Manifest = field(default_factory=Manifest)
    records: Mapping[DataFile, Records] = field(default_factory=dict)

    @property
    def files(self) -> set[DataFile]:
        return self.manifest.all_row_files() | self.records.keys()

    @property
    def lists(self) -> Lists:
        return next((each.lists for each in self.records.values() if each.lists), Lists())

    @property
    def size(self) -> int:
        """About the memory that it takes."""
        return sum(each.size for each in self.records.values()) + BYTES_OF_A_FILE * len(self.files)


def read(table: delta.Table, earlier: Version) -> Version:
    """Read the latest version. Records that an earlier version has are not parsed again."""
    number, files = delta.read(table)
    records = {
        file: earlier.records.get(file) or _read_records(table, file)
        for file in files
        if file.day is None
    }
    lists = Version(records=records).lists
    loads = [load for each in records.values() for load in each.loads]
    manifest = Manifest(
        revision=hashed(sorted(file.name for file in files)) if files else "",
        last_number=max([lists.last_number, *(each.load.number for each in loads)]),
        loads=sorted((each.load for each in loads), key=lambda load: load.number),
        areas=lists.areas,
        watchlists=lists.watchlists,
        alert_files=lists.alert_files,
        removed=lists.removed,
    )
    manifest.change_loads({each.load.key: each.days for each in loads})
    manifest.change_files(file for file in files if file.day)
    return Version(number, manifest, records)


def commit(table: delta.Table, before: Version, after: Manifest, made: list[Path]) -> set[DataFile]:
    """Commit the difference, and return the files that left the table.

    The paths of new files are added to `made`. It raises `delta.Overtaken` if `before` is no
    longer the latest version.
    """
    old_rows, new_rows = before.manifest.all_row_files(), after.all_row_files()
    add, drop = new_rows - old_rows, old_rows - new_rows

    groups, replaced = _loads_to_write(before, after)
    drop |= replaced
    for loads in filter(None, groups):
        texts = {each.load.key: each.model_dump_json() for each in loads}
        add.add(_write_records(table, texts, made))

    newest = max((load.number for load in after.loads), default=0)
    lists = Lists.model_construct(
        areas=after.areas,
        watchlists=after.watchlists,
        alert_files=after.alert_files,
        removed=after.removed,
        last_number=after.last_number if after.last_number > newest else before.lists.last_number,
    )
    if lists.__dict__ != before.lists.__dict__:
        add.add(_write_records(table, {NO_LOAD: lists.model_dump_json()}, made))
        drop |= {file for file, each in before.records.items() if each.lists}

    delta.commit(table, before.number, add, drop, new=any(f.day is None for f in add | drop))
    return drop


def _loads_to_write(
    before: Version, after: Manifest
) -> tuple[list[list[LoadRecord]], set[DataFile]]:
    """Return the loads for each new file, and the files that those replace.

    A file is replaced if a load in it was removed or has grown, or if small ones have become too
    many. A feed's load gets a file to itself, so that its next commit rewrites no other record.
    """
    old, new = ({load.key for load in each.loads} for each in (before.manifest, after))
    fresh = after.loads_since(before.manifest)
    changed = (old - new) | {load.key for load in fresh}
    files = {file: each.loads for file, each in before.records.items() if each.loads}
    replaced = {f for f, loads in files.items() if any(e.load.key in changed for e in loads)}
    if new != old:
        replaced.update(delta.crowded(files, FEW_RECORDS))
    kept = [each for file in replaced for each in files[file] if each.load.key not in changed]
    written = [LoadRecord(load=load, days=after.load_days.get(load.key, {})) for load in fresh]
    of_files = [each for each in written if not each.load.heard]
    return [kept + of_files, *([each] for each in written if each.load.heard)], replaced


def _read_records(table: delta.Table, file: DataFile) -> Records:
    path = f"{table}/{file.name}"
    try:
        with ParquetFile(table.open(file)) as parquet:
            texts = parquet.read(["record"], use_threads=False)["record"].to_pylist()
        if file.newest == NO_LOAD:
            return Records(lists=Lists.model_validate_json(texts[0]), size=len(texts[0]))
        loads = [LoadRecord.model_validate_json(text) for text in texts]
    except ValidationError as error:
        raise BadStore(f"{path} is damaged: {describe(error)}") from None
    except (pa.ArrowInvalid, KeyError) as error:
        raise BadStore(f"{path} is damaged: {error}") from None
    size = sum(map(len, texts)) + sum(BYTES_OF_A_LOAD + BYTES_OF_A_DAY * len(e.days) for e in loads)
    return Records(loads=loads, size=size)


def _write_records(table: delta.Table, texts: Mapping[int, str], made: list[Path]) -> DataFile:
    name = delta.new_name(None)
    path = table.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    made.append(path)
    columns = {"load": pa.array(texts, pa.int64()), "record": pa.array(texts.values(), pa.string())}
    write_table(
        pa.table(columns), path, compression="zstd", use_dictionary=False, write_statistics=False
    )
    return DataFile(name, None, path.stat().st_size, len(texts), min(texts), max(texts))
