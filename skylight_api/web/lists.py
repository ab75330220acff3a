"""Areas of interest and watch lists."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable
from typing import TypeVar

import structlog
from fastapi import APIRouter, FastAPI, Response

from skylight_api import queries
from skylight_api.errors import BadStore
from skylight_api.queries import Model
from skylight_api.records import Listing, Region, Removed, Watchlist
from skylight_api.store import Store, lists
from skylight_api.store.snapshots import Snapshot
from skylight_api.web import writing
from skylight_api.web.context import Caller, Calling

logger = structlog.get_logger()

SWEEP_SECONDS = 3600

Change = TypeVar("Change", bound=queries.Owned | queries.Restoration)


@contextlib.asynccontextmanager
async def _sweeping(app: FastAPI) -> AsyncIterator[None]:
    """Delete expired removals every hour, also for owners who never come back."""

    async def sweep() -> None:
        while True:
            await asyncio.to_thread(_delete_expired, app.state.backend.store)
            await asyncio.sleep(SWEEP_SECONDS)

    task = asyncio.create_task(sweep())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


router = APIRouter(prefix="/v1", tags=["areas and watch lists"], lifespan=_sweeping)


@router.get("/areas", response_model=Listing[Region])
async def list_areas(caller: Calling) -> Response:
    """Your areas of interest, and your organisations'. Each can be searched as a region."""
    return await _read(caller, lambda seen: (area.as_record() for area in lists.areas(seen)))


@router.post("/areas/add", response_model=Region)
async def add_area(caller: Calling, area: queries.NewArea) -> Response:
    """Saves an area. The same outline again changes nothing. A replaced one can be restored."""
    return await _edit(caller, lists.Editor.add_area, area)


@router.post("/areas/remove", response_model=Region)
async def remove_area(caller: Calling, area: queries.Owned) -> Response:
    """Returns the area with its outline. It can be restored for 30 days."""
    return await _edit(caller, lists.Editor.remove_area, area)


@router.get("/areas/removed", response_model=Listing[Removed])
async def list_removed_areas(caller: Calling) -> Response:
    """The areas that were removed or replaced, and can be restored."""
    return await _read(caller, lambda seen: lists.restorable(seen, "area"))


@router.post("/areas/restore", response_model=Region)
async def restore_area(caller: Calling, area: queries.Restoration) -> Response:
    """Brings back an area that was removed or replaced."""
    return await _edit(caller, lists.Editor.restore_area, area)


@router.get("/watchlists", response_model=Listing[Watchlist])
async def list_watchlists(caller: Calling) -> Response:
    """Your watch lists, and your organisations'."""
    return await _read(caller, lambda seen: (each.as_record() for each in lists.watchlists(seen)))


@router.post("/watchlists/add", response_model=Watchlist)
async def add_to_watchlist(caller: Calling, change: queries.WatchlistChange) -> Response:
    """Adds vessels to a list, and makes the list if there is none of that name.

    An entry replaces one of the same vessel that has the same start, or no dates.
    """
    return await _edit(caller, lists.Editor.watch, change)


@router.post("/watchlists/remove", response_model=Watchlist)
async def remove_from_watchlist(caller: Calling, change: queries.WatchlistChange) -> Response:
    """Returns the list as it is afterwards or, if the whole list goes, as it was.

    A whole list can be restored for 30 days.
    """
    return await _edit(caller, lists.Editor.unwatch, change)


@router.get("/watchlists/removed", response_model=Listing[Removed])
async def list_removed_watchlists(caller: Calling) -> Response:
    """The watch lists that were removed, and can be restored."""
    return await _read(caller, lambda seen: lists.restorable(seen, "watchlist"))


@router.post("/watchlists/restore", response_model=Watchlist)
async def restore_watchlist(caller: Calling, change: queries.Restoration) -> Response:
    """Brings back a watch list that was removed."""
    return await _edit(caller, lists.Editor.restore_watchlist, change)


async def _read(caller: Caller, items: Callable[[Snapshot], Iterable[Model]]) -> Response:
    def work() -> Response:
        with caller.snapshot() as snapshot:
            return writing.listing(items(snapshot), caller.language)

    return await caller.in_turn(caller.backend.list_lane, work)


async def _edit(
    caller: Caller, edit: Callable[[lists.Editor, Change], Model], change: Change
) -> Response:
    quota = caller.backend.settings.skylight_owner_quota_mib << 20
    editor = lists.Editor(caller.partition(change.owner), quota)
    return await caller.in_turn(
        caller.backend.list_lane, lambda: writing.one(edit(editor, change), caller.language)
    )


def _delete_expired(store: Store) -> None:
    for partition in store.private_partitions():
        try:
            lists.delete_expired(partition)
        except (BadStore, OSError) as error:
            logger.warning("expired areas and lists were not deleted", error=str(error))
