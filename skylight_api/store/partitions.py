"""A partition is one owner's folder in the store, with their Delta table.

It changes in only one way: new files are written, and then a commit names them. Writers work side
by side, and one that another has overtaken tries again. They share the folder's lock, which only
keeps out what deletes files: clean-up, removal of a load, erasure and migration.

`BucketPartition` changes the steps that differ on a bucket.
"""

import contextlib
import fcntl
import functools
import os
import random
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import ParamSpec, TypeVar

from skylight_api import stopping
from skylight_api.caching import Cache
from skylight_api.errors import BadStore, BucketFailed
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import cleaning, delta, derived, disk, formats, tables
from skylight_api.store.disk import flush, locked
from skylight_api.store.manifest import DataFile, Manifest

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

LONGEST_PAUSE_SECONDS = 0.05


@dataclass
class Work:
    """One writer's work on a partition."""

    scratch: Path
    made: list[Path] = field(default_factory=list)
    """Its new files. Those that no commit names are deleted at the end."""


_work: ContextVar[Work] = ContextVar("work")
_versions: Cache[tuple[object, tables.Version]] = Cache(48 << 20)
"""Each partition's latest version, with the stamp that it was read at. Every query needs it."""


def retrying(change: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Run a function that changes a partition again, for as long as other writers overtake it."""

    @functools.wraps(change)
    def retried(*arguments: Arguments.args, **named: Arguments.kwargs) -> T:
        while True:
            try:
                return change(*arguments, **named)
            except delta.Overtaken:
                stopping.check()
                time.sleep(random.uniform(0, LONGEST_PAUSE_SECONDS))

    return retried


@dataclass(frozen=True)
class Partition:
    folder: Path
    owner: Owner

    @property
    def table(self) -> Path:
        return self.folder / disk.TABLE

    @property
    def outlines(self) -> Path:
        return self.folder / disk.OUTLINES

    @property
    def scratch(self) -> Path:
        """This writer's own folder, for the length of `writing` or `changing`."""
        return _work.get().scratch

    @property
    def location(self) -> delta.Table:
        return delta.Table(self.table)

    @property
    def holder(self) -> Owner | None:
        """The owner whom a cache charges for this partition. Public data is never evicted."""
        return None if self.owner == PUBLIC else self.owner

    def path(self, name: str) -> Path:
        """Return the path of a file of outlines."""
        return self.outlines / name

    def fetch(self, files: Iterable[DataFile]) -> list[Path]:
        """Return the paths at which files of rows can be read."""
        return [self.table / file.name for file in files]

    def find(self, name: str) -> bytes | None:
        """Read a small file that lies beside the table, if it exists."""
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, name: str, content: bytes) -> None:
        with self.writing():
            disk.put(self.folder / name, content, self.scratch)

    def delete(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)

    def secret(self, name: str) -> bytes:
        """Read a random value of the owner's, and make it if this is its first use."""
        with (self.folder / name).open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            secret = file.read()
            if not secret:
                secret = secrets.token_hex(32).encode()
                file.write(secret)
                file.flush()
                os.fsync(file.fileno())
            return secret

    def derived(self, day: date) -> Path:
        return self.folder / disk.DERIVED / str(day)

    def new_file(self, subject: str) -> Path:
        """Return the path for a new file of outlines."""
        return _made(self.outlines / f"{subject}.{secrets.token_hex(12)}.parquet")

    def new_row_file(self, day: date) -> Path:
        self.table.mkdir(exist_ok=True)
        return _made(self.table / delta.new_name(day))

    def read(self) -> Manifest:
        """The current manifest. Other threads have the same object, so do not change it."""
        return self.latest().manifest

    def latest(self) -> tables.Version:
        """Return the table's latest version. A partition of an earlier format is migrated first."""
        while True:
            stamp = self._stamp()
            known, earlier = _versions.get(self.folder) or (None, tables.Version())
            if stamp == known:
                return earlier
            if formats.is_old(self.folder):
                formats.migrate(self.folder)
                continue
            if not any(stamp):
                return tables.Version()
            try:
                version = tables.read(self.location, earlier)
            except BucketFailed:
                raise
            except (BadStore, OSError) as error:
                # A writer may have deleted a file that this read needed. Then read what it left.
                if self._stamp() != stamp:
                    continue
                raise BadStore(str(error)) from None
            _versions.put(self.folder, (stamp, version), version.size, self.holder)
            self._noticed(earlier, version)
            return version

    @contextlib.contextmanager
    def changing(self) -> Iterator[Manifest]:
        """Edit the manifest within the block. Readers see all of the change, or none of it.

        It raises `Overtaken` if another writer commits first, so use it with `retrying`.
        """
        with self.writing():
            before = self.latest()
            after = before.manifest.draft()
            try:
                yield after
            except FileNotFoundError:
                if self.read().revision == before.manifest.revision:
                    raise
                raise delta.Overtaken from None  # That writer deleted an area's file.
            if after != before.manifest:
                self._commit(before, after)

    @contextlib.contextmanager
    def writing(self, *, erase: bool = False) -> Iterator[None]:
        """Let the block write files, which are deleted unless it commits them.

        With `erase` it waits until it is the only writer, and afterwards deletes at once all that
        its change has left unused.
        """
        current = _work.get(None)
        if current and current.scratch.is_relative_to(self.folder):
            yield  # An outer block does the rest.
            return
        self._clean_folder()
        try:
            with self._working(erase=erase):
                if erase:  # If the purge below is not finished, this makes the next writer do it.
                    (self.folder / disk.SCRATCH / "purge").mkdir(exist_ok=True)
                yield
                if erase:
                    cleaning.purge(self.folder, self.latest())
        finally:
            # The change stands or fails whatever happens here, and the next writer cleans up again.
            with contextlib.suppress(BadStore, OSError):
                self.clean_up()

    def clean_up(self) -> None:
        """Delete what is no longer used, and all that a killed writer has left.

        While another writer is at work this does nothing, since that one cleans up when it ends.
        """
        self._clean_folder()

    def _clean_folder(self) -> None:
        with (
            contextlib.suppress(BlockingIOError, FileNotFoundError),
            self._explained(),
            locked(self.folder, fcntl.LOCK_EX | fcntl.LOCK_NB) as held,
        ):
            if not self._is_ready(held):
                return
            if disk.entries(self.folder / disk.SCRATCH):
                cleaning.purge(self.folder, self.latest())
            else:
                cleaning.tidy(self.folder)

    def _stamp(self) -> tuple[object, ...]:
        """Return a value that changes with the label and with the log."""
        with self._explained():
            try:
                about = (self.folder / disk.LABEL).stat()
            except FileNotFoundError:
                return (), self.location.stamp()
            return (about.st_ino, about.st_mtime_ns, about.st_size), self.location.stamp()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BlockingIOError, FileNotFoundError):
            raise
        except OSError as error:
            raise BadStore(f"{self.folder} cannot be used: {error.strerror}.") from None

    @contextlib.contextmanager
    def _working(self, *, erase: bool) -> Iterator[None]:
        mode = fcntl.LOCK_EX if erase else fcntl.LOCK_SH
        with contextlib.ExitStack() as stack:
            work = Work(self.folder / disk.SCRATCH / secrets.token_hex(8))
            try:
                while not self._lock(stack, mode):
                    stack.close()
                stack.enter_context(self._among_machines(erase=erase))
                stopping.check()  # The wait for the lock may have been long.
                work.scratch.mkdir(parents=True)
            except OSError as error:
                raise BadStore(f"{self.folder} cannot be written to: {error.strerror}.") from None
            token = _work.set(work)
            try:
                yield
            finally:
                _work.reset(token)
                self._finish(work)

    def _among_machines(self, *, erase: bool) -> contextlib.AbstractContextManager[None]:
        """Do among several machines what the folder's lock does on one."""
        return contextlib.nullcontext()

    def _noticed(self, earlier: tables.Version, latest: tables.Version) -> None:
        """Act on a version that has just been read. In a folder, its writer has done all."""

    def _forget(self) -> None:
        _versions.drop_where(lambda folder, _: folder == self.folder)

    def _lock(self, stack: contextlib.ExitStack, mode: int) -> bool:
        """Lock the folder. Return False if that has to be done again."""
        formats.migrate(self.folder)
        self.folder.mkdir(0o777 if self.owner == PUBLIC else 0o700, True, exist_ok=True)
        try:
            return self._is_ready(stack.enter_context(locked(self.folder, mode)))
        except FileNotFoundError:
            return False

    def _is_ready(self, held: os.stat_result) -> bool:
        """Whether the folder that was locked has not been erased since, and needs no migration."""
        return os.path.samestat(held, self.folder.stat()) and not formats.is_old(self.folder)

    def _finish(self, work: Work) -> None:
        """Delete a writer's files that were not committed, and then its scratch folder."""
        if work.made:
            # The table decides, since a commit can stand although its caller saw an error.
            for path in set(work.made) - self._used(self.latest()):
                path.unlink(missing_ok=True)
        shutil.rmtree(work.scratch, ignore_errors=True)

    def _used(self, version: tables.Version) -> set[Path]:
        outlines = {self.outlines / name for name in version.manifest.outline_files()}
        return outlines | {self.table / file.name for file in version.files}

    def _commit(self, before: tables.Version, after: Manifest) -> None:
        old = before.manifest
        self._begin()
        self._keep([self.outlines / name for name in after.outline_files() - old.outline_files()])
        dropped = tables.commit(self.location, before, after, _work.get().made)

        # Lists and areas go at once, or replacing them again and again would fill the volume.
        lists = {file for file in dropped if file.newest == tables.NO_LOAD}
        gone = [self.table / file.name for file in lists]
        gone += [self.outlines / name for name in old.area_files() - after.area_files()]
        retired = cleaning.Retired(
            files=[file.name for file in dropped - lists], digests=derived.outdated(old, after)
        )
        self._committed(before.number + 1, gone, retired)

    def _begin(self) -> None:
        """Make the table and the label, if this is the owner's first change."""
        if not (self.folder / disk.LABEL).exists():
            delta.create(self.location)
            formats.write_label(self.folder, str(self.owner), self.scratch)

    def _keep(self, outlines: list[Path]) -> None:
        """Store new files of outlines for good, before a commit names them."""
        if outlines:
            flush(*outlines, self.outlines, self.folder)

    def _committed(self, number: int, gone: list[Path], retired: cleaning.Retired) -> None:
        """Delete or retire what the commit with that number has left unused."""
        for path in gone:
            path.unlink(missing_ok=True)
        cleaning.retire(self.folder, retired, self.scratch)


def _made(path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    _work.get().made.append(path)
    return path
