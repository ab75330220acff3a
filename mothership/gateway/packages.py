"""A read-only view of the package index, so that `pip install` works with no other network.

An index may keep its files on any host. Its links are replaced by ones to the gateway, and a file
is found again by its name on the project's page. So a sandbox never chooses an address.
"""

import asyncio
import gzip
import io
import re
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import StreamingResponse

from mothership import forwarding
from mothership.asgi import UntilSent, while_connected
from mothership.errors import Forbidden, NotFound
from mothership.gateway.access import CurrentCaller, Gateway
from mothership.gateway.index import SERVER, SIMPLE_JSON, Index

router = APIRouter(prefix="/packages")

PROJECT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
METADATA = ".metadata"


async def _index(gateway: Gateway, caller: CurrentCaller, project: str, request: Request) -> Index:
    """Return this gateway's index, if the caller may ask it about that project."""
    if not caller.profile.package_index:
        raise Forbidden("This agent may not install packages (its packageIndex is off).")
    if not PROJECT_NAME.fullmatch(project):
        raise NotFound("That is not the name of a project.")
    if not hasattr(request.app.state, "index"):
        request.app.state.index = Index(gateway.http, gateway.settings.package_index_url)
    index: Index = request.app.state.index
    return index


AllowedIndex = Annotated[Index, Depends(_index)]


@router.get("/simple/{project}/")
async def list_project(
    index: AllowedIndex, caller: CurrentCaller, project: str, request: Request, held: UntilSent
) -> StreamingResponse:
    user = caller.conversation.user_id
    listing = await while_connected(request, index.listing(user, project, held))
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return StreamingResponse(_unzipped(listing), media_type=SIMPLE_JSON)
    headers = {"content-encoding": "gzip", "content-length": str(len(listing))}
    return StreamingResponse(forwarding.in_slices(listing), headers=headers, media_type=SIMPLE_JSON)


@router.get("/simple/{project}/{filename}")
async def download(
    index: AllowedIndex,
    caller: CurrentCaller,
    project: str,
    filename: str,
    request: Request,
    held: UntilSent,
) -> StreamingResponse:
    """Send a listed file, or the metadata that an index keeps at its address plus `.metadata`."""
    user, listed = caller.conversation.user_id, filename.removesuffix(METADATA)
    address = await while_connected(request, index.address_of(user, project, listed))
    if address is None:
        raise NotFound(f"The package index lists no such file for {project!r}.")
    if filename != listed:
        path, mark, query = address.partition("?")
        address = path + METADATA + mark + query
    return forwarding.relay(await index.get(address, {}, held), SERVER)


async def _unzipped(listing: bytes) -> AsyncIterator[bytes]:
    with gzip.open(io.BytesIO(listing)) as file:
        for chunk in iter(lambda: file.read(forwarding.SLICE_BYTES), b""):
            yield chunk
            await asyncio.sleep(0)  # Sending to a fast reader would never yield to other tasks.
