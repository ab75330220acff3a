"""usage: python -m skylight_api.backup save STORE >BACKUP
       python -m skylight_api.backup restore STORE <BACKUP

Backs up or restores the maritime store, even while the API runs. A backup is a gzipped tar file. It
leaves out whatever can be computed again.
"""

import contextlib
import gzip
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mothership import programs
from skylight_api.errors import BadStore
from skylight_api.store import delta, formats, tables
from skylight_api.store.disk import LABEL, OUTLINES, TABLE, entries, flush, locked

PARTITION = r"public|(user|org)-\w+"
MEMBER = rf"({PARTITION})/({OUTLINES}/|{TABLE}/{delta.LOG}/|{TABLE}/day=[\w-]+/)?\w[\w.-]*"
# A failed save still leaves a valid archive, so an empty last member marks a complete one.
LAST_MEMBER = "complete"


def save(store: Path, out: BinaryIO) -> None:
    with (
        gzip.GzipFile(fileobj=out, mode="wb", compresslevel=1) as packed,
        tarfile.open(fileobj=packed, mode="w|", dereference=True) as archive,
    ):
        for folder in _partitions(store):
            with locked(folder):  # This blocks changes to the owner's data, but not queries.
                for path in _contents(folder):
                    archive.add(path, str(path.relative_to(store)))
        archive.addfile(tarfile.TarInfo(LAST_MEMBER))


def restore(store: Path, backup: BinaryIO) -> None:
    if any(path.is_file() for folder in _partitions(store) for path in folder.iterdir()):
        raise BadStore(f"{store} is in use. Restore into a fresh installation.")
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=store) as staging:
        try:
            _unpack(backup, Path(staging))
        except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
            raise BadStore(f"That is not a whole backup ({error}). Nothing was changed.") from None
        for folder in _partitions(Path(staging)):
            if folder.name != "public":
                folder.chmod(0o700)
            # An earlier release may have made the backup. A partition that cannot be migrated
            # stays as it was, for the API to report, and must not keep the others from returning.
            with contextlib.suppress(BadStore):
                formats.migrate(folder)
            flush(*folder.rglob("*"), folder)
        for folder in _partitions(Path(staging)):
            shutil.rmtree(store / folder.name, ignore_errors=True)
            folder.rename(store / folder.name)
    flush(store)


def _partitions(store: Path) -> list[Path]:
    return sorted(path for path in store.iterdir() if re.fullmatch(PARTITION, path.name))


def _contents(folder: Path) -> Iterator[Path]:
    """Yield the files that a partition needs. One of an earlier format is saved as it is."""
    table = folder / TABLE
    if formats.is_old(folder):
        old = formats.read_old(folder)
        names = {*old.days.values(), *old.without_rows().outline_files()}
        yield from (folder / OUTLINES / name for name in sorted(names))
    elif (folder / LABEL).exists() or delta.stamp(table):
        latest = tables.read(table, tables.Version())
        yield from (folder / OUTLINES / name for name in sorted(latest.manifest.outline_files()))
        yield from sorted(table / file.name for file in latest.files)
        yield from sorted(path for path in entries(table / delta.LOG) if "#" not in path.name)
    yield from sorted(path for path in folder.iterdir() if path.is_file())


def _unpack(backup: BinaryIO, target: Path) -> None:
    with gzip.GzipFile(fileobj=backup, mode="rb") as packed:
        with tarfile.open(fileobj=packed, mode="r|") as archive:
            for member in archive:
                if member.name == LAST_MEMBER:
                    break
                is_ours = member.isfile() and re.fullmatch(MEMBER, member.name)
                content = archive.extractfile(member) if is_ours else None
                if content is None:
                    raise tarfile.TarError(f"{member.name!r} is no part of a store")
                path = target / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
            else:
                raise tarfile.TarError("the command that wrote it did not finish")
        packed.read()  # gzip verifies its checksum only at the end of the stream.


if __name__ == "__main__":
    programs.run_backup(save, restore, __doc__)
