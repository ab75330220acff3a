"""What an agent's own HTTP service can use of the platform.

An app from `create_app` verifies users' tokens, gives each user a share of the process, and
reports errors as the broker does.
"""

import contextlib
import logging
from collections.abc import AsyncIterator, Callable

import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.types import Scope

from mothership import http_clients, logs, receipts, serving
from mothership.api import Problem
from mothership.asgi import as_problem, create_api, problem_response, while_connected
from mothership.auth import Keys, User, Verifier
from mothership.serving.bodies import Bodies, BodyRule
from mothership.serving.entrance import Entrance, SignedIn
from mothership.settings import Url
from mothership.shares import Shares
from mothership.turns import Turns

__all__ = [
    "BodyRule",
    "Problem",
    "SignedIn",
    "Turns",
    "Url",
    "User",
    "add_receipt",
    "as_problem",
    "create_app",
    "problem_response",
    "run",
    "wants_receipt",
    "while_connected",
]


def create_app(
    title: str,
    *,
    issuer: str,
    audience: str,
    jwks_url: str | None,
    body_rule: Callable[[Scope], BodyRule],
    problem: type[Problem] = Problem,
) -> FastAPI:
    """Create an app that has only `/healthz`. A route that takes `SignedIn` needs a valid token.

    `body_rule` gives the limits on each request's body, and `problem` the schema of an error.
    """

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with http_clients.create() as http:
            app.state.verifier = Verifier(Keys(http, issuer, jwks_url), issuer, audience)
            yield

    app = create_api(title, "service", problem, lifespan=lifespan)
    shares = Shares()
    app.add_middleware(Bodies, shares=shares, rule_for=body_rule, render=problem_response)
    app.add_middleware(Entrance, verifier=lambda: app.state.verifier, shares=shares)
    return app


def wants_receipt(request: Request) -> bool:
    """Whether the caller takes a receipt, as the gateway does for a sandbox's call."""
    return request.headers.get(receipts.REQUEST_HEADER) == "1"


def add_receipt(response: Response, receipt: receipts.Receipt) -> None:
    """Describe the response's result. If the result has pages, do so only on the first."""
    response.headers[receipts.RESPONSE_HEADER] = receipt.to_header()


def run(app: FastAPI, host: str | None, port: int) -> None:
    """Serve the app until the process is told to stop. Without a host, on every address."""
    logs.configure(logging.WARNING)
    uvicorn.Server(serving.configure(app)).run([serving.listen(port, host)])
