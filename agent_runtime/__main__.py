"""The runtime's entry point, which is PID 1 of a sandbox.

It has no shutdown: the sandbox is destroyed around it.
"""

import asyncio
import contextlib
import gc
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

from websockets.asyncio.server import serve

from agent_runtime import harness, lazy_sdk, logs, protocol
from agent_runtime.agent_cli_server import AgentCliServer
from agent_runtime.agent_folder import read_versions
from agent_runtime.connection import ConnectionServer, announce_features, answer_health_probe
from agent_runtime.environment import command_environment, create_python
from agent_runtime.errors import StartError
from agent_runtime.isolation import stay_isolated, wait_until_isolated
from agent_runtime.processes import Processes, exit_when_input_closes, shield_this_process
from agent_runtime.runs import Runs
from agent_runtime.save_protocol import HOME, WORKSPACE
from agent_runtime.saving.server import SaveServer
from agent_runtime.shell import Shell
from agent_runtime.state_check import StateCheck
from agent_runtime.watchdog import Cgroup, Watchdog
from agent_runtime.workspace import Workspace

PONG_SECONDS = 120
"""During a large save or restore, a pong may wait behind frames that are not being read."""


def prepare(config: protocol.AgentConfig, processes: Processes) -> harness.HarnessSetup:
    home, workspace = Path(protocol.HOME_DIR), Path(protocol.WORKSPACE_DIR)
    python = Path(protocol.PYTHON_DIR)
    create_python(python)
    environment = command_environment(os.environ, home, python)
    return harness.HarnessSetup(
        config=config,
        agent_dir=Path(protocol.AGENT_DIR),
        shell=Shell(
            processes, workspace, environment, config.command_seconds, config.max_output_bytes
        ),
        workspace=Workspace(workspace),
        gateway_url=os.environ[protocol.GATEWAY_URL_VARIABLE],
        sandbox_token=os.environ[protocol.SANDBOX_TOKEN_VARIABLE],
    )


def load_harness(setup: harness.HarnessSetup) -> harness.Harness:
    """Load the harness with the garbage collector off, which saves a quarter of the time."""
    gc.disable()
    try:
        if setup.config.harness == "native":
            lazy_sdk.install()
        return harness.load(setup)
    finally:
        gc.freeze()
        gc.enable()


def canary_replies() -> bool:
    return protocol.CANARY_REPLIES_VARIABLE in os.environ


async def listen(
    network: protocol.ClusterNetwork | protocol.EmbeddedNetwork, gateway_url: str
) -> socket.socket:
    """Return the socket that the broker connects to. A pod first passes the isolation check."""
    if isinstance(network, protocol.EmbeddedNetwork):
        await forward(gateway_url, network.gateway_socket)
        return socket.socket(fileno=network.link_fd)
    await wait_until_isolated(gateway_url, network, canary_replies=canary_replies())
    dual = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if dual else socket.AF_INET
    listener = socket.create_server(("", protocol.RUNTIME_PORT), family=family, dualstack_ipv6=dual)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def forward(gateway_url: str, socket_path: str) -> asyncio.Server:
    """Serve embedded mode's gateway socket on a loopback port, which any HTTP client can use."""

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            gateway_reader, gateway_writer = await asyncio.open_unix_connection(socket_path)
            await asyncio.gather(_copy(reader, gateway_writer), _copy(gateway_reader, writer))

    address = urlsplit(gateway_url)
    return await asyncio.start_server(relay, address.hostname, address.port)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()


async def run(config: protocol.RuntimeConfig) -> None:
    in_pod = isinstance(config.network, protocol.ClusterNetwork)
    processes = Processes(Watchdog(Cgroup()) if in_pod and os.getpid() == 1 else None)
    with processes.reaping():
        setup = prepare(config.agent, processes)
        roots = {WORKSPACE: setup.workspace.root, HOME: Path(protocol.HOME_DIR)}
        saves = SaveServer(roots, setup.workspace, setup.restoration)
        loading = asyncio.create_task(asyncio.to_thread(load_harness, setup))
        agent_cli = AgentCliServer(StateCheck(setup.agent_dir))
        await agent_cli.listen()
        runs = Runs(loading, setup.shell, agent_cli, config.agent.run_seconds)
        key = os.environ[protocol.CONNECTION_KEY_VARIABLE]
        versions = read_versions(setup.agent_dir)
        connections = ConnectionServer(key, runs, setup.workspace, saves, versions)
        async with serve(
            connections.handle,
            sock=await listen(config.network, setup.gateway_url),
            process_request=answer_health_probe,
            process_response=announce_features,
            max_size=2 * protocol.MAX_FRAME_BYTES,
            compression=None,
            ping_timeout=PONG_SECONDS,
        ) as server:
            duties = [server.serve_forever(), harness.warm_up(loading)]
            if isinstance(config.network, protocol.ClusterNetwork):
                duties.append(
                    stay_isolated(
                        config.network, connections.in_use, canary_replies=canary_replies()
                    )
                )
            await asyncio.gather(*duties)


def main() -> None:
    shield_this_process()
    logs.configure()
    config = protocol.RuntimeConfig.model_validate_json(os.environ[protocol.CONFIG_VARIABLE])
    if isinstance(config.network, protocol.EmbeddedNetwork):
        exit_when_input_closes()
    try:
        asyncio.run(run(config))
    except StartError as error:
        logs.write("start failed", "error", problem=str(error))
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main()
