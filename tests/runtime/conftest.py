import contextlib
import itertools

import pytest

from tests.runtime.saving import Shelf, sandbox_in


@pytest.fixture
async def new_sandbox(tmp_path):
    """Starts a runtime's file server on empty folders."""
    numbers = itertools.count()
    async with contextlib.AsyncExitStack() as running:

        async def start(**options):
            folder = tmp_path / f"sandbox-{next(numbers)}"
            return await running.enter_async_context(sandbox_in(folder, **options))

        yield start


@pytest.fixture
async def sandbox(new_sandbox):
    return await new_sandbox()


@pytest.fixture
def shelf():
    return Shelf()
