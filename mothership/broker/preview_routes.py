"""The HTTP route for the preview of an attachment."""

from fastapi import APIRouter

from mothership.broker import previews
from mothership.broker.dependencies import Broker, Owned
from mothership.errors import NotFound
from mothership.shares import REQUESTS_WAITING
from mothership.store.records import is_id
from mothership.turns import Turns

router = APIRouter(prefix="/v1/conversations", tags=["conversations"])

# Each holds a whole attachment in memory, so all apps in the process share these.
_reading = Turns("previews", total=8, per_user=2, waiting=REQUESTS_WAITING)


@router.get("/{conversation_id}/attachments/{attachment_id}/preview")
async def preview_attachment(
    broker: Broker, conversation: Owned, attachment_id: str
) -> previews.Preview:
    """The start of an attached table or text, as the report shows it, and what was left out."""
    user_id = conversation.user_id
    async with _reading.take(user_id):
        await broker.shares.pace.spend(user_id, 0)  # Waits out the cost of earlier previews.
        found = is_id(attachment_id) and await broker.store.attachments(
            conversation.id, attachment_id
        )
        if not found:
            raise NotFound("The conversation has no such attachment.")
        file = found[0]
        return await broker.checker.in_thread(user_id, previews.read, file.name, file.content)
