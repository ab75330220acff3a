"""A partition is one owner's folder in the store.

It changes in only one way: new files are written, and then its manifest is replaced.
"""

import contextlib
import fcntl
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from pydantic import ValidationError

from skylight_api import stopping
from skylight_api.caching import Cache
from skylight_api.errors import BadStore, describe
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store.manifest import FORMAT, Manifest

GRACE_SECONDS = 600
"""How long a file outlives its manifest, for the queries that began with that."""
INPUTS = "inputs.json"
PARTIAL = "partial"
MANIFEST = "manifest.json"
BYTES_OF_A_LOAD = 1500

# A feed makes a load a minute, and every query reads the manifest.
_manifests: Cache[Manifest] = Cache(48 << 20)


@dataclass(frozen=True)
class Partition:
    folder: Path
    owner: Owner

    @property
    def scratch(self) -> Path:
        """An empty folder, for the length of a change."""
        return self.folder / "scratch"

    @property
    def account(self) -> Path:
        return self.folder / "account"

    @property
    def holder(self) -> Owner | None:
        """The owner whom a cache charges for this partition. Public data is never evicted."""
        return None if self.owner == PUBLIC else self.owner

    def path(self, name: str) -> Path:
        return self.folder / "files" / name

    def derived(self, day: date) -> Path:
        return self.folder / "derived" / str(day)

    def new_file(self, subject: date | str) -> Path:
        return self.path(f"{subject}.{secrets.token_hex(12)}.parquet")

    def read(self) -> Manifest:
        """The current manifest. Other threads have the same object, so do not change it."""
        path = self.folder / MANIFEST
        try:
            return self._parse(path)
        except FileNotFoundError:
            return Manifest(owner=str(self.owner))
        except OSError as error:
            raise BadStore(f"{path} cannot be read: {error.strerror}.") from None
        except ValidationError as error:
            if any(problem["loc"] == ("format",) for problem in error.errors()):
                message = f"{path} is in a format after {FORMAT}. Upgrade Mothership to open it."
                raise BadStore(message) from None
            raise BadStore(f"{path} is damaged: {describe(error)}") from None

    def _parse(self, path: Path) -> Manifest:
        about = path.stat()
        version = (about.st_ino, about.st_mtime_ns, about.st_size)
        manifest = _manifests.get(path, version)
        if manifest is None:
            manifest = Manifest.model_validate_json(path.read_bytes())
            # A list of short MMSIs in format 1 is larger in memory than in its file.
            listed = sum(len(each.mmsi) for each in manifest.watchlists.values())
            size = max(about.st_size, listed) + BYTES_OF_A_LOAD * len(manifest.loads)
            _manifests.put(path, manifest, size, self.holder, version)
        return manifest

    @contextlib.contextmanager
    def changing(self, *, erase: bool = False) -> Iterator[Manifest]:
        """Edit the manifest within the block. Readers see all of the change, or none of it.

        With `erase`, what the change leaves unused is deleted at once. An area's file always is,
        or replacing areas again and again would fill the volume.
        """
        with self._held():
            stopping.check()  # The wait for the lock may have been long.
            before = self.read()
            after = before.model_copy(deep=True)
            graced = set(self.path("").iterdir()) - set(map(self.path, before.area_files()))
            try:
                yield after
                if after != before:
                    self._commit(before, after)
            finally:
                self._sweep(graced, 0 if erase else GRACE_SECONDS)

    @contextlib.contextmanager
    def _held(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            try:
                while not self._lock(stack):
                    stack.close()
                self.path("").mkdir(exist_ok=True)
            except OSError as error:
                raise BadStore(f"{self.folder} cannot be written to: {error.strerror}.") from None
            shutil.rmtree(self.scratch, ignore_errors=True)  # A killed load may have left it.
            self.scratch.mkdir()
            try:
                yield
            finally:
                shutil.rmtree(self.scratch)

    def _lock(self, stack: contextlib.ExitStack) -> bool:
        """Lock the folder. Return False if the partition was erased during the wait."""
        self.folder.mkdir(0o777 if self.owner == PUBLIC else 0o700, True, exist_ok=True)
        try:
            return os.path.samestat(stack.enter_context(locked(self.folder)), self.folder.stat())
        except FileNotFoundError:
            return False

    def _commit(self, before: Manifest, after: Manifest) -> None:
        after.format, after.revision = FORMAT, secrets.token_hex(16)
        partial = self.scratch / MANIFEST
        partial.write_text(after.model_dump_json())
        flush(*map(self.path, after.files() - before.files()), self.path(""), partial)
        for name in before.files() - after.files():
            self.path(name).touch()  # Its time of grace starts now.
        partial.replace(self.folder / MANIFEST)
        flush(self.folder)

    def _sweep(self, graced: set[Path], grace: float) -> None:
        """Delete the unused files, except those of `graced` that are still within their grace."""
        used = self.read().files()
        unused = [path for path in self.path("").iterdir() if path.name not in used]
        past = time.time() - grace
        dead = [path for path in unused if path not in graced or path.stat().st_mtime <= past]
        names = {path.name for path in dead}
        forget_derived(self.folder.parent, names)
        for path in dead:
            path.unlink()
        forget_derived(self.folder.parent, names)  # A query may have derived a day meanwhile.


def forget_derived(store: Path, names: set[str]) -> int:
    """Delete the derived days that were made from any of those files, and count them."""
    days = {date.fromisoformat(name[:10]) for name in names if name[0].isdigit()}
    derived, count = list(store.glob("*/derived")) if days else [], 0
    for day in {day + timedelta(days=shift) for day in days for shift in (-1, 0, 1)}:
        for folder in (each / str(day) for each in derived):
            # The lock waits for a query that is deriving the day. Most partitions do not have it.
            with contextlib.suppress(FileNotFoundError), locked(folder):
                shutil.rmtree(folder / PARTIAL, ignore_errors=True)
                for inputs in list(folder.glob(f"*/{INPUTS}")):
                    if names.intersection(json.loads(inputs.read_bytes())):
                        # It is renamed first, so that a kill cannot leave half a day in place.
                        shutil.rmtree(inputs.parent.rename(folder / PARTIAL))
                        count += 1
    return count


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[os.stat_result]:
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield os.fstat(descriptor)


def flush(*paths: Path) -> None:
    for path in paths:
        with _opened(path) as descriptor:
            os.fsync(descriptor)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
