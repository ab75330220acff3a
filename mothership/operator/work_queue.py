"""The queue of sandboxes to reconcile. It retries failures, which kopf's event handlers do not."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NoReturn

from mothership.tasks import logging_failures

FIRST_RETRY_SECONDS = 0.1
LAST_RETRY_SECONDS = 10.0


class WorkQueue:
    """A name waits here at most once, and is never handled by two workers at a time."""

    def __init__(self, handle: Callable[[str], Awaitable[None]]) -> None:
        self._handle = handle
        self._queue: asyncio.Queue[str] = asyncio.Queue()
        self._wanted: set[str] = set()
        self._active: set[str] = set()
        self._delays: dict[str, float] = {}

    def add(self, name: str) -> None:
        """Queue a name. If it is being handled or is waiting to be retried, it is queued after."""
        if name not in self._wanted and name not in self._active:
            self._queue.put_nowait(name)
        self._wanted.add(name)

    async def work(self) -> NoReturn:
        while True:
            name = await self._queue.get()
            self._wanted.discard(name)
            self._active.add(name)
            with logging_failures("reconcile failed", sandbox=name):
                await self._handle(name)
                self._delays.pop(name, None)
                self._release(name)
                continue
            self._retry_later(name)

    def _retry_later(self, name: str) -> None:
        delay = self._delays.get(name, FIRST_RETRY_SECONDS)
        self._delays[name] = min(2 * delay, LAST_RETRY_SECONDS)
        self._wanted.add(name)
        asyncio.get_running_loop().call_later(delay, self._release, name)

    def _release(self, name: str) -> None:
        self._active.discard(name)
        if name in self._wanted:
            self._queue.put_nowait(name)
