"""Sandboxes as bubblewrap processes. They live and die with the broker's process."""

import asyncio
import contextlib
import os
import signal
import socket
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import structlog

from agent_runtime import protocol
from mothership.embedded import bubblewrap
from mothership.errors import SandboxFailed, Unreachable
from mothership.resources import AgentProfileSpec, to_bytes
from mothership.sandboxes import (
    Binding,
    Credentials,
    Sandbox,
    UserToken,
    new_credentials,
    new_warm_name,
)
from mothership.sandboxes.connection import dial
from mothership.sandboxes.offers import Offers
from mothership.tasks import Background, first_of

logger = structlog.get_logger()

LOG_BYTES = 4000
POOL_CEILING = 2
REFILL_SECONDS = 1.0
PAUSE_SECONDS = 30.0


@dataclass
class SandboxProcess:
    """A sandbox, and the events by which its supervising task is told to end it."""

    sandbox: Sandbox
    credentials: Credentials
    deleted: asyncio.Event
    stopped: asyncio.Event


class EmbeddedSandboxes:
    """The embedded implementation of `Sandboxes`, which documents the public methods."""

    def __init__(
        self,
        profiles: dict[str, AgentProfileSpec],
        layouts: dict[str, bubblewrap.Layout],
        sockets: Path,
    ) -> None:
        """`profiles` and `layouts` are keyed by the agent's name."""
        self._profiles = profiles
        self._layouts = layouts
        self._sockets = sockets
        self._records: dict[str, SandboxProcess] = {}
        self._warm: dict[str, SandboxProcess] = {}
        self._offers = Offers()
        self._is_closing = False
        self._background = Background()
        for agent in profiles:
            self._background.start(("pool", agent), partial(self._keep_pool, agent))

    async def profiles(self) -> dict[str, AgentProfileSpec]:
        return self._profiles

    def seen_profile(self, agent: str) -> AgentProfileSpec | None:
        return self._profiles.get(agent)

    def seen(self, name: str) -> Sandbox | None:
        return self._records[name].sandbox if name in self._records else None

    def all_seen(self) -> list[Sandbox]:
        return [record.sandbox for record in self._records.values()]

    def offer(self, agent: str, profile: AgentProfileSpec) -> str | None:
        return self._offers.pick(self._pool(agent, "Ready"))

    async def claim(self, name: str, binding: Binding, token: UserToken | None) -> Sandbox | None:
        if name not in self._pool(binding.agent, "Ready"):
            return None
        record = self._records[name] = self._warm.pop(name)
        now, timeouts = datetime.now(UTC), self._profiles[binding.agent].timeouts
        bound = replace(record.sandbox, binding=binding, claimed_at=now)
        record.sandbox = replace(bound, expires_at=timeouts.expiry(now, now))
        if token:
            await self.give_user_token(name, token)
        return record.sandbox

    async def create(self, name: str, binding: Binding) -> None:
        if binding.agent not in self._profiles:
            raise SandboxFailed(f"ProfileNotFound: this instance has no agent {binding.agent!r}.")
        if name not in self._records:
            self._records[name] = self._start(name, binding)

    async def get(self, name: str) -> Sandbox | None:
        return self.seen(name)

    async def credentials(self, name: str) -> Credentials | None:
        return self._records[name].credentials if name in self._records else None

    async def connection_key(self, name: str) -> str | None:
        return self._records[name].credentials.connection_key if name in self._records else None

    async def give_user_token(self, name: str, token: UserToken) -> bool:
        record = self._records.get(name)
        if record is None:
            return False
        held = record.credentials.user_token
        if held is None or held.expires_at <= token.expires_at:
            record.credentials = replace(record.credentials, user_token=token)
        return True

    async def extend(self, name: str, until: datetime) -> None:
        record = self._records.get(name)
        if record and not record.sandbox.expired:
            later = max(until, record.sandbox.expires_at)
            record.sandbox = replace(record.sandbox, expires_at=later)

    async def delete(self, name: str) -> None:
        record = self._records.pop(name, None)
        if record:
            record.deleted.set()
            await record.stopped.wait()

    async def aclose(self) -> None:
        # Each task ends its own sandbox. Cancelling a launch would kill only bubblewrap's outer
        # process, and then wait for ever for the inner one.
        self._is_closing = True
        self._records, self._warm = self._records | self._warm, {}
        await asyncio.gather(*map(self.delete, list(self._records)))
        await self._background.aclose()

    def _pool(self, agent: str, *phases: str) -> list[str]:
        """List the names of an agent's warm sandboxes that are in one of these phases."""
        warm = (record.sandbox for record in self._warm.values())
        return [each.name for each in warm if each.binding.agent == agent and each.phase in phases]

    async def _keep_pool(self, agent: str) -> None:
        """Keep an agent's warm pool full, one sandbox at a time, and pause after a failure."""
        size = min(self._profiles[agent].warm_pool.size, POOL_CEILING)
        while size and not self._is_closing:
            failed = self._pool(agent, "Failed")
            for name in failed:
                self._warm.pop(name).deleted.set()
            if not failed and len(self._pool(agent, "Pending", "Ready")) < size:
                name = new_warm_name()
                self._warm[name] = self._start(name, Binding(agent, user="", conversation=""))
            await asyncio.sleep(PAUSE_SECONDS if failed else REFILL_SECONDS)

    def _start(self, name: str, binding: Binding) -> SandboxProcess:
        now, profile = datetime.now(UTC), self._profiles[binding.agent]
        sandbox = Sandbox(
            name=name,
            binding=binding,
            phase="Pending",
            detail="",
            profile=profile,
            address=None,
            claimed_at=now,
            expires_at=profile.timeouts.expiry(now, now),
        )
        record = SandboxProcess(sandbox, new_credentials(name), asyncio.Event(), asyncio.Event())
        self._background.start(name, partial(self._supervise, record))
        return record

    async def _supervise(self, record: SandboxProcess) -> None:
        """Run a sandbox's process until it exits or the sandbox is deleted, then clean up."""
        address = self._sockets / record.sandbox.name
        try:
            process = await self._launch(record, address)
            try:
                await first_of(
                    self._watch(record, process), self._mark_ready(record), record.deleted.wait()
                )
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.communicate()
        except OSError as error:
            _fail(record, f"NotStarted: {error}")
        finally:
            address.unlink(missing_ok=True)
            record.stopped.set()

    async def _launch(self, record: SandboxProcess, address: Path) -> asyncio.subprocess.Process:
        agent = record.sandbox.binding.agent
        profile, layout = self._profiles[agent], self._layouts[agent]
        disk = to_bytes(profile.resources.disk)
        invocation = bubblewrap.invocation(layout, disk, "-m", "agent_runtime")
        # The runtime inherits a listening socket. If it created the socket itself, it would need a
        # writable folder, where it could leave a symbolic link to any other socket on the host.
        with socket.socket(socket.AF_UNIX) as listener, invocation as (command, descriptor):
            listener.bind(str(address))
            listener.listen()
            network = protocol.EmbeddedNetwork(
                link_fd=listener.fileno(), gateway_socket=bubblewrap.GATEWAY_SOCKET
            )
            config = protocol.RuntimeConfig(agent=profile.for_runtime(), network=network)
            return await asyncio.create_subprocess_exec(
                *command,
                env=bubblewrap.environment(layout)
                | {
                    protocol.CONFIG_VARIABLE: config.model_dump_json(),
                    protocol.SANDBOX_TOKEN_VARIABLE: record.credentials.sandbox_token,
                    protocol.CONNECTION_KEY_VARIABLE: record.credentials.connection_key,
                },
                stdin=asyncio.subprocess.PIPE,  # The runtime exits when this closes.
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                pass_fds=[listener.fileno(), descriptor],
                start_new_session=True,  # Away from the user's terminal, which it could type into.
            )

    async def _mark_ready(self, record: SandboxProcess) -> None:
        """Mark the sandbox ready once its runtime answers. Never returns."""
        address = str(self._sockets / record.sandbox.name)
        while record.sandbox.phase == "Pending":
            try:
                async with dial(address, record.credentials.connection_key):
                    record.sandbox = replace(record.sandbox, phase="Ready", address=address)
            except Unreachable:
                await asyncio.sleep(0.1)
        await asyncio.Future()

    async def _watch(self, record: SandboxProcess, process: asyncio.subprocess.Process) -> None:
        """Wait for the runtime to exit, log the end of its output, and fail the sandbox."""
        assert process.stdout is not None
        log = b""
        while chunk := await process.stdout.read(LOG_BYTES):
            log = (log + chunk)[-LOG_BYTES:]
        code = await process.wait()
        logger.warning("a runtime exited", sandbox=record.sandbox.name, output=repr(log))
        _fail(record, f"RuntimeExited: its runtime ended with code {code}.")


def _fail(record: SandboxProcess, detail: str) -> None:
    record.sandbox = replace(record.sandbox, phase="Failed", detail=detail)
