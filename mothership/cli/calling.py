"""Runs a small command's calls to the broker."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from mothership.client import Client

T = TypeVar("T")


def with_client(
    url: str | None, token: str | None, state: Path, action: Callable[["Client"], Awaitable[T]]
) -> T:
    """Run the action with a client that is signed in as those options say."""
    from mothership.login.access import find_access

    async def act() -> T:
        async with find_access(url, token, state).client() as client:
            return await action(client)

    return asyncio.run(act())
