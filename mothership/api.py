"""The broker's API: the bodies of its HTTP calls, and the frames of its WebSocket."""

import enum
import json
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from ag_ui.core import Event
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StrictBool,
    TypeAdapter,
)
from pydantic.json_schema import JsonSchemaMode

from agent_runtime.protocol import FactText, not_too_deep

AUTH_SECONDS = 10
MAX_FRAME_BYTES = 1024 * 1024
MAX_FIRST_FRAME_BYTES = 64 * 1024
MAX_FRAME_NODES = 250_000
MAX_MESSAGE_CHARS = 100_000
MAX_COMMENT_CHARS = 4000
MAX_SEARCH_CHARS = 1000
MAX_SEQ = 2**53

SandboxState = Literal["starting", "ready", "closed", "failed"]
ConversationOrder = Literal["created", "updated"]
NO_CONTROLS = r"[^\x00-\x1f\x7f]"
MessageId = Annotated[str, Field(min_length=1, max_length=128, pattern=f"^{NO_CONTROLS}*$")]
Title = Annotated[str, Field(min_length=1, max_length=200, pattern=f"^{NO_CONTROLS}*$")]
Rating = Literal["good", "bad"]
# PostgreSQL cannot store a NUL.
Comment = Annotated[str, Field(max_length=MAX_COMMENT_CHARS, pattern=r"^[^\x00]*$")]

T = TypeVar("T")


def _finite(value: JsonValue) -> JsonValue:
    """Refuse NaN and infinity, which would be stored as null."""
    json.dumps(value, allow_nan=False)
    return value


def _not_blank(text: str) -> str:
    if text.isspace():
        raise ValueError("a message cannot be blank")
    return text


def _plausible(time: datetime) -> datetime:
    """Refuse a time so extreme that it could not be converted to UTC."""
    if not 2000 <= time.year < 3000:
        raise ValueError("the year is out of range")
    return time


class Sent(BaseModel):
    """From a client. A misspelt field is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Received(BaseModel):
    """From the broker, which may add fields."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


# HTTP


class Problem(Received):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str


# pydantic would search the whole call stack for the docstrings of each `Page[...]`, and that is
# slow enough to delay the broker's start.
class Page(Received, Generic[T], use_attribute_docstrings=False):
    items: list[T]
    next: str | None = Field(default=None, description="Pass it as `after` to get the next page.")


class SignIn(Received):
    """How a browser signs in: by the code flow with PKCE, as this public client."""

    client_id: str
    scope: str
    parameters: dict[str, str]
    """Further parameters for the authorize request."""


class Tiles(Received):
    url: str
    credit: str


class Config(Received):
    version: str
    issuer: str
    audience: str
    model_set: bool
    anthropic_model: bool
    """Whether the model server is Anthropic's own."""
    embedded: bool
    """Whether users sign in by the link that `mothership dev` prints."""
    sign_in: SignIn | None
    tiles: Tiles | None


class Example(Received):
    question: dict[str, str]
    """By language."""
    command: str | None
    """A command that answers it without a model."""


class Agent(Received):
    name: str
    description: str
    descriptions: dict[str, str] = {}
    """The description, by language."""
    image: str
    model: str
    small_model: str | None
    """The model for simple look-ups, if routing is on."""
    harness: str
    evaluated: bool
    """Whether this image, model and harness have passed an evaluation."""
    direct_commands: bool
    """Whether a message that starts with `!` runs as a shell command."""
    panel: str | None
    """The name of the panel that the web page shows beside the chat."""
    examples: list[Example]


class NewConversation(Sent):
    agent: str
    title: Title | None = None


class Renaming(Sent):
    title: Title


class Unsaved(Received):
    """Files that exist only in the sandbox, and are lost when it ends."""

    code: str
    """`conversation_full`, `user_full`, `too_many_files`, `path_too_long`, `unreadable`,
    `changing`, `save_failed` or `cannot_save`. More may be added."""
    message: str
    """The cause, and what the user can do, in English."""
    count: int | None
    """How many files. Null if that is not known, as when a whole save failed."""
    paths: list[str]
    """The first few of them. Those in the home folder start with `~/`."""
    until: datetime | None
    """When the sandbox ends if it is not used again. Null once it has ended, and they are lost."""


class Conversation(Received):
    id: str
    agent: str
    title: str | None
    """The start of the first message, unless it was named."""
    created_at: datetime
    updated_at: datetime
    last_seq: int
    sandbox: SandboxState
    detail: str
    """Why the sandbox is in that state."""
    reason: str | None = None
    """A code for `detail`: `idle`, `expired`, `closed`, `files_expired` or `restore_failed`. Null
    for any other cause. More may be added."""
    open_run: str | None
    """The id of the run in progress."""
    saving: bool = False
    """Whether a run has ended whose changes to the files are still being saved."""
    files_kept_until: datetime | None = None
    """When its saved files are deleted, unless it is used again. Null if none are saved."""
    unsaved: Unsaved | None = None
    """What the last save had to leave out."""


class Usage(Received):
    """What one model has read and written for a conversation, as counted by the gateway."""

    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cache_read_input_tokens: int
    cache_creation_input_tokens: int


class Spending(Usage):
    """The calls that one run made to one model, for one reason."""

    reason: str
    """Why that model was chosen."""
    cost_usd: float | None
    """At the profile's prices when the calls were made. Null if it had none for the model."""
    complete: bool
    """False if a response broke off before its final count, so more may have been spent."""


class Skill(Received):
    name: str
    version: str | None
    digest: str


class Origin(Received):
    """What a run ran on."""

    image: str | None
    """Null in embedded mode, which uses the agent's folder."""
    image_id: str | None
    harness: str
    model: str
    small_model: str | None
    soul: str | None
    """The SHA-256 of SOUL.md."""
    skills: list[Skill]


class Trace(Received):
    id: str
    """The run's id."""
    seq: int
    """The `seq` of its `RUN_STARTED`."""
    sandbox: str
    origin: Origin | None
    """Null if the run has not reached its sandbox."""
    models: list[Spending]
    """In the order of their first calls."""
    cost_usd: float | None
    """The sum of the models' costs. Null if any of them is null."""
    complete: bool
    """False if any model's count is incomplete, which makes the sum a lower bound."""


class Fact(Received):
    """Something that an agent has proposed to remember about the user."""

    id: str
    text: str
    status: Literal["pending", "accepted"]
    """Only an accepted fact is ever given to the agent."""
    agent: str
    conversation: str
    """The conversation in which it was proposed, which may have been deleted since."""
    run: str
    proposed_at: datetime
    accepted_at: datetime | None


class ForgottenFact(Sent):
    """An accepted fact that the user has deleted and wants back. Its fields are as in `Fact`."""

    text: FactText
    agent: str
    conversation: MessageId
    run: MessageId
    proposed_at: Annotated[AwareDatetime, AfterValidator(_plausible)]


class MemorySettings(Sent):
    enabled: StrictBool
    """While it is off, no agent is given a fact or can propose one."""


class NewFeedback(Sent):
    """What a user thinks of a run's answer. It replaces their earlier feedback on that run."""

    rating: Rating
    comment: Comment | None = None
    share: StrictBool = False
    """Whether operators may read this feedback, and the conversation up to the end of the run."""


class Feedback(Received):
    run: str
    """The run's id."""
    seq: int
    """The `seq` of its `RUN_STARTED`."""
    rating: Rating
    comment: str
    share: bool
    updated_at: datetime
    read_at: datetime | None
    """When an operator last read it. Null if none has."""


class File(Received):
    path: str
    size: int
    modified_at: datetime


class Entry(Received):
    seq: int
    """Counts from 1 through the conversation, without gaps."""
    event: Event


# The WebSocket


class Auth(Sent):
    """The first frame. Sent again, for the same user, it only refreshes the token."""

    type: Literal["auth"]
    token: str = Field(repr=False)
    after: Annotated[int, Field(ge=0, le=MAX_SEQ, strict=True)] = 0
    """The last `seq` that the client has."""


class Message(Sent):
    """Starts a run, and a sandbox if there is none."""

    type: Literal["message"]
    id: MessageId
    """Chosen by the client, and unique in the conversation. It becomes the run's id."""
    text: Annotated[
        str, Field(min_length=1, max_length=MAX_MESSAGE_CHARS), AfterValidator(_not_blank)
    ]
    state: Annotated[JsonValue, AfterValidator(not_too_deep), AfterValidator(_finite)] = None
    """Passed to the agent as it is."""


class Cancel(Sent):
    """Ends that run."""

    type: Literal["cancel"]
    id: MessageId


class Close(Sent):
    """Destroys the sandbox and the saved files. The socket stays open."""

    type: Literal["close"]


class Hello(Received):
    """Answers `auth`."""

    type: Literal["hello"] = "hello"
    last_seq: int
    expires_at: datetime
    """When the socket closes, unless a fresh token is sent."""


class Status(Received):
    type: Literal["status"] = "status"
    sandbox: SandboxState
    """`closed` also while the conversation sleeps."""
    detail: str
    reason: str | None = None
    """A code for `detail`: `idle`, `expired`, `closed`, `files_expired` or `restore_failed`. Null
    for any other cause. More may be added."""
    files_kept_until: datetime | None = None
    """When its saved files are deleted, unless it is used again. Null if none are saved."""
    unsaved: Unsaved | None = None
    """What the last save had to leave out."""


class EventFrame(Entry):
    type: Literal["event"] = "event"


class Error(Received):
    """A refused frame. Nothing was stored, and the socket stays open."""

    type: Literal["error"] = "error"
    code: str
    message: str
    id: str | None = None


ClientFrame = Auth | Message | Cancel | Close
ServerFrame = Hello | Status | EventFrame | Error

CLIENT_FRAME: TypeAdapter[ClientFrame] = TypeAdapter(
    Annotated[ClientFrame, Field(discriminator="type")]
)
SERVER_FRAME: TypeAdapter[ServerFrame] = TypeAdapter(
    Annotated[ServerFrame, Field(discriminator="type")]
)


class CloseCode(enum.IntEnum):
    TOO_MANY_FRAMES = 1008
    FRAME_TOO_LARGE = 1009
    RESTART = 1012
    TRY_AGAIN = 1013
    UNAUTHORIZED = 4401
    NOT_FOUND = 4404
    SLOW_READER = 4408


def websocket_schema() -> dict[str, Any]:
    """A JSON Schema for any frame, with `ClientFrame` and `ServerFrame` among its definitions."""
    mode: JsonSchemaMode = "validation"
    sides: dict[str, TypeAdapter[Any]] = {"ClientFrame": CLIENT_FRAME, "ServerFrame": SERVER_FRAME}
    schemas, shared = TypeAdapter.json_schemas([(name, mode, side) for name, side in sides.items()])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A frame of Mothership's WebSocket",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in sides],
        "$defs": {name: schemas[name, mode] for name in sides} | shared["$defs"],
    }
