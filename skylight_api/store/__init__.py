"""The store: a folder or a bucket, with one partition for each owner. See docs/data/store.md."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from skylight_api.errors import BadRequest, BadStore, BucketFailed
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import formats
from skylight_api.store.bucket_partitions import BucketPartition
from skylight_api.store.buckets import Bucket
from skylight_api.store.disk import LABEL, LAST_ERASURE, entries
from skylight_api.store.partitions import Partition

PRIVATE = ("user-", "org-")


@dataclass(frozen=True)
class Store:
    folder: Path
    public_from: Path | None = None
    """Another store, whose public data takes the place of this one's. That is the demo."""
    bucket: Bucket | None = None
    """If it is set, it holds the store, and the folder is this process's cache of it."""
    is_served: bool = True
    """Whether queries use the folder. They do not use the cache of a command."""

    def __str__(self) -> str:
        return str(self.bucket or self.folder)

    def __post_init__(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise BadStore(f"{self.folder} is a file, and a store is a folder.")

    def exists(self) -> bool:
        if self.bucket:
            return any(name.startswith(("public", *PRIVATE)) for name in self.bucket.folders())
        return self.folder.exists()

    def partition(self, owner: Owner) -> Partition:
        name = "public" if owner == PUBLIC else f"{owner.kind}-{owner.digest}"
        if self.bucket:
            return BucketPartition(self.folder / name, owner, self.bucket)
        if owner == PUBLIC and self.public_from:
            return Partition(self.public_from / name, owner)
        return Partition(self.folder / name, owner)

    def private_partitions(self) -> Iterator[Partition]:
        """The partition of each user and organisation that has a readable label."""
        names = self.bucket.folders() if self.bucket else [e.name for e in entries(self.folder)]
        return self._labelled(name for name in names if name.startswith(PRIVATE))

    def partitions_in_folder(self) -> Iterator[Partition]:
        """The partitions that have a readable label in the folder. A bucket may have more."""
        return self._labelled(path.parent.name for path in self.folder.glob(f"*/{LABEL}"))

    def _labelled(self, names: Iterable[str]) -> Iterator[Partition]:
        for name in names:
            try:
                label = formats.read_label(self.folder / name)
                if label is None and self.bucket:
                    content = (self.bucket / name).find(LABEL)
                    label = formats.parse_label(content, name) if content else None
                owner = Owner.parse(label.owner) if label else None
            except BucketFailed:
                raise
            except (BadStore, BadRequest):
                continue  # It is being erased, or it is damaged, which its queries report.
            if owner:
                yield self.partition(owner)

    def last_erasure(self) -> str:
        """A value that each erasure changes, so that a running API drops its cached answers."""
        try:
            return (self.folder / LAST_ERASURE).read_text()
        except FileNotFoundError:
            return ""

    def note_erasure(self, value: str) -> None:
        (partial := self.folder / f"{LAST_ERASURE}.partial").write_text(value)
        partial.chmod(0o644)
        partial.replace(self.folder / LAST_ERASURE)
