"""The Kubernetes objects that make up a sandbox, as both the broker and the operator see them."""

import functools
import hashlib
import re
from datetime import datetime

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import to_json

from mothership.errors import SandboxFailed, describe
from mothership.resources import (
    GROUP,
    NAME_PATTERN,
    VERSION,
    AgentProfileSpec,
    Condition,
    SessionSandboxSpec,
    SessionSandboxStatus,
    Timeouts,
)
from mothership.sandboxes.kube_api import Json, Kind, KubeApi

SANDBOX = Kind(f"{GROUP}/{VERSION}", "SessionSandbox", "sessionsandboxes")
PROFILE = Kind(f"{GROUP}/{VERSION}", "AgentProfile", "agentprofiles")
POD = Kind("v1", "Pod", "pods")
SECRET = Kind("v1", "Secret", "secrets")
POLICY = Kind("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies")
EVENT = Kind("v1", "Event", "events")

SANDBOX_LABEL = f"{GROUP}/sandbox"
AGENT_LABEL = f"{GROUP}/agent"
USER_LABEL = f"{GROUP}/user-hash"
CREATOR_LABEL = f"{GROUP}/created-by"

# The values of CREATOR_LABEL. Claiming a warm sandbox changes its label from POOL to BROKER.
BROKER, POOL = "broker", "pool"

UNSEEN = "WaitingForOperator: The operator has not taken the sandbox up yet."
READY = "Ready"
POD_CREATED = "PodCreated"


class Metadata(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel)

    name: str
    namespace: str
    uid: str
    resource_version: str
    creation_timestamp: AwareDatetime
    deletion_timestamp: AwareDatetime | None = None
    labels: dict[str, str] = {}


class SessionSandbox(BaseModel):
    model_config = ConfigDict(frozen=True)

    metadata: Metadata
    spec: SessionSandboxSpec
    status: SessionSandboxStatus = SessionSandboxStatus()

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def timeouts(self) -> Timeouts:
        return self.status.profile.timeouts if self.status.profile else Timeouts()

    @property
    def expires_at(self) -> datetime:
        created = self.metadata.creation_timestamp
        return self.spec.expires_at or self.timeouts.expiry(created, created)

    @property
    def detail(self) -> str:
        ready = self.condition(READY)
        if ready is None:
            return UNSEEN
        return "" if ready.status == "True" else f"{ready.reason}: {ready.message}"

    def condition(self, condition_type: str) -> Condition | None:
        return next((each for each in self.status.conditions if each.type == condition_type), None)

    def owns(self, part: Json) -> bool:
        owners = part["metadata"].get("ownerReferences", [])
        return any(owner["uid"] == self.metadata.uid for owner in owners)


def parse_sandbox(manifest: Json) -> SessionSandbox:
    status = manifest.get("status", {})
    if "profile" in status:
        status = status | {"profile": _shared_profile(to_json(status["profile"]))}
    return SessionSandbox.model_validate(manifest | {"status": status})


@functools.lru_cache(maxsize=256)
def _shared_profile(spec: bytes) -> AgentProfileSpec:
    """Parse a profile, sharing the result between callers to save memory.

    Thousands of sandboxes have the same few profiles, and a profile is most of a sandbox.
    """
    return AgentProfileSpec.model_validate_json(spec)


def is_warm(sandbox: SessionSandbox) -> bool:
    """Say whether the sandbox is waiting in the pool, unclaimed."""
    metadata = sandbox.metadata
    unclaimed = sandbox.spec.user is None and sandbox.spec.conversation is None
    in_pool = metadata.labels.get(CREATOR_LABEL) == POOL
    return in_pool and unclaimed and not metadata.deletion_timestamp


def host_and_port(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def is_name(text: str) -> bool:
    return re.fullmatch(NAME_PATTERN, text) is not None


def labels_for(spec: SessionSandboxSpec, creator: str) -> dict[str, str]:
    """Return a sandbox's labels. The user's id is hashed, since a label cannot hold any text."""
    user = {USER_LABEL: hashlib.sha256(spec.user.encode()).hexdigest()[:32]} if spec.user else {}
    return {AGENT_LABEL: spec.agent, **user, CREATOR_LABEL: creator}


def sandbox_manifest(name: str, spec: SessionSandboxSpec, creator: str) -> Json:
    """Build a new SessionSandbox. `creator` is `BROKER` or `POOL`."""
    metadata = {"name": name, "labels": labels_for(spec, creator)}
    return SANDBOX.manifest(metadata, spec=spec.model_dump(mode="json", exclude_none=True))


async def read_sandbox(api: KubeApi, name: str) -> SessionSandbox | None:
    """Read a sandbox, or return None if it is missing or being deleted.

    The name may come from a forged token, so it is checked before it goes into a URL.
    """
    found = await api.get(SANDBOX, name) if is_name(name) else None
    if found is None or "deletionTimestamp" in found["metadata"]:
        return None
    return parse_sandbox(found)


async def read_profile(api: KubeApi, name: str) -> AgentProfileSpec:
    """Read a profile, or raise `SandboxFailed` with a message like `Reason: explanation`."""
    found = await api.get(PROFILE, name) if is_name(name) else None
    if found is None:
        raise SandboxFailed(
            f"ProfileNotFound: There is no AgentProfile {name!r} in the namespace {api.namespace}."
            " Apply one, or name another agent."
        )
    return parse_profile(found)


def parse_profile(manifest: Json) -> AgentProfileSpec:
    try:
        return _shared_profile(to_json(manifest["spec"]))
    except ValidationError as error:
        name = manifest["metadata"]["name"]
        raise SandboxFailed(
            f"ProfileInvalid: Correct the AgentProfile {name!r}: {describe(error)}"
        ) from None


async def delete_parts(api: KubeApi, name: str, *kinds: Kind) -> None:
    """Delete what the operator made for a sandbox, and nothing else that has its name.

    The garbage collector does so too, but it can take most of a minute to learn of a new CRD.
    """
    for kind in kinds or (POD, SECRET, POLICY):
        await api.delete_if_labelled(kind, name, f"{SANDBOX_LABEL}={name}")
