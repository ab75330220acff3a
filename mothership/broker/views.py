"""What a client is shown of a conversation's row, and of a long list."""

from collections.abc import Callable
from typing import TypeVar

from mothership import api
from mothership.broker import details, file_transitions
from mothership.store.records import Conversation

T = TypeVar("T")


def page(found: list[T], limit: int, cursor: Callable[[T], str]) -> api.Page[T]:
    """Return the first `limit` items. Fetch one more, which shows whether a page follows."""
    items = found[:limit]
    return api.Page(items=items, next=cursor(items[-1]) if len(found) > limit else None)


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
        reason=details.reason(row.sandbox_detail),
        open_run=row.run.id if row.run else None,
        saving=_is_saving(row),
        files_kept_until=row.files_kept_until,
        unsaved=row.files.unsaved,
    )


def status(row: Conversation) -> api.Status:
    return api.Status(
        sandbox=row.sandbox_state,
        detail=row.sandbox_detail,
        reason=details.reason(row.sandbox_detail),
        files_kept_until=row.files_kept_until,
        unsaved=row.files.unsaved,
    )


def _is_saving(row: Conversation) -> bool:
    # After a save that failed as a whole, one stays due, but a client should not wait for it.
    has_failed = row.files.unsaved is not None and row.files.unsaved.count is None
    return file_transitions.is_save_due(row) and not has_failed
