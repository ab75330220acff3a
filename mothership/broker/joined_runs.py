"""Reads runs with their text joined, for the `transcript` route, for history and for reports."""

from collections.abc import AsyncIterator

from mothership import shares
from mothership.limits import Pace
from mothership.store import Store
from mothership.store.records import Conversation
from mothership.store.transcripts import Joined


async def read(
    store: Store, pace: Pace, conversation: Conversation, after: int, until: int
) -> AsyncIterator[Joined]:
    """Yield the joined events of a range, a bounded amount at a time, at the user's pace."""
    async for joined in store.transcripts.joined(conversation.id, after, until):
        cost = shares.cost_of_parsing(joined.chars_read, joined.events_read)
        await pace.spend(conversation.user_id, cost)
        yield joined
