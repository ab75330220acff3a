"""Keeps each profile's warm pool: sandboxes that have started and have no user yet.

The watch caches lag behind the operator's own writes. A pool that was filled from them would not
see the members that it had just created, and would create them again. So the caches only decide
whether to look at a pool. One task then lists it from the API, and plans from that list.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import structlog

from mothership.errors import SandboxFailed
from mothership.operator.pool_planning import Backoff, Plan, after_failure, plan, update_backoff
from mothership.operator.settings import OperatorSettings
from mothership.resources import AgentProfileSpec, AgentProfileStatus, SessionSandboxSpec
from mothership.sandboxes import leases, new_warm_name, objects
from mothership.sandboxes.kube_api import ApiRefusal, Json, KubeApi, ignoring
from mothership.sandboxes.objects import (
    AGENT_LABEL,
    CREATOR_LABEL,
    POOL,
    PROFILE,
    SANDBOX,
    SessionSandbox,
)
from mothership.tasks import logging_outages

log = structlog.get_logger()


@dataclass(frozen=True)
class Pools:
    api: KubeApi
    settings: OperatorSettings
    _backoffs: dict[str, Backoff] = field(default_factory=dict)

    async def tend(
        self, profiles: Mapping[str, Json], sandboxes: Iterable[SessionSandbox], now: datetime
    ) -> None:
        """Update each pool that looks wrong in the watch caches. Calls must not overlap."""
        members = defaultdict(list)
        for sandbox in filter(objects.is_warm, sandboxes):
            members[sandbox.spec.agent].append(sandbox)
        for agent in sorted(profiles.keys() | members.keys()):
            manifest = profiles.get(agent)
            if manifest and leases.is_abandoned(manifest, now):
                await self._remove_candidate(agent, manifest)
                continue
            changes, status = self._assess(agent, manifest, members[agent], now)
            is_outdated = manifest and _stored_status(manifest) != status
            if changes.create or changes.delete or is_outdated:
                with logging_outages("a pool was not tended", agent=agent):
                    await self._apply(agent, now)

    async def _remove_candidate(self, agent: str, manifest: Json) -> None:
        """Delete a candidate whose promotion was killed, unless its lease was just renewed."""
        with logging_outages("a candidate was not deleted", agent=agent), ignoring("Conflict"):
            await self.api.delete(PROFILE, agent, manifest["metadata"]["resourceVersion"])

    async def _apply(self, agent: str, now: datetime) -> None:
        """Read a pool from the API, then write its status and delete and create members."""
        manifest = await self.api.get(PROFILE, agent)
        listed = await self.api.items(SANDBOX, f"{CREATOR_LABEL}={POOL},{AGENT_LABEL}={agent}")
        members = list(filter(objects.is_warm, map(objects.parse_sandbox, listed)))
        served, before = self._served(manifest), self._backoffs.pop(agent, None)
        backoff = update_backoff(before, served, members, now) if served else None
        if backoff:
            self._backoffs[agent] = backoff
        changes, status = self._assess(agent, manifest, members, now)
        if manifest and _stored_status(manifest) != status:
            with ignoring("NotFound", "Invalid"):  # The profile was deleted, or recreated.
                await self.api.set_status(PROFILE, agent, manifest["metadata"]["uid"], status)
        # A broker may claim a member between the list above and its deletion. The version check
        # then fails with a conflict, which spares the sandbox. The next round plans again.
        with ignoring("Conflict"):
            for member in changes.delete:
                if member.status.phase == "Failed":
                    log.warning("a warm sandbox failed", agent=agent, problem=member.detail)
                await self.api.delete(SANDBOX, member.name, member.metadata.resource_version)
            if served:
                await self._add(agent, served, changes.create, now)

    async def _add(self, agent: str, profile: AgentProfileSpec, count: int, now: datetime) -> None:
        for _ in range(count):
            name, backoff = new_warm_name(), self._backoffs.get(agent)
            try:
                await self.api.create(SANDBOX, _manifest(name, agent, profile, now))
            except ApiRefusal as refusal:
                problem = f"SandboxRefused: {refusal.explanation}"
                self._backoffs[agent] = after_failure(backoff, profile, problem, now)
                raise
            if backoff:
                self._backoffs[agent] = backoff.trying(name)

    def _assess(
        self, agent: str, manifest: Json | None, members: list[SessionSandbox], now: datetime
    ) -> tuple[Plan, Json]:
        """Return a pool's plan, and the status that its profile should have."""
        served, profile = self._served(manifest), _parse(manifest)
        wanted = served.warm_pool.size if served else 0
        size = min(wanted, self.settings.pool_ceiling)
        backoff = self._active_backoff(agent, served) if served and size else None
        problem = backoff.problem if backoff else None
        if size < wanted and not problem:
            problem = f"AtCeiling: The operator keeps {size} warm sandboxes for a profile at most."
        changes = plan(members, served, size, backoff, now)
        evaluated = profile is not None and profile.is_evaluated
        status = AgentProfileStatus(evaluated=evaluated, warm=changes.warm, pool_problem=problem)
        return changes, status.model_dump(exclude_none=True)

    def _active_backoff(self, agent: str, profile: AgentProfileSpec) -> Backoff | None:
        backoff = self._backoffs.get(agent)
        holds = backoff and not backoff.recovered_at and backoff.profile.starts_like(profile)
        return backoff if holds else None

    def _served(self, manifest: Json | None) -> AgentProfileSpec | None:
        """Return the profile that ordinary users get. A candidate has none, and so no pool."""
        profile, required = _parse(manifest), self.settings.require_evaluation
        return profile.serving(None, evaluation_required=required) if profile else None


def _parse(manifest: Json | None) -> AgentProfileSpec | None:
    try:
        return objects.parse_profile(manifest) if manifest else None
    except SandboxFailed:
        return None


def _stored_status(manifest: Json) -> Json:
    """Return a profile's status, without any fields that a later release's CRD has added."""
    known = {field.alias for field in AgentProfileStatus.model_fields.values()}
    return {key: value for key, value in manifest.get("status", {}).items() if key in known}


def _manifest(name: str, agent: str, profile: AgentProfileSpec, now: datetime) -> Json:
    # Jitter keeps members that were created together from all expiring at once.
    stay = timedelta(seconds=profile.warm_pool.max_age_seconds * random.uniform(0.75, 1))
    spec = SessionSandboxSpec(agent=agent, expires_at=now + stay)
    return objects.sandbox_manifest(name, spec, POOL)
