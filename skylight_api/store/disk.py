"""The names in a partition's folder, and the file system calls that the store relies on."""

import contextlib
import fcntl
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

LABEL = "manifest.json"
"""Names the owner and the format. Earlier formats had the whole manifest in it."""
TABLE = "table"
OUTLINES = "files"
DERIVED = "derived"
RETIRED = "retired"
SCRATCH = "scratch"
ACCOUNT = "account"
LAST_ERASURE = "last-erasure"
"""In the store's own folder."""


@contextlib.contextmanager
def locked(folder: Path, mode: int = fcntl.LOCK_EX) -> Iterator[os.stat_result]:
    """Hold a folder's lock. The kernel releases it when a process is killed."""
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, mode)
        yield os.fstat(descriptor)


def flush(*paths: Path) -> None:
    for path in paths:
        with _opened(path) as descriptor:
            os.fsync(descriptor)


def put(path: Path, content: bytes, scratch: Path) -> None:
    """Write a file whole or not at all."""
    partial = scratch / secrets.token_hex(8)
    partial.write_bytes(content)
    flush(partial)
    partial.replace(path)
    flush(path.parent)


def entries(folder: Path) -> list[Path]:
    """List a folder. One that does not exist is empty."""
    try:
        return list(folder.iterdir())
    except FileNotFoundError:
        return []


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
