"""Implements the file tools. These functions block, and each reads a bounded amount."""

import os
from typing import BinaryIO

from agent_runtime.errors import WorkspaceError
from agent_runtime.protocol import MAX_FILE_BYTES
from agent_runtime.workspace import Workspace

MAX_EDIT_BYTES = 4 * 1024 * 1024
CHUNK_BYTES = 256 * 1024
FOOTER_BYTES = 100


def read(workspace: Workspace, path: str, first: int, last: int | None, limit: int) -> str:
    if last is not None and last < first:
        raise ValueError("end_line comes before start_line.")
    with workspace.reading(_relative(workspace, path)) as file:
        _skip_lines(file, first - 1)
        data = file.read(limit)
    if not data:
        return "[The file is empty.]" if first == 1 else f"[The file has no line {first}.]"
    if b"\0" in data:
        raise ValueError(f"{path!r} is not text. Examine it with a command.")
    lines = data.decode(errors="replace").removesuffix("\n").split("\n")
    return _numbered(lines if last is None else lines[: last - first + 1], first, limit)


def write(workspace: Workspace, path: str, content: str) -> str:
    with workspace.writing(_relative(workspace, path)) as file:
        size = file.write(content.encode())
    return f"Wrote {size} bytes to {path}."


def edit(workspace: Workspace, path: str, old: str, new: str) -> str:
    with workspace.reading(_relative(workspace, path)) as file:
        data = file.read(MAX_EDIT_BYTES + 1)
    if len(data) > MAX_EDIT_BYTES:
        size = f"{MAX_EDIT_BYTES >> 20} MiB"
        raise WorkspaceError("too_large", f"{path!r} is over {size}. Change it with a command.")
    start = data.find(old.encode())
    if start < 0:
        raise ValueError(f"old_text does not occur in {path!r}.")
    if data.find(old.encode(), start + 1) >= 0:
        raise ValueError(f"old_text occurs more than once in {path!r}. Give more of what is near.")
    with workspace.writing(_relative(workspace, path)) as file:
        file.write(data.replace(old.encode(), new.encode()))
    return f"Edited {path}."


def _relative(workspace: Workspace, path: str) -> str:
    """Accept an absolute path in the workspace, since a model often copies one from output."""
    return path.removeprefix(f"{workspace.root}/")


def _skip_lines(file: BinaryIO, count: int) -> None:
    while count and (chunk := file.read(CHUNK_BYTES)):
        if file.tell() > MAX_FILE_BYTES:
            size = f"{MAX_FILE_BYTES >> 20} MiB"
            raise WorkspaceError("too_large", f"That line lies beyond {size}. Use a command.")
        found = chunk.count(b"\n")
        if found >= count:
            file.seek(-len(chunk.split(b"\n", count)[-1]), os.SEEK_CUR)
            return
        count -= found


def _numbered(lines: list[str], first: int, limit: int) -> str:
    page = b""
    room = limit - FOOTER_BYTES
    for number, line in enumerate(lines, first):
        entry = f"{number}\t{line}\n".encode()
        if len(page) + len(entry) <= room:
            page += entry
        elif page:
            return f"{page.decode()}[There is more. Continue with start_line={number}.]"
        else:
            start = entry[:room].decode(errors="ignore")
            return f"{start}\n[Line {number} is cut here. Read the rest of it with a command.]"
    return page.decode()
