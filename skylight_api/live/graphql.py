"""One query's calls to Skylight, within limits on their number, their size and their time.

Whatever is not a proper answer is an error, and never empty. A single bad record is counted.
"""

import hashlib
import json
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

import httpx
import tenacity
from pydantic import BaseModel, ValidationError

from skylight_api import stopping
from skylight_api.errors import BadGateway, NotLinked, TooManyResults, Unanswerable, describe
from skylight_api.live.accounts import HOW_TO_LINK
from skylight_api.wording import Text, joined

TIMEOUT = httpx.Timeout(60, connect=10)
PAGE = 500
REFUSALS = {"UNAUTHENTICATED", "UNAUTHORIZED"}

MAX_ANSWER_BYTES = 16 << 20
MAX_ANSWER_NODES = 3_000_000
MAX_QUERY_BYTES = 256 << 20
MAX_CALLS = 3000
MAX_SECONDS = 280
"""A little less than the `skylight` command waits."""
CHANGED_SHAPE = 10
"""A page of this many records, with none readable, means that the API has changed."""

R = TypeVar("R", bound=BaseModel)


class Transient(BadGateway):
    """The same call may work in a moment."""


class Oversized(BadGateway):
    """The answer was not read. A call for fewer records may work."""


@dataclass(frozen=True)
class Found(Generic[R]):
    records: list[R]
    unreadable: set[str]
    """A key for each record that could not be read, which is the same in a later answer."""
    total: int | None

    def __len__(self) -> int:
        return len(self.records) + len(self.unreadable)


@dataclass
class Skylight:
    http: httpx.Client
    url: str
    token: str = field(repr=False)
    calls: int = 0
    _bytes: int = 0
    _began: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        """How long the query has taken so far."""
        return time.monotonic() - self._began

    def ask(self, query: str, given: dict[str, Any], record: type[R]) -> Found[R]:
        """Run a query that takes `$input`, and calls its one field `found`."""
        body = self._post({"query": query, "variables": {"input": given} if given else {}})
        try:
            found = body["data"]["found"]
            if found is None or found["records"] is None:  # That is how some refusals look.
                raise _expired()
            total = (found.get("meta") or {}).get("total")
            if not isinstance(found["records"], list) or not isinstance(total, int | None):
                raise TypeError
        except (AttributeError, LookupError, TypeError):
            raise BadGateway(
                Text(
                    "Skylight's answer has no records in it.",
                    "La respuesta de Skylight no tiene registros.",
                )
            ) from None
        damaged = {_record_of(error) for error in body.get("errors") or []}
        return Found(*_read_records(found["records"], damaged, record), total)

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(Transient),
        stop=tenacity.stop_after_attempt(3),
        wait=tenacity.wait_exponential(0.25),
        reraise=True,
    )
    def _post(self, request: dict[str, Any]) -> Any:
        status, content = self._download(request)
        try:
            body = json.loads(content)
            errors = body.get("errors") or []
            codes = {(each.get("extensions") or {}).get("code") for each in errors}
            cause = "; ".join(str(each["message"]) for each in errors)
        except (ValueError, AttributeError, LookupError, TypeError, RecursionError):
            raise Transient(
                Text(
                    "Skylight's answer (HTTP {}) is not GraphQL.",
                    "La respuesta de Skylight (HTTP {}) no es GraphQL.",
                ).format(status)
            ) from None
        if codes & REFUSALS:
            raise _expired()
        cause = cause.replace(self.token, "…")[:300]
        if status == 400:
            raise Unanswerable(
                Text("Skylight refused the query: {}", "Skylight rechazó la consulta: {}").format(
                    cause
                )
            )
        if status != 200 or (errors and not _spare_the_other_records(errors, body)):
            raise Transient(
                Text("Skylight failed (HTTP {}): {}", "Skylight falló (HTTP {}): {}").format(
                    status, cause
                )
            )
        return body

    def _download(self, request: dict[str, Any]) -> tuple[int, bytearray]:
        """Return the status and the body, which is small enough to parse."""
        self.calls += 1
        self._check_limits()
        headers = {"Authorization": f"Bearer {self.token}"}
        content = bytearray()
        try:
            with self.http.stream("POST", self.url, json=request, headers=headers) as response:
                if response.status_code in (401, 403):
                    raise _expired()
                for chunk in response.iter_bytes():
                    self._bytes += len(chunk)
                    self._check_limits()
                    if len(content) + len(chunk) > MAX_ANSWER_BYTES:
                        raise Oversized(
                            Text(
                                "Skylight's answer is over {} MiB.",
                                "La respuesta de Skylight supera los {} MiB.",
                            ).format(MAX_ANSWER_BYTES >> 20)
                        )
                    content += chunk
        except httpx.HTTPError as error:
            raise Transient(
                Text("Skylight did not answer ({}).", "Skylight no respondió ({}).").format(
                    type(error).__name__
                )
            ) from None
        if sum(content.count(mark) for mark in b"[{,") > MAX_ANSWER_NODES:
            raise Oversized(
                Text(
                    "Skylight's answer has over {:,} values.",
                    "La respuesta de Skylight tiene más de {:,} valores.",
                ).format(MAX_ANSWER_NODES)
            )
        return response.status_code, content

    def _check_limits(self) -> None:
        stopping.check()
        if self.calls > MAX_CALLS:
            limit = Text("{:,} calls to", "{:,} llamadas a").format(MAX_CALLS)
        elif self._bytes > MAX_QUERY_BYTES:
            limit = Text("{} MiB from", "{} MiB de").format(MAX_QUERY_BYTES >> 20)
        elif self.seconds > MAX_SECONDS:
            limit = Text("{} seconds of", "{} segundos de").format(MAX_SECONDS)
        else:
            return
        raise TooManyResults(
            Text(
                "The query needs more than {} Skylight. Narrow the search.",
                "La consulta necesita más de {} Skylight. Acote la búsqueda.",
            ).format(limit)
        )


def stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"


def _record_of(error: dict[str, Any]) -> int | None:
    """Return the index of the record that a GraphQL error is about, if it is about one."""
    match error.get("path"):
        case ["found", "records", int(index), *_]:
            return index
    return None


def _spare_the_other_records(errors: list[dict[str, Any]], body: dict[str, Any]) -> bool:
    """Whether each error is about a single record, and the list of records is still there."""
    match body:
        case {"data": {"found": {"records": list()}}}:
            return all(_record_of(error) is not None for error in errors)
    return False


def _read_records(
    given: list[Any], damaged: set[int | None], kind: type[R]
) -> tuple[list[R], set[str]]:
    """Validate each record by itself. A damaged one is not trusted: its nulls stand for errors."""
    if len(given) > PAGE:
        raise BadGateway(
            Text(
                "Skylight sent {:,} records for a page of {}.",
                "Skylight envió {:,} registros para una página de {}.",
            ).format(len(given), PAGE)
        )
    records: list[R] = []
    unreadable: set[str] = set()
    copies: Counter[str] = Counter()
    cause = "it reports an error for each record"
    for index, each in enumerate(given):
        try:
            if index not in damaged:
                records.append(kind.model_validate(each))
                continue
        except ValidationError as error:
            cause = describe(error)
        digest = hashlib.sha256(json.dumps(each).encode()).hexdigest()
        copies[digest] += 1
        unreadable.add(f"{digest}.{copies[digest]}")
    if len(given) >= CHANGED_SHAPE and not records:
        raise BadGateway(
            Text(
                "Skylight's answer has an unknown shape: {}",
                "La respuesta de Skylight tiene una forma desconocida: {}",
            ).format(cause)
        )
    return records, unreadable


def _expired() -> NotLinked:
    problem = Text(
        "Skylight does not accept the token. It may have expired or been revoked.",
        "Skylight no acepta el token. Puede haber caducado o haber sido revocado.",
    )
    return NotLinked(joined([problem, HOW_TO_LINK], " "), code="link_expired")
