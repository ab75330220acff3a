"""Runs a broker until it is told to stop."""

import asyncio
import gc
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import structlog

from mothership import agents, canary, metrics, server
from mothership.cli.defaults import DEFAULT_STATE, DEV_USER, TOKEN_SECONDS
from mothership.embedded import instance
from mothership.embedded.state import State
from mothership.serving import listen
from mothership.settings import NO_MODEL, ClusterSettings, load
from mothership.tasks import first_of

logger = structlog.get_logger()

WELCOME = """
Mothership is running {agents} at {url}, with its state in {state}.
{model}

Sign in:  {url}/#token={token}

In another terminal:

    {chat} '!python -c "print(6*7)"'

Ctrl-C stops it."""


async def serve_embedded(folder: Path, names_or_dirs: Sequence[str], port: int) -> None:
    """A signal also ends the start, which an agent's services can make long."""
    await first_of(server.stop_signal().wait(), _run_embedded(folder, names_or_dirs, port))


async def _run_embedded(folder: Path, names_or_dirs: Sequence[str], port: int) -> None:
    state, hosted = State(folder), [agents.read(each) for each in names_or_dirs]
    async with instance.running(state, *hosted, port=port) as running:
        on_path = shutil.which("mothership") == sys.argv[0]
        chat = ["mothership" if on_path else sys.argv[0], "chat"]
        chat += [] if folder == DEFAULT_STATE else ["--state", str(folder)]
        chat += ["--agent", hosted[0].name] if len(hosted) > 1 else []
        models = " and ".join(dict.fromkeys(agent.profile.model for agent in hosted))
        has_model = running.settings.model_server is not None
        welcome = WELCOME.format(
            agents=" and ".join(agent.name for agent in hosted),
            url=running.url,
            state=folder,
            model=f"It uses {models}." if has_model else NO_MODEL,
            token=running.issuer.sign(DEV_USER, TOKEN_SECONDS, state.instance().claims),
            chat=shlex.join(chat),
        )
        print(welcome, flush=True)
        await asyncio.Future()


async def serve_cluster() -> None:
    settings = load(ClusterSettings)
    stop = server.stop_signal()
    # The Kubernetes client takes seconds to import, which embedded mode need not wait for.
    from mothership.sandboxes.kubernetes import KubernetesSandboxes

    # First up and last down: a gateway that answers must mean a canary that would.
    with canary.serving(settings.canary_port):
        async with (
            KubernetesSandboxes.open(settings.sandbox_namespace) as sandboxes,
            server.running(
                settings,
                sandboxes,
                listen(settings.api_port),
                listen(settings.gateway_port),
            ),
        ):
            gc.freeze()  # What is here by now stays, and need not be searched for garbage again.
            logger.info("broker started", model_is_set=settings.model_server is not None)
            with metrics.serving(settings.metrics_port):
                await stop.wait()
