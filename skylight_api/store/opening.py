"""Opens the store that `--db` or SKYLIGHT_DB names: a folder, or a bucket with a cache of it."""

import contextlib
import fcntl
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import structlog
from pydantic import ValidationError

from mothership import buckets
from skylight_api.errors import BadStore, SetupError, describe
from skylight_api.settings import BucketSettings
from skylight_api.store import Store, erasures, leases, results
from skylight_api.store.bucket_partitions import BucketPartition
from skylight_api.store.buckets import SCHEME, Bucket
from skylight_api.store.disk import locked
from skylight_api.store.leases import Lease

logger = structlog.get_logger()

URL = r"s3://(?P<name>[\w.-]+)(?P<prefix>(/[\w=-][\w.=-]*)*)/?"
CACHE_PREFIX = "skylight-cache-"
POLL_SECONDS = 1.0
UPKEEP_SECONDS = 60
KEPT_BY_A_COMMAND_SECONDS = 3600


def is_url(location: str | Path) -> bool:
    return "://" in str(location)


@contextlib.contextmanager
def open_store(location: str | Path, *, is_served: bool = False) -> Iterator[Store]:
    """Open a store for the length of the block. A bucket's cache is deleted afterwards."""
    if not is_url(location):
        yield Store(Path(location))
        return
    bucket = _bucket(str(location))
    with _cache() as folder:
        store = Store(folder, bucket=bucket, is_served=is_served)
        follower = _Follower(store, bucket)
        thread = threading.Thread(target=follower.run, name="follower", daemon=True)
        thread.start()
        try:
            yield store
        finally:
            follower.stopped.set()
            thread.join()
            shutil.rmtree(folder, ignore_errors=True)  # While the lease still makes erasures wait.
            follower.lease.release()


def _bucket(url: str) -> Bucket:
    parts = re.fullmatch(URL, url, re.ASCII)
    if parts is None:
        raise SetupError(
            f"{url} is no store. Give a folder or {SCHEME}BUCKET/PREFIX, whose parts may have"
            " letters, digits, and the signs . _ - and =."
        )
    try:
        config, options = buckets.configure(BucketSettings())
    except ValidationError as error:
        raise SetupError(f"A SKYLIGHT_BUCKET_ setting is wrong: {describe(error)}") from None
    prefix = f"{parts['prefix']}/".removeprefix("/")
    return Bucket(parts["name"], prefix, tuple(config.items()), tuple(options.items()))


@contextlib.contextmanager
def _cache() -> Iterator[Path]:
    """Make a private folder for this process, and delete those that killed processes have left."""
    for other in Path(tempfile.gettempdir()).glob(f"{CACHE_PREFIX}*/store"):
        with contextlib.suppress(OSError), locked(other.parent, fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(other.parent)
    with tempfile.TemporaryDirectory(prefix=CACHE_PREFIX) as name, locked(Path(name)):
        folder = Path(name, "store")
        folder.mkdir()
        yield folder


class _Follower:
    """Keeps a cache free of what has left the bucket."""

    def __init__(self, store: Store, bucket: Bucket) -> None:
        self.store, self.bucket, self.stopped = store, bucket, threading.Event()
        self.seen = erasures.last(bucket)
        store.note_erasure(self.seen)
        self.lease = Lease(bucket, erasures.CACHES, self.seen)

    def run(self) -> None:
        next_upkeep = time.monotonic() + UPKEEP_SECONDS
        while not self.stopped.wait(POLL_SECONDS):
            try:
                self._follow()
                if time.monotonic() >= next_upkeep:
                    next_upkeep = time.monotonic() + UPKEEP_SECONDS
                    self._keep_up()
            except (BadStore, OSError) as error:
                logger.warning("the cache could not follow the bucket", error=str(error))

    def _follow(self) -> None:
        last = erasures.last(self.bucket)
        if last != self.seen:
            for partition in self._cached():
                partition.catch_up()
            self.store.note_erasure(last)
        if last != self.seen or not self.lease.is_held:
            earlier, self.lease = self.lease, Lease(self.bucket, erasures.CACHES, last)
            self.seen = last
            earlier.release()

    def _keep_up(self) -> None:
        caches = leases.listed(self.bucket, erasures.CACHES)
        leases.delete(self.bucket, [each for each in caches if each.is_expired])
        if self.store.is_served:
            results.delete_expired(self.bucket)
        for partition in self._cached():
            partition.catch_up()
            partition.clean_up()
            if not self.store.is_served:
                partition.trim_cache(older_than=KEPT_BY_A_COMMAND_SECONDS)

    def _cached(self) -> list[BucketPartition]:
        partitions = self.store.partitions_in_folder()
        return [each for each in partitions if isinstance(each, BucketPartition)]
