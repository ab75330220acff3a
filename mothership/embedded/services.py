"""Runs an agent's services: the programs that are its upstreams on this machine.

They are the user's own programs, and run outside any sandbox.
"""

import asyncio
import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mothership import agents
from mothership.console import note
from mothership.embedded import packages
from mothership.embedded.state import State
from mothership.errors import SetupError
from mothership.tasks import first_of

HOST = "127.0.0.1"
SERVICE_PORTS = range(20_000, 30_000)
WITHHELD_PREFIXES = ("MOTHERSHIP_", "ANTHROPIC_")
POLL_SECONDS = 0.1
GRACE_SECONDS = 5

# A shell that kills its own process group when its input closes. That happens when this process
# ends, even by SIGKILL. A parent-death signal would miss the service's own children.
GROUP_KILLER = ("/bin/sh", "-c", "trap '' TERM; read -r _; kill -KILL 0")


@dataclass(frozen=True)
class ServiceCommand:
    """A service's `command` or `erase`, ready to run."""

    arguments: list[str]
    environment: dict[str, str]
    folder: Path
    """The service's private folder."""


@dataclass(frozen=True)
class PlannedService:
    agent: str
    name: str
    command: ServiceCommand
    port: int


def prepare(
    state: State, agent: str, service: str, command: Sequence[str], requirements: Sequence[str]
) -> ServiceCommand:
    """Install what a service's command lacks, find its program, and build its environment."""
    folder = state.services_folder / agent / service
    # Settings ignore case, so the model key may be in a variable with a lower-case name.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(WITHHELD_PREFIXES)
    }
    environment["STATE_DIRECTORY"] = str(folder)
    added = packages.provide(requirements, state.folder.resolve())
    if added:
        import_path = filter(None, [str(added), environment.get("PYTHONPATH")])
        environment["PYTHONPATH"] = os.pathsep.join(import_path)
    program = _find_program(service, command[0], added)
    return ServiceCommand([program, *command[1:]], environment, folder)


def _find_program(service: str, program: str, added: Path | None) -> str:
    """Look among the scripts of the added packages, then beside Python, then on the PATH."""
    beside_python = Path(sys.executable).parent
    found = shutil.which(program, path=added / "bin") if added else None
    found = found or shutil.which(program, path=beside_python) or shutil.which(program)
    if found is None:
        raise SetupError(
            f"The service {service} needs the program {program!r},"
            f" which is neither in {beside_python} nor on the PATH."
        )
    return found


def plan(hosted: Sequence[agents.Agent], state: State) -> list[PlannedService]:
    """Prepare the command of each agent's services, and choose a different free port for each."""
    with contextlib.ExitStack() as placeholders:
        return [
            PlannedService(
                agent=agent.name,
                name=name,
                command=prepare(state, agent.name, name, service.command, service.packages),
                port=placeholders.enter_context(_free_port()).getsockname()[1],
            )
            for agent in hosted
            for name, service in agent.services.items()
        ]


def _free_port() -> socket.socket:
    """Bind a free port below the range that the kernel assigns automatically.

    The port is released before the service binds it. In the kernel's range, another program could
    be assigned it meanwhile, be mistaken for the service, and be sent users' tokens.
    """
    for port in random.sample(SERVICE_PORTS, 100):
        with contextlib.suppress(OSError):
            return socket.create_server((HOST, port))
    raise SetupError(f"No port from {SERVICE_PORTS[0]} to {SERVICE_PORTS[-1]} is free.")


def point_upstreams(agent: agents.Agent, services: Sequence[PlannedService]) -> agents.Agent:
    """Return the agent with the URL of each upstream replaced by that of its own service."""
    urls = {
        each.name: f"http://{HOST}:{each.port}" for each in services if each.agent == agent.name
    }
    upstreams = [
        upstream.model_copy(update={"url": urls.get(upstream.name, upstream.url)})
        for upstream in agent.profile.upstreams
    ]
    return replace(agent, profile=agent.profile.model_copy(update={"upstreams": upstreams}))


@contextlib.asynccontextmanager
async def running(service: PlannedService, variables: Mapping[str, str]) -> AsyncIterator[None]:
    """Run a service for the length of the block, which begins once it accepts connections."""
    note(
        f"Starting the service {service.name} of {service.agent},"
        f" and waiting for it on port {service.port}."
    )
    with _process_group() as group:
        process = await _launch(service, variables, group)
        try:
            ending = await first_of(_ending(process), _accepting(service.port))
            if ending:
                raise SetupError(
                    f"The service {service.name} {ending} while it was starting."
                    " Its own output, if any, is above."
                )
            watching = asyncio.create_task(_report_ending(service, process))
            try:
                yield
            finally:
                watching.cancel()
        finally:
            await _stop(process, group)


@contextlib.contextmanager
def _process_group() -> Iterator[int]:
    """Create a process group that ends with the block or this process, and not by Ctrl-C."""
    with subprocess.Popen(GROUP_KILLER, stdin=subprocess.PIPE, env={}, process_group=0) as shell:
        yield shell.pid


async def _launch(
    service: PlannedService, variables: Mapping[str, str], group: int
) -> asyncio.subprocess.Process:
    own = {"HOST": HOST, "PORT": str(service.port)}
    try:
        service.command.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return await asyncio.create_subprocess_exec(
            *service.command.arguments,
            env={**service.command.environment, **variables, **own},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            process_group=group,
        )
    except (OSError, ValueError) as error:
        raise SetupError(f"The service {service.name} cannot be started: {error}.") from None


async def _accepting(port: int) -> None:
    while True:
        try:
            _, writer = await asyncio.open_connection(HOST, port)
        except OSError:
            await asyncio.sleep(POLL_SECONDS)
        else:
            writer.close()
            return


async def _ending(process: asyncio.subprocess.Process) -> str:
    """Wait for a process to end, and describe how it did."""
    code = await process.wait()
    return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"


async def _report_ending(service: PlannedService, process: asyncio.subprocess.Process) -> None:
    ending = await _ending(process)
    note(f"The service {service.name} {ending}. Restart `mothership dev` to get it back.")


async def _stop(process: asyncio.subprocess.Process, group: int) -> None:
    os.killpg(group, signal.SIGTERM)
    try:
        await asyncio.wait_for(process.wait(), GRACE_SECONDS)
    except TimeoutError:
        process.kill()
        await process.wait()
