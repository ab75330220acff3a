"""usage: python -m skylight_api.backup save STORE >BACKUP
       python -m skylight_api.backup restore STORE <BACKUP

Backs up or restores the maritime store, even while the API runs. A backup is a gzipped tar file. It
leaves out whatever can be computed again. STORE is a folder or s3://BUCKET/PREFIX, and a backup of
either kind can be restored into the other.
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
from skylight_api.store import Store, delta, formats, leases, tables
from skylight_api.store.bucket_partitions import TOMBSTONE, BucketTable
from skylight_api.store.buckets import Bucket
from skylight_api.store.disk import LABEL, OUTLINES, TABLE, entries, flush, locked
from skylight_api.store.opening import open_store

PARTITION = r"public|(user|org)-\w+"
MEMBER = rf"({PARTITION})/({OUTLINES}/|{TABLE}/{delta.LOG}/|{TABLE}/day=[\w-]+/)?\w[\w.-]*"
# A failed save still leaves a valid archive, so an empty last member marks a complete one.
LAST_MEMBER = "complete"


def save(location: str | Path, out: BinaryIO) -> None:
    """Save each partition in turn. That blocks changes to the owner's data, but not queries."""
    with (
        open_store(location) as store,
        gzip.GzipFile(fileobj=out, mode="wb", compresslevel=1) as packed,
        tarfile.open(fileobj=packed, mode="w|", dereference=True) as archive,
    ):
        if store.bucket:
            for name in _names_in(store.bucket):
                _save_from_bucket(store.bucket, name, store.folder, archive)
        else:
            for folder in _partitions(store.folder):
                with locked(folder):
                    for path in _contents(folder):
                        archive.add(path, str(path.relative_to(store.folder)))
        archive.addfile(tarfile.TarInfo(LAST_MEMBER))


def restore(location: str | Path, backup: BinaryIO) -> None:
    with open_store(location) as store:
        if _is_in_use(store):
            raise BadStore(f"{store} is in use. Restore into a fresh installation.")
        with tempfile.TemporaryDirectory(prefix="restoring-", dir=store.folder) as staging:
            for folder in _stage(backup, Path(staging)):
                if store.bucket:
                    _restore_to_bucket(store.bucket, folder)
                else:
                    shutil.rmtree(store.folder / folder.name, ignore_errors=True)
                    folder.rename(store.folder / folder.name)
        flush(store.folder)


def _is_in_use(store: Store) -> bool:
    if store.bucket:
        return any((store.bucket / name).objects() for name in _names_in(store.bucket))
    return any(path.is_file() for each in _partitions(store.folder) for path in each.iterdir())


def _stage(backup: BinaryIO, staging: Path) -> list[Path]:
    """Unpack a backup, and return its partitions."""
    try:
        _unpack(backup, staging)
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        raise BadStore(f"That is not a whole backup ({error}). Nothing was changed.") from None
    for folder in _partitions(staging):
        if folder.name != "public":
            folder.chmod(0o700)
        # An earlier release may have made the backup. A partition that cannot be migrated
        # stays as it was, for the API to report, and must not keep the others from returning.
        with contextlib.suppress(BadStore):
            formats.migrate(folder)
        flush(*folder.rglob("*"), folder)
    return _partitions(staging)


def _names_in(store: Bucket) -> list[str]:
    return [name for name in store.folders() if re.fullmatch(PARTITION, name)]


def _save_from_bucket(store: Bucket, name: str, cache: Path, archive: tarfile.TarFile) -> None:
    """Add a partition to the archive. Only one file at a time is on the local disk."""
    bucket, copy = store / name, cache / "copy"
    with leases.take(store, name, "alone") as lease:
        label = bucket.find(LABEL)
        if label == TOMBSTONE:
            return
        log = f"{TABLE}/{delta.LOG}/"
        members = [each for each in bucket.objects() if "/" not in each or each.startswith(log)]
        if label:
            latest = tables.read(BucketTable(cache, bucket / TABLE), tables.Version())
            members += sorted(f"{OUTLINES}/{each}" for each in latest.manifest.outline_files())
            members += sorted(f"{TABLE}/{file.name}" for file in latest.files)
        for member in members:
            bucket.download(member, copy)
            archive.add(copy, f"{name}/{member}")
        lease.check()


def _restore_to_bucket(store: Bucket, folder: Path) -> None:
    """Upload a partition. Until its label is in place, readers find it empty."""
    if formats.is_old(folder):
        raise BadStore(f"{folder.name} cannot be migrated. Restore this backup into a folder.")
    bucket = store / folder.name
    with leases.take(store, folder.name, "alone") as lease:
        if bucket.objects():
            raise BadStore(f"{bucket} has been written to during the restore.")
        bucket.put(LABEL, TOMBSTONE)
        for path in sorted(folder.rglob("*"), key=lambda path: path.name == LABEL):
            if path.is_file():
                lease.check()
                bucket.upload(str(path.relative_to(folder)), path)
        if not (folder / LABEL).exists():  # The owner has only linked an account.
            bucket.delete([LABEL])


def _partitions(store: Path) -> list[Path]:
    return sorted(path for path in store.iterdir() if re.fullmatch(PARTITION, path.name))


def _contents(folder: Path) -> Iterator[Path]:
    """Yield the files that a partition needs. One of an earlier format is saved as it is."""
    table = folder / TABLE
    if formats.is_old(folder):
        old = formats.read_old(folder)
        names = {*old.days.values(), *old.without_rows().outline_files()}
        yield from (folder / OUTLINES / name for name in sorted(names))
    elif (folder / LABEL).exists() or delta.Table(table).stamp():
        latest = tables.read(delta.Table(table), tables.Version())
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
    programs.run_backup(save, restore, __doc__, parse=str)
