"""The requests that the Messages API refuses, as pure checks that raise `Rejection`."""

import hashlib
import json
import re
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

API_VERSIONS = ("2023-06-01", "2026-10-21")
MAX_OUTPUT_TOKENS = 128_000
MAX_CACHE_MARKS = 4
BYTES_PER_TOKEN = 4
ALLOWS_PREFILL = re.compile(r"claude-(haiku|sonnet|opus)-4-5")
THINKING_TYPES = ("thinking", "redacted_thinking")
FROM_PLATFORM = "This message is from the platform, not from the user."
REMINDERS = (
    *("You ended your turn without a word", "did not produce a user-visible answer"),
    FROM_PLATFORM,
)
"""From the harnesses, from OpenClaw, and from the broker after a withdrawal."""
UPDATES_BETA = "thinking-display-updates-2026-08-18"

# From Anthropic's tables of what each model takes.
ALWAYS_THINKS = re.compile(r"claude-(opus-5-[56]|sonnet-5-[56]|fable-5|mythos-5)")
REFUSES_BUDGET = re.compile(r"claude-(opus-4-[78]|(opus|sonnet|haiku|fable|mythos)-5)")
REFUSES_FORCED_TOOL = re.compile(r"claude-((opus|sonnet)-5-[56]|(fable|mythos)-5-[12])")

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class Rejection(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def error_body(status, message):
    error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
    return {"type": "error", "error": error, "request_id": "req_scripted"}


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class CacheControl(Closed):
    type: Literal["ephemeral"]
    ttl: Literal["5m", "1h"] = "5m"


class Cacheable(Closed):
    cache_control: CacheControl | None = None


class Text(Cacheable):
    type: Literal["text"]
    text: str
    citations: list[Any] | None = None


class Media(Cacheable):
    type: Literal["image", "document"]
    source: dict[str, Any]
    title: str | None = None
    context: str | None = None
    citations: dict[str, Any] | None = None


ToolUseId = Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]+$")]


class ToolUse(Cacheable):
    type: Literal["tool_use"]
    id: ToolUseId
    name: Annotated[str, Field(min_length=1, max_length=200)]
    input: dict[str, Any]
    caller: dict[str, Any] | None = None


class ToolResult(Cacheable):
    type: Literal["tool_result"]
    tool_use_id: ToolUseId
    content: str | list[Annotated[Text | Media, Field(discriminator="type")]] = ""
    is_error: bool = False


class Thinking(Closed):
    type: Literal["thinking"]
    thinking: str
    signature: str


class RedactedThinking(Closed):
    type: Literal["redacted_thinking"]
    data: str


Block = Annotated[
    Text | Media | ToolUse | ToolResult | Thinking | RedactedThinking, Field(discriminator="type")
]


class Message(Closed):
    role: Literal["user", "assistant"]
    content: Annotated[list[Block], BeforeValidator(as_blocks), Field(min_length=1)]


class InputSchema(BaseModel):
    type: Literal["object"]


class Tool(Cacheable):
    type: Literal["custom"] | None = None
    name: Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]{1,128}$")]
    description: str = ""
    input_schema: InputSchema
    strict: bool = False
    eager_input_streaming: bool | None = None


class ThinkingConfig(Closed):
    type: Literal["adaptive", "enabled", "disabled", "between_tools"]
    budget_tokens: Annotated[int, Field(ge=1024)] = 1024
    display: Literal["summarized", "omitted", "updates"] | None = None


class CountRequest(Cacheable):
    model: Annotated[str, Field(min_length=1)]
    messages: Annotated[list[Message], Field(min_length=1)]
    system: Annotated[list[Text], BeforeValidator(as_blocks)] = []
    tools: list[Tool] = []
    tool_choice: dict[str, Any] = {}
    thinking: ThinkingConfig = ThinkingConfig(type="disabled")
    output_config: dict[str, Any] = {}


class CreateRequest(CountRequest):
    max_tokens: Annotated[int, Field(ge=0, le=MAX_OUTPUT_TOKENS)]
    stream: bool = False
    stop_sequences: list[str] = []
    metadata: dict[str, Any] = {}
    service_tier: Literal["auto", "standard_only"] = "auto"
    temperature: Annotated[float, Field(ge=0, le=1)] = 1
    top_p: Annotated[float, Field(ge=0, le=1)] = 1
    top_k: Annotated[int, Field(ge=0)] = 0


def check_headers(headers, key):
    if headers.get("x-api-key") != key and headers.get("authorization") != f"Bearer {key}":
        given = "x-api-key" in headers or "authorization" in headers
        raise Rejection("invalid x-api-key" if given else "x-api-key header is required", 401)
    if "anthropic-version" not in headers:
        raise Rejection("anthropic-version: header is required")
    if headers["anthropic-version"] not in API_VERSIONS:
        raise Rejection(f"anthropic-version: {headers['anthropic-version']!r} is not a version")


def check_access(headers, *, workspace, bearer_only):
    """What only some servers ask: vLLM and Ollama a bearer token, and some keys a workspace."""
    if bearer_only and "authorization" not in headers:
        raise Rejection("Unauthorized", 401)
    if workspace and headers.get("anthropic-workspace-id") != workspace:
        raise Rejection(
            "anthropic-workspace-id is required when authenticating with an identity-linked API"
            " key; send the id of the workspace this request acts in."
        )


def check_controls(body, headers):
    """The settings that some models refuse, and those that need a beta."""
    model, thinking = body["model"], body.get("thinking", {})
    refused_by = {"disabled": ALWAYS_THINKS, "enabled": REFUSES_BUDGET}.get(thinking.get("type"))
    if refused_by and refused_by.match(model):
        raise Rejection(f'"thinking.type.{thinking["type"]}" is not supported for this model.')
    is_forced = body.get("tool_choice", {}).get("type") in ("any", "tool")
    if is_forced and REFUSES_FORCED_TOOL.match(model):
        raise Rejection('tool_choice: type "tool" and "any" are not supported for this model.')
    betas = headers.get("anthropic-beta", "").split(",")
    if thinking.get("display") == "updates" and UPDATES_BETA not in betas:
        raise Rejection("thinking.adaptive.display: Input should be 'summarized' or 'omitted'")


def parse(raw):
    try:
        body = json.loads(raw, parse_constant=_refuse_constant)
        json.dumps(body, ensure_ascii=False).encode()  # Fails on half a surrogate pair.
    except ValueError as error:
        raise Rejection(f"The request body is not valid JSON: {error}") from None
    return body


def _refuse_constant(name):
    raise ValueError(f"unexpected {name}")


def check_shape(body, shape):
    try:
        shape.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise Rejection(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def check_conversation(body):
    """The rules that span blocks and messages. The body has passed `check_shape`."""
    turns = turns_of(body)
    if turns[0][0] != "user":
        raise Rejection('messages: first message must use the "user" role')
    for index, (role, blocks) in enumerate(turns):
        has_thinking = bool(_of_type(blocks, *THINKING_TYPES))
        for block in blocks:
            if not (has_thinking and block.get("text", "").isspace()):
                _check_block(f"messages.{index}", role, block)
    for block in as_blocks(body.get("system") or []):
        _check_block("system", "user", block)
    _check_unique("tools: Tool names", [tool["name"] for tool in body.get("tools", [])])
    calls = [block["id"] for _, blocks in turns for block in _of_type(blocks, "tool_use")]
    _check_unique("messages: `tool_use` ids", calls)
    _check_tool_pairs(turns)
    _check_cache_marks(body, turns)


def turns_of(body):
    """Pairs of role and blocks. Like the API, this joins neighbours that have the same role."""
    turns = []
    for message in body["messages"]:
        if not turns or turns[-1][0] != message["role"]:
            turns.append((message["role"], []))
        turns[-1][1].extend(as_blocks(message["content"]))
    return turns


def is_reminder(text):
    """Whether a user's turn has the harness asking for the answer that did not come."""
    return any(reminder in text for reminder in REMINDERS)


def _of_type(blocks, *types):
    return [block for block in blocks if block["type"] in types]


def _check_block(where, role, block):
    kind = block["type"]
    owner = "assistant" if kind in ("tool_use", *THINKING_TYPES) else "user"
    if kind != "text" and role != owner:
        raise Rejection(f"{where}: `{kind}` blocks can only be in `{owner}` messages")
    if kind == "text" and not block["text"]:
        raise Rejection(f"{where}: text content blocks must be non-empty")
    if kind == "text" and not block["text"].strip():
        raise Rejection(f"{where}: text content blocks must contain non-whitespace text")
    if kind == "thinking" and block["signature"] != sign(block["thinking"]):
        raise Rejection(f"{where}: Invalid `signature` in `thinking` block")
    if kind == "tool_result" and block.get("is_error") and not block.get("content"):
        raise Rejection(f"{where}: content cannot be empty if `is_error` is true")


def _check_unique(what, values):
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        raise Rejection(f"{what} must be unique: {repeated[0]}")


def _check_tool_pairs(turns):
    waiting = set()
    for index, (_, blocks) in enumerate([*turns, ("user", [])]):
        results = [block["tool_use_id"] for block in _of_type(blocks, "tool_result")]
        _check_unique(f"messages.{index}: `tool_result` ids", results)
        if stray := set(results) - waiting:
            raise Rejection(
                f"messages.{index}: unexpected `tool_use_id` found in `tool_result` blocks:"
                f" {', '.join(sorted(stray))}"
            )
        if missing := waiting - {block.get("tool_use_id") for block in blocks[: len(results)]}:
            raise Rejection(
                f"messages.{index - 1}: `tool_use` ids were found without `tool_result` blocks"
                f" immediately after: {', '.join(sorted(missing))}"
            )
        waiting = {block["id"] for block in _of_type(blocks, "tool_use")}


def _check_cache_marks(body, turns):
    holders = [body, *body.get("tools", []), *as_blocks(body.get("system", []))]
    holders += [block for _, blocks in turns for block in blocks]
    marks = sum(bool(holder.get("cache_control")) for holder in holders)
    if marks > MAX_CACHE_MARKS:
        raise Rejection(
            f"A maximum of {MAX_CACHE_MARKS} blocks with cache_control may be provided."
            f" Found {marks}."
        )


def check_prefill(body, *, resuming):
    """A paused turn is sent back as it is, which is not a prefill."""
    role, blocks = turns_of(body)[-1]
    if role == "user" or resuming:
        return
    if not ALLOWS_PREFILL.match(body["model"]):
        raise Rejection(
            "This model does not support assistant message prefill."
            " The conversation must end with a user message."
        )
    if blocks[-1].get("text", "")[-1:].isspace():
        raise Rejection("messages: final assistant content cannot end with trailing whitespace")


def check_thinking(body, origins):
    """`origins` maps each signature that was issued to the prefixes that it was issued after."""
    turns = turns_of(body)
    for index, (_, blocks) in enumerate(turns):
        if blocks[-1]["type"] in THINKING_TYPES:
            raise Rejection(f"messages.{index}: The final block cannot be `thinking`.")
        for block in _of_type(blocks, "thinking"):
            if prefix_digest(turns[:index]) not in origins.get(block["signature"], ()):
                raise Rejection(
                    f"messages.{index}: This `thinking` block was created in a different"
                    " conversation, or the messages before it have changed."
                )


def check_arrangement(body, arrangements):
    """In the latest assistant message, thinking must follow the blocks that it first followed.

    `arrangements` maps each signature to the kinds of block that came before it, when issued.
    """
    answers = [blocks for role, blocks in turns_of(body) if role == "assistant"]
    blocks = answers[-1] if answers else []
    for index, block in enumerate(blocks):
        if block["type"] != "thinking":
            continue
        before = tuple(each["type"] for each in blocks[:index])
        issued = arrangements[block["signature"]]
        # A paused turn has several responses in one message.
        if not any(before[max(0, index - len(kinds)) :] == kinds for kinds in issued):
            raise Rejection(
                "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot"
                " be modified. These blocks must remain as they were in the original response."
            )


def prefix_digest(turns):
    """What a thinking block is bound to: all before its turn, wherever the cache marks are."""
    turns = turns[:-1] if turns[-1][0] == "assistant" else turns
    plain = [[block | {"cache_control": None} for block in blocks] for _, blocks in turns]
    return sign(json.dumps(plain, sort_keys=True))


def check_window(body, window):
    if (tokens := count_tokens(body)) > window:
        raise Rejection(f"prompt is too long: {tokens} tokens > {window} maximum")


def count_tokens(body):
    prompt = [body.get("tools"), body.get("system"), body["messages"]]
    return len(json.dumps(prompt, ensure_ascii=False).encode()) // BYTES_PER_TOKEN


def sign(thinking):
    return hashlib.sha256(thinking.encode()).hexdigest()
