"""Erases a user from an embedded instance, running or not."""

import asyncio
import socket
import time
from collections.abc import Collection
from pathlib import Path

from mothership.embedded import services
from mothership.embedded.state import KnownUpstream, State
from mothership.erasure import in_store
from mothership.erasure.report import Report
from mothership.errors import SetupError
from mothership.settings import BucketSettings

SWEEP_SECONDS = 30


async def erase(
    state: State, bucket: BucketSettings, user: str, skipped: Collection[str]
) -> Report:
    """Erase from the database, then from each service, then wait for the user's sandboxes to end.

    `skipped` names upstreams to leave alone.
    """
    sockets = state.instance().sandbox_sockets
    report, sandboxes = await in_store.erase(state.database_url, bucket, user)
    # The sandboxes have lost the gateway by now, so they can save nothing more in a service.
    known = state.upstreams()
    for upstream in known:
        if upstream.name not in skipped:
            _erase_in(upstream, state, user, report)
    for folder in sorted(state.services_folder.glob("*/*")):
        agent, name = folder.parent.name, folder.name
        if name not in skipped and not any((u.agent, u.name) == (agent, name) for u in known):
            reason = "its command is not known. Start `mothership dev` with that agent once."
            report.leave(f"the upstream {name} of {agent}", reason)
    deadline = time.monotonic() + SWEEP_SECONDS
    for name in sandboxes:
        while sockets and _is_listening(sockets / name):
            if time.monotonic() > deadline:
                report.remains.append(f"The sandbox {name}: stop `mothership dev` to end it.")
                break
            await asyncio.sleep(0.1)
    return report


def _erase_in(upstream: KnownUpstream, state: State, user: str, report: Report) -> None:
    service = f"the upstream {upstream.name} of {upstream.agent}"
    if upstream.erase is None:
        report.leave(service, "its agent.yaml gives it no `erase` command.")
    elif upstream.erase:
        try:
            command = services.prepare(
                state, upstream.agent, upstream.name, upstream.erase, upstream.packages
            )
        except SetupError as error:
            report.leave(service, str(error))
            return
        report.run_command(
            service,
            [*command.arguments, user],
            cwd=upstream.directory if upstream.directory.is_dir() else None,
            env=command.environment,
        )


def _is_listening(path: Path) -> bool:
    """Tell whether a sandbox's socket accepts connections, which means its runtime is alive."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except (FileNotFoundError, ConnectionError):
            return False
        except BlockingIOError:  # Its queue is full.
            pass
    return True
