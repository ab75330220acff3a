"""The HTTP routes for a sandbox's workspace. Files stream through, and are never stored."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request
from fastapi.responses import StreamingResponse

from agent_runtime import protocol
from mothership import api
from mothership.asgi import UntilSent, as_download
from mothership.broker.dependencies import Broker, Owned, SignedIn
from mothership.errors import BadRequest, Conflict, FileExists, NotFound
from mothership.turns import Turns

router = APIRouter(prefix="/v1/conversations/{conversation_id}/files", tags=["files"])

BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

_listings = Turns("listings", total=1024, per_user=4)


async def _path(path: str) -> str:
    try:
        return "/".join(protocol.path_parts(path))
    except ValueError as error:
        raise BadRequest(str(error), code="bad_path") from None


WorkspacePath = Annotated[str, Depends(_path)]


@router.get("")
async def list_files(
    broker: Broker, conversation: Owned, held: UntilSent, after: str = ""
) -> api.Page[api.File]:
    """The workspace's regular files, by path. Without a sandbox there are none."""
    await held.enter_async_context(broker.sweeper.attending(conversation))
    # A listing may be large, so it counts against the user's rate, and few may run at once.
    user_id = conversation.user_id
    async with (
        _listings.take(user_id),
        broker.conversations.connect(conversation, protocol.MAX_FRAME_BYTES) as runtime,
    ):
        if runtime is None:
            return api.Page(items=[])
        await runtime.send(protocol.ListFiles(after=after))
        try:
            listing = await runtime.receive(protocol.Listing)
        finally:
            await broker.shares.pace.spend(user_id, runtime.cost)
    items = [api.File.model_validate(file, from_attributes=True) for file in listing.files]
    return api.Page(items=items, next=items[-1].path if items and listing.more else None)


@router.get("/{path:path}", response_class=StreamingResponse, responses={200: {"content": BYTES}})
async def read_file(
    broker: Broker, conversation: Owned, path: WorkspacePath, held: UntilSent
) -> StreamingResponse:
    await held.enter_async_context(broker.sweeper.attending(conversation))
    runtime = await held.enter_async_context(broker.conversations.connect(conversation))
    if runtime is None:
        raise NotFound("The conversation has no sandbox now, and so no files.", code="no_sandbox")
    await runtime.send(protocol.ReadFile(path=path))
    size = (await runtime.receive(protocol.Contents)).size
    headers = as_download(path.rpartition("/")[2]) | {"Content-Length": str(size)}
    return StreamingResponse(runtime.receive_bytes(size), 200, headers, "application/octet-stream")


@router.put("/{path:path}", openapi_extra={"requestBody": {"content": BYTES, "required": True}})
async def write_file(
    broker: Broker,
    user: SignedIn,
    conversation: Owned,
    path: WorkspacePath,
    request: Request,
    held: UntilSent,
    if_none_match: Annotated[str | None, Header()] = None,
) -> api.File:
    """Write a file whole or not at all, starting a sandbox if there is none.

    It replaces a file of that name, unless the request has `If-None-Match: *`.
    """
    await held.enter_async_context(broker.sweeper.attending(conversation))
    conversation = await broker.conversations.provision(user, conversation)
    runtime = await held.enter_async_context(broker.conversations.connect(conversation))
    if runtime is None:
        raise Conflict("The sandbox was closed before the file arrived.", code="no_sandbox")
    await runtime.send(protocol.WriteFile(path=path))
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        await runtime.send(chunk)
    await runtime.send(protocol.KeepExisting() if if_none_match == "*" else protocol.Done())
    if (await runtime.receive(protocol.Done)).existed:
        raise FileExists(f"The workspace already has {path!r}. It was not replaced.")
    return api.File(path=path, size=size, modified_at=datetime.now(UTC))
