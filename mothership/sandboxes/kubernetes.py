"""Sandboxes as SessionSandbox objects, which the operator turns into pods."""

import asyncio
import contextlib
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import UTC, datetime
from typing import TypeVar

import structlog
from cachetools import LRUCache

from agent_runtime.protocol import RUNTIME_PORT
from mothership.errors import SandboxFailed, explaining
from mothership.resources import AgentProfileSpec, SessionSandboxSpec, Timeouts
from mothership.sandboxes import Binding, Credentials, Sandbox, UserToken, objects, secret_data
from mothership.sandboxes.kube_api import ApiRefusal, Json, Kind, KubeApi, ignoring
from mothership.sandboxes.objects import (
    BROKER,
    CREATOR_LABEL,
    POOL,
    PROFILE,
    SANDBOX,
    SECRET,
    SessionSandbox,
)
from mothership.sandboxes.offers import Offers
from mothership.sandboxes.watching import WatchCache
from mothership.tasks import Background

CONFLICT_RETRIES = 8
KEPT_KEYS = 10_000

T = TypeVar("T")
log = structlog.get_logger()


class KubernetesSandboxes:
    """Implements `Sandboxes`. It ignores SessionSandboxes that were applied by hand."""

    def __init__(self, api: KubeApi) -> None:
        self._api = api
        self._profiles = _cache(api, PROFILE, "", objects.parse_profile)
        self._warm = _cache(api, SANDBOX, f"{CREATOR_LABEL}={POOL}", objects.parse_sandbox)
        self._bound = _cache(api, SANDBOX, f"{CREATOR_LABEL}={BROKER}", _parse)
        self._offers = Offers()
        self._connection_keys: LRUCache[str, str] = LRUCache(KEPT_KEYS)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, namespace: str) -> AsyncIterator["KubernetesSandboxes"]:
        async with KubeApi.open(namespace) as api, cls(api).watching() as sandboxes:
            yield sandboxes

    @contextlib.asynccontextmanager
    async def watching(self) -> AsyncIterator["KubernetesSandboxes"]:
        async with contextlib.aclosing(Background()) as background:
            background.start("profiles", self._profiles.follow)
            background.start("warm", self._warm.follow)
            background.start("bound", self._bound.follow)
            yield self

    async def profiles(self) -> dict[str, AgentProfileSpec]:
        profiles = {}
        for manifest in await self._api.items(PROFILE):
            try:
                profiles[manifest["metadata"]["name"]] = objects.parse_profile(manifest)
            except SandboxFailed as error:
                log.warning("profile skipped", problem=str(error))
        return profiles

    def seen_profile(self, agent: str) -> AgentProfileSpec | None:
        return self._profiles.objects.get(agent)

    def seen(self, name: str) -> Sandbox | None:
        return self._bound.objects.get(name)

    def all_seen(self) -> list[Sandbox]:
        return list(self._bound.objects.values())

    def offer(self, agent: str, profile: AgentProfileSpec) -> str | None:
        return self._offers.pick(
            name
            for name, member in self._warm.objects.items()
            if _is_claimable(member, agent)
            and member.status.profile
            and member.status.profile.starts_like(profile)
        )

    async def claim(self, name: str, binding: Binding, token: UserToken | None) -> Sandbox | None:
        # The cached version is usually current, and trying it first saves the user one read.
        if name in self._warm.objects:
            with ignoring("Conflict", "NotFound"):
                sandbox = await self._take(self._warm.objects[name], binding, token)
                if sandbox:
                    return sandbox

        async def attempt() -> Sandbox | None:
            found = await objects.read_sandbox(self._api, name)
            return await self._take(found, binding, token) if found else None

        return await _retry_on_races(attempt)

    async def create(self, name: str, binding: Binding) -> None:
        try:
            profile = await objects.read_profile(self._api, binding.agent)
        except SandboxFailed:
            # An earlier attempt may have created the sandbox before its profile was deleted.
            if await self._read(name):
                return
            raise
        with explaining("SandboxRefused", SandboxFailed):
            spec = _spec(binding, profile.timeouts)
        try:
            with ignoring("AlreadyExists"):
                await self._api.create(SANDBOX, objects.sandbox_manifest(name, spec, BROKER))
        except ApiRefusal as refusal:
            raise SandboxFailed(f"SandboxRefused: {refusal.explanation}") from None

    async def get(self, name: str) -> Sandbox | None:
        found = await self._read(name)
        return _to_sandbox(found) if found else None

    async def credentials(self, name: str) -> Credentials | None:
        secret = await self._read_secret(name)
        return secret_data.parse(secret["data"]) if secret else None

    async def connection_key(self, name: str) -> str | None:
        if name not in self._connection_keys:
            secret = await self._api.get(SECRET, name)
            if secret:
                self._connection_keys[name] = secret_data.parse(secret["data"]).connection_key
        return self._connection_keys.get(name)

    async def give_user_token(self, name: str, token: UserToken) -> bool:
        async def attempt() -> bool:
            secret = await self._read_secret(name)
            if secret is None:
                return False
            held = secret_data.parse(secret["data"]).user_token
            if held is None or (held != token and held.expires_at <= token.expires_at):
                changes = {"data": secret_data.for_user_token(token)}
                await self._api.patch(SECRET, name, secret["metadata"]["resourceVersion"], changes)
            return True

        return await _retry_on_races(attempt)

    async def extend(self, name: str, until: datetime) -> None:
        async def attempt() -> None:
            found = await self._read(name)
            if found and datetime.now(UTC) < found.expires_at < until:
                changes = {"spec": {"expiresAt": until.isoformat()}}
                await self._api.patch(SANDBOX, name, found.metadata.resource_version, changes)

        await _retry_on_races(attempt)

    async def delete(self, name: str) -> None:
        if objects.is_name(name):
            await self._api.delete(SANDBOX, name)
            await objects.delete_parts(self._api, name)

    async def _take(
        self, member: SessionSandbox, binding: Binding, token: UserToken | None
    ) -> Sandbox | None:
        """Claim a warm sandbox, at the version of `member`.

        Several brokers may try at once. The patch is checked against that version, so the API
        server accepts one and refuses the rest. Only the winner goes on to write its user's token.
        """
        if not _is_claimable(member, binding.agent):
            return None
        now, version = datetime.now(UTC), member.metadata.resource_version
        spec = _spec(binding, member.timeouts).model_copy(update={"claimed_at": now})
        labels = objects.labels_for(spec, BROKER)
        changes = {"metadata": {"labels": labels}, "spec": spec.model_dump(mode="json")}
        claimed = await self._api.patch(SANDBOX, member.name, version, changes)
        if token:  # A warm sandbox has no token yet, so this patch needs no version check.
            data = {"data": secret_data.for_user_token(token)}
            secret = await self._api.patch(SECRET, member.name, None, data)
            self._connection_keys[member.name] = secret_data.parse(secret["data"]).connection_key
        return _parse(claimed)

    async def _read(self, name: str) -> SessionSandbox | None:
        found = await objects.read_sandbox(self._api, name)
        return found if found and found.metadata.labels.get(CREATOR_LABEL) == BROKER else None

    async def _read_secret(self, name: str) -> Json | None:
        """Read a sandbox's Secret, if the sandbox still exists and owns it.

        A Secret can outlast its sandbox by a moment, and its token must not be accepted then.
        """
        found = await self._read(name)
        secret = await self._api.get(SECRET, name) if found else None
        return secret if found and secret and found.owns(secret) else None


def _cache(api: KubeApi, kind: Kind, labels: str, parse: Callable[[Json], T]) -> WatchCache[T]:
    """Create a watch cache in which an object that is being deleted counts as gone."""

    def parse_unless_deleted(manifest: Json) -> T | None:
        return None if "deletionTimestamp" in manifest["metadata"] else parse(manifest)

    return WatchCache(api, kind, labels, parse_unless_deleted)


async def _retry_on_races(attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat a read-then-write while the object is changed or deleted between the two."""
    for tries in range(CONFLICT_RETRIES):
        with ignoring("Conflict", "NotFound"):
            return await attempt()
        await asyncio.sleep(random.uniform(0, 0.005 * 2**tries))
    return await attempt()


def _is_claimable(member: SessionSandbox, agent: str) -> bool:
    is_ready = member.status.phase == "Ready" and member.expires_at > datetime.now(UTC)
    return is_ready and objects.is_warm(member) and member.spec.agent == agent


def _spec(binding: Binding, timeouts: Timeouts) -> SessionSandboxSpec:
    now = datetime.now(UTC)
    return SessionSandboxSpec(
        agent=binding.agent,
        user=binding.user,
        conversation=binding.conversation,
        expires_at=timeouts.expiry(now, now),
    )


def _parse(manifest: Json) -> Sandbox:
    return _to_sandbox(objects.parse_sandbox(manifest))


def _to_sandbox(found: SessionSandbox) -> Sandbox:
    spec, status = found.spec, found.status
    return Sandbox(
        name=found.name,
        binding=Binding(spec.agent, spec.user or "", spec.conversation or ""),
        phase=status.phase,
        detail=found.detail,
        profile=status.profile,
        address=_runtime_url(status.address) if status.address else None,
        claimed_at=spec.claimed_at or found.metadata.creation_timestamp,
        expires_at=found.expires_at,
        image_id=status.image_id,
    )


def _runtime_url(address: str) -> str:
    return f"ws://{objects.host_and_port(address, RUNTIME_PORT)}"
