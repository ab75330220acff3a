"""Finds the names that differ from the last save, by their stamps and without reading any file."""

import errno
import os
import stat
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from agent_runtime.environment import HARNESS_FOLDER
from agent_runtime.protocol import MAX_INTEGER
from agent_runtime.save_protocol import (
    HOME,
    MAX_ENTRIES,
    MAX_LIST_BYTES,
    MAX_PATH_BYTES,
    WORKSPACE,
    Entry,
    Kind,
    UnsavedCode,
)
from agent_runtime.saving.fitting import LeftOut
from agent_runtime.saving.tree import Stamp, Tree, stamp_of

KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
HARNESS_PATH = HOME + b"/" + HARNESS_FOLDER.encode()
# New names past these bounds are only counted, so that a million do not fill the memory. The bounds
# are over what a save holds, so that one crowded folder does not hide all that comes after it.
MOST_NEW_NAMES = 2 * MAX_ENTRIES
MOST_NEW_BYTES = 2 * MAX_LIST_BYTES


@dataclass(frozen=True)
class Found:
    entry: Entry
    """A file's entry has no hash until the file is read."""
    stamp: Stamp


@dataclass
class Scan:
    changed: dict[bytes, Found] = field(default_factory=dict)
    """What is new, or may have changed."""
    removed: set[bytes] = field(default_factory=set)
    left_out: LeftOut = field(default_factory=LeftOut)


def describe(path: bytes, found: os.stat_result, target: bytes | None = None) -> Found:
    kind = KINDS[stat.S_IFMT(found.st_mode)]
    mtime_ns = min(max(found.st_mtime_ns, -MAX_INTEGER), MAX_INTEGER)
    size = found.st_size if kind == "file" else 0
    entry = Entry(path, kind, stat.S_IMODE(found.st_mode), mtime_ns, size, None, target)
    return Found(entry, stamp_of(found))


def cause_of(error: OSError) -> UnsavedCode:
    """Tell a name that was removed or replaced under the scan from one that cannot be read."""
    replaced = error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENXIO)
    return "changing" if replaced else "unreadable"


class Scanner:
    """Walks both roots once, level by level."""

    def __init__(
        self,
        saved: Mapping[bytes, Entry],
        stamps: Mapping[bytes, Stamp],
        provided: Mapping[bytes, Found],
        drafts: Collection[bytes],
    ) -> None:
        """Compare with `saved`, and trust that a name with its stamp in `stamps` is unchanged.

        `provided` is what every new sandbox has, and `drafts` names the files being uploaded.
        """
        self._saved, self._stamps, self._provided, self._drafts = saved, stamps, provided, drafts
        self._scan = Scan(removed=set(saved))
        self._folders = deque([WORKSPACE, HOME])
        self._new_names = self._new_bytes = 0

    def scan(self, tree: Tree) -> Scan:
        unlisted = []
        while self._folders:
            folder = self._folders.popleft()
            try:
                self._list(folder, tree.folder(folder))
            except OSError as error:
                self._scan.left_out.add(folder, cause_of(error))
                unlisted.append(folder + b"/")
        if unlisted:  # What could not be looked at is not known to be gone.
            inside = tuple(unlisted)
            self._scan.removed = {p for p in self._scan.removed if not p.startswith(inside)}
        self._drop_provided()
        return self._scan

    def _list(self, folder: bytes, fd: int) -> None:
        # This loop is the whole cost of a save in which little has changed.
        prefix, known, note_seen = folder + b"/", self._stamps.get, self._scan.removed.discard
        most_new = self._new_names + MAX_ENTRIES
        with os.scandir(fd) as names:
            for each in names:
                name = each.name.encode(errors="surrogateescape")
                path = prefix + name
                try:
                    found = each.stat(follow_symlinks=False)
                    if known(path) == stamp_of(found):
                        note_seen(path)
                        if stat.S_ISDIR(found.st_mode):
                            self._folders.append(path)
                    elif self._is_kept(name, path, found) and self._has_room(path, most_new):
                        is_link = stat.S_ISLNK(found.st_mode)
                        target = os.readlink(name, dir_fd=fd) if is_link else None
                        self._add(describe(path, found, target))
                except FileNotFoundError:
                    continue

    def _is_kept(self, name: bytes, path: bytes, found: os.stat_result) -> bool:
        is_ours = name in self._drafts or path == HARNESS_PATH
        return not is_ours and stat.S_IFMT(found.st_mode) in KINDS

    def _has_room(self, path: bytes, most_new: int) -> bool:
        if path in self._saved:
            return True
        if len(path) > MAX_PATH_BYTES:
            self._scan.left_out.add(path, "path_too_long")
            return False
        if self._new_names >= min(most_new, MOST_NEW_NAMES) or self._new_bytes > MOST_NEW_BYTES:
            self._scan.left_out.add(path, "too_many_files")
            return False
        return True

    def _add(self, found: Found) -> None:
        path = found.entry.path
        if path not in self._saved:
            self._new_names += 1
            self._new_bytes += found.entry.list_bytes
        self._scan.changed[path] = found
        self._scan.removed.discard(path)
        if found.entry.kind == "folder":
            self._folders.append(path)

    def _drop_provided(self) -> None:
        """Leave out what the next sandbox will have anyway, unless it holds something saved."""
        changed = self._scan.changed
        as_provided = {
            path
            for path, provided in self._provided.items()
            if path in changed and path not in self._saved and _same(changed[path], provided)
        }
        needed = {path.rpartition(b"/")[0] for path in changed.keys() - as_provided}
        for path in sorted(as_provided, reverse=True):  # A folder comes after what is in it.
            if path in needed:
                needed.add(path.rpartition(b"/")[0])
            else:
                del changed[path]


def _same(now: Found, provided: Found) -> bool:
    if now.entry.kind == provided.entry.kind == "folder":
        return now.entry.mode == provided.entry.mode
    return now == provided
