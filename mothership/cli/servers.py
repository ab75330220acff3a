"""`mothership dev` and `mothership broker`: run a broker until a signal stops it."""

import asyncio
import gc
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import structlog

from mothership import agents, canary, metrics, server
from mothership.embedded import instance
from mothership.embedded.state import State
from mothership.login import DEFAULT_STATE, DEV_TOKEN_SECONDS, DEV_USER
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


def collect_garbage_rarely() -> None:
    """Tune the garbage collector for a broker that has started."""
    gc.freeze()  # Start-up's objects live for good, so the collector can skip them.
    # By default it runs every 700 objects, which is several times in each batch of events.
    gc.set_threshold(50_000)


async def serve_embedded(folder: Path, names_or_dirs: Sequence[str], port: int) -> None:
    """Run an embedded instance. A signal also interrupts its start-up, which can be long."""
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
            token=running.issuer.sign(DEV_USER, DEV_TOKEN_SECONDS, state.instance().claims),
            chat=shlex.join(chat),
        )
        collect_garbage_rarely()
        print(welcome, flush=True)
        await asyncio.Future()


async def serve_cluster() -> None:
    settings = load(ClusterSettings)
    stop = server.stop_signal()
    # The Kubernetes client takes seconds to import, which embedded mode need not wait for.
    from mothership.sandboxes.kubernetes import KubernetesSandboxes

    # The canary starts first and stops last. A sandbox that reaches the gateway but not the canary
    # concludes that it is isolated, which would be wrong if the canary were merely down.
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
            collect_garbage_rarely()
            logger.info("broker started", model_is_set=settings.model_server is not None)
            with metrics.serving(settings.metrics_port):
                await stop.wait()
