"""Runs one broker process: the users' API and the gateway on a port each, and the sweep."""

import asyncio
import contextlib
import signal
import socket
from collections.abc import AsyncIterator, Mapping
from functools import partial

import structlog
from fastapi import FastAPI

from mothership import api, forwarding, serving
from mothership.broker import app as broker
from mothership.broker import sweep
from mothership.broker.dependencies import BrokerParts
from mothership.gateway import access
from mothership.gateway import app as gateway
from mothership.sandboxes import Sandboxes
from mothership.settings import Settings
from mothership.store import Store
from mothership.tasks import Background

logger = structlog.get_logger()

PING_SECONDS = 20


@contextlib.asynccontextmanager
async def running(
    settings: Settings,
    sandboxes: Sandboxes,
    api_socket: socket.socket,
    gateway_socket: socket.socket,
    mounts: Mapping[str, FastAPI] | None = None,
    *,
    sandboxes_end_too: bool = False,
) -> AsyncIterator[None]:
    """Serve for the length of the block, and then drain.

    WebSockets are closed at once, since their clients resume anywhere. Calls in flight, such as a
    model's answer, could not be resumed, and may finish. Open runs are left for the next broker.
    If the sandboxes end with this process, as in embedded mode, their files are saved first.
    """
    async with (
        Store.open(
            settings.database_url.get_secret_value(), settings.stored_mebibytes_per_user, settings
        ) as store,
        forwarding.create_client() as http,
        contextlib.aclosing(Background()) as background,
        contextlib.AsyncExitStack() as after_draining,
    ):
        parts = BrokerParts(settings, store, sandboxes, http, background)
        users_app = broker.create_app(parts)
        for path, app in (mounts or {}).items():
            users_app.mount(path, app)
        gateway_app = gateway.create_app(
            access.GatewayParts(settings, store, sandboxes, http, parts.shares)
        )
        for_sandboxes = serving.configure(
            gateway_app,
            serving.Connections(settings.gateway_connections),
            drain_seconds=settings.drain_seconds,
        )
        for_users = serving.configure(
            users_app,
            drain_seconds=settings.drain_seconds,
            ws=serving.SocketProtocol,
            ws_max_size=api.MAX_FRAME_BYTES,
            ws_ping_interval=PING_SECONDS,
            ws_ping_timeout=PING_SECONDS,
            ws_per_message_deflate=False,
        )
        if sandboxes_end_too:
            after_draining.push_async_callback(parts.sleeper.save_all)
        async with (
            serving.serve(for_sandboxes, gateway_socket) as gateway_server,
            serving.serve(for_users, api_socket),
        ):
            background.start("sweep", parts.sweeper.run)
            background.start("packing", store.packer.run)
            background.start("expiry", partial(sweep.delete_expired_files, store, settings))
            days = settings.transcript_days
            if days:
                background.start("retention", partial(sweep.delete_old_transcripts, store, days))
            try:
                yield
            finally:
                logger.info("broker is draining")
                gateway_server.should_exit = True  # So that both drain in the same seconds.


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
