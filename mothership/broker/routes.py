"""The HTTP routes for conversations."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from mothership import api
from mothership.asgi import as_download, while_connected
from mothership.broker import transcript_routes, views
from mothership.broker.dependencies import Broker, Owned, SignedIn
from mothership.errors import BadRequest, NotFound
from mothership.store.records import Conversation, is_id
from mothership.turns import Turns

router = APIRouter(prefix="/v1/conversations", tags=["conversations"])
router.include_router(transcript_routes.router)

CURSOR_TIME = "%Y%m%dT%H%M%S%f"

# A search may read all of a user's questions, so all apps in the process share these.
_searching = Turns("searches", total=4, per_user=1, rests=True)


@router.post("", status_code=201)
async def create_conversation(
    broker: Broker, user: SignedIn, request: api.NewConversation
) -> api.Conversation:
    """Open a conversation, and start its sandbox."""
    return views.conversation(await broker.conversations.create(user, request))


@router.get("")
async def list_conversations(
    broker: Broker,
    user: SignedIn,
    request: Request,
    after: str | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    q: Annotated[str, Query(max_length=api.MAX_SEARCH_CHARS)] = "",
    order: api.ConversationOrder = "created",
) -> api.Page[api.Conversation]:
    """The user's conversations, latest first: by `created_at`, or by `updated_at`.

    With `q`, only those whose title and questions have all of its words, in any order and whatever
    their case and accents. No character is a wildcard.
    """
    before = _parse_cursor(after) if after else None
    find = partial(broker.store.listing.of_user, user.id, before, limit + 1, order, q)

    async def search() -> list[Conversation]:
        async with _searching.take(user.id):
            return await find()

    # The page abandons a search as soon as the user types on.
    found = await (while_connected(request, search()) if q else find())
    listed = [views.conversation(row) for row in found]
    return views.page(listed, limit, lambda last: _cursor(last, order))


@router.get("/{conversation_id}")
async def get_conversation(conversation: Owned) -> api.Conversation:
    return views.conversation(conversation)


@router.patch("/{conversation_id}")
async def rename_conversation(
    broker: Broker, conversation: Owned, renaming: api.Renaming
) -> api.Conversation:
    return views.conversation(await broker.conversations.rename(conversation, renaming.title))


@router.post("/{conversation_id}/close")
async def close_sandbox(broker: Broker, user: SignedIn, conversation: Owned) -> api.Conversation:
    """Destroy the sandbox and its files, saved ones too, and keep the transcript."""
    await broker.conversations.close(conversation)
    return views.conversation(await broker.conversations.owned(user, conversation.id))


@router.delete("/{conversation_id}", status_code=204)
async def delete_conversation(broker: Broker, conversation: Owned) -> None:
    """Destroy the sandbox and the transcript."""
    await broker.conversations.delete(conversation)


@router.get("/{conversation_id}/attachments/{attachment_id}", response_class=Response)
async def read_attachment(broker: Broker, conversation: Owned, attachment_id: str) -> Response:
    """The bytes that an `attachment` event names. They last as long as the transcript."""
    found = is_id(attachment_id) and await broker.store.attachments(conversation.id, attachment_id)
    if not found:
        raise NotFound("The conversation has no such attachment.")
    return Response(found[0].content, 200, as_download(found[0].name), "application/octet-stream")


@router.get("/{conversation_id}/usage")
async def list_usage(broker: Broker, conversation: Owned) -> api.Page[api.Usage]:
    """The tokens that the conversation has used, by model."""
    return api.Page(items=await broker.store.traces.usage(conversation.id))


@router.get("/{conversation_id}/runs")
async def list_runs(
    broker: Broker,
    conversation: Owned,
    after: Annotated[int, Query(ge=0, le=api.MAX_SEQ)] = 0,
    limit: Annotated[int, Query(ge=1, le=100)] = 100,
) -> api.Page[api.Trace]:
    """What each run ran on and what it spent, from the first that started after that `seq`."""
    found = await broker.store.traces.of_runs(conversation.id, after, limit + 1)
    return views.page(found, limit, lambda last: str(last.seq))


def _cursor(last: api.Conversation, order: api.ConversationOrder) -> str:
    time = last.created_at if order == "created" else last.updated_at
    return f"{time.strftime(CURSOR_TIME)}_{last.id}"


def _parse_cursor(cursor: str) -> tuple[datetime, str]:
    time, _, conversation_id = cursor.partition("_")
    try:
        if is_id(conversation_id):
            return datetime.strptime(time, CURSOR_TIME).replace(tzinfo=UTC), conversation_id
    except ValueError:
        pass
    raise BadRequest("`after` must be the `next` of an earlier page.")
