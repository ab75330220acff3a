"""Lets any replica go on with a result that another has computed: its next page, or its picture.

Under a feed the data changes every few seconds, so the query cannot simply be run again. A result
is kept in the bucket for a few minutes, under a name that only the same viewer's request leads to.
"""

import dataclasses
import importlib.metadata
import io
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa
import structlog

from skylight_api.errors import BucketFailed
from skylight_api.regions import Region, StoredOutline
from skylight_api.scope import Viewer
from skylight_api.store import Store, erasures, outlines
from skylight_api.store.buckets import Bucket
from skylight_api.store.manifest import hashed

logger = structlog.get_logger()

RELEASE = importlib.metadata.version("mothership")
KEPT = timedelta(minutes=10)
BYTES_OF_A_USER = 256 << 20
RESULTS_OF_A_USER = 100
MODULES = {
    f"skylight_api.{name}"
    for name in (
        *("answering.answers", "drawing.notes", "drawing.subjects", "reading.protection"),
        *("records", "regions", "scope", "wording"),
    )
}
"""A result consists of these modules' classes, which only hold data, and of `OTHERS`."""
OTHERS = {
    *(("datetime", name) for name in ("date", "datetime", "timedelta", "timezone")),
    ("pydantic_core._pydantic_core", "TzInfo"),
    ("shapely.io", "from_wkb"),
}


@dataclass(frozen=True)
class SharedResults:
    """With a store in a folder there is one API, and this keeps nothing."""

    store: Store
    last_erasure: str
    """As it was before the results' queries began."""

    def put(self, viewer: Viewer, key: object, result: object) -> None:
        """Share a result. If that fails, the replica that has it in memory can still use it."""
        bucket = self.store.bucket
        if bucket is None:
            return
        _Packer(packed := io.BytesIO()).dump(result)
        folder, name = self._place(bucket, viewer, key)
        try:
            folder.put(name, packed.getvalue())
            # An erasure clears the results once. This one may have arrived after that.
            is_outdated = erasures.last(bucket) != self.last_erasure
            folder.delete([name] if is_outdated else _surplus(folder, name))
        except BucketFailed as error:
            logger.warning("a result was not shared with other replicas", error=str(error))

    def find(self, viewer: Viewer, key: object) -> Any:
        """Return the result, or None if it has expired or one of its regions has changed."""
        if self.store.bucket is None:
            return None
        folder, name = self._place(self.store.bucket, viewer, key)
        packed = folder.find(name)
        try:
            return _Unpacker(packed, self.store, viewer).load() if packed else None
        except _RegionChanged:
            return None

    def _place(self, bucket: Bucket, viewer: Viewer, key: object) -> tuple[Bucket, str]:
        """The name depends on the release, since two releases run side by side in an upgrade."""
        folder = bucket / erasures.RESULTS / self.last_erasure / viewer.user.digest
        return folder, hashed([RELEASE, viewer, key])


def delete_expired(store: Bucket) -> None:
    folder, oldest = store / erasures.RESULTS, datetime.now(UTC) - KEPT
    folder.delete(name for name, each in folder.objects().items() if each["last_modified"] < oldest)


def _surplus(folder: Bucket, newest: str) -> list[str]:
    """Choose the oldest of one user's results, so that the rest are within the limits."""
    objects = folder.objects()
    ranks = {name: (name == newest, each["last_modified"]) for name, each in objects.items()}
    names, size = sorted(ranks, key=ranks.__getitem__, reverse=True), 0
    for count, name in enumerate(names):
        size += objects[name]["size"]
        if size > BYTES_OF_A_USER or count == RESULTS_OF_A_USER:
            return names[count:]
    return []


class _RegionChanged(Exception):
    pass


class _Packer(pickle.Pickler):
    """Writes a table in Arrow's format, and only names a region that the store has."""

    def persistent_id(self, value: object) -> object:
        if isinstance(value, pa.Table):
            sink, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression="zstd")
            with pa.ipc.new_stream(sink, value.schema, options=options) as stream:
                stream.write_table(value)
            return sink.getvalue()
        if isinstance(value, Region) and isinstance(value.outline, StoredOutline):
            return str(value.owner), value.key, _likeness(value)
        return None

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Region):  # Without what it has cached.
            given = (each.name for each in dataclasses.fields(value) if each.init)
            return Region, tuple(getattr(value, name) for name in given)
        return NotImplemented


class _Unpacker(pickle.Unpickler):
    """Builds nothing but a result, so that an object in the bucket cannot run code."""

    def __init__(self, packed: bytes, store: Store, viewer: Viewer) -> None:
        super().__init__(io.BytesIO(packed))
        self._partitions = {str(owner): store.partition(owner) for owner in viewer.owners}
        self._regions: dict[str, Mapping[str, Region]] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in OTHERS:
            return super().find_class(module, name)
        found = super().find_class(module, name) if module in MODULES and "." not in name else None
        if not (isinstance(found, type) and found.__module__ == module):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a result.")
        return found

    def persistent_load(self, id: Any) -> pa.Table | Region:
        if isinstance(id, bytes):
            return pa.ipc.open_stream(id).read_all()
        owner, key, likeness = id
        if owner not in self._regions:
            partition = self._partitions[owner]
            self._regions[owner] = outlines.current(partition, partition.read())
        region = self._regions[owner].get(key)
        if region is None or _likeness(region) != likeness:
            raise _RegionChanged
        return region


def _likeness(region: Region) -> str:
    return hashed([region.name, region.measures])
