"""Keeps the areas and watch lists that were removed or replaced, so that they can be restored.

They stay in their owner's manifest and folder, so erasure and backup cover them.
"""

import secrets
from collections import Counter
from datetime import UTC, datetime, timedelta

from skylight_api.store.manifest import Manifest, Removed, Watchlist
from skylight_api.store.partitions import Partition

KEPT_FOR = timedelta(days=30)
MAX_OF_EACH = 200
"""As many as an owner can have, so that removing everything can be undone."""
MAX_VERSIONS = 10
"""Of one name, so that editing one area does not push out all the others."""


def size(partition: Partition, content: str | Watchlist) -> int:
    """The bytes that an area's file or a watch list takes in the store."""
    if isinstance(content, Watchlist):
        return len(content.name.encode()) + len(content.mmsi)
    return partition.path(content).stat().st_size


def keep(manifest: Manifest, key: str, name: str, content: str | Watchlist) -> None:
    """Add something to what can be restored."""
    at = datetime.now(UTC).replace(microsecond=0)
    entry = Removed(
        id=f"removed:{secrets.token_hex(6)}", key=key, name=name, at=at, content=content
    )
    manifest.removed.append(entry)


def restorable(manifest: Manifest) -> list[Removed]:
    """Return the removed items that have not expired, newest first."""
    now = datetime.now(UTC)
    return [each for each in reversed(manifest.removed) if each.at + KEPT_FOR > now]


def trim(partition: Partition, manifest: Manifest, budget: int) -> None:
    """Drop what has expired, and the oldest of what is past a limit. The newest always stays."""
    kept: list[Removed] = []
    counts: Counter[str] = Counter()
    used = 0
    for each in restorable(manifest):
        kind, needed = each.key.partition(":")[0], size(partition, each.content)
        full = counts[kind] >= MAX_OF_EACH or counts[each.key] >= MAX_VERSIONS
        if kept and (full or used + needed > budget):
            continue
        kept.append(each)
        counts.update([kind, each.key])
        used += needed
    manifest.removed = kept[::-1]


def delete_expired(partition: Partition) -> None:
    """Delete what is past its time. A partition that has nothing of the kind is not written to."""
    current = partition.read()
    if len(restorable(current)) < len(current.removed):
        with partition.changing() as manifest:
            manifest.removed = restorable(manifest)[::-1]
