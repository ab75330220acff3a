"""The local store: a folder with one partition for each owner. See docs/data/store.md."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from skylight_api.errors import BadRequest, BadStore
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import formats
from skylight_api.store.partitions import Partition

LAST_ERASURE = "last-erasure"


@dataclass(frozen=True)
class Store:
    folder: Path
    public_from: Path | None = None
    """Another store, whose public data takes the place of this one's. That is the demo."""

    def __post_init__(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise BadStore(f"{self.folder} is a file, and a store is a folder.")

    def partition(self, owner: Owner) -> Partition:
        if owner == PUBLIC:
            return Partition((self.public_from or self.folder) / "public", owner)
        return Partition(self.folder / f"{owner.kind}-{owner.digest}", owner)

    def private_partitions(self) -> Iterator[Partition]:
        """The partition of each user and organisation that has a readable label."""
        for folder in [*self.folder.glob("user-*"), *self.folder.glob("org-*")]:
            try:
                label = formats.read_label(folder)
                owner = Owner.parse(label.owner) if label else None
            except (BadStore, BadRequest):
                continue  # It is damaged, which its queries report.
            if owner:
                yield self.partition(owner)

    def last_erasure(self) -> str:
        """A value that each erasure changes, so that a running API drops its cached answers."""
        try:
            return (self.folder / LAST_ERASURE).read_text()
        except FileNotFoundError:
            return ""

    def note_erasure(self) -> None:
        (partial := self.folder / f"{LAST_ERASURE}.partial").write_text(secrets.token_hex(16))
        partial.chmod(0o644)
        partial.replace(self.folder / LAST_ERASURE)
