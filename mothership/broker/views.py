"""What a client is shown of a conversation's row."""

from mothership import api
from mothership.store.records import Conversation


def conversation(row: Conversation) -> api.Conversation:
    return api.Conversation(
        id=row.id,
        agent=row.agent,
        title=row.title,
        created_at=row.created_at,
        updated_at=row.updated_at,
        last_seq=row.last_seq,
        sandbox=row.sandbox_state,
        detail=row.sandbox_detail,
        open_run=row.run.id if row.run else None,
    )


def status(row: Conversation) -> api.Status:
    return api.Status(sandbox=row.sandbox_state, detail=row.sandbox_detail)
