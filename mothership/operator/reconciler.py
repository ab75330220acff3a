"""Moves one sandbox toward its desired state. Each step is safe to repeat.

It reads from the API and never from a watch cache, which lags behind the operator's own writes. A
cached sandbox whose pod was just deleted could look as if it had never had one, and would be given
a second.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import structlog

from mothership.errors import SandboxFailed
from mothership.operator import eviction, findings, manifests, status
from mothership.operator.canary import find_canary
from mothership.operator.findings import Finding
from mothership.operator.settings import OperatorSettings
from mothership.resources import AgentProfileSpec, SessionSandboxStatus
from mothership.sandboxes import new_credentials, objects
from mothership.sandboxes.kube_api import ApiRefusal, Json, Kind, KubeApi, ignoring
from mothership.sandboxes.objects import EVENT, POD, POLICY, READY, SANDBOX, SECRET, SessionSandbox
from mothership.tasks import logging_outages

log = structlog.get_logger()


class CannotStart(Exception):
    """The sandbox's pod cannot be created, for now or for good. The finding says why."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


@dataclass(frozen=True)
class Reconciler:
    api: KubeApi
    settings: OperatorSettings

    async def reconcile(self, name: str) -> None:
        """Create, report on or clean up one sandbox. Calls for one name must not overlap."""
        sandbox = await objects.read_sandbox(self.api, name)
        if sandbox is None:
            await objects.delete_parts(self.api, name)
            return
        pod = await self.api.get(POD, name)
        pod = pod if pod and sandbox.owns(pod) else None
        if pod or status.had_pod(sandbox):
            sandbox = await self._report(sandbox, status.assess(sandbox, pod), pod)
        elif sandbox.status.phase == "Pending":
            await self._start(sandbox)
        # A pod that has ended is kept for its log. Any other could still start, or hold quota.
        if sandbox.status.phase == "Failed" and pod and not status.has_ended(pod):
            await objects.delete_parts(self.api, name, POD)
        elif eviction.lacks_marks(sandbox, pod, self.settings):
            marks = eviction.marks(sandbox, self.settings)
            with ignoring("NotFound"):
                await self.api.patch(POD, name, None, {"metadata": marks})

    async def _start(self, sandbox: SessionSandbox) -> None:
        try:
            profile = sandbox.status.profile or await self._read_profile(sandbox)
            # The profile is copied into the status before the pod is created. If the operator dies
            # in between and the profile is edited, the status still describes the pod.
            copied = sandbox.status.model_copy(update={"profile": profile})
            sandbox = await self._write(sandbox, copied)
            pod = await self._provision(sandbox, profile)
        except CannotStart as error:
            await self._report(sandbox, error.finding, None)
        else:
            await self._report(sandbox, status.assess(sandbox, pod), pod)

    async def _read_profile(self, sandbox: SessionSandbox) -> AgentProfileSpec:
        try:
            profile = await objects.read_profile(self.api, sandbox.spec.agent)
        except SandboxFailed as error:
            reason, _, message = str(error).partition(": ")
            raise CannotStart(Finding("Failed", reason, message)) from None
        required = self.settings.require_evaluation
        served = profile.serving(sandbox.spec.user, evaluation_required=required)
        if served is None:
            raise CannotStart(findings.PROFILE_WITHHELD)
        return served

    async def _provision(self, sandbox: SessionSandbox, profile: AgentProfileSpec) -> Json:
        """Create the policy, the Secret and the pod, in that order, and return the pod."""
        settings = self.settings
        gateway_ip = await find_canary(settings.gateway_host, settings.canary_port)
        if gateway_ip is None:
            raise CannotStart(findings.CANARY_UNREACHABLE)
        credentials = new_credentials(sandbox.name)
        await self._ensure(sandbox, POLICY, manifests.policy(sandbox, settings))
        await self._ensure(sandbox, SECRET, manifests.secret(sandbox, credentials))
        pod = manifests.pod(sandbox, profile, settings, gateway_ip)
        return await self._ensure(sandbox, POD, pod)

    async def _ensure(self, sandbox: SessionSandbox, kind: Kind, manifest: Json) -> Json:
        """Create an object, or return the one that an earlier attempt created for this sandbox."""
        try:
            with ignoring("AlreadyExists"):
                return await self.api.create(kind, manifest)
        except ApiRefusal as refusal:
            if refusal.reason == "Conflict":  # Two creations raced for the quota's counter.
                raise
            full = "exceeded quota" in refusal.explanation or "for quota" in refusal.explanation
            finding = findings.QUOTA_EXCEEDED if full else findings.POD_REFUSED
            raise CannotStart(finding.because(refusal.explanation)) from None
        existing = await self.api.get(kind, sandbox.name)
        if existing is None or not sandbox.owns(existing):
            raise CannotStart(findings.NAME_IN_USE.because(f"It is a {kind.name}."))
        return existing

    async def _report(
        self, sandbox: SessionSandbox, finding: Finding, pod: Json | None
    ) -> SessionSandbox:
        """Write the finding to the sandbox's status, and post an Event if its reason changed."""
        now = datetime.now(UTC).replace(microsecond=0)
        updated = await self._write(sandbox, status.decide(sandbox, finding, pod, now))
        before, after = sandbox.condition(READY), updated.condition(READY)
        if after and (before is None or before.reason != after.reason):
            log.info("sandbox changed", sandbox=sandbox.name, reason=after.reason)
            warning = after.reason not in (findings.STARTING.reason, findings.READY.reason)
            await self._post(manifests.event(sandbox, after, warning, now))
        return updated

    async def _write(self, sandbox: SessionSandbox, new: SessionSandboxStatus) -> SessionSandbox:
        if new == sandbox.status:
            return sandbox
        body = new.model_dump(mode="json", exclude_none=True)
        # A broker may have claimed a warm sandbox since it was read, and a missed probe fails only
        # a warm one. The version check turns that race into a conflict, and the queue retries.
        version = sandbox.metadata.resource_version if objects.is_warm(sandbox) else None
        stored = await self.api.set_status(
            SANDBOX, sandbox.name, sandbox.metadata.uid, body, version
        )
        return objects.parse_sandbox(stored)

    async def _post(self, event: Json) -> None:
        """Post an Event. It only repeats the condition, so a failure is not retried."""
        with logging_outages("event not posted"):
            await self.api.create(EVENT, event)
