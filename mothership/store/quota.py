"""What counts against a user's storage quota, and the error for a write that does not fit.

The database keeps the count, so it holds across replicas and costs no round trip. A write adds its
cost to `conversations.stored`, and sets `conversations.quota` to the limit that it must respect,
or to null. A trigger carries both to the user's row in `storage`, whose check `within_quota` then
fails the whole write or lets it pass. Other triggers count each run's origin and each model call,
and subtract what is deleted. Migrations 0006 and 0008 have them. Packing lowers what a
run's events count: see packing.py.

Facts and allowances are not counted: facts have a limit of their own, and an allowance is one
row a day. Saved files have their own limits, in save_limits.py.
"""

from collections.abc import Iterable

from mothership.errors import TooManyRequests
from mothership.limits import reached
from mothership.store.records import Change

CODE = "storage_full"

# What a row and its index entries take at most, beside its text or its content.
CONVERSATION_BYTES = 16 * 1024
RUN_BYTES = 1024
ROW_BYTES = 200


def cost(events: Iterable[str], change: Change, *, starts_run: bool) -> int:
    """Return the bytes that a change adds to a conversation, given its events as stored."""
    total = RUN_BYTES + len((change.question or "").encode()) if starts_run else 0
    total += sum(len(event.encode()) + ROW_BYTES for event in events)
    return total + sum(len(attachment.content) + ROW_BYTES for attachment in change.attachments)


def refusal(quota_bytes: int) -> TooManyRequests:
    message = (
        f"That does not fit in the {quota_bytes >> 20:,} MiB that your conversations may take."
        " Delete some that you no longer need, and try again."
    )
    return reached("stored_mebibytes_per_user", message, code=CODE)
