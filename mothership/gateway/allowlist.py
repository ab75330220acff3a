"""Checks a sandbox's request to the model against a list of what is allowed.

The Messages API is itself a way to the internet (server tools, URL sources, MCP) and to state that
is shared under one key (files, containers, the prompt cache). So each field and each kind of
block is named here, at every depth, and whatever is not named is refused.

Refusing must cost no more than accepting, and pydantic builds an error for each wrong item and
each unknown key. So a list stops at its first wrong item, and an object's keys are counted first.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NotRequired, TypeVar

import pydantic_core
from pydantic import (
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    with_config,
)
from typing_extensions import TypedDict

from mothership.errors import BadRequest, Forbidden, explaining
from mothership.resources import AgentProfileSpec

BETAS = frozenset(
    {
        "interleaved-thinking-2025-05-14",
        "fine-grained-tool-streaming-2025-05-14",
        "structured-outputs-2025-11-13",
        "model-context-window-exceeded-2025-08-26",
        "task-budgets-2026-03-13",
        "thinking-token-count-2026-05-13",
        "thinking-binding-controls-2026-08-01",
        "thinking-display-updates-2026-08-18",
        "thinking-display-titles-2026-12-01",
        "mid-conversation-output-config-2026-07-01",
        "mid-conversation-system-clear-at-2026-08-21",
    }
)
MOST_KEYS = 32
NOT_ALLOWED = "The gateway does not allow this request"

Opaque = dict[str, Any]
"""Data that only the model reads. The API does not act on it, so any content is allowed."""
OPAQUE_FIELDS = ("input", "input_schema", "schema")

T = TypeVar("T")
Items = Annotated[list[T], Field(fail_fast=True)]
TextOrBlocks = Annotated[
    Annotated[str, Tag("text")] | Annotated[list[T], Field(fail_fast=True), Tag("blocks")],
    Discriminator(lambda value: "text" if isinstance(value, str) else "blocks"),
]


@with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))
class Closed(TypedDict):
    """An object that may have no keys but the listed ones."""


class CacheControl(Closed):
    type: Literal["ephemeral"]
    ttl: NotRequired[Literal["5m", "1h"]]


class Cacheable(Closed):
    cache_control: NotRequired[CacheControl | None]


class Text(Cacheable):
    type: Literal["text"]
    text: str
    citations: NotRequired[None]


class InlineSource(Closed):
    type: Literal["base64", "text"]
    media_type: str
    data: str


class Image(Cacheable):
    type: Literal["image"]
    source: InlineSource


class Document(Cacheable):
    type: Literal["document"]
    source: InlineSource
    title: NotRequired[str | None]
    context: NotRequired[str | None]


class DirectCaller(Closed):
    type: Literal["direct"]


class ToolUse(Cacheable):
    type: Literal["tool_use"]
    id: str
    name: str
    input: Opaque
    caller: NotRequired[DirectCaller | None]


ResultBlock = Annotated[Text | Image | Document, Field(discriminator="type")]


class ToolResult(Cacheable):
    type: Literal["tool_result"]
    tool_use_id: str
    content: NotRequired[TextOrBlocks[ResultBlock]]
    is_error: NotRequired[bool]


class Thinking(Closed):
    type: Literal["thinking"]
    thinking: str
    signature: str


class RedactedThinking(Closed):
    type: Literal["redacted_thinking"]
    data: str


Block = Annotated[
    Text | Image | Document | ToolUse | ToolResult | Thinking | RedactedThinking,
    Field(discriminator="type"),
]


class ChatMessage(Closed):
    role: Literal["user", "assistant"]
    content: TextOrBlocks[Block]


class Effort(Closed):
    effort: NotRequired[str | None]


class SystemMessage(Closed):
    role: Literal["system"]
    content: NotRequired[TextOrBlocks[Text]]
    clear_at: NotRequired[Literal["next_user_message", "never"] | None]
    output_config: NotRequired[Effort | None]


Message = Annotated[ChatMessage | SystemMessage, Field(discriminator="role")]


class CustomTool(Cacheable):
    type: NotRequired[Literal["custom"] | None]
    name: str
    input_schema: Opaque
    description: NotRequired[str]
    strict: NotRequired[bool]
    eager_input_streaming: NotRequired[bool | None]


class ToolChoice(Closed):
    type: Literal["auto", "any", "tool", "none"]
    name: NotRequired[str]
    disable_parallel_tool_use: NotRequired[bool]


class BlockBinding(Closed):
    prefix_mismatch_behavior: NotRequired[Literal["error", "drop_block"] | None]


class ThinkingConfig(Closed):
    type: Literal["adaptive", "enabled", "disabled", "between_tools"]
    block_binding: NotRequired[BlockBinding | None]
    budget_tokens: NotRequired[int]
    display: NotRequired[str | None]


class OutputFormat(Closed):
    type: Literal["json_schema"]
    schema: Opaque


class TaskBudget(Closed):
    type: Literal["tokens"]
    total: int
    remaining: NotRequired[int | None]


class OutputConfig(Effort):
    task_budget: NotRequired[TaskBudget | None]
    format: NotRequired[OutputFormat | None]


class ModelRequest(Cacheable):
    model: str
    messages: Items[Message]
    max_tokens: NotRequired[Annotated[int, Field(ge=1)]]
    system: NotRequired[TextOrBlocks[Text]]
    tools: NotRequired[Items[CustomTool]]
    tool_choice: NotRequired[ToolChoice]
    thinking: NotRequired[ThinkingConfig]
    output_config: NotRequired[OutputConfig]
    stream: NotRequired[bool]
    stop_sequences: NotRequired[Items[str]]
    temperature: NotRequired[float]
    top_p: NotRequired[float]
    top_k: NotRequired[int]


MODEL_REQUEST = TypeAdapter(ModelRequest)


def check_body(body: bytes | bytearray, profile: AgentProfileSpec) -> ModelRequest:
    try:
        parsed = pydantic_core.from_json(body)
    except ValueError as error:
        raise BadRequest(f"The request is not JSON: {error}") from None
    if any(len(each) > MOST_KEYS for each in _objects(parsed)):
        raise Forbidden(f"{NOT_ALLOWED}: an object has more than {MOST_KEYS} fields.")
    with explaining(NOT_ALLOWED, Forbidden):
        request = MODEL_REQUEST.validate_python(parsed)
    models = [profile.model, *filter(None, [profile.small_model])]
    if request["model"] not in models:
        raise Forbidden(f"This agent may use only the model {' or '.join(models)}.")
    if request.get("max_tokens", 0) > profile.budgets.response_tokens:
        raise Forbidden(f"max_tokens may be at most {profile.budgets.response_tokens}.")
    return request


def check_betas(header_values: list[str]) -> list[str]:
    betas = [beta.strip() for value in header_values for beta in value.split(",") if beta.strip()]
    refused = sorted(set(betas) - BETAS)
    if refused:
        raise Forbidden(f"The gateway does not allow the beta {refused[0][:100]!r}.")
    return betas


def encode(request: ModelRequest, cache_scope: str) -> bytes:
    """Serialize the checked request, so that the API reads exactly what was checked.

    All users share one key, and so one prompt cache, whose hits would tell a sandbox what another
    has sent. A request that uses the cache therefore starts with a line that no other can have.
    """
    if not any("cache_control" in each for each in _objects(request)):
        return pydantic_core.to_json(request)
    system = request.get("system") or []
    blocks = [Text(type="text", text=system)] if isinstance(system, str) else system
    scope = Text(type="text", text=f"Conversation {cache_scope}.")
    return pydantic_core.to_json({**request, "system": [scope, *blocks]})


def _objects(request: object) -> Iterator[dict[str, Any]]:
    """Yield each object of a request that the API interprets, outer ones first."""
    waiting = [request]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            yield value
            for key, inner in value.items():
                if key not in OPAQUE_FIELDS:
                    waiting.append(inner)
