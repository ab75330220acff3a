"""Finds the names that differ from the last save, by their stamps and without reading any file."""

import errno
import os
import stat
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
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
from agent_runtime.saving.fitting import LeftOut, Usage, parent_of, with_parents
from agent_runtime.saving.tree import Roots, Stamp, Tree, stamp_of
from agent_runtime.saving.watching import Watcher

KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
HARNESS_PATH = HOME + b"/" + HARNESS_FOLDER.encode()
# New names past these bounds are only counted, so that a million do not fill the memory. The bounds
# are over what a save holds, so that one crowded folder does not hide all that comes after it.
MOST_NEW_NAMES = 2 * MAX_ENTRIES
MOST_NEW_BYTES = 2 * MAX_LIST_BYTES
MOST_RESCANS = 2


@dataclass
class Baseline:
    """The save that the runtime last knew to be committed."""

    number: int = 0
    entries: dict[bytes, Entry] = field(default_factory=dict)
    stamps: dict[bytes, Stamp] = field(default_factory=dict)
    """A name that still has this stamp still matches its entry."""
    usage: Usage = field(default_factory=Usage)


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
    """Compares the disk with the baseline, once for each save."""

    def __init__(self, roots: Roots, drafts: Collection[bytes]) -> None:
        """Take what is in the roots now as provided to every sandbox, and not worth saving.

        `drafts` always holds the names of the files that are being uploaded.
        """
        self._drafts = drafts
        self.watcher = Watcher()
        with Tree(roots) as tree:
            self.provided = _Walk(tree, {}, {}, drafts, self.watcher).everything().changed

    def scan(self, tree: Tree, base: Baseline, *, thorough: bool) -> Scan:
        """Find what may differ from the baseline. A thorough scan takes every name to.

        A file that moves under a scan may be seen in neither place. So a name counts as removed
        only once a second scan, which finds where it went, misses it too.
        """
        scan = self._scan_once(tree, base, thorough)
        if (base.entries or scan.changed or self._drafts) and self.watcher.start():
            scan = self._scan_once(tree, base, thorough)
        doubtful = scan.removed
        for _ in range(MOST_RESCANS):
            if doubtful:
                earlier, scan = scan, self._scan_once(tree, base, thorough)
                doubtful = scan.removed - earlier.removed
        for path in doubtful:
            scan.left_out.add(path, "changing")
        return scan

    def watch_restored(self, tree: Tree, base: Baseline) -> None:
        """Begin to watch the files of a restore, which are known to match it."""
        if self.watcher.start():
            _Walk(tree, base.entries, base.stamps, self._drafts, self.watcher).everything()
            self.watcher.note_committed(is_complete=True)

    def _scan_once(self, tree: Tree, base: Baseline, thorough: bool) -> Scan:
        rewritten = self.watcher.catch_up(base.stamps)
        stamps = {} if thorough else base.stamps

        def walk() -> _Walk:
            return _Walk(tree, base.entries, stamps, self._drafts, self.watcher)

        touched = None if thorough else self.watcher.touched()
        scan = None if touched is None else walk().only(touched)
        if scan is None:
            for path in [path for path, stamp in base.stamps.items() if stamp.inode in rewritten]:
                del base.stamps[path]
            scan = walk().everything()
        self._drop_provided(scan.changed, base.entries)
        return scan

    def _drop_provided(self, changed: dict[bytes, Found], saved: Collection[bytes]) -> None:
        """Leave out what the next sandbox will have anyway, unless it holds something saved."""
        as_provided = {
            path
            for path, provided in self.provided.items()
            if path in changed and path not in saved and _same(changed[path], provided)
        }
        needed = {parent_of(path) for path in changed.keys() - as_provided}
        for path in sorted(as_provided, reverse=True):  # A folder comes after what is in it.
            if path in needed:
                needed.add(parent_of(path))
            else:
                del changed[path]


class _Walk:
    """One pass over the disk, level by level."""

    def __init__(
        self,
        tree: Tree,
        saved: Mapping[bytes, Entry],
        stamps: Mapping[bytes, Stamp],
        drafts: Collection[bytes],
        watcher: Watcher,
    ) -> None:
        self._tree, self._saved, self._stamps = tree, saved, stamps
        self._drafts, self._watcher = drafts, watcher
        self._scan = Scan()
        self._new_names = self._new_bytes = 0
        self._most_new_names = MOST_NEW_NAMES

    def everything(self) -> Scan:
        self._watcher.begin_full_scan()
        self._scan.removed = set(self._saved)
        self._descend([WORKSPACE, HOME])
        return self._scan

    def only(self, touched: Iterable[bytes]) -> Scan | None:
        """Look at these paths, the folders above them, and all that is in new folders.

        Return None if that may not be enough.
        """
        new_folders = []
        for path in sorted(with_parents(touched)):
            if not self._was_folder(parent_of(path)):
                continue
            if path in self._saved:
                self._scan.removed.add(path)
            try:
                found = self._look_at(path, *self._tree.parent(path))
            except OSError:
                return None
            is_folder = found is not None and stat.S_ISDIR(found.st_mode)
            has_other_names = found is not None and not is_folder and found.st_nlink > 1
            if has_other_names or (self._was_folder(path) and not is_folder):
                return None
            if is_folder and not self._was_folder(path):
                new_folders.append(path)
        self._descend(new_folders)
        return self._scan

    def _descend(self, start: Iterable[bytes]) -> None:
        folders, unlisted = deque(start), []
        while folders:
            folder = folders.popleft()
            try:
                folders += self._list(folder)
            except OSError as error:
                self._scan.left_out.add(folder, cause_of(error))
                unlisted.append(folder + b"/")
        if unlisted:  # What could not be looked at is not known to be gone.
            inside = tuple(unlisted)
            replaced = tuple(
                path + b"/"
                for path, found in self._scan.changed.items()
                if found.entry.kind != "folder" and self._was_folder(path)
            )
            self._scan.removed = {
                p for p in self._scan.removed if p.startswith(replaced) or not p.startswith(inside)
            }

    def _list(self, folder: bytes) -> Iterator[bytes]:
        """Look at each name in a folder, and yield the folders among them."""
        fd = self._tree.folder(folder)
        self._watcher.watch(folder, fd)
        self._most_new_names = min(self._new_names + MAX_ENTRIES, MOST_NEW_NAMES)
        with os.scandir(fd) as names:
            for each in names:
                name = os.fsencode(each.name)
                path = folder + b"/" + name
                found = self._look_at(path, fd, name)
                if found and stat.S_ISDIR(found.st_mode):
                    yield path

    def _look_at(self, path: bytes, folder: int, name: bytes) -> os.stat_result | None:
        """Note whether a name has changed. Return None if it is not there, or is not to be kept."""
        try:
            found = os.stat(name, dir_fd=folder, follow_symlinks=False)
            if self._stamps.get(path) != stamp_of(found):
                if not (self._is_kept(name, path, found) and self._has_room(path)):
                    return None
                target = os.readlink(name, dir_fd=folder) if stat.S_ISLNK(found.st_mode) else None
                self._add(describe(path, found, target))
        except FileNotFoundError:
            return None
        self._scan.removed.discard(path)
        return found

    def _was_folder(self, path: bytes) -> bool:
        saved = self._saved.get(path)
        return saved.kind == "folder" if saved else path in (WORKSPACE, HOME)

    def _is_kept(self, name: bytes, path: bytes, found: os.stat_result) -> bool:
        is_ours = name in self._drafts or path == HARNESS_PATH
        return not is_ours and stat.S_IFMT(found.st_mode) in KINDS

    def _has_room(self, path: bytes) -> bool:
        if path in self._saved:
            return True
        if len(path) > MAX_PATH_BYTES:
            self._scan.left_out.add(path, "path_too_long")
            return False
        if self._new_names >= self._most_new_names or self._new_bytes > MOST_NEW_BYTES:
            self._scan.left_out.add(path, "too_many_files")
            return False
        return True

    def _add(self, found: Found) -> None:
        path = found.entry.path
        if path not in self._saved:
            self._new_names += 1
            self._new_bytes += found.entry.list_bytes
        self._scan.changed[path] = found


def _same(now: Found, provided: Found) -> bool:
    if now.entry.kind == provided.entry.kind == "folder":
        return now.entry.mode == provided.entry.mode
    return now == provided
