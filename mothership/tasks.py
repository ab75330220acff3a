"""Ways to run coroutines beside each other."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine, Hashable, Iterator
from typing import Any, TypeVar

import structlog

from mothership.errors import Unavailable

logger = structlog.get_logger()

T = TypeVar("T")


@contextlib.contextmanager
def logging_outages(event: str, **about: object) -> Iterator[None]:
    """Log an outage and go on after the block, for work that is repeated later or is optional."""
    try:
        yield
    except Unavailable as error:
        logger.warning(event, **about, error=str(error))


@contextlib.contextmanager
def logging_failures(event: str, **about: object) -> Iterator[None]:
    """Like `logging_outages`, but survive any other error too, and log its traceback."""
    try:
        with logging_outages(event, **about):
            yield
    except Exception:
        logger.exception(event, **about)


async def first_of(*coroutines: Coroutine[Any, Any, T]) -> T:
    """Return or raise what the first to finish does, after cancelling the others."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        # Shielded, or a second cancel of the caller would interrupt their clean-up.
        await asyncio.shield(asyncio.gather(*tasks, return_exceptions=True))
    return next(task for task in tasks if task in done).result()


async def prepended(first: T, rest: AsyncIterator[T]) -> AsyncIterator[T]:
    yield first
    async for item in rest:
        yield item


async def wait_briefly(event: asyncio.Event, seconds: float) -> bool:
    """Wait for the event, but no longer than that, and clear it. Returns whether it was set."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    was_set = event.is_set()
    event.clear()
    return was_set


class Shared:
    """Lets all who ask at the same time wait for one run of the work."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._work = work
        self._running: asyncio.Task[None] | None = None

    def __call__(self) -> asyncio.Future[None]:
        """Start the work unless it is running. It goes on even if nobody waits for it."""
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._work())
        return asyncio.shield(self._running)


class Background:
    """At most one task for each key. A failure is only logged: the sweep starts the work again."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}

    def start(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._run(key, work))

    async def aclose(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            with logging_failures("background work failed", work=key):
                await work()
        finally:
            del self._tasks[key]
