"""Every way in which a conversation changes.

A *transition* takes the conversation's row and the time, and returns a `Change`: the new row, and
the events to add to the transcript. It does no I/O and reads no clock. `Store.change` stores the
result in one transaction if the row is still the same, and otherwise calls the transition again.

A transition *declines*, by returning None, if it no longer applies to the row. So when two
replicas try the same one, or one acts on old news, nothing is changed twice.

The events are those of the AG-UI protocol, and an event's `seq` is its number in the transcript.

A transition that would end a run with messages only *stops* it, since they need their checks
first. Store such a transition with `Checker.stop`, which goes on to `settle`.

The transitions for saving and sleeping are in `file_transitions`.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from ag_ui import core as ag_ui

from agent_runtime import protocol
from mothership.api import Message, NewConversation
from mothership.broker import details
from mothership.broker.events import for_storing, track_open_parts, with_short_numbers
from mothership.broker.unsaved_files import ENDED_BEFORE_SAVE
from mothership.errors import Conflict, Duplicate, RestoreFailed, SandboxFailed
from mothership.figures import Check
from mothership.sandboxes.connection import broken_protocol
from mothership.store import quota
from mothership.store.facts import MAX_PENDING
from mothership.store.file_state import FileState
from mothership.store.folding import fold
from mothership.store.records import Change, Conversation, FurtherRequest, OpenRun, Stop
from mothership.transcript import custom_event

Reason = Literal["unsupported", "cut"]

TITLE_CHARS = 80


def failure(code: str, message: str) -> protocol.Ending:
    return protocol.Ending(failure=protocol.Failure(code=code, message=message[:2000]))


CANCELLED = protocol.Ending(cancelled=True)
STORAGE_FULL = failure(
    quota.CODE,
    "The run was stopped, because your conversations take all of the storage that you may use."
    " Delete some that you no longer need, and try again.",
)
# A sandbox can make up any code, so only these reach a log or a metric.
LOGGED_CODES = frozenset(
    {"sandbox_failed", "sandbox_closed", "no_model", "commands_off", "time_limit", "output_limit"}
    | {"daily_limit", "model_unavailable", "model_overloaded", "model_rate_limited"}
    | {"model_rejected", "model_stream_cut", quota.CODE, RestoreFailed.code}
)


@dataclass(frozen=True)
class OutputLimits:
    """The most that a sandbox may send in one run."""

    events: int
    mebibytes: int


@dataclass(frozen=True)
class Withdrawal:
    reason: Reason
    message_ids: list[str]
    request: str
    """What the agent is told."""


def new_conversation(
    id: str, now: datetime, user_id: str, request: NewConversation
) -> Conversation:
    """Return a conversation's first row. The caller adds the name of its sandbox."""
    return Conversation(
        id=id,
        user_id=user_id,
        agent=request.agent,
        title=request.title,
        created_at=now,
        updated_at=now,
        attended_at=now,
        last_seq=0,
        sandbox=None,
        sandbox_state="starting",
        sandbox_detail="",
        run=None,
    )


def rename(conversation: Conversation, now: datetime, title: str) -> Change:
    return Change(replace(conversation, title=title))


# Runs


def start_run(
    conversation: Conversation, now: datetime, fresh: str | None, message: Message
) -> Change | None:
    """Open a run for a message, in the live sandbox or else in `fresh`. Decline with neither.

    The message is stored inside the `RUN_STARTED` event, which is the client's acknowledgement.
    A message that has the id of an earlier run is refused by a unique key in the database.
    """
    if conversation.run and conversation.run.id == message.id:
        raise Duplicate
    if conversation.run:
        raise Conflict("A run is in progress. Wait for its end, or cancel it.", code="busy")
    with_sandbox = ensure_sandbox(conversation, now, fresh)
    if with_sandbox is None:
        return None
    started = ag_ui.RunStartedEvent(
        timestamp=int(now.timestamp() * 1000),
        thread_id=conversation.id,
        run_id=message.id,
        input=ag_ui.RunAgentInput(
            thread_id=conversation.id,
            run_id=message.id,
            state=message.state,
            messages=[ag_ui.UserMessage(id=message.id, content=message.text)],
            tools=[],
            context=[],
        ),
    )
    run = OpenRun(
        id=message.id,
        number=conversation.last_seq + 1,
        started_at=now,
        has_messages=False,
        receipts_before=conversation.receipts,
    )
    title = conversation.title or _title(message.text)
    running = replace(with_sandbox.conversation, title=title, run=run)
    event = with_short_numbers(started.model_dump_json(by_alias=True))
    return Change(running, [event], question=fold(message.text))


def append(
    conversation: Conversation,
    now: datetime,
    seen: OpenRun,
    batch: protocol.Batch,
    limits: OutputLimits,
    *,
    may_ask_again: bool = False,
) -> Change | None:
    """Validate a batch of events from the sandbox, add it, and stop the run if the batch says so.

    `seen` is the run as it was when the batch was requested. If the row's run differs, another
    replica has stored this batch or stopped the run, and this declines. `may_ask_again` says
    whether the answer may be withdrawn, if this batch is its last.
    """
    if conversation.run != seen or seen.stop:
        return None
    events, attachments, proposals = for_storing(batch.events, seen.id)

    # The runtime was told these two limits, so exceeding one means that it is compromised.
    costs = (event.cost for event in batch.events if isinstance(event, protocol.Attachment))
    attached, proposed = conversation.attached + sum(costs), seen.proposals + len(proposals)
    if attached > protocol.ATTACHMENT_QUOTA_BYTES:
        raise broken_protocol("an attachment is over the conversation's quota")
    if proposed > MAX_PENDING:
        raise broken_protocol("it proposed more facts than there is room for")

    cursor, size = seen.cursor + len(events), seen.size + sum(len(e.encode()) for e in events)
    if size > limits.mebibytes << 20:
        message = f"The run was stopped at its limit of {limits.mebibytes} MiB of output."
        return _stop(conversation, now, Stop(ending=failure("output_limit", message)))
    if cursor > limits.events:
        message = f"The run was stopped at its limit of {limits.events:,} events."
        return _stop(conversation, now, Stop(ending=failure("output_limit", message)))

    run = track_open_parts(seen, batch.events).model_copy(
        update={"cursor": cursor, "size": size, "proposals": proposed}
    )
    advanced = replace(conversation, run=run, attached=attached)

    def ended_by(ending: protocol.Ending) -> Change:
        end = _stop(advanced, now, Stop(ending=ending, may_ask_again=may_ask_again))
        assert end is not None  # The run had not stopped.
        return Change(end.conversation, events + end.events, attachments, proposals, end.outcome)

    if batch.ending:
        return ended_by(batch.ending)
    # The batch that exceeds the user's storage quota is still stored, and is the run's last.
    return Change(advanced, events, attachments, proposals, if_full=lambda: ended_by(STORAGE_FULL))


def end_run(
    conversation: Conversation, now: datetime, run_id: str, ending: protocol.Ending
) -> Change | None:
    if conversation.run is None or conversation.run.id != run_id:
        return None
    return _stop(conversation, now, Stop(ending=ending))


def settle(
    conversation: Conversation,
    now: datetime,
    seen: Conversation,
    checks: list[Check],
    decision: Withdrawal | protocol.Ending | None,
) -> Change | None:
    """Add checks to the run. If it has stopped, also withdraw its answer or end it, as decided.

    This declines if the run or the transcript has changed since `seen`, on which all that rests.
    """
    run = conversation.run
    if run is None or (run, conversation.last_seq) != (seen.run, seen.last_seq):
        return None
    events = [custom_event("check", check.to_value()) for check in checks]
    # A check can be many times as long as its message, so it counts towards the limit on output.
    run = run.model_copy(update={"size": run.size + sum(len(each.encode()) for each in events)})

    if isinstance(decision, Withdrawal):
        for id in decision.message_ids:
            events.append(custom_event("withdrawn", {"messageId": id, "reason": decision.reason}))
        number = conversation.last_seq + len(events)
        further = FurtherRequest(number=number, text=decision.request, cursor=run.cursor)
        run = run.model_copy(update={"further": further, "stop": None})
    elif decision and run.stop:
        end = _end(conversation, now, run.stop.model_copy(update={"ending": decision}))
        return replace(end, events=events + end.events)
    return Change(replace(conversation, run=run), events)


# Sandboxes. One goes from "starting" to "ready", and from either to "failed" or "closed".


def ensure_sandbox(conversation: Conversation, now: datetime, fresh: str | None) -> Change | None:
    """Keep the live (starting or ready) sandbox, or else name `fresh`. Decline if that is None."""
    conversation = replace(conversation, attended_at=now)
    if conversation.live_sandbox:
        return Change(conversation)
    if fresh is None:
        return None
    if conversation.sandbox_detail == details.CLOSED:
        # A broker of the first release knows of no save, and so leaves it when the user closes.
        conversation = without_files(conversation)
    return Change(replace(conversation, sandbox=fresh, sandbox_state="starting", sandbox_detail=""))


def replace_sandbox(
    conversation: Conversation, now: datetime, sandbox: str, fresh: str
) -> Change | None:
    """Name `fresh` in place of a warm sandbox that could not be claimed, and so was never used."""
    if not conversation.is_waiting_for(sandbox):
        return None
    return Change(replace(conversation, sandbox=fresh))


def record_progress(
    conversation: Conversation, now: datetime, sandbox: str, detail: str
) -> Change | None:
    if not conversation.is_waiting_for(sandbox):
        return None
    return Change(replace(conversation, sandbox_detail=detail))


def record_ready(
    conversation: Conversation,
    now: datetime,
    sandbox: str,
    token_digest: str | None,
    restored: int | None,
    keep_for: timedelta,
) -> Change | None:
    """Mark the sandbox as ready. Decline unless `restored`, the save that it has, is current."""
    if not conversation.is_waiting_for(sandbox) or conversation.save_id != restored:
        return None
    files = FileState(
        holder=sandbox,
        entries=conversation.files.entries,
        saved_seq=ended_seq(conversation),
        lost_changes=conversation.files.lost_changes,
        transfers=conversation.files.transfers,
    )
    ready = replace(conversation, sandbox_state="ready", sandbox_detail="", files=files)
    return Change(keep_files(replace(ready, token_digest=token_digest), keep_for))


def sandbox_error(detail: str) -> SandboxFailed:
    """Return the error for a run or an upload whose sandbox has failed with that detail."""
    kind = RestoreFailed if details.reason(detail) == RestoreFailed.code else SandboxFailed
    return kind(f"The sandbox failed. {detail}")


def fail_sandbox(
    conversation: Conversation, now: datetime, sandbox: str, detail: str
) -> Change | None:
    if conversation.live_sandbox != sandbox:
        return None
    error = sandbox_error(detail)
    ending = failure(error.code, str(error))
    stop = Stop(ending=ending, sandbox_state="failed", sandbox_detail=detail)
    return _stop(conversation, now, stop)


def close_sandbox(
    conversation: Conversation, now: datetime, sandbox: str, detail: str
) -> Change | None:
    if conversation.sandbox != sandbox:
        return None
    ending = failure("sandbox_closed", f"{detail} The run did not finish.")
    stop = Stop(ending=ending, sandbox_state="closed", sandbox_detail=detail)
    return _stop(conversation, now, stop)


# Saved files. Closing or failing a sandbox keeps them.


def ended_seq(conversation: Conversation) -> int:
    """Return the `seq` of the last event of the last run that has ended."""
    return conversation.run.number - 1 if conversation.run else conversation.last_seq


def has_unsaved_run(conversation: Conversation) -> bool:
    return ended_seq(conversation) > conversation.files.saved_seq


def keep_files(conversation: Conversation, keep_for: timedelta) -> Conversation:
    """Keep the save for that long after the last run or upload. A date never moves earlier."""
    if conversation.save_id is None:
        return replace(conversation, files_kept_until=None)
    until = conversation.attended_at + keep_for
    return replace(
        conversation, files_kept_until=max(until, conversation.files_kept_until or until)
    )


def without_files(conversation: Conversation) -> Conversation:
    """Forget the save. Storing such a row deletes it."""
    files = FileState(saved_seq=ended_seq(conversation))
    return replace(conversation, save_id=None, files_kept_until=None, files=files)


def _with_unsaved_lost(conversation: Conversation) -> Conversation:
    """Record that whatever the sandbox had not saved has ended with it."""
    if conversation.sandbox_state != "ready":
        return conversation
    files = conversation.files
    unsaved = files.unsaved and files.unsaved.model_copy(update={"until": None})
    # Without a holder, as after a restore from a backup, the row does not know what was saved.
    if unsaved is None and files.holder == conversation.sandbox and has_unsaved_run(conversation):
        unsaved = ENDED_BEFORE_SAVE
    lost = {
        "unsaved": unsaved,
        "lost_changes": bool(files.lost_changes or unsaved or conversation.run),
    }
    return replace(conversation, files=files.model_copy(update=lost))


# Ending a run or a sandbox


def _stop(conversation: Conversation, now: datetime, stop: Stop) -> Change | None:
    """Stop the open run, if there is one. If it has no message to check, end it as well.

    Any message or tool call that it left open is ended first, so the transcript is valid AG-UI.
    """
    run = conversation.run
    if run is None:
        return _end(conversation, now, stop)
    closing = [
        *(protocol.TextMessageEnd(message_id=part) for part in run.open_messages),
        *(protocol.ToolCallEnd(tool_call_id=part) for part in run.open_calls),
    ]
    events = [event.model_dump_json() for event in closing]
    if not run.has_messages:
        end = _end(conversation, now, stop)
        return replace(end, events=events + end.events)
    if run.stop and run.stop.sandbox_state:
        # The first loss of its sandbox stays the run's ending. A failed one can still be closed.
        closes_it = (run.stop.sandbox_state, stop.sandbox_state) == ("failed", "closed")
        stop = stop.model_copy(update={"ending": run.stop.ending}) if closes_it else run.stop
    if stop == run.stop:
        return None  # Writing it again and again could keep the run's end from being stored.
    stopped = run.model_copy(update={"open_messages": (), "open_calls": (), "stop": stop})
    return Change(replace(conversation, run=stopped), events)


def _end(conversation: Conversation, now: datetime, stop: Stop) -> Change:
    """Record what became of the sandbox, and end any run with `RUN_FINISHED` or `RUN_ERROR`."""
    if stop.sandbox_state:
        conversation = replace(
            _with_unsaved_lost(conversation),
            sandbox=None if stop.sandbox_state == "closed" else conversation.sandbox,
            sandbox_state=stop.sandbox_state,
            sandbox_detail=stop.sandbox_detail,
        )
    run, ending = conversation.run, stop.ending
    if run is None:
        return Change(conversation)
    if run.has_messages and not stop.sandbox_state:  # The model has spoken, so it has been told.
        files = conversation.files.model_copy(update={"lost_changes": False})
        conversation = replace(conversation, files=files)
    last: ag_ui.BaseEvent
    if ending.failure:
        last = ag_ui.RunErrorEvent(code=ending.failure.code, message=ending.failure.message)
    else:
        outcome = (
            ag_ui.RunFinishedCancelledOutcome()
            if ending.cancelled
            else ag_ui.RunFinishedSuccessOutcome()
        )
        last = ag_ui.RunFinishedEvent(thread_id=conversation.id, run_id=run.id, outcome=outcome)
    last.timestamp = int(now.timestamp() * 1000)
    return Change(
        replace(conversation, run=None, attended_at=now),
        [last.model_dump_json(by_alias=True)],
        outcome=_outcome(ending),
    )


def _outcome(ending: protocol.Ending) -> str:
    is_made_up = ending.failure and ending.failure.code not in LOGGED_CODES
    return "other_error" if is_made_up else ending.outcome


def _title(text: str) -> str | None:
    line = re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).strip()
    return f"{line[: TITLE_CHARS - 1]}…" if len(line) > TITLE_CHARS else line or None
