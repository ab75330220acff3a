"""What `helm test` runs: opens a sandbox, checks that it is isolated both ways, and deletes it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime, timedelta

from agent_runtime.protocol import HEALTH_PATH, RUNTIME_PORT
from mothership import programs
from mothership.errors import SandboxFailed, SetupError
from mothership.operator.canary import replies
from mothership.resources import AgentProfileSpec, SessionSandboxSpec
from mothership.sandboxes import objects
from mothership.sandboxes.kube_api import ApiRefusal, Json, KubeApi
from mothership.sandboxes.objects import PROFILE, SANDBOX
from mothership.settings import Environment, load

NAME = "helm-test"  # The chart lets this job read and delete no other sandbox.
POLL_SECONDS = 0.25
GRACE = timedelta(seconds=15)  # Lets the operator report a timeout, with its cause, first.
INGRESS_OPEN = (
    "NetworkNotIsolated: A pod that is no broker reached the sandbox. Use a network plugin that"
    " enforces ingress rules too, and remove any other policy that opens the sandbox namespace."
)


class Settings(Environment):
    sandbox_namespace: str
    require_evaluation: bool = False


def choose(profiles: Iterable[Json], *, evaluation_required: bool) -> dict[str, AgentProfileSpec]:
    """Pick one served profile for each RuntimeClass, since each class has its own network stack."""
    chosen: dict[str | None, tuple[str, AgentProfileSpec]] = {}
    for manifest in profiles:
        profile = objects.parse_profile(manifest)
        served = profile.serving(None, evaluation_required=evaluation_required)
        if served:
            chosen.setdefault(served.runtime_class_name, (manifest["metadata"]["name"], served))
    if not chosen:
        raise SetupError("No AgentProfile is served to users. Apply one, or promote it.")
    return dict(chosen.values())


async def check(api: KubeApi, agent: str, profile: AgentProfileSpec) -> None:
    """Raise SandboxFailed unless a sandbox of this profile is isolated in both directions.

    A sandbox becomes ready only after it has checked its own egress, so only ingress is left.
    """
    deadline = datetime.now(UTC) + timedelta(seconds=profile.timeouts.start_seconds) + GRACE
    async with _temporary_sandbox(
        api, SessionSandboxSpec(agent=agent, expires_at=deadline + GRACE)
    ):
        address = await _address_when_ready(api, deadline)
        print(f"{agent}: the sandbox reaches the gateway, and not the canary.", flush=True)
        # The kubelet's probe has reached this port, so silence means that a policy blocks us.
        if await runtime_answers(address, RUNTIME_PORT):
            raise SandboxFailed(INGRESS_OPEN)
        print(f"{agent}: a pod that is no broker cannot reach it.", flush=True)


async def runtime_answers(address: str, port: int) -> bool:
    """Return whether the runtime's health check can be reached from this pod."""
    host = objects.host_and_port(address, port)
    request = f"GET {HEALTH_PATH} HTTP/1.1\r\nHost: {host}\r\n\r\n"
    return await replies(address, port, request.encode(), b"HTTP/1.1 200")


@contextlib.asynccontextmanager
async def _temporary_sandbox(api: KubeApi, spec: SessionSandboxSpec) -> AsyncIterator[None]:
    """Create the sandbox, and delete it afterwards. If this job is killed, the sandbox expires."""
    await api.delete(SANDBOX, NAME)
    body = spec.model_dump(mode="json", exclude_none=True)
    try:
        await api.create(SANDBOX, SANDBOX.manifest({"name": NAME}, spec=body))
    except ApiRefusal as refusal:
        raise SandboxFailed(f"SandboxRefused: {refusal.explanation}") from None
    try:
        yield
    finally:
        await api.delete(SANDBOX, NAME)


async def _address_when_ready(api: KubeApi, deadline: datetime) -> str:
    while sandbox := await objects.read_sandbox(api, NAME):
        if sandbox.status.phase == "Ready" and sandbox.status.address:
            return sandbox.status.address
        if sandbox.status.phase == "Failed" or datetime.now(UTC) > deadline:
            raise SandboxFailed(sandbox.detail)
        await asyncio.sleep(POLL_SECONDS)
    raise SandboxFailed("Deleted: The sandbox was deleted before it became ready.")


async def main() -> None:
    settings = load(Settings)
    async with KubeApi.open(settings.sandbox_namespace) as api:
        chosen = choose(await api.items(PROFILE), evaluation_required=settings.require_evaluation)
        for agent, profile in chosen.items():
            try:
                await check(api, agent, profile)
            except SandboxFailed as error:
                raise SandboxFailed(f"A sandbox of {agent} failed the test. {error}") from None


if __name__ == "__main__":
    programs.run(lambda: asyncio.run(main()))
