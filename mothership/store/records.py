"""The records that the store reads and writes."""

import enum
import re
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from agent_runtime.protocol import Ending
from mothership.api import SandboxState
from mothership.store.file_state import FileState


def new_id() -> str:
    return str(uuid.uuid4())


def is_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f-]{36}", text) is not None


class FurtherRequest(BaseModel):
    """What the runtime is asked after a withdrawal. To the runtime, it is a run of its own."""

    model_config = ConfigDict(frozen=True)

    number: int
    """The `seq` of the last `withdrawn` event."""
    text: str
    cursor: int
    """The run's cursor at the withdrawal, where this request's log begins."""


class Stop(BaseModel):
    """Why a run has stopped, while its last event waits for the checks of its messages."""

    model_config = ConfigDict(frozen=True)

    ending: Ending
    may_ask_again: bool = False
    """Whether its answer may be withdrawn, in which case the run goes on."""
    sandbox_state: Literal["failed", "closed"] | None = None
    """What becomes of the sandbox when the run ends, if it is lost."""
    sandbox_detail: str = ""


class OpenRun(BaseModel):
    """The run in progress, with all that a replica needs to take it over from another.

    A broker of an earlier release drops the fields that it does not know when it writes the row,
    so each default must be safe for a run that is under way.
    """

    model_config = ConfigDict(frozen=True)

    id: str
    number: int
    """The `seq` of its `RUN_STARTED`."""
    started_at: datetime
    cursor: int = 0
    """How many of the runtime's events are stored."""
    size: int = 0
    """The size of those events and their checks, in bytes."""
    proposals: int = 0
    """How many facts it has proposed."""
    open_messages: tuple[str, ...] = ()
    """The ids of the messages that have started and not ended. Likewise for tool calls."""
    open_calls: tuple[str, ...] = ()
    has_messages: bool = True
    """False until the agent starts a message, so that there is certainly nothing to check."""
    receipts_before: int = 0
    """How many receipts the conversation had when the run started."""
    further: FurtherRequest | None = None
    stop: Stop | None = None

    @property
    def request_number(self) -> int:
        """The number by which the runtime knows the run's latest request."""
        return self.further.number if self.further else self.number

    @property
    def log_position(self) -> int:
        """How many events of that request's log are stored."""
        return self.cursor - (self.further.cursor if self.further else 0)


@dataclass(frozen=True)
class Conversation:
    """A conversation's row in the database.

    While a run is open, the row has a sandbox that is starting or ready. Once that sandbox is
    ready, the run never moves to another.
    """

    id: str
    user_id: str
    agent: str
    title: str | None
    created_at: datetime
    updated_at: datetime
    attended_at: datetime
    """When it last had a client or a run."""
    last_seq: int
    """The `seq` of its last event. Events are numbered from 1, without gaps."""
    sandbox: str | None
    """The name of its sandbox. A failed sandbox is kept for a while, for debugging."""
    sandbox_state: SandboxState
    sandbox_detail: str
    run: OpenRun | None
    attached: int = 0
    """How much of its quota for attachments it has used."""
    receipts: int = 0
    """How many receipts it has."""
    token_digest: str | None = None
    """The hash of the user's token that the sandbox started with, so no socket sends it again."""
    save_id: int | None = None
    """The number of its current save. A write that clears this deletes the save."""
    files_kept_until: datetime | None = None
    """When its save is deleted. It is set whenever `save_id` is."""
    files: FileState = field(default_factory=FileState)
    version: int = 0
    """Grows with each change."""

    @property
    def live_sandbox(self) -> str | None:
        """The name of its sandbox, if that is starting or ready."""
        return self.sandbox if self.sandbox_state in ("starting", "ready") else None

    @property
    def ready_sandbox(self) -> str | None:
        """The name of its sandbox, if that can be used."""
        is_usable = self.sandbox_state == "ready" and not self.is_losing_sandbox
        return self.sandbox if is_usable else None

    @property
    def is_losing_sandbox(self) -> bool:
        """Whether its sandbox is closed or has failed, which the row shows once its run ends."""
        return bool(self.run and self.run.stop and self.run.stop.sandbox_state)

    @property
    def log_fields(self) -> dict[str, Any]:
        """The fields that join log lines. A run's id is the user's text, so its number is used."""
        run = self.run.number if self.run else None
        return {"conversation": self.id, "sandbox": self.sandbox, "run": run}

    def admits(self, sandbox: str) -> bool:
        """Say whether that sandbox may use the gateway. Closing ends this before any check runs."""
        return self.live_sandbox == sandbox and not self.is_losing_sandbox

    def is_waiting_for(self, sandbox: str) -> bool:
        return (self.sandbox, self.sandbox_state) == (sandbox, "starting")

    def is_running(self, number: int) -> bool:
        return self.run is not None and self.run.number == number


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Proposal:
    """A fact that the agent asks to remember. It is pending until the user accepts it."""

    id: str
    text: str = field(repr=False)
    run_id: str


@dataclass(frozen=True)
class RecalledFacts:
    """The accepted facts that a run is given."""

    facts: list[str] = field(repr=False)
    proposal_room: int | None
    """How many more facts may be proposed, or None if memory is switched off."""


@dataclass(frozen=True)
class ModelCall:
    model: str
    reason: str
    tokens: Mapping[str, int]
    complete: bool
    cost_usd: float | None


@dataclass(frozen=True)
class Change:
    """What a transition returns: the new row, and the events (as JSON) to add to the transcript."""

    conversation: Conversation
    events: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)
    outcome: str | None = None
    """If this ends the open run, a word for how it ended that is safe to log."""
    question: str | None = field(default=None, repr=False, kw_only=True)
    """If this starts a run, the user's message, folded for searching."""
    if_full: "Callable[[], Change] | None" = field(default=None, compare=False)
    """Returns the change to store instead if this one exceeds the user's storage quota."""
    is_quiet: bool = False
    """Whether `updated_at` stays as it is, because the user did nothing."""

    def row_after(self, before: Conversation, now: datetime) -> Conversation:
        """Return the row to store in place of `before`, with its next version."""
        return replace(
            self.conversation,
            last_seq=before.last_seq + len(self.events),
            updated_at=before.updated_at if self.is_quiet else now,
            version=before.version + 1,
        )


class NotStored(enum.Enum):
    """Why the store did not write a conversation. Every member is false."""

    DELETED = enum.auto()
    """The conversation does not exist."""
    DECLINED = enum.auto()
    """The transition does not apply to the current row."""
    SANDBOX_TAKEN = enum.auto()
    """Another conversation's row has the same sandbox."""

    def __bool__(self) -> Literal[False]:
        return False


@dataclass(frozen=True)
class StoredEvent:
    seq: int
    json: str
