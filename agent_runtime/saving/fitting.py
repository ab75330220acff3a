"""Decides which changes a save has room for. It does no I/O."""

import operator
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from agent_runtime.save_protocol import (
    HOME,
    MAX_SHOWN_PATH_CHARS,
    MAX_UNSAVED_PATHS,
    WORKSPACE,
    Entry,
    Unsaved,
    UnsavedCode,
)

BLOCK_BYTES = 4096
INLINE_TARGET_BYTES = 127  # In a tmpfs, a link with a longer target takes a block.


class Usage(NamedTuple):
    """What entries take of each limit on a save, or the limits themselves."""

    entries: int = 0
    list_bytes: int = 0
    size: int = 0
    workspace_disk: int = 0
    """Once restored. Hard links and sparse files may then take more of the disk than they did."""
    home_disk: int = 0

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.add, self, other))

    def minus(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.sub, self, other))


SHORTAGES: tuple[UnsavedCode, ...] = (
    "too_many_files",
    "too_many_files",
    "no_room",
    "no_room",
    "no_room",
)
"""What it is called when each field of `Usage` runs out."""


@dataclass(frozen=True)
class Limits:
    most: Usage
    one_disk: bool
    """The home folder is on the workspace's disk, as it is in a pod."""

    def usage(self, entry: Entry | None) -> Usage:
        if entry is None:
            return Usage()
        disk = -(-entry.size // BLOCK_BYTES) * BLOCK_BYTES
        if entry.target and len(entry.target) > INLINE_TARGET_BYTES:
            disk = BLOCK_BYTES
        if self.one_disk or not entry.path.startswith(HOME):
            return Usage(1, entry.list_bytes, entry.size, disk, 0)
        return Usage(1, entry.list_bytes, entry.size, 0, disk)

    def total(self, entries: Iterable[Entry]) -> Usage:
        return Usage(*map(sum, zip(*map(self.usage, entries), strict=True)))

    def shortage(self, used: Usage, growth: Usage) -> UnsavedCode | None:
        """Name the limit that this growth would pass. What does not grow always fits."""
        for code, most, before, more in zip(SHORTAGES, self.most, used, growth, strict=True):
            if more > 0 and before + more > most:
                return code
        return None


@dataclass
class LeftOut:
    """Counts what is not saved, and keeps a few paths for each cause."""

    count: int = 0
    examples: dict[UnsavedCode, list[bytes]] = field(default_factory=dict)

    def add(self, path: bytes, code: UnsavedCode) -> None:
        self.count += 1
        paths = self.examples.setdefault(code, [])
        if len(paths) < MAX_UNSAVED_PATHS:
            paths.append(path)

    def report(self) -> Unsaved | None:
        codes = [code for code in get_args(UnsavedCode) if code in self.examples]
        if not codes:
            return None
        paths = [_shown(path) for code in codes for path in self.examples[code]]
        return Unsaved(code=codes[0], count=self.count, paths=paths[:MAX_UNSAVED_PATHS])


def refuse(
    changes: Collection[Entry],
    saved: Mapping[bytes, Entry],
    used: Usage,
    limits: Limits,
    *favoured: Collection[bytes],
) -> dict[bytes, UnsavedCode]:
    """Return the changes that do not fit, each with its cause.

    `used` is what the saved entries take, without those that are gone. Room goes to each group of
    `favoured` paths in turn, then to files that were saved before, and then to as many new ones as
    possible. If it is names that are short, it goes to those near the top and with few neighbours,
    which are more likely to be someone's work than a program's.
    """
    growth = {e.path: limits.usage(e).minus(limits.usage(saved.get(e.path))) for e in changes}
    shortage = limits.shortage(used, Usage(*map(sum, zip(*growth.values(), strict=True))))
    if shortage is None:
        return {}
    neighbours = Counter(parent_of(path) for path in growth)
    groups = [*map(with_parents, favoured), saved]

    def priority(entry: Entry) -> tuple[object, ...]:
        path = entry.path
        rank = next((at for at, group in enumerate(groups) if path in group), len(groups))
        crowded = shortage == "too_many_files"
        place = (path.count(b"/"), neighbours[parent_of(path)]) if crowded else ()
        return max(growth[path]) > 0, rank, place, entry.size, path

    refused: dict[bytes, UnsavedCode] = {}
    for entry in sorted(changes, key=priority):
        code = refused.get(parent_of(entry.path)) or limits.shortage(used, growth[entry.path])
        if code:
            refused[entry.path] = code
        else:
            used = used.plus(growth[entry.path])
    return refused


def parent_of(path: bytes) -> bytes:
    return path.rpartition(b"/")[0]


def with_parents(paths: Iterable[bytes]) -> set[bytes]:
    """Return the paths with all the folders above them, short of the roots."""
    found = {WORKSPACE, HOME}
    for path in paths:
        above = path
        while above not in found:
            found.add(above)
            above = parent_of(above)
    return found - {WORKSPACE, HOME}


def _shown(path: bytes) -> str:
    """Return a path as the user would type it, with a mark for each byte that does not print."""
    root, _, rest = path.partition(b"/")
    text = ("~/" if root == HOME else "") + rest.decode(errors="replace") or "."
    if len(text) > MAX_SHOWN_PATH_CHARS:
        half = MAX_SHOWN_PATH_CHARS // 2
        text = f"{text[: half - 1]}…{text[-half:]}"
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)
