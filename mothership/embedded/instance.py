"""Starts an embedded instance on loopback: sandboxes, issuer, services, broker and gateway."""

import contextlib
import itertools
import socket
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from http import HTTPMethod
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response

from mothership import agents, asgi, server, serving
from mothership.embedded import bubblewrap, packages, preflight, services
from mothership.embedded.issuer import ALGORITHM, AUDIENCE, Issuer
from mothership.embedded.sandboxes import EmbeddedSandboxes
from mothership.embedded.services import HOST, PlannedService
from mothership.embedded.state import Claims, Instance, KnownUpstream, State
from mothership.errors import SetupError, Unavailable
from mothership.resources import AgentProfileSpec
from mothership.settings import Settings, load

ISSUER_PATH = "/oidc"


@dataclass(frozen=True)
class RunningInstance:
    url: str
    issuer: Issuer
    settings: Settings


@contextlib.asynccontextmanager
async def running(state: State, *hosted: agents.Agent, port: int) -> AsyncIterator[RunningInstance]:
    """Serve these agents for the length of the block."""
    _require_distinct_names(hosted)
    preflight.check_machine()
    with state.locked(), serving.listen(port, HOST) as api_socket:
        url = f"http://{HOST}:{api_socket.getsockname()[1]}"
        settings = load(
            Settings,
            oidc_issuer=url + ISSUER_PATH,
            oidc_audience=AUDIENCE,
            oidc_jwks_url=None,
            require_evaluation=False,
            database_url=state.database_url,
        )
        planned = services.plan(hosted, state)
        pointed = [services.point_upstreams(agent, planned) for agent in hosted]
        async with open_sandboxes(state, *pointed) as (sandboxes, gateway_socket):
            required = required_claims(agent.profile for agent in hosted)
            sockets = Path(gateway_socket.getsockname()).parent
            state.publish(
                Instance(
                    url=url, issuer=settings.oidc_issuer, claims=required, sandbox_sockets=sockets
                )
            )
            state.remember(_upstreams_of(hosted))
            issuer = state.issuer()
            mounts = {ISSUER_PATH: issuer_app(issuer.url, issuer.jwks())}
            async with (
                _services_running(planned, url, issuer, api_socket),
                server.running(
                    settings, sandboxes, api_socket, gateway_socket, mounts, sandboxes_end_too=True
                ),
            ):
                yield RunningInstance(url, issuer, settings)


@contextlib.asynccontextmanager
async def open_sandboxes(
    state: State, *hosted: agents.Agent
) -> AsyncIterator[tuple[EmbeddedSandboxes, socket.socket]]:
    """Prepare each agent's files and check that its sandbox starts.

    Yields the sandboxes, and the Unix socket on which the gateway must listen for them.
    """
    with (
        tempfile.TemporaryDirectory(prefix="mothership-", dir=_short_temporary_folder()) as scratch,
        socket.socket(socket.AF_UNIX) as gateway_socket,
    ):
        gateway = Path(scratch, "gateway")
        _bind_for_sandboxes(gateway_socket, gateway)
        layouts = {
            agent.name: _lay_out(agent, Path(scratch, "agents", agent.name), gateway, state)
            for agent in hosted
        }
        for layout in layouts.values():
            preflight.try_sandbox(layout)
        profiles = {agent.name: _with_direct_commands(agent) for agent in hosted}
        sandboxes = EmbeddedSandboxes(profiles, layouts, Path(scratch))
        async with contextlib.aclosing(sandboxes):
            yield sandboxes, gateway_socket


def required_claims(profiles: Iterable[AgentProfileSpec]) -> Claims:
    """Return claims that satisfy every profile's `requiredClaim`.

    A claim is a list only if profiles need different values of it.
    """
    values: dict[str, list[str]] = {}
    for profile in profiles:
        required = profile.required_claim
        if required and not required.is_met_by(values):
            values.setdefault(required.name, []).append(required.values[0])
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}


def _upstreams_of(hosted: Sequence[agents.Agent]) -> Iterator[KnownUpstream]:
    for agent in hosted:
        for upstream in agent.profile.upstreams:
            service = agent.services.get(upstream.name)
            yield KnownUpstream(
                agent=agent.name,
                name=upstream.name,
                erase=service.erase if service else None,
                packages=service.packages if service else [],
                directory=Path.cwd(),
            )


def _bind_for_sandboxes(listener: socket.socket, path: Path) -> None:
    listener.bind(str(path))
    path.chmod(0o666)  # For the sandbox's user. Other users cannot enter its folder.


def _require_distinct_names(hosted: Sequence[agents.Agent]) -> None:
    for one, other in itertools.combinations(hosted, 2):
        if one.name == other.name:
            raise SetupError(
                f"The agents in {one.soul.parent} and {other.soul.parent} are both named"
                f" {one.name!r}. Change metadata.name in one profile.yaml."
            )


def _short_temporary_folder() -> str:
    """Choose a temporary folder whose path is short enough to hold sockets.

    A socket's path may have 107 bytes, and a sandbox's socket needs 42 of them.
    """
    usual = tempfile.gettempdir()
    return usual if len(usual.encode()) <= 48 else "/tmp"


def issuer_app(url: str, jwks: dict[str, Any]) -> FastAPI:
    """Build the app that serves an issuer's OIDC discovery document and public keys."""
    discovery = {
        "issuer": url,
        "jwks_uri": f"{url}/jwks.json",
        "id_token_signing_alg_values_supported": [ALGORITHM],
    }
    app = FastAPI(openapi_url=None)
    app.add_api_route("/.well-known/openid-configuration", lambda: discovery)
    app.add_api_route("/jwks.json", lambda: jwks)
    return app


@contextlib.asynccontextmanager
async def _services_running(
    planned: Sequence[PlannedService], url: str, issuer: Issuer, api_socket: socket.socket
) -> AsyncIterator[None]:
    """Start the services in order. Meanwhile a temporary app answers on the instance's port."""
    variables = {"OIDC_ISSUER": issuer.url, "OIDC_AUDIENCE": AUDIENCE, "PUBLIC_URL": url}
    async with contextlib.AsyncExitStack() as stack:
        for service in planned:
            starting = serving.configure(_starting_app(service, issuer))
            async with serving.serve(starting, api_socket.dup()):
                await stack.enter_async_context(services.running(service, variables))
        yield


def _starting_app(service: PlannedService, issuer: Issuer) -> FastAPI:
    """Build an app that serves only the issuer, whose keys a starting service may fetch."""

    async def refuse(request: Request) -> Response:
        raise Unavailable(f"This instance is still starting its service {service.name}.")

    app = FastAPI(openapi_url=None)
    app.mount(ISSUER_PATH, issuer_app(issuer.url, issuer.jwks()))
    app.add_route("/{path:path}", refuse, methods=list(HTTPMethod))
    asgi.handle_errors(app, asgi.problem_response)
    return app


def _with_direct_commands(agent: agents.Agent) -> AgentProfileSpec:
    """Return the agent's profile with `!` commands on, unless it explicitly turns them off."""
    if "direct_commands" in agent.profile.model_fields_set:
        return agent.profile
    return agent.profile.model_copy(update={"direct_commands": True})


def _lay_out(agent: agents.Agent, scratch: Path, gateway: Path, state: State) -> bubblewrap.Layout:
    """Write the files that are mounted into the agent's sandboxes, and install its packages."""
    agents.assemble(agent, scratch / "agent")
    (scratch / "etc").mkdir()
    for name, content in bubblewrap.ETC.items():
        (scratch / "etc" / name).write_text(content)
        (scratch / "etc" / name).chmod(0o644)
    return bubblewrap.Layout(
        agent=scratch / "agent",
        etc=scratch / "etc",
        gateway_socket=gateway,
        packages=packages.provide(agent.packages, state.folder.resolve()),
        hidden=state.folder.resolve(),
    )
