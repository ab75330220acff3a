"""The broker's FastAPI app, which serves users, and its routes about the installation."""

import re
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.types import Scope

from agent_runtime.protocol import MAX_FILE_BYTES
from mothership import api
from mothership.asgi import create_api, problem_response
from mothership.broker import (
    feedback,
    files,
    memory,
    page,
    preview_routes,
    routes,
    sockets,
    upstreams,
)
from mothership.broker.dependencies import Broker, BrokerParts, SignedIn
from mothership.broker.report import routes as report
from mothership.serving.bodies import Bodies, BodyRule
from mothership.serving.entrance import Entrance
from mothership.settings import ANTHROPIC_URL, ClusterSettings
from mothership.upstreams import MAX_BODY_BYTES

JSON_BODY = BodyRule(64 * 1024, max_nodes=100)
UPSTREAM_BODY = BodyRule(MAX_BODY_BYTES)
FILE_BODY = BodyRule(MAX_FILE_BYTES, is_streamed=True)
FILE_PATH = re.compile(r"/v1/conversations/[^/]+/files/")
VERSION = version("mothership")

router = APIRouter(tags=["installation"])


@router.get("/readyz")
async def readiness(broker: Broker) -> dict[str, str]:
    """The database answers, and can be written to."""
    await broker.ping()
    return {"status": "ok"}


@router.get("/v1/config")
async def get_config(broker: Broker) -> api.Config:
    """What a client needs to know before its user signs in."""
    settings = broker.settings
    client, parameters = settings.oidc_client_id, settings.oidc_authorize_parameters
    return api.Config(
        version=VERSION,
        issuer=settings.oidc_issuer,
        audience=settings.oidc_audience,
        model_set=settings.model_server is not None,
        anthropic_model=settings.model_server == ANTHROPIC_URL,
        embedded=not isinstance(settings, ClusterSettings),
        sign_in=api.SignIn(client_id=client, scope=settings.oidc_scope, parameters=parameters)
        if client
        else None,
        tiles=api.Tiles(url=settings.tiles_url, credit=settings.tiles_credit)
        if settings.tiles_url
        else None,
    )


@router.get("/v1/agents")
async def list_agents(broker: Broker, user: SignedIn) -> api.Page[api.Agent]:
    """The agents that this user may use."""
    profiles = await broker.conversations.profiles(user)
    return api.Page(
        items=[
            api.Agent(
                name=name,
                description=profile.description,
                descriptions={
                    "en": profile.description,
                    "es": profile.description_es or profile.description,
                },
                image=profile.image,
                model=profile.model,
                small_model=profile.small_model,
                harness=profile.harness,
                evaluated=profile.is_evaluated,
                direct_commands=profile.direct_commands,
                panel=profile.panel,
                examples=[
                    api.Example(
                        question={"en": each.en, "es": each.es or each.en}, command=each.command
                    )
                    for each in profile.examples
                ],
            )
            for name, profile in profiles.items()
        ]
    )


def create_app(parts: BrokerParts) -> FastAPI:
    app = create_api("Mothership", "installation", api.Problem)
    app.state.parts = parts
    for each in (
        router,
        routes.router,
        preview_routes.router,
        report.router,
        feedback.router,
        files.router,
        memory.router,
        sockets.router,
        upstreams.router,
        page.router,
    ):
        app.include_router(each)
    app.add_exception_handler(404, page.unknown_address)
    # A request passes through the middleware from the last added to the first.
    app.add_middleware(Bodies, shares=parts.shares, rule_for=_body_rule, render=problem_response)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=parts.settings.allowed_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Content-Disposition", "Retry-After", "*"],
    )
    app.add_middleware(Entrance, verifier=lambda: parts.verifier, shares=parts.shares)
    return app


def _body_rule(scope: Scope) -> BodyRule:
    if scope["path"].startswith("/v1/agents/"):
        return UPSTREAM_BODY
    return FILE_BODY if FILE_PATH.match(scope["path"]) else JSON_BODY
