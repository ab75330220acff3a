"""The transitions that decide what happens to a conversation's files, and when it sleeps.

The row names the current *save*: the files as they were last copied out of the sandbox. A
conversation *sleeps* when its sandbox is closed and its save is kept. Like those in `transitions`,
these functions are pure, and decline if they no longer apply.

Most of these changes are *quiet*: they leave `updated_at` alone, since the user did nothing.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from mothership.api import Unsaved
from mothership.broker import details, transitions
from mothership.store.records import Change, Conversation

TRANSFER_LEASE = timedelta(seconds=30)
"""A transfer that is not renewed for this long has lost its replica."""


# Saving


@dataclass(frozen=True)
class Attempt:
    """One attempt to save, as it began."""

    sandbox: str
    base: int | None
    """The save that was current."""
    seq: int
    """It covers the runs that had ended by this `seq`."""
    keep_for: timedelta


def is_save_due(conversation: Conversation) -> bool:
    """Say whether a run has ended since the last save began."""
    return conversation.ready_sandbox is not None and transitions.has_unsaved_run(conversation)


def may_save(conversation: Conversation, sandbox: str) -> bool:
    """Say whether that sandbox may replace the save. It must have started from those files."""
    has_the_files = conversation.save_id is None or conversation.files.holder == sandbox
    return conversation.ready_sandbox == sandbox and has_the_files


def commit_save(
    conversation: Conversation,
    now: datetime,
    attempt: Attempt,
    unsaved: Unsaved | None,
    number: int,
    entries: int,
) -> Change | None:
    """Make the save with that number current. One with no entries leaves the row without a save."""
    checked = record_no_change(conversation, now, attempt, unsaved)
    if checked is None:
        return None
    saved = _with(checked.conversation, holder=attempt.sandbox, entries=entries)
    saved = replace(saved, save_id=number if entries else None)
    return Change(transitions.keep_files(saved, attempt.keep_for), is_quiet=True)


def record_no_change(
    conversation: Conversation, now: datetime, attempt: Attempt, unsaved: Unsaved | None
) -> Change | None:
    """Record that the current save is up to date, apart from what is `unsaved`."""
    if not may_save(conversation, attempt.sandbox) or conversation.save_id != attempt.base:
        return None
    seq = max(attempt.seq, conversation.files.saved_seq)
    checked = _with(conversation, saved_seq=seq, unsaved=unsaved)
    return Change(transitions.keep_files(checked, attempt.keep_for), is_quiet=True)


def record_no_files(conversation: Conversation, now: datetime, attempt: Attempt) -> Change | None:
    """Record, a little late, that a sandbox had no files. What was found since then stands."""
    return record_no_change(conversation, now, attempt, conversation.files.unsaved)


def record_failed_save(
    conversation: Conversation, now: datetime, attempt: Attempt, unsaved: Unsaved
) -> Change | None:
    """Tell the user that the files are not saved, unless another attempt has since succeeded."""
    is_overtaken = (
        conversation.save_id != attempt.base or conversation.files.saved_seq > attempt.seq
    )
    if conversation.ready_sandbox != attempt.sandbox or is_overtaken:
        return None
    failed = transitions.keep_files(_with(conversation, unsaved=unsaved), attempt.keep_for)
    return None if failed == conversation else Change(failed, is_quiet=True)


# Transfers. An upload or a long download holds a lease in the row, so that no replica cuts it off.


def begin_upload(
    conversation: Conversation, now: datetime, fresh: str | None, transfer: str
) -> Change | None:
    """Take a lease on the live sandbox, or else on `fresh`. Decline with neither."""
    with_sandbox = transitions.ensure_sandbox(conversation, now, fresh)
    return with_sandbox and Change(_leased(with_sandbox.conversation, now, transfer))


def renew_transfer(conversation: Conversation, now: datetime, transfer: str) -> Change | None:
    if conversation.live_sandbox is None:
        return None
    return Change(_leased(conversation, now, transfer), is_quiet=True)


def end_download(conversation: Conversation, now: datetime, transfer: str) -> Change | None:
    leases = _leases(conversation, now)
    if leases.pop(transfer, None) is None:
        return None
    return Change(_with(conversation, transfers=leases), is_quiet=True)


def end_upload(
    conversation: Conversation, now: datetime, transfer: str, keep_for: timedelta
) -> Change | None:
    """Give up the lease. The time until sleep, and that for which files are kept, start again."""
    ended = end_download(conversation, now, transfer)
    if ended is None:
        return None
    used = replace(ended.conversation, attended_at=now)
    return Change(transitions.keep_files(used, keep_for), is_quiet=True)


def _leased(conversation: Conversation, now: datetime, transfer: str) -> Conversation:
    leases = _leases(conversation, now) | {transfer: now + TRANSFER_LEASE}
    return _with(conversation, transfers=leases)


def _leases(conversation: Conversation, now: datetime) -> dict[str, datetime]:
    return {id: until for id, until in conversation.files.transfers.items() if until > now}


# Sleeping


def is_idle(conversation: Conversation, now: datetime) -> bool:
    """Say whether the conversation has a sandbox, and neither a run nor a transfer."""
    return bool(conversation.sandbox) and not (conversation.run or _leases(conversation, now))


def may_sleep(conversation: Conversation, now: datetime) -> bool:
    """Say whether the sandbox is idle, and is not known to hold files that cannot be saved."""
    holds_unsaved = conversation.ready_sandbox and conversation.files.unsaved
    return is_idle(conversation, now) and not holds_unsaved


def fall_asleep(conversation: Conversation, now: datetime, seen: Conversation) -> Change | None:
    """Close the sandbox and keep the save, unless anything has happened since `seen`.

    `seen` is the row from before the sandbox's last save began.
    """
    if _use(conversation) != _use(seen) or not may_sleep(conversation, now):
        return None
    if is_save_due(conversation):
        return None
    assert conversation.sandbox is not None
    detail = details.ASLEEP if conversation.save_id else details.UNUSED
    closed = transitions.close_sandbox(conversation, now, conversation.sandbox, detail)
    return closed and replace(closed, is_quiet=True)


def _use(conversation: Conversation) -> tuple[object, ...]:
    """Return what changes when a sandbox is replaced, becomes ready, or gets a run or an upload."""
    sandbox = conversation.sandbox, conversation.sandbox_state
    return sandbox, conversation.attended_at, conversation.last_seq


# Removing the files


def close_for_user(conversation: Conversation, now: datetime, sandbox: str | None) -> Change | None:
    """Remove the save, and close that sandbox. Decline if the row's sandbox is another."""
    if conversation.sandbox != sandbox:
        return None
    emptied = transitions.without_files(conversation)
    if sandbox is None:
        closed = replace(emptied, sandbox_detail=details.CLOSED)
        return Change(closed, is_quiet=conversation.save_id is None)
    return transitions.close_sandbox(emptied, now, sandbox, details.CLOSED) or Change(emptied)


def expire_files(conversation: Conversation, now: datetime) -> Change | None:
    """Remove a save whose time is up, unless a sandbox is using it."""
    until = conversation.files_kept_until
    if until is None or conversation.live_sandbox:
        return None
    emptied = transitions.without_files(conversation)
    if conversation.sandbox_detail == details.CLOSED:  # By a broker of the first release.
        return Change(emptied, is_quiet=True)
    if until > now:
        return None
    return Change(replace(emptied, sandbox_detail=details.FILES_EXPIRED), is_quiet=True)


def _with(conversation: Conversation, **fields: object) -> Conversation:
    return replace(conversation, files=conversation.files.model_copy(update=fields))
