"""Opens the folders and files that a save's paths name, without ever following a link.

As `workspace.py` explains, a link could lead the runtime to its own secrets.
"""

import contextlib
import errno
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from agent_runtime.workspace import FOLDER

Roots = Mapping[bytes, Path]
"""Where the workspace and the home folder are, by the first name of their paths in a save."""

# Without O_NONBLOCK, opening a named pipe would wait for a writer.
READING = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
LISTABLE = stat.S_IRUSR | stat.S_IXUSR


class Stamp(NamedTuple):
    """What shows that a name has changed. No command can set a change time back."""

    ctime_ns: int
    mtime_ns: int
    size: int
    inode: int


def stamp_of(found: os.stat_result) -> Stamp:
    return Stamp(found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino)


class Tree:
    """Keeps one folder open, so that any depth takes one descriptor, and neighbours are cheap.

    The runtime has its commands' user and no privileges. So it adds the owner's permission to read
    a file or folder that lacks it, and takes that away again as soon as it can.
    """

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._path = b""
        self._fd = -1
        self._locked_mode: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._leave()

    def folder(self, path: bytes) -> int:
        """Return a descriptor of this folder, which is valid until the next call."""
        if path == self._path:
            return self._fd
        if not path.startswith(self._path + b"/"):
            root = path.partition(b"/")[0]
            self._enter(root, os.fsencode(self._roots[root]), None)
        for name in path[len(self._path) :].split(b"/")[1:]:
            self._enter(self._path + b"/" + name, name, self._fd)
        return self._fd

    def parent(self, path: bytes) -> tuple[int, bytes]:
        """Return the folder that holds this path, as `folder` does, and the path's last name."""
        folder, _, name = path.rpartition(b"/")
        return self.folder(folder), name

    def read(self, path: bytes) -> int:
        """Open a regular file for reading. The caller closes it."""
        folder, name = self.parent(path)
        try:
            fd = os.open(name, READING, dir_fd=folder)
        except PermissionError:
            fd, mode = _open_unlocked(name, folder, READING, stat.S_IRUSR)
            os.fchmod(fd, mode)
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            os.close(fd)
            raise OSError(errno.ENOENT, "It is no longer a regular file")
        return fd

    def _enter(self, path: bytes, name: bytes, parent: int | None) -> None:
        locked_mode = None
        try:
            fd = os.open(name, FOLDER, dir_fd=parent)
            if not os.access(".", os.X_OK, dir_fd=fd):
                os.close(fd)
                raise PermissionError
        except PermissionError:
            fd, locked_mode = _open_unlocked(name, parent, FOLDER, LISTABLE)
        self._leave()
        self._path, self._fd, self._locked_mode = path, fd, locked_mode

    def _leave(self) -> None:
        if self._fd < 0:
            return
        fd, mode = self._fd, self._locked_mode
        self._path, self._fd, self._locked_mode = b"", -1, None
        with contextlib.suppress(OSError):
            # If a command has set another mode meanwhile, that one stays.
            if mode is not None and stat.S_IMODE(os.fstat(fd).st_mode) == mode | LISTABLE:
                os.fchmod(fd, mode)
        os.close(fd)


def _open_unlocked(name: bytes, parent: int | None, flags: int, needed: int) -> tuple[int, int]:
    """Add permissions to a file or folder, and open it. Return it with the mode that it had.

    `chmod` follows links, so it is given a descriptor's own path, which cannot be redirected.
    """
    handle = os.open(name, os.O_PATH | os.O_NOFOLLOW | (flags & os.O_DIRECTORY), dir_fd=parent)
    try:
        found = os.fstat(handle).st_mode
        if not (stat.S_ISREG(found) or stat.S_ISDIR(found)):
            raise OSError(errno.ENOENT, "It is no longer a file or a folder")
        itself, mode = Path(f"/proc/self/fd/{handle}"), stat.S_IMODE(found)
        itself.chmod(mode | needed)
        try:
            return os.open(itself, flags & ~os.O_NOFOLLOW), mode
        except OSError:
            itself.chmod(mode)
            raise
    finally:
        os.close(handle)
