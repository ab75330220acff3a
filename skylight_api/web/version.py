"""Lets a client that holds results learn cheaply whether they are out of date."""

from fastapi import APIRouter

from skylight_api.queries import Model
from skylight_api.web.context import Calling

router = APIRouter(prefix="/v1/version", tags=["queries"])


class Version(Model):
    version: str
    """Changes with any load, area or watch list that you can see. It says nothing of Skylight."""


@router.get("")
async def get_version(caller: Calling) -> Version:
    """The state of the local store, as you see it."""

    def read() -> Version:
        with caller.snapshot() as snapshot:
            return Version(version=snapshot.version)

    return await caller.in_turn(caller.backend.list_lane, read)
