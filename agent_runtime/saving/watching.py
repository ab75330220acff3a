"""Asks the kernel which names were touched, so that a save need not look at all the others.

Whenever its answer could be incomplete, it says so, and every name is scanned. It also reveals a
write through a memory map, which in a tmpfs may leave the file's times as they were.
"""

import ctypes
import fcntl
import os
import struct
import sys
import termios
import weakref
from collections.abc import Iterator

from agent_runtime.saving.tree import Stamp
from agent_runtime.workspace import DRAFT_PREFIX

# From inotify(7).
MODIFY, ATTRIB, CLOSE_WRITE = 0x2, 0x4, 0x8
MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x40, 0x80, 0x100, 0x200
OVERFLOW, IS_FOLDER = 0x4000, 0x4000_0000
EVENT = struct.Struct("iIII")

WRITTEN = MODIFY | ATTRIB | CLOSE_WRITE
MOVED_OR_DELETED = MOVED_FROM | MOVED_TO | DELETE

# The kernel limits watchers and watches for each uid, which a node's sandboxes share. So a sandbox
# takes none until it has files, and never very many.
MOST_FOLDERS = 4096
MOST_TOUCHED = 10_000


class Watcher:
    """Collects the paths that were touched since the last committed save."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._fd: int | None = None
        self._folders: dict[int, bytes] = {}
        self._touched: dict[bytes, int] = {}
        self._watches_all = False
        self._knows_all = False

    def start(self) -> bool:
        """Begin to watch the folders that are scanned from now on.

        Return False if it has begun already, or if the kernel has no watcher left.
        """
        if self._fd is not None:
            return False
        fd = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if fd < 0:
            return False
        self._fd = fd
        weakref.finalize(self, os.close, fd)
        return True

    def catch_up(self, stamps: dict[bytes, Stamp]) -> set[int]:
        """Read the events, and drop the stamps of files that were open for writing.

        Return those files' inodes, since they may have other names too.
        """
        inodes = set()
        for watch, events, name in self._read_events():
            if events & OVERFLOW:
                stamps.clear()
            if events & OVERFLOW or (events & IS_FOLDER and events & MOVED_OR_DELETED):
                self._knows_all = False
            elif name and watch in self._folders:
                path = self._folders[watch] + b"/" + name
                if events & CLOSE_WRITE and path in stamps:
                    inodes.add(stamps.pop(path).inode)
                if self._knows_all:
                    self._note(path, name, events)
        return inodes

    def touched(self) -> set[bytes] | None:
        """Return the touched paths, or None if others may have changed too."""
        return set(self._touched) if self._knows_all else None

    def touch(self, path: bytes) -> None:
        self._touched.setdefault(path, 0)

    def begin_full_scan(self) -> None:
        self._touched, self._knows_all = {}, False
        self._folders, self._watches_all = {}, self._fd is not None

    def watch(self, path: bytes, fd: int) -> None:
        """Watch a folder. Call it before listing the folder, so that nothing falls in between."""
        if not self._watches_all:
            return
        events = WRITTEN | CREATE | MOVED_OR_DELETED
        watch = self._libc.inotify_add_watch(self._fd, b"/proc/self/fd/%d" % fd, events)
        self._folders[watch] = path
        self._watches_all = watch >= 0 and len(self._folders) < MOST_FOLDERS

    def note_committed(self, *, is_complete: bool) -> None:
        """Forget the paths that `touched` has given. Later events are still with the kernel."""
        self._touched = {}
        self._knows_all = is_complete and self._watches_all

    def _note(self, path: bytes, name: bytes, events: int) -> None:
        events = self._touched[path] = self._touched.get(path, 0) | events
        # A name that was written to and deleted may have been a hard link to any other.
        is_lost = (
            events & WRITTEN and events & DELETE and not name.startswith(DRAFT_PREFIX.encode())
        )
        if is_lost or len(self._touched) > MOST_TOUCHED:
            self._knows_all = False

    def _read_events(self) -> Iterator[tuple[int, int, bytes]]:
        """Yield the events that are waiting. One read takes them all, so a flood cannot hold it."""
        if self._fd is None:
            return
        waiting = int.from_bytes(fcntl.ioctl(self._fd, termios.FIONREAD, bytes(4)), sys.byteorder)
        data, start = os.read(self._fd, waiting) if waiting else b"", 0
        while start < len(data):
            watch, events, _cookie, length = EVENT.unpack_from(data, start)
            start += EVENT.size + length
            yield watch, events, data[start - length : start].rstrip(b"\0")
