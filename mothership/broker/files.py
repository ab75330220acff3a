"""The HTTP routes for a conversation's files.

They read the sandbox's workspace if the conversation has a ready sandbox, and otherwise its save.
Reading never starts a sandbox, and never postpones sleep.
"""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request
from fastapi.responses import StreamingResponse

from agent_runtime import protocol
from mothership import api
from mothership.asgi import UntilSent, as_download
from mothership.broker import views
from mothership.broker.dependencies import Broker, Owned, SignedIn
from mothership.errors import BadRequest

router = APIRouter(prefix="/v1/conversations/{conversation_id}", tags=["files"])

BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


async def _path(path: str) -> str:
    try:
        return "/".join(protocol.path_parts(path))
    except ValueError as error:
        raise BadRequest(str(error), code="bad_path") from None


WorkspacePath = Annotated[str, Depends(_path)]


@router.get("/files")
async def list_files(broker: Broker, conversation: Owned, after: str = "") -> api.Page[api.File]:
    """The workspace's regular files, by path, also while the conversation sleeps."""
    listing = await broker.reader.listing(conversation, after)
    items = [api.File.model_validate(file, from_attributes=True) for file in listing.files]
    return api.Page(items=items, next=items[-1].path if items and listing.more else None)


@router.get(
    "/files/{path:path}", response_class=StreamingResponse, responses={200: {"content": BYTES}}
)
async def read_file(
    broker: Broker, conversation: Owned, path: WorkspacePath, held: UntilSent
) -> StreamingResponse:
    size, chunks = await broker.reader.open(conversation, path, held)
    headers = as_download(path.rpartition("/")[2]) | {"Content-Length": str(size)}
    return StreamingResponse(chunks, 200, headers, "application/octet-stream")


@router.put(
    "/files/{path:path}", openapi_extra={"requestBody": {"content": BYTES, "required": True}}
)
async def write_file(
    broker: Broker,
    user: SignedIn,
    conversation: Owned,
    path: WorkspacePath,
    request: Request,
    if_none_match: Annotated[str | None, Header()] = None,
) -> api.File:
    """Write and save a file, whole or not at all, starting a sandbox if there is none.

    It replaces a file of that name, unless the request has `If-None-Match: *`.
    """
    async with broker.conversations.changing_files(user, conversation) as (ready, sandbox):
        size = await broker.saver.upload(
            ready, sandbox, path, request.stream(), keep_existing=if_none_match == "*"
        )
    return api.File(path=path, size=size, modified_at=datetime.now(UTC))


@router.delete("/files/{path:path}", status_code=204)
async def delete_file(
    broker: Broker, user: SignedIn, conversation: Owned, path: WorkspacePath
) -> None:
    """Delete a file from the workspace and from the save, starting a sandbox if there is none."""
    async with broker.conversations.changing_files(user, conversation) as (ready, sandbox):
        await broker.saver.remove(ready, sandbox, path)


@router.post("/sleep")
async def sleep_now(broker: Broker, user: SignedIn, conversation: Owned) -> api.Conversation:
    """Save the files and end the sandbox, unless it is in use or some cannot be saved."""
    await broker.conversations.sleep(conversation)
    return views.conversation(await broker.conversations.owned(user, conversation.id))
