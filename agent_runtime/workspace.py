"""The sandbox's files, as the broker and the file tools see them.

The runtime can read things that its commands cannot, such as its own `/proc` entry with the
connection key. So no symbolic link is ever followed here, and each folder is opened relative to its
parent, which a command cannot redirect halfway.
"""

import contextlib
import errno
import heapq
import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from agent_runtime.errors import WorkspaceError
from agent_runtime.protocol import (
    FILES_PER_PAGE,
    MAX_PATH_CHARS,
    File,
    Listing,
    listed_file,
    path_parts,
)

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
DRAFT_PREFIX = ".partial-"


@dataclass(frozen=True)
class Draft:
    """A file that is being written under a temporary name."""

    file: BinaryIO
    path: str
    _folder: int
    _partial: str

    @property
    def temporary_path(self) -> str:
        return str(PurePosixPath(self.path).with_name(self._partial))

    @property
    def _name(self) -> str:
        return self.path.rpartition("/")[2]

    def stat(self) -> os.stat_result:
        """Look at whatever has the final name."""
        return os.stat(self._name, dir_fd=self._folder, follow_symlinks=False)

    def can_finish(self, *, keep_existing: bool) -> bool:
        """End the writing, and return or raise what `finish` would now."""
        self.file.close()
        try:
            is_folder = stat.S_ISDIR(self.stat().st_mode)
        except FileNotFoundError:
            return True
        if is_folder and not keep_existing:
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        return not keep_existing

    def finish(self, *, keep_existing: bool = False) -> bool:
        """Atomically give the file its final name. Return False if that is taken and is kept."""
        self.file.close()
        partial, name, folder = self._partial, self._name, self._folder
        if not keep_existing:
            os.replace(partial, name, src_dir_fd=folder, dst_dir_fd=folder)
            return True
        try:
            os.link(partial, name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
        except FileExistsError:
            return False
        os.unlink(partial, dir_fd=folder)
        return True


@dataclass(frozen=True)
class Workspace:
    root: Path
    drafts: set[bytes] = field(default_factory=set)
    """The temporary names of the files that are being written. They are not listed or saved."""

    def list(self, after: str = "") -> Listing:
        """Return one page of regular files, in order of their paths."""
        later = (file for file in self._files() if file.path > after)
        files = heapq.nsmallest(FILES_PER_PAGE + 1, later, key=lambda file: file.path)
        return Listing(files=files[:FILES_PER_PAGE], more=len(files) > FILES_PER_PAGE)

    @contextlib.contextmanager
    def reading(self, path: str) -> Iterator[BinaryIO]:
        with self._parent(path, create=False) as (folder, name):
            # Without O_NONBLOCK, opening a named pipe would stop the whole runtime.
            fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            os.close(fd)
            raise WorkspaceError("bad_path", f"{path!r} is not a regular file.")
        with os.fdopen(fd, "rb") as file:
            yield file

    @contextlib.contextmanager
    def writing(self, path: str) -> Iterator[BinaryIO]:
        """Write a file atomically: it appears complete when the block ends, or not at all."""
        with self.drafting(path) as draft:
            yield draft.file
            draft.finish()

    @contextlib.contextmanager
    def drafting(self, path: str) -> Iterator[Draft]:
        """Start a file. Unless the block finishes it, it goes, with the folders made for it."""
        with self._parent(path, create=True) as (folder, name):
            partial = DRAFT_PREFIX + secrets.token_hex(8)
            self.drafts.add(partial.encode())
            try:
                fd = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder)
                with os.fdopen(fd, "wb") as file:
                    with contextlib.suppress(FileNotFoundError):
                        replaced = os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
                        if stat.S_ISREG(replaced):
                            os.fchmod(fd, stat.S_IMODE(replaced))
                    yield Draft(file, "/".join(path_parts(path)), folder, partial)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(partial, dir_fd=folder)
                self.drafts.remove(partial.encode())

    def remove(self, path: str) -> None:
        with self._parent(path, create=False) as (folder, name):
            os.unlink(name, dir_fd=folder)

    @contextlib.contextmanager
    def _parent(self, path: str, *, create: bool) -> Iterator[tuple[int, str]]:
        try:
            *folders, name = path_parts(path)
        except ValueError as error:
            raise WorkspaceError("bad_path", str(error)) from None
        fd = os.open(self.root, FOLDER)
        made: list[str] = []
        try:
            for folder in folders:
                is_made = create and _make_folder(folder, fd)
                parent, fd = fd, os.open(folder, FOLDER, dir_fd=fd)
                os.close(parent)
                made = [*made, folder] if is_made else []
            yield fd, name
        except BaseException as error:
            _remove_if_empty(made, fd)
            if isinstance(error, OSError):
                raise _explain(error, path) from None
            raise
        finally:
            os.close(fd)

    def _files(self) -> Iterator[File]:
        for folder, below, names, fd in os.fwalk(self.root):
            if len(os.path.relpath(folder, self.root)) > MAX_PATH_CHARS:
                below.clear()
            for name in names:
                try:
                    found = os.stat(name, dir_fd=fd, follow_symlinks=False)
                except OSError:  # It has vanished meanwhile.
                    continue
                if stat.S_ISREG(found.st_mode) and os.fsencode(name) not in self.drafts:
                    path = Path(folder, name).relative_to(self.root).as_posix()
                    file = listed_file(path, found.st_size, found.st_mtime_ns)
                    if file:
                        yield file


def _make_folder(name: str, parent: int) -> bool:
    try:
        os.mkdir(name, dir_fd=parent)
    except FileExistsError:
        return False
    return True


def _remove_if_empty(folders: Sequence[str], innermost: int) -> None:
    """Remove nested folders from the inside out, as far as they are empty."""
    fd = os.dup(innermost)
    with contextlib.suppress(OSError):
        for name in reversed(folders):
            inner, fd = fd, os.open("..", FOLDER, dir_fd=fd)
            os.close(inner)
            os.rmdir(name, dir_fd=fd)
    os.close(fd)


def _explain(error: OSError, path: str) -> WorkspaceError:
    match error.errno:
        case errno.ENOENT:
            return WorkspaceError("no_such_file", f"There is no file {path!r} in the workspace.")
        case errno.ENOSPC:
            return WorkspaceError("workspace_full", f"The workspace has no room for {path!r}.")
        case errno.ELOOP | errno.ENOTDIR:
            return WorkspaceError(
                "bad_path",
                f"{path!r} leads through a file or a symbolic link. Links are not followed.",
            )
    return WorkspaceError("bad_path", f"{path!r} cannot be used: {error.strerror}.")
