"""The two custom resources: AgentProfile and SessionSandbox.

`make generate` builds the CRDs from these models, and `kubectl explain` shows their docstrings.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, WithJsonSchema, model_validator

from agent_runtime import protocol

GROUP = "mothership.dev"
VERSION = "v1alpha1"
DEFAULT_MODEL = "claude-opus-4-6"
DEFAULT_SMALL_MODEL = "claude-haiku-5-5"

NAME_PATTERN = r"^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$"
ACP_NEEDED = "the harness acp needs the field acp, with the command to run"
CPU_PATTERN = r"^([1-9][0-9]*m?|[0-9]+\.[0-9]{1,3})$"

Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=63)]
Cpu = Annotated[
    str,
    Field(pattern=CPU_PATTERN, coerce_numbers_to_str=True),
    WithJsonSchema({"type": ["integer", "string"], "minimum": 1, "pattern": CPU_PATTERN}),
]
Bytes = Annotated[str, Field(pattern=r"^[1-9][0-9]{0,6}(Mi|Gi)$")]
Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
Harness = Literal["native", "openclaw", "acp"]
ModelId = Annotated[str, Field(min_length=1, max_length=200)]
Hints = Annotated[list[Annotated[str, Field(min_length=1, max_length=60)]], Field(max_length=300)]
Dollars = Annotated[float, Field(ge=0, le=100_000)]
Phase = Literal["Pending", "Ready", "Failed"]


def to_bytes(quantity: str) -> int:
    """Convert a quantity such as 512Mi or 1Gi."""
    return int(quantity[:-2]) << {"Mi": 20, "Gi": 30}[quantity[-2:]]


def to_millicores(quantity: str) -> int:
    """Convert a quantity such as 2, 0.5 or 500m."""
    return int(quantity[:-1]) if quantity.endswith("m") else round(float(quantity) * 1000)


class Model(BaseModel):
    """A part of a custom resource. Its fields are camelCase in YAML and JSON."""

    model_config = protocol.Model.model_config | ConfigDict(use_attribute_docstrings=True)


class TolerantModel(Model):
    """A model that ignores unknown fields, for objects that come only from the API server.

    After a later release has upgraded the CRDs, the server adds defaults for its new fields.
    """

    model_config = ConfigDict(extra="ignore")


class Upstream(Model):
    """A service that the agent may call through the gateway, as the signed-in user."""

    name: Name
    """The service's name. A sandbox reaches it at $MOTHERSHIP_GATEWAY_URL/upstreams/NAME."""
    url: Annotated[str, Field(pattern=r"^https?://[^/?#@\s]+(/[^?#\s]*)?$")]
    """The service's base URL. It receives the user's JWT, so list only a service that you trust."""
    methods: list[Method] = ["GET"]
    """The HTTP methods that are allowed."""
    paths: Annotated[list[Annotated[str, Field(pattern=r"^/")]], Field(min_length=1)]
    """The paths that a sandbox may call. Each also allows every path under it."""
    browser_paths: list[Annotated[str, Field(pattern=r"^/")]] = []
    """The paths that the user's own client may call, at /v1/agents/AGENT/upstreams/NAME."""


class Resources(Model):
    """The CPU, memory and disk of one sandbox. Embedded mode applies only the disk limit."""

    cpu: Cpu = "1"
    """The CPU limit, such as 2, 500m or "0.5"."""
    cpu_request: Cpu = "100m"
    """The CPU that is reserved. A sandbox mostly waits for the model, so this can be small."""
    memory: Bytes = "1Gi"
    """The memory limit, in Mi or Gi."""
    # The API server must not fill this in, since the default follows a change of harness.
    memory_request: Bytes | None = None
    """The memory that is reserved, for processes and files. The default is 256Mi with the native
    harness, 2Gi with openclaw, and all of memory with acp. A node that runs short evicts the
    sandboxes that exceed this by the most."""
    disk: Bytes = "512Mi"
    """The space for files, in Mi or Gi. Files are held in memory, on top of the memory limit."""


class Timeouts(Model):
    """Time limits, in seconds."""

    start_seconds: Annotated[int, Field(ge=1, le=3600)] = 120
    """A sandbox that is not ready after this long fails."""
    idle_seconds: Annotated[int, Field(ge=1, le=604_800)] = 1800
    """A sandbox expires this long after its last run or upload, if it has not slept by then."""
    lifetime_seconds: Annotated[int, Field(ge=1, le=604_800)] = 28_800
    """A sandbox expires this long after a conversation takes it, even if it is in use."""
    run_seconds: Annotated[int, Field(ge=1, le=86_400)] = 900
    """A run is stopped after this long."""
    command_seconds: Annotated[int, Field(ge=1, le=86_400)] = 120
    """A shell command is stopped after this long."""

    def expiry(self, claimed_at: datetime, active_at: datetime) -> datetime:
        """Return when a sandbox expires: at its idle limit or its lifetime, whichever is first."""
        return min(
            active_at + timedelta(seconds=self.idle_seconds),
            claimed_at + timedelta(seconds=self.lifetime_seconds),
        )


class Budgets(Model):
    """Limits on one run, which is one message and its answer."""

    steps: Annotated[int, Field(ge=1, le=1000)] = 40
    """The most model calls that the harness makes in one run."""
    response_tokens: Annotated[int, Field(ge=16, le=128_000)] = 16_000
    """The most tokens in one model response. The gateway refuses a request for more."""
    context_tokens: Annotated[int, Field(ge=2000, le=2_000_000)] = 200_000
    """The model's context window. The harness keeps each request and its response within it."""
    output_bytes: Annotated[int, Field(ge=256, le=60_000)] = 30_000
    """The most output to keep from one tool call. Longer output is cut in the middle."""


class WarmPool(Model):
    """Sandboxes that are started in advance, so that a conversation opens at once."""

    size: Annotated[int, Field(ge=0, le=10_000)] = 2
    """How many sandboxes to keep ready, up to the operator's limit. `kubectl scale` sets this."""
    max_age_seconds: Annotated[int, Field(ge=10, le=86_400)] = 3600
    """A warm sandbox that is still unused after this long is replaced."""


class Example(Model):
    """A suggested question, which the web page shows in an empty conversation."""

    en: Annotated[str, Field(min_length=1, max_length=300)]
    """The question in English."""
    es: Annotated[str, Field(max_length=300)] | None = None
    """The question in Spanish."""
    command: Annotated[str, Field(max_length=1000)] | None = None
    """A shell command that answers the question. It is suggested instead if no model is set."""


class Routing(Model):
    """Sends simple look-ups to a small model, and other messages to the profile's main model.

    The lists hold words or phrases to look for in a message, ignoring case and accents. A trailing
    * matches any ending.
    """

    enabled: bool = False
    """Whether routing is on. Only the native harness supports it."""
    small_model: ModelId = DEFAULT_SMALL_MODEL
    """The model for simple look-ups."""
    subjects: Hints = []
    """Words for things that can be looked up. A message with none goes to the main model."""
    investigations: Hints = []
    """Words that show a question needs judgement. A message with any goes to the main model."""
    guardrails: Hints = []
    """Words related to what the agent must refuse. A message with any goes to the main model."""


class Variable(Model):
    """An environment variable."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
    """The variable's name."""
    value: str
    """The variable's value."""


class Acp(Model):
    """A program in the image that speaks the Agent Client Protocol on standard input and output."""

    command: Annotated[list[str], Field(min_length=1)]
    """The program and its arguments."""
    environment: list[Variable] = []
    """Variables for the program, in addition to those that every shell command gets."""


class Price(Model):
    """What a model costs, in US dollars per million tokens."""

    model: ModelId
    """The model's id."""
    input: Dollars
    """The price of input that is not cached."""
    output: Dollars
    """The price of output, including thinking."""
    cache_read: Dollars
    """The price of input that is read from the cache."""
    cache_write: Dollars
    """The price of input that is cached for five minutes."""
    cache_write_hour: Dollars | None = None
    """The price of input that is cached for an hour."""
    prompt_over: Annotated[int, Field(ge=0)] = 0
    """These prices apply only to prompts with more tokens than this."""


def _list_price(
    model: str, tokens_in: float, tokens_out: float, cache_read: float, prompt_over: int = 0
) -> Price:
    return Price(
        model=model,
        input=tokens_in,
        output=tokens_out,
        cache_read=cache_read,
        cache_write=tokens_in * 1.25,
        cache_write_hour=tokens_in * 2,
        prompt_over=prompt_over,
    )


LIST_PRICES = [
    _list_price("claude-opus-4-6", 5, 25, 0.5),
    _list_price("claude-haiku-5-5", 0.1, 0.5, 0.01),
    _list_price("claude-haiku-5-5", 0.5, 2.5, 0.05, prompt_over=100_000),
    _list_price("claude-opus-4-7", 5, 25, 0.5),
    _list_price("claude-opus-4-8", 5, 25, 0.5),
    _list_price("claude-opus-5", 5, 25, 0.5),
    _list_price("claude-opus-5-5", 4, 20, 0.2),
    _list_price("claude-sonnet-4-6", 3, 15, 0.3),
    _list_price("claude-sonnet-5", 2, 10, 0.2),
    _list_price("claude-sonnet-5-5", 2, 10, 0.1),
    _list_price("claude-fable-5", 10, 50, 1),
    _list_price("claude-fable-5-1", 10, 50, 0.25),
    _list_price("claude-fable-5-2", 8, 40, 0.2),
]
"""Anthropic's list prices of November 2026, used for a model that a profile does not price."""


class RequiredClaim(Model):
    """A claim that a user's JWT must have."""

    name: Annotated[str, Field(min_length=1, max_length=300)]
    """The claim's name, such as groups. Use dots for a nested claim: realm_access.roles."""
    values: Annotated[list[str], Field(min_length=1)]
    """The claim must be one of these strings, or a list that contains one of them."""

    def is_met_by(self, claims: Mapping[str, object]) -> bool:
        """Return whether a JWT's claims have one of the required values."""
        # Try the whole name first: Auth0 names its claims with URLs, which contain dots.
        keys = [self.name] if self.name in claims else self.name.split(".")
        found: object = claims
        for key in keys:
            found = found.get(key) if isinstance(found, Mapping) else None
        return any(each in self.values for each in (found if isinstance(found, list) else [found]))


class Evaluation(Model):
    """The configuration that last passed evaluation. `mothership promote` writes this."""

    image: Annotated[str, Field(pattern=r"^\S+$")]
    """The image that was evaluated."""
    model: ModelId
    """The model that was evaluated."""
    harness: Harness
    """The harness that was evaluated."""
    acp: Acp | None = None
    """The ACP agent that was evaluated."""
    routing: Routing = Routing()
    """The routing that was evaluated."""
    at: AwareDatetime
    """When the evaluation passed."""

    @property
    def subject(self) -> dict[str, object]:
        """The profile fields that were evaluated, with their values."""
        return {name: value for name, value in self if name != "at"}


class AgentProfileSpec(Model):
    """An agent's configuration. A sandbox keeps the copy that it started with."""

    description: Annotated[str, Field(max_length=500)] = ""
    """What the agent is for, as shown to users."""
    description_es: Annotated[str, Field(max_length=500)] | None = None
    """The description in Spanish."""
    panel: Name | None = None
    """The name of the panel that the web page shows beside the chat."""
    examples: Annotated[list[Example], Field(max_length=8)] = []
    """Questions that the web page suggests in an empty conversation."""
    image: Annotated[str, Field(pattern=r"^\S+$")]
    """The image built from Dockerfile.agent. Embedded mode uses the agent's folder instead."""
    harness: Harness = "native"
    """The loop that calls the model and runs tools. Any but native must be in the image."""
    acp: Acp | None = None
    """The program to run when harness is acp."""
    model: ModelId = DEFAULT_MODEL
    """The model's id. The gateway refuses every other model, except routing's small model."""
    routing: Routing = Routing()
    """Sends simple look-ups to a small model."""
    prices: list[Price] = []
    """Model prices that override the built-in ones. A model in neither has an unknown cost."""
    thinking: bool = False
    """Whether to ask the model for adaptive thinking."""
    direct_commands: bool = False
    """Whether a message that starts with ! runs as a shell command, with no model."""
    package_index: bool = True
    """Whether pip can install from the installation's package index."""
    upstreams: list[Upstream] = []
    """The services that the agent may call."""
    resources: Resources = Resources()
    """The CPU, memory and disk of one sandbox."""
    warm_pool: WarmPool = WarmPool()
    """Sandboxes that are started in advance, so that a conversation opens at once."""
    timeouts: Timeouts = Timeouts()
    """Time limits, in seconds."""
    budgets: Budgets = Budgets()
    """Limits on one run, which is one message and its answer."""
    runtime_class_name: str | None = None
    """A RuntimeClass for the pod, such as gVisor's."""
    evaluation: Evaluation | None = None
    """The configuration that last passed evaluation. If the installation requires evaluation, users
    get this image, model, harness and routing, and cannot use a profile that lacks this field."""
    evaluators: list[str] | None = None
    """Marks the profile as a candidate under evaluation. Only users whose JWT has one of these
    subjects can see and use it."""
    required_claim: RequiredClaim | None = None
    """Limits the agent to users whose JWT has this claim."""

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        """Parse JSON from the API server, ignoring unknown fields as `TolerantModel` does.

        YAML that a person wrote goes through `model_validate`, which rejects a misspelt field.
        """
        options.setdefault("extra", "ignore")
        return super().model_validate_json(json_data, **options)

    @model_validator(mode="after")
    def _require_acp_program(self) -> Self:
        if self.harness == "acp" and self.acp is None:
            raise ValueError(ACP_NEEDED)
        return self

    @property
    def is_evaluated(self) -> bool:
        """Whether the current configuration is the one that last passed evaluation."""
        if self.evaluation is None:
            return False
        passed = self.model_copy(update=self.evaluation.subject)
        return (passed.image, passed.for_runtime()) == (self.image, self.for_runtime())

    @property
    def small_model(self) -> str | None:
        """The model for simple look-ups, or None if routing is not in effect."""
        return (
            self.routing.small_model if self.routing.enabled and self.harness == "native" else None
        )

    def starts_like(self, other: "AgentProfileSpec") -> bool:
        """Return whether both profiles give the same sandbox: only their warm pools may differ."""
        return self.model_copy(update={"warm_pool": other.warm_pool}) == other

    def admits(self, claims: Mapping[str, object]) -> bool:
        """Return whether a user with these claims passes `required_claim`.

        A candidate skips this check, because `evaluators` already limits its users.
        """
        required = self.required_claim
        return required is None or self.evaluators is not None or required.is_met_by(claims)

    def serving(self, user: str | None, *, evaluation_required: bool) -> "AgentProfileSpec | None":
        """Return the configuration that this user's sandboxes run, or None if they get none."""
        if self.evaluators is not None:
            return self if user in self.evaluators else None
        if not evaluation_required:
            return self
        return self.model_copy(update=self.evaluation.subject) if self.evaluation else None

    def for_runtime(self) -> protocol.AgentConfig:
        """Return the part of the profile that the runtime in the sandbox needs."""
        routing = acp = None
        if self.small_model:
            routing = protocol.RoutingConfig(**self.routing.model_dump(exclude={"enabled"}))
        if self.acp and self.harness == "acp":
            environment = {each.name: each.value for each in self.acp.environment}
            acp = protocol.AcpConfig(command=self.acp.command, environment=environment)
        return protocol.AgentConfig(
            harness=self.harness,
            model=self.model,
            thinking=self.thinking,
            max_steps=self.budgets.steps,
            max_response_tokens=self.budgets.response_tokens,
            max_context_tokens=self.budgets.context_tokens,
            max_output_bytes=self.budgets.output_bytes,
            command_seconds=self.timeouts.command_seconds,
            run_seconds=self.timeouts.run_seconds,
            routing=routing,
            acp=acp,
        )


class AgentProfileStatus(Model):
    """The profile's state, as last observed by the operator."""

    evaluated: bool
    """Whether the current image, model, harness and routing are the ones that passed evaluation."""
    warm: int = 0
    """How many sandboxes are ready to be claimed."""
    pool_problem: str | None = None
    """Why the warm pool is not at its size, and what to do about it."""


class SessionSandboxSpec(TolerantModel):
    """One conversation's temporary machine: a Pod, with a Secret and a NetworkPolicy."""

    agent: Name
    """The name of an AgentProfile in this namespace."""
    user: Annotated[str, Field(min_length=1, max_length=1024)] | None = None
    """The subject of the user's JWT. It can be set once."""
    conversation: Annotated[str, Field(min_length=1, max_length=128)] | None = None
    """The conversation's id. It can be set once."""
    claimed_at: AwareDatetime | None = None
    """When the sandbox was taken from the warm pool, if it was. Its lifetime counts from then."""
    expires_at: AwareDatetime | None = None
    """When the operator deletes the sandbox. The default is its creation plus idleSeconds."""


class Condition(TolerantModel):
    """One aspect of the sandbox's state."""

    type: str
    """The condition's name, such as Ready."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition is met."""
    reason: str
    """The reason for the status, as one CamelCase word."""
    message: str
    """The reason in full, and what to do about it."""
    last_transition_time: AwareDatetime
    """When the status last changed."""


class SessionSandboxStatus(TolerantModel):
    """The sandbox's state, as last observed by the operator."""

    phase: Phase = "Pending"
    """Pending, then Ready or Failed. Failed is final."""
    conditions: list[Condition] = []
    """The details. The Ready condition says why a sandbox is pending or has failed."""
    address: str | None = None
    """The pod's IP address, once its container runs."""
    image_id: str | None = None
    """The id of the image that the node runs. Unlike a tag, it always means the same image."""
    profile: AgentProfileSpec | None = None
    """The profile as it was when the sandbox started. Later edits do not change this copy."""
