"""Removes all that one owner has, while queries and loads go on."""

import contextlib
import os
import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from skylight_api.errors import BadRequest, BadStore
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store, delta, derived, erasures, formats, leases, tables
from skylight_api.store.bucket_partitions import wipe
from skylight_api.store.buckets import Bucket
from skylight_api.store.disk import ACCOUNT, TABLE, flush, locked
from skylight_api.store.manifest import Manifest
from skylight_api.store.partitions import Partition


@dataclass
class Erased:
    manifests: list[Manifest] = field(default_factory=list)
    """The owner's manifests. A damaged one is erased without being read."""
    account: bool = False
    files: int = 0
    size: int = 0
    derived_elsewhere: int = 0
    """Days on others' partitions that were made from these positions too."""


def erase(store: Store, owner: Owner) -> Erased:
    """Erase an owner.

    Their partition is moved away in one step, and then deleted. This also finishes any erasure that
    was interrupted.
    """
    if owner == PUBLIC:
        raise BadRequest("Only user:ID or org:ID can be erased. `remove` takes public loads off.")
    if store.bucket:
        return _erase_from_bucket(store.bucket, store.partition(owner))
    if not store.exists():
        raise BadStore(f"There is no store at {store}.")
    try:
        with locked(store.folder):
            _require_access(store)
            return _erase(store, store.partition(owner))
    except OSError as error:
        raise BadStore(
            f"{error.filename} cannot be changed: {error.strerror}. Mend that, and erase again."
        ) from None


def clear_caches(store: Store) -> None:
    """Wait until no process has a copy of a small file that has been deleted from the bucket."""
    if store.bucket:
        erasures.announce(store.bucket)
        erasures.await_caches(store.bucket)


def _erase(store: Store, partition: Partition) -> Erased:
    erased, pending = Erased(), store.folder / "erasing"
    if partition.folder.exists():
        pending.mkdir(exist_ok=True)
        with locked(partition.folder):  # A load that is under way ends first.
            partition.folder.rename(pending / f"{partition.folder.name}.{secrets.token_hex(8)}")
    if not pending.exists():
        return erased
    store.note_erasure(secrets.token_hex(16))
    for folder in list(pending.iterdir()):
        days = derived.forget_all_but(store.folder, folder.stem, Manifest())
        if folder.stem == partition.folder.name:
            _count(Partition(folder, partition.owner), days, erased)
        shutil.rmtree(folder)
    pending.rmdir()
    flush(store.folder)
    return erased


def _erase_from_bucket(store: Bucket, partition: Partition) -> Erased:
    """Delete the partition's objects, and wait until every process has deleted its copies."""
    name = partition.folder.name
    with leases.take(store, name, "alone") as lease:  # A load that is under way ends first.
        objects = (store / name).objects()
        size = sum(each["size"] for each in objects.values())
        erased = Erased(account=ACCOUNT in objects, files=len(objects), size=size)
        with contextlib.suppress(BadStore):
            erased.manifests.append(partition.read())
        if objects:
            wipe(store, name, lease)
    erasures.await_caches(store)
    return erased


def _require_access(store: Store) -> None:
    """Refuse to start if a partition cannot be opened: it may hold days derived from this owner."""
    for folder in [*store.folder.glob("user-*"), *store.folder.glob("org-*")]:
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            raise BadStore(f"{folder} is closed to you. Erase as the user that the API runs as.")


def _count(partition: Partition, derived_elsewhere: int, erased: Erased) -> None:
    with contextlib.suppress(BadStore, OSError):
        erased.manifests.append(_last_manifest(partition.folder))
    files = [path for path in partition.folder.rglob("*") if path.is_file()]
    erased.account |= (partition.folder / ACCOUNT).exists()
    erased.files += len(files)
    erased.size += sum(path.stat().st_size for path in files)
    erased.derived_elsewhere += derived_elsewhere


def _last_manifest(folder: Path) -> Manifest:
    """Read a partition that is about to go, without migrating or caching it."""
    label = formats.read_label(folder)
    if label is None:
        return Manifest()
    if label.format < formats.FORMAT:
        return formats.read_old(folder).without_rows()
    return tables.read(delta.Table(folder / TABLE), tables.Version()).manifest
