import asyncio
import contextlib

import pytest

from mothership.errors import Unavailable
from mothership.operator.work_queue import WorkQueue


@contextlib.asynccontextmanager
async def working(handle):
    queue = WorkQueue(handle)
    async with asyncio.timeout(5), asyncio.TaskGroup() as group:
        workers = [group.create_task(queue.work()) for _ in range(3)]
        yield queue
        for worker in workers:
            worker.cancel()


async def test_news_during_a_reconcile_brings_one_more_and_only_afterwards():
    started, release = asyncio.Queue(), asyncio.Event()

    async def handle(name):
        started.put_nowait(name)
        await release.wait()

    async with working(handle) as queue:
        queue.add("one")
        assert await started.get() == "one"
        for name in ("one", "one", "other"):
            queue.add(name)
        assert await started.get() == "other"
        release.set()
        assert await started.get() == "one"
        queue.add("last")
        assert await started.get() == "last"


@pytest.mark.parametrize("error", [Unavailable("The API is away."), KeyError("a bug")])
async def test_a_failed_reconcile_is_repeated_without_another_event(error):
    errors, done = [error, error], asyncio.Queue()

    async def handle(name):
        if errors:
            raise errors.pop()
        done.put_nowait(name)

    async with working(handle) as queue:
        queue.add("one")
        assert await done.get() == "one"
