"""Opens DuckDB in memory. Its own file format would allow only one process at a time."""

import atexit
import contextlib
import os
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Iterator

import duckdb

from skylight_api import stopping

Connection = duckdb.DuckDBPyConnection

FOR_A_COMMAND = "SET memory_limit = '512MB'; SET threads = least(current_setting('threads'), 4);"
FOR_A_REQUEST = """
    SET memory_limit = '192MB'; SET max_temp_directory_size = '4GB';
    SET threads = least(greatest(current_setting('threads') // 2, 1), 2);
"""
"""A request shares its process and its cores with other users' requests."""
BRIEF_SECONDS = 1.0


class _Engine:
    """One instance of DuckDB, with a private folder to spill to when it is past its memory."""

    def __init__(self, settings: str) -> None:
        self._spill = tempfile.TemporaryDirectory(prefix="skylight-")
        config: dict[str, str | bool | int | float | list[str]] = {
            "temp_directory": self._spill.name,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,  # It would keep a user's data after their query.
        }
        self.root = duckdb.connect(config=config)
        self.root.execute(f"SET GLOBAL TimeZone = 'UTC'; {settings}")

    def close(self) -> None:
        self.root.close()
        self._spill.cleanup()


_idle: defaultdict[tuple[str, int], deque[_Engine]] = defaultdict(deque)
"""Idle engines, by their settings and priority. Of each kind, there are never more than have been
in use at once."""


@contextlib.contextmanager
def connect(*, files: bool = True) -> Iterator[Connection]:
    """Open an empty database, which is gone after the block. Without `files` it can open none.

    Within a request's job it has less memory and fewer threads, and it stops with the job.
    """
    stopping.check()
    job = stopping.current()
    settings = FOR_A_REQUEST if job else FOR_A_COMMAND
    settings += "" if files else "SET enable_external_access = false"
    with _borrow(settings) as engine:
        # Tables go into a database of this block's own, and temporary objects into its connection.
        engine.root.execute("ATTACH ':memory:' AS work")
        with engine.root.cursor() as connection:
            connection.execute("USE work; SET enable_progress_bar = false")
            with job.interrupting(connection.interrupt) if job else contextlib.nullcontext():
                yield connection
        engine.root.execute("DETACH work")


@contextlib.contextmanager
def _borrow(settings: str) -> Iterator[_Engine]:
    """Lend an engine to one block. Starting one takes longer than a small query, so it is reused.

    After an error it is closed, since its state is unknown. After long work it is closed too, to
    give its memory back.
    """
    # An engine's threads inherit the priority of the thread that starts it. On Linux, this call
    # gives the calling thread's own.
    idle = _idle[settings, os.getpriority(os.PRIO_PROCESS, 0)]
    try:
        engine = idle.pop()
    except IndexError:
        engine = _Engine(settings)
    began = time.monotonic()
    try:
        yield engine
    except BaseException:
        engine.close()
        raise
    if time.monotonic() - began < BRIEF_SECONDS:
        idle.append(engine)
    else:
        engine.close()


@atexit.register
def _close_idle() -> None:
    for engines in _idle.values():
        while engines:
            engines.pop().close()
