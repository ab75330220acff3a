"""A partition in a bucket, of which the local folder is only a cache. See docs/data/bucket.md.

Files never change, so each is copied when it is first used. A copy is read-only, which tells it
from a file that a writer has yet to commit. Beside the folder's lock, a writer takes a lease.
"""

import contextlib
import fcntl
import secrets
import shutil
import stat
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from mothership.buckets import RETRIES
from skylight_api import stopping
from skylight_api.errors import BadStore
from skylight_api.scope import PUBLIC
from skylight_api.store import cleaning, delta, derived, erasures, formats, leases, tables
from skylight_api.store.buckets import Bucket
from skylight_api.store.disk import LABEL, OUTLINES, RETIRED, TABLE, entries, locked
from skylight_api.store.leases import Lease
from skylight_api.store.manifest import DataFile
from skylight_api.store.partitions import Partition, Work, retrying

TOMBSTONE = b"erasing"
"""In place of the label, it hides a partition that is being erased or restored."""
PURGE = "purge"
"""Among the notes in `retired`, it says that a removal has not been finished."""
READ_ONLY = 0o400
COMMITS_TO_A_CHECKPOINT = 50
"""The log is shortened only when no writer is at work. Checkpoints keep it quick until then."""
DELETED_AT_ONCE = 1000


@dataclass
class _Held:
    lease: Lease
    uploaded: set[Path] = field(default_factory=set)


_held: ContextVar[_Held] = ContextVar("held")


@dataclass(frozen=True)
class BucketTable(delta.Table):
    bucket: Bucket

    def __str__(self) -> str:
        return str(self.bucket)

    def address(self) -> tuple[str, dict[str, str]]:
        given = dict(self.bucket.config + self.bucket.client_options)
        # Without this key the library asks Amazon's SDK for settings, which asks the metadata
        # service. With it, the library reaches Amazon too as it does any other server.
        amazon = f"https://s3.{given['region']}.amazonaws.com"
        given["aws_endpoint"] = given.pop("endpoint", amazon)
        given["max_retries"] = RETRIES["max_retries"]
        given["retry_timeout"] = f"{RETRIES['retry_timeout'].seconds}s"
        texts = {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in given.items()}
        return str(self.bucket), texts

    def stamp(self) -> tuple[object, ...]:
        log = (self.bucket / delta.LOG).objects()
        return tuple((name, each["e_tag"]) for name, each in log.items() if name[0].isdigit())[-2:]

    def log(self) -> list[str]:
        return [name for name in (self.bucket / delta.LOG).objects() if name[0].isdigit()]

    def find_in_log(self, name: str) -> bytes | None:
        return (self.bucket / delta.LOG).find(name)

    def delete_from_log(self, names: Collection[str]) -> None:
        _delete(self.bucket / delta.LOG, names, _held.get().lease)

    def open(self, file: DataFile) -> pa.BufferReader:
        """Read a file of records. No copy is kept, so no cache has an old watch list."""
        content = self.bucket.find(file.name)
        if content is None:
            raise FileNotFoundError(f"The table {self} lacks its file {file.name}.")
        return pa.BufferReader(content)

    @contextlib.contextmanager
    def committing(self, files: Collection[DataFile]) -> Iterator[None]:
        lease = _held.get().lease
        for file in files:
            _upload(self.bucket, file.name, self.folder / file.name)
        lease.check()
        try:
            yield
        except BadStore:
            lease.abandon()  # The commit may still arrive, so its files must stay for now.
            raise
        lease.check()  # Or the log may have been shortened, and the commit fallen into the gap.

    def flush_log(self, pattern: str) -> None:
        """The bucket has stored an object by the time that it answers."""


@dataclass(frozen=True)
class BucketPartition(Partition):
    store: Bucket

    @property
    def bucket(self) -> Bucket:
        return self.store / self.folder.name

    @property
    def location(self) -> BucketTable:
        return BucketTable(self.table, self.bucket / TABLE)

    def path(self, name: str) -> Path:
        return self._copy(super().path(name))

    def fetch(self, files: Iterable[DataFile]) -> list[Path]:
        return [self._copy(path) for path in super().fetch(files)]

    def find(self, name: str) -> bytes | None:
        return self.bucket.find(name)

    def put(self, name: str, content: bytes) -> None:
        with self.writing():
            _held.get().lease.check()
            self.bucket.put(name, content)

    def delete(self, name: str) -> None:
        self.bucket.delete([name])

    def secret(self, name: str) -> bytes:
        while True:
            secret = self.find(name)
            if secret:
                return secret
            with self.writing():
                if self._label() is None:
                    raise FileNotFoundError(f"{self.bucket} has been erased.")
                self.bucket.put_if_absent(name, secrets.token_hex(32).encode())

    @contextlib.contextmanager
    def writing(self, *, erase: bool = False) -> Iterator[None]:
        with super().writing(erase=erase):
            yield
        if erase:
            erasures.await_caches(self.store)

    def clean_up(self) -> None:
        super().clean_up()
        notes = (self.bucket / RETIRED).objects()
        self._delete_retired([name for name in notes if name != PURGE and cleaning.is_due(name)])
        others = leases.listed(self.store, self.folder.name)
        if not all(each.is_expired for each in others):
            return
        if others or PURGE in notes or delta.length(self.location) > cleaning.LONGEST_LOG:
            lease = leases.try_to_take(self.store, self.folder.name, "alone")
            if lease:
                with _holding(lease):
                    self._clean_bucket()

    def catch_up(self) -> None:
        """Delete from the cache all that a removal or an erasure has taken from the bucket."""
        label = self._label()
        with locked(self.folder.parent):  # Downloads end first. A later one finds nothing removed.
            copies = set(self._copies())
        latest = self.latest()
        unused = copies - self._used(latest)
        # Without a removal, queries may still be reading the rows that a merge has replaced.
        has_lost_rows = label is None or label != super().find(LABEL)
        for path in unused:
            if has_lost_rows or path.parent == self.outlines:
                path.unlink(missing_ok=True)
        if not has_lost_rows:
            return
        derived.forget_all_but(self.folder.parent, self.folder.name, latest.manifest)
        if label:
            self._write_label(label)
            return
        (self.folder / LABEL).unlink(missing_ok=True)
        self._forget()
        with (
            contextlib.suppress(BlockingIOError, FileNotFoundError),
            locked(self.folder, fcntl.LOCK_EX | fcntl.LOCK_NB),
        ):
            shutil.rmtree(self.folder, ignore_errors=True)

    def trim_cache(self, *, older_than: float) -> None:
        """Delete copies of that age in seconds. Only a process that answers no queries may."""
        with (
            contextlib.suppress(BlockingIOError, FileNotFoundError),
            locked(self.folder, fcntl.LOCK_EX | fcntl.LOCK_NB),
        ):
            for path in list(self._copies()):
                if path.stat().st_mtime + older_than < time.time():
                    path.unlink()

    def _label(self) -> bytes | None:
        label = self.bucket.find(LABEL)
        return None if label == TOMBSTONE else label

    def _stamp(self) -> tuple[object, ...]:
        with locked(self.folder.parent, fcntl.LOCK_SH):  # As for a download: see `catch_up`.
            label = self._label()
            if label is None:
                return ()
            if not (self.folder / LABEL).exists():
                formats.parse_label(label, f"{self.bucket}/{LABEL}")
                self._write_label(label)
        return label, self.location.stamp()

    def _write_label(self, label: bytes) -> None:
        """Keep the label in the cache, to say whose folder it is and which removals it has seen."""
        with self._adding(self.folder / LABEL) as partial:
            partial.write_bytes(label)

    def _noticed(self, earlier: tables.Version, latest: tables.Version) -> None:
        """Treat the copies that others' commits have left unused as a writer treats its files."""
        for name in earlier.manifest.area_files() - latest.manifest.area_files():
            (self.outlines / name).unlink(missing_ok=True)
        dropped = earlier.manifest.all_row_files() - latest.manifest.all_row_files()
        names = [file.name for file in dropped if (self.table / file.name).exists()]
        with contextlib.suppress(FileNotFoundError):  # The folder has been erased.
            cleaning.retire(self.folder, cleaning.Retired(files=names, digests={}), self.folder)

    def _copy(self, path: Path) -> Path:
        if not path.exists():
            stopping.check()
            with locked(self.folder.parent, fcntl.LOCK_SH), self._adding(path) as partial:
                self.bucket.download(self._name(path), partial)
        return path

    @contextlib.contextmanager
    def _adding(self, path: Path) -> Iterator[Path]:
        """Yield a file to write, which takes that path in the cache once it is whole."""
        with tempfile.TemporaryDirectory(prefix="partial-", dir=self.folder.parent) as name:
            partial = Path(name, "file")
            yield partial
            partial.chmod(READ_ONLY)
            self.folder.mkdir(0o777 if self.owner == PUBLIC else 0o700, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(path)

    def _copies(self) -> Iterator[Path]:
        for path in [*self.table.glob("day=*/*"), *entries(self.outlines)]:
            with contextlib.suppress(FileNotFoundError):
                if stat.S_IMODE(path.stat().st_mode) == READ_ONLY:
                    yield path

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self.folder))

    @contextlib.contextmanager
    def _among_machines(self, *, erase: bool) -> Iterator[None]:
        if self.bucket.find(LABEL) == TOMBSTONE:
            with _holding(leases.take(self.store, self.folder.name, "alone")):
                self._clean_bucket()
        with _holding(leases.take(self.store, self.folder.name, "alone" if erase else "shared")):
            if self.bucket.find(LABEL) == TOMBSTONE:
                raise delta.Overtaken
            if erase:
                (self.bucket / RETIRED).put(PURGE, b"")
            yield
            if erase:
                self._clean_bucket()

    def _begin(self) -> None:
        if self._label() is None:
            delta.create(self.location)
            self.bucket.put_if_absent(LABEL, self._new_label())

    def _new_label(self) -> bytes:
        edition = secrets.token_hex(8)
        label = formats.Label(format=formats.FORMAT, owner=str(self.owner), edition=edition)
        return label.model_dump_json().encode()

    def _keep(self, outlines: list[Path]) -> None:
        for path in outlines:
            _upload(self.bucket, self._name(path), path)

    def _committed(self, number: int, gone: list[Path], retired: cleaning.Retired) -> None:
        super()._committed(number, gone, retired)
        try:
            self.bucket.delete(map(self._name, gone))
            if retired.files:
                (self.bucket / RETIRED).put(cleaning.new_note(), "\n".join(retired.files).encode())
            if number % COMMITS_TO_A_CHECKPOINT == 0:
                delta.checkpoint(self.location)
        except BadStore:
            _held.get().lease.abandon()  # The commit stands, and the rest is left to clean-up.

    def _finish(self, work: Work) -> None:
        held = _held.get()
        if held.uploaded and held.lease.is_held:
            try:
                unused = held.uploaded - self._used(self.latest())
                self.bucket.delete(map(self._name, unused))
            except BadStore:
                held.lease.abandon()
        # What was uploaded becomes a copy. This needs no answer from the bucket.
        for path in work.made:
            if path in held.uploaded and path.parent != self.table / delta.RECORDS:
                with contextlib.suppress(FileNotFoundError):
                    path.chmod(READ_ONLY)
            else:
                path.unlink(missing_ok=True)
        shutil.rmtree(work.scratch, ignore_errors=True)

    def _delete_retired(self, notes: list[str]) -> None:
        """Delete what the notes name. That needs no lease, since no commit names a file again."""
        (self.bucket / TABLE).delete(self._retired_files(notes))
        (self.bucket / RETIRED).delete(notes)

    def _retired_files(self, notes: Iterable[str]) -> list[str]:
        texts = ((self.bucket / RETIRED).find(note) or b"" for note in notes)
        return [name for text in texts for name in text.decode().split()]

    def _clean_bucket(self) -> None:
        """Finish what killed processes began, and shorten the log. It needs the lease alone."""
        expired = [e for e in leases.listed(self.store, self.folder.name) if e.is_expired]
        notes, label = list((self.bucket / RETIRED).objects()), self.bucket.find(LABEL)
        if label == TOMBSTONE:
            wipe(self.store, self.folder.name, _held.get().lease)
        elif label:
            if PURGE in notes:
                self._delete_unused(spared=[])
            elif expired:
                self._delete_unused(spared=self._retired_files(notes))
            delta.shorten(self.location)
            if PURGE in notes:
                _held.get().lease.check()
                self.bucket.put(LABEL, self._new_label())
                erasures.announce(self.store)
        if PURGE in notes:
            (self.bucket / RETIRED).delete(sorted(notes, key=lambda name: name == PURGE))
        leases.delete(self.store, expired)

    @retrying
    def _delete_unused(self, spared: list[str]) -> None:
        latest = self.latest()
        # An empty commit comes first. Any commit that a killed writer had sent then fails, and
        # the last one in the log names no file.
        delta.commit(self.location, latest.number, (), (), new=False)
        kept = {*map(self._name, self._used(latest)), *(f"{TABLE}/{name}" for name in spared)}
        stored = [e for e in self.bucket.objects() if e.startswith((f"{TABLE}/day=", OUTLINES))]
        _delete(self.bucket, [name for name in stored if name not in kept], _held.get().lease)


def wipe(store: Bucket, partition: str, lease: Lease) -> None:
    """Delete a partition from the bucket. Readers find it empty from the first step on."""
    bucket = store / partition
    lease.check()
    bucket.put(LABEL, TOMBSTONE)
    names = [name for name in bucket.objects() if name != LABEL]
    _delete(bucket, sorted(names, key=lambda name: "/" in name), lease)  # The account goes first.
    erasures.announce(store)
    _delete(bucket, [LABEL], lease)
    leases.delete(store, [each for each in leases.listed(store, partition) if each.is_expired])


@contextlib.contextmanager
def _holding(lease: Lease) -> Iterator[None]:
    token = _held.set(_Held(lease))
    try:
        yield
    finally:
        _held.reset(token)
        lease.release()


def _upload(bucket: Bucket, name: str, path: Path) -> None:
    """Upload a new file, unless an earlier attempt at the same commit has."""
    held = _held.get()
    if path not in held.uploaded:
        held.lease.check()
        try:
            bucket.upload(name, path)
        except BaseException:
            held.lease.abandon()  # It may have arrived.
            raise
        held.uploaded.add(path)


def _delete(bucket: Bucket, names: Collection[str], lease: Lease) -> None:
    ordered = list(names)
    for start in range(0, len(ordered), DELETED_AT_ONCE):
        lease.check()
        bucket.delete(ordered[start : start + DELETED_AT_ONCE])
