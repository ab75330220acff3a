"""The `Sandboxes` interface, which Kubernetes and embedded mode both implement."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from mothership.resources import AgentProfileSpec, Phase

WARM_PREFIX = "sbx-w"


@dataclass(frozen=True)
class Binding:
    """The agent, user and conversation that a sandbox belongs to."""

    agent: str
    user: str
    conversation: str


@dataclass(frozen=True)
class Sandbox:
    name: str
    binding: Binding
    phase: Phase
    detail: str
    """Why it is pending or has failed, as `Reason: what a person can do about it`."""
    profile: AgentProfileSpec | None
    """The profile as it was when the sandbox started. A ready sandbox always has it."""
    address: str | None
    """Where its runtime listens, or soon will: a `ws://` URL, or the path of a Unix socket."""
    claimed_at: datetime
    expires_at: datetime
    image_id: str | None = None
    """The digest that the node resolved the image to. Embedded mode has no image."""

    @property
    def expired(self) -> bool:
        return self.expires_at <= datetime.now(UTC)


@dataclass(frozen=True)
class UserToken:
    value: str = field(repr=False)
    expires_at: datetime


@dataclass(frozen=True)
class Credentials:
    """A sandbox's secrets.

    The sandbox presents its token to the gateway. The connection key authenticates both ends of a
    runtime connection. The user's token is for the gateway, and never enters the sandbox.
    """

    sandbox_token: str = field(repr=False)
    connection_key: str = field(repr=False)
    user_token: UserToken | None = None


class Sandboxes(Protocol):
    """Creates, finds and deletes the brokers' sandboxes. One being deleted counts as gone.

    The async methods ask the source of truth. They are safe to repeat, and raise `Unavailable` if
    it does not answer. The other methods answer at once from a cache, which may be out of date.
    """

    async def profiles(self) -> dict[str, AgentProfileSpec]:
        """Return every agent's profile, by name."""

    def seen_profile(self, agent: str) -> AgentProfileSpec | None: ...

    def seen(self, name: str) -> Sandbox | None: ...

    def all_seen(self) -> list[Sandbox]: ...

    def offer(self, agent: str, profile: AgentProfileSpec) -> str | None:
        """Pick a warm sandbox to try to claim. This replica does not offer it again for a while."""

    async def claim(self, name: str, binding: Binding, token: UserToken | None) -> Sandbox | None:
        """Bind a warm sandbox, then give it the token. Return None if it is no longer warm."""

    async def create(self, name: str, binding: Binding) -> None:
        """Start a sandbox unless one of that name exists. Raise `SandboxFailed` if refused."""

    async def get(self, name: str) -> Sandbox | None:
        """Read the sandbox's current state, bypassing the cache."""

    async def credentials(self, name: str) -> Credentials | None:
        """Return the sandbox's credentials, or None if they do not exist yet or it is gone."""

    async def connection_key(self, name: str) -> str | None:
        """Return the sandbox's connection key. It never changes, so it may come from a cache."""

    async def give_user_token(self, name: str, token: UserToken) -> bool:
        """Store the user's token for the gateway, unless the stored one expires later.

        Return False if the sandbox has no credentials to add it to.
        """

    async def extend(self, name: str, until: datetime) -> None:
        """Move the expiry later. Never move it earlier, and never revive an expired sandbox."""

    async def delete(self, name: str) -> None:
        """Destroy the sandbox and all that belongs to it."""


def new_name() -> str:
    return f"sbx-{secrets.token_hex(8)}"


def new_warm_name() -> str:
    return f"{WARM_PREFIX}{secrets.token_hex(8)}"


def is_from_pool(name: str) -> bool:
    """Say whether the name is a warm sandbox's.

    A broker may claim such a sandbox but never creates it, so that no name is used twice.
    """
    return name.startswith(WARM_PREFIX)


def new_credentials(name: str) -> Credentials:
    """Generate a sandbox's token and connection key.

    The token starts with the sandbox's name, which tells the gateway what to compare it with.
    """
    return Credentials(f"{name}.{secrets.token_hex(32)}", secrets.token_hex(32))


def name_in(sandbox_token: str) -> str:
    return sandbox_token.rpartition(".")[0]
