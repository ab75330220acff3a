"""Writes errors as problems, in plain words and in the reader's language."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from mothership import service
from skylight_api import queries
from skylight_api.errors import BucketFailed, MothershipError, TooManyRequests, Unresolved
from skylight_api.web.context import language_of
from skylight_api.wording import Language, Text, joined

logger = structlog.get_logger()

MAX_FAULTS = 5
NOT_VALID = Text("The request is not valid: {}.", "La solicitud no es válida: {}.")
IN_FIELD = Text("“{}”: {}", "“{}”: {}")
A_TIME = Text(
    "it must be a date and a time with a zone, such as 2026-03-01T00:00Z",
    "debe ser una fecha y una hora con zona, como 2026-03-01T00:00Z",
)
FAULTS: dict[str, tuple[Text, *tuple[str, ...]]] = {
    "missing": (Text("it is missing", "falta"),),
    "extra_forbidden": (Text("there is no such field", "ese campo no existe"),),
    "greater_than": (Text("it must be more than {:,g}", "debe ser mayor que {:,g}"), "gt"),
    "greater_than_equal": (Text("it must be at least {:,g}", "debe ser al menos {:,g}"), "ge"),
    "less_than_equal": (Text("it must be at most {:,g}", "debe ser como máximo {:,g}"), "le"),
    "too_long": (
        Text("it may have at most {:,} items", "puede tener como máximo {:,} elementos"),
        "max_length",
    ),
    "string_too_long": (
        Text("it may have at most {:,} characters", "puede tener como máximo {:,} caracteres"),
        "max_length",
    ),
    "string_too_short": (Text("it is empty, or too short", "está vacío o es demasiado corto"),),
    "timezone_aware": (A_TIME,),
    "datetime_from_date_parsing": (A_TIME,),
    "datetime_parsing": (A_TIME,),
}
"""By pydantic's type of error: the words, and the keys of its context that fill them."""
ONE_OF = Text("it must be one of {}", "debe ser uno de estos valores: {}")
PATTERNS = {
    queries.DIGITS: Text("it must be up to nine digits", "debe tener hasta nueve dígitos"),
    queries.IMO_DIGITS: Text("it must be seven digits", "debe tener siete dígitos"),
}
OTHER = Text("the value does not have the expected form", "el valor no tiene la forma esperada")
IN_ENGLISH = "No se pudo completar la solicitud. El detalle está en inglés: {}"
"""For what only an operator or a loader of files meets, such as a damaged store."""
NO_BUCKET = Text(
    "The store is unavailable. Try again. If you made a change, first check whether it was saved.",
    "El almacén no está disponible. Reinténtelo. Si hizo un cambio, mire antes si se guardó.",
)
"""The cause goes only to the log, since it has the bucket's address and may name its key."""
BY_CODE = {
    "unauthorized": "Su sesión no es válida. Inicie sesión de nuevo.",
    "too_many_requests": "Hay demasiadas solicitudes a la vez. Inténtelo de nuevo en un momento.",
}
"""The Spanish of the platform's own errors."""


class Problem(service.Problem):
    """An error, as in RFC 9457."""

    candidates: Sequence[Mapping[str, str]] = ()
    field: str | None = None
    given: str | None = None


def handle(app: FastAPI) -> None:
    for kind in (MothershipError, RequestValidationError):
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    language, problem = language_of(request), service.as_problem(error)
    if isinstance(error, BucketFailed):
        logger.warning("the bucket failed", error=str(error))
        error = BucketFailed(NO_BUCKET)
    problem = problem.model_copy(update={"detail": language.say(_message(error, problem))})
    if isinstance(error, Unresolved):
        problem = Problem(**problem.model_dump(), **_choices(error, language))
    response = service.problem_response(request, problem)
    if isinstance(error, TooManyRequests) and error.retry_after:
        response.headers["Retry-After"] = str(math.ceil(error.retry_after))
    return response


def _choices(error: Unresolved, language: Language) -> dict[str, Any]:
    candidates = [{key: language.say(text) for key, text in e.items()} for e in error.candidates]
    return {"candidates": candidates, "field": error.field, "given": error.given}


def _message(error: Exception, problem: service.Problem) -> Text:
    if isinstance(error, MothershipError) and isinstance(error.args[0], Text):
        return error.args[0]
    # A body that could not be parsed stays as text or bytes, and the platform says why.
    if isinstance(error, RequestValidationError) and not isinstance(error.body, str | bytes):
        return NOT_VALID.format(joined(map(_fault, error.errors()[:MAX_FAULTS]), "; "))
    return Text(problem.detail, BY_CODE.get(problem.code, IN_ENGLISH.format(problem.detail)))


def _fault(fault: Mapping[str, Any]) -> Text:
    """Say what is wrong with one field, without repeating its value."""
    context = fault.get("ctx", {})
    if fault["type"] == "value_error":
        cause = Text.of(context["error"].args[0])
    elif fault["type"] == "literal_error":
        cause = ONE_OF.format(context["expected"].replace("' or '", "', '"))
    elif fault["type"] == "string_pattern_mismatch":
        cause = PATTERNS.get(context["pattern"], OTHER)
    elif fault["type"] in FAULTS:
        words, *keys = FAULTS[fault["type"]]
        cause = words.format(*(context[key] for key in keys))
    else:
        cause = Text(fault["msg"][:200], OTHER.spanish).lower()
    _, *path = fault["loc"]  # The first step is "body" or "query".
    return IN_FIELD.format(".".join(map(str, path))[:100], cause) if path else cause
