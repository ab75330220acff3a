"""The contract between the platform and the runtime: its environment, and their messages.

The broker opens one WebSocket, a *runtime connection*, for each request. Both sides first prove
that they hold the sandbox's connection key, because a pod's address may by now be another user's::

    broker: Challenge    runtime: Greeting    broker: Proof, then one Request

The runtime answers with a reply that fits the request, or with a `Refusal`. The broker treats
every byte from the runtime as hostile, so each model here is closed and bounded. The messages for
saving and restoring files are in `save_protocol.py`.
"""

import enum
import hmac
import json
import unicodedata
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

from agent_runtime.agent_cli import MAX_ATTACHMENT_BYTES

# The runtime's environment. Its commands inherit the first two and never see the others.
GATEWAY_URL_VARIABLE = "MOTHERSHIP_GATEWAY_URL"
SANDBOX_TOKEN_VARIABLE = "MOTHERSHIP_SANDBOX_TOKEN"
CONNECTION_KEY_VARIABLE = "MOTHERSHIP_LINK_KEY"
CONFIG_VARIABLE = "MOTHERSHIP_RUNTIME_CONFIG"
# Set when the canary has replied to the operator. It is not a field of the config, because released
# runtimes refuse unknown fields.
CANARY_REPLIES_VARIABLE = "MOTHERSHIP_CANARY_REPLIES"

AGENT_DIR = "/agent"
COMMANDS_DIR = f"{AGENT_DIR}/bin"
LIBRARIES_DIR = f"{AGENT_DIR}/lib"
WORKSPACE_DIR = "/workspace"
HOME_DIR = "/home/agent"
PYTHON_DIR = f"{HOME_DIR}/python"

RUNTIME_PORT = 7070
HEALTH_PATH = "/healthz"
# The caller speaks first, because a service mesh waits for that before it forwards anything.
CANARY_QUESTION = b"?mothership-canary-are-you-there\r\n\r\n"
CANARY_REPLY = b"mothership canary\n"

MAX_FRAME_BYTES = 4 * 1024 * 1024
MAX_TEXT_CHARS = 640_000  # Even if each takes a six-byte escape, an event fits a frame.
MAX_FILE_BYTES = 100 * 1024 * 1024
MAX_PATH_CHARS = 1024
FILE_CHUNK_BYTES = 256 * 1024
FILES_PER_PAGE = 500
HEARTBEAT_SECONDS = 5.0
MAX_STATE_BYTES = 256 * 1024
MAX_STATE_DEPTH = 64
ATTACHMENT_QUOTA_BYTES = 20 * 1024 * 1024
LEAST_ATTACHMENT_COST = 64 * 1024
MAX_FACT_CHARS = 300
MAX_SKILLS = 200
MAX_INTEGER = 2**63 - 1

COMMAND_PREFIX = "!"
SHELL_TOOL = "shell"

DAILY_LIMIT_ERROR = "daily_limit_error"
"""The error type of the gateway's own 429. Unlike the model's 429, it is not worth a retry."""

REASON_HEADER = "mothership-reason"
Reason = Literal[
    "profile", "look_up", "investigation", "guardrail", "doubt", "follow_up", "struggled"
]
"""Why a model was chosen. A harness that routes tells the gateway, in `REASON_HEADER`."""


class ExitCode(enum.IntEnum):
    """Why a runtime gave up before it became ready."""

    NETWORK_NOT_ISOLATED = 71
    GATEWAY_UNREACHABLE = 72
    SECOND_INTERFACE = 73


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
    )


def not_too_deep(state: JsonValue) -> JsonValue:
    """Reject a state nested too deeply for clients' parsers, once it is wrapped in an event."""
    level = [state]
    for _ in range(MAX_STATE_DEPTH + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return state
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise ValueError(f"the state may be nested {MAX_STATE_DEPTH} deep at most")


# Never put a length in a pattern with a Unicode class. Compiled, such a pattern can take 17 MB.
Id = Annotated[str, Field(pattern=r"^[\x21-\x7e]{1,128}$")]
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS)]
Sentence = Annotated[str, Field(max_length=2000)]
StateValue = Annotated[JsonValue, AfterValidator(not_too_deep)]
TopLevel = Annotated[str, Field(pattern=r"^/([^/~]|~[01])*$")]
Hex = Annotated[str, Field(pattern=r"^[0-9a-f]{32,64}$")]


class RoutingConfig(Model):
    small_model: str
    subjects: list[str]
    investigations: list[str]
    guardrails: list[str]


class AcpConfig(Model):
    command: list[str]
    environment: dict[str, str]


class AgentConfig(Model):
    """The part of a profile that the runtime acts on."""

    harness: str
    model: str
    thinking: bool
    max_steps: int
    max_response_tokens: int
    max_context_tokens: int
    max_output_bytes: int
    command_seconds: int
    run_seconds: int
    routing: RoutingConfig | None = None
    acp: AcpConfig | None = None


class ClusterNetwork(Model):
    """In a pod: listen on `RUNTIME_PORT` once the gateway answers and the canary does not."""

    kind: Literal["cluster"] = "cluster"
    canary_host: str
    canary_port: int
    deadline_seconds: int


class EmbeddedNetwork(Model):
    """In a bubblewrap sandbox, which has a loopback interface and these two sockets."""

    kind: Literal["embedded"] = "embedded"
    link_fd: int
    gateway_socket: str


class RuntimeConfig(Model):
    """The JSON in `CONFIG_VARIABLE`."""

    agent: AgentConfig
    network: ClusterNetwork | EmbeddedNetwork = Field(discriminator="kind")


# The handshake


class Challenge(Model):
    nonce: Hex


class Version(Model):
    name: Id
    version: Annotated[str, Field(max_length=64)] | None
    """The version that the skill declares."""
    digest: Hex
    """The SHA-256 of its files."""


class Versions(Model):
    soul: Hex | None = None
    skills: Annotated[list[Version], Field(max_length=MAX_SKILLS, fail_fast=True)] = []


class Greeting(Model):
    nonce: Hex
    proof: Hex
    known_run: Annotated[int, Field(ge=0, lt=2**31)]
    """The last run that the harness took part in. It needs the history after that one."""
    versions: Versions = Versions()


class Proof(Model):
    proof: Hex


def prove(key: str, side: Literal["broker", "runtime"], challenge: str, response: str) -> str:
    """Return one side's proof that it holds the connection key.

    The side's name is part of the proof, so that a proof cannot be replayed to its sender.
    """
    return hmac.new(key.encode(), f"{side}:{challenge}:{response}".encode(), "sha256").hexdigest()


# The AG-UI events that a runtime may emit. A run's first and last events are the broker's.


class TextMessageStart(Model):
    type: Literal["TEXT_MESSAGE_START"] = "TEXT_MESSAGE_START"
    message_id: Id
    role: Literal["assistant"] = "assistant"


class TextMessageContent(Model):
    type: Literal["TEXT_MESSAGE_CONTENT"] = "TEXT_MESSAGE_CONTENT"
    message_id: Id
    delta: Annotated[Text, Field(min_length=1)]


class TextMessageEnd(Model):
    type: Literal["TEXT_MESSAGE_END"] = "TEXT_MESSAGE_END"
    message_id: Id


class ToolCallStart(Model):
    type: Literal["TOOL_CALL_START"] = "TOOL_CALL_START"
    tool_call_id: Id
    tool_call_name: Id


class ToolCallArgs(Model):
    type: Literal["TOOL_CALL_ARGS"] = "TOOL_CALL_ARGS"
    tool_call_id: Id
    delta: Text


class ToolCallEnd(Model):
    type: Literal["TOOL_CALL_END"] = "TOOL_CALL_END"
    tool_call_id: Id


class ToolCallResult(Model):
    type: Literal["TOOL_CALL_RESULT"] = "TOOL_CALL_RESULT"
    message_id: Id
    tool_call_id: Id
    content: Text
    role: Literal["tool"] = "tool"


@dataclass(frozen=True)
class CommandResult:
    """What a call to `SHELL_TOOL` returns. Its JSON is the content of the `ToolCallResult`."""

    exit_code: int | None
    """None if an ACP agent ran the command and did not report its exit code."""
    output: str

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def parse(cls, content: str) -> Self | None:
        """Read a tool result. Return None if it is anything else, such as an error message."""
        try:
            fields = from_json(content)
        except ValueError:
            return None
        match fields:
            case {"exit_code": int() | None as exit_code, "output": str(output)}:
                return cls(exit_code, output)
        return None


@dataclass(frozen=True)
class ToolFailure:
    """What a call that failed returns. Its JSON is the content of the `ToolCallResult`.

    A field of the event would not do, since AG-UI has none and released brokers refuse new ones.
    """

    error: str

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def parse(cls, content: str) -> Self | None:
        """Read a tool result. Return None if it is anything else."""
        try:
            fields = from_json(content)
        except ValueError:
            return None
        match fields:
            case {"error": str(error), **others} if not others:
                return cls(error)
        return None


class StateSnapshot(Model):
    """The state that the run began with. It comes before the run's first delta."""

    type: Literal["STATE_SNAPSHOT"] = "STATE_SNAPSHOT"
    snapshot: StateValue


class Add(Model):
    op: Literal["add"] = "add"
    path: TopLevel
    value: StateValue


class Remove(Model):
    op: Literal["remove"] = "remove"
    path: TopLevel


class StateDelta(Model):
    type: Literal["STATE_DELTA"] = "STATE_DELTA"
    delta: Annotated[
        list[Annotated[Add | Remove, Field(discriminator="op")]], Field(fail_fast=True)
    ]


class Attachment(Model):
    """The broker stores the file, and puts a `CUSTOM` event that names it in its place."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    type: Literal["ATTACHMENT"] = "ATTACHMENT"
    name: Annotated[str, Field(pattern=r"^[^/\\\p{C}]+$", max_length=200)]
    content: Annotated[bytes, Field(max_length=MAX_ATTACHMENT_BYTES)]

    @property
    def cost(self) -> int:
        """Its charge against the quota. The minimum limits the number of attachments too."""
        return max(len(self.content), LEAST_ATTACHMENT_COST)


_VISIBLE = r"[^\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]"
_PICTURE = r"\p{Extended_Pictographic}[\x{FE0E}\x{FE0F}\p{Emoji_Modifier}]?"
_KEYCAP = r"[0-9#*]\x{FE0F}\x{20E3}"
# Tags can spell any hidden text, so only those of the three flags that use them are allowed.
_TAGGED_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_EMOJI = rf"{_PICTURE}(\x{{200D}}{_PICTURE})*|{_KEYCAP}|{_TAGGED_FLAGS}"

FactText = Annotated[
    str,
    Field(max_length=MAX_FACT_CHARS, pattern=f"^({_VISIBLE}|{_EMOJI})+$"),
    # The pattern is in Rust's dialect, which the readers of a JSON schema cannot compile.
    WithJsonSchema({"type": "string", "minLength": 1, "maxLength": MAX_FACT_CHARS}),
]
"""It has no invisible characters, except those that an emoji is made of."""


def is_same_fact(one: str, other: str) -> bool:
    """Say whether two facts differ only in case, or in how an accent is encoded."""
    return _caseless(one) == _caseless(other)


def _caseless(text: str) -> str:
    return unicodedata.normalize("NFD", text).casefold()


class Proposal(Model):
    """A fact proposed to the user, who can see all of it."""

    type: Literal["PROPOSAL"] = "PROPOSAL"
    text: FactText


RuntimeEvent = Annotated[
    TextMessageStart
    | TextMessageContent
    | TextMessageEnd
    | ToolCallStart
    | ToolCallArgs
    | ToolCallEnd
    | ToolCallResult
    | StateSnapshot
    | StateDelta
    | Attachment
    | Proposal,
    Field(discriminator="type"),
]


# History


class Said(Model):
    """Text that the agent wrote in an earlier run."""

    kind: Literal["said"] = "said"
    text: str


class Called(Model):
    """A tool call in an earlier run."""

    kind: Literal["called"] = "called"
    tool: str
    arguments: str
    """JSON as it was streamed, so it may be cut short."""
    result: str | None


class PastRun(Model):
    """One earlier run, rendered from the transcript."""

    text: str
    steps: list[Said | Called]
    interruption: str | None = None
    """Why it did not finish, if it did not."""
    error_code: str | None = None
    files_gone: bool = False
    """It ran in an earlier sandbox. Only the runtime knows whether files were restored since."""


class History(Model):
    turns: list[PastRun] = []
    incomplete: bool = False
    """Older runs were left out to keep it bounded."""


# Requests, each followed by its replies


class Run(Model):
    """Start this run unless it has been seen before. Then each `Poll` gets a `Batch`."""

    type: Literal["run"] = "run"
    number: int
    """Grows with each run, so that a late or repeated request never starts one."""
    id: str
    """The same as the last one's if this is a *further request*: the broker has withdrawn the
    answer, and `text` asks for another. That text is the platform's, and not the user's."""
    text: str
    state: JsonValue = None
    history: History = History()
    attachment_room: int = 0
    """The bytes left of the conversation's quota for attachments."""
    facts: list[str] = []
    """The facts that the user has accepted. They replace those of earlier runs."""
    proposal_room: int | None = None
    """How many more facts may wait for the user's decision. None if memory is switched off."""


class Poll(Model):
    after: int
    """How many of the run's events the broker has stored."""


class Failure(Model):
    code: Annotated[str, Field(pattern=r"^[a-z_]{1,64}$")]
    message: Sentence


class Ending(Model):
    cancelled: bool = False
    failure: Failure | None = None

    @property
    def outcome(self) -> str:
        """`success`, `cancelled`, or the failure's code."""
        if self.failure:
            return self.failure.code
        return "cancelled" if self.cancelled else "success"


class Batch(Model):
    """The next events, and the ending once there are no more. An empty batch is a heartbeat."""

    type: Literal["batch"] = "batch"
    events: Annotated[list[RuntimeEvent], Field(fail_fast=True)]
    ending: Ending | None = None


class Cancel(Model):
    """Stop this run, or never start it. Answered by `Done`."""

    type: Literal["cancel"] = "cancel"
    number: int


class ListFiles(Model):
    """Answered by `Listing`."""

    type: Literal["list"] = "list"
    after: str = ""


class File(Model):
    path: Annotated[str, Field(max_length=MAX_PATH_CHARS)]
    size: Annotated[int, Field(ge=0)]
    modified_at: AwareDatetime


class Listing(Model):
    type: Literal["listing"] = "listing"
    files: Annotated[list[File], Field(max_length=FILES_PER_PAGE, fail_fast=True)]
    more: bool


class ReadFile(Model):
    """Answered by `Contents`, then by binary frames of that many bytes in all."""

    type: Literal["read"] = "read"
    path: str


class Contents(Model):
    type: Literal["contents"] = "contents"
    size: Annotated[int, Field(ge=0, le=MAX_FILE_BYTES)]


class WriteFile(Model):
    """Followed by binary frames and a `Done` or `KeepExisting`, without which nothing changes.

    Answered by `Done`.
    """

    type: Literal["write"] = "write"
    path: str


class KeepExisting(Model):
    """Ends a `WriteFile` in place of `Done`, so that it does not replace a file."""

    type: Literal["keep_existing"] = "keep_existing"


class Done(Model):
    type: Literal["done"] = "done"
    existed: bool = Field(default=False, exclude_if=lambda existed: not existed)
    """In answer to `KeepExisting`: the path was taken, and nothing was written."""


RefusalCode = Literal[
    "bad_path",
    "no_such_file",
    "too_large",
    "workspace_full",
    "no_room_to_save",
    "too_many_to_save",
    "restore_failed",
]


class Refusal(Model):
    type: Literal["refusal"] = "refusal"
    code: RefusalCode
    message: Sentence


Request = Run | Cancel | ListFiles | ReadFile | WriteFile
Reply = Batch | Listing | Contents | Done | Refusal


def path_parts(path: str) -> list[str]:
    """Split a workspace path into names, or raise a `ValueError` that says what is wrong."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts:
        raise ValueError(f"The path {path[:200]!r} leaves the workspace.")
    if not parts or path.endswith("/") or len(path) > MAX_PATH_CHARS:
        raise ValueError(f"A path names a file, in at most {MAX_PATH_CHARS} characters.")
    if any(character < " " for character in path):
        raise ValueError("A path cannot hold a control character, such as NUL or a line break.")
    return parts


def listed_file(path: str, size: int, mtime_ns: int) -> File | None:
    """Return a file as a listing shows it, or None if JSON or a URL cannot carry its path."""
    try:
        path_parts(path.encode().decode())
    except ValueError:
        return None
    modified_at = datetime.fromtimestamp(min(max(mtime_ns, 0), MAX_INTEGER) / 1e9, UTC)
    return File(path=path, size=size, modified_at=modified_at)
