"""The gateway's FastAPI app, which serves sandboxes."""

from fastapi import FastAPI, Request, Response
from starlette.types import Scope

from agent_runtime.protocol import HEALTH_PATH
from mothership.api import Problem
from mothership.asgi import handle_errors, problem_response
from mothership.gateway import model, packages, upstreams
from mothership.gateway.access import GatewayParts, Guard
from mothership.limits import Rate
from mothership.serving.bodies import Bodies, BodyRule
from mothership.upstreams import MAX_BODY_BYTES

MODEL_BODY = BodyRule(MAX_BODY_BYTES, max_nodes=200_000)
"""A prompt of a million tokens, in tool calls of 200 each, has about 50,000 values."""
OTHER_BODY = BodyRule(MAX_BODY_BYTES)


def create_app(parts: GatewayParts) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.parts = parts
    app.add_api_route(HEALTH_PATH, _health)
    for routes in (model.router, upstreams.router, packages.router):
        app.include_router(routes)
    app.add_middleware(Bodies, shares=parts.shares, rule_for=_body_rule, render=_render)
    most = parts.settings.gateway_requests_per_minute
    rate = Rate(
        "gateway_requests_per_minute", most, f"A sandbox may make {most} requests a minute."
    )
    app.add_middleware(Guard, parts=parts, render=_render, rate=rate)
    handle_errors(app, _render)
    return app


async def _health() -> dict[str, str]:
    return {"status": "ok"}


def _is_for_model(scope: Scope) -> bool:
    path: str = scope["path"]
    return path.startswith(f"{model.router.prefix}/")


def _body_rule(scope: Scope) -> BodyRule:
    return MODEL_BODY if _is_for_model(scope) else OTHER_BODY


def _render(request: Request, problem: Problem) -> Response:
    if _is_for_model(request.scope):
        return model.error_response(problem)
    return problem_response(request, problem)
