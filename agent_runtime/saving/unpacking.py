"""Writes a save into a new sandbox, in which no command has run yet."""

import hashlib
import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from agent_runtime.errors import WorkspaceError
from agent_runtime.save_protocol import Content, Entry, contents_of
from agent_runtime.saving.fitting import with_parents
from agent_runtime.saving.tree import Stamp, Tree, stamp_of
from agent_runtime.workspace import FOLDER

CREATING = os.O_RDWR | os.O_CREAT | os.O_EXCL
COPY_BYTES = 256 << 10

T = TypeVar("T")


class Unpacker:
    """Call `begin`, then `write` while bytes are `missing`, then `finish`. Always call `close`."""

    def __init__(self, tree: Tree, entries: Sequence[Entry]) -> None:
        self._tree = tree
        self._entries = sorted(entries, key=_place)
        self._files: defaultdict[Content, list[Entry]] = defaultdict(list)
        for entry in self._entries:
            if entry.sha256:
                self._files[Content(entry.sha256, entry.size)].append(entry)
        self._to_come = contents_of(entries)[::-1]
        self.missing = sum(content.size for content in self._to_come)
        self.stamps: dict[bytes, Stamp] = {}
        self._fd: int | None = None
        self._digest = hashlib.sha256()
        self._written = 0

    def begin(self) -> None:
        """Make all that has no contents. Folders stay writable until `finish`."""
        paths = {entry.path for entry in self._entries}
        # A list that lacks a folder must not cost the user all of their files.
        implied = [Entry(path, "folder", 0, 0) for path in with_parents(paths) - paths]
        for entry in sorted([*self._entries, *implied], key=_place):
            if entry.kind == "folder":
                self._make_folder(entry)
            elif entry.target is not None:
                self._make_link(entry, entry.target)
            elif not entry.size:
                self._complete(entry, self._create_file(entry))

    def write(self, frame: bytes) -> None:
        """Write the next bytes of the stream, which may end one file and begin others."""
        if len(frame) > self.missing:
            raise WorkspaceError("restore_failed", "The save has more bytes than its files.")
        self.missing -= len(frame)
        start = 0
        while start < len(frame):
            content = self._to_come[-1]
            if self._fd is None:
                self._fd = self._create_file(self._files[content][0])
                self._digest, self._written = hashlib.sha256(), 0
            chunk = frame[start : start + content.size - self._written]
            self._digest.update(chunk)
            _write_at(self._fd, chunk, self._written)
            self._written += len(chunk)
            start += len(chunk)
            if self._written == content.size:
                self._end_content(self._to_come.pop(), self._fd)

    def finish(self) -> None:
        """Give the folders their modes and times, now that nothing more is put in them."""
        for entry in self._entries:
            if entry.kind == "folder":
                folder, name = self._tree.parent(entry.path)
                self._complete(entry, os.open(name, FOLDER, dir_fd=folder))

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def _end_content(self, content: Content, fd: int) -> None:
        if self._digest.hexdigest() != content.sha256:
            raise WorkspaceError("restore_failed", "A saved file does not match its checksum.")
        first, *copies = self._files[content]
        os.ftruncate(fd, content.size)
        for entry in copies:
            copy = self._create_file(entry)
            try:
                for start in range(0, content.size, COPY_BYTES):
                    _write_at(copy, os.pread(fd, COPY_BYTES, start), start)
                os.ftruncate(copy, content.size)
            except OSError:
                os.close(copy)
                raise
            self._complete(entry, copy)
        self._fd = None
        self._complete(first, fd)

    def _complete(self, entry: Entry, fd: int) -> None:
        """Set a file's or a folder's mode and time, and close it."""
        try:
            os.fchmod(fd, entry.mode)
            os.utime(fd, ns=(entry.mtime_ns, entry.mtime_ns))
            self.stamps[entry.path] = stamp_of(os.fstat(fd))
        finally:
            os.close(fd)

    def _create_file(self, entry: Entry) -> int:
        return self._create(entry, lambda at, name: os.open(name, CREATING, 0o600, dir_fd=at))

    def _make_link(self, entry: Entry, target: bytes) -> None:
        self._create(entry, lambda at, name: os.symlink(target, name, dir_fd=at))
        folder, name = self._tree.parent(entry.path)
        os.utime(name, ns=(entry.mtime_ns, entry.mtime_ns), dir_fd=folder, follow_symlinks=False)

    def _make_folder(self, entry: Entry) -> None:
        if not _is_folder(*self._tree.parent(entry.path)):
            self._create(entry, lambda at, name: os.mkdir(name, 0o700, dir_fd=at))

    def _create(self, entry: Entry, make: Callable[[int, bytes], T]) -> T:
        """Make a name. What the runtime or an interrupted restore has put there gives way."""
        folder, name = self._tree.parent(entry.path)
        try:
            return make(folder, name)
        except FileExistsError:
            if _is_folder(folder, name):
                shutil.rmtree(os.fsdecode(name), dir_fd=folder)
            else:
                os.unlink(name, dir_fd=folder)
        return make(folder, name)


def _place(entry: Entry) -> bytes:
    """Return a sort key by which a folder comes right before what is in it."""
    return entry.path.replace(b"/", b"\0")


def _is_folder(folder: int, name: bytes) -> bool:
    try:
        return stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode)
    except FileNotFoundError:
        return False


def _write_at(fd: int, chunk: bytes, offset: int) -> None:
    """Write a chunk, or leave a hole if it is all zeros, so that a sparse file stays small."""
    if chunk[0] == chunk[-1] == 0 and chunk == bytes(len(chunk)):
        return
    while chunk:
        written = os.pwrite(fd, chunk, offset)
        chunk, offset = chunk[written:], offset + written
