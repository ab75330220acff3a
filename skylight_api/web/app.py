"""Puts the API together."""

import contextlib
from collections.abc import AsyncIterator

from fastapi import APIRouter, FastAPI
from starlette.types import Scope

from mothership import http_clients, service
from skylight_api.live import graphql
from skylight_api.settings import Settings
from skylight_api.store import Store
from skylight_api.uploads import MAX_UPLOAD_BYTES
from skylight_api.web import (
    account,
    alerts,
    exports,
    lists,
    loads,
    pictures,
    problems,
    searches,
    version,
)
from skylight_api.web.context import Backend

JSON_BODY = service.BodyRule(16 << 20, max_nodes=2_400_000)
"""A point of an outline is three values."""
UPLOAD_BODY = service.BodyRule(MAX_UPLOAD_BYTES + (1 << 20), is_streamed=True)
"""The extra mebibyte is for the multipart form around the files."""


def create_app(settings: Settings, store: Store) -> FastAPI:
    @contextlib.asynccontextmanager
    async def open_backend(app: FastAPI) -> AsyncIterator[None]:
        with http_clients.create_blocking(timeout=graphql.TIMEOUT) as live_http:
            app.state.backend = Backend(settings, store, live_http)
            yield

    app = service.create_app(
        "Skylight API",
        issuer=settings.oidc_issuer,
        audience=settings.oidc_audience,
        jwks_url=settings.oidc_jwks_url,
        body_rule=_body_rule,
        problem=problems.Problem,
    )
    app.include_router(APIRouter(lifespan=open_backend))  # First, since the routers below use it.
    for part in (searches, exports, pictures, lists, alerts, loads, account, version):
        app.include_router(part.router)
    problems.handle(app)
    return app


def _body_rule(scope: Scope) -> service.BodyRule:
    return UPLOAD_BODY if scope["path"] == loads.router.prefix else JSON_BODY
