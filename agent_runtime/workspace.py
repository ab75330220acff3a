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
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from agent_runtime.errors import WorkspaceError
from agent_runtime.protocol import FILES_PER_PAGE, MAX_PATH_CHARS, File, Listing, path_parts

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
LAST_MOMENT = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Draft:
    """A file that is being written under a temporary name."""

    file: BinaryIO
    _folder: int
    _partial: str
    _name: str

    def replace(self) -> None:
        """Give the file its final name, replacing any file that has it."""
        self.file.close()
        os.replace(self._partial, self._name, src_dir_fd=self._folder, dst_dir_fd=self._folder)

    def create(self) -> bool:
        """Atomically give the file its final name if that is free, and return whether it was."""
        self.file.close()
        try:
            os.link(
                self._partial,
                self._name,
                src_dir_fd=self._folder,
                dst_dir_fd=self._folder,
                follow_symlinks=False,
            )
        except FileExistsError:
            return False
        return True


@dataclass(frozen=True)
class Workspace:
    root: Path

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
            draft.replace()

    @contextlib.contextmanager
    def drafting(self, path: str) -> Iterator[Draft]:
        """Start a file, which is discarded unless the block calls `replace` or `create`."""
        with self._parent(path, create=True) as (folder, name):
            partial = f".partial-{secrets.token_hex(8)}"
            fd = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder)
            try:
                with os.fdopen(fd, "wb") as file:
                    with contextlib.suppress(FileNotFoundError):
                        replaced = os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
                        if stat.S_ISREG(replaced):
                            os.fchmod(fd, stat.S_IMODE(replaced))
                    yield Draft(file, folder, partial, name)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(partial, dir_fd=folder)

    @contextlib.contextmanager
    def _parent(self, path: str, *, create: bool) -> Iterator[tuple[int, str]]:
        try:
            *folders, name = path_parts(path)
        except ValueError as error:
            raise WorkspaceError("bad_path", str(error)) from None
        fd = os.open(self.root, FOLDER)
        try:
            for folder in folders:
                if create:
                    with contextlib.suppress(FileExistsError):
                        os.mkdir(folder, dir_fd=fd)
                parent, fd = fd, os.open(folder, FOLDER, dir_fd=fd)
                os.close(parent)
            yield fd, name
        except OSError as error:
            raise _explain(error, path) from None
        finally:
            os.close(fd)

    def _files(self) -> Iterator[File]:
        for folder, below, names, fd in os.fwalk(self.root):
            if len(os.path.relpath(folder, self.root)) > MAX_PATH_CHARS:
                below.clear()
            for name in names:
                # A file may vanish meanwhile, or have a name that JSON and URLs cannot carry.
                with contextlib.suppress(OSError, ValueError):
                    path = Path(folder, name).relative_to(self.root).as_posix()
                    path_parts(path.encode().decode())
                    found = os.stat(name, dir_fd=fd, follow_symlinks=False)
                    if stat.S_ISREG(found.st_mode):
                        at = datetime.fromtimestamp(min(max(found.st_mtime, 0), LAST_MOMENT), UTC)
                        yield File(path=path, size=found.st_size, modified_at=at)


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
