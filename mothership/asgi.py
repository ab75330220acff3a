"""What the broker's and the gateway's apps both need: errors, headers and clean-up."""

import math
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any, NoReturn, TypeVar
from urllib.parse import quote

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from mothership.api import Problem
from mothership.errors import BadRequest, MothershipError, TooManyRequests, describe
from mothership.tasks import first_of

T = TypeVar("T")
Render = Callable[[Request, Problem], Response]

CODES = {408: "too_slow", 413: "too_large"}

# For what a sandbox or an upstream wrote. A browser must never run that on the broker's origin.
INERT = {
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _AnyText(PathConvertor):
    """Matches line breaks too. Starlette's `path` would take `a.txt%0A` for `a.txt`."""

    regex = r"[\s\S]*"


register_url_convertor("path", _AnyText())


def as_download(name: str) -> dict[str, str]:
    return INERT | {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def problem(status: int, code: str, detail: str) -> Problem:
    return Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)


def as_problem(error: Exception) -> Problem:
    match error:
        case MothershipError():
            return problem(error.status, error.code, str(error))
        case RequestValidationError(body=bytes()):
            return problem(
                422, "invalid_request", "Send JSON, as `Content-Type: application/json`."
            )
        case RequestValidationError(body=str()) if error.errors()[0]["type"] == "json_invalid":
            cause = error.errors()[0]["ctx"]["error"]
            return problem(422, "invalid_request", f"The body is not valid JSON: {cause}.")
        case RequestValidationError():
            return problem(422, "invalid_request", describe(error))
        case HTTPException():
            code = CODES.get(error.status_code, HTTPStatus(error.status_code).name)
            return problem(error.status_code, code.lower(), error.detail)
        case ClientDisconnect():
            return as_problem(BadRequest("The request was cut short."))
    return problem(500, "internal", "Something went wrong. The cause is in the server's log.")


def problem_response(request: Request, problem: Problem) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if problem.status == 401 else {}
    return Response(problem.model_dump_json(), problem.status, headers, "application/problem+json")


def response_to(error: Exception, request: Request, render: Render) -> Response:
    response = render(request, as_problem(error))
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    if isinstance(error, TooManyRequests) and error.retry_after:
        response.headers["Retry-After"] = str(math.ceil(error.retry_after))
    return response


def handle_errors(app: FastAPI, render: Render) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        return response_to(error, request, render)

    for kind in (MothershipError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, handle)
    app.add_exception_handler(Exception, handle)


def create_api(title: str, health_tag: str, problem: type[Problem], **options: Any) -> FastAPI:
    """Create an app that has `/healthz`, and that reports and documents errors as problems."""
    content = {"application/problem+json": {"schema": problem.model_json_schema()}}
    app = FastAPI(
        title=title,
        version=version("mothership"),
        docs_url=None,  # Those pages load scripts from another host.
        redoc_url=None,
        responses={"default": {"description": "An error", "content": content}},
        **options,
    )
    handle_errors(app, problem_response)

    @app.get("/healthz", tags=[health_tag])
    async def health() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    return app


async def while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Do the work, but cancel it if the client leaves. The request's body must have been read."""

    async def raise_when_gone() -> NoReturn:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        raise ClientDisconnect

    return await first_of(work, raise_when_gone())


async def _exit_stack() -> AsyncIterator[AsyncExitStack]:
    async with AsyncExitStack() as stack:
        yield stack


UntilSent = Annotated[AsyncExitStack, Depends(_exit_stack)]
"""Holds what a streamed response reads from, and closes it however the response ends."""
